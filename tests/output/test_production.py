import sqlite3
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from scipy.special import softmax

from catsphere import DensityMatrixClassifier, load, save
from catsphere.jobs.scorecard import reason_codes, scorecard
from catsphere.output import to_sql

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

AWKWARD = 'it\'s "odd"; DROP TABLE t; --'


def applicants(n_rows, seed=0):
    """A column of each kind that SQL can hold, and a score that depends on every one."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "debt": rng.normal(size=n_rows),
            "total": rng.choice([0.1, 2.5, 3, -99], n_rows),
            "rooms": rng.choice([*map(str, range(25)), "lots"], n_rows),
            AWKWARD: rng.choice([AWKWARD, "Été", "a\\b", "Yes", "yes"], n_rows),
            "often": rng.choice(["never", "rarely", "often", "always"], n_rows),
            "owner": rng.random(n_rows) < 0.5,
        }
    )
    score = (
        table["debt"] * (3 * table["owner"] - 1)
        + 2 * table["total"].isin([0.1, -99])
        + pd.to_numeric(table["rooms"], errors="coerce").fillna(40) / 10
        + 2 * table[AWKWARD].isin([AWKWARD, "Été", "Yes"])
        + 2 * table["often"].isin(["often", "always"])
    )
    table["often"] = pd.Categorical(table["often"], ["never", "rarely", "often", "always"], True)
    table["debt"] = table["debt"].mask(rng.random(n_rows) < 0.05)
    return table, score + rng.logistic(size=n_rows)


def unusual():
    table = applicants(200, 1)[0].astype({"often": object, "owner": "boolean"})
    for at, name in enumerate(table):
        table.loc[at, name] = None
    table.loc[10:13, "debt"] = [1e9, -np.inf, np.inf, -99]
    table.loc[10:12, "total"] = [2.7, 50, 3.0]
    table.loc[10:14, "rooms"] = ["few", "LOTS", "7.5", "-", "-99"]
    table.loc[10:14, AWKWARD] = ["new", " Été ", "YES", "", "-99"]
    table.loc[10:11, "often"] = ["ALWAYS", "sometimes"]
    return table


def in_both(query, rows, name="applicants"):
    rows.to_sql(name, lite := sqlite3.connect(":memory:"), index=False)
    duck = duckdb.connect(config={"threads": 1}).register(name, rows)
    return pd.read_sql(query, lite), duck.execute(query).df()


def assert_agrees(model, query, rows, name="applicants"):
    for found in in_both(query, rows, name):
        probabilities = found.iloc[:, -len(model.classes_) :]
        assert list(probabilities) == [f"p({label})" for label in model.classes_]
        np.testing.assert_allclose(probabilities, model.predict_proba(rows), atol=1e-4)


@pytest.fixture(scope="module")
def model():
    table, score = applicants(3000)
    return DensityMatrixClassifier(missing=["-99"]).fit(table, score > score.median())


def test_sql_agrees_on_blanks_unseen_values_and_awkward_names(model):
    assert set(model.embedding_.encoder.by_column) == set(unusual())
    assert any(len(table.block) > 1 for table in model.embedding_.tables)
    query = to_sql(model, AWKWARD)
    assert len(sqlglot.parse(query, "duckdb")) == 1
    assert_agrees(model, query, unusual(), AWKWARD)


def test_sql_follows_the_order_of_several_classes_and_the_rule():
    table, score = applicants(800)
    levels = pd.qcut(score, [0, 0.2, 0.5, 1], ["low", "it's middling", "high"])
    model = DensityMatrixClassifier(rule="ml").fit(table, levels)
    assert_agrees(model, to_sql(model, "applicants"), unusual())


def test_sql_of_a_model_that_reads_nothing():
    table = pd.DataFrame({"same": ["a"] * 40})
    model = DensityMatrixClassifier().fit(table, [0, 0, 0, 1] * 10)
    assert_agrees(model, to_sql(model, "applicants", keep=[]), table)
    assert scorecard(model)["term"].tolist() == ["(baseline)"]
    assert reason_codes(model, table).shape == (40, 1)


def test_sql_keeps_a_key_and_can_be_translated():
    table, score = applicants(300)
    model = DensityMatrixClassifier().fit(table[["often", "debt"]], score > score.median())
    for found in in_both(to_sql(model, ("main", "applicants"), keep="id"), table.assign(id=7)):
        assert list(found) == ["id", "p(False)", "p(True)"]
    assert "`often`" in to_sql(model, "applicants", dialect="bigquery")


def test_a_saved_model_needs_its_rare_answers_spelt(tmp_path):
    table, score = applicants(600)
    table = table[[AWKWARD, "total", "often"]]
    table.loc[0, [AWKWARD, "total"]] = "only me", 7.25
    save(DensityMatrixClassifier().fit(table, score > score.median()), tmp_path / "model")
    model = load(tmp_path / "model")
    with pytest.raises(ValueError, match=r"rare answers.*`X`"):
        to_sql(model, "applicants")
    assert_agrees(model, to_sql(model, "applicants", X=table), table)


@pytest.mark.parametrize(
    "cells",
    [
        pd.to_timedelta(np.arange(200), "min"),
        pd.date_range("2024-01-01", periods=200),
        ["tea;milk", "tea", "milk;tea;jam", "tea;jam"] * 25
        + ["milk", "jam", "jam;milk", "milk"] * 25,
        [f"it was {'bad' if at < 100 else 'good'} on visit {at} here" for at in range(200)],
    ],
    ids=["durations", "dates", "ticks", "text"],
)
def test_what_cannot_be_exported_is_named(cells):
    model = DensityMatrixClassifier().fit(pd.DataFrame({"culprit": cells}), np.arange(200) < 100)
    with pytest.raises(ValueError, match="'culprit'"):
        to_sql(model, "applicants")


def test_a_kernel_density_is_refused():
    table, score = applicants(100)
    model = DensityMatrixClassifier(method="classic").fit(table[["often"]], score > 5)
    for export in (scorecard, lambda m: to_sql(m, "t"), lambda m: reason_codes(m, table)):
        with pytest.raises(ValueError, match="kernel density"):
            export(model)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_an_older_saved_model_is_refused_with_the_step_to_take(version):
    old = load(Path(__file__).parents[1] / "saved" / version / "classifier-adaptive.catsphere")
    with pytest.raises(ValueError, match="Fit it again"):
        to_sql(old, "applicants")


def loans(n_classes):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "debt": rng.normal(size=2000).round(3),
            "children": rng.integers(6, size=2000),
            "home": rng.choice(["own", "rent", None], 2000),
            "phone": rng.choice(["yes", "no"], 2000),
        }
    )
    both = (table["home"] == "rent") == (table["phone"] == "no")
    score = 3 * table["debt"] + table["children"] / 3 + 2 * both + rng.logistic(size=2000)
    table.loc[:99, "debt"] = np.nan
    return table, pd.qcut(score, n_classes, labels=False)


def applies(cells, answer):
    """Which cells an answer names, judged by the card's wording alone."""
    if answer == "(missing)":
        return cells.isna()
    if cells.dtype.kind == "O" or not set(answer.split()) & {"below", "from", "to", "any"}:
        return cells.astype(str) == answer
    *_, first, last = "", *answer.replace(" to ", " ").split()
    low = -np.inf if first in ("below", "any") else float(last if first == "from" else first)
    return cells.between(low, np.inf if first in ("from", "any") else float(last), "left")


