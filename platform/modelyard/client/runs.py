"""Pipeline runs."""

from modelyard.client.api import segment
from modelyard.client.jobs import Job
from modelyard.client.models import ModelRef
from modelyard.client.resource import Resource


class Run(Job):
    pipeline_id: str | None
    models: list[ModelRef]


class Runs(Resource):
    def get(self, id: str) -> Run:
        return Run.model_validate(self._api.get(f"/runs/{segment(id)}"))
