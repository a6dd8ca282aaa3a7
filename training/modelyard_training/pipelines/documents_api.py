from typing import Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from ninja import Body, Query, Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.audit import services as audit
from modelyard.projects import access
from modelyard.storage.responses import safe_name
from modelyard_training.pipelines import documents, schemas, services
from modelyard_training.pipelines.models import Pipeline

router = Router(tags=["pipelines"])


@router.get("/pipelines/{pipeline_id}/pipeline.json", response=documents.PipelineFile)
def download_pipeline(request: UserRequest, pipeline_id: str) -> HttpResponse:
    """The pipeline as a file to import elsewhere. It holds no data and no credentials."""
    pipeline = access.find(request, Pipeline.objects.all(), pipeline_id)
    text = documents.export(pipeline).model_dump_json(indent=2, exclude={"arguments"}) + "\n"
    disposition = content_disposition_header(True, safe_name(f"{pipeline.name}.pipeline.json")) or "attachment"
    return HttpResponse(text, content_type="application/json", headers={"Content-Disposition": disposition})


@router.post("/projects/{project_id}/pipelines/import", response={201: schemas.PipelineImported})
def import_pipeline(
    request: UserRequest, project_id: str, file: Body[Any], options: Query[schemas.NewName]
) -> Status[dict[str, Any]]:
    """The body is an exported file. Datasets and connections from elsewhere are matched by name, and a node whose
    source is absent has a problem until another is picked."""
    project = access.find_project(request, project_id)
    imported = documents.read(file, project.pk)
    pipeline = services.create(project, options.name or imported.name, imported.graph, request.auth)
    audit.record(request.auth, "pipeline.import", pipeline)
    return Status(201, {"pipeline": pipeline, "sources": imported.sources})
