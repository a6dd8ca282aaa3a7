"""The strategy in which every device holds the whole model."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from keel import nn
from keel._core.array import Array
from keel._core.dtypes import NDArray
from keel._core.pytree import tree_flatten, tree_leaves
from keel.train._buckets import BUCKET_BYTES, summed
from keel.train._compression import Compression, CompressionLike, as_compression
from keel.train._exchange import pull_coded, push_coded, swap_coded
from keel.train._feedback import GRADIENTS, Feedback, Residuals, unless_spoilt
from keel.train._precision import all_finite
from keel.train._splits import splits_by_shape
from keel.train._strategy import Job, Learn, Learnt, Plan, Strategy


@dataclass(frozen=True)
class DataParallel(Strategy):
    """Every device holds the whole model and optimiser, and takes the same step with the sum of all gradients.

    Small gradients are exchanged together, in buckets of up to `bucket_bytes`. With a `compression`, which is
    "float16", "1bit" or `TopK(fraction)`, fewer bytes are sent, and what they leave out is sent with later steps.
    """

    compression: CompressionLike = None
    _: KW_ONLY
    bucket_bytes: int = BUCKET_BYTES

    def __post_init__(self) -> None:
        object.__setattr__(self, "compression", as_compression(self.compression))
        if type(self.bucket_bytes) is not int or self.bucket_bytes < 1:
            raise ValueError(f"DataParallel needs a positive whole number of bucket_bytes, not {self.bucket_bytes!r}.")

    def _plan(self, job: Job) -> Plan:
        code = as_compression(self.compression)
        return Replicas(job, self.bucket_bytes) if code is None else CodedReplicas(job, self.bucket_bytes, code)


class Replicas(Plan):
    def __init__(self, job: Job, bucket_bytes: int) -> None:
        super().__init__(job)
        self.bucket_bytes = bucket_bytes

    def update(
        self, learn: Learn, gradients: Any, trainable: Any, optimizer_state: Any, riders: Any, residuals: Any
    ) -> tuple[Learnt, Any]:
        riders, gradients = summed((riders, gradients), self.bucket_bytes)
        return learn(gradients, trainable, optimizer_state, riders), residuals


class CodedReplicas(Replicas):
    """Each member sums one part of all the gradients, and sends that back in the same code.

    Two members swap all of their gradients instead, which takes as many bytes and loses only once.
    """

    def __init__(self, job: Job, bucket_bytes: int, code: Compression) -> None:
        super().__init__(job, bucket_bytes)
        trainable = nn.partition(job.model)[0]
        self._code = code
        splits = splits_by_shape(tree_leaves(trainable), job.size)
        self._feedback = Feedback(trainable, splits, None if job.size == 2 else GRADIENTS)

    def _summed(self, own: list[Array], residuals: Residuals) -> tuple[list[Array], Residuals]:
        if self.size == 2:
            sums, unsent = swap_coded(self._code, own, residuals.pushed)
            return sums, Residuals(unsent, [])
        parts, unsent = push_coded(self._code, own, residuals.pushed, self._feedback.splits)
        sums, unreturned = pull_coded(self._code, parts, residuals.pulled, self._feedback.splits)
        return sums, Residuals(unsent, unreturned)

    def update(
        self, learn: Learn, gradients: Any, trainable: Any, optimizer_state: Any, riders: Any, residuals: Any
    ) -> tuple[Learnt, Any]:
        (own, tree), places = tree_flatten(gradients), self._feedback.places
        riders, sums = summed((riders, {n: x for n, x in enumerate(own) if n not in places}), self.bucket_bytes)
        if places:
            wholes, after = self._summed([own[n] for n in places], residuals)
            sums |= {n: whole.astype(own[n].dtype) for n, whole in zip(places, wholes, strict=True)}
            residuals = unless_spoilt(all_finite(sums), after, residuals)
        return learn(tree.unflatten(sums[n] for n in range(len(own))), trainable, optimizer_state, riders), residuals

    def residuals(self, stored: Mapping[str, NDArray], index: int) -> Residuals:
        return self._feedback.restored(stored, index)

    def stored(self, residuals: Sequence[Any]) -> dict[str, NDArray]:
        return self._feedback.stored(residuals)
