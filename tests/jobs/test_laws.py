"""The four laws of reading, through the jobs and through files on the command line."""

import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from schema.kinds_of_column import KINDS, make_table

from catsphere import load
from catsphere.cli import main
from catsphere.jobs import apply_model, classify, segment


def every_kind(n_rows, seed=0):
    """Text cells of each kind of column, and a label that follows several of them."""
    rng = np.random.default_rng(seed)
    amount, share = rng.lognormal(2, 1.5, n_rows), rng.uniform(0.1, 60, n_rows)
    days = pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(700, size=n_rows), "D")
    table = pd.DataFrame(
        {
            "amount": [f"{value:.3f}" for value in amount],
            "share": [f"{value:.1f}%" for value in share],
            "day": days.strftime("%m/%d/%Y"),
            "band": rng.choice(["18-24", "25-34", "35-64", "65+"], n_rows),
            "ticks": [
                ";".join(sorted(rng.choice([*"abcd"], rng.integers(1, 4), False))) for _ in days
            ],
            "code": rng.choice(["01", "02", "3.10", "3.1", None], n_rows),
        }
    )
    score = np.log(amount) - 2 + (share - 30) / 15 + (days.month - 6.5) / 3
    return table.assign(y=np.where(score + rng.logistic(size=n_rows) > 0, "yes", "no"))


def command(*words):
    """The exit status and everything printed."""
    with redirect_stdout(printed := io.StringIO()), redirect_stderr(printed):
        return main([*map(str, words)]), printed.getvalue()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("laws")
    every_kind(500).to_csv(folder / "train.csv", index=False)
    assert (
        command("classify", folder / "train.csv", "--target", "y", "--save", folder / "m")[0] == 0
    )
    return folder


NEW = every_kind(12, 1).drop(columns="y")
NEW.loc[0, ["amount", "day"]] = "4.125", "01/02/2023"
NEW.loc[1, ["amount", "share"]] = "9000000.5", "0.3"
NEW.loc[2, ["day", "band"]] = "13/01/2023", "unheard of"
NEW.loc[3, ["amount", "ticks"]] = "1,250", None


def through_a_job(folder, rows):
    try:
        return apply_model(load(folder / "m"), NEW.iloc[rows]).results["p(yes)"].to_numpy()
    except ValueError:
        return None


def through_files(folder, rows):
    NEW.iloc[rows].to_csv(folder / "new.csv", index=False)
    status, _ = command(
        "classify", folder / "new.csv", "--model", folder / "m", "--out", folder / "o.csv"
    )
    return None if status else pd.read_csv(folder / "o.csv")["p(yes)"].to_numpy()


@pytest.mark.parametrize("answers", [through_a_job, through_files])
def test_a_row_gets_the_same_answer_in_any_company_or_a_refusal(folder, answers):
    alone = [answers(folder, [row]) for row in range(len(NEW))]
    assert all(alone[row] is not None for row in [0, *range(4, len(NEW))])

    @settings(max_examples=12)
    @given(st.lists(st.integers(0, len(NEW) - 1), min_size=2, max_size=8))
    def check(rows):
        together = answers(folder, rows)
        if any(alone[row] is None for row in rows):
            assert together is None
        elif together is None:
            assert {1, 2, 3} & set(rows)  # only cells against the model's notation are refused
        else:
            assert together.tolist() == [alone[row][0] for row in rows]

    check()


def test_every_kind_of_column_is_read_alike_in_any_file(tmp_path):
    table, labels = make_table([*KINDS], 300)
    table.assign(y=labels)[:240].to_csv(train := tmp_path / "train.csv", index=False)
    model, new, out = tmp_path / "m", tmp_path / "new.csv", tmp_path / "o.csv"
    assert command("classify", train, "--target", "y", "--folds", 2, "--save", model)[0] == 0

    def answers(rows):
        table.iloc[rows].to_csv(new, index=False)
        status, printed = command("classify", new, "--model", model, "--out", out)
        assert status == 0, printed
        return pd.read_csv(out)["p(yes)"].to_numpy()

    whole = answers(slice(None))
    assert whole.std() > 0.05

    @settings(max_examples=6)
    @given(st.lists(st.integers(240, 299), min_size=1, max_size=5))
    def check(rows):
        assert np.array_equal(answers(rows), whole[rows])

    check()


NAMES = ["id", "person", "customer", "date", "zip", "week", "percent", "weight", "lat", "x0", "名"]


