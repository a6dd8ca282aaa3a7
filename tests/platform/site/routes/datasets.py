FOR_ANY_USER = {"GET /samples"}


def prepare(world):
    world.ids |= {"dataset_id": world.fixture("dataset")["id"], "number": 1}
    world.bodies["POST /projects/{project_id}/datasets/sample"] = {"sample": "iris"}
    world.senders["POST /projects/{project_id}/datasets"] = lambda caller, _: caller.upload(world.project, b"a\n1\n")
