"""Directions as people have them, and bad input."""

import tracemalloc
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_digits, load_iris
from sklearn.metrics import adjusted_rand_score as ari

from catsphere import KuramotoClustering
from catsphere.datasets import load_jfk_wind, load_soybean, make_vmf_mixture
from catsphere.sphere import (
    SphericalKMeans,
    VonMisesFisherMixture,
    from_angles,
    from_bearings,
    from_latlon,
    from_table,
    to_angles,
    to_bearings,
    to_latlon,
)

ESTIMATORS = [
    KuramotoClustering,
    lambda: KuramotoClustering("global"),
    lambda: SphericalKMeans(2),
    lambda: VonMisesFisherMixture(2),
]
DATA = {
    "iris": lambda: load_iris().data,
    "digits": lambda: load_digits().data[:600],
    "ties": lambda: from_table(load_soybean()[0], categorical=True).astype(float),
    "noisy": lambda: make_vmf_mixture(n_noise=60, seed=3)[0],
    "winds": lambda: from_bearings(*load_jfk_wind()[["wind_dir", "wind_speed"]].to_numpy().T),
}


def labels_of(X, sample_weight=None, **settings):
    return KuramotoClustering(**settings).fit(X, sample_weight=sample_weight).labels_


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("name", DATA)
def test_arrangement_does_not_matter(name, rng):
    X = DATA[name]()
    labels, order = labels_of(X), rng.permutation(len(X))
    assert labels.max() > 0
    assert np.array_equal(labels_of(X[order]), labels[order])
    assert np.array_equal(labels_of(X * rng.uniform(0.01, 100, (len(X), 1))), labels)
    assert np.array_equal(labels_of(X[:, ::-1]), labels)
    assert np.array_equal(labels_of(np.vstack([X, X])), np.tile(labels, 2))
    assert np.array_equal(labels_of(sparse.csr_array(X)), labels)
    for weight in (1000, 0.37):
        assert np.array_equal(labels_of(X, np.full(len(X), weight)), labels)


def test_nine_clouds_in_ten_are_one_cluster(rng):
    counts = []
    for _, dim, size in product(range(4), [2, 3, 5, 50], [10, 25, 100, 300]):
        uniform, blob = rng.normal(size=(2, size, dim))
        counts += [labels_of(uniform).max(), labels_of(blob + 5).max()]
    assert np.mean(np.array(counts) == 0) >= 0.9


def test_seams_do_not_divide(rng):
    truth = np.repeat([0, 1], 150)
    angles = rng.normal(180 * truth, 10) % 360
    assert ari(truth, labels_of(from_angles(angles), outliers=False)) == 1
    latitude = rng.normal(-17, 3, 300)
    for longitude in (angles, (angles + 180) % 360 - 180):
        assert ari(truth, labels_of(from_latlon(latitude, longitude), outliers=False)) == 1
    with pytest.raises(ValueError, match=r"90° in row 1"):
        from_latlon([10, 91], [0, 0])


@given(st.floats(-89, 89), st.floats(-179, 179))
def test_conversions_round_trip(latitude, longitude):
    assert np.allclose(np.ravel(to_latlon(from_latlon(latitude, longitude))), [latitude, longitude])
    angle = longitude + 180
    assert np.isclose(to_angles(from_angles(angle, degrees=True))[0], angle)
    assert np.isclose(to_bearings(from_bearings(angle))[0], angle)


def test_east_is_on_the_right_and_calm_is_not_north():
    assert np.allclose(from_bearings([90, 0, 360], [5, 0, 5]), [[1, 0], [0, 1]])
    named = pd.Series(["E", None, "n"], dtype="string")
    assert np.allclose(from_bearings(named, pd.Series([5, None, 5], dtype="Int64")), np.eye(2))


def test_places_a_few_hundred_metres_apart(rng):
    truth = rng.integers(3, size=900)
    places = from_latlon(rng.normal(51.5, 2e-4, 900), rng.normal(0.005 * truth, 3e-4))
    assert ari(truth, labels_of(places, outliers=False)) == 1


