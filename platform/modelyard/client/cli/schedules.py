from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from modelyard.client import Client
from modelyard.client.cli import hardware, output
from modelyard.client.cli.options import AsJson, Detach, Project
from modelyard.client.cli.parameters import Assignments, values_of
from modelyard.client.cli.watching import watch
from modelyard.client.schedules import Audience, CatchUp, Overlap, Schedule, ScheduleDetail

app = typer.Typer(help="Run pipelines by the clock.", no_args_is_help=True)

_CRON = 'Minute, hour, day, month and weekday, such as "30 6 * * MON-FRI".'

Name = Annotated[str, typer.Argument(metavar="SCHEDULE", help="A schedule's name or id.")]
TimeZone = Annotated[str | None, typer.Option(help="Such as Europe/Oslo. At first UTC.")]
OverlapRule = Annotated[Overlap | None, typer.Option(help="While an earlier run has not ended. At first skip.")]
CatchUpRule = Annotated[CatchUp | None, typer.Option(help="Which times missed in an outage run. At first latest.")]
Notify = Annotated[Audience | None, typer.Option(help="Who is told of failures. At first its owner.")]
Pin = Annotated[
    bool | None, typer.Option("--pin/--follow", help="Keep the pipeline as it is now, or follow its edits (at first).")
]
Preemptible = Annotated[bool | None, typer.Option(help="Its runs may borrow idle GPUs.", rich_help_panel="Hardware")]


