"""The speed and memory of the classifier, beside its peers. Prints Markdown.

    python benchmarks/table_speed.py [--data DIR] [SECTION ...]

The main table has 1,000,000 rows, 20 columns of 50 levels (8 informative) and 3 classes. The peers
need the extra `bench`. Run it on a quiet machine. Times are warm unless they say otherwise.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from common import load_table, run_sections, show, split, timed
from lightgbm import LGBMClassifier
from numba import njit
from sklearn.metrics import log_loss
from sklearn.naive_bayes import CategoricalNB

from catsphere import DensityMatrixClassifier
from catsphere.classifier.counts import count_blocks
from catsphere.classifier.rows import EncodedRows
from catsphere.datasets import block_model
from catsphere.schema.targets import read_targets

Classic = partial(DensityMatrixClassifier, method="classic")
LightGBM = partial(LGBMClassifier, verbose=-1)


def tables(n_rows=1_000_000, levels=(50,) * 20, n_classes=3):
    """Training rows and labels, then as many test rows and labels."""
    population = block_model(levels, 8, 0.15, (1,) * n_classes)
    return *population.sample(n_rows, seed=0), *population.sample(n_rows, seed=1)


def ready_codes(table):
    return np.column_stack([column.cat.codes for _, column in table.items()]).astype(np.int64)


def warm_up():
    table, labels, _, _ = tables(120_000)
    for model in (DensityMatrixClassifier(), Classic()):
        model.fit(table, labels).predict_proba(table)


def compared(work, ours, peer, theirs):
    cells = {"catsphere": f"{ours:.3g} s", "peer": f"{peer}: {theirs:.3g} s"}
    return {"work": work, **cells, "speed ratio": f"{theirs / ours:.2f}×"}


@njit
def bare_count(codes, labels):
    counts = np.zeros((len(codes), 50, 3))
    for column in range(len(codes)):
        for row in range(len(labels)):
            counts[column, codes[column, row], labels[row]] += 1
    return counts


@njit
def bare_project(codes, vectors):
    points = np.zeros((codes.shape[1], 3))
    for row in range(len(points)):
        for column in range(len(codes)):
            for axis in range(3):
                points[row, axis] += vectors[column, codes[column, row], axis]
    return points


def main_table(options):
    table, labels, new, truth = tables()
    fit, model = timed(DensityMatrixClassifier().fit, table, labels, repeats=3)
    peer_fit, peer = timed(LightGBM().fit, table, labels, repeats=2)
    scoring, chances = timed(model.predict_proba, new, repeats=3)
    peer_scoring, peer_chances = timed(peer.predict_proba, new, repeats=2)
    classic_fit, classic = timed(Classic().fit, table, labels, repeats=5)
    bayes_fit, _ = timed(CategoricalNB().fit, ready_codes(table), labels, repeats=5)
    rows = [
        compared("default fit", fit, "LightGBM", peer_fit),
        compared("`predict_proba`", scoring, "LightGBM", peer_scoring),
        compared("classic fit, from the frame", classic_fit, "CategoricalNB on codes", bayes_fit),
    ]
    one_row = [timed(m.predict_proba, new[:1], repeats=200)[0] for m in (model, peer)]
    rows.append(compared("one row", one_row[0], "LightGBM", one_row[1]))

    embedding = classic.embedding_
    known = read_targets(labels, len(labels))[0]
    codes = embedding.reader.read(table).codes
    blocks = [(at,) for at in range(20)]
    ours, _ = timed(count_blocks, codes, embedding.encoder.n_levels, blocks, known, 1, repeats=5)
    bare, counts = timed(bare_count, codes, labels, repeats=5)
    rows.append(compared("counting alone, one thread", ours, "a bare loop", bare))
    ours, _ = timed(embedding.coordinates, EncodedRows(codes), repeats=5)
    bare, _ = timed(bare_project, codes, counts, repeats=5)
    rows.append(compared("projecting alone, one thread", ours, "a bare loop", bare))
    losses = log_loss(truth, chances), log_loss(truth, peer_chances)
    show(
        "A million rows", "Test log-loss: catsphere {:.4f}, LightGBM {:.4f}.".format(*losses), rows
    )


def race(label, table, labels, new, truth, prepare=lambda table: table):
    fit, model = timed(DensityMatrixClassifier().fit, table, labels)
    scoring, chances = timed(model.predict_proba, new)
    peer_fit, peer = timed(lambda: LightGBM().fit(prepare(table), labels))
    peer_scoring, peer_chances = timed(lambda: peer.predict_proba(prepare(new)))
    return {
        "table": label,
        "fit": f"{fit:.2f} s ({peer_fit / fit:.1f}×)",
        "`predict_proba`": f"{scoring:.2f} s ({peer_scoring / scoring:.1f}×)",
        "log-loss": f"{log_loss(truth, chances):.4f} ({log_loss(truth, peer_chances):.4f})",
    }


def shapes(options):
    table, labels, new, truth = tables()
    strings = table.astype(object), labels, new.astype(object), truth
    rows = [race("object strings", *strings, lambda table: table.astype("category"))]
    rng = np.random.default_rng(0)
    names = pd.Index([f"u{at}" for at in range(1_000_000)])
    table, new = (
        part.assign(user=pd.Categorical.from_codes(rng.integers(10**6, size=10**6), names))
        for part in (table, new)
    )
    rows.append(race("one more column, of 1,000,000 levels", table, labels, new, truth))
    rows.append(race("2 classes", *tables(n_classes=2)))
    rows.append(race("50 classes, 100,000 rows", *tables(100_000, n_classes=50)))
    rows.append(race("1,000 columns, 50,000 rows", *tables(50_000, (50,) * 1000)))
    show("Other shapes", "In brackets: our speed over LightGBM's, and its log-loss.", rows)


def peak_megabytes(function, *arguments):
    """The most that a call allocates at once. NumPy and numba both report to tracemalloc."""
    tracemalloc.start()
    function(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:.0f} MB"


def scaling(options):
    rows, new = [], tables()[2]
    for kind, label in ((DensityMatrixClassifier, "default"), (Classic, "classic")):
        for n_rows in (100_000, 1_000_000, 10_000_000):
            table, labels = tables(n_rows)[:2]
            seconds, model = timed(kind().fit, table, labels, repeats=2)
            rows.append({"method": label, "rows": f"{n_rows:,}", "fit": f"{seconds:.2f} s"})
            rows[-1]["peak above the input"] = peak_megabytes(kind().fit, table, labels)
            rows[-1]["scoring 1,000,000"] = f"{timed(model.predict_proba, new, repeats=2)[0]:.2f} s"
            rows[-1]["pickled"] = f"{len(pickle.dumps(model)) / 1e6:.1f} MB"
    show("Growth with the rows", "The main table, shorter and longer.", rows)


def compression(options):
    table, labels, new, _ = tables(200_000)
    cases = {"main table, 200,000 rows": (table, new[:20_000], labels)}
    table, labels, new, _ = tables(100_000, n_classes=10)
    cases["10 classes, 100,000 rows"] = table, new[:20_000], labels
    for name in ["nursery", "amazon", *(["gss"] if options.data else [])]:
        cases[name] = split(*load_table(name, options.data), 0)[:3]
    rows = []
    for name, (table, new, labels) in cases.items():
        (quick, ours), (slow, exact) = (
            timed(Classic(kde=kde).fit(table, labels).predict, new, repeats=2)
            for kde in ("auto", "exact")
        )
        rows.append(
            {"table": name, "classic": f"{np.mean(ours != exact):.3%} ({slow / quick:.0f}×)"}
        )
    note = 'Test predictions that differ from `kde="exact"`, and how much faster they come.'
    show("The compressed density", note, rows)


def everyday(options):
    rows = []
    for n_rows in (1_000, 100_000):
        table, labels, new, _ = tables(n_rows, (8,) * 12)
        model = DensityMatrixClassifier().fit(table, labels)
        peer = LightGBM().fit(table, labels)
        some, batches = new[:1_000], np.array_split(range(n_rows), 10)
        ours = [
            timed(model.predict_proba, new[:1], repeats=200)[0],
            timed(model.explain, some, repeats=3)[0],
        ]
        theirs = [timed(peer.predict_proba, new[:1], repeats=200)[0]]
        theirs.append(timed(partial(peer.predict, pred_contrib=True), some, repeats=3)[0])
        stream = DensityMatrixClassifier()
        ours.append(sum(timed(stream.partial_fit, table.iloc[b], labels[b])[0] for b in batches))
        theirs.append(timed(LightGBM().fit, table, labels)[0])
        works = {
            "one row": "LightGBM",
            "`explain` 1,000 rows": "its TreeSHAP",
            "`partial_fit` in ten batches": "one LightGBM fit",
        }
        for (work, name), own, other in zip(works.items(), ours, theirs, strict=True):
            rows.append({"training rows": f"{n_rows:,}"} | compared(work, own, name, other))
    show("Everyday calls", "Twelve columns of eight levels, and three classes.", rows)


def amazon(options):
    train, test, labels, _ = split(*load_table("amazon", options.data), 0)

    def work():
        return Classic().fit(train, labels).predict(test)

    row = {"time": f"{timed(work, repeats=2)[0]:.2f} s", "peak memory": peak_megabytes(work)}
    show("Many levels", "The classic method fits and scores amazon.", [row])


def first_call(options):
    fit = (
        "from catsphere import *; from catsphere.datasets import load_car; X, y = load_car(); "
        "DensityMatrixClassifier().fit(X, y).predict_proba(X)"
    )
    scripts = {
        "import, fit and score car: empty numba cache": (fit, 1),
        "the same, once compiled": (fit, 3),
        "`import catsphere`": ("import catsphere", 3),
        "`import sklearn.naive_bayes`": ("import sklearn.naive_bayes", 3),
    }
    rows, times = [], []
    with tempfile.TemporaryDirectory() as cache:
        run = partial(subprocess.run, check=True, env={**os.environ, "NUMBA_CACHE_DIR": cache})
        for label, (script, repeats) in scripts.items():
            seconds, _ = timed(run, [sys.executable, "-c", script], repeats=repeats)
            times.append(seconds)
            rows.append({"a new process": label, "time": f"{seconds:.1f} s"})
    ratio = times[0] / times[-1]
    show("The first call", f"Each includes starting Python. First ÷ last: {ratio:.1f}.", rows)


if __name__ == "__main__":
    warm_up()
    run_sections(__doc__, [main_table, shapes, scaling, everyday, compression, amazon, first_call])
