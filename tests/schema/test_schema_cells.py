"""One meaning for a value: however a cell is written, it is read as what it says."""

import datetime as dt
import io
import warnings
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kinds_of_column import KINDS, make_table
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier

from catsphere import DensityMatrixClassifier, TableSegments, load, save
from catsphere.files import read_cells, read_table
from catsphere.schema.binning import quantile_cuts
from catsphere.schema.encoder import fit_encoder
from catsphere.schema.frames import Table, as_table
from catsphere.schema.kinds import parse_column, with_notation
from catsphere.schema.merging import encode_part, merge_encoders
from catsphere.schema.parsing import parse_moment, parse_moments, parse_number, parse_numbers
from catsphere.schema.targets import unlabelled
from catsphere.sphere import TableSphere

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
N = 600


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def column(cells):
    return pd.DataFrame({"x": cells})


def kind_of(cells):
    return parse_column(column(cells), "x").column.kind


def fit(cells, labels, **parameters):
    return DensityMatrixClassifier(**parameters).fit(column(cells), labels)


def magnitudes(cells, decimal=None):
    parsed = parse_column(with_notation(column(cells), decimal, None), "x")
    return parsed.magnitudes[parsed.index].tolist()


def assert_same(model, cells, other):
    assert_allclose(model.predict_proba(column(other)), model.predict_proba(column(cells)))


def days_from(start, rng, span=1000):
    return pd.Timestamp(start) + pd.to_timedelta(rng.integers(span, size=N), "D")


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.floats(allow_nan=False), min_size=1), st.integers(1, 12), st.booleans())
def test_no_quantile_bin_is_empty(numbers, n_bins, timed):
    points, counts = np.unique(numbers, return_counts=True)
    cuts = quantile_cuts(points, counts, n_bins, timed)
    assert len(cuts) < n_bins
    assert set(cuts.searchsorted(points, "right")) == set(range(len(cuts) + 1))


def test_bulk_parsing_equals_parsing_each_cell(rng):
    numbers = [f"{x:.{rng.integers(4)}f}" for x in rng.normal(0, 300, N)]
    for mark in ".,":
        texts = [*(t.replace(".", mark) for t in numbers), "01", "", " 7 ", "1e3", "$5", "n/a"]
        expected = [parse_number(text.strip(), mark)[0] for text in texts]
        assert_array_equal(parse_numbers(np.array(texts, object), mark)[0], expected)
    moments = pd.Timestamp("1960-01-01") + pd.to_timedelta(rng.integers(2**31, size=N), "s")
    texts = [*moments.astype(str), "2021-02-31", "2021-03-25", "2021-03-25T14:05", "25/03/2021"]
    expected = [parse_moment(text)[0] for text in texts]
    assert_array_equal(parse_moments(np.array(texts, object), "dmy", 1969)[0], expected)


@pytest.mark.parametrize(
    ("spelt", "stray", "odd"),
    [
        (lambda x: f"${x:,.2f}", "($12.00)", False),
        (lambda x: f"${x:,.2f}", "0", False),
        (lambda x: f"{x:.2f}".replace(".", ","), "ca. 100", True),
        (lambda x: f"{dt.date(2015, 1, 1) + dt.timedelta(int(x)):%d/%m/%Y}", "31/02/2021", True),
    ],
)
def test_a_stray_cell_changes_nothing_but_itself(rng, spelt, stray, odd):
    amounts = rng.uniform(0, 3000, N)
    cells = [spelt(amount) for amount in amounts]
    assert magnitudes([*cells, stray])[:-1] == magnitudes(cells)
    model = fit([*cells[:400], stray], [*(amounts[:400] > 1500), False])
    assert model.score(column(cells[400:]), amounts[400:] > 1500) > 0.95
    assert (repr(stray) in model.columns_.loc["x", "note"]) == odd
    assert model.unseen(column([stray])).empty


