"""The labs without a browser: every control works, and the Python on show gives what is shown."""

import re
from datetime import UTC, datetime
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure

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
        "weight": rng.integers(1, 4, 120) + 0.5,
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
    """The script on show, run by itself, writes the files that the lab's buttons download."""
    assert not lab.failed, lab.message.value
    assert lab.code in unescape(lab.listing.value)
    exec(lab.code, given)
    assert given["result"].findings == lab.found["result"].findings
    kinds = [button.description.split()[-1] for button in lab.buttons.children]
    assert kinds[1:] == ["model", "report", "script"]
    for name, contents in map(lab.download, kinds[:2]):
        assert Path(name).read_bytes() == contents


@pytest.fixture(autouse=True)
def in_a_spare_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "choices",
    [
        {"label": "label", "ignore": ("angle", "hour", "lat", "radians"), "row": 4},
        {"label": HOSTILE, "respondent": "person", "weight": "weight", "method": "classic"},
        {"label": "label", "codes": ("weight",), "threshold": 0.2},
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
    shown = lab.summary.value + lab.findings.value + lab.explanation.value
    assert not any(tag in shown for tag in ("<b>$", "<i>", "<u>"))


def test_other_frames(table):
    numbered = table[["angle", "lat"]].set_axis([0, 1], axis=1)
    assert_code_agrees(your_data(numbered, task="bearings", column="0"), frame=numbered)
    polars = pl.from_pandas(table)
    assert_code_agrees(your_data(polars, task="bearings", column="angle"), frame=polars)


def test_an_ambiguous_upload_is_settled_by_its_options(tmp_path):
    content = (
        "angle\tnote\n" + "".join(f"{10 + n % 2 * 90},{n}5\ta\n" for n in range(10, 70))
    ).encode()
    (tmp_path / "it's.csv").write_bytes(content)
    lab = your_data()
    upload(lab, "it's.csv", content)
    lab.adjust(task="bearings", column="angle")
    lab.run()
    assert lab.failed
    assert "decimal" in lab.message.value
    assert lab.options in lab.sidebar.children
    lab.controls["decimal"].value = ","
    assert lab.settings["column"] == "angle"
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


def test_the_row_explained_is_that_of_the_table(table):
    lab = your_data(table, label="label", row=5)
    result = lab.found["result"]
    lab.found["explain"](ax := Figure().add_subplot())
    expected = result.model.class_scores(table[4:5]).max()
    assert abs(ax.patches[-1].get_width()) == pytest.approx(expected)
    lab.controls["row"].value = 10_000
    assert "Why row 120 gets" in lab.explanation.value
    assert lab.found["result"] is result


def test_ignored_columns_and_dropped_rows_are_listed(table):
    mails = [f"person{number}@example.org" for number in range(120)]
    lab = your_data(table.assign(mail=mails), label="label", ignore=("lat",))
    lines = [re.sub("<.*?>", " ", line) for line in unescape(lab.summary.value).split("<tr>")]
    assert any("mail" in line and "ignored" in line for line in lines)
    assert any("lat" in line and "(set aside)" in line for line in lines)
    assert any("no label" in line and "1, 2 and 3" in line for line in lines)
    assert "example.org" not in lab.summary.value


def test_too_many_clusters_can_be_taken_back():
    lab = your_data(pd.DataFrame({"a": [0, 90, 180] * 10}), task="bearings", column="a")
    lab.controls["n_clusters"].value = 40
    assert lab.failed
    assert lab.controls["n_clusters"] in lab.sidebar.children
    lab.controls["n_clusters"].value = 2
    assert lab.found["result"].model.n_clusters_ == 2


def test_choices_do_not_carry_over_to_the_next_table():
    lab = your_data(example="wind", n_clusters=2, threshold=0.1)
    upload(lab, "next.csv", b"a,b\n1,2\n3,4\n")
    assert lab.settings["n_clusters"] == lab.settings["threshold"] == ""


def test_errors_name_the_labs_own_controls(table):
    both = your_data(table, label="label", ignore=("lat",), codes=("lat",))
    assert all(word in both.message.value for word in ("lat", "Ignore", "Codes"))
    counted = your_data(table.assign(weight=np.arange(120) % 3 + 1), label="label", weight="weight")
    assert "Weights are" in counted.message.value and "weight_type" not in counted.message.value
    few = pd.DataFrame({"a": [0, 90, 180] * 10})
    message = your_data(few, task="bearings", column="a", n_clusters=40).message.value
    assert "Clusters" in message and "n_clusters" not in message


def test_the_warning_about_calms_stays():
    lab = your_data(example="wind", speed="")
    assert "calms" in lab.findings.value
    lab.controls["n_clusters"].value = 2
    assert "calms" in lab.findings.value


def test_only_a_preset_or_an_example_moves_other_controls():
    lab = operator_lab("S4")
    before = lab.settings, lab.scores
    for method in ("adaptive", "classic"):
        lab.controls["method"].value = method
        assert lab.message.value == ""
    assert lab.settings == before[0]
    assert lab.scores.equals(before[1])
    lab.controls["preset"].value = "S3"
    assert (lab.settings["classes"], lab.settings["noise"]) == (3, 30)

    lab = your_data()
    lab.controls["example"].value = "wind"
    assert lab.settings["speed"] == "wind_speed"


def test_the_adaptive_spectrum_is_weakest_on_noise():
    lab = operator_lab(method="adaptive", separation=0)
    on_noise = lab.model.eigenvalues_[0]
    assert lab.model.n_informative_ == 0
    lab.adjust(separation=0.6)
    assert lab.model.eigenvalues_[0] > 10 * on_noise


def test_errors_are_in_words(table):
    cases = {
        "Choose the label": your_data(table, task="predict"),
        "looks continuous": your_data(table, label="angle"),
        "looks like an id": your_data(table.assign(a=[f"R{n}x" for n in range(120)]), label="a"),
        "a full turn is 6.28": your_data(table, task="radians", column="angle"),
        "must be different": your_data(table, label="label", weight="label"),
        "got 'lable'": your_data(table, label="lable"),
        "'<u>' in rows": your_data(table, task="degrees", column="label"),
        "repeated: ['lat']": your_data(table[["lat", "lat"]]),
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
