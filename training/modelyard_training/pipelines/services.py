from django.db import transaction
from django.db.models import F
from django.utils import timezone

from modelyard.accounts.models import User
from modelyard.core.errors import Conflict, Invalid
from modelyard.projects import services as projects
from modelyard.projects.models import Project
from modelyard.tables.wording import quote, quote_all
from modelyard_training import templates
from modelyard_training.graph import DatasetLookup, Graph, analyse
from modelyard_training.graph.connections import ConnectionLookup
from modelyard_training.graph.findings import ModelLookup
from modelyard_training.pipelines import history
from modelyard_training.pipelines.datasets import lookup_in
from modelyard_training.pipelines.models import Pipeline, Revision
from modelyard_training.pipelines.registered import models_in


@transaction.atomic
def create(project: Project, name: str, graph: Graph, author: User | None = None) -> Pipeline:
    pipeline = Pipeline.objects.create(project=project, name=name, graph=graph.model_dump(mode="json"))
    history.record(pipeline, author)
    return pipeline


def duplicate(pipeline: Pipeline, name: str | None, author: User) -> Pipeline:
    """The copy has a history of its own, and none of the original's runs or schedules."""
    name = name or f"{pipeline.name[:93]} (copy)"
    return create(pipeline.project, name, Graph.model_validate(pipeline.graph), author)


def create_from_template(
    project: Project,
    template: str,
    *,
    dataset_id: str,
    target: str,
    model_name: str,
    budget_seconds: float | None,
    workers: int = 1,
) -> Pipeline:
    if template not in templates.TEMPLATES:
        raise Invalid(f'There is no template "{template}". The templates are: {", ".join(templates.TEMPLATES)}.')
    datasets = lookup_in(project.pk)
    dataset = datasets(dataset_id, None)
    if dataset is None:
        raise Invalid(f'This project has no dataset "{dataset_id}".')
    if not dataset.columns:
        raise Invalid(f'"{dataset.name}" holds no images, and a pipeline reads only tables and images. Pick another.')
    try:
        graph = templates.build(
            template,
            dataset=dataset,
            target=target,
            model_name=model_name,
            budget_seconds=budget_seconds,
            workers=workers,
        )
    except templates.TemplateError as error:
        raise Invalid(str(error)) from error
    require_runnable(graph, datasets, models_in(project.pk))
    return create(project, model_name if templates.TEMPLATES[template].trains else f"{model_name}-scores"[:100], graph)


def require_runnable(
    graph: Graph,
    datasets: DatasetLookup,
    models: ModelLookup | None = None,
    connections: ConnectionLookup | None = None,
) -> None:
    if problems := analyse(graph, datasets, models, connections).problems:
        raise Invalid("\n".join(dict.fromkeys(problem.message for problem in problems)))


@transaction.atomic
def save(pipeline: Pipeline, author: User, *, name: str, graph: Graph, revision: int, session: str = "") -> Pipeline:
    """`revision` is the one that the edit started from."""
    _write(pipeline, name, graph, revision)
    history.record(pipeline, author, session=session)
    return pipeline


@transaction.atomic
def restore(pipeline: Pipeline, earlier: Revision, author: User, *, revision: int) -> Pipeline:
    _write(pipeline, pipeline.name, Graph.model_validate(earlier.graph), revision)
    history.record(pipeline, author, restored_from=earlier.number)
    return pipeline


def _write(pipeline: Pipeline, name: str, graph: Graph, revision: int) -> None:
    pipeline.name, pipeline.graph, pipeline.updated_at = name, graph.model_dump(mode="json"), timezone.now()
    # Of two tabs that edit the same revision, only the first to save matches.
    saved = Pipeline.objects.filter(pk=pipeline.pk, revision=revision).update(
        name=pipeline.name, graph=pipeline.graph, updated_at=pipeline.updated_at, revision=F("revision") + 1
    )
    if not saved:
        raise Conflict("This pipeline was changed elsewhere after you opened it, so your edit has not been saved.")
    pipeline.revision = revision + 1


@transaction.atomic
def delete(pipeline: Pipeline) -> None:
    """Its runs stay: each has its own copy of the graph."""
    projects.lock(pipeline.project)
    if names := list(pipeline.schedules.values_list("name", flat=True)):
        raise Conflict(f"{quote(pipeline.name)} is run by the schedule {quote_all(names)}. Delete that first.")
    pipeline.delete()
