import json
import os

import pandas as pd
import polars as pl
import pytest

from aetherjudge.io.errors import InputError
from aetherjudge.io.tables import Table, read_table

IDS = ["007", "4.10", "NA", "12345678901234567890", "café"]
SCORES = [0.5, 1234.5, -2.0, 1.234, 0.0]
WON = [True, False, True, True, False]
CLEAN = "id,my_score,won\n007,0.5,1\n4.10,1234.5,0\nNA,-2,1\n12345678901234567890,1.234,1\ncafé,0,0\n"
GERMAN = (
    "id;my_score;won\n007;0,5;WAHR\n4.10;1.234,5;FALSCH\nNA;-2;WAHR\n12345678901234567890;1,234;1\ncafé;0;0\n"
)
JSONL = """{"id": "007", "my_score": 0.5, "won": true, "note": "\\ud83d"}

{"won": false, "id": 4.10, "my_score": 1234.5}
{"id": "NA", "my_score": -2, "won": "Yes", "more": {"list": [1]}}
{"id": 12345678901234567890, "my_score": 1.234, "won": 1}
{"id": "café", "my_score": "0", "won": "FALSE"}
"""
SAVED = {
    "clean": CLEAN.encode(),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": GERMAN.encode("cp1252"),
    "sep line": f"sep=;\n{GERMAN}".encode(),
    "title": f'Scores, by "id\nid\n,,\n\n{CLEAN}'.encode(),
    "letter case": CLEAN.replace("id,my_score,won", "ID,My Score,Won").encode(),
    "spaces": CLEAN.replace(",", "\xa0 , ").replace("007", '"007"').encode(),
    "blank rows and columns": CLEAN.replace("\n", ",,\n\n,,,,\n").encode(),
    "index column": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())).encode(),
    "formatted": CLEAN.replace("1234.5", '"$1,234.50"').replace("-2", "−2").encode(),
    "flat jsonl": "".join(
        f'{{"id": {name if name[0] in "14" else json.dumps(name, ensure_ascii=False)}, '
        f'"my_score": {score}, "won": {json.dumps(won)}}}\n\n'
        for name, score, won in zip(IDS, SCORES, WON, strict=True)
    ).encode(),
    "jsonl": JSONL.encode("utf-16"),
}


@pytest.fixture
def read(tmp_path):
    def read(data, wanted=("id", "x"), **options):
        (tmp_path / "t").write_bytes(data.encode() if isinstance(data, str) else data)
        return read_table(tmp_path / "t", wanted, **options)

    return read


def held(table):
    return table.text("id").to_list(), table.numbers("my_score").to_list(), table.flags("won").to_list()


@pytest.mark.parametrize("form", SAVED)
def test_every_saved_form_gives_the_clean_values(read, form):
    assert held(read(SAVED[form], ["id", "my_score", "won"])) == (IDS, SCORES, WON)


def test_frames_and_parquet_give_the_clean_values(tmp_path):
    frame = pl.DataFrame({"id": IDS, "my_score": SCORES, "won": WON})
    frame.write_parquet(tmp_path / "[t]*")
    indexed = frame.to_pandas().set_index("id")
    for table in (Table.of(frame, "f"), Table.of(indexed, "f"), read_table(tmp_path / "[t]*", ["ID"])):
        assert held(table) == (IDS, SCORES, WON)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["é", "É", "€", "Ñandú", "✓", "✗", "−0.5", "数学", "coding: cp1252 ½"])
def test_a_table_that_is_not_like_prose_keeps_its_letters(read, name, encoding):
    written = name.encode(encoding, "replace").decode(encoding)
    for rows in (1, 3, 30):
        data = ("id,topic,x,note\n" + f"1,{written},0,{written}\n" * rows).encode(encoding)
        assert read(data).text("topic").to_list() == [written] * rows


def test_json_may_be_nested_up_to_the_limit(read):
    def line(levels):
        return '{"id": "[[[{", "x": 1, "y": ' + "[" * (levels - 1) + "]" * (levels - 1) + "}"

    assert read(line(32)).text("id").to_list() == ["[[[{"]
    with pytest.raises(InputError, match="line 1: is nested too deeply"):
        read(line(33))


def test_names_that_look_the_same_are_one_name(read):
    names = ["a é", "a\xa0é", "a e\u0301", "\x1b[32ma é\x1b[0m", "\u200ba é"]
    assert read("id,x\n" + "".join(f"{name},1\n" for name in names)).text("id").to_list() == ["a é"] * 5


