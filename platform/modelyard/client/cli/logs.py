"""The commands of `modelyard job` that are about a workload's log."""

import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from modelyard.client import Client
from modelyard.client.cli import output
from modelyard.client.cli.options import AsJson
from modelyard.client.cli.relaying import Relay
from modelyard.client.cli.watching import summary

Id = Annotated[str, typer.Argument(metavar="ID")]
Rank = Annotated[int | None, typer.Option(min=0, help="Only the output of this worker, from 0.")]


def register(app: typer.Typer) -> None:
    app.command()(logs)
    app.command()(grep)
    app.command("delete-log")(delete_log)


def logs(
    id: Id,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until the workload has ended.")] = False,
    tail: Annotated[int | None, typer.Option("--tail", "-n", min=0, help="Start this many lines from the end.")] = None,
    to: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save it exactly as it was written; compressed, for *.gz.")
    ] = None,
    rank: Rank = None,
    as_json: AsJson = False,
) -> None:
    """Print or save a workload's log."""
    if to and (follow or tail is not None):
        raise typer.BadParameter("--to saves the whole log as it is now, so it goes with neither --follow nor --tail.")
    client = Client()
    if to:
        saved = client.logs.download(id, to, rank=rank)
        output.show({"file": str(saved), "bytes": saved.stat().st_size}, as_json=as_json)
        return
    pieces = client.logs.read(id, follow=follow, tail=tail, rank=rank)
    if as_json:
        log = "".join(pieces)
        output.show(summary(client.jobs.get(id)) | {"log": log}, as_json=True)
        return
    with Relay(sys.stdout) as relay:
        for piece in pieces:
            relay.write(piece)


def grep(
    id: Id,
    query: Annotated[str, typer.Argument(metavar="TEXT")],
    regex: Annotated[bool, typer.Option("--regex", "-E", help="TEXT is a regular expression.")] = False,
    match_case: Annotated[bool, typer.Option("--match-case", help="Tell capitals from small letters.")] = False,
    backwards: Annotated[bool, typer.Option("--backwards", help="The latest first.")] = False,
    limit: Annotated[int | None, typer.Option("--limit", "-m", min=1, help="Stop after this many lines.")] = None,
    rank: Rank = None,
    as_json: AsJson = False,
) -> None:
    """Print the lines of a workload's log that hold a text. The site searches. Exits with 1 if there are none."""
    found = Client().logs.search(id, query, regex=regex, match_case=match_case, backwards=backwards, rank=rank)
    matches = islice(found, limit)
    count = 0
    if as_json:
        listed = [{"line": match.line, "text": match.text} for match in matches]
        output.show({"matches": listed}, as_json=True)
        count = len(listed)
    else:
        for match in matches:
            print(output.plain(f"{match.line}:{match.text}"), flush=True)
            count += 1
    if not count:
        output.progress("No line matches.")
        raise typer.Exit(1)


def delete_log(id: Id) -> None:
    """Delete the log of a workload that has ended, to free its storage."""
    Client().logs.delete(id)
    output.progress("The log has been deleted.")
