FOR_ANY_USER = {"GET /queue", "GET /hardware"}
FOR_ADMINS = {
    "GET /nodes",
    "POST /nodes/{node_id}/cordon",
    "POST /nodes/{node_id}/drain",
    "POST /nodes/{node_id}/uncordon",
    "GET /quotas",
    "PUT /teams/{team_id}/quota",
    "POST /teams/{team_id}/quota/preview",
}
FOR_TEAM = {"GET /teams/{team_id}/quota"}
FOR_TEAM_ADMINS = {"POST /workloads/{workload_id}/stop"}
OVERSEEN = {"GET /workloads/{workload_id}", "POST /workloads/{workload_id}/cancel"}


def prepare(world):
    world.ids["node_id"] = world.fixture("node").pk
    for route in ("PUT /teams/{team_id}/quota", "POST /teams/{team_id}/quota/preview"):
        world.bodies[route] = {"cpus": 100}
    world.bodies["POST /workloads/{workload_id}/stop"] = {"reason": "It is idle"}
