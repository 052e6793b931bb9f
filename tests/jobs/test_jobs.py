import datetime as dt
import zipfile
from itertools import product

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from matplotlib.figure import Figure

from catsphere import (
    DensityMatrixClassifier,
    KuramotoClustering,
    TableSegments,
    cluster_stability,
    load,
    save,
)
from catsphere.datasets import load_vote, make_vmf_mixture
from catsphere.explore import plot_map
from catsphere.jobs import (
    apply_model,
    classify,
    cluster,
    describe_model,
    drivers,
    held_out_scores,
    segment,
    to_directions,
)
from catsphere.output import report_html, write_report
from catsphere.sphere import to_angles, to_bearings

WINDS = [10, 20, 170, 175, 90, 45] * 5


@pytest.mark.parametrize(
    ("kind", "readings", "period", "cause"),
    [
        ("bearings", [*WINDS, -99], None, "has -99 in row 30.*`missing`"),
        ("bearings", [*WINDS, 350, -5], None, "a full turn is 360"),
        ("degrees", [*WINDS, 999], None, "has 999 in row 30.*`missing`"),
        ("degrees", [*WINDS, np.inf], None, "has inf in row 30"),
        ("bearings", np.radians(WINDS), None, "radians.*`period`"),
        ("bearings", [*range(16)] * 3, None, "sectors.*`period`"),
        ("degrees", [2334, 815, 5, 1200, 1738, 640], 24, "hours and minutes.*colon"),
        ("degrees", 100 * np.arange(6, 22) + 38, 2400, "hours and minutes.*colon"),
        ("degrees", np.arange(6, 22) + 0.38, 24, "hours and minutes.*colon"),
        ("degrees", np.linspace(0.1, 0.9, 30), 24, "fractions of a day"),
        ("degrees", 45_000 + np.arange(30) / 7, 24, "If these are dates"),
        ("degrees", ["2024-05-01", "2024-05-02"], 24, "no time of day"),
        ("degrees", ["17:38", "06:15"], None, "holds times.*`period`"),
        ("degrees", ["never", "often", "always"], None, "must hold numbers"),
        ("vectors", ["[1, 2]", "[3, 4]", "[5]"], None, "lacks its 2 numbers in row 2"),
        ("vectors", ["[1, 2]", "[3, x]"], None, "lists of numbers"),
    ],
)
def test_readings_that_would_give_false_clusters_are_refused(kind, readings, period, cause):
    with pytest.raises(ValueError, match=cause):
        to_directions(pd.DataFrame({"a": readings}), kind, "a", period=period)


@pytest.mark.parametrize(
    ("kind", "readings", "period", "degrees"),
    [
        ("bearings", [-90, 0, 180], None, [270, 0, 180]),
        ("bearings", ["0", "4", "W", "vrb"], 16, [0, 90, 270]),
        ("bearings", ["N", "SSW", "Calm", "NA"], None, [0, 202.5]),
        ("degrees", ["12,5", "90", "180"], None, [12.5, 90, 180]),
        ("degrees", ["17:38", "6:00", None], 24, [264.5, 90]),
        ("degrees", [dt.time(17, 38), dt.time(6)], 24, [264.5, 90]),
        ("degrees", ["2024-05-01 18:00", "2024-05-02 06:00"], 24, [270, 90]),
        ("degrees", [6, 30, 54, 78, 108], 24, [90, 90, 90, 90, 180]),
    ],
)
def test_readings_in_other_forms(kind, readings, period, degrees):
    vectors, _ = to_directions(pd.DataFrame({"a": readings}), kind, "a", period=period)
    assert np.allclose((to_bearings if kind == "bearings" else to_angles)(vectors), degrees)


def test_a_model_does_not_doubt_the_unit_of_a_few_new_rows():
    model = cluster(pd.DataFrame({"a": [5, 10, 15, 185, 190, 195] * 20}), "degrees", "a").model
    found = apply_model(model, pd.DataFrame({"a": [10, None]})).results["cluster"]
    assert found.tolist() == [model.labels_[1], pd.NA]
    with pytest.raises(ValueError, match=r"radians.*the unit that the model was fitted on"):
        apply_model(model, pd.DataFrame({"a": np.linspace(0, 6, 50)}))
    assert "read in degrees" in apply_model(model, pd.DataFrame({"a": range(5, 30)})).cautions[0]


def test_letters_give_the_hemisphere():
    lettered = pd.DataFrame({"lat": ["20.42S", "21.5° S", "3N"], "long": ["178.4W", "W 10", "5 e"]})
    signed = pd.DataFrame({"lat": [-20.42, -21.5, 3], "long": [-178.4, -10, 5]})
    found, wanted = (to_directions(t, "latlon", ["lat", "long"])[0] for t in (lettered, signed))
    assert np.allclose(found, wanted)


