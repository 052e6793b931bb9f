import datetime as dt
import io
import os

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from catsphere.files import reading as files
from catsphere.files.reading import read_table
from catsphere.output.tables import atomic_file, write_table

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


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("性別;年齢", "cp932"),
        ("地区;年龄", "gb18030"),
        ("지역;나이", "cp949"),
        ("Регион;Пол", "cp1251"),
    ],
)
def test_other_code_pages_are_asked_for(names, encoding):
    data = f"{names}\nnorth;30\n".encode(encoding)
    with pytest.raises(ValueError, match="`encoding`"):
        read_table(data)
    assert list(read_table(data, encoding=encoding)) == names.split(";")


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
        (b"a,a\nx,y\n", "two columns are named 'a'"),
        (b"a,b\nx,1\ny,2\nTotal,3\n", "line 4 looks like a row of totals"),
        (b"a,speed\n,m/s\nx,1\ny,2\nz,3\n", "line 2 looks like a row of units"),
        (b"2019,2020\n1,2\n", "`header`"),
        (b'a,b\n"1,234",x\n', "'1,234' in column 'a'.*`decimal`"),
        (b'a,b\n"1,2",1.234\n', "'1.234' in column 'b'.*`decimal`"),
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


def test_limits_and_absent_extras(monkeypatch):
    monkeypatch.setattr(files, "find_spec", lambda name: None)
    with pytest.raises(ValueError, match="pip install pyarrow"):
        read_table(EXPECTED.to_parquet())
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    with pytest.raises(ValueError, match="the limit"):
        read_table(CLEAN.encode())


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
    with atomic_file(path) as file:
        file.write(b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)
