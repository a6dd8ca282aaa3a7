"""Reading a stored program. The file is not trusted: checksums catch accidents, and type checking catches the rest."""

import hashlib
import json
import math
import reprlib
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from keel._core import dtypes
from keel._core.array import Array, from_numpy
from keel._core.dtypes import DType
from keel._core.primitive import PRIMITIVES
from keel._core.program import Atom, Equation, Literal, Program, Var, verify
from keel._core.pytree import tree_structure
from keel._core.tensors import Tensors
from keel._core.types import ArrayType
from keel._transforms.shapes import Traced
from keel.export._schema import FORMAT, MAX_ELEMENTS, MAX_RANK, PARAMETERS, VERSION, ExportError
from keel.export._writing import checksum

T = TypeVar("T")


def read(program: str | bytes, weights: bytes) -> Traced:
    document = _open(program)
    if document.get("weights_sha256") != hashlib.sha256(weights).hexdigest():
        raise ExportError("The weights do not match the program's checksum: they are truncated, altered or another's.")
    try:
        return _Reader().read(document, weights)
    except (TypeError, ValueError, IndexError, ArithmeticError, RecursionError) as error:
        raise ExportError(f"The program is not valid. {error}") from error


def _open(program: str | bytes) -> dict[str, Any]:
    try:
        document = json.loads(program)
        expected = checksum(document) if isinstance(document, dict) else None
    except (ValueError, RecursionError) as error:
        raise ExportError(f"The program is truncated or is not JSON: {error}.") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ExportError("This JSON is not a keel program.")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise ExportError(f"The program has no valid format version, but {reprlib.repr(version)}.")
    if version > VERSION:
        raise ExportError(
            f"The program has format version {version}, which is newer than this keel's {VERSION}. Upgrade to load it."
        )
    if document.get("sha256") != expected:
        raise ExportError("The program does not match its checksum: it was altered after it was exported.")
    return document


def _field(node: Any, key: str, kind: type[T]) -> T:
    value = node.get(key) if isinstance(node, dict) else None
    if not isinstance(value, kind):
        raise ValueError(f"Expected a {kind.__name__} under {key!r} in {reprlib.repr(node)}.")
    return value


def _size(value: Any) -> int:
    if type(value) is not int or not 0 <= value <= MAX_ELEMENTS:
        raise ValueError(f"{reprlib.repr(value)} is not a size or an axis.")
    return value


def _offset(value: Any) -> int:
    return -_size(-value) if type(value) is int and value < 0 else _size(value)


def _sizes(value: Any, item: Callable[[Any], int] = _size) -> tuple[int, ...]:
    if not isinstance(value, list) or len(value) > MAX_RANK:
        raise ValueError(f"{reprlib.repr(value)} is not a list of at most {MAX_RANK} sizes or axes.")
    return tuple(map(item, value))


def _dtype(value: Any) -> DType:
    if not isinstance(value, str) or value not in dtypes.NAMES:
        raise ValueError(f"{reprlib.repr(value)} is not a dtype that this keel knows.")
    return dtypes.as_dtype(value)


