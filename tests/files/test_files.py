import csv
import datetime as dt
import errno
import gzip
import io
import os
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from catsphere.datasets import load_car
from catsphere.files import formats, read_cells, read_table, write_files
from catsphere.files.formats import split_text
from catsphere.files.reading import blank_out
from catsphere.output.tables import table_bytes, write_table

pytestmark = pytest.mark.filterwarnings("ignore:The text is not Unicode")

CLEAN = (
    "région,code,speed,day\n"
    "NA,01,3.5,2024-01-31\nCôte d'Azur,1,1200.25,2024-02-01\nNone,02,,2024-03-15\n"
)
EXPECTED = pd.DataFrame(
    {
        "région": ["NA", "Côte d'Azur", "None"],
        "code": ["01", "1", "02"],
        "speed": [3.5, 1200.25, None],
        "day": ["2024-01-31", "2024-02-01", "2024-03-15"],
    }
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
TEXTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " , "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "decimal commas": GERMAN,
    "thousands": GERMAN.replace("1200", "1.200"),
    "quoted thousands": CLEAN.replace("1200.25", '"1,200.25"'),
    "currency": GERMAN.replace(",5", ",50 €").replace(",25", ",25 €"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n") + ",,,\n",
    "title": "Winds, by region\n\n" + CLEAN,
    "padded title": "Winds;;;\n;;;\n" + GERMAN,
    "note": CLEAN + "\nSource: the harbour office\n",
    "padded note": CLEAN + ",,,\nSource: the harbour office of Kiel,,,\n",
    "pairs above": "Station,Kiel,,\nExported,today,,\n,,,\n" + CLEAN,
    "groups above": "Place,,Weather,\n" + CLEAN,
    "units": CLEAN.replace("day\n", "day\n,,m/s,UTC\n"),
    "separator hint": "sep=;\n" + GERMAN,
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("None", "région,code,speed,day\nNone"),
    "decomposed name": CLEAN.replace("é", "e\u0301"),
    "local dates": CLEAN.replace("2024-01-31", "31/01/2024")
    .replace("2024-02-01", "01/02/2024")
    .replace("2024-03-15", "15/03/2024"),
}


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("form", TEXTS)
def test_every_form_gives_the_clean_table(form):
    pd.testing.assert_frame_equal(read_table(TEXTS[form].encode()), EXPECTED)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16", "utf-16-le"])
def test_encodings(encoding):
    pd.testing.assert_frame_equal(read_table(GERMAN.encode(encoding)), EXPECTED)
    late = "a,b\n" + "x,y\n" * 60_000 + "café,£\n"
    assert read_table(late.encode(encoding)).iloc[-1].tolist() == ["café", "£"]


@pytest.mark.parametrize("names", ["Größe;Alter", "Région;Âge", "Año;País", "Län;Ålder", "££££;é"])
def test_a_few_accents_in_a_long_file_are_western(names):
    data = f"{names}\n" + "".join(f"north;{age}\n" for age in range(3000))
    assert list(read_table(data.encode("cp1252"))) == names.split(";")


def test_an_assumed_encoding_is_named_with_a_word_that_it_affects():
    data = "miasto,n\nŁódź,1\nKraków,2\n".encode("cp1250")
    with pytest.warns(UserWarning, match=r"\(cp1252\), which gives '£ódŸ'.*`encoding`"):
        read_table(data)
    cells = read_cells(data, encoding="cp1250")
    assert (cells.table["miasto"][0], cells.cautions) == ("Łódź", [])
    assumed = read_cells(data)
    assert table_bytes(assumed.own, ".csv", assumed.encoding) == data.replace(b"\n", b"\r\n")


def test_workbooks_and_parquet_whatever_their_name(tmp_path):
    rows = [[*row[:3], dt.date.fromisoformat(row[3])] for row in EXPECTED.to_numpy(na_value=None)]
    data = workbook(notes=[["Read me"], ["first"]], data=[["Winds"], [], list(EXPECTED), *rows])
    for content in (data, EXPECTED.to_parquet(), EXPECTED.set_index("région").to_parquet()):
        (tmp_path / "table.csv").write_bytes(content)
        pd.testing.assert_frame_equal(read_table(tmp_path / "table.csv"), EXPECTED)
        pd.testing.assert_frame_equal(read_table(memoryview(content)), EXPECTED)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("direction\n10\n350\n", {}, {"direction": [10, 350]}),
        ("Winds\n\ndirection\n10,5\n350\n", {}, {"direction": [10.5, 350]}),
        ("wind from\nnorth east\nsouth\n", {}, {"wind from": ["north east", "south"]}),
        ("0.5,1.5\n2.5,3\n", {}, {"x0": [0.5, 2.5], "x1": [1.5, 3]}),
        ("0,1\n2.5,3\n", {}, {"0": [2.5], "1": [3]}),
        (",a\n0,x\n1,y\n", {}, {"x0": [0, 1], "a": ["x", "y"]}),
        ("a,b\n1,x\nNA,y\n", {"missing": "NA"}, {"a": [1, None], "b": ["x", "y"]}),
        ("3,4\n5,6\n", {"header": 0}, {"x0": [3, 5], "x1": [4, 6]}),
        ('a,b\n"1,234",x\n', {"decimal": "."}, {"a": [1234], "b": ["x"]}),
        ('a,b\n"1,234",x\n', {"decimal": ","}, {"a": [1.234], "b": ["x"]}),
        ("a,b\n01/02/2024,x\n", {"dates": "mdy"}, {"a": ["2024-01-02"], "b": ["x"]}),
        (
            "a,b\n9007199254740993,1.10\n1,1.1\n",
            {},
            {"a": ["9007199254740993", "1"], "b": ["1.10", "1.1"]},
        ),
        ('a,b\n"x\ny","say ""hi"""\n', {}, {"a": ["x\ny"], "b": ['say "hi"']}),
        ("a,b\n1,x\n-9,m\nM,m\n", {"missing": ["-9", "M"]}, {"a": [1, None, None], "b": [*"xmm"]}),
        ("a,b\ncm,cm\n1,2\n", {"header": (1, 2)}, {"a": [1], "b": [2]}),
        ("# x y\n1.5e+00 2\n3 4\n", {}, {"x": [1.5, 3], "y": [2, 4]}),
        ('a\tb\n"Weird" Al\t1\n"x\t2\n', {}, {"a": ['"Weird" Al', '"x'], "b": [1, 2]}),
        ("a,b\nx,1\ny,\nz,\n", {}, {"a": ["x", "y", "z"], "b": [1, None, None]}),
    ],
)
def test_small_files(text, options, expected):
    assert read_table(text.encode(), **options).to_dict("list") == expected


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"a,b\n", "no rows"),
        (b"a,b\nx,1\nx,2,3\nx,4\n", "line 3 has 3 cells"),
        (b"a,b\nx,1\ny,2\nx,3,3\nx,4,4\nx,5,5\n", "line 4 has 3 cells"),
        (b"a,b,c\nx,1,2\ny,2\nz,1,2\n", "line 3 has 2 cells"),
        (b'a,b\nx,1\n"y,2\nz,3\n', "line 3 has a stray or unclosed quote"),
        (b'a,b\nx, "1,2"\ny, "3"\n', "line 2 has .* a space outside"),
        (b'a,b\n"x\n\ny",1\nz,2\nx,2,3\nx,4\n', "line 6 has 3 cells"),
        (b'a,b\r\n"x\r\ny",1\r\n"z,2\r\n', "line 4 has a stray"),
        (b"a,b\nx,y,z\nu,v,w\nq,r,s\n", "line 2 has 3 cells"),
        (b"a,a\nx,y\n", "two columns are named 'a'"),
        (b"a,b\nx,1\ny,2\nTotal,3\n", "line 4 looks like a row of totals"),
        (b"a,b\ncm,cm\n1,1\n2,2\n3,3\n", "line 2 may be data.*`header`.*1-2"),
        (b'a,b\nx,1\ny,"2\nz,3\n', "line 3 has a stray or unclosed quote"),
        (gzip.compress(CLEAN.encode())[:-12], "unpack"),
        (b"a,b\nx\0,1\n" + b"y,2\n" * 99, "line 2 holds a NUL"),
        (b"$FL2 cut short", "SPSS"),
        (b"<stata_dta>cut short", "Stata"),
        (b"\x93NUMPY cut short", "NumPy"),
        (b"2019,2020\n1,2\n", "`header`"),
        (b"a;b\n1,234;x\n", "'1,234' in column 'a'.*`decimal`"),
        (b"a,b\n01/02/2024,x\n", "`dates`"),
        (bytes(range(32)) * 9, "not a CSV"),
        (workbook(a=[["a"], [1]])[:-40], "Excel workbook"),
        (workbook(a=[["a", "b"], [1, 2]], b=[["c", "d"], [1, 2]]), r"\['a', 'b'\].*`sheet`"),
        (EXPECTED.to_parquet()[:-9], "Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_file_and_the_cause(data, cause):
    with pytest.raises(ValueError, match=f"^upload.csv: .*{cause}"):
        read_table(data, "upload.csv")


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def test_a_file_alone_in_an_archive():
    for data in (CLEAN, table_bytes(EXPECTED, ".xlsx")):
        download = zipped(**{"form.csv": data, "__MACOSX/._form.csv": "notes"})
        pd.testing.assert_frame_equal(read_table(download), EXPECTED)
    with pytest.raises(ValueError, match="first and second"):
        read_table(zipped(first=CLEAN, second=CLEAN))


def test_too_many_columns_are_refused_before_any_is_split(monkeypatch):
    monkeypatch.setattr(formats, "_split_rows", None)
    header, row = ",".join(f"c{at}" for at in range(25_000)), ",".join(["1.5"] * 25_000)
    with pytest.raises(ValueError, match="25,000 columns"):
        read_cells("\n".join([header, *[row] * 30]).encode())


def test_rows_know_their_lines_after_cells_with_line_breaks():
    data = b'"Our\nsurvey"\n"a\nb",c\n"x\ny\nz",1\nw,2\n\nv,3\n'
    for header in (None, 3):
        cells = read_cells(data, header=header)
        assert (list(cells.table), cells.lines.tolist()) == (["a b", "c"], [5, 8, 10])
        assert [note.split(":")[0] for note in cells.notes] == [
            "Left out line 1",
            "Left out line 9",
        ]


def test_the_limit_is_on_the_unpacked_size(monkeypatch, tmp_path):
    table = pd.DataFrame({"text": [f"{'a' * 500}{n}" for n in range(300)]})
    text = table_bytes(table, ".csv")
    packed = [gzip.compress(text), table_bytes(table, ".xlsx"), table.to_parquet(), zipped(a=text)]
    (path := tmp_path / "long.csv").write_bytes(text)
    monkeypatch.setattr(formats, "MAX_BYTES", 50_000)
    assert max(map(len, packed)) < 50_000
    for source in (path, *packed):
        with pytest.raises(ValueError, match="the limit"):
            read_table(source)


@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_sparse_header_is_not_a_title(gap):
    rows = "1,Ajax,Bolt,Cora,Dune,Echo,yes\n2,,Bolt,,Dune,,no\n3,Ajax,,Cora,,Echo,yes\n"
    table = read_table(f"id,Which brands?,,,,,y\n{gap}{rows}".encode())
    assert table["id"].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "text",
    [
        "text,y\ngood value,1\nnever again,0\n\nit broke at once,\nnot bad,\n",
        "name,age,height\nAnn,refused,refused\nBo,31,170\nCy,45,182\nDi,28,165\n",
        "age,height\nNA,n/a\n31,170\n45,182\n28,165\n",
        "land,tongue\nMalta,Maltese\n" + "Peru,Spanish\nIran,Persian\n" * 5,
        "size,colour\n,purple\n" + "1,red\n2,blue\n" * 5,
        "age,drives,smokes\n,yes,yes\n30,no,no\n40,no,no\n",
        "name,age,height\nAnn,,\nBo,31,170\nCy,45,182\nDi,28,165\n",
    ],
)
def test_no_row_that_could_be_data_is_dropped(text):
    assert len(read_table(text.encode())) == len(list(filter(None, text.split("\n")))) - 1


