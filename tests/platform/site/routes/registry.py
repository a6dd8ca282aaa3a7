from tests.support import uploads

FOR_ITS_USER = {"POST /uploads/{upload_id}/model-import"}


def prepare(world):
    model = world.fixture("register")("aliased").model
    world.owner.call("PUT", f"/models/{model.pk}/aliases/production", {"version": 1})
    for method in ("PUT", "DELETE"):
        world.ids_for[f"{method} /models/{{model_id}}/aliases/{{alias}}"] = {
            "model_id": model.pk,
            "alias": "production",
        }
    world.bodies["PUT /models/{model_id}/aliases/{alias}"] = {"version": 1}

    route = "POST /uploads/{upload_id}/model-import"
    queued, waiting = (uploads.send(world.owner, world.project, b"tree", "model.txt")["id"] for _ in range(2))
    world.fixture("node")
    world.ids["model_import_id"] = world.owner.post(f"/uploads/{queued}/model-import", name="imported")["id"]
    world.ids_for[route] = {"upload_id": waiting}
