"""What the two databases share: streaming a query, and the steps of a write."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

import polars as pl

from modelyard.connections.drivers import frames
from modelyard.connections.drivers.base import Driver, Entry, Listing, Write
from modelyard.connections.drivers.hosts import Allowlist, Failure
from modelyard.connections.drivers.targets import Database

Rows = Sequence[Sequence[Any]]

_FIRST_BATCH = 100
_BATCH_BYTES = 4 * 2**20
_BATCH_CELLS = 500_000
_PART = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^."`]+'
_TABLE = re.compile(rf"(?:({_PART})\.)?({_PART})")


class SqlDriver(Driver):
    QUOTE: ClassVar[str]
    STAGING: ClassVar[str] = "modelyard_staging"

    def __init__(self, target: Database, password: str, allowlist: Allowlist) -> None:
        self._target, self._password, self._allowlist = target, password, allowlist

    def quote(self, name: str) -> str:
        return self.QUOTE + name.replace(self.QUOTE, 2 * self.QUOTE) + self.QUOTE

    def _list(self, names: Sequence[str]) -> str:
        return ", ".join(map(self.quote, names))

    def _table(self, path: str) -> str:
        return ".".join(map(self.quote, parts_of(path)))

    def select_all(self, path: str) -> str:
        return f"SELECT * FROM {self._table(path)}"

    def browse(self, path: str, search: str, after: str, limit: int) -> Listing:
        offset = int(after) if after.isascii() and after.isdigit() and len(after) < 10 else 0
        found = self._tables(search.lower(), limit + 1, offset)
        entries = [
            Entry(
                name=f"{schema}.{name}" if schema else name,
                path=".".join(self.quote(part) for part in (schema, name) if part),
                type="view" if is_view else "table",
                rows=None if is_view or rows is None or rows < 0 else int(rows),
            )
            for schema, name, is_view, rows in found[:limit]
        ]
        return Listing(entries, str(offset + limit) if len(found) > limit else "")

    def read(self, query: str, most: int | None = None) -> Iterator[pl.DataFrame]:
        """At least one frame, each of a few megabytes. The query runs in a transaction that cannot write."""
        columns, fetch = self._open(query.strip().rstrip("; \t\r\n"))
        names, count = frames.unique_names(columns), most or _FIRST_BATCH
        while True:
            rows = fetch(count)
            self._go_on()
            if rows or not self.done:
                yield (frame := frames.frame_of(names, rows))
            self.done += len(rows)
            if len(rows) < count or most:
                return
            fitting = int(len(rows) * _BATCH_BYTES / max(frame.estimated_size(), 1))
            count = max(1, min(fitting, _BATCH_CELLS // len(names), 20 * count))

    def write(self, job: Write, committing: Callable[[str], None]) -> int:
        data, table = _chosen(job), self._table(job.destination)
        schema, existing = data.collect_schema(), self._columns(table)
        if existing is None:
            self._create(table, {name: self._type(dtype, name in job.keys) for name, dtype in schema.items()}, job.keys)
        named = {name: _counterpart(name, existing or list(schema), job.destination) for name in schema}
        columns, keys = list(named.values()), [named[key] for key in job.keys]
        self._begin_writing(table)
        if job.mode == "replace":
            if others := ", ".join(str(name) for (name,) in self._dependants(table)):
                raise Failure(
                    f"Deleting the rows of {job.destination} would delete or change rows of {others} too, "
                    "through a foreign key. Upsert instead."
                )
            # Unlike dropping or truncating, this keeps the table's grants and indexes, and can be rolled back.
            self._execute(f"DELETE FROM {table}")
        if job.mode == "upsert":
            self._stage(table, columns, keys)
        for batch in data.collect_batches(chunk_size=max(1, _BATCH_CELLS // 10 // len(columns))):
            self._go_on()
            self._insert(self.STAGING if job.mode == "upsert" else table, columns, batch.rows())
            self.done += batch.height
        if job.mode == "upsert":
            self._require_distinct(keys)
            same = " AND ".join(f"t.{key} = s.{key}" for key in map(self.quote, keys))
            self._merge(table, [self.quote(name) for name in columns if name not in keys], same)
            listed = self._list(columns)
            self._execute(f"INSERT INTO {table} ({listed}) SELECT {listed} FROM {self.STAGING}")
        self._go_on()
        self._commit(committing)
        return self.done

    def _require_distinct(self, keys: Sequence[str]) -> None:
        """A column may round a key or ignore its case. An update would then take one row and lose the other."""
        listed = self._list(keys)
        if twice := self._execute(f"SELECT {listed} FROM {self.STAGING} GROUP BY {listed} HAVING count(*) > 1 LIMIT 1"):
            raise Failure(
                f"Several rows have the same key ({', '.join(map(str, twice[0]))}) as the table compares them: "
                "it may round a key, or ignore case and trailing spaces."
            )

    def _create(self, table: str, types: Mapping[str, str], keys: Sequence[str]) -> None:
        definitions = [f"{self.quote(name)} {type}" for name, type in types.items()]
        if keys:
            definitions.append(f"PRIMARY KEY ({self._list(keys)})")
        self._execute(f"CREATE TABLE {table} ({', '.join(definitions)})")

    @abstractmethod
    def _execute(self, statement: str, values: Sequence[Any] | None = None) -> Rows: ...

    @abstractmethod
    def _tables(self, search: str, limit: int, offset: int) -> Rows:
        """Each one's schema, name, whether it is a view, and the server's estimate of its rows."""

    @abstractmethod
    def _open(self, query: str) -> tuple[list[str], Callable[[int], Rows]]:
        """The query's column names, and a function that fetches so many more rows."""

    @abstractmethod
    def _columns(self, table: str) -> list[str] | None:
        """None if there is no such table."""

    @abstractmethod
    def _type(self, dtype: pl.DataType, is_key: bool) -> str: ...

    @abstractmethod
    def _begin_writing(self, table: str) -> None: ...

    @abstractmethod
    def _dependants(self, table: str) -> Rows:
        """The names of the other tables that a foreign key changes when rows of this one are deleted."""

    @abstractmethod
    def _stage(self, table: str, columns: Sequence[str], keys: Sequence[str]) -> None:
        """Makes STAGING, an empty temporary table with these of the table's columns."""

    @abstractmethod
    def _insert(self, table: str, columns: Sequence[str], rows: Rows) -> None: ...

    @abstractmethod
    def _merge(self, table: str, values: Sequence[str], same: str) -> None:
        """Copies `values` from the staged rows `s` to the table's rows `t` that are the `same`, and unstages those."""

    @abstractmethod
    def _commit(self, committing: Callable[[str], None]) -> None: ...


