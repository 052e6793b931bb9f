import errno
import os
import re
import shlex
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from catsphere import DensityMatrixClassifier, explore, load
from catsphere.cli import main
from catsphere.datasets import load_vote, make_vmf_mixture
from catsphere.files import read_cells, read_table
from catsphere.jobs import held_out_predictions, held_out_scores
from catsphere.sphere import to_angles, to_latlon


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    votes, party = load_vote()
    votes = votes.iloc[:200, :5]
    votes.assign(party=party.replace({"democrat": "=1+1", "republican": "$x^$"})).to_csv(
        "votes.csv", index=False
    )
    votes.iloc[:9, ::-1].to_csv("new.csv", index=False, sep=";")
    vectors, truth = make_vmf_mixture((60, 60), centers=[[1, 0, 0.3], [-1, 0.2, 0]])
    (lat, lon), angle = to_latlon(vectors), to_angles(vectors[:, :2])
    places = pd.DataFrame(vectors, columns=["x", "y", "z"]).assign(
        lat=lat, lon=lon, angle=angle, hour=angle / 15, radians=np.radians(angle)
    )
    places.iloc[3] = np.nan
    places.assign(truth=truth, id=range(120)).to_csv("places.csv", index=False)

    def run(command, status=0):
        try:
            found = main(shlex.split(command))
        except SystemExit as stop:
            found = stop.code
        out, err = capsys.readouterr()
        assert found == status, err
        return err if status else out

    return run


def test_classify_saves_predicts_and_draws(run):
    report = run(
        "classify votes.csv --target party --predict new.csv --out a.csv --save m --plot map.svg"
    )
    table = read_table("votes.csv")
    X, y = table.drop(columns="party"), table["party"]
    assert f"{held_out_scores(X, y).loc['log-loss', 'model']:.3f}" in report
    assert report.split("Main drivers")[1].split()[2] == "physician-fee-freeze"
    run("classify new.csv --model m --out b.xlsx")
    run("classify --model m --predict new.csv --out c.parquet")
    expected = DensityMatrixClassifier().fit(X, y).predict(X[:9]).tolist()
    for name in ("a.csv", "b.xlsx", "c.parquet"):
        assert read_table(name)["prediction"].tolist() == expected
    assert ";'=1+1;" in Path("a.csv").read_text()
    assert "<svg" in Path("map.svg").read_text()
    assert f"{load('m').score(X, y):.3f}" in run("classify votes.csv --model m --target party")


