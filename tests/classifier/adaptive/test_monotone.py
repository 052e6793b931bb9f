"""Monotone constraints, and the purely additive model."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import log_loss

from catsphere import DensityMatrixClassifier, load, save

GRADES = ["strongly disagree", "disagree", "neutral", "agree", "strongly agree"]
DAY = pd.Timestamp("2020-01-01")
# Values in order: between those of the training rows, and far beyond them.
SWEEPS = {
    "amount": np.concatenate([[-1e9], np.linspace(-4, 4, 60), [1e9]]),
    "children": np.arange(-2, 9, 0.5),
    "flag": [-1, 0, 0.5, 1, 2],
    "grade": GRADES,
    "day": DAY + pd.to_timedelta(np.arange(-400, 1200, 29), "D"),
}


def applicants(rng, n_rows):
    table = pd.DataFrame(
        {
            "amount": rng.normal(size=n_rows),
            "children": rng.integers(5, size=n_rows),
            "flag": rng.integers(2, size=n_rows),
            "grade": pd.Categorical(rng.choice(GRADES, n_rows), GRADES, ordered=True),
            "day": DAY + pd.to_timedelta(rng.integers(800, size=n_rows), "D"),
            "town": rng.choice(list("abcdef"), n_rows),
        }
    )
    parts = [
        np.sin(3 * table["amount"]),
        table["amount"] * (table["town"] < "c"),
        table["amount"] * (table["children"] - 2),
        table["children"] % 2 == table["flag"],
        table["grade"].cat.codes % 2,
        table["day"].dt.month % 3,
    ]
    score = rng.normal(0, 2, len(parts)) @ np.array(parts, float) + rng.logistic(size=n_rows)
    return table.assign(amount=table["amount"].mask(rng.random(n_rows) < 0.05)), score


def assert_monotone(model, rows, signs):
    for name, sign in signs.items():
        values = SWEEPS[name]
        asked = rows.loc[rows.index.repeat(len(values))].assign(**{name: list(values) * len(rows)})
        upper_tails = model.predict_proba(asked)[:, ::-1].cumsum(axis=1)[:, :-1]
        assert (
            sign * np.diff(upper_tails.reshape(len(rows), len(values), -1), axis=1)
        ).min() > -1e-12


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=12, deadline=None)
@given(
    st.integers(0, 999),
    st.dictionaries(st.sampled_from(list(SWEEPS)), st.sampled_from([1, -1]), min_size=1),
    st.sampled_from([2, 4]),
    st.sampled_from(["map", "ml"]),
)
def test_no_row_breaks_a_constraint(seed, signs, n_classes, rule):
    rng = np.random.default_rng(seed)
    table, score = applicants(rng, 700)
    labels = pd.qcut(score, n_classes, labels=list("zyxw")[:n_classes])
    model = DensityMatrixClassifier(monotone=signs, rule=rule).fit(table, labels)
    rows = applicants(rng, 30)[0].assign(town=rng.choice(["a", "d", "unseen", None], 30))
    assert_monotone(model, rows, signs)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("route", ["stream", "dask", "saved"])
def test_constraints_hold_on_every_route(route, tmp_path):
    table, score = applicants(np.random.default_rng(0), 900)
    labels, signs = score > np.median(score), {"amount": 1, "children": -1}
    model = DensityMatrixClassifier(monotone=signs)
    if route == "stream":
        for rows in (slice(700), slice(700, None)):
            model.partial_fit(table[rows], labels[rows])
    elif route == "dask":
        model.fit(dd.from_pandas(table.assign(y=labels), 2), "y")
    else:
        save(model.fit(table, labels), tmp_path / "model")
        model = load(tmp_path / "model")
    assert_monotone(model, table[:20], signs)
    parts = model.explain(table[:9]).groupby("row").sum()
    assert_allclose(parts, model.class_scores(table[:9]), atol=1e-9)


def loans(rng, n_rows):
    table = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["debt", "income", "age"])
    both = (table["debt"] > 0) & (table["income"] < 0)
    return table, rng.logistic(size=n_rows) < 3 * both + table["debt"] / 2 + table["age"] ** 2 - 2


def test_a_true_constraint_costs_nothing_and_keeps_its_interactions():
    rng = np.random.default_rng(0)
    (table, labels), (new, truth) = loans(rng, 3000), loans(rng, 10_000)
    free, bound, additive = (
        log_loss(truth, DensityMatrixClassifier(**options).fit(table, labels).predict_proba(new))
        for options in ({}, {"monotone": {"debt": 1, "income": -1}}, {"interactions": False})
    )
    assert bound < 1.005 * free < 0.97 * additive


def test_a_false_constraint_leaves_the_other_columns_their_effects():
    rng = np.random.default_rng(0)
    (table, labels), (new, truth) = loans(rng, 2000), loans(rng, 5000)
    wrong = DensityMatrixClassifier(monotone={"debt": -1}).fit(table, labels)
    without = DensityMatrixClassifier().fit(table.drop(columns="debt"), labels)
    assert log_loss(truth, wrong.predict_proba(new)) < 1.01 * log_loss(
        truth, without.predict_proba(new)
    )


def test_without_interactions_the_scores_are_a_sum_over_columns():
    table, labels = loans(np.random.default_rng(0), 1000)
    model = DensityMatrixClassifier(interactions=False).fit(table, labels)
    one, other = table[:200], table[200:400]
    swapped = one.assign(debt=other["debt"].values), other.assign(debt=one["debt"].values)
    assert_allclose(
        sum(map(model.class_scores, swapped)), sum(map(model.class_scores, (one, other)))
    )


@pytest.mark.parametrize(
    ("monotone", "n_classes", "cause"),
    [
        ({"town": 1}, 2, "'town'.*no order"),
        ({"height": 1}, 2, "'height'"),
        ({"amount": 2}, 2, "1 or -1"),
        ({"amount": 1}, 3, "ordered"),
    ],
)
def test_a_constraint_without_meaning_is_refused(monotone, n_classes, cause):
    table, _ = applicants(np.random.default_rng(0), 100)
    with pytest.raises(ValueError, match=cause):
        DensityMatrixClassifier(monotone=monotone).fit(table, np.arange(100) % n_classes)


def test_counts_of_words_take_no_constraint():
    with pytest.raises(ValueError, match="sparse"):
        DensityMatrixClassifier(monotone={0: 1}).fit(sparse.eye_array(10).tocsr(), [0, 1] * 5)
