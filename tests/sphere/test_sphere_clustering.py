"""The clustering estimators: conventions, results, levels, scale and concurrency."""

import dataclasses
import multiprocessing
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import Parallel, delayed
from scipy import sparse
from scipy.cluster.hierarchy import cut_tree, is_monotonic, is_valid_linkage
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.utils.estimator_checks import (
    check_estimator,
    check_sample_weight_equivalence_on_dense_data,
)
from threadpoolctl import threadpool_info

from catsphere import KuramotoClustering, runtime
from catsphere.datasets import make_vmf_mixture
from catsphere.sphere import SphericalKMeans, VonMisesFisherMixture
from catsphere.sphere.neighbors import Reference, neighbors
from catsphere.sphere.vectors import unit_rows

FIT_ZERO_ROWS = {
    "check_estimators_dtypes",
    "check_estimator_sparse_tag",
    "check_estimator_sparse_array",
    "check_estimator_sparse_matrix",
}


def labels_of(X):
    return KuramotoClustering().fit_predict(X)


@pytest.fixture(scope="module")
def digits():
    return KuramotoClustering().fit(load_digits().data)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        KuramotoClustering(zero_rows="outlier"),
        KuramotoClustering("global", zero_rows="outlier"),
        SphericalKMeans(2, n_init=2),
        VonMisesFisherMixture(2, n_init=2),
    ],
)
def test_only_two_refusals_fail_scikit_learns_checks(estimator):
    is_ours = isinstance(estimator, KuramotoClustering)
    for result in check_estimator(estimator, on_fail=None):
        if result["status"] == "failed":
            error = str(result["exception"].__cause__ or result["exception"])
            if is_ours:
                assert "weight_type" in error, result
            else:
                assert result["check_name"] in FIT_ZERO_ROWS and "zero" in error, result


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("coupling", ["local", "global"])
def test_counts_pass_scikit_learns_check_against_repeated_rows(coupling):
    model = KuramotoClustering(coupling, weight_type="frequency")
    check_sample_weight_equivalence_on_dense_data("KuramotoClustering", model)


@pytest.mark.parametrize(("dim", "count"), [(2, 2), (3, 6), (10, 20), (50, 30)])
def test_count_and_noise_in_separated_mixtures(dim, count):
    rng = np.random.default_rng(dim)
    centers = np.vstack([np.eye(dim), -np.eye(dim)])[:count]
    sizes = rng.integers(40, 200, count)
    kappas = rng.uniform(100, 300, count) * dim
    X, truth = make_vmf_mixture(sizes, dim, kappas, centers, n_noise=sizes.sum() // 20)
    model = KuramotoClustering().fit(X)
    assert model.n_clusters_ == count
    assert ari(truth[truth >= 0], model.labels_[truth >= 0]) > 0.93
    assert np.mean(model.labels_[truth < 0] == -1) > 0.6
    assert (np.diff(np.bincount(model.labels_[model.labels_ >= 0])) <= 0).all()
    assert np.array_equal(model.labels_[model.exemplar_indices_], range(count))
    assert model.firmness_.min() > 0.7


@pytest.mark.parametrize("coupling", ["local", "global"])
def test_new_points(coupling):
    X, truth = make_vmf_mixture([400] * 3, 20, 5000, np.eye(20)[:3])
    model = KuramotoClustering(coupling).fit(X[:600])
    assert np.array_equal(model.predict(X[:600]), model.labels_)
    assert np.allclose(model.outlier_score(X[:600]), model.outlier_scores_)
    assert ari(truth[600:], model.predict(X[600:])) > 0.97
    assert model.predict(np.eye(20)[5:6]) == -1
    assert model.set_params(outliers=False).predict(np.eye(20)[5:6]) >= 0


@pytest.mark.parametrize("n_clusters", [2, 7, None, 20])
def test_levels_nest_and_match_the_tree(digits, n_clusters):
    model = digits.at_level(n_clusters)
    count, inliers = model.n_clusters_, digits.labels_ >= 0
    assert count == (n_clusters or digits.n_clusters_) == len(model.firmness_)
    assert np.array_equal(model.labels_ >= 0, inliers)
    tree = digits.hierarchy(count)
    assert is_valid_linkage(tree) and is_monotonic(tree)
    from_tree = cut_tree(tree, count - 1).ravel()[model.labels_[inliers]]
    assert ari(from_tree, digits.cut(count - 1)[inliers]) == 1


def test_resolution_moves_the_count(digits):
    X = load_digits().data
    coarse, fine = (KuramotoClustering(resolution=r).fit(X).n_clusters_ for r in (0.4, 2.5))
    assert coarse < digits.n_clusters_ < fine
    sizeable = KuramotoClustering(min_cluster_size=100).fit(X)
    assert sizeable.n_clusters_ < digits.n_clusters_
    assert np.bincount(sizeable.labels_ + 1)[1:].min() >= 100


def test_the_papers_trajectory_starts_at_the_data_and_tightens():
    X, truth = make_vmf_mixture(centers=np.eye(3))
    path = KuramotoClustering("global").fit(X).trajectory()
    assert np.allclose(path.positions[0], X)
    first, last = path.positions[[0, -1]][:, truth == 0].var(axis=1).sum(axis=1)
    assert last < 0.85 * first


def test_phases_start_at_random_and_end_by_cluster():
    X, truth = make_vmf_mixture([60] * 3, 10, 60, np.eye(10)[:3])
    path = KuramotoClustering().fit(X).trajectory()
    assert np.allclose(np.linalg.norm(path.positions, axis=2), 1, atol=1e-5)
    first, last = (frame @ frame.T for frame in path.positions[[0, -1]])
    together = truth[path.rows, None] == truth[path.rows]
    assert first[together].mean() < 0.05
    assert last[together].min() > 0.8 and last[~together].max() < 0


@given(st.integers(1, 45), st.sampled_from([2, 3, 4, 12]), st.integers(0, 99), st.booleans())
def test_any_small_input_gets_a_consistent_answer(size, dim, seed, axial):
    rng = np.random.default_rng(seed)
    X = rng.choice([-2, -1, 1, 2], (size, dim)) if seed % 2 else rng.normal(size=(size, dim))
    weights = rng.integers(1, 40, size) if seed % 3 == 0 else None
    for coupling in ("local", "global"):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.filterwarnings("ignore", "Most rows are outliers")
            model = KuramotoClustering(coupling, axial=axial, weight_type="frequency")
            model.fit(X, sample_weight=weights)
            assert set(model.labels_) - {-1} == set(range(model.n_clusters_))
            assert np.allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1)
            assert ((model.firmness_ >= 0) & (model.firmness_ <= 1)).all()
            assert np.array_equal(model.predict(X), model.labels_)
            most = len(model.oscillator_labels_)
            assert model.hierarchy(most).shape == (most - 1, 4)


