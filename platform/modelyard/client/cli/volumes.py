"""`modelyard shared`, and the same for a notebook's home."""

from pathlib import Path
from typing import Annotated

import typer

from modelyard.client import Client
from modelyard.client.cli import output
from modelyard.client.cli.options import AsJson, Project
from modelyard.client.cli.watching import local_time
from modelyard.client.volumes import Entry, Folder

app = typer.Typer(help="The folder that a project's notebooks share, and that jobs can mount.", no_args_is_help=True)

Notebook = Annotated[str, typer.Argument(help="A notebook's name or id.")]
Within = Annotated[str, typer.Argument(metavar="[PATH]", help="By default the whole folder.", show_default=False)]
Search = Annotated[
    str, typer.Option(metavar="TEXT", help="Part of a name, here or in a folder below.", show_default=False)
]
Hidden = Annotated[bool, typer.Option("--all", "-a", help="Include names that start with a dot.")]
To = Annotated[Path | None, typer.Option(metavar="PATH", help="By default its own name. NAME.zip packs a folder.")]


@app.command("files")
def shared_files(
    path: Within = "", search: Search = "", hidden: Hidden = False, project: Project = None, as_json: AsJson = False
) -> None:
    """List what is in the shared folder."""
    _show(Client(project=project).shared, path, search, hidden, as_json)


@app.command("download")
def shared_download(path: Within = "", to: To = None, project: Project = None, as_json: AsJson = False) -> None:
    """Download a file or a folder from the shared folder."""
    output.show({"saved": str(Client(project=project).shared.download(path, to))}, as_json=as_json)


@app.command()
def clear(
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Delete all that is in the shared folder, for good."""
    client = Client(project=project)
    if not yes:
        typer.confirm(output.plain(f'Delete every shared file of "{client.project.name}"?'), abort=True, err=True)
    client.shared.clear()
    output.show({"cleared": client.project.name}, as_json=as_json)


def home_files(
    notebook: Notebook,
    path: Within = "",
    search: Search = "",
    hidden: Hidden = False,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """List what is in a notebook's home folder, whether it is running or not."""
    _show(Client(project=project).home(notebook), path, search, hidden, as_json)


def home_download(
    notebook: Notebook, path: Within = "", to: To = None, project: Project = None, as_json: AsJson = False
) -> None:
    """Download a file or a folder from a notebook's home folder."""
    output.show({"saved": str(Client(project=project).home(notebook).download(path, to))}, as_json=as_json)


def _show(folder: Folder, path: str, search: str, hidden: bool, as_json: bool) -> None:
    entries = folder.list(path, search=search, hidden=hidden)
    if as_json:
        files = [entry.model_dump(mode="json") for entry in entries]
        output.show({"files": files} | folder.place().model_dump(mode="json"), as_json=True)
    elif entries:
        output.show_table(["path", "bytes", "changed"], map(_row, entries))
    else:
        output.progress("No name there holds that text." if search else "This folder is empty.")


def _row(entry: Entry) -> list[str]:
    ending = {"folder": "/", "link": f" -> {entry.target}"}.get(entry.type, "")
    size = "" if entry.size is None else f"{entry.size:,}"
    return [entry.path + ending, size, local_time(entry.modified_at) if entry.modified_at else ""]
