UNAUDITED = {
    "POST /tracked-runs/{tracked_run_id}/log",
    "PUT /tracked-runs/{tracked_run_id}/artifact",
    "POST /tracked-runs/{tracked_run_id}/end",
}


def prepare(world):
    from modelyard_training.tracking.services import runs

    run = runs.start(world.project.pk, world.owner.user)
    world.ids_for |= {route: {"tracked_run_id": run.pk} for route in UNAUDITED}
    world.bodies["POST /tracked-runs/{tracked_run_id}/log"] = {"metrics": {"loss": {"steps": [0], "values": [1.5]}}}
    world.queries["PUT /tracked-runs/{tracked_run_id}/artifact"] = {"path": "notes.json"}
    world.bodies["POST /tracked-runs/{tracked_run_id}/end"] = {"status": "succeeded"}
