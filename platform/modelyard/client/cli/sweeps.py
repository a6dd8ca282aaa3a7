from typing import Annotated, Any, Literal

import typer

from modelyard.client import Client
from modelyard.client.cli import hardware, job_options, output, sweep_options, sweep_output
from modelyard.client.cli.options import AsJson, Detach, Project
from modelyard.client.cli.parameters import Assignments, values_of
from modelyard.client.sweeps import Sweep

app = typer.Typer(help="Search for the best arguments of a script, or parameters of a pipeline.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="SWEEP", help="A sweep's name or id.")]
TrialNumber = Annotated[int | None, typer.Option(min=1, help="By default the best.")]
Source = Annotated[
    str | None,
    typer.Argument(metavar="[SOURCE]", help="A script, a notebook, a folder, or a git repository's address."),
]
Preemptible = Annotated[bool | None, typer.Option(help="Trials may borrow idle GPUs.", rich_help_panel="Hardware")]


@app.command()
def start(
    params: sweep_options.Params,
    source: Source = None,
    arguments: job_options.Arguments = None,
    job: Annotated[str | None, typer.Option(metavar="ID", help="Start from this job, in place of SOURCE.")] = None,
    pipeline: Annotated[str | None, typer.Option(metavar="NAME", help="Sweep this pipeline instead.")] = None,
    assignments: Assignments = None,
    name: str | None = None,
    minimize: sweep_options.Minimize = None,
    maximize: sweep_options.Maximize = None,
    summary: sweep_options.SummaryRule = None,
    sampler: sweep_options.SamplerName = None,
    trials: sweep_options.Trials = None,
    parallel: sweep_options.Parallel = None,
    seed: sweep_options.Seed = None,
    pruner: sweep_options.PrunerName = None,
    prune_on: sweep_options.PruneOn = None,
    warmup: sweep_options.Warmup = None,
    prune_after_trials: sweep_options.AfterTrials = None,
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
    preemptible: Preemptible = None,
    project: Project = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Start a sweep of a script, of an earlier job, or of a pipeline. Hardware is for each trial."""
    if sum(each is not None for each in (source, job, pipeline)) != 1:
        raise typer.BadParameter("give one of SOURCE, --job and --pipeline.")
    if (minimize is None) == (maximize is None):
        raise typer.BadParameter("name the metric to go by, with either --minimize or --maximize.")
    if assignments and pipeline is None:
        raise typer.BadParameter("--set is for a pipeline's run parameters. A script's own arguments go after --.")
    code = job_options.options_of(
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
    if source is None and (any(code.values()) or no_requirements or ref or git_secret):
        raise typer.BadParameter("the options for code and inputs go with SOURCE. A job or a pipeline has its own.")
    options: dict[str, Any] = {
        "space": sweep_options.space_of(params),
        "name": name,
        "minimize": minimize,
        "maximize": maximize,
        "summary": summary,
        "sampler": sampler,
        "trials": trials,
        "parallel": parallel,
        "seed": seed,
        "pruner": pruner,
        "prune_on": sweep_options.curve_of(prune_on),
        "warmup": warmup,
        "prune_after_trials": prune_after_trials,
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
    with Client(project=project) as client:
        if source is not None:
            origin = job_options.source_of(source, ref, git_secret)
            sweep = client.sweeps.start(origin, arguments or (), progress=output.progress, **options, **code)
        elif job is not None:
            sweep = client.sweeps.start_from_job(job, **options)
        else:
            sweep = client.sweeps.start_from_pipeline(pipeline or "", parameters=values_of(assignments), **options)
        output.progress(f"{sweep.name}: {sweep.trials:,} trials, {sweep.parallel} at a time.")
        _finish(client, sweep, detach, as_json)


@app.command("params")
def list_params(pipeline: str, project: Project = None, as_json: AsJson = False) -> None:
    """List what a sweep of a pipeline can vary, and the metrics that it can go by."""
    with Client(project=project) as client:
        offer = client.sweeps.parameters_of(pipeline)
    if as_json:
        output.show(offer, as_json=True)
        return
    rows = [
        (knob["name"], sweep_output.text_of(knob["value"])[:40], ", ".join(knob["choices"] or [knob["kind"]]))
        for knob in offer["knobs"]
    ]
    output.show_table(["parameter", "now", "takes"], rows)
    print(output.plain(f"\nMetrics: {', '.join(metric['name'] for metric in offer['metrics']) or 'none'}"))


@app.command("list")
def list_sweeps(project: Project = None, as_json: AsJson = False) -> None:
    """List the project's sweeps, the newest first."""
    with Client(project=project) as client:
        sweeps = client.sweeps.list()
    if as_json:
        output.show({"sweeps": [sweep.model_dump(mode="json") for sweep in sweeps]}, as_json=True)
        return
    rows = [
        (
            one.id,
            one.name,
            one.state,
            sweep_output.progress_of(one),
            one.objective.metric,
            sweep_output.value_of(one.best),
        )
        for one in sweeps
    ]
    output.show_table(["id", "name", "state", "trials", "objective", "best"], rows)


@app.command()
def show(sweep: Name, project: Project = None, as_json: AsJson = False) -> None:
    """Show a sweep's progress, its best trial, and how much each parameter matters."""
    with Client(project=project) as client:
        found = client.sweeps.get(sweep)
        sweep_output.show(found, as_json, client.sweeps.importances(found.id))


@app.command("trials")
def list_trials(
    sweep: Name, order: Literal["best", "number"] = "best", project: Project = None, as_json: AsJson = False
) -> None:
    """List a sweep's trials. `job logs ID` gives one's log."""
    with Client(project=project) as client:
        found = client.sweeps.get(sweep)
        trials = client.sweeps.trials(found.id, order=order)
    if as_json:
        output.show({"trials": [trial.model_dump(mode="json") for trial in trials]}, as_json=True)
        return
    names = [dimension["name"] for dimension in found.space]
    rows = [
        (
            *(trial.number, trial.workload_id or "", trial.state, sweep_output.value_of(trial)),
            *(sweep_output.text_of(trial.params[name]) for name in names),
        )
        for trial in trials
    ]
    output.show_table(["#", "id", "state", found.objective.metric, *names], rows)


@app.command()
def wait(sweep: Name, project: Project = None, as_json: AsJson = False) -> None:
    """Wait for a sweep to end, and fail if it does not succeed."""
    with Client(project=project) as client:
        _finish(client, client.sweeps.get(sweep), False, as_json)


@app.command()
def stop(sweep: Name, project: Project = None, detach: Detach = False, as_json: AsJson = False) -> None:
    """Cancel the running trials, and start no more. The best so far stays."""
    with Client(project=project) as client:
        sweep_output.show(client.sweeps.stop(sweep, wait=not detach), as_json)


@app.command()
def add(
    sweep: Name,
    trials: Annotated[int, typer.Argument(min=1, help="How many more.")],
    parallel: sweep_options.Parallel = None,
    project: Project = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Give a sweep more trials. One that has ended goes on from what it has learnt."""
    with Client(project=project) as client:
        _finish(client, client.sweeps.add_trials(sweep, trials, parallel=parallel), detach, as_json)


@app.command()
def register(
    sweep: Name,
    name: Annotated[str | None, typer.Option(metavar="MODEL", help="By default the canvas's, or the job's.")] = None,
    trial: TrialNumber = None,
    path: Annotated[str | None, typer.Option(help="Of several models: a job's output, or a learner's node.")] = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Add the best trial's model to the registry."""
    with Client(project=project) as client:
        version = client.sweeps.register(sweep, name, trial=trial, path=path)
    output.show({"model": version.name, "version": version.number, "metrics": version.metrics}, as_json=as_json)


@app.command("save-pipeline")
def save_pipeline(
    sweep: Name, name: str | None = None, trial: TrialNumber = None, project: Project = None, as_json: AsJson = False
) -> None:
    """Make a new pipeline with the best trial's values."""
    with Client(project=project) as client:
        saved = client.sweeps.save_as_pipeline(sweep, name, trial=trial)
    output.show({"id": saved.id, "name": saved.name, "url": saved.url}, as_json=as_json)


@app.command()
def delete(sweep: Name, project: Project = None, as_json: AsJson = False) -> None:
    """Delete a sweep that has ended. Its trials' jobs or runs stay."""
    with Client(project=project) as client:
        found = client.sweeps.get(sweep)
        client.sweeps.delete(found.id)
    output.show({"id": found.id, "deleted": found.name}, as_json=as_json)


def _finish(client: Client, sweep: Sweep, detach: bool, as_json: bool) -> None:
    sweep = sweep if detach else sweep_output.watch(client, sweep)
    sweep_output.show(sweep, as_json)
    if not detach:
        sweep.require_success()
