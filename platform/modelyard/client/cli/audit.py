from datetime import UTC, datetime
from typing import Annotated

import typer

from modelyard.client.cli.options import AsJson, connect
from modelyard.client.cli.people import show_list, team_id


def audit(
    search: Annotated[str, typer.Argument(help="Words to look for.")] = "",
    team: Annotated[str | None, typer.Option(help="Only this team's entries.")] = None,
    actor: Annotated[str | None, typer.Option(help="Only this user's doing.")] = None,
    action: Annotated[str | None, typer.Option(help="Such as member.remove, or member.")] = None,
    since: Annotated[datetime | None, typer.Option(help="In UTC.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="The most entries to print.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Print the audit log, the newest first. For site admins and team admins."""
    api = connect()
    entries = api.items(
        "/audit",
        limit=limit,
        search=search,
        team_id=team and team_id(api, team),
        actor=actor,
        action=action,
        since=since and since.replace(tzinfo=UTC).isoformat(),
    )
    show_list("entries", entries, ("created_at", "actor_name", "action", "target_name", "team_name"), as_json=as_json)
