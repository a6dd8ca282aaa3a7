"""A sheet is read as it is shown."""

import io

import openpyxl
import pytest
import xlsxwriter

from modelyard.tables import Field, ReadOptions, read_inputs, read_table


def by_xlsxwriter(cells, merged):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        book.add_worksheet("other").write_column("C2", [1, 2], book.add_format({"num_format": "0000000"}))
        sheet = book.add_worksheet("R&D")
        for area in merged:
            sheet.merge_range(area, None)
        for place, (value, code) in cells.items():
            sheet.write(place, value, book.add_format({"num_format": code}))
    return data.getvalue()


def by_openpyxl(cells, merged):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("R&D")
    for place, (value, code) in cells.items():
        sheet[place], sheet[place].number_format = value, code
    for area in merged:
        sheet.merge_cells(area)
    book.save(data := io.BytesIO())
    return data.getvalue()


def sheet_of(write, rows, codes=None, merged=()):
    """The table starts at C2."""
    cells = {
        f"{letter}{line}": (value, (codes or {}).get(letter, "General"))
        for line, row in enumerate(rows, 2)
        for letter, value in zip("CDE", row, strict=False)
        if value is not None
    }
    return write(cells, merged)


CHOSEN = ReadOptions(sheet="R&D")
writers = pytest.mark.parametrize("write", [by_xlsxwriter, by_openpyxl])


@writers
def test_a_format_of_zeros_keeps_them_in_a_dataset_and_in_inputs(write):
    rows = [["zip", "n", "price"], [2116, 2116, 1.5], [90210, 7, 2], ["K1A", 8, 3]]
    data = sheet_of(write, rows, {"C": "00000", "E": "0.00"})
    assert read_table(data, CHOSEN).frame.rows() == [("02116", 2116, 1.5), ("90210", 7, 2), ("K1A", 8, 3)]
    assert read_inputs(data, [Field(name="zip", type="category")])["zip"].to_list() == ["02116", "90210", "K1A"]


@writers
def test_elapsed_time_is_seconds_and_not_a_day_in_1900(write):
    table = read_table(sheet_of(write, [["took", "n"], [1.5, 1], [0.25, 2]], {"C": "[h]:mm:ss"}), CHOSEN)
    assert table.frame["took"].to_list() == [36 * 3600, 6 * 3600]
    assert table.warnings == ["Durations were read as seconds, in rows 3 and 4."]


@writers
def test_a_cell_merged_over_rows_is_in_each_and_a_merged_title_is_not_a_header(write):
    rows = [["Sales"], ["region", "city", "n"], ["North", "Oslo", 1], [None, "Bodø", 2], [None, "Lima", 3]]
    table = read_table(sheet_of(write, rows, merged=["C2:E2", "C4:C5"]), CHOSEN)
    assert table.frame.rows() == [("North", "Oslo", 1), ("North", "Bodø", 2), (None, "Lima", 3)]
    assert "repeated in each, from row 4" in table.warnings[0]


def test_a_formula_that_was_never_calculated_is_reported():
    table = read_table(sheet_of(by_openpyxl, [["a", "twice"], [1, 2], [2, "=C4*2"]]), CHOSEN)
    assert table.frame["twice"].to_list() == [2, None]
    assert "without a value were read as missing, in row 4" in table.warnings[0]


@writers
def test_only_numbers_stored_as_text_can_have_two_meanings(write):
    as_text = read_table(sheet_of(write, [["n", "price"], ["1.234", "2,50"]]), CHOSEN)
    assert (as_text.frame.rows(), [each.column for each in as_text.ambiguities]) == ([(1234, 2.5)], ["n"])
    stored = read_table(sheet_of(write, [["n", "price"], [1.234, "2,50"]]), CHOSEN)
    assert (stored.frame.rows(), stored.ambiguities) == ([(1.234, 2.5)], [])