def test_global_coupling_on_many_merged_points():
    X, truth = make_vmf_mixture([15_000] * 2, 3, 1e5, np.eye(3)[:2])
    assert ari(truth, KuramotoClustering("global").fit_predict(X)) == 1


def test_neighbours_of_very_close_embeddings():
    rng = np.random.default_rng(0)
    X = unit_rows((rng.normal(size=32) + 1e-3 * rng.normal(size=(300, 32))).astype(np.float32))
    exact = np.linalg.norm(X[:, None].astype(float) - X, axis=2)
    chords = neighbors(Reference(X), 5)[0]
    assert np.allclose(chords, np.sort(exact, axis=1)[:, 1:6], rtol=1e-3)


def test_a_sampled_model_is_bounded_and_keeps_small_clusters():
    X, truth = make_vmf_mixture([30_000, 20_000, 400], 3, 400, np.eye(3))
    model = KuramotoClustering(max_samples=2000, outliers=False).fit(X)
    assert len(model.oscillator_labels_) == 2000
    assert ari(truth, model.labels_) == 1
    assert np.array_equal(model.predict(X), model.labels_)
    assert np.array_equal(model.fit_predict(X[::-1]), truth[::-1])


def test_fitted_state_is_plain_data(digits):
    def check(value):
        if dataclasses.is_dataclass(value):
            for field in dataclasses.fields(value):
                check(getattr(value, field.name))
        else:
            assert isinstance(
                value, bool | int | float | str | np.ndarray | sparse.csr_array | None
            )

    for value in vars(digits).values():
        check(value)


def test_threads_change_nothing():
    X = make_vmf_mixture([1500] * 3, 12, 60)[0]
    settings = [pool["num_threads"] for pool in threadpool_info()]
    with ThreadPoolExecutor(3) as pool:
        models = list(pool.map(lambda n: KuramotoClustering(n_jobs=n).fit(X), [1, 2, 3]))
    for model in models[1:]:
        assert np.array_equal(model.labels_, models[0].labels_)
        assert np.array_equal(model.outlier_scores_, models[0].outlier_scores_)
    assert [pool["num_threads"] for pool in threadpool_info()] == settings


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_fork_and_joblib_after_a_fit(digits):
    X = load_digits().data
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(labels_of, [X]).get(60), digits.labels_)
    for labels in Parallel(2, backend="multiprocessing")(delayed(labels_of)(X) for _ in range(2)):
        assert np.array_equal(labels, digits.labels_)


def test_long_steps_report_progress(monkeypatch):
    labels = []

    def bar(items, desc, **_):
        labels.append(desc)
        return items

    monkeypatch.setattr(runtime, "tqdm", bar)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    labels_of(make_vmf_mixture()[0])
    labels_of(make_vmf_mixture(dim=2)[0])
    assert {"Finding neighbours", "Synchronizing", "Climbing to the modes"} <= set(labels)


def test_one_job_starts_no_thread(monkeypatch):
    X = make_vmf_mixture([6000, 6000, 60], 3, 300, np.eye(3))[0]
    monkeypatch.delattr(runtime, "ThreadPoolExecutor")
    model = KuramotoClustering(max_samples=5000, n_jobs=1).fit(X)
    assert model.n_clusters_ == 3 and np.array_equal(model.predict(X), model.labels_)


def test_an_interrupted_fit_leaves_the_model_as_it_was():
    def interrupt(*_):
        raise KeyboardInterrupt

    X = make_vmf_mixture()[0]
    model = KuramotoClustering().fit(X)
    model.set_params(coupling=interrupt)
    before = dict(vars(model))
    with pytest.raises(KeyboardInterrupt):
        model.fit(make_vmf_mixture([5000], dim=4)[0])
    assert all(value is before[name] for name, value in vars(model).items())
