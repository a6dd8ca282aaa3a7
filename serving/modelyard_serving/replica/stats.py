"""What only a replica can tell of its traffic: the sizes of its batches, and a fair sample of their rows."""

import math
import random
import threading
import traceback
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from modelyard.bundle.opening import Servable
from modelyard.bundle.profile import Profile
from modelyard.bundle.traits import MAX_TRAITS, Arrays, Sample, Trait, Value, sample_of
from modelyard.tables.convert import INPUT_DTYPES

MAX_SAMPLED_ROWS = 512
_FEWEST_SAMPLED_ROWS = 32
_SAMPLED_VALUES = 4096
# Beyond this, the sampled rows are reduced at once, which frees the batches that they came in.
_MOST_HELD_BYTES = 8 * 2**20
_BYTES_OF_A_VALUE = 32

_Count = Annotated[int, Field(ge=0, le=2**40)]
# As `Bundle.infer` takes them: a frame or lists by column for a table model, and arrays for a tensor model.
Inputs = pl.DataFrame | Mapping[str, Any]
_Batch = tuple[Inputs, Arrays, int]


class SampledTrait(BaseModel):
    trait: Trait
    values: list[Value] = Field(max_length=MAX_SAMPLED_ROWS)


class ReplicaStats(BaseModel):
    """All since the replica was last asked."""

    rows: _Count = 0
    batches: dict[Annotated[int, Field(ge=0, le=40)], _Count] = {}
    """By size: `n` counts those of up to `2**n` rows that did not fit `n - 1`."""
    sample: list[SampledTrait] = Field([], max_length=MAX_TRAITS)
    profile: Profile | None = None
    """The bundle's, which comes with each sample so that the web app never opens a bundle."""


class Observer:
    """Keeps a reservoir of rows by Li's algorithm L, which does no work for the rows that it passes over.

    It holds on to the arrays that it is given, so they must not be written to afterwards.
    """

    def __init__(self, bundle: Servable) -> None:
        self._manifest, self._profile = bundle.manifest, bundle.profile
        fields = bundle.manifest.inputs
        self._schema = {field.name: INPUT_DTYPES[field.type] for field in fields}
        self._texts = [name for name, dtype in self._schema.items() if dtype == pl.String]
        fitting = 0 if any(field.type == "image" for field in fields) else _SAMPLED_VALUES // (len(fields) or 64)
        self._size = min(max(fitting, _FEWEST_SAMPLED_ROWS), MAX_SAMPLED_ROWS)
        self._random = random.Random()
        self._lock = threading.Lock()
        self._begin()

    def observe(self, inputs: Inputs, outputs: Arrays, rows: int) -> None:
        """Once for each batch that ran, without its padding. A model that cannot batch runs one row at a time."""
        if rows < 1:
            return
        with self._lock:
            self._batches[(rows - 1).bit_length()] += 1
            first = self._rows
            self._rows += rows
            if self._next < self._rows:
                self._keep((inputs, outputs, rows), first)

    def take(self) -> ReplicaStats:
        with self._lock:
            self._reduce()
            rows, batches, reduced = self._rows, self._batches, self._reduced
            self._begin()
        sample: Sample = {}
        for part, place in reduced.values():
            for trait, values in part.items():
                sample.setdefault(trait, []).append(values[place])
        traits = [SampledTrait(trait=trait, values=values) for trait, values in sample.items()][:MAX_TRAITS]
        return ReplicaStats(rows=rows, batches=batches, sample=traits, profile=self._profile if traits else None)

    def _begin(self) -> None:
        self._rows = self._next = self._held_bytes = 0
        self._batches = Counter[int]()
        self._chance = 1.0
        # By place in the reservoir, which is in one of the two: a batch or a sample, and a row of it.
        self._held: dict[int, tuple[_Batch, int]] = {}
        self._reduced: dict[int, tuple[Sample, int]] = {}

    def _keep(self, batch: _Batch, first: int) -> None:
        size, uniform = self._size, self._random.random
        while self._next < self._rows:
            place = self._next if self._next < size else int(uniform() * size)
            self._held[place] = (batch, self._next - first)
            self._reduced.pop(place, None)
            self._next += 1
            if self._next >= size:
                self._chance *= (1 - uniform()) ** (1 / size)
                self._next += int(math.log(1 - uniform()) / math.log1p(-min(self._chance, 1 - 1e-16)))
        self._held_bytes += self._input_bytes(batch[0], batch[2]) + _bytes(batch[1])
        if self._held_bytes > _MOST_HELD_BYTES:
            self._reduce()

    def _input_bytes(self, inputs: Inputs, rows: int) -> int:
        if isinstance(inputs, pl.DataFrame):
            return int(inputs.estimated_size())
        if not self._schema:
            return _bytes(inputs)
        return _BYTES_OF_A_VALUE * rows * len(inputs) + sum(len(v or "") for name in self._texts for v in inputs[name])

    def _reduce(self) -> None:
        held, self._held, self._held_bytes = self._held, {}, 0
        # Rows of one shape are reduced together, since a call costs far more than a row.
        groups: dict[object, dict[int, tuple[Inputs, int, Arrays]]] = {}
        try:
            for place, ((inputs, outputs, rows), row) in held.items():
                results = _row(outputs, rows, row)
                if self._schema:
                    groups.setdefault(_shapes(results), {})[place] = (inputs, row, results)
                elif not isinstance(inputs, pl.DataFrame):
                    given = _row(inputs, rows, row)
                    groups.setdefault((_shapes(given), _shapes(results)), {})[place] = (given, 0, results)
            for group in groups.values():
                joined = self._joined_inputs([(inputs, row) for inputs, row, _ in group.values()])
                sample = sample_of(self._manifest, joined, _joined([outputs for _, _, outputs in group.values()]))
                self._reduced |= {place: (sample, row) for row, place in enumerate(group)}
        except Exception:
            # Losing a sample is better than failing the request that happened to fill it.
            traceback.print_exc()

    def _joined_inputs(self, rows: list[tuple[Any, int]]) -> pl.DataFrame | Arrays:
        if not self._schema:
            return _joined([inputs for inputs, _ in rows])
        records = [
            inputs.row(row, named=True) if isinstance(inputs, pl.DataFrame) else {n: inputs[n][row] for n in inputs}
            for inputs, row in rows
        ]
        return pl.DataFrame({name: [record[name] for record in records] for name in self._schema}, self._schema)


def _bytes(arrays: Arrays) -> int:
    total = 0
    for array in arrays.values():
        total += array.nbytes + (sum(len(value or "") for value in array.flat) if array.dtype == object else 0)
    return total


def _row(arrays: Arrays, rows: int, row: int) -> Arrays:
    """With a first axis of 1. An array that is not laid out by rows counts only when the batch is one row."""
    if rows == 1:
        return {name: array.reshape(1, -1) if array.shape[:1] != (1,) else array for name, array in arrays.items()}
    return {name: array[row : row + 1] for name, array in arrays.items() if array.shape[:1] == (rows,)}


def _shapes(arrays: Arrays) -> object:
    return tuple((name, array.shape) for name, array in arrays.items())


def _joined(rows: list[Arrays]) -> Arrays:
    return {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
