from pathlib import PurePosixPath
from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.cluster.hardware import Needs
from modelyard.cluster.models import Workload
from modelyard.core.errors import NotFound
from modelyard.core.schemas import Listing, Page
from modelyard.projects import access
from modelyard_training.jobs import downloads, schemas, services

router = Router(tags=["jobs"])

_JOBS = Workload.objects.filter(kind=services.KIND).select_related("owner", "job").defer("job__script")


@router.post("/projects/{project_id}/jobs", response={201: schemas.JobOut})
def submit_job(request: UserRequest, project_id: str, body: schemas.JobIn) -> Status[Workload]:
    """Queues a Python script. The job's id is also its workload's, for logs and cancelling."""
    job = services.submit(
        access.find_project(request, project_id),
        request.auth,
        name=body.name or body.filename,
        filename=body.filename,
        script=body.script,
        arguments=body.arguments,
        needs=Needs(1000, gpus=body.gpus, needs_sandbox=not request.auth.is_superuser),
    )
    return Status(201, job.workload)


@router.get("/jobs/{job_id}", response=schemas.JobOut)
def get_job(request: UserRequest, job_id: str) -> Workload:
    return access.find(request, _JOBS, job_id)


@router.get("/jobs/{job_id}/script")
def download_script(request: UserRequest, job_id: str) -> HttpResponse:
    job = access.find(request, _JOBS, job_id).job
    source = services.encode(job.script)
    return HttpResponse(source, headers=downloads.headers(job.filename, len(source)))


@router.get("/jobs/{job_id}/outputs", response=Page[schemas.OutputOut])
def list_outputs(request: UserRequest, job_id: str, listing: Query[Listing]) -> dict[str, Any]:
    """The files that the job left in its outputs folder. They appear when it ends."""
    return listing.page(access.find(request, _JOBS, job_id).job.outputs.all(), "path")


@router.get("/jobs/{job_id}/output")
def download_output(request: UserRequest, job_id: str, path: str) -> StreamingHttpResponse:
    output = access.find(request, _JOBS, job_id).job.outputs.filter(path=path).first()
    if output is None:
        raise NotFound(f'This job has no output "{path}".')
    return downloads.stored(request, output.key, PurePosixPath(output.path).name, output.size)
