FOR_ANY_USER = {"GET /catalogue", "GET /templates"}
FOR_VIEWERS = {"POST /projects/{project_id}/analysis"}


def prepare(world):
    world.ids["pipeline_id"] = world.fixture("pipeline")["id"]
    template = {"dataset_id": world.fixture("dataset")["id"], "target": "species", "model_name": "m"}
    world.bodies |= {
        "POST /projects/{project_id}/analysis": {"graph": {}},
        "POST /projects/{project_id}/pipelines/template": template,
        "PUT /pipelines/{pipeline_id}": {"name": "n", "graph": {}, "revision": 1},
    }