@pytest.mark.parametrize("step", [1, 10, 22.5, 45])
@pytest.mark.parametrize("size", [300, 20_000])
def test_rounded_angles_give_their_modes(step, size, rng):
    angles = np.round(rng.normal(rng.choice([20, 190], size), 25) / step) * step
    model = KuramotoClustering().fit(from_angles(angles))
    assert np.allclose(np.sort(to_angles(model.cluster_centers_)), [20, 190], atol=8)
    values, counts = np.unique(angles, return_counts=True)
    binned = KuramotoClustering(weight_type="frequency").fit(
        from_angles(values), sample_weight=counts
    )
    assert np.allclose(binned.cluster_centers_, model.cluster_centers_)


@pytest.mark.parametrize("steps", [(1, 10), (1, 5, 10), (1e-9, 10), (1e-9, *[10] * 99)])
@pytest.mark.parametrize("axial", [False, True])
def test_mixed_precision_gives_the_modes_and_not_the_heaps(steps, axial, rng):
    truth, step = rng.integers(2, size=3000), rng.choice(steps, 3000)
    angles = np.round(rng.normal(30 + 90 * truth, 13) / step) * step
    X = from_angles(angles + 180 * axial * rng.integers(2, size=3000))
    model = KuramotoClustering(axial=axial).fit(X)
    assert model.n_clusters_ == 2 and ari(truth, model.labels_) > 0.95
    assert np.array_equal(model.predict(X), model.labels_)
    assert np.array_equal(labels_of(X[::-1, ::-1], axial=axial)[::-1], model.labels_)


def test_equal_fractional_weights_keep_large_counts(rng):
    X = from_angles(
        np.repeat(np.arange(0, 360, 10), rng.poisson(400 + 70 * np.tile([1] * 9 + [-1] * 9, 2)))
    )
    assert labels_of(X).max() == 1
    assert np.array_equal(labels_of(X, np.full(len(X), 0.37)), labels_of(X))


def test_long_tails_are_not_all_outliers(rng):
    X = 30 + rng.normal(size=(2000, 10)) * rng.lognormal(0, 0.7, (2000, 1))
    assert 0 < np.mean(labels_of(X) < 0) < 0.1


def test_prevailing_winds_at_jfk():
    model = KuramotoClustering().fit(DATA["winds"]())
    south, north_west = model.predict(from_bearings([190, 310]))
    assert min(south, north_west) >= 0 and south != north_west
    assert model.n_clusters_ <= 5


