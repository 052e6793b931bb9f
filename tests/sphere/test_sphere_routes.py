"""The default clustering's promises: its routes, single clouds, copies, weights and old models."""

from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import fcluster
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score as ari

from catsphere import KuramotoClustering, load
from catsphere.datasets import load_jfk_wind, make_vmf_mixture
from catsphere.sphere import from_angles, from_bearings, from_latlon
from catsphere.sphere.neighbors import Reference, make_reference, search
from catsphere.sphere.vectors import unit_rows

OLD_MODELS = Path(__file__).parents[1] / "saved"


def fitted(X, sample_weight=None, **settings):
    return KuramotoClustering(**settings).fit(X, sample_weight=sample_weight)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("law", ["normal", "exponential"])
def test_a_long_cloud_is_one_cluster(law, rng):
    counts = []
    for dim in (2, 3, 10, 50, 100, 384) * 3:
        along = getattr(rng, law)(size=300)
        across = rng.normal(0, 0.05 / np.sqrt(dim - 1), (300, dim - 2))
        X = np.column_stack([np.ones(300), 0.3 * (along - along.mean()) / along.std(), across])
        counts.append(fitted(X).n_clusters_)
    assert counts.count(1) >= 16


@pytest.mark.parametrize("jitter", [0, 5])
def test_winds_are_the_same_in_any_space_that_holds_them(jitter, rng):
    wind = load_jfk_wind().query("wind_speed > 0").dropna(subset="wind_dir")
    X = from_angles(wind["wind_dir"] + rng.uniform(-jitter, jitter, len(wind)))
    plain = fitted(X)
    south, north_west = plain.predict(from_angles([190, 310]))
    assert plain.route_ == "modes" and south != north_west
    turn = np.linalg.qr(rng.normal(size=(200, 2)))[0].T
    for wider in (np.pad(X, [(0, 0), (0, 2)]), X @ turn):
        model = fitted(wider)
        assert model.route_ == "modes" and ari(plain.labels_, model.labels_) > 0.98


def test_a_globe_is_the_same_with_columns_of_zeros():
    X = make_vmf_mixture(n_noise=40, seed=3)[0]
    assert np.array_equal(fitted(X).labels_, fitted(np.pad(X, [(0, 0), (0, 20)])).labels_)


@pytest.mark.parametrize("dim", [2, 3, 10, 384])
@pytest.mark.parametrize("sizes", [[200], [100, 100]])
def test_near_copies_are_as_exact_copies(dim, sizes, rng):
    X = np.tile(make_vmf_mixture(sizes, dim, 20 * dim, np.eye(dim)[: len(sizes)])[0], (5, 1))
    jittered = X + rng.normal(0, 1e-4, X.shape)
    exact = fitted(X, outliers=False)
    near = fitted(jittered, outliers=False)
    assert near.n_clusters_ == len(sizes) and ari(exact.labels_, near.labels_) == 1
    assert np.array_equal(near.predict(jittered), near.labels_)
    assert 150 < near.trajectory().positions.shape[1] <= exact.trajectory().positions.shape[1]


@pytest.mark.parametrize("factor", [1, 4, 5, 100])
def test_counts_on_eight_bearings_are_the_expanded_rows(factor):
    X = from_bearings(45 * np.arange(8))
    counts = factor * np.tile([9, 2, 1, 2], 2)
    model = fitted(X, counts, weight_type="frequency")
    expanded = fitted(np.repeat(X, counts, axis=0))
    assert model.weight_type_ == "frequency"
    assert np.array_equal(np.repeat(model.labels_, counts), expanded.labels_)
    assert np.allclose(model.cluster_centers_, expanded.cluster_centers_)
    assert factor == 1 or model.n_clusters_ == 2
    assert fitted(X, counts, weight_type="sampling").n_clusters_ == 1


