"""What is worth showing of each of the SDK's results. A key or a secret never is."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import singledispatch

from modelyard.client.api import Json
from modelyard.client.datasets import DatasetVersion
from modelyard.client.endpoints import Deployment, Endpoint
from modelyard.client.experiments import TrackedRun
from modelyard.client.jobs import Job
from modelyard.client.models import Model, ModelVersion, VersionDetails
from modelyard.client.pipelines import PipelineSummary
from modelyard.client.resource import Result
from modelyard.client.runs import Run

_PAGES = {"run": "runs", "notebook": None}


@dataclass(frozen=True)
class Facts:
    """`row` is its line in a list. `page` is a path within its project, and `details` a table for its card."""

    row: Json
    title: str = ""
    page: str = ""
    details: list[Json] = field(default_factory=list)


@singledispatch
def facts_of(result: Result) -> Facts:
    shown = (name for name, spec in type(result).model_fields.items() if spec.repr)
    values = {name: getattr(result, name) for name in shown}
    plain = str | int | float | datetime | None
    return Facts({name: value for name, value in values.items() if isinstance(value, plain) and name != "project_id"})


@facts_of.register
def _dataset(version: DatasetVersion) -> Facts:
    row: Json = {"name": version.name, "version": version.number, "kind": version.kind, "rows": version.rows}
    row |= {"columns": len(version.columns), "author": version.author, "created_at": version.created_at}
    columns = [
        {"column": column.name, "type": column.type, "missing": column.missing, "distinct": column.distinct}
        for column in version.columns
    ]
    return Facts(row, "Dataset", f"datasets/{version.dataset_id}?version={version.number}", columns)


@facts_of.register
def _job(job: Job) -> Facts:
    row: Json = {"name": job.name, "id": job.id, "kind": job.kind, "state": job.state, "reason": job.reason}
    row |= {"owner": job.owner, "created_at": job.created_at, "finished_at": job.finished_at}
    folder = _PAGES.get(job.kind, "jobs")
    return Facts(row, "Job", f"{folder}/{job.id}" if folder else "")


@facts_of.register
def _run(run: Run) -> Facts:
    facts = _job(run)
    models = ", ".join(f"{model.name} v{model.number}" for model in run.models)
    nodes = [
        {"node": id, "state": node.state, "cached": node.cached, "seconds": node.seconds, "message": node.message}
        for id, node in run.nodes.items()
    ]
    return Facts(facts.row | {"models": models} | _metrics(run.metrics), "Run", facts.page, nodes)


@facts_of.register
def _tracked_run(run: TrackedRun) -> Facts:
    row: Json = {"name": run.name, "id": run.id, "experiment": run.experiment.name, "status": run.status}
    row |= {"owner": run.owner, "started_at": run.started_at}
    row |= {f"params.{name}": value for name, value in run.params.items()}
    row |= _metrics({name: summary.last for name, summary in run.metrics.items()})
    return Facts(row, "Tracked run", f"tracked-runs/{run.id}")


@facts_of.register
def _version(version: ModelVersion) -> Facts:
    row: Json = {"version": version.number, "aliases": ", ".join(version.aliases), "task": version.manifest.get("task")}
    row |= {"runtime": version.manifest.get("runtime"), "created_at": version.created_at} | _metrics(version.metrics)
    return Facts(row, "Model")


@facts_of.register
def _version_in_detail(version: VersionDetails) -> Facts:
    datasets = ", ".join(f"{one['name']} v{one['number']}" for one in version.datasets)
    row: Json = {"name": version.name} | _version(version).row | {"datasets": datasets}
    return Facts(row, "Model", f"models/{version.model_id}?version={version.number}")


@facts_of.register
def _model(model: Model) -> Facts:
    aliases = ", ".join(f"{alias} (v{number})" for alias, number in model.aliases.items())
    return Facts(
        {"name": model.name} | _version(model.latest).row | {"aliases": aliases}, "Model", f"models/{model.id}"
    )


@facts_of.register
def _endpoint(endpoint: Endpoint) -> Facts:
    row: Json = {"name": endpoint.name, "state": endpoint.state, "reason": endpoint.reason}
    row |= {"version": endpoint.version.number, "ready_replicas": endpoint.ready_replicas}
    return Facts(row | {"predict_url": endpoint.predict_url}, "Endpoint", f"endpoints/{endpoint.id}")


@facts_of.register
def _deployment(deployment: Deployment) -> Facts:
    return _endpoint(deployment.endpoint)


@facts_of.register
def _pipeline(pipeline: PipelineSummary) -> Facts:
    row: Json = {"name": pipeline.name, "revision": pipeline.revision, "updated_at": pipeline.updated_at}
    return Facts(row, "Pipeline", f"pipelines/{pipeline.id}")


def _metrics(metrics: dict[str, float]) -> Json:
    return {f"metrics.{name}": value for name, value in metrics.items()}
