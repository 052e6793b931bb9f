"""Tables that come in parts: `partial_fit`, and Dask on two worker processes."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import get_task_stream
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss

from catsphere import DensityMatrixClassifier
from catsphere.classifier import estimators, streaming
from catsphere.datasets import block_model, load_soybean, load_vote


@pytest.fixture
def cluster(dask_client):
    with dask_client.as_current():
        yield dask_client


def awkward_parts(table, labels, n_parts=5):
    """Parts sorted by class, each with category codes of its own, and some of them empty."""
    frame = table.assign(label=labels).sort_values("label", kind="stable", ignore_index=True)
    parts = [frame.iloc[rows] for rows in np.array_split(range(len(frame)), n_parts)]
    parts = [frame[:0], *parts[:2], frame[:0], *parts[2:]]
    return [
        part.astype(dict.fromkeys(table, object)).astype(dict.fromkeys(table, "category"))
        for part in parts
    ]


def as_dask(parts):
    meta = dd.utils.clear_known_categories(parts[0][:0])
    return dd.from_map(pd.DataFrame.copy, parts, meta=meta, enforce_metadata=False)


def counts(model):
    return np.vstack([tally.counts for tally in model.embedding_.tables])


def test_classic_counts_on_dask_equal_those_in_memory(cluster):
    plants, disease = load_soybean()
    frame = as_dask(awkward_parts(plants, disease))
    whole = DensityMatrixClassifier(method="classic").fit(plants, disease)
    with get_task_stream(cluster) as stream:
        spread = DensityMatrixClassifier(method="classic").fit(frame, "label")
    assert any("summarise_partition" in str(task["key"]) for task in stream.data)
    assert_array_equal(counts(spread), counts(whole))
    assert_allclose(spread.predict_proba(plants), whole.predict_proba(plants), atol=1e-9)


def test_results_on_dask_are_lazy_and_equal_those_in_memory(cluster):
    votes, party = load_vote()
    parts = awkward_parts(votes, party)
    frame, rows = as_dask(parts), pd.concat(parts[1:3] + parts[4:])
    model = DensityMatrixClassifier().fit(frame.drop(columns="label"), frame["label"])
    whole = DensityMatrixClassifier().fit(votes, party)
    assert_allclose(model.predict_proba(votes), whole.predict_proba(votes), atol=1e-6)
    for method in (model.predict, model.predict_proba, model.transform):
        lazy = method(frame)
        assert isinstance(lazy, dd.Series | dd.DataFrame)
        result = lazy.compute()
        assert result.index.equals(rows.index)
        assert result.to_numpy() == pytest.approx(method(rows))


def test_a_table_beyond_the_sample_is_counted_in_full(cluster, monkeypatch):
    monkeypatch.setattr(streaming, "sample_capacity", lambda _: 3_000)
    population = block_model((40,) * 6, 4, 0.3, (8, 1, 1))
    frame = as_dask(awkward_parts(*population.sample(40_000)))
    model = DensityMatrixClassifier().fit(frame, "label")
    assert model.embedding_.tables[0].counts.sum() == 40_000
    table, labels = population.sample(10_000, seed=1)
    best = log_loss(labels, population.posterior(table))
    assert log_loss(labels, model.predict_proba(table)) < best + 0.01


def test_weights_and_groups_may_be_columns(cluster):
    votes, party = load_vote()
    weights, groups = np.arange(len(votes)) % 3 / 2, np.arange(len(votes)) // 2
    frame = dd.from_pandas(votes.assign(y=party, w=weights, g=groups), 4)
    spread = DensityMatrixClassifier(method="classic").fit(frame, "y", "w", "g")
    whole = DensityMatrixClassifier(method="classic").fit(votes, party, weights, groups)
    assert_allclose(spread.predict_proba(votes), whole.predict_proba(votes), atol=1e-6)
    assert DensityMatrixClassifier().fit(frame, "y", "w", "g").score(votes, party) > 0.93


def test_bad_dask_input_is_named(cluster):
    frame = dd.from_pandas(pd.DataFrame({"x": list("abab"), "y": ["p", "q", "p", None]}), 2)
    with pytest.raises(ValueError, match=r"partition 1.*missing"):
        DensityMatrixClassifier().fit(frame, "y")
    with pytest.raises(ValueError, match="'label'"):
        DensityMatrixClassifier().fit(frame, "label")
    with pytest.raises(ValueError, match="no rows"):
        DensityMatrixClassifier().fit(frame[frame["x"] == "c"], "y")


def streamed(parts, **parameters):
    model = DensityMatrixClassifier(**parameters)
    for part in filter(len, parts):
        model.partial_fit(part.drop(columns="label"), part["label"])
    return model


def test_a_classic_stream_equals_one_fit():
    plants, disease = load_soybean()
    model = streamed(awkward_parts(plants, disease), method="classic")
    whole = DensityMatrixClassifier(method="classic").fit(plants, disease)
    assert_array_equal(counts(model), counts(whole))
    assert_allclose(model.predict_proba(plants), whole.predict_proba(plants), atol=1e-9)


@pytest.mark.parametrize("capacity", [None, 3_000])
def test_an_adaptive_stream_sorted_by_class_learns_every_class(capacity, monkeypatch):
    advance = estimators.advance
    monkeypatch.setattr(estimators, "advance", lambda *given: advance(*given, capacity))
    population = block_model((8,) * 6, 4, 0.4)
    model = streamed(awkward_parts(*population.sample(12_000), n_parts=8))
    table, labels = population.sample(10_000, seed=1)
    best = log_loss(labels, population.posterior(table))
    assert log_loss(labels, model.predict_proba(table)) < best + 0.02


def test_a_bad_batch_leaves_the_stream():
    votes, party = load_vote()
    model = DensityMatrixClassifier(method="classic").partial_fit(votes[:200], party[:200])
    with pytest.raises(ValueError, match="lacks columns"):
        model.partial_fit(votes.iloc[200:, 1:], party[200:])
    model.partial_fit(votes[200:], party[200:])
    assert counts(model).sum() == votes.size


def test_a_batch_in_another_unit_gets_a_caution():
    metres = pd.DataFrame({"height": np.random.default_rng(0).normal(1.7, 0.1, 300)})
    tall = metres["height"] > 1.75
    model = DensityMatrixClassifier().partial_fit(metres, tall)
    with pytest.warns(UserWarning, match="height"):
        model.partial_fit(100 * metres, tall)
