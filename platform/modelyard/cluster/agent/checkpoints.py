"""Keeps the stored copy of an attempt's checkpoint folder in step with the folder."""

import contextlib
import logging
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from modelyard.cluster.models import Attempt
from modelyard.cluster.services import attempts, checkpoints
from modelyard.sandbox import archive

logger = logging.getLogger(__name__)

_TRIES = 3
_HEADER = 1024
_MARK_INTERVAL = 0.5


class Keeper:
    def __init__(self, attempt: Attempt, folder: Path, scratch: Path) -> None:
        """`scratch` is a folder that the workload cannot reach."""
        self._attempt, self._folder, self._scratch = attempt, folder, scratch
        self._stored: archive.Listing = {}
        self._complaint = ""

    def restore(self) -> None:
        with checkpoints.reading(self._attempt) as stored:
            if stored is not None:
                archive.unpack(stored, self._folder)
        self._stored = archive.listing(self._folder)

    @contextlib.contextmanager
    def saving_periodically(self) -> Iterator[None]:
        done = threading.Event()

        def repeat() -> None:
            if self._attempt.workers > 1 and self._attempt.rank == 0:
                self._save_once_marked(done)
            while not done.wait(settings.CHECKPOINT_INTERVAL):
                self._save_in_passing()

        thread = threading.Thread(target=repeat, name=f"checkpoints of {self._attempt.pk}", daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _save_once_marked(self, done: threading.Event) -> None:
        """If this node were lost before its first copy, the site would not know that the gang can do without it."""
        due = time.monotonic() + settings.CHECKPOINT_INTERVAL
        while not os.path.lexists(self._folder / checkpoints.ANY_SIZE) and time.monotonic() < due:
            if done.wait(_MARK_INTERVAL):
                return
        self._save_in_passing()

    def _save_in_passing(self) -> None:
        with contextlib.suppress(DatabaseError, attempts.StaleAttempt):
            self.save()
        connection.close()

    def save(self) -> None:
        """If it cannot, the earlier copy stays, and the workload's log says why."""
        try:
            complaint = self._save()
        except OSError as error:
            logger.warning("The checkpoint folder of attempt %s was not saved: %s", self._attempt.pk, error)
            complaint = f"{error.strerror or error}."
        if complaint and complaint != self._complaint:
            attempts.note(self._attempt, f"The checkpoint folder was not saved: {complaint}")
        self._complaint = complaint

    def _save(self) -> str:
        for _ in range(_TRIES):
            if (listing := archive.listing(self._folder)) == self._stored:
                return ""
            if sum(entry.size + _HEADER for entry in listing.values()) > settings.CHECKPOINT_BYTES:
                return f"it holds more than the site's limit of {settings.CHECKPOINT_BYTES / 2**30:g} GB."
            with tempfile.NamedTemporaryFile(dir=self._scratch) as copy, contextlib.suppress(archive.Changed):
                archive.pack(self._folder, listing, copy)
                copy.flush()
                checkpoints.save(self._attempt, Path(copy.name))
                self._stored = listing
                return ""
        return "its files kept changing. Keep logs elsewhere, and write a checkpoint under a new name."
