"""From a dataset or a run to a connection."""

from collections.abc import Sequence
from pathlib import Path

from django.db import connection as database
from django.db import transaction
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import Workload
from modelyard.cluster.services import attempts, workloads
from modelyard.connections.drivers.base import FILE_TYPES, Mode, Write
from modelyard.connections.drivers.targets import Store
from modelyard.connections.models import Connection, WriteBack
from modelyard.connections.services import connections
from modelyard.core.errors import Conflict, Forbidden, Invalid
from modelyard.datasets.models import DatasetVersion
from modelyard.projects import services as projects
from modelyard.storage import files

KIND = "write"
_NEEDS = Needs(millicpus=500)


class Cancelled(Exception):
    """The write was stopped before its commit, and changed nothing."""


@transaction.atomic
def start(
    connection: Connection,
    version: DatasetVersion,
    user: User,
    *,
    destination: str,
    mode: Mode,
    keys: Sequence[str],
    columns: Sequence[str],
) -> WriteBack:
    project = connection.project
    projects.lock(project)
    connection.refresh_from_db()
    require_writable(connection)
    _check_columns(version, mode, keys, columns)
    if isinstance(connection.target, Store):
        if mode != "replace":
            raise Invalid(f"A file in S3 can only be replaced whole, so it takes no {mode}.")
        if not destination.lower().endswith(FILE_TYPES):
            raise Invalid(f"The file's name must end in one of {', '.join(FILE_TYPES)}.")
    write = WriteBack(project=project, connection=connection, version=version, source=str(version), rows=version.rows)
    write.destination, write.mode, write.keys, write.columns = destination, mode, list(keys), list(columns)
    write.workload = workloads.submit(project, user, kind=KIND, name=str(write)[:200], needs=_NEEDS)
    write.pk = write.workload.pk
    write.save()
    details = {"dataset": write.source, "destination": destination, "mode": mode}
    audit.record(user, "connection.write", connection, team_id=project.team_id, **details)
    return write


def enter(
    connection: Connection, run: Workload, node: str, *, destination: str, mode: Mode, keys: Sequence[str], rows: int
) -> WriteBack:
    """Notes a write that a run is about to `deliver`."""
    write = WriteBack(project=run.project, connection=connection, workload=run, node=node, source=run.name, rows=rows)
    write.destination, write.mode, write.keys = destination, mode, list(keys)
    write.save()
    details = {"run": run.pk, "destination": destination, "mode": mode}
    audit.record(run.owner, "connection.write", connection, team_id=run.team_id, **details)
    return write


def require_writable(connection: Connection) -> None:
    if not connection.writable:
        raise Forbidden(f'"{connection.name}" is for reading only. Edit it to allow writing.')


def _check_columns(version: DatasetVersion, mode: Mode, keys: Sequence[str], columns: Sequence[str]) -> None:
    if version.dataset.kind != "table":
        raise Invalid(f'"{version.dataset.name}" holds {version.dataset.kind}, and only a table can be written.')
    present = [column["name"] for column in version.columns]
    for names, among in ((columns, present), (keys, columns or present)):
        for name in names:
            if name not in among:
                raise Invalid(f'"{name}" is not among the columns: {", ".join(among[:30])}.')
            if names.count(name) > 1:
                raise Invalid(f'"{name}" is given twice.')
    if mode == "upsert" and not keys:
        raise Invalid("An upsert needs keys: the columns that say which rows are the same.")
    if mode != "upsert" and keys:
        raise Invalid(f"Only an upsert has keys, and this is to {mode}.")


def perform(write: WriteBack, attempt_id: str, scratch: Path) -> None:
    """On a node. It may be called again after any failure, and appends its rows at most once."""
    if is_written(write):
        return
    if write.connection is None or write.version is None:
        raise Conflict("The connection or the dataset's version was deleted before the write began.")
    parquet = scratch / "rows.parquet"
    parquet.unlink(missing_ok=True)
    files.fetch(write.version.parquet_key, parquet)
    deliver(write, attempt_id, parquet)


def deliver(write: WriteBack, attempt_id: str, parquet: Path) -> None:
    """For a write that `is_written` has just denied."""
    row, connection = WriteBack.objects.filter(pk=write.pk), write.connection
    if connection is None:
        raise Conflict("The connection was deleted before the write began.")
    require_writable(connection)
    driver, counts_rows = connections.driver_of(connection), not isinstance(connection.target, Store)
    job = Write(parquet, write.destination, write.mode, write.keys, write.columns)  # type: ignore[arg-type]

    def still_wanted(**changes: object) -> None:
        with attempts.writing(attempt_id) as attempt:
            if attempt.workload.cancel_requested or (attempt.stop_by and attempt.stop_by <= timezone.now()):
                raise Cancelled
            row.update(**changes)

    def committing(receipt: str) -> None:
        try:
            still_wanted(receipt=receipt)
        finally:
            database.close()  # This is the driver's thread.

    def watch() -> None:
        still_wanted(share=driver.done / max(write.rows, 1) if counts_rows else None)

    try:
        connections.run(driver, lambda: driver.write(job, committing), watch)
    except Invalid as failure:
        # The line may have broken while the server was committing.
        write.refresh_from_db(fields=["receipt"])
        if not is_written(write):
            unchanged = "Nothing was changed there." if write.node else "Nothing was changed."
            raise Invalid(str(failure) if write.receipt else f"{failure} {unchanged}") from failure
    row.update(written=True, share=1)


def is_written(write: WriteBack) -> bool:
    """Whether an earlier try got its commit through. What the server answers is noted."""
    if write.written or not write.receipt or write.connection is None:
        return write.written
    driver = connections.driver_of(write.connection)
    try:
        committed = connections.run(driver, lambda: driver.has_committed(write.receipt), lambda: None)
    except Invalid:
        committed = None
    if committed is not None:
        # A later attempt may have left a receipt of its own meanwhile.
        asked_about = WriteBack.objects.filter(pk=write.pk, receipt=write.receipt, written=False)
        write.written, write.receipt = committed, write.receipt if committed else ""
        asked_about.update(written=write.written, receipt=write.receipt)
    # The other modes leave the same rows however often they run.
    elif write.mode == "append":
        raise Conflict(
            f"It was interrupted while the server committed. {write.destination} has either all of the rows or none: "
            "look before you append them again."
        )
    return write.written
