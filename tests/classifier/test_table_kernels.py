"""Each fast kernel against a plain reference, on random small tables."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, logsumexp

from catsphere import DensityMatrixClassifier, DensityMatrixEmbedding
from catsphere.classifier.adaptive.score_test import score_test
from catsphere.classifier.adaptive.terms import LeaveOneOutCounts, Term, padded
from catsphere.classifier.adaptive.weights import LogisticProblem, weigh
from catsphere.classifier.anova import split_block
from catsphere.classifier.counts import CellIndex, count_blocks, number_cells
from catsphere.density.grid import on_grid
from catsphere.density.kde import KernelSum
from catsphere.schema.binning import quantile_cuts
from catsphere.schema.targets import Targets

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def coded(rng, grouped=False):
    """Three columns, some with so many levels that their tuples must be hashed."""
    n_rows, n_classes = rng.integers(5, 80), rng.integers(2, 7)
    n_levels = rng.choice([1, 2, 5, 3000], 3)
    pools = [rng.integers(size, size=6) for size in n_levels]
    codes = np.array([rng.choice(pool, n_rows) for pool in pools], np.int32)
    labels = rng.integers(n_classes, size=n_rows).astype(np.int32)
    groups = np.sort(rng.integers(8, size=n_rows)) if grouped else None
    return codes, n_levels, Targets(np.arange(n_classes), labels, rng.random(n_rows) + 0.1, groups)


@given(seeds)
def test_cells_are_the_distinct_combinations(rng):
    codes, _, _ = coded(rng)
    cells, n_cells = number_cells(codes)
    assert_array_equal(cells[:, None] == cells, (codes[:, :, None] == codes[:, None]).all(axis=0))
    assert n_cells == len(set(cells))


@given(seeds)
def test_counting_and_projection(rng):
    codes, n_levels, rows = coded(rng)
    blocks = [(0,), (1, 2), (0, 1, 2)]
    counts = defaultdict(lambda: np.zeros(rows.n_classes))
    for row, label, weight in zip(codes.T, rows.labels, rows.weights, strict=True):
        for block in blocks:
            counts[block, *row[list(block)]][label] += weight
    queries = np.where(rng.random(codes.shape) < 0.2, -1, rng.permuted(codes, axis=1))
    expected = [sum(counts[block, *row[list(block)]] for block in blocks) for row in queries.T]
    tallies = count_blocks(codes, n_levels, blocks, rows, 1)
    vectors = np.vstack([np.zeros(rows.n_classes), *(tally.counts for tally in tallies)])
    assert_allclose(CellIndex(tallies, n_levels).project(queries, vectors), expected)


def plain_ratios(codes, rows, priors, towards=1.0, smoothing=2):
    groups = np.arange(len(rows)) if rows.groups is None else rows.groups
    others = (codes[:, :, None] == codes[:, None]).all(axis=0) & (groups[:, None] != groups)
    counts = (others * rows.weights) @ np.eye(rows.n_classes)[rows.labels]
    return (counts / priors + smoothing * towards) / (counts.sum(axis=1)[:, None] + smoothing)


@given(seeds, st.booleans())
def test_left_out_features_and_their_gains(rng, grouped):
    codes, n_levels, rows = coded(rng, grouped)
    priors = rng.dirichlet(np.full(rows.n_classes, 9))
    parent = plain_ratios(codes[:1], rows, priors)
    whole = np.sqrt(plain_ratios(codes[:2], rows, priors)) - 1
    added = np.sqrt(plain_ratios(codes[:2], rows, priors, parent, 6)) - np.sqrt(parent)
    left_out = LeaveOneOutCounts(codes, n_levels, rows, priors)
    found = left_out.features([Term((0, 1)), Term((0, 1), added=1)])
    assert_allclose(found, [(f[:, 1:] - f[:, :1]).T for f in (whole, added)], atol=1e-5)

    errors = np.eye(rows.n_classes)[rows.labels] - priors
    g = np.array([rows.weights @ (f * errors).sum(axis=1) for f in (whole, added)])
    h = np.array([rows.weights @ (f**2 @ priors - (f @ priors) ** 2) for f in (whole, added)])
    blank = np.tile(priors[:, None], len(rows)).astype(np.float32)
    (gain,) = score_test(left_out, blank, padded([(0,)]), np.array([[0, 1]]), 1.0)
    assert_allclose(gain, max(g * np.abs(g) / (2 * h + 2)), rtol=1e-3, atol=1e-4)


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
    found = weigh(LogisticProblem(contrasts, rows, np.full(k, 1 / k), np.eye(n_terms)), start)
    assert objective(found.point) < best.fun + 0.02


@given(seeds)
def test_main_effects_are_the_least_squares_ones(rng):
    cells = np.indices((3, 4)).reshape(2, -1)
    weights, scores = rng.uniform(0.5, 1.5, 12), rng.normal(size=(2, 12))
    design = np.hstack([np.eye(3)[cells[0]], np.eye(4)[cells[1]]])
    root = np.sqrt(weights)[:, None]
    fitted = design @ np.linalg.lstsq(design * root, scores.T * root)[0]
    assert_allclose(
        split_block(cells, np.array([3, 4]), weights, scores)[1], scores - fitted.T, atol=0.05
    )


@given(seeds, st.integers(1, 3))
def test_kernel_sums_exact_and_on_a_grid(rng, n_axes):
    points, masses = rng.normal(size=(300, n_axes)), rng.random((300, 2))
    queries = np.vstack([points[:20], np.full(n_axes, 40.0)])
    exponents = -cdist(queries, points, "sqeuclidean") / (2 * 0.6**2)
    expected = logsumexp(exponents[:, :, None], b=masses, axis=1)
    kernels = KernelSum(points, sparse.csr_array(masses), 0.6)
    assert_allclose(kernels.log_sums(queries), expected, atol=1e-8)
    on_nodes = on_grid(kernels).log_sums(queries)
    assert_allclose(on_nodes[:-1], expected[:-1], atol=0.01)
    assert np.isfinite(on_nodes).all()


@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=60), st.integers(2, 12))
def test_no_quantile_bin_is_empty(numbers, n_bins):
    points, counts = np.unique(numbers, return_counts=True)
    cuts = quantile_cuts(points, counts, n_bins)
    assert len(cuts) < n_bins
    assert len(set(np.searchsorted(cuts, points, side="right"))) == len(cuts) + 1


@pytest.mark.parametrize("operator", ["count", "normalized"])
@given(rng=seeds)
def test_the_classic_method_is_the_dense_one(operator, rng):
    codes, _, rows = coded(rng)
    table = pd.DataFrame(codes.T)
    one_hot = pd.get_dummies(table.astype(str)).to_numpy(float)
    members = pd.get_dummies(rows.labels).to_numpy(float)
    counts = one_hot.T @ members
    psi = np.sqrt(counts / counts.sum(axis=0) if operator == "normalized" else counts)
    values, vectors = np.linalg.eigh(psi @ psi.T / np.square(psi).sum())
    expected = one_hot @ vectors[:, values > 1e-11] / np.sqrt(3)
    model = DensityMatrixEmbedding(9, method="classic", operator=operator).fit(table, rows.labels)
    points = model.transform(table)
    assert_allclose(model.eigenvalues_, values[values > 1e-11][::-1], atol=1e-12)
    assert_allclose(points @ points.T, expected @ expected.T, atol=1e-7)

    model = DensityMatrixClassifier(9, method="classic", operator=operator, bandwidth=0.2)
    sums = np.exp(-cdist(expected, expected, "sqeuclidean") / 0.08) @ members
    chances = model.fit(table, rows.labels).predict_proba(table)
    assert_allclose(chances, sums / sums.sum(axis=1, keepdims=True), atol=1e-6)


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
