"""`checkpoint`: compute a function's intermediate values again in the backward pass, in place of keeping them."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from keel._core.array import as_array
from keel._core.pytree import tree_leaves
from keel._primitives.checkpoint import Policy, checkpoint_p
from keel._transforms.flat import name_of
from keel._transforms.shapes import trace_function
from keel._transforms.signatures import StaticArguments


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
