"""Fit Parquet data that is larger than the memory of its Dask workers. Prints Markdown.

    python benchmarks/out_of_core.py [--rows N]

Two worker processes run on loopback. The files go to a temporary folder.
"""

import argparse
import logging
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask.dataframe as dd
import numpy as np
from common import show, timed
from distributed import Client, LocalCluster
from sklearn.metrics import log_loss

from catsphere import DensityMatrixClassifier
from catsphere.datasets import block_model

MEMORY_LIMIT, PART_ROWS = 1_000_000_000, 250_000


def lose_a_worker(client, fitting):
    """Kill a worker process as soon as it holds a summary that has not been merged yet."""
    while not fitting.done():
        for address, keys in client.has_what().items():
            if any("summarise_partition" in str(key) for key in keys):
                return client.restart_workers([address])
        time.sleep(0.02)
    raise RuntimeError("The fit ended before a worker could be lost.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000)
    n_parts = parser.parse_args().rows // PART_ROWS
    population = block_model((50,) * 20, 8, 0.15)
    new, truth = population.sample(100_000, seed=n_parts)
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit=MEMORY_LIMIT,
        host="127.0.0.1",
        dashboard_address=None,
        silence_logs=logging.CRITICAL,
    )
    with tempfile.TemporaryDirectory() as folder, cluster, Client(cluster) as client:
        size = 0
        for seed in range(n_parts):
            table, labels = population.sample(PART_ROWS, seed)
            table = table.astype("string").assign(label=labels)
            table.to_parquet(Path(folder) / f"{seed}.parquet")
            size += table.memory_usage(deep=True).sum()
        frame, rows = dd.read_parquet(folder), []
        for method in ("adaptive", "classic"):
            seconds, calm = timed(DensityMatrixClassifier(method=method).fit, frame, "label")
            with ThreadPoolExecutor(1) as thread:
                fitting = thread.submit(DensityMatrixClassifier(method=method).fit, frame, "label")
                lose_a_worker(client, fitting)
            chances = calm.predict_proba(new)
            same = np.array_equal(chances, fitting.result().predict_proba(new))
            rows.append({"method": method, "fit": f"{seconds:.0f} s"})
            rows[-1]["log-loss"] = f"{log_loss(truth, chances):.4f}"
            rows[-1]["after losing a worker"] = "identical" if same else "DIFFERENT"
    best = log_loss(truth, population.posterior(new))
    note = (
        f"{n_parts * PART_ROWS:,} rows of text, {size / 1e9:.1f} GB in memory, on two workers of "
        f"{MEMORY_LIMIT / 1e9:.0f} GB. Bayes log-loss: {best:.4f}."
    )
    show("Larger than memory", note, rows)


if __name__ == "__main__":
    main()
