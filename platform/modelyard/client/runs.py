"""Pipeline runs. A run's id is also its workload's, for `client.jobs.logs` and `client.jobs.cancel`."""

import math
from collections.abc import Mapping
from typing import Literal, Unpack

from pydantic import Field

from modelyard.client.api import Json, segment
from modelyard.client.errors import ModelyardError
from modelyard.client.hardware import HardwareOptions, to_fields
from modelyard.client.jobs import Job, Jobs
from modelyard.client.models import ModelRef
from modelyard.client.resource import Listing, Resource, Result

Value = bool | int | float | str


class NodeState(Result):
    """`reason` says why it ran, unless it is `cached`. `message` says why it failed."""

    state: str
    message: str
    cached: bool = False
    reason: str = ""
    seconds: float | None = None
    warnings: list[str] = Field([])


class Run(Job):
    """In a list of runs, `nodes`, `reports` and `results` are empty."""

    pipeline_id: str | None
    models: list[ModelRef]
    nodes: dict[str, NodeState] = Field({})
    reports: list[Json] = Field([])
    results: Json = Field({})

    @property
    def metrics(self) -> dict[str, float]:
        """The scores of the first evaluation, if there is one."""
        return dict(self.reports[0]["metrics"]) if self.reports else {}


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
        target: str = "",
        name: str,
        template: str = "mlp",
        budget_seconds: float | None = None,
        **hardware: Unpack[HardwareOptions],
    ) -> Run:
        """Saves a template's pipeline and queues it. The run registers the model `name` when it succeeds.

        `workers` is saved in the pipeline's Train node.
        """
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
            **({"workers": fields["workers"]} if fields.get("workers", 1) != 1 else {}),
        )
        try:
            return Run.model_validate(self._api.post(f"/pipelines/{pipeline['id']}/runs", **fields))
        except ModelyardError as error:
            if error.status == 422:  # The hardware was refused, and trying again makes another pipeline.
                self._api.delete(f"/pipelines/{pipeline['id']}")
            raise

    def start(
        self,
        pipeline: str,
        *,
        up_to: str | None = None,
        use_cache: bool = True,
        parameters: Mapping[str, Value] | None = None,
        **hardware: Unpack[HardwareOptions],
    ) -> Run:
        """Queues a saved pipeline, given its name or id. `up_to` is the id of the last node to run.

        `workers` replaces, for this run, the number in each Train node.
        """
        found = self._api.find(f"{self._home}/pipelines", "pipeline", pipeline)
        # An older site refuses fields that it does not know, so only what differs from the default is sent.
        options = {
            "up_to": up_to,
            "use_cache": None if use_cache else False,
            "parameters": dict(parameters or {}) or None,
        }
        fields = to_fields(hardware) | {name: value for name, value in options.items() if value is not None}
        return Run.model_validate(self._api.post(f"/pipelines/{found['id']}/runs", **fields))

    def get(self, id: str) -> Run:
        return Run.model_validate(self._api.get(f"/runs/{segment(id)}"))

    def list(self, *, limit: int | None = 50) -> Listing[Run]:
        return Listing(Run.model_validate(item) for item in self._api.items(f"{self._home}/runs", limit=limit))

    def wait(self, id: str, *, timeout: float | None = None) -> Run:
        return self.get(Jobs(self._scope).wait(id, timeout=timeout).id)

    def curves(self, id: str) -> Listing[Curve]:
        return Listing(Curve.model_validate(curve) for curve in self._api.get_list(f"/runs/{segment(id)}/curves"))

    def preview(self, id: str, node: str) -> dict[str, Json]:
        """By port, the first rows (`table`) or a summary (`facts`) of each output of a node that has succeeded."""
        outputs = self._api.get(f"/runs/{segment(id)}/nodes/{segment(node)}/preview")["outputs"]
        return {output["port"]: output for output in outputs}

    def export(self, id: str, format: Literal["script", "notebook"] = "script") -> str:
        """Python that repeats the run, with the versions and the parameters that it had."""
        return self._api.get_text(f"/runs/{segment(id)}/python", format=format)
