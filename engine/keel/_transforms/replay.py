"""Cheap eager calls.

On a small array, nearly all of a function's time goes to checking arguments, promoting dtypes and inferring shapes.
So a call that keeps recurring is traced, and from then on only its primitives are evaluated. They are the same NumPy
calls in the same order, so the results do not depend on which way was taken.
"""

import functools
import inspect
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NoReturn

import numpy as np

from keel._core import devices
from keel._core.array import Array, HostArray
from keel._core.config import config
from keel._core.dtypes import HALVES, NDArray
from keel._core.primitive import CURRENT, EAGER, Rule, host_data
from keel._core.program import Atom, Equation, Literal, Program
from keel._core.pytree import Structure, put_together
from keel._core.source import MISTAKES, locate
from keel._cuda import runtime
from keel._transforms.whole_calls import NotReplayable, StandIn, signature, trace_call

_TRACED_AT_CALL = 4
_MAX_SIGNATURES = 512
# Beyond this many elements the saving is lost in the work, and keeping every intermediate value would cost memory.
_MAX_SIZE = 1 << 14


class _Unread(StandIn, HostArray):
    """To the function it is an array with values, so that it takes the same way. Reading them ends the recording."""

    __slots__ = ("tracer",)

    @property
    def data(self) -> NoReturn:  # type: ignore[override]
        raise NotReplayable


def _evaluation(equation: Equation) -> Rule:
    evaluate = equation.primitive.evaluate
    if all(operand.type.dtype not in HALVES for operand in equation.operands):
        evaluate = inspect.unwrap(evaluate)  # What `in_float32` puts around it has nothing to do.
    return functools.partial(evaluate, **equation.params) if equation.params else evaluate


class _Replay:
    """A program as a list of NumPy calls on numbered slots: the arguments, the constants, then each result."""

    def __init__(self, program: Program, captured: Sequence[Array], structure: Structure) -> None:
        atoms = [*(atom for equation in program.equations for atom in equation.operands), *program.outputs]
        literals = [atom for atom in atoms if isinstance(atom, Literal)]
        results = [result for equation in program.equations for result in equation.results]
        order: list[Atom] = [*program.inputs[len(captured) :], *program.inputs[: len(captured)], *literals, *results]
        if any(atom.type.size > _MAX_SIZE for atom in order):
            raise NotReplayable
        slots = {atom: n for n, atom in enumerate(order)}
        self._constants = [*map(host_data, captured), *(literal.value.data for literal in literals)]
        self._steps = [
            (_evaluation(equation), [slots[atom] for atom in equation.operands], equation.primitive.multiple_results)
            for equation in program.equations
        ]
        self._outputs = [(slots[atom], atom.type) for atom in program.outputs]
        self._structure = structure

    @np.errstate(all="ignore")
    def run(self, values: list[NDArray]) -> Any:
        values += self._constants
        read, append = values.__getitem__, values.append
        for evaluate, operands, several in self._steps:
            if several:
                values += map(np.asarray, evaluate(*map(read, operands)))
            else:
                append(np.asarray(evaluate(*map(read, operands))))
        if self._structure is None:
            slot, type = self._outputs[0]
            return HostArray(values[slot], type)
        return put_together(self._structure, iter([HostArray(values[slot], type) for slot, type in self._outputs]))


def _record(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Replay | None:
    try:
        return _Replay(*trace_call(function, args, kwargs, _Unread))
    except NotReplayable:
        return None


def replayed(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function as users get it: its errors name their line, and its calls on arrays are replayed.

    It must have no effects.
    """
    # For each signature: how often it has been seen, then its replay, or None if it cannot have one.
    known: dict[Hashable, Any] = {}

    def plain(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        try:
            return function(*args, **kwargs)
        except MISTAKES as error:
            locate(error)
            raise

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if CURRENT.trace is not EAGER:
            return plain(args, kwargs)
        # The first test saves a machine without GPUs a call.
        if runtime._found != [] and runtime.gpus() and not devices.default().is_cpu:
            from keel._transforms.placed_calls import call_placed  # Only a process with a GPU needs it.

            return call_placed(function, args, kwargs)
        data: list[NDArray] = []
        try:
            key: Hashable = (config.enable_x64, *signature(args, data))
            if kwargs:
                key = (key, *kwargs, *signature(kwargs.values(), data))
        except NotReplayable:
            key = None
        found = None if key is None or not data else known.get(key, 1)
        if type(found) is _Replay:
            return found.run(data)
        result = plain(args, kwargs)
        if found is not None:
            if len(known) >= _MAX_SIGNATURES:
                known.clear()
            known[key] = found + 1 if found < _TRACED_AT_CALL else _record(function, args, kwargs)
        return result

    return call


def replay_all(namespace: dict[str, Any], names: Iterable[str]) -> None:
    """Put `replayed` around each function among these names of a module. Two names for one function stay so."""
    wrap = functools.cache(replayed)
    for name in names:
        if inspect.isfunction(namespace[name]):
            namespace[name] = wrap(namespace[name])
            # So that pickle finds it.
            namespace[name].__module__, namespace[name].__qualname__ = namespace["__name__"], name
