"""What several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from modelyard.client import login
from modelyard.client.api import Api
from modelyard.client.errors import ModelyardError

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Detach = Annotated[bool, typer.Option("--detach", help="Return at once, without waiting.")]
Project = Annotated[
    str | None,
    typer.Option("--project", envvar="MODELYARD_PROJECT", help="A project's name or id; by default your own."),
]


def connect() -> Api:
    current = login.current()
    return Api(current.url, current.token)


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ModelyardError(f"{path} cannot be read: {error.strerror}.") from error
