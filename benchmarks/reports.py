"""Time reports beside one fit, and the whole classify command, by CPU time on one thread.

python benchmarks/reports.py [reports] [command]
"""

import resource
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import run_sections, show

from catsphere import DensityMatrixClassifier, KuramotoClustering, TableSegments
from catsphere.output import write_report


def survey(n_rows):
    """Twelve answers and four numbers that follow three hidden groups, and a label."""
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=n_rows)
    words = np.array(["red", "green", "blue", "grey", "white"])
    typical = rng.integers(5, size=(3, 12))[group]
    answers = np.where(
        rng.random(typical.shape) < 0.4, typical, rng.integers(5, size=typical.shape)
    )
    numbers = (rng.normal(size=(n_rows, 4)) + group[:, None] / 2).round(2)
    table = pd.DataFrame(words[answers]).add_prefix("q").join(pd.DataFrame(numbers).add_prefix("x"))
    score = numbers[:, 0] + (answers[:, 0] == 1) + (answers[:, 1] == answers[:, 2]) - 2.5
    return table, np.where(score + rng.logistic(size=n_rows) > 0, "yes", "no")


def embeddings(n_rows):
    rng = np.random.default_rng(0)
    centers = rng.normal(size=(20, 384))[rng.integers(20, size=n_rows)]
    return (centers + 1.5 * rng.normal(size=centers.shape)).astype(np.float32)


def cpu_time(call):
    """The quicker of two calls, since the first imports and compiles."""
    times = []
    for _ in range(2):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def reports(options):
    (table, labels), rows = survey(10_000), []
    cases = {
        "classifier, 16 columns": (DensityMatrixClassifier(), table, labels),
        "segments, 16 columns": (TableSegments(), table),
        "clustering, 384 dimensions": (KuramotoClustering(), embeddings(10_000)),
    }
    with TemporaryDirectory() as folder:
        for name, (model, *data) in cases.items():
            fit = cpu_time(partial(model.fit, *data))
            report = cpu_time(partial(write_report, model, *data, path=Path(folder, "r.html")))
            times = {"fit": f"{fit:.2f} s", "report": f"{report:.2f} s"}
            rows.append({"model": name, **times, "ratio": f"{report / fit:.1f}×"})
    show("Reports", "On 10,000 rows, with cross-validation or resampling, and pictures.", rows)


def command_time(*arguments):
    program = "import sys; from catsphere.cli import main; sys.exit(main())"
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-c", program, *arguments], check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def command(options):
    rows = [{"rows": "(only starting)", "classify": f"{command_time('--version'):.1f} s"}]
    with TemporaryDirectory() as folder:
        path, out, report = (Path(folder, name) for name in ("t.csv", "o.csv", "r.html"))
        for n_rows in (500, 10_000, 100_000):
            table, labels = survey(n_rows)
            table.assign(y=labels).to_csv(path, index=False)
            fit = cpu_time(partial(DensityMatrixClassifier().fit, table, labels))
            plain = ["classify", path, "--target", "y"]
            times = {
                "one fit": fit,
                "classify": command_time(*plain),
                "with --out and --report": command_time(*plain, "--out", out, "--report", report),
            }
            rows.append({"rows": f"{n_rows:,}"} | {k: f"{t:.1f} s" for k, t in times.items()})
    show("The whole command", "A new process: reading, six fits, findings and output.", rows)


if __name__ == "__main__":
    run_sections(__doc__, [reports, command])
