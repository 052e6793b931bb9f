"""An ordered outcome has one effect for each answer, on its own scale."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from catsphere import DensityMatrixClassifier
from catsphere.classifier.explain import drivers, effects

SCALE = ["poor", "fair", "good", "very good", "excellent"]
CUTS = np.array([-1.5, -0.4, 0.6, 1.8])


def ratings(rng, n_rows, shift):
    table = pd.DataFrame(rng.choice(["no", "yes"], (n_rows, 3)), columns=["fast", "a", "b"])
    return table, np.digitize(shift * (table["fast"] == "yes") + rng.logistic(size=n_rows), CUTS)


def test_an_effect_is_a_change_in_the_expected_rank():
    table, ranks = ratings(np.random.default_rng(0), 2000, 0.8)
    rated = pd.Categorical.from_codes(ranks, SCALE, ordered=True)
    found = effects(DensityMatrixClassifier().fit(table, rated))
    assert found.index.is_unique and (found["unit"] == "ranks").all()
    fast = found.loc["fast", "yes"]
    assert fast["low"] < (expit(0.8 - CUTS) - expit(-CUTS)).sum() / 2 < fast["high"]
    assert fast["plain"] == pytest.approx(ranks[table["fast"] == "yes"].mean() + 1)
    assert fast["average"] == pytest.approx(ranks.mean() + 1)


def test_an_effect_on_a_number_is_a_change_in_its_own_mean():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.choice(["no", "yes"], (8000, 2)), columns=["degree", "noise"])
    income = (rng.lognormal(10, 0.5, 8000) + 20_000 * (table["degree"] == "yes")).round()
    model = DensityMatrixClassifier(ordered=True).fit(table, income)
    degree = effects(model, confidence=0.99).loc["degree", "yes"]
    assert degree["unit"] == "outcome units"
    assert degree["plain"] == pytest.approx(income[table["degree"] == "yes"].mean())
    assert degree["average"] == pytest.approx(income.mean())
    truth = 20_000 * (1 - degree["share"])
    assert truth - 1500 < degree["low"] < truth < degree["high"] < truth + 1500


def test_the_order_makes_a_steady_shift_clearer():
    rng, gains = np.random.default_rng(0), []
    for _ in range(8):
        table, ranks = ratings(rng, 500, 0.6)
        with_order, without = (
            DensityMatrixClassifier(ordered=flag).fit(table, ranks).findings_.p_values["fast",]
            for flag in (True, False)
        )
        gains.append(without / with_order)
    assert np.median(gains) > 3


def test_an_answer_that_sends_people_to_both_ends_still_drives():
    rng = np.random.default_rng(0)
    divisive = rng.random(1500) < 0.5
    ranks = np.where(divisive & (rng.random(1500) < 0.4), 4 * rng.integers(2, size=1500), -1)
    ranks = np.where(ranks < 0, rng.integers(5, size=1500), ranks)
    model = DensityMatrixClassifier(ordered=True).fit({"divisive": divisive}, ranks)
    assert list(drivers(model).index) == ["divisive"]
    assert effects(model)["effect"].abs().max() < 0.1
