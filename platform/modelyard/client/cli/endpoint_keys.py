from typing import Annotated

import typer

from modelyard.client import Client
from modelyard.client.cli import output
from modelyard.client.cli.options import AsJson, Project

app = typer.Typer(help="The keys that open an endpoint.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="ENDPOINT", help="An endpoint's name or id.")]
KeyName = Annotated[str, typer.Argument(metavar="KEY", help="A key's name or id.")]
Rate = Annotated[float | None, typer.Option(help="Requests a second. Without it there is no limit.")]


@app.command()
def add(endpoint: Name, name: str, rate: Rate = None, project: Project = None, as_json: AsJson = False) -> None:
    """Make a key. It is shown only this once."""
    with Client(project=project) as client:
        made = client.endpoints.create_key(endpoint, name, rate_limit=rate)
    output.show(made.key.model_dump(include={"id", "name", "rate_limit"}) | {"key": made.secret}, as_json=as_json)


@app.command("list")
def list_keys(endpoint: Name, project: Project = None, as_json: AsJson = False) -> None:
    """List an endpoint's keys."""
    with Client(project=project) as client:
        keys = client.endpoints.keys(endpoint)
    if as_json:
        output.show({"keys": [key.model_dump(mode="json") for key in keys]}, as_json=True)
        return
    rows = [(key.id, key.name, f"{key.hint}…", f"{key.rate_limit:g}/s" if key.rate_limit else "none") for key in keys]
    output.show_table(["id", "name", "key", "limit"], rows)


@app.command()
def limit(endpoint: Name, key: KeyName, rate: Rate = None, project: Project = None, as_json: AsJson = False) -> None:
    """Set a key's rate limit, or lift it."""
    with Client(project=project) as client:
        changed = client.endpoints.limit_key(endpoint, key, rate)
    output.show(changed.model_dump(include={"id", "name", "rate_limit"}), as_json=as_json)


@app.command()
def revoke(endpoint: Name, key: KeyName, project: Project = None, as_json: AsJson = False) -> None:
    """Revoke a key. It stops working within about a second."""
    with Client(project=project) as client:
        client.endpoints.revoke_key(endpoint, key)
    output.show({"revoked": key}, as_json=as_json)
