"""`modelyard predict`: an endpoint's answers for a file."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from modelyard.client.calls import PATIENCE
from modelyard.client.cli import read_options as flags
from modelyard.client.cli.column_options import Inputs, inputs_of
from modelyard.client.cli.options import Project, connect, read_file
from modelyard.client.cli.output import progress
from modelyard.client.errors import ModelyardError


def predict(
    endpoint: Annotated[str, typer.Argument(help="An endpoint's name or id.")],
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="A table in any format; or images, and folders of them."),
    ],
    encoding: flags.Encoding = None,
    separator: flags.Separator = None,
    header_row: flags.HeaderRow = None,
    sheet: flags.Sheet = None,
    missing: flags.Missing = None,
    notations: flags.Notations = None,
    inputs: Inputs = None,
    patience: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="How long to wait while the endpoint is overloaded.")
    ] = PATIENCE,
    project: Project = None,
) -> None:
    """Print an endpoint's predictions as CSV, one row for each row of the file, or for each image."""
    from pydantic import ValidationError

    from modelyard import tables
    from modelyard.client.predictions import FileScorer, images_at, is_image

    try:
        options = tables.ReadOptions(
            **flags.gather(encoding, separator, header_row, sheet, missing, None, notations, None)
        )
    except ValidationError as error:
        raise ModelyardError(error.errors()[0]["msg"].removeprefix("Value error, ")) from error
    warnings: list[str] = []
    api, file = connect(), files[0]
    found = api.find(f"/projects/{api.project(project)['id']}/endpoints", "endpoint", endpoint)
    scorer = FileScorer(api, found["id"], patience)
    # A pipe can be read only once, and is taken for a table.
    if len(files) > 1 or file.is_dir() or (file.is_file() and is_image(file)):
        if not scorer.takes_an_image:
            raise ModelyardError(f"{found['name']} takes one table, and not images, a folder or several files.")
        predictions = scorer.images(images_at(files))
    else:
        try:
            predictions = scorer.table(read_file(file), options, inputs_of(inputs), warnings)
        except tables.TableError as error:
            raise ModelyardError(f"{file.name}: {error}") from error
    for warning in warnings:
        progress(f"Warning: {warning}")
    sys.stdout.buffer.write(tables.write_csv(predictions).encode())
