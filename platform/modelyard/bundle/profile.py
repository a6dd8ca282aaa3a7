"""How each of a model's inputs and outputs was spread in training: what its traffic is compared with."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, model_validator

from modelyard.bundle.traits import MAX_TRAITS, Sample, Trait, Value

PROFILE = "profile.json"
PROFILE_ROWS = 2000

_MOST_RANGES = 10
_MOST_LABELS = 20
# A label that few rows have says little by itself, and may name a person.
_FEWEST_ROWS = 5
_FEW_OTHERS = 0.05


class Histogram(BaseModel):
    """Rows by bin, of which the last holds the missing values.

    A category has a bin for each of `labels`, and one for all others. Numbers have a bin below the first of `edges`,
    one from each edge up to the next, and one from the last edge on.
    """

    trait: Trait
    edges: list[FiniteFloat] = Field(default=[], max_length=64)
    labels: list[str] = Field(default=[], max_length=64)
    counts: list[Annotated[int, Field(ge=0, le=2**53)]]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        own, other = (self.labels, self.edges) if self.trait.measure == "category" else (self.edges, self.labels)
        if other or len(self.counts) != len(own) + 2 or not any(self.counts):
            raise ValueError("a histogram has edges or labels, two more counts than those, and at least one row")
        if any(low >= high for low, high in pairwise(self.edges)):
            raise ValueError("a histogram's edges rise")
        return self

    @classmethod
    def of(cls, trait: Trait, values: Sequence[Value]) -> Self:
        if trait.measure != "category":
            edges = _edges(values)
            return cls(trait=trait, edges=edges, counts=_count(edges, [], values))
        labels = _common_labels(values)
        if labels and _count([], labels, values)[-2] > _FEW_OTHERS * len(values):
            # Labels that were chosen for being common here are rarer anywhere else, which would look like drift. So
            # one half of the rows chooses them, and the other half is counted.
            mixed = [values[place] for place in np.random.default_rng(0).permutation(len(values))]
            labels, values = _common_labels(mixed[::2]), mixed[1::2]
        return cls(trait=trait, labels=labels, counts=_count([], labels, values))

    def count(self, values: Sequence[Value]) -> list[int]:
        """How other rows fall into the same bins."""
        return _count(self.edges, self.labels, values)


class Profile(BaseModel):
    histograms: list[Histogram] = Field(max_length=MAX_TRAITS)

    @classmethod
    def of(cls, sample: Sample) -> Self:
        return cls(histograms=[Histogram.of(trait, values) for trait, values in sample.items() if values][:MAX_TRAITS])


def _common_labels(values: Sequence[Value]) -> list[str]:
    counts = Counter(value for value in values if isinstance(value, str))
    ranked = sorted(counts, key=lambda label: (-counts[label], label))
    return [label for label in ranked[:_MOST_LABELS] if counts[label] >= _FEWEST_ROWS]


def _edges(values: Sequence[Value]) -> list[float]:
    """Ranges of about equal counts, and an empty one on each side, where a change of scale or of unit shows."""
    numbers = np.sort([value for value in values if isinstance(value, int | float)]).astype(np.float64)
    if not len(numbers):
        return []
    distinct = np.unique(numbers)
    if len(distinct) <= _MOST_RANGES:
        edges = distinct
    else:
        ranges = min(_MOST_RANGES, max(2, len(numbers) // (4 * _FEWEST_ROWS)))
        marks = numbers[np.arange(ranges) * len(numbers) // ranges]
        # A value that fills a range by itself, such as the 0 of most rows, must not share it with the next values.
        heavy = np.unique(marks[:-1][marks[:-1] == marks[1:]])
        after = np.minimum(np.searchsorted(distinct, heavy, side="right"), len(distinct) - 1)
        edges = np.union1d(marks, distinct[after])
    # A caller may send as float32 what training read as float64, so an edge lies just below the value that it names.
    with np.errstate(over="ignore"):
        spaced = np.append(edges - np.abs(edges) * 2e-7, np.nextafter(distinct[-1] + abs(distinct[-1]) * 2e-7, np.inf))
    return [float(edge) for edge in np.unique(spaced[np.isfinite(spaced)])]


def _count(edges: list[float], labels: list[str], values: Sequence[Value]) -> list[int]:
    present = [value for value in values if value is not None]
    if edges:
        numbers = [value for value in present if not isinstance(value, str)]
        counts = np.bincount(np.searchsorted(edges, numbers, side="right"), minlength=len(edges) + 1).tolist()
    else:
        found = Counter(present)
        counts = [found[label] for label in labels]
        counts.append(len(present) - sum(counts))
    return [*counts, len(values) - len(present)]
