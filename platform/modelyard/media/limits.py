"""How much one upload may hold, and the errors that say why it cannot be read."""

from collections.abc import Mapping
from dataclasses import dataclass

from modelyard.tables.wording import quote

# Small uploads may be compressed as well as they like: an array of zeros shrinks a thousandfold.
_FREE_BYTES = 2**30

_VARIABLES = {
    "archive_entries": "MODELYARD_MAX_ARCHIVE_ENTRIES",
    "unpacked_bytes": "MODELYARD_MAX_UNPACKED_MB",
    "expansion": "MODELYARD_MAX_EXPANSION",
    "pixels": "MODELYARD_MAX_IMAGE_MEGAPIXELS",
}


class MediaError(ValueError):
    """The files cannot be read. The message is for the person who supplied them."""


@dataclass(frozen=True)
class Limits:
    archive_entries: int = 2_000_000
    unpacked_bytes: int = 50 * 2**30
    expansion: int = 200
    pixels: int = 200 * 10**6

    @classmethod
    def of(cls, named: Mapping[str, int]) -> "Limits":
        """From the limits of all kinds of dataset."""
        return cls(**{name: named[name] for name in _VARIABLES if name in named})

    def check_entries(self, entries: int) -> None:
        if entries > self.archive_entries:
            raise _past("archive_entries", f"There are more than {self.archive_entries:,} files and folders")

    def check_pixels(self, name: str, width: int, height: int) -> None:
        if width * height > self.pixels:
            raise self.too_many_pixels(name, f"is {width:,} × {height:,} pixels, which is")

    def too_many_pixels(self, name: str, claim: str = "has") -> MediaError:
        return _past("pixels", f"{quote(name, 200)} {claim} more than {self.pixels / 10**6:g} megapixels")


@dataclass
class Budget:
    """What one upload has claimed so far. Archives within it draw on the same budget."""

    limits: Limits
    packed_bytes: int = 0
    entries: int = 0
    unpacked_bytes: int = 0

    def claim(self, size: int, entries: int = 1, *, packed: bool = True) -> None:
        """Call it before anything is written. What was not `packed` is there already, and so is no expansion."""
        self.entries += entries
        self.unpacked_bytes += size
        if not packed:
            self.packed_bytes += size
        self.limits.check_entries(self.entries)
        if self.unpacked_bytes > self.limits.unpacked_bytes:
            raise _past("unpacked_bytes", f"Unpacked, this is more than {self.limits.unpacked_bytes / 2**20:,g} MB")
        if self.unpacked_bytes > max(_FREE_BYTES, self.packed_bytes * self.limits.expansion):
            raise _past("expansion", f"Unpacked, this is more than {self.limits.expansion:,} times its size")


def _past(field: str, what: str) -> MediaError:
    return MediaError(f"{what}, the limit. An admin can raise it with {_VARIABLES[field]}.")
