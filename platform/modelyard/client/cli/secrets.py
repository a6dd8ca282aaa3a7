import sys
from pathlib import Path
from typing import Annotated

import typer

from modelyard.client import Client
from modelyard.client.cli import output
from modelyard.client.cli.options import AsJson, Project, read_file
from modelyard.client.cli.watching import local_time
from modelyard.client.errors import ModelyardError

app = typer.Typer(help="Keep tokens and passwords for a project's jobs.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="Such as HF_TOKEN.")]


@app.command("set")
def set_secret(
    name: Name,
    file: Annotated[Path | None, typer.Option(help="Take the value from this file.")] = None,
    description: Annotated[str | None, typer.Option(help="What it is for.")] = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Add a secret, or replace its value. It is asked for, or read from standard input, so it stays out of history."""
    if file is None and sys.stdin.isatty():
        value = typer.prompt(f"The value of {name}", hide_input=True, err=True)
    else:
        value = _as_text(read_file(file) if file else sys.stdin.buffer.read())
    secret = Client(project=project).secrets.set(name, value, description=description)
    if as_json:
        output.show(secret.model_dump(mode="json"), as_json=True)
    else:
        output.progress(f"{secret.name} is set. Give it to a job with --secret {secret.name}.")


@app.command("list")
def list_secrets(project: Project = None, as_json: AsJson = False) -> None:
    """List the names of a project's secrets."""
    secrets = Client(project=project).secrets.list()
    if as_json:
        output.show({"secrets": [secret.model_dump(mode="json") for secret in secrets]}, as_json=True)
    else:
        rows = ([each.name, local_time(each.updated_at), each.updated_by, each.description] for each in secrets)
        output.show_table(["name", "set", "by", "description"], rows)


@app.command()
def delete(name: Name, project: Project = None, as_json: AsJson = False) -> None:
    """Delete a secret. A waiting job that needs it fails when it starts."""
    Client(project=project).secrets.delete(name)
    output.show({"deleted": name}, as_json=as_json)


def _as_text(content: bytes) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ModelyardError("A secret is text in UTF-8. Encode anything else, such as with base64.") from None
    # `echo` and editors end a line, which is no part of a token. A key of several lines keeps its last line's end.
    line = text.removesuffix("\n").removesuffix("\r")
    if not line:
        raise ModelyardError("The value is empty. Pipe it in, or give --file.")
    return text if "\n" in line else line
