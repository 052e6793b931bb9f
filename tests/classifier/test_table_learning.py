"""What the default classifier makes of weights, copies, words, ticks, numbers and noise."""

from itertools import product

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss, roc_auc_score

from catsphere import DensityMatrixClassifier, load, save
from catsphere.datasets import block_model, load_soybean, load_vote
from catsphere.jobs import drivers, effects, held_out_scores


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def fit(*arguments, weight_type="auto", **options):
    return DensityMatrixClassifier(weight_type=weight_type).fit(*arguments, **options)


def titanic():
    """The passengers and crew of the Titanic, as R's `datasets` counts them."""
    cells = product(
        ["No", "Yes"], ["Child", "Adult"], ["Male", "Female"], ["1st", "2nd", "3rd", "Crew"]
    )
    counts = [0, 0, 35, 0, 0, 0, 17, 0, 118, 154, 387, 670, 4, 13, 89, 3]
    counts += [5, 11, 13, 0, 1, 13, 14, 0, 57, 14, 75, 192, 140, 80, 76, 20]
    table = pd.DataFrame(cells, columns=["Survived", "Age", "Sex", "Class"])
    return table, table.pop("Survived"), np.array(counts)


def test_counts_give_the_model_of_the_expanded_rows():
    table, survived, counts = titanic()
    rows = table.index.repeat(counts)
    lady = {"Age": "Adult", "Sex": "Female", "Class": "1st"}
    counted = fit(table, survived, counts, weight_type="frequency")
    expanded = fit(table.loc[rows], survived[rows])
    assert_allclose(counted.predict_proba(table), expanded.predict_proba(table), atol=1e-6)
    assert counted.predict_proba(lady)[0, 1] > 0.93
    assert fit(table, survived, counts, weight_type="sampling").predict_proba(lady)[0, 1] < 0.8
    for columns in (table, table.drop(columns="Age")):
        with pytest.raises(ValueError, match="weight_type"):
            fit(columns, survived, counts)
        scores = held_out_scores(columns, survived, counted, sample_weight=counts)
        assert scores.loc["accuracy", "model"] > 0.77
    with pytest.raises(ValueError, match="whole numbers"):
        fit(table, survived, counts + 0.5, weight_type="frequency")


@pytest.mark.parametrize("digits", [0, 2])
def test_survey_weights_in_the_thousands_make_a_row_one_observation(rng, digits):
    table = pd.DataFrame(rng.integers(4, size=(400, 9)))
    coins = rng.integers(2, size=400)
    model = fit(table, coins, rng.uniform(1000, 5000, 400).round(digits), weight_type="sampling")
    assert model.embedding_.totals.sum() < 400
    found = model.predict_proba(table.apply(rng.permutation))
    assert np.abs(found - model.class_prior_).mean() < 0.05


@pytest.mark.parametrize(("n_columns", "times"), [(12, 2), (5, 2), (8, 3)])
def test_pasted_noise_is_still_noise(rng, n_columns, times):
    table = pd.DataFrame(rng.integers(4, size=(400, n_columns)))
    coins = rng.integers(2, size=400)
    pasted, labels = pd.concat([table] * times), np.tile(coins, times)
    assert held_out_scores(pasted, labels, folds=3).loc["accuracy", "model"] < 0.58
    model = fit(pasted, labels)
    found = model.predict_proba(table.apply(rng.permutation))
    assert np.abs(found - model.class_prior_).mean() < 0.05
    assert drivers(model).empty


def comments(rng, n_rows):
    filler = [
        "the",
        "of",
        "my",
        "was",
        "it",
        "we",
        "they",
        "and",
        "to",
        "very",
        "then",
        "shop",
        "order",
        "day",
        "call",
        "staff",
    ]
    happy = rng.random(n_rows) < 0.5
    cues = np.where(
        happy, rng.choice(["great", "lovely"], n_rows), rng.choice(["awful", "rude"], n_rows)
    )
    texts = [" ".join(rng.permutation([*rng.choice(filler, 7), cue])) for cue in cues]
    return pd.DataFrame({"comment": texts, "shop": rng.choice(list("abc"), n_rows)}), happy


