"""`modelyard model import` and `modelyard model inspect`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from modelyard.client import Client, model_inspection
from modelyard.client.api import Json
from modelyard.client.cli import model_options as flags
from modelyard.client.cli.hardware import Memory
from modelyard.client.cli.meter import meter
from modelyard.client.cli.options import AsJson, Detach, Project
from modelyard.client.cli.output import progress, show, show_table
from modelyard.client.errors import ModelyardError

_MOST_ROWS = 40


def import_model(
    context: typer.Context,
    file: flags.FileOrOutput = None,
    job: Annotated[str | None, typer.Option(help="Take the model from this job's outputs.")] = None,
    run: Annotated[str | None, typer.Option(help="Take it from this tracked run's artifacts.")] = None,
    name: Annotated[str | None, typer.Option(help="By default the file's. An existing one gets a new version.")] = None,
    alias: Annotated[str | None, typer.Option(help="Give the new version this alias.")] = None,
    metrics: Annotated[list[str] | None, typer.Option("--metric", help="NAME=VALUE, as measured elsewhere.")] = None,
    dataset: Annotated[str | None, typer.Option(help="The dataset that it learnt from: NAME or NAME@VERSION.")] = None,
    classes: flags.Classes = None,
    columns: flags.Columns = None,
    target: flags.Target = None,
    output: flags.Output = None,
    scores: flags.Scores = None,
    shapes: flags.Shapes = None,
    image: flags.Image = False,
    image_size: flags.ImageSize = None,
    fit: flags.Fit = None,
    resize: flags.Resize = None,
    pixels: flags.Pixels = None,
    mean: flags.Mean = None,
    std: flags.Std = None,
    bgr: flags.Bgr = False,
    layout: flags.Layout = None,
    predict: flags.Predict = None,
    entry: flags.Entry = None,
    environment: flags.Environment = None,
    gpus: flags.Gpus = 0,
    memory: Memory = None,
    project: Project = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Add a model to the registry: from your files, or from those of a job or a tracked run."""
    options, scored = flags.gather(context.params), _metrics(metrics or [])
    with Client(project=project) as client:
        source, _, number = dataset.rpartition("@") if dataset else ("", "", "")
        pinned = bool(source) and number.isdecimal()
        data = [client.datasets.get(source, int(number)) if pinned else client.datasets.get(dataset)] if dataset else []
        options |= {"alias": alias, "metrics": scored, "datasets": data, "memory_gb": memory}
        options |= {"predict": predict, "environment": environment, "gpus": gpus}
        if job or run:
            if not name:
                raise ModelyardError("Give the model a name, with --name.")
            path = file.as_posix() if file else None
            task = client.models.begin_register(name, job=job, run=run, path=path, **options)
        elif file is None:
            raise ModelyardError("Name the model's file or folder, or a job with --job.")
        else:
            with meter() as report:
                task = client.models.begin_import(file, name, progress=report, **options)
        if detach:
            show({"id": task, "state": client.jobs.get(task).state}, as_json=as_json)
            return
        try:
            with meter() as report:
                version = client.models.wait(task, progress=report)
        except KeyboardInterrupt:
            progress(f"\nThe import goes on without you. `modelyard job cancel {task}` stops it.")
            raise
        except ModelyardError as error:
            if re.search(r"\.py, line \d|was stopped|model's process", str(error)):
                raise ModelyardError(f"{error}\n`modelyard job logs {task}` has the traceback.", error.status) from None
            raise
    identity = {"id": task, "state": "succeeded", "model": version.name, "model_id": version.model_id}
    described = {key: version.manifest[key] for key in ("runtime", "task", "target", "classes")}
    imported = version.imported or {}
    summary = {"source": imported["source"], **described, **version.signature, "warnings": imported["warnings"]}
    report_model(identity | {"version": version.number, "metrics": version.metrics} | summary, as_json)


def inspect(
    context: typer.Context,
    file: flags.File,
    save: Annotated[Path | None, typer.Option(help="Write the bundle here, for `modelyard serve`.")] = None,
    classes: flags.Classes = None,
    columns: flags.Columns = None,
    target: flags.Target = None,
    output: flags.Output = None,
    scores: flags.Scores = None,
    shapes: flags.Shapes = None,
    image: flags.Image = False,
    image_size: flags.ImageSize = None,
    fit: flags.Fit = None,
    resize: flags.Resize = None,
    pixels: flags.Pixels = None,
    mean: flags.Mean = None,
    std: flags.Std = None,
    bgr: flags.Bgr = False,
    layout: flags.Layout = None,
    predict: flags.Predict = None,
    entry: flags.Entry = None,
    run_code: flags.RunCode = False,
    as_json: AsJson = False,
) -> None:
    """Show what an import would make of a file, by running it on this machine. Needs no site."""
    if save and save.exists() and file.exists() and save.samefile(file):
        raise ModelyardError(f"Saving to {save} would replace the model's own file. Choose another path.")
    summary = model_inspection.read_here(file, flags.gather(context.params), save, predict=predict, run_code=run_code)
    report_model(summary | ({"path": str(save)} if save else {}), as_json)


def report_model(model: Json, as_json: bool) -> None:
    if as_json:
        show(model, as_json=True)
        return
    facts = {name: value for name, value in model.items() if not isinstance(value, list | dict) or name == "metrics"}
    classes = model["classes"] or []
    more = f" and {len(classes) - _MOST_ROWS:,} more" if len(classes) > _MOST_ROWS else ""
    show(facts | {"classes": ", ".join(classes[:_MOST_ROWS]) + more}, as_json=False)
    for heading, tensors in (("input", model["inputs"]), ("output", model["outputs"])):
        print()
        show_table(
            [heading, "dtype", "shape"], ([one["name"], one["dtype"], one["shape"]] for one in tensors[:_MOST_ROWS])
        )
        if len(tensors) > _MOST_ROWS:
            print(f"and {len(tensors) - _MOST_ROWS:,} more")
    for warning in model["warnings"]:
        progress(f"Warning: {warning}")


def _metrics(given: list[str]) -> dict[str, float]:
    try:
        return {name: float(value) for name, value in flags.pairs("--metric", given).items()}
    except ValueError as error:
        raise ModelyardError(f"--metric takes a number, as in accuracy=0.93: {error}.") from error
