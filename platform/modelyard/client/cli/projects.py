from enum import StrEnum
from typing import Annotated

import typer

from modelyard.client.cli.options import AsJson, Project, connect
from modelyard.client.cli.output import show
from modelyard.client.cli.people import Role, RoleOption, Username, person, show_list, team_id

app = typer.Typer(no_args_is_help=True, help="Projects, the teams that they charge, and their members.")


class Visibility(StrEnum):
    PRIVATE = "private"
    TEAM = "team"


TeamOption = Annotated[str | None, typer.Option("--team", help="The team that it charges.")]
VisibilityOption = Annotated[Visibility | None, typer.Option("--visibility", help="Who can open it.")]


@app.command("list")
def list_projects(as_json: AsJson = False) -> None:
    """List the projects that you can open."""
    fields = ("id", "name", "owner", "team_name", "visibility", "role")
    show_list("projects", connect().items("/projects"), fields, as_json=as_json)


@app.command()
def create(name: str, team: TeamOption = None, visibility: VisibilityOption = None, as_json: AsJson = False) -> None:
    """Create a project. It is open to the team if one is given, and otherwise private."""
    api = connect()
    show(api.post("/projects", name=name, team_id=team and team_id(api, team), visibility=visibility), as_json=as_json)


@app.command()
def edit(
    project: Project = None,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    team: TeamOption = None,
    visibility: VisibilityOption = None,
    owner: Annotated[str | None, typer.Option(help="The member to hand it over to.")] = None,
    as_json: AsJson = False,
) -> None:
    """Rename, move, open, close or hand over a project."""
    api = connect()
    changes = {"name": name, "team_id": team and team_id(api, team), "visibility": visibility, "owner": owner}
    show(api.patch(f"/projects/{api.project(project)['id']}", **changes), as_json=as_json)


@app.command()
def members(project: Project = None, as_json: AsJson = False) -> None:
    """List those who were added to a project."""
    api = connect()
    items = api.items(f"/projects/{api.project(project)['id']}/members")
    show_list("members", items, ("username", "role", "is_owner", "read_only"), as_json=as_json)


@app.command()
def add(username: Username, project: Project = None, role: RoleOption = Role.MEMBER, as_json: AsJson = False) -> None:
    """Add a user to a project, or change their role."""
    api = connect()
    show(api.post(f"/projects/{api.project(project)['id']}/members", username=username, role=role), as_json=as_json)


@app.command()
def remove(username: Username, project: Project = None, as_json: AsJson = False) -> None:
    """Remove a user from a project."""
    api = connect()
    path = f"/projects/{api.project(project)['id']}/members"
    api.delete(f"{path}/{person(api, path, username, 'The project has no member')['user_id']}")
    show({"removed": username}, as_json=as_json)
