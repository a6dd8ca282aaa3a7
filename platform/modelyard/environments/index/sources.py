"""The indexes and the wheel folder that a node's admin has set."""

import subprocess
import sys
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

PUBLIC = "pypi"


@dataclass(frozen=True)
class Index:
    """Only `name` may be shown, since some indexes keep a token in their path."""

    name: str
    url: str = field(default="", repr=False)
    credentials: tuple[str, str] | None = field(default=None, repr=False)

    @property
    def base(self) -> str:
        return (self.url or _public_url()).rstrip("/") + "/"


@dataclass(frozen=True)
class Sources:
    """In the order in which they are searched."""

    wheels: Path | None = None
    indexes: tuple[Index, ...] = ()

    def __str__(self) -> str:
        names = ["the node's wheel folder"] if self.wheels else []
        return " and ".join([*names, *(index.name for index in self.indexes)])


def parse_indexes(text: str) -> tuple[Index, ...]:
    """Reads URLs with spaces between them. Raises ValueError, which quotes none of them."""
    return tuple(_index(entry, number) for number, entry in enumerate(text.split(), 1))


def _index(entry: str, number: int) -> Index:
    if entry == PUBLIC:
        return Index("PyPI")
    try:
        url = urlsplit(entry)
        # Reading the port checks it.
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0 and not (url.query or url.fragment)
    except ValueError:
        valid = False
    if not valid or "@" in url.path:
        raise ValueError(
            f'entry {number} must be "{PUBLIC}", or an http or https URL without a query. In a user\'s name or a '
            "password, write / ? # and @ as %2F %3F %23 and %40."
        )
    host = url.netloc.rpartition("@")[2]
    credentials = None if url.username is None else (unquote(url.username), unquote(url.password or ""))
    return Index(f"the index at {host}", url._replace(netloc=host).geturl(), credentials)


@cache
def _public_url() -> str:
    """The index that uv uses when it is given none."""
    from uv import find_uv_bin

    command = [find_uv_bin(), "pip", "compile", "-", "--emit-index-url", "--no-header", "--no-config", "--no-cache"]
    options = ["--offline", "--python", sys.executable]
    said = subprocess.run([*command, *options], input="", env={}, capture_output=True, text=True, check=True).stdout
    return said.split()[1]
