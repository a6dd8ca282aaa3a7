import io
from pathlib import PurePosixPath
from typing import Any

from django.http import StreamingHttpResponse
from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.cluster.models import Workload
from modelyard.cluster.services import workloads
from modelyard.core.errors import NotFound
from modelyard.core.schemas import Listing, Page
from modelyard.projects import access
from modelyard.storage import responses
from modelyard_training.jobs import schemas, services

router = Router(tags=["jobs"])

_JOBS = workloads.shown().filter(kind=services.KIND).select_related("job").defer("job__script")


@router.post("/projects/{project_id}/jobs", response={201: schemas.JobOut})
def submit_job(request: UserRequest, project_id: str, body: schemas.JobIn) -> Status[Workload]:
    """Queues a Python script. The job's id is also its workload's, for logs and cancelling."""
    project = access.find_project(request, project_id)
    if body.memory_gb is None:
        body.memory_gb = services.default_memory_gb(with_gpus=body.gpus > 0)
    job = services.submit(
        project,
        request.auth,
        name=body.name or body.filename,
        filename=body.filename,
        script=body.script,
        arguments=body.arguments,
        needs=body.to_needs(),
    )
    return Status(201, _JOBS.get(pk=job.pk))


@router.get("/jobs/{job_id}", response=schemas.JobOut)
def get_job(request: UserRequest, job_id: str) -> Workload:
    return access.find(request, _JOBS, job_id)


@router.get("/jobs/{job_id}/script")
def download_script(request: UserRequest, job_id: str) -> StreamingHttpResponse:
    job = access.find(request, _JOBS, job_id).job
    source = services.encode(job.script)
    return responses.download(request, responses.file_blocks(io.BytesIO(source)), job.filename, size=len(source))


@router.get("/jobs/{job_id}/outputs", response=Page[schemas.OutputOut])
def list_outputs(request: UserRequest, job_id: str, listing: Query[Listing]) -> dict[str, Any]:
    """The files that the job left in its outputs folder. They appear when it ends."""
    return listing.page(access.find(request, _JOBS, job_id).job.outputs.all(), "path")


@router.get("/jobs/{job_id}/output")
def download_output(request: UserRequest, job_id: str, path: str) -> StreamingHttpResponse:
    output = access.find(request, _JOBS, job_id).job.outputs.filter(path=path).first()
    if output is None:
        raise NotFound(f'This job has no output "{path}".')
    blocks = responses.stored_blocks([output.key])
    return responses.download(request, blocks, PurePosixPath(output.path).name, size=output.size)


@router.delete("/jobs/{job_id}/outputs", response={204: None})
def delete_outputs(request: UserRequest, job_id: str) -> Status[None]:
    """Frees their storage. The job, its script and its log stay."""
    services.delete_outputs(access.find(request, _JOBS, job_id))
    return Status(204, None)