@pytest.mark.parametrize("step", [1e-9, 10])
def test_sampling_weights_have_no_unit_and_invent_nothing(step, rng):
    X = from_angles(np.round(rng.normal(0, 40, 600) / step) * step)
    weights = rng.lognormal(7, 0.8, 600).round()
    model = fitted(X, weights, weight_type="sampling")
    assert model.weight_type_ == "sampling" and model.n_clusters_ == 1
    assert np.allclose(fitted(X, weights / 1234).outlier_scores_, model.outlier_scores_, atol=1e-5)


def test_a_preference_for_principal_compass_points_is_no_cluster():
    X, counts = from_angles(22.5 * np.arange(16)), np.tile([3001, 2000], 8)
    assert fitted(X, counts, weight_type="frequency").n_clusters_ == 1


def test_rounded_places_that_overlap_part_at_the_valley(rng):
    truth = rng.integers(2, size=20_000)
    X = from_latlon(rng.normal(55, 3, 20_000).round(), rng.normal(16 * truth, 4).round())
    model = fitted(X, outliers=False)
    assert model.route_ == "modes" and model.n_clusters_ == 2 and ari(truth, model.labels_) > 0.85


def test_the_trajectory_of_the_modes_route_ends_in_its_clusters(rng):
    model = fitted(from_angles(rng.normal(rng.choice([0, 90], 3000), 18).round(-1)), outliers=False)
    path = model.trajectory()
    ends = (path.positions[-1] @ model.cluster_centers_.T).argmax(axis=1)
    assert model.n_clusters_ == 2 and np.array_equal(ends, model.labels_[path.rows])


def test_height_one_of_the_tree_is_the_level_that_was_found():
    model = fitted(load_digits().data[:700], outliers=False)
    for leaves in (model.n_clusters_ + 8, 120):
        below = fcluster(model.hierarchy(leaves), 1, "distance")[model.cut(leaves)]
        assert ari(below, model.labels_) == 1


@pytest.mark.parametrize("coupling", ["local", "global"])
def test_membership_is_highest_in_the_core_and_zero_for_outliers(coupling):
    X = make_vmf_mixture([200, 200], 3, 300, np.eye(3)[:2], n_noise=10)[0]
    model = fitted(X, coupling=coupling)
    strengths, inliers = model.membership_, model.labels_ >= 0
    central = X[:, :2].max(axis=1) > 0.999
    assert strengths.min() == 0 and strengths.max() == 1 and not strengths[~inliers].any()
    assert strengths[central].mean() > strengths[inliers & ~central].mean()
    assert model.at_level(12).membership_.mean() < strengths.mean()


@pytest.mark.parametrize("setting", ["eps", "strength", "tol", "resolution"])
def test_a_setting_of_the_other_coupling_gets_a_message(setting):
    coupling = "global" if setting == "resolution" else "local"
    with pytest.warns(UserWarning, match=f"{setting} has no effect under {coupling}"):
        fitted(make_vmf_mixture()[0], coupling=coupling, **{setting: 0.5})


@pytest.mark.parametrize("name", ["local", "global", "sparse"])
@pytest.mark.parametrize("version", ["v1", "v2"])
def test_an_older_model_has_every_level_and_novelty(name, version):
    model = load(OLD_MODELS / version / f"kuramoto-{name}.catsphere")
    assert np.isnan(model.p_value_) and model.novelty(model.cluster_centers_).max() > 0.5
    assert np.array_equal(model.at_level(None).labels_, model.labels_)
    for count in (1, 2, model.n_clusters_ + 2):
        assert model.cut(count).max() + 1 == count == len(model.hierarchy(count)) + 1
    assert model.membership_.shape == model.labels_.shape and model.membership_.max() == 1
    assert len(model.trajectory().rows) == len(model.oscillator_labels_)


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array])
def test_a_search_in_cells_finds_each_point_itself_and_most_neighbours(wrap):
    X = wrap(unit_rows(make_vmf_mixture([150] * 20, 16, 200)[0]))
    found = search(make_reference(X, False, probes=2, exact_points=1000), X, 4)[1]
    assert np.array_equal(found[:, 0], range(3000))
    assert np.mean(found == search(Reference(X), X, 4)[1]) > 0.95
