"""Which entities a search may return, as SQL."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import (
    ColumnElement,
    FromClause,
    Table,
    Text,
    and_,
    bindparam,
    case,
    exists,
    func,
    literal,
    or_,
    select,
    true,
)
from sqlalchemy.dialects.postgresql import JSONB

from kubelore.api.filters import Condition, Value
from kubelore.caching import cached_property
from kubelore.entities import GUIDELINE, TRAJECTORY
from kubelore.store.entities import lineage
from kubelore.store.entities.entities import LIVE, EntityRow
from kubelore.store.search.terms import number
from kubelore.store.search.withholding import Lessons, is_among
from kubelore.store.tables.core import entities, links

Clause = ColumnElement[bool]

STATEMENTS_KEPT = 256
NAMESPACE = bindparam("namespace", type_=entities.c.namespace.type)
TEXT_PART = 0
MOST_PASSAGES = 64
"""A long text's passages are the parts 1 to this, and have only vectors. Every other part is a source task."""
SHARED_SHELVES = (0, 1)

_RANGES: dict[str, Callable[[Any, Any], Clause]] = {
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}


def shelf_of(type: str, subject_id: str | None) -> int:
    """An entity's shelf, which is its partition of the search indexes.

    Trajectories are kept apart from other types, and each subject from all others. Entities with no subject are on the
    two shared shelves.
    """
    kind = int(type == TRAJECTORY)
    return kind if subject_id is None else number(kind, subject_id)


@dataclass(frozen=True)
class Scope:
    namespace: str
    subjects: tuple[str | None, ...]
    """None stands for the entities that have no subject."""
    conditions: tuple[Condition, ...] = ()
    min_support: int = 1
    texts_only: bool = False
    """Match only entities' own texts, not their source tasks: two lessons from one task need not be alike."""
    any_state: bool = False
    """Also match the entities that are pending or rejected."""
    withheld: tuple[Lessons, ...] = ()
    """What experiments keep from this search."""

    @cached_property
    def sieve(self) -> "Scope":
        """What `admits` depends on, as the cache key of statements, which cost more to build than to run."""
        names_traces = any(one.field == "trace_id" for one in self.conditions)
        return replace(self, namespace=self.namespace if names_traces else "", subjects=())

    @cached_property
    def _types(self) -> set[Value]:
        """The types that were asked for. With none, one type stands for all that share its shelf."""
        named = [set(one.values) for one in self.conditions if one.field == "type" and one.operator == "in"]
        return set.intersection(*named) if named else {GUIDELINE}

    @property
    def includes_trajectories(self) -> bool:
        return TRAJECTORY in self._types

    @cached_property
    def shelves(self) -> list[int]:
        return sorted({shelf_of(str(type), subject) for type in self._types for subject in self.subjects})

    def admits(self, dialect: str) -> Clause:
        """The SQL condition on `entities` that an entity is live and passes the scope's filters.

        It does not test the namespace or subject. The caller must search only the scope's shelves (partitions of the
        index), and check each result with `Scope.contains`.
        """
        clauses = [LIVE, *(_clause(one, self.namespace, dialect) for one in self.conditions)]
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

    def contains(self, row: EntityRow) -> bool:
        """Whether the entity is live and has this scope's namespace and one of its subjects.

        Index rows are found by hashes, which can collide, so every search result must pass this check.
        """
        is_served = row.deleted_at is None and (self.any_state or row.state == "live")
        return is_served and row.namespace == self.namespace and row.subject_id in self.subjects


def _clause(test: Condition, namespace: str, dialect: str) -> Clause:
    if test.field == "metadata":
        found = _in_jsonb(test) if dialect == "postgresql" else _in_json(test)
    elif test.field == "trace_id":
        derived = exists().where(lineage.CURRENT, links.c.namespace == namespace, links.c.source.in_(test.values))
        found = or_(func.coalesce(entities.c.source, "").in_(test.values), derived.correlate(entities))
    elif test.operator in _RANGES:
        found = _RANGES[test.operator](entities.c[test.field], test.values[0])
    else:
        found = entities.c[test.field].in_(test.values)
    negated = test.operator == "not_in" or (test.operator == "exists" and not test.values[0])
    return ~found if negated else found


def _in_jsonb(test: Condition) -> Clause:
    key, first = literal(test.key, Text), test.values[0]
    stored = entities.c.metadata.op("->", return_type=JSONB)(key)
    if test.operator == "exists":
        return stored.is_not(None)
    if test.operator not in _RANGES:
        found = or_(*(stored.contains(literal(value, JSONB)) for value in test.values))
    elif isinstance(first, str):
        text = entities.c.metadata.op("->>", return_type=Text)(key).self_group().collate("C")
        found = (func.jsonb_typeof(stored) == "string") & _RANGES[test.operator](text, first)
    else:
        found = (func.jsonb_typeof(stored) == "number") & _RANGES[test.operator](stored, literal(first, JSONB))
    return func.coalesce(found, False)


def _in_json(test: Condition) -> Clause:
    # SQLite's JSON paths cannot spell every key, so the keys are walked.
    entry = func.json_each(entities.c.metadata).table_valued("key", "value", "type", "atom")
    keyed = select(true()).select_from(entry).where(entry.c.key == test.key).correlate(entities)
    if test.operator == "exists":
        return keyed.exists()
    if test.operator in _RANGES:
        first = test.values[0]
        return keyed.where(entry.c.type.in_(_json_types(first)), _RANGES[test.operator](entry.c.atom, first)).exists()
    item = func.json_each(case((entry.c.type == "array", entry.c.value), else_="[]")).table_valued("type", "atom")
    listed = select(true()).select_from(item).where(_is_one_of(item, test.values)).correlate(entry)
    return keyed.where(_is_one_of(entry, test.values) | listed.exists()).exists()


def _is_one_of(element: FromClause, values: tuple[Value, ...]) -> Clause:
    kinds = sorted({_json_types(value) for value in values})
    return or_(
        *(
            element.c.type.in_(kind) & element.c.atom.in_([one for one in values if _json_types(one) == kind])
            for kind in kinds
        )
    )


def _json_types(value: Value) -> tuple[str, ...]:
    if isinstance(value, bool):
        return ("true", "false")
    return ("text",) if isinstance(value, str) else ("integer", "real")