def test_the_words_of_a_column_of_sentences_are_used_and_named(rng, tmp_path):
    (table, happy), (new, truth) = comments(rng, 500), comments(rng, 200)
    table.loc[0, "comment"] += " Zebedee"
    save(model := fit(table, happy), tmp_path / "words.catsphere")
    assert roc_auc_score(truth, load(tmp_path / "words.catsphere").predict_proba(new)[:, 1]) > 0.99
    assert list(drivers(model).index) == ["comment"]
    assert "zebedee" not in model.embedding_.reader.vocabularies["comment"]
    parts = model.explain(new[:5])
    assert_allclose(parts.groupby("row").sum(), model.class_scores(new[:5]), atol=1e-9)
    assert parts.loc[0].index[1] in {
        f"comment: {cue}" for cue in ("great", "lovely", "awful", "rude")
    }
    assert "comment" not in drivers(fit(table, rng.permutation(happy)))
    with pytest.raises(ValueError, match=r"lacks columns.*comment"):
        model.predict(new[["shop"]])


def test_each_ticked_option_is_an_answer(rng):
    options = np.array(["Bus", "Bike", "Walk", "Car", "Train", "Tram", "Taxi", "Ferry"])
    ticks = rng.random((600, 8)) < 0.4
    table = pd.DataFrame({"travel": [", ".join(options[row]) for row in ticks]})
    model = fit(table[:300], ticks[:300, 1])
    assert model.score(table[300:], ticks[300:, 1]) == 1
    assert effects(model).loc[("travel", "Bike"), "direction"] != "unclear"


def slanted(rng, n_rows):
    length = rng.normal(30, 5, n_rows)
    table = pd.DataFrame({"length": length, "width": length + rng.normal(0, 1, n_rows)})
    return table, (table["width"] - length + rng.normal(0, 0.2, n_rows) > 0).to_numpy()


