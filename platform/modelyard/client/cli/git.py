import sys
from typing import Annotated

import typer

from modelyard.client import Client
from modelyard.client.cli import output
from modelyard.client.cli.options import AsJson
from modelyard.client.cli.watching import local_time

app = typer.Typer(help="Keep your own name and credentials for git in your notebooks.", no_args_is_help=True)

Host = Annotated[str, typer.Argument(help="Such as git.example.com.")]


@app.command()
def login(
    host: Host,
    username: Annotated[str, typer.Option(help="Your name on that host.")],
    as_json: AsJson = False,
) -> None:
    """Store your token for a host. It is asked for, or read from standard input, so it stays out of history."""
    asks = sys.stdin.isatty()
    token = (
        typer.prompt(f"Your token for {output.plain(host)}", hide_input=True, err=True) if asks else sys.stdin.read()
    )
    credential = Client().git.set_credential(host, username, token)
    if as_json:
        output.show(credential.model_dump(mode="json"), as_json=True)
    else:
        output.progress(f"Your notebooks use this token for {credential.host} from their next start.")


@app.command()
def logout(host: Host, as_json: AsJson = False) -> None:
    """Delete your token for a host. A notebook that is running keeps it until it stops."""
    Client().git.delete_credential(host)
    output.show({"deleted": host}, as_json=as_json)


@app.command("list")
def list_credentials(as_json: AsJson = False) -> None:
    """List the hosts for which you have stored a token."""
    stored = Client().git.credentials()
    if as_json:
        output.show({"credentials": [each.model_dump(mode="json") for each in stored]}, as_json=True)
    else:
        rows = ([each.host, each.username, local_time(each.updated_at)] for each in stored)
        output.show_table(["host", "username", "set"], rows)


@app.command()
def author(
    name: Annotated[str | None, typer.Option(help="By default your account's.")] = None,
    email: Annotated[str | None, typer.Option(help="By default your account's.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show or set whose name the commits in your notebooks bear."""
    git = Client().git
    found = git.author() if name is None and email is None else git.set_author(name=name, email=email)
    output.show(found.model_dump(), as_json=as_json)
