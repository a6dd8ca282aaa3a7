"""The profile that a registered model takes along, against which its endpoint's traffic is checked for drift."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from modelyard.bundle import Bundle
from modelyard.bundle.profile import PROFILE_ROWS, Profile
from modelyard.bundle.traits import sample_of
from modelyard.tables import input_columns
from modelyard_training.components._ports import Model

_IMAGES = 500
_FEWEST_UNSEEN = 50


def some_rows(frame: pl.DataFrame, most: int = PROFILE_ROWS) -> pl.DataFrame:
    """At random, since a stride could keep step with a cycle in the rows. Equal heights give the same choice."""
    if frame.height <= most:
        return frame
    return frame[np.sort(np.random.default_rng(0).choice(frame.height, most, replace=False))]


def side_by_side(samples: Sequence[pl.DataFrame | None]) -> pl.DataFrame | None:
    """The inputs of all of a blend's members."""
    frames = [sample for sample in samples if sample is not None]
    if len(frames) < len(samples):
        return None
    height = min(frame.height for frame in frames)
    return pl.DataFrame({column.name: column for frame in reversed(frames) for column in some_rows(frame, height)})


def save_profiled(model: Model, path: Path, unseen: pl.DataFrame | None = None) -> None:
    """`unseen` are predictions for rows that it did not learn from. A loaded model keeps the profile that it has.

    A model is surer of its own rows than of any that it will be asked about, so the unseen ones describe its outputs
    where there are enough of them. Without those its confidence is left out.
    """
    if model.rows is None:
        shutil.copyfile(model.path, path)
        return
    bundle, rows = Bundle.load(model.path), model.rows
    manifest = bundle.manifest
    if any(field.type == "image" for field in manifest.inputs):
        rows = some_rows(rows, _IMAGES)
    if unseen is not None and (unseen.height < _FEWEST_UNSEEN or not manifest.target):
        unseen = None
    predictions = bundle.predict(rows) if unseen is None else unseen
    outputs = {name: predictions[name].to_numpy() for name in ("prediction", manifest.measure) if name}
    if unseen is not None and manifest.classes:
        outputs["probabilities"] = predictions.drop("prediction").to_numpy()
    inputs = pl.DataFrame(input_columns(rows, manifest.inputs))
    replace(bundle, profile=Profile.of(sample_of(manifest, inputs, outputs))).save(path)
