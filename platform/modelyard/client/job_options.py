"""The keywords that say what a job is given, and the body of the request that they make. Sweeps share them."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from modelyard.client import snapshots
from modelyard.client.api import Api, Json
from modelyard.client.errors import ModelyardError
from modelyard.client.hardware import HardwareOptions, to_fields

_MOUNT = re.compile(r"(?P<dataset>.+?)(?:@(?P<version>[0-9]+))?(?::(?P<path>[^:\s][^:]*))?", re.DOTALL)


class Mount(NamedTuple):
    """A dataset's version, by default the latest, at a path in the working folder, by default datasets/NAME."""

    dataset: str
    version: int | None = None
    path: str | None = None


class JobOptions(HardwareOptions, total=False):
    entry: str | None
    module: str | None
    variables: Mapping[str, object] | None
    secrets: Sequence[str] | Mapping[str, str] | None
    """Names of the project's secrets, or a secret's name for each variable."""
    datasets: Sequence[str | Mount] | None
    """Each text is NAME[@VERSION][:PATH]."""
    environment: str | None
    requirements: Sequence[str] | os.PathLike[str] | None
    """Lines, or the path of a requirements.txt."""
    keep: Sequence[str] | None
    shared: bool
    """Mount the project's shared folder at shared/."""


def job_body(
    api: Api,
    home: str,
    source: snapshots.Source,
    arguments: Sequence[object],
    options: JobOptions,
    say: snapshots.Say,
) -> Json:
    """Sends the code, and gives all of a `JobIn` but its name."""
    if isinstance(arguments, str):
        raise TypeError('The arguments are a list, such as ["--epochs", 3], and not one string.')
    for name in ("secrets", "datasets", "requirements", "keep"):
        if isinstance(options.get(name), str):
            raise TypeError(f"{name} is a list, and not one string.")
    own = JobOptions.__optional_keys__ - HardwareOptions.__optional_keys__
    body = to_fields({name: value for name, value in options.items() if name not in own})  # type: ignore[arg-type]
    if body.get("workers") == 1:
        # The site takes 1 for the default. A minimum says that a gang is meant, whose worker is given RANK.
        body.setdefault("min_workers", 1)
    secrets = options.get("secrets") or {}
    body |= {
        "arguments": [*map(str, arguments)],
        "entry": options.get("entry"),
        "module": options.get("module"),
        "variables": {name: str(value) for name, value in (options.get("variables") or {}).items()},
        "secrets": dict(secrets) if isinstance(secrets, Mapping) else {name: name for name in secrets},
        "datasets": [_mount(each)._asdict() for each in options.get("datasets") or ()],
        "environment": options.get("environment"),
        "requirements": _lines(options.get("requirements")),
        "shared": bool(options.get("shared")),
        "keep": list(options.get("keep") or ()),
    }
    if not isinstance(source, snapshots.Repository) and (path := Path(source)).is_fifo():
        return body | {"script": snapshots.read_script(path), "filename": path.name}
    snapshot = snapshots.take(api, home, source, say)
    if (
        not isinstance(source, snapshots.Repository)
        and Path(source).is_file()
        and not (body["entry"] or body["module"])
    ):
        body["entry"] = Path(source).name
    return body | {"snapshot_id": snapshot.id}


def _mount(given: str | Mount) -> Mount:
    if not isinstance(given, str):
        return Mount(*given)
    if (parts := _MOUNT.fullmatch(given)) is None:
        raise ModelyardError("A dataset is given as NAME, NAME@VERSION or NAME@VERSION:PATH.")
    return Mount(parts["dataset"], parts["version"] and int(parts["version"]), parts["path"])  # type: ignore[arg-type]


def _lines(requirements: Sequence[str] | os.PathLike[str] | None) -> list[str] | None:
    if not isinstance(requirements, os.PathLike):
        return None if requirements is None else list(requirements)
    try:
        content = Path(requirements).read_bytes()
    except OSError as error:
        raise ModelyardError(f"{requirements} cannot be read: {error.strerror}.") from error
    return content.decode("utf-16" if b"\0" in content else "utf-8-sig", errors="replace").splitlines()
