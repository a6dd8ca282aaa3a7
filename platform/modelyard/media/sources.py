"""Telling images and arrays from tables, and listing the files of a folder, an archive or a few loose files."""

from dataclasses import replace
from pathlib import Path

from modelyard.media import arrays, compression, entries, labels, names, pictures, tars, zips
from modelyard.media.entries import Entry, Workroom
from modelyard.media.limits import Budget, Limits, MediaError
from modelyard.tables.wording import quote

_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_OTHER_TABLES = ("data", "dat", "tab", "xlsm", "ods", "ndjson")
_MOST_BESIDE_A_TABLE = 1000


class _ManyFiles(Exception):
    pass


def recognises(path: Path, filename: str | None = None, limits: Limits | None = None) -> bool:
    """Whether this holds images or arrays, and not a table. It goes by the file's start, and by the names within."""
    name, budget = filename or path.name, Budget(limits or Limits(), path.stat().st_size)
    start = b"" if path.is_dir() else compression.start_of(path)
    if start and (arrays.starts_an_array(start) or arrays.has_array_name(name)):
        return True

    def watch(stage: str, done: int, total: int) -> None:
        if total > _MOST_BESIDE_A_TABLE:
            raise _ManyFiles

    try:
        if path.is_dir():
            return _are_media([entry.name for entry in entries.of_folder(path, budget)])
        if tars.is_tar(start):
            return _are_media(tars.listing(path, Workroom(path.parent, budget, watch)))
        if zips.is_zip(start):
            with zips.opened(path, budget.limits) as archive:
                listed = archive.namelist()
            is_workbook = "[Content_Types].xml" in listed or "mimetype" in listed
            return not is_workbook and _are_media([one.lstrip("./\\") for one in listed if not one.endswith("/")])
    except (MediaError, _ManyFiles):
        # Reading it gives the same refusal.
        return names.suffix(name) not in ("xlsx", "xlsm", "ods")
    return pictures.has_image_name(name)


def _are_media(listed: list[str]) -> bool:
    """Tables may come with a picture or two."""
    files = [name for name in listed if not names.is_litter(name)]
    tables = sum(labels.is_table(name.removesuffix(".gz")) or names.suffix(name) in _OTHER_TABLES for name in files)
    if any(map(arrays.has_array_name, files)) or sum(map(pictures.has_image_name, files)) > min(tables, 2):
        return True
    # Images may have no ending, and archives may hold more of them.
    return any(name.lower().endswith(_ARCHIVES) for name in files) or (not tables and len(files) > 2)


def local(path: Path, label_file: Path | None, budget: Budget, filename: str | None = None) -> list[Entry]:
    """A folder's files, or a file with its labels. Nothing is unpacked."""
    if path.is_dir():
        found = entries.of_folder(path, budget)
        home = found[0].name.partition("/")[0] + "/" if found else ""
    else:
        found, home = entries.of_files([path], budget), ""
        if filename is not None:
            found = [replace(found[0], name=names.tidy(filename.replace("\\", "/").rpartition("/")[2]) or "upload")]
        else:
            label_file = label_file or arrays.labels_beside(path)
    if label_file is None:
        return found
    (given,) = entries.of_files([label_file], budget)
    if arrays.has_array_name(given.name):
        name = given.name if "label" in given.name.lower() else "labels.npy"
    else:
        name = f"{labels.GIVEN_TABLE}.{names.suffix(given.name) or 'csv'}"
    return [*found, replace(given, name=home + name)]


def unpacked(found: list[Entry], room: Workroom) -> list[Entry]:
    """With archives opened, unless they lie among images. Three rounds open a tar of a zip of zips."""
    for _ in range(3):
        if any(pictures.has_image_name(entry.name) for entry in found) and len(found) > 1:
            break
        packed = {entry.name for entry in found if _is_archive(entry, alone=len(found) == 1)}
        if not packed:
            break
        kept = [entry for entry in found if entry.name not in packed]
        # An archive's name is kept as a folder if there are several, as with train.zip and test.zip.
        for entry in (entry for entry in found if entry.name in packed):
            home = f"{_without_ending(entry.name)}/" if len(packed) > 1 else entry.name[: entry.name.rfind("/") + 1]
            kept += [replace(inner, name=home + inner.name) for inner in _unpack(entry, room, len(found) == 1)]
        found = kept
    return found


def _is_archive(entry: Entry, alone: bool) -> bool:
    if entry.known:
        return False
    if entry.name.lower().endswith((*_ARCHIVES, ".npz")):
        return True
    return alone and (zips.is_zip(entry.start(4)) or tars.is_tar(compression.start_of(entry.path)))


def _unpack(entry: Entry, room: Workroom, alone: bool) -> list[Entry]:
    try:
        if zips.is_zip(entry.start(4)):
            return zips.unpack(entry.path, room)
        if tars.is_tar(compression.start_of(entry.path)):
            return tars.unpack(entry.path, room)
        raise MediaError("It is named like an archive, but is empty, damaged or something else. Make or copy it again.")
    except MediaError as error:
        raise error if alone else MediaError(f"{quote(entry.name)}: {error}") from None


def _without_ending(name: str) -> str:
    return next((name[: -len(ending)] for ending in (*_ARCHIVES, ".npz") if name.lower().endswith(ending)), name)
