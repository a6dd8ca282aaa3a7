"""A file that is read in many blocks gives what it gives in one, wherever its faults lie."""

import gzip
import threading
from datetime import date

import openpyxl
import polars as pl
import pytest

from modelyard.tables import Limits, ReadOptions, TableError, ingest, preview, read_table
from modelyard.tables.formats import native, sheet_xml
from modelyard.tables.formats.records import Dialect

HEADER = b"n,price,day,word,spare,\n"
ROWS = [b"%d,%d.125,0%d/02/2024,w%d,,\n" % (1000 + n % 70, n % 90 + 1, n % 9 + 1, n % 5) for n in range(600)]
# Each with the column that it affects, that column's type, and the cell's value.
FAULTS = {
    "a stray word": (b"ten,1.125,01/02/2024,w1,,\n", "n", "integer", None),
    "a leading zero": (b"0123,1.125,01/02/2024,w1,,\n", "n", "category", "0123"),
    "a fraction": (b"1.5,1.125,01/02/2024,w1,,\n", "n", "number", 1.5),
    "too many digits": (b"12345678901234567890,1.125,01/02/2024,w1,,\n", "n", "category", "12345678901234567890"),
    "a decimal comma": (b'1,"1.234,5",01/02/2024,w1,,\n', "price", "number", 1234.5),
    "a day past twelve": (b"1,1.125,25/02/2024,w1,,\n", "day", "date", date(2024, 2, 25)),
    "a first value": (b"1,1.125,01/02/2024,w1,7,\n", "spare", "integer", 7),
    "a value with no name": (b"1,1.125,01/02/2024,w1,,x\n", "column_6", "category", "x"),
    "a byte of Windows-1252": (b"1,1.125,01/02/2024,caf\xe9,,\n", "word", "category", "café"),
    "a line break": (b'1,1.125,01/02/2024,"a\r\n\r\nb, ""c""",,\n', "word", "category", 'a\r\n\r\nb, "c"'),
    "a bare quote": (b'1,1.125,01/02/2024,5" disk,,\n', "word", "category", '5" disk'),
}


@pytest.fixture
def store(tmp_path):
    def store(data, options=None, **arguments):
        (tmp_path / "in").write_bytes(data)
        result = ingest(tmp_path / "in", tmp_path / "out", options or ReadOptions(), Limits(), **arguments)
        return result, pl.read_parquet(tmp_path / "out")

    return store


def with_row(row, at):
    return b"".join([HEADER, *ROWS[:at], row, *ROWS[at:]])


@pytest.mark.parametrize("fault", FAULTS)
def test_a_late_surprise_is_handled_as_an_early_one(fault, store, small_blocks):
    row, name, type, value = FAULTS[fault]
    early, late = read_table(with_row(row, 7)), read_table(with_row(row, 590))
    small_blocks(5000)
    result, frame = store(with_row(row, 590))

    assert ({column.name: column.type for column in result.columns}[name], frame[name][590]) == (type, value)
    assert (frame.rows(), result.columns, result.warnings) == (late.frame.rows(), late.columns, late.warnings)
    assert frame.rows()[:7] == early.frame.rows()[:7]
    assert [text.replace("592", "9") for text in result.warnings] == early.warnings


@pytest.mark.parametrize("at", [7, 590])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"1,2,3,4,5,6,7\n", "has 7 cells"),
        (b"1,2,3\n", "has 3 cells"),
        (b'1,"2,x",3,4,5\n', "has 5 cells"),
        (b'1,"2,3,4,5,\n', "has a quote that is never closed"),
        (b"1,2,3,a\0b,,\n", "holds a NUL"),
        (b"1,2,3,\xff,,\n", "is not UTF-8"),
    ],
)
def test_a_broken_row_is_refused_by_its_number_and_leaves_nothing(row, cause, at, store, small_blocks, tmp_path):
    small_blocks(5000)
    threads = threading.active_count()
    with pytest.raises(TableError, match=f"Row {at + 2} {cause}"):
        store(with_row(row, at).replace(b"w1", "wé".encode()))
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
    assert threading.active_count() <= threads + 1


