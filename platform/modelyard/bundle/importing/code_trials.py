"""Running a `predict.py` on its example, to learn what it gives and whether requests may share a call."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from modelyard.bundle.code import items
from modelyard.bundle.code.child import CodeError
from modelyard.bundle.code.model import Inputs, rows_of, sliced
from modelyard.bundle.code.program import Settings
from modelyard.bundle.importing.code_examples import spec_of, with_stated_shape
from modelyard.bundle.importing.options import ImportOptions
from modelyard.bundle.manifest import BundleError, Tolerance
from modelyard.bundle.tensor_model import agree
from modelyard.bundle.tensors import FREE, Arrays, Scores, TensorSpec
from modelyard.tables.wording import count, quote, quote_all

_ROWS_ALONE = 4


@dataclass(frozen=True)
class Trial:
    results: Arrays
    specs: list[TensorSpec]
    random: list[str]
    tolerance: Tolerance
    why_not_batched: str
    """Empty if requests can be."""


def run(feed: Callable[[Inputs], Arrays], inputs: Inputs, taken: list[TensorSpec], settings: Settings) -> Trial:
    results, rows = feed(inputs), rows_of(inputs)
    if unknown := sorted(settings.shapes.keys() - results.keys() - {spec.name for spec in taken}):
        raise BundleError(f"SHAPES names {quote_all(unknown)}, which the model neither takes nor gives.")
    relative = max(settings.tolerance, 1e-2 * any(array.dtype == np.float16 for array in results.values()))
    tolerance = Tolerance(relative=relative, absolute=relative / 10)
    loose = [spec_of(name, array) for name, array in results.items()]
    loose = [TensorSpec(name=spec.name, dtype=spec.dtype, shape=(FREE,) * len(spec.shape)) for spec in loose]

    def differing(outputs: Arrays, start: int, stop: int) -> set[str]:
        return {
            name
            for name, array in outputs.items()
            if array.shape != (wanted := results[name][start:stop]).shape or not agree(array, wanted, tolerance).all()
        }

    calls = [items.conformed(feed(inputs), loose)]
    random, affected = differing(calls[0], 0, rows), set[str]()
    places = np.unique(np.linspace(0, rows - 1, _ROWS_ALONE).round().astype(int)).tolist()
    for row in places if rows > 1 and settings.batch is not False else ():
        try:
            calls.append(items.conformed(feed(sliced(inputs, row, row + 1)), loose))
        except CodeError as error:
            raise CodeError(f"It predicts the example's {rows:,} rows, but not one of them alone. {error}") from error
        affected |= differing(calls[-1], row, row + 1) - random
    specs = []
    for name, array in results.items():
        sizes = zip(*(outputs[name].shape[1:] for outputs in (results, *calls)), strict=True)
        shape = (FREE, *(seen[0] if len(set(seen)) == 1 else FREE for seen in sizes))
        specs.append(with_stated_shape(TensorSpec(name=name, dtype=spec_of(name, array).dtype, shape=shape), settings))
    reason = _why_not_batched(inputs, [*taken, *specs], settings, bool(affected), random == set(results))
    return Trial(results, specs, sorted(random), tolerance, reason)


def _why_not_batched(inputs: Inputs, specs: list[TensorSpec], settings: Settings, affected: bool, random: bool) -> str:
    if settings.batch is False:
        return "BATCH is False"
    if varying := next((spec for spec in specs if not spec.row_size), None):
        return f"the rows of {varying} vary in size"
    if affected:
        return "its rows affect each other"
    if settings.batch:
        return ""
    remedy = "whether rows affect each other. If they do not, set BATCH = True"
    if random:
        return f"random outputs cannot show {remedy}"
    if all(np.array_equal(values[0], other) for values in inputs.values() for other in values[1:]):
        return f"an example without two different rows cannot show {remedy}"
    return ""


def classes_of(
    trial: Trial, settings: Settings, known: object, options: ImportOptions
) -> tuple[list[str], Scores] | None:
    """`known` are the model's own. They count only if all that `predict` gives is a probability for each."""
    results = trial.results
    named = options.classes or settings.classes
    if not named:
        if options.output or options.scores:
            raise BundleError('The options "output" and "scores" are for a classifier. Name its classes too.')
        lone = results.get("prediction") if len(results) == 1 else None
        if not isinstance(known, list) or len(known) < 2 or lone is None or lone.shape[1:] != (len(known),):
            return None
        if lone.dtype.kind != "f" or not _are_probabilities(lone):
            return None
        named = known
    classes = [str(name) for name in named]
    if len(set(classes)) < max(len(classes), 2):
        raise BundleError("A classifier needs at least two classes, each with a name of its own.")
    widths = {(len(classes),), *([(), (1,)] if len(classes) == 2 else [])}
    fitting = [name for name, array in results.items() if array.dtype.kind == "f" and array.shape[1:] in widths]
    if options.output:
        fitting = [name for name in fitting if name == options.output]
    elif "probabilities" in fitting:
        fitting = ["probabilities"]
    if not fitting:
        given = "; ".join(str(spec) for spec in trial.specs[:8])
        raise BundleError(
            f"There are {count(len(classes), 'class name')}, but `predict` gives no score for each: {given}. "
            "Return the scores, or leave out the classes."
        )
    if len(fitting) > 1:
        raise BundleError(f'Several outputs could be the scores: {quote_all(fitting)}. Call one "probabilities".')
    output = fitting[0]
    chosen = results["prediction"].tolist() if output != "prediction" and "prediction" in results else []
    if strange := [label for label in map(str, chosen) if label not in classes]:
        raise BundleError(f'`predict` gives the "prediction" {quote(strange[0])}, which is none of its classes.')
    kind = options.scores or ("probabilities" if _are_probabilities(results[output]) else "logits")
    return classes, Scores(output=output, kind=kind)


def _are_probabilities(scores: np.ndarray) -> bool:
    flat = scores.reshape(len(scores), -1)
    return bool(((flat >= 0) & (flat <= 1)).all() and (flat.shape[1] == 1 or np.allclose(flat.sum(1), 1, atol=1e-2)))
