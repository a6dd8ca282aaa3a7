"""More ways to make a class a node of pytrees, and `Partial`, which is one."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, Self, TypeVar

from keel._core.pytree import Flatten, FlattenWithKeys, Unflatten, register_pytree_node

T = TypeVar("T", bound=type)


def register_pytree_with_keys(
    nodetype: type, flatten_with_keys: FlattenWithKeys, unflatten_func: Unflatten, flatten_func: Flatten | None = None
) -> None:
    """`register_pytree_node` for a class that labels its children. `flatten_func` may do the same without labels."""

    def without_labels(node: Any) -> tuple[list[Any], Any]:
        children, fixed = flatten_with_keys(node)
        return [child for _, child in children], fixed

    register_pytree_node(nodetype, flatten_func or without_labels, unflatten_func, flatten_with_keys)


def register_pytree_with_keys_class(cls: T) -> T:
    """Register a class that has the method `tree_flatten_with_keys` and the class method `tree_unflatten`."""
    methods: Any = cls
    register_pytree_with_keys(
        cls, methods.tree_flatten_with_keys, methods.tree_unflatten, getattr(cls, "tree_flatten", None)
    )
    return cls


def register_static(cls: T) -> T:
    """Make each instance a node with no leaves. jit compares it, and traces again for one that differs."""
    register_pytree_node(cls, lambda node: ((), node), lambda node, _: node)
    return cls


def static(**kwargs: Any) -> Any:
    """`dataclasses.field`, for a field that `register_dataclass` is to take for static data."""
    return dataclasses.field(metadata={**(kwargs.pop("metadata", None) or {}), "static": True}, **kwargs)


@dataclasses.dataclass(frozen=True)
class _Whole:
    """Hides a partial function, whose arguments `functools.partial` would otherwise merge into its own."""

    function: Callable[..., Any]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)


class Partial(functools.partial[Any]):
    """`functools.partial` as a pytree: the arguments are its children. So a function can be passed through jit."""

    def __new__(cls, func: Callable[..., Any], /, *args: Any, **kw: Any) -> Self:
        return super().__new__(cls, _Whole(func) if isinstance(func, functools.partial) else func, *args, **kw)


register_pytree_node(
    Partial,
    lambda node: ((node.args, node.keywords), node.func),
    lambda function, children: Partial(function, *children[0], **children[1]),
)
