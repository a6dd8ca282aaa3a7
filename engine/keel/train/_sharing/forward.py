"""Applying a model to one member's rows, so that they get what they would in the whole batch."""

import warnings
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from keel import lax, nn
from keel import numpy as knp
from keel._core.array import Array
from keel._core.devices import process_index
from keel._core.dtypes import DType
from keel._core.pytree import tree_leaves, tree_map
from keel._core.types import ShapeDtypeStruct
from keel._parallel import portions
from keel._parallel.portions import Deal, Portion
from keel._transforms.shapes import Traced, eval_shape, trace_function, typeof
from keel.data._dealing import has_rows
from keel.nn._parts import modules_in
from keel.train._scoring import call
from keel.train._sharing.crossings import SIZES, Crossing, check_apart
from keel.train._strategy import AXIS


def resized(tree: Any, rows: int, examples: int) -> Any:
    """The shapes that some `rows` of a batch would have for this many examples."""

    def spec(leaf: Any) -> Any:
        found = typeof(leaf)
        return ShapeDtypeStruct((examples, *found.shape[1:]), found.dtype) if has_rows(leaf, rows) else found

    return tree_map(spec, tree)


def whole(tree: Any, deal: Deal) -> Any:
    """Every member's real rows. A float without rows, such as a term for the whole batch, is averaged."""

    def gathered(leaf: Any) -> Any:
        if not has_rows(leaf, deal.rows):
            return lax.pmean(leaf, AXIS) if knp.asarray(leaf).kind in "fc" else leaf
        rows = lax.all_gather(leaf, AXIS, tiled=True)
        return rows[deal.real()] if deal.is_uneven else rows

    return tree_map(gathered, tree)


class Verdict(NamedTuple):
    """On a function of a batch."""

    crossing: str | None = None
    """Why it must be given the whole batch, if it must."""
    misleading: frozenset[int] = frozenset()
    """Numbers of rows that it cannot be given all the same: a result that has no rows would seem to, or the reverse."""

    def needs_whole(self, deal: Deal) -> bool:
        return self.crossing is not None or deal.rows in self.misleading


def examined(function: Callable[..., tuple[Any, Any]], deal: Deal, batch: Any, *rest: Any) -> Verdict:
    """`function` takes a tree with some rows of a batch, and the `rest`. It gives its outputs and its new state."""

    def traced(examples: int) -> Traced:
        return trace_function(function, (resized(batch, deal.rows, examples), *rest), "fit")

    def shapes(trace: Traced) -> list[tuple[int, ...]]:
        return [spec.shape for spec in tree_leaves(trace.result_specs()[0])]

    try:
        small, large = map(traced, SIZES)
    except Exception as error:
        traced(deal.examples)  # If one device would fail too, that is the error to show.
        return Verdict(f"it cannot take another number of examples ({type(error).__name__}: {error})")
    try:
        check_apart(small, large)
    except Crossing as crossing:
        return Verdict(str(crossing))
    pairs = list(zip(shapes(small), shapes(large), strict=True))
    if any(one != other and (one[0], other[0]) != SIZES for one, other in pairs):
        return Verdict("one of its outputs does not start with a row for each example")
    misleading = {one[0] for one, other in pairs if one and one == other}
    try:  # `squeeze` takes the axis of a single example too.
        suits_one = shapes(traced(1)) == [one if one == other else (1, *one[1:]) for one, other in pairs]
    except Exception:
        suits_one = False
    return Verdict(None, frozenset(misleading if suits_one else misleading | {1}))


class Applied(NamedTuple):
    outputs: Any
    model: Any
    """With its new state, which is the same on every member."""
    is_whole: bool
    """Whether the outputs are those of the whole batch, and not of this member's rows."""


class Forward:
    """`call`, for one model in one mode. With `local_batch`, what looks across examples sees only a member's rows."""

    def __init__(self, half: DType | None, *, local_batch: bool) -> None:
        self._half, self.local_batch = half, local_batch
        self._verdict = Verdict() if local_batch else None

    def __call__(self, model: Any, inputs: Any, deal: Deal, key: Any = None) -> Applied:
        if self._verdict is None:
            self._verdict = self._examine(model, inputs, deal, key)
        if self._verdict.needs_whole(deal):
            return Applied(*call(model, whole(inputs, deal), self._half, key), is_whole=True)
        if key is None:
            return Applied(*call(model, inputs, self._half), is_whole=False)

        def rehearse(model: Any, inputs: Any, key: Any) -> None:
            with portions.rehearsing(shapes):
                call(model, inputs, self._half, key)

        shapes = deque[Any]()
        eval_shape(rehearse, model, resized(inputs, deal.rows, deal.examples), key)
        with portions.performing(shapes, Portion(deal, AXIS)):
            outputs, updated = call(model, inputs, self._half, key)
        return Applied(outputs, _agreed(model, updated, deal) if self.local_batch else updated, is_whole=False)

    def _examine(self, model: Any, inputs: Any, deal: Deal, key: Any) -> Verdict:
        def apply(inputs: Any, model: Any, key: Any) -> tuple[Any, Any]:
            if key is None:
                return call(model, inputs, self._half)
            with portions.examining():
                return call(model, inputs, self._half, key)

        verdict = examined(apply, deal, inputs, model, key)
        if verdict.crossing and process_index() == 0:
            warnings.warn(
                f"Every device runs the model on the whole batch, which is no faster than one device, because "
                f"{verdict.crossing}. If a device's own rows are enough for it, give the strategy local_batch=True.",
                RuntimeWarning,
                stacklevel=1,
            )
        return verdict


def _agreed(model: Any, updated: Any, deal: Deal) -> Any:
    """The state of a user's layer moves by the mean of what each example's member did to it, so replicas stay equal."""
    pooled = {id(leaf) for part in modules_in(updated) if type(part) is nn.BatchNorm for leaf in tree_leaves(part)}

    def agreed(old: Array, new: Array) -> Any:
        if new is old or id(new) in pooled:
            return new
        if new.kind not in "fc":
            return lax.pmax(new, AXIS)
        # A running extreme starts at an infinity, from which there is no difference to take.
        origin = knp.where(knp.isfinite(old), old, 0)
        count = Portion(deal, AXIS).real_rows()
        moved = lax.psum(knp.where(count > 0, (new - origin) * count, 0), AXIS) / deal.examples
        return (origin + moved).astype(new.dtype)

    return tree_map(agreed, model, updated)
