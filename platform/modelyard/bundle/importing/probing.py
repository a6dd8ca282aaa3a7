"""Running a program on made-up inputs, to learn what its file does not say and to record its reference outputs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from modelyard.bundle.manifest import BundleError, Tolerance
from modelyard.bundle.tensor_model import KEPT_VALUES, Sample, TensorProgram, TensorReference, agree
from modelyard.bundle.tensors import FREE, Arrays, TensorError, TensorSpec, has_rows
from modelyard.tables.wording import quote, quote_all

_ROWS = 3
# For free axes besides the first. Convolutions need large ones, and some models take only one.
_LENGTHS = (8, 64, 224, 3, 1)
_MOST_VALUES = 2**27
_WORDS = ("one", "two", "three words here")


@dataclass(frozen=True)
class Probe:
    """`inputs` and `outputs` are as declared, mended by what was seen. `random` names outputs that never repeat."""

    program: TensorProgram
    inputs: list[TensorSpec]
    outputs: list[TensorSpec]
    samples: dict[str, Sample]
    given: Arrays
    results: Arrays
    batchable: bool
    random: list[str]
    tolerance: Tolerance

    def reference(self) -> TensorReference:
        kept = {name: Sample.of(array) for name, array in self.results.items() if name not in self.random}
        return TensorReference(inputs=self.samples, outputs=kept)

    def gives_probabilities(self, output: str) -> bool:
        """Logits can lie between 0 and 1 by chance, but not also for inputs that are far larger or negative."""
        seen = [self.results[output]]
        for factor in (-1, 100, -100):
            scaled = {name: x * factor if x.dtype.kind == "f" else x for name, x in self.given.items()}
            try:
                seen.append(self.program.run(scaled)[output])
            except TensorError:
                continue
        return seen[0].dtype.kind == "f" and not any(((values < 0) | (values > 1.001)).any() for values in seen)


def probe(program: TensorProgram, specs: Sequence[TensorSpec], shapes: Mapping[str, Sequence[int]]) -> Probe:
    """`specs` are the program's inputs, perhaps with some free axes fixed."""
    if not specs or not program.outputs:
        raise BundleError(f"The model has no {'output that is a tensor' if specs else 'input'}.")
    inputs = _with_ranks(specs, shapes)
    samples, given, results = _first_that_runs(program, inputs, shapes)
    halves = any(spec.dtype == "float16" for spec in (*inputs, *program.outputs))
    # Wider than a trained model's, because the inputs are unlike real ones and other processors use other kernels.
    tolerance = Tolerance(relative=2e-2, absolute=1e-2) if halves else Tolerance(relative=1e-3, absolute=1e-4)
    again = program.run(given)
    random = [name for name in results if not _same(again[name], results[name], tolerance)]
    outputs = [_mended(spec, results[spec.name].shape) for spec in program.outputs]
    batchable = has_rows(inputs, outputs) and _rows_are_apart(program, given, results, random, tolerance)
    return Probe(program, inputs, outputs, samples, given, results, batchable, random, tolerance)


def _with_ranks(specs: Sequence[TensorSpec], shapes: Mapping[str, Sequence[int]]) -> list[TensorSpec]:
    names = [spec.name for spec in specs]
    for name in shapes.keys() - set(names):
        raise BundleError(f"The model has no input {quote(name)}. It takes {quote_all(names)}.")
    known = [
        spec
        if spec.shape
        else TensorSpec(name=spec.name, dtype=spec.dtype, shape=(FREE,) * len(shapes.get(spec.name, ())))
        for spec in specs
    ]
    for spec in known:
        if spec.name in shapes and not spec.fits(shapes[spec.name]):
            raise BundleError(f"The input {spec} cannot have the shape {list(shapes[spec.name])}.")
    return known


def _first_that_runs(
    program: TensorProgram, specs: Sequence[TensorSpec], shapes: Mapping[str, Sequence[int]]
) -> tuple[dict[str, Sample], Arrays, Arrays]:
    failure = None
    for tried, whole in product(list(_shapes_to_try(specs, shapes)), (None, 1, 0)):
        samples = {
            spec.name: _sample(spec, shape, whole, seed)
            for seed, (spec, shape) in enumerate(zip(specs, tried, strict=True))
        }
        given = {spec.name: samples[spec.name].array(spec.numpy_dtype) for spec in specs}
        try:
            return samples, given, program.run(given)
        except TensorError as error:
            failure = failure or error
    if failure is None:
        raise BundleError(f"The model's inputs hold more than {_MOST_VALUES:,} values, which is the most.")
    is_open = any(FREE in spec.shape for spec in specs)
    advice = ' Give the shapes of inputs that it takes in the option "shapes".' if is_open else ""
    raise BundleError(f"The model's reference outputs cannot be made from made-up inputs. {failure}{advice}")


def _shapes_to_try(specs: Sequence[TensorSpec], shapes: Mapping[str, Sequence[int]]) -> Iterator[list[list[int]]]:
    earlier = []
    for rows, length in product((_ROWS, 1), _LENGTHS):
        tried = [
            list(
                shapes.get(spec.name)
                or [(length if axis else rows) if size == FREE else size for axis, size in enumerate(spec.shape)]
            )
            for spec in specs
        ]
        if tried not in earlier and sum(map(math.prod, tried)) <= _MOST_VALUES:
            earlier.append(tried)
            yield tried


def _sample(spec: TensorSpec, shape: list[int], whole: int | None, seed: int) -> Sample:
    """Integers are 0 and 1, which suit a mask or an index, or else all `whole`. Bytes are taken for pixels."""
    generator, count = np.random.default_rng(seed), min(math.prod(shape), KEPT_VALUES)
    values: list[bool | int | float | str]
    if spec.dtype == "bytes":
        values = [_WORDS[place % len(_WORDS)] if whole is None else str(whole) for place in range(count)]
    elif spec.dtype.startswith("float"):
        values = (generator.integers(1, 256, count) / 256).tolist()
    else:
        numbers = generator.integers(0, 256 if spec.dtype == "uint8" else 2, count)
        values = (numbers if whole is None else np.full(count, whole)).astype(spec.numpy_dtype).tolist()
    return Sample(shape=shape, values=values)


def _mended(spec: TensorSpec, seen: tuple[int, ...]) -> TensorSpec:
    """A file may leave an output's shape out, or keep that of the example with which it was exported."""
    declared = spec.shape if len(spec.shape) == len(seen) else (FREE,) * len(seen)
    shape = tuple(size if size == actual else FREE for size, actual in zip(declared, seen, strict=True))
    return TensorSpec(name=spec.name, dtype=spec.dtype, shape=shape)


def _rows_are_apart(
    program: TensorProgram, given: Arrays, results: Arrays, random: list[str], tolerance: Tolerance
) -> bool:
    """Whether each row gives alone what it gave among others."""
    (rows, *others) = {len(array) for array in (*given.values(), *results.values())}
    if others:
        return False
    try:
        if rows == 1:
            given = {name: np.concatenate([array, np.roll(array, 1)]) for name, array in given.items()}
            results, rows = program.run(given), 2
        for row in range(min(rows, _ROWS)):
            alone = program.run({name: array[row : row + 1] for name, array in given.items()})
            for name, array in results.items():
                own = array[row : row + 1]
                if len(array) != rows or alone[name].shape != own.shape:
                    return False
                if name not in random and not _same(alone[name], own, tolerance):
                    return False
    except TensorError:
        return False
    return True


def _same(one: np.ndarray, other: np.ndarray, tolerance: Tolerance) -> bool:
    return one.shape == other.shape and bool(agree(one, other, tolerance).all())