def test_a_percentage_and_a_fraction_are_never_taken_for_each_other(rng):
    rates = rng.uniform(0.3, 40, N).round(1)
    signed = [f"{rate}%" for rate in rates]
    assert_same(fit(rates, rates > 17), rates, signed)
    model = fit(signed, rates > 17)
    assert_same(model, ["25%", "0%", "3%"], [25, 0, 3])
    for batch in ([0.3], [0.3, 0.9], [0.3, *rates]):
        with pytest.raises(ValueError, match="'x' holds percentages"):
            model.predict(column(batch))
    with pytest.raises(ValueError, match="'x' holds fractions"):
        fit(rates / 100, rates > 17).predict(column(["25%"]))


def test_a_column_pasted_from_two_sources_is_one_column(rng):
    rates = rng.integers(101, size=N).tolist()
    assert magnitudes([f"{r},00 €" for r in rates[:200]] + rates[200:]) == rates
    assert magnitudes([*rates, "($12.00)"]) == [*rates, -12]


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_another_scale_is_predicted_with_a_warning(rng, factor):
    sizes = rng.uniform(1, 100, N).round(1)
    with pytest.warns(UserWarning, match="'x'"):
        predicted = fit(sizes, sizes > 50).predict(column(sizes[:12] * factor))
    assert (predicted == (factor > 1)).all()


def drifted(encoder, table):
    return encoder.drift(table).query("drifted")["answer"].to_dict()


@pytest.mark.parametrize("rule", ["adaptive", "classic", "ordered"])
def test_a_column_that_arrives_all_blank_has_drifted(rule):
    table = make_table(list(KINDS), N, blanks=0.1)[0].drop(columns="sections")
    encoder, _ = fit_encoder(table, rule=rule)
    new = make_table(list(KINDS), 40, seed=1, blanks=0.1)[0]
    assert drifted(encoder, new) == {}
    assert set(drifted(encoder, new.mask(new.notna()))) == set(encoder.by_column)
    with pytest.warns(UserWarning, match="'towns'.*missing.*100%"):
        encoder.encode(new.assign(towns=None))


def test_drift_is_seldom_found_in_the_same_population(rng):
    def sample(n):
        cells = {
            "a": rng.normal(size=n),
            "b": rng.zipf(1.5, n).astype(str),
            "c": rng.random(n) < 0.1,
        }
        return pd.DataFrame(cells).assign(b=lambda table: "s" + table["b"])

    for n_old in (40, 2000):
        encoder, _ = fit_encoder(sample(n_old), rule="adaptive")
        alarms = [bool(drifted(encoder, sample(n))) for n in (1, 5, 30, 1000) for _ in range(10)]
        assert np.mean(alarms) <= 0.05
    assert set(drifted(encoder, sample(300).assign(a=lambda table: table["a"] + 1))) == {"a"}


def test_a_stream_counts_all_its_batches(rng):
    small, large = column(rng.uniform(1, 9, N)), column(rng.uniform(1000, 9000, N))
    first, _ = fit_encoder(small)
    merged, _ = merge_encoders([first, encode_part(first, as_table(large), 1)[0]])
    assert drifted(first, pd.concat([small, large]))
    assert not drifted(merged, pd.concat([small, large]))


@pytest.mark.parametrize("later", [[-99, 5], ["-99", "5"], [" -99.0", "5"], ["refused", 5.0]])
def test_marks_of_a_blank_are_stored(later):
    encoder, codes = fit_encoder(column([1, 5, -99, None] * 5), missing=[-99, "refused"])
    assert codes[0, 2] == codes[0, 3]
    assert encoder.encode(column(later)).tolist() == [[codes[0, 3], codes[0, 1]]]


def test_codes_that_look_like_numbers_stay_apart():
    codes = ["3.1", "3.9", "3.10"] * 30
    with pytest.warns(UserWarning, match="kept as separate levels"):
        model = fit(codes, [0, 1, 2] * 30)
    assert model.predict(read_table(b"x,k\n3.10,a\n3.9,a\n")).tolist() == [2, 1]
    assert model.predict(column(["3.10"])).tolist() == [2]
    with pytest.raises(ValueError, match="'x' holds codes"):
        model.predict(column([3.1]))
    long = [2**60, 2**60 + 1] * 30
    assert fit(long, [0, 1] * 30).predict(column(list(map(str, long[:2])))).tolist() == [0, 1]


