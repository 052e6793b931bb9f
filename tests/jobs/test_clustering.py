"""The job of clustering. Texts are embedded by looking up the bank's bundled vectors."""

import re

import numpy as np
import pandas as pd
import pytest

from catsphere import cluster_stability, load, save
from catsphere.cli import main
from catsphere.datasets import load_banking_messages, load_jfk_wind
from catsphere.jobs import apply_model, cluster, clustering, recut
from catsphere.sphere.texts import as_texts

MESSAGES, VECTORS = load_banking_messages()
INTENTS = MESSAGES["intent"].unique()
IS_OLD = MESSAGES["intent"].isin(INTENTS[:10]) & (MESSAGES.index % 5 > 0)


@pytest.fixture(scope="module", autouse=True)
def embedders():
    """The names of the embedders that were asked for."""
    rows, asked = dict(zip(as_texts(MESSAGES["text"]), VECTORS, strict=True)), []

    def look_up(texts, embedder):
        asked.append(embedder)
        return np.array([rows.get(text, 0 * VECTORS[0]) for text in texts])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clustering, "embed_texts", look_up)
        yield asked


@pytest.fixture(scope="module")
def topics():
    return cluster(MESSAGES[IS_OLD], text="text", embedder="bank/model", profile="intent")


def test_each_number_in_the_findings_comes_from_the_written_rows(tmp_path, capsys):
    load_jfk_wind()[::4].to_csv(path := tmp_path / "wind.csv", index=False)
    options = f"--bearing wind_dir --speed wind_speed --weights wind_speed --out {tmp_path}/out.csv"
    assert main(["cluster", str(path), *options.split(), "--weight-type", "sampling"]) == 0
    findings = capsys.readouterr().out.split("\n\n")[0]
    written = pd.read_csv(tmp_path / "out.csv")
    rows = written.dropna(subset="cluster")
    count = rows["cluster"][rows["cluster"] >= 0].nunique()
    assert f"{len(rows):,} rows fall into {count} clusters" in findings
    assert f"{len(written) - len(rows)} other rows" in findings
    assert not re.search("membership|hill|z0", findings)
    said = re.findall(r"Cluster (\d) holds ([\d.]+)%.*centre is (\d+)°.*is ([\d.]+) deg", findings)
    assert len(said) == count
    for label, share, centre, spread in np.array(said, float):
        own = rows[rows["cluster"] == label]
        weights, turns = own["wind_speed"], np.exp(1j * np.radians(own["wind_dir"]))
        mean = np.average(turns, weights=weights)
        typical = np.sqrt(np.average(np.angle(turns / mean, deg=True) ** 2, weights=weights))
        expected = (
            100 * weights.sum() / rows["wind_speed"].sum(),
            np.angle(mean, True) % 360,
            typical,
        )
        assert np.allclose([share, centre, spread], expected, atol=0.5)


def test_winds_counted_by_month_ask_what_the_weights_are():
    wind = load_jfk_wind().query("wind_speed > 0")
    counted = wind.value_counts(["wind_dir", "month"]).reset_index()
    with pytest.raises(ValueError, match="weight_type"):
        cluster(counted, "bearings", "wind_dir", weights="count")
    found = cluster(counted, "bearings", "wind_dir", weights="count", weight_type="frequency")
    expected = cluster(wind, "bearings", "wind_dir")
    shares = [result.tables["The clusters"]["share"] for result in (found, expected)]
    assert len(shares[0]) > 1 and np.allclose(*shares)


def test_one_cloud_gets_its_p_value_and_the_best_forced_split():
    cloud = pd.DataFrame(np.random.default_rng(1).normal([9, 0, 0, 0, 0], 1, (200, 5)))
    result = cluster(cloud, "vectors")
    findings = " ".join(result.findings)
    assert "one cluster" in result.findings[0] and f"{result.model.p_value_:.2g} (the" in findings
    parts = result.results["forced split"]
    shares = re.findall(r"([\d.]+)%", next(said for said in result.findings if "forced" in said))
    expected = np.bincount(parts[parts >= 0]) / 2
    assert len(expected) > 1 and np.allclose(np.array(shares, float), expected, atol=0.5)
    forced = recut(result, len(expected))
    assert forced.results["cluster"].equals(parts)
    assert "as requested" in forced.findings[0]


