"""Segments of a table: agreement with known groups, counts, continua, profiles and speed.

`real` needs `--data DIR`, with labelled tables in DIR/corpus/segments. Without it, it scores the
two tables that come with catsphere. `speed` needs `pip install stepmix`.
"""

import warnings

import numpy as np
import pandas as pd
from common import cpu_time, is_set_aside, read_labelled, run_sections, show
from sklearn.metrics import adjusted_rand_score as ari

from catsphere import TableSegments
from catsphere.datasets import load_soybean, load_vote
from catsphere.sphere import describe_segments

STYLES = ("categories", "typical answers", "ratings", "measurements")


def answers(rng, style, groups):
    """One column whose law depends on the group."""
    n_groups, n_levels = groups.max() + 1, rng.integers(2, 7)
    if style == "ratings":
        return np.round(rng.normal(rng.uniform(1, 5, n_groups)[groups], 0.8)).clip(1, 5)
    if style == "measurements":
        return rng.normal(rng.normal(0, 1.3, n_groups)[groups])
    if style == "categories":
        laws = rng.dirichlet(np.full(n_levels, 0.5), n_groups)
    else:
        laws = 0.35 / n_levels + 0.65 * np.eye(n_levels)[rng.integers(n_levels, size=n_groups)]
    drawn = (rng.random((len(groups), 1)) > laws.cumsum(axis=1)[groups, :-1]).sum(axis=1)
    return np.array(list("abcdef"))[drawn]


def planted(seed, style, n_rows, n_groups, n_columns=10, n_noise=5, blanks=0.15):
    """A table of unequal groups with columns of noise and blanks, and each row's group."""
    rng = np.random.default_rng(seed)
    shares = rng.uniform(1, 4, n_groups)
    groups = rng.choice(n_groups, n_rows, p=shares / shares.sum())
    columns = [answers(rng, style, groups) for _ in range(n_columns)]
    columns += [answers(rng, STYLES[at % 4], 0 * groups) for at in range(n_noise)]
    table = pd.DataFrame({f"q{at}": column for at, column in enumerate(columns)})
    return table.mask(rng.random(table.shape) < blanks), groups


def labelled_tables(data):
    if data is None:
        return {"soybean": load_soybean(), "vote": load_vote()}
    paths = sorted((data / "corpus" / "segments").glob("*.csv.gz"))
    return {
        path.name.split(".")[0] + " *" * is_set_aside(path): read_labelled(path) for path in paths
    }


def real(options):
    rows = []
    for name, (table, truth) in labelled_tables(options.data).items():
        model = TableSegments().fit(table)
        told = TableSegments(truth.nunique()).fit(table)
        rows.append(
            {
                "table": name,
                "known groups": str(truth.nunique()),
                "segments": str(model.n_segments_),
                "TableSegments": ari(truth, model.labels_),
                "told the count": ari(truth, told.labels_),
            }
        )
    rows.append({"table": "mean", **pd.DataFrame(rows).mean(numeric_only=True)})
    show(
        "Known groups",
        "Adjusted Rand index. * marks a set-aside table.",
        pd.DataFrame(rows).round(3),
    )


def counts(_):
    rows = []
    for n_rows in (500, 2000, 10_000):
        row, seeds = {"rows": f"{n_rows:,}"}, range(n_rows, n_rows + 20)
        for style in STYLES:
            tables = [
                (2 + seed % 5, planted(seed, style, n_rows, 2 + seed % 5)[0]) for seed in seeds
            ]
            row[style] = sum(TableSegments().fit(table).n_segments_ == k for k, table in tables)
        unrelated = [planted(seed, None, n_rows, 1, 0, 2 + seed % 20)[0] for seed in seeds]
        row["unrelated columns"] = sum(TableSegments().fit(t).n_segments_ == 1 for t in unrelated)
        rows.append(row)
    note = "Right counts in 20 tables of 2 to 6 groups: 10 columns, 5 of noise, 15% blanks."
    show("The number of segments", note, rows)


CUTS = {"5 steps": [-1.5, -0.5, 0.5, 1.5], "11 steps": np.linspace(-2, 2, 10), "yes or no": [0]}


