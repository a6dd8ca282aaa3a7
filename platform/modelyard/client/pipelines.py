"""Saved pipelines. `modelyard_training.Pipeline` writes them in Python."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal, Unpack

from modelyard.client import addresses
from modelyard.client.api import Json
from modelyard.client.hardware import HardwareOptions
from modelyard.client.resource import Listing, Resource, Result
from modelyard.client.runs import Run, Runs, Value

ExportFormat = Literal["json", "script", "notebook"]


class PipelineSummary(Result):
    id: str
    project_id: str
    name: str
    revision: int
    created_at: datetime
    updated_at: datetime
    url: str


class SavedPipeline(PipelineSummary):
    graph: Json


class ImportedPipeline(SavedPipeline):
    """`missing` names the datasets and connections that it reads and this project lacks."""

    missing: list[str]


class Pipelines(Resource):
    def list(self) -> Listing[PipelineSummary]:
        """The most recently edited first."""
        return Listing(PipelineSummary.model_validate(self._linked(item)) for item in self._api.items(self._all))

    def get(self, name_or_id: str) -> SavedPipeline:
        return self._saved(self._api.get(self._path(name_or_id)))

    def named(self, name: str) -> SavedPipeline | None:
        return self.get(name) if self._api.get(self._all, name=name)["items"] else None

    def create(self, name: str, graph: Json) -> SavedPipeline:
        return self._saved(self._api.post(self._all, name=name, graph=graph))

    def update(self, pipeline: SavedPipeline, graph: Json) -> SavedPipeline:
        """Refused, with the status 409, if it has been edited since `pipeline` was fetched."""
        edit = {"name": pipeline.name, "graph": graph, "revision": pipeline.revision}
        return self._saved(self._api.put(f"/pipelines/{pipeline.id}", **edit))

    def delete(self, name_or_id: str) -> None:
        self._api.delete(self._path(name_or_id))

    def analyse(self, graph: Json) -> Json:
        """Its `problems` and `warnings`, and what is known of each of its `nodes` before a run."""
        return self._api.post(f"{self._home}/analysis", graph=graph)

    def export(self, name_or_id: str, format: ExportFormat = "json") -> str:
        path = self._path(name_or_id)
        if format == "json":
            return self._api.get_text(f"{path}/pipeline.json")
        return self._api.get_text(f"{path}/python", format=format)

    def import_json(self, text: str | bytes, name: str | None = None) -> ImportedPipeline:
        """Takes what `export` gave. Datasets and connections from elsewhere are matched by name."""
        options = {"params": {"name": name} if name else {}, "headers": {"Content-Type": "application/json"}}
        answer = self._api.request("POST", f"{self._all}/import", content=text, **options)
        missing = [source["name"] for source in answer["sources"] if not source["found"]]
        return ImportedPipeline.model_validate(self._linked(answer["pipeline"]) | {"missing": missing})

    def run(
        self,
        name_or_id: str,
        *,
        up_to: str | None = None,
        use_cache: bool = True,
        parameters: Mapping[str, Value] | None = None,
        **hardware: Unpack[HardwareOptions],
    ) -> Run:
        """Queues it. `up_to` is the id of the last node to run."""
        return Runs(self._scope).start(name_or_id, up_to=up_to, use_cache=use_cache, parameters=parameters, **hardware)

    @property
    def _all(self) -> str:
        return f"{self._home}/pipelines"

    def _path(self, name_or_id: str) -> str:
        return f"/pipelines/{self._api.find(self._all, 'pipeline', name_or_id)['id']}"

    def _linked(self, pipeline: Json) -> Json:
        site = addresses.site_url(self._api.url)
        return pipeline | {"url": f"{site}/projects/{pipeline['project_id']}/pipelines/{pipeline['id']}"}

    def _saved(self, pipeline: Json) -> SavedPipeline:
        return SavedPipeline.model_validate(self._linked(pipeline))
