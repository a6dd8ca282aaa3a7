"""The options that say how a sweep searches."""

import json
import math
import re
from typing import Annotated, Any

import typer

from modelyard.client.sweep_options import Goal, Pruner, Range, Sampler, Space, Summary

_SEARCH, _PRUNING = "Search", "Pruning"
_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_RANGE = re.compile(rf"(?P<low>{_NUMBER})\.\.(?P<high>{_NUMBER})(?::(?:(?P<log>log)|(?P<step>{_NUMBER})))?")
_FORMS = "NAME=A,B,C or NAME=LOW..HIGH, with :log or :STEP after a range"

Params = Annotated[
    list[str],
    typer.Option("--param", metavar="NAME=VALUES", help=f"{_FORMS}. Repeat it for several.", rich_help_panel=_SEARCH),
]
Minimize = Annotated[str | None, typer.Option(metavar="METRIC", help="The objective.", rich_help_panel=_SEARCH)]
Maximize = Annotated[str | None, typer.Option(metavar="METRIC", help="The objective.", rich_help_panel=_SEARCH)]
SummaryRule = Annotated[
    Summary | None, typer.Option(help="Which of a trial's values counts; by default the last.", rich_help_panel=_SEARCH)
]
SamplerName = Annotated[Sampler | None, typer.Option(help="By default tpe.", rich_help_panel=_SEARCH)]
Trials = Annotated[int | None, typer.Option(min=1, help="By default 20, or a whole grid.", rich_help_panel=_SEARCH)]
Parallel = Annotated[int | None, typer.Option(min=1, help="The most at once; at first 2.", rich_help_panel=_SEARCH)]
Seed = Annotated[int | None, typer.Option(min=0, help="For the sampler.", rich_help_panel=_SEARCH)]
PrunerName = Annotated[Pruner | None, typer.Option(help="By default median.", rich_help_panel=_PRUNING)]
PruneOn = Annotated[
    str | None,
    typer.Option(metavar="METRIC:min|max", help="The curve to watch, if not the objective.", rich_help_panel=_PRUNING),
]
Warmup = Annotated[
    int | None,
    typer.Option(
        min=1, help="Values that a trial logs before it can be pruned; by default 3.", rich_help_panel=_PRUNING
    ),
]
AfterTrials = Annotated[
    int | None,
    typer.Option(min=1, help="Trials that succeed before median prunes; by default 3.", rich_help_panel=_PRUNING),
]


def space_of(params: list[str]) -> Space:
    """`a+b=…` gives two parameters one value."""
    space: dict[str | tuple[str, ...], Range | list[Any]] = {}
    for param in params:
        names, equals, values = (part.strip() for part in param.partition("="))
        if not (names and equals and values):
            raise typer.BadParameter(f'"{param}" should be {_FORMS}.', param_hint="--param")
        key = tuple(name.strip().removeprefix("--") for name in names.split("+"))
        if key in space:
            raise typer.BadParameter(f"{names} is given twice.", param_hint="--param")
        space[key] = _values(values)
    return space


def curve_of(text: str | None) -> tuple[str, Goal] | None:
    if text is None:
        return None
    metric, _, goal = text.rpartition(":")
    if not metric or goal not in ("min", "max"):
        raise typer.BadParameter(f'"{text}" should end in :min or :max.', param_hint="--prune-on")
    return metric, "minimize" if goal == "min" else "maximize"


def _values(text: str) -> Range | list[Any]:
    if found := _RANGE.fullmatch(text):
        step = found["step"] and _number(found["step"])
        return Range(_number(found["low"]), _number(found["high"]), step, log=bool(found["log"]))  # type: ignore[arg-type]
    if re.match(rf"{_NUMBER}\.\.", text):
        raise typer.BadParameter(
            f'"{text}" is not a range such as 1..4, 0..0.5:0.1 or 1e-4..1:log.', param_hint="--param"
        )
    if not text.startswith("["):
        return [_value(each.strip()) for each in text.split(",")]
    try:
        return list(json.loads(text))
    except ValueError as error:
        raise typer.BadParameter(f"{text} is not a JSON list: {error}.", param_hint="--param") from None


def _value(text: str) -> Any:
    """007 stays text, since a number would reach the script as 7."""
    if text in ("true", "false", "null"):
        return json.loads(text)
    is_number = re.fullmatch(_NUMBER, text) and not re.match(r"0\d", text) and math.isfinite(float(text))
    return _number(text) if is_number else text


def _number(text: str) -> float:
    return int(text) if text.lstrip("+-").isdecimal() else float(text)
