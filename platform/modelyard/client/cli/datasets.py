import shlex
import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from modelyard.client import Client
from modelyard.client.api import Json
from modelyard.client.cli import images
from modelyard.client.cli import read_options as flags
from modelyard.client.cli.meter import meter
from modelyard.client.cli.options import AsJson, Detach, Project
from modelyard.client.cli.output import progress, show, show_table
from modelyard.client.datasets import DatasetVersion
from modelyard.client.errors import ModelyardError
from modelyard.client.payloads import payload_of

app = typer.Typer(help="Look at files, upload them, and manage datasets.", no_args_is_help=True)

File = Annotated[Path, typer.Argument(help="A table, an archive or a folder of images, or arrays.")]
Name = Annotated[str, typer.Argument(metavar="DATASET", help="A dataset's name or id.")]
Version = Annotated[str | None, typer.Option(help="A number, or the start of a digest. By default the latest.")]
Labels = Annotated[Path | None, typer.Option(help="For images: a table or an array of labels that lies elsewhere.")]
LabelColumn = Annotated[str | None, typer.Option(help="For images: the column of their table that holds the labels.")]

_PREVIEW_ROWS = 20
_SHORTEST_DIGEST = 8
_SUFFIXES = {".csv": "csv", ".parquet": "parquet", ".xlsx": "xlsx"}


@app.command()
def inspect(
    file: File,
    encoding: flags.Encoding = None,
    separator: flags.Separator = None,
    header_row: flags.HeaderRow = None,
    sheet: flags.Sheet = None,
    missing: flags.Missing = None,
    types: flags.Types = None,
    notations: flags.Notations = None,
    labels: Labels = None,
    label_column: LabelColumn = None,
    kind: flags.Kind = "",
    others: flags.Others = None,
    as_json: AsJson = False,
) -> None:
    """Show how a file would be read. Needs no site."""
    options = flags.gather(encoding, separator, header_row, sheet, missing, types, notations, others)
    options |= {"label_column": label_column} if label_column else {}
    if labels or (kind != "table" and images.are_in(file)):
        images.inspect(file, labels, options, as_json)
        return
    reading, preview = _read_here(file, kind, options)
    _report({"kind": reading["kind"]}, reading, preview, as_json)


