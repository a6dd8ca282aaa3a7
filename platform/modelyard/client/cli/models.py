import json
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from modelyard.client import waiting
from modelyard.client.api import Api, Json
from modelyard.client.cli import jobs
from modelyard.client.cli.options import AsJson, Detach, Project, connect, read_file
from modelyard.client.cli.output import fail, plain, progress, show
from modelyard.client.errors import ModelyardError


def train(
    dataset: Annotated[str, typer.Argument(help="A dataset's name or id.")],
    target: Annotated[str, typer.Option(help="The column to predict.")],
    name: Annotated[str, typer.Option(help="The model's name in the registry.")],
    template: Annotated[str, typer.Option(help="The pipeline to build.")] = "mlp",
    budget: Annotated[float | None, typer.Option(metavar="SECONDS", help="Stop training after this long.")] = None,
    gpus: Annotated[int, typer.Option(min=0, help="GPUs to hold.")] = 0,
    project: Project = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Build a pipeline from a template, run it, and register the model."""
    if budget is not None and not 0 < budget < float("inf"):
        raise ModelyardError("--budget must be a number of seconds above zero.")
    api = connect()
    home = f"/projects/{api.project(project)['id']}"
    pipeline = api.post(
        f"{home}/pipelines/template",
        template=template,
        dataset_id=api.find(f"{home}/datasets", "dataset", dataset)["id"],
        target=target,
        model_name=name,
        budget_seconds=budget,
    )
    run = api.post(f"/pipelines/{pipeline['id']}/runs", gpus=gpus)
    progress(f"Run {run['id']}: {api.url}{home}/runs/{run['id']}")
    if not detach:
        jobs.watch(api, run["id"])
        run = api.get(f"/runs/{run['id']}")
    made = run["models"][0] if run["models"] else {"number": None, "metrics": {}}
    outcome = {key: run[key] for key in ("id", "state", "reason")}
    show(outcome | {"model": name, "version": made["number"], "metrics": made["metrics"]}, as_json=as_json)
    if not detach:
        jobs.require_success(run)


def deploy(
    model: Annotated[str, typer.Argument(help="A model's name or id.")],
    version: Annotated[int | None, typer.Option(help="By default the latest.")] = None,
    project: Project = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Put a model behind its endpoint, and make an API key for it."""
    api = connect()
    home = f"/projects/{api.project(project)['id']}"
    deployment = api.post(
        f"{home}/endpoints", model_id=api.find(f"{home}/models", "model", model)["id"], version=version
    )
    endpoint, key = deployment["endpoint"], deployment["key"]
    if not detach:
        endpoint = _wait_until_ready(api, endpoint)
    result = {"endpoint": endpoint["name"], "version": endpoint["version"]["number"], "key": key}
    show(result | {name: endpoint[name] for name in ("id", "state", "url", "grpc_url", "predict_url")}, as_json=as_json)
    if not as_json:
        print(f"\nThe key is shown only this once. To try it:\n{plain(_curl_line(endpoint, key))}")


def _wait_until_ready(api: Api, endpoint: Json) -> Json:
    path, said = f"/endpoints/{endpoint['id']}", ""
    for endpoint in waiting.poll(api, path, until=lambda now: now["state"] not in ("starting", "updating")):
        if (line := f"{endpoint['name']}: {endpoint['state']}. {endpoint['reason']}".strip()) != said:
            progress(said := line)
    if endpoint["state"] != "ready":
        fail(f"{endpoint['name']} did not start. {endpoint['reason']}")
    return endpoint


def _curl_line(endpoint: Json, key: str) -> str:
    row = {field["name"]: field["example"] for field in endpoint["manifest"]["inputs"]}
    headers = ["-H", f"Authorization: Bearer {key}", "-H", "Content-Type: application/json"]
    return shlex.join(
        ["curl", endpoint["predict_url"], *headers, "-d", json.dumps({"rows": [row]}, ensure_ascii=False)]
    )


def predict(
    endpoint: Annotated[str, typer.Argument(help="An endpoint's name or id.")],
    file: Annotated[Path, typer.Argument(help="A CSV file with the model's input columns.")],
    project: Project = None,
) -> None:
    """Print an endpoint's predictions as CSV, one row for each row of the file."""
    from modelyard import tables
    from modelyard.client.predictions import predict_file

    api = connect()
    found = api.find(f"/projects/{api.project(project)['id']}/endpoints", "endpoint", endpoint)
    try:
        predictions = predict_file(api, found["id"], read_file(file))
    except tables.TableError as error:
        raise ModelyardError(f"{file.name}: {error}") from error
    sys.stdout.buffer.write(tables.write_csv(predictions).encode())
