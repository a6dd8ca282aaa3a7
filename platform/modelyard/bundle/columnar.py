"""Running a model of any kind on a table: its columns become the inputs, and the outputs become columns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modelyard.bundle.matching import Matched
from modelyard.bundle.model import Bundle
from modelyard.bundle.opening import Servable
from modelyard.bundle.recipe import BadRow
from modelyard.bundle.signature import Signature, TensorSpec, signature_of
from modelyard.tables import Field, TableError, input_columns
from modelyard.tables.convert import BadValue, convert_series
from modelyard.tables.wording import count, quote

Arrays = Mapping[str, NDArray[Any]]

# A network's hidden layers may be far wider than its inputs.
_ROWS_AT_ONCE = 512


def predict(bundle: Servable, frame: pl.DataFrame, matched: Matched) -> pl.DataFrame:
    """A row of outputs for each row of a frame that has some."""
    manifest, signature = bundle.manifest, signature_of(bundle.manifest)
    inputs: Mapping[str, Any]
    if manifest.tensors:
        inputs = tensors_of(frame, signature, matched)
    else:
        frame = pl.DataFrame({name: frame.get_column(column) for name, (column,) in matched.items()})
        if isinstance(bundle, Bundle):
            return bundle.predict(frame)
        inputs = {name: column.to_list() for name, column in input_columns(frame, manifest.inputs).items()}
    answers, done = [], 0
    for part, rows in split(inputs, signature, _ROWS_AT_ONCE):
        try:
            answers.append((bundle.infer(part), rows))
        except BadRow as error:
            raise BadRow(done + error.index, error.reason) from error
        done += rows
    return table_of(joined(answers), manifest.classes)


def tensors_of(frame: pl.DataFrame, signature: Signature, matched: Matched) -> Arrays:
    """A missing value is NaN among floats and empty among texts. Raises BadRow for what a type cannot hold."""
    tensors = {}
    for spec in signature.inputs:
        columns = [_values(frame.get_column(name).alias(""), name, spec) for name in matched[spec.name]]
        tensors[spec.name] = np.stack(columns, axis=1).reshape(frame.height, *spec.shape[1:])
    return tensors


def split(tensors: Arrays, signature: Signature, most_rows: int) -> Iterator[tuple[Arrays, int]]:
    """The inputs of each call, with its number of rows. A model that cannot join rows gets one at a time."""
    rows, step = len(next(iter(tensors.values()))), most_rows if signature.batchable else 1
    for start in range(0, rows, step):
        yield {name: array[start : start + step] for name, array in tensors.items()}, min(step, rows - start)


def joined(answers: Sequence[tuple[Arrays, int]]) -> Arrays:
    """Each output of several calls as one array, with a row of values for each row."""
    outputs = {}
    for name in answers[0][0]:
        for arrays, rows in answers:
            if rows > 1 and arrays[name].shape[:1] != (rows,):
                raise TableError(
                    f"The output {quote(name)} has the shape {arrays[name].shape} for {count(rows, 'row')}."
                )
        parts = [arrays[name].reshape(rows, arrays[name].size // rows) for arrays, rows in answers]
        if len({part.shape[1] for part in parts}) > 1:
            raise TableError(f"The output {quote(name)} changes its size from row to row, so it fits no table.")
        outputs[name] = np.concatenate(parts)
    return outputs


def table_of(outputs: Arrays, classes: Sequence[str] | None) -> pl.DataFrame:
    """An output of several values gives NAME_0, NAME_1 and so on. The prediction and its probabilities come first."""
    columns: dict[str, pl.Series] = {}
    for name in sorted(outputs, key=lambda name: (name != "prediction", name != "probabilities")):
        width = outputs[name].shape[1]
        if name == "probabilities" and classes and len(classes) == width:
            names = [f"probability_{label}" for label in classes]
        else:
            names = [name] if width == 1 else [f"{name}_{index}" for index in range(width)]
        for column, values in zip(names, outputs[name].T, strict=True):
            if column in columns:
                raise TableError(f"Two of the model's outputs would both make the column {quote(column)}.")
            columns[column] = _series(values)
    if classes and "prediction" in columns and "probabilities" in outputs:
        # The largest of several NaNs is no answer.
        unknown = ~np.isfinite(outputs["probabilities"]).all(axis=1)
        columns["prediction"] = columns["prediction"].set(pl.Series(np.asarray(unknown)), None)
    if not columns:
        raise TableError("The model's outputs hold no values.")
    return pl.DataFrame(columns)


def _series(values: NDArray[Any]) -> pl.Series:
    """Of one of the types that stored tables have."""
    if values.dtype.kind in "OSU":
        texts = [each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in values.tolist()]
        return pl.Series(texts, dtype=pl.String)
    if values.dtype.kind == "b":
        return pl.Series(values)
    if values.dtype.kind in "iu":
        return pl.Series(values).cast(pl.Int64, strict=False)
    numbers = pl.Series(values.astype(np.float64))
    return numbers.set(~numbers.is_finite(), None)


def _values(column: pl.Series, name: str, spec: TensorSpec) -> NDArray[Any]:
    if spec.dtype == "bytes":
        return np.array(column.cast(pl.String).fill_null("").to_list(), dtype=object)
    dtype = spec.numpy_dtype
    if column.dtype == pl.Boolean:
        column = column.cast(pl.Int64)
    elif not column.dtype.is_numeric():
        try:
            column = convert_series(column, Field(name=name, type="number"))
        except BadValue as error:
            raise BadRow(error.index, str(error)) from error
    if dtype.kind not in "biu":
        with np.errstate(over="ignore"):
            return column.cast(pl.Float64).to_numpy().astype(dtype)
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    whole = column.cast(pl.Int128, strict=False)
    fits = whole.is_between(pl.lit(low, pl.Int128), pl.lit(high, pl.Int128))
    if column.dtype.is_float():
        fits &= column == column.floor()
    if len(wrong := (~fits.fill_null(False)).arg_true()):
        has = "no value" if (value := column[wrong[0]]) is None else value
        raise BadRow(wrong[0], f"column {quote(name)} needs a whole number from {low:,} to {high:,} but has {has}.")
    return whole.cast(pl.UInt64 if dtype.kind == "u" else pl.Int64).to_numpy().astype(dtype)
