"""`checkpoint`: compute a function's intermediate values again in the backward pass, in place of keeping them."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from keel._core.array import as_array
from keel._core.primitive import Primitive
from keel._core.pytree import tree_leaves
from keel._primitives.checkpoint import Policy, checkpoint_p
from keel._primitives.custom import custom_p
from keel._transforms.custom import custom_jvp
from keel._transforms.flat import name_of
from keel._transforms.scopes import named_call
from keel._transforms.shapes import trace_function
from keel._transforms.signatures import StaticArguments

_LABEL = "checkpoint_name "


def checkpoint_name(x: Any, name: str) -> Any:
    """`x`, with a name by which a policy of `checkpoint` can choose to keep it."""
    named = custom_jvp(named_call(lambda value: value, name=_LABEL + name))
    named.defjvp(lambda primals, tangents: (named(*primals), tangents[0]))
    return named(x)


def _by_name(keeps: Callable[[str], bool]) -> Callable[..., bool]:
    def policy(primitive: Primitive, *_: Any, **params: Any) -> bool:
        is_named = primitive is custom_p and params["name"].startswith(_LABEL)
        return is_named and keeps(params["name"].removeprefix(_LABEL))

    return policy


def save_only_these_names(*names: str) -> Callable[..., bool]:
    """A policy that keeps the values to which `checkpoint_name` gave these names."""
    return _by_name(lambda name: name in names)


def save_any_names_but_these(*names: str) -> Callable[..., bool]:
    """A policy that keeps the values to which `checkpoint_name` gave any other name."""
    return _by_name(lambda name: name not in names)


def checkpoint(
    fun: Callable[..., Any],
    *,
    prevent_cse: bool = True,
    policy: Policy = None,
    static_argnums: int | Sequence[int] = (),
) -> Callable[..., Any]:
    """The same function, of which reverse mode keeps only the arguments, and the results that `policy` allows.

    `fun` is traced as by `jit`. See `keel.checkpoint_policies`. `prevent_cse` is a hint that has no effect.
    """
    statics = StaticArguments("checkpoint", fun, static_argnums, None)

    @functools.wraps(fun, updated=())
    def checkpointed(*args: Any, **kwargs: Any) -> Any:
        args, kwargs, static = statics.separate(args, kwargs)
        program, captured, tree = trace_function(statics.restoring(static), (args, kwargs), statics.name)
        operands = [*captured, *map(as_array, tree_leaves((args, kwargs)))]
        return tree.unflatten(checkpoint_p.bind(*operands, program=program, name=name_of(fun), policy=policy))

    return checkpointed
