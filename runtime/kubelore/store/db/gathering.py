"""Sending several reads, or several inserts, to PostgreSQL as one statement. SQLite runs them one by one.

A statement costs far more in this process than in the database, so the paths that write send few, and build each once.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from typing import Any, Generic, Self, TypeVar

import orjson
import sqlalchemy
from sqlalchemy import (
    JSON,
    BindParameter,
    Executable,
    FromClause,
    LargeBinary,
    Table,
    Text,
    bindparam,
    event,
    exc,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.sql.visitors import replacement_traverse

from kubelore import limits
from kubelore.caching import cached_property
from kubelore.jsontext import compact
from kubelore.store.db.connections import frequent
from kubelore.store.db.database import Connection, Contention
from kubelore.store.tables.columns import JsonText

T = TypeVar("T")
U = TypeVar("U")
Rows = Sequence[Sequence[Any]]
Upsert = postgresql.Insert | sqlite.Insert

_COMBINATIONS_KEPT = 256
_MOST_WAITING_BYTES = limits.MIB
_UNIQUE_VIOLATION = "23505"
_WAITING = "gathered inserts"


class Lookup(Generic[T]):
    """A statement with its values, and later its answer. It is sent once: alone by `on`, or with others by `together`.

    The statement must be a constant with named parameters. `parse` must not depend on the order of the rows.
    """

    def __init__(self, statement: Executable, values: Mapping[str, Any] | None, parse: Callable[[Rows], T]) -> None:
        """With None for `values` there is nothing to look for, and so nothing is sent."""
        self.statement, self.values, self._parse = statement, values or {}, parse
        self.rows: Rows | None = () if values is None else None

    def on(self, conn: Connection) -> T:
        if self.rows is None:
            self.rows = self.send(conn)
        return self.answer

    @property
    def answer(self) -> T:
        assert self.rows is not None, "the lookup has not been sent"
        return self._parse(self.rows)

    def then(self, convert: Callable[[T], U]) -> "Lookup[U]":
        """A query that has not been sent, with its answer converted."""
        values = self.values if self.rows is None else None
        return Lookup(self.statement, values, lambda rows: convert(self._parse(rows)))

    def send(self, conn: Connection) -> Rows:
        """Run the statement by itself."""
        return conn.execute(self.statement, self.values).all()


class PostgresLookup(Lookup[T]):
    """It finds no rows on SQLite, which has one writer at a time, and so no need of locks."""

    def send(self, conn: Connection) -> Rows:
        return super().send(conn) if _is_postgres(conn) else ()


def column_set(rows: Rows) -> set[Any]:
    return {row[0] for row in rows}


def together(conn: Connection, *lookups: Lookup[Any]) -> None:
    """Send the lookups that have no answer yet. None may depend on what another writes, or on a lock that it takes."""
    unsent = [each for each in lookups if each.rows is None]
    if len(unsent) < 2 or not _is_postgres(conn):
        for each in unsent:
            each.rows = each.send(conn)
        return
    statement, spans = _joined(tuple(each.statement for each in unsent))
    values = {f"{name}_of_{at}": value for at, each in enumerate(unsent) for name, value in each.values.items()}
    rows = conn.execute(statement, values).all()
    for each, span in zip(unsent, spans, strict=True):
        each.rows = [row[span.start + 1 : span.stop] for row in rows if row[span.start]]


@lru_cache(_COMBINATIONS_KEPT)
def _joined(statements: tuple[Any, ...]) -> tuple[Executable, list[range]]:
    """One query for the rows of all the statements. Each has its own columns, of which the first marks its rows."""
    parts: list[FromClause] = []
    spans: list[range] = []
    for at, statement in enumerate(statements):
        own = _with_suffix(statement, f"_of_{at}")
        result = own.cte() if own.is_dml else own.subquery()
        parts.append(select(sqlalchemy.true().label("is_own"), *result.c).subquery())
        start = spans[-1].stop if spans else 0
        spans.append(range(start, start + len(parts[-1].c)))
    joined = parts[0]
    for part in parts[1:]:
        joined = joined.join(part, sqlalchemy.false(), full=True)
    every = select(*(column.label(None) for part in parts for column in part.c)).select_from(joined)
    # A plan that was made for small namespaces could scan a large one.
    return frequent(every, prepare=False), spans


def _with_suffix(statement: Any, suffix: str) -> Any:
    def renamed(element: Any, **_: Any) -> Any:
        if isinstance(element, BindParameter) and element.required:
            return bindparam(element.key + suffix, type_=element.type, expanding=element.expanding)
        return None

    return replacement_traverse(statement, {}, renamed)


class Insert:
    """A way to insert rows into a table, which is declared once. A row maps each of `names` to its value."""

    def __init__(
        self, table: Table, names: Iterable[str], on_conflict: Callable[[Upsert], Upsert] | None = None
    ) -> None:
        self.table, self._names, self._on_conflict = table, tuple(names), on_conflict or (lambda plain: plain)
        self._encoders = {name: encode for name in self._names if (encode := _encoder(table.c[name].type))}
        self._returned: Sequence[Any] = ()

    def returning(self, *names: str) -> Self:
        self._returned = [self.table.c[name] for name in names]
        return self

    def add(self, conn: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
        """Insert the rows: at once or, within `gathering`, before the connection's next statement."""
        if not rows:
            return
        if not _is_postgres(conn):
            conn.execute(self.for_sqlite, rows)
        elif (waiting := conn.info.get(_WAITING)) is not None:
            waiting.add(self, rows)
        else:
            conn.execute(self.for_postgres, {"rows": self.encoded(rows).decode()})

    def lookup(self, rows: Sequence[Mapping[str, Any]], parse: Callable[[Rows], T]) -> Lookup[T]:
        """An insert whose caller needs the `returning` columns of the rows that it stored."""
        return _Inserting(self, rows, parse)

    @cached_property
    def for_sqlite(self) -> Executable:
        return self._completed(sqlite.insert(self.table))

    @cached_property
    def for_postgres(self) -> Executable:
        """All rows are one JSON parameter, so that the statement is the same for any number of them."""
        document = sqlalchemy.cast(bindparam("rows", type_=Text), JSON)
        given = sqlalchemy.func.json_populate_recordset(sqlalchemy.text(f"CAST(NULL AS {self.table.name})"), document)
        rows = select(*given.table_valued(*self._names).c)
        return self._completed(postgresql.insert(self.table).from_select(self._names, rows))

    def encoded(self, rows: Sequence[Mapping[str, Any]]) -> bytes:
        if encoders := self._encoders.items():
            rows = [
                {**row, **{name: encode(row[name]) for name, encode in encoders if row[name] is not None}}
                for row in rows
            ]
        # orjson refuses a subclass of datetime, such as pandas and pendulum have.
        return orjson.dumps(rows, default=datetime.isoformat)

    def _completed(self, plain: Upsert) -> Executable:
        statement = self._on_conflict(plain.inline())
        return statement.returning(*self._returned) if self._returned else statement


