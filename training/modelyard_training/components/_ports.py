"""What travels along wires other than tables, and the sketch of each that analysis sends in its place."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle import Task, read_manifest
from modelyard.bundle.blocks import Block
from modelyard.bundle.preprocessing import Preprocessing
from modelyard.bundle.recipe import Recipe, canonical
from modelyard.tables import Column
from modelyard.tables.wording import size
from modelyard_training.graph.declare import port_type
from modelyard_training.graph.format import Architecture
from modelyard_training.graph.rows import Rows


@port_type("features")
@dataclass(frozen=True)
class Features:
    """Rows that all have a label, and which columns to learn from. `y` holds class numbers or the target's values.

    `preprocessing` is the encoding that suits linear models and networks. A learner may fit its own to `inputs`.
    """

    rows: Rows
    task: Task
    target: Column
    classes: list[str] | None
    inputs: list[Column]
    preprocessing: Preprocessing
    y: NDArray[Any]

    @property
    def outputs(self) -> int:
        return len(self.classes) if self.classes else 1

    def facts(self) -> dict[str, object]:
        classes = {"Classes": ", ".join(self.classes)} if self.classes else {}
        sizes = {"Inputs": len(self.inputs), "Encoded width": self.preprocessing.width}
        return {"Task": self.task, "Target": self.target.name, **classes, **sizes}

    def shown_rows(self) -> Rows:
        return self.rows.keep({column.name: column.name for column in (self.target, *self.inputs)})

    def encode(self, preprocessing: Preprocessing | None = None) -> NDArray[np.float32]:
        preprocessing = preprocessing or self.preprocessing
        names = [encoder.column for encoder in preprocessing.encoders]
        return preprocessing.encode({name: canonical(self.rows.values(name)) for name in names})

    def scaled_y(self) -> NDArray[Any]:
        """What the program of a model with `preprocessing` must learn to give."""
        scaling = self.preprocessing.target
        return scaling(self.y).astype(np.float32) if scaling else self.y


@port_type("network")
@dataclass(frozen=True)
class Network:
    """An architecture and the rows that it will learn from. It has no weights until training draws them."""

    features: Features
    architecture: Architecture

    def facts(self) -> dict[str, object]:
        return self.features.facts() | {"Layers": len(self.architecture.layers), "Outputs": self.features.outputs}


@dataclass(frozen=True)
class SeenRows:
    """A digest of each row that a model learnt from, in these raw columns. It is no part of the bundle."""

    source: list[Column]
    columns: list[str]
    digests: NDArray[np.uint64]


@port_type("model")
@dataclass(frozen=True)
class Model:
    """A saved bundle. `constant` is what a predictor that ignores its inputs says: class shares, or the mean.

    A model of clusters or anomalies has no target. `metrics` are scores that its learner measured on unseen rows.
    `label` makes the target from raw columns, where steps made it. `rows` are some of those that it learnt from, raw.
    """

    path: Path
    node: str
    title: str
    target: Column | None
    constant: NDArray[np.float64]
    metrics: dict[str, float] = field(default_factory=dict)
    label: Recipe | None = None
    seen: SeenRows | None = None
    rows: pl.DataFrame | None = None

    def facts(self) -> dict[str, object]:
        manifest = read_manifest(self.path)
        facts = {
            "Task": manifest.task,
            "Target": manifest.target,
            "Classes": ", ".join(manifest.classes or []),
            "Asks for": ", ".join(field.name for field in manifest.inputs),
            "Size": size(self.path.stat().st_size),
        }
        return {name: fact for name, fact in facts.items() if fact}


@dataclass(frozen=True)
class LearningSketch:
    """Stands for features, a network or a model. The sizes are upper bounds: a split may lack a rare category."""

    task: Task
    target: Column | None
    inputs: list[Column]
    width: int
    outputs: int
    blocks: dict[str, Block] = field(default_factory=dict)
    # The raw columns that the inputs come from, which a request must bring.
    raw_inputs: frozenset[str] = frozenset()
    # Those that the target comes from, where steps made it.
    label_inputs: frozenset[str] = frozenset()
