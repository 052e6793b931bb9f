"""Time reports and the classify command by CPU time, and check the intervals of the scores.

python benchmarks/reports.py [reports] [command] [coverage] --data DATA
"""

import resource
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import cpu_time, run_sections, show
from scipy.special import expit

from catsphere import DensityMatrixClassifier, KuramotoClustering, TableSegments
from catsphere.jobs.validation import score_table, tabulate
from catsphere.output import write_report
from catsphere.schema.targets import Targets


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


def reports(options):
    (table, labels), rows = survey(10_000), []
    cases = {
        "classifier, 16 columns": (DensityMatrixClassifier(), table, labels),
        "segments, 16 columns": (TableSegments(), table),
        "clustering, 384 dimensions": (KuramotoClustering(), embeddings(10_000)),
    }
    with TemporaryDirectory() as folder:
        for name, (model, *data) in cases.items():
            fit, _ = cpu_time(model.fit, *data, repeats=2)
            write = partial(write_report, model, *data, path=Path(folder, "r.html"))
            report, _ = cpu_time(write, repeats=2)
            times = {"fit": f"{fit:.2f} s", "report": f"{report:.2f} s"}
            rows.append({"model": name, **times, "ratio": f"{report / fit:.1f}×"})
    show("Reports", "On 10,000 rows, with cross-validation or resampling, and pictures.", rows)


def process_time(program, *arguments):
    """The least CPU time of three new processes."""
    times = []
    for _ in range(3):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([sys.executable, "-c", program, *arguments], check=True, capture_output=True)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return min(times)


def command(options):
    run = partial(process_time, "import sys; from catsphere.cli import main; sys.exit(main())")
    classify = ["classify", options.data / "tables" / "churn.csv.gz", "--target", "target"]
    with TemporaryDirectory() as folder:
        outputs = ["--out", Path(folder, "o.csv"), "--report", Path(folder, "r.html")]
        times = {
            "`import sklearn.naive_bayes`": process_time("import sklearn.naive_bayes"),
            "`catsphere --version`": run("--version"),
            "`catsphere classify`": run(*classify),
            "with `--out` and `--report`": run(*classify, *outputs),
        }
    unit = next(iter(times.values()))
    rows = [
        {"a new process": name, "time": f"{time:.1f} s", "ratio": f"{time / unit:.2f}"}
        for name, time in times.items()
    ]
    show("The whole command", "On churn: reading, six fits, findings and output.", rows)


def simulated_scores(rng, n_rows, unit=1, spread=0.0, intercept=-1.0):
    """The scores of true probabilities, where the rows of a unit share their label."""
    rows = np.arange(n_rows)
    chance = expit(intercept + 1.5 * rng.normal(size=n_rows)[rows // unit])
    labels = (rng.random(n_rows)[rows // unit] < chance).astype(int)
    targets = Targets(np.arange(2), labels, rng.lognormal(0, spread, n_rows), rows // unit)
    both = np.column_stack([1 - chance, chance])
    return score_table(tabulate(targets, rows, both, np.array([90.0, 10.0]), 0.2))


def coverage(options):
    settings = {
        "100 rows": (100, {}),
        "1,000 rows": (1000, {}),
        "1,000 rows, log-normal weights": (1000, {"spread": 1.0}),
        "1,000 rows in 50 units": (1000, {"unit": 20}),
        "1,000 rows, a class of 2%": (1000, {"intercept": -5.0}),
    }
    rng, rows = np.random.default_rng(0), []
    for name, (n_rows, setting) in settings.items():
        truth = simulated_scores(rng, 1_000_000, **setting | {"unit": 1})["model"]
        samples = (
            simulated_scores(rng, n_rows, **setting).dropna(subset="low") for _ in range(400)
        )
        covered = pd.DataFrame(truth[one.index].between(one["low"], one["high"]) for one in samples)
        rows.append({"setting": name, **covered.astype(float).mean().map("{:.0%}".format)})
    show("The scores' 95% intervals", "How often they hold the true score, in 400 samples.", rows)


if __name__ == "__main__":
    run_sections(__doc__, [reports, command, coverage])
