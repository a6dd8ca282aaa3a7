"""Running one data component as a pipeline would: its preview on sketches first, and then the component."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from modelyard import media
from modelyard.media import cells
from modelyard_training.graph.declare import Draft
from modelyard_training.graph.registry import components
from modelyard_training.graph.rows import Rows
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
    sketches = [table and table.sketch() for table in tables]
    sketches += [None] * (len(component.spec.inputs) - len(tables))
    return component.preview(draft, component.params(**params), *sketches), draft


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


def emptied(table):
    return table.take(np.zeros(table.rows, bool))


def image_table(folder, files):
    """As a run reads a dataset of images or arrays."""
    write_folder(folder / "upload", files)
    (folder / "scratch").mkdir()
    reading = media.read(folder / "upload", folder / "scratch")
    return cells.table_of(media.ImageSet(reading.contents, reading.files.__getitem__))
