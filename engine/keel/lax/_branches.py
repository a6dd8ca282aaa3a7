"""Branches that depend on data. Every branch is traced, and only the chosen one runs."""

from collections.abc import Callable, Sequence
from typing import Any

from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.config import config
from keel._core.primitive import Tracer, user_line
from keel._core.staging import stage
from keel._primitives import arithmetic
from keel._primitives.promotion import cast
from keel._primitives.switch import switch_p
from keel._transforms.flat import FlatFunction, flatten_arrays
from keel.lax._staging import check_agreement, check_functions, with_shared_inputs

__all__ = ["cond", "switch"]

_ABSENT: Any = object()


def _choose(name: str, index: Array, branches: dict[str, Callable[..., Any]], operands: Any, operand: Any) -> Any:
    check_functions(name, **branches)
    if operand is not _ABSENT:
        if operands:
            raise TypeError(f"{user_line()}: {name} takes its operands by position or as `operand`, not both.")
        operands = (operand,)
    if config.disable_jit and not isinstance(index, Tracer):
        return list(branches.values())[int(index)](*operands)
    leaves, tree = flatten_arrays(operands, f"The operands of {name}")
    flats = [FlatFunction(branch, tree, name) for branch in branches.values()]
    programs, captured = with_shared_inputs([stage(flat, [leaf.type for leaf in leaves], name) for flat in flats])
    roles = [f"from {role}" for role in branches]
    for n in range(1, len(flats)):
        check_agreement(
            f"the branches of {name} must return the same shapes and dtypes",
            "result",
            (roles[0], roles[n]),
            (flats[0].result_tree, flats[n].result_tree),
            (programs[0].output_types, programs[n].output_types),
        )
    return flats[0].result_tree.unflatten(switch_p.bind(index, *captured, *leaves, branches=tuple(programs)))


def cond(
    pred: ArrayLike, true_fun: Callable[..., Any], false_fun: Callable[..., Any], *operands: Any, operand: Any = _ABSENT
) -> Any:
    """`true_fun(*operands) if pred else false_fun(*operands)`. If `vmap` maps `pred`, both run."""
    condition = as_array(pred)
    if condition.shape or condition.kind == "c":
        raise TypeError(
            f"{user_line()}: cond needs one boolean or real number to decide by, but got {condition.type}. Reduce it "
            "with .any() or .all(), or choose for each element with keel.numpy.where."
        )
    index = cast(cast(condition, dtypes.BOOL), dtypes.INT32)
    return _choose("cond", index, {"false_fun": false_fun, "true_fun": true_fun}, operands, operand)


def switch(index: ArrayLike, branches: Sequence[Callable[..., Any]], *operands: Any, operand: Any = _ABSENT) -> Any:
    """`branches[index](*operands)`, with `index` clamped into range. If `vmap` maps `index`, all of them run."""
    position, named = as_array(index), {f"branch {n}": branch for n, branch in enumerate(branches)}
    if position.shape or position.kind not in "iu":
        raise TypeError(f"{user_line()}: switch needs one integer as its index, but got {position.type}.")
    if not named:
        raise ValueError(f"{user_line()}: switch needs at least one branch.")
    # It is clamped in its own dtype, since a wide integer would wrap around on its way to int32.
    last = min(len(named) - 1, dtypes.extreme(position.dtype, highest=True))
    position = arithmetic.min_p(arithmetic.max_p(position, cast(0, position.dtype)), cast(last, position.dtype))
    return _choose("switch", cast(position, dtypes.INT32), named, operands, operand)
