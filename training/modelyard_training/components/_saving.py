"""From a learner's fitted program to a model on a wire."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle import Bundle, Manifest, Task, Tolerance
from modelyard.bundle.model import Program
from modelyard.bundle.preprocessing import Preprocessing
from modelyard.bundle.recipe import input_slot
from modelyard.tables import Layout
from modelyard_training.components._fitting import input_field
from modelyard_training.components._ports import Features, Model
from modelyard_training.components._profiling import some_rows
from modelyard_training.components.guards.duplicates import remember
from modelyard_training.graph.declare import Step
from modelyard_training.graph.rows import Rows

_REFERENCE_ROWS = 7


def save_model(step: Step, features: Features, preprocessing: Preprocessing, program: Program) -> Model:
    tolerance = Tolerance()
    if preprocessing.target:
        # Rounding happens in the program, on the scaled target.
        tolerance.absolute *= preprocessing.target.scale
    source_names, label = [column.name for column in features.rows.source], features.target.name
    path, learnt = _save(
        step,
        features.rows,
        preprocessing,
        program,
        task=features.task,
        target=label,
        classes=features.classes,
        layout=Layout.of(source_names, label) if label in source_names else None,
        tolerance=tolerance,
    )
    constant = np.bincount(features.y) / len(features.y) if features.classes else np.array([features.y.mean()])
    made = None if features.rows.slots[label] == input_slot(label) else features.rows.recipe([label])
    seen = remember(step, features.rows, [label, *(encoder.column for encoder in preprocessing.encoders)])
    return Model(path, step.node, step.title, features.target, constant, label=made, seen=seen, rows=learnt)


def save_unsupervised(
    step: Step,
    rows: Rows,
    preprocessing: Preprocessing,
    program: Program,
    task: Task,
    classes: list[str],
    shares: NDArray[np.float64],
    threshold: float | None = None,
) -> Model:
    """`shares` are those of `classes` among the rows."""
    path, learnt = _save(step, rows, preprocessing, program, task=task, target="", classes=classes, threshold=threshold)
    return Model(path, step.node, step.title, None, shares, rows=learnt)


def _save(
    step: Step, rows: Rows, preprocessing: Preprocessing, program: Program, **described: Any
) -> tuple[Path, pl.DataFrame]:
    """The bundle asks only for the raw columns that lead to its encoders. Some rows of those come back with it."""
    recipe, raw = rows.recipe(encoder.column for encoder in preprocessing.encoders), rows.raw()
    needed = recipe.inputs()
    inputs = [input_field(c, raw.get_column(c.name).alias("")) for c in rows.source if c.name in needed]
    sample = raw.filter(pl.Series(np.arange(raw.height) % -(-raw.height // _REFERENCE_ROWS) == 0))
    path = step.output_file("bundle.zip")
    Bundle.create(Manifest(inputs=inputs, **described), preprocessing, program, sample, recipe=recipe).save(path)
    return path, some_rows(pl.DataFrame([raw.get_column(field.name) for field in inputs]))
