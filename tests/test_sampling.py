"""The row hash, and the rule for copied rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from catsphere.sampling import digest, find_copies, hash_rows, resolve_weight_type


@given(st.integers(0, 2**32 - 1), st.sampled_from([np.int32, np.int64]))
def test_rows_share_a_hash_exactly_if_they_are_equal(seed, dtype):
    rows = np.random.default_rng(seed).integers(-1, 3, (60, 3)).astype(dtype)
    hashes = hash_rows(rows)
    assert np.array_equal(hashes[:, None] == hashes, (rows[:, None] == rows).all(axis=2))
    assert digest(hashes) == digest(np.sort(hashes)) != digest(hashes[1:])


@pytest.mark.parametrize(("n_rows", "n_columns", "n_levels"), [(3000, 6, 2), (200_000, 8, 4)])
def test_independent_rows_are_let_be_until_they_are_copied(n_rows, n_columns, n_levels):
    rng = np.random.default_rng(0)
    codes = rng.integers(n_levels, size=(n_columns, n_rows))
    labels = (rng.logistic(size=n_rows) < codes[0] - 3).astype(int)
    hashes = hash_rows(codes.T)
    assert find_copies(hashes, codes, labels) is None
    twice = np.tile(np.arange(n_rows), 2)
    groups = find_copies(hashes[twice], codes[:, twice], labels[twice])
    assert np.array_equal(groups[:n_rows], groups[n_rows:])


@pytest.mark.parametrize("weights", [[1, 1], [7, 7, 0], [0.5, 2]])
def test_weights_that_need_no_question(weights):
    assert resolve_weight_type(np.array(weights, float), "auto") == "sampling"
