"""The strategy in which each device owns a part of every weight, and alone updates it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeVar

from keel import nn
from keel import numpy as knp
from keel._core.array import Array
from keel._core.dtypes import NDArray
from keel._core.pytree import tree_flatten, tree_leaves, tree_map
from keel._core.types import ShapeDtypeStruct
from keel._transforms.shapes import make_jaxpr, trace_function
from keel.nn._parts import roles
from keel.train._buckets import BUCKET_BYTES, summed
from keel.train._compression import CompressionLike, as_compression
from keel.train._exchange import pull, pull_coded, push, push_coded
from keel.train._feedback import CHANGES, Feedback, Residuals, unless_spoilt
from keel.train._partitioning import Held, Partitioner
from keel.train._precision import all_finite
from keel.train._splits import Split, splits_by_shape
from keel.train._strategy import AXIS, Job, Learn, Learnt, Plan, Strategy
from keel.train._touched import Sparse, Touched, leaves_rest_alone, with_sparse

T = TypeVar("T")


@dataclass(frozen=True)
class ParameterServer(Strategy):
    """Each device owns a part of every weight, with the optimiser's state for it. A step pushes the gradients to their
    owners, which update their parts, and pulls the new weights.

    A table of at least `table_bytes` from which the model only takes rows stays with its owners, and a step exchanges
    just the rows that it touches. `compression` applies to the other weights, in both directions.
    """

    compression: CompressionLike = None
    _: KW_ONLY
    bucket_bytes: int = BUCKET_BYTES
    table_bytes: int = 1 << 20

    def __post_init__(self) -> None:
        object.__setattr__(self, "compression", as_compression(self.compression))
        for name in ("bucket_bytes", "table_bytes"):
            if type(value := getattr(self, name)) is not int or value < 1:
                raise ValueError(f"ParameterServer needs a positive whole number of {name}, not {value!r}.")

    def _plan(self, job: Job) -> Plan:
        return Owners(job, self)


def _tables(job: Job, least_bytes: int) -> list[Split | None]:
    """For each leaf of the model. Every large one is tried in parts, to see which a step never needs whole."""
    leaves, tree = tree_flatten(job.model)
    # Vocabularies tend to be sorted by frequency, so runs of rows would give the first member most of the work.
    tried = {
        n: Split(0, len(x), job.size, cyclic=True)
        for n, (x, role) in enumerate(zip(leaves, roles(job.model), strict=True))
        if role != "state" and x.kind == "f" and x.ndim > 1 and len(x) >= job.size
        if x.size * x.dtype.itemsize >= least_bytes
    }
    trial = Partitioner(in_model=True)

    def forward(*parts: Array) -> None:
        model = tree.unflatten(Held(x, tried.get(n), sources=frozenset([n])) for n, x in enumerate(parts))
        trial.call(job.forward, (model,))

    if tried:
        shapes = [tried[n].part_shape(x.shape) if n in tried else x.shape for n, x in enumerate(leaves)]
        make_jaxpr(forward, axis_env=[(AXIS, job.size)])(*map(ShapeDtypeStruct, shapes, (x.dtype for x in leaves)))
    return [tried.get(n) if n in trial.looked_up - trial.gathered else None for n in range(len(leaves))]


class Owners(Plan):
    """Between steps a member holds its parts of the tables and of the optimiser's state, and its last pull."""

    def __init__(self, job: Job, strategy: ParameterServer) -> None:
        super().__init__(job)
        self._bucket_bytes, self._code = strategy.bucket_bytes, as_compression(strategy.compression)
        self.model_cuts = self._model_splits = _tables(job, strategy.table_bytes)
        trainable = nn.partition(job.model)[0]
        weights = tree_leaves(trainable)
        split_of = {id(x): split for x, split in zip(tree_leaves(job.model), self._model_splits, strict=True) if split}
        self._tables = {n: split_of[id(x)] for n, x in enumerate(weights) if id(x) in split_of}
        """By their place among the trainable leaves."""
        # The shape decides, so that a weight and all that the optimiser keeps for it are dealt out alike.
        by_shape = splits_by_shape(weights, job.size) | {weights[n].shape: s for n, s in self._tables.items()}
        self._splits = [by_shape.get(x.shape) for x in weights]
        self.optimizer_cuts = self._state_splits = [
            by_shape.get(x.shape) if x.kind in "fc" else None for x in tree_leaves(job.optimizer_state)
        ]
        self._feedback = Feedback(trainable, by_shape if self._code else {}, CHANGES, self._tables)
        self._exact = {
            n: split
            for n, split in enumerate(self._splits)
            if split and n not in self._tables and n not in self._feedback.places
        }
        """The weights that are pushed and pulled as they are."""

    def call(self, function: Callable[[Any], T], model: Any) -> T:
        leaves, tree = tree_flatten(model)
        # A line search tries weights of its own making, which are whole.
        given = [
            Held(x, s if s and len(x) != s.length else None) for x, s in zip(leaves, self._model_splits, strict=True)
        ]
        if not any(held.split for held in given):
            return function(model)
        parts = Partitioner(in_model=True)
        results, structure = parts.call(function, (tree.unflatten(given),))
        result: T = structure.unflatten(held.array if held in given else parts.form(held, None) for held in results)
        return result

    def differentiated(self, find: Callable[[], tuple[Any, T]]) -> tuple[Any, T]:
        return with_sparse(find, list(self._tables)) if self._tables else find()

    def update(
        self, learn: Learn, gradients: Any, trainable: Any, optimizer_state: Any, riders: Any, residuals: Any
    ) -> tuple[Learnt, Any]:
        (weights, tree), (state, state_tree) = tree_flatten(trainable), tree_flatten(optimizer_state)
        own = tree_leaves(gradients)
        sums, riders, unsent = self._pushed([x.dense if isinstance(x, Sparse) else x for x in own], riders, residuals)
        before = [Held(x, self._tables.get(n)) for n, x in enumerate(weights)]
        for n, split, lag in zip(self._feedback.places, self._feedback.splits, residuals.pulled, strict=True):
            before[n] = Held((split.own(weights[n]) + lag).astype(weights[n].dtype), split)
        count, splits = len(weights), [*self._splits, *self._state_splits]
        pushed, kept = list(map(Held, sums, self._splits)), [*before, *map(Held, state, self._state_splits)]

        def checked(gradients: list[Any], kept: list[Any], riders: Any) -> tuple[list[Array], Any]:
            trees = tree.unflatten(gradients), tree.unflatten(kept[:count]), state_tree.unflatten(kept[count:])
            learnt = learn(*trees, riders)
            return tree_leaves(learnt[:2]), (learnt.notes, all_finite(gradients) if unsent else None)

        arguments = pushed, kept, tree_map(Held, riders)
        touched = self._touched(own, checked, arguments)
        for n, rows in touched.items():
            kept[n], splits[n] = Held(rows.taken(kept[n].array), rows.split), rows.split
            if n < count:
                pushed[n] = Held(rows.gradients[n], rows.split)

        parts = Partitioner(in_model=False)
        results, structure = parts.call(checked, arguments)
        learnt, rest = structure.unflatten(results)
        owned = list(map(parts.form, learnt, splits))
        for n, rows in touched.items():
            owned[n] = rows.put([*weights, *state][n], owned[n])
        notes, finite = tree_map(lambda held: parts.form(held, None), rest)
        weights, lags = self._pulled(owned[:count], weights)
        residuals = Residuals(unless_spoilt(finite, unsent, residuals.pushed), lags)
        return Learnt(tree.unflatten(weights), state_tree.unflatten(owned[count:]), notes), residuals

    def _touched(self, own: list[Any], update: Callable[..., Any], arguments: tuple[Any, ...]) -> dict[int, Touched]:
        """The rows that suffice, by places among the weights and then the state. Arrays of one shape share theirs."""
        shapes = [held.whole_spec.shape for held in arguments[1]]
        found: dict[int, Touched] = {}
        for shape, split in {shapes[n]: split for n, split in self._tables.items()}.items():
            places = [n for n, each in enumerate(shapes) if each == shape and arguments[1][n].array.kind in "fc"]
            gradients = {n: own[n] for n in places if n < len(own)}
            if not all(isinstance(each, Sparse) for each in gradients.values()):
                continue
            if not 0 < sum(len(ids) for each in gradients.values() for ids, _ in each.terms) <= split.share // 2:
                continue
            traced = trace_function(update, tree_map(lambda held: held.whole_spec, arguments), "ParameterServer")
            first = len(traced.captured)
            kept = {first + len(own) + n: n for n in places}
            if leaves_rest_alone(traced.program, [first + n for n in gradients], kept):
                found |= dict.fromkeys(places, Touched(gradients, split))
        return found

    def residuals(self, stored: Mapping[str, NDArray], index: int) -> Residuals:
        return self._feedback.restored(stored, index)

    def stored(self, residuals: Sequence[Any]) -> dict[str, NDArray]:
        return self._feedback.stored(residuals)

    def _pushed(self, own: list[Array], riders: Any, residuals: Residuals) -> tuple[list[Array], Any, list[Array]]:
        """The sums of the gradients, in parts. A table's has come back through its lookups, and is one already."""
        riders, sums = summed((riders, {n: x for n, x in enumerate(own) if self._splits[n] is None}))
        exact = push([own[n] for n in self._exact], list(self._exact.values()), self._bucket_bytes)
        sums |= dict(zip(self._exact, exact, strict=True))
        unsent: list[Array] = []
        if self._code and (places := self._feedback.places):
            coded, unsent = push_coded(self._code, [own[n] for n in places], residuals.pushed, self._feedback.splits)
            sums |= {n: x.astype(own[n].dtype) for n, x in zip(places, coded, strict=True)}
        return [sums.get(n, x) for n, x in enumerate(own)], riders, unsent

    def _pulled(self, owned: list[Array], last: list[Array]) -> tuple[list[Array], list[Array]]:
        """The next weights, and how far the owner's part of each compressed one is ahead of that.

        A code cannot carry a weight, so it carries the difference from the last pull.
        """
        exact = pull([owned[n] for n in self._exact], list(self._exact.values()), self._bucket_bytes)
        pulled, lags = dict(zip(self._exact, exact, strict=True)), []
        if self._code and (places := self._feedback.places):
            splits = self._feedback.splits

            def ahead(n: int, split: Split, whole: Array) -> Array:
                return split.padded_with(0, (owned[n] - split.own(whole)).astype("float32"))

            owed = list(map(ahead, places, splits, (last[n] for n in places)))  # The earlier lag is a part of it.
            changes = pull_coded(self._code, owed, list(map(knp.zeros_like, owed)), splits).results
            pulled |= {n: (last[n] + change).astype(last[n].dtype) for n, change in zip(places, changes, strict=True)}
            lags = list(map(ahead, places, splits, (pulled[n] for n in places)))
        return [pulled.get(n, x) for n, x in enumerate(owned)], lags
