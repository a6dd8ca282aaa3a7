def prepare(world):
    model = world.fixture("register")("aliased").model
    world.owner.call("PUT", f"/models/{model.pk}/aliases/production", {"version": 1})
    for method in ("PUT", "DELETE"):
        world.ids_for[f"{method} /models/{{model_id}}/aliases/{{alias}}"] = {
            "model_id": model.pk,
            "alias": "production",
        }
    world.bodies["PUT /models/{model_id}/aliases/{alias}"] = {"version": 1}
