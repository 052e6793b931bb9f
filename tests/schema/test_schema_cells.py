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
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier

from catsphere import DensityMatrixClassifier, TableSegments, load, save
from catsphere.files import read_table
from catsphere.schema.encoder import fit_encoder
from catsphere.schema.frames import as_table
from catsphere.schema.kinds import infer_schema, parse_column
from catsphere.schema.merging import encode_part, merge_encoders
from catsphere.schema.parsing import parse_moment, parse_moments, parse_number, parse_numbers
from catsphere.schema.targets import unlabelled
from catsphere.sphere import TableSphere

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
N = 600


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def column(cells, **notation):
    frame = pd.DataFrame({"x": cells})
    frame.attrs.update(notation)
    return frame


def fit(cells, labels, **parameters):
    return DensityMatrixClassifier(**parameters).fit(column(cells), labels)


def magnitudes(cells, **notation):
    parsed = parse_column(column(cells, **notation), "x")
    return parsed.magnitudes[parsed.index].tolist()


def assert_same(model, cells, other):
    assert_allclose(model.predict_proba(column(other)), model.predict_proba(column(cells)))


def days_from(start, rng, span=1000):
    return pd.Timestamp(start) + pd.to_timedelta(rng.integers(span, size=N), "D")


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


def test_a_rate_is_the_same_with_or_without_its_sign(rng):
    rates = rng.uniform(5, 30, N).round(2)
    signed = [f"{rate}%" for rate in rates]
    for training in (rates, signed, rates / 100):
        model = fit(training, rates > 17)
        assert_same(model, training, signed)
        assert_same(model, training[:1], signed[:1])
    for training in (column(signed), read_table(column(signed).to_csv(index=False).encode())):
        model = DensityMatrixClassifier().fit(training, rates > 17)
        assert_same(model, signed, rates / 100)
        assert_same(model, signed[:1], rates[:1] / 100)
        assert_same(model, signed, rates)


def test_a_column_pasted_from_two_sources_is_one_column(rng):
    rates = rng.integers(101, size=N).tolist()
    assert magnitudes([f"{r}%" for r in rates[:300]] + [r / 100 for r in rates[300:]]) == rates
    assert magnitudes([f"{r},00 €" for r in rates[:200]] + rates[200:]) == rates
    assert magnitudes([*rates, "($12.00)"]) == [*rates, -12]


def test_one_bare_number_that_may_be_a_fraction_says_why(rng):
    rates = rng.lognormal(0, 2, N).clip(max=100).round(2)
    with pytest.raises(ValueError, match="'x' was fitted on percentages"):
        fit([f"{rate}%" for rate in rates], rates > 1).predict(column([0.85]))


@pytest.mark.parametrize("factor", [100, 0.01])
def test_another_scale_is_refused_by_name(rng, factor):
    sizes = rng.uniform(0, 100, N).round(1)
    model = fit(sizes, sizes > 50)
    with pytest.raises(ValueError, match="'x' seems to be on another scale"):
        model.predict(column(sizes * factor))
    assert model.predict(column(np.sort(sizes)[-40:] * 1.5)).all()


def test_a_stream_learns_the_range_of_all_its_batches(rng):
    small, large = rng.uniform(1, 9, N), rng.uniform(1000, 9000, N)
    first, _ = fit_encoder(column(small))
    merged, _ = merge_encoders([first, encode_part(first, as_table(column(large)), 1)[0]])
    with pytest.raises(ValueError, match="another scale"):
        first.encode(column(large[:20]))
    assert (merged.encode(column(large[:20])) == 9).all()


def test_codes_that_look_like_numbers_stay_apart():
    codes = ["3.1", "3.9", "3.10"] * 30
    with pytest.warns(UserWarning, match="kept as separate levels"):
        model = fit(codes, [0, 1, 2] * 30)
    assert model.predict(read_table(b"x,k\n3.10,a\n3.9,a\n")).tolist() == [2, 1]
    assert model.predict(column(["3.10"])).tolist() == [2]
    with pytest.raises(ValueError, match=r"'x' has codes"):
        model.predict(column([3.1]))
    long = [2**60, 2**60 + 1] * 30
    assert fit(long, [0, 1] * 30).predict(column(list(map(str, long[:2])))).tolist() == [0, 1]


def test_the_model_remembers_the_date_order_and_the_decimal_mark(rng):
    days = days_from("2020-01-01", rng)
    model = fit(days.strftime("%m/%d/%Y"), days > "2021-06-01")
    assert_same(model, ["2021-02-11", "2021-11-02"], ["02/11/2021", "11/02/2021"])
    assert_same(model, days, days.strftime("%d/%m/%Y"))
    weights = rng.uniform(0.5, 3, N).round(3)
    model = fit([f"{weight:g}".replace(".", ",") for weight in weights], weights > 1.5)
    assert_same(model, [1.125, 2.375], ["1,125", "2,375"])


