"""What the benchmark scripts share."""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import fetch_openml
from sklearn.model_selection import train_test_split

OPENML = {"car": 40975, "mushroom": 24, "nursery": 26, "kr-vs-kp": 3, "vote": 56, "soybean": 42}
OPENML |= {"splice": 46, "tic-tac-toe": 50, "amazon": 4135, "credit-g": 31}


def show(title, note, rows):
    """Print a list of dicts as a Markdown table."""
    table = pd.DataFrame(rows).fillna("")
    print(f"\n## {title}\n\n{note}\n")
    for cells in [table.columns, ["---"] * table.shape[1], *table.to_numpy()]:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def timed(function, *arguments, repeats=1, clock=time.perf_counter):
    """The least time of some calls, and the result."""
    times = []
    for _ in range(repeats):
        start = clock()
        result = function(*arguments)
        times.append(clock() - start)
    return min(times), result


def run_sections(description, sections, flags=None):
    """Call the sections named on the command line, or all, with the parsed options."""
    by_name = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(by_name))
    parser.add_argument("--data", type=Path)
    for flag, settings in (flags or {}).items():
        parser.add_argument(flag, **settings)
    options = parser.parse_args()
    if unknown := set(options.sections) - set(by_name):
        parser.error(f"unknown sections {sorted(unknown)}; choose from {list(by_name)}")
    for name in options.sections or by_name:
        by_name[name](options)


def read_labelled(path):
    """A table and its column `target`. Only an empty cell is missing."""
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    return table, table.pop("target").astype(str)


def corpus_tables(data):
    """The family, name and path of each table of the corpus."""
    if data is None:
        raise SystemExit("This section needs --data, with corpus/tables/FAMILY/NAME.csv.gz.")
    paths = sorted((data / "corpus" / "tables").glob("*/*.csv.gz"))
    return [(path.parent.name, path.name.removesuffix(".csv.gz"), path) for path in paths]


def load_table(name, data):
    """A table and its labels, without constant columns and classes of fewer than ten rows."""
    if data is None:
        table, labels = fetch_openml(data_id=OPENML[name], return_X_y=True, as_frame=True)
    else:
        table, labels = read_labelled(data / "tables" / f"{name}.csv.gz")
    table = table.loc[:, table.nunique(dropna=False) > 1]
    labels = labels.astype(str)
    kept = labels.groupby(labels).transform("size") >= 10
    return table[kept], np.array(labels[kept], dtype=object)


def split(table, labels, seed):
    """The paper's split: train rows, test rows, train labels, test labels."""
    return train_test_split(table, labels, test_size=0.3, stratify=labels, random_state=seed)


def is_set_aside(path):
    """Whether a data set belongs to the third of a corpus that chooses no constant."""
    return sorted(path.parent.iterdir()).index(path) % 3 == 1


def cpu_time(function, *arguments, repeats=1):
    """The least CPU time of some calls, over all threads, and the result."""
    return timed(function, *arguments, repeats=repeats, clock=time.process_time)
