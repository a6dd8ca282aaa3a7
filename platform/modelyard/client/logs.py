"""The logs of workloads of every kind. Nothing here holds a whole log in memory."""

import os
from collections.abc import Iterator
from pathlib import Path

from modelyard.client import waiting
from modelyard.client.api import segment
from modelyard.client.resource import Resource, Result

_MOST_AT_ONCE = 1000


class Line(Result):
    number: int
    text: str
    """As a terminal would leave it, without colours."""

    clipped: bool


class Match(Result):
    """The first match in a line, with some of the text on each side."""

    line: int
    before: str
    match: str
    after: str

    @property
    def text(self) -> str:
        return self.before + self.match + self.after


class Logs(Resource):
    """With `rank`, each method reads the log of that worker alone, whose lines have numbers of their own."""

    def read(self, id: str, *, follow: bool = False, tail: int | None = None, rank: int | None = None) -> Iterator[str]:
        """The text as it was written, in pieces: what there is, or with `follow` all up to the workload's end.

        With `tail`, it starts that many lines before the present end.
        """
        return filter(None, waiting.read_log(self._api, id, follow=follow, tail=tail, rank=rank))

    def lines(self, id: str, first: int = 1, count: int | None = None, *, rank: int | None = None) -> Iterator[Line]:
        """From the line with this number: `count` of them, or all that follow."""
        while count is None or count > 0:
            found = self._api.get(
                f"{_path(id)}/lines", first=first, count=min(count or _MOST_AT_ONCE, _MOST_AT_ONCE), rank=rank
            )
            if not (lines := found["lines"]):
                return
            yield from map(Line.model_validate, lines)
            first, count = first + len(lines), count and count - len(lines)

    def search(
        self,
        id: str,
        query: str,
        *,
        regex: bool = False,
        match_case: bool = False,
        backwards: bool = False,
        rank: int | None = None,
    ) -> Iterator[Match]:
        """The lines that hold the text, as they are found. The site searches only as far as they are asked for."""
        options = {"query": query, "regex": regex, "match_case": match_case, "backwards": backwards, "rank": rank}
        cursor = None
        while True:
            found = self._api.get(f"{_path(id)}/search", **options, cursor=cursor, limit=_MOST_AT_ONCE)
            yield from map(Match.model_validate, found["matches"])
            if (cursor := found["cursor"]) is None:
                return

    def download(self, id: str, path: str | os.PathLike[str], *, rank: int | None = None) -> Path:
        """Saves all that there is so far. A name that ends in `.gz` gets it compressed, which is much quicker."""
        worker = "" if rank is None else f"-worker-{rank}"
        file = Path(path, f"{segment(id)}{worker}.log") if Path(path).is_dir() else Path(path)
        return self._api.download(f"{_path(id)}/download", file, gzip=file.suffix == ".gz", rank=rank)

    def delete(self, id: str) -> None:
        """Frees the storage of the log of a workload that has ended."""
        self._api.delete(_path(id))


def _path(id: str) -> str:
    return f"/workloads/{segment(id)}/logs"
