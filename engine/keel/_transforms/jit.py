"""`jit`: trace a function once for each signature, and call its machine code from then on."""

from __future__ import annotations

import functools
import inspect
import types
import weakref
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, overload

from keel._core.array import Array, HostArray, as_array
from keel._core.cache import Cache
from keel._core.config import config
from keel._core.primitive import EAGER, Tracer, current_trace, host_data
from keel._core.program import prune
from keel._core.pytree import PyTreeDef, put_together, take_apart
from keel._core.types import as_ints
from keel._primitives.call import call_p
from keel._primitives.nested import executable
from keel._transforms.flat import check_callable, name_of
from keel._transforms.shapes import Traced, argument_type, trace_function


def _static_parameters(
    fun: Callable[..., Any], argnums: int | Sequence[int] | None, argnames: str | Iterable[str] | None
) -> tuple[tuple[int, ...], frozenset[str]]:
    """A parameter that is static by position is so by name too, and the other way round."""
    numbers = () if argnums is None else as_ints(argnums)
    names = frozenset([argnames] if isinstance(argnames, str) else argnames or ())
    if not numbers and not names:
        return numbers, names
    try:
        parameters = list(inspect.signature(fun).parameters.values())
    except (TypeError, ValueError):
        return numbers, names
    kinds = {parameter.kind for parameter in parameters}
    positional = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    unknown = names - {parameter.name for parameter in parameters}
    if unknown and inspect.Parameter.VAR_KEYWORD not in kinds:
        raise ValueError(f"static_argnames has {sorted(unknown)}, but {name_of(fun)} has no such parameter.")
    if inspect.Parameter.VAR_POSITIONAL not in kinds and not all(
        -len(positional) <= n < len(positional) for n in numbers
    ):
        raise ValueError(
            f"static_argnums is {numbers}, but {name_of(fun)} has {len(positional)} positional parameters."
        )
    both = {n: name for n, name in enumerate(positional) if n in numbers or name in names}
    return tuple({*numbers, *both}), names | set(both.values())


def _exactly(value: Any) -> tuple[Any, ...]:
    """A key for a static argument. It tells apart what Python holds equal: 1, 1.0 and True, or 0.0 and −0.0."""
    if type(value) is tuple:
        return tuple(map(_exactly, value))
    return type(value), value.hex() if isinstance(value, float) else value


_CACHES: weakref.WeakKeyDictionary[Callable[..., Any], Cache[Traced]] = weakref.WeakKeyDictionary()


def _cache_of(fun: Callable[..., Any]) -> Cache[Traced]:
    """The cache belongs to the function, so that `jit(f)(x)` in a loop compiles once."""
    try:
        return _CACHES.setdefault(fun, Cache())
    except TypeError:  # It has no hash, or allows no weak reference.
        return Cache()


