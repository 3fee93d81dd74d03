"""A search on PostgreSQL in one statement: the keyword leg, the vector leg, the pins, and the rows that they find.

The statement is built once for each shape of search. Words, vectors, subjects and filters' values are its parameters.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Executable, Select, bindparam, false, func, null, select, true, union_all

from kubelore import limits
from kubelore.store import premises
from kubelore.store.db.connections import frequent
from kubelore.store.db.database import Connection, inline
from kubelore.store.entities import lineage, loading
from kubelore.store.entities.entities import ROWS, SOURCES_SHOWN, EntityRow
from kubelore.store.premises import Outdated, Premises
from kubelore.store.search import hnsw, keywords, pins, vectors
from kubelore.store.search.scope import Scope
from kubelore.store.search.sieve import STATEMENTS_KEPT, Sieve
from kubelore.store.search.spaces import Space
from kubelore.store.tables.core import entities
from kubelore.store.tables.search import vectors as table

# A row comes with the statement if it is within its share of this. The caller loads the larger ones that it wants.
ROW_BYTES = 128 * limits.KIB
_SMALL_ROW = 2 * limits.KIB


_Select = Select[*tuple[Any, ...]]


class Query(NamedTuple):
    words: Mapping[str, float]
    common_too: bool
    space: Space | None
    """With None, only keywords are searched."""
    vector: vectors.Vector | None
    last_line: vectors.Vector | None


class Search(NamedTuple):
    scope: Scope
    limit: int

    @property
    def pool(self) -> int:
        return _pool(self.limit)


def _pool(limit: int) -> int:
    """How many each leg finds. Keywords, support and outcomes can lift one from just outside the top `limit`."""
    return limit + max(limit // 2, 5)


class Loaded(NamedTuple):
    row: EntityRow
    size: int
    sources: list[str]


@dataclass
class Candidates:
    """What one search found. Every key is an entity's seq."""

    keywords: dict[int, float] = field(default_factory=dict)
    """Has each entity that either leg found, with 0 for one that shares no word."""
    cosines: dict[int, float] = field(default_factory=dict)
    to_last_line: dict[int, float] = field(default_factory=dict)
    pinned: list[int] = field(default_factory=list)
    loaded: dict[int, Loaded] = field(default_factory=dict)


class _Leg(NamedTuple):
    """How one shelf's vectors are searched. Without an index, all are compared."""

    hnsw_index: hnsw.Index | None = None
    is_sparse: bool = False
    """Whether the index has given too few, as when the filters match little. All that match are then compared."""


class _Shape(NamedTuple):
    """What the SQL of one search depends on."""

    sieve: Sieve
    limit: int
    legs: tuple[_Leg, ...]
    has_last_line: bool


def gather(
    conn: Connection, query: Query, searches: Sequence[Search], known: Premises, *, confirming: bool
) -> list[Candidates]:
    """The candidates of each search. If `confirming`, raises Outdated unless the premises still hold.

    The statement is sent again only if an HNSW index has given too few entities.
    """
    searches = [Search(replace(scope, place=place), limit) for place, (scope, limit) in enumerate(searches)]
    values = _values(query, searches) | known.values
    shapes = [_shape(query, search, known) for search in searches]
    while True:
        rows = conn.execute(_statement(tuple(shapes), known.generation is not None), values).all()
        if confirming and not rows[0].premises_hold:
            raise Outdated
        of_each = [[row for row in rows if row.search == shape.sieve.place] for shape in shapes]
        widened = list(map(_widened, shapes, of_each))
        if widened == shapes:
            return list(map(_candidates, of_each))
        shapes = widened


