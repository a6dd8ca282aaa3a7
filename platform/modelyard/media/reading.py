"""Reading an upload as a set of images or of arrays."""

import errno
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from modelyard.media import (
    array_images,
    arrays,
    compression,
    entries,
    examining,
    folders,
    labels,
    names,
    pictures,
    sources,
)
from modelyard.media.entries import Entry, Progress, Workroom
from modelyard.media.examining import Keeper
from modelyard.media.folders import Place
from modelyard.media.limits import Budget, Limits, MediaError
from modelyard.media.manifest import INDEX, OTHERS, Array, Contents, Manifest, Mismatch
from modelyard.media.pictures import Facts
from modelyard.tables.lookalikes import first_lookalikes
from modelyard.tables.wording import count, quote_all

_MOST_ARRAYS = 500
_MOST_WARNINGS = 50


@dataclass(frozen=True)
class Reading:
    """`files` says where the content of each digest lies. `warnings` are about how the upload was understood."""

    contents: Contents
    files: dict[str, Path]
    warnings: list[str]


def read(
    path: Path,
    scratch: Path,
    *,
    filename: str | None = None,
    label_file: Path | None = None,
    label_column: str | None = None,
    limits: Limits | None = None,
    progress: Progress | None = None,
    stored: Mapping[str, Entry] | None = None,
    known: Mapping[str, Facts] | None = None,
    previews: Keeper | None = None,
) -> Reading:
    """Reads a folder, an archive, an array file or one image, and raises `MediaError` if that cannot be done.

    Files are written only in `scratch`, an empty folder that the caller removes. `stored` holds, by digest, what
    a tar may name in place of holding it, and the images in `known` are not decoded again.
    An exception from `progress` ends the reading.
    """
    room = Workroom(scratch, Budget(limits or Limits()))
    room.progress, room.stored = progress or room.progress, stored or room.stored
    try:
        found = sources.unpacked(sources.local(path, label_file, room.budget, filename), room)
        wrappers, found = entries.unwrapped(entries.in_order(found, room.warnings))
        is_image = [pictures.is_image(entry) for entry in found]
        images = [entry for entry, yes in zip(found, is_image, strict=True) if yes]
        rest = [entry for entry, yes in zip(found, is_image, strict=True) if not yes]
        is_array = [_is_array(entry, alone=len(found) == 1) for entry in rest]
        # A folder of arrays may hold a picture or two, and one of images an array of their means.
        if any(is_array) and len(images) <= max(2, sum(is_array) // 2):
            others = [entry for entry, yes in zip(rest, is_array, strict=True) if not yes] + images
            return _of_arrays([e for e, yes in zip(rest, is_array, strict=True) if yes], others, label_column, room)
        if not images:
            what = f"Its files are {quote_all([entry.name for entry in found], 5)}." if found else "It is empty."
            raise MediaError(f"This holds no images and no arrays. {what} Tables are uploaded one file at a time.")
        return _of_images(images, rest, wrappers, label_column, room, known or {}, previews)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise MediaError("The disk is too full to unpack this.") from error


def _is_array(entry: Entry, alone: bool) -> bool:
    return arrays.has_array_name(entry.name) or (alone and arrays.starts_an_array(compression.start_of(entry.path)))


def _of_images(
    images: list[Entry],
    rest: list[Entry],
    wrappers: list[str],
    label_column: str | None,
    room: Workroom,
    known: Mapping[str, Facts],
    previews: Keeper | None,
) -> Reading:
    paths = [entry.name for entry in images]
    labelling = labels.apply(paths, folders.places(paths, wrappers, room.warnings), rest, label_column, room.warnings)
    images, outcomes = examining.examine(images, room, known, previews)
    rows, unreadable = [], []
    for entry, place, facts in zip(images, labelling.places, outcomes, strict=True):
        if isinstance(facts, str):
            unreadable.append((entry, facts))
        else:
            seen = (facts.width, facts.height, facts.mode, facts.format)
            rows.append((entry.name, place.label, place.split, *seen, entry.size, entry.sha256, None, None))
    if not rows:
        entry, reason = unreadable[0]
        raise MediaError(f"None of the images can be read. The first is {quote_all([entry.name])}: {reason}")
    return _finish(rows, [], images, unreadable, rest, labelling, room)


def _of_arrays(files: list[Entry], rest: list[Entry], label_column: str | None, room: Workroom) -> Reading:
    if len(files) > _MOST_ARRAYS:
        raise MediaError(
            f"There are {len(files):,} arrays, and a dataset holds {_MOST_ARRAYS}. Join them with numpy.stack."
        )
    # A folder often holds a file both gzipped and unpacked.
    distinct = {(kept.name, kept.sha256): kept for kept in (arrays.read(entry, room) for entry in files)}
    kept = entries.in_order(distinct.values(), room.warnings)
    values = {entry.name: arrays.mapped(entry.path) for entry in kept}
    stacks = {name: stack for name, array in values.items() if (stack := array_images.stack_of(name, array, values))}
    for name, stack in stacks.items():
        room.budget.limits.check_pixels(name, stack.width, stack.height)
    room.budget.limits.check_entries(sum(len(values[name]) for name in stacks))

    rows: list[tuple[Any, ...]] = []
    places: list[Place] = []
    digests = {entry.name: entry.sha256 for entry in kept}
    for name, stack in stacks.items():
        array, source = values[name], array_images.labels_for(name, values, list(stacks))
        stacks[name] = array_images.measured(stack, array).model_copy(update={"labels": source})
        classes = array_images.classes_in(source, values) if source else [None] * len(array)
        split = folders.split_in(name)
        places += [Place(label, split) for label in classes]
        seen = (stack.width, stack.height, stack.mode, "array", array[0].nbytes)
        for row, pixels in enumerate(np.asarray(array)):
            rows.append((f"{name}/{row}", *seen, hashlib.sha256(pixels.tobytes()).hexdigest(), name, row))
            room.progress("reading", row + 1, len(array))
    _warn_of_unused_labels(values, [stack.labels for stack in stacks.values()], room.warnings)
    labelling = labels.apply([row[0] for row in rows], places, rest if rows else [], label_column, room.warnings)
    rows = [(row[0], place.label, place.split, *row[1:]) for row, place in zip(rows, labelling.places, strict=True)]
    described = [
        Array(
            name=entry.name,
            shape=list(values[entry.name].shape),
            dtype=_dtype_name(values[entry.name].dtype),
            size=entry.size,
            sha256=digests[entry.name],
            stack=stacks.get(entry.name),
        )
        for entry in kept
    ]
    return _finish(rows, described, kept, [], rest, labelling, room, array_images.class_names(values))


def _dtype_name(dtype: Any) -> str:
    return names.tidy(dtype.name if dtype.kind in "buifcmM" else str(dtype))[:200]


def _warn_of_unused_labels(values: Mapping[str, Any], sources: Sequence[str | None], warnings: list[str]) -> None:
    unused = [name for name in values if name not in sources and {"y", "label", "labels"} & set(folders.words(name))]
    if unused and None in sources:
        shapes = [f"{name} {values[name].shape}" for name in unused]
        warnings.append(
            f"These do not hold one class for each image, and were not used as labels: {quote_all(shapes)}."
        )


def _finish(
    rows: list[tuple[Any, ...]],
    described: list[Array],
    kept: list[Entry],
    unreadable: list[tuple[Entry, str]],
    rest: list[Entry],
    labelling: labels.Labelling,
    room: Workroom,
    listed: Sequence[str] = (),
) -> Reading:
    """`listed` are the classes in the upload's own order, if it states one."""
    index = pl.DataFrame(rows, INDEX, orient="row")
    used = set(index["label"].drop_nulls())
    rest = [entry.hashed() for entry in rest]
    others: list[tuple[object, ...]] = [
        (entry.name, "unreadable", reason, entry.size, entry.sha256) for entry, reason in unreadable
    ]
    others += [(e.name, "labels" if e.name in labelling.tables else "other", None, e.size, e.sha256) for e in rest]
    manifest = Manifest(
        kind="arrays" if described else "images",
        classes=list(listed) if used <= set(listed) else sorted(used, key=names.natural),
        arrays=described,
        rows_without_file=Mismatch.of([names.tidy(name)[:300] for name in labelling.rows_without_file]),
        files_without_row=Mismatch.of(labelling.files_without_row),
    )
    warnings = room.warnings
    if pair := first_lookalikes(manifest.classes):
        warnings.append(f"The classes {quote_all(list(pair))} were kept apart. If they are one, write them the same.")
    if len(warnings) > _MOST_WARNINGS:
        warnings[_MOST_WARNINGS:] = [f"There are {count(len(warnings) - _MOST_WARNINGS, 'more warning')}."]
    contents = Contents(manifest, index, pl.DataFrame(others, OTHERS, orient="row"))
    return Reading(contents, {entry.sha256: entry.path for entry in (*kept, *rest)}, warnings)