def test_the_first_row_of_a_batch_is_kept_in_any_company():
    cars, _ = load_car()
    rng = np.random.default_rng(0)
    wordy = np.flatnonzero(cars.isin(["5more", "more"]).sum(axis=1) == 2)
    for first in rng.choice(wordy[wordy < 1700], 15):
        size = rng.integers(1, 8)
        for others in (rng.integers(len(cars), size=size), first + 9 + np.arange(size)):
            batch = cars.iloc[[first, *others]]
            assert len(read_cells(table_bytes(batch, ".csv")).table) == len(batch)


def test_an_empty_row_is_reported():
    assert read_cells(b"a,b\nx,1\n,\ny,2\n,\n").notes == ["Left out line 3: every cell is empty."]


ANSWERS = ["R_1,31,yes\n", "R_2,45,no\n", "R_3,,no\n", "R_4,52,yes\n"]
WORDING = "Response ID,How old are you?,Do you drive?\n"
IMPORT_IDS = ",".join(f'"{{""ImportId"":""QID{n}"",""zone"":""UTC""}}"' for n in range(3)) + "\n"


@pytest.mark.parametrize(
    "extra", [WORDING + IMPORT_IDS, IMPORT_IDS, ",Open-Ended Response,Response\n"]
)
def test_rows_of_wording_under_the_names(extra):
    export, clean = ("".join(["id,Q1,Q2\n", rows, *ANSWERS]).encode() for rows in (extra, ""))
    pd.testing.assert_frame_equal(read_table(export), read_table(clean))
    (note,) = read_cells(export).notes
    assert "part of the header" in note


