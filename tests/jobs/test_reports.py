"""What a report holds, and what it must not."""

import datetime as dt
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from scipy import stats

from catsphere import DensityMatrixClassifier, KuramotoClustering, TableSegments
from catsphere.cli import main
from catsphere.datasets import load_vote, make_vmf_mixture
from catsphere.files import read_cells
from catsphere.jobs import classify, effects
from catsphere.output import report_html, write_report


def page(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def customers(n_rows, seed, shift=0.0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "plan": rng.choice(["monthly", "yearly"], n_rows),
            "region": rng.choice(["north", "south", "west"], n_rows),
            "w": rng.uniform(0.5, 2, n_rows).round(2),
        }
    )
    chance = 0.06 + 0.25 * (table["plan"] == "monthly") + 0.15 * (table["region"] == "west")
    chance += shift * (table["plan"] == "yearly") * (table["region"] == "west")
    return table.assign(y=np.where(rng.random(n_rows) < chance, "left", "stayed"))


def wilson(right, weights):
    """As the page on scores defines it."""
    shares = weights / weights.sum()
    rate = shares @ right
    variance = stats.t.ppf(0.975, len(right)) ** 2 * np.square(shares * (right - rate)).sum()
    size = min(1.96**2 * rate * (1 - rate) / variance, 1 / np.square(shares).sum())
    return np.sort(np.roots([1 + 1.96**2 / size, -2 * rate - 1.96**2 / size, rate**2]))


def recomputed(sentence, out):
    """The numbers that a finding should hold, from the `--out` file and nothing else."""
    w, left, said = out["w"], out["y"] == "left", out["prediction"] == "left"

    def share(happens, among=slice(None)):
        return 100 * np.average(happens[among], weights=w[among])

    right = said == left
    if "is right" in sentence and "interval" in sentence:
        return [len(out), share(right), 95, *100 * wilson(right, w), max(share(left), share(~left))]
    if "really are" in sentence:
        return [share(said), share(left, said), share(said, left)]
    if "highest probability" in sentence:
        tiers = w.groupby(out["p(left)"]).sum()[::-1].cumsum()
        top = out["p(left)"] >= tiers.index[tiers >= w.sum() / 10][0]
        return [share(top), share(left, top), share(left)]
    if "are off" in sentence:
        return [share(out["p(left)"]), share(left)]
    if "less accurate" in sentence:
        worst = min(
            (out["region"] == name for name in out["region"].unique()),
            key=lambda rows: share(right, rows),
        )
        return [share(right, worst), max(share(left, worst), share(~left, worst))]
    if "rule in use" in sentence:
        assert said.equals(out["p(left)"] >= 0.25)
        return [0.25]
    if "plain rate" in sentence:
        column, level = re.findall("'(.*?)'", sentence)[:2]
        refit = DensityMatrixClassifier().fit(out[["plan", "region"]], out["y"], w)
        effect = effects(refit).loc[(column, level)]
        ends = sorted(map(abs, effect[["low", "high"]]))
        return [share(left, out[column] == level), share(left), abs(effect["effect"]), 95, *ends]
    return []


def test_each_number_in_the_findings_can_be_recomputed_from_the_out_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    customers(2000, 0).to_csv("first.csv", index=False)
    customers(1500, 1, shift=0.7).to_csv("later.csv", index=False)
    shared = "--target y --weights w --by region --out o.csv --report r.html"
    for words, least in (("first.csv --threshold 0.25 --save m", 30), ("later.csv --model m", 17)):
        assert main(f"classify {words} {shared}".split()) == 0
        soup, out, checked = page(tmp_path / "r.html"), pd.read_csv("o.csv"), 0
        for item in soup.find(class_="findings").find_all("li"):
            shown = re.findall(r"\d[\d,]*(?:\.\d+)?", item.text)
            for text, number in zip(shown, recomputed(item.text, out), strict=True):
                digits = len(text.partition(".")[2])
                assert abs(float(text.replace(",", "")) - number) < 0.51 * 10**-digits, item.text
            checked += len(shown)
        assert checked >= least
        assert words.split()[0] in soup.text and str(dt.date.today()) in soup.text
        assert "`" not in soup.text and soup.find(class_="advice").find_all("li")


def test_questions_of_a_labelled_file_name_its_columns(tmp_path):
    questions = {"plan": "How do you pay?", "y": "Are you still a customer?"}
    customers(800, 0).to_stata(tmp_path / "s.dta", variable_labels=questions, write_index=False)
    result = classify(read_cells(tmp_path / "s.dta"), "y", drop=["w"], folds=2)
    assert questions["y"] in result.title
    assert any(questions["plan"] in one and "plain" in one for one in result.findings)
    assert result.tables["Main drivers"].index[0] == questions["plan"]
    assert result.tables["How the columns were read"].loc["plan", "question"] == questions["plan"]


def test_a_report_keeps_text_as_text_and_lists_no_id():
    rng, tag = np.random.default_rng(0), '<img src=x onerror="a()">$x^${rows}'
    answer = rng.choice([tag, "</td><script>"], 300)
    table = pd.DataFrame({tag: answer, "mail": [f"user{n}@example.org" for n in range(300)]})
    table["y"] = np.where((answer == tag) ^ (rng.random(300) < 0.1), "<b>", "{{ 7 * 7 }}")
    html = report_html(classify(table, "y", by=tag))
    soup = BeautifulSoup(html, "html.parser")
    assert tag in soup.find(class_="findings").text and "{{ 7 * 7 }}" in soup.text
    assert not soup.find_all(["script", "b", "link", "a"]) and not soup.find_all(onerror=True)
    assert {image["src"][:15] for image in soup.find_all("img")} == {"data:image/png;"}
    assert "example.org" not in html


def test_a_report_asks_for_groups_and_names_no_respondent():
    rng = np.random.default_rng(0)
    person = np.arange(80).repeat(6)
    table = pd.DataFrame(
        {"who": [f"user{n}@example.org" for n in person], "y": rng.integers(2, size=80)[person]}
    )
    table["mood"] = rng.normal(size=480).round(2)
    result = classify(table, "y", folds=3)
    assert any("'who'" in caution and "`groups`" in caution for caution in result.cautions)
    assert "example.org" not in report_html(result)
    assert classify(table, "y", groups="who", folds=3).findings[0].startswith("Nothing predicts")


def test_a_number_that_decides_the_label_is_not_taken_for_respondents():
    age = np.random.default_rng(0).integers(18, 90, 600)
    assert not classify(pd.DataFrame({"age": age, "y": age > 50}), "y", folds=2).cautions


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
        soup = page(path)
        assert said in soup.find(class_="findings").text
        assert "The map" in {title.text for title in soup.find_all("h2")}
    before = path.read_bytes()
    with pytest.raises(ValueError, match="fitted on"):
        write_report(cases["2 segments"][0], votes[:9], path=path)
    assert path.read_bytes() == before


@pytest.mark.browser
def test_nothing_is_cut_off_on_a_phone():
    from playwright.sync_api import sync_playwright

    table = customers(800, 0).rename(
        columns={"plan": "the_plan_that_the_customer_chose_at_the_start"}
    )
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 390, "height": 800}
        )
        tab.set_content(report_html(classify(table, "y", by="region")))
        spill = "boxes => boxes.map(box => box.scrollWidth - box.clientWidth)"
        assert set(tab.locator("html, .scroll").evaluate_all(spill)) == {0}
