"""A model's file on this machine, and what is said about it."""

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modelyard.client.api import Json
from modelyard.client.errors import ModelyardError
from modelyard.client.payloads import Payload, payload_of, tar_of

if TYPE_CHECKING:
    from modelyard.bundle.importing import Imported


def model_payload(path: Path) -> Payload:
    """The file, together with the weights that ONNX exporters write beside it under the same name."""
    from modelyard.bundle.importing import refusals

    if path.is_dir():
        raise ModelyardError(str(refusals.of_folder(path)))
    beside = [path.with_name(name) for name in (f"{path.name}.data", f"{path.name}_data", f"{path.stem}.data")]
    # A link among downloaded files could lead to any file of the user's. A cache of models is all links.
    weights = [one for one in beside if one.is_file() and (path.is_symlink() or not one.is_symlink())]
    if path.suffix.lower() == ".onnx" and weights:
        return tar_of(path.name, [(one.name, one, {}) for one in (path, *weights)])
    return payload_of(path)


def checked_options(options: dict[str, Any]) -> Json:
    """As the API takes them. A mistake shows here, before a large file is sent."""
    from modelyard.bundle import BundleError
    from modelyard.bundle.importing import parse_options
    from modelyard.bundle.importing.texts import read_names

    given = {name: value for name, value in options.items() if value is not None and value is not False}
    try:
        for name in given.keys() & {"classes", "columns"}:
            names = given[name]
            given[name] = read_names(Path(names)) if isinstance(names, str | os.PathLike) else list(map(str, names))
        given |= {"image": {}} if given.get("image") is True else {}
        return parse_options(given).model_dump(mode="json", exclude_defaults=True)
    except BundleError as error:
        raise ModelyardError(str(error)) from error


def read_here(path: Path, options: dict[str, Any]) -> "Imported":
    """What a site would make of the file. It runs the model in this process."""
    from modelyard.bundle import BundleError
    from modelyard.bundle.importing import import_model, parse_options

    checked, payload = parse_options(checked_options(options)), model_payload(path)
    with tempfile.TemporaryDirectory(prefix="modelyard-") as folder:
        if payload.filename != path.name or not path.is_file():
            with (path := Path(folder) / "model").open("wb") as copy:
                copy.writelines(payload.blocks())
        try:
            return import_model(path, checked, filename=payload.filename)
        except BundleError as error:
            raise ModelyardError(str(error)) from error
