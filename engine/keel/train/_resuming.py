"""What a checkpoint of `fit` holds besides its arrays, and whether a training can go on from it."""

from collections.abc import Set
from pathlib import Path
from typing import Any, NamedTuple

from keel.data import Dataset
from keel.train._saving import CheckpointError

RESIDUALS = "residuals"
"""The part of a checkpoint that holds what compression has still to send. Its arrays depend on the strategy."""


class Progress(NamedTuple):
    epoch: int
    step: int
    batch: int
    history: dict[str, list[float]]
    position: Any
    full_size: int
    data: str | None = None
    """The description of the dataset. Not every file has one."""


def _is_valid(progress: Progress) -> bool:
    counts = progress.epoch, progress.step, progress.batch, progress.full_size
    return (
        all(type(count) is int and 0 <= count < 2**63 for count in counts)
        and isinstance(progress.history, dict)
        and all(
            isinstance(values, list) and len(values) == progress.epoch and set(map(type, values)) <= {int, float}
            for values in progress.history.values()
        )
    )


def progress_in(extra: Any, directory: Path, names: Set[str], data: Dataset) -> Progress:
    """The progress in a checkpoint's `extra`, if it is of a training with these names in its history and this data."""
    try:
        progress = Progress(**extra)
    except TypeError:
        progress = None
    if progress is None or not _is_valid(progress):
        fault = "were not written by fit"
    elif progress.history.keys() != names:
        fault = "are of a training with other metrics or validation"
    elif progress.data not in (None, repr(data)):
        fault = f"are of a training on {progress.data}, but the data is {data!r}"
    else:
        return progress
    raise CheckpointError(
        f"The checkpoints in {directory} {fault}. Call fit as before, or use an empty folder to start again."
    )
