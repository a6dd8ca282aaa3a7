"""Reading tables as people save them, and reading a model's inputs by the same rules."""

from modelyard.tables.schema import Column, ColumnType, Field, Notation, Table, TableError

__all__ = ["Column", "ColumnType", "Field", "Notation", "Table", "TableError"]
