"""Models of versions 1 and 2 read every kind of cell as they did.

Release 0.1.0 fitted the models in `saved_schemas` on `awkward_table()`, and stored what they
answered to each of `inputs()`. Like those in `saved`, these files are never written again.
"""

import datetime as dt
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from catsphere import load
from catsphere.files import read_cells, read_table


def awkward_table(seed=0, n=400):
    rng = np.random.default_rng(seed)
    hours = pd.to_timedelta(rng.integers(9000, size=n), "h")
    zoned = (pd.Timestamp("2023-01-01", tz="UTC") + hours).tz_convert("Asia/Tokyo")
    table = pd.DataFrame(
        {
            "zoned": zoned,
            "zoned text": zoned[::-1].astype(str),
            "few zoned": rng.choice(zoned[:5].astype(str), n),
            "day": pd.Timestamp("1975-01-01") + pd.to_timedelta(rng.integers(9000, size=n), "D"),
            "wait": pd.to_timedelta(rng.integers(5000, size=n), "min"),
            "few waits": pd.to_timedelta(rng.integers(1, 5, n), "h"),
            "clock": [dt.time(hour) for hour in rng.integers(6, size=n)],
            "rate": rng.uniform(1, 40, n).round(1),
            "rate text": rng.choice(["5%", "10%", "12.5%"], n),
            "price": [*map(str, rng.integers(200, size=n - 40)), *["$5", "1,200"] * 20],
            "section": rng.choice(["3.1", "3.10", "3.9", "4.50"], n),
            "small": rng.choice([0.1, 0.2, 0.3, 0.7], n).astype(np.float32),
            "long": 2**60 + rng.integers(3, size=n),
            "flag": rng.random(n) < 0.5,
            "habit": pd.Categorical(rng.choice(["never", "rarely", "often"], n), ordered=True),
            "travel": rng.choice(["Bus", "Bus, Bike", "Bike", None], n),
        }
    )
    score = sum(table[name].astype(str).rank(pct=True).fillna(0) for name in table)
    score += (zoned.hour < 12) + 1.0 * (table["wait"].dt.days > 1) + (table["rate"] > 20)
    return table, (score > score.median()).to_numpy()


def inputs():
    """New rows: as in training, with other types, and from a file, typed or raw."""
    table = awkward_table(1)[0][-60:].assign(**{"few zoned": awkward_table()[0]["few zoned"]})
    retyped = table.assign(
        zoned=table["zoned"].dt.tz_convert(None),
        day=table["day"].dt.date,
        wait=table["wait"].dt.total_seconds(),
        small=table["small"].astype(float),
        flag=table["flag"].astype(int),
        habit=table["habit"].astype(str).str.upper(),
        **{"few waits": table["few waits"].astype(object), "rate text": 12.5},
    )
    saved = retyped.assign(
        day=table["day"].dt.strftime("%d/%m/%y"),
        rate=table["rate"].astype(str) + "%",
        price=table["price"].where(table["price"].str.isdigit()),
        **{"few waits": 3600},
    )
    text = saved.to_csv().encode()
    german = saved.to_csv(sep=";", decimal=",").encode()
    files = [read_table(text), read_cells(text).table, read_cells(german).table]
    return [("same", table), ("retyped", retyped), *(("file", file) for file in files)]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["adaptive", "classic", "sphere"])
def test_a_version_1_model_answers_as_it_did(name):
    folder = Path(__file__).with_name("saved_schemas")
    model = load(folder / f"{name}.catsphere")
    expected = np.load(folder / "expected.npz")
    answer = model.transform if name == "sphere" else model.predict_proba
    for form, table in inputs():
        found = answer(table)
        found = found.toarray() if hasattr(found, "toarray") else found
        np.testing.assert_allclose(found, expected[f"{name} {form}"], atol=1e-6, err_msg=form)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["lists", "strays", "texts", "times"])
def test_a_version_2_model_splits_and_parses_cells_as_it_did(name):
    """Release 0.2.0 fitted each model, and wrote the column `p` beside the rows that it scored."""
    path = Path(__file__).with_name("saved_schemas") / f"v2-{name}"
    rows = pd.read_csv(path.with_suffix(".csv"), dtype=str)
    found = load(path.with_suffix(".catsphere")).predict_proba(rows)[:, 1]
    np.testing.assert_allclose(found, rows["p"].astype(float), atol=1e-6)
