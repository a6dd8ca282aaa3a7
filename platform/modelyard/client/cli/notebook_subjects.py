"""The options of `notebook open` that name something to open in the notebook."""

import re
from typing import Annotated, Literal, NamedTuple

import typer

from modelyard.client import Client, ModelyardError

_PANEL = "Add a notebook file that loads"

Dataset = Annotated[str | None, typer.Option(metavar="NAME[@VERSION]", help="A dataset.", rich_help_panel=_PANEL)]
Pipeline = Annotated[str | None, typer.Option(metavar="NAME", help="A pipeline, as Python.", rich_help_panel=_PANEL)]
Run = Annotated[str | None, typer.Option(metavar="ID", help="A pipeline's run.", rich_help_panel=_PANEL)]
TrackedRun = Annotated[str | None, typer.Option(metavar="ID", help="An experiment's run.", rich_help_panel=_PANEL)]


class Subject(NamedTuple):
    kind: Literal["dataset", "pipeline", "run", "tracked_run"]
    name: str
    version: int | None = None

    def open_in(self, client: Client, notebook_id: str) -> str:
        return client.notebooks.open_in(notebook_id, self.kind, self.name, version=self.version)


def chosen(dataset: str | None, pipeline: str | None, run: str | None, tracked_run: str | None) -> Subject | None:
    versioned = re.fullmatch(r"(.+)@([0-9]{1,9})", dataset or "")
    subjects = [
        Subject("dataset", versioned[1], int(versioned[2])) if versioned else Subject("dataset", dataset or ""),
        Subject("pipeline", pipeline or ""),
        Subject("run", run or ""),
        Subject("tracked_run", tracked_run or ""),
    ]
    if len(given := [subject for subject in subjects if subject.name]) > 1:
        raise ModelyardError("Give only one of --dataset, --pipeline, --run and --tracked-run.")
    return given[0] if given else None