def test_a_late_bare_quote_makes_all_quotes_in_tab_separated_text_bare(store, small_blocks):
    small_blocks()
    _, frame = store(b'n\ttext\n1\t"quoted"\n' + b"2\tplain\n" * 2000 + b'3\t"open\n4\tshut"\n')
    assert (frame.height, frame["text"][0], frame["text"][-2:].to_list()) == (2003, '"quoted"', ['"open', 'shut"'])


def test_progress_rises_to_one_in_the_callers_thread_and_can_cancel(store, small_blocks, tmp_path):
    small_blocks()
    calls = []
    data = with_row(FAULTS["a leading zero"][0], 590)
    store(data, progress=lambda share: calls.append((share, threading.get_ident())))
    shares, threads = zip(*calls, strict=True)
    assert (list(shares), shares[-1], set(threads)) == (sorted(shares), 1, {threading.get_ident()})
    assert len(set(shares)) > 5

    def cancel(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store(data, progress=cancel)
    assert not (tmp_path / "out").exists()


def test_equal_tables_are_stored_as_equal_bytes(store, small_blocks, tmp_path):
    data = b"n,word\n" + b"".join(b"%d,w%d\n" % (n, n % 7) for n in range(110_000))
    store(data)
    whole = (tmp_path / "out").read_bytes()
    small_blocks(300_000)
    store(data.replace(b",", b" ; "))
    assert (tmp_path / "out").read_bytes() == whole


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_start_of_a_file_is_enough_for_a_preview(pack, tmp_path):
    rows = "".join(f'{n};"城市\n{n * 7919 % 1000}";03/04/2024;?\n' for n in range(3000))
    data = pack(f"Title\n\nn;city;day;gap\n{rows}".encode("gb18030"))
    for cut in range(len(data) // 2, len(data) // 2 + 24, 3):
        (tmp_path / "start").write_bytes(data[:cut])
        seen = preview(tmp_path / "start", ReadOptions(), Limits(), truncated=True)
        assert seen.rows[1] == {"n": 1, "city": "城市\n919", "day": "2024-04-03", "gap": None}
        assert (seen.complete, seen.columns[2].missing) == (False, 0)
    options = seen.options
    assert (options.encoding, options.separator, options.header_row, options.missing) == ("gb18030", ";", 3, ["?"])
    assert (seen.format, seen.raw_lines[:3], seen.ambiguities[0].column) == (
        "csv",
        ["Title", "", "n;city;day;gap"],
        "day",
    )


def test_a_preview_reads_only_the_start(tmp_path, monkeypatch):
    (tmp_path / "text").write_bytes(b"a,b\n" + b"1,2\n" * 1_000_000 + b"broken,row,\0")
    (tmp_path / "json").write_bytes(b"[" + b'{"a": 1, "b": 2},' * 10_000 + b"broken")
    pl.DataFrame({"a": [1] * 10_000, "b": 2}).write_parquet(tmp_path / "parquet")
    book = openpyxl.Workbook()
    for row in [["a", "b"], *[[1, 2]] * 1000]:
        book.active.append(row)
    book.save(tmp_path / "xlsx")
    monkeypatch.setattr(sheet_xml, "_HEAD_BYTES", 10_000)
    for path in tmp_path.iterdir():
        seen = preview(path, ReadOptions(), Limits())
        assert (seen.complete, seen.rows) == (False, [{"a": 1, "b": 2}] * 50), path.name


def test_a_space_at_either_edge_of_any_cell_is_removed():
    cells = ["x y", '"p, q"', "z"] * 30
    for at in range(3, len(cells) - 3):
        cell = cells[at]
        for padded in (f'" {cell[1:]}', f'{cell[:-1]} "') if cell[0] == '"' else (f" {cell}", f"{cell} "):
            written = [*cells[:at], padded, *cells[at + 1 :]]
            text = "a,b,c\n" + "".join(",".join(written[start : start + 3]) + "\n" for start in range(0, 90, 3))
            parsed = native.parse(text.encode(), Dialect(","), 3, 100)
            assert [set(column[1:]) for column in parsed.columns] == [{"x y"}, {"p, q"}, {"z"}], text
