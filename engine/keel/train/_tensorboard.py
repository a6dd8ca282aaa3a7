"""Event files for TensorBoard."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from keel._core.files import PathLike
from keel._core.paths import tree_leaves_with_path
from keel._core.steps import keystr
from keel.train._callbacks import Callback
from keel.train._run import VALIDATION, Run


class TensorBoard(Callback):
    """Writes the loss and metrics by step, as the runs `train` and `validation` of a folder, so that they share charts.

    "epoch/…" has each epoch's values, and "running/…" those of the epoch so far, every `every_steps` steps.
    `histograms` adds the distribution of each array of the model after each epoch.
    """

    first_process_only = True

    def __init__(self, directory: PathLike, *, every_steps: int = 100, histograms: bool = False) -> None:
        if every_steps < 1:
            raise ValueError(f"TensorBoard needs every_steps ≥ 1, but got {every_steps}.")
        self.directory, self.every_steps, self.histograms = Path(directory), every_steps, histograms
        self._writers: dict[str, Any] = {}

    def on_epoch_start(self, run: Run) -> None:
        if not self._writers:
            from tensorboardX import SummaryWriter

            # What an interrupted training wrote after its last checkpoint is hidden, since those steps are run again.
            for name in ("train", "validation") if f"{VALIDATION}loss" in run.history else ("train",):
                folder, suffix = str((self.directory / name).resolve()), f".{run.step:09}"
                self._writers[name] = SummaryWriter(folder, purge_step=run.step + 1, filename_suffix=suffix)

    def on_step(self, run: Run) -> None:
        if run.step % self.every_steps == 0:
            self._write("running", run.running(), run.step)

    def on_epoch_end(self, run: Run) -> None:
        self._write("epoch", run.latest(), run.step)
        for path, leaf in tree_leaves_with_path(run.model) if self.histograms else ():
            values = np.asarray(leaf).real.astype("float32")
            if np.isfinite(values).any():
                name = keystr(path, simple=True, separator="/")
                self._writers["train"].add_histogram(name, values[np.isfinite(values)], run.step)
        for writer in self._writers.values():
            writer.flush()

    def _write(self, group: str, values: Mapping[str, float], step: int) -> None:
        for name, value in values.items():
            writer = self._writers["validation" if name.startswith(VALIDATION) else "train"]
            writer.add_scalar(f"{group}/{name.removeprefix(VALIDATION)}", value, step)

    def close(self) -> None:
        while self._writers:
            self._writers.popitem()[1].close()
