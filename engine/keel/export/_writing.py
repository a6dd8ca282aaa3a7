"""A program and its weights, as JSON and safetensors."""

import hashlib
import itertools
import json
from collections.abc import Sequence
from typing import Any

from keel._core.primitive import host_data
from keel._core.program import Atom, Equation, Literal, Program, Var
from keel._core.pytree import Structure
from keel._core.tensors import pack
from keel._transforms.shapes import Traced
from keel.export._schema import FORMAT, PARAMETERS, VERSION, ExportError


def checksum(document: dict[str, Any]) -> str:
    """The SHA-256 of everything but the checksum itself, in a form that spacing and key order do not affect."""
    content = {key: value for key, value in document.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def encode_tree(structure: Structure) -> Any:
    if structure is None:
        return "array"
    cls, keys, children = structure
    items = list(map(encode_tree, children))
    if cls is type(None):
        return None
    if cls in (tuple, list):
        return {cls.__name__: items}
    if cls is dict and all(type(key) is str for key in keys):
        return {"dict": dict(zip(keys, items, strict=True))}
    raise ExportError(
        f"An exported function cannot return this {cls.__name__}, which another process may not be able to rebuild. "
        "Return arrays in tuples, lists, or dicts with string keys."
    )


def _text(value: object) -> str:
    """Numbers are stored as text, because JSON has no NaN or infinity, and many readers round large integers."""
    return repr(value).lower().strip("()")


class _Writer:
    def __init__(self) -> None:
        self.names: dict[Var, str] = {}
        self._numbers = itertools.count()

    def declare(self, variables: Sequence[Var], prefix: str) -> list[dict[str, Any]]:
        self.names.update({variable: f"{prefix}{next(self._numbers)}" for variable in variables})
        return [{"name": self.names[v], "dtype": v.type.dtype.name, "shape": v.type.shape} for v in variables]

    def body(self, program: Program, inputs: Sequence[Var]) -> dict[str, Any]:
        return {
            "inputs": self.declare(inputs, "x"),
            "equations": list(map(self._equation, program.equations)),
            "outputs": list(map(self._use, program.outputs)),
        }

    def _use(self, atom: Atom) -> Any:
        if not isinstance(atom, Literal):
            return self.names[atom]
        values = list(map(_text, atom.value.data.ravel().tolist()))
        content = {"shape": atom.type.shape, "values": values} if atom.type.shape else {"value": values[0]}
        return {"dtype": atom.type.dtype.name, **content}

    def _parameter(self, kind: str, value: Any) -> Any:
        if kind == "programs":
            return [self._parameter("program", program) for program in value]
        return self.body(value, value.inputs) if kind == "program" else value.name if kind == "dtype" else value

    def _equation(self, equation: Equation) -> dict[str, Any]:
        kinds = PARAMETERS[equation.primitive.name]
        return {
            "primitive": equation.primitive.name,
            "operands": list(map(self._use, equation.operands)),
            "parameters": {key: self._parameter(kind, equation.params[key]) for key, kind in kinds.items()},
            "results": self.declare(equation.results, "v"),
        }


def write(traced: Traced) -> tuple[str, bytes]:
    program, weights, result_tree = traced
    writer = _Writer()
    document: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "weights": writer.declare(program.inputs[: len(weights)], "w"),
        **writer.body(program, program.inputs[len(weights) :]),
        "output_tree": encode_tree(result_tree.structure),
    }
    pairs = zip(program.inputs, weights, strict=False)
    stored = pack({writer.names[variable]: host_data(array) for variable, array in pairs})
    document["weights_sha256"] = hashlib.sha256(stored).hexdigest()
    document["sha256"] = checksum(document)
    return json.dumps(document, separators=(",", ":")), stored
