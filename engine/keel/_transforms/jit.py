"""`jit`: trace a function once for each signature, and call its machine code from then on."""

from __future__ import annotations

import functools
import types
import weakref
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypedDict, Unpack, overload

from keel._core.array import HostArray
from keel._core.cache import Cache
from keel._core.config import config
from keel._core.devices import Device, local_devices
from keel._core.places import uncommitted
from keel._core.primitive import EAGER, Tracer, current_trace, user_line
from keel._core.program import prune
from keel._core.pytree import PyTreeDef, take_apart
from keel._primitives.nested import EAGER_ROUTINES, LOOPS, logger
from keel._transforms.custom import custom_jvp, custom_vjp
from keel._transforms.flat import is_float0, name_of, without_float0
from keel._transforms.placement import check_device
from keel._transforms.shapes import Traced, argument_type, trace_function
from keel._transforms.shortcuts import DECLINED, Options, Shortcut, anchor_of, make_shortcut
from keel._transforms.signatures import Argnames, Argnums, Selection, Signature, StaticArguments, explain
from keel._transforms.stages import Lowered, Target, place_for, run


class _Entry(NamedTuple):
    traced: Traced
    key: tuple[Any, ...]
    shortcuts: dict[Hashable, Shortcut | None]
    """By jit's options, the place and the number of threads. None after one call, which may be the only one."""


_CACHES: weakref.WeakKeyDictionary[Callable[..., Any], Cache[_Entry]] = weakref.WeakKeyDictionary()
_EVERY_CACHE: weakref.WeakValueDictionary[int, Cache[_Entry]] = weakref.WeakValueDictionary()


def _cache_of(fun: Callable[..., Any]) -> Cache[_Entry]:
    """The cache belongs to the function, so that `jit(f)(x)` in a loop compiles once."""
    if isinstance(fun, custom_jvp | custom_vjp):
        cache = fun.jit_cache
    else:
        try:
            cache = _CACHES.setdefault(fun, Cache())
        except TypeError:  # It has no hash, or allows no weak reference.
            cache = Cache()
    _EVERY_CACHE[id(cache)] = cache
    return cache


def new_cache() -> Cache[Any]:
    """One that `clear_caches` empties too."""
    cache: Cache[Any] = Cache()
    _EVERY_CACHE[id(cache)] = cache
    return cache


def clear_caches() -> None:
    """Forget every trace and all machine code."""
    LOOPS.clear()
    EAGER_ROUTINES.clear()
    for reference in _EVERY_CACHE.valuerefs():  # A copy, since another thread may add to it meanwhile.
        if (cache := reference()) is not None:
            cache.clear()


