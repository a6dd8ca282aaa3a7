"""The `modelyard` command: the client's commands, and the two that run where the site does."""

from pathlib import Path
from typing import Annotated

import typer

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
    simulate_gpus: Annotated[int, typer.Option(min=0, max=1024, help="Declare GPUs whose work runs on the CPU.")] = 0,
) -> None:
    """Start the web app, the scheduler, a worker and the inference gateway."""
    from modelyard.site.up import run

    run(data_dir, host, port, inference_port, grpc_port, simulate_gpus)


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
    try:
        app(prog_name="modelyard")
    except (ModelyardError, environment.StartupError) as error:
        fail(str(error))
