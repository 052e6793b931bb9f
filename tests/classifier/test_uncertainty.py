"""Prediction sets by class, and intervals for probabilities."""

from pathlib import Path

import numpy as np
import pytest
from saved_models import inputs

from catsphere import DensityMatrixClassifier, load
from catsphere.classifier.uncertainty import set_thresholds
from catsphere.datasets import block_model
from catsphere.schema.targets import Targets

POPULATION = block_model((5,) * 6, 4, 0.3, (19, 1))


@pytest.fixture
def model():
    return DensityMatrixClassifier().fit(*POPULATION.sample(5000))


def test_a_threshold_is_the_conformal_order_statistic():
    chances = np.append(np.arange(1, 50) / 50, np.full(8, 0.5))
    labels = np.repeat([0, 1], [49, 8])
    scores = np.log(np.column_stack([chances, 1 - chances]))
    cuts = set_thresholds(scores, Targets(np.arange(2), labels, np.ones(57))).at(0.9, True)
    assert cuts == pytest.approx([5 / 50, 0], abs=1e-5)  # eight rows are too few to leave one out


def test_a_rare_class_is_covered(model):
    new, labels = POPULATION.sample(20_000, seed=1)
    by_class, pooled = (
        np.bincount(labels, model.predict_set(new, 0.9, flag)[np.arange(20_000), labels])
        / np.bincount(labels)
        for flag in (True, False)
    )
    assert by_class.min() > 0.86 and pooled[1] < 0.5
    assert np.array_equal(model.predict_set(new), model.predict_set(new, by_class=True))


@pytest.mark.parametrize("rule", [{}, {"rule": "ml"}, {"threshold": 0.01}, {"threshold": 0.9}])
def test_the_prediction_is_in_its_set(model, rule):
    new, _ = POPULATION.sample(2000, seed=1)
    predicted = model.set_params(**rule).predict(new)
    for by_class in (True, False):
        assert model.predict_set(new, 0.5, by_class)[np.arange(2000), predicted].all()


def test_intervals_hold_the_probabilities_and_do_not_depend_on_the_batch():
    population = block_model((6,) * 5, 4, 0.6, (1,) * 30)
    model = DensityMatrixClassifier().fit(*population.sample(3000))
    new, _ = population.sample(1500, seed=1)
    (low, high), found = model.predict_interval(new, 0.95), model.predict_proba(new)
    assert np.all((low >= 0) & (low <= found) & (found <= high) & (high <= 1))
    assert np.mean((low <= population.posterior(new)) & (population.posterior(new) <= high)) > 0.92
    assert np.allclose(model.predict_interval(new[-3:], 0.95), [low[-3:], high[-3:]])


def test_a_version_2_model_keeps_its_sets_for_the_average_row():
    model = load(Path(__file__).parents[1] / "saved/v2/classifier-adaptive.catsphere")
    new = inputs()["table"][1:]
    with pytest.warns(UserWarning, match="version 2"):
        assert np.array_equal(model.predict_set(new), model.predict_set(new, by_class=False))
