from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.cluster.hardware import Needs
from modelyard.cluster.services import attempts, workloads
from modelyard.core.errors import Invalid
from modelyard.projects import services as projects
from modelyard.projects.models import Project
from modelyard.storage import limits
from modelyard.tables.wording import quote, quote_all, suggest
from modelyard_training.graph import Graph, pin_datasets, wiring
from modelyard_training.graph.arguments import with_arguments
from modelyard_training.graph.format import Scalar
from modelyard_training.graph.models import pin_models
from modelyard_training.graph.params import Fault
from modelyard_training.pipelines import services as pipelines
from modelyard_training.pipelines.datasets import find_version, lookup_in
from modelyard_training.pipelines.models import Pipeline
from modelyard_training.pipelines.registered import models_in
from modelyard_training.pipelines.workers import needs_of, require_room, with_workers
from modelyard_training.runner.protocol import NodeUpdate, Progress
from modelyard_training.runs import tracking
from modelyard_training.runs.models import MetricPoint, NodeProgress, Run, RunInput
from modelyard_training.runs.trust import has_untrusted_code
from modelyard_training.transfers.lookup import ConnectionsIn

KIND = "run"


def start(
    pipeline: Pipeline,
    user: User,
    needs: Needs,
    *,
    workers: int | None = None,
    up_to: str | None = None,
    use_cache: bool = True,
    parameters: Mapping[str, Scalar] | None = None,
    at: datetime | None = None,
) -> Run:
    """`workers` replaces the number in each Train node. `at` is the run's `run_time`: by default now, in UTC."""
    try:
        graph = with_arguments(Graph.model_validate(pipeline.graph), parameters or {}, at or timezone.now())
    except Fault as fault:
        raise Invalid(fault.message) from None
    graph = with_workers(graph, workers)
    if up_to is not None:
        ids = [node.id for node in graph.nodes]
        if up_to not in ids:
            hint = suggest(up_to, ids) or (f" Its nodes are {quote_all(ids, 12)}." if ids else "")
            raise Invalid(f"The pipeline has no node {quote(up_to)} to run up to.{hint}")
        graph = wiring.up_to(graph, up_to)
    return submit(pipeline.project, user, graph, needs, source=pipeline, up_to=up_to, use_cache=use_cache)


def submit(
    project: Project,
    user: User,
    graph: Graph,
    needs: Needs,
    *,
    source: Pipeline | str,
    up_to: str | None = None,
    use_cache: bool = True,
    trial: bool = False,
) -> Run:
    """Queues a graph whose arguments are fixed. `source` is its pipeline or, for a run that has none, its name.

    `needs` are those of each worker, and the graph says how many there are.
    """
    pipeline = source if isinstance(source, Pipeline) else None
    lookup, models = lookup_in(project.pk), models_in(project.pk)
    pipelines.require_runnable(graph, lookup, models, ConnectionsIn(project.pk, shapes=False))
    limits.check_not_over(project.team)
    graph, datasets = pin_datasets(pin_models(graph, models), lookup)
    if has_untrusted_code(graph, project, user):
        needs = replace(needs, needs_sandbox=True)
    require_room(project, user, graph, needs)
    with transaction.atomic():
        # Deleting a dataset or a pipeline takes the same lock, so what is found here stays until the run names it.
        projects.lock(project)
        if pipeline:
            pipeline.refresh_from_db(fields=["name"])
        versions = {find_version(project.pk, dataset.id, dataset.version) for dataset in datasets}
        if None in versions:
            pipelines.require_runnable(graph, lookup_in(project.pk))
        name = source if isinstance(source, str) else source.name
        workload = workloads.submit(project, user, kind=KIND, name=name, needs=needs_of(graph, needs))
        run = Run.objects.create(
            workload=workload,
            pipeline=pipeline,
            graph=graph.model_dump(mode="json"),
            up_to=up_to or "",
            use_cache=use_cache,
            trial=trial,
        )
        RunInput.objects.bulk_create(RunInput(run=run, version=version) for version in versions if version)
    return run


def record_progress(attempt_id: str, progress: Progress) -> None:
    with attempts.writing(attempt_id) as attempt:
        NodeProgress.objects.bulk_create(
            [NodeProgress(attempt=attempt, node=node, **_fields(new)) for node, new in progress.nodes.items()],
            update_conflicts=True,
            unique_fields=["attempt", "node"],
            update_fields=["state", "message", "progress", "ending", "outputs", "signature"],
        )
        tracking.log_points(attempt, progress.points)
        tracking.log_histograms(attempt, progress.histograms)
        points = [MetricPoint(attempt=attempt, **point.model_dump()) for point in progress.points]
        MetricPoint.objects.bulk_create(points, ignore_conflicts=True)


def _fields(update: NodeUpdate) -> dict[str, Any]:
    fields = update.model_dump(mode="json")
    ending = {"causes": fields.pop("causes")} | (fields.pop("ending") or {})
    return fields | {"outputs": ending.pop("outputs", []), "signature": ending.pop("signature", None), "ending": ending}
