"""An eager call of one of keel's functions while a GPU is the default device.

Its primitives would each be compiled and launched alone, and each broadcast written out. So the call is traced as soon
as its signature is first seen, and runs as one routine.
"""

import itertools
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, NoReturn

from keel._core import devices
from keel._core.array import Array, CommittedHostArray, ConcreteArray, HostArray
from keel._core.config import config
from keel._core.device_array import DeviceArray
from keel._core.devices import CPU, Device
from keel._core.keys import KeyArray
from keel._core.places import moved, place_of, settled
from keel._core.program import programs_in, used_inputs
from keel._core.pytree import Structure, put_together, take_apart
from keel._core.source import located
from keel._primitives.nested import EAGER_ROUTINES
from keel._transforms.placed import MADE_ON_THE_HOST, MAX_ROUTINES, is_host_scalar
from keel._transforms.routines import Routine
from keel._transforms.whole_calls import NotReplayable, StandIn, signature, trace_call

_PLACED = (DeviceArray, CommittedHostArray)


class _Unread(StandIn, Array):
    """Unlike an array on the host, it tempts no function to look at its values. One that must ends the recording."""

    __slots__ = ("tracer",)

    def concrete(self, use: str) -> NoReturn:
        raise NotReplayable


class _Call(NamedTuple):
    routine: Routine | None
    """None for a call that cannot be traced."""
    captured: list[Array]
    structure: Structure
    read: tuple[bool, ...] | None
    """Which arguments' values it needs, if it is small enough for the host."""


_STEP_BY_STEP = _Call(None, [], None, None)


def _record(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Call:
    try:
        program, captured, structure = trace_call(function, args, kwargs, _Unread)
    except Exception:  # If the fault is the caller's, the plain call raises it again.
        return _STEP_BY_STEP
    sizes = [result.type.size for equation in program.equations for result in equation.results]
    has_loops = any(e.primitive.call and any(programs_in(e.params)) for e in program.equations)
    is_small = max(sizes, default=0) <= MADE_ON_THE_HOST and not has_loops
    return _Call(Routine(program), captured, structure, used_inputs(program)[len(captured) :] if is_small else None)


def _each_array(function: Callable[[Array], Array], result: Any) -> Any:
    """Results are arrays, keys and sequences of them, or else have no arrays."""
    if isinstance(result, Array):
        return function(result)
    if not isinstance(result, tuple | list | KeyArray):
        return result
    leaves: list[Any] = []
    structure = take_apart(result, leaves)
    return put_together(structure, (function(leaf) if isinstance(leaf, Array) else leaf for leaf in leaves))


def _key(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Hashable:
    try:
        return function, config.enable_x64, tuple(kwargs), *signature((*args, *kwargs.values()), [], _PLACED)
    except NotReplayable:
        return None


@located
def call_placed(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if isinstance(wanted := kwargs.get("device"), Device):
        return devices.with_default(wanted, function, *args, **kwargs)
    if kwargs.get("copy") is False:  # Sending the result to the default device would be a copy.
        return function(*args, **kwargs)
    if (key := _key(function, args, kwargs)) is None:
        return _each_array(settled, function(*args, **kwargs))
    leaves: list[Any] = []
    take_apart((args, list(kwargs.values())), leaves)
    arrays = [leaf for leaf in leaves if isinstance(leaf, ConcreteArray)]
    place = place_of(arrays, function.__name__)
    if place.device.is_cpu:
        return _each_array(lambda x: moved(x, place), devices.with_default(CPU, function, *args, **kwargs))
    call: _Call | None = EAGER_ROUTINES.get(key)
    if call is None:
        EAGER_ROUTINES.put(key, call := _record(function, args, kwargs), MAX_ROUTINES)
    if call.routine is None:
        return _each_array(settled, function(*args, **kwargs))
    if call.read is not None and all(map(is_host_scalar, itertools.compress(arrays, call.read))):
        made = devices.with_default(CPU, function, *args, **kwargs)
        return _each_array(lambda x: moved(x, place) if type(x) is HostArray else x, made)
    memories = call.routine.run([*call.captured, *arrays], place.device)
    return put_together(call.structure, iter(place.arrays(memories, call.routine.result_types)))
