"""`custom_jvp` and `custom_vjp`: functions that bring their own derivatives."""

from __future__ import annotations

import functools
import inspect
import types
from collections.abc import Callable, Sequence
from typing import Any

from keel._core.array import Array
from keel._core.cache import Cache
from keel._core.paths import leaf_paths
from keel._core.primitive import Tracer, user_line
from keel._core.pytree import PyTreeDef, tree_flatten, tree_map
from keel._core.types import ArrayType, as_ints
from keel._primitives.custom import Named, backward_p
from keel._primitives.rules import Tangents
from keel._transforms.custom_call import Call, StandIns
from keel._transforms.flat import check_callable, flatten_arrays, name_of
from keel._transforms.masks import kept, presence, present, spread
from keel._transforms.tangents import as_tangent, spelled_out


class _Custom:
    __slots__ = ("__dict__", "__weakref__", "jit_cache")

    def __init__(
        self, fun: Callable[..., Any], nondiff_argnums: Sequence[int] = (), nondiff_argnames: Sequence[str] = ()
    ) -> None:
        check_callable(fun, type(self).__name__)
        functools.update_wrapper(self, fun, updated=())
        self.fun, self.fixed = fun, as_ints(nondiff_argnums)
        self.jit_cache: Cache[Any] = Cache()
        """Its programs refer to it, so it would live for ever as a key in jit's table of caches."""
        try:
            self._signature: inspect.Signature | None = inspect.signature(fun)
        except (TypeError, ValueError):
            self._signature = None
        names = list(self._signature.parameters) if self._signature else []
        if unknown := set(nondiff_argnames) - set(names):
            raise ValueError(f"nondiff_argnames has {sorted(unknown)}, but {name_of(fun)} has no such parameter.")
        self.fixed += tuple(map(names.index, nondiff_argnames))

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._signature is not None:
            bound = self._signature.bind(*args, **kwargs)
            given = set(kwargs)
            bound.apply_defaults()
            args, kwargs = bound.args, {name: value for name, value in bound.kwargs.items() if name in given}
        if kwargs:
            raise TypeError(
                f"The rules of {name_of(self.fun)} take arguments by position, which {sorted(kwargs)} lack."
            )
        if not all(-len(args) <= position < len(args) for position in self.fixed):
            raise TypeError(f"{name_of(self.fun)} has nondiff_argnums={self.fixed}, but got {len(args)} arguments.")
        call = Call(self, args)
        results = call.bind(call.operands)
        assert call.result_tree is not None
        return call.result_tree.unflatten(results)

    def differentiate(self, call: Call, primals: Sequence[Array], tangents: Tangents) -> tuple[list[Array], Tangents]:
        raise NotImplementedError

    def rules(self) -> list[Any]:
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.jit_cache = Cache()

    def _undefined(self, method: str) -> AttributeError:
        return AttributeError(f"{user_line()}: {name_of(self.fun)} has no derivative yet. Give it one with .{method}.")


def _pair(returned: Any, source: str, wanted: str) -> tuple[Any, Any]:
    if not isinstance(returned, tuple | list) or len(returned) != 2:
        raise TypeError(f"{user_line()}: {source} must return a pair {wanted}, not {tree_flatten(returned)[1]}.")
    return returned[0], returned[1]


def _checked(tree: PyTreeDef, types: Sequence[ArrayType], given: Any, source: str, role: str) -> Tangents:
    """The tangents that a rule returned, flat. None stands for zeros throughout a subtree."""
    model = tree.unflatten(range(len(types)))
    leaves: list[Any] = []
    try:
        values, structure = tree_flatten(given, lambda node: node is None)
        for value, part in zip(values, structure.flatten_up_to(model), strict=True):
            if value is not None and not isinstance(part, int):
                raise ValueError
            leaves += [value] * len(tree_flatten(part)[0])
    except ValueError:
        raise TypeError(
            f"{user_line()}: {source} must return {role}s of the structure {tree}, not {tree_flatten(given)[1]}."
        ) from None
    try:
        return [
            None if x is None or t.kind not in "fc" else as_tangent(t, x, role, any_width=role == "cotangent")
            for t, x in zip(types, leaves, strict=True)
        ]
    except TypeError as error:
        wanted = ", ".join(f"{path or 'one'}: {type}" for path, type in zip(leaf_paths(model), types, strict=True))
        raise TypeError(f"{error} It comes from {source}, which must return {wanted}.") from None


