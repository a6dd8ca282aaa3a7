from django.core.files.uploadedfile import SimpleUploadedFile

FOR_PROCESSES = {"GET /gateway/routes", "POST /gateway/demand"}
FOR_VIEWERS = NOT_READY = {f"POST /endpoints/{{endpoint_id}}/{call}" for call in ("predict", "infer", "predict-file")}


def prepare(world):
    model = world.fixture("register")().model
    endpoint = world.owner.post(f"/projects/{world.project.pk}/endpoints", model_id=model.pk)["endpoint"]
    key = world.owner.get(f"/endpoints/{endpoint['id']}/keys")["items"][0]
    world.ids |= {"model_id": model.pk, "endpoint_id": endpoint["id"], "key_id": key["id"]}
    world.bodies["POST /projects/{project_id}/endpoints"] = {"model_id": model.pk}
    world.bodies["PATCH /endpoints/{endpoint_id}"] = {"max_replicas": 2}
    world.bodies["POST /endpoints/{endpoint_id}/rollout"] = {"version": 1}
    world.bodies["PATCH /endpoints/{endpoint_id}/keys/{key_id}"] = {"rate_limit": 5}
    world.bodies["POST /endpoints/{endpoint_id}/predict"] = {"rows": []}
    world.bodies["POST /endpoints/{endpoint_id}/infer"] = {"inputs": {}}
    world.senders["POST /endpoints/{endpoint_id}/predict-file"] = lambda caller, path: caller.http.post(
        f"/api/v1{path}", {"file": SimpleUploadedFile("rows.csv", b"x\n1\n")}
    )
