"""PostgreSQL, through psycopg."""

import os
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import polars as pl
import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import AdaptersMap, Loader
from psycopg.types import datetime as dates
from psycopg.types.string import TextLoader

from modelyard.connections.drivers.base import authorities
from modelyard.connections.drivers.hosts import CONNECT_SECONDS, Failure
from modelyard.connections.drivers.sql import Rows, SqlDriver

_SSL_MODES = {"off": "disable", "prefer": "prefer", "require": "require", "verify": "verify-full"}
_NATIVE = {"bool", "bytea", "float4", "float8", "int2", "int4", "int8", "numeric", "oid"}
_DATES = {"date": dates.DateLoader, "timestamp": dates.TimestampLoader, "timestamptz": dates.TimestamptzLoader}
_LONGEST_NAME = 63
_SESSION = (
    "SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET extra_float_digits = 3; SET lock_timeout = '60s'; "
    "SET standard_conforming_strings = on"  # Run parameters are quoted on the promise that a backslash is plain text.
)


class Postgres(SqlDriver):
    QUOTE = '"'
    STAGING = "pg_temp.modelyard_staging"

    def quote(self, name: str) -> str:
        # What is left of a longer one may be the name of something else.
        if len(name.encode()) > _LONGEST_NAME:
            raise Failure(f'PostgreSQL would cut the name "{name}" short: it allows {_LONGEST_NAME} bytes.')
        return super().quote(name)

    @contextmanager
    def _session(self) -> Iterator[None]:
        try:
            self._connection = self._connect()
            try:
                self._execute(_SESSION)
                self._connection.commit()
                yield
            finally:
                self._connection.close()
        except psycopg.Error as error:
            raise Failure(f"PostgreSQL: {_reason(error)}") from error

    def _connect(self) -> psycopg.Connection[Any]:
        target = self._target
        host, port = target.address
        addresses = self._allowlist.addresses(host, port)
        with authorities(target.ca_certificate) as trusted:
            absent = f"{os.devnull}/absent"
            return psycopg.connect(
                host=",".join([host] * len(addresses)),
                hostaddr=",".join(map(str, addresses)),
                port=port,
                dbname=target.database,
                user=target.username,
                password=self._password,
                sslmode=_SSL_MODES[target.tls],
                sslrootcert=(trusted or "system") if target.tls == "verify" else absent,
                # The site's own password file, certificate and Kerberos ticket must not vouch for a user.
                passfile=absent,
                sslcert=absent,
                gssencmode="disable",
                require_auth="!gss,!sspi",
                connect_timeout=CONNECT_SECONDS,
                keepalives_idle=60,
                client_encoding="UTF8",
                application_name="Modelyard",
                context=_adapters(),
            )

    def _interrupt(self) -> None:
        with suppress(psycopg.Error):
            self._connection.cancel_safe(timeout=5)
        with socket.socket(fileno=os.dup(self._connection.fileno())) as line:
            line.shutdown(socket.SHUT_RDWR)

    def _execute(self, statement: str, values: Sequence[Any] | None = None) -> Rows:
        cursor = self._connection.execute(statement, values)
        return cursor.fetchall() if cursor.description else []

    def greet(self) -> str:
        version = self._execute("SHOW server_version")[0][0].split()[0]
        return f"PostgreSQL {version}, {'with' if self._connection.pgconn.ssl_in_use else 'without'} TLS"

    def _tables(self, search: str, limit: int, offset: int) -> Rows:
        return self._execute(
            """SELECT nspname, relname, relkind IN ('v', 'm'), reltuples
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT relispartition
              AND nspname <> 'information_schema' AND left(nspname, 3) <> 'pg_'
              AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
              AND strpos(lower(nspname || '.' || relname), %s) > 0
            ORDER BY nspname, relname LIMIT %s OFFSET %s""",
            [search, limit, offset],
        )

    def _open(self, query: str) -> tuple[list[str], Callable[[int], Rows]]:
        self._connection.read_only = True
        # A named cursor keeps the rows on the server, and takes one statement, which cannot end the transaction.
        self._cursor = cursor = self._connection.cursor("modelyard")
        cursor.execute(query)
        if not cursor.description:
            raise Failure("The query gives no columns.")
        return [column.name for column in cursor.description], cursor.fetchmany

    def _columns(self, table: str) -> list[str] | None:
        query = "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(%s) AND attnum > 0 AND NOT attisdropped"
        return [name for (name,) in self._execute(f"{query} ORDER BY attnum", [table])] or None

    def _type(self, dtype: pl.DataType, is_key: bool) -> str:
        if isinstance(dtype, pl.Datetime):
            return "timestamptz" if dtype.time_zone else "timestamp"
        if dtype.is_numeric():
            return "bigint" if dtype.is_signed_integer() else "double precision" if dtype.is_float() else "numeric"
        return "boolean" if dtype == pl.Boolean else "date" if dtype == pl.Date else "text"

    def _begin_writing(self, table: str) -> None:
        # Two writes that overlapped could each add a row that the other cannot see yet. Readers are not held up.
        self._execute("SELECT pg_advisory_xact_lock(hashtext('modelyard'), hashtext(to_regclass(%s)::text))", [table])

    def _dependants(self, table: str) -> Rows:
        return self._execute(
            """SELECT DISTINCT conrelid::regclass::text FROM pg_constraint
            WHERE confrelid = to_regclass(%s) AND confdeltype IN ('c', 'n', 'd')
              AND coalesce(pg_partition_root(conrelid), conrelid) <> confrelid""",
            [table],
        )

    def _stage(self, table: str, columns: Sequence[str], keys: Sequence[str]) -> None:
        self._execute(f"CREATE TABLE {self.STAGING} AS SELECT {self._list(columns)} FROM {table} WITH NO DATA")

    def _insert(self, table: str, columns: Sequence[str], rows: Rows) -> None:
        with self._connection.cursor().copy(f"COPY {table} ({self._list(columns)}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def _merge(self, table: str, values: Sequence[str], same: str) -> None:
        self._execute(f"ANALYZE {self.STAGING}")
        if changes := ", ".join(f"{name} = s.{name}" for name in values):
            self._execute(f"UPDATE {table} t SET {changes} FROM {self.STAGING} s WHERE {same}")
        self._execute(f"DELETE FROM {self.STAGING} s USING {table} t WHERE {same}")

    def _commit(self, committing: Callable[[str], None]) -> None:
        committing(str(self._execute("SELECT txid_current()")[0][0]))
        self._connection.commit()

    def has_committed(self, receipt: str) -> bool | None:
        status = self._execute("SELECT txid_status(%s::bigint)", [receipt])[0][0]
        return {"committed": True, "aborted": False}.get(status)


def _adapters() -> AdaptersMap:
    """Numbers, truth values, bytes and dates arrive as such. Everything else is the text that PostgreSQL prints."""
    adapters = AdaptersMap(psycopg.adapters)
    for each in adapters.types:
        adapters.register_loader(each.array_oid, TextLoader)
        if each.name not in _NATIVE:
            adapters.register_loader(each.oid, _or_text(_DATES[each.name]) if each.name in _DATES else TextLoader)
    return adapters


def _or_text(base: Any) -> type[Loader]:
    def load(self: Loader, data: Buffer) -> Any:
        try:
            return base.load(self, data)
        except psycopg.DataError:  # "infinity", or a year that Python does not have.
            return bytes(data).decode()

    return type(base.__name__, (base,), {"load": load})


def _reason(error: psycopg.Error) -> str:
    about = error.diag
    if about.message_primary is None:
        return str(error).strip().splitlines()[0].rpartition("FATAL: ")[2].removeprefix("connection failed: ").strip()
    parts = [about.message_primary, about.message_detail, about.message_hint]
    return " ".join(part.rstrip(".") + "." for part in parts if part)
