import json
import shlex
from typing import Annotated

import typer

from modelyard.client import Client
from modelyard.client.cli import hardware, rollouts
from modelyard.client.cli.options import AsJson, Detach, Project
from modelyard.client.cli.output import plain, progress, show
from modelyard.client.cli.watching import watch
from modelyard.client.endpoints import Endpoint
from modelyard.client.errors import ModelyardError

_TEMPLATES = "auto, classification, regression, clustering, cnn, text, wide_and_deep, mlp or scoring"


def train(
    dataset: Annotated[str, typer.Argument(help="A dataset's name or id.")],
    *,
    target: Annotated[str, typer.Option(help="The column to predict. Clustering, scoring and images need none.")] = "",
    name: Annotated[str, typer.Option(help="The model's name in the registry.")],
    template: Annotated[str, typer.Option(help=f"The pipeline to build: {_TEMPLATES}.")] = "mlp",
    budget: Annotated[float | None, typer.Option(metavar="SECONDS", help="Stop training after this long.")] = None,
    cpus: hardware.Cpus = None,
    memory: hardware.Memory = None,
    gpus: hardware.Gpus = 0,
    gpu_model: hardware.GpuModel = None,
    workers: hardware.Workers = None,
    min_workers: hardware.MinWorkers = None,
    hang_timeout: hardware.HangTimeout = None,
    priority: hardware.Priority = None,
    time_limit: hardware.TimeLimit = None,
    preemptible: hardware.Preemptible = True,
    project: Project = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Build a pipeline from a template, run it, and register the model."""
    if budget is not None and not 0 < budget < float("inf"):
        raise ModelyardError("--budget must be a number of seconds above zero.")
    client = Client(project=project)
    run = client.runs.train(
        dataset,
        target=target,
        name=name,
        template=template,
        budget_seconds=budget,
        cpus=cpus,
        memory_gb=memory,
        gpus=gpus,
        gpu_model=gpu_model,
        workers=workers,
        min_workers=min_workers,
        hang_timeout_seconds=hang_timeout,
        priority=priority,
        time_limit_seconds=time_limit,
        preemptible=preemptible,
    )
    progress(f"Run {run.id}: {client.api.url}/projects/{run.project_id}/runs/{run.id}")
    if not detach:
        run = client.runs.get(watch(client, run.id).id)
    version, metrics = (run.models[0].number, run.models[0].metrics) if run.models else (None, {})
    outcome = {"id": run.id, "state": run.state, "reason": run.reason}
    show(outcome | {"model": name, "version": version, "metrics": metrics}, as_json=as_json)
    if not detach:
        run.require_success()


def deploy(
    model: Annotated[str, typer.Argument(help="A model's name or id.")],
    version: rollouts.Version = None,
    alias: rollouts.Alias = None,
    canary: rollouts.Canary = None,
    shadow: rollouts.Shadow = None,
    min_replicas: rollouts.MinReplicas = None,
    max_replicas: rollouts.MaxReplicas = None,
    cpus: rollouts.Cpus = None,
    memory: hardware.Memory = None,
    gpus: rollouts.Gpus = None,
    gpu_model: hardware.GpuModel = None,
    project: Project = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Put a model behind its endpoint, and make an API key for it."""
    client = Client(project=project)
    deployment = client.endpoints.deploy(
        model,
        version=version,
        alias=alias,
        canary=canary,
        shadow=shadow,
        min_replicas=min_replicas,
        max_replicas=max_replicas,
        cpus=cpus,
        memory_gb=memory,
        gpus=gpus,
        gpu_model=gpu_model,
    )
    endpoint = deployment.endpoint if detach else rollouts.wait_until_ready(client, deployment.endpoint)
    number = endpoint.candidate.version if endpoint.candidate else endpoint.version.number
    result = {"endpoint": endpoint.name, "version": number, "key": deployment.key}
    show(result | endpoint.model_dump(include={"id", "state", "url", "grpc_url", "predict_url"}), as_json=as_json)
    if not as_json:
        print(f"\nThe key is shown only this once. To try it:\n{plain(_curl_line(client, endpoint, deployment.key))}")


def _curl_line(client: Client, endpoint: Endpoint, key: str) -> str:
    manifest = client.api.get(f"/endpoints/{endpoint.id}")["manifest"]
    if manifest.get("tensors"):
        # An example of a tensor may fill the screen. The description has one, and the model's shapes.
        address = endpoint.predict_url.removesuffix("predict") + "openapi.json"
        return shlex.join(["curl", address, "-H", f"Authorization: Bearer {key}"])
    rows = json.dumps({"rows": [{field["name"]: field["example"] for field in manifest["inputs"]}]}, ensure_ascii=False)
    headers = ["-H", f"Authorization: Bearer {key}", "-H", "Content-Type: application/json"]
    return shlex.join(["curl", endpoint.predict_url, *headers, "-d", rows])
