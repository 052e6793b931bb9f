"""What `classify` and `apply_model` make of awkward tables."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from catsphere.datasets import load_vote
from catsphere.jobs import apply_model, classify, drivers, held_out_scores, segment


def loans(n_rows=600):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"debt": rng.normal(size=n_rows).round(2)})
    return table.assign(y=np.where(table["debt"] + rng.normal(size=n_rows) > 1, "bad", "good"))


def test_a_column_of_sentences_is_described_by_its_words():
    rng, table = np.random.default_rng(0), loans()[["y"]]
    fillers = ["the", "we", "was", "bank", "call", "today", "about", "money", "letter", "sent"]
    notes = pd.Series([" ".join(rng.choice(fillers, 8)) for _ in table.index])
    table["note"] = notes + np.where(table["y"] == "bad", " overdue", " thanks")
    assert any("'overdue'" in one and "'bad'" in one for one in classify(table, "y").findings)


def test_an_oversampled_class_of_noise_is_still_noise():
    table = loans(1000).assign(debt=np.random.default_rng(1).normal(size=1000))
    table = table.loc[table.index.repeat(np.where(table["y"] == "bad", 4, 1))]
    assert not held_out_scores(table[["debt"]], table["y"]).attrs["beats_noise"]


def test_true_labels_are_matched_as_answers_are():
    model = classify(table := loans(), "y").model
    titled = table["y"].str.title()
    other = table["y"].replace("bad", "default")
    scores = apply_model(model, table.assign(y=titled), target="y").sections[0].table
    assert scores["model"]["accuracy"] == pytest.approx(model.score(table[["debt"]], table["y"]))
    assert "no class 'default'" in apply_model(model, table.assign(y=other), target="y").cautions[0]


@pytest.mark.parametrize("spelt", [int, str, "row {}".format])
def test_row_numbers_do_not_hide_a_table_of_counts(spelt):
    table = pd.DataFrame(product("ab", "uvw", "xy", "pq"), columns=[*"ijky"])
    table["n"] = 20 + np.arange(24) + 80 * ((table["i"] == "a") == (table["y"] == "p"))
    plain = classify(table, "y", weights="n", weight_type="frequency")
    exported = classify(
        table.assign(row=list(map(spelt, range(1, 25)))), "y", weights="n", weight_type="frequency"
    )
    assert np.allclose(exported.results["p(p)"], plain.results["p(p)"], atol=1e-4)
    assert np.allclose(*(one.model.predict_proba(table) for one in (exported, plain)))


def test_results_follow_the_frames_own_index_and_replace_no_column():
    votes, party = load_vote()
    table = votes.iloc[:120, :4].assign(prediction=party).set_axis([7] * 120)
    labelled = classify(table, "prediction").labelled()
    pd.testing.assert_frame_equal(labelled[table.columns], table)
    assert (labelled["new prediction"] == labelled["prediction"]).mean() > 0.9


def weak_columns(n_rows, n_columns, lean, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=n_rows)
    agrees = rng.random((n_rows, n_columns)) < 0.5 + lean * (labels[:, None] - 0.5)
    return pd.DataFrame(np.where(agrees, "yes", "no")).add_prefix("q"), labels


@pytest.mark.parametrize("method", ["adaptive", "classic"])
def test_columns_that_predict_only_together_are_not_called_noise(method):
    table, labels = weak_columns(300, 250, 0.08, seed=1)
    result = classify(table.assign(y=labels), "y", method=method, folds=3)
    assert not result.findings[0].startswith("Nothing")
    assert any("together" in one for one in result.findings) == drivers(result.model).empty


def test_a_table_of_counts_is_scored_as_its_rows():
    table, labels = weak_columns(600, 2, 0.3)
    counts = table.assign(y=labels).value_counts().reset_index()
    shown = classify(counts, "y", weights="count", weight_type="frequency").sections[0].table
    assert shown["model"].iloc[3] == pytest.approx(
        held_out_scores(table, labels)["model"]["AUC"], abs=0.02
    )


def test_a_table_of_counts_is_said_to_hold_the_rows_that_it_counts():
    table, labels = weak_columns(600, 4, 0.6)
    counts = table.assign(y=labels).value_counts().reset_index()
    weights = {"weights": "count", "weight_type": "frequency"}
    fitted = classify(counts, "y", by="q0", **weights)
    checked = apply_model(fitted.model, counts, target="y", by="q0", **weights)
    for result in (fitted, checked):
        assert result.tables["Each outcome"]["rows"].tolist() == np.bincount(labels).tolist()
        assert result.tables["Scores by subgroup"]["rows"].sum() == 600
    segments = segment(counts, **weights)
    assert segments.tables["The segments"]["rows"].sum() == 600
    for result in (fitted, checked, segments):
        assert "600 rows" in result.findings[0]
        assert any(f"{len(counts)} lines" in finding for finding in result.findings)


def test_copied_rows_do_not_make_a_column_name_respondents():
    table, labels = weak_columns(200, 12, 0.1)
    table["town"] = np.random.default_rng(0).integers(80, size=200).astype(str) + np.array("x")
    assert not classify(pd.concat([table.assign(y=labels)] * 4), "y", folds=2).cautions
