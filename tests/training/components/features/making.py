"""Running one feature step by itself, and what it learnt on other rows."""

from pathlib import Path

import numpy as np
import polars as pl

from modelyard.bundle.blocks import as_sparse
from modelyard.bundle.recipe import Recipe
from modelyard.tables import Table
from modelyard_training.graph.declare import Draft
from modelyard_training.graph.registry import components
from modelyard_training.graph.rows import Rows, describe
from tests.training.graph.harness import step_in

TYPES = {pl.Int64: "integer", pl.Float64: "number", pl.Boolean: "boolean", pl.String: "category", pl.Date: "date"}


def rows(columns, **types):
    """Exactly these values, with no reader to guess their types."""
    frame = pl.DataFrame(columns)
    described = [describe(s.name, types.get(s.name) or TYPES.get(s.dtype, "datetime"), s) for s in frame.get_columns()]
    return Rows.of(Table(frame, described))


def made(component, table, step=None, /, **params):
    """The step's output, after checking that its preview promised no less."""
    declared, table = components()[component], table if isinstance(table, Rows) else rows(table)
    params = declared.params(**params)
    sketch = declared.preview(Draft(lambda id, version: None), params, table.sketch())
    result = declared.run(step or step_in(Path()), params, table)
    if component != "select_features":
        assert [(c.name, c.type) for c in result.columns] == [(c.name, c.type) for c in sketch.columns]
    assert all(block.width <= sketch.blocks[name].width for name, block in result.blocks.items())
    return result


def served(result, columns):
    """What the stored recipe gives for other raw rows."""
    recipe = Recipe.model_validate_json(result.recipe(result.slots).model_dump_json())
    raw = result.raw().schema
    given = {name: pl.Series(values, dtype=raw[name]) for name, values in columns.items()}
    length = len(next(iter(given.values())))
    return recipe.run({name: pl.Series([None] * length, dtype=dtype) for name, dtype in raw.items()} | given)


def dense(result, name, column=None):
    column = result.values(name) if column is None else column
    return as_sparse(column, result.blocks[name].width).toarray()


def matrix(columns, names):
    return np.column_stack([columns[name].to_numpy() for name in names])
