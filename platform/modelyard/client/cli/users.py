from typing import Annotated

import typer

from modelyard.client.api import Api
from modelyard.client.cli.account import read_password
from modelyard.client.cli.options import AsJson, connect
from modelyard.client.cli.output import show
from modelyard.client.cli.people import Username, person, show_list

app = typer.Typer(no_args_is_help=True, help="Users, for site admins.")


@app.command("list")
def list_users(as_json: AsJson = False) -> None:
    """List everyone who has an account."""
    fields = ("username", "email", "is_admin", "is_active", "last_login")
    show_list("users", connect().items("/users"), fields, as_json=as_json)


@app.command()
def create(
    username: Username,
    email: Annotated[str, typer.Option(help="For notices and password resets.")] = "",
    admin: Annotated[bool, typer.Option("--admin", help="Make a site admin.")] = False,
    as_json: AsJson = False,
) -> None:
    """Create a user. Their password is asked for, or read from a pipe."""
    api = connect()
    show(api.post("/users", username=username, password=read_password(), email=email, is_admin=admin), as_json=as_json)


@app.command()
def edit(
    username: Username,
    name: Annotated[str | None, typer.Option(help="A new username.")] = None,
    email: Annotated[str | None, typer.Option(help="A new address, or an empty one.")] = None,
    admin: Annotated[bool | None, typer.Option("--admin/--no-admin", help="Make or unmake a site admin.")] = None,
    as_json: AsJson = False,
) -> None:
    """Change a user's name or address, or whether they are a site admin."""
    api = connect()
    show(api.patch(_path(api, username), username=name, email=email, is_admin=admin), as_json=as_json)


@app.command()
def deactivate(username: Username, as_json: AsJson = False) -> None:
    """Shut a user out, and end their sessions, tokens and notebooks."""
    api = connect()
    show(api.patch(_path(api, username), is_active=False), as_json=as_json)


@app.command()
def reactivate(username: Username, as_json: AsJson = False) -> None:
    """Let a deactivated user log in again."""
    api = connect()
    show(api.patch(_path(api, username), is_active=True), as_json=as_json)


@app.command()
def password_link(username: Username, as_json: AsJson = False) -> None:
    """Make a link with which a user sets a new password."""
    api = connect()
    show(api.post(f"{_path(api, username)}/password-link"), as_json=as_json)


def _path(api: Api, username: str) -> str:
    return f"/users/{person(api, '/users', username, 'There is no user')['id']}"
