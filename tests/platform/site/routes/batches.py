FOR_PROCESSES = {"POST /attempt/batch-progress"}


def prepare(world):
    model = world.fixture("register")("scorer").model
    body = {"model_id": model.pk, "dataset_id": world.fixture("dataset")["id"], "inputs": {"x": ["sepal length"]}}
    world.ids["batch_id"] = world.owner.post(f"/projects/{world.project.pk}/batches", **body)["id"]
    world.bodies["POST /projects/{project_id}/batches"] = body
    world.bodies["POST /attempt/batch-progress"] = {"share": 0.5, "step": ""}
