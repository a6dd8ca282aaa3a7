"""`psum` of several arrays at once. Compiled, the small ones share an exchange.

What shares is fixed by the user's call and not by a pass, so it is the same in every process, whatever else differs
between their programs.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from keel._core.array import Array
from keel._core.primitive import MappedAxis, Primitive
from keel._core.types import ArrayType
from keel._primitives import views
from keel._primitives.assembly import concatenate_p
from keel._primitives.collectives import psum_p
from keel._primitives.rules import BatchAxes, MaybeLinear, Tangents
from keel._transforms.partial import PartialTrace

_ALONE_FROM = 1 << 18
"""Copying an array of this many bytes in and out takes as long as an exchange of its own."""


def psum_each(xs: Sequence[Any], axis_name: Hashable) -> list[Any]:
    """The sum of each array. A None stays None."""
    present = [x for x in xs if x is not None]
    if len(present) > 1:
        totals = iter(joint_psum_p.bind(*present, axis_name=axis_name))
    else:
        totals = (psum_p(x, axis_name=axis_name) for x in present)
    return [None if x is None else next(totals) for x in xs]


def _expand(*xs: Array, axis_name: Hashable) -> list[Array]:
    buckets: defaultdict[Hashable, list[int]] = defaultdict(list)
    for n, x in enumerate(xs):
        buckets[x.dtype, n if x.nbytes >= _ALONE_FROM else None].append(n)
    totals = list(xs)
    for bucket in buckets.values():
        if len(bucket) == 1:  # Flattening an argument would copy it.
            totals[bucket[0]] = psum_p(xs[bucket[0]], axis_name=axis_name)
            continue
        pieces = [views.reshape(xs[n], (xs[n].size,)) for n in bucket]
        joined, start = psum_p(concatenate_p(*pieces, axis=0), axis_name=axis_name), 0
        for n in bucket:
            totals[n] = views.reshape(views.slice_along(joined, 0, start, start := start + xs[n].size), xs[n].shape)
    return totals


def _batch(axis: MappedAxis, xs: Sequence[Array], at: BatchAxes, *, axis_name: Hashable) -> Any:
    if axis.name != axis_name:
        return psum_each(xs, axis_name), at
    totals = [psum_p.batch(axis, [x], [position], axis_name=axis_name)[0] for x, position in zip(xs, at, strict=True)]
    return totals, [None] * len(xs)


def _jvp(_: Primitive, primals: Sequence[Array], tangents: Tangents, *, axis_name: Hashable) -> Any:
    return psum_each(primals, axis_name), psum_each(tangents, axis_name)


def _transpose(cts: Tangents, *xs: MaybeLinear, axis_name: Hashable) -> list[Array | None]:
    return psum_each([ct if isinstance(x, ArrayType) else None for ct, x in zip(cts, xs, strict=True)], axis_name)


def _split(trace: PartialTrace, xs: Sequence[Array], *, axis_name: Hashable) -> list[Array]:
    """A known array's sum is known, even if it was asked for together with a tangent's."""
    known = trace.parent.run(psum_each, [None if trace.owns(x) else x for x in xs], axis_name)
    later = iter(trace.record(joint_psum_p, list(filter(trace.owns, xs)), {"axis_name": axis_name}))
    return [next(later) if total is None else total for total in known]


joint_psum_p: Primitive = Primitive(
    "joint_psum",
    infer=lambda *xs, axis_name: [psum_p.infer(x, axis_name=axis_name) for x in xs],
    evaluate=lambda *data, axis_name: [psum_p.evaluate(x, axis_name=axis_name) for x in data],
    expand=_expand,
    jvp=_jvp,
    transpose=_transpose,
    split=_split,
    batch=_batch,
    sees_axis=True,
    multiple_results=True,
    has_effects=True,
)
