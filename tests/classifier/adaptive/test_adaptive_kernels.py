"""The default classifier's kernels and solvers against plain references, on random small tables."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from catsphere import DensityMatrixClassifier
from catsphere.classifier.adaptive.linear import RIDGES, logistic_fits
from catsphere.classifier.adaptive.terms import LeaveOneOutCounts, left_out_counts, score_test
from catsphere.classifier.adaptive.weights import LogisticProblem, weigh
from catsphere.schema.targets import Targets

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def coded(rng, grouped=False):
    """Three columns, some with so many levels that their cells must be hashed."""
    n_rows, n_classes = rng.integers(5, 80), rng.integers(2, 7)
    n_levels = rng.choice([1, 2, 5, 3000], 3)
    pools = [rng.integers(size, size=6) for size in n_levels]
    codes = np.array([rng.choice(pool, n_rows) for pool in pools], np.int32)
    labels = rng.integers(n_classes, size=n_rows).astype(np.int32)
    groups = np.sort(rng.integers(8, size=n_rows)) if grouped else None
    return codes, n_levels, Targets(np.arange(n_classes), labels, rng.random(n_rows) + 0.1, groups)


def plain_counts(codes, rows):
    """Rows × classes: the other groups' rows in each row's cell."""
    groups = np.arange(len(rows)) if rows.groups is None else rows.groups
    others = (codes[:, :, None] == codes[:, None]).all(axis=0) & (groups[:, None] != groups)
    return (others * rows.weights) @ np.eye(rows.n_classes)[rows.labels]


def plain_ratios(codes, rows, priors, towards=1.0, smoothing=2):
    counts = plain_counts(codes, rows)
    return (counts / priors + smoothing * towards) / (counts.sum(axis=1)[:, None] + smoothing)


@given(seeds, st.booleans())
def test_left_out_counts_and_features(rng, grouped):
    codes, n_levels, rows = coded(rng, grouped)
    priors = rng.dirichlet(np.full(rows.n_classes, 9))
    left_out = LeaveOneOutCounts(codes, n_levels, rows, priors)
    assert_allclose(left_out.counts([(0, 1, 2)])[0].T, plain_counts(codes, rows), atol=1e-4)

    counts = np.zeros((n_levels[0], rows.n_classes))
    np.add.at(counts, (codes[0], rows.labels), rows.weights)
    found = left_out_counts(counts, codes[0], rows)
    assert_allclose(found.T, plain_counts(codes[:1], rows), atol=1e-4)

    parent = plain_ratios(codes[:1], rows, priors)
    for term, ratios in [
        (((), 0), parent),
        (((0,), 1), plain_ratios(codes[:2], rows, priors, parent, 4) / parent),
    ]:
        expected = np.log(ratios[:, 1:] / ratios[:, :1]).T / 2
        assert_allclose(left_out.features([term])[0], expected, atol=1e-4)


@given(seeds, st.booleans())
def test_the_score_test_is_its_formula(rng, grouped):
    codes, n_levels, rows = coded(rng, grouped)
    priors, w = rng.dirichlet(np.full(rows.n_classes, 9)), rows.weights
    p = rng.dirichlet(np.full(rows.n_classes, 3), len(rows))
    parent = plain_ratios(codes[:1], rows, priors)
    f = np.log(plain_ratios(codes[:2], rows, priors, parent, 4) / parent) / 2
    f -= (p * f).sum(axis=1, keepdims=True)
    g, h = w @ f[np.arange(len(rows)), rows.labels], w @ (p * f * f).sum(axis=1)
    left_out = LeaveOneOutCounts(codes, n_levels, rows, priors)
    gains = score_test(left_out, p.T.astype(np.float32, order="C"), [((2,), 1), ((0,), 1)], 1.0)
    assert_allclose(gains[1], g * abs(g) / (2 * (h + 1)), rtol=1e-3, atol=1e-4)


@given(seeds)
def test_newton_reaches_the_minimum(rng):
    _, _, rows = coded(rng)
    k, n_terms = rows.n_classes, 4
    truth = np.eye(k)[rows.labels].T
    features = rng.normal(size=(n_terms, *truth.shape)) + rng.normal(size=(n_terms, 1, 1)) * truth

    def objective(point):
        scores = np.tensordot(point[:n_terms], features, 1) + np.append(0, point[n_terms:])[:, None]
        ridge = point[:n_terms] @ point[:n_terms] + 0.05 * point[n_terms:] @ point[n_terms:]
        return ridge / 2 - (truth * log_softmax(scores, axis=0)).sum(axis=0) @ rows.weights

    start = np.zeros(n_terms + k - 1)
    best = minimize(objective, start, bounds=[(0, None)] * n_terms + [(None, None)] * (k - 1))
    contrasts = (features[:, 1:] - features[:, :1]).astype(np.float32)
    found = weigh(LogisticProblem(contrasts, rows, np.full(k, 1 / k), 1.0), start)
    assert objective(found.point) < best.fun + 0.02


@pytest.mark.parametrize("k", [2, 4])
def test_each_linear_model_is_the_minimum_on_its_own_rows(k):
    rng = np.random.default_rng(k)
    labels, weights = rng.integers(k, size=300), rng.uniform(0.5, 1.5, 300)
    design = (rng.normal(size=(3, 300)) + labels / k + rng.normal(size=300)).astype(np.float32)
    rows, used = Targets(np.arange(k), labels, weights), rng.random((2, 300)) < 0.7
    found = logistic_fits(design, rows, used)

    def scores(free):
        return np.vstack([np.zeros((int(k == 2), 3)), free.reshape(-1, 3)]) @ design

    def objective(free, ridge, fold):
        logs = log_softmax(scores(free) + np.log(rows.totals + 0.5)[:, None], axis=0)
        return ridge / 2 * free @ free - logs[labels, np.arange(300)] @ (weights * used[fold])

    for at, fold in np.ndindex(found.shape[:2]):
        best = minimize(objective, np.zeros(3 * (k - (k == 2))), (RIDGES.ravel()[at], fold)).x
        ours = np.vstack([np.zeros(3), found[at, fold]]) @ design
        assert np.abs(softmax(ours, axis=0) - softmax(scores(best), axis=0)).mean() < 0.01


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", ["adaptive", "classic"])
@given(data=st.data())
def test_any_small_table_gives_probabilities(method, data):
    n_rows = data.draw(st.integers(1, 25))
    kinds = [st.floats(), st.integers(-(2**63), 2**63 - 1), st.text(max_size=2), st.dates()]
    kinds = [*kinds, st.booleans(), st.one_of(kinds)]

    def draw(cells):
        return data.draw(st.lists(cells, min_size=n_rows, max_size=n_rows))

    table = pd.DataFrame({at: draw(data.draw(st.sampled_from(kinds)) | st.none()) for at in "ab"})
    model = DensityMatrixClassifier(method=method).fit(table, draw(st.integers(0, 3)))
    assert_allclose(model.predict_proba(table).sum(axis=1), 1)
    assert_allclose(model.explain(table).groupby("row").sum(), model.class_scores(table), atol=1e-8)
