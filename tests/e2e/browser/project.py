"""A project of a test's own, filled through the API."""

from itertools import count

_numbers = count(1)


class Project:
    def __init__(self, api):
        self.api = api
        self.id = api.post("/projects", json={"name": f"Research {next(_numbers)}"}).json()["id"]
        self.path = f"/projects/{self.id}"

    def pipeline(self, sample="iris", target="species", **training):
        """The `mlp` template on a sample, with some of its Train node's parameters changed."""
        dataset = self.api.post(f"{self.path}/datasets/sample", json={"sample": sample}).json()
        body = {"dataset_id": dataset["id"], "target": target, "model_name": sample}
        pipeline = self.api.post(f"{self.path}/pipelines/template", json=body).json()
        node_of(pipeline, "train")["params"].update(training)
        edit = {key: pipeline[key] for key in ("name", "graph", "revision")}
        return self.api.put(f"/pipelines/{pipeline['id']}", json=edit).json()

    def address_of(self, pipeline):
        return f"{self.path}/pipelines/{pipeline['id']}"

    def stored(self, pipeline):
        return self.api.get(f"/pipelines/{pipeline['id']}").json()


def node_of(pipeline, node):
    return next(one for one in pipeline["graph"]["nodes"] if one["id"] == node)
