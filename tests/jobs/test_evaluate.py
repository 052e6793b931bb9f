"""Scores and sentences are those of the given model, its rule and the given rows."""

import re

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from scipy.special import expit
from sklearn import metrics
from sklearn.model_selection import RepeatedKFold, TimeSeriesSplit

from catsphere import DensityMatrixClassifier, load, save
from catsphere.datasets import load_youth_risk
from catsphere.jobs import (
    apply_model,
    classify,
    evaluate,
    held_out_predictions,
    held_out_scores,
    validation,
)
from catsphere.output import write_report
from catsphere.schema.targets import Targets


def loans(n_rows=800, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"debt": rng.normal(size=n_rows).round(2)})
    X["region"] = rng.choice(["north", "south", "west"], n_rows)
    bad = rng.random(n_rows) < expit(1.5 * X["debt"] - 2)
    return X, pd.Series(np.where(bad, "bad", "good"), name="y")


@pytest.fixture(scope="module")
def model():
    return DensityMatrixClassifier().fit(*loans())


def percents(sentence):
    return [float(number) / 100 for number in re.findall(r"([\d.]+)%", sentence)]


def about(result, *words):
    """The one finding that has all these words."""
    (sentence,) = [one for one in result.findings if all(word in one for word in words)]
    return sentence


@pytest.mark.parametrize("rule", [{}, {"threshold": 0.1}, {"rule": "ml"}])
@pytest.mark.parametrize("weighted", [False, True])
def test_scores_are_those_of_the_rule_in_use(rule, weighted):
    model, (X, y) = DensityMatrixClassifier(**rule).fit(*loans()), loans(500, 1)
    w = np.random.default_rng(0).uniform(0.2, 3, len(y)) if weighted else None
    said, chances = model.predict(X), model.predict_proba(X)
    wanted = {
        "accuracy": metrics.accuracy_score(y, said, sample_weight=w),
        "balanced accuracy": metrics.balanced_accuracy_score(y, said, sample_weight=w),
        "log-loss": metrics.log_loss(y, chances, sample_weight=w),
        "AUC": metrics.roc_auc_score(y == "bad", chances[:, 0], sample_weight=w),
        "precision": metrics.precision_score(y == "bad", said == "bad", sample_weight=w),
        "recall": metrics.recall_score(y == "bad", said == "bad", sample_weight=w),
    }
    result = evaluate(model, X, y, sample_weight=w)
    scores = result.tables["Scores"]
    assert scores["model"].to_dict() == pytest.approx(wanted)
    assert (scores["low"] < scores["model"]).all() and (scores["model"] < scores["high"]).all()
    assert (result.results["prediction"] == said).all()
    classes = result.tables["Each outcome"]
    assert np.allclose(
        classes["recall"], metrics.recall_score(y, said, average=None, sample_weight=w)
    )


def test_a_report_on_flipped_labels_scores_that_model(model, tmp_path):
    X, y = loans(500, 1)
    flipped = y.map({"bad": "good", "good": "bad"})
    write_report(model, X, flipped, tmp_path / "r.html")
    soup = BeautifulSoup((tmp_path / "r.html").read_text(encoding="utf-8"), "html.parser")
    auc = metrics.roc_auc_score(flipped == "bad", model.predict_proba(X)[:, 0])
    assert auc < 0.25
    assert float(soup.find("td", string="AUC").find_next("td").text) == pytest.approx(auc, abs=1e-3)
    assert "Do not act" in soup.find(class_="advice").text


def test_only_the_training_rows_are_cross_validated(model):
    X, y = loans()
    order = np.random.default_rng(0).permutation(len(y))
    own = evaluate(model, X.iloc[order], y.iloc[order]).results["p(bad)"]
    assert np.allclose(own, held_out_predictions(X.iloc[order], y.iloc[order])["bad"], atol=1e-6)
    part = evaluate(model, X[1:], y[1:]).results["p(bad)"]
    assert np.allclose(part, model.predict_proba(X[1:])[:, 0], atol=1e-6)
    applied = apply_model(model, X.assign(y=y), target="y")
    assert (applied.results["prediction"] == model.predict(X)).all()
    assert any("flatter" in caution for caution in applied.cautions)


