from datetime import datetime
from typing import Annotated

import typer

from modelyard.client.api import Json
from modelyard.client.cli import output
from modelyard.client.cli.options import AsJson, connect
from modelyard.client.cli.people import team_id
from modelyard.client.cli.watching import local_time


def queue(
    team: Annotated[str | None, typer.Option(help="A team's name or id; by default all of yours.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many to list.")] = 50,
    as_json: AsJson = False,
) -> None:
    """List the work that waits, in order, with the reasons."""
    api = connect()
    whose = team_id(api, team) if team else None
    entries = list(api.items("/queue", limit=limit, team_id=whose))
    count = len(entries) if len(entries) < limit else api.get("/queue", limit=1, team_id=whose)["count"]
    if as_json:
        output.show({"queue": entries, "count": count}, as_json=True)
        return
    print(output.plain("\n".join(map(_describe, entries)) or "Nothing is waiting."))
    if count > len(entries):
        output.progress(f"{count - len(entries):,} more are waiting. --limit lists more.")


def _describe(entry: Json) -> str:
    """Reasons are whole sentences, which a table's column would crush."""
    name = f'{entry["kind"]} "{entry["name"]}"' if entry["name"] else entry["kind"]
    reason, start = entry["reason"], entry["estimated_start"]
    if start:
        reason += f" Estimated start: {local_time(datetime.fromisoformat(start))}."
    return f"{entry['place'] or '':>4}  {entry['id']}  {name} of {entry['owner']}, team {entry['team']}\n      {reason}"
