"""A predictor's features for the few rows of a request, from lists of Python values.

A call into Polars takes tens of microseconds however few rows it has, and the encoders make several for each column.
Here all the numbers are encoded together, and only steps without `apply_to_lists` go through Polars. The features are
the same as those of `Preprocessing.encode`.
"""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle.imported_encoders import ExactEncoder, IndexEncoder
from modelyard.bundle.preprocessing import (
    FEATURE_LIMIT,
    LARGEST_FLOAT32,
    BlockEncoder,
    CategoryEncoder,
    CodeEncoder,
    NumberEncoder,
    PlainEncoder,
    Preprocessing,
    Squash,
)
from modelyard.bundle.recipe import Recipe, RecipeStep, Values, canonical, input_slot
from modelyard.tables import Field
from modelyard.tables.convert import INPUT_DTYPES

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


class _Numbers:
    """Every NumberEncoder at once. Each setting is a row, with a value for each encoder."""

    def __init__(self, placed: Sequence[tuple[NumberEncoder, str, int]]) -> None:
        encoders = [encoder for encoder, _, _ in placed]
        squashes = [encoder.squash or Squash(centre=0, scale=1) for encoder in encoders]
        self._slots = [slot for _, slot, _ in placed]
        self._places = _index([place for _, _, place in placed])
        self._fills = np.array([encoder.fill for encoder in encoders])
        self._squashed = np.array([encoder.squash is not None for encoder in encoders])
        self._squashes = any(self._squashed)
        self._squash_centres, self._squash_scales = np.array([(one.centre, one.scale) for one in squashes]).T.copy()
        self._centres, self._scales = np.array([(one.scaling.centre, one.scaling.scale) for one in encoders]).T.copy()
        self._flagged = [number for number, encoder in enumerate(encoders) if encoder.flag_missing]
        self._flags = [place + 1 for encoder, _, place in placed if encoder.flag_missing]

    def encode(self, slots: Mapping[str, Values], features: NDArray[Any]) -> None:
        values = _floats([slots[slot] for slot in self._slots])
        present = np.isfinite(values)
        if np.count_nonzero(present) < present.size:
            values = np.where(present, values, self._fills)
            features[:, self._flags] = ~present[:, self._flagged]
        with np.errstate(over="ignore"):
            if self._squashes:
                inner = _clipped((values - self._squash_centres) / self._squash_scales, 1e300)
                np.arcsinh(inner, out=values, where=self._squashed)
            features[:, self._places] = _clipped((values - self._centres) / self._scales, FEATURE_LIMIT)


class _Plain:
    """Every PlainEncoder and ExactEncoder at once."""

    def __init__(self, placed: Sequence[tuple[PlainEncoder | ExactEncoder, str, int]]) -> None:
        self._slots = [slot for _, slot, _ in placed]
        self._places = _index([place for _, _, place in placed])
        encoders = [encoder for encoder, _, _ in placed]
        settings = [(one.centre, LARGEST_FLOAT32) if isinstance(one, PlainEncoder) else (0, np.inf) for one in encoders]
        self._centres, self._limits = np.array(settings, np.float64).T.copy()
        self._are_exact = all(isinstance(one, ExactEncoder) for one in encoders)
        self._required = [
            (at, one) for at, one in enumerate(encoders) if isinstance(one, ExactEncoder) and one.required
        ]

    def encode(self, slots: Mapping[str, Values], features: NDArray[Any]) -> None:
        values = _floats([slots[slot] for slot in self._slots])
        if self._required and np.count_nonzero(np.isnan(values)):
            for at, encoder in self._required:
                encoder.check(values[:, at])
        if not self._are_exact:
            with np.errstate(over="ignore"):
                values = _clipped(values - self._centres, self._limits)
        features[:, self._places] = values