def _instance(value: Any, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise ValueError(f"{reprlib.repr(value)} is not a {kind.__name__}.")
    return value


def _program(node: Any) -> Program:
    """A program inside another sees none of its variables."""
    return _Reader().body(node, ())


_DECODERS: dict[str, Callable[[Any], Any]] = {
    "size": _size,
    "sizes": _sizes,
    "offsets": lambda value: _sizes(value, _offset),
    "dtype": _dtype,
    "flag": lambda value: _instance(value, bool),
    "word": lambda value: _instance(value, str),
    "program": _program,
    "programs": lambda value: tuple(map(_program, _instance(value, list))),
}


def _number(text: Any, kind: str) -> complex:
    if kind != "b":
        return (complex if kind == "c" else float if kind == "f" else int)(_instance(text, str))
    if text not in ("true", "false"):
        raise ValueError(f"{reprlib.repr(text)} is not a boolean.")
    return bool(text == "true")


def _literal(node: Any) -> Literal:
    dtype = _dtype(_field(node, "dtype", str))
    shape = _sizes(node.get("shape", []))
    texts = _field(node, "values", list) if shape else [_field(node, "value", str)]
    return Literal(from_numpy(np.array([_number(text, dtypes.kind(dtype)) for text in texts], dtype).reshape(shape)))


def _tree(node: Any) -> Any:
    """A pytree of the stored structure, with a placeholder for each array."""
    match node:
        case None | "array":
            return node
        case {"tuple": list(items)}:
            return tuple(map(_tree, items))
        case {"list": list(items)}:
            return list(map(_tree, items))
        case {"dict": dict(items)}:
            return {key: _tree(item) for key, item in items.items()}
    raise ValueError(f"{reprlib.repr(node)} does not describe a structure of outputs.")


class _Reader:
    def __init__(self) -> None:
        self._variables: dict[str, Var] = {}

    def read(self, document: dict[str, Any], stored: bytes) -> Traced:
        weights = self._declare(_field(document, "weights", list))
        arrays = _weights(dict(self._variables), stored)
        program = self.body(document, weights)
        if len(program.inputs) == len(weights):
            raise ValueError("It has no inputs.")
        tree = tree_structure(_tree(document.get("output_tree")))
        if tree.num_leaves != len(program.outputs):
            raise ValueError(f"It has {len(program.outputs)} outputs, but their structure holds {tree.num_leaves}.")
        return Traced(program, arrays, tree)

    def body(self, node: Any, weights: tuple[Var, ...]) -> Program:
        inputs = self._declare(_field(node, "inputs", list))
        equations = tuple(map(self._equation, _field(node, "equations", list)))
        return verify(Program(weights + inputs, equations, tuple(map(self._use, _field(node, "outputs", list)))))

    def _declare(self, nodes: list[Any]) -> tuple[Var, ...]:
        declared = []
        for node in nodes:
            name, shape = _field(node, "name", str), _sizes(_field(node, "shape", list))
            if name in self._variables:
                raise ValueError(f"The variable {reprlib.repr(name)} is assigned twice.")
            if math.prod(max(size, 1) for size in shape) > MAX_ELEMENTS:
                raise ValueError(f"The shape {shape} is too large.")
            self._variables[name] = Var(ArrayType(shape, _dtype(node.get("dtype"))))
            declared.append(self._variables[name])
        return tuple(declared)

    def _use(self, node: Any) -> Atom:
        if not isinstance(node, str):
            return _literal(node)
        if node not in self._variables:
            raise ValueError(f"The variable {reprlib.repr(node)} is read before it is assigned.")
        return self._variables[node]

    def _equation(self, node: Any) -> Equation:
        name, given = _field(node, "primitive", str), _field(node, "parameters", dict)
        if name not in PARAMETERS:
            raise ValueError(f"It uses the primitive {reprlib.repr(name)}, which this keel lacks. A newer one may not.")
        if given.keys() != PARAMETERS[name].keys():
            raise ValueError(f"{name} takes the parameters {list(PARAMETERS[name])}, not {reprlib.repr(list(given))}.")
        params = {key: _DECODERS[kind](given[key]) for key, kind in PARAMETERS[name].items()}
        operands = tuple(map(self._use, _field(node, "operands", list)))
        return Equation(PRIMITIVES[name], operands, params, self._declare(_field(node, "results", list)))


def _weights(declared: dict[str, Var], stored: bytes) -> list[Array]:
    try:
        tensors = Tensors(stored)
    except ValueError as error:
        raise ValueError(f"Its weights {error}") from error
    arrays: list[Array] = []
    for name, variable in declared.items():
        if (data := tensors.get(name, variable.type)) is None:
            raise ValueError(f"Its weights hold no {variable.type} named {reprlib.repr(name)}.")
        arrays.append(from_numpy(data))
    return arrays
