"""The checkpoints that `fit` keeps by itself under `config.checkpoint_dir`: a folder for each call.

Nobody asked for these, so a fault in them is a warning, and never ends a training.
"""

import contextlib
import fcntl
import itertools
import json
import os
import shutil
import threading
import time
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from keel._core.files import write_atomically
from keel.train._checkpoints import Checkpoints
from keel.train._identity import Identity
from keel.train._saving import CheckpointError, Saved

_SAMPLES, _FINISHED = "samples.json", "finished"
_ANY_SIZE = "any-size"

# Equal calls take their folders in turn, so the second call of a program finds the second folder again.
_taken: set[Path] = set()
_taking = threading.Lock()


class Standing(NamedTuple):
    """What is needed, besides the progress, to go on as the same call."""

    stop_reason: str | None
    epoch_is_open: bool
    seconds: float


class Autosave:
    def __init__(self, root: Path, every_seconds: float) -> None:
        self._root, self._every_seconds = root, every_seconds
        self._store: Checkpoints | None = None
        self._lock: int | None = None
        self._tried_at = time.monotonic()

    def restore(self, identity: Identity, like: Any) -> tuple[Saved, Standing] | None:
        """Takes this call's folder, and gives what an earlier run of the program has left in it."""
        try:
            with _taking:
                self._store = Checkpoints(self._take(identity), keep=1)
        except OSError as error:
            _warn(f"This training cannot be saved in {self._root}: {error.strerror}.")
            return None
        try:
            if (found := self._store.restore(like)) is not None:
                return Saved(found.tree, found.extra["progress"]), Standing(**found.extra["standing"])
        except (CheckpointError, OSError, KeyError, TypeError) as error:
            _warn(f"This training starts again, since its checkpoint cannot be used: {error}")
            for step in self._store.steps():
                with contextlib.suppress(OSError):
                    self._store.path(step).unlink()
        return None

    def is_due(self) -> bool:
        return self._store is not None and time.monotonic() - self._tried_at >= self._every_seconds

    def save(self, step: int, tree: Any, progress: Any, standing: Standing, *, finished: bool = False) -> bool:
        if self._store is None:
            return False
        try:
            self._store.save(step, tree, {"progress": progress, "standing": standing._asdict()})
            if finished:
                (self._store.directory / _FINISHED).touch()
        except (OSError, TypeError, ValueError) as error:
            _warn(f"This training could not be saved: {error}")
            return False
        finally:
            self._tried_at = time.monotonic()
        return True

    def close(self) -> None:
        """Nothing is saved from now on."""
        store, self._store = self._store, None
        if store is not None and not store.steps():
            shutil.rmtree(store.directory, ignore_errors=True)
        self._unlock()

    def _take(self, identity: Identity) -> Path:
        for number in itertools.count(1):
            folder = self._root / f"fit-{identity.digest}-{number}"
            if folder in _taken or not self._try_lock(folder):
                continue
            if not Checkpoints(folder).steps():
                write_atomically(folder / _SAMPLES, json.dumps(identity.samples).encode())
                self._mention_abandoned()
                break
            with contextlib.suppress(OSError, ValueError, TypeError):
                if identity.matches(json.loads((folder / _SAMPLES).read_bytes())):
                    break
            self._unlock()
        _taken.add(folder)
        return folder

    def _try_lock(self, folder: Path) -> bool:
        """Other processes may be given the same root."""
        folder.mkdir(parents=True, exist_ok=True)
        self._lock = _locked(folder)
        return self._lock is not None

    def _unlock(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def _mention_abandoned(self) -> None:
        if _taken:
            return
        for folder in self._root.glob("fit-*"):
            if Checkpoints(folder).steps() and not (folder / _FINISHED).exists() and (lock := _locked(folder)):
                os.close(lock)
                _warn(
                    f"This training starts from the beginning, since the interrupted one in {self._root} had other "
                    "weights, data or settings. To be resumed, a program must seed what it draws at random."
                )
                return


def allow_any_size(root: Path) -> None:
    """Tell whoever restarts the program that what it saves here can be resumed by any number of processes."""
    with contextlib.suppress(OSError):  # Then nothing can be saved either, which `Autosave` reports.
        root.mkdir(parents=True, exist_ok=True)
        (root / _ANY_SIZE).touch()


def _locked(folder: Path) -> int | None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    except OSError:
        pass  # Some network file systems have no locks, and most programs are alone in their folder.
    return descriptor


def _warn(message: str) -> None:
    warnings.warn(message, RuntimeWarning, stacklevel=2)