def test_the_model_remembers_the_date_order_and_the_decimal_mark(rng):
    days = days_from("2020-01-01", rng)
    model = fit(days.strftime("%m/%d/%Y"), days > "2021-06-01")
    assert_same(model, ["2021-02-11", "2021-11-02"], ["02/11/2021", "11/02/2021"])
    for batch in (days.strftime("%d/%m/%Y"), ["13/01/2023", *["02/11/2021"] * 6]):
        with pytest.raises(ValueError, match=r"'x'.*`dates`"):
            model.predict(column(batch))
    stated = read_cells(column(days.strftime("%d/%m/%Y")).to_csv().encode(), dates="dmy").table
    assert_same(model, days, stated["x"])
    weights = rng.uniform(0.5, 3, N).round(3)
    model = fit([f"{weight:g}".replace(".", ",") for weight in weights], weights > 1.5)
    assert_same(model, [1.125, 2.375], ["1,125", "2,375"])
    with pytest.raises(ValueError, match=r"'x'.*`decimal`"):
        model.predict(column(["1.125", "2.5"]))


@pytest.mark.parametrize("read", [read_table, lambda file: read_cells(file).table])
def test_three_decimals_are_the_same_in_any_company(rng, read):
    sizes = rng.uniform(1, 5000, N).round(1)
    model = DensityMatrixClassifier().fit(read(column(sizes).to_csv().encode())[["x"]], sizes > 900)
    for file in (b"x\n4.125\n", b"x\n4.125\n310.5\n"):
        assert_same(model, [4.125], read(file)["x"][:1])


def test_a_stated_notation_is_remembered(rng):
    months = [f"01/{month:02}/{year}" for year in range(1990, 2020) for month in range(1, 13)]
    table = pd.DataFrame(
        {"day": months, "sold": [f"{n // 100},{n:03}"[:5] for n in range(100, 460)]}
    )
    stated = with_notation(table, ",", "dmy")
    schema = fit_encoder(stated)[0].schema
    assert (schema["day"].order, schema["sold"].decimal) == ("dmy", ",")
    assert_array_equal(fit_encoder(stated)[0].encode(table), fit_encoder(stated)[1])


def test_a_table_is_searched_for_its_decimal_mark_once(rng, monkeypatch):
    table = pd.DataFrame(rng.uniform(1, 9, (20, 40))).map("{:.3f}".format)
    read, values = [], Table.values
    monkeypatch.setattr(Table, "values", lambda *given: read.append(1) or values(*given))
    fit_encoder(table)
    assert len(read) <= 2 * table.shape[1]


def test_training_settles_the_century(rng):
    born = days_from("1935-01-01", rng, 365 * 70)
    model = fit(born.strftime("%d/%m/%y"), born.year < 1960)
    assert_same(model, born, born.strftime("%d/%m/%y"))
    assert model.predict(column(["25/03/55"])).all()
    assert model.predict(read_table(b"x,k\n25/03/35,a\n")).all()  # which alone says 2035


@pytest.mark.parametrize(
    ("cells", "decimal", "expected"),
    [
        (["950", "1.200", "1.450"], ",", [950, 1200, 1450]),
        (["950", "480", "1,200", "1,450"], None, [950, 480, 1200, 1450]),
        (["1", "1.125", "2.375"], None, [1, 1.125, 2.375]),
        (["$ (1,200.00)", "-$5", "$-5", "$7"], None, [-1200, -5, -5, 7]),
        (["1.234.567", "1.200"], None, [1234567, 1200]),
        ([1.125, "1.125", "2,5"], ",", [1.125, 1125, 2.5]),
        (["12,34,567.5", "1'200", "1 200"], None, [1234567.5, 1200, 1200]),
    ],
)
def test_thousands_and_decimals(cells, decimal, expected):
    assert magnitudes(cells, decimal) == expected


