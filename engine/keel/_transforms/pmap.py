"""`pmap`: compile a function for one slice of its arguments, and run it for all slices at once, each on a device."""

import functools
import types
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from keel._core.array import Array
from keel._core.config import config
from keel._core.devices import Device, local_devices, process_count
from keel._core.primitive import MappedAxis, Tracer, current_trace, user_line
from keel._core.program import Program
from keel._core.pytree import PyTreeDef, Structure, put_together, take_apart
from keel._core.types import ArrayType, as_ints
from keel._parallel.axes import JittedUnderAxis
from keel._parallel.grid import inner_shape
from keel._parallel.launch import Group
from keel._transforms.batching import batch_program
from keel._transforms.flat import is_float0, without_float0
from keel._transforms.jit import new_cache
from keel._transforms.pmap_axes import slice_arguments, stack_results, stand_in
from keel._transforms.pmap_devices import checked_devices, first_devices, group_among, on_a_grid
from keel._transforms.pmap_stages import Call, LoweredPmap
from keel._transforms.shapes import argument_type
from keel._transforms.signatures import Selection, StaticArguments, Where


class _Unnamed:
    """The name of an axis that has none. No collective can ask for it."""


class _Options(NamedTuple):
    axis_name: Hashable
    in_axes: Any
    out_axes: Any
    static: tuple[int, ...]
    devices: tuple[Device, ...] | None
    backend: str | None
    axis_size: int | None
    donated: tuple[int, ...]


def _results_that_differ(program: Program, axis: MappedAxis, mapped: tuple[bool, ...]) -> list[bool]:
    """Judged as `vmap` does. Where that cannot see into a callback or a primitive, the user is trusted."""
    axes = tuple(0 if flag else None for flag in mapped)
    try:
        return [found is not None for found in batch_program(program, axis, axes)[1]]
    except NotImplementedError:
        return [False] * len(program.outputs)


def _not_one_each(name: str, count: int, given: Group) -> ValueError:
    return ValueError(
        f"{user_line()}: {name} maps an axis of size {count}, but was given {len(given.devices)} devices"
        f"{' of this process' * given.spans_processes}. It takes one slice for each."
    )


