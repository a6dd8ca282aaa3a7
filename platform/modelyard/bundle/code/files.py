"""The bundle of a model of code. Its files may be large and many, so they are streamed, and never held in memory."""

import hashlib
import shutil
import uuid
import zipfile
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, Field

from modelyard.bundle import archive
from modelyard.bundle.code.model import CodeReference
from modelyard.bundle.manifest import BundledFile, BundleError, Manifest
from modelyard.bundle.names import REQUIREMENTS, is_inner_path
from modelyard.tables.wording import quote

FOLDER, INDEX, REFERENCE = "files", "files.json", "reference.json"
MAX_FILES = 10_000
_BLOCK = 2**20


class _Entry(BundledFile):
    sha256: str


class _Index(BaseModel):
    """Apart from the manifest, which the site sends with every list of models."""

    files: list[_Entry] = Field(max_length=MAX_FILES)


def write(
    path: Path,
    manifest: Manifest,
    reference: CodeReference,
    requirements: Sequence[str],
    folder: Path,
    names: list[str],
) -> None:
    """Writes the whole file or none of it. Equal models give equal bytes."""
    entries = [_Entry(path=name, size=(folder / name).stat().st_size, sha256=_digest(folder / name)) for name in names]
    members = {REFERENCE: reference.model_dump_json().encode(), INDEX: _Index(files=entries).model_dump_json().encode()}
    if requirements:
        members[REQUIREMENTS] = "".join(f"{line}\n" for line in requirements).encode()
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        archive.write_members(partial, manifest.model_copy(update={"checksums": archive.checksums(members)}), members)
        with zipfile.ZipFile(partial, "a") as bundle:
            for entry in entries:
                info = zipfile.ZipInfo(f"{FOLDER}/{entry.path}")
                info.external_attr, info.file_size = 0o644 << 16, entry.size
                with (folder / entry.path).open("rb") as file, bundle.open(info, "w") as member:
                    shutil.copyfileobj(file, member, _BLOCK)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def extract(path: Path, folder: Path) -> tuple[Manifest, CodeReference, list[str]]:
    """Writes the model's files under `folder`, each checked against its checksum, and gives their names."""
    manifest, members = archive.read_members(path, [REFERENCE, INDEX])
    entries = archive.parse(_Index, members[INDEX], INDEX).files
    if sum(entry.size for entry in entries) > archive.MAX_WEIGHTS_BYTES:
        raise BundleError("The bundle's files have more than 2 GB, which is the most.")
    for entry, member in zip(entries, archive.streams(path, [f"{FOLDER}/{one.path}" for one in entries]), strict=True):
        if not is_inner_path(entry.path):
            raise BundleError(f"The bundle's file {quote(entry.path)} lies outside its folder.")
        digest, left = hashlib.sha256(), entry.size
        try:
            (folder / entry.path).parent.mkdir(parents=True, exist_ok=True)
            with (folder / entry.path).open("xb") as file:
                for block in member:
                    if (left := left - len(block)) < 0:
                        break
                    digest.update(block)
                    file.write(block)
        except OSError as error:
            raise BundleError(f"The bundle's file {quote(entry.path)} cannot be written: {error.strerror}.") from error
        if left or digest.hexdigest() != entry.sha256:
            raise BundleError(f"The bundle is damaged: {quote(entry.path)} does not match its checksum.")
    names = [entry.path for entry in entries]
    if not manifest.code or manifest.code.entry not in names:
        raise BundleError("The file is not a complete model bundle: it lacks its predict.py.")
    return manifest, archive.parse(CodeReference, members[REFERENCE], REFERENCE), names


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
