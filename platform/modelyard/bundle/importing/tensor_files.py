"""A program of tensors as a bundle: as it is, or with class names, columns or image preprocessing attached."""

import math

import numpy as np
import polars as pl

from modelyard.bundle.imported_encoders import ExactEncoder
from modelyard.bundle.importing import images
from modelyard.bundle.importing.options import ImportOptions
from modelyard.bundle.importing.probing import Probe, probe
from modelyard.bundle.importing.results import Imported, Source
from modelyard.bundle.keel_program import KeelProgram
from modelyard.bundle.manifest import IMPORTED_FORMAT, BundleError, Manifest, Task
from modelyard.bundle.model import Bundle
from modelyard.bundle.predictor import Predictor
from modelyard.bundle.preprocessing import Encoder, Preprocessing
from modelyard.bundle.tensor_model import TensorModel, TensorProgram
from modelyard.bundle.tensors import FREE, Scores, Tensors, TensorSpec
from modelyard.bundle.wrapped_runtime import WrappedRuntime
from modelyard.tables import Field
from modelyard.tables.wording import count, quote, quote_all


def import_keel(program: bytes, weights: bytes, options: ImportOptions) -> Imported:
    try:
        loaded = KeelProgram(program.decode(errors="replace"), weights)
    except BundleError as error:
        raise BundleError(str(error).replace("The bundle's program", "The keel export")) from error
    if len({spec.name for spec in loaded.outputs}) < len(loaded.outputs):
        raise BundleError("Two of the export's outputs would have the same name. Return a flat dict or a tuple.")
    return import_program(loaded, options)


def import_program(program: TensorProgram, options: ImportOptions, *, takes_missing: bool = False) -> Imported:
    source: Source = "keel" if isinstance(program, KeelProgram) else "onnx"
    feed = images.plan(program.inputs, options.image) if options.image else None
    found = probe(program, [feed.spec] if feed else program.inputs, options.shapes)
    warnings = [*feed.warnings] if feed else []
    if found.random:
        warnings.append(f"These outputs differ from call to call, so they are not checked: {quote_all(found.random)}.")
    takes_table = bool(feed or options.columns)
    if not found.batchable:
        warnings.append(f"{'Rows' if takes_table else 'Requests'} are not batched, because {_why_not_batched(found)}.")
    if not takes_table and not options.classes:
        options.refuse("a model without class names, columns or images", "shapes")
        tensors = Tensors(inputs=found.inputs, outputs=found.outputs, batchable=found.batchable)
        return Imported(
            _of_tensors(found, _manifest(found, "tensors", options, None, tensors=tensors)), source, warnings
        )

    output, width = _chosen_output(found, options)
    classes = options.classes or ([str(number) for number in range(width)] if width > 1 else None)
    if classes and not options.classes:
        warnings.append(f"No class names were given, so the {width:,} classes are called 0 to {width - 1}.")
    scores = None
    if classes:
        kind = options.scores or ("probabilities" if found.gives_probabilities(output) else "logits")
        scores = Scores(output=output, kind=kind)
        if width == 1 and not options.scores:
            warnings.append(f"The one number of {quote(output)} is read as {kind} of {quote(classes[1])}.")
    task: Task = "classification" if classes else "regression"
    if not takes_table:
        tensors = Tensors(inputs=found.inputs, outputs=found.outputs, batchable=found.batchable, scores=scores)
        return Imported(_of_tensors(found, _manifest(found, task, options, classes, tensors=tensors)), source, warnings)

    if output in found.random:
        raise BundleError(f"The output {quote(output)} differs from call to call. Export the model in evaluation mode.")
    first = next(spec for spec in found.outputs if spec.name == output)
    seen = TensorSpec(name=output, dtype=first.dtype, shape=(*first.shape[:1], *found.results[output].shape[1:]))
    outputs = [seen, *(spec for spec in found.outputs if spec.name != output)]
    wrapped = Tensors(inputs=found.inputs, outputs=outputs, batchable=found.batchable, scores=scores)
    if feed:
        fields, sample = [images.FIELD], images.sample()
        predictor = Predictor(Preprocessing(encoders=[feed.encoder]), WrappedRuntime(program, wrapped), feed.recipe)
    else:
        fields, sample, preprocessing = _columns(found, options.columns or [], options.example_row, takes_missing)
        predictor = Predictor(preprocessing, WrappedRuntime(program, wrapped))
    manifest = _manifest(found, task, options, classes, wrapped=wrapped, inputs=fields)
    return Imported(Bundle.assemble(manifest, [predictor], sample), source, warnings)


