"""The dtype, shape and parameters that every sampler takes."""

from keel import numpy as knp
from keel._core import dtypes
from keel._core.array import Array, ArrayLike
from keel._core.dtypes import DType, DTypeLike
from keel._core.types import Shape, ShapeLike, as_shape
from keel._primitives.promotion import broadcast_shapes

_KINDS = {
    "f": ("floats", "float64"),
    "fc": ("floats or complex numbers", "float64"),
    "iu": ("integers", "int64"),
    "u": ("unsigned integers", "uint64"),
}


def result_dtype(name: str, dtype: DTypeLike, kinds: str = "f") -> DType:
    """The dtype that the sampler `name` is to make, which must be of one of `kinds`."""
    described, default = _KINDS[kinds]
    wanted = dtypes.canonical(default if dtype is None else dtype)
    if dtypes.kind(wanted) not in kinds:
        raise ValueError(f"{name} makes {described}, not {wanted}. Convert its result with .astype.")
    return wanted


def result_shape(name: str, shape: ShapeLike | None, *shapes: Shape) -> Shape:
    """The shape that the sampler `name` is to make: `shape`, which parameters of `shapes` must fit, or else theirs."""
    if shape is None:
        return broadcast_shapes(*shapes)
    wanted = as_shape(shape)
    for given in filter(None, shapes):
        pairs = zip(reversed(given), reversed(wanted), strict=False)
        if len(given) > len(wanted) or any(size not in (1, full) for size, full in pairs):
            raise ValueError(
                f"{name} cannot broadcast a parameter of shape {given} to the result's shape {wanted}. "
                "`shape` is that of the whole result, so it must end with the axes of the parameters."
            )
    return wanted


def parameters(name: str, shape: ShapeLike | None, dtype: DType, *values: ArrayLike) -> tuple[Shape, list[Array]]:
    """The result's shape, and the parameters in `dtype`. They are not broadcast: work on a scalar stays cheap."""
    arrays = [knp.asarray(value, dtype) for value in values]
    return result_shape(name, shape, *(x.shape for x in arrays)), arrays


def is_precise(name: str, mode: str | None) -> bool:
    """Whether `mode` asks for a second draw for each value, which resolves chances too small for one."""
    if mode not in (None, "low", "high"):
        raise ValueError(f'The mode of {name} is "low" or "high", but got {mode!r}.')
    return mode == "high"
