"""Showing a person how their work is getting on."""

from datetime import UTC, datetime

from modelyard.client import Client
from modelyard.client.cli import output
from modelyard.client.jobs import Job


def watch(client: Client, id: str) -> Job:
    """Shows the log, and why the workload waits, until it has ended."""
    said, line_is_open = "", False
    try:
        for news in client.jobs.watch(id):
            if isinstance(news, str):
                output.progress(news, end="")
                line_is_open = not news.endswith("\n")
            elif not (job := news).ended and (status := describe_wait(job)) != said and (said := status):
                output.progress("\n" * line_is_open + status)
                line_is_open = False
    except KeyboardInterrupt:
        output.progress(f"\nIt goes on without you. `modelyard job cancel {id}` stops it.")
        raise
    if line_is_open:
        output.progress("")
    return job


def describe_wait(job: Job) -> str:
    parts = [job.reason]
    if job.state == "queued" and job.place:
        parts.append(f"Place {job.place:,} in the queue.")
    if job.state == "queued" and job.estimated_start:
        parts.append(f"Estimated start: {local_time(job.estimated_start)}.")
    return " ".join(filter(None, parts))


def local_time(moment: datetime) -> str:
    local = moment.astimezone()
    return local.strftime("%H:%M" if local.date() == datetime.now(UTC).astimezone().date() else "%Y-%m-%d %H:%M")
