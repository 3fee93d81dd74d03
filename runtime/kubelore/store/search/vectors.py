"""Storing vectors, and comparing them exactly."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
import orjson
from numpy.typing import NDArray
from pgvector.sqlalchemy import VECTOR
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Executable,
    Float,
    Text,
    any_,
    bindparam,
    case,
    cast,
    delete,
    func,
    literal,
    select,
)

from kubelore.store.db.batching import among
from kubelore.store.db.database import Connection, inline
from kubelore.store.db.gathering import Insert, skipping
from kubelore.store.search.scope import Scope
from kubelore.store.search.sieve import NAMESPACE, STATEMENTS_KEPT, Clause, Sieve
from kubelore.store.search.spaces import Space
from kubelore.store.tables.core import entities
from kubelore.store.tables.search import MOST_PASSAGES, TEXT_PART, vectors

Vector = NDArray[np.float32]
Cosine = TypeVar("Cosine", float, NDArray[np.float64])

# A match on an entity's source task scores a little less than a match on its own text: this share of its lead over
# the cosine of unrelated texts.
TASK_LIKENESS = 0.85
SPACE = bindparam("space", type_=BigInteger)
ON_SHELF = (vectors.c.space == SPACE) & (vectors.c.shelf == bindparam("shelf"))
_CHUNK = 4_096
_COLUMNS = "vectors (entity_seq, part, space, shelf, embedding)"
_ADD = Insert(vectors, ["entity_seq", "part", "space", "shelf", "embedding"], skipping)


def cosine_to(parameter: str) -> ColumnElement[float]:
    # Without the subquery, a prepared plan would parse the vector again for each row.
    given = select(cast(bindparam(parameter, type_=Text), VECTOR())).scalar_subquery()
    return func.inner_product(vectors.c.embedding, given, type_=Float)


def is_of_text(part: ColumnElement[int]) -> Clause:
    """The condition that a part is the entity's text or one of its passages, and not a source task."""
    return part.between(inline(TEXT_PART), inline(MOST_PASSAGES))


def best_likeness(part: ColumnElement[int], cosine: ColumnElement[float]) -> ColumnElement[float]:
    """`nearest_parts` as an SQL aggregate."""
    of_task = cosine * TASK_LIKENESS + bindparam("unrelated", type_=Float) * (1 - TASK_LIKENESS)
    return func.max(case((is_of_text(part), cosine), else_=of_task))


COSINE = cosine_to("query")
_LIKENESS = best_likeness(vectors.c.part, COSINE).label("likeness")


class Placed(NamedTuple):
    seq: int
    part: int
    shelf: int
    embedding: Vector


def add(conn: Connection, space: Space, rows: Sequence[Placed]) -> None:
    if rows and conn.dialect.name == "postgresql":
        given = [
            {"entity_seq": seq, "part": part, "space": space.id, "shelf": shelf, "embedding": as_literal(embedding)}
            for seq, part, shelf, embedding in rows
        ]
        _ADD.add(conn, given)
    elif rows:
        packed = [(row.seq, row.part, space.id, row.shelf, row.embedding.astype("<f4").tobytes()) for row in rows]
        conn.exec_driver_sql(f"INSERT OR IGNORE INTO {_COLUMNS} VALUES (?, ?, ?, ?, ?)", packed)


def copy(conn: Connection, donor: int, part: int, heir: int) -> None:
    kept = ["part", "space", "shelf", "embedding"]
    copies = select(literal(heir), *(vectors.c[name] for name in kept))
    copies = copies.where(vectors.c.entity_seq == donor, vectors.c.part == part)
    conn.execute(vectors.insert().from_select(["entity_seq", *kept], copies))


def remove(conn: Connection, seqs: Collection[int], parts: Collection[int]) -> None:
    """Delete the vectors of these parts from every space. A text's passages are deleted with it."""
    if TEXT_PART in parts:
        parts = {*parts, *range(1, MOST_PASSAGES + 1)}
    conn.execute(delete(vectors).where(among(vectors.c.entity_seq, seqs), vectors.c.part.in_(parts)))


def present(conn: Connection, space: Space, seqs: Collection[int]) -> set[tuple[int, int]]:
    query = select(vectors.c.entity_seq, vectors.c.part, vectors.c.space).where(vectors.c.entity_seq.in_(seqs))
    return {(seq, part) for seq, part, space_id in conn.execute(query) if space_id == space.id}


def scan(conn: Connection, space: Space, scope: Scope, shelf: int, query: Vector, most: int) -> dict[int, float]:
    """The nearest entities of a shelf, by comparing every one that the scope admits."""
    statement = _scanning(scope.sieve, conn.dialect.name)
    return nearest_of(conn, statement, query, most, space.unrelated, space=space.id, shelf=shelf, **scope.parameters)


@lru_cache(STATEMENTS_KEPT)
def _scanning(sieve: Sieve, dialect: str) -> Executable:
    return comparing(ON_SHELF & sieve.admits_row(vectors, dialect), dialect)


