"""Reductions over segments, under the names of `jax.ops`."""

from collections.abc import Callable

from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array
from keel._core.types import ArrayType
from keel._primitives import views
from keel._primitives.bounds import ModeLike
from keel.numpy._arguments import as_size, known, without_size

__all__ = ["segment_max", "segment_min", "segment_prod", "segment_sum"]


def _over_segments(name: str, update: str, identity: Callable[[dtypes.DType], float]) -> Callable[..., Array]:
    def function(
        data: ArrayLike,
        segment_ids: ArrayLike,
        num_segments: int | None = None,
        indices_are_sorted: bool = False,
        unique_indices: bool = False,
        bucket_size: int | None = None,
        mode: ModeLike = None,
    ) -> Array:
        x, ids = as_array(data), as_array(segment_ids)
        if ids.kind not in "iu":
            raise TypeError(f"{name} needs integers for segment_ids, but got {ids.dtype}.")
        if num_segments is None:
            num_segments = int(known(ids, without_size(name, "num_segments")).max(initial=0)) + bool(ids.size)
        dtype = dtypes.default_int() if x.kind == "b" and update in ("add", "multiply") else x.dtype
        start = views.full(ArrayType((as_size(num_segments), *x.shape[ids.ndim :]), dtype), identity(dtype))
        result: Array = getattr(start.at[ids], update)(x, mode=mode, wrap_negative_indices=False)
        return result

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"""Row i is the {name.removeprefix("segment_")} of the rows of `data` whose segment id is i.

    An id that is negative or too large is left out, unless `mode` is "clip". `jit` and `vmap` need `num_segments`.
    """
    return function


segment_sum = _over_segments("segment_sum", "add", lambda _: 0)
segment_prod = _over_segments("segment_prod", "multiply", lambda _: 1)
segment_max = _over_segments("segment_max", "max", lambda dtype: dtypes.extreme(dtype, highest=False))
segment_min = _over_segments("segment_min", "min", lambda dtype: dtypes.extreme(dtype, highest=True))
