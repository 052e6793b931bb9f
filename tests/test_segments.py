"""Segments of a table."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from catsphere import KuramotoClustering
from catsphere.datasets import block_model, load_vote
from catsphere.sphere import TableSphere, describe_segments, from_table


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def labels_of(vectors):
    return KuramotoClustering().fit_predict(vectors)


@pytest.mark.parametrize(("levels", "size"), [((2,) * 5, 5000), ((3,) * 6, 8000), ((5,) * 15, 900)])
def test_segments_of_a_table(levels, size, rng):
    truth = rng.integers(2, size=size)
    typical = rng.random((size, len(levels))) < 0.7
    table = pd.DataFrame(
        np.where(typical, truth[:, None], rng.integers(levels, size=typical.shape))
    )
    labels = labels_of(from_table(table, categorical=True))
    assert labels.max() == 1 and ari(truth, labels) > 0.8
    assert set(describe_segments(table, labels, top=1)["answer"]) == {"0", "1"}
    unrelated = block_model(levels, n_informative=0).sample(size)[0]
    assert labels_of(from_table(unrelated)).max() == 0


def test_new_respondents_land_on_the_same_sphere():
    votes = load_vote()[0]
    sphere = TableSphere().fit(votes.assign(id=range(435), name=[f"n{i}" for i in range(435)]))
    assert b"n434" not in pickle.dumps(sphere)
    new = votes.iloc[:5, ::-1].assign(id=900, name="n1")
    assert np.array_equal(sphere.transform(new), from_table(votes)[:5])
    as_polars = pl.DataFrame(votes[:5].astype(object).where(votes.notna(), None).to_dict("list"))
    assert np.array_equal(from_table(as_polars, like=votes), from_table(votes)[:5])
    with pytest.warns(UserWarning), pytest.raises(ValueError, match="No answer in row 0"):
        from_table(pd.DataFrame("maybe", [0], votes.columns), like=votes)


def test_segments_of_unrelated_columns_have_no_association(rng):
    table = pd.DataFrame(rng.integers([2, 3, 2], size=(3000, 3))).assign(id=range(3000))
    cells = table.groupby([0, 1]).ngroup()
    with pytest.warns(UserWarning, match="no evidence of natural groups"):
        traits = describe_segments(table, cells)
    assert traits["association"].abs().max() < 0.2
    assert "id" not in set(traits["column"])
    copied = describe_segments(table.assign(copy=table[0]), cells)
    assert np.allclose(copied["association"], 1, atol=0.25)
    assert describe_segments(table, 0 * cells)["elsewhere"].isna().all()
