"""Listing and counting entities by their fields and words. Each selection walks the narrowest index that it has."""

from datetime import datetime
from typing import Any

from sqlalchemy import Select, exists, func, select, text

from kubelore.api.entities import ListEntities, SelectEntities
from kubelore.entities import TRAJECTORY
from kubelore.errors import InvalidInput
from kubelore.store.db.batching import among
from kubelore.store.db.database import Condition, Connection
from kubelore.store.db.paging import Page
from kubelore.store.entities.entities import ROWS, STILL_LIVE, UNDECLARED, EntityRow, first_rows
from kubelore.store.search import terms
from kubelore.store.search.scope import shelf_of
from kubelore.store.tables.core import IS_DELETED, IS_LESSON, STANDS_OUT, entities
from kubelore.store.tables.search import TEXT_PART, postings

_MOST_WORDS = 32
_FEW = 1_000


def restorable(now: datetime, held: Condition) -> Condition:
    """Of deleted entities, those that a restore accepts."""
    return ((entities.c.purge_after > now) | held) & UNDECLARED


def page(conn: Connection, request: ListEntities, deleted: Condition | None, *, after: int | None) -> Page[EntityRow]:
    """`deleted` says which deleted entities to list, if any. `after` is the seq at which the page before ended."""
    seq, newest = entities.c.seq, request.order == "newest"
    query = _selected(request, deleted)
    if request.words is not None:
        query = query.where(*_having_words(conn, request, request.words))
    if after:
        query = query.where(seq < after if newest else seq > after)
    return first_rows(conn, query.order_by(seq.desc() if newest else seq), request.limit)


def count(conn: Connection, request: SelectEntities, deleted: Condition | None, *, most: int) -> int:
    first = _selected(request, deleted).with_only_columns(entities.c.seq).order_by(entities.c.seq.desc()).limit(most)
    return conn.scalar(select(func.count()).select_from(first.subquery())) or 0


def _selected(request: SelectEntities, deleted: Condition | None) -> Select[Any]:
    equal = request.model_dump(include={"type", "subject_id", "state", "pinned"}, exclude_none=True)
    query = ROWS.where(entities.c.namespace == request.namespace_id, STILL_LIVE if deleted is None else deleted)
    query = query.where(*(entities.c[name] == value for name, value in equal.items()))
    query = query if request.since is None else query.where(entities.c.created_at >= request.since)
    # Only one partial index is named, since SQLite has no statistics by which to choose between two.
    query = query if request.trajectories else query.where(entities.c.type.not_in([TRAJECTORY]))
    if deleted is not None:
        return query.where(text(IS_DELETED))
    if request.pinned or request.state not in (None, "live"):
        return query.where(text(STANDS_OUT))
    if request.subject_id is None and (not request.trajectories or request.type not in (None, TRAJECTORY)):
        return query.where(text(IS_LESSON))
    return query


def _having_words(conn: Connection, request: SelectEntities, asked: str) -> list[Condition]:
    """Tests only an entity's own text: the tasks that it came from are matched by recall, and never shown."""
    words = set(terms.words(asked, asking=True))
    if not 0 < len(words) <= _MOST_WORDS:
        raise InvalidInput(f'give 1 to {_MOST_WORDS} words, not counting the likes of "the"', field="words")
    shelf = shelf_of(request.type or "", request.subject_id)
    numbers = [terms.number(request.namespace_id, shelf, word) for word in sorted(words)]
    own = (postings.c.entity_seq == entities.c.seq) & (postings.c.part == TEXT_PART)
    tests: list[Condition] = [exists().where(postings.c.term == term, own) for term in numbers]
    # A rare word names its entities. If every word is common, walking the listing soon fills a page.
    for term in numbers:
        seqs = conn.scalars(select(postings.c.entity_seq).where(postings.c.term == term).limit(_FEW)).all()
        if len(seqs) < _FEW:
            return [among(entities.c.seq, seqs), *tests]
    return tests
