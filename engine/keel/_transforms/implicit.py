"""Custom derivatives in handier forms: of a function that returns its own rule, and of the root of an equation."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from keel._core.array import as_array
from keel._core.program import interpret
from keel._core.pytree import tree_flatten, tree_leaves, tree_map
from keel._primitives.elementwise import stop_gradient_p
from keel._transforms.autodiff import Applied, jvp, linearize
from keel._transforms.closures import closure_convert
from keel._transforms.custom import custom_jvp, custom_vjp
from keel._transforms.flat import check_callable, without_float0
from keel._transforms.shapes import trace_function
from keel._transforms.tangents import spelled_out


def custom_gradient(fun: Callable[..., Any]) -> Callable[..., Any]:
    """`fun` returns (result, rule), where the closure `rule(cotangent)` gives the arguments' cotangents."""
    check_callable(fun, "custom_gradient")
    custom = custom_vjp(functools.wraps(fun, updated=())(lambda *args: fun(*args)[0]))

    def forward(*args: Any) -> tuple[Any, Any]:
        result, rule = fun(*args)
        like = without_float0(tree_map(lambda y: spelled_out(as_array(y).type, None), result))
        program, captured, tree = trace_function(rule, (like,), "the rule of custom_gradient")

        def backward(values: Any, cotangent: Any) -> Any:
            shares = tree.unflatten(interpret(program, [*values, *tree_leaves(without_float0(cotangent))]))
            whole = tree_flatten(shares)[1] == tree_flatten(args[0])[1] or not isinstance(shares, tuple | list)
            return (shares,) if len(args) == 1 and whole else shares

        return result, Applied(captured, backward)

    custom.defvjp(forward, lambda backward, cotangent: backward(cotangent))
    return custom


def custom_root(
    f: Callable[[Any], Any],
    initial_guess: Any,
    solve: Callable[..., Any],
    tangent_solve: Callable[..., Any],
    has_aux: bool = False,
) -> Any:
    """The x of `solve(f, initial_guess)`, at which f(x) = 0, differentiated in what `f` closes over and not in `solve`.

    dx = −(∂f/∂x)⁻¹ ∂f/∂θ dθ, where `tangent_solve(g, y)` finds the z for which the linear g(z) is y. With `has_aux`,
    `solve` returns (x, aux).
    """
    for function in (f, solve, tangent_solve):
        check_callable(function, "custom_root")
    search, inputs = closure_convert(lambda guess: solve(f, guess), initial_guess)
    found = search(*tree_map(lambda x: stop_gradient_p(as_array(x)), [initial_guess, *inputs]))
    solution, aux = found if has_aux else (found, None)
    residual, parameters = closure_convert(f, solution)

    def shift(x: Any, at: list[Any], change: list[Any]) -> Any:
        imbalance = jvp(functools.partial(residual, x), at, change)[1]
        return tree_map(operator.neg, tangent_solve(linearize(lambda z: residual(z, *at), x)[1], imbalance))

    moved, helpers = closure_convert(shift, solution, parameters, parameters)
    root = custom_jvp(lambda x, at, helpers: x)

    @root.defjvp
    def rule(primals: Any, tangents: Any) -> tuple[Any, Any]:
        x = root(*primals)
        return x, moved(x, primals[1], tangents[1], *primals[2])

    solution = root(solution, parameters, helpers)
    return (solution, aux) if has_aux else solution
