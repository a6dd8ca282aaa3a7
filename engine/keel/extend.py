"""Adding a primitive of one's own. Its rules have the signatures that JAX's have, and are set by its methods."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from keel._core import dlpack
from keel._core import primitive as core
from keel._core.array import Array, as_array, type_of
from keel._core.devices import CPU, with_default
from keel._core.dtypes import NDArray, canonical
from keel._core.primitive import user_line
from keel._core.types import ArrayType, ShapeDtypeStruct
from keel._cuda import runtime
from keel._primitives.rules import BatchAxes, MaybeLinear, Tangents, batch_size, inserted
from keel._transforms.tangents import as_tangent, spelled_out

__all__ = ["Primitive", "UndefinedPrimal", "is_undefined_primal"]

F = TypeVar("F", bound=Callable[..., Any])
_PLATFORMS = ("cpu", "gpu")


class UndefinedPrimal(NamedTuple):
    """What a transpose rule gets in place of an operand that the primitive is linear in."""

    aval: ShapeDtypeStruct


def is_undefined_primal(x: object) -> bool:
    return isinstance(x, UndefinedPrimal)


def _spec(type: ArrayType) -> ShapeDtypeStruct:
    return ShapeDtypeStruct(type.shape, type.dtype, weak_type=type.weak)


class Primitive:
    """An operation that keel knows only by the rules that it is given. A rule is asked for when it is first needed.

    Each `def_` method serves as a decorator. Every rule gets the parameters of `bind` as keywords. With
    `multiple_results`, rules take and return a list in place of each single result.
    """

    def __init__(self, name: str, *, multiple_results: bool = False) -> None:
        self.name = name
        self._rules: dict[str, Callable[..., Any]] = {}
        self._core = core.Primitive(
            name,
            infer=self._infer,
            evaluate=self._evaluate,
            jvp=self._jvp,
            transpose=self._transpose,
            batch=self._batch,
            multiple_results=multiple_results,
            built_in=False,
        )

    def __repr__(self) -> str:
        return self.name

    def bind(self, *operands: Any, **params: Hashable) -> Any:
        """Apply it. The parameters are Python values that are fixed when a program is traced."""
        try:
            hash(tuple(params.values()))
        except TypeError as error:
            raise TypeError(
                f"{user_line()}: the parameters of {self} must be hashable ({error}). Pass arrays by position, and "
                "tuples for lists."
            ) from None
        return self._core.bind(*map(as_array, operands), **params)

    def def_abstract_eval(self, rule: F) -> F:
        """`rule(*specs)` gives a `ShapeDtypeStruct` for the result from those of the operands."""
        return self._define("def_abstract_eval", rule)

    def def_kernel(self, kernel: F, platform: str = "cpu") -> F:
        """`kernel(*arrays)` computes the result from the device's own arrays: NumPy's on the CPU, CuPy's on a GPU.

        It must not write to them. Compiled code leaves its native call to run it, unless there is a lowering. With
        neither a lowering nor a kernel of its own, a GPU sends the operands to the CPU's kernel.
        """
        if platform not in _PLATFORMS:
            raise ValueError(f"A kernel is for one of the platforms {', '.join(_PLATFORMS)}, not {platform!r}.")
        self._define(f"def_kernel(…, {platform!r})", kernel)
        if platform != CPU.platform:
            self._core.gpu_kernel = self._launch
        return kernel

    def def_impl(self, kernel: F) -> F:
        """The kernel for the CPU."""
        return self.def_kernel(kernel)

    def def_lowering(self, rule: F) -> F:
        """`rule(*arrays)` gives the result in terms of keel's functions. It fuses, and serves every device."""
        self._core.expand = lambda *operands, **params: self._arrays(rule(*operands, **params))
        return rule

    def def_jvp(self, rule: F) -> F:
        """`rule(primals, tangents)` gives (result, tangent). Tangents that are zero arrive as arrays of zeros."""
        return self._define("def_jvp", rule)

    def def_transpose(self, rule: F) -> F:
        """`rule(cotangent, *operands)` gives a cotangent or None for each operand. See `UndefinedPrimal`.

        Reverse mode needs it if a JVP rule applies this primitive to tangents.
        """
        return self._define("def_transpose", rule)

    def def_batching(self, rule: F) -> F:
        """`rule(operands, axes)` gives (result, axis) for all examples at once. An axis of None is not mapped."""
        return self._define("def_batching", rule)

    def _define(self, method: str, rule: F) -> F:
        if not callable(rule):
            raise TypeError(f"{method} takes a function, but got a {type(rule).__name__}.")
        self._rules[method] = rule
        return rule

    def _rule(self, method: str, needed_by: str) -> Callable[..., Any]:
        if method not in self._rules:
            raise NotImplementedError(f"{user_line()}: {needed_by} needs a rule for {self}. Give it one with {method}.")
        return self._rules[method]

    def _arrays(self, results: Any) -> Any:
        return self._core.unlisted(list(map(as_array, self._core.listed(results))))

    def _infer(self, *types: ArrayType, **params: Any) -> Any:
        specs = self._rule("def_abstract_eval", "every use")(*map(_spec, types), **params)
        return self._core.unlisted(list(map(type_of, self._core.listed(specs))))

    def _evaluate(self, *data: NDArray, **params: Any) -> Any:
        method = f"def_kernel(…, {CPU.platform!r})"
        types = self._core.listed(self._infer(*(ArrayType(x.shape, x.dtype) for x in data), **params))
        if method not in self._rules and self._core.expand is not None:
            results = with_default(CPU, core.EAGER.run, self._core.expand, *map(as_array, data), **params)
        else:
            views = [np.broadcast_to(x, x.shape) for x in data]  # These cannot be written to.
            results = with_default(CPU, self._rule(method, "running on the CPU"), *views, **params)
        # Copies, since the kernel may write to its own arrays again. NumPy tends to give 64 bits for 32.
        found = list(map(np.array, self._core.listed(results)))
        return self._core.unlisted(self._narrowed(found, types))

    def _narrowed(self, found: list[Any], types: Sequence[ArrayType]) -> list[Any]:
        if len(found) != len(types):
            raise RuntimeError(f"{self} computed {len(found)} results, but its type rule says {len(types)}.")
        pairs = zip(found, types, strict=True)
        return [x.astype(t.dtype) if x.dtype != t.dtype == canonical(x.dtype) else x for x, t in pairs]

    def _launch(
        self, gpu: runtime.Gpu, memories: Sequence[runtime.Memory], types: Sequence[ArrayType], params: core.Params
    ) -> list[runtime.Memory]:
        expected = self._core.listed(self._infer(*types, **params))
        with gpu.context.card.current():
            found = self._rules["def_kernel(…, 'gpu')"](*map(gpu.as_cupy, memories, types), **params)
            if strays := [x for x in self._core.listed(found) if not dlpack.is_on_a_gpu(x)]:
                raise TypeError(f"The GPU kernel of {self} must give CuPy arrays, not a {type(strays[0]).__name__}.")
            # Copies, since the kernel may write to its own arrays again.
            results = [runtime.borrow(x, True) for x in self._narrowed(self._core.listed(found), expected)]
        for (memory, given), due in zip(results, expected, strict=True):
            if not given.matches(due) or memory.gpu is not gpu:
                raise RuntimeError(
                    f"{self} computed {given} on GPU {memory.gpu.id}, but its type rule says {due} on GPU {gpu.id}."
                )
        return [memory for memory, _ in results]

    def _checked(self, rule: str, results: Any, expected: Sequence[ArrayType]) -> list[Array]:
        found = self._core.listed(self._arrays(results))
        if len(found) != len(expected) or not all(x.type.matches(t) for x, t in zip(found, expected, strict=True)):
            ours, theirs = ", ".join(str(x.type) for x in found), ", ".join(map(str, expected))
            raise TypeError(f"{user_line()}: the {rule} rule of {self} gave {ours}, where {theirs} is due.")
        return found

    def _jvp(self, p: core.Primitive, primals: Sequence[Array], tangents: Tangents, **params: Any) -> Any:
        types = [primal.type for primal in primals]
        given = tuple(map(spelled_out, types, tangents))
        results, moved = self._rule("def_jvp", "differentiation")(tuple(primals), given, **params)
        results = self._checked("JVP", results, p.listed(p.infer(*types, **params)))
        moved = [
            None if t is None or y.kind not in "fc" else as_tangent(y.type, t, "tangent")
            for y, t in zip(results, p.listed(moved), strict=True)
        ]
        return p.unlisted(results), p.unlisted(moved)

    def _transpose(self, cotangent: Any, *operands: MaybeLinear, **params: Any) -> Tangents:
        p = self._core
        types = p.listed(p.infer(*(x if isinstance(x, ArrayType) else x.type for x in operands), **params))
        given = [UndefinedPrimal(_spec(x)) if isinstance(x, ArrayType) else x for x in operands]
        cotangent = p.unlisted(list(map(spelled_out, types, p.listed(cotangent))))
        shares = self._rule("def_transpose", "reverse mode")(cotangent, *given, **params)
        if not isinstance(shares, tuple | list) or len(shares) != len(operands):
            raise TypeError(f"{user_line()}: the transpose rule of {self} must give a list of {len(operands)} items.")
        return [
            as_tangent(x, share, "cotangent") if isinstance(x, ArrayType) and share is not None else None
            for x, share in zip(operands, shares, strict=True)
        ]

    def _batch(self, p: core.Primitive, operands: Sequence[Array], axes: BatchAxes, **params: Any) -> Any:
        results, found = self._rule("def_batching", "vmap")(tuple(operands), tuple(axes), **params)
        each = [
            x.type if at is None else x.type.with_shape(x.shape[:at] + x.shape[at + 1 :])
            for x, at in zip(operands, axes, strict=True)
        ]
        types, size = p.listed(p.infer(*each, **params)), batch_size(operands, axes)
        found = [None if at is None else at % (t.ndim + 1) for t, at in zip(types, p.listed(found), strict=True)]
        expected = [
            t if at is None else t.with_shape(inserted(t.shape, at, size)) for t, at in zip(types, found, strict=True)
        ]
        return p.unlisted(self._checked("batching", results, expected)), p.unlisted(found)
