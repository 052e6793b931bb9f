"""The four laws of reading, over every kind of column, through frames and files."""

import datetime as dt
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from kinds_of_column import KINDS, SOME_KINDS, make_table
from numpy.testing import assert_allclose, assert_array_equal

from catsphere import DensityMatrixClassifier, TableSegments, load, save
from catsphere.files import read_cells, read_table
from catsphere.schema.encoder import describe_columns, fit_encoder

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RULES = st.sampled_from(["adaptive", "classic", "ordered"])
SEEDS = st.integers(0, 1000)


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, phases=[Phase.generate])


def as_text(table, delimiter):
    # The constant column keeps a blank row from being an empty line.
    return table.assign(form="a").to_csv(index=False, sep=delimiter).encode()


def as_parquet(table):
    table.to_parquet(file := io.BytesIO())
    return read_table(file.getvalue())


WAYS = {
    "frame": lambda table: table,
    "polars": pl.from_pandas,
    "categories": lambda table: table.astype("category"),
    "commas": lambda table: read_cells(as_text(table, ","), header=1).table[list(table)],
    "semicolons": lambda table: read_cells(as_text(table, ";"), header=1).table[list(table)],
    "parquet": as_parquet,
}
SOME_WAY = st.sampled_from(list(WAYS.values()))


def codes_or_refusal(encoder, table):
    try:
        return encoder.encode(table, warn=False)
    except ValueError as error:
        assert any(repr(name) in str(error) for name in encoder.names)
        return None


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_read_learnt_and_saved_with_no_argument(kind, tmp_path):
    (table, labels), (new, truth) = make_table([kind], 300), make_table([kind], 60, 1, blanks=0)
    assert fit_encoder(table, rule="adaptive")[0].schema[kind].kind == KINDS[kind][0]
    model = DensityMatrixClassifier().fit(table, labels)
    assert model.score(new, truth) >= 0.9
    save(model, tmp_path / "model")
    alone = [load(tmp_path / "model").predict_proba(new[row : row + 1])[0] for row in range(2)]
    assert_allclose(alone, model.predict_proba(new)[:2], atol=1e-9)


@seeded(60)
@given(SOME_KINDS, RULES, SOME_WAY, SOME_WAY, st.lists(st.integers(0, 29), min_size=1, max_size=6))
def test_any_subset_in_any_order_gets_the_same_codes(kinds, rule, training, scoring, rows):
    table, new = make_table(kinds, 120)[0], make_table(kinds, 30, seed=1)[0]
    encoder, _ = fit_encoder(training(table), rule=rule)
    expected = encoder.encode(new, warn=False)[:, rows]
    assert_array_equal(encoder.encode(scoring(new.iloc[rows]), warn=False), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_no_company_changes_how_a_cell_is_read(kind):
    """Each cell of any kind is read alike alone and among cells of any other, or is refused."""
    cells = make_table(list(KINDS), 6, blanks=0)[0]
    encoder, _ = fit_encoder(make_table([kind], 120)[0], rule="adaptive")
    own = cells[[kind]]
    expected = encoder.encode(own, warn=False)
    for other in KINDS:
        company = cells[[other]].set_axis([kind], axis=1)
        together = codes_or_refusal(encoder, pd.concat([own, company]))
        if together is not None:
            assert_array_equal(together[:, : len(own)], expected)
            if (alone := codes_or_refusal(encoder, company[-1:])) is not None:
                assert_array_equal(together[:, -1:], alone)


@seeded(25)
@given(SOME_KINDS, st.lists(st.integers(0, 29), min_size=1, max_size=3))
def test_a_model_of_a_typed_file_reads_any_part_of_a_raw_one_alike_or_refuses(kinds, rows):
    kinds = [kind for kind in kinds if kind != "decimal commas"] or ["decimal commas"]
    table, new = make_table(kinds, 120)[0], make_table(kinds, 30, seed=1)[0]
    encoder, _ = fit_encoder(read_table(as_text(table, ","), header=1)[kinds], rule="adaptive")
    expected = encoder.encode(read_table(as_text(new, ","), header=1), warn=False)
    if (found := codes_or_refusal(encoder, new.iloc[rows])) is not None:
        assert_array_equal(found, expected[:, rows])


@pytest.mark.parametrize("kind", KINDS)
def test_a_typed_file_of_one_row_is_read_as_in_the_whole_file_or_refused(kind):
    def typed(rows):
        return read_table(as_text(rows, ","), header=1, delimiter=",")

    table = make_table([kind], 120, blanks=0)[0]
    encoder, codes = fit_encoder(typed(table), rule="adaptive")
    for row in range(4):
        try:
            alone = encoder.encode(typed(table[row : row + 1]))
        except ValueError as error:
            assert repr(kind) in str(error)
        else:
            assert_array_equal(alone[:, 0], codes[:, row])


NAMES = ["id", "person", "customer", "respondent_ID", "date", "weight", "year", "zip", "text"]


@seeded(25)
@given(SOME_KINDS, RULES, SOME_WAY, st.permutations(NAMES))
def test_renaming_columns_changes_nothing(kinds, rule, way, names):
    table = make_table(kinds, 120)[0].assign(panel=np.arange(120) // 3)
    encoder, codes = fit_encoder(way(table), rule=rule)
    renamed, same = fit_encoder(way(table.set_axis(names[: table.shape[1]], axis=1)), rule=rule)
    assert_array_equal(same, codes)
    assert [c.describe() for c in renamed.schema.values()] == [
        c.describe() for c in encoder.schema.values()
    ]


def test_the_labels_do_not_decide_what_a_column_is():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"seconds": 1_700_000_000 + rng.integers(10**7, size=300)})
    linked = table["seconds"] > 1.705e9
    models = [DensityMatrixClassifier().fit(table, y) for y in (linked, rng.permutation(linked))]
    assert [model.embedding_.encoder.schema["seconds"].kind for model in models] == ["quantity"] * 2


