"""Tracing a function as one device of many sees it: with its own shapes, and a named axis in scope."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from keel._core.array import Array
from keel._core.config import config
from keel._core.devices import Device
from keel._core.primitive import MappedAxis, Params, Primitive, Trace
from keel._transforms.jit import Jitted
from keel._transforms.signatures import Argnums, StaticArguments


class AxisScope(Trace):
    """Inside its `with` block, `eval_shape` and `make_jaxpr` accept collectives over the axis."""

    def __init__(self, axis_name: Hashable, size: int) -> None:
        super().__init__(f"the axis {axis_name!r}")
        self.named_axes = (MappedAxis(size, axis_name),)

    def process(self, primitive: Primitive, operands: Sequence[Array], params: Params) -> Any:
        return self.parent.run(primitive.bind, *operands, **params)


class JittedUnderAxis(Jitted):
    """`jit`, but the function's collectives over one axis stay in its program."""

    def __init__(
        self,
        fun: Callable[..., Any],
        axis: MappedAxis,
        static_argnums: Argnums = None,
        donate_argnums: Argnums = None,
        device: Device | None = None,
    ) -> None:
        super().__init__(fun, static_argnums, None, donate_argnums, None, device)
        self._static = StaticArguments("pmap", fun, static_argnums, None)
        self._axis, self._options = axis, self._options._replace(axis=axis)

    def _trace_for(self, args: tuple[Any, ...], kwargs: dict[str, Any], static: Any) -> Any:
        # A collective has no meaning in plain Python, so `disable_jit` does not reach in here.
        with AxisScope(self._axis.name, self._axis.size), config.overriding("disable_jit", False):
            return super()._trace_for(args, kwargs, static)