@pytest.mark.parametrize(("n_classes", "interactions"), [(2, False), (2, True), (3, True)])
def test_the_card_adds_up_to_the_model(n_classes, interactions):
    table, labels = loans(n_classes)
    model = DensityMatrixClassifier(interactions=interactions).fit(table, labels)
    card = scorecard(model, points_to_double=1e5)
    assert card["term"].str.contains("&").any() == interactions
    rows, points = table[50:150], card.filter(like="points").to_numpy()
    totals = np.tile(points[0], (len(rows), 1))
    for line, own in zip(card[1:].itertuples(), points[1:], strict=True):
        names = line.term.replace(" (exact value)", "").split(" & ")
        if pd.notna(line.low):
            met = rows[line.term].between(line.low, line.high, "left")
        else:
            answers = line.answer.split(" & ")
            met = np.all([applies(rows[n], a) for n, a in zip(names, answers, strict=True)], axis=0)
        totals[met] += own
    totals = np.pad(totals, ((0, 0), (n_classes - totals.shape[1], 0)))
    found = softmax(totals * np.log(2) / 1e5, axis=1)
    np.testing.assert_allclose(found, model.predict_proba(rows), atol=1e-3)


def test_neighbouring_ranges_differ_and_leave_no_gap():
    model = DensityMatrixClassifier(interactions=False).fit(*loans(2))
    ranges = scorecard(model, points_to_double=2).query("term == 'debt'").dropna()
    assert (ranges["points"].diff() != 0).all()
    assert [-np.inf, *ranges["high"]] == [*ranges["low"], np.inf]
    assert len(ranges) < len(scorecard(model).query("term == 'debt'")) / 2


@pytest.mark.parametrize("n_classes", [2, 3])
def test_reasons_name_the_column_that_moved_the_score(n_classes):
    table, labels = loans(n_classes)
    model = DensityMatrixClassifier().fit(table, labels)
    rows = table[200:202].assign(debt=[2.2, -2.2])
    reasons = reason_codes(model, rows, 2)
    assert reasons["reason 1"].tolist() == ["debt", "debt"]
    assert reasons["reasons for"].tolist() == model.predict(rows).tolist() == [n_classes - 1, 0]
    assert reason_codes(model, rows[1:], 2).iloc[0].equals(reasons.iloc[1])
    assert reason_codes(model, table, 4).filter(like="points").min(axis=None) > 0


def test_a_refusal_has_only_the_reasons_against_it():
    table, labels = loans(2)
    model = DensityMatrixClassifier(threshold=1e-9).fit(table, labels)
    rows = table[200:202].assign(debt=[2.2, -2.2])
    reasons = reason_codes(model, rows, 4)
    (flagged,) = set(reasons["reasons for"])
    assert (reasons == "debt").any(axis=1).tolist() == [flagged == 1, flagged == 0]
