"""Reading a target column."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.tables import Column, Field, input_columns
from modelyard.tables.convert import convert_series
from modelyard.tables.values import spell
from modelyard.tables.wording import count, quote
from modelyard_training.graph.declare import Step
from modelyard_training.graph.params import Fault
from modelyard_training.graph.rows import Rows

# Squares of larger numbers overflow.
_LARGEST_TARGET = 1e100


def labelled_rows(step: Step, table: Rows, target: str) -> Rows:
    labelled = table.frame.get_column(target).alias("").is_not_null()
    if not labelled.any():
        raise Fault(f"None of the {count(table.rows, 'row')} that reach {step.title} has a value for {quote(target)}.")
    if labelled.all():
        return table
    unlabelled = table.rows - int(labelled.sum())
    step.warn(
        f"{step.title} left out {count(unlabelled, 'row')} with no value for {quote(target)} "
        f"({unlabelled / table.rows:.1%} of {table.rows:,})."
    )
    return table.take(labelled)


def too_few_labels(target: str, found: int, needed: int) -> Fault:
    return Fault(f"This step needs {count(needed, 'row')} with a value for {quote(target)}, and gets {found:,}.")


def classes_of(frame: pl.DataFrame, target: Column) -> list[str]:
    """The classes that occur, in the order of their values, so that 10 follows 9."""
    return _spelt(frame.get_column(target.name).alias("").unique().sort(), target)


def class_labels(frame: pl.DataFrame, target: Column, classes: list[str]) -> pl.Series:
    """Each row's class, spelt as the file that the model learns from spelt it."""
    values = frame.get_column(target.name).alias("")
    distinct = values.unique()
    field = Field(name=target.name, type="category", categories=classes)
    spelt = pl.Series(_spelt(distinct, target), dtype=pl.String)
    return values.replace_strict(distinct, convert_series(spelt, field).fill_null(spelt), return_dtype=pl.String)


def class_numbers(labels: pl.Series, classes: list[str]) -> NDArray[np.int32]:
    return labels.replace_strict(classes, range(len(classes)), return_dtype=pl.Int32).to_numpy()


def target_numbers(frame: pl.DataFrame, target: Column) -> NDArray[np.float64]:
    field = Field(name=target.name, type="number")
    values: NDArray[np.float64] = input_columns(frame, [field])[target.name].to_numpy()
    usable = np.abs(values) <= _LARGEST_TARGET
    if not usable.all():
        raise Fault(f"The target {quote(target.name)} holds {values[~usable][0]:g}. Correct or remove that row.")
    return values


def _spelt(values: pl.Series, target: Column) -> list[str]:
    spellings = target.spellings or {}
    return [spellings.get(text, text) for text in map(spell, values)]