@settings(max_examples=3)
@given(st.permutations(NAMES))
def test_renaming_columns_changes_nothing(folder, names):
    table = every_kind(240).assign(unit=np.arange(240) // 4)
    outputs = []
    for renamed in (table, table.set_axis(names[: table.shape[1]], axis=1)):
        renamed.to_csv(path := folder / "named.csv", index=False)
        status, _ = command(
            "classify",
            path,
            "--target",
            renamed.columns[-2],
            "--folds",
            2,
            "--out",
            folder / "o.csv",
        )
        assert status == 0
        outputs.append(pd.read_csv(folder / "o.csv").iloc[:, -3:])
    pd.testing.assert_frame_equal(*outputs)


@pytest.mark.parametrize("way", ["plain", "pasted", "oversampled", "fractions", "whole", "groups"])
@settings(max_examples=2)
@given(seed=st.integers(0, 1000))
def test_shuffled_labels_are_never_predicted(way, seed):
    rng = np.random.default_rng(seed)
    table, options = (
        every_kind(300, seed).assign(y=rng.choice(["yes", "no"], 300, p=[0.2, 0.8])),
        {},
    )
    if way == "pasted":
        table = pd.concat([table] * 3)
    elif way == "oversampled":
        table = pd.concat(
            [table, table[table["y"] == "yes"].sample(180, replace=True, random_state=seed)]
        )
    elif way == "groups":
        table = (
            table.loc[table.index.repeat(3)].reset_index(names="who").assign(wave=[*"abc"] * 300)
        )
        options = {"groups": "who"}
    elif way != "plain":
        table["w"] = rng.integers(1, 6, 300) if way == "whole" else rng.lognormal(size=300)
        options = {"weights": "w", "weight_type": "sampling" if way == "whole" else "auto"}
    result = classify(table, "y", folds=3, **options)
    assert result.findings[0].startswith("Nothing predicts") and "Main drivers" not in result.tables
    assert abs(result.tables["Scores"].loc["AUC", "model"] - 0.5) < 0.17


def test_whole_weights_are_asked_about(folder):
    every_kind(100).assign(w=np.arange(100) % 5 + 1).to_csv(path := folder / "w.csv", index=False)
    status, printed = command("classify", path, "--target", "y", "--weights", "w")
    assert status == 1 and "--weight-type" in printed


UNREAD = {
    "rank": np.arange(1, 301),
    "mail": [f"user{at}@example.org" for at in range(300)],
    "empty": None,
    "same": "x",
}


@settings(max_examples=5)
@given(st.sets(st.sampled_from([*UNREAD]), min_size=1), st.booleans())
def test_every_ignored_column_is_named_among_the_findings(names, labelled):
    table = every_kind(300)[["band", "code", "y"]].assign(
        **{name: UNREAD[name] for name in sorted(names)}
    )
    result = classify(table, "y", folds=2) if labelled else segment(table)
    said = " ".join(result.findings)
    assert all(repr(name) in said for name in names)
    assert all(repr(name) in " ".join(apply_model(result.model, table).findings) for name in names)


def test_nothing_predicts_comes_with_the_flag_that_brings_a_column_in(folder):
    table = every_kind(500)[["band"]].assign(rank=np.arange(1, 501))
    table.assign(y=np.where(table["rank"] > 300, "out", "in")).to_csv(
        path := folder / "r.csv", index=False
    )
    _, printed = command("classify", path, "--target", "y", "--folds", 2)
    findings = printed.split("\n\n")[0]
    assert "Nothing predicts" in findings and "'rank'" in findings and "--numeric" in findings
    _, printed = command("classify", path, "--target", "y", "--folds", 2, "--numeric", "rank")
    assert "Nothing predicts" not in printed and "Main drivers" in printed


def test_cautions_stay_with_their_own_call_on_four_threads(folder):
    model, table = load(folder / "m"), every_kind(200, 2)

    def cautions(at):
        odd = table.assign(band=f"band {at}") if at % 2 else table
        return " ".join(apply_model(model, odd).cautions)

    alone = [*map(cautions, range(8))]
    assert all(("'band'" in said) == bool(at % 2) for at, said in enumerate(alone))
    with ThreadPoolExecutor(4) as pool:
        assert [*pool.map(cautions, [*range(8)] * 2)] == alone * 2
    with pytest.warns(UserWarning, match="'band'"):
        model.predict(table.assign(band="other"))