def test_a_mark_that_nothing_settles_says_why():
    with pytest.raises(ValueError, match=r"'1,200' in column 'x'.*`decimal`"):
        read_table(b"x;k\n1,200;a\n1,450;b\n")
    assert read_table(b"x;k\n$1,037;a\n$2,500;b\n")["x"].tolist() == [1037, 2500]
    assert parse_column({"x": ["1,200"], "other": ["0,5"]}, "x").magnitudes[0] == 1.2


@pytest.mark.parametrize(
    ("kind", "spelt"),
    [
        ("quantity", lambda n: f"{n} cm"),
        ("time", lambda n: f"{n // 60}:{n % 60:02}"),
        ("time", lambda n: dt.time(n // 60, n % 60)),
        ("time", lambda n: f"{dt.time(n // 60, n % 60):%I:%M %p}"),
        ("duration", lambda n: f"{n // 60}h {n % 60}m"),
        ("duration", lambda n: str(dt.timedelta(minutes=7 * n))),
        ("duration", lambda n: pd.Timedelta(minutes=n)),
        ("duration", lambda n: str(dt.timedelta(seconds=3000 + n)).removeprefix("0:")),
        ("date", lambda n: f"{dt.date(1900 + n // 12, n % 12 + 1, 1):%b-%Y}"),
        ("date", lambda n: f"{1900 + n // 12}-{n % 12 + 1:02}"),
        ("date", lambda n: f"2024/05/01 {dt.time(n // 60, n % 60):%I:%M:%S %p} GMT+1"),
    ],
)
def test_units_times_and_durations_are_scales(rng, kind, spelt):
    minutes = rng.integers(1440, size=N)
    cells = [spelt(n) for n in minutes.tolist()]
    assert kind_of(cells) == kind
    model = fit(cells[:400], minutes[:400] > 800)
    assert model.score(column(cells[400:]), minutes[400:] > 800) > 0.95


def test_a_unit_may_be_left_off_but_not_changed(rng):
    heights = rng.integers(150, 200, N)
    with_unit = [f"{height} cm" for height in heights]
    model = fit(with_unit, heights > 175)
    assert_same(model, with_unit, heights)
    with pytest.warns(UserWarning, match=r"'x' \(number in cm\).*100% of the rows"):
        model.predict(column([f"{height / 100} m" for height in heights]))


@pytest.mark.parametrize("numbers", [np.arange(0, 1000, 5), 1_700_000_000 + 3600 * np.arange(200)])
def test_evenly_spaced_measurements_are_no_ids(numbers):
    labels = np.arange(200) > 120
    assert fit(numbers, labels).score(column(numbers + 1), labels) > 0.95
    by_row = fit(np.arange(200), labels)
    assert by_row.columns_.loc["x", "read as"] == "id (ignored)"


def test_times_with_a_zone_are_read_on_the_local_clock(rng):
    utc = pd.Timestamp("2023-01-01", tz="UTC") + pd.to_timedelta(rng.integers(8000, size=N), "h")
    local = utc.tz_convert("America/New_York")
    model = fit(local, local.hour < 12)
    as_text = fit(local.astype(str), local.hour < 12)
    assert model.score(column(local), local.hour < 12) > 0.99
    for other in (local.tz_localize(None), utc, local.astype(str), list(local)):
        assert_same(model, local, other)
    assert_allclose(
        model.predict_proba(pl.from_pandas(column(local))), as_text.predict_proba(column(local))
    )
    assert f"{local[0]:%H:%M}" in model.explain(column(local[:1])).to_string()


def test_numbers_are_no_dates(rng):
    days = days_from("2020-01-01", rng)
    with pytest.warns(UserWarning, match=r"'x' \(date\)"):
        fit(days, days.day_of_week > 4).predict(column((days - pd.Timestamp("1899-12-30")).days))


@pytest.mark.parametrize(
    ("answers", "is_ordered"),
    [
        (["Under 18", "18-24", "25 to 64", "65+"], True),
        (["Less than $10K", "$10K-$50K", "$50K-$100K", "$100K or more"], True),
        (["0", "1-2 days", "3-5 days", "6 or more days"], True),
        (["(-5.0, 0.0]", "(0.0, 2.5]", "(2.5, 10.0]", "(10.0, inf]"], True),
        (["9am", "11am", "12pm", "1pm"], True),
        (["Very poor", "Poor", "Fair", "Good", "Very good", "Excellent"], True),
        (["Under $500K", "$500K-$1M", "$1M-$5M", "Over $5M"], False),
        (["Under $500,000", "$1-5 million", "$5-10 million", "$10+ million"], False),
        (["6 months", "1 yr", "2 yrs", "3 yrs+"], False),
        (["950", "1.2K", "15K", "300K", "2M"], True),
        (["100-500", "1K-5K", "5K-10K"], False),
        (["3M", "7-Eleven", "21st Century Fox", "23andMe"], False),
    ],
)
def test_answers_get_their_true_order_or_none(answers, is_ordered):
    places = np.array(magnitudes(answers * 5)[: len(answers)])
    placed = places[~np.isnan(places)]
    assert np.all(np.diff(placed) > 0)
    assert (len(placed) == len(answers)) == is_ordered


def test_an_order_is_kept_from_any_library():
    scale = ["nie", "selten", "oft", "immer"]
    frame = column(pd.Categorical(scale[::-1] * 5, ["unused", *scale], ordered=True))
    enum = pl.DataFrame({"x": pl.Series(scale * 5, dtype=pl.Enum(scale))})
    for data in (frame, pa.Table.from_pandas(frame), enum):
        assert fit_encoder(data)[0].binnings[0].labels() == scale
    assert kind_of(scale * 5) == "category"


def test_ticks_joined_by_spaces_are_read_as_with_commas():
    commas = make_table(["commas"])[0]
    spaces = commas.replace(", ", " ", regex=True)
    assert_array_equal(fit_encoder(spaces)[1], fit_encoder(commas)[1])


def test_an_option_and_a_whole_cell_have_different_labels():
    cells = ["Bus", "Bike", "Bus, Bike", "Bike, Bus", "Walk"] * 9
    binnings = fit_encoder(column(cells), rule="adaptive")[0].binnings
    labels = [label for binning in binnings for label in binning.labels()]
    assert binnings[-1].kind == "category" and len(set(labels)) == len(labels)


@pytest.mark.parametrize("n_options", [3, 4, 9])
def test_the_order_of_a_ranking_is_used_though_some_are_incomplete(rng, n_options):
    orders = [rng.permutation(list("ABCDEFGHI"[:n_options])) for _ in range(N)]
    cells = [";".join(order[: n_options - (rng.random() < 0.02)]) for order in orders]
    first = np.array([order[0] == "A" for order in orders])
    assert fit(cells[:400], first[:400]).score(column(cells[400:]), first[400:]) > 0.97


def test_recurring_sentences_are_levels_as_well_as_words(rng):
    pairs = [(a, b) for a in range(12) for b in range(12)]
    asked = [pairs[at] for at in rng.integers(len(pairs), size=3 * N)]
    cells = [f"I want to move my money from w{a} to w{b}" for a, b in asked]
    rising = np.array([a < b for a, b in asked])
    table = column(cells).assign(amount=rng.normal(size=len(cells)))
    model = DensityMatrixClassifier().fit(table, rising)
    assert model.columns_.loc["x", "read as"].startswith("free text")
    assert model.score(table, rising) > 0.95
    assert model.explain(table[:2]).columns.is_unique


def test_the_blank_of_a_tick_box_is_an_answer():
    table = pd.DataFrame({"box": ["Y", None] * 6, "asked": ["Y", "N", None] * 4})
    assert [b.blank_is_answer for b in fit_encoder(table)[0].binnings] == [True, False]


def test_ticked_options_are_answers_of_their_own(rng):
    options = np.array(["Bus", "Bike", "Walk", "Car", "Train", "Tram", "Taxi", "Ferry"])
    ticks = rng.random((N, 8)) < 0.4
    cells = [", ".join(options[row]) for row in ticks]
    model = fit(cells[:200], ticks[:200, 1])
    assert model.score(column(cells[200:]), ticks[200:, 1]) == 1
    assert_same(model, cells, [";".join(options[row][::-1]).upper() for row in ticks])
    assert model.unseen(column(["Bike, Horse"]))["value"].tolist() == ["Bike, Horse"]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["Springfield, IL", "Springfield, MA", "Salem, MA", "Salem, OR"] * 9, "category"),
        (["Yes, often", "Yes, once", "No"] * 9, "category"),
        (["1,5", "2,5", "2", "1", "5", "NA"] * 9, "quantity"),
        (["1,2", "3", "1,2,3", "2,3"] * 9, "options"),
        (["01234", "10115", "20095", "04109"] * 9, "category"),
        (["1.2.10", "1.3.11", "2.1.12"] * 9, "category"),
        (["<5", "5", "6", "7", "8+"] * 9, "ordered"),
        (["1", "2", "3"] * 9 + ["4+"], "quantity"),
        (["refused"] * 70 + [str(20 + n % 9) for n in range(30)], "quantity"),
        ([f"p{n}@example.org" for n in range(80)], "id"),
        ([f"+{n:04},{n % 2}" for n in range(220)] * 3, "category"),
        (["Strongly agree", "Agree", "Neutral", "Disagree", "Strongly disagree"] * 9, "ordered"),
        (
            ["stimme zu", "stimme eher zu", "stimme eher nicht zu", "stimme nicht zu"] * 9,
            "category",
        ),
        ([f"my order {n} has not come" for n in range(80)], "text"),
        (["Never", "Daily", "Weekly", "Monthly"] * 9, "ordered"),
        (["Market 2020", "Market 2021", "Marine 2022"] * 9, "category"),
        ([None] * 9, "category"),
    ],
)
def test_what_a_column_is(cells, kind):
    assert kind_of(cells) == kind


