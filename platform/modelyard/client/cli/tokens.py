from typing import Annotated

import typer

from modelyard.client.cli.options import AsJson, connect
from modelyard.client.cli.output import show
from modelyard.client.cli.people import show_list

app = typer.Typer(no_args_is_help=True, help="Your API tokens.")


@app.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List your tokens. Their secrets are not stored."""
    show_list("tokens", connect().items("/tokens"), ("id", "name", "last_used_at", "expires_at"), as_json=as_json)


@app.command()
def create(
    name: str,
    days: Annotated[int | None, typer.Option(help="How long it lasts; by default for ever.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a token, and print its secret this once."""
    made = connect().post("/tokens", name=name, expires_in_days=days)
    show(made["token"] | {"secret": made["secret"]}, as_json=as_json)


@app.command()
def revoke(token: Annotated[str, typer.Argument(help="Its name or id.")], as_json: AsJson = False) -> None:
    """Revoke a token."""
    api = connect()
    found = api.find("/tokens", "token", token)
    api.delete(f"/tokens/{found['id']}")
    show({"revoked": found["id"]}, as_json=as_json)