def test_a_row_of_responses_with_no_question_about_a_number():
    rows = [f"{n},{7 + n % 2},2024-05-0{n},2024-06-0{n},yes,no\n" for n in range(1, 6)]
    text = "id,collector,start,end,Q1,Q2\n,,,,Response,Response\n" + "".join(rows)
    assert read_table(text.encode())["id"].tolist() == [1, 2, 3, 4, 5]


def test_options_under_their_question():
    rows = [["Respondent ID", "Drinks?", None, "Happy?"], [None, "Tea", "Milk", "Response"]]
    rows += [[n, "Tea" * (n % 2), "Milk" * (n % 3 > 0), "yes" if n < 4 else "no"] for n in range(8)]
    for data in (workbook(a=rows), pd.DataFrame(rows).to_csv(index=False, header=False).encode()):
        table = read_table(data)
        assert list(table) == ["Respondent ID", "Drinks?: Tea", "Drinks?: Milk", "Happy?"]
        assert table["Respondent ID"].tolist() == list(range(8))


def test_spss_and_stata_keep_labels_order_and_missing_codes(tmp_path):
    codes = pd.DataFrame({"often": [3, 1, 9, 2] * 5, "age": [97, *range(20, 39)]}, dtype=float)
    labels = {"often": {1: "never", 2: "rarely", 3: "always"}, "age": {97: "97 or older"}}
    declared = {"variable_value_labels": labels, "missing_ranges": {"often": [9]}}
    pyreadstat.write_sav(codes, tmp_path / "a.sav", **declared)
    pyreadstat.write_dta(codes.replace(9, np.nan), tmp_path / "a.dta", variable_value_labels=labels)
    for name in ("a.sav", "a.dta"):
        table = read_table(gzip.compress((tmp_path / name).read_bytes()))
        assert table["often"].dtype == pd.CategoricalDtype(["never", "rarely", "always"], True)
        assert table["often"].cat.codes[:4].tolist() == [2, 0, -1, 1]
        assert table["age"][:2].tolist() == ["97 or older", 20]


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_labels_of_codes_and_questions(tmp_path, write):
    codes = {"vote": [1, 2, 8, 9, -99] * 10, "state": range(50), "job": [1, 5] * 25}
    labels = {
        "vote": {1: "yes", 2: "no", 8: "unsure", 9: "unsure", -99: "other"},
        "state": {code: f"state {code}" for code in range(50)},
        "job": {1: "clerk", 5: "other"},
    }
    asked = {"vote": "Will you vote?"}
    path = tmp_path / "survey"
    write(pd.DataFrame(codes), path, variable_value_labels=labels, column_labels=asked)
    cells = read_cells(path)
    assert (cells.name, cells.labels) == ("survey", asked)
    assert cells.table["vote"][:5].tolist() == ["yes", "no", "unsure", "unsure", "other"]
    assert not cells.table["state"].cat.ordered
    for marked in (read_cells(path, missing="-99"), blank_out(cells, ["-99"])):
        assert marked.table.isna().sum().tolist() == [10, 0, 0]


