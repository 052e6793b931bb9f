"""The speed and memory of the default clustering, beside its peers. Prints Markdown.

    python benchmarks/cluster_speed.py [--data DIR] [SECTION ...]

DIR holds directions/banking77.npz; without it, a simulated set of the same shape stands in. The
peers need the extra `bench`. Run it on a quiet machine. Times are warm unless they say otherwise.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from common import run_sections, show, timed
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score

from catsphere import KuramotoClustering
from catsphere.datasets import make_vmf_mixture


def named(header, rows):
    return [dict(zip(header, row, strict=True)) for row in rows]


def directions(n_rows, seed=0):
    """Ten groups on the globe, along a golden spiral."""
    heights, turns = np.linspace(-0.9, 0.9, 10), 2.4 * np.arange(10)
    rings = np.sqrt(1 - heights**2)
    centers = np.column_stack([rings * np.cos(turns), rings * np.sin(turns), heights])
    return make_vmf_mixture([n_rows // 10] * 10, 3, np.linspace(100, 300, 10), centers, seed=seed)


def embeddings(n_rows, n_topics=100):
    """Topics that each vary along 12 directions of their own, with noise in all 384."""
    rng = np.random.default_rng(0)
    topics = rng.integers(n_topics, size=n_rows)
    X = rng.standard_normal((n_rows, 384), np.float32) * np.float32(0.4)
    for topic in range(n_topics):
        center, *axes = rng.normal(size=(13, 384))
        rows = np.flatnonzero(topics == topic)
        X[rows] += center + 0.25 * rng.normal(size=(len(rows), 12)) @ axes
    return X / np.linalg.norm(X, axis=1, keepdims=True), topics


def word_counts(n_rows, n_topics=50):
    """TF-IDF of 15-word texts: half common words, and half from each topic's own Zipf law."""
    rng = np.random.default_rng(0)
    topics = rng.integers(n_topics, size=n_rows)
    ranks = np.minimum(rng.zipf(1.3, (n_rows, 15)), 400) - 1
    words = ranks + 400 * (1 + topics[:, None]) * (rng.random(ranks.shape) < 0.5)
    counts = sparse.csr_array((np.ones(words.size), words.ravel(), 15 * np.arange(n_rows + 1)))
    counts.sum_duplicates()
    return TfidfTransformer().fit_transform(counts), topics


def answers(n_rows):
    """One-hot rows of 20 questions with five answers each, from five groups."""
    rng = np.random.default_rng(0)
    groups = rng.integers(5, size=n_rows)
    typical = rng.integers(5, size=(5, 20))
    given = np.where(
        rng.random((n_rows, 20)) < 0.6, typical[groups], rng.integers(5, size=(n_rows, 20))
    )
    return np.eye(5, dtype=np.float32)[given].reshape(n_rows, 100), groups


def ours(X, **settings):
    return KuramotoClustering(**settings).fit(X).labels_


def peers(options):
    from evoc import EVoC
    from fast_hdbscan import HDBSCAN

    def hdbscan(X):
        return HDBSCAN(min_cluster_size=100, min_samples=10).fit_predict(X)

    def evoc(X):
        return EVoC().fit_predict(X)

    name = "simulated, 10,003 × 384"
    texts, intents = embeddings(10_003, 77)
    if options.data:
        with np.load(options.data / "directions" / "banking77.npz") as file:
            name = "banking77, 10,003 × 384"
            texts = file["X"].astype("f4")
            intents = file["y"]
    rows = []
    for work, (X, truth), peer_name, peer, repeats in [
        ("1,000,000 × 3, ten groups", directions(1_000_000), "fast_hdbscan", hdbscan, 1),
        (name, (texts, intents), "EVoC", evoc, 3),
        ("100,000 × 384, 100 topics", embeddings(100_000), "EVoC", evoc, 1),
    ]:
        ours(X[:5000]), peer(X[:5000])
        (mine, found), (theirs, other) = (timed(f, X, repeats=repeats) for f in (ours, peer))
        scores = [f"{adjusted_rand_score(truth, labels):.3f}" for labels in (found, other)]
        times = [f"{mine:.2f} s", peer_name, f"{theirs:.2f} s", f"{theirs / mine:.2f}×"]
        rows.append([work, *times, *scores])
    header = ["Work", "catsphere", "Peer", "Its time", "Speed-up", "Our ARI", "Its ARI"]
    show("Beside the peers", "ARI is against the true groups.", named(header, rows))


def scaling(_):
    rows = []
    for make in (directions, embeddings, word_counts, answers):
        before = None
        ours(make(1000)[0])
        for size in np.array([10**3, 10**4, 10**5]) * (10 if make is directions else 1):
            X = make(size)[0]
            seconds, model = timed(KuramotoClustering().fit, X, repeats=3 if size < 10**5 else 1)
            held = len(pickle.dumps(model.oscillators_)) / 1e6
            one = timed(model.predict, -X[:1], repeats=20)[0]
            many = timed(model.predict, make(10_010)[0][:10_000])[0]
            growth = f"{seconds / before:.1f}×" if before else ""
            costs = [f"{held:.1f} MB", f"{one * 1e3:.2f} ms", f"{many:.2f} s"]
            rows.append(
                [make.__name__, f"{size:,} × {X.shape[1]}", f"{seconds:.2f} s", growth, *costs]
            )
            before = seconds
    header = ["Data", "Rows", "Fit", "Growth", "Oscillators", "Predict one row", "Predict 10,000"]
    note = "A model also keeps 32 bytes a training row."
    show("Ten times the rows", note, named(header, rows))


