import codecs
import json
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from modelyard.client import Client, ModelyardError
from modelyard.client.cli.options import AsJson, Detach, Project, read_file
from modelyard.client.cli.output import plain, show, show_table
from modelyard.client.cli.watching import watch
from modelyard.client.environments import Environment

app = typer.Typer(help="Keep the lists of packages that jobs and models run with.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="ENVIRONMENT", help="An environment's name or id, or a preset.")]
File = Annotated[Path | None, typer.Option("--requirements", "-r", help="A requirements.txt.")]


@app.command()
def create(
    name: str,
    packages: Annotated[list[str] | None, typer.Argument(help="Requirements, such as 'numpy>=2'.")] = None,
    file: File = None,
    base: Annotated[str | None, typer.Option("--from", help="An environment or a preset to start from.")] = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Add an environment. It is built when it is first used."""
    # The file's lines come first, so that an error has their numbers.
    lines = [*(_read(file) if file else []), *(packages or [])]
    with Client(project=project) as client:
        inherited = _without(client.environments.get(base).requirements, lines) if base else []
        _show(client.environments.create(name, [*lines, *inherited]), as_json)


@app.command()
def update(
    environment: Name,
    add: Annotated[list[str] | None, typer.Option(help="A requirement, in place of any for its package.")] = None,
    remove: Annotated[list[str] | None, typer.Option(help="A package's name.")] = None,
    file: File = None,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Change an environment. A file replaces all of its requirements. Earlier jobs and models keep their versions."""
    add, remove = add or [], remove or []
    with Client(project=project) as client:
        old = client.environments.get(environment)
        lines = _read(file) if file else old.requirements
        if absent := _without(remove, lines):
            raise ModelyardError(f'"{old.name}" has no requirement for {absent[0]}.')
        lines = [*_without(lines, [*add, *remove]), *add]
        _show(client.environments.update(old.id, name=name, requirements=lines), as_json)


@app.command("list")
def list_environments(project: Project = None, as_json: AsJson = False) -> None:
    """List a project's environments, and the presets."""
    with Client(project=project) as client:
        found = client.environments.list()
    if as_json:
        print(json.dumps({"environments": [_summary(each) for each in found]}))
    else:
        rows = [(each.name, "preset" * each.preset, each.state, ", ".join(each.requirements)) for each in found]
        show_table(["name", "", "state", "requirements"], rows)


@app.command("show")
def show_environment(environment: Name, project: Project = None, as_json: AsJson = False) -> None:
    """Show an environment's requirements, and why its last build failed if it did."""
    with Client(project=project) as client:
        _show(client.environments.get(environment), as_json)


@app.command()
def versions(environment: Name, project: Project = None, as_json: AsJson = False) -> None:
    """Print the locked versions, as a requirements.txt."""
    with Client(project=project) as client:
        found = client.environments.get(environment)
    if found.versions is None:
        raise ModelyardError(f'"{found.name}" has no locked versions yet. `modelyard env build` locks them.')
    print(json.dumps({"versions": found.versions}) if as_json else plain("\n".join(found.versions)))


@app.command()
def build(
    environment: Name,
    upgrade: Annotated[bool, typer.Option("--upgrade", help="Move to the newest versions that are allowed.")] = False,
    detach: Detach = False,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Build an environment now, and lock its versions."""
    with Client(project=project) as client:
        workload_id = client.environments.begin_build(environment, upgrade=upgrade)
        if not detach and (ended := watch(client, workload_id)).state != "succeeded":
            raise ModelyardError(ended.reason)
        _show(client.environments.get(environment), as_json, build=workload_id)


@app.command()
def delete(environment: Name, project: Project = None, as_json: AsJson = False) -> None:
    """Delete an environment. Jobs and models that were made with it still run."""
    with Client(project=project) as client:
        found = client.environments.get(environment)
        client.environments.delete(found.id)
    show({"id": found.id, "name": found.name, "deleted": True}, as_json=as_json)


def _read(file: Path) -> list[str]:
    content = read_file(file)
    # PowerShell writes the output of `pip freeze >` in UTF-16.
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if wide else "utf-8-sig", errors="replace").splitlines()


def _without(lines: list[str], others: list[str]) -> list[str]:
    """The lines that are for none of the others' packages."""
    names = set(map(_package, others)) - {""}
    return [line for line in lines if _package(line) not in names]


def _package(line: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", line.strip())[0]).lower()


def _summary(environment: Environment) -> dict[str, Any]:
    lock = environment.lock
    facts = environment.model_dump(exclude={"lock"}) | {"versions": environment.versions}
    return facts | {"python": lock.python if lock else "", "problem": lock.problem if lock else ""}


def _show(environment: Environment, as_json: bool, **more: str) -> None:
    facts = _summary(environment) | more
    if not as_json:
        facts["requirements"] = ", ".join(environment.requirements)
        facts["versions"] = environment.versions and f"{len(environment.versions)} locked"
        facts["preset"] = "yes" if environment.preset else None
    show({name: value for name, value in facts.items() if as_json or value}, as_json=as_json)