@pytest.mark.parametrize("route", ["plain", "weights", "groups", "stream", "dask"])
def test_a_slanted_boundary_is_found_on_every_route(rng, route):
    (table, labels), (new, truth) = slanted(rng, 300), slanted(rng, 1000)
    model = DensityMatrixClassifier()
    if route == "stream":
        for rows in (slice(200), slice(200, 250), slice(250, None)):
            model.partial_fit(table[rows], labels[rows])
    elif route == "dask":
        model.fit(dd.from_pandas(table.assign(y=labels), 3), "y")
    else:
        weights = rng.uniform(1, 3, 300) if route == "weights" else None
        model.fit(table, labels, weights, np.arange(300) // 3 if route == "groups" else None)
    assert log_loss(truth, model.predict_proba(new)) < 0.25
    assert_allclose(
        model.explain(new[:9]).groupby("row").sum(), model.class_scores(new[:9]), atol=1e-9
    )


def test_the_order_of_the_columns_does_not_matter(rng):
    table, labels = block_model((5,) * 6, 3, 0.4).sample(300)
    one, other = (
        fit(columns, labels).predict_proba(table) for columns in (table, table.iloc[:, ::-1])
    )
    assert np.abs(one - other).max() < 0.03


def test_the_eigenvalues_are_those_of_the_axes():
    table, labels = block_model((5,) * 6, 4, 0.5, (3, 2, 1, 1)).sample(800)
    model = fit(table, labels)
    covariance = np.cov(model.transform(table).T, bias=True)
    assert_allclose(covariance / (1 + np.trace(covariance)), np.diag(model.eigenvalues_), atol=1e-9)
    assert_allclose(model.transform(table).mean(axis=0), model.average_point_, atol=1e-9)


def test_two_classes_have_one_scale():
    votes, party = load_vote()
    model = fit(votes, party)
    assert_allclose(model.transform(votes)[:, 0], model.class_scores(votes)[:, 1], atol=1e-9)


@pytest.mark.parametrize("method", ["adaptive", "classic"])
def test_shuffled_labels_have_no_drivers(rng, method):
    votes, party = load_vote()
    models = [
        DensityMatrixClassifier(method=method).fit(votes, rng.permutation(party)) for _ in range(20)
    ]
    assert sum(not drivers(model).empty or model.n_informative_ > 0 for model in models) <= 1
    assert "physician-fee-freeze" in drivers(
        DensityMatrixClassifier(method=method).fit(votes, party)
    )


def test_shuffled_labels_of_many_small_classes_give_no_axis(rng):
    plants, disease = load_soybean()
    assert fit(plants, rng.permutation(disease)).n_informative_ == 0


@pytest.mark.parametrize("n_waves", [1, 3])
def test_sets_cover_as_stated(n_waves):
    population = block_model((5,) * 6, 4, 0.35, (3, 2, 1))
    table, labels = population.sample(1500)
    new, truth = population.sample(4000, seed=1)
    waves = np.arange(1500).repeat(n_waves)
    sets = fit(table.iloc[waves], labels[waves], groups=waves).predict_set(new, confidence=0.9)
    assert sets.any(axis=1).all()
    assert 0.88 < sets[np.arange(4000), truth].mean() < 0.93


def test_an_interval_is_wider_for_a_rare_answer(rng):
    town = np.where(np.arange(2000) < 12, "small", rng.choice(["north", "south"], 2000))
    labels = rng.random(2000) < np.where(town == "north", 0.7, 0.3)
    low, high = fit({"town": town}, labels).predict_interval({"town": ["north", "small"]})
    assert low[0, 1] < 0.7 < high[0, 1]
    assert high[1, 1] - low[1, 1] > 3 * (high[0, 1] - low[0, 1])


def test_the_classic_method_says_what_it_lacks():
    votes, party = load_vote()
    model = DensityMatrixClassifier(method="classic").fit(votes, party)
    for method in (model.predict_set, model.predict_interval):
        with pytest.raises(ValueError, match="adaptive"):
            method(votes)
    with pytest.warns(UserWarning, match="operator='normalized' has no effect"):
        DensityMatrixClassifier(operator="normalized").fit(votes, party)


def test_dask_labels_are_paired_by_partition_or_refused():
    votes, party = load_vote()
    parts = [votes[start : start + 145].reset_index(drop=True) for start in (0, 145, 290)]
    frame = dd.from_map(pd.DataFrame.copy, parts)
    labels = pd.concat(
        [party[start : start + 145].reset_index(drop=True) for start in (0, 145, 290)]
    )
    with pytest.raises(ValueError, match="3 partitions and y has 1"):
        fit(frame, dd.from_pandas(labels, 1, sort=False))
    alike = dd.from_map(pd.Series.copy, [labels[start : start + 145] for start in (0, 145, 290)])
    assert_allclose(
        fit(frame, alike).predict_proba(votes), fit(votes, party).predict_proba(votes), atol=1e-6
    )


def test_dask_labels_from_the_same_parquet_files(tmp_path):
    votes, party = load_vote()
    for number, start in enumerate(range(0, 435, 50)):
        votes.assign(y=party)[start : start + 50].to_parquet(
            tmp_path / f"{number}.parquet", index=False
        )
    frame = dd.read_parquet(tmp_path)
    spread = fit(frame.drop(columns="y"), frame["y"])
    whole = fit(votes, party)
    assert_allclose(spread.predict_proba(votes), whole.predict_proba(votes), atol=1e-6)


def test_effects_list_a_rating_in_its_order(rng):
    rating = rng.integers(11, size=600)
    model = fit({"rating": rating}, rng.random(600) < rating / 10)
    assert list(effects(model).loc["rating"].index) == [str(point) for point in range(11)]
