"""Running one data component as a pipeline would: its preview on sketches first, and then the component."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np
import polars as pl

from modelyard import media
from modelyard.media import cells
from modelyard.tables import Table, to_rows
from modelyard.tables.convert import INPUT_DTYPES
from modelyard_training.graph.declare import Draft
from modelyard_training.graph.registry import components
from modelyard_training.graph.rows import Rows, describe
from tests.support.images import write_folder
from tests.training.graph.harness import step_in

# Names that Polars, SQL or a page might take for something else.
ODD_NAMES = ["a b", "size [m]", 'say "hi"', "it's", "*", "^a$", "价格", "select"]


@dataclass
class Done:
    out: object
    sketch: object
    draft: Draft
    step: object

    @property
    def rows(self):
        return self.out.frame.rows()

    @property
    def types(self):
        return {column.name: column.type for column in self.out.columns}

    @property
    def warnings(self):
        return " ".join(warning.message for warning in self.step.results.warnings)

    @property
    def log(self):
        return self.step.context.text


def sketched(name, /, *tables, **params):
    component, draft = components()[name], Draft(lambda id, version: None)
    ports = [port.name for port in component.spec.inputs]
    sketches = {port: table and table.sketch() for port, table in zip_longest(ports, tables)}
    return component.preview(draft, component.params(**params), **sketches), draft


def do(name, /, *tables, **params):
    """Also checks that analysis foresaw the columns."""
    sketch, draft = sketched(name, *tables, **params)
    component, step = components()[name], step_in(Path("unused"))
    tables += (None,) * (len(component.spec.inputs) - len(tables))
    out = component.run(step, component.params(**params), *tables)
    if isinstance(out, Rows):
        assert [column.name for column in out.columns] == out.frame.columns
        assert sketch is None or [column.name for column in sketch.columns] == out.frame.columns
    return Done(out, sketch, draft, step)


def typed(**columns):
    """Rows with exactly these values. A column is `(type, values)`."""
    dtypes = INPUT_DTYPES | {"integer": pl.Int64, "id": None}
    frame = pl.DataFrame({name: pl.Series(values, dtype=dtypes[type]) for name, (type, values) in columns.items()})
    return Rows.of(Table(frame, [describe(name, type, frame[name]) for name, (type, _) in columns.items()]))


def in_sqlite(query, **tables):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("PRAGMA case_sensitive_like = ON")
        for name, table in tables.items():
            names = ", ".join(map(quoted, table.frame.columns))
            database.execute(f"CREATE TABLE {name} ({names})")
            database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * table.frame.width)})", to_cells(table))
        return database.execute(query).fetchall()


def to_cells(table):
    return [tuple(row.values()) for row in to_rows(table.frame)]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def emptied(table):
    return table.take(np.zeros(table.rows, bool))


def image_table(folder, files):
    """As a run reads a dataset of images or arrays."""
    write_folder(folder / "upload", files)
    (folder / "scratch").mkdir()
    reading = media.read(folder / "upload", folder / "scratch")
    return cells.table_of(media.ImageSet(reading.contents, reading.files.__getitem__))
