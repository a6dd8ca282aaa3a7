"""The zip file around a bundle. Members are read by name, and within limits."""

import hashlib
import json
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from modelyard.bundle.manifest import FORMAT, BundleError, Manifest
from modelyard.tables.wording import quote

MANIFEST = "manifest.json"
MAX_JSON_BYTES = 64 * 2**20
MAX_WEIGHTS_BYTES = 2 * 2**30

Model = TypeVar("Model", bound=BaseModel)


def read_manifest(path: Path) -> Manifest:
    """A bundle's manifest, without reading or compiling the rest."""
    with _opened(path) as archive:
        return _manifest(archive)


def read_members(path: Path, names: list[str]) -> tuple[Manifest, dict[str, bytes]]:
    with _opened(path) as archive:
        manifest = _manifest(archive)
        members = {name: _member(archive, name) for name in names}
    for name, digest in checksums(members).items():
        if manifest.checksums.get(name) != digest:
            raise BundleError(f"The bundle is damaged: {name} does not match its checksum.")
    return manifest, members


def streams(path: Path, names: list[str]) -> Iterator[Iterator[bytes]]:
    """The blocks of each member in turn, for those too large to hold. The caller checks them."""

    def blocks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
        with _explained(path), archive.open(_info(archive, name)) as stream:
            while block := stream.read(2**20):
                yield block

    with _opened(path) as archive:
        for name in names:
            yield blocks(archive, name)


def write_members(path: Path, manifest: Manifest, members: Mapping[str, bytes]) -> None:
    """Write the whole file or none of it. Equal bundles give equal bytes."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with zipfile.ZipFile(partial, "w") as archive:
            for name, data in {MANIFEST: manifest.model_dump_json(indent=2).encode(), **members}.items():
                compression = zipfile.ZIP_STORED if name.endswith((".safetensors", ".onnx")) else zipfile.ZIP_DEFLATED
                info = zipfile.ZipInfo(name)
                info.external_attr = 0o644 << 16
                # Trees are megabytes of digits, on which more effort is slow and gains little.
                archive.writestr(info, data, compression, None if name.endswith(".json") else 1)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def checksums(members: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(data).hexdigest() for name, data in members.items()}


def parse(model: type[Model], data: bytes, name: str) -> Model:
    try:
        return model.model_validate_json(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = f" at {quote('.'.join(map(str, first['loc'])))}" if first["loc"] else ""
        raise BundleError(f"The bundle's {name} is invalid{place}: {quote(first['msg'], 200)}.") from error


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    with _explained(path), zipfile.ZipFile(path) as archive:
        yield archive


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except BundleError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise BundleError(f"Cannot read the bundle {quote(Path(path).name)}: {error.strerror}.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise BundleError("The file is not a model bundle, or it is damaged or incomplete.") from error


def _info(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    if name not in archive.NameToInfo:
        raise BundleError(f"The file is not a complete model bundle: it has no {name}.")
    info = archive.getinfo(name)
    # Python bounds the output of these two methods only.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise BundleError(f"The bundle's {name} is compressed by a method other than deflate.")
    return info


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    info = _info(archive, name)
    limit = MAX_JSON_BYTES if name.endswith(".json") else MAX_WEIGHTS_BYTES
    if info.file_size > limit:
        raise BundleError(f"The bundle's {name} is larger than {limit // 2**20:,} MB.")
    with archive.open(info) as stream:
        return stream.read(info.file_size)


def _manifest(archive: zipfile.ZipFile) -> Manifest:
    data = _member(archive, MANIFEST)
    # The version comes first: a later format may fail validation for reasons that would only mislead.
    try:
        version = json.loads(data)["format"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise BundleError(f"The file is not a model bundle: its {MANIFEST} names no format.") from error
    if type(version) is not int or not 1 <= version <= FORMAT:
        raise BundleError(
            f"The bundle is in format {quote(str(version))}, and this version reads up to format {FORMAT}. "
            "Upgrade Modelyard."
        )
    return parse(Manifest, data, MANIFEST)
