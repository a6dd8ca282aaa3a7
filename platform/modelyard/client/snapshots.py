"""Getting a job's code to the site: from this machine, or from a git repository."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from importlib.util import decode_source
from pathlib import Path
from typing import Literal

from modelyard.client import payloads, uploads, waiting
from modelyard.client.api import Api, Json
from modelyard.client.errors import ModelyardError
from modelyard.client.resource import Result

Say = Callable[[str], None]

_LONGEST_TEXT = 2**22
_REMOTE = re.compile(r"[a-z][a-z0-9+]+://|[\w.-]+@[\w.-]+:", re.IGNORECASE)


@dataclass(frozen=True)
class Repository:
    """`ref` is a branch, a tag or a commit. `secret` names the project's secret with a token or USER:PASSWORD."""

    url: str
    ref: str | None = None
    secret: str | None = None


Source = str | os.PathLike[str] | Repository


class Snapshot(Result):
    id: str
    name: str
    state: Literal["fetching", "ready", "failed", "deleted"]
    file_count: int
    size: int
    repository: str
    ref: str
    commit: str
    dirty: bool | None
    created_at: datetime

    def __str__(self) -> str:
        files = f"{self.file_count:,} file{'s' * (self.file_count != 1)}"
        commit = self.commit and f"commit {self.commit[:10]}{' with changes' * bool(self.dirty)}"
        return ", ".join(filter(None, [self.name, files, commit, "deleted" * (self.state == "deleted")]))


def is_address(source: str) -> bool:
    return bool(_REMOTE.match(source))


def take(api: Api, home: str, source: Source, say: Say) -> Snapshot:
    """`say` is told what takes time, and what was left out."""
    if isinstance(source, str) and is_address(source):
        source = Repository(source)
    made = _fetch(api, home, source, say) if isinstance(source, Repository) else _upload(api, home, Path(source), say)
    return Snapshot.model_validate(made)


def _fetch(api: Api, home: str, repository: Repository, say: Say) -> Json:
    body = {"repository": repository.url, "ref": repository.ref or "", "secret": repository.secret}
    snapshot = api.post(f"{home}/snapshots/checkout", **body)
    checkout, said = snapshot["checkout_id"], ""
    for piece in waiting.read_log(api, checkout, follow=True):
        workload = {} if piece else waiting.read_workload(api, checkout)
        news = piece.strip() or (workload.get("reason") if workload.get("state") == "queued" else "")
        if news and news != said:
            say(said := news)
    snapshot = api.get(f"/snapshots/{snapshot['id']}")
    if snapshot["state"] != "ready":
        raise ModelyardError(f"{snapshot['name']} could not be fetched. {snapshot['reason']}")
    return snapshot


def _upload(api: Api, home: str, path: Path, say: Say) -> Json:
    from modelyard.client import code_files
    from modelyard.client.working_trees import WorkingTree

    whole = path.is_dir()
    if not whole:
        read_script(path)
    plan = api.post(f"{home}/snapshots/preview")
    limits = code_files.Limits(plan["most_files"], plan["most_bytes"])
    listing = code_files.of_folder(path, limits) if whole else code_files.of_script(path, limits)
    for warning in listing.warnings:
        say(warning)
    digests = [_digest(file.source) for file in listing.files]
    stored = set(api.post(f"{home}/snapshots/preview", digests=digests)["stored"])
    files = [
        {
            "path": file.path,
            "size": file.size,
            "executable": file.executable,
            "sha256": digest if digest in stored else None,
        }
        for file, digest in zip(listing.files, digests, strict=True)
    ]
    new = [file for file, digest in zip(listing.files, digests, strict=True) if digest not in stored]
    name = payloads.readable(path.resolve().name if whole else path.name).strip()[:100] or "code"

    def blocks() -> Iterator[bytes]:
        for file in new:
            yield from payloads.read(file.source, file.size)

    upload_id = None
    if size := sum(file.size for file in new):
        if size > 10 * 2**20:
            say(f"Uploading {size / 2**20:,.0f} MB")
        fingerprint = hashlib.sha256("".join(digests).encode()).hexdigest()
        upload_id = uploads.send(api, home, payloads.Payload(name, size, fingerprint, blocks), lambda sent: None)["id"]
    tree = WorkingTree.at(path if whole else path.parent)
    facts = tree.facts({file.path for file in listing.files}, whole=whole) if tree else {}
    return api.post(f"{home}/snapshots", name=name, files=files, upload_id=upload_id, **facts)


def read_script(path: Path) -> str:
    """Its text, or as much as shows that it is over the limit for a script that is sent as text."""
    try:
        with path.open("rb") as file:
            source = file.read(_LONGEST_TEXT) + file.readline(_LONGEST_TEXT)
    except OSError as error:
        raise ModelyardError(f"{path} cannot be read: {error.strerror}.") from error
    if not source.strip():
        raise ModelyardError(f"{path} is empty.")
    if path.suffix.lower() in (".ipynb", ".sh"):
        return source.decode(errors="replace")
    try:
        return decode_source(source)
    except (SyntaxError, ValueError, LookupError) as error:
        raise ModelyardError(f"{path} is not a Python script in UTF-8 or in an encoding that it declares.") from error


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ModelyardError(f"{path} cannot be read: {error.strerror}.") from error