def test_a_labelled_missing_code_of_stata_is_blank(tmp_path):
    codes = pd.DataFrame({"vote": pd.Series([1, 2, "a"], dtype=object)})
    pyreadstat.write_dta(
        codes,
        tmp_path / "a.dta",
        variable_value_labels={"vote": {1: "yes", 2: "no", "a": "refused"}},
        missing_user_values={"vote": ["a"]},
    )
    assert read_table(tmp_path / "a.dta")["vote"].cat.codes.tolist() == [0, 1, -1]


def test_arrays_are_read_but_never_unpickled():
    np.save(file := io.BytesIO(), np.eye(3, dtype=np.float16))
    assert np.array_equal(read_table(file.getvalue()), np.eye(3))
    np.save(file := io.BytesIO(), np.array([{}], object))
    with pytest.raises(ValueError, match="NumPy"):
        read_table(file.getvalue())


@pytest.mark.parametrize("n_rows", [1, 2, 80])
def test_the_delimiter_is_the_one_that_the_header_holds(n_rows):
    ranking = "Price;Speed;Quality;Range;Staff;Parking"
    cells = read_cells(("ranking,form\n" + f"{ranking},a\n" * n_rows).encode())
    assert cells.table["ranking"].tolist() == [ranking] * n_rows
    titles = "Winds, by town\nMay 1, 2024\n\n"
    assert list(read_table((titles + "a;b\n" + "1,5;2,5\n" * 2 * n_rows).encode())) == ["a", "b"]


