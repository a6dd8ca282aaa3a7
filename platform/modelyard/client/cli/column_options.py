"""The options that name a table's columns."""

import csv
from typing import Annotated

import typer

from modelyard.client.errors import ModelyardError

Inputs = Annotated[
    list[str] | None,
    typer.Option("--input", metavar="INPUT=COLUMN,…", help="The columns that feed one of the model's inputs."),
]


def names_in(text: str) -> list[str]:
    """As on a line of CSV, so a name that holds a comma goes in double quotes."""
    return [name.strip() for name in next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])]


def inputs_of(options: list[str] | None) -> dict[str, list[str]]:
    inputs: dict[str, list[str]] = {}
    for option in options or ():
        name, _, columns = option.partition("=")
        if not name or not columns:
            raise ModelyardError(f'--input takes INPUT=COLUMN, or several columns with commas, and not "{option}".')
        inputs.setdefault(name, []).extend(names_in(columns))
    return inputs
