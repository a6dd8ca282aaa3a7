from pathlib import Path
from typing import Annotated

import typer

from modelyard.client.cli import output
from modelyard.client.cli.options import AsJson, Project
from modelyard.client.client import Client
from modelyard.client.monitoring import Drift, DriftColumn, VersionTraffic

app = typer.Typer(no_args_is_help=True, help="See an endpoint's traffic, drift and captured requests.")

Endpoint = Annotated[str, typer.Argument(help="An endpoint's name or id.")]
Version = Annotated[int | None, typer.Option(help="By default the one that answers.")]
Column = Annotated[str, typer.Argument(help="A key from `monitor drift`, such as input:age.")]


@app.command()
def traffic(
    endpoint: Endpoint,
    span: Annotated[str, typer.Option(help="15m, 1h, 6h, 24h, 7d or 30d.")] = "1h",
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Show each version's rate, errors, latency and batch size."""
    found = Client(project=project).monitoring.traffic(endpoint, span=span)
    if as_json:
        output.show(found.model_dump(mode="json"), as_json=True)
    elif not found.versions:
        print(f"No requests in the last {span}.")
    else:
        headings = ["version", "requests", "a second", "4xx", "5xx", "p50 ms", "p95 ms", "p99 ms", "batch"]
        output.show_table(headings, map(_traffic_row, found.versions))


@app.command()
def drift(
    endpoint: Endpoint,
    version: Version = None,
    check: Annotated[bool, typer.Option("--check", help="Exit with status 1 if anything warns of drift.")] = False,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Show how far each input and output has moved from training."""
    found = Client(project=project).monitoring.drift(endpoint, version=version)
    _show_drift(found, as_json)
    if check and found.warnings:
        output.fail(f"These have drifted: {', '.join(column.key for column in found.warnings)}.")


@app.command()
def baseline(
    endpoint: Endpoint,
    version: Version = None,
    rows: Annotated[int, typer.Option(help="How many sampled rows to take it from.")] = 1000,
    drop: Annotated[bool, typer.Option("--drop", help="Stop taking one, or go back to the training profile.")] = False,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Take the rows that come next as normal, and compare later traffic with them."""
    monitoring = Client(project=project).monitoring
    if drop:
        _show_drift(monitoring.drop_baseline(endpoint, version=version), as_json)
    else:
        _show_drift(monitoring.take_baseline(endpoint, version=version, rows=rows), as_json)


@app.command()
def mute(endpoint: Endpoint, column: Column, project: Project = None, as_json: AsJson = False) -> None:
    """Stop a column's drift from raising a warning."""
    Client(project=project).monitoring.set_warning(endpoint, column, warns=False)
    output.show({"key": column, "warns": False}, as_json=as_json)


@app.command()
def unmute(endpoint: Endpoint, column: Column, project: Project = None, as_json: AsJson = False) -> None:
    """Let a column's drift raise a warning."""
    Client(project=project).monitoring.set_warning(endpoint, column, warns=True)
    output.show({"key": column, "warns": True}, as_json=as_json)


@app.command()
def requests(
    endpoint: Endpoint,
    version: Annotated[int | None, typer.Option(help="By default all.")] = None,
    errors: Annotated[bool, typer.Option("--errors", help="Only those that got a 4xx or a 5xx.")] = False,
    limit: Annotated[int, typer.Option(min=1, help="How many to list.")] = 50,
    to: Annotated[Path | None, typer.Option("--output", "-o", help="Save them all as JSON lines, with bodies.")] = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """List the captured requests, newest first, or save them."""
    monitoring = Client(project=project).monitoring
    if to:
        saved = monitoring.download_captures(endpoint, to, version=version, errors=errors)
        output.show({"file": str(saved)}, as_json=as_json)
        return
    found = monitoring.captures(endpoint, version=version, errors=errors, limit=limit)
    if as_json:
        output.show({"items": [one.model_dump(mode="json") for one in found]}, as_json=True)
    elif not found:
        print("No requests have been captured.")
    else:
        rows = ([c.id, f"{c.at:%F %T}", c.version, c.protocol, c.status, _number(c.seconds * 1000)] for c in found)
        output.show_table(["id", "time (UTC)", "version", "protocol", "status", "ms"], rows)


@app.command()
def request(
    endpoint: Endpoint,
    id: Annotated[str, typer.Argument(help="From `monitor requests`.")],
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Show a captured request and its reply."""
    found = Client(project=project).monitoring.capture(endpoint, id)
    output.show(found.model_dump(mode="json", exclude=None if as_json else {"request", "reply"}), as_json=as_json)
    for title, body in [] if as_json else [("Request", found.request), ("Reply", found.reply)]:
        notes = ", in base64" * (body.encoding == "base64") + ", cut short" * body.is_cut
        print(f"\n{title}{notes}:\n{output.plain(body.content)}")


@app.command()
def forget(endpoint: Endpoint, project: Project = None, as_json: AsJson = False) -> None:
    """Delete all of an endpoint's captured requests."""
    Client(project=project).monitoring.delete_captures(endpoint)
    output.show({"endpoint": endpoint, "captures": 0}, as_json=as_json)


def _traffic_row(version: VersionTraffic) -> list[object]:
    total = version.total
    measured = map(_number, (total.p50_ms, total.p95_ms, total.p99_ms, total.batch_size))
    name = f"{version.version} shadow" if version.shadow else version.version
    return [name, f"{total.requests:,}", _number(total.rate), f"{total.refused:,}", f"{total.failed:,}", *measured]


def _show_drift(found: Drift, as_json: bool) -> None:
    if as_json:
        output.show(found.model_dump(mode="json"), as_json=True)
        return
    against = "the baseline" if found.baseline_at else "training"
    if found.gathering:
        print(f"A baseline is being taken: {found.gathering.rows:,} of {found.gathering.wanted:,} rows so far.")
    if found.state == "unprofiled":
        remedy = "" if found.gathering else " `modelyard monitor baseline` takes one from its traffic."
        print(f"Version {found.version} has no training profile.{remedy}")
    elif found.state == "waiting":
        print(f"Version {found.version} has {found.rows} of the {found.fewest_rows} rows needed to judge drift.")
    else:
        print(f"Version {found.version}, {found.rows:,} recent rows against {against}: {found.state}.\n")
        rows = (
            [one.key, one.measure, "" if one.score is None else f"{one.score:.3f}", _finding(one)]
            for one in found.columns
        )
        output.show_table(["column", "measure", "score", "finding"], rows)


def _finding(column: DriftColumn) -> str:
    return ("drifted" if column.drifted_since else "steady") + ("" if column.warns else ", muted")


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