def _manifest(
    found: Probe,
    task: Task,
    options: ImportOptions,
    classes: list[str] | None,
    *,
    tensors: Tensors | None = None,
    wrapped: Tensors | None = None,
    inputs: list[Field] | None = None,
) -> Manifest:
    return Manifest(
        format=IMPORTED_FORMAT,
        runtime=found.program.NAME,
        task=task,
        target=options.target or ("label" if options.image else ""),
        classes=classes,
        inputs=inputs or [],
        tensors=tensors,
        wrapped=wrapped,
        tolerance=found.tolerance,
    )


def _of_tensors(found: Probe, manifest: Manifest) -> Bundle:
    assert manifest.tensors
    return Bundle.of_tensors(manifest, TensorModel(found.program, manifest.tensors, found.reference()))


def _why_not_batched(found: Probe) -> str:
    for spec in (*found.inputs, *found.outputs):
        if spec.shape[:1] != (FREE,):
            return f"the first axis of {spec} is not free"
    for spec in found.inputs:
        if not spec.row_size:
            return f"the rows of {spec} vary in size"
    return "its rows affect each other"


def _chosen_output(found: Probe, options: ImportOptions) -> tuple[str, int]:
    """The output with a row of scores, or one number, for each row; and how many it has."""
    names, first = [spec.name for spec in found.outputs], next(iter(found.given.values()))
    if options.output is not None and options.output not in names:
        raise BundleError(f"The model has no output {quote(options.output)}. It gives {quote_all(names)}.")
    widths = {
        name: math.prod(array.shape[1:])
        for name, array in found.results.items()
        if options.output in (None, name)
        and array.dtype.kind in ("fiu" if options.output else "f")
        and array.ndim
        and array.shape[:1] == first.shape[:1]
        and array.size
        and sum(size > 1 for size in array.shape[1:]) <= 1
    }
    if not widths:
        given = "; ".join(str(spec) for spec in found.outputs[:8] if options.output in (None, spec.name))
        raise BundleError(
            f"Class names, columns and images need an output with one row of numbers for each row, but the model gives "
            f"{given}. Import it without them, and call it with tensors."
        )
    wanted = len(options.classes or [])
    fitting = [name for name, width in widths.items() if not wanted or width in (wanted, 1 if wanted == 2 else wanted)]
    if not fitting:
        name, width = next(iter(widths.items()))
        raise BundleError(
            f"There are {wanted:,} class names, but the output {quote(name)} has {count(width, 'score')}."
        )
    if len(fitting) > 1:
        raise BundleError(
            f'Several outputs could be the prediction: {quote_all(fitting)}. Name one in the option "output".'
        )
    return fitting[0], widths[fitting[0]]


def _columns(
    found: Probe, names: list[str], example_row: list[float] | None, takes_missing: bool
) -> tuple[list[Field], pl.DataFrame, Preprocessing]:
    for spec in found.inputs:
        if not spec.shape or not spec.row_size or spec.dtype == "bytes":
            raise BundleError(f"Columns can only fill rows of numbers of one size, and not the input {spec}.")
    dtypes = [spec.dtype for spec in found.inputs for _ in range(spec.row_size or 0)]
    if len(dtypes) != len(names):
        raise BundleError(
            f"There are {count(len(names), 'column name')}, but the model takes {count(len(dtypes), 'number')} a row."
        )
    rows = np.hstack([array.reshape(len(array), -1).astype(np.float64) for array in found.given.values()])
    fields, encoders = [], list[Encoder]()
    for name, dtype, example in zip(names, dtypes, example_row or rows[0].tolist(), strict=True):
        is_float = dtype.startswith("float")
        fields.append(
            Field(name=name, type="number" if is_float else "integer", example=example if is_float else int(example))
        )
        encoders.append(ExactEncoder(column=name, required=not (takes_missing and is_float)))
    return fields, pl.DataFrame(dict(zip(names, rows.T, strict=True))), Preprocessing(encoders=encoders)