def skipping(statement: Upsert) -> Upsert:
    """For `on_conflict`: leave out the rows that are stored already."""
    return statement.on_conflict_do_nothing()


class _Inserting(Lookup[T]):
    def __init__(self, insert: Insert, rows: Sequence[Mapping[str, Any]], parse: Callable[[Rows], T]) -> None:
        self.statement, self._parse, self._insert, self._given = insert.for_postgres, parse, insert, rows
        self.rows = None if rows else ()

    @property
    def values(self) -> Mapping[str, Any]:  # type: ignore[override]
        return {"rows": self._insert.encoded(self._given).decode()}

    def send(self, conn: Connection) -> Rows:
        return super().send(conn) if _is_postgres(conn) else conn.execute(self._insert.for_sqlite, self._given).all()


def _encoder(kind: Any) -> Callable[[Any], Any] | None:
    """What turns a column's value into the JSON from which PostgreSQL reads it, where that is not the value itself."""
    if isinstance(kind, JsonText):
        return compact
    if isinstance(kind, JSON):
        # orjson refuses integers of more than 64 bits, which users' metadata may hold.
        return lambda value: orjson.Fragment(compact(value))
    if isinstance(kind.dialect_impl(postgresql.dialect()), LargeBinary):  # type: ignore[no-untyped-call]
        return lambda value: "\\x" + value.hex()
    return None


@contextmanager
def gathering(conn: Connection) -> Iterator[None]:
    """Hold back what `Insert.add` is given until any other statement is about to be sent, or the block ends.

    So every statement still sees all that was written before it. Use it inside a transaction.
    """
    if not _is_postgres(conn):
        yield
        return
    # The dictionary belongs to the pooled connection, and cannot be reached through `conn` once that has failed.
    info, waiting = conn.info, _Waiting(conn)
    info[_WAITING] = waiting
    event.listen(conn, "before_cursor_execute", waiting.send)
    try:
        yield
        waiting.send()
    finally:
        del info[_WAITING]
        event.remove(conn, "before_cursor_execute", waiting.send)


class _Waiting:
    def __init__(self, conn: Connection) -> None:
        self._conn = conn
        self._rows: dict[Insert, list[bytes]] = defaultdict(list)
        self._keys: set[tuple[Any, ...]] = set()
        self._bytes = 0

    def add(self, insert: Insert, rows: Sequence[Mapping[str, Any]]) -> None:
        table, key = insert.table, insert.table.primary_key.columns.keys()
        # One statement cannot write a row twice.
        keys = {(table, *map(row.get, key)) for row in rows} if key[0] in rows[0] else set()
        if not keys.isdisjoint(self._keys):
            self.send()
        self._keys |= keys
        self._rows[insert].append(items := insert.encoded(rows)[1:-1])
        self._bytes += len(items)
        if self._bytes > _MOST_WAITING_BYTES:
            self.send()

    def send(self, *_: object) -> None:
        if not (rows := self._rows):
            return
        self._rows, self._keys, self._bytes = defaultdict(list), set(), 0
        values = {f"rows_of_{at}": f"[{b','.join(items).decode()}]" for at, items in enumerate(rows.values())}
        try:
            self._conn.execute(_all_of(tuple(rows)), values)
        except exc.IntegrityError as error:
            if getattr(error.orig, "sqlstate", None) != _UNIQUE_VIOLATION:
                raise
            raise Contention("the write lost a race with another one", retry_after=0.1) from None


@lru_cache(_COMBINATIONS_KEPT)
def _all_of(inserts: tuple[Insert, ...]) -> Executable:
    """PostgreSQL runs the others after the main statement, from the last, so this keeps the order of their locks."""
    first, *others = (_with_suffix(each.for_postgres, f"_of_{at}") for at, each in enumerate(inserts))
    statement: Executable = first.add_cte(*(each.cte() for each in reversed(others)))
    return frequent(statement)


def _is_postgres(conn: Connection) -> bool:
    return conn.dialect.name == "postgresql"
