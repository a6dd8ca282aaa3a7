"""`modelyard experiment`: reading and tidying tracked runs."""

import math
from pathlib import Path
from typing import Annotated, Any

import typer

from modelyard.client import Client
from modelyard.client.cli.options import AsJson, Project
from modelyard.client.cli.output import plain, progress, show, show_table
from modelyard.client.errors import ModelyardError
from modelyard.client.experiments import TrackedRun

app = typer.Typer(no_args_is_help=True, help="Read tracked runs: their parameters, metrics and artifacts.")

Id = Annotated[str, typer.Argument(help="A tracked run's id.")]
Ids = Annotated[list[str], typer.Argument(help="Ids of tracked runs.")]
Experiment = Annotated[str | None, typer.Argument(help="A name or an id. By default, all experiments.")]
Filter = Annotated[str, typer.Option(help="Such as \"metrics.loss < 0.3 and params.optimiser = 'adam'\".")]
Order = Annotated[list[str] | None, typer.Option(help='Such as "max.accuracy DESC". By default the newest first.')]
Columns = Annotated[
    list[str] | None, typer.Option("--column", help="A name after params., tags., metrics., min. or max.")
]
Trash = Annotated[bool, typer.Option("--trash", help="Those in the trash.")]

_PARTS = {"metrics": "last", "min": "min", "max": "max"}
_BY_DEFAULT = 2


@app.command("list")
def list_(trash: Trash = False, project: Project = None, as_json: AsJson = False) -> None:
    """The project's experiments."""
    found = Client(project=project).experiments.list(trash=trash)
    if as_json:
        show({"experiments": [each.model_dump(mode="json") for each in found]}, as_json=True)
    else:
        show_table(["id", "name", "runs", "running"], [(each.id, each.name, each.runs, each.running) for each in found])


