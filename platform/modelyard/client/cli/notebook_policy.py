"""The commands with which site admins govern notebooks."""

from enum import StrEnum
from typing import Annotated

import typer

from modelyard.client import Client
from modelyard.client.cli import hardware, notebook_output, output
from modelyard.client.cli.options import AsJson, Project


class Switch(StrEnum):
    ON = "on"
    OFF = "off"
    DEFAULT = "default"


def policy(
    idle: Annotated[
        int | None, typer.Option(parser=hardware.seconds, metavar="TIME", help="The default idle time, such as 1h.")
    ] = None,
    longest_idle: Annotated[
        int | None, typer.Option(parser=hardware.seconds, metavar="TIME", help="The most that a user may choose.")
    ] = None,
    lifetime: Annotated[
        int | None,
        typer.Option(parser=hardware.seconds, metavar="TIME", help="Stops even a busy notebook. 0 for no limit."),
    ] = None,
    network: Annotated[bool | None, typer.Option(help="Whether notebooks can reach the network.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the site's rules for notebooks. A site admin can change them, for running notebooks too."""
    with Client() as client:
        if (idle, longest_idle, lifetime, network) == (None, None, None, None):
            rules = client.notebooks.policy()
        else:
            rules = client.notebooks.set_policy(
                default_idle_seconds=idle, longest_idle_seconds=longest_idle, lifetime_seconds=lifetime, network=network
            )
    in_words = {
        "idle": notebook_output.span(rules.default_idle_seconds),
        "longest idle": notebook_output.span(rules.longest_idle_seconds),
        "lifetime": notebook_output.span(rules.lifetime_seconds or 0) or "no limit",
        "network": "on" if rules.network else "off",
    }
    output.show(rules.model_dump() if as_json else in_words, as_json=as_json)


def network(
    notebook: Annotated[str, typer.Argument(help="Its id, or its name in the project.")],
    switch: Annotated[Switch, typer.Argument(help="`default` follows the site's policy.")],
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Switch one notebook's network on or off, whatever the policy says. For site admins."""
    with Client(project=project) as client:
        changed = client.notebooks.set_network(notebook, None if switch == Switch.DEFAULT else switch == Switch.ON)
    notebook_output.show(changed, as_json=as_json)
