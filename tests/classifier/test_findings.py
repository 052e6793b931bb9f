"""Drivers and effects: given the other columns, and under survey designs."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit

from catsphere import DensityMatrixClassifier, load, save
from catsphere.classifier.anova import Design, sandwich
from catsphere.classifier.explain import drivers, effects
from catsphere.datasets import load_car
from catsphere.schema.targets import Targets

SAVED = Path(__file__).parents[1] / "saved"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def fit(table, labels, weights=None, groups=None, **parameters):
    return DensityMatrixClassifier(n_jobs=1, **parameters).fit(table, labels, weights, groups)


def coins(rng, n_rows, *names):
    return pd.DataFrame(rng.random((n_rows, len(names))) < 0.5, columns=names)


def draw(rng, log_odds):
    return rng.logistic(size=len(log_odds)) < np.asarray(log_odds)


def test_leaving_regressors_out_agrees_with_least_squares(rng):
    regressors = rng.normal(size=(5, 200)) + rng.normal(size=200)
    weights, outcome = rng.uniform(0.2, 3, 200), rng.normal(size=200)
    design, root = Design(regressors.astype(np.float32), weights), np.sqrt(weights)
    expected = np.linalg.lstsq((regressors[:3] * root).T, outcome * root)[0]
    loadings = design.combine(design.inverse_without([0, 1], [3, 4]))
    assert_allclose(loadings @ (weights * outcome), expected[:2], atol=1e-4)


def test_the_variance_of_a_mean_of_equal_groups_is_that_of_their_means(rng):
    groups = np.arange(10).repeat(20)
    outcome = rng.normal(size=10)[groups] + rng.normal(size=200)
    rows = Targets(np.arange(1), np.zeros(200, int), np.ones(200), groups)
    mean, variance, freedom = sandwich(np.full((1, 200), 1 / 200), outcome[None], rows)
    means = outcome.reshape(10, 20).mean(axis=1)
    found = mean.item(), variance.item(), freedom.item()
    assert_allclose(found, [means.mean(), means.var(ddof=1) / 10, 9], rtol=1e-6)


def test_a_proxy_of_the_cause_is_no_driver(rng):
    found = []
    for _ in range(10):
        table = coins(rng, 3000, "cause", "other")
        table["proxy"] = table["cause"] ^ (rng.random(3000) < 0.05)
        found.append(drivers(fit(table, draw(rng, 1.2 * table["cause"] - 0.6))).index)
    assert sum("proxy" in terms for terms in found) <= 1
    assert all("cause" in terms for terms in found)


def test_a_number_that_follows_the_cause_is_no_driver(rng):
    cause = rng.normal(size=10_000)
    table = pd.DataFrame({"cause": cause, "proxy": cause + rng.normal(0, 0.3, 10_000)}).round(2)
    assert list(drivers(fit(table, draw(rng, 2 * cause))).index) == ["cause"]


def test_equal_columns_are_reported_together_and_have_no_separate_effect(rng):
    table = coins(rng, 1500, "adult", "noise")
    table["child"] = ~table["adult"]
    model = fit(table, draw(rng, table["adult"] - 0.5))
    assert [set(term.split(" or ")) for term in drivers(model).index] == [{"adult", "child"}]
    found = effects(model).loc[["adult", "child"]]
    assert found["driver"].all() and (found["direction"] == "unclear").all()


def test_blanks_that_two_columns_share_leave_the_other_answers_clear(rng):
    table = coins(rng, 3000, "likes", "owns").astype(str)
    table[rng.random(3000) < 0.4] = None
    labels = draw(rng, table["likes"].map({"True": 0.8, "False": -0.8}).fillna(0))
    found = effects(fit(table, labels)).loc["likes"]
    assert set(found["direction"].drop("(missing)")) == {"raises", "lowers"}
    assert found.loc["(missing)", "direction"] == "unclear"


def test_a_heavy_region_with_no_effect_is_seldom_clear(rng):
    clear = []
    for _ in range(40):
        table = pd.DataFrame({"islands": rng.random(1000) < 0.05})
        weights = np.where(table["islands"], 4.75, 1)
        found = effects(fit(table, rng.random(1000) < 0.3, weights, method="classic"))
        clear.append(found.loc["islands", "direction"].iloc[0] != "unclear")
    assert np.mean(clear) <= 0.1


def crashes(rng, n_rows=6000):
    """A twin of nassCDS: 27 unequal units, heavy weights, and one unit with far more injuries."""
    units = rng.choice(27, n_rows, p=rng.dirichlet(np.full(27, 2)))
    table = pd.DataFrame({"speed": rng.choice(5, n_rows, p=[0.1, 0.45, 0.3, 0.1, 0.05])})
    table["belted"] = draw(rng, 1 + rng.normal(0, 0.5, 27)[units])
    table["rural"], table["sex"] = units % 2, rng.choice(["f", "m"], n_rows)
    local = np.append(1.5, rng.normal(0, 0.5, 26))[units]
    injured = draw(rng, 0.8 * table["speed"] - table["belted"] + local - 2)
    return table, injured, rng.lognormal(0, 0.8, n_rows), units


def test_few_sampling_units_leave_real_drivers_and_add_no_false_one(rng):
    for _ in range(3):
        assert set(drivers(fit(*crashes(rng))).index) == {"speed", "belted"}


def test_a_trait_of_the_units_has_the_interval_of_their_number(rng):
    table, injured, _, units = crashes(rng)
    as_rows, as_units = (
        effects(fit(table, injured, None, groups, method="classic")).loc["rural"].eval("high - low")
        for groups in (None, units)
    )
    assert (as_units > 2 * as_rows).all()


@pytest.fixture
def ward(rng):
    """The severe are treated, and the treatment lowers the odds of death."""
    table = coins(rng, 5000, "severe")
    table["treated"] = rng.random(5000) < np.where(table["severe"], 0.85, 0.15)
    log_odds = 2.4 * table["severe"] - 1.7
    gain = np.mean(expit(log_odds - 0.6) - expit(log_odds - 0.6 * table["treated"]))
    return table, pd.Series(draw(rng, log_odds - 0.6 * table["treated"])), 100 * gain


def test_the_plain_rate_and_the_adjusted_effect_can_disagree(rng, ward):
    table, died, gain = ward
    weights = rng.uniform(1, 3, len(table))
    treated = effects(fit(table, died, weights)).loc["treated"].iloc[1]
    rows = table["treated"]
    assert treated["plain"] == pytest.approx(100 * np.average(died[rows], weights=weights[rows]))
    assert treated["average"] == pytest.approx(100 * np.average(died, weights=weights))
    assert treated["share"] == pytest.approx(np.average(rows, weights=weights))
    assert treated["rows"] == rows.sum()
    assert treated["adjusted"] < treated["average"] < treated["plain"]
    assert treated["effect"] == pytest.approx(treated["adjusted"] - treated["average"])
    assert treated["low"] < gain < treated["high"] < 0


def test_the_classic_method_adjusts_nothing(ward):
    found = effects(fit(*ward[:2], method="classic"))
    assert found["adjusted"].isna().all()
    assert_allclose(found["effect"], found["plain"] - found["average"])
    assert found.loc["treated", "direction"].iloc[1] == "raises"


def test_rates_stay_between_0_and_100_on_a_table_of_exact_rules():
    found = effects(fit(*load_car()))
    for name in ("low", "effect", "high"):
        assert (found["average"] + found[name]).between(-1e-9, 100 + 1e-9).all()
    # Every combination occurs once, so the plain rates are the true adjusted ones.
    assert np.abs(found["adjusted"] - found["plain"]).mean() < 1


def test_a_column_of_many_answers_does_not_shrink_another_effect(rng):
    ratios = []
    for _ in range(5):
        towns, table = rng.integers(600, size=3000), coins(rng, 3000, "switch")
        table["town"], local = [f"t{town}" for town in towns], rng.normal(-1, 1.5, 600)[towns]
        log_odds = local + 1.5 * table["switch"]
        found = effects(fit(table, draw(rng, log_odds))).loc["switch", "effect"].abs().iloc[1]
        ratios.append(found / (100 * np.mean(expit(local + 1.5) - expit(log_odds))))
    assert 0.92 < np.mean(ratios) < 1.08


def test_an_answer_with_no_member_of_a_rare_class_proves_nothing(rng):
    town = np.where(np.arange(2000) < 20, "hamlet", rng.choice(["north", "south"], 2000))
    labels = (rng.random(2000) < np.where(town == "north", 0.06, 0.01)) & (town != "hamlet")
    assert effects(fit({"town": town}, labels)).loc[("town", "hamlet"), "direction"] == "unclear"


def test_rare_answers_and_weekdays_can_drive(rng):
    towns, days = rng.integers(800, size=3000), rng.integers(700, size=3000)
    dates = np.datetime64("2024-01-01") + days
    table = pd.DataFrame({"town": [f"t{town}" for town in towns], "date": dates})
    labels = draw(rng, rng.normal(0, 1.5, 800)[towns] + 1.5 * (days % 7 > 4))
    assert set(drivers(fit(table, labels)).index) == {"town", "date"}


def test_a_term_has_one_importance():
    model = fit(*load_car())
    found = drivers(model)
    assert len(found) > 5 and found.equals(model.importances_[found.index])
    by_column = pd.Series(0.0, model.feature_names_in_)
    for term, importance in model.importances_.items():
        names = term.split(" & ")
        by_column[names] += importance / len(names)
    assert_allclose(model.feature_importances_, by_column)


@pytest.mark.parametrize("method", ["adaptive", "classic"])
def test_tables_with_nothing_to_test(rng, method):
    labels = np.arange(8) % 2
    tiny, words = pd.DataFrame({"a": list("aabbccdd")}), sparse.csr_array(rng.poisson(1, (8, 5)))
    for table in (tiny, words):
        model = fit(table, labels, method=method)
        assert drivers(model).empty and effects(model).empty


def test_a_saved_model_keeps_its_findings(rng, tmp_path):
    save(model := fit(*crashes(rng, 1500)), tmp_path / "model.catsphere")
    loaded = load(tmp_path / "model.catsphere")
    assert effects(loaded).equals(effects(model)) and drivers(loaded).equals(drivers(model))


def test_findings_are_the_same_whenever_they_are_read_and_copies_hold_no_rows(rng):
    table = coins(rng, 3000, "a", "b", "c")
    labels = draw(rng, table["a"] - 0.5)
    expected = effects(fit(table, labels))
    pickled, copied, shared = (fit(table, labels) for _ in range(3))
    table["a"], labels[:] = False, False  # the caller's arrays are theirs to change
    content = pickle.dumps(pickled)
    assert b"EncodedRows" not in content
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(effects, [pickle.loads(content), deepcopy(copied), *[shared] * 4]))
    assert all(one.equals(expected) for one in found)
    assert "measure" not in vars(shared.findings_)


def test_a_long_table_leaves_only_a_sample_in_memory_and_has_exact_plain_rates(rng):
    table = coins(rng, 150_000, "a", "b")
    labels = pd.Series(draw(rng, table["a"] - 1.0))
    model = fit(table, labels, method="classic")
    parts, _ = vars(model.findings_)["measure"].args
    assert parts.codes.shape[1] <= 30_000
    found = effects(model).loc["a"]
    assert_allclose(found["plain"], 100 * labels.groupby(table["a"]).mean())
    assert found["rows"].sum() == 150_000
    assert_allclose(model.average_point_, model.transform(table).mean(axis=0))


def test_effects_do_not_list_what_one_person_said_many_times(rng):
    people = np.arange(200).repeat(6)
    job = np.where(people == 0, "astronaut", np.where(people % 2, "cook", "clerk"))
    model = fit({"job": job}, draw(rng, people % 2), groups=people)
    assert list(effects(model).loc["job"].index) == ["clerk", "cook"]


def test_older_files_keep_their_findings_or_say_what_they_lack():
    first, second = (load(SAVED / v / "classifier-adaptive.catsphere") for v in ("v1", "v2"))
    with pytest.warns(UserWarning, match="version 1"):
        assert "pet & town" in drivers(first).index[0]
    assert drivers(second).index[0] == "pet & town"
    with pytest.raises(ValueError, match="version 1"):
        effects(first)
    with pytest.warns(UserWarning, match="version 2"):
        found = effects(second)
    assert (found["unit"] == "class score").all() and found["plain"].isna().all()
    assert (found["low"] < found["effect"]).all() and (found["effect"] < found["high"]).all()


def test_effects_in_a_full_factorial_table_are_the_plain_differences():
    """Every car occurs once, so nothing confounds, though rules of many columns decide."""
    found = effects(fit(*load_car()))
    assert_allclose(found["effect"], found["plain"] - found["average"], atol=1.5)
