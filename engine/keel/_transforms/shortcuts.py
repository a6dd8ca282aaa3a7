"""A function written for one signature, which checks the arguments, calls the machine code and builds the result.

Taking pytrees apart, hashing a signature and putting the result together by general code takes longer than a small
training step. A shortcut has no effect until all its checks have passed, so whatever it declines can go the long way.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from keel._core import devices
from keel._core.array import Array, HostArray, as_array, delete_each, type_of
from keel._core.config import config
from keel._core.device_array import DeviceArray, run_donating
from keel._core.devices import Device
from keel._core.dtypes import NDArray
from keel._core.places import Place, memory_on
from keel._core.primitive import CURRENT, EAGER, MappedAxis, host_data
from keel._core.pytree import PyTreeDef
from keel._core.types import ArrayType
from keel._core.unrolled import Source
from keel._cuda import runtime
from keel._primitives.nested import executable
from keel._transforms.shapes import Traced
from keel._transforms.signatures import Signature, StaticArguments


class Options(NamedTuple):
    static_numbers: tuple[int, ...]
    static_names: frozenset[str]
    donated_numbers: tuple[int, ...]
    donated_names: frozenset[str]
    device: Device | None
    axis: MappedAxis | None = None
    """The named axis that the function is traced under, if it runs on several devices."""


Shortcut: TypeAlias = Callable[[Options, StaticArguments, tuple[Any, ...], dict[str, Any]], Any]
"""Returns the result, or `DECLINED`. It must not hold the `StaticArguments`, which would keep the function alive."""

DECLINED = object()


def _converted(leaf: Any, expected: ArrayType) -> NDArray:
    if type_of(leaf) != expected or (isinstance(leaf, Array) and type(leaf) is not HostArray):
        raise LookupError
    return host_data(as_array(leaf, copy=False))


def _brought(leaf: Any, expected: ArrayType, place: Place) -> runtime.Memory:
    array = as_array(leaf, copy=False)
    if array.type != expected or (array.committed and (array.device, True) != place):
        raise LookupError
    return memory_on(array, place.device)


def _memory_of(source: Source, leaf: str, expected: ArrayType, place: Place) -> str:
    """An expression for a leaf's values on a GPU, which is quickest if they are there already."""
    name = source.constant
    fits = f"type({leaf}) is {name(DeviceArray)} and {leaf}.type == {name(expected)}"
    is_there = f"{leaf}.device is {name(place.device)}" + ("" if place.committed else f" and not {leaf}.committed")
    return f"{leaf}.memory if {fits} and {is_there} else {name(_brought)}({leaf}, {name(expected)}, {name(place)})"


def anchor_of(leaves: Sequence[Any]) -> int | None:
    """The position of the first leaf that is committed to a device."""
    return next((n for n, leaf in enumerate(leaves) if isinstance(leaf, Array) and leaf.committed), None)


def _is_still_there(source: Source, place: Place, options: Options, leaves: list[str], examples: Sequence[Any]) -> str:
    """A condition under which the call runs at `place`, given that no leaf is committed elsewhere."""
    name = source.constant
    if place.device.is_cpu:
        if options.device is not None:
            return f"not {name(devices.several)}()"
        has_no_gpu = f"{name(runtime)}._found == {name([])} or not {name(runtime)}.gpus()"
        return f"{has_no_gpu} or {name(devices.default)}().is_cpu"
    if not place.committed:
        return f"{name(devices.default)}() is {name(place.device)}"
    anchor = anchor_of(examples)
    return "True" if anchor is None or options.device is not None else f"{leaves[anchor]}.committed"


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
    place: Place,
) -> Shortcut | None:
    """For calls outside any transformation and with the present settings. `examples` are the leaves of one."""
    if place.device.is_cpu and place.committed:
        return None
    device, on_gpu = place.device, not place.device.is_cpu
    positions = tuple(len(traced.captured) + n for n in donated)
    compiled = executable(traced.program, positions, device=device)
    source = Source()
    name = source.constant
    leaves = _check_arguments(source, signature, options)
    source.require(_is_still_there(source, place, options, leaves, examples))
    data = [name(memory_on(array, device) if on_gpu else host_data(array)) for array in traced.captured]
    for leaf, expected, example in zip(leaves, signature.types, examples, strict=True):
        data.append(_memory_of(source, leaf, expected, place) if on_gpu else _data_of(source, leaf, expected, example))
    # The list is all that refers to the values, so that donation can tell who else does.
    checks = [*source.lines, f"data = [{', '.join(data)}]"]
    usual = [
        f"{name(CURRENT)}.trace is {name(EAGER)}",
        f"options == {name(options)}",
        f"{name(config)}.enable_x64 == {signature.x64}",
        f"{name(config)}.cpu_threads == {config.cpu_threads}",
    ]
    source.lines = [
        f"if not ({' and '.join(usual)}): return {name(DECLINED)}",
        *["try:", *(f" {line}" for line in checks), f"except Exception: return {name(DECLINED)}"],
    ]
    call, given_up = f"{name(compiled.run)}(data)", f"[{', '.join(leaves[n] for n in donated)}]"
    if donated and on_gpu:
        call = f"{name(run_donating)}({name(compiled.run)}, data, {given_up}, {name(positions)})"
    elif donated:
        source.lines.append(f"{name(delete_each)}({given_up})")
    values = [source.variable() for _ in compiled.result_types]
    source.lines.append(f"[{', '.join(values)}] = {call}")
    results = []
    for value, type in zip(values, compiled.result_types, strict=True):
        results.append(result := source.assign(f"{name(object.__new__)}({name(DeviceArray if on_gpu else HostArray)})"))
        source.lines += [f"{result}.{'memory' if on_gpu else 'data'} = {value}", f"{result}.type = {name(type)}"]
        if on_gpu:
            source.lines += [f"{result}.device = {name(device)}", f"{result}.committed = {place.committed}"]
    tree = source.put_together(traced.result_tree.structure, iter(results))
    source.lines.append(f"return {tree}")
    # A name inside the package, so that errors are laid at the user's line.
    return source.function("options, static, args, kwargs", f"{__file__} (generated)")
