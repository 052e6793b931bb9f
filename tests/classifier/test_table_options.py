"""Thresholds, ordered outcomes, and variations on the paper's method."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict, cross_val_score

from catsphere import DensityMatrixClassifier, DensityMatrixEmbedding, load, save
from catsphere.datasets import block_model, load_car, load_vote

SCALE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


@pytest.fixture
def survey():
    """A table, a number that it drives, and that number as one of five ranks."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(5, size=(900, 4)), columns=list("abcd"))
    number = table["a"] + table["b"] / 2 + rng.normal(0, 0.5, 900)
    return table, number, np.digitize(number, [1.5, 2.5, 3.5, 4.5])


def on_the_scale(ranks):
    return pd.Series(pd.Categorical.from_codes(ranks, SCALE, ordered=True))


@pytest.mark.parametrize("method", ["adaptive", "classic"])
@pytest.mark.parametrize("threshold", [0.1, 0.8])
def test_the_threshold_is_one_rule_everywhere(method, threshold, tmp_path):
    table, labels = block_model((4,) * 6, 4, 0.4, (6, 1, 3)).sample(1500)
    model = DensityMatrixClassifier(method=method, threshold=threshold).fit(table, labels)
    chances, predicted = model.predict_proba(table), model.predict(table)
    others = np.where(chances[:, 0] >= chances[:, 2], 0, 2)
    assert_array_equal(predicted, np.where(chances[:, 1] >= threshold, 1, others))
    assert model.score(table, labels) == np.mean(predicted == labels)
    save(model, tmp_path / "m.catsphere")
    assert_array_equal(load(tmp_path / "m.catsphere").predict(table), predicted)
    assert_array_equal(model.predict(dd.from_pandas(table, 2)).compute(), predicted)
    if method == "adaptive":
        assert model.predict_set(table, 0.5)[np.arange(1500), predicted].all()
    assert_array_equal(model.set_params(threshold=None).predict_proba(table), chances)
    assert np.any(model.predict(table) != predicted)
    with pytest.raises(ValueError, match="threshold"):
        model.set_params(threshold=10).predict(table)


@pytest.mark.parametrize("method", ["adaptive", "classic"])
@pytest.mark.parametrize("route", ["pandas", "bare", "polars", "found", "stream", "dask", "saved"])
def test_classes_keep_their_order(survey, method, route, tmp_path):
    table, _, ranks = survey
    answers, model = on_the_scale(ranks), DensityMatrixClassifier(method=method)
    if route == "stream":
        for rows in np.array_split(np.argsort(-ranks), 3):
            model.partial_fit(table.iloc[rows], answers.iloc[rows])
    elif route == "dask":
        model.fit(dd.from_pandas(table.assign(y=answers), 3), "y")
    elif route == "polars":
        model.fit(table, pl.Series(answers.tolist(), dtype=pl.Enum(SCALE)))
    elif route == "bare":
        model.fit(table, answers.array)
    elif route == "found":
        model.set_params(ordered=True).fit(table, answers.tolist())
    else:
        model.fit(table, answers)
    if route == "saved":
        save(model, tmp_path / "m.catsphere")
        model = load(tmp_path / "m.catsphere")
    assert model.classes_.tolist() == SCALE
    assert model.class_values_.tolist() == [1, 2, 3, 4, 5]
    assert_allclose(model.class_prior_, np.bincount(ranks) / 900)
    assert_array_equal(model.predict(table), model.classes_[model.predict_proba(table).argmax(1)])
    assert model.score(table, answers) == np.mean(model.predict(table) == answers) > 0.55


def test_ordered_classes_in_scikit_learn(survey):
    table, _, ranks = survey
    answers, model = on_the_scale(ranks), DensityMatrixClassifier(method="classic")
    assert cross_val_score(model, table, answers, cv=3).mean() > 0.55
    # cross_val_predict sorts the labels itself, and its columns are in that order.
    chances = cross_val_predict(model, table, answers, cv=3, method="predict_proba")
    assert np.mean(np.sort(SCALE)[chances.argmax(axis=1)] == answers) > 0.55
    by_rank = DensityMatrixClassifier(ordered=True)
    assert cross_val_score(by_rank, table, ranks, cv=3, scoring="neg_log_loss").mean() > -1


def test_a_stream_reserves_ordered_classes_in_their_order(survey):
    table, _, ranks = survey
    model, answers = DensityMatrixClassifier(), on_the_scale(ranks)
    for rows in (ranks > 2, ranks == 0):
        model.partial_fit(table[rows], answers[rows], SCALE)
    assert model.classes_.tolist() == SCALE
    assert model.predict_proba(table).any(axis=0).tolist() == [True, False, False, True, True]


