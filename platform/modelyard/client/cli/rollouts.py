"""The options of the commands that roll versions out, and their wait for the outcome."""

from typing import Annotated

import typer

from modelyard.client import Client
from modelyard.client.cli.output import progress
from modelyard.client.endpoints import Endpoint
from modelyard.client.errors import ModelyardError

Version = Annotated[int | None, typer.Option(help="By default the latest.")]
Alias = Annotated[str | None, typer.Option(help="The version that holds this alias now.")]
Canary = Annotated[float | None, typer.Option(metavar="PERCENT", help="It answers only this share, on trial.")]
Shadow = Annotated[float | None, typer.Option(metavar="PERCENT", help="It only gets a copy of this share.")]
MinReplicas = Annotated[
    int | None, typer.Option(help="At first 1. With 0 it sleeps while idle.", rich_help_panel="Scaling")
]
MaxReplicas = Annotated[int | None, typer.Option(help="At first 1.", rich_help_panel="Scaling")]
Cpus = Annotated[float | None, typer.Option(help="For each replica. At first 0.05.", rich_help_panel="Hardware")]
Gpus = Annotated[float | None, typer.Option(min=0, help="0, 0.25, 0.5 or 1.", rich_help_panel="Hardware")]


def wait_until_ready(client: Client, asked: Endpoint) -> Endpoint:
    """Shows its progress. It is an error if the endpoint ends up with other versions than were asked for."""
    number = asked.candidate.version if asked.candidate else asked.version.number
    if asked.serving_version not in (None, number):
        for difference in client.models.compare(asked.version.model_id, asked.serving_version, number).breaks:
            progress(f"Warning: callers of version {asked.serving_version} may have to change. {difference}")
    said = ""
    for now in client.endpoints.watch(asked.id):
        if (line := f"{now.name}: {now.state}. {now.reason}".strip()) != said:
            progress(said := line)
    now = client.endpoints.wait(asked.id)
    if now.version != asked.version or (asked.candidate and not now.candidate):
        causes = (event.text for event in client.endpoints.events(now.id) if event.kind not in ("scaled", "live"))
        raise ModelyardError(f"{now.name} is on version {now.version.number}. {next(causes, '')}".strip())
    return now
