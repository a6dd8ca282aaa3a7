"""What is watched for drift: one number or label for each row, from each of a model's inputs and outputs."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel, FiniteFloat, StringConstraints

from modelyard.bundle.manifest import Manifest

MAX_TRAITS = 500
LONGEST_LABEL = 100
# A wider row of a tensor, such as an image or an embedding, is watched by its mean.
_WIDEST_ROW = 64
_IMAGE_SHAPE = (16, 16, 1)

Measure = Literal["number", "category", "time", "length", "brightness", "mean", "confidence"]
Value = FiniteFloat | Annotated[str, StringConstraints(max_length=LONGEST_LABEL)] | None
Arrays = Mapping[str, NDArray[Any]]


class Trait(BaseModel, frozen=True):
    """A `time` is in seconds since 1970, and a `confidence` is the highest of a row's probabilities."""

    role: Literal["input", "output"]
    name: str
    measure: Measure

    @property
    def key(self) -> str:
        return f"{self.role}:{self.name}"


# Labels for a category and numbers for all else. None is a missing value.
Sample = dict[Trait, list[Value]]


def sample_of(manifest: Manifest, inputs: pl.DataFrame | Arrays, outputs: Arrays) -> Sample:
    """`inputs` and `outputs` are those of `Bundle.infer`, with rows along the first axis of every array."""
    found = list(_of_outputs(outputs, manifest))
    if isinstance(inputs, pl.DataFrame):
        found += [_of_column(inputs.get_column(field.name), field.type) for field in manifest.inputs[:MAX_TRAITS]]
    else:
        found += [pair for name, array in inputs.items() for pair in _of_tensor("input", name, array)]
    return dict(found[:MAX_TRAITS])


def _of_outputs(outputs: Arrays, manifest: Manifest) -> Iterator[tuple[Trait, list[Value]]]:
    if manifest.classes and "prediction" in outputs:
        yield Trait(role="output", name="prediction", measure="category"), _labels(outputs["prediction"].tolist())
        if "probabilities" in outputs:
            highest = outputs["probabilities"].max(axis=-1)
            yield Trait(role="output", name="confidence", measure="confidence"), _numbers(highest)
        outputs = {name: outputs[name] for name in ("distance", "score") if name in outputs}
    for name, array in outputs.items():
        if manifest.code and name == "prediction" and array.dtype == object and array.ndim == 1:
            yield Trait(role="output", name=name, measure="category"), _labels(array.tolist())
        else:
            yield from _of_tensor("output", name, array)


def _of_column(column: pl.Series, type: str) -> tuple[Trait, list[Value]]:
    measure: Measure
    if type in ("category", "boolean"):
        measure, values = "category", _labels(column.cast(pl.String).to_list())
    elif type in ("text", "id"):
        measure, values = "length", _numbers(column.str.len_chars().to_numpy())
    elif type in ("date", "datetime"):
        measure, values = "time", _numbers(column.dt.epoch("s").to_numpy())
    elif type == "image":
        from modelyard.media import cells

        means = cells.pixels(column, _IMAGE_SHAPE, "stretch").mean(axis=(1, 2, 3)) / 255
        measure, values = "brightness", _numbers(np.where(column.is_null().to_numpy(), np.nan, means))
    else:
        measure, values = "number", _numbers(column.to_numpy())
    return Trait(role="input", name=column.name, measure=measure), values


def _of_tensor(role: Literal["input", "output"], name: str, array: NDArray[Any]) -> Iterator[tuple[Trait, list[Value]]]:
    if not array.size:
        return
    rows = array.reshape(len(array), -1)
    if rows.dtype.kind in "OSU":
        lengths = np.array([sum(map(len, row)) for row in rows.tolist()])
        yield Trait(role=role, name=name, measure="length"), _numbers(lengths)
    elif rows.shape[1] == 1:
        yield Trait(role=role, name=name, measure="number"), _numbers(rows[:, 0])
    elif rows.shape[1] <= _WIDEST_ROW:
        for place, column in enumerate(rows.T):
            yield Trait(role=role, name=f"{name}[{place}]", measure="number"), _numbers(column)
    else:
        with np.errstate(all="ignore"):
            means = rows.mean(axis=1, dtype=np.float64)
        yield Trait(role=role, name=name, measure="mean"), _numbers(means)


def _numbers(array: NDArray[Any]) -> list[Value]:
    numbers = array.astype(np.float64)
    pairs = zip(numbers.tolist(), np.isfinite(numbers).tolist(), strict=True)
    return [number if finite else None for number, finite in pairs]


def _labels(values: list[Any]) -> list[Value]:
    return [None if value is None else _label(value) for value in values]


def _label(value: object) -> str:
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    # PostgreSQL cannot store a NUL.
    return text.strip()[:LONGEST_LABEL].replace("\0", "\ufffd")
