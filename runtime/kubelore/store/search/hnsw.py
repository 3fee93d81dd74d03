"""pgvector HNSW indexes: a partial index for each large shared shelf, so that a search reads only its own tenant."""

import re
from functools import lru_cache
from typing import NamedTuple

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import Executable, Select, Text, any_, bindparam, case, cast, false, func, literal_column, select, text

from kubelore.store.db.database import Connection, inline
from kubelore.store.search import vectors as exact
from kubelore.store.search.scope import SHARED_SHELVES, Scope
from kubelore.store.search.sieve import STATEMENTS_KEPT, Clause, Sieve
from kubelore.store.search.spaces import Space
from kubelore.store.tables.search import MOST_PASSAGES, MOST_TASKS, vectors

# On a shelf with fewer vectors than this, a scan is about as fast as the index, and exact.
LARGE_SHELF = 2_000
MOST_DIMENSIONS = 4_000
_BREADTH = 100
_MOST_VISITED = 5_000
_MOST_PARTS = 1 + MOST_PASSAGES + MOST_TASKS

_NAME = re.compile(r"vectors_hnsw_(\d+)_\d")
# PostgreSQL tests a condition that names no row once, before the scan, so the settings need no statement of their own.
_TUNED = (
    "(SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true) || set_config('hnsw.ef_search', '{:d}', true) "
    f"|| set_config('hnsw.max_scan_tuples', '{_MOST_VISITED}', true)) IS NOT NULL"
)
_EXISTING = text(
    "SELECT relname, indisvalid FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = 'vectors'::regclass"
)
_BUILDING = text(
    "SELECT count(*) FROM pg_stat_progress_create_index "
    "WHERE relid = 'vectors'::regclass AND datname = current_database()"
)
_LARGE = text(
    "SELECT s.id, s.dimension, wanted FROM spaces s, unnest(CAST(:shelves AS bigint[])) wanted "
    "WHERE s.dimension <= :dimensions AND EXISTS "
    "(SELECT FROM (SELECT FROM vectors WHERE space = s.id AND shelf = wanted ORDER BY space OFFSET :size - 1) beyond)"
)


class Index(NamedTuple):
    space: int
    dimension: int
    shelf: int


def is_built(space: str, shelf: int) -> str:
    """The SQL for whether a shelf has a valid index, given the SQL of the space's id."""
    return f"(SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass('vectors_hnsw_' || {space} || '_{shelf}'))"


def nearest(
    conn: Connection, space: Space, scope: Scope, shelf: int, query: exact.Vector, most: int
) -> dict[int, float]:
    """Like `vectors.scan`, but approximate. It finds too few if the filters match little of the shelf."""
    statement = _searching(scope.sieve, Index(space.id, space.dimension, shelf), most)
    return exact.nearest_of(conn, statement, query, most, space.unrelated, **scope.parameters)


@lru_cache(STATEMENTS_KEPT)
def _searching(sieve: Sieve, index: Index, most: int) -> Executable:
    return exact.comparing(of_nearest(sieve, index, most), "postgresql")


def of_nearest(sieve: Sieve, index: Index, most: int) -> Clause:
    """The condition that a vector is of an entity that the index finds. Its walk ends once it has met enough of them.

    It is enough to meet `most` entities by their texts, or twice as many by their tasks, which score less.
    """
    walk = _walk(sieve, index, most).subquery()
    is_text = exact.is_of_text(walk.c.part)
    points = func.unnest(case((is_text, literal_column("ARRAY[1, 2]")), else_=literal_column("ARRAY[1]")))
    met = select(walk.c.entity_seq, points.label("point")).cte(recursive=True, nesting=True)
    # Unlike DISTINCT, a recursive UNION drops repetitions as they come, so the limit can end the walk.
    met = met.union(select(met).where(false()))
    enough = select(met.c.entity_seq).limit(inline(2 * most)).scalar_subquery()
    is_met = vectors.c.entity_seq == any_(func.array(enough))
    return is_met & (vectors.c.space + 0 == inline(index.space)) & sieve.admits_part(vectors)


def _walk(sieve: Sieve, index: Index, most: int) -> Select[int, int]:
    """The admitted parts, nearest first."""
    half = HALFVEC(index.dimension)
    query = select(cast(bindparam("query", type_=Text), half)).scalar_subquery()
    # Only a plan that knows the space and the shelf can use their partial index.
    on_shelf = (vectors.c.space == inline(index.space)) & (vectors.c.shelf == inline(index.shelf))
    tuned = text(_TUNED.format(min(max(_BREADTH, 2 * most), 1_000)))
    # The planner expects nearly all rows to pass IS NOT NULL. With fewer than the limit, it would sort instead.
    is_admitted = func.nullif(sieve.admits_row(vectors, "postgresql"), false()).is_not(None)
    parts = select(vectors.c.entity_seq, vectors.c.part).where(on_shelf, is_admitted, tuned)
    longest = min(_MOST_PARTS * most, _MOST_VISITED)
    return parts.order_by(cast(vectors.c.embedding, half).op("<#>")(query)).limit(inline(longest)).correlate(None)


def due(conn: Connection) -> list[str]:
    """The statements that would bring the indexes up to date. None blocks a writer, and none runs in a transaction."""
    if conn.scalar(_BUILDING):
        return []
    spaces = set(conn.scalars(text("SELECT id FROM spaces")))
    ours = [(name, valid, int(match[1])) for name, valid in conn.execute(_EXISTING) if (match := _NAME.fullmatch(name))]
    # A build that was interrupted leaves an invalid index behind.
    sound = {name for name, valid, space in ours if valid and space in spaces}
    drops = [f"DROP INDEX CONCURRENTLY IF EXISTS {name}" for name, _, _ in ours if name not in sound]
    large = conn.execute(_LARGE, {"shelves": list(SHARED_SHELVES), "dimensions": MOST_DIMENSIONS, "size": LARGE_SHELF})
    builds = [
        f"CREATE INDEX CONCURRENTLY IF NOT EXISTS {_name(space, shelf)} ON vectors "
        f"USING hnsw ((embedding::halfvec({dimension})) halfvec_ip_ops) WHERE space = {space} AND shelf = {shelf}"
        for space, dimension, shelf in large
        if _name(space, shelf) not in sound
    ]
    return [*drops, *builds, *(["ANALYZE vectors"] if builds else [])]


def _name(space: int, shelf: int) -> str:
    return f"vectors_hnsw_{space}_{shelf}"
