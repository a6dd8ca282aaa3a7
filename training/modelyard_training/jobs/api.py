import io
from pathlib import PurePosixPath
from typing import Any

from django.db import transaction
from django.http import StreamingHttpResponse
from ninja import Query, Router, Status

from modelyard.accounts.auth import UserRequest
from modelyard.cluster.models import Workload
from modelyard.cluster.services import workloads
from modelyard.core.errors import NotFound
from modelyard.core.schemas import Listing, Page
from modelyard.projects import access
from modelyard.storage import responses, zips
from modelyard.viewing.schemas import FileView
from modelyard.volumes.browsing import view_of
from modelyard_training.jobs import schemas, services
from modelyard_training.jobs.services import outputs, specs
from modelyard_training.jobs.snapshots import api as snapshots_api
from modelyard_training.jobs.snapshots import services as snapshots

router = Router(tags=["jobs"])
router.add_router("", snapshots_api.router)

_JOBS = workloads.shown().filter(kind=services.KIND).select_related("job__snapshot", "job__lock").defer("job__script")


@router.post("/projects/{project_id}/jobs", response={201: schemas.JobOut})
def submit_job(request: UserRequest, project_id: str, body: schemas.JobIn) -> Status[Workload]:
    """Queues a script, a notebook or a module. The job's id is also its workload's, for logs and cancelling."""
    project = access.find_project(request, project_id)
    with transaction.atomic():
        spec = services.spec_from(project, request.auth, body)
        job = services.submit_spec(project, request.auth, spec, name=body.name or spec.title)
    return Status(201, _JOBS.get(pk=job.pk))


@router.post("/jobs/{job_id}/again", response={201: schemas.JobOut})
def repeat_job(request: UserRequest, job_id: str, body: schemas.RepeatIn) -> Status[Workload]:
    """Queues a new job with the same code, package versions, dataset versions, arguments and hardware."""
    job = services.repeat(access.find(request, _JOBS, job_id).job, request.auth, name=body.name)
    return Status(201, _JOBS.get(pk=job.pk))


@router.get("/jobs/{job_id}", response=schemas.JobOut)
def get_job(request: UserRequest, job_id: str) -> Workload:
    return access.find(request, _JOBS, job_id)


@router.get("/jobs/{job_id}/script")
def download_script(request: UserRequest, job_id: str) -> StreamingHttpResponse:
    """The file that it runs, as it was submitted."""
    name, blocks, size = _script(request, job_id)
    return responses.download(request, blocks, name, size=size)


@router.get("/jobs/{job_id}/script/view", response=FileView)
def view_script(request: UserRequest, job_id: str) -> FileView:
    return view_of(*_script(request, job_id))


@router.get("/jobs/{job_id}/outputs", response=Page[schemas.OutputOut])
def list_outputs(request: UserRequest, job_id: str, listing: Query[Listing]) -> dict[str, Any]:
    """The files that the job left in its outputs folder or wrote beside its code. They appear when it ends."""
    return listing.page(access.find(request, _JOBS, job_id).job.outputs.all(), "path")


@router.get("/jobs/{job_id}/output")
def download_output(request: UserRequest, job_id: str, path: str) -> StreamingHttpResponse:
    name, blocks, size = _output(request, job_id, path)
    return responses.download(request, blocks, name, size=size)


@router.get("/jobs/{job_id}/output/view", response=FileView)
def view_output(request: UserRequest, job_id: str, path: str) -> FileView:
    return view_of(*_output(request, job_id, path))


@router.get("/jobs/{job_id}/outputs/download")
def download_outputs(request: UserRequest, job_id: str) -> StreamingHttpResponse:
    """All of them, as a zip."""
    members = [zips.Member(*row) for row in access.find(request, _JOBS, job_id).job.outputs.values_list("path", "key")]
    return responses.download(request, zips.blocks(members), f"outputs-{job_id}.zip", "application/zip")


@router.delete("/jobs/{job_id}/outputs", response={204: None})
def delete_outputs(request: UserRequest, job_id: str) -> Status[None]:
    """Frees their storage. The job, its script and its log stay."""
    outputs.delete_outputs(access.find(request, _JOBS, job_id))
    return Status(204, None)


def _script(request: UserRequest, job_id: str) -> tuple[str, responses.Blocks, int]:
    job = access.find(request, _JOBS, job_id).job
    if job.snapshot_id:
        file = snapshots.ready(job.workload.project_id, job.snapshot_id).files.filter(path=job.filename).first()
        if file is None:
            raise NotFound(f"This job runs the installed module {job.module}, and no file of its own.")
        return PurePosixPath(file.path).name, responses.stored_blocks([file.key]), file.size
    source = specs.encode(job.script)
    return job.filename, responses.file_blocks(io.BytesIO(source)), len(source)


def _output(request: UserRequest, job_id: str, path: str) -> tuple[str, responses.Blocks, int]:
    output = access.find(request, _JOBS, job_id).job.outputs.filter(path=path).first()
    if output is None:
        raise NotFound(f'This job has no output "{path}".')
    return PurePosixPath(output.path).name, responses.stored_blocks([output.key]), output.size
