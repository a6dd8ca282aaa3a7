"""Pipeline runs. A run's id is also its workload's, for `client.jobs.logs` and `client.jobs.cancel`."""

import builtins
import math
from typing import Unpack

from modelyard.client.api import segment
from modelyard.client.errors import ModelyardError
from modelyard.client.hardware import HardwareOptions, to_fields
from modelyard.client.jobs import Job, Jobs
from modelyard.client.models import ModelRef
from modelyard.client.resource import Resource, Result


class Run(Job):
    pipeline_id: str | None
    models: list[ModelRef]


class Curve(Result):
    node: str
    name: str
    steps: list[int]
    values: list[float]


class Runs(Resource):
    def train(
        self,
        dataset: str,
        *,
        target: str,
        name: str,
        template: str = "mlp",
        budget_seconds: float | None = None,
        **hardware: Unpack[HardwareOptions],
    ) -> Run:
        """Saves a template's pipeline and queues it. The run registers the model `name` when it succeeds."""
        if budget_seconds is not None and not 0 < budget_seconds < math.inf:
            raise ModelyardError("The budget must be a number of seconds above zero.")
        fields = to_fields(hardware)
        pipeline = self._api.post(
            f"{self._home}/pipelines/template",
            template=template,
            dataset_id=self._api.find(f"{self._home}/datasets", "dataset", dataset)["id"],
            target=target,
            model_name=name,
            budget_seconds=budget_seconds,
        )
        try:
            return Run.model_validate(self._api.post(f"/pipelines/{pipeline['id']}/runs", **fields))
        except ModelyardError as error:
            if error.status == 422:  # The hardware was refused, and trying again makes another pipeline.
                self._api.delete(f"/pipelines/{pipeline['id']}")
            raise

    def start(self, pipeline: str, **hardware: Unpack[HardwareOptions]) -> Run:
        """Queues a saved pipeline, given its name or id."""
        found = self._api.find(f"{self._home}/pipelines", "pipeline", pipeline)
        return Run.model_validate(self._api.post(f"/pipelines/{found['id']}/runs", **to_fields(hardware)))

    def get(self, id: str) -> Run:
        return Run.model_validate(self._api.get(f"/runs/{segment(id)}"))

    def list(self, *, limit: int | None = 50) -> builtins.list[Run]:
        return [Run.model_validate(item) for item in self._api.items(f"{self._home}/runs", limit=limit)]

    def wait(self, id: str, *, timeout: float | None = None) -> Run:
        return self.get(Jobs(self._scope).wait(id, timeout=timeout).id)

    def curves(self, id: str) -> builtins.list[Curve]:
        return [Curve.model_validate(curve) for curve in self._api.get_list(f"/runs/{segment(id)}/curves")]