def test_topics_and_themes_account_for_every_row(topics):
    rows, tables = topics.labelled(), topics.tables
    for title, column in (("The topics", "cluster"), ("Broad themes", "theme")):
        assert (
            tables[title]["rows"].to_dict()
            == rows[column].value_counts().drop(-1, errors="ignore").to_dict()
        )
        for label, typical in tables[title]["typical texts"].items():
            own = "\n".join(rows["text"][rows[column] == label])
            assert all(line.removeprefix("• ") in own for line in typical.split("\n"))
    assert 1 < len(tables["Broad themes"]) < len(tables["The topics"])
    assert rows.groupby("cluster")["theme"].nunique().max() == 1
    shares = re.findall(r"(?:Topic \d+ .*holds|remaining) ([\d.]+)%", "\n".join(topics.findings))
    assert np.array(shares, float).sum() == pytest.approx(
        100 * np.mean(rows["cluster"] >= 0), abs=3
    )
    assert set(tables["Who is in each"]["column"]) == {"intent"}


def test_the_verdict_is_that_of_cluster_stability(topics):
    expected = cluster_stability(topics.model, topics.selection.X)["verdict"]
    assert topics.tables["The topics"]["verdict"].tolist() == expected.tolist()


def test_a_saved_model_remembers_its_embedder_and_gives_a_blank_no_topic(
    topics, embedders, tmp_path
):
    save(topics.model, tmp_path / "topics.catsphere")
    model, known = load(tmp_path / "topics.catsphere"), MESSAGES["text"][IS_OLD].iloc[0]
    embedders.clear()
    found = apply_model(model, pd.DataFrame({"text": [known, "", "  ", None]})).results
    assert embedders == ["bank/model"]
    assert found["cluster name"][0] == topics.results["cluster name"][0]
    assert found["cluster"][1:].isna().all()
    assert apply_model(model, pd.DataFrame({"text": [""]})).results["cluster"].isna().all()
    with pytest.raises(ValueError, match="no column 'text'"):
        apply_model(model, pd.DataFrame({"message": [known]}))


def test_novel_rows_are_counted_and_clustered_only_if_they_are_too_many(topics):
    ordinary = MESSAGES["intent"].isin(INTENTS[:10]) & ~IS_OLD
    assert "new cluster" not in apply_model(topics.model, MESSAGES[ordinary]).results
    result = apply_model(topics.model, MESSAGES[ordinary | MESSAGES["intent"].isin(INTENTS[10:13])])
    rows = result.labelled()
    rows["novel"] = rows["novelty"] < 0.05
    assert rows["novel"][~ordinary].mean() > 0.5
    assert re.match(
        f"{rows['novel'].sum()} rows .* about {len(rows) / 20:.0f} ", result.findings[1]
    )
    assert rows["new cluster"].notna().equals(rows["novel"])
    commonest = rows.groupby("new cluster")["intent"].agg(lambda intents: intents.mode()[0])
    assert len(set(commonest) & set(INTENTS[10:13])) >= 2


def test_topics_keep_their_numbers_in_a_refit(topics, embedders):
    later = MESSAGES[MESSAGES["intent"].isin(INTENTS[2:13])]
    embedders.clear()
    refit = cluster(later, text="text", like=topics.model)
    assert embedders == ["bank/model"]
    before, now = topics.labelled()["cluster"].align(refit.labelled()["cluster"], join="inner")
    assert np.mean(before == now) > 0.7
    assert set(refit.tables["The topics"].index) == set(refit.results["cluster"]) - {-1}
    assert refit.tables["The topics"].notna().all(axis=None)
    with pytest.raises(ValueError, match="`like` was fitted with bank/model"):
        cluster(later, text="text", like=topics.model, embedder="other/model")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "`text`"),
        ({"text": "txet"}, "no column 'txet'"),
        ({"text": "text", "period": 24}, "`period` goes only"),
        ({"text": "text", "profile": "region"}, "no column 'region'"),
        ({"kind": "vectors", "embedder": "bank/model"}, "`embedder` goes only"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        cluster(MESSAGES, **arguments)
