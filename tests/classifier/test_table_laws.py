"""Shuffled labels are never predicted, names change nothing, and no row depends on its company."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

from catsphere import DensityMatrixClassifier, load, save
from catsphere.classifier.estimators import is_training_data
from catsphere.datasets import load_car, load_vote
from catsphere.jobs import drivers, held_out_predictions


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def held_out_auc(table, labels, weights=None, weight_type="auto"):
    model = DensityMatrixClassifier(weight_type=weight_type)
    found = held_out_predictions(table, labels, model, folds=3, sample_weight=weights)
    return roc_auc_score(labels, found.iloc[:, 1], sample_weight=weights)


COPIES = {
    "oversampled": lambda rng, y: np.append(np.arange(len(y)), rng.choice(np.flatnonzero(y), 400)),
    "resampled": lambda rng, y: rng.integers(len(y), size=2 * len(y)),
    "half pasted": lambda rng, y: np.arange(3 * len(y) // 2) % len(y),
    "pasted": lambda rng, y: np.arange(3 * len(y)) % len(y),
}


@pytest.mark.parametrize("copies", COPIES)
@pytest.mark.parametrize("n_answers", [2, 3, 5])
def test_copies_of_noise_are_still_noise(rng, n_answers, copies):
    table = pd.DataFrame(rng.integers(n_answers, size=(600, 6)))
    rare = rng.random(600) < 0.15
    rows = COPIES[copies](rng, rare)
    assert held_out_auc(table.iloc[rows], rare[rows]) < 0.6
    assert drivers(DensityMatrixClassifier().fit(table.iloc[rows], rare[rows])).empty


@pytest.mark.parametrize("weight_type", ["frequency", "sampling"])
def test_weighted_noise_is_still_noise(rng, weight_type):
    cars, rating = load_car()
    shuffled, weights = rng.permutation(rating == "unacc"), rng.integers(1, 6, len(cars))
    with pytest.raises(ValueError, match="weight_type"):
        DensityMatrixClassifier().fit(cars, shuffled, weights)
    assert held_out_auc(cars, shuffled, weights, weight_type) < 0.56
    model = DensityMatrixClassifier(weight_type=weight_type).fit(cars, shuffled, weights)
    assert drivers(model).empty


def test_a_stream_asks_about_weights_that_are_equal_in_each_batch():
    votes, party = load_vote()
    model = DensityMatrixClassifier().partial_fit(votes[:100], party[:100], None, [2] * 100)
    with pytest.raises(ValueError, match="weight_type"):
        model.partial_fit(votes[100:], party[100:], None, [5] * 335)


def test_one_column_of_many_levels_is_no_table_of_copies(rng):
    shops = rng.integers(60, size=1200)
    assert held_out_auc({"shop": [f"s{shop}" for shop in shops]}, shops % 2) > 0.99


@pytest.mark.parametrize(("n_columns", "flipped"), [(3, 0.2), (5, 0.1), (3, 0), (4, 0), (5, 0)])
def test_an_interaction_among_equal_rows_is_learnt(rng, n_columns, flipped):
    table = pd.DataFrame(rng.integers(4, size=(4000, n_columns)))
    odd = (table[0] + table[1]) % 2 == 1
    labels = odd ^ (rng.random(4000) < flipped)
    model = DensityMatrixClassifier().fit(table[:3000], labels[:3000])
    assert model.score(table[3000:], odd[3000:]) > 0.99


def test_one_number_that_decides_the_label_is_no_table_of_copies(rng):
    ages = rng.integers(18, 80, 600)
    assert held_out_auc({"age": ages}, ages > 50) > 0.99


@pytest.mark.parametrize("method", ["adaptive", "classic"])
def test_a_table_pasted_twice_hides_what_one_person_holds(rng, method, tmp_path):
    table = pd.DataFrame(rng.integers(4, size=(300, 6))).add_prefix("q")
    table["job"] = ["astronaut", *rng.choice(["baker", "clerk"], 299)]
    labels = table["job"] == "baker"
    model = DensityMatrixClassifier(method=method)
    save(model.fit(pd.concat([table] * 2), np.tile(labels, 2)), tmp_path / "twice.catsphere")
    text = zipfile.ZipFile(tmp_path / "twice.catsphere").read("model.json")
    assert b"baker" in text
    assert b"astronaut" not in text


def every_kind(rng, n_rows=300):
    minutes = rng.integers(1440, size=n_rows)
    table = pd.DataFrame(
        {
            "person": rng.integers(60, size=n_rows),
            "amount": [f"{amount:.3f}" for amount in rng.lognormal(2, 2, n_rows)],
            "rate": [f"{rate:.1f}%" for rate in rng.uniform(0.1, 50, n_rows)],
            "day": (np.datetime64("2023-01-01") + rng.integers(400, size=n_rows)).astype(str),
            "woke": [f"{minute // 60}:{minute % 60:02}" for minute in minutes],
            "habit": rng.choice(np.array(["never", "rarely", "often", None]), n_rows),
            "travel": rng.choice(["Bus", "Bike", "Bus, Bike", "Bike, Walk", "Walk"], n_rows),
            "note": [f"the {rng.choice(['bus', 'road'])} was late by {n}" for n in minutes],
        }
    )
    score = table.rank(pct=True).fillna(0).sum(axis=1)
    return table, score > score.median()


@pytest.mark.parametrize("method", ["adaptive", "classic"])
def test_renaming_the_columns_changes_nothing(rng, method):
    table, labels = every_kind(rng)
    expected = DensityMatrixClassifier(method=method).fit(table, labels).predict_proba(table)
    for names in (table.columns[::-1], ["id", "weight", "date", "y", "a", "B", "名", "0"]):
        renamed = table.set_axis(names, axis=1)
        model = DensityMatrixClassifier(method=method).fit(renamed, labels)
        assert_allclose(model.predict_proba(renamed), expected)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", ["adaptive", "classic"])
def test_a_row_gets_one_answer_in_any_company(rng, method):
    model = DensityMatrixClassifier(method=method).fit(*every_kind(rng))
    new, _ = every_kind(rng, 40)
    expected = model.predict_proba(new)
    for size in [1] * 10 + [2, 3, 7, 40]:
        rows = rng.permutation(40)[:size]
        assert_allclose(model.predict_proba(new.iloc[rows]), expected[rows], atol=1e-9)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", ["adaptive", "classic"])
def test_a_model_knows_its_training_rows_in_any_order(rng, method, tmp_path):
    table, labels = every_kind(rng)
    save(DensityMatrixClassifier(method=method).fit(table, labels), tmp_path / "m.catsphere")
    model, order = load(tmp_path / "m.catsphere"), rng.permutation(len(table))
    assert is_training_data(model, table.iloc[order], labels.iloc[order].astype(str))
    assert not is_training_data(model, table, labels.iloc[order])
    assert not is_training_data(model, table[1:], labels[1:])
    streamed = DensityMatrixClassifier(method=method).partial_fit(table, labels)
    assert is_training_data(streamed, table, labels) is None


def test_marks_of_a_blank_are_blanks_when_fitting_and_scoring(rng):
    ages = rng.integers(18, 90, 400).astype(float)
    labels = ages > 50
    ages[::7] = np.nan
    blank, marked = pd.DataFrame({"age": ages}), pd.DataFrame({"age": np.nan_to_num(ages, nan=-99)})
    expected = DensityMatrixClassifier().fit(blank, labels).predict_proba(blank)
    model = DensityMatrixClassifier(missing=[-99]).fit(marked, labels)
    assert_array_equal(model.predict_proba(marked), expected)