def scan_admitted(
    conn: Connection, space: Space, scope: Scope, shelf: int, query: Vector, most: int
) -> dict[int, float]:
    """Like `scan`, but starts from the entities. Faster when the scope matches a small share of a large shelf."""
    chosen = of_admitted(scope.sieve, conn.dialect.name) & lies_in(space, [shelf])
    return similarities(conn, chosen, query, most, space.unrelated, **scope.parameters)


def of_admitted(sieve: Sieve, dialect: str) -> Clause:
    """The condition that a vector is of one of the namespace's admitted entities, which are listed first."""
    admitted = select(entities.c.seq).where(entities.c.namespace == NAMESPACE, sieve.admits(dialect))
    if dialect != "postgresql":
        return vectors.c.entity_seq.in_(admitted) & sieve.admits_part(vectors)
    # The planner cannot estimate a filter on metadata, and would read every vector. An array makes it assume few.
    return (vectors.c.entity_seq == any_(func.array(admitted.scalar_subquery()))) & sieve.admits_part(vectors)


def of_entities(conn: Connection, space: Space, seqs: Collection[int], query: Vector) -> dict[int, float]:
    return (
        similarities(conn, vectors.c.entity_seq.in_(seqs) & lies_in(space), query, len(seqs), space.unrelated)
        if seqs
        else {}
    )


def of_texts(conn: Connection, space: Space, seqs: Collection[int], query: Vector) -> dict[int, float]:
    """Like `of_entities`, without their source tasks."""
    own = vectors.c.entity_seq.in_(seqs) & lies_in(space) & is_of_text(vectors.c.part)
    return similarities(conn, own, query, len(seqs), space.unrelated) if seqs else {}


def lies_in(space: Space, shelves: Collection[int] | None = None) -> Clause:
    """The condition that a vector is in the space, and on one of the shelves.

    The `+ 0` disables the index on `space`. A space newer than the statistics looks tiny, and would be scanned whole.
    """
    in_space = vectors.c.space + 0 == space.id
    return in_space if shelves is None else in_space & (vectors.c.shelf + 0).in_(shelves)


def similarities(
    conn: Connection, chosen: Clause, query: Vector, most: int, unrelated: float, **values: object
) -> dict[int, float]:
    """The nearest entities among the chosen vectors, each by its nearest part."""
    return nearest_of(conn, comparing(chosen, conn.dialect.name), query, most, unrelated, **values)


def comparing(chosen: Clause, dialect: str) -> Executable:
    if dialect != "postgresql":
        return select(vectors.c.entity_seq, vectors.c.part, vectors.c.embedding).where(chosen)
    nearest = select(vectors.c.entity_seq, _LIKENESS).where(chosen).group_by(vectors.c.entity_seq)
    return nearest.order_by(_LIKENESS.desc(), vectors.c.entity_seq).limit(bindparam("most"))


def nearest_of(
    conn: Connection, statement: Executable, query: Vector, most: int, unrelated: float, **values: object
) -> dict[int, float]:
    """Run a statement that `comparing` has made."""
    if conn.dialect.name == "postgresql":
        return dict(
            conn.execute(statement, {"query": as_literal(query), "most": most, "unrelated": unrelated, **values}).all()
        )
    best: dict[int, float] = {}
    found = conn.execute(statement, values)
    for chunk in found.partitions(_CHUNK):
        seqs, parts, packed = zip(*chunk, strict=True)
        rows = zip(seqs, parts, cosines(unpacked(packed), query).tolist(), strict=True)
        best = nearest_parts(rows, most, best, unrelated)
    return best


def unpacked(stored: Sequence[bytes]) -> Vector:
    """SQLite's vectors, as the rows of a matrix."""
    return np.frombuffer(b"".join(stored), "<f4").reshape(len(stored), -1)


def cosines(rows: Vector, query: Vector) -> Vector:
    # Unlike a matrix product, this takes one core, and gives equal rows equal results wherever they are.
    found: Vector = np.vecdot(rows, query)
    return found


def task_likeness(cosine: Cosine, unrelated: float) -> Cosine:
    return unrelated + (cosine - unrelated) * TASK_LIKENESS


def nearest_parts(
    rows: Iterable[Sequence[Any]], most: int, known: Mapping[int, float], unrelated: float
) -> dict[int, float]:
    """Fold rows of (entity, part, cosine) into the nearest entities."""
    best = dict(known)
    for seq, part, cosine in rows:
        likeness = cosine if TEXT_PART <= part <= MOST_PASSAGES else task_likeness(cosine, unrelated)
        if likeness > best.get(seq, -2):
            best[seq] = likeness
    return dict(sorted(best.items(), key=lambda item: (-item[1], item[0]))[:most])


def as_literal(vector: Vector) -> str:
    """pgvector's text form, which orjson writes ten times as fast as pgvector's own adapter."""
    return orjson.dumps(np.ascontiguousarray(vector), option=orjson.OPT_SERIALIZE_NUMPY).decode()