def test_a_splitter_is_obeyed(model):
    X, y = loans()
    result = evaluate(model, X, y, folds=(splitter := TimeSeriesSplit(3)))
    assert result.results[:200].isna().all(axis=None) and result.results[200:].notna().all(
        axis=None
    )
    assert result.tables["Each outcome"]["rows"].sum() == 600
    *_, (_, last) = splitter.split(X)
    changed = y.mask(y.index.isin(last), "bad")  # later labels reach no earlier prediction
    before, after = (held_out_predictions(X, one, folds=splitter)["bad"] for one in (y, changed))
    assert np.allclose(before[200:], after[200:], atol=1e-6)


def test_repeated_folds_do_not_narrow_the_intervals(model):
    once, thrice = (
        evaluate(model, *loans(), folds=RepeatedKFold(n_splits=2, n_repeats=n, random_state=0))
        .tables["Scores"]
        .eval("high - low")["accuracy"]
        for n in (1, 3)
    )
    assert thrice > 0.85 * once


def test_a_threshold_is_in_every_score_and_in_the_saved_model(tmp_path):
    survey = load_youth_risk()[:1500][["hispanic", "race", "age", "gender"]]
    result = classify(survey, "hispanic", threshold=0.1)
    known = survey["hispanic"].notna()
    right = (result.results["prediction"][known] == survey["hispanic"][known]).mean()
    assert result.tables["Scores"].loc["accuracy", "model"] == pytest.approx(right)
    assert percents(result.findings[0])[0] == pytest.approx(right, abs=0.005)
    save(result.model, tmp_path / "m")
    found = apply_model(again := load(tmp_path / "m"), survey).results
    assert (found["prediction"] == "hispanic").equals(found["p(hispanic)"] >= 0.1)
    assert (found["prediction"] == again.predict(survey)).all()
    strict = apply_model(again, survey, threshold=0.9).results
    assert (strict["prediction"] == "hispanic").equals(found["p(hispanic)"] >= 0.9)
    assert again.threshold == 0.1


def test_a_class_that_is_never_predicted_has_no_recall_and_a_suggestion():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.choice(["p", "q"], 2000)})
    table["y"] = np.where(rng.random(2000) < np.where(table["a"] == "p", 0.12, 0.02), "yes", "no")
    result = classify(table, "y")
    assert set(result.results["prediction"]) == {"no"}
    assert result.tables["Scores"].loc["recall", "model"] == 0
    assert np.isnan(result.tables["Each outcome"].loc["yes", "precision"])
    assert not any("threshold" in finding for finding in result.findings)
    (suggestion,) = [one for one in result.advice if "threshold" in one]
    assert "suggestion" in suggestion
    suggested = float(re.search(r"of (0\.\d+)", suggestion)[1])
    assert suggested == pytest.approx(np.mean(table["y"] == "yes"), abs=0.001)


@pytest.mark.parametrize(
    ("size", "spread", "prior"), [(1, 0, -1), (1, 1, -1), (8, 0, -1), (1, 0, -3.5)]
)
def test_intervals_cover_with_weights_units_and_a_rare_class(size, spread, prior):
    rng = np.random.default_rng(0)

    def scores(n_rows):
        units = np.arange(n_rows) // size
        chance = expit(prior + 1.5 * rng.normal(size=n_rows)[units])
        labels = (rng.random(n_rows)[units] < chance).astype(int)
        targets = Targets(np.arange(2), labels, rng.lognormal(0, spread, n_rows), units)
        both = np.column_stack([1 - chance, chance])
        lines = validation.tabulate(targets, np.arange(n_rows), both, np.array([90.0, 10.0]), 0.2)
        return validation.score_table(lines)

    truth = scores(200_000)["model"]
    covered = [truth.between(one["low"], one["high"]) for one in map(scores, [480] * 60)]
    assert np.mean(covered) > 0.92 and np.mean(covered, axis=0).min() > 0.85


