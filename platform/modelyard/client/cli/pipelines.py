import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from modelyard.client import Client
from modelyard.client.cli import hardware
from modelyard.client.cli.options import AsJson, Detach, Project, read_file
from modelyard.client.cli.output import plain, progress, show, show_table
from modelyard.client.cli.people import show_list
from modelyard.client.cli.watching import watch
from modelyard.client.errors import ModelyardError
from modelyard.client.pipelines import ExportFormat
from modelyard.client.runs import NodeState, Run

app = typer.Typer(no_args_is_help=True, help="The pipelines that open on the canvas.")

PipelineName = Annotated[str, typer.Argument(help="A pipeline's name or id.")]


_BY_SUFFIX: dict[str, ExportFormat] = {".py": "script", ".ipynb": "notebook", ".json": "json"}


@app.command("list")
def list_pipelines(project: Project = None, as_json: AsJson = False) -> None:
    """List the project's pipelines, the most recently edited first."""
    items = [pipeline.model_dump(mode="json") for pipeline in Client(project=project).pipelines.list()]
    show_list("pipelines", items, ("id", "name", "revision", "updated_at"), as_json=as_json)


@app.command("show")
def show_pipeline(pipeline: PipelineName, project: Project = None, as_json: AsJson = False) -> None:
    """Show a pipeline's nodes, and the problems that would stop it from running."""
    pipelines = Client(project=project).pipelines
    saved = pipelines.get(pipeline)
    analysis = pipelines.analyse(saved.graph)
    findings = {kind: analysis[kind] for kind in ("problems", "warnings")}
    if as_json:
        show(saved.model_dump(mode="json") | findings, as_json=True)
        return
    show(saved.model_dump(include={"id", "name", "revision", "url"}), as_json=False)
    print()
    rows = []
    for node in saved.graph["nodes"]:
        sources = dict.fromkeys(edge["source"] for edge in saved.graph["edges"] if edge["target"] == node["id"])
        rows.append((node["id"], node["component"], ", ".join(sources), analysis["nodes"][node["id"]]["summary"] or ""))
    show_table(("node", "component", "reads", "summary"), rows)
    for kind, found in findings.items():
        for finding in found:
            place = f" in {finding['node']}" if finding["node"] else ""
            print(plain(f"{kind[:-1].capitalize()}{place}: {finding['message']}"))


@app.command("import")
def import_pipeline(
    file: Annotated[Path, typer.Argument(help="A pipeline's JSON, as `export` writes it.")],
    name: Annotated[str | None, typer.Option(help="By default the file's own.")] = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Add a pipeline from a file. Its datasets and connections are matched by name."""
    content = read_file(file)
    try:
        json.loads(content)
    except (ValueError, RecursionError) as error:
        hint = " To store a script's pipeline, call its p.save()." if file.suffix == ".py" else ""
        raise ModelyardError(f"{file} is not JSON: {error}.{hint}") from error
    imported = Client(project=project).pipelines.import_json(content, name)
    for missing in imported.missing:
        progress(f'Warning: this project has no "{missing}". Pick another on the canvas.')
    show(imported.model_dump(include={"id", "name", "url", *["missing"] * as_json}), as_json=as_json)


@app.command()
def export(
    pipeline: Annotated[str | None, typer.Argument(help="A pipeline's name or id.")] = None,
    run: Annotated[str | None, typer.Option(metavar="ID", help="Export a run instead, with its versions.")] = None,
    format: Annotated[
        ExportFormat | None, typer.Option(help="By default the output's suffix decides, or JSON.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="By default standard output.")] = None,
    project: Project = None,
) -> None:
    """Write a pipeline as JSON, or as a Python script or notebook that reproduces it."""
    chosen = format or _BY_SUFFIX.get(output.suffix if output else "") or ("script" if run else "json")
    if pipeline is not None and run is None:
        text = Client(project=project).pipelines.export(pipeline, chosen)
    elif run is not None and pipeline is None:
        if chosen == "json":
            raise ModelyardError("A run is exported as a script or a notebook. For JSON, give its pipeline.")
        text = Client(project=project).runs.export(run, chosen)
    else:
        raise ModelyardError("Give either a pipeline or --run.")
    if output is None:
        sys.stdout.buffer.write((plain(text) if sys.stdout.isatty() else text).encode())
        return
    try:
        output.write_text(text, encoding="utf-8")
    except OSError as error:
        raise ModelyardError(f"{output} cannot be written: {error.strerror}.") from error


@app.command("run")
def run_pipeline(
    pipeline: PipelineName,
    up_to: Annotated[str | None, typer.Option(metavar="NODE", help="Run only this node and what feeds it.")] = None,
    cache: Annotated[bool, typer.Option(help="Reuse the results of nodes that have not changed.")] = True,
    values: Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A run parameter.")] = None,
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
    """Run a pipeline as it is saved, and say which nodes ran and why."""
    parameters = dict(map(_assignment, values or []))
    client = Client(project=project)
    run = client.pipelines.run(
        pipeline,
        up_to=up_to,
        use_cache=cache,
        parameters=parameters,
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
    _show_run(run, as_json=as_json)
    if not detach:
        run.require_success()


def _assignment(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not (name and sign):
        raise ModelyardError(f'--set takes NAME=VALUE, and "{text}" is not that.')
    return name, value


def _show_run(run: Run, *, as_json: bool) -> None:
    outcome = {"id": run.id, "state": run.state, "reason": run.reason, "metrics": run.metrics}
    if as_json:
        show(outcome | run.model_dump(mode="json", include={"models", "nodes"}), as_json=True)
        return
    if run.ended:
        show_table(("node", "outcome", "seconds", "why it ran"), [_row(id, node) for id, node in run.nodes.items()])
        print()
    show(outcome | {"models": ", ".join(f"{model.name} v{model.number}" for model in run.models)}, as_json=False)


def _row(id: str, node: NodeState) -> tuple[str, ...]:
    seconds = "" if node.cached or node.seconds is None else f"{node.seconds:.1f}"
    return id, "cached" if node.cached else node.state, seconds, node.reason