class custom_jvp(_Custom):
    """A function whose derivative is given by `defjvp`. Reverse mode is derived from that, so it serves both modes.

    The arguments at `nondiff_argnums` may be any Python values. The rule gets them first.
    """

    jvp: Callable[..., Any] | None = None

    def defjvp(self, jvp: Callable[..., Any]) -> Callable[..., Any]:
        """`jvp(primals, tangents) → (result, tangent)`, where the tangent is linear in `tangents`."""
        check_callable(jvp, "defjvp")
        self.jvp = jvp
        return jvp

    def rules(self) -> list[Any]:
        return [self.jvp]

    def defjvps(self, *jvps: Callable[..., Any] | None) -> None:
        """One `(tangent, result, *primals) → its share of the tangent` for each argument, or None for no share."""
        if self.fixed:
            raise TypeError("defjvps cannot be used with nondiff_argnums. Use defjvp.")

        def jvp(primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, Any]:
            result = self(*primals)
            shares = [rule(t, result, *primals) for rule, t in zip(jvps, tangents, strict=True) if rule is not None]
            return result, tree_map(lambda first, *rest: sum(rest, first), *shares) if shares else None

        self.defjvp(jvp)

    def differentiate(self, call: Call, primals: Sequence[Array], tangents: Tangents) -> tuple[list[Array], Tangents]:
        if self.jvp is None:
            raise self._undefined("defjvp")
        source = f"the JVP rule {name_of(self.jvp)}"
        given = call.tree.unflatten(spelled_out(x.type, t) for x, t in zip(primals, tangents, strict=True))
        result, tangent = _pair(self.jvp(*call.fixed, call.tree.unflatten(primals), given), source, "(result, tangent)")
        results = call.results(result, source)
        assert call.result_tree is not None
        return results, _checked(call.result_tree, [x.type for x in results], tangent, source, "tangent")


class custom_vjp(_Custom):
    """A function whose reverse-mode derivative is given by `defvjp`.

    The arguments at `nondiff_argnums` may be any Python values. The backward rule gets them first.
    """

    fwd: Callable[..., Any] | None = None
    bwd: Callable[..., Any] | None = None

    def rules(self) -> list[Any]:
        return [self.fwd, self.bwd]

    def defvjp(self, fwd: Callable[..., Any], bwd: Callable[..., Any], *, optimize_remat: bool = False) -> None:
        """`fwd(*args) → (result, residuals)` and `bwd(residuals, cotangent) → a cotangent for each argument`.

        A cotangent of another width is converted to its argument's. `optimize_remat` is a hint that has no effect.
        """
        check_callable(fwd, "defvjp")
        check_callable(bwd, "defvjp")
        self.fwd, self.bwd = fwd, bwd

    def differentiate(self, call: Call, primals: Sequence[Array], tangents: Tangents) -> tuple[list[Array], Tangents]:
        fwd, bwd = self.fwd, self.bwd
        if fwd is None or bwd is None:
            raise self._undefined("defvjp")
        source = f"the forward rule {name_of(fwd)}"
        result, saved = _pair(fwd(*call.arguments(primals)), source, "(result, residuals)")
        results = call.results(result, source)
        residuals, residual_tree = flatten_arrays(saved, f"The residuals of {source}")
        floats, moving = [x.kind in "fc" for x in results], presence(tangents)
        argument_types, result_types = [x.type for x in primals], [x.type for x in results]
        closed_over = [*call.captured, *(x for x in tree_flatten(call.fixed)[0] if isinstance(x, Tracer))]

        def backward(values: Sequence[Array], cotangents: Tangents) -> Tangents:
            assert call.result_tree is not None
            with StandIns(closed_over, values[: len(closed_over)]) as trace:
                given = call.result_tree.unflatten(map(spelled_out, result_types, spread(floats, cotangents)))
                found = bwd(*call.fixed, residual_tree.unflatten(values[len(closed_over) :]), given)
                found = tuple(found) if isinstance(found, list) else found
                shares = _checked(call.tree, argument_types, found, f"the backward rule {name_of(bwd)}", "cotangent")
                return list(map(trace.current, kept(moving, shares)))

        moved = backward_p.bind(
            *closed_over,
            *residuals,
            *present(tangents),
            residuals=len(closed_over) + len(residuals),
            results=tuple(kept(floats, result_types)),
            rule=Named(name_of(bwd), backward),
        )
        return results, spread(floats, moved)
