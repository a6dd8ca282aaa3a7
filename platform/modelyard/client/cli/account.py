import os
import socket
import sys
from typing import Annotated

import typer

from modelyard.client import login as logins
from modelyard.client.api import Api
from modelyard.client.cli.options import AsJson
from modelyard.client.cli.output import show


def login(
    address: Annotated[str | None, typer.Argument(metavar="[URL]", help="The site's address.")] = None,
    url: Annotated[str, typer.Option(envvar="MODELYARD_URL", help="The same, as an option.")] = logins.DEFAULT_URL,
    username: Annotated[str | None, typer.Option(help="Asked for if left out.")] = None,
    token: Annotated[str | None, typer.Option(help="Save this API token instead of giving a password.")] = None,
    as_json: AsJson = False,
) -> None:
    """Log in, and save an API token for the other commands. The password is asked for, or read from a pipe."""
    url = logins.normalise_url(address or url)
    if token is None and username is None:
        token = os.environ.get("MODELYARD_TOKEN")
    if not token:
        anonymous = Api(url)
        anonymous.get("/session")  # Nobody should type a password only to learn that the address was wrong.
        token = anonymous.post(
            "/login",
            username=username or typer.prompt("Username", err=True),
            password=read_password(),
            token_name=f"Command line on {socket.gethostname()}"[:100],
        )["secret"]
    user = Api(url, token).get("/me")
    logins.save(logins.Login(url, token))
    show({"url": url, "username": user["username"], "saved_in": str(logins.login_file())}, as_json=as_json)


def read_password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")
