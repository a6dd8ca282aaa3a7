FOR_PROCESSES = {"GET /gateway/routes", "POST /gateway/demand"}
FOR_VIEWERS = NOT_READY = {"POST /endpoints/{endpoint_id}/predict"}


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