def sampling(_):
    rows = []
    for X in (directions(400_000)[0], embeddings(100_000)[0]):
        seconds, full = timed(partial(KuramotoClustering(max_samples=None).fit, X))
        quick, sampled = timed(KuramotoClustering().fit, X)
        # Name each sampled cluster after the full cluster that holds its centre.
        names = full.set_params(outliers=False).predict(sampled.cluster_centers_)
        assigned = [model.oscillator_labels_[model.row_oscillators_] for model in (full, sampled)]
        moved = np.mean(assigned[0] != names[assigned[1]])
        flipped = np.mean((full.labels_ < 0) != (sampled.labels_ < 0))
        times = [f"{seconds:.1f} s", f"{quick:.1f} s"]
        rows.append([f"{len(X):,} × {X.shape[1]}", *times, f"{moved:.3%}", f"{flipped:.3%}"])
    header = ["Rows", "All rows", "Sample of 50,000", "Cluster changes", "Outlier flag changes"]
    show("What sampling changes", "The default beside `max_samples=None`.", named(header, rows))


def threads(_):
    X = embeddings(20_000)[0]
    ours(X[:1000])
    rows = []
    for n_jobs in (1, -1):
        busy = time.process_time()
        seconds = timed(partial(ours, X, n_jobs=n_jobs))[0]
        rows.append([n_jobs, f"{seconds:.2f} s", f"{(time.process_time() - busy) / seconds:.1f}"])
    note = f"20,000 × 384, on {os.cpu_count()} cores."
    show("Threads", note, named(["n_jobs", "Fit", "Cores busy"], rows))


def fresh_process(code, **variables):
    """Run `code` in a new interpreter, and read the number that it prints."""
    command = [sys.executable, "-c", f"from time import perf_counter as now\n{code}"]
    return float(subprocess.check_output(command, env={**os.environ, **variables}, text=True))


def memory(_):
    # A child's ru_maxrss starts at its parent's, so read the high-water mark that Linux resets.
    peak = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for X in (directions(1_000_000)[0], embeddings(100_000)[0]):
            np.save(path := Path(folder) / "X.npy", X)
            fit = f"catsphere.KuramotoClustering().fit(numpy.load({str(path)!r}))"
            used = fresh_process(f"import catsphere, numpy\n{fit}\n{peak}") * 1024
            rows.append(
                [f"{len(X):,} × {X.shape[1]}", f"{X.nbytes / 1e6:.0f} MB", f"{used / 1e6:.0f} MB"]
            )
    show("Peak memory", "In a new process.", named(["Rows", "Input", "Whole process"], rows))


def first_call(_):
    fits = (
        "import catsphere, numpy\nrng = numpy.random.default_rng(0)\nstart = now()\n"
        "for dim in 3, 384: catsphere.KuramotoClustering().fit(rng.random((500, dim), 'f4'))\n"
        "print(now() - start)"
    )
    rows = []
    for module in ("sklearn.cluster", "catsphere"):
        code = f"start = now()\nimport {module}\nprint(now() - start)"
        rows.append([f"`import {module}`", f"{min(fresh_process(code) for _ in range(3)):.2f} s"])
    with tempfile.TemporaryDirectory() as cache:
        for state in ("an empty", "a filled"):
            seconds = fresh_process(fits, NUMBA_CACHE_DIR=cache)
            rows.append(
                [f"first fits in 3 and 384 dimensions, {state} numba cache", f"{seconds:.2f} s"]
            )
    show("Starting up", "In a new process.", named(["Step", "Time"], rows))


def on_dask(_):
    import dask.array as da
    from distributed import Client, LocalCluster

    def block(block_id):
        return directions(500_000, seed=block_id[0])[0]

    X = da.map_blocks(block, chunks=((500_000,) * 20, (3,)), meta=np.empty((0, 3)))
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **settings) as cluster, Client(cluster):
        seconds, model = timed(KuramotoClustering().fit, X)
    score = adjusted_rand_score(directions(500_000, seed=19)[1], model.labels_[-500_000:])
    row = ["10,000,000 × 3", f"{seconds:.0f} s", model.n_clusters_, f"{score:.3f}"]
    note = "Two worker processes. The time includes generating each of 20 blocks twice."
    show("On Dask", note, named(["Rows", "Fit", "Clusters", "ARI of the last block"], [row]))


if __name__ == "__main__":
    run_sections(__doc__, [peers, scaling, sampling, threads, memory, first_call, on_dask])
