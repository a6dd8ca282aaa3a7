"""The option with which a command gives run parameters."""

from typing import Annotated

import typer

from modelyard.client.errors import ModelyardError

Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A run parameter's value. Repeat it for several."),
]


def values_of(assignments: list[str] | None) -> dict[str, str]:
    """As text, which the site reads by each parameter's type."""
    values = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals or not name.strip():
            raise ModelyardError(f'--set takes NAME=VALUE, not "{assignment}".')
        values[name.strip()] = value
    return values