def parts_of(path: str) -> list[str]:
    """Splits `name` or `schema.name`. Either part may come quoted, and must if it holds a dot."""
    found = _TABLE.fullmatch(path.strip())
    if found is None:
        raise Failure(f'"{path}" is not the name of a table. Write name or schema.name.')
    return [p[1:-1].replace(2 * p[0], p[0]) if p[0] in '"`' else p for p in found.groups() if p]


def _chosen(job: Write) -> pl.LazyFrame:
    data = pl.scan_parquet(job.parquet, glob=False)
    if job.keys:
        keys = data.select(pl.selectors.by_name(*job.keys)).collect()
        for key in keys:
            if key.has_nulls():
                raise Failure(f'Row {key.is_null().arg_true()[0] + 1:,} has no "{key.name}", which is a key.')
        if (repeated := keys.is_duplicated().arg_true()).len():
            values = ", ".join(map(str, keys.row(repeated[0])))
            raise Failure(f"The key of row {repeated[0] + 1:,} ({values}) is in the dataset more than once.")
    return data.select(pl.selectors.by_name(*job.columns)) if job.columns else data


def _counterpart(name: str, existing: Sequence[str], table: str) -> str:
    alike = [each for each in existing if each == name] or [e for e in existing if e.casefold() == name.casefold()]
    if len(alike) != 1:
        raise Failure(
            f'{table} has no column "{name}". Add it there, or leave it out of the write. '
            f"Its columns are: {', '.join(existing[:30])}."
        )
    return alike[0]