def test_a_value_that_repeats_only_within_a_group_is_an_id(rng):
    people = np.repeat(np.arange(100), 4)
    table = pd.DataFrame({"number": people, "name": [f"p{n}" for n in people]})
    model = DensityMatrixClassifier().fit(table, people % 2, groups=people)
    assert model.columns_["read as"].tolist() == ["id (ignored)"] * 2


def test_values_that_stop_matching_are_reported_early(rng):
    towns = rng.choice(["Łódź", "Opole", "Radom", "Kielce", "Lublin"], N)
    with pytest.warns(UserWarning, match="'x'.*£ódŸ"):
        fit(towns, towns == "Opole").predict(column(np.where(towns == "Łódź", "£ódŸ", towns)))
    shops = rng.zipf(1.2, 2 * N)
    cells = [f"shop {number}" for number in shops]
    model = fit(cells[:N], shops[:N] % 2)
    assert model.unseen(column(cells[N:]))["rows"].sum() > N / 5
    model.predict(column(cells[N:]))  # as many new shops as training foretold: no warning


def test_a_mark_of_no_label_is_no_class():
    labels = ["yes", "no", "NA", "N/A", None] * 20
    assert unlabelled(labels).tolist() == [False, False, True, True, True] * 20
    with pytest.raises(ValueError, match="y is 'NA' in row"):
        fit(list("abc") * 20, ["EU", "NA", "EU"] * 20)
    assert "NA" in fit(list("abc") * 20, pd.Categorical(["EU", "NA", "EU"] * 20)).classes_


