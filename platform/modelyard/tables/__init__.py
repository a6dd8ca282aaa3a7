"""Reading tables as people save them, and reading a model's inputs by the same rules."""

from modelyard.tables.inputs import from_rows, input_columns, read_inputs
from modelyard.tables.layout import Layout
from modelyard.tables.read import read_table
from modelyard.tables.schema import Column, ColumnType, Field, Notation, Table, TableError
from modelyard.tables.write import to_rows, write_csv

__all__ = [
    "Column",
    "ColumnType",
    "Field",
    "Layout",
    "Notation",
    "Table",
    "TableError",
    "from_rows",
    "input_columns",
    "read_inputs",
    "read_table",
    "to_rows",
    "write_csv",
]
