"""Counting, projecting and the paper's densities against plain references."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from catsphere import DensityMatrixClassifier, DensityMatrixEmbedding
from catsphere.classifier.counts import CellIndex, count_blocks, number_cells
from catsphere.density.grid import on_grid
from catsphere.density.kde import KernelSum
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


def test_cells_are_found_where_their_keys_overflow():
    codes = np.zeros((8, 3), np.int32)
    codes[7], n_levels = [0, 1, 2], np.full(8, 4095)
    rows = Targets(np.arange(1), np.zeros(3, np.int32), np.ones(3))
    index = CellIndex(count_blocks(codes, n_levels, [tuple(range(8))], rows, 1), n_levels)
    assert index.find(codes).tolist() == [[1, 2, 3]] and not index.find(codes + 1).any()
