from typing import Annotated

import typer

from modelyard.client.api import segment
from modelyard.client.cli.options import AsJson, connect
from modelyard.client.cli.output import show
from modelyard.client.cli.people import Role, RoleOption, Team, Username, person, show_list, team_id
from modelyard.client.errors import ModelyardError

app = typer.Typer(no_args_is_help=True, help="Teams, their members and their invitations.")

Group = Annotated[str, typer.Argument(help="A group, as the single sign-on provider names it.")]


@app.command("list")
def list_teams(as_json: AsJson = False) -> None:
    """List your teams, or all of them for a site admin."""
    show_list("teams", connect().items("/teams"), ("id", "name", "role", "member_count"), as_json=as_json)


@app.command()
def create(name: str, as_json: AsJson = False) -> None:
    """Create a team. Until `quota set` guarantees it GPUs, it can only borrow them."""
    show(connect().post("/teams", name=name), as_json=as_json)


@app.command()
def edit(
    team: Team,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    takes_new_users: Annotated[bool | None, typer.Option("--open/--closed", help="For the default team.")] = None,
    as_json: AsJson = False,
) -> None:
    """Rename a team, or say whether new users join the default team by themselves."""
    api = connect()
    show(api.patch(f"/teams/{team_id(api, team)}", name=name, takes_new_users=takes_new_users), as_json=as_json)


@app.command()
def delete(
    team: Team,
    move_to: Annotated[str | None, typer.Option(help="The team that takes over its projects.")] = None,
    as_json: AsJson = False,
) -> None:
    """Delete a team. What it has used stays in the ledger."""
    api = connect()
    api.delete(f"/teams/{team_id(api, team)}" + (f"?move_to={team_id(api, move_to)}" if move_to else ""))
    show({"deleted": team}, as_json=as_json)


@app.command()
def members(team: Team, as_json: AsJson = False) -> None:
    """List a team's members."""
    api = connect()
    items = api.items(f"/teams/{team_id(api, team)}/members")
    show_list("members", items, ("username", "role", "from_sso", "is_active"), as_json=as_json)


@app.command()
def add(team: Team, username: Username, role: RoleOption = Role.MEMBER, as_json: AsJson = False) -> None:
    """Add a user to a team, or change their role."""
    api = connect()
    show(api.post(f"/teams/{team_id(api, team)}/members", username=username, role=role), as_json=as_json)


@app.command()
def remove(team: Team, username: Username, as_json: AsJson = False) -> None:
    """Remove a user, or yourself, from a team. Their work on its quota is cancelled."""
    api = connect()
    path = f"/teams/{team_id(api, team)}/members"
    api.delete(f"{path}/{person(api, path, username, 'The team has no member')['user_id']}")
    show({"removed": username}, as_json=as_json)


@app.command()
def invite(
    team: Team,
    role: RoleOption = Role.MEMBER,
    email: Annotated[str, typer.Option(help="Mail the link there, if the site sends email.")] = "",
    days: Annotated[int, typer.Option(help="How long the link lasts.")] = 7,
    as_json: AsJson = False,
) -> None:
    """Make a link with which one person joins a team."""
    api = connect()
    made = api.post(f"/teams/{team_id(api, team)}/invitations", role=role, email=email, expires_in_days=days)
    show(made["invitation"] | {"url": made["url"]}, as_json=as_json)


@app.command()
def invitations(team: Team, as_json: AsJson = False) -> None:
    """List a team's unused invitations."""
    api = connect()
    items = api.items(f"/teams/{team_id(api, team)}/invitations")
    show_list("invitations", items, ("id", "email", "role", "invited_by", "expires_at"), as_json=as_json)


@app.command()
def revoke(team: Team, invitation: Annotated[str, typer.Argument(help="Its id.")], as_json: AsJson = False) -> None:
    """Revoke an invitation."""
    api = connect()
    api.delete(f"/teams/{team_id(api, team)}/invitations/{segment(invitation)}")
    show({"revoked": invitation}, as_json=as_json)


@app.command()
def join(link: Annotated[str, typer.Argument(help="An invitation's link.")], as_json: AsJson = False) -> None:
    """Accept an invitation with the account that you are logged in to."""
    show(connect().post("/invitations/accept", token=link.strip().rpartition("token=")[2]), as_json=as_json)


@app.command()
def groups(team: Team, as_json: AsJson = False) -> None:
    """List the single sign-on groups that lead to a team."""
    api = connect()
    show_list("groups", api.items(f"/teams/{team_id(api, team)}/groups"), ("group", "role"), as_json=as_json)


@app.command("map")
def map_group(team: Team, group: Group, role: RoleOption = Role.MEMBER, as_json: AsJson = False) -> None:
    """Give a single sign-on group a role in a team."""
    api = connect()
    show(api.post(f"/teams/{team_id(api, team)}/groups", group=group, role=role), as_json=as_json)


@app.command("unmap")
def unmap_group(team: Team, group: Group, as_json: AsJson = False) -> None:
    """Stop a group from leading to a team. Its people leave at their next login."""
    api = connect()
    path = f"/teams/{team_id(api, team)}/groups"
    rule = next((rule for rule in api.items(path) if rule["group"] == group), None)
    if rule is None:
        raise ModelyardError(f'The group "{group}" does not lead to this team.')
    api.delete(f"{path}/{rule['id']}")
    show({"unmapped": group}, as_json=as_json)
