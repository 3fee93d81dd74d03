"""Transactions, advisory locks, and the installation's hash key."""

import hashlib
import hmac
import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import sqlalchemy
from sqlalchemy import Column, ColumnElement, Connection, Executable, Integer, Table, literal_column, select
from sqlalchemy.dialects import postgresql, sqlite

from kubelore.caching import cached_property
from kubelore.errors import Unavailable
from kubelore.jsontext import canonical
from kubelore.settings import Settings
from kubelore.store.db.clock import DatabaseClock
from kubelore.store.db.connections import Contention, Pool, frequent
from kubelore.store.db.urls import parse_url
from kubelore.store.tables.core import installation

__all__ = [
    "Condition",
    "Connection",
    "Contention",
    "Database",
    "KeyedHash",
    "columns",
    "fetch",
    "inline",
    "insert",
    "lock",
]

Row = TypeVar("Row")
Condition = ColumnElement[bool]
"""A WHERE clause, which the layers above pass from one store function to another."""
KeyedHash = Callable[..., str]
"""The type of `Database.keyed_hash`."""

# One stuck transaction must not fill every pod's pool with waiters, which would starve all other tenants too.
LOCK_WAIT_SECONDS = 20.0
_LOCKING = "SELECT set_config('lock_timeout', :wait, true), {}(key) FROM unnest(CAST(:keys AS bigint[])) key"
_LOCK = sqlalchemy.text(_LOCKING.format("pg_advisory_xact_lock"))
_SHARED_LOCK = sqlalchemy.text(_LOCKING.format("pg_advisory_xact_lock_shared"))
_TRYING = """
    SELECT set_config('lock_timeout', :wait, true), CASE WHEN {}(:key) THEN (
        SELECT count(pg_advisory_xact_lock(key)) >= 0 FROM unnest(CAST(:keys AS bigint[])) key
    ) END"""
_TRY_LOCK = frequent(sqlalchemy.text(_TRYING.format("pg_try_advisory_xact_lock")))
_TRY_SHARED_LOCK = frequent(sqlalchemy.text(_TRYING.format("pg_try_advisory_xact_lock_shared")))

WRONG_KEY = (
    "KUBELORE_HASH_KEY is not the key that this database was first used with, so nothing is served: under another key, "
    "erased subjects would not be recognised. Restore the first key (in a cluster, the Secret of the chart's hashKey, "
    "from your backup), and restart"
)

_log = logging.getLogger(__name__)