def test_arrow_batches_match_by_name_and_bare_arrays_warn(rng):
    table = pd.DataFrame({"a": rng.choice(["p", "q", None], N), "b": rng.choice(["p", "q"], N)})
    model = DensityMatrixClassifier().fit(table, table["a"] == "p")
    expected = model.predict_proba(table)
    assert_allclose(model.predict_proba(pa.RecordBatch.from_pandas(table[["b", "a"]])), expected)
    blank = table["a"].isna().argmax()
    assert_allclose(model.predict_proba(pa.table(table).slice(blank, 1)), expected[[blank]])
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        assert_allclose(model.predict_proba(table.to_numpy()), expected)


def test_a_mask_marks_blanks(rng):
    cells, hidden = rng.integers(3, size=(N, 1)), rng.random((N, 1)) < 0.3
    masked = np.ma.array(cells, mask=hidden)
    assert DensityMatrixClassifier().fit(masked, hidden[:, 0]).score(masked, hidden[:, 0]) == 1
    with pytest.raises(ValueError, match="y is missing"):
        DensityMatrixClassifier().fit(cells, masked[:, 0])


def test_labels_may_be_intervals(rng, tmp_path):
    ages = rng.integers(18, 80, N)
    bands = pd.cut(pd.Series(ages), [0, 30, 60, 100])
    model = fit(ages, bands)
    assert model.score(column(ages), bands) > 0.95
    save(model, tmp_path / "m")
    assert_array_equal(load(tmp_path / "m").predict(column(ages)), model.predict(column(ages)))


