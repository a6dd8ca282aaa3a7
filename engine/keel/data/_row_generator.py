"""The random numbers of some rows of a batch."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from keel.data._permutation import Indices

# How many parameters come before `size`.
_SIZE_AT = {"random": 0, "standard_normal": 0, "uniform": 2, "normal": 2, "integers": 2}


class RowGenerator(np.random.Generator):
    """Draws what `rng` would for the whole batch, and gives these rows of it."""

    def __init__(self, rng: np.random.Generator, examples: int, rows: Indices) -> None:
        super().__init__(copy.copy(rng.bit_generator))
        self._whole, self._examples, self._rows = np.random.Generator(self.bit_generator), examples, rows

    def _draw(self, name: str, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
        if name not in _SIZE_AT:
            raise _refusal(f"calls rng.{name}")
        at, draw = _SIZE_AT[name], getattr(self._whole, name)
        size = args[at] if len(args) > at else options.get("size")
        shape = () if size is None else tuple(np.atleast_1d(size).tolist())
        parameters = [*args[:at], *(value for key, value in options.items() if key != "size")]
        if any(np.ndim(value) >= max(len(shape), 1) for value in parameters):
            raise _refusal(f"gives rng.{name} a parameter for each row")
        if not shape:
            return draw(*args, **options)
        if shape[0] != len(self._rows):
            raise _refusal(f"asks rng.{name} for shape {shape} in a batch of {len(self._rows)}")
        whole = (self._examples, *shape[1:])
        if len(args) > at:
            return draw(*args[:at], whole, *args[at + 1 :], **options)[self._rows]
        return draw(*args, **options | {"size": whole})[self._rows]


def _refusal(deed: str) -> ValueError:
    return ValueError(
        f"A function with by_example=True {deed}. It may draw one number, or a size that starts with the batch's "
        f"length, from {', '.join(_SIZE_AT)}. Leave by_example out, or put random_map before batch."
    )


def _method(name: str) -> Callable[..., Any]:
    return lambda self, *args, **options: self._draw(name, args, options)


for _name, _attribute in vars(np.random.Generator).items():
    if callable(_attribute) and not _name.startswith("_"):
        setattr(RowGenerator, _name, _method(_name))
