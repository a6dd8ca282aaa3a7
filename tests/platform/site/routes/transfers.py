# Nothing is contacted: the graph names no connection.
NOT_READY = {"POST /projects/{project_id}/source-columns"}


def prepare(world):
    graph = {"nodes": [{"id": "n", "component": "read_connection"}]}
    world.bodies["POST /projects/{project_id}/source-columns"] = {"graph": graph, "node": "n"}