def test_groups_weights_and_blank_labels(run):
    table = read_table("votes.csv").assign(person=np.arange(200) // 2, weight=[1, 2] * 100)
    table.loc[:4, "party"] = None
    table.to_csv("waves.csv", index=False)
    report = run(
        "classify waves.csv --target party --groups person --weights weight --weight-type sampling"
    )
    assert "195 rows" in report
    assert "no label in 'party', so only predicted 5 2, 3, 4, 5 and 6" in " ".join(report.split())
    assert re.findall(r"(\w+) +\(set aside", report) == ["party", "person", "weight"]


def test_out_alone_predicts_out_of_fold_and_the_unlabelled(run):
    table = read_table("votes.csv")
    table.loc[190:, "party"] = None
    table.to_csv("part.csv", index=False)
    run("classify part.csv --target party --out o.csv --save m --threshold 0.1")
    X, out = table.drop(columns="party"), read_table("o.csv")
    held_out = held_out_predictions(X[:190], table["party"][:190])
    expected = np.vstack([held_out, load("m").predict_proba(X[190:])])
    assert np.allclose(out.iloc[:, -2:], expected, atol=1e-6)
    assert (out["prediction"] == "$x^$").equals(out["p($x^$)"] >= 0.1)
    run("classify part.csv --target party --save m")  # a model may replace a model


def test_shuffled_labels_have_no_drivers(run):
    table = read_table("votes.csv")
    table.assign(party=table["party"].sample(frac=1, random_state=0).to_numpy()).to_csv("s.csv")
    printed = run("classify s.csv --target party --report r.html --plot p.png")
    for text in (printed, Path("r.html").read_text(encoding="utf-8")):
        assert "Nothing predicts the target" in text and "Main drivers" not in text


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_own_cells_come_back_untouched(run, suffix):
    own = {
        "phone": ["+4917612345", "+49 176 12346"],
        "batch": ["12E3", "12E4"],
        "price": ["$5.50", "-$6.00"],
        "section": ["3.10", "3.1"],
        "id": [str(2**62 + 1), str(2**62 + 2)],
        "note": [" padded ", "n.a."],
    }
    table = pd.DataFrame({name: cells * 10 for name, cells in own.items()})
    table.assign(angle=range(100, 120)).to_csv("own.csv", index=False)
    run(f"cluster own.csv --missing n.a. --angle angle --out o{suffix}")
    back = read_cells(f"o{suffix}").own
    pd.testing.assert_frame_equal(back[list(own)].astype(str), table)
    assert back["angle"][0] == (100 if suffix in (".xlsx", ".parquet") else "100")
    if suffix == ".csv":
        assert Path("o.csv").read_text().splitlines()[1].startswith("+4917612345,12E3,$5.50,3.10,")


def test_text_goes_out_in_the_encoding_that_came_in(run, capsys):
    Path("pl.csv").write_bytes("miasto,wind\nŁódź,100\nKraków,110\n".encode("cp1250"))
    assert main(["cluster", "pl.csv", "--bearing", "wind", "--out", "o.csv"]) == 0
    assert "gives '£ódŸ'" in (warned := capsys.readouterr().err) and "--encoding" in warned
    assert "Łódź,100," in Path("o.csv").read_text(encoding="cp1250")


def test_a_classifier_remembers_its_missing_marks(run):
    ages = pd.DataFrame({"age": [*range(20, 80), *[-99] * 30], "y": [0] * 30 + [1] * 60})
    ages.sample(frac=1, random_state=0).to_csv("ages.csv", index=False)
    Path("later.csv").write_text("age\n-99\n21\n")
    run("classify ages.csv --target y --missing -99 --save m --folds 2")
    run("classify later.csv --model m --out o.csv")
    assert Path("o.csv").read_text().splitlines()[1].startswith("-99,1,")


def test_the_model_reads_the_new_file(run):
    codes = pd.DataFrame({"code": ["3.1", "3.10", "3.9"] * 30, "y": [0, 1, 0] * 30})
    codes.to_csv("codes.csv", index=False)
    Path("later.csv").write_text("code\n3.10\n3.9\n")
    run("classify codes.csv --target y --save m")
    run("classify later.csv --model m --out o.csv")
    assert pd.read_csv("o.csv")["prediction"].tolist() == [1, 0]
    assert load("m").classes_.tolist() == [0, 1]


@pytest.mark.parametrize(
    "columns",
    [
        "--vectors x y z",
        "--vectors --drop lat lon angle hour radians truth id",
        "--latlon lat lon --plot p.png",
        "--angle angle",
        "--angle hour --period 24 --plot p.png",
        "--radians radians",
        "--bearing angle",
    ],
)
def test_cluster_finds_the_groups(run, columns):
    assert "The 119 rows fall into 2" in run(
        f"cluster places.csv {columns} --no-outliers --out o.csv"
    )
    found = pd.read_csv("o.csv")
    assert found.index[found["cluster"].isna()].tolist() == [3]
    assert adjusted_rand_score(*found.dropna()[["truth", "cluster"]].T.to_numpy()) == 1


@pytest.mark.parametrize(
    "fit",
    ["places.csv --angle hour --period 24", "places.csv --latlon lat lon", "votes.csv --table"],
)
def test_a_saved_clustering_reads_new_rows_as_it_read_the_old(run, fit):
    run(f"cluster {fit} --save m --out all.csv")
    read_cells(fit.split()[0]).own.iloc[:9, ::-1].to_csv("few.csv", index=False)
    run("cluster few.csv --model m --out few_out.csv --report r.html")
    labels = read_table("all.csv")["cluster"].astype("Int64")
    assert labels.nunique() > 1
    assert read_table("few_out.csv")["cluster"].astype("Int64").equals(labels[:9])
    assert "not for this command" in run("classify few.csv --model m --out o.csv", 1)


def test_vectors_in_one_column_named_by_their_texts(run):
    places = read_table("places.csv").dropna()
    lists = places[["x", "y", "z"]].to_numpy().tolist()
    texts = places["truth"].map({0: "my card is lost", 1: "the transfer failed"})
    table = pd.DataFrame({"embedding": lists, "message": texts})
    table.to_parquet("e.parquet", index=False)
    table.to_csv("e.csv", index=False)
    for name in ("e.parquet", "e.csv"):
        run(f"cluster {name} --vectors embedding --text message --no-outliers --out o.csv")
        out = read_table("o.csv")
        assert out["cluster name"].str.contains("card").equals(out["message"].str.contains("card"))
    np.save("e.npy", lists)
    assert "The 119 rows fall into 2" in run("cluster e.npy --vectors")


def test_cluster_weights_set_the_shares(run):
    places = read_table("places.csv").dropna()
    places.assign(
        n=(2 * places["truth"] + 1) / places.groupby("truth")["x"].transform("size")
    ).to_csv("w.csv", index=False)
    printed = run("cluster w.csv --latlon lat lon --weights n --weight-type sampling --no-outliers")
    assert "holds 75%" in printed and "holds 25%" in printed


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("classify absent.csv --target party", "absent.csv: No such file"),
        ("classify votes.csv --target Party", "nearest are 'party'"),
        ("classify votes.csv", "--target"),
        ("cluster places.csv", "what to cluster"),
        ("cluster --missing NA places.csv --table", "Give a FILE, and then"),
        ("classify votes.csv --target party --predict new.csv", "need --out"),
        ("classify votes.csv --target party --save new.csv", "not a catsphere model"),
        ("classify votes.csv --target party --report new.csv", ".html"),
        ("classify votes.csv --target party --threshold 10", "threshold must be"),
        ("classify votes.csv --target party --weight-type sampling", "only with --weights"),
        ("classify votes.csv --target party --groups party", "different columns"),
        ("cluster places.csv --angle angle --weights x", "'x' is negative"),
        ("classify places.csv --target id", "ordered"),
        ("classify votes.csv --target party --by partie", "nearest are 'party'"),
        ("classify votes.csv --target party --monotone debt=1", "'debt'"),
        ("classify votes.csv --target party --dialect sqlite", "--dialect does not go"),
        ("classify votes.csv --target party --method classic --sql s.sql --save m", "classic"),
        ("cluster votes.csv --table --like votes.csv", "not a catsphere model"),
        ("cluster places.csv --radians angle", "a full turn is 6.28"),
        ("cluster votes.csv --table --axial", "--axial does not go"),
        ("cluster places.csv --model m --clusters 3", "--clusters does not go with --model"),
        ("classify votes.csv --target party --predict new.csv --out ./new.csv", "is an input"),
        ("classify votes.csv --target party --save votes.csv", "is an input"),
        ("classify votes.csv --target party --predict places.csv --out o.csv", "lacks columns"),
        ("classify votes.csv --target party --plot no/map.png", "folder does not exist"),
        ("classify votes.csv --target party --plot map.txt", ".png"),
        ("classify votes.csv --target party --header 999", "no rows"),
        ("classify places.csv --target x", "--ordered"),
        ("classify new.csv --model votes.csv --out o.csv", "not a catsphere model"),
        ("classify new.csv --model m --folds 3 --out o.csv", "--folds does not go with --model"),
        ("cluster places.csv --latlon lon lat --out o.csv", "swapped"),
        ("cluster places.csv --vectors", "'id' numbers the rows"),
        ("cluster places.csv --vectors x", "needs at least 2"),
        ("cluster places.csv --angle radians", "Set --period to a full turn"),
        ("cluster places.csv --angle angle --speed x", "--speed goes only"),
        ("cluster votes.csv --angle party", "'party' must hold numbers"),
        ("cluster places.csv --angle angle --out places.csv", "is an input"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(run, command, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    (line,) = run(command, status=1).splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "command",
    ["", "cluster places.csv --header one", "demo --colour", "classify --monotone debt"],
)
def test_a_wrong_option_is_one_line(run, command):
    (line,) = run(command, status=2).splitlines()
    assert "--help" in line


def test_lab_passes_its_options_on(run, monkeypatch):
    calls = []
    monkeypatch.setattr(explore, "serve", lambda *options: calls.append(options))
    run("lab --port 9001 --no-browser")
    assert calls == [(9001, False)]


def test_demo(run):
    report = run("demo")
    accuracy, *_, baseline = map(float, re.findall(r"([\d.]+)%", report.splitlines()[1]))
    assert accuracy > 95 > baseline
    assert Path("catsphere-demo.png").read_bytes().startswith(b"\x89PNG")


def test_a_file_from_r_with_row_names_and_na(run):
    table = read_table("votes.csv")
    table.loc[:19, "party"] = None
    table.to_csv("r.csv", na_rep="NA")
    printed = " ".join(run("classify r.csv --target party --plot r.png").split())
    assert "180 rows" in printed
    assert "no label in 'party', so only predicted 20 2, 3, 4" in printed
    assert "(ignored)" in printed.split("How the columns were read")[1].split("x0")[1][:30]


def test_calms_without_speeds_are_pointed_out(run, capsys):
    pd.DataFrame({"wind": [0, 360, 350, 180, 190, 0] * 9}).to_csv("wind.csv", index=False)
    assert main(["cluster", "wind.csv", "--bearing", "wind"]) == 0
    assert "--speed" in capsys.readouterr().err


@pytest.mark.parametrize("marks", ["--missing M -99", "--missing M --missing -99"])
def test_winds_with_words_and_several_marks(run, marks):
    Path("wind.csv").write_text("wind\n10\nNNE\nVRB\nCalm\nM\n-99\n200\n")
    assert "'M' in row 4" in run("cluster wind.csv --bearing wind", 1)
    for options in (f"--bearing wind {marks} --save m", "--model m"):  # which remembers the marks
        printed = run(f"cluster wind.csv {options}")
        assert "no direction in 'wind' 4 4, 5, 6 and 7" in " ".join(printed.split())


def test_a_disk_that_fills_at_the_report_changes_no_file(run, monkeypatch):
    command = "classify votes.csv --target party --folds 2 --save m --out o.csv --report r.html"
    run("classify votes.csv --target party --folds 3 --drop el-salvador-aid --save m --out o.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    sync = os.fsync

    def full_at_the_page(descriptor):
        if any(path.read_bytes().startswith(b"<!DOCTYPE") for path in Path().iterdir()):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", full_at_the_page)
    assert "r.html" in run(command, status=1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_risk_model_goes_from_constraints_to_sql(run):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"debt": rng.uniform(0, 9, 900).round(1), "job": rng.choice([*"abc"], 900)}
    )
    score = table["debt"] / 2 + np.sin(2 * table["debt"]) + (table["job"] == "a") - 3
    table.assign(y=(score + rng.logistic(size=900) > 0).astype(int)).to_csv(
        "loans.csv", index=False
    )
    run("classify loans.csv --target y --monotone debt=1 --no-interactions --folds 2 --save m")
    model = load("m")
    assert model.monotone == {"debt": 1} and not model.interactions
    grid = pd.DataFrame({"debt": np.linspace(0, 9, 91).repeat(3), "job": [*"abc"] * 91})
    assert np.diff(model.predict_proba(grid)[:, 1].reshape(-1, 3), axis=0).min() > -1e-9
    run("classify loans.csv --model m --scorecard points.csv --sql loans.sql --dialect sqlite")
    assert read_table("points.csv").isin(["debt"]).any(axis=None)
    table.to_sql("loans", database := sqlite3.connect(":memory:"), index=False)
    scored = pd.read_sql(Path("loans.sql").read_text(), database).iloc[:, -2:]
    database.close()
    assert np.allclose(scored, model.predict_proba(table), atol=1e-3)
    run("classify loans.csv --model m --reasons 1 --out o.csv")
    out = read_table("o.csv")
    assert out["reason 1"][out["debt"] > 8.5].str.contains("debt").all()
    assert "Give a FILE" in run("classify --model m --out o.csv", 1)


def test_ordered_outcomes(run):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"wait": rng.choice(["long", "short"], 400)})
    table["spent"] = (100 + 30 * (table["wait"] == "short") + 20 * rng.normal(size=400)).round()
    table.assign(mood=pd.qcut(table["spent"], 3, ["sad", "calm", "glad"])).to_csv(
        "t.csv", index=False
    )
    run("classify t.csv --target mood --drop spent --ordered sad calm glad --folds 2 --out o.csv")
    assert [*read_table("o.csv")][-3:] == ["p(sad)", "p(calm)", "p(glad)"]
    assert "--ordered" in run("classify t.csv --target spent", 1)
    assert "mean of 'spent'" in run(
        "classify t.csv --target spent --drop mood --ordered --folds 2 --save m"
    )
    assert "Each outcome" in run("classify t.csv --model m --target spent")


def test_like_keeps_the_numbers_and_profile_describes(run):
    run("cluster places.csv --latlon lat lon --no-outliers --save m --out first.csv")
    places = read_table("places.csv").assign(first=read_table("first.csv")["cluster"]).dropna()
    fewer = places.drop(places.index[places["first"] == 0][:30])
    fewer.assign(side=fewer["truth"].map({0: "east", 1: "west"})).to_csv("next.csv", index=False)
    printed = run(
        "cluster next.csv --latlon lat lon --no-outliers --like m --save m "
        "--profile side --out o.csv"
    )
    out = read_table("o.csv")
    assert (out["cluster"] == out["first"]).all() and "west" in printed


def test_the_output_has_the_notation_of_the_input(run):
    table = pd.DataFrame({"size": np.arange(60) + 0.5, "y": [*"ab"] * 30})
    table.to_csv("eu.csv", sep=";", decimal=",", index=False)
    run("classify eu.csv --target y --folds 2 --out o.csv")
    out = pd.read_csv("o.csv", sep=";", decimal=",")
    assert out["size"].equals(table["size"]) and np.allclose(out["p(a)"] + out["p(b)"], 1)
