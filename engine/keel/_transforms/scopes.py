"""Blocks that change how the operations inside them are traced, and JAX's hints, which have nothing to change."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from keel._core.array import Array
from keel._core.config import config
from keel._core.devices import Device, devices
from keel._core.primitive import EAGER, Params, Primitive, Trace, Tracer
from keel._core.program import axis_names_in, programs_in

__all__ = ["default_device", "default_matmul_precision", "ensure_compile_time_eval", "named_call", "named_scope"]


class _Folding(Trace):
    def process(self, primitive: Primitive, operands: Sequence[Array], params: Params) -> Any:
        effects = primitive.has_effects or any(program.has_effects for program in programs_in(params))
        later = effects or axis_names_in(params) or any(isinstance(x, Tracer) for x in operands)
        return (self.parent if later else EAGER).run(primitive.bind, *operands, **params)


@contextlib.contextmanager
def ensure_compile_time_eval() -> Iterator[None]:
    """Inside the block, what does not depend on a traced value is computed at once, so Python can branch on it."""
    with _Folding("ensure_compile_time_eval"):
        yield


@contextlib.contextmanager
def named_scope(name: str) -> Iterator[None]:
    """A label for a block or a function. Profiles do not show it: they name each kernel by its source line."""
    if not isinstance(name, str):
        raise TypeError(f"named_scope takes a string, but got a {type(name).__name__}.")
    yield


def named_call(fun: Callable[..., Any], *, name: str | None = None) -> Callable[..., Any]:
    """`fun` under another name, which errors, logs and listings of `jit` then use."""

    @functools.wraps(fun, updated=())
    def named(*args: Any, **kwargs: Any) -> Any:
        return fun(*args, **kwargs)

    named.__name__ = name or named.__name__
    return named


@contextlib.contextmanager
def default_device(new_val: Device | str | None) -> Iterator[None]:
    """Inside the block, make arrays on this device or platform, and run there what is not committed elsewhere."""
    if not isinstance(new_val, Device):
        devices(new_val)
    with config.overriding("default_device", new_val):
        yield


@contextlib.contextmanager
def default_matmul_precision(new_val: str | None) -> Iterator[None]:
    """Inside the block, "tensorfloat32" lets a GPU use TF32 for products of float32. The CPU keeps full precision."""
    with config.overriding("default_matmul_precision", new_val):
        yield
