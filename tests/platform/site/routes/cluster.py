from modelyard.cluster.models import Node
from modelyard.cluster.services import nodes

FOR_ANY_USER = {"GET /queue", "GET /hardware"}
FOR_ADMINS = {
    "GET /nodes",
    "POST /nodes/{node_id}/cordon",
    "POST /nodes/{node_id}/drain",
    "POST /nodes/{node_id}/uncordon",
    "DELETE /nodes/{node_id}",
    "GET /quotas",
    "PUT /teams/{team_id}/quota",
    "POST /teams/{team_id}/quota/preview",
}
FOR_TEAM = {"GET /teams/{team_id}/quota"}
FOR_TEAM_ADMINS = {"POST /workloads/{workload_id}/stop"}
OVERSEEN = {"GET /workloads/{workload_id}", "POST /workloads/{workload_id}/cancel"}


def prepare(world):
    world.ids["node_id"] = world.fixture("node").pk
    closed = nodes.join("closed", cores=1, simulated_gpus=0, relay="127.0.0.1:1")
    Node.objects.filter(pk=closed.pk).update(cordoned=True)
    world.ids_for["POST /nodes/{node_id}/uncordon"] = {"node_id": closed.pk}
    nodes.leave(gone := nodes.join("gone", cores=1, simulated_gpus=0, relay="127.0.0.1:1"))
    world.ids_for["DELETE /nodes/{node_id}"] = {"node_id": gone.pk}
    for route in ("PUT /teams/{team_id}/quota", "POST /teams/{team_id}/quota/preview"):
        world.bodies[route] = {"cpus": 100}
    world.bodies["POST /workloads/{workload_id}/stop"] = {"reason": "It is idle"}
