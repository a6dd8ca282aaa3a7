import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from modelyard.client import Client
from modelyard.client.api import Json
from modelyard.client.cli import hardware, job_options, logs, output, ranks
from modelyard.client.cli.options import AsJson, Detach, Project
from modelyard.client.cli.watching import local_time, summary, trouble, watch
from modelyard.client.errors import ModelyardError
from modelyard.client.jobs import Job, ScriptJob

app = typer.Typer(help="Submit scripts; watch and cancel them and any other workload.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="ID")]

_SUMMARY = {"id", "kind", "name", "state", "reason", "attempt", "place", "estimated_start"}
_GIVEN = set(ScriptJob.model_fields) - set(Job.model_fields)


@app.command()
def submit(
    script: job_options.Source,
    arguments: job_options.Arguments = None,
    name: Annotated[str | None, typer.Option(help="By default the file's.")] = None,
    entry: job_options.Entry = None,
    module: job_options.Module = None,
    ref: job_options.Ref = None,
    git_secret: job_options.GitSecret = None,
    environment: job_options.Environment = None,
    requirements: job_options.Requirements = None,
    no_requirements: job_options.NoRequirements = False,
    variables: job_options.Variables = None,
    secrets: job_options.Secrets = None,
    datasets: job_options.Datasets = None,
    shared: job_options.Shared = False,
    keep: job_options.Keep = None,
    cpus: hardware.Cpus = None,
    memory: hardware.Memory = None,
    gpus: hardware.Gpus = None,
    gpu_model: hardware.GpuModel = None,
    workers: hardware.Workers = None,
    min_workers: hardware.MinWorkers = None,
    hang_timeout: hardware.HangTimeout = None,
    priority: hardware.Priority = None,
    time_limit: hardware.TimeLimit = None,
    retries: hardware.Retries = None,
    preemptible: hardware.Preemptible = False,
    project: Project = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Run a script, a notebook, a folder or a git repository on the cluster, and show its log until it ends."""
    options = job_options.options_of(
        entry=entry,
        module=module,
        environment=environment,
        requirements=requirements,
        no_requirements=no_requirements,
        variables=variables,
        secrets=secrets,
        datasets=datasets,
        shared=shared,
        keep=keep,
    )
    options |= {
        "cpus": cpus,
        "memory_gb": memory,
        "gpus": gpus,
        "gpu_model": gpu_model,
        "workers": workers,
        "min_workers": min_workers,
        "hang_timeout_seconds": hang_timeout,
        "priority": priority,
        "time_limit_seconds": time_limit,
        "retries": retries,
        "preemptible": preemptible,
    }
    client = Client(project=project)
    source = job_options.source_of(script, ref, git_secret)
    job = client.jobs.submit(source, arguments or (), name=name, say=output.progress, **options)
    _follow(client, job, detach, as_json)


@app.command()
def again(
    id: Id,
    name: Annotated[str | None, typer.Option(help="By default the same.")] = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Run a job again, with the same code, package versions, dataset versions, arguments and hardware."""
    client = Client()
    _follow(client, client.jobs.again(id, name=name), detach, as_json)


@app.command("list")
def list_jobs(project: Project = None, as_json: AsJson = False) -> None:
    """List a project's latest workloads."""
    jobs = [summary(job) for job in Client(project=project).jobs.list()]
    if as_json:
        output.show({"jobs": jobs}, as_json=True)
    else:
        headings = ["id", "kind", "name", "state", "reason"]
        output.show_table(headings, ([job[heading] for heading in headings] for job in jobs))


@app.command()
def show(id: Id, as_json: AsJson = False) -> None:
    """Show a workload's state, why it waits, and each of its workers if it has several."""
    client = Client()
    job = _in_full(client, client.jobs.get(id))
    _show(job, as_json)
    if not as_json and job.hardware.workers > 1 and job.attempts:
        print()
        ranks.show(job)


@app.command()
def wait(id: Id, as_json: AsJson = False) -> None:
    """Wait until a workload has ended. Exits non-zero unless it succeeded."""
    _see_out(Client(), id, as_json)


logs.register(app)


@app.command()
def cancel(id: Id, as_json: AsJson = False) -> None:
    """Cancel a workload, and wait until its process is gone."""
    job = Client().jobs.cancel(id)
    if not job.cancel_requested:
        output.progress("It had already ended.")
    _show(job, as_json)


@app.command()
def outputs(id: Id, as_json: AsJson = False) -> None:
    """List the files that a job has left in its outputs folder."""
    found = Client().jobs.outputs(id)
    if as_json:
        output.show({"outputs": [file.model_dump() for file in found]}, as_json=True)
    else:
        output.show_table(["path", "bytes"], ([file.path, f"{file.size:,}"] for file in found))


@app.command()
def download(
    id: Id,
    paths: Annotated[list[str] | None, typer.Argument(metavar="[PATH]...", help="By default all of them.")] = None,
    to: Annotated[Path | None, typer.Option(metavar="FOLDER", help="By default outputs-ID.")] = None,
    as_json: AsJson = False,
) -> None:
    """Download a job's outputs."""
    saved = [str(path) for path in Client().jobs.download(id, to or Path(f"outputs-{id}"), paths or None)]
    if as_json:
        output.show({"files": saved}, as_json=True)
    elif saved:
        print(output.plain("\n".join(saved)))
    else:
        output.progress("This job has no outputs. They appear when it ends.")


@app.command()
def code(
    id: Id,
    to: Annotated[Path | None, typer.Option(metavar="FILE", help="By default code-ID.zip.")] = None,
    as_json: AsJson = False,
) -> None:
    """Download a job's code as it was submitted."""
    output.show({"file": str(Client().jobs.download_code(id, to))}, as_json=as_json)


def _follow(client: Client, job: ScriptJob, detach: bool, as_json: bool) -> None:
    output.progress(f"Job {job.id}: {client.api.url}/projects/{job.project_id}/jobs/{job.id}")
    if detach:
        _show(job, as_json)
        return
    if job.snapshot:
        output.progress(f"Code: {job.snapshot}")
    _see_out(client, job.id, as_json)


def _see_out(client: Client, id: str, as_json: bool) -> None:
    job = watch(client, id)
    shown = _in_full(client, job)
    # The error that follows gives the reason.
    _show(shown if as_json or job.state == "succeeded" else shown.model_copy(update={"reason": ""}), as_json)
    job.require_success()


def _in_full(client: Client, job: Job) -> Job:
    """A team's admin sees no more than the state of work in a project that they cannot open."""
    with suppress(ModelyardError):
        return client.jobs.details(job.id) if job.kind == "job" else job
    return job


def _show(job: Job, as_json: bool) -> None:
    if as_json:
        output.show(summary(job) | job.model_dump(mode="json", include=_GIVEN), as_json=True)
        return
    facts = job.model_dump(include=_SUMMARY) | {"hardware": _describe_hardware(job)} | trouble(job)
    facts["estimated_start"] = job.estimated_start and local_time(job.estimated_start)
    output.show(facts | (_describe_given(job) if isinstance(job, ScriptJob) else {}), as_json=False)


def _describe_given(job: ScriptJob) -> Json:
    return {
        "runs": shlex.join([*(["-m", job.module] if job.module else [job.filename]), *job.arguments]),
        "code": job.snapshot,
        "environment": job.lock and job.lock.name,
        "datasets": ", ".join(f"{each.name}@{each.number} at {each.path}" for each in job.datasets),
        "shared": "mounted at shared/" if job.shared else None,
        "variables": shlex.join(f"{name}={value}" for name, value in job.variables.items()),
        "secrets": ", ".join(job.secrets),
        "repeats": job.repeats_id,
    }


def _describe_hardware(job: Job) -> str:
    asked = job.hardware
    gpus = f"{asked.gpus:g} × {'simulated GPU' if job.simulated else asked.gpu_model or 'GPU'}"
    size = asked.memory_gb or 0
    memory = f"{round(size, 2):g} GB" if size >= 1 else f"{size * 1024:.0f} MB"
    parts = [f"{asked.cpus:g} CPU", size and memory, asked.gpus and gpus]
    parts += [asked.workers > 1 and f"for each of {asked.workers} workers", asked.preemptible and "preemptible"]
    return ", ".join(str(part) for part in (*parts, job.borrowing and "borrowing") if part)