@app.command()
def add(
    name: str,
    pipeline: Annotated[str, typer.Option(help="A pipeline's name or id.")],
    cron: Annotated[str, typer.Option(help=_CRON)],
    time_zone: TimeZone = None,
    assignments: Assignments = None,
    overlap: OverlapRule = None,
    catch_up: CatchUpRule = None,
    notify: Notify = None,
    pin: Pin = None,
    paused: Annotated[bool, typer.Option("--paused", help="Do not start it yet.")] = False,
    cpus: hardware.Cpus = None,
    memory: hardware.Memory = None,
    gpus: hardware.Gpus = None,
    gpu_model: hardware.GpuModel = None,
    workers: hardware.Workers = None,
    min_workers: hardware.MinWorkers = None,
    hang_timeout: hardware.HangTimeout = None,
    priority: hardware.Priority = None,
    time_limit: hardware.TimeLimit = None,
    preemptible: Preemptible = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Add a schedule, which runs as you."""
    with Client(project=project) as client:
        added = client.schedules.create(
            name,
            pipeline,
            cron,
            paused=paused,
            time_zone=time_zone,
            parameters=values_of(assignments),
            overlap=overlap,
            catch_up=catch_up,
            notify=notify,
            pin=pin,
            cpus=cpus,
            memory_gb=memory,
            gpus=gpus,
            gpu_model=gpu_model,
            workers=workers,
            min_workers=min_workers,
            hang_timeout_seconds=hang_timeout,
            priority=priority,
            time_limit_seconds=time_limit,
            preemptible=preemptible,
        )
    _show(added, as_json)


@app.command()
def update(
    schedule: Name,
    name: str | None = None,
    cron: Annotated[str | None, typer.Option(help=_CRON)] = None,
    time_zone: TimeZone = None,
    assignments: Assignments = None,
    unset: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Give a parameter its default.")] = None,
    overlap: OverlapRule = None,
    catch_up: CatchUpRule = None,
    notify: Notify = None,
    pin: Pin = None,
    cpus: hardware.Cpus = None,
    memory: hardware.Memory = None,
    gpus: hardware.Gpus = None,
    gpu_model: hardware.GpuModel = None,
    workers: hardware.Workers = None,
    min_workers: hardware.MinWorkers = None,
    hang_timeout: hardware.HangTimeout = None,
    priority: hardware.Priority = None,
    time_limit: hardware.TimeLimit = None,
    preemptible: Preemptible = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Change what you name. From then on it runs as you."""
    with Client(project=project) as client:
        changed = client.schedules.update(
            schedule,
            name=name,
            cron=cron,
            time_zone=time_zone,
            parameters=dict.fromkeys(unset or ()) | values_of(assignments),
            overlap=overlap,
            catch_up=catch_up,
            notify=notify,
            pin=pin,
            cpus=cpus,
            memory_gb=memory,
            gpus=gpus,
            gpu_model="" if gpus == 0 else gpu_model,
            workers=workers,
            min_workers=min_workers,
            hang_timeout_seconds=hang_timeout,
            priority=priority,
            time_limit_seconds=time_limit,
            preemptible=preemptible,
        )
    _show(changed, as_json)


@app.command("list")
def list_schedules(project: Project = None, as_json: AsJson = False) -> None:
    """List a project's schedules."""
    with Client(project=project) as client:
        found = client.schedules.list()
    if as_json:
        output.show({"schedules": [each.model_dump(mode="json") for each in found]}, as_json=True)
        return
    rows = [
        (s.name, s.pipeline_name, s.cron, s.time_zone, _when(s, s.next_due_at), s.last.state if s.last else "")
        for s in found
    ]
    output.show_table(["name", "pipeline", "cron", "time zone", "next", "last"], rows)


@app.command()
def show(schedule: Name, project: Project = None, as_json: AsJson = False) -> None:
    """Show a schedule, and its next times."""
    with Client(project=project) as client:
        _show(client.schedules.get(schedule), as_json)


@app.command()
def history(
    schedule: Name, limit: Annotated[int, typer.Option(min=1)] = 20, project: Project = None, as_json: AsJson = False
) -> None:
    """List what became of each due time, newest first."""
    with Client(project=project) as client:
        found = client.schedules.get(schedule)
        firings = client.schedules.history(found.id, limit=limit)
    if as_json:
        output.show({"firings": [each.model_dump(mode="json") for each in firings]}, as_json=True)
        return
    rows = [(_when(found, f.due_at), f.state, f.run_id or "", f.asked_by or "", f.reason) for f in firings]
    output.show_table(["due", "state", "run", "asked by", "reason"], rows)


@app.command()
def run(
    schedule: Name,
    at: Annotated[str | None, typer.Option(help="Run as if it were this time, such as 2025-03-31T06:00.")] = None,
    project: Project = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Run it now, as you, under its rule for overlaps. Exits non-zero unless the run succeeds."""
    with Client(project=project) as client:
        firing = client.schedules.run(schedule, at=at, wait=not detach)
        job = watch(client, firing.run_id) if firing.run_id and not detach else firing
    output.show({"id": firing.run_id, "state": job.state, "reason": job.reason}, as_json=as_json)
    if not detach and job.state != "succeeded":
        output.fail(job.reason or f"The run was {job.state}.")


@app.command()
def pause(schedule: Name, project: Project = None, as_json: AsJson = False) -> None:
    """Start no more runs. One that is under way goes on."""
    with Client(project=project) as client:
        _show(client.schedules.pause(schedule), as_json)


@app.command()
def resume(schedule: Name, project: Project = None, as_json: AsJson = False) -> None:
    """Go on from its next time, as you."""
    with Client(project=project) as client:
        _show(client.schedules.resume(schedule), as_json)


@app.command()
def remove(schedule: Name, project: Project = None, as_json: AsJson = False) -> None:
    """Remove a schedule and its history. Its runs stay."""
    with Client(project=project) as client:
        client.schedules.delete(schedule)
    output.show({"removed": schedule}, as_json=as_json)


def _when(schedule: Schedule, moment: datetime | None) -> str:
    return f"{moment.astimezone(ZoneInfo(schedule.time_zone)):%a %Y-%m-%d %H:%M %Z}" if moment else "paused"


def _show(schedule: ScheduleDetail, as_json: bool) -> None:
    for problem in schedule.problems:
        output.progress(f"Warning: a run could not start now. {problem}")
    if as_json:
        output.show(schedule.model_dump(mode="json"), as_json=True)
        return
    revision = f"revision {schedule.revision}" if schedule.revision else "as last saved"
    facts = {
        "pipeline": f"{schedule.pipeline_name}, {revision}",
        "when": f"{schedule.description} ({schedule.cron}), in {schedule.time_zone}",
        "next": ", ".join(_when(schedule, moment) for moment in schedule.next_times[:3]),
        "paused": schedule.pause_reason,
        "parameters": ", ".join(f"{name}={value}" for name, value in schedule.parameters.items()),
    }
    rules = schedule.model_dump(include={"owner", "overlap", "catch_up", "notify"})
    output.show({"id": schedule.id, "name": schedule.name} | facts | rules, as_json=False)
