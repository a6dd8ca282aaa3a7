"""Delivering the tables that a run's process left: to connections at once, and to datasets as the run ends."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import polars as pl

from modelyard.cluster.models import Outcome
from modelyard.cluster.services import attempts
from modelyard.connections.models import WriteBack
from modelyard.connections.services import writes
from modelyard.core.errors import Invalid
from modelyard.datasets.reading.contract import Reading
from modelyard.datasets.services import versions
from modelyard.tables.wording import count, quote
from modelyard_training.components.data.write_connection import WriteConnectionParams
from modelyard_training.components.data.write_dataset import WriteDatasetParams
from modelyard_training.graph.results import TableResult
from modelyard_training.runner.protocol import Plan
from modelyard_training.runs.keeping import Finished, Record
from modelyard_training.runs.models import Run
from modelyard_training.transfers import lookup
from modelyard_training.transfers.nodes import Transfer, holder, transfers


def check_destinations(run: Run, plan: Plan, inputs: Path) -> None:
    """Before the work: fails what could not be delivered, and learns how an earlier attempt's commits ended."""
    for output in transfers(run, WriteDatasetParams):
        with output.blamed():
            versions.check_kind(run.workload.project, output.params.name, "table")
    for sink in transfers(run, WriteConnectionParams):
        with sink.blamed():
            earlier = WriteBack.objects.filter(workload=run.pk, node=sink.node).first()
            if not (earlier and writes.is_written(earlier)):
                writes.require_writable(lookup.require_connection(run.workload.project_id, sink.params.connection))


def write_connections(finished: Finished) -> Record:
    """Each is a transaction of its own. One that an earlier attempt committed is not repeated."""
    sinks = [(sink, _table_of(finished, sink)) for sink in transfers(finished.run, WriteConnectionParams)]
    for sink, table in sinks:
        sink.mark("running")
        with sink.blamed(), tempfile.TemporaryDirectory(dir=finished.outputs.parent) as folder:
            # A driver makes its files beside this one, where the process must not have left any.
            _write(sink, Path(shutil.copyfile(finished.file(table.file), Path(folder) / "rows.parquet")))
        sink.mark("succeeded")
    return lambda: None


def _write(sink: Transfer[WriteConnectionParams], parquet: Path) -> None:
    workload, params = sink.run.workload, sink.params
    with attempts.writing(sink.attempt().pk) as attempt:
        write = WriteBack.objects.filter(workload=workload, node=sink.node).first() or writes.enter(
            lookup.require_connection(workload.project_id, params.connection),
            workload,
            sink.node,
            destination=params.destination,
            mode=params.mode,
            keys=params.used_keys,
            rows=pl.scan_parquet(parquet, glob=False).select(pl.len()).collect().item(),
        )
    if writes.is_written(write):
        sink.log(f"an earlier attempt wrote these rows to {quote(write.destination)}, so they are not written again.")
        return
    try:
        writes.deliver(write, attempt.pk, parquet)
    except writes.Cancelled:
        attempts.finish(attempt.pk, Outcome.CANCELLED)
        raise attempts.StaleAttempt from None
    sink.log(f"wrote {count(write.rows, 'row')} to {quote(write.destination)} ({write.mode}).")


def keep_datasets(finished: Finished) -> Record:
    run, workload, stored = finished.run, finished.run.workload, []
    for output in transfers(run, WriteDatasetParams):
        table = _table_of(finished, output)
        reading = Reading.model_validate_json(finished.file(table.reading).read_bytes())
        stored.append((output, reading.model_copy(update={"kind": "table"}), output.store(finished.file(table.file))))

    def record() -> None:
        for output, reading, key in stored:
            provenance = versions.Provenance(
                source=f"Run {run.pk} of {workload.name}",
                origin={"source": "run", "params": {"run_id": run.pk, "node": output.node}},
            )
            version = versions.add(
                workload.project,
                workload.owner,
                output.params.name,
                reading,
                provenance,
                parquet_key=key,
                holder=holder(run.pk, output.node),
            )
            run.saved_versions.create(node=output.node, version=version)

    return record


def _table_of(finished: Finished, transfer: Transfer[Any]) -> TableResult:
    for table in finished.results.tables:
        if table.node == transfer.node:
            return table
    raise Invalid(f"{transfer.title} left no rows to write.")
