"""The base of layers and models."""

from __future__ import annotations

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, NoReturn, Self, TypeVar, cast, dataclass_transform

from keel import lax
from keel._core.primitive import Tracer
from keel._core.pytree import ATTRIBUTES, dataclass_fields, register_pytree_node, tree_map
from keel._core.steps import GetAttrKey

if TYPE_CHECKING:
    from keel.nn._summary import Summary

F = TypeVar("F", bound=Callable[..., Any])
M = TypeVar("M", bound="Module")


def field(*, static: bool = False, trainable: bool = True, **options: Any) -> Any:
    """`dataclasses.field`. A static field is part of a module's structure, not a leaf: jit compares it.

    With `trainable=False` it holds state, such as a running mean: it gets no gradient, `partition` keeps it from
    optimisers, and `update_state` can change it.
    """
    metadata = {**options.pop("metadata", {}), "static": static, "trainable": trainable}
    return dataclasses.field(metadata=metadata, **options)


class Marks(NamedTuple):
    """Notes on a module. They are part of its structure, so they follow it through every transformation."""

    frozen: bool = False
    slot: tuple[int, int] | None = None
    """During `apply`, where the module's state is kept."""
    observer: Callable[..., Any] | None = None
    """During `summary`, what makes the module's calls."""


_UNMARKED = Marks()


def marks_of(module: Module) -> Marks:
    found: Marks = vars(module).get("_marks", _UNMARKED)
    return found


def marked(module: M, **changes: Any) -> M:
    copy, marks = module.replace(), marks_of(module)._replace(**changes)
    vars(copy).pop("_marks", None)
    if marks != _UNMARKED:
        vars(copy)["_marks"] = marks
    return copy


def is_module(node: Any) -> bool:
    return isinstance(node, Module)


def observable(method: F) -> F:
    """Lets `summary` see the calls of a method. Every `__call__` is so by itself."""

    @functools.wraps(method)
    def call(self: Module, /, *args: Any, **kwargs: Any) -> Any:
        observer = marks_of(self).observer
        return method(self, *args, **kwargs) if observer is None else observer(method, self, *args, **kwargs)

    return cast(F, call)


def _constant(leaf: Any) -> Any:
    return lax.stop_gradient(leaf) if isinstance(leaf, Tracer) else leaf


@dataclass_transform(eq_default=False, field_specifiers=(field, dataclasses.field))
class Module:
    """A subclass is a frozen dataclass and a pytree, so `grad`, `jit`, `vmap` and optimisers apply to its instances.

    Declare the fields with annotations. A subclass may write its own `__init__`, which assigns each field once.
    """

    _child_fields: ClassVar[tuple[str, ...]] = ()
    _state_fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, *, init: bool = True, **options: Any) -> None:
        """A written `__init__` is inherited in any case. `init=False` tells type checkers so."""
        super().__init_subclass__(**options)
        dataclasses.dataclass(cls, init=init and _inherits_no_written_init(cls), eq=False)
        children, static = dataclass_fields(cls)
        fields = vars(cls)["__dataclass_fields__"]
        cls._child_fields = tuple(children)
        cls._state_fields = tuple(name for name in children if not fields[name].metadata.get("trainable", True))
        if inspect.isfunction(vars(cls).get("__call__")):
            type.__setattr__(cls, "__call__", observable(vars(cls)["__call__"]))
        _register(cls, children, static)

    if not TYPE_CHECKING:  # A type checker would take this to mean that every attribute exists.

        def __getattribute__(self, name: str) -> Any:
            # Gradients stop where a fixed array is read, so they stop in every method and for every caller.
            value, cls = object.__getattribute__(self, name), type(self)
            if name in cls._state_fields:
                return tree_map(_constant, value)
            if name in cls._child_fields and marks_of(self).frozen:
                return tree_map(_constant, value, is_leaf=is_module)
            return value

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in getattr(self, "__dataclass_fields__", ()):
            raise AttributeError(f"{type(self).__name__} has no field {name!r}. Declare it with an annotation.")
        if name in self.__dict__:
            self.__delattr__(name)
        self.__dict__[name] = value

    def __delattr__(self, name: str) -> NoReturn:
        raise dataclasses.FrozenInstanceError(
            f"{type(self).__name__} is frozen, so {name!r} cannot change. Make a copy with .replace({name}=...)."
        )

    def replace(self, **fields: Any) -> Self:
        """A copy with other values in these fields."""
        known = getattr(self, "__dataclass_fields__", ())
        for name in fields:
            if name not in known:
                raise TypeError(f"{type(self).__name__} has no field {name!r}. Its fields are {', '.join(known)}.")
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **fields)
        return copy

    def summary(self, *examples: Any, **options: Any) -> Summary:
        """`nn.summary` of this module."""
        from keel.nn._summary import summary  # That module builds on this one.

        return summary(self, *examples, **options)


def stored(module: Module, name: str) -> Any:
    """A field as it is held, with its gradient."""
    return object.__getattribute__(module, name)


def _register(cls: type[Module], children: list[str], static: list[str]) -> None:
    names, count = children + static, len(children)

    def flatten(module: Module) -> tuple[list[Any], tuple[Any, ...]]:
        held = object.__getattribute__(module, "__dict__")
        values = [held[name] if name in held else stored(module, name) for name in names]
        return values[:count], (*values[count:], held["_marks"]) if "_marks" in held else tuple(values[count:])

    def flatten_with_keys(module: Module) -> tuple[Any, tuple[Any, ...]]:
        values, fixed = flatten(module)
        return zip(map(GetAttrKey, children), values, strict=True), fixed

    def unflatten(fixed: tuple[Any, ...], values: tuple[Any, ...]) -> Module:
        # `__init__` is skipped: it draws weights, whereas these values may be gradients, tracers or shapes.
        module = object.__new__(cls)
        object.__getattribute__(module, "__dict__").update(zip([*names, "_marks"], values + fixed, strict=False))
        return module

    register_pytree_node(cls, flatten, unflatten, flatten_with_keys)
    ATTRIBUTES[cls] = children, static


_GENERATED_INIT: set[type] = {object}


def _inherits_no_written_init(cls: type) -> bool:
    """Whether `cls` should get a generated `__init__`, which would otherwise hide one written for it or a base."""
    generate = next(base for base in cls.__mro__ if "__init__" in vars(base)) in _GENERATED_INIT
    if generate:
        _GENERATED_INIT.add(cls)
    return generate
