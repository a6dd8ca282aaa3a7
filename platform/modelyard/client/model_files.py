"""A model's file on this machine, and what is said about it."""

import os
import tokenize
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from modelyard.bundle.names import ENTRY, EXAMPLE_FILES, REQUIREMENTS, is_litter
from modelyard.client.api import Json
from modelyard.client.errors import ModelyardError
from modelyard.client.payloads import Payload, payload_of, readable, tar_of

_BESIDE_A_PREDICT = (REQUIREMENTS, *EXAMPLE_FILES)


class CodePayload(NamedTuple):
    payload: Payload
    entry: str


def code_payload(path: Path, predict: Path | None, entry: str | None) -> CodePayload | None:
    """A model's files as one archive, if they come with code. A `predict` from elsewhere brings what lies beside it."""
    if predict and entry:
        raise ModelyardError("Name the file with `load` and `predict` once: as one of yours, or as one of the model's.")
    if not predict and not (path.is_dir() and (entry or (path / ENTRY).is_file())):
        return None
    members = dict(_files_in(path)) if path.is_dir() else {path.name: path}
    if predict:
        read_source(predict)
        entry = next((name for name, file in members.items() if file.resolve() == predict.resolve()), None)
        if entry is None:
            beside = {name: file for name in _BESIDE_A_PREDICT if (file := predict.with_name(name)).is_file()}
            members = beside | members | {ENTRY: predict}
    payload = tar_of(readable(path.resolve().name), [(name, members[name], {}) for name in sorted(members)])
    return CodePayload(payload, entry or ENTRY)


def _files_in(folder: Path) -> Iterator[tuple[str, Path]]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [one for one in folders if not is_litter(one) and not Path(parent, one, "pyvenv.cfg").exists()]
        for path in (Path(parent, name) for name in (*folders, *names) if not is_litter(name)):
            # A link among downloaded files could lead to any file of the user's.
            if path.is_symlink() and (path.is_dir() or not path.resolve().is_relative_to(folder.resolve())):
                raise ModelyardError(
                    f"{path} is a link to something else. Copy the folder with `cp -rL`, and use that."
                )
            if path.is_file():
                yield path.relative_to(folder).as_posix(), path


def model_payload(path: Path) -> Payload:
    """The file, together with the weights that ONNX exporters write beside it under the same name."""
    if path.is_dir():
        from modelyard.bundle.importing import refusals

        raise ModelyardError(str(refusals.of_folder(path)))
    beside = [path.with_name(name) for name in (f"{path.name}.data", f"{path.name}_data", f"{path.stem}.data")]
    # A link among downloaded files could lead to any file of the user's. A cache of models is all links.
    weights = [one for one in beside if one.is_file() and (path.is_symlink() or not one.is_symlink())]
    if path.suffix.lower() == ".onnx" and weights:
        return tar_of(path.name, [(one.name, one, {}) for one in (path, *weights)])
    return payload_of(path)


def checked_options(options: dict[str, Any]) -> Json:
    """As the API takes them. A mistake shows here, before a large file is sent."""
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    given |= {"image": {}} if given.get("image") is True else {}
    lists = given.keys() & {"classes", "columns"}
    files = {name for name in lists if isinstance(given[name], str | os.PathLike)}
    given |= {name: [*map(str, given[name])] for name in lists - files}
    try:
        from modelyard.bundle import BundleError
        from modelyard.bundle.importing import parse_options
        from modelyard.bundle.importing.texts import read_names
    except ImportError as error:
        # An environment need not have the libraries that read models. The site checks the options again.
        if files:
            raise ModelyardError(f"Reading a file of names needs {error.name}. Install it, or give a list.") from error
        return given
    try:
        given |= {name: read_names(Path(given[name])) for name in files}
        return parse_options(given).model_dump(mode="json", exclude_defaults=True)
    except BundleError as error:
        raise ModelyardError(str(error)) from error


def read_source(path: Path) -> str:
    try:
        with tokenize.open(path) as file:
            return file.read()
    except OSError as error:
        raise ModelyardError(f"{path} cannot be read: {error.strerror}.") from error
    except (SyntaxError, UnicodeError) as error:
        raise ModelyardError(f"{path} is not Python source: {error}.") from error
