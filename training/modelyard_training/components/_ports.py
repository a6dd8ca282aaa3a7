"""What travels along wires other than tables, and the sketch of each that analysis sends in its place."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle import Manifest, Task
from modelyard.bundle.preprocessing import Preprocessing
from modelyard.tables import Column
from modelyard_training.graph.declare import port_type
from modelyard_training.graph.format import Architecture
from modelyard_training.graph.results import ModelResult


@port_type("features")
@dataclass(frozen=True)
class Features:
    """Encoded rows, with all that a bundle needs to encode others. `y` holds class numbers or the scaled target."""

    manifest: Manifest
    preprocessing: Preprocessing
    target: Column
    x: NDArray[np.float32]
    y: NDArray[Any]
    sample: pl.DataFrame

    @property
    def outputs(self) -> int:
        return len(self.manifest.classes) if self.manifest.classes else 1


@port_type("network")
@dataclass(frozen=True)
class Network:
    """An architecture and the rows that it will learn from. It has no weights until training draws them."""

    features: Features
    architecture: Architecture


@port_type("model")
@dataclass(frozen=True)
class Model:
    """A saved bundle. `constant` is what a predictor that ignores its inputs says: class shares, or the mean."""

    path: Path
    result: ModelResult
    target: Column
    constant: NDArray[np.float64]


@dataclass(frozen=True)
class LearningSketch:
    """Stands for features, a network or a model. The sizes are upper bounds: a split may lack a rare category."""

    task: Task
    target: Column
    inputs: list[Column]
    width: int
    outputs: int
