"""Follows the TensorBoard event files in folders that a workload writes. Nothing in them is trusted."""

import contextlib
import stat
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

from modelyard.sandbox import untrusted
from modelyard_training.tracking.watching.summaries import Summaries, summaries_in

_HEADER = struct.Struct("<QI")  # A record's length, and that length's checksum.
_FOOTER_BYTES = 4
_LARGEST_RECORD = 16 * 2**20
_MOST_FILES = 1000
_SPLITS = ("train", "training", "validation", "valid", "val", "eval", "test")


class Event(NamedTuple):
    step: int
    seconds: float
    summaries: Summaries
    """By the names that they get in the store."""


@dataclass
class _File:
    offset: int
    is_old: bool
    plugins: dict[str, str] = field(default_factory=dict)


class EventFiles:
    """Files that were begun before `since` came with the code, the data or a checkpoint, and are passed over."""

    def __init__(self, since: float) -> None:
        self._since = since
        self._files: dict[tuple[str, float], _File] = {}
        self._names: dict[tuple[Path, str], str] = {}
        self._taken: set[str] = set()

    def new_events(self, roots: Iterable[Path]) -> Iterator[Event]:
        for root in roots:
            # The workload may take its own folders away, or their permissions.
            with contextlib.suppress(OSError):
                for path, parent, status in untrusted.walk(root):
                    if "tfevents" in path.name and stat.S_ISREG(status.st_mode):
                        with contextlib.suppress(OSError), untrusted.open_file(path.name, parent) as file:
                            yield from self._read(root / path, file)

    def _read(self, path: Path, file: IO[bytes]) -> Iterator[Event]:
        if (first := next(_records(file), None)) is None or (header := _parsed(first)) is None:
            return
        # By its beginning and not its place, so that one that is moved or copied is not read again.
        key = path.name, header.wall_time
        if key not in self._files and len(self._files) < _MOST_FILES:
            self._files[key] = _File(0, not header.wall_time >= self._since)
        if (state := self._files.get(key)) is None or state.is_old:
            return
        file.seek(state.offset)
        for record in _records(file):
            state.offset = file.tell()
            if (event := _parsed(record)) is not None and (found := _summaries(event, state)) is not None:
                yield Event(event.step, event.wall_time, self._named(found, path.parent))

    def _named(self, found: Summaries, folder: Path) -> Summaries:
        def name(tag: str) -> str:
            return self._names.get((folder, tag)) or self._claim(folder, tag)

        return Summaries(
            {name(tag): value for tag, value in found.scalars.items()},
            {name(tag): value for tag, value in found.histograms.items()},
            {name(tag): value for tag, value in found.images.items()},
            found.params,
        )

    def _claim(self, folder: Path, tag: str) -> str:
        """The tag, behind as many of its folders' names as tell it from the same tag elsewhere.

        Keras has a folder for each split, and these are always named, so that a name does not depend on which file
        was seen first.
        """
        line = _line_of(folder, tag)
        depth, ending = (0, [tag, line]) if line else (int(folder.name in _SPLITS), [tag])
        while (name := "/".join([*folder.parts[len(folder.parts) - depth :], *ending])) in self._taken and depth < 3:
            depth += 1
        self._taken.add(name)
        self._names[folder, tag] = name
        return name


def _line_of(folder: Path, tag: str) -> str:
    """`add_scalars` gives each line of a chart a folder inside the writer's: TAG_LINE, or in tensorboardX TAG/LINE."""
    if folder.parent.as_posix().endswith(f"/{tag}"):
        return folder.name
    prefix = tag.replace("/", "_") + "_"
    return (
        folder.name.removeprefix(prefix)
        if folder.name.startswith(prefix) and any(folder.parent.glob("*tfevents*"))
        else ""
    )


def _records(file: IO[bytes]) -> Iterator[bytes]:
    """Up to the first that is not yet whole, or whose length is damaged. The content's checksum is too slow to test."""
    from tensorboardX.record_writer import masked_crc32c

    while len(header := file.read(_HEADER.size)) == _HEADER.size:
        length, checksum = _HEADER.unpack(header)
        if checksum != masked_crc32c(header[:8]) or length >= 2**40:
            return
        if length > _LARGEST_RECORD:
            file.seek(length, 1)
        record = b"" if length > _LARGEST_RECORD else file.read(length)
        if len(file.read(_FOOTER_BYTES)) < _FOOTER_BYTES or len(record) not in (0, length):
            return
        yield record


def _parsed(record: bytes) -> Any:
    from google.protobuf.message import DecodeError
    from tensorboardX.proto import event_pb2

    try:
        return event_pb2.Event.FromString(record)
    except DecodeError:
        return None


def _summaries(event: Any, state: _File) -> Summaries | None:
    from google.protobuf.message import DecodeError

    try:
        return summaries_in(event, state.plugins) if event.HasField("summary") else None
    except (DecodeError, ValueError):
        return None
