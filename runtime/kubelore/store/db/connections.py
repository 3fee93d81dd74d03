"""The connection pool, and the translation of driver errors into Kubelore's errors."""

import re
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy
from sqlalchemy import URL, Connection, ExceptionContext, Executable, event, exc

from kubelore import metrics
from kubelore.capacity.budget import current_account
from kubelore.capacity.shares import Shares
from kubelore.errors import InvalidInput, Unavailable
from kubelore.jsontext import compact
from kubelore.store.db.urls import URL_FIELD, connect_arguments

Statement = TypeVar("Statement", bound=Executable)

_PREPARE = "prepare"
_POOL_WAIT_SECONDS = 10
_PLANS_KEPT = 32
_STATEMENTS_KEPT = 256
_PLACEHOLDER = re.compile(r"%%|%\(([^)]+)\)s")
_SQLITE_WAIT_SECONDS = 30
_DEADLOCK_STATES = ("40001", "40P01")
_PROGRAM_LIMITS = "54"
_READ_ONLY = "25006"
_SESSION = {
    # A pod that vanishes closes no connection. The server must free its locks before their waiters give up, at 20 s.
    "tcp_keepalives_idle": "5s",
    "tcp_keepalives_interval": "2s",
    "tcp_user_timeout": "15s",
    # PostgreSQL would compile each large exact search anew.
    "jit": "off",
}
_SET_UNLESS_CHOSEN = """
    SELECT set_config(name, ours, false) FROM unnest(CAST(%s AS text[]), CAST(%s AS text[])) AS wanted (name, ours)
    JOIN pg_settings USING (name) WHERE source = 'default'"""


class Contention(Unavailable):
    """A transaction lost a race with another one, and can be run again."""


class Pool:
    def __init__(self, url: URL, size: int) -> None:
        is_postgres = url.get_backend_name() == "postgresql"
        self.engine = sqlalchemy.create_engine(
            url,
            poolclass=sqlalchemy.QueuePool,
            pool_size=size,
            max_overflow=0,
            pool_use_lifo=True,
            hide_parameters=True,
            json_serializer=compact,
            connect_args=connect_arguments(url) if is_postgres else _sqlite_options(url),
        )
        event.listen(self.engine, *(("checkout", _refuse_closed) if is_postgres else ("connect", _configure_sqlite)))
        if is_postgres:
            event.listen(self.engine, "connect", _configure_postgres)
            event.listen(self.engine, "do_execute", _execute_frequent)
        event.listen(self.engine, "handle_error", _leave_standby)
        # Callers wait here, since SQLAlchemy's pool wakes nobody when an attempt to connect fails.
        self._shares = Shares(size)
        self._last_failure = (0.0, "")

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        asked_at = time.monotonic()
        with self._shares.portion() as portion:
            if not portion.resize(current_account(), 1, seconds=_POOL_WAIT_SECONDS):
                metrics.SHED.labels("connections").inc()
                raise Unavailable("every database connection is busy", retry_after=1)
            with _translated(), self._connect(asked_at) as connection:
                yield connection

    def _connect(self, asked_at: float) -> Connection:
        """Connect. Fails at once if another attempt failed while this caller waited, so timeouts do not add up."""
        failed_at, message = self._last_failure
        if failed_at > asked_at:
            raise Unavailable(message, retry_after=1)
        try:
            return self.engine.connect()
        except exc.OperationalError as error:
            self._last_failure = (time.monotonic(), _unavailable(error))
            raise
        except exc.ProgrammingError as error:
            raise InvalidInput(_cause(error), field=URL_FIELD) from None


def _refuse_closed(connection: Any, *_: object) -> None:
    """Detect a connection that the server has closed, without the round trip of a ping.

    It takes two reads: the first gets the server's error message, and the second the end of the stream.
    """
    try:
        connection.pgconn.consume_input()
        connection.pgconn.consume_input()
    except connection.OperationalError:
        raise exc.DisconnectionError from None


