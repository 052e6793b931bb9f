"""Columns become directions, or are refused with the argument that settles the matter."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catsphere.files import read_cells
from catsphere.jobs import apply_model, cluster, to_directions
from catsphere.sphere import to_angles, to_bearings

WINDS = [10, 20, 170, 175, 90, 345] * 5


@pytest.mark.parametrize(
    ("kind", "readings", "period", "cause"),
    [
        ("bearings", [*WINDS, -99], None, "has -99 in row 30.*`missing`"),
        ("degrees", [*WINDS, 999], None, "has 999 in row 30.*`missing`"),
        ("degrees", [*WINDS, np.inf], None, "has inf in row 30"),
        ("radians", WINDS, None, "`period`"),
        ("bearings", np.radians(WINDS), None, "another unit.*`period`"),
        ("bearings", [*range(16)] * 3, None, "another unit.*`period`"),
        ("degrees", [2334, 815, 5, 1200], 24, "has 2334"),
        ("degrees", 45_000 + np.arange(30) / 7, 24, "has 45000"),
        ("degrees", ["2024-05-01", "2024-05-02"], 24, "no time of day"),
        ("degrees", ["17:38", "06:15"], None, "holds times.*`period`"),
        ("degrees", ["never", "often", "always"], None, "must hold numbers"),
        ("vectors", ["[1, 2]", "[3, 4]", "[5]"], None, "lacks its 2 numbers in row 2"),
        ("vectors", ["[1, 2]", "[3, x]"], None, "lists of numbers"),
    ],
)
def test_readings_that_would_give_false_clusters_are_refused(kind, readings, period, cause):
    with pytest.raises(ValueError, match=cause):
        to_directions(pd.DataFrame({"a": readings}), kind, "a", period=period)


@pytest.mark.parametrize(
    ("kind", "readings", "period", "degrees"),
    [
        ("bearings", [-90, 0, 180], None, [270, 0, 180]),
        ("bearings", ["0", "4", "W", "vrb"], 16, [0, 90, 270]),
        ("bearings", ["N", "SSW", "Calm", "NA"], None, [0, 202.5]),
        ("degrees", [1, 5, 20], 360, [1, 5, 20]),
        ("degrees", ["12,5", "90", "180"], None, [12.5, 90, 180]),
        ("degrees", ["17:38", "6:00", None], 24, [264.5, 90]),
        ("degrees", [dt.time(17, 38), dt.time(6)], 24, [264.5, 90]),
        ("degrees", ["2024-05-01 18:00", "2024-05-02 06:00"], 24, [270, 90]),
    ],
)
def test_readings_in_other_forms(kind, readings, period, degrees):
    vectors, _ = to_directions(pd.DataFrame({"a": readings}), kind, "a", period=period)
    assert np.allclose((to_bearings if kind == "bearings" else to_angles)(vectors), degrees)


def test_letters_give_the_hemisphere():
    lettered = pd.DataFrame({"lat": ["20.42S", "21.5° S", "3N"], "long": ["178.4W", "W 10", "5 e"]})
    signed = pd.DataFrame({"lat": [-20.42, -21.5, 3], "long": [-178.4, -10, 5]})
    found, wanted = (to_directions(t, "latlon", ["lat", "long"])[0] for t in (lettered, signed))
    assert np.allclose(found, wanted)


def test_an_unclear_decimal_mark_is_asked_for(tmp_path):
    (path := tmp_path / "a.tsv").write_text("x\ty\n10,105\t20,500\n100,695\t1,250\n")
    with pytest.raises(ValueError, match="decimal"):
        cluster(read_cells(path), "vectors")


def test_row_numbers_are_no_coordinate():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3))).reset_index()
    with pytest.raises(ValueError, match="'index' numbers the rows"):
        cluster(table, "vectors")


READINGS = pd.DataFrame({"a": ["0.5", "3.25", "6", "12", "30", "NNE", "Calm", None, "190", "355"]})


@pytest.fixture(scope="module")
def fitted():
    model = cluster(pd.DataFrame({"a": [5, 10, 15, 185, 190, 195] * 20}), "bearings", "a").model
    return model, apply_model(model, READINGS).results


@settings(max_examples=25, derandomize=True, deadline=None)
@given(rows=st.lists(st.integers(0, 9), min_size=1, max_size=12))
def test_a_new_row_gets_the_same_answer_in_any_company(fitted, rows):
    model, expected = fitted
    found = apply_model(model, READINGS.iloc[rows]).results
    for name in found.columns.intersection(["cluster", "novelty"]):
        assert found[name].equals(expected[name][rows].reset_index(drop=True))
