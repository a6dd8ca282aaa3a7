"""Fetching a commit as a workload, which turns it into a snapshot."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from django.conf import settings
from pydantic import ValidationError

from modelyard.cluster.kinds import Kind
from modelyard.cluster.models import Workload
from modelyard.cluster.preparation import Equipment, Preparer
from modelyard.core.errors import Invalid
from modelyard.sandbox import untrusted
from modelyard.secrets import services as secrets
from modelyard.storage import files
from modelyard_training.jobs import paths
from modelyard_training.jobs.models import Snapshot
from modelyard_training.jobs.snapshots import checkout_process as process
from modelyard_training.jobs.snapshots import services
from modelyard_training.jobs.snapshots.schemas import MOST_FILES

# For a service that takes a token, any name will do.
_TOKEN_USER = "x-access-token"
_LARGEST_RESULT = 64 * 2**20


class Checkout(Kind):
    module = process.__name__

    @contextlib.contextmanager
    def equip(self, workload: Workload, preparer: Preparer) -> Iterator[Equipment]:
        name = preparer.persist(lambda: Snapshot.objects.get(checkout=workload).secret)
        if not name:
            yield Equipment()
            return
        value = preparer.persist(lambda: secrets.reveal(workload.project_id, [name]))[name].strip()
        if not value.isprintable():
            raise Invalid(
                f'The secret "{name}" should be one line: a token, or USER:PASSWORD. SSH keys cannot be used.'
            )
        user, password = value.split(":", 1) if ":" in value else (_TOKEN_USER, value)
        yield Equipment({process.USER_VARIABLE: user, process.PASSWORD_VARIABLE: password}, (value, password))

    def stage(self, workload: Workload, inputs: Path) -> None:
        snapshot = Snapshot.objects.get(checkout=workload)
        order = process.Order(
            repository=snapshot.repository, ref=snapshot.ref, most_files=MOST_FILES, most_bytes=settings.SNAPSHOT_BYTES
        )
        (inputs / process.ORDER_FILE).write_text(order.model_dump_json(), encoding="utf-8")

    def collect(self, workload: Workload, outputs: Path) -> Callable[[], None]:
        """The process has read what a stranger's server sent, so its word is checked."""
        try:
            result = process.Result.model_validate_json(
                untrusted.read_text(outputs / process.RESULT_FILE, _LARGEST_RESULT)
            )
            clash = paths.clash(paths.checked(path) for path, _ in result.files)
        except (ValidationError, ValueError) as error:
            raise Invalid(f"The repository's files cannot be kept: {error}.") from error
        contents = [outputs / str(number) for number in range(len(result.files))]
        if (
            clash
            or len(contents) > MOST_FILES
            or sum(each.stat().st_size for each in contents) > settings.SNAPSHOT_BYTES
        ):
            raise Invalid("The repository's files cannot be kept: they are not what the checkout was asked for.")
        holder = files.scratch()
        stored = files.store_many(workload.project_id, contents, holder=holder)
        rows = [
            services.row_for(path, each, executable)
            for (path, executable), each in zip(result.files, stored, strict=True)
        ]

        def record() -> None:
            snapshot = Snapshot.objects.get(checkout=workload)
            snapshot.commit, snapshot.dirty = result.commit, False
            services.fill(snapshot, rows, holder)

        return record