class Jitted:
    """A function under `jit`. It is safe to call from several threads."""

    def __init__(
        self, fun: Callable[..., Any], argnums: int | Sequence[int] | None, argnames: str | Iterable[str] | None
    ) -> None:
        check_callable(fun, "jit")
        functools.update_wrapper(self, fun, updated=())
        self._fun = fun
        self._name = f"jit({name_of(fun)})"
        self._static_numbers, self._static_names = _static_parameters(fun, argnums, argnames)
        self._cache = _cache_of(fun)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return _call(*self._trace(args, kwargs), name_of(self._fun))

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        return Jitted, (self._fun, self._static_numbers, self._static_names)

    def lower(self, *args: Any, **kwargs: Any) -> Lowered:
        """Trace for these arguments, which may be `ShapeDtypeStruct`s, without running."""
        traced, _ = self._trace(args, kwargs)
        dynamic_args, dynamic_kwargs, static = self._separate(args, kwargs)
        kept = tuple(arg for position, arg in enumerate(dynamic_args) if position not in static)
        return Lowered(traced, take_apart((kept, dynamic_kwargs), []), name_of(self._fun))

    def clear_cache(self) -> None:
        self._cache.clear()

    def _separate(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any], dict[int | str, Any]]:
        """The traced arguments, with None in place of a static one, and the static ones by position or name."""
        if not self._static_numbers and not self._static_names:
            return args, kwargs, {}
        positions = sorted({n % len(args) for n in self._static_numbers if -len(args) <= n < len(args)})
        static: dict[int | str, Any] = {position: args[position] for position in positions}
        static.update({name: kwargs[name] for name in sorted(self._static_names & kwargs.keys())})
        for where, value in static.items():
            try:
                hash(value)
            except TypeError:
                raise ValueError(
                    f"The static argument {where!r} of {self._name} must be hashable, but is a "
                    f"{type(value).__name__}. Pass a tuple for a list, and do not make arrays static."
                ) from None
        return (
            tuple(None if position in static else arg for position, arg in enumerate(args)),
            {name: value for name, value in kwargs.items() if name not in static},
            static,
        )

    def _trace(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Traced, list[Any]]:
        args, kwargs, static = self._separate(args, kwargs)
        leaves: list[Any] = []
        structure = take_apart((args, kwargs) if kwargs else args, leaves)
        signature = [leaf.type if type(leaf) is HostArray else argument_type(leaf, self._name) for leaf in leaves]
        rest = bool(kwargs), tuple(signature), _exactly(tuple(static.items())) if static else (), config.enable_x64
        key: Hashable = (structure, rest)
        try:
            traced = self._cache.get(key)
        except TypeError:  # A node's static data has no hash, which a PyTreeDef does without.
            key = (PyTreeDef(structure, len(leaves)), rest)
            traced = self._cache.get(key)
        if traced is not None:
            return traced, leaves

        def call(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            named = {where: value for where, value in static.items() if isinstance(where, str)}
            return self._fun(*(static.get(position, arg) for position, arg in enumerate(args)), **kwargs, **named)

        traced = trace_function(call, (args, kwargs), self._name)
        traced = traced._replace(program=prune(traced.program))
        # A captured tracer belongs to one run of an outer transformation, so its program cannot serve another.
        if not any(isinstance(array, Tracer) for array in traced.captured):
            self._cache.put(key, traced, config.jit_cache_size)
        return traced, leaves


def _call(traced: Traced, leaves: list[Any], name: str) -> Any:
    """Run a program on leaves that are known to have the types of its inputs."""
    program, captured, result_tree = traced
    results: Iterable[Array]
    if current_trace() is EAGER:
        # What `bind` would do, less the checks already made, and without copying NumPy arguments.
        data = [x.data if type(x) is HostArray else host_data(as_array(x, copy=False)) for x in captured + leaves]
        compiled = executable(program)
        results = map(HostArray, compiled.run(data), compiled.result_types)
    else:
        results = call_p.bind(*captured, *map(as_array, leaves), program=program, name=name)
    return put_together(result_tree.structure, iter(results))


class Lowered:
    """A function traced for one signature."""

    def __init__(self, traced: Traced, structure: Any, name: str) -> None:
        self._traced, self._structure, self._name = traced, structure, name

    def as_text(self) -> str:
        """The tensor program."""
        return str(self._traced.program)

    def compile(self) -> Compiled:
        return Compiled(self._traced, self._structure, self._name)


class Compiled:
    """Machine code for one signature. Call it with the arguments that are not static."""

    def __init__(self, traced: Traced, structure: Any, name: str) -> None:
        self._traced, self._structure, self._name = traced, structure, name
        self._executable = executable(traced.program)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        leaves: list[Any] = []
        if take_apart((args, kwargs), leaves) != self._structure:
            raise TypeError(f"{self._name} was compiled for arguments of another structure. Leave out static ones.")
        found = [argument_type(value, self._name) for value in (*self._traced.captured, *leaves)]
        call_p.infer(*found, program=self._traced.program, name=self._name)
        return _call(self._traced, leaves, self._name)

    def as_text(self) -> str:
        """The kernels, as loops over buffers."""
        return self._executable.as_text()

    @property
    def kernel_count(self) -> int:
        """How many fused loops and matrix products one call runs."""
        return len(self._executable.plan.steps)

    @property
    def workspace_bytes(self) -> int:
        """The memory that one call needs beside its arguments and results."""
        return self._executable.plan.workspace_bytes


@overload
def jit(
    fun: Callable[..., Any],
    /,
    *,
    static_argnums: int | Sequence[int] | None = None,
    static_argnames: str | Iterable[str] | None = None,
) -> Jitted: ...
@overload
def jit(
    *, static_argnums: int | Sequence[int] | None = None, static_argnames: str | Iterable[str] | None = None
) -> Callable[[Callable[..., Any]], Jitted]: ...
def jit(
    fun: Any = ...,
    /,
    *,
    static_argnums: int | Sequence[int] | None = None,
    static_argnames: str | Iterable[str] | None = None,
) -> Any:
    """Compile `fun` to machine code, once for each combination of shapes, dtypes and static arguments.

    `fun` must be pure: it runs only when it is traced, and what it closes over is fixed then.
    """
    if fun is ...:
        return functools.partial(jit, static_argnums=static_argnums, static_argnames=static_argnames)
    return Jitted(fun, static_argnums, static_argnames)
