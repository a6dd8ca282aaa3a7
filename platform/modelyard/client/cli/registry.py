from typing import Annotated, Any

import typer

from modelyard.client import Client
from modelyard.client.cli.options import AsJson, Project
from modelyard.client.cli.output import show
from modelyard.client.cli.people import show_list

app = typer.Typer(no_args_is_help=True, help="The registry's models, their versions and their aliases.")

ModelName = Annotated[str, typer.Argument(help="A model's name or id.")]
AliasName = Annotated[str, typer.Argument(help="Such as production.")]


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