def test_counts_are_judged_as_their_rows(model):
    X, y = loans(60, 1)
    counts = np.arange(60) % 4 + 1
    rows = X.index.repeat(counts)
    with pytest.raises(ValueError, match="weight_type"):
        evaluate(model, X, y, sample_weight=counts)
    counted = evaluate(model, X, y, sample_weight=counts, weight_type="frequency")
    assert np.allclose(
        counted.tables["Scores"],
        evaluate(model, X.loc[rows], y[rows]).tables["Scores"],
        equal_nan=True,
    )


def test_subgroups_show_where_the_model_fails(model):
    X, y = loans(1500, 1)
    y = y.mask(X["region"] == "west", y.map({"bad": "good", "good": "bad"}))
    result = evaluate(model, X, y, by="region")
    table = result.tables["Scores by subgroup"]
    wanted = (y == model.predict(X)).groupby(X["region"]).mean()
    assert table["accuracy"].to_dict() == pytest.approx(wanted.to_dict())
    assert table.loc["west", "AUC"] < 0.3 < 0.7 < table.loc["north", "AUC"]
    assert percents(about(result, "'west'"))[0] == pytest.approx(wanted["west"], abs=0.005)
    ranges = evaluate(model, X, y, by=X["debt"].to_numpy()).tables["Scores by subgroup"]
    assert len(ranges) <= 12 and ranges["rows"].sum() == 1500
    alone = evaluate(model, X, y, by=["all"] * 1500).tables["Scores by subgroup"]
    assert alone["rows"].tolist() == [1500]
    with pytest.raises(ValueError, match="`by`"):
        evaluate(model, X, y, by=[f"user{at}@example.org" for at in range(1500)])


def test_calibration_and_drift_are_named_only_when_they_are_off(model):
    X, y = loans(1500, 1)
    steady = evaluate(model, X, y)
    assert not steady.tables["Changes since training"]["drifted"].any() and not steady.cautions
    assert not any("are off" in finding for finding in steady.findings)
    moved = evaluate(model, X.assign(debt=X["debt"] + 1.5), y)
    assert moved.tables["Changes since training"]["drifted"].to_dict() == {
        "debt": True,
        "region": False,
    }
    expected = moved.results["p(bad)"].mean()
    assert percents(about(moved, "are off")) == pytest.approx(
        [expected, (y == "bad").mean()], abs=0.005
    )


def test_a_column_that_arrives_blank_is_named():
    X, y = loans()
    model = DensityMatrixClassifier().fit(X.assign(debt=X["debt"].mask(X.index < 80)), y)
    result = apply_model(model, loans(300, 1)[0].assign(debt=None))
    assert any("'debt'" in caution for caution in result.cautions)


def test_an_unknown_class_counts_as_a_miss(model):
    X, y = loans(300, 1)
    result = evaluate(model, X, y.replace("bad", "default"))
    assert "'default'" in result.cautions[0]
    right = ((y == "good") & (model.predict(X) == "good")).mean()
    assert result.tables["Scores"].loc["accuracy", "model"] == pytest.approx(right)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda y: y[:-1], "lengths"),
        (lambda y: y.mask(y.index == 4), "row 4"),
        (lambda y: "y", "text"),
    ],
)
def test_faulty_labels_are_refused(model, change, cause):
    X, y = loans(50, 1)
    with pytest.raises(ValueError, match=cause):
        evaluate(model, X, change(y))


def patients():
    rng = np.random.default_rng(0)
    grave = rng.random(4000) < 0.4
    treated = rng.random(4000) < np.where(grave, 0.85, 0.15)
    died = rng.random(4000) < np.where(grave, 0.7, 0.15) - 0.12 * treated
    table = pd.DataFrame({"grave": grave, "treated": treated}).replace({True: "yes", False: "no"})
    return table.astype(str).assign(y=np.where(died, "died", "lived"))


@pytest.mark.parametrize(("method", "verb"), [("adaptive", "lowers"), ("classic", "not adjusted")])
def test_the_plain_rate_stands_beside_the_adjusted_effect(method, verb):
    result = classify(table := patients(), "y", method=method)
    plain = (table["y"] == "died").groupby(table["treated"]).mean()
    assert plain["yes"] > plain["no"] + 0.2
    for answer in ("no", "yes"):
        sentence = about(result, f"'treated' is '{answer}'", "plain")
        assert percents(sentence)[0] == pytest.approx(plain[answer], abs=0.005)
    assert verb in sentence
    assert ("percentage points" in sentence) == (method == "adaptive")