def continuum(_):
    def items(rng, traits, noise, cuts):
        ten = traits[:, np.arange(10) % traits.shape[1]]
        return np.digitize(ten + rng.normal(0, noise, ten.shape), cuts)

    def humps(rng, n_rows, gap):
        return rng.normal(rng.choice([-gap, gap], (n_rows, 1)) / 2) / np.hypot(1, gap / 2)

    makers = {
        f"one normal trait, {name}": lambda rng, n, noise, cuts=cuts: items(
            rng, rng.normal(size=(n, 1)), noise, cuts
        )
        for name, cuts in CUTS.items()
    }
    five = CUTS["5 steps"]
    makers["two traits"] = lambda rng, n, noise: items(rng, rng.normal(size=(n, 2)), noise, five)
    for gap in (3, 5):
        makers[f"two humps, {gap} deviations apart"] = lambda rng, n, noise, gap=gap: items(
            rng, humps(rng, n, gap), noise, five
        )
    makers["planted groups"] = lambda rng, n, _: planted(
        rng.integers(10**6), rng.choice(STYLES), n, rng.integers(2, 6)
    )[0]
    rng, rows = np.random.default_rng(1), []
    for name, make in makers.items():
        rows.append({"table": name})
        for n_rows in (300, 2000):
            fits = [TableSegments().fit(make(rng, n_rows, x)) for x in np.linspace(0.5, 1.2, 10)]
            rows[-1][f"{n_rows:,} rows"] = sum(model.continuum_ for model in fits)
    show(
        "Continua", "How many of 10 tables are called a continuum, from strong to weak items.", rows
    )


def profiles(_):
    rng, rows = np.random.default_rng(0), []
    for n_rows in (200, 2000):
        for spread in (0, 0.7, 1.5):
            alarms = found = 0
            for seed in range(50):
                table = planted(seed, None, n_rows, 1, 0, 20)[0]
                labels = rng.choice(4, n_rows, p=[0.5, 0.3, 0.15, 0.05])
                table["real"] = rng.random(n_rows) < 0.3 + 0.2 * (labels == 1)
                weights = rng.lognormal(0, spread, n_rows)
                named = set(describe_segments(table, labels, sample_weight=weights)["column"])
                alarms, found = alarms + bool(named - {"real"}), found + ("real" in named)
            cells = f"{n_rows:,}", str(spread), f"{alarms / 50:.0%}", f"{found / 50:.0%}"
            names = "rows", "spread of log weights", "any noise listed", "50% against 30% found"
            rows.append(dict(zip(names, cells, strict=True)))
    show("Profiles", "50 tables of 20 columns of noise and one real one, in four groups.", rows)


def stepmix_search(table, most):
    """Fit 1 to `most` classes from one start each, and return the labels of the lowest BIC."""
    from stepmix import StepMix

    codes = table.apply(lambda column: pd.factorize(column)[0]).replace(-1, np.nan).to_numpy(float)
    kind = "categorical_nan" if np.isnan(codes).any() else "categorical"
    settings = {"measurement": kind, "random_state": 0, "progress_bar": 0, "abs_tol": 1e-5}
    with warnings.catch_warnings(action="ignore"):
        fits = [StepMix(k, **settings).fit(codes) for k in range(1, most + 1)]
        return min(fits, key=lambda fit: fit.bic(codes)).predict(codes)


def speed(_):
    TableSegments().fit(planted(0, "ratings", 500, 3)[0])  # compiles
    tables = labelled_tables(None)
    for n_rows in (1000, 10_000):
        tables[f"planted, {n_rows:,} rows"] = planted(0, "categories", n_rows, 4)
    rows = []
    for name, (table, truth) in tables.items():
        table = table.loc[:, table.nunique().between(2, 16)]
        ours, model = cpu_time(TableSegments().fit, table)
        most = len(model.bic_)
        theirs, labels = cpu_time(stepmix_search, table, most)
        rows.append(
            {
                "table": name,
                "counts": f"1 to {most}",
                "TableSegments": f"{ours:.2f} s",
                "StepMix": f"{theirs:.2f} s",
                "ratio": f"{theirs / ours:.1f}",
                "ARI": f"{ari(truth, model.labels_):.2f}",
                "StepMix's ARI": f"{ari(truth, labels):.2f}",
            }
        )
    show("Speed", "CPU time. StepMix gets coded columns, one start, and our tolerance.", rows)


def scaling(_):
    TableSegments().fit(planted(0, "ratings", 500, 3)[0])
    rows, last = [], None
    for n_rows in (1000, 10_000, 100_000, 1_000_000):
        seconds, model = cpu_time(TableSegments().fit, planted(0, "categories", n_rows, 4)[0])
        growth = f"{seconds / last:.1f}" if last else ""
        rows.append(
            {
                "rows": f"{n_rows:,}",
                "time": f"{seconds:.2f} s",
                "growth": growth,
                "segments": model.n_segments_,
            }
        )
        last = seconds
    show("Scaling", "CPU time on four planted groups in 15 columns, reading included.", rows)


if __name__ == "__main__":
    run_sections(__doc__, [real, counts, continuum, profiles, speed, scaling])