class Database:
    def __init__(self, settings: Settings) -> None:
        self.url = parse_url(settings.database_url)
        self.is_postgres = self.url.get_backend_name() == "postgresql"
        self._given_key, self._has_reported_key = settings.hash_key, False
        # SQLite makes a waiting writer poll. Within one process, a thread lock passes to the next writer without delay.
        self._writer = nullcontext() if self.is_postgres else threading.RLock()
        self.pool = Pool(self.url, settings.database_pool_size)
        self.clock = DatabaseClock(self.pool.engine)
        self._turnstiles = WeakValueDictionary[str, threading.Semaphore]()
        self._turnstiles_lock = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self.pool.connection() as connection:
            yield connection
            # A rollback would make psycopg deallocate the connection's prepared statements.
            if self.is_postgres and not connection.invalidated:
                connection.commit()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that commits when the block exits without an error."""
        with self._writer, self.pool.connection() as connection, connection.begin():
            if not self.is_postgres:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def write_under(self, namespace: str, *, exclusive: bool, then: Sequence[str] = ()) -> Iterator[Connection]:
        """A transaction that begins by taking a namespace's lock, and `then` these exclusive ones, in one statement.

        Of this process's waiters for the lock, only one waits in the database. The others wait without a connection.
        """
        name = f"namespace:{namespace}"
        with self.write() as connection:
            trying = _TRY_LOCK if exclusive else _TRY_SHARED_LOCK
            values = _locking(then, LOCK_WAIT_SECONDS) | {"key": _key(name)}
            if not self.is_postgres or connection.execute(trying, values).one()[1]:
                yield connection
                return
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        with self._turnstiles_lock:
            turnstile = self._turnstiles.setdefault(name, threading.Semaphore())
        if not turnstile.acquire(timeout=LOCK_WAIT_SECONDS):
            raise Unavailable("another operation has locked the namespace: lock timeout", retry_after=1)
        with ExitStack() as transaction:
            try:
                connection = transaction.enter_context(self.write())
                left = max(deadline - time.monotonic(), LOCK_WAIT_SECONDS / 10)
                connection.execute(_LOCK if exclusive else _SHARED_LOCK, _locking([name], left))
            finally:
                turnstile.release()
            lock(connection, *then)
            yield connection

    @contextmanager
    def autocommit(self) -> Iterator[Connection]:
        """A connection for statements that cannot run in a transaction, and for hot reads (saves two round trips)."""
        with self.pool.connection() as connection:
            yield connection.execution_options(isolation_level="AUTOCOMMIT") if self.is_postgres else connection

    def keyed_hash(self, *parts: Any) -> str:
        """An HMAC of JSON values under the installation's key. The first part should name the hash's purpose."""
        return hmac.new(self.key, canonical(parts).encode(), "sha256").hexdigest()

    @cached_property
    def key(self) -> bytes:
        """The installation's hash key. Read it before any transaction, since the first read needs a connection."""
        given = self._given_key.get_secret_value() if self._given_key else None
        mine = f"given:{hashlib.sha256(given.encode()).hexdigest()}" if given else f"made:{secrets.token_hex(32)}"
        query = select(installation.c.value).where(installation.c.name == "hash_key")
        with self.read() as connection:
            stored: str | None = connection.scalar(query)
        if stored is None:
            with self.write() as connection:
                connection.execute(
                    insert(connection, installation).on_conflict_do_nothing(), {"name": "hash_key", "value": mine}
                )
                stored = connection.execute(query).scalar_one()
        if stored.startswith("made:"):
            return stored.removeprefix("made:").encode()
        if given is None or stored != mine:
            if not self._has_reported_key:
                self._has_reported_key = True
                _log.error(WRONG_KEY)
            raise Unavailable(WRONG_KEY)
        return given.encode()

    def check_given_key(self) -> None:
        """Raise Unavailable if a key is given and the database has another. Unlike `key`, this never stores one."""
        with self.read() as connection:
            is_used = connection.scalar(select(installation.c.name).where(installation.c.name == "hash_key"))
        if is_used and self._given_key:
            self._has_reported_key = True  # The caller prints the error.
            _ = self.key

    def vacuum(self) -> None:
        """Rewrite SQLite's file. `secure_delete` misses the copies that rows leave when they move between pages."""
        if not self.is_postgres:
            with self._writer, self.autocommit() as conn:
                conn.exec_driver_sql("VACUUM")

    def truncate_log(self) -> bool:
        """Truncate SQLite's write-ahead log, which keeps old copies of deleted data. False if the log is in use."""
        if self.is_postgres:
            return True
        with self.autocommit() as conn:
            busy, *_ = conn.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()
        return not busy

    def close(self) -> None:
        self.pool.engine.dispose()


def fetch(connection: Connection, row_type: Callable[..., Row], statement: Executable) -> list[Row]:
    """Return the rows as named tuples. The statement must select the fields of `row_type`, in their order."""
    return [row_type(*row) for row in connection.execute(statement)]


def columns(table: Table, row_type: Any) -> list[Column[Any]]:
    """The table's columns that match a named tuple's fields, in the same order."""
    return [table.c[name] for name in row_type._fields]


def inline(number: int) -> ColumnElement[int]:
    """A number in the text of a statement, where a prepared plan can depend on it."""
    return literal_column(f"{number:d}", Integer)


def insert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return postgresql.insert(table) if connection.dialect.name == "postgresql" else sqlite.insert(table)


def lock(connection: Connection, *names: str, patient: bool = False) -> None:
    """Take advisory locks in the given order. They end with the transaction, so they are safe behind a pooler.

    Unless `patient`, the rest of the transaction waits at most LOCK_WAIT_SECONDS for any lock. Does nothing on SQLite,
    which allows only one writer anyway.
    """
    if names and connection.dialect.name == "postgresql":
        connection.execute(_LOCK, _locking(names, 0 if patient else LOCK_WAIT_SECONDS))


def _locking(names: Sequence[str], seconds: float) -> dict[str, Any]:
    return {"keys": list(map(_key, names)), "wait": f"{round(seconds * 1000)}ms"}


def _key(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