def test_a_pandas_frame_may_mix_types_and_its_gaps_are_named_by_row():
    table = Table.of(pd.DataFrame({"id": [10**20, "a"], "n": [1.0, 2.0], "x": [1, float("nan")]}), "frame")
    assert (table.text("id").to_list(), table.text("n").to_list()) == ([str(10**20), "a"], ["1", "2"])
    with pytest.raises(InputError, match="frame: row 2: `x` is blank or NaN"):
        table.numbers("x")


@pytest.mark.parametrize(
    ("text", "decimal", "values"),
    [
        ("id;x\na;1,234\nb;2", ",", [1.234, 2]),
        ("id;x\na;1,234\nb;2", ".", [1234, 2]),
        ("id,x\na,1.234\nb,2", None, [1.234, 2]),
        ("id;x;y\na;1.234;0,5\nb;2;1", None, [1234, 2]),
        ("id;x;y\na;1,234;0,5\nb;2;1", None, [1.234, 2]),
        ('id,x\na,"1,234"\nb,"1,234,567"', None, [1234, 1234567]),
        ("id;x\na;1 234,5\nb;1,5E-3", None, [1234.5, 0.0015]),
        ("id;x\na;45,1 %\nb;0", None, [0.451, 0]),
        ('{"id": 1, "x": 1.234}', ",", [1.234]),
        ("id,X,x\na,1,2", None, [2]),
    ],
)
def test_numbers_are_read_as_they_were_meant(read, text, decimal, values):
    assert read(text, decimal=decimal).numbers("x").to_list() == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id;x\n4.10;1,234\n4.2;2", r"line 2: `x` is ambiguous \('1,234'\).*--decimal"),
        ("id;x\na;1.234", "line 2: `x` is ambiguous"),
        ('Title\n\nid,x\n"a\nb",1\n\nc,\n', "line 7: `x` is blank"),
        ("id,x\n" + "a,NaN\n" * 5, "lines 2, 3, 4 and 2 more: `x` is not a finite number"),
        ("id,x\na,1e999\nb,TRUE", "line 2: `x` is not a finite number"),
        ("id,x\na,#N/A\nb,1\nc,1.2.3", r"lines 2 and 4: `x` is not a number \('#N/A'\)"),
        ("id,x\na,5%\nb,7", "line 3: `x` has no % sign"),
        ("id,x\na,1,5", "line 2: a cell lies under no column"),
        ("id,x\na,1\nb", "line 3: fewer cells than the 2 columns"),
        ('x,id\n1,"a\n2,b\n', "line 2: is not CSV"),
        ("id,x,x\na,1,2", "column `x` stands twice"),
        ("id,y\na,1", "unknown column 'x'; choose from: id, y"),
        ("id,x\n", "has no rows"),
        ("", "is empty"),
        ('{"id": 1, "x": 1}\n{"id": 2}\n{"id": 3, "x": 1}', "line 2: `x` is blank"),
        ('{"id": 1, "x": 1}\n\n{"id": 2, "x": null}', "line 3: `x` is blank"),
        ('{"id": 1, "x": 1, "x": 2}', "line 1: column `x` stands twice"),
        ('{"id": 1, "x": 1}\n{"id": ', "line 2: is not JSON"),
        ('{"id": ' + "[" * 100_000, "line 1: is nested too deeply"),
        ("id,x\n" + "a" * 1_000_001, "line 2: is longer than the limit"),
        ("id,x" + ",y" * 2000, "limit of 2,000 columns"),
        ("\n" * 5_001_000, "limit of 5,000,000 rows"),
        (CLEAN.encode("utf-16")[:-1], "is not a text file; save it as UTF-8"),
        (b"PK\x03\x04", "is an archive, or a workbook that cannot be read"),
        (b"PAR1\0\0", "is damaged Parquet"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_fault_is_named_by_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text).numbers("x")


def test_parquet_is_refused_by_its_metadata(tmp_path, monkeypatch):
    pl.select(x=pl.repeat(True, 5_000_001)).write_parquet(tmp_path / "t")
    monkeypatch.delattr(pl, "read_parquet")
    with pytest.raises(InputError, match="limit of 5,000,000 rows"):
        read_table(tmp_path / "t", ["x"])


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_a_pipe_that_nobody_writes_to_is_refused(tmp_path):
    os.mkfifo(tmp_path / "t")
    with pytest.raises(InputError, match="a device or a pipe"):
        read_table(tmp_path / "t", ["x"])
