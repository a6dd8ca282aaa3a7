from typing import Any

from django.http import HttpResponse
from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.audit import services as audit
from modelyard.cluster.schemas import HardwareIn
from modelyard.core.schemas import Listing, Page
from modelyard.projects import access
from modelyard.teams.models import Role
from modelyard_training.graph import Analysis, Catalogue, analyse, catalogue
from modelyard_training.pipelines import documents_api, history_api, schemas, services, workers
from modelyard_training.pipelines.datasets import lookup_in
from modelyard_training.pipelines.models import Pipeline
from modelyard_training.pipelines.registered import models_in
from modelyard_training.templates import TEMPLATES, Template
from modelyard_training.transfers.lookup import ConnectionsIn

router = Router(tags=["pipelines"])
router.add_router("", documents_api.router)
router.add_router("", history_api.router)


@router.get("/catalogue", response=Catalogue)
def get_catalogue(request: UserRequest) -> Catalogue:
    return catalogue()


@router.get("/templates", response=list[Template])
def list_templates(request: UserRequest) -> list[Template]:
    return list(TEMPLATES.values())


@router.post("/projects/{project_id}/analysis", response=Analysis)
def analyse_graph(request: UserRequest, project_id: str, body: schemas.AnalysisIn) -> HttpResponse:
    """A graph's problems, columns and shapes, without saving or running it."""
    project = access.find_project(request, project_id, role=Role.VIEWER)
    analysis = analyse(body.graph, lookup_in(project.pk), models_in(project.pk), ConnectionsIn(project.pk))
    each = (body.hardware or HardwareIn.model_validate({})).to_needs()
    crowded = workers.too_many(project, request.auth, body.graph, each)
    if crowded and not any((one.node, one.param) == (crowded.node, crowded.param) for one in analysis.problems):
        analysis.problems.append(crowded)
    # Every node lists its columns, and writing those through dictionaries takes longer than finding them.
    return HttpResponse(analysis.model_dump_json(), content_type="application/json")


@router.get("/projects/{project_id}/pipelines", response=Page[schemas.PipelineOut])
def list_pipelines(request: UserRequest, project_id: str, listing: Query[Listing]) -> dict[str, Any]:
    project = access.find_project(request, project_id)
    return listing.page(Pipeline.objects.filter(project=project).defer("graph"))


@router.post("/projects/{project_id}/pipelines", response={201: schemas.PipelineDetail})
def create_pipeline(request: UserRequest, project_id: str, body: schemas.PipelineIn) -> Status[Pipeline]:
    return Status(201, services.create(access.find_project(request, project_id), body.name, body.graph, request.auth))


@router.post("/projects/{project_id}/pipelines/template", response={201: schemas.PipelineDetail})
def create_from_template(request: UserRequest, project_id: str, body: schemas.TemplateIn) -> Status[Pipeline]:
    """Makes an ordinary pipeline that is ready to run, or says why this dataset and target cannot give one."""
    project = access.find_project(request, project_id)
    pipeline = services.create_from_template(project, **body.model_dump())
    audit.record(request.auth, "pipeline.create", pipeline, template=body.template)
    return Status(201, pipeline)


@router.get("/pipelines/{pipeline_id}", response=schemas.PipelineDetail)
def get_pipeline(request: UserRequest, pipeline_id: str) -> Pipeline:
    return access.find(request, Pipeline.objects.all(), pipeline_id)


@router.put("/pipelines/{pipeline_id}", response=schemas.PipelineDetail)
def save_pipeline(request: UserRequest, pipeline_id: str, body: schemas.PipelineEdit) -> Pipeline:
    pipeline = access.find(request, Pipeline.objects.all(), pipeline_id)
    return services.save(
        pipeline, request.auth, name=body.name, graph=body.graph, revision=body.revision, session=body.session
    )


@router.post("/pipelines/{pipeline_id}/duplicate", response={201: schemas.PipelineDetail})
def duplicate_pipeline(request: UserRequest, pipeline_id: str, body: schemas.NewName | None = None) -> Status[Pipeline]:
    pipeline = access.find(request, Pipeline.objects.all(), pipeline_id)
    return Status(201, services.duplicate(pipeline, body.name if body else None, request.auth))


@router.delete("/pipelines/{pipeline_id}", response={204: None})
def delete_pipeline(request: UserRequest, pipeline_id: str) -> Status[None]:
    services.delete(access.find(request, Pipeline.objects.all(), pipeline_id))
    return Status(204, None)