def test_training_settles_the_century(rng):
    born = days_from("1935-01-01", rng, 365 * 70)
    for training in (born, born.strftime("%d/%m/%y")):
        model = fit(training, born.year < 1960)
        assert_same(model, born, born.strftime("%d/%m/%y"))
        assert model.predict(column(["25/03/55"])).all()
        assert model.predict(read_table(b"x,k\n25/03/35,a\n")).all()  # which alone says 2035


@pytest.mark.parametrize(
    ("cells", "notation", "expected"),
    [
        (["950", "1.200", "1.450"], {"delimiter": "\t"}, [950, 1200, 1450]),
        (["950", "1,200", "1,450"], {"delimiter": ";"}, [950, 1200, 1450]),
        (["1", "1.125", "2.375"], {}, [1, 1.125, 2.375]),
        (["$1,037", "$2,500"], {"delimiter": ";"}, [1037, 2500]),
        (["$ (1,200.00)", "-$5", "$-5", "$7"], {}, [-1200, -5, -5, 7]),
        (["1.234.567", "1.200"], {}, [1234567, 1200]),
        ([1.125, "1.125", "2,5"], {"decimal": ","}, [1.125, 1125, 2.5]),
        (["12,34,567.5", "1'200", "1 200"], {}, [1234567.5, 1200, 1200]),
    ],
)
def test_thousands_and_decimals(cells, notation, expected):
    assert magnitudes(cells, **notation) == expected


def test_a_mark_that_nothing_settles_says_why():
    with pytest.raises(ValueError, match=r"'1,200' in column 'x'.*`decimal`"):
        magnitudes(["1,200", "1,450"], delimiter=";")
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
    assert infer_schema(column(cells))["x"].kind == kind
    model = fit(cells[:400], minutes[:400] > 800)
    assert model.score(column(cells[400:]), minutes[400:] > 800) > 0.95


def test_a_unit_may_be_left_off_but_not_changed(rng):
    heights = rng.integers(150, 200, N)
    with_unit = [f"{height} cm" for height in heights]
    assert_same(fit(heights, heights > 175), heights, with_unit)
    model = fit(with_unit, heights > 175)
    assert_same(model, with_unit, heights)
    with pytest.warns(UserWarning, match=r"'x' \(number in cm\).*100% of the rows"):
        model.predict(column([f"{height / 100} m" for height in heights]))


@pytest.mark.parametrize("numbers", [np.arange(0, 1000, 5), 1_700_000_000 + 3600 * np.arange(200)])
def test_evenly_spaced_measurements_are_no_ids(numbers):
    labels = np.arange(200) > 120
    assert fit(numbers, labels).score(column(numbers + 1), labels) > 0.95
    by_row = fit(np.arange(200), labels)
    assert by_row.columns_.loc["x", ["read as", "note"]].tolist() == [
        "id (ignored)",
        "it numbers the rows",
    ]


def test_long_numbers_are_ids_unless_they_tell_the_class(rng):
    seconds = 1_700_000_000 + rng.integers(10**7, size=N)
    assert "id" in fit(seconds, rng.random(N) < 0.5).columns_.loc["x", "read as"]
    assert fit(seconds, seconds > 1.705e9).score(column(seconds), seconds > 1.705e9) > 0.95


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
    with pytest.warns(UserWarning, match="'x' is in another time zone"):
        as_text.predict(column(utc))
    with pytest.raises(ValueError, match="'x' mixes times with and without a time zone"):
        fit([*local.astype(str)[1:], "2023-05-01 10:00"], local.hour < 12)


def test_excel_day_counts_are_dates_to_a_model_of_dates(rng):
    days = days_from("2020-01-01", rng)
    model = fit(days, days.day_of_week > 4)
    serials = (days - pd.Timestamp("1899-12-30")).days
    assert_same(model, days, serials)
    assert_same(model, days, serials.astype(str))
    with pytest.warns(UserWarning, match=r"'x' \(date\)"):
        model.predict(column(days.strftime("%Y%m%d").astype(int)))


def test_an_order_is_kept_from_any_library():
    scale = ["nie", "selten", "oft", "immer"]
    frame = column(pd.Categorical(scale[::-1] * 5, ["unused", *scale], ordered=True))
    enum = pl.DataFrame({"x": pl.Series(scale * 5, dtype=pl.Enum(scale))})
    for data in (frame, pa.Table.from_pandas(frame), enum):
        assert fit_encoder(data)[0].binnings[0].labels() == scale
    assert infer_schema(frame.astype(str))["x"].kind == "category"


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
        ([f"+49176{n**3 + 10**6}" for n in range(80)], "id"),
        ([f"my order {n} has not come" for n in range(80)], "text"),
        (["Never", "Daily", "Weekly", "Monthly"] * 9, "ordered"),
        (["Market 2020", "Market 2021", "Marine 2022"] * 9, "category"),
        ([None] * 9, "category"),
    ],
)
def test_what_a_column_is(cells, kind):
    assert infer_schema(column(cells))["x"].kind == kind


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
    assert "1 that the file does not show" in loaded.columns_.loc["pay", "note"]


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
