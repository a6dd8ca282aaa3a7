"""A folder of numbered checkpoints."""

import re
import time
import warnings
from pathlib import Path
from typing import Any

from keel._core.files import UNFINISHED, PathLike
from keel.train._saving import CheckpointError, DamagedError, Saved, read, save

_NAME = re.compile(r"step-(\d+)\.safetensors")


class Checkpoints:
    """Keeps the newest `keep` checkpoints of one training. Only one process may write to the folder at a time.

    `fit` saves at the end of each epoch, and in between whenever `every_steps` or `every_seconds` have passed.
    """

    def __init__(
        self, directory: PathLike, *, every_steps: int | None = None, every_seconds: float | None = 60, keep: int = 2
    ) -> None:
        if not hasattr(keep, "__index__"):
            raise TypeError(f"Checkpoints needs a whole number of files to keep, but got {keep!r}.")
        for name, value in {"every_steps": every_steps, "every_seconds": every_seconds, "keep": keep}.items():
            if value is not None and not value > 0:
                raise ValueError(f"Checkpoints needs a positive {name}, but got {value}.")
        self.directory, self.every_steps, self.every_seconds, self.keep = (
            Path(directory),
            every_steps,
            every_seconds,
            keep,
        )
        self._saved_at = time.monotonic()

    def steps(self) -> list[int]:
        """The steps that have a checkpoint, oldest first."""
        names = [path.name for path in self.directory.iterdir()] if self.directory.is_dir() else []
        return sorted(int(match[1]) for match in map(_NAME.fullmatch, names) if match)

    def path(self, step: int) -> Path:
        return self.directory / f"step-{step:09}.safetensors"

    def is_due(self, step: int) -> bool:
        by_count = self.every_steps is not None and step % self.every_steps == 0
        return by_count or (self.every_seconds is not None and time.monotonic() - self._saved_at >= self.every_seconds)

    def save(self, step: int, tree: Any, extra: Any = None) -> None:
        """Write a checkpoint, and only then delete old ones and what an interrupted write has left."""
        self.directory.mkdir(parents=True, exist_ok=True)
        save(self.path(step), tree, extra)
        older = [found for found in self.steps() if found <= step][: -self.keep]
        for path in (*map(self.path, older), *self.directory.glob(f".*{UNFINISHED}")):
            path.unlink(missing_ok=True)
        self._saved_at = time.monotonic()

    def restore(self, like: Any) -> Saved | None:
        """(tree, extra) of the newest checkpoint, if there is one. A damaged one is passed over, with a warning."""
        steps = self.steps()
        for step in reversed(steps):
            try:
                return read(self.path(step), like)
            except DamagedError as error:
                if step == steps[0]:
                    raise CheckpointError(
                        f"No checkpoint in {self.directory} can be read. {error} To start again, use an empty folder."
                    ) from error
                warnings.warn(f"{error} Trying the checkpoint before it.", stacklevel=2)
        return None
