"""Showing a person how their work is getting on."""

import sys
from datetime import UTC, datetime

from modelyard.client import Client
from modelyard.client.api import Json
from modelyard.client.cli import output
from modelyard.client.cli.relaying import Relay
from modelyard.client.jobs import Job

_SUMMARY = {"id", "kind", "name", "state", "reason", "attempt", "place", "estimated_start", "hardware", "simulated"}
_SUMMARY |= {"attempts", "failure", "retried", "hung_since"}


def watch(client: Client, id: str) -> Job:
    """Shows the log, and why the workload waits, until it has ended."""
    said = ""
    try:
        with Relay(sys.stderr) as relay:
            for news in client.jobs.watch(id):
                if isinstance(news, str):
                    relay.write(news)
                elif not (job := news).ended and (status := describe_wait(job)) != said and (said := status):
                    relay.end_line()
                    output.progress(status)
    except KeyboardInterrupt:
        output.progress(f"\nIt goes on without you. `modelyard job cancel {id}` stops it.")
        raise
    return job


def summary(job: Job) -> Json:
    return job.model_dump(mode="json", include=_SUMMARY)


def trouble(job: Job) -> dict[str, str]:
    """Facts for `output.show`: the kind of its failure, its retries, and whether it is hung."""
    return {
        "failure": str(job.failure or ""),
        "retries": f"{job.retried} of {job.hardware.retries} used" if job.hardware.retries else "",
        "hung": f"no output and no activity since {local_time(job.hung_since)}" if job.hung_since else "",
    }


def describe_wait(job: Job) -> str:
    parts = [job.reason]
    if job.hung_since:
        parts.append(f"It seems to be hung: it has printed and computed nothing since {local_time(job.hung_since)}.")
    if job.state == "queued" and job.place:
        parts.append(f"Place {job.place:,} in the queue.")
    if job.state == "queued" and job.estimated_start:
        parts.append(f"Estimated start: {local_time(job.estimated_start)}.")
    return " ".join(filter(None, parts))


def local_time(moment: datetime) -> str:
    local = moment.astimezone()
    return local.strftime("%H:%M" if local.date() == datetime.now(UTC).astimezone().date() else "%Y-%m-%d %H:%M")
