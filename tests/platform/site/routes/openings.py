FOR_ITS_OWNER = NOT_READY = {"POST /notebooks/{notebook_id}/openings"}


def prepare(world):
    body = {"kind": "dataset", "id": world.fixture("dataset")["id"]}
    world.bodies["POST /notebooks/{notebook_id}/openings"] = body
