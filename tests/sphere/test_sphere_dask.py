"""Clustering Dask collections, on two worker processes."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score as ari

from catsphere import KuramotoClustering
from catsphere.datasets import make_vmf_mixture


@pytest.fixture
def cluster(dask_client):
    with dask_client.as_current():
        yield dask_client


def sorted_mixture(sizes):
    X, truth = make_vmf_mixture(sizes, 3, 300, np.eye(3))
    return X[np.argsort(truth)], np.sort(truth)


@pytest.mark.parametrize("coupling", ["local", "global"])
def test_data_that_fits_the_sample_gives_the_model_of_memory(cluster, coupling):
    X = sorted_mixture([300, 200, 100])[0]
    weights = np.random.default_rng(0).integers(3, size=600)
    lazy = da.from_array(X, chunks=((0, 250, 0, 350), (2, 1)))
    expected = KuramotoClustering(coupling, weight_type="frequency").fit(X, sample_weight=weights)
    model = KuramotoClustering(coupling, weight_type="frequency")
    model.fit(lazy, sample_weight=da.from_array(weights, 100))
    for name in ("labels_", "outlier_scores_", "cluster_centers_", "exemplar_indices_"):
        assert np.allclose(getattr(model, name), getattr(expected, name))
    assert np.array_equal(model.predict(lazy).compute(), expected.labels_)
    assert np.allclose(model.outlier_score(lazy).compute(), expected.outlier_scores_)


def test_a_sample_of_sorted_blocks_finds_every_cluster(cluster):
    X, truth = sorted_mixture([40_000, 20_000, 1500])
    model = KuramotoClustering(max_samples=600, outliers=False).fit(da.from_array(X, (7000, 3)))
    assert len(model.oscillator_labels_) == 600
    assert ari(truth, model.labels_) == 1
    assert truth[model.exemplar_indices_].tolist() == [0, 1, 2]
    recut = KuramotoClustering(max_samples=600).fit(da.from_array(X, (25_000, 3)))
    assert np.array_equal(recut.cluster_centers_, model.cluster_centers_)


@pytest.mark.parametrize(("least", "count"), [(1500, 3), (6000, 2)])
def test_min_cluster_size_counts_all_the_rows(cluster, least, count):
    lazy = da.from_array(sorted_mixture([20_000, 20_000, 3000])[0], (15_000, 3))
    model = KuramotoClustering(max_samples=400, min_cluster_size=least).fit(lazy)
    assert model.n_clusters_ == count


def test_frames_and_blocks_of_unknown_size(cluster):
    X, truth = sorted_mixture([200, 200, 200])
    table = pd.DataFrame(X, np.arange(600) * 2, list("xyz"))
    frame = dd.from_pandas(table, npartitions=6).query("x < 0.5")
    model = KuramotoClustering(outliers=False).fit(frame)
    assert ari(truth[200:], model.labels_) == 1
    assert model.feature_names_in_.tolist() == list("xyz")
    predicted = model.predict(frame).compute()
    assert predicted.index.equals(table.index[200:]) and np.array_equal(predicted, model.labels_)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[list("zyx")])
    array = frame.to_dask_array()
    assert np.array_equal(model.fit(array).labels_, predicted)
    assert np.array_equal(model.predict(array).compute(), predicted)


def test_sparse_blocks(cluster):
    X, truth = make_vmf_mixture([100, 100], 12, 900)
    lazy = da.from_array(X, (70, 12)).map_blocks(sparse.csr_matrix)
    model = KuramotoClustering(outliers=False).fit(lazy)
    assert sparse.issparse(model.oscillators_.reference.points)
    assert ari(truth, model.labels_) == ari(truth, model.predict(lazy).compute()) == 1


def test_predictions_are_lazy_and_outlive_a_refit(cluster):
    def refuse(*_, **__):
        raise AssertionError("computed too early")

    X = sorted_mixture([100, 100, 100])[0]
    model = KuramotoClustering().fit(X)
    labels = model.labels_
    with dask.config.set(scheduler=refuse):
        predicted = model.predict(da.from_array(X, (100, 3)))
    model.fit(-X[:100])
    assert np.array_equal(predicted.compute(), labels)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (da.ones(9), "from_angles"),
        (da.ones((9, 1)), "from_angles"),
        (da.ones((0, 3)), "no rows"),
        (da.from_array([[1, 0], [0, 1], [1, np.nan]], 2), "at row 2: X has NaN"),
    ],
)
def test_bad_blocks_are_named(cluster, X, message):
    with pytest.raises(ValueError, match=message):
        KuramotoClustering().fit(X)


def test_some_columns_of_a_parquet_folder(tmp_path):
    X, truth = sorted_mixture([200, 200, 200])
    table = pd.DataFrame(np.hstack([X, X]), columns=list("xyzabc"))
    dd.from_pandas(table, npartitions=6).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)[list("xyz")]  # Dask fuses the partitions of a projection
    model = KuramotoClustering(outliers=False).fit(frame)
    assert ari(truth, model.labels_) == 1
    assert np.array_equal(model.predict(frame).compute(), model.labels_)
