FOR_PROCESSES = {"POST /attempt/progress"}
NOT_READY = {
    "GET /runs/{run_id}/nodes/{node}/examples",
    "GET /runs/{run_id}/nodes/{node}/predictions.csv",
    "GET /runs/{run_id}/nodes/{node}/preview",
}


def prepare(world):
    run = world.owner.post(f"/pipelines/{world.fixture('pipeline')['id']}/runs")
    world.ids |= {"run_id": run["id"], "workload_id": run["id"], "node": "evaluate"}
    world.bodies["POST /pipelines/{pipeline_id}/runs"] = {}