def test_winds_may_be_weighted_by_their_speed():
    table = pd.DataFrame({"from": WINDS, "speed": np.arange(30) / 2})
    result = cluster(table, "bearings", "from", speed="speed", weights="speed")
    assert result.selection.weights.tolist() == table["speed"][1:].tolist()


def test_a_row_with_only_an_id_gets_no_segment():
    votes = load_vote()[0].assign(id=lambda table: np.arange(len(table)))
    votes.iloc[:5, :-1] = None
    result = segment(votes)
    for found in (result, apply_model(result.model, votes)):
        assert found.results["cluster"][:5].isna().all()
        assert found.results["cluster"][5:100].notna().all()
    assert apply_model(result.model, votes[:1]).results["cluster"].isna().all()


def loans(n_rows=600):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"debt": rng.normal(size=n_rows).round(2)})
    return table.assign(y=np.where(table["debt"] + rng.normal(size=n_rows) > 1, "bad", "good"))


def test_a_mistyped_label_takes_neither_the_threshold_nor_the_log_loss():
    table = loans()
    table.loc[0, "y"] = "good."
    scores = held_out_scores(table[["debt"]], table["y"])
    assert scores.attrs["class"] == "bad"
    assert scores["model"]["log-loss"] < scores["baseline"]["log-loss"] - 0.1
    assert (classify(table, "y", threshold=0.2).results["prediction"] == "bad").mean() > 0.3


def test_a_column_of_sentences_is_described_by_its_words():
    rng, table = np.random.default_rng(0), loans()[["y"]]
    fillers = ["the", "we", "was", "bank", "call", "today", "about", "money", "letter", "sent"]
    notes = pd.Series([" ".join(rng.choice(fillers, 8)) for _ in table.index])
    table["note"] = notes + np.where(table["y"] == "bad", " overdue", " thanks")
    assert "'note' has words such as 'overdue'" in " ".join(classify(table, "y").findings)


def test_whole_class_weights_are_no_counts():
    table = loans().assign(debt=np.random.default_rng(1).normal(size=600))
    weights = np.where(table["y"] == "bad", 4, 1)
    whole, scaled = (
        DensityMatrixClassifier().fit(table[["debt"]], table["y"], w)
        for w in (weights, weights / 3)
    )
    assert np.allclose(whole.predict_proba(table), scaled.predict_proba(table))


def test_an_oversampled_class_of_noise_is_still_noise():
    table = loans(1000).assign(debt=np.random.default_rng(1).normal(size=1000))
    table = table.loc[table.index.repeat(np.where(table["y"] == "bad", 4, 1))]
    assert not held_out_scores(table[["debt"]], table["y"]).attrs["beats_noise"]


@pytest.mark.parametrize("counts", [[900, 100, 100, 900], [50_000_000, 1_000_000, 40, 400]])
def test_the_smallest_and_the_largest_tables_of_counts(counts):
    model = DensityMatrixClassifier().fit(pd.DataFrame({"a": [*"ppqq"]}), [*"nyny"], counts)
    assert 0.75 < model.predict_proba(pd.DataFrame({"a": ["q"]}))[0, 1] < 0.97


@pytest.mark.parametrize("n_partitions", [3, 8])
def test_counts_are_recognised_however_dask_splits_them(n_partitions):
    table = pd.DataFrame(product("ab", "uvw", "xy", "pq"), columns=[*"ijky"])
    table["n"] = 20 + np.arange(24) + 80 * ((table["i"] == "a") == (table["y"] == "p"))
    whole = DensityMatrixClassifier().fit(table[[*"ijk"]], table["y"], table["n"])
    split = DensityMatrixClassifier().fit(dd.from_pandas(table, n_partitions), "y", "n")
    assert np.allclose(split.predict_proba(table), whole.predict_proba(table), atol=0.01)


def test_an_amount_that_has_grown_tenfold_is_scored_with_a_warning():
    table = loans().assign(debt=lambda table: table["debt"] + 10)
    model = DensityMatrixClassifier().fit(table[["debt"]], table["y"])
    with pytest.warns(UserWarning, match="'debt' seems to be on another scale"):
        assert set(model.predict(12 * table[["debt"]])) == {"bad"}


def test_stability_refuses_rows_in_another_order():
    points = make_vmf_mixture([100, 100, 100], 3, 200, np.eye(3))[0]
    with pytest.raises(ValueError, match="in the same order"):
        cluster_stability(
            KuramotoClustering().fit(points), np.random.default_rng(0).permutation(points)
        )


def test_a_later_batch_on_another_scale_is_named():
    table = loans().assign(debt=lambda table: table["debt"] + 10)
    model = DensityMatrixClassifier().partial_fit(table[["debt"]], table["y"])
    with pytest.warns(UserWarning, match="'debt' seems to be on another scale"):
        model.partial_fit(100 * table[["debt"]], table["y"])


