"""What the commands for teams, users, projects and tokens share."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Annotated

import typer

from modelyard.client.api import Api, Json
from modelyard.client.cli.output import show, show_table
from modelyard.client.errors import ModelyardError


class Role(StrEnum):
    VIEWER = "viewer"
    MEMBER = "member"
    ADMIN = "admin"


Team = Annotated[str, typer.Argument(help="A team's name or id.")]
Username = Annotated[str, typer.Argument(help="A username.")]
RoleOption = Annotated[Role, typer.Option("--role", help="What they may do.")]


def team_id(api: Api, name_or_id: str) -> str:
    return str(api.find("/teams", "team", name_or_id)["id"])


def person(api: Api, collection: str, username: str, missing: str) -> Json:
    """The item of a list of people that has this username, in any case."""
    for item in api.items(collection, search=username):
        if item["username"].casefold() == username.casefold():
            return item
    raise ModelyardError(f'{missing} "{username}".')


def show_list(name: str, items: Iterable[Json], fields: Sequence[str], *, as_json: bool) -> None:
    if as_json:
        show({name: list(items)}, as_json=True)
    else:
        show_table(fields, [[_cell(field, item[field]) for field in fields] for item in items])


def _cell(field: str, value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, str) and (field.endswith("_at") or field == "last_login"):
        return value[:16].replace("T", " ")
    return "" if value is None else value
