"""How tight, how honest and how quick the stability certificate is. Prints Markdown.

    python benchmarks/certificates.py [--data DIR] [--trials N] [SECTION ...]

DIR holds tables/; without it they come from OpenML.
"""

import tracemalloc

import numpy as np
import pandas as pd
from common import OPENML, load_table, run_sections, show, timed

from catsphere import DensityMatrixEmbedding, bootstrap_model, certify
from catsphere.classifier.stability.regions import aligned
from catsphere.classifier.stability.wording import bound_text
from catsphere.datasets import BlockModel, block_model
from catsphere.density.davis_kahan import sin_theta
from catsphere.density.operator import amplitudes


def tables(options):
    rows = []
    for name in OPENML:
        table, labels = load_table(name, options.data)
        k = len(set(labels))
        found = certify(table, labels, k, categorical=True)
        rows.append(
            {
                "table": name,
                "rows": f"{len(table):,}",
                "classes": k,
                "contrasts proved": found.n_contrasts,
                "estimated": found.n_estimated_contrasts,
                "Davis–Kahan": bound_text(found.davis_kahan),
                "Wedin": bound_text(found.wedin),
                "bootstrap": f"{found.bootstrap:.3f}",
                "rows for 0.1, proved": f"{found.rows_needed(0.1):,}",
                "rows, estimated": f"{found.rows_needed(0.1, guaranteed=False):,}",
            }
        )
    note = "All k axes, 95% confidence, every column read as categories."
    show("Certificates of real tables", note, rows)


def exact_amplitudes(codes, labels, n_levels, weights=None):
    """Ψ over all of a population's levels, seen or not."""
    k = labels.max() + 1
    columns = zip(codes.T, n_levels, strict=True)
    counts = [np.bincount(code * k + labels, weights, m * k).reshape(m, k) for code, m in columns]
    return amplitudes(np.vstack(counts).astype(float))


def populations(data):
    """Finite populations to draw from, as codes, labels and a sample size."""
    for name, n_rows in [("mushroom", 2000), ("kr-vs-kp", 3000), ("vote", 435), ("car", 5000)]:
        table, labels = load_table(name, data)
        codes = table.apply(lambda column: pd.factorize(column, use_na_sentinel=False)[0])
        yield name, codes.to_numpy(), pd.factorize(labels)[0], n_rows
    peaked = BlockModel(np.array([0.5, 0.3, 0.2]), [0.1 + 0.6 * np.eye(3, 4)] * 6)
    table, labels = peaked.sample(200_000)
    codes = table.apply(lambda column: column.cat.codes).to_numpy(np.int64)
    yield "independent columns", codes, labels, 1000
    yield "one column, six copies", codes[:, [0] * 6], labels, 1000
    tail = np.minimum(np.random.default_rng(0).zipf(1.3, len(codes)), 20_000) - 1
    yield "a long-tailed column", np.column_stack([codes, tail]), labels, 1000


def coverage(options):
    rows, rng = [], np.random.default_rng(0)
    for name, codes, labels, n_rows in populations(options.data):
        n_levels, trials = codes.max(axis=0) + 1, []
        psi = exact_amplitudes(codes, labels, n_levels)
        r, values = psi.shape[1], np.linalg.svd(psi, compute_uv=False) ** 2
        for seed in range(options.trials):
            drawn = rng.integers(len(codes), size=n_rows)
            found = certify(codes[drawn], labels[drawn], r, n_resamples=99, random_state=seed)
            sample = exact_amplitudes(codes[drawn], labels[drawn], n_levels)
            errors = np.linalg.norm(sample - psi), sin_theta(psi, sample, r)
            low, high = found.eigenvalue_intervals.T
            inside = np.all((low <= values) & (values <= high))
            shuffled = certify(codes[drawn], rng.permutation(labels[drawn]), n_resamples=19)
            checks = inside, shuffled.n_contrasts + shuffled.n_estimated_contrasts > 0
            trials.append([*errors, found.amplitude_bound, found.wedin, found.bootstrap, *checks])
        moved, sine, epsilon, wedin, estimate, inside, false = np.transpose(trials)
        rows.append(
            {
                "population": name,
                "rows": f"{n_rows:,}",
                "true sine, 95%": f"{np.quantile(sine, 0.95):.3f}",
                "median bootstrap": f"{np.median(estimate):.3f}",
                "median Wedin": bound_text(np.median(wedin)),
                "ε covers": f"{np.mean(moved <= epsilon):.1%}",
                "Wedin covers": f"{np.mean(sine <= wedin):.1%}",
                "intervals cover": f"{np.mean(inside):.1%}",
                "bootstrap covers": f"{np.mean(sine <= estimate):.1%}",
                "contrast after shuffling": f"{np.mean(false):.1%}",
            }
        )
    note = f"{options.trials} samples of each. A real table stands in as its own population."
    show("Coverage at 95%", note, rows)


def regions(options):
    population, rows = block_model((4,) * 6, 4, 0.5), []
    everyone = population.sample(100_000, seed=10**6)
    for method in ("classic", "adaptive"):
        inside = []
        truth = DensityMatrixEmbedding(method=method).fit(*everyone)
        centres = truth.category_coordinates(everyone[0]).filter(like="z")
        for seed in range(options.trials // 10):
            sample = population.sample(1000, seed)
            model = DensityMatrixEmbedding(method=method).fit(*sample)
            found = bootstrap_model(model, *sample).categories
            places = found.filter(like="z").to_numpy()
            true = centres.loc[found.index]
            misses = np.linalg.norm(aligned(true.to_numpy(), places) - places, axis=1)
            inside.extend(misses <= found["radius"])
        rows.append({"method": method, "regions that cover": f"{np.mean(inside):.1%}"})
    note = f"{options.trials // 10} samples of 1,000 rows, against a fresh fit to 100,000 rows."
    show("Coverage of the categories' 95% regions", note, rows)


def speed(options):
    rows = []
    for n_levels, k in [(50, 3), (5000, 3), (50, 900)]:
        table, labels = block_model((n_levels,) * 20, 8, 0.3, [1] * k).sample(100_000)
        seconds, _ = timed(certify, table, labels, repeats=2)
        fitting, _ = timed(DensityMatrixEmbedding(method="classic").fit, table, labels, repeats=2)
        tracemalloc.start()
        certify(table, labels, n_resamples=19)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        rows.append(
            {
                "levels in all": f"{20 * n_levels:,}",
                "classes": k,
                "seconds": f"{seconds:.1f}",
                "classic embeddings": f"{seconds / fitting:.0f}",
                "peak MB": f"{peak / 1e6:.0f}",
            }
        )
    show("Certifying 100,000 rows of 20 columns", "200 resamples, warm.", rows)


if __name__ == "__main__":
    flags = {"--trials": {"type": int, "default": 200}}
    run_sections(__doc__, [tables, coverage, regions, speed], flags)
