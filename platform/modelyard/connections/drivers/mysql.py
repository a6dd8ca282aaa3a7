"""MySQL and MariaDB, through PyMySQL."""

import math
import re
import socket
import ssl
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

import polars as pl
import pymysql
from pymysql.constants import ER, FIELD_TYPE, FLAG
from pymysql.cursors import SSCursor

from modelyard.connections.drivers.hosts import CONNECT_SECONDS, Failure
from modelyard.connections.drivers.sql import Rows, SqlDriver, parts_of

# Well below the smallest `max_allowed_packet` in use, even at four bytes for a character.
_STATEMENT_LENGTH = 250_000
_KEY_LENGTH = 191
_WHOLE = re.compile(r"(tiny|small|medium|big)?int\b")
_INTEGERS = {FIELD_TYPE.TINY, FIELD_TYPE.SHORT, FIELD_TYPE.INT24, FIELD_TYPE.LONG, FIELD_TYPE.LONGLONG}
# A server's own `sql_select_limit` would end a result early, without a word.
_SESSION = f"SET time_zone = '+00:00', net_write_timeout = 600, sql_select_limit = {2**64 - 1}"


class MySql(SqlDriver):
    QUOTE = "`"

    _created = ""

    @contextmanager
    def _session(self) -> Iterator[None]:
        self._not_creating = threading.Event()
        self._not_creating.set()
        try:
            self._connection, line = self._connect(self._note_line)
            with line, closing(self._connection):
                self._execute(_SESSION)
                yield
        except pymysql.Error as error:
            raise Failure(f"MySQL: {str(error.args[-1] if error.args else error).rstrip('.')}.") from error
        finally:
            # Creating a table is no part of a transaction here.
            if self._created:
                self._aside(f"DROP TABLE {self._created}")

    def _note_line(self, line: socket.socket) -> None:
        """Only the session's own line may be cut. Another could be carrying the statement that tidies up."""
        self._line = line

    def _connect(
        self, on_dialled: Callable[[socket.socket], None] = lambda line: None
    ) -> tuple["pymysql.Connection[Any]", socket.socket]:
        """Also gives a second handle on its socket, which stays usable when TLS wraps the first."""
        target = self._target
        connection = pymysql.Connection(
            host=target.host,
            user=target.username,
            password=self._password.encode(),
            database=target.database,
            charset="utf8mb4",
            connect_timeout=CONNECT_SECONDS,
            defer_connect=True,
            # With it, a server could ask for any file of this machine.
            local_infile=False,
            ssl=self._tls() if target.tls in ("require", "verify") else None,
            ssl_disabled=target.tls == "off",
        )
        # As text, a time of day can be written back. As a number of seconds, 3600 would become 00:36:00.
        del connection.decoders[FIELD_TYPE.TIME]
        line = self._allowlist.dial(*target.address)
        line.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        on_dialled(handle := line.dup())
        try:
            connection.connect(line)
        except BaseException:
            handle.close()
            raise
        return connection, handle

    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context(cadata=self._target.ca_certificate or None)
        if self._target.tls != "verify":
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context

    def _aside(self, statement: str) -> None:
        """Tidies up on a connection of its own, if that can be had."""
        with suppress(pymysql.Error, Failure):
            connection, line = self._connect()
            with line, closing(connection):
                connection.query(statement)

    def _interrupt(self) -> None:
        # Cut off, a CREATE could still succeed, and nobody would know to drop its table.
        self._not_creating.wait(CONNECT_SECONDS)
        self._line.shutdown(socket.SHUT_RDWR)
        # The server would notice the closed line only when it had rows to send.
        self._aside(f"KILL {self._connection.thread_id()}")  # type: ignore[no-untyped-call]

    def _execute(self, statement: str, values: Sequence[Any] | None = None) -> Rows:
        with self._connection.cursor() as cursor:
            cursor.execute(statement, values)
            rows: Rows = cursor.fetchall()
            return rows

    def greet(self) -> str:
        version = self._execute("SELECT VERSION()")[0][0]
        encrypted = any(cipher for _, cipher in self._execute("SHOW SESSION STATUS LIKE 'Ssl_cipher'"))
        product = "MariaDB" if "MariaDB" in version else "MySQL"
        return f"{product} {version.partition('-')[0]}, {'with' if encrypted else 'without'} TLS"

    def _tables(self, search: str, limit: int, offset: int) -> Rows:
        return self._execute(
            """SELECT '', table_name, table_type LIKE '%%VIEW', table_rows FROM information_schema.tables
            WHERE table_schema = DATABASE() AND LOCATE(%s, LOWER(table_name)) > 0
            ORDER BY table_name LIMIT %s OFFSET %s""",
            [search, limit, offset],
        )

    def _open(self, query: str) -> tuple[list[str], Callable[[int], Rows]]:
        # For the session, since a statement such as DROP ends the transaction before it runs.
        self._execute("SET SESSION TRANSACTION READ ONLY")
        cursor = self._connection.cursor(_Abandonable)
        cursor.execute(query)
        if not cursor.description:
            raise Failure("The query gives no columns. It must be a SELECT.")
        readers = {n: read for n, field in enumerate(cursor.fields) if (read := _reader(field))}

        def fetch(count: int) -> Rows:
            rows = [list(row) for row in cursor.fetchmany(count)]
            for position, read in readers.items():
                for row, value in zip(rows, read([row[position] for row in rows]), strict=True):
                    row[position] = value
            return rows

        return [column[0] for column in cursor.description], fetch

    def _columns(self, table: str) -> list[str] | None:
        try:
            return [row[0] for row in self._execute(f"SHOW COLUMNS FROM {table}")]
        except pymysql.ProgrammingError as error:
            if error.args[0] != ER.NO_SUCH_TABLE:
                raise
            return None

    def _type(self, dtype: pl.DataType, is_key: bool) -> str:
        if dtype.is_temporal():
            return "DATE" if dtype == pl.Date else "DATETIME(6)"
        if dtype.is_numeric():
            return "BIGINT" if dtype.is_signed_integer() else "DOUBLE" if dtype.is_float() else "DECIMAL(65, 20)"
        if dtype == pl.Boolean:
            return "BOOLEAN"
        return f"VARCHAR({_KEY_LENGTH}) COLLATE utf8mb4_bin" if is_key else "MEDIUMTEXT CHARACTER SET utf8mb4"

    def _create(self, table: str, types: Mapping[str, str], keys: Sequence[str]) -> None:
        self._execute("SET default_storage_engine = InnoDB")
        self._not_creating.clear()
        try:
            self._go_on()
            super()._create(table, types, keys)
            self._created = table
        finally:
            self._not_creating.set()

    def _begin_writing(self, table: str) -> None:
        # Otherwise a value that does not fit is cut to size with only a warning, and an ANSI mode hides the engine.
        self._execute("SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO', innodb_lock_wait_timeout = 60")
        definition = self._execute(f"SHOW CREATE TABLE {table}")[0][1]
        engine = definition.rpartition("\n) ENGINE=")[2].split()[0]
        able = {row[0] for row in self._execute("SHOW ENGINES") if row[3] == "YES"}
        if engine not in able:
            raise Failure(f"{table} is not a table with transactions, so a failed write could not be undone.")
        self._whole = {row[0] for row in self._execute(f"SHOW COLUMNS FROM {table}") if _WHOLE.match(row[1])}
        self._connection.begin()

    def _dependants(self, table: str) -> Rows:
        *schema, name = parts_of(table)
        return self._execute(
            """SELECT DISTINCT table_name FROM information_schema.referential_constraints
            WHERE unique_constraint_schema = COALESCE(%s, DATABASE()) AND referenced_table_name = %s
              AND delete_rule IN ('CASCADE', 'SET NULL')
              AND (constraint_schema, table_name) <> (unique_constraint_schema, referenced_table_name)""",
            [schema[0] if schema else None, name],
        )

    def _stage(self, table: str, columns: Sequence[str], keys: Sequence[str]) -> None:
        types = {row[0]: row[1] for row in self._execute(f"SHOW COLUMNS FROM {table}")}
        index = ", ".join(self.quote(k) + f"({_KEY_LENGTH})" * types[k].endswith(("text", "blob")) for k in keys)
        empty = f"SELECT {self._list(columns)} FROM {table} LIMIT 0"
        self._execute(f"CREATE TEMPORARY TABLE {self.STAGING} (INDEX ({index})) {empty}")

    def _insert(self, table: str, columns: Sequence[str], rows: Rows) -> None:
        pending: list[str] = []
        length = 0
        for number, row in enumerate(rows, 1):
            for name, value in zip(columns, row, strict=True):
                if isinstance(value, float) and not math.isfinite(value):
                    raise Failure(f'Row {self.done + number:,} has {value} in "{name}", which MySQL cannot store.')
                # Even in strict mode, the server would round it.
                if isinstance(value, float) and name in self._whole and not value.is_integer():
                    raise Failure(f'Row {self.done + number:,} has {value} in "{name}", which takes whole numbers.')
            pending.append(f"({','.join(map(self._connection.escape, row))})")
            length += len(pending[-1])
            if length > _STATEMENT_LENGTH or number == len(rows):
                self._execute(f"INSERT INTO {table} ({self._list(columns)}) VALUES {','.join(pending)}")
                pending, length = [], 0

    def _merge(self, table: str, values: Sequence[str], same: str) -> None:
        if changes := ", ".join(f"t.{name} = s.{name}" for name in values):
            self._execute(f"UPDATE {table} t JOIN {self.STAGING} s ON {same} SET {changes}")
        self._execute(f"DELETE s FROM {self.STAGING} s JOIN {table} t ON {same}")

    def _commit(self, committing: Callable[[str], None]) -> None:
        committing("unknown")
        self._created = ""
        self._connection.commit()


class _Abandonable(SSCursor):
    """Its parent class reads every remaining row before it is collected."""

    @property
    def fields(self) -> list[Any]:
        """Unlike `description`, these have the columns' flags."""
        return list(vars(self)["_result"].fields)

    def __del__(self) -> None:
        if result := getattr(self, "_result", None):
            result.unbuffered_active = False


def _reader(field: Any) -> Callable[[list[Any]], list[Any]] | None:
    type, length = field.type_code, field.length
    if type in _INTEGERS and field.flags & FLAG.ZEROFILL and length > 1:
        return lambda values: [v if v is None else str(v).zfill(length) for v in values]
    if type == FIELD_TYPE.BIT:
        return lambda values: _truths([v if v is None else int.from_bytes(v) for v in values], length)
    if type == FIELD_TYPE.TINY:
        return lambda values: _truths(values, length)
    return None


def _truths(values: list[Any], length: int) -> list[Any]:
    """BOOLEAN is TINYINT(1), which can hold other numbers too."""
    return [v if v is None else bool(v) for v in values] if length == 1 and set(values) <= {0, 1, None} else values
