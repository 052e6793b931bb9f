"""Check the SQL and the scorecard against predict_proba on every table of the corpus.

python benchmarks/production.py --data DATA
"""

import sqlite3
import warnings

import duckdb
import numpy as np
import pandas as pd
from common import corpus_tables, read_labelled, run_sections, show, split

from catsphere import DensityMatrixClassifier
from catsphere.jobs.scorecard import scorecard
from catsphere.output import to_sql

N_SCORED = 1000


def with_blanks_and_unseen(table, rng):
    """The rows, and the same again with a tenth of the cells blank and a tenth new."""
    changed = table.mask(rng.random(table.shape) < 0.1)
    for name, column in table.items():
        if column.dtype.kind in "iufO":
            new = column * 3.7 - 1 if column.dtype.kind != "O" else "never seen"
            changed[name] = changed[name].mask(rng.random(len(table)) < 0.1, new)
    return pd.concat([table, changed], ignore_index=True)


def in_sqlite(query, rows):
    database = sqlite3.connect(":memory:")
    rows.to_sql("applicants", database, index=False)
    return pd.read_sql(query, database)


def in_duckdb(query, rows):
    database = duckdb.connect(config={"threads": 1})
    database.register("applicants", rows)
    return database.execute(query).df()


def exported(name, path):
    table, labels = read_labelled(path)
    known, new, known_labels, _ = split(table, labels, 0)
    model = DensityMatrixClassifier().fit(known, known_labels)
    row = {"table": name, "classes": len(model.classes_)}
    try:
        query = to_sql(model, "applicants")
    except ValueError as refusal:
        return row | {"refused": str(refusal)}
    rows = with_blanks_and_unseen(new[: N_SCORED // 2], np.random.default_rng(0))
    expected = model.predict_proba(rows)
    row["query"] = f"{len(query) / 1000:,.0f} kB"
    for database, run in {"SQLite": in_sqlite, "DuckDB": in_duckdb}.items():
        found = run(query, rows).iloc[:, -len(model.classes_) :].to_numpy()
        row[database] = f"{np.abs(found - expected).max():.0e}"
    return row | {"scorecard lines": f"{len(scorecard(model)):,}"}


def sql(options):
    warnings.simplefilter("ignore")  # the rows that are scored are meant to be unusual
    tables = [t for t in corpus_tables(options.data) if t[1] in (options.only or t)]
    rows = [exported(name, path) for _, name, path in tables]
    show("SQL", f"The largest difference from predict_proba on up to {N_SCORED:,} rows.", rows)


if __name__ == "__main__":
    run_sections(__doc__, [sql], {"--only": {"nargs": "+", "metavar": "TABLE"}})
