"""Finding the lessons about one tool's errors."""

from collections import defaultdict
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, select, text

from kubelore.metadata import ERROR, ERROR_PATTERN, TOOL
from kubelore.store.db.batching import among
from kubelore.store.db.database import Connection
from kubelore.store.search.scope import Scope
from kubelore.store.tables.core import NAMES_TOOL, entities, wordings

MOST = 5_000
"""The most lessons that are read at once: the best supported."""


class Described(NamedTuple):
    """What a guideline's metadata says about its error. Callers can write anything there."""

    seq: int
    error: Any
    patterns: list[Any]
    """Its own and those of its wordings, since the runs behind one lesson may have met different errors."""


def of_tool(conn: Connection, scope: Scope, tool: str) -> list[Described]:
    """The guidelines that the scope admits, and that name the tool in their metadata."""
    return _described(conn, scope, entities.c.metadata[TOOL].as_string() == tool)


def of_every_tool(conn: Connection, scope: Scope) -> list[Described]:
    return _described(conn, scope, entities.c.metadata[TOOL].as_string().is_not(None))


def _described(conn: Connection, scope: Scope, which: ColumnElement[bool]) -> list[Described]:
    theirs = entities.c.subject_id.is_(None) | entities.c.subject_id.in_(list(filter(None, scope.subjects)))
    query = select(entities.c.seq, entities.c.metadata[ERROR], entities.c.metadata[ERROR_PATTERN])
    query = query.where(entities.c.namespace == scope.namespace, text(NAMES_TOOL[conn.dialect.name]), which, theirs)
    query = query.where(scope.sieve.admits(conn.dialect.name)).order_by(entities.c.support.desc(), entities.c.seq + 0)
    if not (rows := conn.execute(query.limit(MOST), scope.parameters).all()):
        return []
    worded = select(wordings.c.entity_seq, wordings.c.metadata[ERROR_PATTERN])
    others = defaultdict(list)
    for seq, pattern in conn.execute(worded.where(among(wordings.c.entity_seq, [row[0] for row in rows]))):
        others[seq].append(pattern)
    return [Described(seq, error, list(filter(None, [own, *others[seq]]))) for seq, error, own in rows]