def test_headlines_follow_size_and_evidence():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"plan": rng.choice(["a", "b"], 4000), "club": "none"})
    table["y"] = np.where(
        rng.random(4000) < np.where(table["plan"] == "a", 0.7, 0.3), "left", "stayed"
    )
    table.loc[:39, ["club", "y"]] = "gold", "sued"
    table.loc[40:43, ["club", "y"]] = "tiny", "left"
    headlines = [one for one in classify(table, "y").findings if "plain" in one]
    assert len(headlines) >= 2 and all("'plan'" in one for one in headlines)


def test_an_ordered_outcome_keeps_its_order_and_has_one_effect_an_answer():
    rng, order = np.random.default_rng(0), ["poor", "fair", "good", "great"]
    table = pd.DataFrame({"wait": rng.choice(["long", "short"], 1200)})
    table["spent"] = (100 + 30 * (table["wait"] == "short") + 20 * rng.normal(size=1200)).round()
    table["y"] = pd.qcut(table["spent"], 4, order).astype(str)
    result = classify(table, "y", drop=["spent"], ordered=order)
    assert [*result.tables["Each outcome"].index] == order
    assert [*result.results][1:] == [f"p({name})" for name in order]
    assert len(result.tables["What each answer does"]) == 2
    assert "raises" in about(result, "'short'")
    with pytest.raises(ValueError, match="great"):
        classify(table, "y", ordered=order[:3])
    with pytest.raises(ValueError, match="ordered"):
        classify(table, "spent", drop=["y"])
    amounts = classify(table, "spent", drop=["y"], ordered=True)
    mean = table["spent"][table["wait"] == "short"].mean()
    assert float(re.search(r"'spent' is ([\d.]+)", about(amounts, "'short'"))[1]) == pytest.approx(
        mean, abs=0.5
    )
    assert (
        evaluate(amounts.model, table[:300], table["spent"][:300])
        .tables["Scores"]
        .loc["accuracy", "model"]
        > 0.2
    )


def test_a_mistyped_label_takes_neither_the_threshold_nor_the_log_loss():
    X, y = loans()
    y[0] = "good."
    scores = held_out_scores(X, y)
    assert scores.attrs["class"] == "bad"
    assert scores["model"]["log-loss"] < scores["baseline"]["log-loss"] - 0.05
    assert (classify(X.assign(y=y), "y", threshold=0.2).results["prediction"] == "bad").mean() > 0.2


def test_given_predictions_are_scored_without_fitting():
    X, y = loans()
    perfect = pd.get_dummies(y).astype(float)
    assert held_out_scores(X, y, predictions=perfect).loc["accuracy", "model"] == 1


def test_other_kinds_of_table(model):
    import polars as pl
    from scipy import sparse

    X, y = loans(300, 1)
    wanted = evaluate(model, X, y, by="region").tables["Scores by subgroup"]
    found = evaluate(model, pl.from_pandas(X), pl.Series(y), by="region").tables[
        "Scores by subgroup"
    ]
    pd.testing.assert_frame_equal(found, wanted)
    for rows in (
        X.to_numpy(),
        sparse.csr_array(np.column_stack([X["debt"] > 0.5, X["debt"] < 1]) * 1.0),
    ):
        other = DensityMatrixClassifier().fit(rows[:200], y[:200])
        scores = evaluate(other, rows[200:], y[200:]).tables["Scores"]
        assert scores.loc["accuracy", "model"] == pytest.approx(other.score(rows[200:], y[200:]))
        assert evaluate(other, rows[:200], y[:200]).results.notna().all(axis=None)


def test_a_class_that_a_stream_only_reserved_is_not_the_rarest():
    X, y = loans(300)
    model = DensityMatrixClassifier().partial_fit(X, y, classes=["bad", "good", "other"])
    assert set(apply_model(model, X, threshold=0.001).results["prediction"]) == {"bad"}
    assert [*evaluate(model, X, y).tables["Each outcome"].index] == ["bad", "good"]
