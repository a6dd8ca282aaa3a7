import io

from modelyard.storage import files
from modelyard_training.jobs.models import Output

FOR_ANY_USER = {"GET /notices", "POST /notices/read"}
UNAUDITED = {"POST /notices/read"}


def prepare(world):
    home = f"/projects/{world.project.pk}"
    job = world.owner.post(f"{home}/jobs", script="pass")
    key = files.store(world.project.pk, io.BytesIO(b"42"))
    Output.objects.create(job_id=job["id"], path="answer.txt", size=2, key=key)
    code = {"name": "code", "files": [{"path": "main.py", "size": 0}]}
    secret = {"name": "TOKEN", "value": "hunter2"}
    world.ids |= {
        "job_id": job["id"],
        "snapshot_id": world.owner.post(f"{home}/snapshots", **code)["id"],
        "secret_id": world.owner.post(f"{home}/secrets", **secret)["id"],
    }
    world.queries["GET /jobs/{job_id}/output"] = {"path": "answer.txt"}
    world.queries["GET /snapshots/{snapshot_id}/file"] = {"path": "main.py"}
    world.queries["GET /jobs/{job_id}/output/view"] = {"path": "answer.txt"}
    world.queries["GET /snapshots/{snapshot_id}/file/view"] = {"path": "main.py"}
    world.bodies |= {
        "POST /projects/{project_id}/jobs": {"script": "pass"},
        "POST /projects/{project_id}/snapshots": code,
        "POST /projects/{project_id}/snapshots/preview": {},
        "POST /projects/{project_id}/snapshots/checkout": {"repository": "https://git.example.invalid/trainer.git"},
        "POST /projects/{project_id}/secrets": secret,
        "POST /notices/read": {},
    }