def test_a_saved_model_keeps_its_threshold(tmp_path):
    model = classify(table := loans(), "y", threshold=0.2).model
    save(model, tmp_path / "model")
    found = apply_model(load(tmp_path / "model"), table).results
    assert (found["prediction"] == "bad").equals(found["p(bad)"] >= 0.2)
    assert "probability of 0.2" in apply_model(model, table).findings[-1]
    assert not hasattr(model.fit(table[["debt"]], table["y"]), "threshold_")


def test_true_labels_are_matched_as_answers_are():
    model = classify(table := loans(), "y").model
    titled = table["y"].str.title()
    other = table["y"].replace("bad", "default")
    scores = apply_model(model, table.assign(y=titled), target="y").sections[0].table
    assert scores["model"]["accuracy"] == model.score(table[["debt"]], table["y"])
    assert "no class 'default'" in apply_model(model, table.assign(y=other), target="y").cautions[0]


def test_respondents_numbered_in_the_order_of_their_labels_do_not_predict():
    person = np.arange(200).repeat(4)
    table = loans(800)[["debt"]].assign(person=person)
    scores = held_out_scores(table, person >= 120)
    assert scores["new person"]["AUC"] < 0.6
    weeks = DensityMatrixClassifier().fit(table.rename(columns={"person": "week"}), person >= 120)
    assert weeks.predict(pd.DataFrame({"debt": [0.0], "week": [200]})).all()


