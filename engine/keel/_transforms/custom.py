"""`custom_jvp` and `custom_vjp`: functions that bring their own derivatives."""

from __future__ import annotations

import functools
import inspect
import types
from collections.abc import Callable, Sequence
from typing import Any

from keel import errors
from keel._core.array import Array
from keel._core.paths import leaf_paths
from keel._core.primitive import Params, Primitive, Trace, Tracer, current_trace, user_line
from keel._core.pytree import PyTreeDef, tree_flatten, tree_map
from keel._core.staging import stage
from keel._core.types import ArrayType, as_ints
from keel._primitives.custom import Named, backward_p, custom_p
from keel._primitives.rules import Tangents
from keel._transforms.flat import check_callable, flatten_arrays, name_of
from keel._transforms.forward import JVPTrace
from keel._transforms.masks import kept, merge, partition, presence, present, spread
from keel._transforms.partial import PartialTrace
from keel._transforms.tangents import as_tangent, spelled_out


class _StandIns(Trace):
    """A rule runs long after it was written. This gives it the present values of the tracers that it closed over."""

    def __init__(self, originals: Sequence[Array], values: Sequence[Array]) -> None:
        super().__init__("a custom rule")
        self._values = {id(x): value for x, value in zip(originals, values, strict=True) if isinstance(x, Tracer)}
        self.revived = frozenset(self._values)

    @property
    def has_values(self) -> bool:
        return not self._values and self.parent.has_values

    def current(self, x: Any) -> Any:
        return self._values.get(id(x), x)

    def process(self, primitive: Primitive, operands: Sequence[Array], params: Params) -> Any:
        return self.parent.run(primitive.bind, *map(self.current, operands), **params)


def _closure_error(name: str) -> TypeError:
    return TypeError(
        f"{user_line()}: {name} is differentiated with respect to a value that it closes over, or takes in "
        "nondiff_argnums, and its rule says nothing of that value. Make it an ordinary argument, or wrap it in "
        "keel.lax.stop_gradient."
    )


class _Call:
    """One call of a function with a custom derivative, on flat arrays."""

    result_tree: PyTreeDef | None = None
    result_types: Sequence[ArrayType] | None = None
    captured: Sequence[Array] = ()

    def __init__(self, owner: _Custom, args: Sequence[Any]) -> None:
        self.owner, self.name = owner, name_of(owner.fun)
        self.is_fixed = [position in {n % len(args) for n in owner.fixed} for position in range(len(args))]
        moving, self.fixed = partition(self.is_fixed, args)
        self.operands, self.tree = flatten_arrays(tuple(moving), f"The arguments of {self.name}")

    def arguments(self, leaves: Sequence[Array]) -> list[Any]:
        return merge(self.is_fixed, self.tree.unflatten(leaves), self.fixed)

    def results(self, returned: Any, source: str) -> list[Array]:
        """The leaves of what the function or a rule returned. All must agree with the first."""
        leaves, tree = flatten_arrays(returned, f"The results of {source}")
        found = [leaf.type for leaf in leaves]
        if self.result_types is None:
            self.result_tree, self.result_types = tree, found
        elif tree != self.result_tree or not all(map(ArrayType.matches, found, self.result_types)):
            assert self.result_tree is not None
            ours, theirs = self.result_tree.unflatten(map(str, self.result_types)), tree.unflatten(map(str, found))
            raise TypeError(f"{user_line()}: {source} must give the result of {self.name}, {ours}, but gives {theirs}.")
        return leaves

    def function(self, *leaves: Array) -> list[Array]:
        return self.results(self.owner.fun(*self.arguments(leaves)), self.name)

    def rule(self, primals: Sequence[Array], tangents: Tangents) -> tuple[list[Array], Tangents]:
        count = len(self.captured)
        if any(presence(tangents[:count])):
            raise _closure_error(self.name)
        with _StandIns(self.captured, primals[:count]) as trace:
            results, moved = self.owner.differentiate(self, primals[count:], tangents[count:])
            return list(map(trace.current, results)), moved

    def bind(self, operands: Sequence[Array]) -> list[Array]:
        trace = current_trace()
        if not trace.has_values:
            program, self.captured = stage(self.function, [operand.type for operand in operands], self.name)
            rule = Named(f"{self.name}'s", self.rule)
            return list(custom_p.bind(*self.captured, *operands, program=program, name=self.name, rule=rule))
        # With values at hand nothing is traced, so the function and its rule may branch on them in Python.
        if isinstance(trace, JVPTrace):
            return self._differentiate(trace, operands)
        if isinstance(trace, _StandIns) or (isinstance(trace, PartialTrace) and not any(map(trace.owns, operands))):
            return list(trace.parent.run(self.bind, operands))
        return self.function(*operands)

    def _differentiate(self, trace: JVPTrace, operands: Sequence[Array]) -> list[Array]:
        primals, tangents = trace.unpack(operands)
        try:
            if not any(presence(tangents)):
                return list(trace.parent.run(self.bind, primals))
            return list(map(trace.pack, *trace.parent.run(self.rule, primals, tangents)))
        except errors.UnexpectedTracerError as error:
            if getattr(error, "owner", None) is trace:
                raise _closure_error(self.name) from None
            raise


class _Custom:
    def __init__(
        self, fun: Callable[..., Any], nondiff_argnums: Sequence[int] = (), nondiff_argnames: Sequence[str] = ()
    ) -> None:
        check_callable(fun, type(self).__name__)
        functools.update_wrapper(self, fun, updated=())
        self.fun, self.fixed = fun, as_ints(nondiff_argnums)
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
        call = _Call(self, args)
        results = call.bind(call.operands)
        assert call.result_tree is not None
        return call.result_tree.unflatten(results)

    def differentiate(self, call: _Call, primals: Sequence[Array], tangents: Tangents) -> tuple[list[Array], Tangents]:
        raise NotImplementedError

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
            None if x is None or t.kind not in "fc" else as_tangent(t, x, role)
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

    def defjvps(self, *jvps: Callable[..., Any] | None) -> None:
        """One `(tangent, result, *primals) → its share of the tangent` for each argument, or None for no share."""
        if self.fixed:
            raise TypeError("defjvps cannot be used with nondiff_argnums. Use defjvp.")

        def jvp(primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, Any]:
            result = self(*primals)
            shares = [rule(t, result, *primals) for rule, t in zip(jvps, tangents, strict=True) if rule is not None]
            return result, tree_map(lambda first, *rest: sum(rest, first), *shares) if shares else None

        self.defjvp(jvp)

    def differentiate(self, call: _Call, primals: Sequence[Array], tangents: Tangents) -> tuple[list[Array], Tangents]:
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

    def defvjp(self, fwd: Callable[..., Any], bwd: Callable[..., Any]) -> None:
        """`fwd(*args) → (result, residuals)` and `bwd(residuals, cotangent) → a cotangent for each argument`."""
        check_callable(fwd, "defvjp")
        check_callable(bwd, "defvjp")
        self.fwd, self.bwd = fwd, bwd

    def differentiate(self, call: _Call, primals: Sequence[Array], tangents: Tangents) -> tuple[list[Array], Tangents]:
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
            with _StandIns(closed_over, values[: len(closed_over)]) as trace:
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
