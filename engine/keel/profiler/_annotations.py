"""Named stretches of Python code, which a trace shows above the kernels that ran within them."""

import functools
import math
import numbers
import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any, ParamSpec, Self, TypeVar

from keel._core import recording
from keel._core.source import user_line
from keel._transforms.flat import name_of

P = ParamSpec("P")
T = TypeVar("T")


def _plain(value: object) -> str | int | float:
    """What JSON can hold."""
    if isinstance(value, numbers.Integral):
        return value if isinstance(value, bool) else int(value)
    return float(value) if isinstance(value, numbers.Real) and math.isfinite(value) else str(value)


class TraceAnnotation:
    """Labels a block, with `kwargs` as details. Under `jit` the block runs only while it is traced."""

    _category = "annotation"

    def __init__(self, name: str, **kwargs: Any) -> None:
        if not isinstance(name, str):
            raise TypeError(f"{user_line()}: an annotation's name is a string, but got a {type(name).__name__}.")
        self._name, self._details = name, kwargs
        self._starts: defaultdict[int, list[int]] = defaultdict(list)  # It may be entered again, and by other threads.

    def __enter__(self) -> Self:
        self._starts[threading.get_ident()].append(recording.now())
        return self

    def __exit__(self, *exception: object) -> None:
        start, active = self._starts[threading.get_ident()].pop(), recording.active
        if active is not None:
            stop, details = recording.now(), {key: _plain(value) for key, value in self._details.items()}
            active.add([(recording.Label(self._category, self._name, details), max(start, active.start), stop)])


class StepTraceAnnotation(TraceAnnotation):
    """Labels one step of a loop. Give its number as `step_num`."""

    _category = "step"


def annotate_function(func: Callable[P, T], name: str | None = None, **decorator_kwargs: Any) -> Callable[P, T]:
    """`func` with a `TraceAnnotation` around each call, by default under its own name."""
    if not callable(func):
        raise TypeError(
            f"{user_line()}: annotate_function takes a function, but got a {type(func).__name__}. To give a name in a "
            "decorator, write @functools.partial(annotate_function, name=...)."
        )
    label = name or getattr(func, "__qualname__", None) or name_of(func)

    @functools.wraps(func, updated=())
    def annotated(*args: P.args, **kwargs: P.kwargs) -> T:
        with TraceAnnotation(label, **decorator_kwargs):
            return func(*args, **kwargs)

    return annotated
