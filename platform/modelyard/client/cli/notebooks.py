import sys
import webbrowser
from typing import Annotated

import typer

from modelyard.client import Client, ModelyardError
from modelyard.client.cli import hardware, notebook_output, notebook_policy, output
from modelyard.client.cli import notebook_subjects as subjects
from modelyard.client.cli.job_options import Ref, Secrets, secrets_of
from modelyard.client.cli.options import AsJson, Detach, Project
from modelyard.client.cli.watching import describe_wait
from modelyard.client.notebooks import Notebook, NotebookOptions

app = typer.Typer(help="Run JupyterLab on the cluster's hardware.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NOTEBOOK", help="A notebook's name or id.")]
Environment = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="An environment or a preset; '' for the node's Python.", rich_help_panel="Code"),
]
Repository = Annotated[
    str | None, typer.Option(metavar="URL", help="A git repository to clone into its home.", rich_help_panel="Code")
]
Idle = Annotated[
    int | None,
    typer.Option(parser=hardware.seconds, metavar="TIME", help="It stops once idle for this long, such as 2h."),
]


@app.command()
def start(
    notebook: Annotated[str | None, typer.Argument(help="A name or an id. A new name makes a new notebook.")] = None,
    cpus: hardware.Cpus = None,
    memory: hardware.Memory = None,
    gpus: hardware.Gpus = None,
    gpu_model: hardware.GpuModel = None,
    priority: hardware.Priority = None,
    environment: Environment = None,
    repository: Repository = None,
    ref: Ref = None,
    secrets: Secrets = None,
    idle: Idle = None,
    detach: Detach = False,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Start a notebook, wait until it runs, and print a link that lets one browser in.

    With no name it makes a new one, unless you give no setting either and have one that is stopped.
    """
    options = NotebookOptions(cpus=cpus, memory_gb=memory, gpus=gpus, gpu_model=gpu_model, priority=priority)
    options.update({"environment": environment, "repository": repository, "ref": ref, "idle_seconds": idle})
    options["secrets"] = _secrets(secrets)
    with Client(project=project) as client:
        if not detach:
            _check_origins(client)
        started = _started(client, notebook, options)
        url = None
        if not detach:
            started = _watch(client, started)
            url = client.notebooks.link(started.id)
    notebook_output.show(started, as_json=as_json, url=url)


@app.command("open")
def open_notebook(
    notebook: Name,
    browser: Annotated[bool, typer.Option(help="At a terminal, open the link and do not print it.")] = True,
    dataset: subjects.Dataset = None,
    pipeline: subjects.Pipeline = None,
    run: subjects.Run = None,
    tracked_run: subjects.TrackedRun = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Open a running notebook in your browser, or print a link that lets one browser in."""
    subject = subjects.chosen(dataset, pipeline, run, tracked_run)
    with Client(project=project) as client:
        found = client.notebooks.get(notebook)
        if found.mine and found.state in ("stopping", "stopped"):
            raise ModelyardError(
                f'The notebook "{found.name}" is not running. `modelyard notebook start {found.id}` starts it.'
            )
        running = _watch(client, found)
        path = subject.open_in(client, running.id) if subject else None
        url = client.notebooks.link(running.id, path)
    if as_json:
        output.show({"id": running.id, "url": url, "path": path}, as_json=True)
    elif not (browser and sys.stdout.isatty() and webbrowser.open(url)):
        print(output.plain(url))


@app.command()
def stop(notebook: Name, detach: Detach = False, project: Project = None, as_json: AsJson = False) -> None:
    """Stop a notebook and free its hardware. Its files and packages are kept."""
    with Client(project=project) as client:
        notebook_output.show(client.notebooks.stop(notebook, wait=not detach), as_json=as_json, url=None)


@app.command("list")
def list_notebooks(
    mine: Annotated[bool, typer.Option("--mine", help="Only your own.")] = False,
    active: Annotated[bool, typer.Option("--active", help="Only those that hold or await hardware.")] = False,
    whole_site: Annotated[bool, typer.Option("--all", help="In every project. For site admins.")] = False,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """List a project's notebooks."""
    with Client(project=project) as client:
        found = client.notebooks.list(mine=mine, active=active or None, whole_site=whole_site)
    notebook_output.show_all(found, as_json=as_json, with_projects=whole_site)


@app.command("show")
def show_notebook(notebook: Name, project: Project = None, as_json: AsJson = False) -> None:
    """Show a notebook's state, its use of hardware, and when it will stop."""
    with Client(project=project) as client:
        notebook_output.show(client.notebooks.get(notebook), as_json=as_json)


@app.command()
def update(
    notebook: Name,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    cpus: hardware.Cpus = None,
    memory: hardware.Memory = None,
    gpus: hardware.Gpus = None,
    gpu_model: hardware.GpuModel = None,
    priority: hardware.Priority = None,
    environment: Environment = None,
    repository: Repository = None,
    ref: Ref = None,
    secrets: Secrets = None,
    idle: Idle = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Change a notebook. The name and the idle time hold at once, and the rest from its next start."""
    options = NotebookOptions(cpus=cpus, memory_gb=memory, gpus=gpus, gpu_model=gpu_model, priority=priority)
    options.update({"environment": environment, "repository": repository, "ref": ref, "idle_seconds": idle})
    options["secrets"] = _secrets(secrets)
    with Client(project=project) as client:
        notebook_output.show(client.notebooks.update(notebook, name=name, **options), as_json=as_json)


@app.command()
def extend(
    notebook: Name,
    by: Annotated[
        int | None,
        typer.Option("--for", parser=hardware.seconds, metavar="TIME", help="From now; by default its idle time."),
    ] = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Keep a notebook from being stopped as idle."""
    with Client(project=project) as client:
        notebook_output.show(client.notebooks.extend(notebook, by), as_json=as_json)


@app.command()
def delete(
    notebook: Name,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask, even at a terminal.")] = False,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Stop a notebook, and delete it with all the files in its home."""
    with Client(project=project) as client:
        found = client.notebooks.get(notebook)
        if not yes and sys.stdin.isatty():
            typer.confirm(output.plain(f'Delete "{found.name}" and all its files, for good?'), abort=True, err=True)
        client.notebooks.delete(found.id)
    output.show({"id": found.id, "name": found.name, "deleted": True}, as_json=as_json)


app.command()(notebook_policy.policy)
app.command()(notebook_policy.network)


def _secrets(written: list[str] | None) -> dict[str, str] | None:
    """An empty name stands for none at all."""
    return secrets_of([each for each in written if each]) if written else None


def _check_origins(client: Client) -> None:
    """A notebook that nobody could enter should not take hardware."""
    origins = client.api.get("/notebook-origins")
    if origins["mode"] == "none":
        raise ModelyardError(origins["message"])
    if origins["warning"]:
        output.progress(f"Warning: {origins['message']}")


def _started(client: Client, name_or_id: str | None, options: NotebookOptions) -> Notebook:
    notebooks, changes = client.notebooks, any(value is not None for value in options.values())
    if name_or_id is not None:
        old = notebooks.find_own(name_or_id) or notebooks.find_by_id(name_or_id)
    else:
        old = None if changes else next(iter(notebooks.list(mine=True, active=False)), None)
    if old is None:
        new = notebooks.create(name_or_id, **options)
        output.progress(f'Starting the new notebook "{new.name}".')
        return new
    if changes and notebooks.update(old.id, **options).restart_needed and old.state != "stopping":
        raise ModelyardError(
            f'"{old.name}" has been started with other settings. The new ones are saved for its next '
            f"start: `modelyard notebook stop {old.id}` ends its kernels."
        )
    return notebooks.start(old.id)


def _watch(client: Client, notebook: Notebook) -> Notebook:
    """Says why it waits, until it runs."""
    said, watched = "", notebook.id
    try:
        for notebook in client.notebooks.watch(watched):
            waits = notebook.state in ("queued", "starting")
            if (
                waits
                and notebook.workload
                and (status := describe_wait(notebook.workload)) != said
                and (said := status)
            ):
                output.progress(status)
    except KeyboardInterrupt:
        output.progress(f"\nIt goes on starting without you. `modelyard notebook stop {watched}` stops it.")
        raise
    notebook.require_running()
    return notebook
