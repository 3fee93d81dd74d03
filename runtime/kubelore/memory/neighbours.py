"""The stored entities that a new one may repeat or contradict."""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

from kubelore.api.filters import Condition
from kubelore.entities import Entity, NewEntity
from kubelore.llm.embeddings import Vectors
from kubelore.memory import query
from kubelore.memory.door import Door
from kubelore.memory.searchable import searchable_text
from kubelore.store import entities, hits, keywords, spaces, terms
from kubelore.store.database import Connection
from kubelore.store.scope import Scope

_TASKS_SHOWN = 3


class Neighbour(NamedTuple):
    entity: Entity
    similarity: float
    """The cosine of the two texts' vectors or, without those, of their sets of words."""
    tasks: list[str]


def neighbours(door: Door, wanted: Sequence[NewEntity | Entity], limit: int) -> list[list[Neighbour]]:
    """For each, the nearest other entities of its type and subject, nearest first. This read passes no hook."""
    rows = door.embed([searchable_text(entity) for entity in wanted]) if wanted else None
    with door.database.read() as conn:
        space = None
        if rows is not None and door.embedder:
            space = spaces.pick(spaces.of_namespace(conn, door.namespace_id), door.embedder.identity, rows.shape[1])
        return [
            _near(door, conn, entity, space, None if rows is None else rows[at], limit)
            for at, entity in enumerate(wanted)
        ]


def _near(
    door: Door,
    conn: Connection,
    entity: NewEntity | Entity,
    space: spaces.Space | None,
    vector: Vectors | None,
    limit: int,
) -> list[Neighbour]:
    tests = [Condition("type", None, "in", (entity.type,))]
    tests += [Condition("id", None, "not_in", (entity.id,))] if isinstance(entity, Entity) else []
    scope = Scope(door.namespace_id, (entity.subject_id,), tuple(tests), failing_too=True, texts_only=True)
    cosines = {} if space is None or vector is None else door.index.nearest(conn, space, scope, vector, limit)
    seqs = set(cosines)
    if space is None or not space.complete:
        matches = keywords.search(conn, scope, query.words(searchable_text(entity)), common_too=True)
        seqs.update(heapq.nlargest(limit, matches, key=matches.__getitem__))
    rows = [row for row in hits.rows(conn, door.namespace_id, seqs) if scope.holds(row)]
    tasks = hits.tasks(conn, seqs, most=_TASKS_SHOWN)
    found = [
        Neighbour(stored, cosines[seq] if (seq := row["seq"]) in cosines else _overlap(entity, stored), tasks[seq])
        for row, stored in zip(rows, entities.to_entities(conn, rows), strict=True)
    ]
    return sorted(found, key=lambda each: -each.similarity)[:limit]


def _overlap(one: NewEntity | Entity, other: Entity) -> float:
    these, those = (set(terms.words(searchable_text(entity))) for entity in (one, other))
    return len(these & those) / math.sqrt(len(these) * len(those) or 1)
