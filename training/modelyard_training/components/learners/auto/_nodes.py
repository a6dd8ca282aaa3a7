"""Ordinary components, run inside Auto. What it runs last is exactly what it writes into the pipeline it leaves."""

import math
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import keel
from modelyard_training.graph.context import Context
from modelyard_training.graph.declare import Step
from modelyard_training.graph.registry import components
from modelyard_training.graph.results import Results


class OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Call:
    """A node with one input."""

    component: str
    params: Mapping[str, Any]

    def run(self, step: Step, value: Any) -> Any:
        component = components()[self.component]
        return component.run(step, component.params.model_validate(self.params), value)


@dataclass(frozen=True)
class _Inner:
    """Keeps a node's files apart and its log quiet. A learner that reports after the deadline is stopped."""

    outputs: Path
    deadline: float = field(default=math.inf)

    def log(self, line: str) -> None:
        pass

    def metric(self, *_: object) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTime

    progress = metric


def without_checkpoints() -> AbstractContextManager[None]:
    """For this thread. A search is never resumed, so what its many short trainings saved would only fill the disk."""
    return keel.config.overriding("checkpoint_dir", None)


def inner_step(node: str, folder: Path = Path(), *, title: str = "Auto", deadline: float = math.inf) -> Step:
    return Step(node, title, cast(Context, _Inner(folder, deadline)), Results(), lambda *_: None, quiet=True)
