import io

from modelyard.registry.models import ModelVersion
from modelyard.storage import files
from modelyard_training.jobs.models import Output
from modelyard_training.tracking.services import artifacts, runs


def prepare(world):
    world.fixture("node")
    job = world.owner.post(f"/projects/{world.project.pk}/jobs", script="pass")["id"]
    key = files.store(world.project.pk, io.BytesIO(b"graph"))
    Output.objects.create(job_id=job, path="model.onnx", size=5, key=key)
    run = runs.start(world.project.pk, world.owner.user)
    artifacts.link(run, [("model.onnx", key, 5)])
    for method in ("GET", "POST"):
        world.ids_for[f"{method} /jobs/{{job_id}}/models"] = {"job_id": job}
        world.ids_for[f"{method} /tracked-runs/{{tracked_run_id}}/models"] = {"tracked_run_id": run.pk}

    version = world.fixture("register")("coded")
    described = version.manifest | {
        "runtime": "python",
        "task": "custom",
        "code": {"entry": "predict.py", "form": "rows"},
    }
    spec = {"name": "x", "dtype": "float64", "shape": [-1]}
    described["wrapped"] = {"inputs": [spec], "outputs": [spec], "batchable": True}
    ModelVersion.objects.filter(pk=version.pk).update(manifest=described, code="def load(folder): ...")
    world.ids_for["GET /models/{model_id}/code"] = {"model_id": version.model_id}
