"""Segments of a table: agreement with known groups, the count on made-up tables, and speed.

`real` needs `--data DIR`, with labelled tables in DIR/corpus/segments. Without it, it scores the
two tables that come with catsphere. `speed` needs `pip install stepmix`.
"""

import time
import warnings

import numpy as np
import pandas as pd
from common import run_sections, show
from sklearn.metrics import adjusted_rand_score as ari

from catsphere import KuramotoClustering, TableSegments
from catsphere.datasets import load_soybean, load_vote
from catsphere.sphere import from_table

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
    tables = {
        path.name.split(".")[0]: pd.read_csv(path, keep_default_na=False, na_values=[""])
        for path in sorted((data / "corpus" / "segments").glob("*.csv.gz"))
    }
    return {name: (table.drop(columns="target"), table["target"]) for name, table in tables.items()}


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
                "clusters of from_table": ari(
                    truth, KuramotoClustering().fit_predict(from_table(table))
                ),
            }
        )
    rows.append({"table": "mean", **pd.DataFrame(rows).mean(numeric_only=True)})
    show("Known groups", "Adjusted Rand index.", pd.DataFrame(rows).round(3))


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


def cpu_time(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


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
        most = min(len(model.segmentation_.class_shares) + 2, model.max_segments)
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
    run_sections(__doc__, [real, counts, speed, scaling])
