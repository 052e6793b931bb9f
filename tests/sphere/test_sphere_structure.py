"""The test for structure, awkward repeats, novelty, themes, and numbers that last."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from catsphere import KuramotoClustering, cluster_stability, load, save
from catsphere.datasets import load_banking_messages, make_vmf_mixture
from catsphere.sphere import from_angles, from_latlon
from catsphere.sphere.clustering import fitting


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def banking():
    messages, vectors = load_banking_messages()
    order = np.random.default_rng(0).permutation(len(vectors))
    return vectors[order].astype(np.float32), messages["intent"].factorize()[0][order]


@pytest.mark.parametrize("dim", [2, 5])
def test_a_cloud_is_one_cluster_that_could_be_forced_apart(dim):
    model = KuramotoClustering().fit(make_vmf_mixture([300], dim, 20 * dim)[0])
    assert model.n_clusters_ == 1 and model.p_value_ > 0.05
    assert model.at_level(model.best_split_).n_clusters_ == model.best_split_ >= 2


def test_two_clusters_that_touch_are_found_in_few_rows(rng):
    truth = np.repeat([0, 1], 50)
    X = rng.normal([30, 0, 0, 0], 1, (100, 4)) + np.outer(truth, [0, 6, 0, 0])
    model = KuramotoClustering(outliers=False).fit(X)
    assert model.p_value_ <= 0.05 and model.best_split_ == 2 and ari(truth, model.labels_) > 0.9


def test_a_clear_result_draws_no_clouds(monkeypatch):
    monkeypatch.delattr(fitting, "p_value")
    model = KuramotoClustering().fit(make_vmf_mixture([100] * 3, 5, 200, np.eye(5)[:3])[0])
    assert model.n_clusters_ == 3 and model.p_value_ == 0.001


def test_answers_that_repeat_do_not_take_the_modes_route(rng):
    truth = rng.integers(2, size=2000)
    ticks = rng.random((2000, 8)) < np.where(truth[:, None], 0.9, 0.1)
    model = KuramotoClustering(outliers=False).fit(np.hstack([ticks, ~ticks]))
    assert model.route_ == "neighbors" and model.n_clusters_ > 1
    assert ari(truth, model.cut(2)) > 0.7


@pytest.mark.parametrize(("n_sites", "fixes"), [(12, [6]), (12, [3]), (40, [4, 9]), (8, [5, 30])])
def test_each_gps_site_is_a_cluster(n_sites, fixes, rng):
    truth = np.repeat(np.arange(n_sites), rng.choice(fixes, n_sites))
    sites = np.column_stack(np.divmod(rng.permutation(64)[:n_sites], 8)) * 0.03 + [48, 11]
    places = (sites + rng.normal(0, 0.004, sites.shape))[truth]
    X = from_latlon(*(places + rng.normal(0, 5e-5, places.shape)).T)
    model = KuramotoClustering(outliers=False).fit(X)
    assert ari(truth, model.labels_) == 1 and np.array_equal(model.predict(X), model.labels_)


def test_copies_with_single_precision_noise_are_exact_copies(banking, rng):
    X = banking[0] / np.linalg.norm(banking[0], axis=1, keepdims=True)
    exact = np.vstack([X, np.repeat(X[:8], 10, axis=0)])
    noisy = exact.copy()
    noisy[len(X) :] += rng.normal(0, 1e-7, (80, X.shape[1]))
    labels = [KuramotoClustering().fit_predict(rows) for rows in (exact, noisy)]
    assert np.array_equal(*labels)


@pytest.mark.parametrize("modes", [[], [200], [70, 250]])
def test_compass_points_stored_to_ten_degrees(modes, rng):
    angles = rng.normal(rng.choice(modes, 20_000), 40) if modes else rng.uniform(0, 360, 20_000)
    points = np.round(angles / 22.5) % 16 * 22.5
    exact, stored = (KuramotoClustering().fit(from_angles(a)) for a in (points, points.round(-1)))
    assert exact.n_clusters_ == stored.n_clusters_ == max(len(modes), 1)
    assert ari(exact.labels_, stored.labels_) > 0.99


def test_novelty_is_calibrated_and_finds_new_topics(banking, tmp_path):
    X, intents = banking
    known = X[intents < 17]
    model = KuramotoClustering(zero_rows="outlier").fit(known[:700])
    assert 0.02 < np.mean(model.novelty(known[700:]) < 0.05) < 0.09
    assert np.mean(model.novelty(X[intents >= 17]) < 0.05) > 0.5
    assert model.novelty(0 * X[:1]) == 0 and model.predict(0 * X[:1]) == -1
    save(model, tmp_path / "topics.catsphere")
    assert np.array_equal(load(tmp_path / "topics.catsphere").novelty(X[:1]), model.novelty(X)[:1])


def test_most_messages_keep_their_number_in_a_refit(banking):
    X = banking[0]
    old = KuramotoClustering().fit(X[:1000])
    new, plain = KuramotoClustering().fit(X, like=old), KuramotoClustering().fit(X)
    assert np.mean(new.labels_[:1000] == old.labels_) > 0.75
    assert ari(new.labels_, plain.labels_) == 1 and np.array_equal(new.predict(X), new.labels_)


def test_a_retired_number_is_never_used_again():
    def topics(*which):
        return make_vmf_mixture([100 + 9 * at for at in which], 8, 100, np.eye(8)[list(which)])[0]

    model = KuramotoClustering().fit(topics(0, 1, 2))
    assert model.predict(np.eye(8)[:3]).tolist() == [2, 1, 0]
    model.fit(topics(1, 2), like=model).fit(X := topics(1, 5), like=model)
    assert model.predict(np.eye(8)[[1, 5]]).tolist() == [1, 3] and model.n_clusters_ == 2
    assert model.cluster_centers_[[1, 3]].argmax(axis=1).tolist() == [1, 5]
    assert model.themes(1).tolist() == [-1, 0, -1, 0]
    assert [len(rows) for rows in model.exemplars(2)] == [0, 2, 0, 2]
    assert cluster_stability(model, X, n_resamples=4)["verdict"].to_dict() == {
        1: "solid",
        3: "solid",
    }
    with pytest.raises(ValueError, match="8 features"):
        KuramotoClustering().fit(X[:, :7], like=model)
    with pytest.raises(TypeError, match="like"):
        KuramotoClustering().fit(X, like="last_week.catsphere")


def test_themes_are_the_clusters_of_a_coarser_level():
    X, truth = make_vmf_mixture([50] * 4, 2, 3000, from_angles([0, 20, 180, 200]))
    model = KuramotoClustering(outliers=False).fit(X)
    assert model.n_clusters_ == 4 and ari(truth // 2, model.themes()[model.labels_]) == 1
    assert np.array_equal(model.themes()[model.labels_], model.cut(2))


def test_whole_unequal_weights_need_their_type():
    with pytest.raises(ValueError, match="weight_type"):
        KuramotoClustering().fit(from_angles([0, 10, 20]), sample_weight=[5, 1, 9])


@pytest.mark.parametrize("seed", range(8))
def test_a_very_tight_bunch_beside_a_wide_one_is_not_made_of_copies(seed):
    rng = np.random.default_rng(seed)
    hours = np.concatenate([rng.normal(23.995, 0.02, 60), rng.normal(8, 1, 60)])
    assert KuramotoClustering().fit(from_angles(hours % 24, period=24)).n_clusters_ == 2


def test_a_clear_gap_does_not_vouch_for_the_halves_of_a_round_cluster():
    X, truth = make_vmf_mixture([2000, 100], 10, 500, np.eye(10)[:2])
    assert ari(truth, KuramotoClustering(outliers=False).fit_predict(X)) == 1


@pytest.mark.parametrize("seed", [25, 45, 89])
def test_a_forced_split_of_one_bunch_of_angles_is_not_at_its_tail(seed):
    X = make_vmf_mixture((200, 100), 2, 50, from_angles([0, 30]), seed=seed)[0]
    assert np.sum(KuramotoClustering(n_clusters=2).fit_predict(X) == 1) > 50