class FewRows:
    def __init__(self, fields: Sequence[Field], preprocessing: Preprocessing, recipe: Recipe | None) -> None:
        self.width, self._dtype = preprocessing.width, preprocessing.dtype
        self._inputs = [(field.name, input_slot(field.name)) for field in fields]
        steps = recipe.steps if recipe else []
        self._on_series = _needing_series(steps)
        self._on_lists = [step for step in steps if not any(step is other for other in self._on_series)]
        read = {slot for step in self._on_series for slot in step.reads}
        self._as_series = [(one.name, INPUT_DTYPES[one.type]) for one in fields if input_slot(one.name) in read]
        made = {slot for step in self._on_series for slot in step.writes}

        numbers, plain, place = [], [], 0
        self._indicators: list[tuple[str, dict[str | None, int]]] = []
        self._codes: list[tuple[str, int, dict[str | None, float], float]] = []
        self._sparse: list[tuple[str, int]] = []
        self._others: list[tuple[Any, str, int]] = []
        for encoder in preprocessing.encoders:
            slot = recipe.columns[encoder.column] if recipe else input_slot(encoder.column)
            if isinstance(encoder, NumberEncoder):
                numbers.append((encoder, slot, place))
            elif isinstance(encoder, PlainEncoder | ExactEncoder):
                plain.append((encoder, slot, place))
            elif isinstance(encoder, CategoryEncoder):
                self._indicators.append((slot, {name: at for at, name in enumerate(encoder.categories, place)}))
            elif isinstance(encoder, CodeEncoder):
                self._codes.append((slot, place, {name: at for at, name in enumerate(encoder.categories, 1)}, 0))
            elif isinstance(encoder, IndexEncoder):
                self._codes.append((slot, place, {name: at for at, name in enumerate(encoder.categories)}, np.nan))
            elif isinstance(encoder, BlockEncoder) and slot not in made:
                self._sparse.append((slot, place))
            else:
                self._others.append((encoder, slot, place))
            place += encoder.width
        self._groups: list[_Numbers | _Plain] = [_Numbers(numbers)] if numbers else []
        self._groups += [_Plain(plain)] if plain else []
        encoded = set(recipe.columns.values() if recipe else ()) - {slot for _, slot, _ in self._others}
        self._to_lists = made & {*encoded, *(slot for step in self._on_lists for slot in step.reads)}

    def encode(self, inputs: Mapping[str, Values], rows: int) -> NDArray[Any]:
        slots = {slot: inputs[name] for name, slot in self._inputs}
        features: NDArray[Any] = np.zeros((rows, self.width), self._dtype)
        if self._on_series:
            columns = {input_slot(name): pl.Series(inputs[name], dtype=dtype) for name, dtype in self._as_series}
            for step in self._on_series:
                step.run(columns, rows)
            slots.update((slot, canonical(columns[slot]).to_list()) for slot in self._to_lists)
            for encoder, slot, place in self._others:
                encoder.encode(columns[slot], features[:, place : place + encoder.width])
        for step in self._on_lists:
            results = step.transform.apply_to_lists(*[slots[slot] for slot in step.reads])
            slots.update(zip(step.writes, results, strict=True))
        for group in self._groups:
            group.encode(slots, features)
        for slot, places in self._indicators:
            for row, value in enumerate(slots[slot]):
                if (at := places.get(value)) is not None:
                    features[row, at] = 1
        for slot, place, codes, other in self._codes:
            for row, value in enumerate(slots[slot]):
                features[row, place] = codes.get(value, other)
        for slot, place in self._sparse:
            for row, entries in enumerate(slots[slot]):
                for at, value in entries:
                    features[row, place + at] = value
        return features


def _needing_series(steps: Sequence[RecipeStep]) -> list[RecipeStep]:
    """The steps that cannot work on lists, and all that lead to them."""
    read, needing = set[str](), []
    for step in reversed(steps):
        if not step.transform.takes_lists or read.intersection(step.writes):
            read.update(step.reads)
            needing.append(step)
    return needing[::-1]


def _index(places: list[int]) -> slice | NDArray[np.intp]:
    """NumPy writes through a slice several times as quickly."""
    is_a_run = places[-1] - places[0] == len(places) - 1
    return slice(places[0], places[-1] + 1) if is_a_run else np.array(places, np.intp)


def _clipped(values: NDArray[np.float64], limit: Any) -> NDArray[np.float64]:
    """`np.clip` spends longer on its arguments than this takes."""
    np.maximum(np.minimum(values, limit, out=values), -limit, out=values)
    return values


def _floats(columns: list[Values]) -> NDArray[np.float64]:
    """By row and column, as `as_floats` gives them."""
    try:
        return np.array(columns, np.float64).T
    except TypeError:
        return np.array([[_seconds(value) for value in column] for column in columns], np.float64).T


def _seconds(value: object) -> object:
    if isinstance(value, datetime):
        return (value - _EPOCH) // _MICROSECOND / 1e6
    return (value - _EPOCH.date()).days * 86_400 if isinstance(value, date) else value
