"""The labs without a browser: every control works, and the Python on show gives what is shown."""

from datetime import UTC, datetime
from html import unescape

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest

from catsphere.explore import operator_lab, stability_lab, synchronization_lab, your_data

HOSTILE = 'it\'s "<b>$x_$"\n\\'


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    side = np.arange(120) % 2
    columns = {
        HOSTILE: np.where(rng.random(120) < 0.1 + 0.8 * side, "<i>", "_b"),
        "label": pd.Series(np.where(side, "<u>", "$n$")).mask(np.arange(120) < 3),
        "person": np.arange(120) // 4 * 2 + side,
        "weight": rng.integers(1, 4, 120),
        "angle": rng.normal(20 + 150 * side, 5),
        "hour": rng.normal(6 + 12 * side, 0.5),
        "lat": rng.normal(40 * side, 2),
        "radians": rng.normal(1 + 3 * side, 0.1),
    }
    return pd.DataFrame(columns).set_axis(np.arange(120) % 50)


def upload(lab, name, content):
    file = {"name": name, "type": "", "size": len(content), "content": memoryview(content)}
    lab.controls["upload"].value = [{**file, "last_modified": datetime.now(UTC)}]


def assert_code_agrees(lab, **given):
    assert not lab.failed, lab.message.value
    assert lab.code in unescape(lab.listing.value)
    exec(lab.code, given)
    plt.close()
    tables = {"scores", "importance", "clusters", "segments"} & lab.found.keys()
    assert tables
    assert all(given[name].equals(lab.found[name]) for name in tables)
    assert repr(given.get("certificate")) == repr(lab.found.get("certificate"))
    assert np.array_equal(given.get("labels"), lab.found.get("labels"))
    theirs, ours = (found["right"].get_yticklabels() for found in (given, lab.found))
    assert [text.get_text() for text in theirs] == [text.get_text() for text in ours]


@pytest.mark.parametrize(
    "choices",
    [
        {"label": "label", "ignore": ("angle", "hour", "lat", "radians"), "row": 4},
        {"label": HOSTILE, "respondent": "person", "weight": "weight", "method": "classic"},
        {"task": "table", "columns": (HOSTILE, "label")},
        {"task": "bearings", "column": "angle", "speed": "weight", "axial": True},
        {"task": "degrees", "column": "hour", "period": 24, "n_clusters": 3},
        {"task": "radians", "column": "radians"},
        {"task": "latlon", "latitude": "lat", "longitude": "angle"},
        {"task": "vectors", "columns": ("lat", "hour", "radians", "weight")},
    ],
    ids=lambda choices: choices.get("task", "predict"),
)
def test_the_code_gives_the_same_result(table, choices):
    before = table.copy()
    lab = your_data(table, **choices)
    assert {name: lab.settings[name] for name in choices} == choices
    assert_code_agrees(lab, frame=table)
    assert table.equals(before)
    assert not any(tag in lab.summary.value for tag in ("<b>$", "<i>", "<u>"))


def test_other_frames(table):
    numbered = table[["angle", "lat"]].set_axis([0, 1], axis=1)
    assert_code_agrees(your_data(numbered, task="bearings", column="0"), frame=numbered)
    polars = pl.from_pandas(table)
    assert_code_agrees(your_data(polars, task="bearings", column="angle"), frame=polars)


def test_an_ambiguous_upload_is_settled_by_its_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    content = (
        "angle\tnote\n" + "".join(f"{10 + n % 2 * 90},{n}5\ta\n" for n in range(10, 70))
    ).encode()
    (tmp_path / "it's.csv").write_bytes(content)
    lab = your_data()
    upload(lab, "it's.csv", content)
    assert lab.failed
    assert "decimal" in lab.message.value
    assert lab.options in lab.sidebar.children
    lab.controls["decimal"].value = ","
    lab.adjust(task="bearings", column="angle")
    lab.controls["run"].click()
    assert_code_agrees(lab)
    assert_code_agrees(your_data("it's.csv", decimal=",", task="bearings", column="angle"))


def test_results_do_not_outlive_their_choices():
    lab = your_data(example="wind")
    assert_code_agrees(lab)
    lab.controls["axial"].value = True
    assert (lab.code, lab.found, bytes(lab.picture.value)) == ("", {}, b"")
    upload(lab, "empty.csv", b"")
    lab.run()
    assert "Upload a table" in lab.message.value


def test_a_row_past_the_last_shows_the_last(table):
    lab = your_data(table, label="label", method="classic")
    lab.controls["row"].value = 10_000
    assert lab.settings["row"] == len(lab.found["new"]) - 1
    assert_code_agrees(lab, frame=table)


def test_errors_are_in_words(table):
    cases = {
        "Choose the label": your_data(table, task="predict"),
        "looks continuous": your_data(table, label="angle"),
        "must be different": your_data(table, label="label", weight="label"),
        "got 'lable'": your_data(table, label="lable"),
        "'<u>' in rows": your_data(table, task="degrees", column="label"),
        "Two columns are called 'lat'": your_data(table[["lat", "lat"]]),
        "got list": your_data([1, 2]),
        "No such file": your_data("absent.csv"),
    }
    for words, lab in cases.items():
        assert lab.failed
        assert words in unescape(lab.message.value)
        assert "<u>" not in lab.message.value


@pytest.mark.parametrize("make", [operator_lab, stability_lab, synchronization_lab])
@pytest.mark.parametrize("end", [0, -1])
def test_controls_work_at_their_ends(make, end):
    def value(option):
        return option[1] if isinstance(option, tuple) else option

    lab = make()
    before = bytes(lab.picture.value)
    lab.adjust(**{name: value(control.options[end]) for name, control in lab.controls.items()})
    assert lab.message.value == ""
    assert bytes(lab.picture.value) not in (before, b"")
