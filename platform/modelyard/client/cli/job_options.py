"""The options that say what a job runs and what it is given. `job submit` and `sweep start` share them."""

import os
from pathlib import Path
from typing import Annotated

import typer

from modelyard.client import snapshots
from modelyard.client.job_options import JobOptions

_CODE, _INPUTS = "Code", "Inputs"

Source = Annotated[
    str, typer.Argument(metavar="SOURCE", help="A script, a notebook, a folder, or the address of a git repository.")
]
Arguments = Annotated[list[str] | None, typer.Argument(metavar="[-- ARGS]", help="The script's own.")]
Entry = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Which file of a folder or a repository to run.", rich_help_panel=_CODE),
]
Module = Annotated[
    str | None, typer.Option("--module", "-m", help="Run this module, as `python -m` does.", rich_help_panel=_CODE)
]
Ref = Annotated[str | None, typer.Option(help="A repository's branch, tag or commit.", rich_help_panel=_CODE)]
GitSecret = Annotated[
    str | None,
    typer.Option(metavar="SECRET", help="It holds the repository's token, or USER:PASSWORD.", rich_help_panel=_CODE),
]
Environment = Annotated[
    str | None, typer.Option(metavar="NAME", help="An environment or a preset.", rich_help_panel=_CODE)
]
Requirements = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Packages to install; by default the code's requirements.txt.", rich_help_panel=_CODE
    ),
]
NoRequirements = Annotated[
    bool,
    typer.Option("--no-requirements", help="Use the node's own Python, and install nothing.", rich_help_panel=_CODE),
]
Variables = Annotated[
    list[str] | None,
    typer.Option("--var", metavar="NAME[=VALUE]", help="Without a value, this shell's.", rich_help_panel=_INPUTS),
]
Secrets = Annotated[
    list[str] | None,
    typer.Option("--secret", metavar="[VARIABLE=]NAME", help="A secret of the project.", rich_help_panel=_INPUTS),
]
Datasets = Annotated[
    list[str] | None,
    typer.Option(
        "--dataset",
        metavar="NAME[@VERSION][:PATH]",
        help="Read-only, by default at datasets/NAME.",
        rich_help_panel=_INPUTS,
    ),
]
Shared = Annotated[
    bool, typer.Option("--shared", help="Mount the project's shared folder at shared/.", rich_help_panel=_INPUTS)
]
Keep = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PATTERN", help="Which files written beside the code are kept; by default all.", rich_help_panel=_INPUTS
    ),
]


def source_of(source: str, ref: str | None, git_secret: str | None) -> snapshots.Source:
    if snapshots.is_address(source):
        return snapshots.Repository(source, ref, git_secret)
    if ref or git_secret:
        raise typer.BadParameter("--ref and --git-secret go with a repository's https:// address, and not with a path.")
    return Path(source)


def options_of(
    *,
    entry: str | None,
    module: str | None,
    environment: str | None,
    requirements: Path | None,
    no_requirements: bool,
    variables: list[str] | None,
    secrets: list[str] | None,
    datasets: list[str] | None,
    shared: bool,
    keep: list[str] | None,
) -> JobOptions:
    if no_requirements and requirements:
        raise typer.BadParameter("give either --requirements or --no-requirements.")
    return {
        "entry": entry,
        "module": module,
        "environment": environment,
        "requirements": [] if no_requirements else requirements,
        "variables": dict(map(_variable, variables or ())),
        "secrets": secrets_of(secrets or []),
        "datasets": datasets,
        "shared": shared,
        "keep": keep,
    }


def secrets_of(written: list[str]) -> dict[str, str]:
    return {each.partition("=")[0]: each.rpartition("=")[2] for each in written}


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals and name not in os.environ:
        raise typer.BadParameter(f"{name} is not set in this shell. Write {name}=VALUE.", param_hint="--var")
    return name, value if equals else os.environ[name]
