"""Sources of typed rows: a Parquet file, and frames that a caller supplies."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from modelyard.tables.formats.content import Content
from modelyard.tables.formats.source import Batch, Request, Source
from modelyard.tables.formats.typed import Speller
from modelyard.tables.schema import TableError
from modelyard.tables.stored import batch_rows, stored_batches
from modelyard.tables.wording import quote_all, size

_HEAD_ROWS = 2000


def _check_size(length: int, request: Request) -> None:
    if length > request.limits.unpacked_bytes:
        raise TableError(f"The table unpacks to more than {size(request.limits.unpacked_bytes)}, the limit.")


@contextmanager
def _as_table_errors() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise TableError("The Parquet file is damaged or incomplete.") from error


class Parquet(Source):
    format = "parquet"
    typed = True

    def __init__(self, content: Content, request: Request) -> None:
        super().__init__(request)
        self._data = content.whole()
        with _as_table_errors():
            self._scan = pl.scan_parquet(self._data, glob=False, hive_partitioning=False)
            request.limits.check_columns(len(self._scan.collect_schema()))
            self._rows: int = self._scan.select(pl.len()).collect().item()
            first = self._scan.head(min(self._rows, 1)).collect()
        speller = Speller(request.limits, verbatim=False)
        self.header = [name for name, _ in speller.spell(first, 1)]
        self.width = len(self.header)
        request.limits.check_columns(self.width)
        _check_size(self._rows * self.width * 8, request)
        self.kinds = {index: kind for index, name in enumerate(self.header) if (kind := speller.kind(name))}
        self.complete = not (request.head and self._rows > _HEAD_ROWS)

    def batches(self) -> Generator[Batch, None, None]:
        speller, row, length = Speller(self.request.limits, verbatim=False), 1, 0
        with _as_table_errors():
            for frame in stored_batches(self._data) if self.complete else [self._scan.head(_HEAD_ROWS).collect()]:
                _check_size(length := length + int(frame.estimated_size()), self.request)
                if frame.height:
                    columns = [cells for _, cells in speller.spell(frame, row)]
                    self.share = (row + frame.height - 1) / self._rows
                    yield Batch(columns, np.arange(row, row + frame.height))
                row += frame.height
        self.findings = speller.warnings


class Frames(Source):
    """The frames can be had only once, and a late one may change a column's type. So they are kept in `folder`."""

    typed = True

    def __init__(self, frames: Iterable[pl.DataFrame], folder: Path, request: Request) -> None:
        super().__init__(request)
        self._folder, self._parts = folder, 0
        speller, rows, length = Speller(request.limits, verbatim=True), 0, 0
        held: list[pl.DataFrame] = []
        for frame in frames:
            if self.header is None:
                self.header, self.width = frame.columns, frame.width
                request.limits.check_columns(frame.width)
            elif frame.columns != self.header:
                raise TableError(f"From row {rows + 1:,} on, the columns change to {quote_all(frame.columns)}.")
            for part in frame.iter_slices(batch_rows(self.width)):
                spelt = speller.spell(part, rows + 1)
                held.append(pl.DataFrame({f"c{index}": cells for index, (_, cells) in enumerate(spelt)}))
                rows += part.height
                _check_size(length := length + int(held[-1].estimated_size()), request)
                full = sum(part.height for part in held) >= batch_rows(self.width)
                if full or sum(part.estimated_size() for part in held) > 2**25:
                    self._keep(held)
        if not rows or not self.header:
            raise TableError("There are no rows.")
        self._keep(held)
        self.warnings = speller.warnings
        self.kinds = {index: kind for index, name in enumerate(self.header) if (kind := speller.kind(name))}

    def _keep(self, held: list[pl.DataFrame]) -> None:
        if held:
            pl.concat(held, rechunk=True).write_ipc(self._folder / str(self._parts), compression="lz4")
            self._parts += 1
            held.clear()

    def batches(self) -> Generator[Batch, None, None]:
        row = 1
        for part in range(self._parts):
            frame = pl.read_ipc((self._folder / str(part)).read_bytes())
            self.share = (part + 1) / self._parts
            yield Batch([column.alias("") for column in frame.get_columns()], np.arange(row, row + frame.height))
            row += frame.height