@pytest.mark.parametrize("written", [float, "${:,.0f}".format])
def test_a_number_is_cut_into_ranges_only_when_asked(survey, written):
    table, number, _ = survey
    income = (30_000 + 5_000 * number).round(-3)
    with pytest.raises(ValueError, match="ordered"):
        DensityMatrixClassifier().fit(table, income)
    model = DensityMatrixClassifier(ordered=True).fit(table, income.map(written))
    ranges = np.digitize(income, model.class_edges_)
    assert len(model.classes_) == 5 and model.class_prior_.min() > 0.15
    assert_allclose(model.class_values_, income.groupby(ranges).mean())
    assert log_loss(ranges, model.predict_proba(table)) < 1
    accuracy = np.mean(model.predict(table) == model.classes_[ranges])
    assert model.score(table, income) == model.score(table, model.classes_[ranges]) == accuracy


def test_a_few_numbers_stay_classes_on_their_own_scale(survey):
    table, _, ranks = survey
    model = DensityMatrixClassifier(ordered=True).fit(table, 25 * ranks)
    assert model.classes_.tolist() == model.class_values_.tolist() == [0, 25, 50, 75, 100]
    assert DensityMatrixClassifier().fit(table, 25 * ranks).class_values_ is None


def test_a_declared_order_stands(survey):
    table, _, ranks = survey
    grades = pd.Categorical(ranks / 2, [2, 1.5, 1, 0.5, 0], ordered=True)
    model = DensityMatrixClassifier(ordered=True).fit(table, grades)
    assert model.classes_.tolist() == [2, 1.5, 1, 0.5, 0]


def test_many_codes_are_classes(survey):
    codes = np.arange(900) % 30
    assert len(DensityMatrixClassifier(method="classic").fit(survey[0], codes).classes_) == 30


def test_an_order_that_cannot_be_found_is_asked_for(survey):
    table, number, ranks = survey
    for labels in (np.array(["cat", "dog", "eel", "fox", "gnu"]), np.array([*SCALE[:4], "Pass"])):
        with pytest.raises(ValueError, match="ordered categorical"):
            DensityMatrixClassifier(ordered=True).fit(table, labels[ranks])
    with pytest.raises(ValueError, match="ordered categorical"):
        DensityMatrixClassifier(ordered=True).partial_fit(table, number)


def test_the_papers_own_functions_give_its_model():
    cars, rating = load_car()
    paper = DensityMatrixClassifier(method="classic").fit(cars, rating)
    spelt_out = DensityMatrixClassifier(
        method="classic", amplitude=lambda counts: counts**0.5, kernel=lambda u: np.exp(-u * u / 2)
    ).fit(cars, rating)
    assert_allclose(spelt_out.predict_proba(cars[::9]), paper.predict_proba(cars[::9]), atol=1e-9)


def test_another_amplitude_and_kernel_equal_the_plain_formulas():
    votes, party = load_vote()
    one_hot, classes = pd.get_dummies(votes.fillna("?"), dtype=float), pd.get_dummies(party)
    vectors = np.linalg.svd(np.cbrt(one_hot.T @ classes.astype(float)), full_matrices=False)[0]
    points = one_hot.to_numpy() @ vectors / 4
    sums = np.exp(-np.linalg.norm(points[:, None] - points, axis=2) / 0.1) @ classes.to_numpy()
    model = DensityMatrixClassifier(
        method="classic", amplitude=np.cbrt, kernel=lambda u: np.exp(-u), bandwidth=0.1
    ).fit(votes, party)
    assert_allclose(model.predict_proba(votes), sums / sums.sum(axis=1, keepdims=True), atol=1e-6)


def test_beyond_a_bounded_kernel_the_class_shares_stand():
    cars, rating = load_car()
    model = DensityMatrixClassifier(method="classic", kernel=lambda u: u < 1, bandwidth=1e-12)
    assert_allclose(model.fit(cars[1:], rating[1:]).predict_proba(cars[:1])[0], model.class_prior_)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["amplitude", "kernel"])
def test_functions_are_refused_where_they_cannot_work(name, tmp_path):
    cars, rating = load_car()
    for parameters in (
        {name: np.cbrt},
        {name: "cbrt", "method": "classic"},
        {name: np.log, "method": "classic"},
        {name: np.sum, "method": "classic"},
    ):
        with pytest.raises(ValueError, match=name):
            DensityMatrixClassifier(**parameters).fit(cars, rating)
    model = DensityMatrixClassifier(method="classic", **{name: np.cbrt}).fit(cars, rating)
    with pytest.raises((TypeError, ValueError), match=name):
        save(model, tmp_path / "m.catsphere")
    assert not list(tmp_path.iterdir())


def test_a_constraint_is_never_ignored():
    with pytest.raises(ValueError, match="monotone"):
        DensityMatrixEmbedding(method="classic", monotone={"Doors": 1}).fit(*load_car())
