"""The two table estimators as scikit-learn citizens, and what they promise of their results."""

import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from catsphere import DensityMatrixClassifier, DensityMatrixEmbedding, datasets
from catsphere.classifier import fitting
from catsphere.datasets import block_model, load_car, load_vote

METHODS = ["adaptive", "classic"]
PUBLISHED = pd.read_csv(Path(__file__).parents[2] / "benchmarks" / "published.csv")


def expected_failures(estimator):
    failures = {
        "check_fit_score_takes_y": "It calls partial_fit after fit, which keeps no rows to go on.",
    }
    if estimator.method == "adaptive":
        cross_fitted = "fit_transform is cross-fitted, so that it does not leak the labels."
        failures["check_transformer_general"] = cross_fitted
        failures["check_transformer_data_not_an_array"] = cross_fitted
    return failures


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", [DensityMatrixClassifier, DensityMatrixEmbedding])
def test_scikit_learn_checks(kind, method):
    estimator = kind(method=method, weight_type="frequency")
    results = check_estimator(
        estimator, expected_failed_checks=expected_failures(estimator), on_fail=None
    )
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert not failed


@pytest.mark.parametrize("name", ["car", "vote", "soybean"])
def test_published_accuracies(name):
    table, labels = getattr(datasets, f"load_{name}")()
    common = labels.groupby(labels).transform("size") >= 10
    table, labels = table[common], labels[common]
    figures = PUBLISHED[PUBLISHED["table"] == name].set_index("split").drop(columns="table")
    assert figures.shape == (2, 3)
    for (seed, variant), figure in figures.stack().dropna().items():
        train, test, known, truth = train_test_split(
            table, labels, test_size=0.3, stratify=labels, random_state=seed
        )
        operator, rule = variant.split("_")
        model = DensityMatrixClassifier(method="classic", operator=operator, rule=rule)
        assert round(model.fit(train, known).score(test, truth), 6) == figure


@pytest.mark.parametrize("separation", [0.2, 0.6])
def test_the_default_is_close_to_the_bayes_rule(separation):
    population = block_model(separation=separation, seed=1)
    model = DensityMatrixClassifier().fit(*population.sample(3500))
    table, labels = population.sample(10_000, seed=1)
    best = np.mean(population.posterior(table).argmax(axis=1) == labels)
    assert model.score(table, labels) > best - 0.01


def test_a_long_table_is_searched_on_a_sample_and_still_finds_exclusive_or():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(4, size=(170_000, 5)), columns=list("abcde"))
    chance = np.where((table["a"] + table["b"]) % 2, 0.2, 0.02)
    labels = rng.random(len(table)) < chance
    model = DensityMatrixClassifier().fit(table[:160_000], labels[:160_000])
    ours = log_loss(labels[160_000:], model.predict_proba(table[160_000:]))
    assert ours < log_loss(labels[160_000:], chance[160_000:]) + 0.002
    assert model.importances_.index[0] == "a & b"


def test_a_parity_of_three_columns_is_found_among_ten():
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(1500, 10)))
    labels = table[2] ^ table[5] ^ table[9]
    model = DensityMatrixClassifier().fit(table[:1000], labels[:1000])
    assert model.score(table[1000:], labels[1000:]) == 1
    assert model.importances_.index[0] == "2 & 5 & 9"


@pytest.mark.parametrize("rows", [slice(400), slice(5, None)])
def test_a_strong_column_keeps_its_importance_from_its_tuples(rows):
    votes, party = load_vote()
    importances = DensityMatrixClassifier().fit(votes[rows], party[rows]).importances_
    assert importances.index[0] == "physician-fee-freeze"
    assert importances.iloc[0] > 1.5 * importances.iloc[1]


@pytest.mark.parametrize("method", METHODS)
def test_the_ml_rule_favours_a_rare_class(method):
    population = block_model(separation=0.3, priors=(19, 1))
    model = DensityMatrixClassifier(method=method).fit(*population.sample(4000))
    table, labels = population.sample(4000, seed=1)
    usual = balanced_accuracy_score(labels, model.predict(table))
    assert balanced_accuracy_score(labels, model.set_params(rule="ml").predict(table)) > usual + 0.1


