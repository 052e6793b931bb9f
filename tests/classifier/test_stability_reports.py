"""`certify` and `bootstrap_model` as users meet them: awkward tables, errors and wording."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from IPython.core.formatters import DisplayFormatter
from scipy import sparse
from sklearn.exceptions import NotFittedError

from catsphere import DensityMatrixClassifier, DensityMatrixEmbedding, bootstrap_model, certify
from catsphere.classifier.stability.regions import aligned, top_tenth
from catsphere.datasets import BlockModel, block_model, load_soybean, load_vote
from catsphere.density.operator import OPERATORS

VOTES, PARTY = load_vote()
METHODS = ["classic", "adaptive"]


def words(report):
    return " ".join(str(report).split())


@pytest.fixture(scope="module")
def vote():
    return certify(VOTES, PARTY)


def test_vote_has_a_guarantee_where_davis_kahan_has_none(vote):
    assert vote.bootstrap < vote.wedin < 0.5 and vote.davis_kahan > 1


def test_contrasts_are_proved_or_estimated_only_where_the_classes_differ(vote):
    shuffled = certify(VOTES, np.random.default_rng(0).permutation(PARTY))
    weighted = certify(VOTES, PARTY, sample_weight=1.5 + np.arange(435) % 3)
    counts = [(one.n_contrasts, one.n_estimated_contrasts) for one in (vote, shuffled, weighted)]
    assert counts == [(1, 1), (0, 0), (0, 1)]
    assert len({str(one).split("\n\n")[1] for one in (vote, shuffled, weighted)}) == 3


def test_no_vacuous_bound_is_printed_as_a_number():
    found = certify(*load_soybean(), n_resamples=19)
    bounds = found.components[["davis_kahan", "wedin"]]
    assert bounds.max(axis=None) > 100
    assert str(found).split("\n\n")[-1].count("vacuous") == (bounds >= 1).sum().sum()
    assert "e+" not in str(found)


@pytest.mark.parametrize("operator", OPERATORS)
def test_the_spectrum_is_the_fitted_models(operator):
    model = DensityMatrixEmbedding(method="classic", operator=operator).fit(*load_soybean())
    found = certify(*load_soybean(), operator=operator, n_resamples=19)
    assert np.allclose(found.eigenvalues, model.eigenvalues_)
    assert found.n_components == model.n_components_
    assert np.isclose(found.gaps.sum(), found.eigenvalues[0])


def test_harmless_changes_leave_the_certificate_alone(vote):
    junk = pd.concat([VOTES, VOTES.head(5).map(lambda _: "junk")]), [*PARTY, *"abcde"]
    same = [
        certify(pl.from_pandas(VOTES), list(PARTY)),
        certify(VOTES, PARTY, sample_weight=np.full(435, 1200), groups=np.arange(435)),
        certify(*junk, sample_weight=np.arange(440) < 435),
        pickle.loads(pickle.dumps(vote)),
    ]
    for found in same:
        assert found.wedin == pytest.approx(vote.wedin)
        assert found.bootstrap == pytest.approx(vote.bootstrap, rel=0.1)


def test_counts_stand_for_their_rows():
    rows = VOTES.iloc[:, :3].fillna("?").assign(party=PARTY)
    table = rows.value_counts().reset_index()
    X, y, counts = table.iloc[:, :3], table["party"], table["count"]
    whole = certify(rows.iloc[:, :3], PARTY)
    counted = certify(X, y, sample_weight=counts, weight_type="frequency")
    assert counted.n_rows == 435 and counted.wedin == pytest.approx(whole.wedin)
    assert counted.bootstrap == pytest.approx(whole.bootstrap, rel=0.15)
    assert certify(X, y, sample_weight=counts, weight_type="sampling").wedin is None

    def radius(X, y, weights):
        model = DensityMatrixClassifier(method="classic", weight_type="frequency").fit(
            X, y, weights
        )
        found = bootstrap_model(model, X, y, sample_weight=weights, n_resamples=59)
        return found.categories["radius"].median()

    assert radius(X, y, counts) == pytest.approx(radius(rows.iloc[:, :3], PARTY, None), rel=0.25)


def test_threads_do_not_change_the_result():
    sample = block_model().sample(3000)
    first, second = (certify(*sample, n_resamples=19, n_jobs=jobs) for jobs in (1, 2))
    assert first.components.equals(second.components)


def test_more_confidence_costs_more(vote):
    surer = certify(VOTES, PARTY, confidence=0.99)
    assert surer.wedin > vote.wedin and surer.bootstrap > vote.bootstrap


@pytest.mark.parametrize("fraction", [0.3, 0.8])
@pytest.mark.parametrize(("operator", "r"), [("count", 2), ("count", 1), ("normalized", 1)])
def test_the_rows_needed_reach_the_target_without_much_waste(fraction, operator, r):
    population = block_model((4,) * 5, 5, 0.8, priors=(3, 1))
    options = {"operator": operator, "n_resamples": 19}
    pilot = certify(*population.sample(3000), r, **options)
    needed = pilot.rows_needed(target := fraction * pilot.wedin)
    reached = certify(*population.sample(needed, seed=1), r, **options).wedin
    assert 0.7 * target < reached < 1.3 * target
    assert pilot.rows_needed(2 * pilot.wedin) == 3000


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"sample_weight": 1.5 + np.arange(435) % 3}, "weighted"),
        ({"groups": np.arange(435) // 2}, "group"),
    ],
)
def test_bounds_are_withheld_with_the_reason(options, reason):
    found = certify(VOTES, PARTY, **options)
    assert found.wedin is found.davis_kahan is found.operator_bound is found.amplitude_bound is None
    assert reason in found.withheld and found.withheld in words(found)
    assert found.trusted_components == 0 and "wedin" not in found.components
    assert found.rows_needed(0.05) == found.rows_needed(0.05, guaranteed=False) > 435
    with pytest.raises(ValueError, match=reason):
        found.rows_needed(0.05, guaranteed=True)


AWKWARD = {
    "identical classes": (list("aabc") * 100, [0] * 200 + [1] * 200, 2),
    "zero gap": (list("ab") * 200, [0, 1] * 200, 1),
    "constant column": (["a"] * 400, [0, 1] * 200, None),
    "one class": (list("ab") * 200, [0] * 400, None),
    "more classes than levels": (list("aaaaabbbbbabababa") * 25, list(range(5)) * 85, None),
    "a class of one row": (list("ab") * 200, [0, 1] * 199 + [0, 2], None),
    "two rows": (["a", "b"], [0, 1], None),
    "all blank": ([None] * 400, [0, 1] * 200, None),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_tables_get_a_truthful_answer(case, operator):
    column, labels, r = AWKWARD[case]
    found = certify({"a": column, "b": column}, labels, r, operator=operator, n_resamples=39)
    assert not found.components.isna().any(axis=None)
    assert found.rows_needed(0.1) >= 2 and 0 <= found.bootstrap <= 1
    assert "nan" not in str(found).lower()
    if case == "one class":
        assert found.wedin < 0.2 and "only one class" in words(found)
    else:
        assert found.wedin >= 1 and found.bootstrap > 0.9 and found.rows_needed(0.1) == np.inf
        assert "Nothing about the map" in words(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"confidence": 95}, "confidence"),
        ({"confidence": 0.999, "n_resamples": 200}, "at least 999"),
        ({"n_components": 0}, "n_components"),
        ({"operator": "adaptive"}, "operator"),
        ({"tolerance": 2}, "tolerance"),
        ({"random_state": -1}, "random_state"),
        ({"groups": np.zeros(435)}, "only one group"),
        ({"sample_weight": -np.ones(435)}, "negative"),
        ({"y": PARTY[:9]}, "inconsistent"),
        ({"X": VOTES[:0], "y": []}, "no rows"),
        ({"X": VOTES[:1], "y": [0]}, "only one row"),
        ({"X": sparse.eye_array(435)}, "sparse"),
    ],
)
def test_bad_input_names_the_cause(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        certify(**{"X": VOTES, "y": PARTY, **options})


def test_a_column_of_amounts_is_named_and_binning_it_helps():
    table = VOTES.assign(amount=np.random.default_rng(0).integers(1000, size=435))
    raw = certify(table, PARTY)
    binned = certify(table, PARTY, categorical={"amount": False})
    assert "Many values of 'amount'" in words(raw) and "Many values" not in words(binned)
    assert binned.wedin < raw.wedin / 2 and binned.bootstrap < raw.bootstrap / 2


def test_users_text_stays_text():
    name, labels = "<img src=x onerror=alert(1)>", np.arange(200) % 2
    table = pd.DataFrame({name: np.where(labels, "<b>", "<i>"), name * 2: np.arange(200)})
    model = DensityMatrixClassifier(method="classic").fit(table, labels)
    for report in (certify(table, labels), bootstrap_model(model, table, labels, n_resamples=19)):
        shown, _ = DisplayFormatter().format(report)
        assert list(shown) == ["text/plain"] and "<img" in shown["text/plain"]


def test_memory_follows_the_counts_and_not_their_square():
    rng = np.random.default_rng(0)
    table = rng.integers(5000, size=(20_000, 4))
    labels = rng.integers(3, size=20_000)
    certify(table[:50], labels[:50], n_resamples=19)
    tracemalloc.start()
    certify(table, labels, n_resamples=19)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6  # 20,000² numbers would take 3,200 MB


@pytest.mark.parametrize("method", METHODS)
def test_regions_cover_the_populations_categories(method):
    population = block_model((4,) * 5, 4, 0.6)
    everyone = population.sample(30_000, seed=999)
    truth = DensityMatrixEmbedding(method=method).fit(*everyone).category_coordinates(everyone[0])
    in_ball, in_ellipse = [], []
    for seed in range(5):
        sample = population.sample(800, seed)
        model = DensityMatrixEmbedding(method=method).fit(*sample)
        found = bootstrap_model(model, *sample, n_resamples=39)
        places = found.categories.filter(like="z").to_numpy()
        ellipses = found.ellipses()
        misses = aligned(truth.filter(like="z").to_numpy(), places) - places
        in_ball.append(np.linalg.norm(misses, axis=1) <= found.categories["radius"])
        turned = (misses[:, :2] @ [1, 1j]) * np.exp(-1j * np.radians(ellipses["angle"].to_numpy()))
        reach = np.hypot(turned.real / ellipses["width"], turned.imag / ellipses["height"])
        in_ellipse.append(reach <= 0.5)
    least = 0.9 if method == "classic" else 0.85  # the adaptive fit is shrunk more than the truth
    assert least <= np.mean(in_ball) <= 0.99 and least <= np.mean(in_ellipse) <= 0.99


def test_axes_that_swap_freely_do_not_widen_the_regions():
    tied = BlockModel(np.full(3, 1 / 3), [0.1 + 0.7 * np.eye(3)] * 5).sample(3000)
    found = bootstrap_model(DensityMatrixEmbedding(method="classic").fit(*tied), *tied)
    assert certify(*tied, n_components=2, n_resamples=39).bootstrap > 0.9
    assert found.categories["radius"].max() < 0.1 * found.categories["z1"].abs().max()


@pytest.mark.parametrize("method", METHODS)
def test_copies_declared_as_groups_do_not_narrow_the_regions(method):
    table, labels = block_model((4,) * 4, 4, 0.4).sample(435)

    def typical_radius(rows, groups):
        X, y = table.iloc[rows], labels[rows]
        model = DensityMatrixEmbedding(method=method).fit(X, y, groups=rows)
        return (
            bootstrap_model(model, X, y, groups=groups, n_resamples=59)
            .categories["radius"]
            .median()
        )

    once, copies = np.arange(435), np.repeat(np.arange(435), 4)
    assert 0.75 < typical_radius(copies, copies) / typical_radius(once, None) < 1.4


@pytest.mark.parametrize("method", METHODS)
def test_a_weighted_model_is_left_as_it_was(method):
    weights = 500.0 * (np.arange(435) % 4)
    model = DensityMatrixClassifier(method=method, weight_type="sampling")
    before = model.fit(VOTES, PARTY, weights).predict_proba(VOTES)
    found = bootstrap_model(model, VOTES, PARTY, sample_weight=weights, n_resamples=19)
    assert found.changes.shape == (435,) and 0 < found.changes.mean() < 0.1
    assert np.array_equal(model.predict_proba(VOTES), before)
    with pytest.raises(ValueError, match="fitted on"):
        bootstrap_model(model, VOTES, PARTY)


def test_a_rare_class_shows_in_the_ranking_and_at_a_threshold():
    population = block_model((4,) * 8, 5, 0.2, priors=(55, 1))
    samples = [population.sample(4000, seed) for seed in range(5)]
    new = population.sample(2000, 9)[0]
    models = [DensityMatrixClassifier().fit(*sample) for sample in samples]
    tops = np.array([top_tenth(model.predict_proba(new)[:, 1]) for model in models])
    fresh = np.mean(~np.roll(tops, 1, axis=0)[tops]) / np.sqrt(2)  # both models are noisy
    plain, cut = (
        bootstrap_model(models[0], *samples[0], new=new, threshold=threshold, n_resamples=19)
        for threshold in (None, 0.03)
    )
    assert plain.changes.mean() < 0.005 < 0.02 < cut.changes.mean()
    assert 0.6 < plain.turnover / fresh < 1.6


def test_ellipses_in_any_plane():
    sample = block_model((4,) * 3, 3, 0.5).sample(500)
    model = DensityMatrixEmbedding(method="classic").fit(*sample)
    found = bootstrap_model(model, *sample, n_resamples=19)
    plain = found.ellipses((1, 2))
    turned = found.ellipses([[0, 0], [0, 1], [-1, 0]])
    assert np.allclose(turned[["y", "width", "height"]], plain[["x", "width", "height"]])
    assert np.allclose(turned["angle"], (plain["angle"] + 90) % 180)


def test_changes_match_refitting_by_hand():
    X, y = block_model((3,) * 4, 3, 0.5).sample(300)
    model = DensityMatrixClassifier(method="classic").fit(X, y)
    rng = np.random.default_rng(0)
    refits = [
        DensityMatrixClassifier(method="classic").fit(X.iloc[rows], y[rows]).predict(X[:80])
        for rows in rng.integers(300, size=(100, 300))
    ]
    by_hand = np.mean(refits != model.predict(X[:80]), axis=0)
    changes = bootstrap_model(model, X, y, new=X[:80], n_resamples=100).changes
    assert by_hand.max() > 0.3 and np.abs(changes - by_hand).max() < 0.2


@pytest.mark.parametrize("method", METHODS)
def test_streamed_and_sparse_models(method):
    streamed = DensityMatrixClassifier(method=method)
    for rows in (slice(200), slice(200, None)):
        streamed.partial_fit(VOTES[rows], PARTY[rows])
    assert 0 < bootstrap_model(streamed, VOTES, PARTY, n_resamples=19).changes.mean() < 0.1
    counts = sparse.csr_array(pd.get_dummies(VOTES, dtype=float).to_numpy())
    model = DensityMatrixClassifier(method=method).fit(counts, PARTY)
    found = bootstrap_model(model, counts, PARTY, n_resamples=19)
    assert 0 < found.changes.mean() < 0.1 and found.categories.empty and "0 of 0" in words(found)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_models_give_no_nan(case, method):
    column, labels, _ = AWKWARD[case]
    model = DensityMatrixClassifier(method=method).fit({"a": column}, labels)
    found = bootstrap_model(model, {"a": column}, labels, n_resamples=19)
    assert not found.categories.isna().any(axis=None) and not np.isnan(found.changes).any()
    assert "nan" not in str(found).lower()
    if model.n_components_ > 1:
        assert not found.ellipses().isna().any(axis=None)


def test_every_ticked_option_gets_a_region():
    ticks = np.random.default_rng(0).random((400, 3)) < 0.5
    table = {"travel": [", ".join(np.array(["Bus", "Bike", "Walk"])[row]) for row in ticks]}
    model = DensityMatrixEmbedding().fit(table, labels := ticks.sum(axis=1) > 1)
    found = bootstrap_model(model, table, labels, n_resamples=19).categories
    assert len(found) >= 6
    assert found.index.is_unique and np.isfinite(found["radius"]).all()


def test_a_rare_category_gets_no_region():
    table = VOTES.assign(rare=["x"] * 4 + ["y"] * 431)
    model = DensityMatrixEmbedding(method="classic").fit(table, PARTY)
    found = bootstrap_model(model, table, PARTY, n_resamples=19)
    assert found.categories.loc[("rare", "x"), "radius"] == np.inf and found.changes is None
    assert list(found.ellipses().loc["rare"].index) == ["y"]
    with pytest.raises(ValueError, match="two different axes"):
        found.ellipses((0, 2))


def test_the_wrong_model_or_rows_are_refused():
    model = DensityMatrixClassifier(method="classic")
    with pytest.raises(NotFittedError):
        bootstrap_model(model, VOTES, PARTY)
    with pytest.raises(TypeError, match="DataFrame"):
        bootstrap_model(VOTES, VOTES, PARTY)
    with pytest.raises(ValueError, match="fitted on"):
        bootstrap_model(model.fit(VOTES, PARTY), VOTES, PARTY[::-1])
    with pytest.raises(ValueError, match="no rows"):
        bootstrap_model(model, VOTES, PARTY, new=VOTES[:0])