@app.command()
def upload(
    file: File,
    name: Annotated[str | None, typer.Option(help="By default the file's. An existing one gets a new version.")] = None,
    if_changed: Annotated[bool, typer.Option("--if-changed", help="Add no version if the latest is equal.")] = False,
    encoding: flags.Encoding = None,
    separator: flags.Separator = None,
    header_row: flags.HeaderRow = None,
    sheet: flags.Sheet = None,
    missing: flags.Missing = None,
    types: flags.Types = None,
    notations: flags.Notations = None,
    labels: Labels = None,
    label_column: LabelColumn = None,
    kind: flags.Kind = "",
    others: flags.Others = None,
    project: Project = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Upload a file or a folder as a dataset. If it is interrupted, the same command goes on where it stopped."""
    options = flags.gather(encoding, separator, header_row, sheet, missing, types, notations, others)
    options |= {name: value for name, value in (("labels", labels), ("label_column", label_column)) if value}
    with Client(project=project) as client:
        with meter() as report:
            task = client.datasets.begin_import(
                file, name, kind=kind, if_changed=if_changed, progress=report, **options
            )
        if detach:
            show({"import_id": task, "state": client.api.get(f"/imports/{task}")["state"]}, as_json=as_json)
            return
        try:
            with meter() as report:
                version = client.datasets.wait(task, progress=report)
        except KeyboardInterrupt:
            progress(f"\nThe import goes on without you. `modelyard job cancel {task}` stops it.")
            raise
        _report_version(version, {}, as_json)


@app.command()
def reread(
    dataset: Name,
    version: Version = None,
    encoding: flags.Encoding = None,
    separator: flags.Separator = None,
    header_row: flags.HeaderRow = None,
    sheet: flags.Sheet = None,
    missing: flags.Missing = None,
    types: flags.Types = None,
    notations: flags.Notations = None,
    others: flags.Others = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Read a version's original again with other options, into a new version."""
    options = flags.gather(encoding, separator, header_row, sheet, missing, types, notations, others)
    with Client(project=project) as client:
        with meter() as report:
            added = client.datasets.reread(dataset, _number_or_digest(version), progress=report, **options)
        _report_version(added, {}, as_json)


@app.command("list")
def list_datasets(project: Project = None, as_json: AsJson = False) -> None:
    """List a project's datasets."""
    with Client(project=project) as client:
        datasets = [_identity(each) | {"rows": each.rows, "size": each.size} for each in client.datasets.list()]
    if as_json:
        show({"datasets": datasets}, as_json=True)
    else:
        headings = ["id", "name", "kind", "version", "rows"]
        show_table(headings, ([each[heading] for heading in headings] for each in datasets))


@app.command("show")
def show_dataset(dataset: Name, version: Version = None, project: Project = None, as_json: AsJson = False) -> None:
    """Show a version's columns, and the runs and models that used it."""
    with Client(project=project) as client:
        found = client.datasets.get(dataset, _number_or_digest(version))
        numbers, uses = [each["number"] for each in client.datasets.versions(found.dataset_id)], found.uses()
        _report_version(found, {"versions": numbers} | ({"uses": uses} if as_json else {}), as_json)
    if uses and not as_json:
        print()
        show_table(
            ["used by", "name", "id", "user"], ([use[key] for key in ("kind", "name", "id", "user")] for use in uses)
        )


@app.command()
def download(
    dataset: Name,
    destination: Annotated[Path, typer.Argument(help="The file to write; for images, a zip or a new folder.")],
    format: Annotated[
        Literal["original", "csv", "parquet", "xlsx"] | None,
        typer.Option(help="By default what the destination's ending names, or else the original."),
    ] = None,
    version: Version = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Save a version: its original, or its table as CSV, Parquet or xlsx."""
    chosen: Any = format or _SUFFIXES.get(destination.suffix.lower())
    with Client(project=project) as client:
        found = client.datasets.get(dataset, _number_or_digest(version))
        path = found.download(destination, chosen)
    show(_identity(found) | {"path": str(path)}, as_json=as_json)


@app.command()
def delete(
    dataset: Name,
    version: Annotated[int | None, typer.Option(help="Only this one. By default, all of them.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Delete a dataset, or one of its versions. It is refused while a run or a model depends on it."""
    with Client(project=project) as client:
        found = client.datasets.get(dataset, version)
        what = "every version" if version is None else f"version {version}"
        if not yes:
            typer.confirm(f'Delete {what} of "{found.name}"?', abort=True, err=True)
        client.datasets.delete(found.dataset_id, version)
    show({"id": found.dataset_id, "name": found.name, "deleted": what}, as_json=as_json)


def _read_here(file: Path, kind: str, options: Json) -> tuple[Json, list[Json]]:
    import polars as pl

    from modelyard import tables
    from modelyard.datasets.reading import limits, readers
    from modelyard.datasets.reading.contract import SOURCE, TABLE_FILE, Job

    payload = payload_of(file)
    with tempfile.TemporaryDirectory(prefix="modelyard-") as name:
        source, outputs = file, Path(name) / "outputs"
        outputs.mkdir()
        if not file.is_file() and not file.is_dir():
            (source := Path(name) / SOURCE).write_bytes(b"".join(payload.blocks()))
        try:
            job = Job(filename=payload.filename, kind=kind, options=options, limits=limits.from_variables())
            reading = readers.read(source, outputs, job)
        except OSError as error:
            raise ModelyardError(f"{file} cannot be read: {error.strerror}.") from error
        except ValueError as error:
            raise ModelyardError(str(error)) from error
        head = pl.read_parquet(outputs / TABLE_FILE, n_rows=_PREVIEW_ROWS, glob=False) if reading.columns else None
    return reading.model_dump(mode="json"), [] if head is None else tables.to_rows(head)


def _number_or_digest(version: str | None) -> int | str | None:
    return int(version) if version and version.isdecimal() and len(version) < _SHORTEST_DIGEST else version


def _identity(version: DatasetVersion) -> Json:
    return {"id": version.dataset_id, "name": version.name, "kind": version.kind, "version": version.number}


def _report_version(version: DatasetVersion, more: Json, as_json: bool) -> None:
    preview = version.head(_PREVIEW_ROWS) if as_json and version.columns else []
    if version.kind != "table":
        identity = _identity(version) | {"digest": version.digest} | more
        images.report(identity, version.model_dump(), preview, version.profile(), as_json)
        return
    _report(_identity(version) | {"digest": version.digest} | more, version.model_dump(), preview, as_json)


def _report(identity: Json, table: Json, preview: list[Json], as_json: bool) -> None:
    columns = [{key: column[key] for key in ("name", "type", "missing")} for column in table["columns"]]
    summary = identity | {"rows": table["rows"]}
    if as_json:
        details = {key: table[key] for key in ("warnings", "ambiguities", "summary")}
        show(summary | {"columns": columns} | details | {"preview": preview}, as_json=True)
        return
    detected = {name: repr(value) if name == "separator" else value for name, value in _detected(table).items()}
    show(summary | detected, as_json=False)
    print()
    show_table(["column", "type", "missing"], (list(column.values()) for column in columns))
    for warning in table["warnings"]:
        progress(f"Warning: {warning}")
    for each in table["ambiguities"]:
        progress(f'Column "{each["column"]}" can be read in more than one way:')
        for choice in each["choices"]:
            assumed = " (assumed)" if choice["notation"] == each["assumed"] else ""
            progress(
                f"  --notation {shlex.quote(each['column'] + '=' + choice['notation'])}  {choice['example']}{assumed}"
            )


def _detected(table: Json) -> Json:
    read_as = table["summary"].get("read_as", {})
    return {
        name: read_as[name]
        for name in ("encoding", "separator", "header_row", "sheet")
        if read_as.get(name) is not None
    }
