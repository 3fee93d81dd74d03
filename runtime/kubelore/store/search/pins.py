"""Finding the pinned entities, which a recall serves whatever its query."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Select, bindparam, select, text

from kubelore.entities import TRAJECTORY
from kubelore.store.db.database import Connection, inline
from kubelore.store.search.scope import Scope
from kubelore.store.search.sieve import NAMESPACE, STATEMENTS_KEPT, Sieve
from kubelore.store.tables.core import STANDS_OUT, entities


def admitted(conn: Connection, scope: Scope, limit: int) -> Sequence[int]:
    """The oldest pinned entities that the scope admits."""
    return conn.scalars(oldest(scope.sieve, conn.dialect.name, limit), values(scope)).all()


def values(scope: Scope) -> dict[str, Any]:
    """The parameters of `oldest`."""
    return scope.parameters | {"subject": next(filter(None, scope.subjects), None)}


@lru_cache(STATEMENTS_KEPT)
def oldest(sieve: Sieve, dialect: str, limit: int) -> Select[int]:
    theirs = entities.c.subject_id.is_(None) | (entities.c.subject_id == bindparam("subject"))
    query = select(entities.c.seq).where(entities.c.namespace == NAMESPACE, text(STANDS_OUT), entities.c.pinned)
    # The concatenation keeps SQLite from taking the index of all lessons instead.
    query = query.where(theirs, entities.c.type + "" != TRAJECTORY, sieve.admits(dialect))
    # The addition keeps the planner from walking the whole namespace in the order of its seqs.
    return query.order_by(entities.c.seq + 0).limit(inline(limit))