@pytest.mark.parametrize("spread", [0, 1, 2.5])
def test_four_bunches_or_two(spread, rng):
    truth = np.repeat(range(4), 60)
    angles = rng.normal(np.array([0, 20, 180, 200])[truth], spread)
    model = KuramotoClustering(outliers=False).fit(from_angles(angles))
    assert model.n_clusters_ in (2, 4)
    assert ari(truth, model.cut(4)) == ari(truth // 2, model.cut(2)) == 1


@pytest.mark.parametrize("repeats", [10, 50, 1000])
@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_a_few_repeated_directions(count, repeats):
    truth = np.repeat(range(count), repeats)
    assert ari(truth, labels_of(np.eye(8)[truth])) == 1


def test_a_much_repeated_row_does_not_tear_its_cluster():
    X, truth = make_vmf_mixture([200, 200], 10, 200, np.eye(10)[:2])
    repeated = np.vstack([X, np.tile(X[0], (100, 1))])
    assert ari([*truth, *[truth[0]] * 100], labels_of(repeated, outliers=False)) == 1


@pytest.mark.parametrize("dim", [2, 3, 4, 20])
@pytest.mark.parametrize("coupling", ["local", "global"])
def test_axes(dim, coupling, rng):
    X, truth = make_vmf_mixture([200, 150], dim, 300 * dim, np.eye(dim)[:2])
    X *= rng.choice([-1, 1], (len(X), 1))
    model = KuramotoClustering(coupling, axial=True, outliers=False).fit(X)
    assert ari(truth, model.labels_) == 1
    assert np.allclose(np.abs(model.cluster_centers_), np.eye(dim)[:2], atol=0.02)
    assert np.array_equal(model.predict(-X), model.labels_)
    assert labels_of(X).max() == 3


def test_half_precision_embeddings():
    X, truth = make_vmf_mixture([80] * 4, 384, 600)
    assert ari(truth, labels_of((300 * X).astype(np.float16))) == 1


def test_sparse_rows_stay_sparse(rng):
    topics, width = rng.integers(4, size=1000), 200_000
    words = 50_000 * topics[:, None] + rng.integers(150, size=(1000, 25))
    starts = np.arange(1001) * 25
    X = sparse.csr_matrix((np.ones(words.size), words.ravel(), starts), (1000, width))
    tracemalloc.start()
    model = KuramotoClustering().fit(X)
    predicted, finer = model.predict(X), model.cut(5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * width * 8 / 10
    assert ari(topics, model.labels_) > 0.99 and finer.max() == 4
    assert np.array_equal(predicted, model.labels_)


@pytest.mark.parametrize("make", ESTIMATORS)
@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([], "no rows"),
        (np.empty((0, 3)), "0 sample"),
        ([[10], [20], [200]], "from_angles"),
        ([10, 20, 200], "from_angles"),
        ([[1, 0], [0, 0], [0, 1]], "zero in row 1"),
        (sparse.csr_array([[1, 0], [0, 0], [0, 1]]), "zero in row 1"),
        ([[1, 0], [np.nan, 1], [1, np.inf]], "NaN or infinity in rows 1 and 2"),
        (sparse.csr_array([[1, 0], [np.nan, 1], [1, 1]]), "NaN or infinity in row 1"),
        (pd.DataFrame({"a": [1, None], "b": [1, 2]}, dtype="Int64"), "infinity in row 1"),
        (pd.DataFrame({"a": ["x", "y"], "b": [1, 2]}), "from_table"),
    ],
)
def test_bad_input_is_named_and_leaves_the_model_alone(make, X, message):
    good = load_iris().data
    model = make().fit(good)
    before = model.predict(good)
    with pytest.raises(ValueError, match=message):
        model.fit(X)
    assert np.array_equal(model.predict(good), before)


@pytest.mark.parametrize("make", ESTIMATORS)
def test_mismatched_lengths(make):
    X = load_iris().data
    with pytest.raises(ValueError, match="there are 150 rows"):
        make().fit(X, sample_weight=[1, 2])
    with pytest.raises(ValueError, match="expecting 4 features"):
        make().fit(X).predict(X[:, :3])


@pytest.mark.parametrize(
    "setting",
    [
        {"coupling": "all"},
        {"eps": 0},
        {"n_clusters": 0},
        {"n_clusters": 2.5},
        {"n_clusters": 151},
        {"outliers": "no"},
        {"resolution": -1},
        {"max_samples": 5},
        {"n_jobs": 0},
    ],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        KuramotoClustering(**setting).fit(load_iris().data)


def test_zero_weights_and_zero_rows_have_no_influence():
    X = load_iris().data
    expected = KuramotoClustering().fit(X)
    padded = np.vstack([np.zeros(4), -X[:20], X])
    model = KuramotoClustering(zero_rows="outlier")
    model.fit(padded, sample_weight=[1] + [0] * 20 + [1] * 150)
    assert np.array_equal(model.labels_, [-1] * 21 + expected.labels_.tolist())
    assert np.array_equal(model.exemplar_indices_, 21 + expected.exemplar_indices_)


def test_survey_weights_do_not_invent_clusters(rng):
    X, truth = make_vmf_mixture(centers=np.eye(3))
    weights = rng.lognormal(7, 0.8, len(X))
    for version in (weights, weights.round()):
        assert ari(truth, labels_of(X, version, outliers=False, weight_type="sampling")) == 1


def test_nan_as_text_is_a_blank_bearing():
    assert np.allclose(from_bearings(["E", "NaN", "nan"], [3, 3, 3]), [[1, 0]])
