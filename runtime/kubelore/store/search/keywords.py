"""Keyword search: BM25 over a table of postings, reading a bounded number of them for each word."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    Executable,
    Float,
    Numeric,
    Select,
    bindparam,
    case,
    delete,
    func,
    literal,
    select,
    text,
    true,
)
from sqlalchemy.dialects.postgresql import aggregate_order_by

from kubelore.store.db.batching import among
from kubelore.store.db.database import Connection, inline
from kubelore.store.db.gathering import Insert, Lookup, Rows, skipping
from kubelore.store.search import terms
from kubelore.store.search.scope import Scope
from kubelore.store.search.sieve import STATEMENTS_KEPT, Sieve
from kubelore.store.search.terms import number
from kubelore.store.tables.search import TEXT_PART, postings

# A word found in this many parts is common: counting stops there, and it is skipped when vectors are searched too.
COMMON = 200
# Without complete vectors a common word is searched after all, but only in this many of its newest postings.
_COMMON_DEPTH = 1_000
_MOST_WORDS = 48
_POSTINGS_AT_ONCE = 20_000
_TASK_WEIGHT = 0.5
# A sentinel word that is indexed for every part, so its count is the number of parts.
_EVERY = ""

_COUNT = f"(SELECT count(*) FROM (SELECT 1 FROM postings WHERE term = t.value ORDER BY entity_seq LIMIT {COMMON}) p)"
_COUNTS = {
    "postgresql": text(f"SELECT t.value, {_COUNT} FROM unnest(CAST(:terms AS bigint[])) t(value)"),
    "sqlite": text(f"SELECT t.value, {_COUNT} FROM json_each('[' || trim(:terms, '{{}}') || ']') t"),
}
# The first half of `search`: the terms to read, what each is worth, and the sum that counts as a full match. The
# subqueries hide the arrays' lengths, so the planner's estimate stays below the cost at which it starts to compile.
_TELLING = f"""
WITH counted AS MATERIALIZED (
    SELECT value AS term, word, weight, {_COUNT} AS found
    FROM unnest(
        (SELECT CAST(:terms_{{n}} AS bigint[])),
        (SELECT CAST(:words_{{n}} AS int[])),
        (SELECT CAST(:weights_{{n}} AS float8[]))
    ) t(value, word, weight)
), found_in AS (
    SELECT word, weight, CAST(sum(found) AS float8) AS parts FROM counted GROUP BY word, weight
), words AS (
    SELECT one.word, one.parts,
        one.weight * ln(1 + (greatest(every.parts - one.parts, 0) + 0.5) / (greatest(one.parts, 1) + 0.5)) AS worth
    FROM found_in one, found_in every WHERE one.word > 0 AND every.word = 0
)
SELECT term, worth, (SELECT sum(worth ORDER BY word) / sqrt(greatest(1, count(*) / 4.0)) FROM words) AS full_match
FROM counted JOIN (SELECT * FROM words WHERE parts > 0 ORDER BY worth DESC, word LIMIT {_MOST_WORDS}) best USING (word)
WHERE found > 0 AND (found < {COMMON} OR :common_too)
"""
_PARTS = (
    select(postings.c.entity_seq, postings.c.part).where(among(postings.c.entity_seq, bindparam("seqs"))).distinct()
)
_ADD = Insert(postings, postings.c.keys(), skipping)


class Part(NamedTuple):
    seq: int
    part: int
    shelf: int
    words: Mapping[str, float]


def rows_of(namespace: str, parts: Iterable[Part]) -> list[tuple[int, int, int, float]]:
    term = cache(partial(number, namespace))
    return [
        (term(one.shelf, word), one.seq, one.part, round(weight, 3))
        for one in parts
        for word, weight in {_EVERY: 0.0, **one.words}.items()
    ]


def add(conn: Connection, namespace: str, parts: Iterable[Part]) -> None:
    batch: list[Part] = []
    postings = 0
    for part in parts:
        batch.append(part)
        if (postings := postings + len(part.words)) >= _POSTINGS_AT_ONCE:
            _insert(conn, rows_of(namespace, batch))
            batch, postings = [], 0
    _insert(conn, rows_of(namespace, batch))


def _insert(conn: Connection, rows: Sequence[tuple[int, int, int, float]]) -> None:
    if rows and conn.dialect.name == "postgresql":
        _ADD.add(
            conn,
            [
                {"term": term, "entity_seq": seq, "part": part, "weight": weight, "version": terms.VERSION}
                for term, seq, part, weight in rows
            ],
        )
    elif rows:
        conn.exec_driver_sql(
            f"INSERT OR IGNORE INTO postings (version, term, entity_seq, part, weight) "
            f"VALUES ({terms.VERSION}, ?, ?, ?, ?)",
            rows,
        )


def parts_of(conn: Connection, seqs: Collection[int]) -> dict[int, set[int]]:
    """The parts in which each entity is indexed."""
    return parts_lookup(seqs).on(conn)


def parts_lookup(seqs: Collection[int]) -> Lookup[dict[int, set[int]]]:
    return Lookup(_PARTS, {"seqs": list(seqs)} if seqs else None, _by_entity)


def _by_entity(rows: Rows) -> dict[int, set[int]]:
    found: dict[int, set[int]] = defaultdict(set)
    for seq, part in rows:
        found[seq].add(part)
    return found


def copy(conn: Connection, donor: int, part: int, heir: int) -> None:
    copies = select(postings.c.term, literal(heir), postings.c.part, postings.c.weight, postings.c.version)
    copies = copies.where(postings.c.entity_seq == donor, postings.c.part == part)
    conn.execute(postings.insert().from_select(postings.c.keys(), copies))


def remove(conn: Connection, seqs: Collection[int], parts: Collection[int]) -> None:
    conn.execute(delete(postings).where(among(postings.c.entity_seq, seqs), postings.c.part.in_(parts)))


def search(conn: Connection, scope: Scope, asked: Mapping[str, float], *, common_too: bool) -> dict[int, float]:
    """How well each entity matches the weighted words, from 0 to 1."""
    if not asked or not scope.shelves:
        return {}
    numbered = {word: [number(scope.namespace, shelf, word) for shelf in scope.shelves] for word in (_EVERY, *asked)}
    every_term = _array(term for each in numbered.values() for term in each)
    counts: dict[int, int] = dict(conn.execute(_COUNTS[conn.dialect.name], {"terms": every_term}).all())
    found_in = {word: sum(counts[term] for term in each) for word, each in numbered.items()}
    worth = {word: weight * _rarity(found_in[word], found_in[_EVERY]) for word, weight in asked.items()}
    telling = sorted((word for word in asked if found_in[word]), key=lambda word: -worth[word])[:_MOST_WORDS]
    term_worth = {term: worth[word] for word in telling for term in numbered[word] if counts[term]}
    rare = [term for term in term_worth if counts[term] < COMMON]
    common = [term for term in term_worth if counts[term] >= COMMON and common_too]
    sums: dict[tuple[int, int], float] = defaultdict(float)
    for term, seq, part, weight in _postings(conn, scope, rare, common) if rare or common else ():
        sums[seq, part] += term_worth[term] * weight * (1 if part == TEXT_PART else _TASK_WEIGHT)
    return _scaled(sums, worth.values())


def scoring(sieve: Sieve) -> Select[int, float]:
    """`search` as one PostgreSQL query for (seq, score)."""
    telling = text(_TELLING.format(n=sieve.place)).columns(term=BigInteger, worth=Float, full_match=Float).subquery()
    newest = select(postings.c.entity_seq, postings.c.part, postings.c.weight).correlate(telling)
    newest = newest.where(postings.c.term == telling.c.term, sieve.admits_row(postings, "postgresql"))
    read = newest.order_by(postings.c.entity_seq.desc()).limit(inline(_COMMON_DEPTH)).lateral()
    # By way of numeric, a stored weight becomes the decimal that it was rounded to.
    weight = read.c.weight.cast(Numeric).cast(Float) * case((read.c.part == TEXT_PART, 1.0), else_=_TASK_WEIGHT)
    # A fixed order gives equal matches equal sums.
    total = func.sum(aggregate_order_by(telling.c.worth * weight, telling.c.term), type_=Float)
    parts = select(read.c.entity_seq.label("seq"), func.tanh(total / func.max(telling.c.full_match)).label("score"))
    each = parts.select_from(telling.join(read, true())).group_by(read.c.entity_seq, read.c.part).subquery()
    return select(each.c.seq, func.max(each.c.score).label("score")).group_by(each.c.seq)


def scoring_values(scope: Scope, asked: Mapping[str, float], *, common_too: bool) -> dict[str, Any]:
    words = enumerate({_EVERY: 0.0, **asked}.items())
    rows = [(number(scope.namespace, on, word), at, weight) for at, (word, weight) in words for on in scope.shelves]
    names = (f"{name}_{scope.place}" for name in ("terms", "words", "weights"))
    return {name: _array(row[at] for row in rows) for at, name in enumerate(names)} | {"common_too": common_too}


def _postings(conn: Connection, scope: Scope, rare: list[int], common: list[int]) -> Iterator[Sequence[Any]]:
    of_terms, newest_of_term = _reading(scope.sieve, conn.dialect.name)
    if rare:
        yield from conn.execute(of_terms, scope.parameters | {"terms": rare}).all()
    for term in common:
        yield from conn.execute(newest_of_term, scope.parameters | {"term": term, "most": _COMMON_DEPTH}).all()


@lru_cache(STATEMENTS_KEPT)
def _reading(sieve: Sieve, dialect: str) -> tuple[Executable, Executable]:
    admitted = select(postings.c.term, postings.c.entity_seq, postings.c.part, postings.c.weight).where(
        sieve.admits_row(postings, dialect)
    )
    newest = admitted.where(postings.c.term == bindparam("term")).order_by(postings.c.entity_seq.desc())
    return admitted.where(postings.c.term.in_(bindparam("terms", expanding=True))), newest.limit(bindparam("most"))


def _rarity(count: int, total: int) -> float:
    return math.log(1 + (max(total - count, 0) + 0.5) / (max(count, 1) + 0.5))


def _scaled(sums: Mapping[tuple[int, int], float], worths: Collection[float]) -> dict[int, float]:
    # No entity contains all of a long query, so the sum that counts as a full match grows slower than the query.
    full = sum(worths) / math.sqrt(max(1, len(worths) / 4))
    best: dict[int, float] = {}
    for (seq, _part), total in sums.items():
        best[seq] = max(best.get(seq, 0), math.tanh(total / full))
    return best


def _array(values: Iterable[float]) -> str:
    return "{" + ",".join(map(str, values)) + "}"
