"""From a learner's fitted program to a model on a wire."""

import numpy as np
import polars as pl

from modelyard.bundle import Bundle, Manifest, Tolerance
from modelyard.bundle.preprocessing import Preprocessing
from modelyard.tables import Layout
from modelyard_training.components._fitting import input_field
from modelyard_training.components._ports import Features, Model
from modelyard_training.graph.declare import Step

_REFERENCE_ROWS = 7


def save_model(step: Step, features: Features, preprocessing: Preprocessing, program: tuple[str, bytes]) -> Model:
    """The bundle asks only for the raw columns that lead to its encoders."""
    rows = features.rows
    recipe, raw = rows.recipe(encoder.column for encoder in preprocessing.encoders), rows.raw()
    needed, tolerance = recipe.inputs(), Tolerance()
    if preprocessing.target:
        # Rounding happens in the program, on the scaled target.
        tolerance.absolute *= preprocessing.target.scale
    source_names, label = [column.name for column in rows.source], features.target.name
    manifest = Manifest(
        task=features.task,
        target=label,
        classes=features.classes,
        inputs=[input_field(c, raw.get_column(c.name).alias("")) for c in rows.source if c.name in needed],
        layout=Layout.of(source_names, label) if label in source_names else None,
        tolerance=tolerance,
    )
    sample = raw.filter(pl.Series(np.arange(raw.height) % -(-raw.height // _REFERENCE_ROWS) == 0))
    path = step.output_file("bundle.zip")
    Bundle.create(manifest, preprocessing, program, sample, recipe=recipe).save(path)
    constant = np.bincount(features.y) / len(features.y) if features.classes else np.array([features.y.mean()])
    return Model(path, step.node, step.title, features.target, constant)
