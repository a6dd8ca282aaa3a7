"""The `modelyard` command: the client's commands, and those that run where the site does."""

import socket
from pathlib import Path
from typing import Annotated

import typer

from modelyard import garbage
from modelyard.client import ModelyardError
from modelyard.client.cli import app
from modelyard.client.cli.output import fail
from modelyard.site import environment

_PANEL = "Running a site"


def _port(help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(min=1, max=65535, help=help)
    return option


@app.command(rich_help_panel=_PANEL)
def up(
    data_dir: Annotated[Path | None, typer.Option(help="Where the database and files are kept.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, _port("The web app's port.")] = 8000,
    inference_port: Annotated[int | None, _port("The gateway's port; by default the next free one.")] = None,
    grpc_port: Annotated[int | None, _port("The gateway's gRPC port; by default the next free one.")] = None,
    notebook_port: Annotated[int | None, _port("The notebooks' port; by default the next free one.")] = None,
    simulate_gpus: Annotated[int, typer.Option(min=0, max=1024, help="Declare GPUs whose work runs on the CPU.")] = 0,
) -> None:
    """Start the web app, the scheduler, a worker, the inference gateway and the notebooks' proxy."""
    from modelyard.site.up import run

    run(data_dir, host, port, inference_port, grpc_port, notebook_port, simulate_gpus)


@app.command(rich_help_panel=_PANEL)
def worker(
    web_url: Annotated[
        str | None, typer.Option(envvar="MODELYARD_WEB_URL", help="The web app's address, as this machine reaches it.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(envvar="MODELYARD_NODE_NAME", help="The node's name; by default the machine's.")
    ] = None,
    data_dir: Annotated[Path | None, typer.Option(help="Where scratch files and caches are kept.")] = None,
    simulate_gpus: Annotated[int, typer.Option(min=0, max=1024, help="Declare GPUs whose work runs on the CPU.")] = 0,
    cpus: Annotated[int | None, typer.Option(min=1, max=10_000, help="Cores to offer; by default all.")] = None,
    oversubscription: Annotated[
        float | None, typer.Option(min=0.01, max=100, help="CPUs handed out for each core; by default 2.")
    ] = None,
    memory_gb: Annotated[
        float | None, typer.Option(min=0.01, max=100_000, help="Memory to hand out; by default all.")
    ] = None,
    relay: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Where to listen for the gateway; by default towards the web app.")
    ] = "",
    advertise: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Where the gateway finds the relay, if that differs.")
    ] = "",
) -> None:
    """Join a running site as one more node."""
    from modelyard.site.join import Options, run

    name = name or socket.gethostname()
    run(Options(web_url, name, data_dir, simulate_gpus, cpus, oversubscription, memory_gb, relay, advertise))


@app.command(rich_help_panel=_PANEL)
def serve(
    bundle: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A model's bundle.")],
    name: Annotated[str | None, typer.Option(help="The model's name in addresses; by default the file's.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, _port("The HTTP port.")] = 8001,
    grpc_port: Annotated[int | None, _port("The gRPC port; by default the next free one.")] = None,
    key: Annotated[
        str | None, typer.Option(envvar="MODELYARD_SERVE_KEY", help="The API key; by default a new one is printed.")
    ] = None,
    no_key: Annotated[bool, typer.Option("--no-key", help="Answer anyone who can reach the ports.")] = False,
    replicas: Annotated[int, typer.Option(min=1, max=256, help="Processes that hold the model.")] = 1,
    queue: Annotated[int, typer.Option(min=1, max=100_000, help="Requests held at once; more get a 429.")] = 1024,
    timeout: Annotated[float, typer.Option(min=0.01, max=3600, help="Seconds that the model has to answer.")] = 100,
    run_code: Annotated[
        bool, typer.Option("--run-code", help="Run a bundle's own predict.py, with your rights and no sandbox.")
    ] = False,
) -> None:
    """Serve one bundle over every protocol, with no database and no site."""
    from modelyard.site.serve import Options, run
    from modelyard_serving.gateway.table import Limits

    if key and no_key:
        fail("--no-key contradicts the key in --key or MODELYARD_SERVE_KEY. Leave one of them out.")
    limits = Limits(timeout_seconds=timeout, queue=queue)
    run(Options(bundle, name, host, port, grpc_port, key, not no_key, replicas, limits, run_code))


@app.command(rich_help_panel=_PANEL)
def check_gpu(as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False) -> None:
    """Check that NVML finds this machine's GPUs, and that keel works on each inside a sandbox."""
    from modelyard.site.check_gpu import run

    raise typer.Exit(0 if run(as_json=as_json) else 1)


@app.command(
    rich_help_panel=_PANEL,
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []},
)
def manage(context: typer.Context) -> None:
    """Run one of Django's commands, such as `changepassword USER`, on the site in MODELYARD_DATA_DIR."""
    from django.core.management import execute_from_command_line
    from django.db import DatabaseError

    folder = environment.prepare_data_dir()
    environment.setup_django()
    try:
        execute_from_command_line(["modelyard manage", *context.args])
    except DatabaseError as error:
        fail(f"The database of the site in {folder} cannot be used ({error}). MODELYARD_DATA_DIR names another folder.")


def main() -> None:
    garbage.collect_rarely()
    try:
        app(prog_name="modelyard")
    except (ModelyardError, environment.StartupError) as error:
        fail(str(error))
