import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from modelyard.client import Client, ModelyardError
from modelyard.client.cli import read_options as flags
from modelyard.client.cli.meter import meter
from modelyard.client.cli.options import AsJson, Detach, Project, read_file
from modelyard.client.cli.output import show, show_table
from modelyard.client.connections import Connection, Mode

app = typer.Typer(help="Read from and write to PostgreSQL, MySQL and S3.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="CONNECTION", help="A connection's name or id.")]

_SECRET = "MODELYARD_CONNECTION_SECRET"


@app.command()
def add(
    name: str,
    kind: Annotated[Literal["postgresql", "mysql", "s3"], typer.Option()],
    host: str | None = None,
    port: int | None = None,
    database: str | None = None,
    username: str | None = None,
    tls: Literal["off", "prefer", "require", "verify"] | None = None,
    bucket: str | None = None,
    endpoint: Annotated[str | None, typer.Option(help="For a server other than Amazon's.")] = None,
    region: str | None = None,
    access_key: str | None = None,
    virtual_host: Annotated[bool, typer.Option("--virtual-host", help="Put the bucket before the host.")] = False,
    ca_certificate: Annotated[Path | None, typer.Option(help="A PEM file.")] = None,
    writable: Annotated[bool, typer.Option("--writable", help="Allow datasets to be written to it.")] = False,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Add a connection. Its secret comes from MODELYARD_CONNECTION_SECRET, standard input or a prompt."""
    given = {"host": host, "port": port, "database": database, "username": username, "tls": tls, "bucket": bucket}
    target = given | {"endpoint": endpoint, "region": region, "access_key": access_key, "virtual_host": virtual_host}
    if ca_certificate:
        target["ca_certificate"] = read_file(ca_certificate).decode(errors="replace")
    secret = "" if kind == "s3" and not access_key else _secret("Secret key" if kind == "s3" else "Password")
    with Client(project=project) as client:
        settings: dict[str, object] = {
            key: value for key, value in target.items() if value or (key, value) == ("port", 0)
        }
        added = client.connections.create(name, kind, secret=secret, writable=writable, **settings)
    show(_summary(added), as_json=as_json)


@app.command()
def update(
    connection: Name,
    name: str | None = None,
    host: str | None = None,
    port: int | None = None,
    database: str | None = None,
    username: str | None = None,
    tls: Literal["off", "prefer", "require", "verify"] | None = None,
    bucket: str | None = None,
    endpoint: str | None = None,
    region: str | None = None,
    access_key: str | None = None,
    virtual_host: bool | None = None,
    ca_certificate: Annotated[Path | None, typer.Option(help="A PEM file.")] = None,
    writable: Annotated[bool | None, typer.Option("--writable/--read-only")] = None,
    new_secret: Annotated[bool, typer.Option("--new-secret", help="Change the password or the secret key.")] = False,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Change what you name. A change of server or account asks for the secret again, as `add` does."""
    given = {"host": host, "port": port, "database": database, "username": username, "tls": tls, "bucket": bucket}
    target = given | {"endpoint": endpoint, "region": region, "access_key": access_key, "virtual_host": virtual_host}
    if ca_certificate:
        target["ca_certificate"] = read_file(ca_certificate).decode(errors="replace")
    with Client(project=project) as client:
        old, secret = client.connections.get(connection), None
        changes: dict[str, object] = {key: value for key, value in target.items() if value is not None}
        if (new := old.target | changes) != old.target or new_secret:
            is_store = new["kind"] == "s3"
            secret = "" if is_store and not new["access_key"] else _secret("Secret key" if is_store else "Password")
        changed = client.connections.update(old.id, name=name, secret=secret, writable=writable, **changes)
    show(_summary(changed), as_json=as_json)


@app.command("list")
def list_connections(project: Project = None, as_json: AsJson = False) -> None:
    """List a project's connections."""
    with Client(project=project) as client:
        _list(
            "connections",
            ["id", "name", "kind", "address", "writable"],
            list(map(_summary, client.connections.list())),
            as_json,
        )


@app.command()
def test(connection: Name, project: Project = None, as_json: AsJson = False) -> None:
    """Connect, and say what answered. Exits non-zero if nothing did."""
    with Client(project=project) as client:
        show({"server": client.connections.test(connection)}, as_json=as_json)


@app.command()
def browse(
    connection: Name,
    path: Annotated[str, typer.Argument(help="A folder of a bucket, with its last slash.")] = "",
    search: str = "",
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """List a database's tables, or a bucket's files."""
    with Client(project=project) as client:
        entries = [entry.model_dump() for entry in client.connections.browse(connection, path, search=search)]
    _list("entries", ["path", "type", "rows", "size"], entries, as_json)


@app.command("import")
def import_dataset(
    connection: Name,
    path: Annotated[str | None, typer.Argument(help="A table, a file, or a folder with its last slash.")] = None,
    query: Annotated[str | None, typer.Option(help="A SELECT, in place of a table.")] = None,
    name: Annotated[str | None, typer.Option(help="The dataset's. An existing one gets a new version.")] = None,
    if_changed: Annotated[bool, typer.Option("--if-changed", help="Add no version if the latest is equal.")] = False,
    encoding: flags.Encoding = None,
    separator: flags.Separator = None,
    header_row: flags.HeaderRow = None,
    sheet: flags.Sheet = None,
    missing: flags.Missing = None,
    types: flags.Types = None,
    notations: flags.Notations = None,
    others: flags.Others = None,
    project: Project = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Read a table, a query, a file or a folder into a dataset. The flags for how to read it are for files."""
    options = flags.gather(encoding, separator, header_row, sheet, missing, types, notations, others)
    with Client(project=project) as client:
        task = client.connections.begin_import(
            connection, path, query=query, name=name, if_changed=if_changed, **options
        )
        if detach:
            show({"import_id": task}, as_json=as_json)
            return
        with meter() as report:
            added = client.datasets.wait(task, progress=report)
    identity = {"id": added.dataset_id, "name": added.name, "version": added.number, "rows": added.rows}
    show(identity | {"warnings": added.warnings if as_json else " ".join(added.warnings)}, as_json=as_json)


@app.command()
def write(
    connection: Name,
    dataset: str,
    destination: Annotated[str, typer.Argument(help="A table, or a file's key.")],
    mode: Annotated[Mode, typer.Option()],
    key: Annotated[list[str] | None, typer.Option(help="For an upsert. Repeat it for several.")] = None,
    column: Annotated[list[str] | None, typer.Option(help="Only these. Repeat it for several.")] = None,
    version: Annotated[int | None, typer.Option(help="By default the latest.")] = None,
    project: Project = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Write a dataset to a connection, in one transaction."""
    with Client(project=project) as client:
        source = client.datasets.get(dataset, version)
        result = client.connections.write(
            connection, source, destination, mode=mode, keys=key or (), columns=column or (), wait=False
        )
        if not detach:
            with meter() as report:
                result = client.connections.wait(result.id, progress=report)
    show(result.model_dump(), as_json=as_json)


@app.command()
def remove(connection: Name, project: Project = None, as_json: AsJson = False) -> None:
    """Remove a connection. What was read through it stays."""
    with Client(project=project) as client:
        client.connections.delete(connection)
    show({"removed": connection}, as_json=as_json)


@app.command()
def hosts(
    allow: Annotated[list[str] | None, typer.Option(help="A name, *.domain or a network; :port may follow.")] = None,
    disallow: list[str] | None = None,
    as_json: AsJson = False,
) -> None:
    """List the hosts that connections may reach. A site admin can change them."""
    with Client() as client:
        for pattern in allow or ():
            client.connections.allow_host(pattern)
        for pattern in disallow or ():
            client.connections.disallow_host(pattern)
        _list("hosts", ["pattern"], [{"pattern": each} for each in client.connections.allowed_hosts()], as_json)


def _secret(prompt: str) -> str:
    """Never a flag, which other users of the machine could read."""
    if _SECRET in os.environ:
        return os.environ[_SECRET]
    if sys.stdin.isatty():
        return str(typer.prompt(prompt, default="", show_default=False, hide_input=True, err=True))
    if not (line := sys.stdin.readline()):
        raise ModelyardError(f"Give the {prompt.lower()} on standard input, or in {_SECRET}.")
    return line.rstrip("\r\n")


def _summary(connection: Connection) -> dict[str, object]:
    return connection.model_dump(exclude={"target"}) | {"kind": connection.target["kind"]}


def _list(noun: str, headings: list[str], items: list[dict[str, object]], as_json: bool) -> None:
    if as_json:
        show({noun: items}, as_json=True)
    else:
        show_table(headings, (["" if item[key] is None else item[key] for key in headings] for item in items))
