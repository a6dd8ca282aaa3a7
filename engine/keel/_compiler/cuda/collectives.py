"""Turns the reductions across GPUs that NCCL lacks, or defines otherwise, into reductions of integers."""

from collections.abc import Callable

import numpy as np

from keel._core import dtypes
from keel._core.dtypes import FLOAT32, FLOAT64, INT32, INT64, DType
from keel._core.loops import Axis, Buffer, Call, Const, Expr, Kernel, Load, Step, Store, dense_index
from keel._core.plans import Host
from keel._core.types import ArrayType

_EXTREMES, _SUMS = ("pmax", "pmin"), ("psum", "psum_scatter")


def for_nccl(step: Step) -> list[Step]:
    if not (isinstance(step, Call) and isinstance(step.action, Host) and step.action.primitive.exchange):
        return [step]
    name, dtype = step.action.primitive.name, step.action.results[0].dtype
    if name in _EXTREMES and dtypes.kind(dtype) == "f":
        # NCCL's max and min drop a NaN, and keel's keep it.
        floats, integers = (FLOAT64, INT64) if dtype == FLOAT64 else (FLOAT32, INT32)
        nan = Const(np.iinfo(integers).max if name == "pmax" else np.iinfo(integers).min, integers)
        return _through(
            step,
            integers,
            lambda x: x.op("ne", x).select(nan, _in_order(x.convert(floats).bitcast(integers))),
            lambda key: _in_order(key).bitcast(floats).convert(dtype),
        )
    if name in (*_EXTREMES, *_SUMS) and dtypes.kind(dtype) in "iu" and dtype.itemsize == 2:
        # NCCL has no 16-bit integers. A sum wraps around to the same bits.
        return _through(step, INT32, lambda x: x.convert(INT32), lambda x: x.convert(dtype))
    return [step]


def _in_order(bits: Expr) -> Expr:
    """From a float's bits to an integer that compares as the float does, and back. The two extremes stand for NaNs."""
    return bits.op("lt", 0).select(bits.op("xor", np.iinfo(bits.dtype).max), bits)


def _through(call: Call, dtype: DType, encode: Callable[[Expr], Expr], decode: Callable[[Expr], Expr]) -> list[Step]:
    host, (source,), (target,) = call.action, call.reads, call.writes
    assert isinstance(host, Host)
    if not target.size:
        return [call]
    operand, result = (Buffer(dtype, buffer.size, target.line) for buffer in (source, target))
    action = host._replace(
        operands=(ArrayType(host.operands[0].shape, dtype),), results=(ArrayType(host.results[0].shape, dtype),)
    )
    exchange = call._replace(action=action, reads=(operand,), writes=(result,))
    return [_mapped(encode, source, operand), exchange, _mapped(decode, result, target)]


def _mapped(function: Callable[[Expr], Expr], source: Buffer, target: Buffer) -> Kernel:
    axes = (Axis(source.size),) if source.size > 1 else ()
    index = dense_index(axes)
    return Kernel(axes, (Store(target, index, function(Load(source, index))),))
