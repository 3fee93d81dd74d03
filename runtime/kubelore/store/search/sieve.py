"""A search's filters as SQL, with their values left as parameters.

Statements cost more to build than to run, so they are kept, by their sieve. A sieve has no value of a filter: searches
for different values share one statement, and what was searched for is not kept with it.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self

from sqlalchemy import ColumnElement, FromClause, Table, Text, and_, bindparam, case, exists, func, or_, select, true
from sqlalchemy.dialects.postgresql import JSONB

from kubelore.api.filters import Condition
from kubelore.store.entities import lineage
from kubelore.store.entities.entities import LIVE
from kubelore.store.search.withholding import Lessons, is_among
from kubelore.store.tables.core import entities, links
from kubelore.store.tables.search import TEXT_PART

Clause = ColumnElement[bool]

STATEMENTS_KEPT = 256
NAMESPACE = bindparam("namespace", type_=entities.c.namespace.type)

_RANGES: dict[str, Callable[[Any, Any], Clause]] = {
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}
_SQLITE_TYPES: dict[type, tuple[str, ...]] = {
    bool: ("true", "false"),
    str: ("text",),
    int: ("integer", "real"),
    float: ("integer", "real"),
}


class Test(NamedTuple):
    """A `Condition` without its key and values. The names of their parameters begin with `name`."""

    name: str
    field: str
    operator: str
    is_negated: bool
    kinds: tuple[type, ...]

    @classmethod
    def of(cls, condition: Condition, name: str) -> Self:
        if condition.operator == "exists":
            return cls(name, condition.field, "exists", not condition.values[0], ())
        kinds = tuple(map(type, condition.values))
        return cls(name, condition.field, condition.operator, condition.operator == "not_in", kinds)

    def parameters(self, condition: Condition) -> Iterator[tuple[str, Any]]:
        yield f"{self.name}_key", condition.key
        yield from ((f"{self.name}_{place}", value) for place, value in enumerate(condition.values))

    @property
    def key(self) -> ColumnElement[str]:
        return bindparam(f"{self.name}_key", type_=Text)

    def values(self, type_: Any = None) -> list[ColumnElement[Any]]:
        return [bindparam(f"{self.name}_{place}", type_=type_) for place in range(len(self.kinds))]


class Sieve(NamedTuple):
    """What the SQL of a `Scope` depends on. Run its clauses with `Scope.parameters`."""

    tests: tuple[Test, ...]
    min_support: int
    texts_only: bool
    any_state: bool
    withheld: tuple[Lessons, ...]
    place: int

    def admits(self, dialect: str) -> Clause:
        """The SQL condition on `entities` that an entity is live and passes the filters.

        It does not test the namespace or subject. The caller must search only the scope's shelves (partitions of the
        index), and check each result with `Scope.contains`.
        """
        clauses = [LIVE, *(_clause(test, dialect) for test in self.tests)]
        if not self.any_state:
            clauses.append(entities.c.state == "live")
        if self.min_support > 1:
            clauses.append(entities.c.support >= self.min_support)
        return and_(*clauses, *(~is_among(lessons) for lessons in self.withheld))

    def admits_row(self, index: Table, dialect: str) -> Clause:
        """`admits` for an index row. A scalar subquery forces one lookup per row, whatever the statistics."""
        admitted = select(self.admits(dialect)).where(entities.c.seq == index.c.entity_seq).correlate(index)
        return self.admits_part(index) & admitted.scalar_subquery()

    def admits_part(self, index: Table) -> Clause:
        return index.c.part + 0 == TEXT_PART if self.texts_only else true()


def _clause(test: Test, dialect: str) -> Clause:
    if test.field == "metadata":
        found = _in_jsonb(test) if dialect == "postgresql" else _in_json(test)
    elif test.field == "trace_id":
        traces = test.values(links.c.source.type)
        derived = exists().where(lineage.CURRENT, links.c.namespace == NAMESPACE, links.c.source.in_(traces))
        found = or_(func.coalesce(entities.c.source, "").in_(traces), derived.correlate(entities))
    else:
        column = entities.c[test.field]
        values = test.values(column.type)
        found = _RANGES[test.operator](column, values[0]) if test.operator in _RANGES else column.in_(values)
    return ~found if test.is_negated else found


def _in_jsonb(test: Test) -> Clause:
    stored = entities.c.metadata.op("->", return_type=JSONB)(test.key)
    if test.operator == "exists":
        return stored.is_not(None)
    if test.operator not in _RANGES:
        found = or_(*map(stored.contains, test.values(JSONB)))
    elif test.kinds[0] is str:
        text = entities.c.metadata.op("->>", return_type=Text)(test.key).self_group().collate("C")
        found = (func.jsonb_typeof(stored) == "string") & _RANGES[test.operator](text, *test.values(Text))
    else:
        found = (func.jsonb_typeof(stored) == "number") & _RANGES[test.operator](stored, *test.values(JSONB))
    return func.coalesce(found, False)


def _in_json(test: Test) -> Clause:
    # SQLite's JSON paths cannot spell every key, so the keys are walked.
    entry = func.json_each(entities.c.metadata).table_valued("key", "value", "type", "atom")
    keyed = select(true()).select_from(entry).where(entry.c.key == test.key).correlate(entities)
    if test.operator == "exists":
        return keyed.exists()
    if test.operator in _RANGES:
        is_comparable = entry.c.type.in_(_SQLITE_TYPES[test.kinds[0]])
        return keyed.where(is_comparable, _RANGES[test.operator](entry.c.atom, *test.values())).exists()
    item = func.json_each(case((entry.c.type == "array", entry.c.value), else_="[]")).table_valued("type", "atom")
    listed = select(true()).select_from(item).where(_is_one_of(item, test)).correlate(entry)
    return keyed.where(_is_one_of(entry, test) | listed.exists()).exists()


def _is_one_of(element: FromClause, test: Test) -> Clause:
    by_type: dict[Sequence[str], list[ColumnElement[Any]]] = {}
    for kind, value in zip(test.kinds, test.values(), strict=True):
        by_type.setdefault(_SQLITE_TYPES[kind], []).append(value)
    return or_(*(element.c.type.in_(types) & element.c.atom.in_(values) for types, values in by_type.items()))
