"""The job of segmenting: every finding is true of the rows that it writes."""

import re

import numpy as np
import pandas as pd
import pytest

from catsphere import cluster_stability
from catsphere.cli import main
from catsphere.datasets import load_vote
from catsphere.jobs import apply_model, segment


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def survey(rng, n_rows=500, n_groups=3):
    groups = rng.integers(n_groups, size=n_rows)
    noise = rng.integers(n_groups, size=(n_rows, 6))
    codes = np.where(rng.random(noise.shape) < 0.85, groups[:, None], noise)
    return pd.DataFrame(np.array(list("abcdefgh"))[codes]).add_prefix("q"), groups


def test_each_number_in_the_findings_comes_from_the_written_rows(rng, tmp_path, capsys):
    table, groups = survey(rng)
    table["weight"] = rng.lognormal(0, 0.4, 500).round(2)
    table["region"] = np.where(rng.random(500) < 0.3 + 0.5 * (groups == 0), "north", "south")
    table["pet"] = rng.choice(["cat", "dog"], 500)
    table.iloc[:4, :6] = None
    table.to_csv(path := tmp_path / "survey.csv", index=False)
    options = f"--table --weights weight --profile region pet --out {tmp_path}/out.csv"
    assert main(["cluster", str(path), *options.split()]) == 0
    findings = capsys.readouterr().out.split("\n\n")[0]
    rows = pd.read_csv(tmp_path / "out.csv").dropna(subset="cluster")
    assert f"{len(rows)} rows fall into {rows['cluster'].nunique()} segments" in findings
    assert f"{500 - len(rows)} other rows" in findings
    assert not re.search("membership|hill|z0", findings)

    def percent(chosen, among):
        return pytest.approx(
            100 * np.average(chosen[among], weights=rows["weight"][among]), abs=0.5
        )

    sentences = re.findall(r"Segment (\d) holds ([\d.]+)%(.*)", findings)
    assert len(sentences) == 3
    named = set()
    for label, share, rest in sentences:
        inside = rows["cluster"] == int(label)
        assert float(share) == percent(inside, inside | ~inside)
        traits = re.findall(r"'(\w+)' is '(\w+)' for ([\d.]+)% \(([\d.]+)% else", rest)
        assert 2 * len(traits) == rest.count("%") > 0
        for column, answer, here, elsewhere in traits:
            assert float(here) == percent(rows[column] == answer, inside)
            assert float(elsewhere) == percent(rows[column] == answer, ~inside)
            named.add(column)
    assert "region" in named and "pet" not in named and "No answer in 'pet'" in findings


def test_profile_columns_do_not_shape_the_segments(rng):
    table, _ = survey(rng, 300)
    other = survey(rng, 300)[0].add_prefix("other ").assign(zone=rng.integers(5, size=300))
    result = segment(table.join(other), profile=list(other), categorical=["zone"])
    assert result.results.equals(segment(table).results)
    assert "Who is in each" not in result.tables


def test_a_stated_count_is_said_and_all_segments_are_described(rng):
    result = segment(survey(rng, 400, 8)[0], n_segments=8)
    assert "as requested" in result.findings[0]
    described = re.findall(r"Segment (\d) holds", " ".join(result.findings))
    assert sorted(described) == list("01234567")


def test_a_count_forced_on_noise_is_called_no_evidence(rng):
    result = segment(pd.DataFrame(rng.choice(list("abc"), (200, 5))), n_segments=3)
    assert "no evidence" in result.cautions[0] and "solid" not in " ".join(result.findings)


def test_slices_of_one_trait_are_not_called_solid(rng):
    items = rng.normal(size=(400, 1)) + rng.normal(0, 0.8, (400, 10))
    findings = segment(pd.DataFrame(np.digitize(items, [-1.5, -0.5, 0.5, 1.5]))).findings
    assert "No gap" in findings[1] and "solid" not in " ".join(findings)


def test_the_verdict_is_that_of_cluster_stability():
    result = segment(load_vote()[0])
    expected = cluster_stability(result.model, result.selection.X)
    assert result.tables["The segments"]["verdict"].tolist() == expected["verdict"].tolist()
    assert result.tables["How many groups fit best"].iloc[:, 0].tolist() == [*result.model.bic_]


def test_large_amounts_are_used_and_unread_columns_are_named(rng):
    groups = rng.integers(2, size=400)
    amounts = rng.lognormal(14.2 + 1.2 * groups[:, None], 0.15, (400, 3)).astype(int)
    table = pd.DataFrame(amounts, columns=["revenue", "costs", "assets"])
    codes = pd.DataFrame({"code": [f"c{n}x" for n in rng.permutation(400)]})
    result = segment(table.join(codes).assign(mail=codes["code"] + "@"), profile="mail")
    assert result.model.n_segments_ == 2 and result.model.columns_["used"]["revenue"]
    for name in ("code", "mail"):
        assert any(f"'{name}'" in said and "categorical" in said for said in result.findings)


def test_one_segment_does_not_stand_alone_if_a_column_went_unread(rng):
    table = pd.DataFrame(rng.choice(list("abc"), (200, 3))).assign(rank=range(200))
    first, *others = segment(table).findings
    assert "one segment" in first and any("'rank'" in s and "categorical" in s for s in others)
    with pytest.raises(ValueError, match=r"'rank'.*categorical"):
        segment(table[["rank"]])


def test_a_row_with_no_answer_gets_no_segment_but_one_with_no_tick_does(rng):
    table, groups = survey(rng, 300)
    table.iloc[:5] = None
    result = segment(table.assign(id=range(300)))
    for found in (result, apply_model(result.model, table)):
        assert found.results["cluster"].isna().tolist() == [True] * 5 + [False] * 295
    assert apply_model(result.model, table[:1]).results["cluster"].isna().all()
    ticks = rng.random((300, 5)) < np.where(groups[:, None] == 0, 0.9, 0.05)
    assert segment(pd.DataFrame(np.where(ticks, "Y", None))).results["cluster"].notna().all()


def test_every_unused_row_and_column_is_listed():
    table = load_vote()[0].iloc[:100, :5].assign(w=["2.5", "0", "NA", *["1.5"] * 97], note="x")
    table.iloc[9, :5] = None
    *_, columns, rows = segment(table, weights="w", drop=["note"]).tables.values()
    assert columns.index[columns["read as"].str.contains("set aside")].tolist() == ["w", "note"]
    assert rows.iloc[:, 1].to_dict() == {
        "no weight in 'w'": "2 and 3",
        "no answer that tells segments apart": "10",
    }
