"""A file's cells as a model's inputs. A value with two meanings follows its own file, or else the training data."""

from collections.abc import Sequence

import polars as pl

from modelyard.tables.columns.date_survey import DateSurvey
from modelyard.tables.columns.markers import without_markers
from modelyard.tables.columns.number_survey import NumberSurvey
from modelyard.tables.convert import NUMERIC, BadValue, convert_cells
from modelyard.tables.formats.source import Batch, Source
from modelyard.tables.schema import Field, Notation, TableError
from modelyard.tables.tally import Integers
from modelyard.tables.wording import quote


def input_values(grid: Batch, fields: Sequence[Field], source: Source) -> pl.DataFrame:
    """`grid` has a column for each field."""
    columns = [without_markers(cells, field.markers) for cells, field in zip(grid.columns, fields, strict=True)]
    surveys = {
        field.name: _survey(field, cells, grid.lines, source)
        for field, cells in zip(fields, columns, strict=True)
        if field.type in NUMERIC
    }
    file_marks = set().union(*(survey.marks for survey in surveys.values()))
    values = {}
    for field, cells in zip(fields, columns, strict=True):
        if chosen := source.request.options.notations.get(field.name):
            notation: Notation | None = chosen
        elif field.type in NUMERIC:
            notation = _number_notation(field, surveys[field.name], file_marks, source)
        else:
            notation = _date_notation(field, cells, grid.lines) if field.type in ("date", "datetime") else None
        try:
            values[field.name] = convert_cells(cells, field.model_copy(update={"notation": notation}))
        except BadValue as error:
            raise TableError(f"Row {grid.lines[error.index]:,} of the file: {error}") from error
    return pl.DataFrame(values)


def _survey(field: Field, cells: pl.Series, lines: Integers, source: Source) -> NumberSurvey:
    survey = NumberSurvey(field.name, typed=source.typed)
    if cells.str.contains("[.,．，]").any():
        survey.observe(survey.parse(cells), lines)
    return survey


def _number_notation(field: Field, survey: NumberSurvey, file_marks: set[str], source: Source) -> Notation | None:
    marks = survey.marks or file_marks
    if len(marks) != 1:
        return field.notation
    (mark,) = marks
    trained = "," if field.notation in ("decimal_comma", "point_thousands") else "."
    suits_file = file_marks == marks and source.width > 1 and (mark == ",") == (source.separator == ";")
    doubt = survey.doubts["."] or survey.doubts[","]
    # One mistyped cell is not enough to make all the others a thousand times larger or smaller.
    if mark != trained and doubt and not suits_file and not (source.typed and mark == "."):
        raise TableError(
            f"Row {doubt.line:,} of the file: {quote(doubt.text)} in {quote(field.name)} has two meanings. The "
            f'training data had "{trained}" as its decimal mark, but some numbers in this file have "{mark}". '
            f'Write them all with "{trained}".'
        )
    return survey.notation_for(mark)


def _date_notation(field: Field, cells: pl.Series, lines: Integers) -> Notation | None:
    if field.notation == "year_first" or not cells.str.contains(r"^\D*\d\d?[-/.／．－]").any():
        return field.notation
    survey = DateSurvey(field.name)
    survey.observe(survey.parse(cells), lines)
    return None if survey.is_mixed else survey.order or field.notation