@pytest.mark.parametrize("method", METHODS)
def test_explanations_add_up_to_the_scores(method):
    cars, rating = load_car()
    model = DensityMatrixClassifier(method=method).fit(cars[::2], rating[::2])
    parts = model.explain(cars[1::40])
    assert_allclose(parts.groupby("row").sum(), model.class_scores(cars[1::40]), atol=1e-9)
    assert any(" & " in term for _, term in parts.index) == (method == "adaptive")
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert 0.9 < model.eigenvalues_.sum() < 1 + 1e-9
    assert len(model.eigenvalues_) <= 4


@pytest.mark.parametrize("method", METHODS)
def test_row_order_and_threads_do_not_change_the_model(method):
    votes, party = load_vote()
    order = np.random.default_rng(0).permutation(len(votes))
    one = DensityMatrixClassifier(method=method, n_jobs=1).fit(votes, party)
    two = DensityMatrixClassifier(method=method, n_jobs=2).fit(votes.iloc[order], party.iloc[order])
    assert_allclose(one.predict_proba(votes), two.predict_proba(votes), atol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 3, 8])
def test_compression_changes_at_most_one_prediction_in_a_thousand(n_classes):
    population = block_model((12,) * 8, 6, 0.4, (1,) * n_classes)
    train = population.sample(40_000)
    table, _ = population.sample(4_000, seed=1)
    auto, exact = (
        DensityMatrixClassifier(method="classic", kde=kde).fit(*train) for kde in ("auto", "exact")
    )
    assert type(auto.density_.kernels) is not type(exact.density_.kernels) or n_classes == 8
    assert np.mean(auto.predict(table) != exact.predict(table)) <= 0.001


def test_pipelines_grid_search_and_named_output():
    votes, party = load_vote()
    pipeline = make_pipeline(DensityMatrixEmbedding(), LogisticRegression())
    grid = {"densitymatrixembedding__method": METHODS}
    search = GridSearchCV(pipeline.set_output(transform="pandas"), grid, cv=3).fit(votes, party)
    assert search.best_params_ == {"densitymatrixembedding__method": "adaptive"}
    step = search.best_estimator_[0]
    assert step.feature_names_in_.tolist() == votes.columns.tolist()
    points = step.transform(votes[5:8])
    assert (points.columns.tolist(), points.index.tolist()) == (["z0"], [5, 6, 7])


@pytest.mark.parametrize("method", METHODS)
def test_texts_are_classified_and_explained(method):
    texts = ["my card is lost", "card lost again", "the rate is high", "what is the rate"] * 8
    labels = ["card", "card", "rate", "rate"] * 8
    pipeline = make_pipeline(CountVectorizer(), DensityMatrixClassifier(method=method))
    assert pipeline.fit(texts, labels).predict(["lost it", "high rate"]).tolist() == labels[1:3]
    assert np.isfinite(pipeline.predict_proba([""])).all()
    words, model = pipeline
    parts = model.explain(words.transform(["lost card"]), words.get_feature_names_out())
    assert {term for _, term in parts.index} == {"(baseline)", "lost", "card"}


def vote_chances(_=None):
    votes, party = load_vote()
    return DensityMatrixClassifier().fit(votes, party).predict_proba(votes)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_fork_and_joblib_agree():
    expected = vote_chances()
    with ThreadPoolExecutor(3) as threads:
        results = list(threads.map(vote_chances, range(3)))
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(1) as pool:
            results.append(pool.apply_async(vote_chances).get(timeout=120))
    votes, party = load_vote()
    jobs = [joblib.delayed(DensityMatrixClassifier().fit)(votes, party)]
    results.append(joblib.Parallel(2)(jobs)[0].predict_proba(votes))
    for result in results:
        assert_array_equal(result, expected)


def test_an_interrupted_fit_leaves_the_model(monkeypatch):
    votes, party = load_vote()
    model = DensityMatrixClassifier().fit(votes, party)
    before = pickle.dumps(model)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "count_blocks", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(votes[:100], party[:100])
    assert pickle.dumps(model) == before


def test_importing_loads_nothing_optional():
    names = ["matplotlib", "ipywidgets", "dask", "nbdev", "fastcore", "polars"]
    script = f"import sys, catsphere; print([name for name in {names} if name in sys.modules])"
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root).strip() == b"[]"
