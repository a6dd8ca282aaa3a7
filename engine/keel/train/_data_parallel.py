"""The strategy in which every device holds the whole model."""

from dataclasses import dataclass
from typing import Any

from keel.train._buckets import BUCKET_BYTES, summed
from keel.train._strategy import Job, Learn, Learnt, Plan, Strategy


@dataclass(frozen=True, kw_only=True)
class DataParallel(Strategy):
    """Every device holds the whole model and optimiser, and takes the same step with the sum of all gradients.

    Small gradients are exchanged together, in buckets of up to `bucket_bytes`.
    """

    bucket_bytes: int = BUCKET_BYTES

    def __post_init__(self) -> None:
        if type(self.bucket_bytes) is not int or self.bucket_bytes < 1:
            raise ValueError(f"DataParallel needs a positive whole number of bucket_bytes, not {self.bucket_bytes!r}.")

    def _plan(self, job: Job) -> Plan:
        return Replicas(job, self.bucket_bytes)


class Replicas(Plan):
    def __init__(self, job: Job, bucket_bytes: int) -> None:
        super().__init__(job)
        self.bucket_bytes = bucket_bytes

    def update(
        self, learn: Learn, gradients: Any, trainable: Any, optimizer_state: Any, riders: Any, residuals: Any
    ) -> tuple[Learnt, Any]:
        riders, gradients = summed((riders, gradients), self.bucket_bytes)
        return learn(gradients, trainable, optimizer_state, riders), residuals
