"""Telling whether a file holds a model of code, and unpacking one. Nothing here runs any of it."""

import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from pydantic import BaseModel, Field

from modelyard.bundle import archive
from modelyard.bundle.code.files import MAX_FILES
from modelyard.bundle.importing import tree_files
from modelyard.bundle.keel_program import PROGRAM
from modelyard.bundle.manifest import BundleError
from modelyard.bundle.names import ENTRY, REQUIREMENTS, is_inner_path, is_litter
from modelyard.tables.formats.content import DAMAGE, HARMLESS_BYTES
from modelyard.tables.wording import quote, size

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ")
_EXPANSION = 100
_LONGEST_REQUIREMENTS = 2**18


class Package(BaseModel):
    """`root` is the folder that holds all the files, and `entry` lies within it. A bundle has neither."""

    is_bundle: bool = False
    root: str = ""
    entry: str = ""
    requirements: str = Field(default="", max_length=_LONGEST_REQUIREMENTS)


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes] | None]

    def start(self, size: int) -> bytes:
        stream = self.open()
        return stream.read(size) if stream else b""


def may_hold_code(start: bytes) -> bool:
    """By a file's first 512 bytes."""
    return start.startswith((*_ZIP, *_COMPRESSED)) or start[257:262] == b"ustar"


def survey(source: Path, filename: str, entry: str | None) -> Package | None:
    """Unless `entry` is given, an archive that also holds a model which needs no code counts as that model."""
    if _is_code_bundle(source):
        has_requirements = REQUIREMENTS in archive.read_manifest(source).checksums
        text = archive.read_members(source, [REQUIREMENTS])[1][REQUIREMENTS] if has_requirements else b""
        return Package(is_bundle=True, requirements=_requirements(text))
    names, listed, has_a_model = [], dict[str, bytes](), False
    try:
        with _members(source, filename) as members:
            for member in members:
                names.append(member.name)
                if PurePosixPath(member.name).name == REQUIREMENTS and len(listed) < 100:
                    listed[member.name] = member.start(_LONGEST_REQUIREMENTS + 1)
                elif not entry and not has_a_model:
                    has_a_model = _needs_no_code(member)
    except BundleError:
        if entry:
            raise
        return None  # The reader of other models has its own words for it.
    tops = {name.partition("/")[0] for name in names}
    root = f"{tops.pop()}/" if len(tops) == 1 and all("/" in name for name in names) and entry not in names else ""
    found = entry or (names[0] if _is_script(filename) and names == [filename] else ENTRY)
    if has_a_model or root + found not in names:
        if entry:
            raise BundleError(f"There is no {quote(entry, 200)} among the model's files.")
        return None
    places = (str(PurePosixPath(root + found).with_name(REQUIREMENTS)), root + REQUIREMENTS)
    text = next((listed[place] for place in places if place in listed), b"")
    return Package(root=root, entry=found, requirements=_requirements(text))


def unpack(source: Path, filename: str, package: Package, folder: Path) -> list[str]:
    """Gives the names of the files, in order."""
    most = min(archive.MAX_WEIGHTS_BYTES, max(HARMLESS_BYTES, source.stat().st_size * _EXPANSION))
    names, total = set[str](), 0
    with _members(source, filename) as members:
        for member in members:
            name = member.name.removeprefix(package.root)
            names.add(name)
            if (total := total + member.size) > most:
                raise BundleError(f"The file unpacks to more than {size(most)}, the limit for one of its size.")
            if len(names) > MAX_FILES:
                raise BundleError(f"A model may have {MAX_FILES:,} files. Leave out those that it does not read.")
            try:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                file = (folder / name).open("wb")
            except OSError as error:
                raise BundleError(f"{quote(name, 200)} cannot be unpacked: {error.strerror}.") from error
            with file:
                if content := member.open():
                    shutil.copyfileobj(content, file, 2**20)
    return sorted(names)


def _is_script(filename: str) -> bool:
    return filename.endswith(".py")


def _is_code_bundle(source: Path) -> bool:
    try:
        return archive.read_manifest(source).code is not None
    except BundleError:
        return False


def _needs_no_code(member: _Member) -> bool:
    name = PurePosixPath(member.name).name.lower()
    is_named = name.endswith((".onnx", ".keel", ".zip")) or name in (PROGRAM, archive.MANIFEST)
    return is_named or tree_files.is_lightgbm(member.start(4096))


def _requirements(text: bytes) -> str:
    if len(text) > _LONGEST_REQUIREMENTS:
        raise BundleError(f"The model's {REQUIREMENTS} is longer than {size(_LONGEST_REQUIREMENTS)}.")
    # PowerShell's `pip freeze > requirements.txt` writes UTF-16.
    return text.decode("utf-16" if text.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")


@contextmanager
def _members(source: Path, filename: str) -> Iterator[Iterator[_Member]]:
    """Each can be read until the next is asked for."""
    try:
        with source.open("rb") as file:
            start = file.read(512)
            file.seek(0)
            if start.startswith(_ZIP):
                yield _kept(_zipped(zipfile.ZipFile(file)))
            elif may_hold_code(start):
                with tarfile.open(fileobj=file, mode="r:*") as opened:
                    yield _kept(_tarred(opened))
            else:
                yield _kept(iter([_Member(filename, source.stat().st_size, lambda: file)] * _is_script(filename)))
    except BundleError:
        raise
    except (tarfile.TarError, zipfile.BadZipFile, *DAMAGE, ValueError, RuntimeError) as error:
        raise BundleError("The archive is damaged, incomplete or encrypted.") from error


def _zipped(opened: zipfile.ZipFile) -> Iterator[_Member]:
    for info in opened.infolist():
        # Python bounds the output of these two methods only.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BundleError("The archive is compressed by a method other than deflate. Zip it in the usual way.")
        if not info.is_dir():
            yield _Member(info.filename.replace("\\", "/"), info.file_size, partial(opened.open, info))


def _tarred(opened: tarfile.TarFile) -> Iterator[_Member]:
    for info in opened:
        if info.offset_data + info.size > 2 * archive.MAX_WEIGHTS_BYTES:
            raise BundleError("The archive unpacks to more than 2 GB, which is the most.")
        if (info.issym() or info.islnk()) and not is_litter(info.name):
            raise BundleError(f"The archive's entry {quote(info.name)} is a link. Pack the file itself.")
        if info.isreg():
            yield _Member(str(PurePosixPath(info.name)), info.size, partial(opened.extractfile, info))


def _kept(members: Iterator[_Member]) -> Iterator[_Member]:
    for member in members:
        if not is_inner_path(member.name) or len(member.name) > 1000:
            raise BundleError(f"The archive's entry {quote(member.name)} is no path within its folder.")
        if not is_litter(member.name):
            yield member
