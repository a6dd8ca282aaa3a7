FOR_ANY_USER = {"GET /catalogue", "GET /templates"}
FOR_VIEWERS = {"POST /projects/{project_id}/analysis"}

_RESTORE = "POST /pipelines/{pipeline_id}/revisions/{number}/restore"


def prepare(world):
    world.ids["pipeline_id"] = world.fixture("pipeline")["id"]
    template = {"dataset_id": world.fixture("dataset")["id"], "target": "species", "model_name": "m"}
    for route in ("GET /pipelines/{pipeline_id}/revisions/{number}", _RESTORE):
        world.ids_for[route] = {"number": 1}
    world.bodies |= {
        _RESTORE: {"revision": 1},
        "POST /projects/{project_id}/pipelines/import": {"nodes": []},
        "POST /projects/{project_id}/analysis": {"graph": {}},
        "POST /projects/{project_id}/pipelines/template": template,
        "PUT /pipelines/{pipeline_id}": {"name": "n", "graph": {}, "revision": 1},
    }
