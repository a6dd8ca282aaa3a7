"""The base of layers and models."""

import dataclasses
from typing import Any, NoReturn, dataclass_transform

from keel._core.pytree import dataclass_fields, register_pytree_node


def field(*, static: bool = False, **options: Any) -> Any:
    """`dataclasses.field`. A static field is part of a module's structure, not a leaf: jit compares it."""
    return dataclasses.field(metadata={**options.pop("metadata", {}), "static": static}, **options)


@dataclass_transform(eq_default=False, field_specifiers=(field, dataclasses.field))
class Module:
    """A subclass is a frozen dataclass and a pytree, so `grad`, `jit`, `vmap` and optimisers apply to its instances.

    Declare the fields with annotations. A subclass may write its own `__init__`, which assigns each field once.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        dataclasses.dataclass(cls, init=_inherits_no_written_init(cls), eq=False)
        children, static = dataclass_fields(cls)
        names = children + static

        def flatten(module: Module) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
            values = tuple(map(module.__getattribute__, names))
            return values[: len(children)], values[len(children) :]

        def unflatten(fixed: tuple[Any, ...], values: tuple[Any, ...]) -> Module:
            # `__init__` is skipped: it draws weights, whereas these values may be gradients, tracers or shapes.
            module = object.__new__(cls)
            module.__dict__.update(zip(names, values + fixed, strict=True))
            return module

        register_pytree_node(cls, flatten, unflatten)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in getattr(self, "__dataclass_fields__", ()):
            raise AttributeError(f"{type(self).__name__} has no field {name!r}. Declare it with an annotation.")
        if name in self.__dict__:
            self.__delattr__(name)
        self.__dict__[name] = value

    def __delattr__(self, name: str) -> NoReturn:
        raise dataclasses.FrozenInstanceError(
            f"{type(self).__name__} is frozen, so {name!r} cannot change. Build a new one, as keel.tree.map does."
        )


_GENERATED_INIT: set[type] = {object}


def _inherits_no_written_init(cls: type) -> bool:
    """Whether `cls` should get a generated `__init__`, which would otherwise hide one written for it or a base."""
    generate = next(base for base in cls.__mro__ if "__init__" in vars(base)) in _GENERATED_INIT
    if generate:
        _GENERATED_INIT.add(cls)
    return generate
