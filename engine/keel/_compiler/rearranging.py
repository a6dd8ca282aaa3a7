"""Rules for equations that only move elements. A chain of views gets shorter, and a broadcast goes to its end."""

import bisect
import itertools
from collections.abc import Callable

from keel._compiler.rewriter import Rewriter
from keel._core.primitive import Primitive
from keel._core.program import Atom
from keel._core.types import Shape
from keel._primitives.assembly import concatenate_p, pad_p
from keel._primitives.reductions import sum_p
from keel._primitives.views import Axes, broadcast_p, inverse, reshape_p, reverse_p, slice_p, transpose_p


def _broadcast(r: Rewriter, x: Atom, *, shape: Shape, axes: Axes) -> Atom | None:
    if x.type.shape == shape:
        return x
    if inner := r.made_by(x, broadcast_p):
        return r.broadcast(inner.operands[0], shape, [axes[axis] for axis in inner.params["axes"]])
    return None


def _long_axes(shape: Shape) -> list[int]:
    return [axis for axis, size in enumerate(shape) if size != 1]


def _reshape(r: Rewriter, x: Atom, *, shape: Shape) -> Atom | None:
    if x.type.shape == shape:
        return x
    if inner := r.made_by(x, reshape_p):
        return r.reshape(inner.operands[0], shape)
    if inner := r.made_by(x, broadcast_p):
        (source,), before, after = inner.operands, _long_axes(x.type.shape), _long_axes(shape)
        if not source.type.shape:
            return r.broadcast(source, shape)
        if [x.type.shape[axis] for axis in before] == [shape[axis] for axis in after]:
            axes = [new for old, new in zip(before, after, strict=True) if old in inner.params["axes"]]
            return r.broadcast(r.reshape(source, tuple(shape[axis] for axis in axes)), shape, axes)
    return None


def _transpose(r: Rewriter, x: Atom, *, permutation: Axes) -> Atom | None:
    if permutation == tuple(range(len(permutation))):
        return x
    if inner := r.made_by(x, transpose_p):
        first = inner.params["permutation"]
        return r.emit(transpose_p, inner.operands[0], permutation=tuple(first[axis] for axis in permutation))
    if inner := r.made_by(x, broadcast_p):
        places = [permutation.index(axis) for axis in inner.params["axes"]]
        source = r.emit(transpose_p, inner.operands[0], permutation=inverse(places))
        return r.broadcast(source, tuple(x.type.shape[axis] for axis in permutation), sorted(places))
    return None


def _sliced(r: Rewriter, x: Atom, ranges: list[range]) -> Atom:
    return r.emit(
        slice_p,
        x,
        start=tuple(picked[0] for picked in ranges),
        stop=tuple(picked[-1] + 1 for picked in ranges),
        step=tuple(picked.step for picked in ranges),
    )


def _slice(r: Rewriter, x: Atom, *, start: Axes, stop: Axes, step: Axes) -> Atom | None:
    ranges = list(map(range, start, stop, step))
    shape = tuple(map(len, ranges))
    if shape == x.type.shape:
        return x
    if 0 in shape:
        return None
    if inner := r.made_by(x, slice_p):
        outer = map(range, *(inner.params[name] for name in ("start", "stop", "step")))
        return _sliced(r, inner.operands[0], [a[b.start : b.stop : b.step] for a, b in zip(outer, ranges, strict=True)])
    if inner := r.made_by(x, broadcast_p):
        axes = inner.params["axes"]
        return r.broadcast(_sliced(r, inner.operands[0], [ranges[axis] for axis in axes]), shape, axes)
    if inner := r.made_by(x, concatenate_p):
        axis = inner.params["axis"]
        if x not in r.notes:
            r.notes[x] = list(itertools.accumulate((piece.type.shape[axis] for piece in inner.operands), initial=0))
        edges, picked = r.notes[x], ranges[axis]
        n = bisect.bisect_right(edges, picked[0]) - 1
        if picked[-1] < edges[n + 1]:
            ranges[axis] = range(picked.start - edges[n], picked.stop - edges[n], picked.step)
            return _sliced(r, inner.operands[n], ranges)
    return None


def _reverse(r: Rewriter, x: Atom, *, axes: Axes) -> Atom | None:
    if not axes or r.constant(x):
        return x
    if inner := r.made_by(x, reverse_p):
        return r.emit(reverse_p, inner.operands[0], axes=tuple(sorted({*axes} ^ {*inner.params["axes"]})))
    return None


def _pad(r: Rewriter, x: Atom, **padding: Axes) -> Atom | None:
    if not any(map(any, padding.values())):
        return x
    if inner := r.made_by(x, transpose_p):
        # Padding copies, which is fastest in the order of memory. A filter's gradient then finds its input padded.
        order = inverse(inner.params["permutation"])
        moved = {name: tuple(amounts[axis] for axis in order) for name, amounts in padding.items()}
        return r.emit(transpose_p, r.emit(pad_p, inner.operands[0], **moved), **inner.params)
    return None


REARRANGING: dict[Primitive, Callable[..., Atom | None]] = {
    broadcast_p: _broadcast,
    reshape_p: _reshape,
    transpose_p: _transpose,
    slice_p: _slice,
    reverse_p: _reverse,
    concatenate_p: lambda r, *pieces, axis: pieces[0] if len(pieces) == 1 else None,
    pad_p: _pad,
    sum_p: lambda r, x, axes: None if axes else x,
}
