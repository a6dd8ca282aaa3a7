"""Loops that compile as loops: the body is traced once, however often it runs."""

import builtins
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import keel
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.config import config
from keel._core.keys import hidden_axes
from keel._core.paths import leaf_paths
from keel._core.primitive import Tracer, user_line
from keel._core.program import Program
from keel._core.pytree import PyTreeDef, tree_flatten, tree_map
from keel._core.staging import stage
from keel._core.types import ArrayType
from keel._primitives.elementwise import convert
from keel._primitives.promotion import promote
from keel._primitives.scan import scan_p
from keel._primitives.while_loop import while_p
from keel._transforms.batching import vmap
from keel._transforms.flat import flatten_arrays
from keel._transforms.implicit import custom_root
from keel.lax._staging import check_agreement, check_functions, with_shared_inputs

__all__ = ["custom_root", "fori_loop", "map", "scan", "while_loop"]


class _Body(NamedTuple):
    program: Program
    captured: list[Array]
    first: list[Array]
    """The leaves of the first carry, in the dtypes that the loop carries."""
    carry_tree: PyTreeDef
    row_tree: PyTreeDef


def _trace_body(name: str, step: Callable[..., tuple[Any, Any]], init: Any, rows: Sequence[ArrayType]) -> _Body:
    """Trace `step(carry, *rows) → (carry, row)`. A carry that starts as a Python scalar takes the body's dtype."""
    first, tree = flatten_arrays(init, f"The carry of {name}")
    found: list[PyTreeDef] = []

    def flat(*leaves: Array) -> list[Array]:
        returned = step(tree.unflatten(leaves[: len(first)]), *leaves[len(first) :])
        (carry, carry_tree), (row, row_tree) = (flatten_arrays(part, f"The results of {name}") for part in returned)
        found[:] = carry_tree, row_tree
        return carry + row

    def widened(start: Array, after: ArrayType) -> Array:
        dtype, weak = dtypes.promote((start.dtype, start.weak_type), (after.dtype, after.weak))
        return convert(start, dtype, weak=weak) if start.weak_type else start

    while True:
        program, captured = stage(flat, [*(leaf.type for leaf in first), *rows], name)
        before, after = [leaf.type for leaf in first], program.output_types[: found[0].num_leaves]
        if found[0] == tree:
            first = list(builtins.map(widened, first, after))
        if before == [leaf.type for leaf in first]:
            break
    trees, skipped = (tree, found[0]), 0
    if name == "fori_loop":  # Its counter is no part of what the user carries.
        trees, skipped = (tree.children()[1], found[0].children()[1]), 1
    rule = f"the carry of {name} must keep its shapes and dtypes"
    check_agreement(rule, "carry", ("before a pass", "after it"), trees, (before[skipped:], after[skipped:]))
    return _Body(program, captured, first, tree, found[1])


def _length(name: str, xs: Any, sequences: Sequence[Array], length: int | None) -> int:
    lengths = {} if length is None else {operator.index(length): "`length`"}
    for n, (sequence, hidden) in enumerate(zip(sequences, hidden_axes(xs), strict=True)):
        if sequence.ndim == hidden:
            raise ValueError(
                f"{user_line()}: {name} runs along the first axis of each array, but xs{leaf_paths(xs)[n]} is a "
                "scalar. Close over what is the same in every pass."
            )
        if len(sequence) not in lengths:
            lengths[len(sequence)] = f"xs{leaf_paths(xs)[n]}"
    if len(lengths) != 1 or min(lengths) < 0:
        found = " and ".join(f"{count} ({where})" for count, where in lengths.items()) or "none"
        raise ValueError(
            f"{user_line()}: {name} needs one number of passes, but got {found}. "
            "Give it arrays whose first axes are equal, or xs=None and `length`."
        )
    return next(iter(lengths))


def _scan(name: str, f: Callable[..., Any], init: Any, xs: Any, length: int | None, reverse: bool) -> tuple[Any, Any]:
    sequences, tree = flatten_arrays(xs, f"The sequences of {name}")
    count = _length(name, xs, sequences, length)

    def step(carry: Any, *rows: Array) -> tuple[Any, Any]:
        result = f(carry, tree.unflatten(rows))
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise TypeError(
                f"{user_line()}: the body of scan must return a pair (carry, y), but returned "
                f"{tree_flatten(result)[1]}. Return (carry, None) if there is nothing to stack."
            )
        return result[0], result[1]

    if config.disable_jit and count:
        ys = [None] * count
        for n in range(count)[:: -1 if reverse else 1]:
            init, ys[n] = step(init, *(sequence[n] for sequence in sequences))
        return init, tree_map(lambda *rows: keel.numpy.stack(rows), *ys)
    body = _trace_body(name, step, init, [x.type.with_shape(x.shape[1:]) for x in sequences])
    shared, carried = len(body.captured), len(body.first)
    operands = (*body.captured, *body.first, *sequences)
    results = scan_p.bind(*operands, body=body.program, length=count, reverse=reverse, shared=shared, carried=carried)
    return body.carry_tree.unflatten(results[:carried]), body.row_tree.unflatten(results[carried:])