def contents(path):
    """All text and all numbers in a saved model."""
    with zipfile.ZipFile(path) as archive:
        arrays = [
            np.load(io.BytesIO(archive.read(n))) for n in archive.namelist() if n != "model.json"
        ]
        numbers = np.concatenate([[], *(a.ravel() for a in arrays if a.dtype.kind == "f")])
        return archive.read("model.json").decode(), numbers


@pytest.mark.parametrize("streamed", [False, True])
def test_a_saved_model_shows_no_value_of_a_single_row(rng, tmp_path, streamed):
    n = 2000
    shops, pay = rng.zipf(1.3, n), rng.lognormal(10, 1, n).round(2)
    moments = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(10**8, size=n), "s")
    table = pd.DataFrame(
        {
            "email": [f"p{max(row, 1)}@example.org" for row in range(n)],
            "shop": [f"shop-{number}." for number in shops],
            "pay": [*map(str, pay[1:]), "ask my agent"],
            "seen": moments,
            "visits": [*rng.choice(["0", "1-2", "3-9"], n - 1), "Over 100"],
            "same": "a secret",
        }
    )
    score = (
        (shops % 2) + (np.roll(pay, -1) > 3e4) + (moments.year > 2021) + (table["visits"] == "0")
    )
    model = DensityMatrixClassifier()
    for rows in np.split(np.arange(n), 2 if streamed else 1):
        (model.partial_fit if streamed else model.fit)(table.iloc[rows], score[rows] > 1)
    save(model, tmp_path / "m")
    text, numbers = contents(tmp_path / "m")
    once = table["shop"].drop_duplicates(keep=False)
    assert "shop-1." in text and len(once) > 100
    assert not [w for w in ("example.org", "agent", "Over 100", "secret", *once) if w in text]
    assert not np.isin([*pay, *moments.as_unit("s").astype(int)], numbers).any()
    loaded = load(tmp_path / "m")
    assert_array_equal(loaded.predict_proba(table), model.predict_proba(table))
    with warnings.catch_warnings(action="ignore"):
        shouted = table.assign(shop=table["shop"].str.upper())
        assert_array_equal(loaded.predict_proba(shouted), model.predict_proba(table))
    assert "rare answer" in loaded.columns_.loc["pay", "note"]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "model",
    [
        DensityMatrixClassifier(),
        DensityMatrixClassifier(method="classic"),
        TableSegments(2),
        TableSphere(),
    ],
    ids=["adaptive", "classic", "segments", "sphere"],
)
def test_no_model_of_a_table_saves_an_id_or_a_lone_word(rng, tmp_path, model):
    labels = rng.random(80) < 0.5
    table = pd.DataFrame(
        {
            "email": [f"p{row}@example.org" for row in range(80)],
            "note": [
                f"the bus was {'late' if late else 'fine'} zq{n}" for n, late in enumerate(labels)
            ],
            "travel": ["Bus, Zebra", *np.where(labels[1:], "Bus, Bike", "Bike")],
            "town": ["Little Snoring", *np.where(labels[1:], "Leeds", "York")],
        }
    )
    save(model.fit(table, labels) if is_classifier(model) else model.fit(table), tmp_path / "m")
    text, _ = contents(tmp_path / "m")
    assert not [word for word in ("example.org", "zq", "Zebra", "Snoring") if word in text]
    assert_array_equal(load(tmp_path / "m").transform(table), model.transform(table))