class Jitted:
    """A function under `jit`. It is safe to call from several threads."""

    def __init__(
        self,
        fun: Callable[..., Any],
        argnums: Argnums,
        argnames: Argnames,
        donate_argnums: Argnums = None,
        donate_argnames: Argnames = None,
        device: Device | None = None,
    ) -> None:
        self._static = StaticArguments("jit", fun, argnums, argnames)
        self._donated = Selection("donate", fun, donate_argnums, donate_argnames)
        if set(self._static.numbers) & set(self._donated.numbers) or self._static.names & self._donated.names:
            raise ValueError(f"An argument of {self._static.name} cannot be both static and donated.")
        functools.update_wrapper(self, fun, updated=())
        self._fun, self._name = fun, name_of(fun)
        self._cache = _cache_of(fun)
        self._options = Options(
            self._static.numbers, self._static.names, self._donated.numbers, self._donated.names, device
        )
        self._donated_leaves: weakref.WeakKeyDictionary[object, tuple[int, ...]] = weakref.WeakKeyDictionary()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if config.disable_jit and self._options.axis is None:
            return self._fun(*args, **kwargs)
        shortcut = self._cache.shortcut
        if shortcut is not None and (result := shortcut(self._options, self._static, args, kwargs)) is not DECLINED:
            return result
        entry, leaves = self._trace(args, kwargs)
        donated = () if self._donated.is_empty else self._donations(entry.traced, args, kwargs)
        if current_trace() is EAGER:  # Before the call, which deletes the donated arrays.
            self._prepare_shortcut(entry, leaves, donated)
        return run(entry.traced, leaves, self._name, donated, self._options.device)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        return Jitted, (self._fun, *self._options[:-1])

    def lower(self, *args: Any, **kwargs: Any) -> Lowered:
        """Trace for these arguments, which may be `ShapeDtypeStruct`s, without running."""
        (traced, _, _), leaves = self._trace(args, kwargs)
        dynamic_args, dynamic_kwargs, static = self._static.separate(args, kwargs)
        kept = tuple(arg for position, arg in enumerate(dynamic_args) if position not in static)
        structure, forced = take_apart((kept, dynamic_kwargs), []), self._options.device
        target = Target(place_for(leaves, self._name, forced).device, forced)
        return Lowered(traced, structure, self._name, self._donations(traced, args, kwargs), target)

    def eval_shape(self, *args: Any, **kwargs: Any) -> Any:
        return self._trace(args, kwargs)[0].traced.result_specs()

    def clear_cache(self) -> None:
        self._cache.clear()

    def _prepare_shortcut(self, entry: _Entry, leaves: list[Any], donated: tuple[int, ...]) -> None:
        place = place_for(leaves, self._name, self._options.device)
        variant: tuple[Hashable, ...] = self._options, place, config.cpu_threads
        if place.committed:  # The shortcut relies on one argument to keep the call there.
            variant += (anchor_of(leaves),)
        if variant not in entry.shortcuts:
            entry.shortcuts[variant] = None
            return
        if entry.shortcuts[variant] is None:
            signature = Signature(*entry.key)
            entry.shortcuts[variant] = make_shortcut(self._options, signature, entry.traced, leaves, donated, place)
        self._cache.offer(entry, entry.shortcuts[variant])

    def _donations(self, traced: Traced, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[int, ...]:
        found = self._donated_leaves.get(traced.program)
        if found is None:
            found = self._donated_leaves[traced.program] = self._donated.leaves(
                *without_float0(self._static.separate(args, kwargs)[:2])
            )
        return found

    def _trace(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[_Entry, list[Any]]:
        if self._static.is_empty:
            return self._trace_for(args, kwargs, None)
        return self._trace_for(*self._static.separate(args, kwargs))

    def _trace_for(self, args: tuple[Any, ...], kwargs: dict[str, Any], static: Any) -> tuple[_Entry, list[Any]]:
        name = self._static.name
        leaves: list[Any] = []
        structure = take_apart((args, kwargs) if kwargs else args, leaves)
        try:
            found = tuple([leaf.type if type(leaf) is HostArray else argument_type(leaf, name) for leaf in leaves])
        except TypeError:
            if not any(map(is_float0, leaves)):
                raise
            args, kwargs = without_float0((args, kwargs))
            return self._trace_for(args, kwargs, static)
        # A plain tuple with the fields of a `Signature`, since it is made on every call.
        key: tuple[Any, ...] = (
            structure,
            bool(kwargs),
            found,
            self._static.key(static) if static else (),
            config.enable_x64,
            current_trace().named_axes,
        )
        try:
            entry = self._cache.get(key)
        except TypeError:  # A node's static data has no hash, which a PyTreeDef does without.
            key = (PyTreeDef(key[0], len(leaves)), *key[1:])
            entry = self._cache.get(key)
        if entry is not None:
            return entry, leaves

        if config.log_compiles:
            cause = explain(self._fun, Signature(*key), [Signature(*earlier) for earlier in self._cache.known()])
            logger.warning("%s: compiling %s, because %s.", user_line(), name, cause)
        program, captured, tree = trace_function(self._static.restoring(static or {}), (args, kwargs), name)
        # The program keeps arrays of its own, in case the user's are donated. They have no say in where it runs.
        entry = _Entry(Traced(prune(program), list(map(uncommitted, captured)), tree), key, {})
        # A captured tracer belongs to one run of an outer transformation, so its program cannot serve another.
        if not any(isinstance(array, Tracer) for array in captured):
            self._cache.put(key, entry, config.jit_cache_size)
        return entry, leaves


class _Options(TypedDict, total=False):
    static_argnums: Argnums
    static_argnames: Argnames
    donate_argnums: Argnums
    donate_argnames: Argnames
    keep_unused: bool
    inline: bool
    device: Device | None
    backend: str | None


@overload
def jit(fun: Callable[..., Any], /, **options: Unpack[_Options]) -> Jitted: ...
@overload
def jit(**options: Unpack[_Options]) -> Callable[[Callable[..., Any]], Jitted]: ...
def jit(
    fun: Any = ...,
    /,
    *,
    static_argnums: Argnums = None,
    static_argnames: Argnames = None,
    donate_argnums: Argnums = None,
    donate_argnames: Argnames = None,
    keep_unused: bool = False,
    inline: bool = False,
    device: Device | None = None,
    backend: str | None = None,
) -> Any:
    """Compile `fun` to machine code, once for each combination of shapes, dtypes and static arguments.

    `fun` must be pure: it runs only when it is traced, and what it closes over is fixed then. A donated array is
    deleted by the call, which may compute a result in its memory. `keep_unused` and `inline` have no effect.

    It runs where its committed arguments are, or else on the default device. With a `device`, or the first one of a
    `backend`, the arguments are moved there and the results are committed to it.
    """
    check_device(device)
    if backend is not None:
        if device is not None and device not in local_devices(None, backend):
            raise ValueError(f"{user_line()}: jit cannot run both on {device} and on {backend!r}. Give one of them.")
        device = device or local_devices(None, backend)[0]

    def decorate(function: Callable[..., Any]) -> Jitted:
        return Jitted(function, static_argnums, static_argnames, donate_argnums, donate_argnames, device)

    return decorate if fun is ... else decorate(fun)
