"""A function written for one signature, which checks the arguments, calls the machine code and builds the result.

Taking pytrees apart, hashing a signature and putting the result together by general code takes longer than a small
training step. A shortcut has no effect until all its checks have passed, so whatever it declines can go the long way.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from keel._core.array import HostArray, as_array, delete_each, type_of
from keel._core.config import config
from keel._core.dtypes import NDArray
from keel._core.primitive import EAGER, current_trace, host_data
from keel._core.pytree import PyTreeDef
from keel._core.types import ArrayType
from keel._core.unrolled import Source
from keel._primitives.nested import executable
from keel._transforms.shapes import Traced
from keel._transforms.signatures import Signature, StaticArguments


class Options(NamedTuple):
    static_numbers: tuple[int, ...]
    static_names: frozenset[str]
    donated_numbers: tuple[int, ...]
    donated_names: frozenset[str]


Shortcut: TypeAlias = Callable[[Options, StaticArguments, tuple[Any, ...], dict[str, Any]], Any]
"""Returns the result, or `DECLINED`. It must not hold the `StaticArguments`, which would keep the function alive."""

DECLINED = object()


def _converted(leaf: Any, expected: ArrayType) -> NDArray:
    if type_of(leaf) != expected:
        raise LookupError
    return host_data(as_array(leaf, copy=False))


def _data_of(source: Source, leaf: str, expected: ArrayType, example: Any) -> str:
    """An expression for a leaf's values, which is quickest for one of the example's class."""
    name = source.constant
    general = f"{name(_converted)}({leaf}, {name(expected)})"
    if type(example) is np.ndarray:
        fits = f"{leaf}.shape == {name(expected.shape)} and {leaf}.dtype == {name(expected.dtype)}"
        return f"{leaf} if type({leaf}) is {name(np.ndarray)} and {fits} else {general}"
    if type(example) in (bool, int, float, complex) or isinstance(example, np.number):
        scalar = f"{name(np.array)}({leaf}, {name(expected.dtype)})"
        return f"{scalar} if type({leaf}) is {name(type(example))} else {general}"
    return f"{leaf}.data if type({leaf}) is {name(HostArray)} and {leaf}.type == {name(expected)} else {general}"


def _check_arguments(source: Source, signature: Signature, options: Options) -> list[str]:
    """The variables of the leaves."""
    name = source.constant
    if options.static_numbers or options.static_names:
        source.lines.append("args, kwargs, values = static.separate(args, kwargs)")
        source.statics.append(("static.key(values)", signature.static))
    structure = signature.structure
    is_hashable = not isinstance(structure, PyTreeDef)
    if not signature.has_keywords:
        source.require("not kwargs")
    tree = source.assign("args, kwargs") if signature.has_keywords else "args"
    leaves = source.take_apart(structure if is_hashable else structure.structure, tree)
    if source.statics:
        found, expected = zip(*source.statics, strict=True)
        statics = source.assign(f"({', '.join(found)},)")
        source.require(f"{statics} == {name(expected)}")
        if is_hashable:  # An object that has been changed still equals itself.
            source.require(f"hash({statics}) == {hash(expected)}")
    return leaves


def make_shortcut(
    options: Options,
    signature: Signature,
    traced: Traced,
    examples: Sequence[Any],
    donated: tuple[int, ...],
) -> Shortcut:
    """For calls outside any transformation and with the present settings. `examples` are the leaves of one."""
    compiled = executable(traced.program, tuple(len(traced.captured) + n for n in donated))
    source = Source()
    name = source.constant
    leaves = _check_arguments(source, signature, options)
    data = [name(host_data(array)) for array in traced.captured]
    data += [_data_of(source, *facts) for facts in zip(leaves, signature.types, examples, strict=True)]
    # The list is all that refers to the values, so that donation can tell who else does.
    checks = [*source.lines, f"data = [{', '.join(data)}]"]
    usual = [
        f"{name(current_trace)}() is {name(EAGER)}",
        f"options == {name(options)}",
        f"{name(config)}.enable_x64 == {signature.x64}",
        f"{name(config)}.cpu_threads == {config.cpu_threads}",
    ]
    source.lines = [
        f"if not ({' and '.join(usual)}): return {name(DECLINED)}",
        *["try:", *(f" {line}" for line in checks), f"except Exception: return {name(DECLINED)}"],
    ]
    if donated:
        source.lines.append(f"{name(delete_each)}([{', '.join(leaves[n] for n in donated)}])")
    values = [source.variable() for _ in compiled.result_types]
    source.lines.append(f"[{', '.join(values)}] = {name(compiled.run)}(data)")
    results = []
    for value, type in zip(values, compiled.result_types, strict=True):
        results.append(result := source.assign(f"{name(object.__new__)}({name(HostArray)})"))
        source.lines += [f"{result}.data = {value}", f"{result}.type = {name(type)}"]
    tree = source.put_together(traced.result_tree.structure, iter(results))
    source.lines.append(f"return {tree}")
    # A name inside the package, so that errors are laid at the user's line.
    return source.function("options, static, args, kwargs", f"{__file__} (generated)")