def test_a_saved_model_lists_no_respondent_of_a_panel(tmp_path):
    person = np.arange(200).repeat(4)
    table = pd.DataFrame(
        {"mail": [f"user{at}@example.org" for at in person], "wave": [*"abcd"] * 200}
    )
    save(model := DensityMatrixClassifier().fit(table, person % 2), tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        assert not any(b"example.org" in archive.read(name) for name in archive.namelist())
    assert np.allclose(load(tmp_path / "model").predict_proba(table), model.predict_proba(table))


def test_codes_that_lost_their_leading_zero_are_still_known():
    codes = pd.DataFrame({"zip": ["01234", "02345", "55555"] * 40})
    model = DensityMatrixClassifier().fit(codes, codes["zip"] == "01234")
    assert np.allclose(model.predict_proba(codes.astype(int)), model.predict_proba(codes))


def test_a_dotted_date_is_not_read_month_first_unasked():
    days = pd.Series(pd.date_range("2020-01-01", periods=366))
    american = pd.DataFrame({"day": days.dt.strftime("%m/%d/%Y")})
    model = DensityMatrixClassifier().fit(american, days.dt.month > 6)
    with pytest.raises(ValueError, match="day or the month first"):
        model.predict(pd.DataFrame({"day": ["01.12.2020"]}))


@pytest.mark.parametrize("spelt", [int, str, "row {}".format])
def test_row_numbers_do_not_hide_a_table_of_counts(spelt):
    table = pd.DataFrame(product("ab", "uvw", "xy", "pq"), columns=[*"ijky"])
    table["n"] = 20 + np.arange(24) + 80 * ((table["i"] == "a") == (table["y"] == "p"))
    plain = classify(table, "y", weights="n")
    exported = classify(table.assign(row=list(map(spelt, range(1, 25)))), "y", weights="n")
    assert np.allclose(exported.results["p(p)"], plain.results["p(p)"], atol=1e-4)
    assert np.allclose(*(one.model.predict_proba(table) for one in (exported, plain)))
    assert any("read as counts" in section.note for section in exported.sections)


def test_results_follow_the_frames_own_index_and_replace_no_column():
    votes, party = load_vote()
    table = votes.iloc[:120, :4].assign(prediction=party).set_axis([7] * 120)
    labelled = classify(table, "prediction").labelled()
    pd.testing.assert_frame_equal(labelled[table.columns], table)
    assert (labelled["new prediction"] == labelled["prediction"]).mean() > 0.9


def test_every_unused_row_and_column_has_its_reason():
    votes, _ = load_vote()
    table = votes.iloc[:100, :5].assign(w=["2.5", "0", "NA", *["1.5"] * 97], note="x")
    table.iloc[9, :5] = None
    result = segment(table, weights="w", drop=["note"])
    *_, columns, rows = (section.table for section in result.sections)
    assert columns["note"][["note", "w"]].tolist() == ["dropped on request", "used as the weights"]
    assert rows.iloc[:, 1].to_dict() == {
        "a weight of 0 in 'w'": "2",
        "no weight in 'w'": "3",
        "no answer at all": "10",
    }
    assert np.flatnonzero(result.results["cluster"].isna()).tolist() == [1, 2, 9]


def test_a_report_keeps_text_as_text_and_lists_no_id():
    rng, tag = np.random.default_rng(0), '<img src=x onerror="a()">$x^$'
    answer = rng.choice([tag, "</td><script>"], 300)
    table = pd.DataFrame({tag: answer, "mail": [f"user{n}@example.org" for n in range(300)]})
    table["y"] = np.where((answer == tag) ^ (rng.random(300) < 0.1), "<b>", "{{ 7 * 7 }}")
    page = report_html(classify(table, "y"))
    soup = BeautifulSoup(page, "html.parser")
    assert tag in soup.find(class_="findings").text and "{{ 7 * 7 }}" in soup.text
    assert not soup.find_all(["script", "b", "link", "a"])
    assert {image["src"][:15] for image in soup.find_all("img")} == {"data:image/png;"}
    assert "example.org" not in page


def test_a_report_scores_new_people_and_names_none():
    rng = np.random.default_rng(0)
    person = np.arange(80).repeat(5)
    table = pd.DataFrame(
        {"who": [f"user{n}@example.org" for n in person], "y": rng.integers(2, size=80)[person]}
    )
    result = classify(table.assign(mood=rng.integers(3, size=400)), "y", folds=3)
    assert "'who' seems to name respondents" in result.findings[1]
    assert "example.org" not in report_html(result)


def test_reports_on_models_fitted_in_python(tmp_path):
    (votes, party), path = load_vote(), tmp_path / "r.html"
    vectors, _ = make_vmf_mixture((60, 60), centers=[[1, 0, 0], [-1, 0.2, 0]])
    array = votes.to_numpy()[:150, :5]
    cases = {
        "'x3'": (DensityMatrixClassifier().fit(array, party[:150]), array, party[:150].to_numpy()),
        "2 clusters": (KuramotoClustering().fit(vectors), vectors),
        "2 segments": (TableSegments(2).fit(votes), votes),
    }
    for said, arguments in cases.items():
        write_report(*arguments, path=path)
        soup = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
        assert said in soup.find(class_="findings").text
        assert {"The map", "What is uncertain"} <= {title.text for title in soup.find_all("h2")}
    before = path.read_bytes()
    with pytest.raises(ValueError, match="fitted on 435 rows"):
        write_report(cases["2 segments"][0], votes[:9], path=path)
    assert path.read_bytes() == before


def weak_columns(n_rows, n_columns, lean, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=n_rows)
    agrees = rng.random((n_rows, n_columns)) < 0.5 + lean * (labels[:, None] - 0.5)
    return pd.DataFrame(np.where(agrees, "yes", "no")).add_prefix("q"), labels


@pytest.mark.parametrize("method", ["adaptive", "classic"])
def test_columns_that_predict_only_together_are_not_called_noise(method):
    table, labels = weak_columns(300, 100, 0.11, seed=1)
    result = classify(table.assign(y=labels), "y", method=method, folds=3)
    assert drivers(result.model).empty
    assert "together they beat noise" in result.findings[1]
    assert "Main drivers" not in report_html(result)


def test_the_map_does_not_deny_a_weak_driver():
    table, labels = weak_columns(300, 1, 0.18, seed=4)
    model = DensityMatrixClassifier().fit(table, labels)
    assert model.n_informative_ == 0 and len(drivers(model)) == 1
    texts = [text.get_text() for text in plot_map(model, table, labels, Figure().gca()).texts]
    assert "q0 = yes" in texts and not any("nothing predicts" in text for text in texts)


def test_a_table_of_counts_is_scored_as_its_rows():
    table, labels = weak_columns(600, 2, 0.3)
    counts = table.assign(y=labels).value_counts().reset_index()
    shown = classify(counts, "y", weights="count", weight_type="frequency").sections[0].table
    assert shown["model"].iloc[3] == pytest.approx(
        held_out_scores(table, labels)["model"]["AUC"], abs=0.02
    )


def test_copied_rows_do_not_make_a_column_name_respondents():
    table, labels = weak_columns(200, 12, 0.1)
    table["town"] = np.random.default_rng(0).integers(80, size=200).astype(str) + np.array("x")
    scores = held_out_scores(pd.concat([table] * 4), np.tile(labels, 4), folds=2)
    assert list(scores) == ["model", "baseline"]


def test_a_class_that_a_stream_only_reserved_is_not_the_rarest():
    table, labels = weak_columns(200, 2, 0.6)
    model = DensityMatrixClassifier().partial_fit(table, labels, classes=[0, 1, 2])
    assert "2 classes" in describe_model(model, table, labels, folds=2).findings[-1]
    scored = apply_model(model, table.assign(y=labels), target="y", threshold=0.01)
    assert "A threshold of 0.01 for '0' flags 100% of the rows" in scored.findings[1]
    with pytest.raises(ValueError, match=r"differ in \['2'\]"):
        describe_model(model, table, labels + (np.arange(200) < 20))
