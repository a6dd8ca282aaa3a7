"""Fetching a run's sources while it is staged, so that its process never holds credentials."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from django.utils import timezone

from modelyard.cluster.models import Outcome
from modelyard.cluster.services import attempts
from modelyard.connections.models import Connection
from modelyard.connections.services import fetching
from modelyard.core.errors import Invalid
from modelyard.datasets.reading.contract import TABLE_FILE, Reading
from modelyard.storage import files
from modelyard.tables.wording import quote
from modelyard_training.components.data.read_connection import ReadConnectionParams
from modelyard_training.graph import Graph
from modelyard_training.graph.arguments import Arguments
from modelyard_training.graph.connections import SourceShape
from modelyard_training.graph.params import Fault, parse_params
from modelyard_training.runner.protocol import Plan, StagedSource
from modelyard_training.runs.models import Run
from modelyard_training.transfers import lookup
from modelyard_training.transfers.models import SourceRead
from modelyard_training.transfers.nodes import Transfer, transfers

_LOOK_EVERY = 0.5


def stage_sources(run: Run, plan: Plan, inputs: Path) -> None:
    for source in transfers(run, ReadConnectionParams):
        read = run.reads.filter(node=source.node).first()
        if read is None:
            with source.blamed(), tempfile.TemporaryDirectory(dir=inputs.parent) as folder:
                read = _read(source, Arguments(plan.graph), Path(folder))
        else:
            source.log("this attempt uses the rows that the first one read.")
        reading = Reading.model_validate(read.reading)
        staged = StagedSource(node=source.node, columns=reading.columns, warnings=reading.warnings)
        files.fetch(read.parquet_key, staged.path(inputs))
        plan.sources.append(staged)


def _read(source: Transfer[ReadConnectionParams], arguments: Arguments, folder: Path) -> SourceRead:
    connection = lookup.require_connection(source.run.workload.project_id, source.params.connection)
    path, query = _filled(source.params, arguments, connection)
    source.mark("running")
    source.log(f"reading {quote(path) if path else 'the query'} from {quote(connection.name)}.")
    watch = _watcher(source)
    try:
        reading = fetching.read_table(connection, path, query, folder, lambda share, step: watch())
    except fetching.NoRows:
        if source.params.when_empty == "fail":
            raise
        reason = f"{source.title} found no rows, so there was nothing to do."
        attempts.finish(source.attempt().pk, Outcome.CANCELLED, reason)
        raise attempts.StaleAttempt from None
    key = source.store(folder / TABLE_FILE)
    with attempts.writing(source.attempt().pk):
        shape = SourceShape(columns=reading.columns, rows=reading.rows, whole=True)
        if Connection.objects.filter(pk=connection.pk).exists():
            lookup.remember(connection, *source.params.selection, shape)
        return source.run.reads.create(
            node=source.node,
            connection_name=connection.name,
            selection=path or query,
            rows=reading.rows,
            reading=reading.model_dump(mode="json", exclude={"profile"}),
            parquet_key=key,
        )


def _watcher(source: Transfer[ReadConnectionParams]) -> Callable[[], None]:
    """The agent can stop only a process, so reading looks out for its own cancel, preemption and time limit."""
    began, looked = time.monotonic(), 0.0

    def watch() -> None:
        nonlocal looked
        if time.monotonic() - looked < _LOOK_EVERY:
            return
        looked, attempt = time.monotonic(), source.attempt()
        if attempt.workload.cancel_requested or (attempt.stop_by and attempt.stop_by <= timezone.now()):
            attempts.finish(attempt.pk, Outcome.CANCELLED)
            raise attempts.StaleAttempt
        if (limit := attempt.workload.time_limit) and looked - began > limit.total_seconds():
            raise Invalid("Reading took longer than the run's time limit.")

    return watch


def look_at(project_id: str, graph: Graph, node_id: str) -> SourceShape:
    """Reads the start of one node's source while a request waits, and remembers its columns."""
    node = next((node for node in graph.nodes if (node.id, node.component) == (node_id, "read_connection")), None)
    if node is None:
        raise Invalid(f"The graph has no Read connection node {quote(node_id)}.")
    params, faults = parse_params(ReadConnectionParams, node.params, node.label or "Read connection")
    if params is None:
        raise Invalid(faults[0].message)
    connection = lookup.require_connection(project_id, params.connection)
    try:
        path, query = _filled(params, Arguments(graph), connection)
    except Fault as fault:
        raise Invalid(fault.message) from None
    reading, whole = fetching.read_start(connection, path, query)
    shape = SourceShape(columns=reading.columns, rows=reading.rows, whole=whole)
    lookup.remember(connection, *params.selection, shape)
    return shape


def _filled(params: ReadConnectionParams, arguments: Arguments, connection: Connection) -> tuple[str, str]:
    (path, query), kind = params.selection, connection.target.kind
    if bool(path) == bool(query):
        raise Fault("Give either a table or a query.")
    if not query:
        return arguments.in_text(path), ""
    if kind == "s3":
        raise Fault("S3 takes no query. Give the key of a file instead.")
    return "", arguments.in_code(query, kind)
