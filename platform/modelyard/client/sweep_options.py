"""The keywords that say how a sweep searches, and the part of the request that they make."""

import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from modelyard.client.api import Json
from modelyard.client.errors import ModelyardError

Sampler = Literal["tpe", "random", "grid"]
Pruner = Literal["median", "halving", "none"]
Goal = Literal["minimize", "maximize"]
Summary = Literal["last", "best"]


@dataclass(frozen=True)
class Range:
    """From `low` to `high`, with both. It holds whole numbers if its ends and its step are integers."""

    low: float
    high: float
    step: float | None = None
    log: bool = False


Space = Mapping[str | tuple[str, ...], Range | Iterable[Any]]
"""A range or some values for each parameter. The names in a tuple all take the same value."""


class SearchOptions(TypedDict, total=False):
    """One of `minimize` and `maximize` names the objective. None is the same as leaving one out."""

    name: str | None
    minimize: str | None
    maximize: str | None
    summary: Summary | None
    sampler: Sampler | None
    trials: int | None
    parallel: int | None
    seed: int | None
    pruner: Pruner | None
    prune_on: tuple[str, Goal] | None
    warmup: int | None
    prune_after_trials: int | None


def search_body(space: Space, options: Mapping[str, Any]) -> tuple[Json, Json]:
    """The request's fields for the search, and the options that are about something else."""
    given = {name: value for name, value in options.items() if value is not None}
    own = {name: given.pop(name) for name in SearchOptions.__optional_keys__ if name in given}
    goals = [goal for goal in ("minimize", "maximize") if goal in own]
    if len(goals) != 1:
        raise ModelyardError("Name the metric to go by, with either minimize or maximize.")
    objective = {"metric": own.pop(goals[0]), "goal": goals[0], "summary": own.pop("summary", None)}
    pruning = dict(zip(("metric", "goal"), own.pop("prune_on", ()), strict=False))
    for option, field in (("pruner", "method"), ("warmup", "warmup"), ("prune_after_trials", "after_trials")):
        pruning |= {field: own.pop(option)} if option in own else {}
    dimensions = [_dimension([names] if isinstance(names, str) else names, each) for names, each in space.items()]
    return own | {"space": dimensions, "objective": objective, "pruning": pruning}, given


def _dimension(names: Iterable[str], choice: Range | Iterable[Any]) -> Json:
    name, *also = names
    if isinstance(choice, Range):
        ends = {"low": choice.low, "high": choice.high} | ({} if choice.step is None else {"step": choice.step})
        integer = all(isinstance(number, numbers.Integral) for number in ends.values())
        return {"name": name, "also": also, "log": choice.log, "integer": integer, **_plain(name, ends)}
    if isinstance(choice, str | Mapping) or not isinstance(choice, Iterable):
        raise TypeError(f"{name} takes a list of values or a Range, and not {choice!r}.")
    return {"name": name, "also": also, "values": _plain(name, list(choice))}


def _plain(name: str, value: Any) -> Any:
    """NumPy's numbers and arrays become Python's."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: _plain(name, each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(name, each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise ModelyardError(f"{name} takes finite numbers, and not {value}.")
    return value
