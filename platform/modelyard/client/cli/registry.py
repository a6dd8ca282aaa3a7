import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from modelyard.client import Client
from modelyard.client.cli import model_imports
from modelyard.client.cli.options import AsJson, Project
from modelyard.client.cli.output import progress, show, show_table
from modelyard.client.cli.people import show_list

app = typer.Typer(no_args_is_help=True, help="The registry's models, their versions and their aliases.")

ModelName = Annotated[str, typer.Argument(help="A model's name or id.")]
AliasName = Annotated[str, typer.Argument(help="Such as production.")]
Version = Annotated[str | None, typer.Option(help="A number or an alias. By default the latest.")]

app.command("import")(model_imports.import_model)
app.command()(model_imports.inspect)


@app.command("list")
def list_models(project: Project = None, as_json: AsJson = False) -> None:
    """List the project's models."""
    items: list[dict[str, Any]] = [
        {"id": model.id, "name": model.name, "latest": model.latest.number, "aliases": model.aliases}
        for model in Client(project=project).models.list()
    ]
    if not as_json:
        for item in items:
            item["aliases"] = ", ".join(f"{name} v{number}" for name, number in item["aliases"].items())
    show_list("models", items, ("id", "name", "latest", "aliases"), as_json=as_json)


@app.command()
def versions(model: ModelName, project: Project = None, as_json: AsJson = False) -> None:
    """List a model's versions, with their aliases and scores."""
    items = []
    for version in Client(project=project).models.versions(model):
        item = version.model_dump(mode="json", exclude={"manifest"})
        if not as_json:
            scores = (f"{name} {value:.4g}" for name, value in version.metrics.items())
            item |= {"aliases": ", ".join(version.aliases), "metrics": ", ".join(scores)}
        items.append(item)
    show_list("versions", items, ("number", "aliases", "metrics"), as_json=as_json)


@app.command("show")
def show_model(model: ModelName, version: Version = None, project: Project = None, as_json: AsJson = False) -> None:
    """Show a version's signature, its metrics and where it came from."""
    with Client(project=project) as client:
        found = client.models.version(model, version)
    identity = {"model": found.name, "model_id": found.model_id, "version": found.number}
    described = {key: found.manifest[key] for key in ("runtime", "task", "target", "classes")}
    lineage: dict[str, Any] = {"run": found.workload_id, "pipeline": found.pipeline_name}
    if as_json:
        lineage |= found.model_dump(
            mode="json", include={"aliases", "pipeline_id", "datasets", "imported", "origin", "lock", "created_at"}
        )
    else:
        lineage["aliases"] = ", ".join(found.aliases)
        lineage["datasets"] = ", ".join(f"{one['name']} v{one['number']}" for one in found.datasets)
        lineage["file"] = found.imported and f"{found.imported['filename']}, from {found.imported['user']}"
        if origin := found.origin:
            lineage["job" if origin["job_id"] else "tracked run"] = origin["job_id"] or origin["tracked_run_id"]
        if found.manifest.get("code"):
            lineage["environment"] = found.lock["name"] if found.lock else "the node's own Python"
    warnings = found.imported["warnings"] if found.imported else []
    details = {"metrics": found.metrics, **found.signature, "warnings": warnings}
    model_imports.report_model(identity | described | lineage | details, as_json)


@app.command()
def compare(
    model: ModelName,
    base: Annotated[str | None, typer.Argument(help="A number or an alias. By default the one before.")] = None,
    other: Annotated[str | None, typer.Argument(help="By default the latest.")] = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Show how two versions differ: in metrics, data, signature and settings."""
    with Client(project=project) as client:
        found = client.models.compare(model, base, other)
    if as_json:
        changes = found.model_dump(mode="json", exclude={"base", "other"}, exclude_unset=True)
        show({"name": found.base.name, "base": found.base.number, "other": found.other.number} | changes, as_json=True)
        return
    data = [", ".join(f"{one['name']} v{one['number']}" for one in side.datasets) for side in (found.base, found.other)]
    rows = [[one.name, _cell(one.base), _cell(one.other), _cell(one.change, "+.4g")] for one in found.metrics]
    rows += [["datasets", data[0] or "-", data[1] or "-", ""]] if any(data) else []
    parts = {"": found.model, "input ": found.inputs, "output ": found.outputs, "setting ": found.settings}
    parts["package "] = found.packages
    rows += [[kind + one.name, _cell(one.base), _cell(one.other), ""] for kind, part in parts.items() for one in part]
    show_table(["", f"version {found.base.number}", f"version {found.other.number}", "change"], rows)
    if found.same_data is False and found.metrics:
        progress("Note: They learnt from different data, so their metrics may come from different rows.")
    for reason in found.breaks:
        progress(f"Warning: Version {found.other.number} may break callers. {reason}")


@app.command()
def download(
    model: ModelName,
    destination: Annotated[str, typer.Argument(help="A file, or a folder to write it in.")] = ".",
    version: Version = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Save a version's bundle, which `modelyard serve` runs without a site."""
    with Client(project=project) as client:
        found = client.models.version(model, version)
        name = Path(f"{found.name}-{found.number}.bundle.zip").name
        path = Path(destination)
        if path.is_dir() or destination.endswith(("/", os.sep)):
            path /= name
            # If it cannot be made, the download says why.
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
        client.models.download(found.model_id, path, version=found.number)
    show({"model": found.name, "version": found.number, "path": str(path)}, as_json=as_json)


@app.command()
def alias(
    model: ModelName,
    alias: AliasName,
    version: Annotated[int | None, typer.Option(help="By default the latest.")] = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Give an alias to a version, taking it from any other."""
    changed = Client(project=project).models.set_alias(model, alias, version=version)
    show({"model": changed.name, "alias": alias, "version": changed.aliases[alias]}, as_json=as_json)


@app.command()
def unalias(model: ModelName, alias: AliasName, project: Project = None, as_json: AsJson = False) -> None:
    """Remove an alias. The version stays."""
    Client(project=project).models.remove_alias(model, alias)
    show({"removed": alias}, as_json=as_json)


def _cell(value: object, style: str = ".6g") -> str:
    if isinstance(value, float):
        return format(value, style)
    text = "-" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 200 else f"{text[:200]}…"
