import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from catsphere import DensityMatrixClassifier, explore, load
from catsphere.cli.arguments import main
from catsphere.datasets import load_vote, make_vmf_mixture
from catsphere.files.reading import read_table
from catsphere.jobs.steps import held_out_scores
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
    assert report.split("importance)")[1].split()[0] == "physician-fee-freeze"
    run("classify new.csv --model m --out b.xlsx")
    run("classify --model m --predict new.csv --out c.parquet")
    expected = DensityMatrixClassifier().fit(X, y).predict(X[:9]).tolist()
    for name in ("a.csv", "b.xlsx", "c.parquet"):
        assert read_table(name)["prediction"].tolist() == expected
    assert ",'=1+1," in Path("a.csv").read_text()
    assert "<svg" in Path("map.svg").read_text()
    assert f"{load('m').score(X, y):.3f}" in run("classify votes.csv --model m --target party")


def test_groups_weights_and_blank_labels(run):
    table = read_table("votes.csv").assign(person=np.arange(200) // 2, weight=[1, 2] * 100)
    table.loc[:4, "party"] = None
    table.to_csv("waves.csv", index=False)
    report = run("classify waves.csv --target party --groups person --weights weight --save m")
    assert "195 rows, 5 columns" in report
    assert "no 'party': 5" in report


def test_held_out_scores_do_not_reward_remembering_people():
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(80), 5)
    X = pd.DataFrame(rng.integers(12, size=(80, 12))[person])
    y, classic = rng.integers(2, size=80)[person], DensityMatrixClassifier(method="classic")
    assert held_out_scores(X, y, classic).loc["accuracy", "model"] > 0.8
    assert held_out_scores(X, y, classic, groups=person).loc["accuracy", "model"] < 0.65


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
    assert "119 of 120 rows" in run(f"cluster places.csv {columns} --no-outliers --out o.csv")
    found = pd.read_csv("o.csv")
    assert found.index[found["cluster"].isna()].tolist() == [3]
    assert adjusted_rand_score(*found.dropna()[["truth", "cluster"]].T.to_numpy()) == 1


def test_cluster_segments_a_table(run):
    assert "physician-fee-freeze" in run("cluster votes.csv --table --clusters 2")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("classify absent.csv --target party", "absent.csv: No such file"),
        ("classify votes.csv --target Party", "Did you mean 'party'"),
        ("classify votes.csv", "--target"),
        ("classify votes.csv --target party --predict new.csv", "go together"),
        ("classify votes.csv --target party --predict new.csv --out ./new.csv", "is an input"),
        ("classify votes.csv --target party --save votes.csv", "is an input"),
        ("classify votes.csv --target party --predict places.csv --out o.csv", "lacks columns"),
        ("classify votes.csv --target party --plot no/map.png", "folder does not exist"),
        ("classify votes.csv --target party --plot map.txt", ".png"),
        ("classify votes.csv --target party --header 999", "no line 999"),
        ("classify places.csv --target x", "continuous"),
        ("classify new.csv --model votes.csv --out o.csv", "not a catsphere model"),
        ("classify new.csv --model m --groups g --out o.csv", "--groups is for training"),
        ("cluster places.csv --latlon lon lat --out o.csv", "swapped"),
        ("cluster places.csv --vectors", "'id' numbers the rows"),
        ("cluster places.csv --vectors x", "2 columns or more"),
        ("cluster places.csv --angle radians", "set --period to 360"),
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


@pytest.mark.parametrize("command", ["", "cluster places.csv", "demo --colour"])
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
    default, classic, baseline = map(float, report.split("  accuracy")[1].split()[:3])
    assert default > classic > baseline
    assert Path("catsphere-demo.png").read_bytes().startswith(b"\x89PNG")


def test_a_file_from_r_with_row_names_and_na(run, capsys):
    table = read_table("votes.csv")
    table.loc[:19, "party"] = None
    table.to_csv("r.csv", na_rep="NA")
    assert main(["classify", "r.csv", "--target", "party", "--plot", "r.png"]) == 0
    assert capsys.readouterr().err.count("'NA' counts as a class of 'party', with 20 rows") == 1
    report = run("classify r.csv --target party --missing NA --predict new.csv --out r_out.csv")
    assert "180 rows" in report and "2 classes" in report
    assert len(read_table("r_out.csv")) == 9


def test_calms_without_speeds_are_pointed_out(run, capsys):
    pd.DataFrame({"wind": [0, 360, 350, 180, 190, 0] * 9}).to_csv("wind.csv", index=False)
    assert main(["cluster", "wind.csv", "--bearing", "wind"]) == 0
    assert "18 readings of 0" in capsys.readouterr().err
    Path("wind.csv").write_text("wind\n10\nNNE\nVRB\n")
    assert "'VRB' in row 2" in run("cluster wind.csv --bearing wind", 1)
