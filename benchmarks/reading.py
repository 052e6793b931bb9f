"""Time the reading of 100 MB of CSV beside pandas.read_csv, by CPU time on one thread.

python benchmarks/reading.py
"""

import csv
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import cpu_time, run_sections, show

from catsphere.files import read_cells, read_table

SIZE = 100_000_000


def survey(rng, n_rows):
    answers = np.array(["never", "rarely", "now and then", "often", "always", ""])
    columns = {f"q{at}": rng.choice(answers, n_rows) for at in range(8)}
    columns |= {f"n{at}": rng.integers(100, size=n_rows) for at in range(4)}
    columns |= {f"x{at}": rng.normal(size=n_rows).round(4) for at in range(3)}
    return pd.DataFrame({"id": rng.permutation(n_rows), **columns})


def measurements(rng, n_rows):
    return pd.DataFrame(rng.normal(size=(n_rows, 20)).round(6)).add_prefix("x")


FILES = {
    "answers and numbers": (survey, csv.QUOTE_MINIMAL),
    "the same, with text quoted": (survey, csv.QUOTE_NONNUMERIC),
    "measurements": (measurements, csv.QUOTE_MINIMAL),
}


def reading(options):
    rng, rows = np.random.default_rng(0), []
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, (make, quoting) in FILES.items():
            n_rows = SIZE * 1000 // len(make(rng, 1000).to_csv(index=False, quoting=quoting))
            make(rng, n_rows).to_csv(path, index=False, quoting=quoting)
            peer = cpu_time(pd.read_csv, path, repeats=3)[0]
            ours = {
                read.__name__: cpu_time(read, path, repeats=3)[0]
                for read in (read_cells, read_table)
            }
            ratios = {read: f"{took / peer:.1f}×" for read, took in ours.items()}
            rows.append({"file": name, "rows": f"{n_rows:,}", "pandas": f"{peer:.2f} s", **ratios})
    show("Reading 100 MB", "The command line uses `read_cells`; `read_table` also types.", rows)


if __name__ == "__main__":
    run_sections(__doc__, [reading])