def _configure_postgres(connection: Any, _record: object) -> None:
    """Settings and prepared statements do not survive a transaction pooler, which announces a process id of its own."""
    connection.autocommit = True
    (serving,) = connection.execute("SELECT pg_backend_pid()").fetchone()
    if serving == connection.info.backend_pid:
        connection.execute(_SET_UNLESS_CHOSEN, [list(_SESSION), list(_SESSION.values())])
        # Only on request: for most statements the best plan depends on the size of the namespace.
        connection.prepare_threshold = sys.maxsize
        connection.prepared_max = _PLANS_KEPT
    connection.autocommit = False


def frequent(statement: Statement, *, prepare: bool = True) -> Statement:
    """Mark a statement that is sent often. With `prepare`, PostgreSQL plans it once for each connection."""
    return statement.execution_options(**{_PREPARE: prepare})


def _execute_frequent(cursor: Any, statement: str, parameters: Any, context: Any) -> bool:
    """Returns whether it has run the statement. psycopg ignores `prepare` where the connection does not allow it."""
    if not context or (prepare := context.execution_options.get(_PREPARE)) is None:
        return False
    from psycopg import RawCursor

    # An ordinary cursor caches only short statements, and would search a long one for its placeholders on every call.
    numbered, names = _numbered(statement)
    context.cursor = RawCursor(cursor.connection)
    context.cursor.execute(numbered, [parameters[name] for name in names], prepare=prepare)
    return True


@lru_cache(_STATEMENTS_KEPT)
def _numbered(statement: str) -> tuple[str, list[str]]:
    """The statement with PostgreSQL's own placeholders, and the names of their values."""
    numbers: dict[str, int] = {}

    def replacement(found: re.Match[str]) -> str:
        return f"${numbers.setdefault(found[1], len(numbers) + 1)}" if found[1] else "%"

    return _PLACEHOLDER.sub(replacement, statement), list(numbers)


def _leave_standby(context: ExceptionContext) -> None:
    """After a failover, the pool's connections may lead to a server that is now a standby. New ones will not."""
    if getattr(context.original_exception, "sqlstate", None) == _READ_ONLY:
        context.is_disconnect = True


def _unavailable(error: exc.DBAPIError) -> str:
    if getattr(error.orig, "sqlstate", None) == _READ_ONLY:
        return f"the database is read-only; unless it is failing over, point {URL_FIELD} at its primary"
    return f"the database is unavailable: {_cause(error)}"


def _cause(error: exc.DBAPIError) -> str:
    return str(error.orig).strip().partition("\n")[0]


def _sqlite_options(url: URL) -> dict[str, Any]:
    path = Path(url.database or "")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise Unavailable(f"cannot create the database {path}: {error.strerror}") from None
    return {"timeout": _SQLITE_WAIT_SECONDS, "check_same_thread": False, "isolation_level": None}


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # Switching to WAL fails at once if another process is making the same switch, which then applies to both.
    with suppress(sqlite3.OperationalError):
        connection.execute("PRAGMA journal_mode=WAL")
    for pragma in ("foreign_keys=ON", "secure_delete=ON", "cache_size=-32000"):
        connection.execute(f"PRAGMA {pragma}")


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except exc.DBAPIError as error:
        if getattr(error.orig, "sqlstate", None) in _DEADLOCK_STATES:
            raise Contention("the write lost a race with another one", retry_after=0.1) from None
        if error.connection_invalidated or _is_outage(error):
            raise Unavailable(_unavailable(error), retry_after=1) from error
        raise


def _is_outage(error: exc.DBAPIError) -> bool:
    """Both drivers also raise OperationalError for a statement that can never succeed, such as one past a limit."""
    if type(error) not in (exc.OperationalError, exc.InterfaceError, exc.DatabaseError):
        return False
    if error.statement is None:  # It happened while connecting or committing.
        return True
    if isinstance(error.orig, sqlite3.Error):
        return error.orig.sqlite_errorcode != sqlite3.SQLITE_ERROR
    # Without a state, psycopg itself has refused the statement, on a connection that is still open.
    state: str | None = getattr(error.orig, "sqlstate", None)
    return state is not None and not state.startswith(_PROGRAM_LIMITS)
