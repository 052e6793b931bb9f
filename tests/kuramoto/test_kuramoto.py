"""The second paper on plain arrays, and couplings of one's own."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score as ari

from catsphere import KuramotoClustering, save
from catsphere.datasets import make_vmf_mixture
from catsphere.kuramoto.dynamics import on_sphere
from catsphere.kuramoto.linking import eps_components, paper_clustering
from catsphere.sphere import simulate


def attention(cosines):
    return np.exp(12 * cosines)


@given(st.sampled_from([2, 3, 10]), st.floats(1e-4, 0.3), st.integers(0, 99), st.booleans())
def test_components_equal_the_dense_graphs(dim, eps, seed, axial):
    X = make_vmf_mixture([12] * 30, dim, 5000, n_noise=20, seed=seed)[0]
    cosines = np.abs(X @ X.T) if axial else X @ X.T
    assert ari(connected_components(1 - cosines < eps)[1], eps_components(X, eps, axial)) == 1


def test_the_estimator_gives_the_papers_labels():
    X = make_vmf_mixture([80, 60], 3, 300, np.eye(3)[:2], n_noise=15)[0]
    labels, found = paper_clustering(X)[0], KuramotoClustering("global").fit_predict(X)
    assert labels.min() == -1 and np.array_equal(labels < 0, found < 0)
    assert ari(labels, found) == 1


@pytest.mark.parametrize("axial", [False, True])
def test_a_constant_coupling_is_the_papers(axial):
    X = load_iris().data
    paper, constant = (simulate(X, coupling=f, axial=axial) for f in (None, lambda _: 3))
    assert np.allclose(paper.positions, constant.positions)
    models = (KuramotoClustering(f, axial=axial) for f in ("global", np.ones_like))
    assert np.array_equal(*(model.fit_predict(X) for model in models))


def test_a_coupling_follows_its_equation():
    rng = np.random.default_rng(0)
    X, masses = on_sphere(rng.normal(size=(300, 4))), rng.uniform(1, 2, 300)
    weights = np.sin(3 * X @ X.T) * masses
    pull = weights @ X / np.abs(weights).sum(axis=1, keepdims=True)
    expected = 2 * (pull - np.sum(pull * X, axis=1, keepdims=True) * X)
    settings = {"step": 1e-6, "tol": 0, "max_time": 1e-6, "sample_weight": masses}
    path = simulate(X, 2, coupling=lambda cosines: np.sin(3 * cosines), **settings)
    assert np.allclose((path.positions[1] - X) / 1e-6, expected, atol=1e-4)


@pytest.mark.parametrize("dim", [3, 30])
def test_a_local_function_clusters_balanced_data(dim, tmp_path):
    centers = np.vstack([np.eye(dim)[:2], -np.eye(dim)[:2]])
    X, truth = make_vmf_mixture([40] * 4, dim, 20 * dim, centers)
    model = KuramotoClustering(attention).fit(X)
    assert ari(truth, model.labels_) == 1 and np.array_equal(model.predict(X), model.labels_)
    assert np.allclose(model.trajectory().positions, simulate(X, coupling=attention).positions)
    with pytest.raises(TypeError, match="coupling"):
        save(model, tmp_path / "model.catsphere")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("coupling", [lambda c: c[0], lambda c: c * np.nan, "near"])
def test_a_bad_coupling_is_named(coupling):
    X = load_iris().data
    for run in (
        lambda: simulate(X, coupling=coupling),
        lambda: KuramotoClustering(coupling).fit(X),
    ):
        with pytest.raises(ValueError, match="coupling"):
            run()
