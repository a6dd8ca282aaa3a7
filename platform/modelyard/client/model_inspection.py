"""Trying a model's files on this machine, as an import would."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from modelyard.client.api import Json
from modelyard.client.errors import ModelyardError
from modelyard.client.model_files import checked_options, code_payload, model_payload


def read_here(
    path: Path, options: dict[str, Any], save: Path | None, *, predict: Path | None = None, run_code: bool = False
) -> Json:
    """Describes what a site would make of the files, by running the model on this machine."""
    from modelyard.bundle import BundleError
    from modelyard.bundle.importing import import_model, packages, parse_options, results
    from modelyard.bundle.importing.code_files import import_code

    packed = code_payload(path, predict, options.get("entry"))
    checked = parse_options(checked_options(options | ({"entry": packed.entry} if packed else {})))
    payload = packed.payload if packed else model_payload(path)
    with tempfile.TemporaryDirectory(prefix="modelyard-") as folder:
        if payload.filename != path.name or not path.is_file():
            with (path := Path(folder) / "model").open("wb") as copy:
                copy.writelines(payload.blocks())
        try:
            if not (package := packages.survey(path, payload.filename, checked.entry)):
                imported = import_model(path, checked, filename=payload.filename)
                _save(imported.bundle.save, save)
                return imported.summary()
            if not run_code:
                raise ModelyardError(
                    "This model is code, which no sandbox confines here. If you trust it, add --run-code."
                )
            bundle, requirements = Path(folder) / "bundle.zip", package.requirements.splitlines()
            # Standard output is for the summary, and not for what the code prints.
            with _output_to_standard_error():
                made = import_code(path, payload.filename, package, checked, requirements, bundle)
            _save(lambda destination: shutil.copyfile(bundle, destination), save)
            return results.summary_of(made.manifest, "python", made.reference.outputs, made.warnings)
        except BundleError as error:
            raise ModelyardError(str(error)) from error


def _save(write: Callable[[Path], object], destination: Path | None) -> None:
    try:
        if destination:
            write(destination)
    except OSError as error:
        raise ModelyardError(f"{destination} cannot be written: {error.strerror}.") from error


@contextmanager
def _output_to_standard_error() -> Iterator[None]:
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)