def test_a_very_long_cell():
    assert len(read_table(f'a,b\n"{"x" * 200_000}",1\ny,2\n'.encode())["a"][0]) == 200_000


def test_failed_formulas_are_counted_and_named():
    rows = [["a", "ratio"], ["x", "#DIV/0!"], ["y", 1.125], ["z", "#DIV/0!"]]
    with pytest.warns(UserWarning, match=r"'ratio'.*#DIV/0!.* 2 "):
        assert read_table(workbook(a=rows), decimal=",")["ratio"].dropna().tolist() == [1.125]
    assert read_cells(workbook(a=rows)).own["ratio"][0] == "#DIV/0!"


@given(
    st.lists(st.lists(st.text('a ,;"\n\r', max_size=4), min_size=2, max_size=4), min_size=1),
    st.sampled_from(",;\t"),
)
def test_splitting_undoes_the_standard_writer(rows, delimiter):
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows(rows)
    cells, widths = split_text(file.getvalue(), delimiter)
    assert [list(r[:w]) for r, w in zip(cells.fillna("").to_numpy(), widths, strict=True)] == rows


@given(st.lists(st.text("'=+-@ 1a", min_size=1, max_size=5), min_size=1))
def test_cells_that_look_like_formulas_survive_the_round_trip(texts):
    data = table_bytes(pd.DataFrame({"text": texts, "n": 1}), ".csv")
    assert read_cells(data, header=1, delimiter=",").own["text"].tolist() == texts


def test_numbers_of_every_type_reach_a_workbook_as_numbers():
    table = pd.DataFrame({kind: pd.array([1, None], kind) for kind in ("Int64", "Float32")})
    data = table_bytes(table.assign(flag=pd.array([True, None]), large=[np.inf, 2]), ".xlsx")
    assert [cell.data_type for cell in openpyxl.load_workbook(io.BytesIO(data)).active[2]] == [
        *"nnbs"
    ]


def test_old_dates_and_durations_in_a_workbook():
    born = pd.to_datetime(["1850-03-04", "1899-12-31", "1900-01-01", "1950-06-07"])
    took = pd.to_timedelta(["90min", "30h", "1s", "0s"])
    data = table_bytes(pd.DataFrame({"born": born, "day": born.date, "took": took}), ".xlsx")
    back = read_table(data)
    assert (
        pd.to_datetime(back["born"]).tolist() == pd.to_datetime(back["day"]).tolist() == list(born)
    )
    assert read_cells(data).own["took"].tolist() == took.tolist()


