"""Reading tables as people save them, and reading a model's inputs by the same rules."""

from modelyard.tables.exports import csv_blocks, export
from modelyard.tables.inputs import from_rows, input_columns, read_inputs
from modelyard.tables.layout import Layout
from modelyard.tables.options import Limits, ReadOptions
from modelyard.tables.profiling import Profile, profile
from modelyard.tables.read import preview, read_table
from modelyard.tables.results import Format, Ingested, Preview, Progress
from modelyard.tables.schema import Ambiguity, Choice, Column, ColumnType, Field, Notation, Table, TableError
from modelyard.tables.store import ingest, ingest_frames
from modelyard.tables.write import to_rows, write_csv

__all__ = [
    "Ambiguity",
    "Choice",
    "Column",
    "ColumnType",
    "Field",
    "Format",
    "Ingested",
    "Layout",
    "Limits",
    "Notation",
    "Preview",
    "Profile",
    "Progress",
    "ReadOptions",
    "Table",
    "TableError",
    "csv_blocks",
    "export",
    "from_rows",
    "ingest",
    "ingest_frames",
    "input_columns",
    "preview",
    "profile",
    "read_inputs",
    "read_table",
    "to_rows",
    "write_csv",
]
