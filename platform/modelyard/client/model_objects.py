"""A model in memory, as a file that the registry imports. No library is imported that the model does not use."""

import inspect
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from modelyard.client.errors import ModelyardError

_ROWS_TRIED = 8


def save(model: Any, folder: Path, example: Any, columns: Sequence[str] | None) -> Path:
    """`example` and `columns` say what a keel model takes, since a function does not."""
    if isinstance(model, str | os.PathLike):
        raise ModelyardError(f'"{model}" is a path and not a model. `import_file` takes a path.')
    if _is(model, "modelyard.bundle.model", "Bundle"):
        model.save(path := folder / "model.bundle.zip")
    elif _is(model, "lightgbm", "Booster") or _is(model, "lightgbm", "LGBMModel"):
        getattr(model, "booster_", model).save_model(path := folder / "model.txt")
    elif _is(model, "onnx", "ModelProto"):
        (path := folder / "model.onnx").write_bytes(model.SerializeToString())
    elif _is(model, "keel.export", "Exported"):
        model.save(path := folder / "model.keel")
    else:
        model = model.model if _is(model, "keel.train", "Run") else model
        if not callable(model) or _is(model, "torch.nn", "Module") or _is(model, "keras", "Model"):
            raise ModelyardError(
                f"A {type(model).__name__} cannot be registered from memory, as a keel model, a bundle, and LightGBM's "
                "and ONNX's models can. Export it to ONNX, or save it and call `import_file(path, predict=...)`."
            )
        _exported(model, _inputs(example, columns)).save(path := folder / "model.keel")
    return path


def columns_of(example: Any) -> list[str] | None:
    return list(example.columns) if _is(example, "polars", "DataFrame") else None


def example_row(example: Any, columns: Sequence[str] | None) -> list[float] | None:
    """The first row, if it has a finite number for each column. Otherwise the import makes one up."""
    if example is None or not columns or isinstance(example, tuple | dict):
        return None
    import numpy as np

    row = np.ravel(_matrix(example.head(1), columns) if columns_of(example) else example[:1])
    # As text, 14.23 in 32 bits is 14.23 and not 14.229999542236328.
    return [float(str(value)) for value in row + 0] if len(row) == len(columns) and np.isfinite(row).all() else None


def _is(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _inputs(example: Any, columns: Sequence[str] | None) -> Any:
    """A few rows of each input, in keel's dtypes."""
    import numpy as np

    import keel
    import keel.numpy as knp

    if example is None:
        if not columns:
            raise ModelyardError(
                "A keel model does not say what it takes. Give `example`, a few rows of its inputs such as "
                "`x[:8]`, or `columns`, a list with the name of each number in a row."
            )
        example = np.zeros((1, len(columns)), "float32")
    elif _is(example, "polars", "DataFrame"):
        example = _matrix(example.head(_ROWS_TRIED), columns or example.columns)

    def rows(array: Any) -> Any:
        try:
            return knp.atleast_1d(knp.asarray(array[:_ROWS_TRIED]))
        except (TypeError, ValueError, IndexError) as error:
            raise ModelyardError(f"`example` must hold rows of numbers, along its first axis: {error}") from error

    inputs = keel.tree.map(rows, example, is_leaf=lambda part: isinstance(part, list))
    if not (arrays := keel.tree.leaves(inputs)) or not all(map(len, arrays)):
        raise ModelyardError("`example` has no rows. Give at least one.")
    return inputs


def _matrix(frame: Any, columns: Sequence[str]) -> Any:
    if absent := [name for name in columns if name not in frame.columns]:
        raise ModelyardError(f"`example` lacks these columns: {', '.join(absent)}.")
    if words := [name for name in columns if not (frame[name].dtype.is_numeric() or frame[name].dtype == bool)]:
        raise ModelyardError(f"A keel model takes numbers, and these columns are not: {', '.join(words)}.")
    return frame[list(columns)].to_numpy().astype("float32")


def _exported(model: Any, inputs: Any) -> Any:
    """The model is called as `keel.predict` calls it: on a batch, and not in training."""
    import numpy as np

    import keel

    arrays, structure = keel.tree.flatten(inputs)
    try:
        parameters = inspect.signature(model).parameters
    except ValueError:
        parameters = inspect.Signature().parameters
    options = {name: value for name, value in (("key", None), ("training", False)) if name in parameters}

    def one_row(*rows: Any) -> Any:
        outputs = model(keel.tree.unflatten(structure, [row[None] for row in rows]), **options)
        if any(np.shape(output)[:1] != (1,) for output in keel.tree.leaves(outputs)):
            raise ValueError("its outputs need a first axis with an entry for each row")
        return keel.tree.map(lambda output: output[0], outputs)

    try:
        exported = keel.export.export(one_row, *(keel.ShapeDtypeStruct(one.shape[1:], one.dtype) for one in arrays))
        together = model(inputs, **options)
    except Exception as error:
        taken = ", ".join(f"{one.dtype}{list(one.shape)}" for one in arrays)
        raise ModelyardError(f"The model cannot be exported for a batch of {taken}: {error}") from error
    # An endpoint batches rows of different callers, so it runs each row as if it were alone.
    for alone, batched in zip(keel.tree.leaves(exported(*arrays)), keel.tree.leaves(together), strict=True):
        found, wanted = np.asarray(alone, "float64"), np.asarray(batched, "float64")
        margin = 0.02 * np.abs(wanted[np.isfinite(wanted)]).max(initial=1e-3)
        if found.shape != wanted.shape or not np.allclose(found, wanted, rtol=0, atol=margin, equal_nan=True):
            raise ModelyardError(
                "The model's output for a row depends on the other rows of its batch, so an endpoint would answer "
                "otherwise. Look for a mean over the batch: compute such numbers once, from the training data."
            )
    return exported
