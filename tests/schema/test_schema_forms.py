"""One table, however it is spelt, typed or saved, gives one model and one set of predictions."""

import io

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from catsphere import DensityMatrixClassifier, load, save
from catsphere.files import read_table
from catsphere.schema.encoder import fit_encoder
from catsphere.schema.kinds import type_columns

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
N = 240
SCALE = ["never", "rarely", "sometimes", "often", "always"]


def make_table(seed):
    rng = np.random.default_rng(seed)
    modes = np.array(["Bike", "Bus", "Walk"])
    table = pd.DataFrame(
        {
            "row": np.arange(N),
            "amount": rng.normal(1500, 1200, N).round(2),
            "visits": rng.choice([0, 5, 950, 1200, 2400], N),
            "rate": rng.uniform(5, 60, N).round(1),
            "day": pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(900, size=N), "D"),
            "woke": pd.Timestamp(0) + pd.to_timedelta(rng.integers(300, 900, N), "min"),
            "wait": pd.to_timedelta(rng.integers(3000, size=N), "min"),
            "habit": pd.Categorical(rng.choice(SCALE, N), SCALE, ordered=True),
            "travel": [", ".join(modes[rng.random(3) < 0.5]) for _ in range(N)],
            "town": rng.choice(["Zürich", "NA", "01", "Saint Gall"], N),
        }
    )
    score = (table["amount"] > 1500) * 1 + (table["habit"] > "rarely") + (table["rate"] > 30)
    score += (table["day"].dt.day_of_week > 3) * 1 + table["travel"].str.contains("Bus")
    score += (table["woke"].dt.hour > 9) * 1 + (table["wait"].dt.days > 0) + (table["visits"] > 999)
    table["woke"] = table["woke"].dt.time
    for name in ("amount", "day", "habit", "town"):
        table[name] = table[name].mask(rng.random(N) < 0.05)
    return table, (score > 4).to_numpy()


def german(text):
    return text.translate(str.maketrans(".,", ",."))


