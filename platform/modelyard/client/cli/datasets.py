from pathlib import Path
from typing import Annotated

import typer

from modelyard.client.api import Json
from modelyard.client.cli.options import AsJson, Project, connect, read_file
from modelyard.client.cli.output import progress, show, show_table
from modelyard.client.errors import ModelyardError

app = typer.Typer(help="Look at tables and upload them.", no_args_is_help=True)

File = Annotated[Path, typer.Argument(help="A CSV file.")]

_PREVIEW_ROWS = 20


@app.command()
def inspect(file: File, as_json: AsJson = False) -> None:
    """Show how a file would be read. Needs no site."""
    from modelyard import tables

    try:
        table = tables.read_table(read_file(file))
    except tables.TableError as error:
        raise ModelyardError(f"{file.name}: {error}") from error
    read = {"rows": table.rows, "columns": [c.model_dump() for c in table.columns], "warnings": table.warnings}
    _report({}, read, tables.to_rows(table.frame.head(_PREVIEW_ROWS)), as_json)


@app.command()
def upload(
    file: File,
    name: Annotated[str | None, typer.Option(help="By default the file's. An existing one gets a new version.")] = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Upload a file as a dataset."""
    api, content = connect(), read_file(file)
    path = f"/projects/{api.project(project)['id']}/datasets"
    progress(f"Uploading {file.name} ({len(content):,} bytes).")
    dataset = api.request("POST", path, files={"file": (file.name, content)}, data={"name": name} if name else {})
    version = dataset["latest"]
    preview = api.get(f"/datasets/{dataset['id']}/rows", version=version["number"], limit=_PREVIEW_ROWS)["items"]
    _report({"id": dataset["id"], "name": dataset["name"], "version": version["number"]}, version, preview, as_json)


def _report(identity: Json, table: Json, preview: list[Json], as_json: bool) -> None:
    columns = [{key: column[key] for key in ("name", "type", "missing")} for column in table["columns"]]
    summary = identity | {"rows": table["rows"]}
    if as_json:
        show(summary | {"columns": columns, "warnings": table["warnings"], "preview": preview}, as_json=True)
        return
    show(summary, as_json=False)
    print()
    show_table(["column", "type", "missing"], (list(column.values()) for column in columns))
    for warning in table["warnings"]:
        progress(f"Warning: {warning}")