@pytest.mark.parametrize(
    ("text", "options", "row"),
    [
        ("town;speed\nKiel;45,4\n", {}, "Kiel;45,4;0,18"),
        ("town;speed\nKiel;45.4\n", {}, "Kiel;45.4;0.18"),
        ("town;speed\nKiel;45\n", {"decimal": ","}, "Kiel;45;0,18"),
        ('town,speed\nKiel,"45,4"\n', {}, 'Kiel,"45,4","0,18"'),
        ("town\tspeed\nKiel\t45.4\n", {}, "Kiel,45.4,0.18"),
    ],
)
def test_results_are_written_in_the_notation_of_the_file(text, options, row):
    cells = read_cells(text.encode(), **options)
    written = table_bytes(cells.own.assign(risk=0.18), "out.csv", **cells.notation)
    assert written.decode().splitlines()[1] == row


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_awkward_cells_can_be_written_and_read_back(suffix):
    table = pd.DataFrame(
        {
            "arrow": pd.array(["=1+1", "a\rb"], pd.ArrowDtype(pa.string())),
            "list": [[0.5, 1.0], [2.0, 3.0]],
            "zoned": pd.to_datetime(["2024-05-01 12:00+02:00"] * 2),
            "id": pd.array([2**62 + 1, None]),
        }
    )
    data = table_bytes(table, suffix)
    back = read_cells(data).own
    assert back["arrow"].tolist() == ["=1+1", "a\rb"]
    assert "0.5" in str(back["list"][0]) and str(back["zoned"][0]).endswith("12:00:00+02:00")
    assert str(back["id"][0]) == str(2**62 + 1)
    assert suffix not in (".csv", ".tsv") or b"'=1+1" in data


@given(st.text(',;\t"\n\r 01.a-', max_size=40))
def test_any_text_is_read_or_refused(text):
    try:
        assert len(read_table(text.encode(), "any")) > 0
    except ValueError as error:
        assert str(error).startswith("any: ")


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_written_text_stays_text(tmp_path, suffix):
    answers = ["=1+1", "+A1", "-2+3", "@x", "{=1}", "'=1", "<b>", "$x$", 'a,"b"\nc', "é", "-"]
    table = pd.DataFrame({"=name": answers, "number": [-1.5] * len(answers)})
    write_table(table, path := tmp_path / f"out{suffix}")
    if suffix == ".xlsx":
        assert {cell.data_type for cell in openpyxl.load_workbook(path).active["A"]} == {"s"}
    elif suffix != ".parquet":
        raw = pd.read_csv(path, sep="," if suffix == ".csv" else "\t", header=None)[0]
        assert raw[raw.str.match("[=+@-]")].tolist() == ["-"]
    pd.testing.assert_frame_equal(read_table(path), table)


def test_an_input_is_safe_under_any_name(tmp_path):
    (source := tmp_path / "in.csv").write_text(CLEAN)
    (tmp_path / "soft.csv").symlink_to(source)
    os.link(source, tmp_path / "hard.csv")
    for name in ("in.csv", "soft.csv", "hard.csv"):
        with pytest.raises(ValueError, match="is an input"):
            write_table(EXPECTED[:1], tmp_path / name, [source])
    assert source.read_text() == CLEAN


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    (path := tmp_path / "private").touch(0o600)
    write_files({path: b"new"})
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_full_disk_replaces_no_file_and_names_the_one_that_failed(tmp_path, monkeypatch):
    paths = [tmp_path / name for name in ("model", "out.csv", "report.html")]
    write_files(dict.fromkeys(paths, b"old"))

    def fill_up(descriptor):
        if os.fstat(descriptor).st_size > 3:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(OSError, match="No space") as failure:
        write_files(dict(zip(paths, [b"new", b"new", b"too long"], strict=True)))
    assert failure.value.filename == str(paths[2])
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == dict.fromkeys(paths, b"old")
