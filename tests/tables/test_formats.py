"""One made-up table in every format and layout, and the faults that each can have."""

import gzip
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest

from aetherjudge.io.errors import InputError
from aetherjudge.io.tables import read_table

FRAME = pd.DataFrame({"id": ["007", "4.10", "café"], "x": [0.5, 1.234, -2.0]})
ROWS = FRAME.to_dict("records")
CELLS = [["id", "x"], *FRAME.to_numpy().tolist()]
CSV = FRAME.to_csv(index=False)
INDEXED = FRAME.set_index("id").rename_axis(None)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def rewritten(book, old, new):
    source, data = zipfile.ZipFile(io.BytesIO(book)), io.BytesIO()
    assert any(old in source.read(name) for name in source.namelist())
    with zipfile.ZipFile(data, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return data.getvalue()


SAVED = {
    **{each: FRAME.to_json(orient=each) for each in ("records", "columns", "index", "split", "table")},
    "indented, in UTF-16": json.dumps(ROWS, indent="\t").replace("\n", "\r\n").encode("utf-16"),
    "lists": json.dumps({"model": "m", **FRAME.to_dict("list")}),
    "deep": json.dumps({"runs": [{"id": 1, "config": {}, "samples": ROWS}]}),
    "beside totals": json.dumps({"id": "run", "x": 0.1, "samples": ROWS}),
    "with attempts": json.dumps([row | {"attempts": [row]} for row in ROWS]),
    "a long line": json.dumps({"log": "a" * 1_100_000, "samples": ROWS}),
    "commas first": '{"rows": [' + "\n,".join(map(json.dumps, ROWS)) + "]}",
    "gzip": gzip.compress(CSV.encode("utf-16")),
    "gzip in two members": gzip.compress(CSV[:9].encode()) + gzip.compress(CSV[9:].encode()),
    "gzipped Parquet": gzip.compress(FRAME.to_parquet()),
    "xlsx": workbook(results=CELLS),
    "xlsx with notes": workbook(
        notes=[["id"], [1, 2]], results=[["Title"], [], *([None, *r] for r in CELLS)]
    ),
    "xlsx with a number as text": workbook(results=[CELLS[0], ["007", "0,5"], *CELLS[2:]]),
    "xlsx with too small a range": rewritten(workbook(results=CELLS), b'ref="A1:B4"', b'ref="A1:B2"'),
    "other headings repeated": "id,y,y,x\n007,,,0.5\n4.10,,,1.234\ncafé,,,-2",
}
UNNAMED = {
    "pandas": INDEXED.to_csv(),
    "keyed by item": INDEXED.to_json(orient="index"),
    "by column": INDEXED.to_json(),
    "split": INDEXED.to_json(orient="split"),
    "R, commas": '"x"\n"007",0.5\n"4.10",1.234\n"café",-2\n',
    **{
        f"R, {mark!r}": '"y"|"x"\n"007"|1|0.5\n"4.10"|1|1.234\n"café"|1|-2\n'.replace("|", mark)
        for mark in " \t"
    },
    "pandas, with tabs": INDEXED.to_csv(sep="\t"),
    "R, with a tab after each line": "y\tx\t\n007\t1\t0.5\t\n4.10\t1\t1.234\t\ncafé\t1\t-2\t\n",
    "R without quotes": "y\tx\n007\t1\t0.5\n4.10\t1\t1.234\ncafé\t1\t-2\n",
    "R, one column": '"x"\n"007"\t0.5\n"4.10"\t1.234\n"café"\t-2\n',
    "R, one column and spaces": '"x"\n"007" 0.5\n"4.10" 1.234\n"café" -2\n',
}


@pytest.fixture
def read(tmp_path):
    def read(data, id="id", **options):
        (tmp_path / "t").write_bytes(data.encode() if isinstance(data, str) else data)
        table = read_table(tmp_path / "t", [id, "x"], **options)
        return [{"id": a, "x": b} for a, b in zip(table.text(id), table.numbers("x"), strict=True)]

    return read


@pytest.mark.parametrize("form", SAVED)
def test_every_format_gives_the_same_rows(read, form):
    assert read(SAVED[form]) == ROWS


@pytest.mark.parametrize("form", UNNAMED)
def test_an_index_without_a_heading_can_be_named(read, form):
    assert read(UNNAMED[form], "Unnamed: 0") == ROWS


def test_row_numbers_under_a_padded_header_are_no_scores(tmp_path):
    (tmp_path / "t").write_text("old,new,\n1,0,1\n2,0,1\n3,1,1\n")
    with pytest.raises(InputError, match="one column too far left"):
        read_table(tmp_path / "t", ["old", "new"]).numbers_or_gaps("old")


def test_a_delimiter_that_ends_every_row_shifts_no_column(read):
    assert read("id\tx\n007\t0.5\t\n4.10\t1.234\t\ncafé\t-2\t\n") == ROWS


@pytest.mark.parametrize(
    "data",
    [json.dumps({"dev": ROWS[:1], "my test": ROWS}), workbook(dev=CELLS[:2], **{"my test": CELLS})],
    ids=type,
)
def test_two_places_with_the_columns_are_a_choice(read, data):
    with pytest.raises(InputError, match="--rows dev or --rows 'my test'"):
        read(data)
    with pytest.raises(InputError, match=r"--rows: unknown .* choose from: dev, my test"):
        read(data, rows="train")
    assert read(data, rows="my test") == ROWS


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (json.dumps(ROWS, indent=1)[:-9], r"line \d+: is not JSON"),
        (json.dumps({"rows": [*ROWS, None]}), r"\(rows\): row 4: `id` is blank"),
        (json.dumps({"id": [1, 2], "x": [1]}), "row 2: `x` is blank"),
        (json.dumps({"rows": [{"id": 1, "y": 2}]}), "unknown column 'x'; choose from: id, y"),
        ("[]", "holds no table"),
        ("[\n" * 40 + "]" * 40, "nested too deeply"),
        (gzip.compress(CSV.encode())[:-6], "is damaged gzip"),
        (workbook(results=CELLS)[:-40], "a workbook that cannot be read"),
        (workbook(results=[["Title"], *CELLS, ["a\nb", None]]), "line 6: `x` is blank"),
        (workbook(), "is empty"),
        (b"\xd0\xcf\x11\xe0", "in the old format"),
        ("id,x,x\na,1,2", "name the one you mean, as x.0 or x.1"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_fault_is_named(read, data, message):
    with pytest.raises(InputError, match=message):
        read(data)


def test_the_limit_on_size_holds_after_unpacking(read, monkeypatch, tmp_path):
    for module in ("files", "tables.workbooks", "tables.reader"):
        monkeypatch.setattr(f"aetherjudge.io.{module}.MOST_BYTES", 30_000)
    for data in (gzip.compress(b"id,x\n" + b"a,1\n" * 10_000), workbook(results=CELLS * 200)):
        assert len(data) < 30_000
        with pytest.raises(InputError, match="unpacks past the limit"):
            read(data)
    for name in "ab":
        (tmp_path / f"{name}.csv.gz").write_bytes(gzip.compress(b"id,x\n" + b"a,1\n" * 5_000))
    with pytest.raises(InputError, match="unpacks past the limit"):
        read_table(tmp_path, ["x"])
