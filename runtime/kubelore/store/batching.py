"""Working through many rows, a batch at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import BindParameter, ColumnElement, Dialect, Text, TypeDecorator, type_coerce
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from kubelore.store.database import Connection

T = TypeVar("T")


def chunks(values: Iterable[T], size: int = 2_000) -> Iterator[list[T]]:
    rest = iter(values)
    while chunk := list(islice(rest, size)):
        yield chunk


def among(column: ColumnElement[int], numbers: Iterable[int] | BindParameter[Any]) -> ColumnElement[bool]:
    """An IN with one parameter: binding thousands of numbers one by one takes longer than the statement."""
    given = numbers if isinstance(numbers, BindParameter) else tuple(numbers)
    return _Among(column, type_coerce(given, _Numbers())).as_comparison(1, 2)


def follow_indexes(conn: Connection) -> None:
    """For the rest of a transaction that pages through rows too new for the planner's statistics.

    PostgreSQL takes such rows to be few, and would fetch and sort all that remain for each page.
    """
    if conn.dialect.name == "postgresql":
        conn.exec_driver_sql("SET LOCAL enable_sort = off")


class _Numbers(TypeDecorator[Iterable[int]]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Iterable[int] | None, dialect: Dialect) -> str:
        listed = ",".join(map(str, value or ()))
        return f"{{{listed}}}" if dialect.name == "postgresql" else f"[{listed}]"


class _Among(FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among)
def _spell_among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, numbers = (compiler.process(each, **options) for each in element.clauses)
    if compiler.dialect.name == "postgresql":
        # Behind a subquery the planner cannot count them, so it always walks the index, and in order.
        return f"({column} = ANY(CAST((SELECT CAST({numbers} AS bigint[])) AS bigint[])))"
    return f"({column} IN (SELECT value FROM json_each({numbers})))"