@app.command()
def runs(
    experiment: Experiment = None,
    *,
    filter: Filter = "",
    order: Order = None,
    columns: Columns = None,
    job: Annotated[str | None, typer.Option(help="Only those of this job, or of this run of a pipeline.")] = None,
    trash: Trash = False,
    limit: Annotated[int, typer.Option(min=1)] = 50,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """A table of runs."""
    experiments = Client(project=project).experiments
    found = experiments.runs(experiment, filter=filter, order=order or (), job=job, trash=trash, limit=limit)
    if as_json:
        show({"runs": [_in_json(run) for run in found]}, as_json=True)
        return
    columns = columns or _usual_columns(found)
    rows = [(run.id, run.name, run.status, *(_cell(run, column) for column in columns)) for run in found]
    show_table(["id", "name", "status", *map(plain, columns)], rows)


@app.command()
def export(
    experiment: Experiment = None,
    *,
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("runs.csv"),
    filter: Filter = "",
    order: Order = None,
    columns: Columns = None,
    project: Project = None,
) -> None:
    """Write the runs as CSV, by default with every parameter, metric and tag."""
    Client(project=project).experiments.export(
        output, experiment, filter=filter, order=order or (), columns=columns or ()
    )
    progress(f"Wrote {output}.")


@app.command("show")
def show_(id: Id, as_json: AsJson = False) -> None:
    """One run: its parameters, its tags and its metrics' latest values."""
    _show(Client().experiments.run(id), as_json)


@app.command()
def history(id: Id, metric: str, as_json: AsJson = False) -> None:
    """Every point of a metric, as CSV. Times are in ms since 1970."""
    points = Client().experiments.history(id, metric)
    if as_json:
        show(points.model_dump() | {"values": list(map(_number, points.values))}, as_json=True)
        return
    print("step,value,time")
    for step, value, time in zip(points.steps, points.values, points.times, strict=True):
        print(f"{step},{_number(value)},{time}")


@app.command()
def artifacts(id: Id, as_json: AsJson = False) -> None:
    """A run's files."""
    found = Client().experiments.artifacts(id)
    if as_json:
        show({"artifacts": [each.model_dump() for each in found]}, as_json=True)
    else:
        show_table(["path", "bytes"], [(each.path, f"{each.size:,}") for each in found])


@app.command()
def download(
    id: Id,
    path: Annotated[str, typer.Argument(help="A file or a folder. By default, all of them.")] = "",
    to: Annotated[Path | None, typer.Option(help="A folder. By default artifacts-ID.")] = None,
    as_json: AsJson = False,
) -> None:
    """Save a run's files."""
    saved = Client().experiments.download(id, path, to or f"artifacts-{id}")
    if as_json:
        show({"files": list(map(str, saved))}, as_json=True)
    else:
        print(plain("\n".join(map(str, saved))))


@app.command()
def edit(
    id: Id,
    *,
    name: str | None = None,
    tag: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE")] = None,
    untag: Annotated[list[str] | None, typer.Option(metavar="NAME")] = None,
    keep: Annotated[bool | None, typer.Option(help="Whether retention spares it.")] = None,
    as_json: AsJson = False,
) -> None:
    """Rename, tag or keep a run."""
    tags: dict[str, str | None] = dict.fromkeys(untag or ())
    for text in tag or ():
        key, sign, tags[key] = text.partition("=")
        if not sign:
            raise ModelyardError(f'--tag takes NAME=VALUE, and "{text}" has no "=".')
    _show(Client().experiments.change_run(id, name=name, tags=tags, kept=keep), as_json)


@app.command("delete-runs")
def delete_runs(
    ids: Ids,
    for_good: Annotated[bool, typer.Option("--for-good", help="Do not keep them in the trash.")] = False,
    project: Project = None,
) -> None:
    """Move runs to the trash."""
    Client(project=project).experiments.delete_runs(*ids, for_good=for_good)
    progress("Deleted for good." if for_good else "Moved to the trash. `restore-runs` brings them back.")


@app.command("restore-runs")
def restore_runs(ids: Ids, project: Project = None) -> None:
    """Take runs out of the trash."""
    Client(project=project).experiments.restore_runs(*ids)
    progress("Restored.")


def _show(run: TrackedRun, as_json: bool) -> None:
    if as_json:
        show(_in_json(run), as_json=True)
        return
    facts = run.model_dump(include={"id", "name", "status", "owner"}) | {"experiment": run.experiment.name}
    if run.workload:
        facts[run.workload.kind] = run.workload.id
    columns = [f"{kind}.{name}" for kind in ("params", "metrics", "tags") for name in getattr(run, kind)]
    show(facts | {column: _cell(run, column) for column in columns}, as_json=False)


def _usual_columns(found: list[TrackedRun]) -> list[str]:
    """As many as fit a terminal: parameters that differ between the runs, and metrics."""
    params = sorted({name for run in found for name in run.params})
    varying = [name for name in params if len({run.params.get(name) for run in found}) > 1]
    metrics = sorted({name for run in found for name in run.metrics if not name.startswith("system/")})
    return [f"params.{name}" for name in varying[:_BY_DEFAULT]] + [f"metrics.{name}" for name in metrics[:_BY_DEFAULT]]


def _cell(run: TrackedRun, column: str) -> str:
    kind, _, name = column.partition(".")
    if kind in ("params", "tags"):
        return (run.params if kind == "params" else run.tags).get(name, "")
    if kind not in _PARTS:
        raise ModelyardError(f'A column starts with params., tags., metrics., min. or max., and "{column}" does not.')
    value = getattr(run.metrics.get(name), _PARTS[kind], None)
    return "" if value is None else f"{value:.6g}"


def _in_json(run: TrackedRun) -> dict[str, Any]:
    metrics = {name: each.model_dump() | {"last": _number(each.last)} for name, each in run.metrics.items()}
    return run.model_dump(mode="json") | {"metrics": metrics}


def _number(value: float) -> float | str:
    """JSON has no number for these, so they are written as the API writes them."""
    return value if math.isfinite(value) else {math.inf: "Infinity", -math.inf: "-Infinity"}.get(value, "NaN")