def _values(query: Query, searches: Sequence[Search]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    if query.space and query.vector is not None:
        values |= {"space": query.space.id, "unrelated": float(query.space.unrelated)}
        values["query"] = vectors.as_literal(query.vector)
        if query.last_line is not None:
            values["last_line"] = vectors.as_literal(query.last_line)
    for scope, _ in searches:
        values |= pins.values(scope) | keywords.scoring_values(scope, query.words, common_too=query.common_too)
        values |= {f"shelf_{scope.place}_{number}": shelf for number, shelf in enumerate(scope.shelves)}
    return values


def _shape(query: Query, search: Search, known: Premises) -> _Shape:
    legs = []
    if space := query.space:
        for shelf in search.scope.shelves:
            index = hnsw.Index(space.id, space.dimension, shelf)
            legs.append(_Leg(index) if (space.id, shelf) in known.indexed else _Leg())
    has_last_line = bool(legs) and query.last_line is not None
    return _Shape(search.scope.sieve, search.limit, tuple(legs), has_last_line)


def _widened(shape: _Shape, rows: Sequence[Any]) -> _Shape:
    found = Counter(row.leg for row in rows)
    legs = (
        leg._replace(is_sparse=True) if leg.hnsw_index and found[number] < _pool(shape.limit) else leg
        for number, leg in enumerate(shape.legs)
    )
    return shape._replace(legs=tuple(legs))


def _candidates(rows: Sequence[Any]) -> Candidates:
    found = Candidates()
    for _, _, _, is_match, is_pin, words, cosine, to_last_line, size, is_whole, sources, *columns in rows:
        row = EntityRow._make(columns)
        if is_match:
            found.keywords[row.seq] = words or 0
            if cosine is not None:
                found.cosines[row.seq] = cosine
            if to_last_line is not None:
                found.to_last_line[row.seq] = to_last_line
        if is_pin:
            found.pinned.append(row.seq)
        if is_whole:
            found.loaded[row.seq] = Loaded(row, size, sorted(sources or ()))
    found.pinned.sort()
    return found


@lru_cache(STATEMENTS_KEPT)
def _statement(shapes: tuple[_Shape, ...], with_plans: bool) -> Executable:
    """One row for each candidate of each search, or a row of nulls if there is none."""
    found = union_all(*map(_searching, shapes)).subquery()
    check = select(premises.hold("postgresql", with_plans=with_plans).label("premises_hold")).subquery()
    statement = select(check, found).select_from(check.outerjoin(found, true()))
    # The best plan for a leg that starts from the entities depends on the values of the filters.
    return frequent(statement, prepare=not any(leg.is_sparse for shape in shapes for leg in shape.legs))


def _searching(shape: _Shape) -> _Select:
    sieve, limit, legs, has_last_line = shape
    pool = _pool(limit)
    scores = keywords.scoring(sieve).cte().prefix_with("MATERIALIZED")
    by_keywords = select(scores.c.seq).order_by(scores.c.score.desc(), scores.c.seq.desc()).limit(inline(pool))
    every = union_all(
        *(_nearest(sieve, leg, number, pool) for number, leg in enumerate(legs)),
        _listed(by_keywords, is_pin=False),
        _listed(pins.oldest(sieve, "postgresql", limit), is_pin=True),
    ).subquery()
    found = select(
        every.c.seq,
        *(func.max(every.c[name]).label(name) for name in ("leg", "likeness")),
        func.bool_or(~every.c.is_pin).label("is_match"),
        func.bool_or(every.c.is_pin).label("is_pin"),
    )
    each = found.group_by(every.c.seq).subquery()
    own = (table.c.entity_seq == each.c.seq) & (table.c.space + 0 == vectors.SPACE)

    def likeness(name: str) -> Any:
        return select(vectors.best_likeness(table.c.part, vectors.cosine_to(name))).where(own).scalar_subquery()

    most_bytes = max(ROW_BYTES // pool, _SMALL_ROW)
    return select(
        inline(sieve.place).label("search"),
        each.c.leg,
        each.c.is_match,
        each.c.is_pin,
        scores.c.score,
        (func.coalesce(each.c.likeness, likeness("query")) if legs else null()).label("cosine"),
        (likeness("last_line") if has_last_line else null()).label("to_last_line"),
        loading.SIZE.label("size"),
        (most_bytes >= loading.SIZE).label("is_whole"),
        lineage.first_sources("postgresql", inline(SOURCES_SHOWN)).label("sources"),
        *loading.unless_larger(ROWS, most_bytes),
    ).select_from(each.join(entities, entities.c.seq == each.c.seq).outerjoin(scores, scores.c.seq == each.c.seq))


def _nearest(sieve: Sieve, leg: _Leg, number: int, most: int) -> _Select:
    """The nearest entities of one shelf, each by its nearest part."""
    shelf = bindparam(f"shelf_{sieve.place}_{number}", type_=BigInteger)
    compared = select(table.c.entity_seq, table.c.part, vectors.COSINE.label("cosine"))
    if leg.hnsw_index is None:
        on_shelf = (table.c.space == vectors.SPACE) & (table.c.shelf == shelf)
        compared = compared.where(on_shelf, sieve.admits_row(table, "postgresql"))
    elif not leg.is_sparse:
        compared = compared.where(hnsw.of_nearest(sieve, leg.hnsw_index, most))
    else:
        compared = compared.where(vectors.of_admitted(sieve, "postgresql"), table.c.space + 0 == vectors.SPACE)
        compared = compared.where(table.c.shelf + 0 == shelf)
    parts = compared.subquery()
    likeness = vectors.best_likeness(parts.c.part, parts.c.cosine).label("likeness")
    nearest = select(parts.c.entity_seq.label("seq"), inline(number).label("leg"), likeness, false().label("is_pin"))
    return nearest.group_by(parts.c.entity_seq).order_by(likeness.desc(), parts.c.entity_seq).limit(inline(most))


def _listed(seqs: Select[Any], *, is_pin: bool) -> _Select:
    """The same columns as `_nearest`."""
    blanks = [null().cast(BigInteger).label(name) for name in ("leg", "likeness")]
    return select(seqs.subquery().c.seq, *blanks, (true() if is_pin else false()).label("is_pin"))