def test_today_does_not_decide_the_century(monkeypatch):
    class Later(dt.date):
        @classmethod
        def today(cls):
            return cls(2150, 1, 1)

    table = make_table(["short year"])[0]
    expected = fit_encoder(table)[0].schema
    monkeypatch.setattr(dt, "date", Later)
    assert fit_encoder(table)[0].schema == expected


@seeded(6)
@given(SOME_KINDS, SEEDS, st.sampled_from(["plain", "pasted", "frequency", "sampling"]))
def test_shuffled_labels_are_not_predicted(kinds, seed, design):
    rng = np.random.default_rng(seed)
    table, labels = make_table(kinds, 200, seed)
    table, labels = table.assign(row=range(200)), np.sort(rng.permutation(labels))
    model, weights = DensityMatrixClassifier(), None
    if design == "pasted":
        table, labels = pd.concat([table] * 2), np.tile(labels, 2)
    elif design == "sampling":
        model, weights = model.set_params(weight_type="sampling"), rng.integers(1, 6, 200)
    elif design == "frequency":
        model, weights = model.set_params(weight_type="frequency"), np.ones(200)
    table[kinds] = table[kinds].to_numpy()[np.tile(rng.permutation(200), len(table) // 200)]
    assert model.fit(table, labels, weights).predict_proba(table).std(axis=0).max() < 0.15


@pytest.mark.parametrize(
    ("cells", "argument"),
    [
        (["01/02/2024", "03/04/2024", "05/06/2024"], "`dates`"),
        (["950", "480", "1.200", "1.450"], "`decimal`"),
        (["40%", "12%", "7%", "0.4"], "% sign"),
    ],
)
def test_what_the_cells_cannot_tell_is_asked(cells, argument):
    with pytest.raises(ValueError, match=f"'x'.*{argument}"):
        fit_encoder({"x": cells * 5})


@seeded(20)
@given(SOME_KINDS, st.sampled_from(["adaptive", "ordered"]), SOME_WAY)
def test_every_unread_column_is_named_with_an_argument_that_brings_it_in(kinds, rule, way):
    table = make_table(kinds, 120)[0]
    table = way(table.assign(rank=range(1, 121), mail=[f"p{n}@example.org" for n in range(120)]))
    encoder, _ = fit_encoder(table, rule=rule)
    words = {name for name, column in encoder.schema.items() if column.kind == "text"}
    used = set(encoder.by_column) | (words if rule == "adaptive" else set())
    assert set(encoder.unread) == set(encoder.names) - used >= {"rank", "mail"}
    notes = describe_columns(encoder)["note"]
    assert all(column.advice(name) in notes[name] for name, column in encoder.unread.items())
    asked = {name: column.categorical for name, column in encoder.unread.items()}
    assert set(asked) <= set(fit_encoder(table, asked, rule)[0].by_column)


def test_ranks_that_decide_the_label_are_used_when_asked_for():
    ranks = pd.DataFrame({"rank": np.random.default_rng(0).permutation(500) + 1})
    labels = ranks["rank"] <= 100
    ignoring = DensityMatrixClassifier().fit(ranks, labels)
    assert "categorical={'rank': False}" in ignoring.columns_.loc["rank", "note"]
    model = DensityMatrixClassifier(categorical={"rank": False}).fit(ranks, labels)
    assert model.score(ranks, labels) > 0.97


def test_segments_use_seven_digit_revenue():
    rng = np.random.default_rng(0)
    big = rng.random(400) < 0.5
    firms = pd.DataFrame({name: rng.normal(3e6 + 4e6 * big, 4e5).astype(int) for name in "abc"})
    assert list(TableSegments(2).fit(firms).encoder_.by_column) == ["a", "b", "c"]
