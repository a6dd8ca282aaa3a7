from typing import Annotated

import typer

from modelyard.client import waiting
from modelyard.client.api import Api, Json, segment
from modelyard.client.cli import output
from modelyard.client.cli.options import AsJson, Project, connect

app = typer.Typer(help="Watch and cancel runs, replicas and any other workload.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="ID")]

_ENDED = ("succeeded", "failed", "cancelled")


@app.command("list")
def list_jobs(project: Project = None, as_json: AsJson = False) -> None:
    """List a project's latest workloads."""
    api = connect()
    jobs = [_summary(job) for job in api.get(f"/projects/{api.project(project)['id']}/workloads")["items"]]
    if as_json:
        output.show({"jobs": jobs}, as_json=True)
    else:
        headings = ["id", "kind", "name", "state", "reason"]
        output.show_table(headings, ([job[heading] for heading in headings] for job in jobs))


@app.command()
def show(id: Id, as_json: AsJson = False) -> None:
    """Show a workload's state."""
    output.show(_summary(connect().get(f"/workloads/{segment(id)}")), as_json=as_json)


@app.command()
def wait(id: Id, as_json: AsJson = False) -> None:
    """Wait until a workload has ended. Exits non-zero unless it succeeded."""
    job = watch(connect(), id)
    output.show(_summary(job), as_json=as_json)
    require_success(job)


@app.command()
def logs(
    id: Id,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until the workload has ended.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a workload's log."""
    api = connect()
    pieces = waiting.read_log(api, id, follow=follow)
    if as_json:
        log = "".join(pieces)
        output.show(_summary(waiting.read_workload(api, id)) | {"log": log}, as_json=True)
    else:
        for piece in pieces:
            print(output.plain(piece), end="", flush=True)


@app.command()
def cancel(id: Id, as_json: AsJson = False) -> None:
    """Cancel a workload, and wait until its process is gone."""
    api, path = connect(), f"/workloads/{segment(id)}"
    if not api.post(f"{path}/cancel")["cancel_requested"]:
        output.progress("It had already ended.")
    *_, job = waiting.poll(api, path, until=lambda job: job["state"] in _ENDED)
    output.show(_summary(job), as_json=as_json)


def watch(api: Api, id: str) -> Json:
    """Shows the log, and why the workload waits, until it has ended."""
    reason = ""
    try:
        for piece in waiting.read_log(api, id, follow=True):
            output.progress(piece, end="")
            if not piece and (job := waiting.read_workload(api, id))["state"] == "queued" and job["reason"] != reason:
                output.progress(reason := job["reason"])
    except KeyboardInterrupt:
        output.progress(f"\nIt goes on without you. `modelyard job cancel {id}` stops it.")
        raise
    return waiting.read_workload(api, id)


def require_success(job: Json) -> None:
    if job["state"] != "succeeded":
        output.fail(f"{job['name']} {'failed' if job['state'] == 'failed' else 'was cancelled'}. {job['reason']}")


def _summary(job: Json) -> Json:
    return {key: job[key] for key in ("id", "kind", "name", "state", "reason", "attempt")}
