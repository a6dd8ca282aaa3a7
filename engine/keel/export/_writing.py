"""A program and its weights, as JSON and safetensors."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import safetensors.numpy

from keel._core.primitive import host_data
from keel._core.program import Atom, Equation, Literal, Var
from keel._core.pytree import Structure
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


def write(traced: Traced) -> tuple[str, bytes]:
    program, weights, result_tree = traced
    names: dict[Var, str] = {}

    def declare(variables: Sequence[Var], prefix: str) -> list[dict[str, Any]]:
        for variable in variables:
            names[variable] = f"{prefix}{len(names)}"
        return [{"name": names[v], "dtype": v.type.dtype.name, "shape": v.type.shape} for v in variables]

    def use(atom: Atom) -> Any:
        if not isinstance(atom, Literal):
            return names[atom]
        # Text, because JSON has no NaN or infinity, and many readers round large integers.
        return {"dtype": atom.type.dtype.name, "value": repr(atom.value.item()).lower()}

    def encode(equation: Equation) -> dict[str, Any]:
        kinds, params = PARAMETERS[equation.primitive.name], equation.params
        return {
            "primitive": equation.primitive.name,
            "operands": list(map(use, equation.operands)),
            "parameters": {key: params[key].name if kind == "dtype" else params[key] for key, kind in kinds.items()},
            "results": declare(equation.results, "v"),
        }

    document: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "weights": declare(program.inputs[: len(weights)], "w"),
        "inputs": declare(program.inputs[len(weights) :], "x"),
        "equations": list(map(encode, program.equations)),
        "outputs": list(map(use, program.outputs)),
        "output_tree": encode_tree(result_tree.structure),
    }
    pairs = zip(program.inputs, weights, strict=False)
    stored = safetensors.numpy.save({names[var]: np.asarray(host_data(array), order="C") for var, array in pairs})
    document["weights_sha256"] = hashlib.sha256(stored).hexdigest()
    document["sha256"] = checksum(document)
    return json.dumps(document, separators=(",", ":")), stored
