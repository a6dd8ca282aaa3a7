from typing import Annotated

import typer

from modelyard.client import Client
from modelyard.client.cli import endpoint_keys, hardware, output, rollouts
from modelyard.client.cli.endpoint_keys import Name
from modelyard.client.cli.options import AsJson, Detach, Project
from modelyard.client.endpoints import Endpoint

app = typer.Typer(help="Scale endpoints, and roll versions out and back.", no_args_is_help=True)
app.add_typer(endpoint_keys.app, name="key")


def _option(panel: str, help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(help=help, rich_help_panel=panel)
    return option


def _time(help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        parser=hardware.seconds, metavar="TIME", help=help, rich_help_panel="Scaling"
    )
    return option


@app.command("list")
def list_endpoints(project: Project = None, as_json: AsJson = False) -> None:
    """List a project's endpoints."""
    with Client(project=project) as client:
        found = client.endpoints.list()
    if as_json:
        output.show({"endpoints": [each.model_dump(mode="json") for each in found]}, as_json=True)
        return
    rows = [(each.name, each.state, each.version.number, each.ready_replicas, _trial(each)) for each in found]
    output.show_table(["name", "state", "version", "replicas", "on trial"], rows)


@app.command()
def show(endpoint: Name, project: Project = None, as_json: AsJson = False) -> None:
    """Show an endpoint's versions, replicas and settings."""
    with Client(project=project) as client:
        _show(client, endpoint, as_json, in_full=True)


@app.command("set")
def configure(
    endpoint: Name,
    min_replicas: rollouts.MinReplicas = None,
    max_replicas: rollouts.MaxReplicas = None,
    target_concurrency: Annotated[float | None, _option("Scaling", "Requests held at once by each replica.")] = None,
    scale_down_after: Annotated[int | None, _time("Of lower load, before a replica goes.")] = None,
    sleep_after: Annotated[int | None, _time("Without a request, before the last one goes.")] = None,
    cpus: rollouts.Cpus = None,
    memory: hardware.Memory = None,
    gpus: rollouts.Gpus = None,
    gpu_model: hardware.GpuModel = None,
    timeout: Annotated[float | None, _option("Requests", "Seconds for a replica's answer.")] = None,
    max_queue: Annotated[int | None, _option("Requests", "Requests held at once. More get a 429.")] = None,
    max_body_bytes: Annotated[int | None, _option("Requests", "Also after decompression.")] = None,
    capture: Annotated[float | None, _option("Requests", "The percentage that is kept, with replies.")] = None,
    auto_rollback: Annotated[bool | None, _option("Rollouts", "Errors of a new version roll it back.")] = None,
    rollback_errors: Annotated[float | None, _option("Rollouts", "Percentage points above the old version's.")] = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Change the settings that you name."""
    with Client(project=project) as client:
        changed = client.endpoints.configure(
            endpoint,
            min_replicas=min_replicas,
            max_replicas=max_replicas,
            target_concurrency=target_concurrency,
            scale_down_seconds=scale_down_after,
            idle_seconds=sleep_after,
            cpus=cpus,
            memory_gb=memory,
            gpus=gpus,
            gpu_model=gpu_model,
            timeout_seconds=timeout,
            max_queue=max_queue,
            max_body_bytes=max_body_bytes,
            capture_percent=capture,
            auto_rollback=auto_rollback,
            rollback_error_percent=rollback_errors,
        )
        _show(client, changed.id, as_json, in_full=True)


@app.command()
def rollout(
    endpoint: Name,
    version: rollouts.Version = None,
    alias: rollouts.Alias = None,
    canary: rollouts.Canary = None,
    shadow: rollouts.Shadow = None,
    project: Project = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Move to another version, or try one as a canary or a shadow. It makes no key."""
    with Client(project=project) as client:
        asked = client.endpoints.rollout(endpoint, version=version, alias=alias, canary=canary, shadow=shadow)
        _finish(client, asked, detach, as_json)


@app.command()
def promote(endpoint: Name, project: Project = None, detach: Detach = False, as_json: AsJson = False) -> None:
    """Give all the traffic to the canary or shadow."""
    with Client(project=project) as client:
        _finish(client, client.endpoints.promote(endpoint), detach, as_json)


@app.command()
def rollback(
    endpoint: Name,
    to: Annotated[int | None, typer.Option(help="Refuse unless it leads to this version.")] = None,
    project: Project = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """End a trial or an update, or else return to the version before."""
    with Client(project=project) as client:
        _finish(client, client.endpoints.rollback(endpoint, to=to), detach, as_json)


@app.command()
def history(
    endpoint: Name, limit: Annotated[int, typer.Option(min=1)] = 20, project: Project = None, as_json: AsJson = False
) -> None:
    """List what has happened and why, newest first."""
    with Client(project=project) as client:
        events = client.endpoints.events(endpoint, limit=limit)
    if as_json:
        output.show({"events": [event.model_dump(mode="json") for event in events]}, as_json=True)
        return
    rows = [(f"{event.at.astimezone():%Y-%m-%d %H:%M:%S}", event.user or "", event.text) for event in events]
    output.show_table(["when", "who", "what"], rows)


@app.command()
def start(endpoint: Name, project: Project = None, detach: Detach = False, as_json: AsJson = False) -> None:
    """Start one that is stopped, has failed or sleeps."""
    with Client(project=project) as client:
        _finish(client, client.endpoints.start(endpoint), detach, as_json)


@app.command()
def stop(endpoint: Name, project: Project = None, as_json: AsJson = False) -> None:
    """Refuse requests until it is started again. Its address and keys are kept."""
    with Client(project=project) as client:
        _show(client, client.endpoints.stop(endpoint).id, as_json)


@app.command()
def remove(endpoint: Name, project: Project = None, as_json: AsJson = False) -> None:
    """Remove an endpoint, its keys and its history. The model stays."""
    with Client(project=project) as client:
        client.endpoints.delete(endpoint)
    output.show({"removed": endpoint}, as_json=as_json)


def _finish(client: Client, asked: Endpoint, detach: bool, as_json: bool) -> None:
    if not detach:
        rollouts.wait_until_ready(client, asked)
    _show(client, asked.id, as_json)


def _trial(endpoint: Endpoint) -> str:
    tried = endpoint.candidate
    return f"version {tried.version}, a {tried.trial} at {tried.percent:g}%" if tried else ""


def _show(client: Client, name_or_id: str, as_json: bool, in_full: bool = False) -> None:
    endpoint = client.endpoints.describe(name_or_id)
    if as_json:
        output.show(endpoint.model_dump(mode="json"), as_json=True)
        return
    facts = endpoint.model_dump(include={"id", "name", "state", "reason"}) | {
        "version": endpoint.version.number,
        "answering": endpoint.serving_version,
        "on trial": _trial(endpoint),
        "rolls back to": endpoint.rollback_version,
        "replicas": ", ".join(f"{each.id} (version {each.version}, {each.state})" for each in endpoint.replicas),
    }
    output.show(facts | (endpoint.settings if in_full else {}), as_json=False)
