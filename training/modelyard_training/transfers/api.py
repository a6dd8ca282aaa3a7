from ninja import Router

from modelyard.accounts.auth import UserRequest
from modelyard.audit import trail
from modelyard.connections.models import WriteBack
from modelyard.projects import access
from modelyard_training.graph.connections import SourceShape
from modelyard_training.runs.models import Run
from modelyard_training.transfers import reading, schemas

router = Router(tags=["runs"])


@router.post("/projects/{project_id}/source-columns", response=SourceShape)
def read_source_columns(request: UserRequest, project_id: str, body: schemas.SourceNodeIn) -> SourceShape:
    """Reads the first rows of a Read connection node's source. Analysis knows its columns from then on."""
    project = access.find_project(request, project_id)
    trail.needs_no_entry()
    return reading.look_at(project.pk, body.graph, body.node)


@router.get("/runs/{run_id}/transfers", response=list[schemas.TransferOut])
def list_transfers(request: UserRequest, run_id: str) -> list[schemas.TransferOut]:
    """What the run has read from connections, written to them, and saved as datasets."""
    run = access.find(request, Run.objects.only("pk"), run_id, project="workload__project")
    writes = WriteBack.objects.filter(workload=run.pk).select_related("connection", "workload").order_by("created_at")
    return [
        *map(schemas.TransferOut.of_read, run.reads.defer("reading")),
        *map(schemas.TransferOut.of_write, writes),
        *map(schemas.TransferOut.of_version, run.saved_versions.select_related("version__dataset")),
    ]
