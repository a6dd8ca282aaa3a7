"""Telling what a file is, by its content, and unpacking it. No member of an archive is written under its own name."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import ValidationError

from modelyard.bundle import archive
from modelyard.bundle.importing import refusals, tensor_files, tree_files
from modelyard.bundle.importing.options import ImportOptions
from modelyard.bundle.importing.results import Imported
from modelyard.bundle.keel_program import PROGRAM, WEIGHTS
from modelyard.bundle.manifest import BundleError, Manifest
from modelyard.bundle.model import Bundle
from modelyard.tables import Limits, TableError
from modelyard.tables.formats.archive import Archive
from modelyard.tables.formats.content import DAMAGE, HARMLESS_BYTES, Content
from modelyard.tables.wording import quote, quote_all, size

MAX_BYTES = archive.MAX_WEIGHTS_BYTES - 1
# The site keeps a copy of the manifest in its database, and sends it with every list of models.
MAX_MANIFEST_BYTES = 8 * 2**20
_EXPANSION = 100
_LAYERS = 3
_STREAMS: dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}

Members = Mapping[str, Callable[[], bytes]]


def import_model(path: Path, options: ImportOptions | None = None, *, filename: str = "") -> Imported:
    """A bundle that has reproduced its reference outputs on this machine. Raises BundleError."""
    try:
        if path.is_dir():
            raise refusals.of_folder(path)
        if path.stat().st_size > MAX_BYTES:
            raise BundleError(f"The file has {size(path.stat().st_size)}, and a model may have 2 GB.")
        data = path.read_bytes()
    except OSError as error:
        raise BundleError(f"Cannot read {quote(path.name)}: {error.strerror}.") from error
    room = min(MAX_BYTES, max(HARMLESS_BYTES, len(data) * _EXPANSION))
    with explained():
        imported = _read(data, filename or path.name, options or ImportOptions(), room, _LAYERS, {})
    imported.bundle.verify()
    check_storable(imported.bundle.manifest)
    return imported


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except TableError as error:
        raise BundleError(str(error)) from error
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "signature"
        raise BundleError(f"A bundle cannot hold this model's {place}: {quote(first['msg'], 200)}.") from error


def check_storable(manifest: Manifest) -> None:
    described = manifest.model_dump_json()
    if len(described) > MAX_MANIFEST_BYTES:
        raise BundleError(f"The model's inputs, categories and classes take more than {size(MAX_MANIFEST_BYTES)}.")
    if re.search(r"(?<!\\)(\\\\)*\\u0000", described):
        raise BundleError("One of the model's names holds a NUL character. Rename it.")


def _read(data: bytes, name: str, options: ImportOptions, room: int, layers: int, beside: Members) -> Imported:
    if not data:
        raise BundleError("The file is empty.")
    if layers < 0:
        raise BundleError("The model is packed in too many archives. Unpack it, and import the file itself.")
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _among(_zipped(data, room), options, room, layers)
    if data[257:262] == b"ustar":
        return _among(_tarred(data), options, room, layers)
    for mark, opener in _STREAMS.items():
        if data.startswith(mark):
            return _read(_inflated(opener, data, room), PurePosixPath(name).stem, options, room, layers - 1, beside)
    if tree_files.is_lightgbm(data):
        return tree_files.import_trees(data, options)
    if refusal := refusals.by_content(data[:200], name):
        raise refusal
    # An ONNX model begins with its IR version, but so do other protocol buffers.
    named = refusals.by_names([name])
    if data.startswith(b"\x08") or name.lower().endswith(".onnx"):
        from modelyard.bundle.importing import onnx_files

        if not named or onnx_files.is_onnx(data):
            return onnx_files.import_onnx(data, options, beside)
    raise named or BundleError(f"The file is not a model of a known kind. {refusals.TAKEN}")


def _among(members: Members, options: ImportOptions, room: int, layers: int) -> Imported:
    """The one model among an archive's files, in whichever folder."""
    names = [name for name in members if not any(part.startswith((".", "__MACOSX")) for part in name.split("/"))]

    def beside(name: str) -> Members:
        folder = name[: name.rfind("/") + 1]
        return {other.removeprefix(folder): members[other] for other in names if other.startswith(folder)}

    for name in sorted(names, key=len):
        if PurePosixPath(name).name == archive.MANIFEST and "reference.json" in (own := beside(name)):
            return _bundle(own, options)
    models = [name for name in names if name.lower().endswith(".onnx") or PurePosixPath(name).name == PROGRAM]
    if not models and any(PurePosixPath(name).name == archive.MANIFEST for name in names):
        raise BundleError("The file is not a complete model bundle: it has no reference.json.")
    models = models or [name for name in names if name.lower().endswith((".keel", ".zip"))]
    if not models and (refusal := refusals.by_names(names)):
        raise refusal
    models = models or (names if len(names) == 1 else [one for one in names if tree_files.is_lightgbm(members[one]())])
    if len(models) != 1:
        found = f"several models: {quote_all(models)}. Import one of them" if models else f"no model. {refusals.TAKEN}"
        raise BundleError(f"The archive holds {found.rstrip('.')}.")
    own = beside(models[0])
    if PurePosixPath(models[0]).name == PROGRAM:
        if WEIGHTS not in own:
            raise BundleError(f"The keel export is not complete: it has no {WEIGHTS}.")
        return tensor_files.import_keel(own[PROGRAM](), own[WEIGHTS](), options)
    return _read(members[models[0]](), models[0], options, room, layers - 1, own)


