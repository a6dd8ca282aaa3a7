import io

from modelyard.storage import files
from modelyard_training.jobs.models import Output

FOR_ANY_USER = {"GET /notices", "POST /notices/read"}
UNAUDITED = {"POST /notices/read"}


def prepare(world):
    job = world.owner.post(f"/projects/{world.project.pk}/jobs", script="pass")
    key = files.store(world.project.pk, io.BytesIO(b"42"))
    Output.objects.create(job_id=job["id"], path="answer.txt", size=2, key=key)
    world.ids["job_id"] = job["id"]
    world.queries["GET /jobs/{job_id}/output"] = {"path": "answer.txt"}
    world.bodies |= {"POST /projects/{project_id}/jobs": {"script": "pass"}, "POST /notices/read": {}}
