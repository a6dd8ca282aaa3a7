def prepare(world):
    home = f"/projects/{world.project.pk}"
    body = {
        "job": {"script": "pass"},
        "space": [{"name": "rate", "low": 0, "high": 1}],
        "objective": {"metric": "loss", "goal": "minimize"},
    }
    stopped = world.owner.post(f"{home}/sweeps", **body)["id"]
    world.owner.post(f"/sweeps/{stopped}/stop")
    world.ids["sweep_id"] = world.owner.post(f"{home}/sweeps", **body)["id"]
    world.ids_for["DELETE /sweeps/{sweep_id}"] = {"sweep_id": stopped}
    world.bodies |= {"POST /projects/{project_id}/sweeps": body, "POST /sweeps/{sweep_id}/trials": {"trials": 1}}