def _bundle(members: Members, options: ImportOptions) -> Imported:
    options.refuse("a bundle, which has its own preprocessing and classes")
    with tempfile.TemporaryDirectory(prefix="modelyard-") as folder:
        path = Path(folder) / "bundle.zip"
        with zipfile.ZipFile(path, "w") as plain:
            for name, read in members.items():
                plain.writestr(zipfile.ZipInfo(name), read())
        if archive.read_manifest(path).code:
            raise BundleError("This bundle has its own code. Import it as it was downloaded, without packing it again.")
        return Imported(Bundle.load(path), "bundle")


def _zipped(data: bytes, room: int) -> Members:
    listed = Archive(Content(data, "", Limits(unpacked_bytes=room)))

    def reader(entry: zipfile.ZipInfo) -> Callable[[], bytes]:
        def read() -> bytes:
            # Python bounds the output of these two methods only.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise BundleError("The archive is compressed by a method other than deflate. Zip it in the usual way.")
            try:
                with listed.open() as opened, opened.open(entry) as stream:
                    return stream.read(entry.file_size + 1)
            except (*DAMAGE, ValueError) as error:
                raise BundleError("The zip archive is damaged or incomplete.") from error

        return read

    return {name.replace("\\", "/"): reader(entry) for name, entry in listed.entries.items() if not entry.is_dir()}


def _tarred(data: bytes) -> Members:
    def reader(entry: tarfile.TarInfo) -> Callable[[], bytes]:
        return lambda: data[entry.offset_data : entry.offset_data + entry.size]

    try:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as opened:
            entries = opened.getmembers()
    except (tarfile.TarError, *DAMAGE, ValueError) as error:
        raise BundleError("The tar archive is damaged or incomplete.") from error
    for entry in entries:
        if entry.issym() or entry.islnk() or entry.name.startswith("/") or ".." in entry.name.split("/"):
            raise BundleError(f"The archive's entry {quote(entry.name)} points outside its folder.")
    return {str(PurePosixPath(entry.name)): reader(entry) for entry in entries if entry.isreg()}


def _inflated(opener: Callable[[Any], Any], data: bytes, room: int) -> bytes:
    inflated = io.BytesIO()
    try:
        with opener(io.BytesIO(data)) as stream:
            while inflated.tell() <= room and (part := stream.read(2**22)):
                inflated.write(part)
    except DAMAGE as error:
        raise BundleError("The compressed file is damaged or incomplete.") from error
    if inflated.tell() > room:
        raise BundleError(f"The file unpacks to more than {size(room)}, the limit for one of its size.")
    return inflated.getvalue()