def scan(
    f: Callable[[Any, Any], tuple[Any, Any]],
    init: Any,
    xs: Any = None,
    length: int | None = None,
    reverse: bool = False,
    unroll: int | bool = 1,
) -> tuple[Any, Any]:
    """Run `carry, y = f(carry, x)` for each row `x` of `xs`, and return the last carry and the stack of each `y`.

    Each may be a pytree. `unroll` is a hint that has no effect.
    """
    check_functions("scan", f=f)
    return _scan("scan", f, init, xs, length, bool(reverse))


def _while(name: str, cond_fun: Callable[[Any], Any], body_fun: Callable[[Any], Any], init_val: Any) -> Any:
    # Python runs the passes for as long as it can read the test.
    while config.disable_jit and not isinstance(goes_on := cond_fun(init_val), Tracer):
        if not goes_on:
            return init_val
        init_val = body_fun(init_val)
    body = _trace_body(name, lambda carry: (body_fun(carry), None), init_val, [])

    def test(*leaves: Array) -> list[Array]:
        answer = cond_fun(body.carry_tree.unflatten(leaves))
        flags, tree = flatten_arrays(answer, "The results of cond_fun")
        if tree.structure is not None or not flags[0].type.matches(ArrayType((), dtypes.BOOL)):
            raise TypeError(
                f"{user_line()}: cond_fun must return one boolean, but returned "
                f"{tree if tree.structure else flags[0].type}. Compare it, or reduce it with .any() or .all()."
            )
        return flags

    staged = [stage(test, [leaf.type for leaf in body.first], name), (body.program, body.captured)]
    (decide, advance), shared = with_shared_inputs(staged)
    return body.carry_tree.unflatten(while_p.bind(*shared, *body.first, test=decide, body=advance, shared=len(shared)))


def while_loop(cond_fun: Callable[[Any], Any], body_fun: Callable[[Any], Any], init_val: Any) -> Any:
    """Run `value = body_fun(value)` as long as `cond_fun(value)`. It differentiates in forward mode only."""
    check_functions("while_loop", cond_fun=cond_fun, body_fun=body_fun)
    return _while("while_loop", cond_fun, body_fun, init_val)


def fori_loop(
    lower: ArrayLike,
    upper: ArrayLike,
    body_fun: Callable[[Any, Any], Any],
    init_val: Any,
    *,
    unroll: int | bool | None = None,
) -> Any:
    """Run `value = body_fun(i, value)` for i in range(lower, upper). Reverse mode needs bounds that are not traced."""
    check_functions("fori_loop", body_fun=body_fun)
    bounds = [as_array(lower), as_array(upper)]
    if any(bound.shape or bound.kind not in "iu" for bound in bounds):
        found = " and ".join(str(bound.type) for bound in bounds)
        raise TypeError(f"{user_line()}: the bounds of fori_loop must be integer scalars, but are {found}.")
    start, stop = promote(lower, upper)

    def step(carry: tuple[Array, Any]) -> tuple[Array, Any]:
        value = body_fun(*carry)
        return carry[0] + 1, value

    first = start, init_val
    if any(isinstance(bound, Tracer) for bound in bounds):
        return _while("fori_loop", lambda carry: carry[0] < stop, step, first)[1]
    count = max(int(bounds[1]) - int(bounds[0]), 0)
    return _scan("fori_loop", lambda carry, _: (step(carry), None), first, None, count, False)[0][1]


def map(f: Callable[[Any], Any], xs: Any, *, batch_size: int | None = None) -> Any:
    """`f` of each row of `xs`, stacked. Unlike `vmap` it takes one row, or one batch of rows, at a time."""
    check_functions("map", f=f)
    if batch_size is None:
        return _scan("map", lambda _, x: (None, f(x)), None, xs, None, False)[1]
    if operator.index(batch_size) < 0:
        raise ValueError(f"{user_line()}: batch_size cannot be negative, but is {batch_size}.")
    sequences, tree = flatten_arrays(xs, "The sequences of map")
    count = _length("map", xs, sequences, None)
    if not 0 < batch_size < count:
        return vmap(f)(xs)
    batches, whole = count // batch_size, count - count % batch_size
    stacks = map(vmap(f), tree.unflatten(x[:whole].reshape(batches, batch_size, *x.shape[1:]) for x in sequences))
    results = tree_map(lambda y: y.reshape(whole, *y.shape[2:]), stacks)
    if whole == count:
        return results
    rest = vmap(f)(tree.unflatten(x[whole:] for x in sequences))
    return tree_map(lambda *parts: keel.numpy.concatenate(parts), results, rest)