SPELLINGS = {
    "row": [str, float],
    "amount": [
        str,
        lambda x: f"${x:,.2f}" if x >= 0 else f"(${-x:,.2f})",
        lambda x: german(f"{x:,.2f} €"),
        lambda x: f"{x:,.2f}".replace(",", "\u202f").replace("-", "−"),
    ],
    "visits": [str, float, lambda n: f"{n:.1f}", lambda n: f"{n:,}".replace(",", "'")],
    "rate": [lambda x: f"{x}%", lambda x: german(f"{x:.2f} %"), lambda x: f" {x} "],
    "day": [
        *(f"{{:{form}}}".format for form in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y")),
        pd.Timestamp.isoformat,
        pd.Timestamp.date,
    ],
    "woke": [str, "{:%H:%M}".format, "{:%I:%M %p}".format],
    "wait": [str, lambda span: str(span.to_pytimedelta()), pd.Timedelta.isoformat],
    "habit": [str, lambda answer: f"{answer}\u00a0"],
    "travel": [lambda ticks: ticks.replace(", ", ";"), lambda t: ",".join(t.split(", ")[::-1])],
    "town": [lambda town: town.replace("ü", "u\u0308").replace(" ", "  ")],
}


def through_file(write):
    def saved(table):
        write(table, file := io.BytesIO())
        return read_table(file.getvalue())

    return saved


CONTAINERS = {
    "frame": lambda table: table,
    "objects": lambda table: table.astype(object),
    "categories": lambda table: table.astype("category"),
    "records": lambda table: table.to_dict("records"),
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "csv": through_file(lambda table, file: table.to_csv(file, index=False)),
    "semicolons": through_file(lambda table, file: table.to_csv(file, index=False, sep=";")),
    "utf-16": through_file(
        lambda t, file: t.to_csv(file, index=False, sep="\t", encoding="utf-16")
    ),
    "parquet": through_file(lambda table, file: table.to_parquet(file)),
}
TYPED = ("csv", "semicolons", "utf-16")  # read_table writes their days in the ISO form
FORMS = st.tuples(
    st.fixed_dictionaries(
        {name: st.sampled_from([None, *ways]) for name, ways in SPELLINGS.items()}
    ),
    st.sampled_from(list(CONTAINERS)),
)


def in_model_order(training, scoring):
    """The form to score, with ISO days unless its order of day and month is that of training."""
    spellings, container = scoring
    stored = training[0]["day"] == spellings["day"] and training[1] not in TYPED
    return (spellings if stored else spellings | {"day": pd.Timestamp.isoformat}), container


def in_form(table, form):
    spellings, container = form
    respelt = {
        name: [None if pd.isna(cell) else spelt(cell) for cell in table[name]]
        for name, spelt in spellings.items()
        if spelt
    }
    return CONTAINERS[container](table.assign(**respelt))


@settings(max_examples=20, derandomize=True, deadline=None, phases=[Phase.generate])
@given(st.integers(0, 100), FORMS, FORMS)
def test_every_form_gives_the_same_codes(seed, training, scoring):
    table, new = make_table(seed)[0], make_table(seed + 1)[0]
    reference, expected = fit_encoder(table, rule="adaptive")
    encoder, codes = fit_encoder(in_form(table, training), rule="adaptive")
    assert [b.labels() for b in encoder.binnings] == [b.labels() for b in reference.binnings]
    assert np.array_equal(codes, expected)
    assert np.array_equal(
        encoder.encode(in_form(new, in_model_order(training, scoring))), reference.encode(new)
    )


@settings(max_examples=6, derandomize=True, deadline=None, phases=[Phase.generate])
@given(st.sampled_from(["adaptive", "classic"]), FORMS, FORMS)
def test_every_form_gives_the_same_predictions(tmp_path_factory, method, training, scoring):
    table, labels = make_table(0)
    if method == "classic":  # to which a list of options is one answer, however it is spelt
        training[0]["travel"] = scoring[0]["travel"] = None
    expected = DensityMatrixClassifier(method=method).fit(table, labels).predict_proba(table)
    path = tmp_path_factory.mktemp("forms") / "model.catsphere"
    save(DensityMatrixClassifier(method=method).fit(in_form(table, training), labels), path)
    scored = in_form(table, in_model_order(training, scoring))
    assert_allclose(load(path).predict_proba(scored), expected, atol=1e-9)


def test_a_workbook_and_dask_give_the_same_model(tmp_path):
    table, labels = make_table(0)
    table["wait"] = table["wait"].astype(str)
    expected = DensityMatrixClassifier().fit(table, labels).predict_proba(table)
    table.to_excel(tmp_path / "t.xlsx", index=False)
    book = read_table(tmp_path / "t.xlsx")
    assert_allclose(DensityMatrixClassifier().fit(book, labels).predict_proba(table), expected)
    text = table.assign(day=table["day"].dt.strftime("%d/%m/%Y"), woke=table["woke"].astype(str))
    parts = dd.from_pandas(text.assign(y=labels), npartitions=3)
    model = DensityMatrixClassifier().fit(parts[list(table)], parts["y"])
    assert_allclose(model.predict_proba(book), expected, atol=1e-6)


def test_batches_may_differ_in_form():
    table, labels = make_table(0)
    form = ({name: ways[-1] for name, ways in SPELLINGS.items() if name != "travel"}, "frame")
    same, mixed = (DensityMatrixClassifier().partial_fit(table[:99], labels[:99]) for _ in "ab")
    same.partial_fit(table[99:], labels[99:])
    mixed.partial_fit(in_form(table[99:], form), labels[99:])
    assert_allclose(mixed.predict_proba(table), same.predict_proba(table))


def test_a_large_frame_is_typed_as_its_values_say():
    rng = np.random.default_rng(0)
    whole = rng.integers(-99, 99, 6000)
    fractions = rng.normal(0, 9, 6000).round(2)
    cells = {
        "whole": whole,
        "fractions": fractions,
        "code": whole,
        "word": fractions,
        "long": whole,
    }
    raw = pd.DataFrame(cells | {"blank": whole}).astype(str).astype("string")
    raw.loc[1, ["code", "word", "long", "blank"]] = ["07", "refused", str(2**53 + 1), None]
    typed = type_columns(raw)
    assert typed["whole"].tolist() == whole.tolist()
    assert typed["fractions"].tolist() == fractions.tolist()
    assert typed.loc[1, ["code", "word", "long"]].tolist() == ["07", "refused", str(2**53 + 1)]
    assert typed["blank"].dtype == "Int64" and typed["blank"].isna().sum() == 1