class Pmapped:
    """A function under `pmap`. It is safe to call from several threads, which take turns."""

    def __init__(self, fun: Callable[..., Any], options: _Options) -> None:
        self._static = StaticArguments("pmap", fun, options.static, None)
        self._donated = Selection("donate", fun, options.donated, None)
        if set(options.static) & set(options.donated):
            raise ValueError(f"An argument of {self._static.name} cannot be both static and donated.")
        functools.update_wrapper(self, fun, updated=())
        self._fun, self._options, self._name = fun, options, self._static.name
        self._calls = new_cache()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        call, leaves = self._call_for(*self._separate(args, kwargs))
        return call.run(leaves)

    def lower(self, *args: Any, **kwargs: Any) -> LoweredPmap:
        """Trace for these arguments, which may be `ShapeDtypeStruct`s, without running."""
        args, kwargs, static = self._separate(args, kwargs)
        kept = tuple(arg for position, arg in enumerate(args) if position not in static)
        return LoweredPmap(self._call_for(args, kwargs, static)[0], take_apart((kept, kwargs), []))

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pmapped, (self._fun, self._options)

    def _separate(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any], dict[Where, Any]]:
        if self._static.is_empty:
            return args, kwargs, {}
        if not all(-len(args) <= n < len(args) for n in self._options.static):
            raise ValueError(
                f"{user_line()}: {self._name} has static_broadcasted_argnums={self._options.static}, but got "
                f"{len(args)} positional arguments. Pass the static ones by position."
            )
        return self._static.separate(args, kwargs)

    def _call_for(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], static: dict[Where, Any]
    ) -> tuple[Call, list[Any]]:
        leaves: list[Any] = []
        structure = take_apart((args, kwargs), leaves)
        try:
            found = tuple([x.type if isinstance(x, Array) else argument_type(x, self._name) for x in leaves])
        except TypeError:
            if not any(map(is_float0, leaves)):
                raise
            args, kwargs = without_float0((args, kwargs))
            return self._call_for(args, kwargs, static)
        available = self._options.devices or tuple(local_devices(None, self._options.backend))
        surroundings = config.enable_x64, current_trace().named_axes, available, process_count()
        key: tuple[Any, ...] = structure, found, self._static.key(static), surroundings
        try:
            call: Call | None = self._calls.get(key)
        except TypeError:  # A node's static data has no hash, which a PyTreeDef does without.
            key = PyTreeDef(structure, len(leaves)), *key[1:]
            call = self._calls.get(key)
        if call is None:
            call = self._prepare(structure, found, static)
            # A captured tracer belongs to one run of an outer transformation, so its program cannot serve another.
            if not any(isinstance(array, Tracer) for array in call.captured):
                self._calls.put(key, call, config.jit_cache_size)
        return call, leaves

    def _prepare(self, structure: Structure, found: Sequence[ArrayType], static: dict[Where, Any]) -> Call:
        options, name = self._options, self._name
        args, kwargs = put_together(structure, map(stand_in, found))
        in_axes = options.in_axes
        if isinstance(in_axes, tuple) and all(n in static for n in range(len(in_axes), len(args))):
            # What is said of a static argument is ignored, and of the last ones nothing need be.
            padded = (*in_axes, *[None] * (len(args) - len(in_axes)))
            in_axes = tuple(None if n in static else axes for n, axes in enumerate(padded))
        sliced = slice_arguments(self._fun, name, args, kwargs, in_axes)
        group = self._group(sliced.size)
        axis = MappedAxis(group.size, group.axis_name)
        if options.axis_size not in (None, axis.size):
            raise ValueError(
                f"{user_line()}: {name} has axis_size={options.axis_size}, but its axis has {axis.size} devices in all."
            )

        jitted = JittedUnderAxis(self._fun, axis, options.static)
        program, captured, result_tree = jitted._trace_for(sliced.args, sliced.kwargs, static)[0].traced
        if inner := program.derived(inner_shape):
            group = on_a_grid(group, inner, options.devices, name)
        elif options.devices is not None and group.size != len(options.devices):
            raise _not_one_each(name, group.size, group_among(options.devices, axis.name, name))
        tree, out_axes = stack_results(name, result_tree, program.output_types, options.out_axes, len(group.devices))
        in_axes = (None,) * len(captured) + sliced.axes
        shared = tuple(n for n, at in enumerate(out_axes) if at is None)
        if shared:
            self._check_shared(program, axis, in_axes, shared)
        params = {"program": program, "name": name, "device_group": group, "in_axes": in_axes}
        params["out_axes"] = tuple(at or 0 for at in out_axes)
        donated = tuple(len(captured) + n for n in self._donated.leaves(*without_float0((args, kwargs))))
        return Call(params, captured, donated, shared, tree)

    def _group(self, count: int | None) -> Group:
        """`count` is the size of the mapped axes, if there are any."""
        options, name = self._options, self._name
        axis_name = _Unnamed if options.axis_name is None else options.axis_name
        if count == 0:
            raise ValueError(f"{user_line()}: {name} cannot map an axis of size 0, since it needs a device to run on.")
        if options.devices is not None:
            group = group_among(options.devices, axis_name, name)
            if count is None or count == len(group.devices):
                return group
            if group.spans_processes or len(group.devices) % count:
                raise _not_one_each(name, count, group)
            return Group(axis_name, group.devices[:count], count)  # The others may be for a pmap inside.
        if count is None and options.axis_size is None:
            raise ValueError(
                f"{user_line()}: {name} has nothing to map over. Give an argument an axis, or pass axis_size."
            )
        count = count or max((options.axis_size or 0) // process_count(), 1)
        return first_devices(count, options.backend, axis_name, name)

    def _check_shared(
        self, program: Program, axis: MappedAxis, in_axes: Iterable[int | None], shared: Iterable[int]
    ) -> None:
        differ = program.derived(_results_that_differ, axis, tuple(at is not None for at in in_axes))
        if wrong := [n for n in shared if differ[n]]:
            raise ValueError(
                f"{user_line()}: {self._name} has out_axes=None for a result ({program.output_types[wrong[0]]}) that "
                "may differ between devices. Combine it with lax.pmean, or give it an axis and take the first slice."
            )


def pmap(
    fun: Callable[..., Any],
    axis_name: Hashable = None,
    *,
    in_axes: Any = 0,
    out_axes: Any = 0,
    static_broadcasted_argnums: int | Iterable[int] = (),
    devices: Sequence[Device] | None = None,
    backend: str | None = None,
    axis_size: int | None = None,
    donate_argnums: int | Iterable[int] = (),
) -> Pmapped:
    """Like `vmap`, but `fun` is compiled, and each slice along `in_axes` runs on its own device, all at the same time.

    Inside it, `lax.psum` and its kin combine the devices along `axis_name`. The slices of the results stay on their
    devices, so the next call takes them with no copy, and any other use gathers them.

    An axis of size n takes the first n devices of `backend`, or exactly the given `devices`. After
    `keel.distributed.initialize`, every process makes the same call on the slices for its own devices, and the named
    axis spans all of them. `axis_size` is that whole size. The other options are as for `jit`.

    Within one process `fun` may call `pmap` too. The outer one then needs a device for each pair of slices.
    """
    if axis_size is not None and (type(axis_size) is not int or axis_size < 1):
        raise ValueError(f"{user_line()}: pmap's axis_size must be a positive integer, but is {axis_size!r}.")
    if isinstance(axis_name, tuple | list) or not isinstance(axis_name, Hashable):
        raise TypeError(f'{user_line()}: pmap takes one axis_name, such as "batch", but got {axis_name!r}.')
    chosen = None if devices is None else checked_devices(devices, "pmap")
    if backend is not None:
        platform = local_devices(None, backend)[0].platform
        if chosen is not None and chosen[0].platform != platform:
            raise ValueError(
                f"{user_line()}: pmap cannot run both on {chosen[0]} and on {backend!r}. Give one of them."
            )
    in_axes = tuple(in_axes) if isinstance(in_axes, list) else in_axes
    static, donated = as_ints(static_broadcasted_argnums), as_ints(donate_argnums)
    return Pmapped(fun, _Options(axis_name, in_axes, out_axes, static, chosen, backend, axis_size, donated))
