"""A batch prediction as a workload: what its process is given, and what is kept of its outputs."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from django.conf import settings

from modelyard.cluster.kinds import Kind
from modelyard.cluster.models import Workload
from modelyard.cluster.preparation import Equipment, Preparer
from modelyard.core.errors import Conflict
from modelyard.datasets.reading.contract import RESULT_FILE, TABLE_FILE
from modelyard.images import staging
from modelyard.registry import equipment
from modelyard.storage import files
from modelyard_serving.batches import services
from modelyard_serving.batches.models import BatchPrediction
from modelyard_serving.batches.plan import BUNDLE_FILE, PLAN_FILE, SOURCE, Plan

_VETTING = "modelyard_serving.batches.vetting_process"


class Batch(Kind):
    """The agent makes one for each attempt."""

    module = "modelyard_serving.batches.process"

    _vetter: Preparer | None = None
    _plan: Plan

    @contextlib.contextmanager
    def equip(self, workload: Workload, preparer: Preparer) -> Iterator[Equipment]:
        batch = preparer.persist(lambda: BatchPrediction.objects.get(workload=workload))
        with equipment.for_version(batch.version_id, preparer) as given:
            self._vetter = preparer if given.users_code else None
            yield given

    def stage(self, workload: Workload, inputs: Path) -> None:
        batch = BatchPrediction.objects.get(workload=workload)
        BatchPrediction.objects.filter(pk=batch.pk).update(share=None)
        if batch.version is None or batch.source is None:
            raise Conflict("Its model or its dataset has been deleted.")
        files.fetch(batch.version.bundle_key, inputs / BUNDLE_FILE)
        if batch.source.dataset.kind == "table":
            files.fetch(batch.source.parquet_key, inputs / SOURCE)
        else:
            staging.stage(batch.source, inputs / SOURCE)
        columns = {column.name: column for column in services.columns_of(batch.source)}
        self._plan = Plan(
            rows=batch.rows,
            inputs=batch.inputs,
            keep=[columns[name] for name in batch.keep],
            most_columns=settings.DATASET_LIMITS["columns"],
        )
        self._write_plan(inputs)

    def _write_plan(self, inputs: Path) -> None:
        (inputs / PLAN_FILE).write_text(self._plan.model_dump_json(), encoding="utf-8")

    def collect(self, workload: Workload, outputs: Path) -> Callable[[], None]:
        batch = BatchPrediction.objects.get(workload=workload)
        if self._vetter is None:
            return services.store_result(batch, workload.attempt, outputs)
        with equipment.vetted(self._vetter, _VETTING, outputs, [TABLE_FILE, RESULT_FILE], self._write_plan) as checked:
            return services.store_result(batch, workload.attempt, checked)
