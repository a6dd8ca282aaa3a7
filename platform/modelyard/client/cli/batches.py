"""`modelyard batch`: predicting every row of a dataset."""

from typing import Annotated

import typer

from modelyard.client import Client
from modelyard.client.batches import BatchDetail, VersionLink
from modelyard.client.cli import hardware
from modelyard.client.cli.column_options import Inputs, inputs_of, names_in
from modelyard.client.cli.meter import meter
from modelyard.client.cli.options import AsJson, Detach, Project
from modelyard.client.cli.output import progress, show, show_table
from modelyard.client.errors import ModelyardError

app = typer.Typer(no_args_is_help=True, help="Turn a dataset into a dataset of predictions.")

Id = Annotated[str, typer.Argument(help="A batch prediction's id.")]


@app.command()
def start(
    model: Annotated[str, typer.Argument(help="A model's name or id.")],
    dataset: Annotated[str, typer.Argument(help="A dataset's name or id.")],
    *,
    version: Annotated[int | None, typer.Option(help="The model's. By default the latest.")] = None,
    alias: Annotated[str | None, typer.Option(help="The model's version that holds this alias now.")] = None,
    dataset_version: Annotated[int | None, typer.Option(help="By default the latest.")] = None,
    name: Annotated[str | None, typer.Option(help="Of the result. By default DATASET-predictions.")] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN,…", help="Copy only these columns. By default all are.")
    ] = None,
    keep_none: Annotated[bool, typer.Option("--keep-none", help="Copy no column.")] = False,
    inputs: Inputs = None,
    cpus: hardware.Cpus = None,
    memory: hardware.Memory = None,
    gpus: hardware.Gpus = 0,
    gpu_model: hardware.GpuModel = None,
    priority: hardware.Priority = None,
    time_limit: hardware.TimeLimit = None,
    preemptible: hardware.Preemptible = False,
    project: Project = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Predict every row of a dataset, into a new dataset."""
    if keep and keep_none:
        raise ModelyardError("Give --keep or --keep-none, and not both.")
    client = Client(project=project)
    batch = client.batches.start(
        model,
        dataset,
        version=version,
        alias=alias,
        dataset_version=dataset_version,
        name=name,
        keep=[column for text in keep or () for column in names_in(text)] if keep or keep_none else None,
        inputs=inputs_of(inputs),
        cpus=cpus,
        memory_gb=memory,
        gpus=gpus,
        gpu_model=gpu_model,
        priority=priority,
        time_limit_seconds=time_limit,
        preemptible=preemptible,
    )
    progress(f"Batch prediction {batch.id}: {client.api.url}/projects/{batch.project_id}/batches/{batch.id}")
    if detach:
        _show(batch, as_json)
    else:
        _follow(client, batch.id, as_json)


@app.command("list")
def list_(limit: Annotated[int, typer.Option(min=1)] = 50, project: Project = None, as_json: AsJson = False) -> None:
    """The project's batch predictions, the newest first."""
    batches = Client(project=project).batches.list(limit=limit)
    if as_json:
        show({"batches": [batch.model_dump(mode="json") for batch in batches]}, as_json=True)
        return
    rows = [(each.id, each.name, each.state, _named(each.model), _named(each.dataset)) for each in batches]
    show_table(["id", "name", "state", "model", "dataset"], rows)


@app.command("show")
def show_(id: Id, as_json: AsJson = False) -> None:
    """Its state, its progress and its result."""
    _show(Client().batches.get(id), as_json)


@app.command()
def wait(id: Id, as_json: AsJson = False) -> None:
    """Show its progress until it has ended. Fails unless it succeeds."""
    _follow(Client(), id, as_json)


@app.command()
def cancel(id: Id, as_json: AsJson = False) -> None:
    """Stop it. It leaves no dataset."""
    _show(Client().batches.cancel(id), as_json)


def _follow(client: Client, id: str, as_json: bool) -> None:
    try:
        with meter() as report:
            for batch in client.batches.watch(id):
                if batch.state == "running":
                    report("Predicting", batch.share)
                elif not batch.ended:
                    report(batch.reason or batch.state.capitalize(), None)
    except KeyboardInterrupt:
        progress(f"\nIt goes on without you. `modelyard batch cancel {id}` stops it.")
        raise
    _show(batch, as_json)
    batch.require_success()


def _show(batch: BatchDetail, as_json: bool) -> None:
    if as_json:
        show(batch.model_dump(mode="json"), as_json=True)
        return
    facts = batch.model_dump(include={"id", "state", "reason"}) | {"rows": f"{batch.rows:,}"}
    facts |= {"model": _named(batch.model), "dataset": _named(batch.dataset), "result": _named(batch.result)}
    if batch.state == "running" and batch.share is not None:
        facts["done"] = f"{batch.share:.0%}"
    fed = {f"input {name}": ", ".join(columns) for name, columns in batch.inputs.items() if columns != [name]}
    show(facts | fed, as_json=False)


def _named(link: VersionLink | None) -> str:
    return f"{link.name} v{link.number}" if link else ""
