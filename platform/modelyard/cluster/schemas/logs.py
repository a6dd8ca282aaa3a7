from ninja import Schema
from pydantic import Field

from modelyard.cluster.log import lines, patterns

_MOST = 2**62


class _OfRank(Schema):
    rank: int | None = Field(None, ge=0, description="Only this worker's output, with lines and cursors of its own.")


class LogDownloadQuery(_OfRank):
    gzip: bool = False


class LogQuery(_OfRank):
    after: int = Field(0, ge=0, description="The `cursor` of the answer before.")
    tail: int | None = Field(None, ge=0, description="Starts no earlier than this many lines before the end.")


class LogOut(Schema):
    text: str
    cursor: int = Field(description="Send as `after` to get what follows.")
    more: bool = Field(description="More text is ready now.")
    finished: bool = Field(description="The workload has ended, and this is the end of its log.")


class LogLinesQuery(_OfRank):
    first: int | None = Field(None, ge=1, le=_MOST, description="From 1. Without it, the log's last lines.")
    count: int = Field(200, ge=0, le=1000, description="With 0, only the log's size.")


class LogPartOut(Schema):
    """Text in one style. A colour is one of a terminal's eight names, or `#rrggbb`."""

    text: str
    colour: str | None
    background: str | None
    bold: bool
    dim: bool
    underline: bool


class LogLineOut(Schema):
    number: int
    text: str = Field(description="As a terminal would leave it: of a progress bar, only its last drawing.")
    clipped: bool = Field(description=f"It goes on past {lines.LONGEST:,} characters.")
    parts: list[LogPartOut] = Field(description="The same text with its colours. Empty if it has none.")


class LogLinesOut(Schema):
    lines: list[LogLineOut] = Field(description="Where lines are megabytes long, fewer than were asked for.")
    line_count: int
    size: int = Field(description="Of the whole log, in bytes.")
    workers: int = Field(description="How many workers have a log of their own, for `rank`. 0 unless it has several.")
    finished: bool = Field(description="The workload has ended, so the log will not grow.")


class LogSearchQuery(_OfRank):
    query: str = Field(min_length=1, max_length=patterns.LONGEST)
    regex: bool = Field(False, description="In the syntax of Rust's `regex`: no look-around and no back-references.")
    match_case: bool = False
    backwards: bool = Field(False, description="From the end to the start.")
    cursor: int | None = Field(None, ge=0, le=_MOST, description="The `cursor` of the answer before.")
    limit: int = Field(100, ge=1, le=1000)


class LogMatchOut(Schema):
    """The first match in a line, with some of the text on each side."""

    line: int
    before: str
    match: str
    after: str


class LogSearchOut(Schema):
    """What was found in about half a second, which may be nothing although there is more to search."""

    matches: list[LogMatchOut]
    cursor: int | None = Field(description="The byte that the search has reached. Null once all has been searched.")
    size: int = Field(description="Of the whole log, in bytes.")
