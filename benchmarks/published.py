"""The classic method against every accuracy that its authors publish. Prints Markdown.

    python benchmarks/published.py [--data DIR]

published.csv holds the figures of Bosch-Romeu, Falcó and Rodríguez-Gallego (arXiv:2603.01975).
DIR holds tables/; without it they come from OpenML. Exits with 1 if any figure differs.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd
from common import load_table, show, split

from catsphere import DensityMatrixClassifier


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    data = parser.parse_args().data
    published = pd.read_csv(Path(__file__).with_name("published.csv"), index_col=["table", "split"])
    rows, matches = [], []
    for (name, seed), figures in published.iterrows():
        train, test, labels, truth = split(*load_table(name, data), seed)
        rows.append({"table": name, "split": seed})
        for variant, figure in figures.dropna().items():
            operator, rule = variant.split("_")
            model = DensityMatrixClassifier(method="classic", operator=operator, rule=rule)
            ours = f"{model.fit(train, labels).score(test, truth):.6f}"
            matches.append(ours == f"{figure:.6f}")
            rows[-1][f"{operator}, {rule}"] = ours if matches[-1] else f"{ours} ≠ {figure:.6f}"
    note = f"{sum(matches)} of {len(matches)} equal the published figure to six digits."
    show("The published accuracies", note, rows)
    return not all(matches)


if __name__ == "__main__":
    sys.exit(main())
