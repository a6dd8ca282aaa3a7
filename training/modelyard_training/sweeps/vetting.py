"""Refusing, before any trial starts, a space that has a value which cannot run.

Values can depend on each other, as a width does on the number of heads. So a value is refused only if it fails in
every company that it is tried in. A combination that fails later is skipped.
"""

import itertools
import random
from collections.abc import Callable, Iterator, Sequence

from modelyard.core.errors import Invalid
from modelyard_training.sweeps import space as spaces
from modelyard_training.sweeps.space import Dimension, Point, Value, describe, identity, spread

_COMPANIES = 12
_MOST_VALUES = 12


def each_once(space: list[Dimension]) -> list[Dimension]:
    try:
        return spaces.each_once(space)
    except ValueError as error:
        raise Invalid(f"{error}.") from None


def require_runnable(
    space: Sequence[Dimension], objection: Callable[[Point], str | None], as_it_is: str | None
) -> None:
    """`as_it_is` is the objection to the subject with none of the space's values."""
    cleared: set[tuple[str, str]] = set()
    for dimension in space:
        for place, value in enumerate(_probes(dimension)):
            if (dimension.name, identity(value)) in cleared:
                continue
            refusals = []
            for point in _companies(space, dimension, value, place):
                if (reason := objection(spread(space, point))) is None:
                    cleared |= {(name, identity(each)) for name, each in point.items()}
                    break
                refusals.append((point, reason))
            else:
                point, reason = refusals[0]
                raise Invalid(reason if reason == as_it_is else f"With {describe(point)}: {reason}")


def _probes(dimension: Dimension) -> list[Value]:
    """Of many numbers, the smallest and the largest few."""
    values, half = dimension.extremes(), _MOST_VALUES // 2
    return values if len(values) <= _MOST_VALUES else values[:half] + values[-half:]


def _companies(space: Sequence[Dimension], dimension: Dimension, value: Value, place: int) -> Iterator[Point]:
    """First the other dimensions' values at the same place, which clears a sound space in a few tries."""
    options = [[value] if other is dimension else _probes(other) for other in space]
    abreast = tuple(values[min(place, len(values) - 1)] for values in options)
    combinations = list(itertools.islice(itertools.product(*options), _COMPANIES + 1))
    if len(combinations) > _COMPANIES:
        dice = random.Random(0)
        combinations[1:] = [tuple(dice.choice(values) for values in options) for _ in range(_COMPANIES - 1)]
    for combination in [abreast, *(each for each in combinations if each != abreast)]:
        yield {other.name: each for other, each in zip(space, combination, strict=True)}
