"""Nearest-neighbour search by Milvus, a pgvector index or an exact scan, and the maintenance of those indexes."""

import logging
import time
from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import exc

from kubelore import limits
from kubelore.caching import cached_property
from kubelore.errors import Conflict, Unavailable
from kubelore.settings import Settings
from kubelore.store.db import leases
from kubelore.store.db.database import Connection, Database
from kubelore.store.search import hnsw, vectors
from kubelore.store.search.matrices import Matrices
from kubelore.store.search.milvus_sync import MilvusSync
from kubelore.store.search.scope import SHARED_SHELVES, Scope
from kubelore.store.search.spaces import Space

log = logging.getLogger(__name__)

# The lease need only last until the build appears in `pg_stat_progress_create_index`.
_BUILD_LEASE = timedelta(seconds=20)
_FLUSH_SECONDS = 5

Indexed = frozenset[tuple[int, int]]


class VectorIndex:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self.written = 0
        """The number of vectors that this process has added since `build` last ran."""
        self.matrices = Matrices(settings.memory_budget_mib * limits.MIB // 2)
        self._tended = False

    @cached_property
    def milvus(self) -> MilvusSync | None:
        return MilvusSync(self._database, self._settings) if self._settings.milvus_uri else None

    @property
    def is_in_postgres(self) -> bool:
        """Whether PostgreSQL searches the vectors itself, so that one statement can do a whole search."""
        return self._database.is_postgres and not self._settings.milvus_uri

    def nearest(
        self, conn: Connection, space: Space, scope: Scope, query: vectors.Vector, most: int, indexed: Indexed
    ) -> dict[int, float]:
        """The similarity of the `most` nearest entities on each shelf. Fewer come back only if no more exist."""
        found: dict[int, float] = {}
        for shelf in scope.shelves:
            found |= self._on_shelf(conn, space, scope, shelf, query, most, indexed)
        return found

    def _on_shelf(
        self,
        conn: Connection,
        space: Space,
        scope: Scope,
        shelf: int,
        query: vectors.Vector,
        most: int,
        indexed: Indexed,
    ) -> dict[int, float]:
        shared = shelf in SHARED_SHELVES
        if shared and self.milvus and (found := self.milvus.nearest(conn, space, scope, shelf, query, most)):
            return found
        if not self._database.is_postgres:
            return self.matrices.nearest(conn, space, scope, shelf, query, most)
        if not (shared and (space.id, shelf) in indexed):
            return vectors.scan(conn, space, scope, shelf, query, most)
        if len(found := hnsw.nearest(conn, space, scope, shelf, query, most)) == most:
            return found
        return vectors.scan_admitted(conn, space, scope, shelf, query, most)

    def build(self) -> None:
        """Index the shelves that have grown large, and drop the indexes of spaces that are gone."""
        self._tended, self.written = True, 0
        if self.milvus or not self._database.is_postgres:
            return
        with self._database.read() as conn:
            statements = hnsw.due(conn)
        if not statements:
            return
        now = self._database.clock()
        with self._database.write() as conn:
            token = leases.acquire(conn, "hnsw", now, now + _BUILD_LEASE)
        if token is not None:
            self._run(token, now)

    def _run(self, token: int, began: datetime) -> None:
        with self._database.autocommit() as conn:
            try:
                for statement in hnsw.due(conn):
                    conn.exec_driver_sql(statement)
            except exc.ProgrammingError as error:
                log.warning("could not build a vector index, so searches stay exact and slow: %s", error.orig)
            leases.extend(conn, "hnsw", token, began)

    def flush(self) -> bool:
        """Bring Milvus, if there is one, up to date. False if it could not be done now."""
        deadline = time.monotonic() + _FLUSH_SECONDS
        while self.milvus:
            try:
                self.milvus.catch_up()
                break
            except Unavailable as error:
                log.warning("%s; its changes wait in the outbox", error)
                return False
            except Conflict:
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.1)
        return True

    def close(self) -> None:
        """Close Milvus. A process that runs no chores, such as a command, first updates the indexes."""
        if self.written and not self._tended:
            self.flush()
            with suppress(Unavailable):
                self.build()
        self.matrices.clear()
        if milvus := vars(self).get("milvus"):
            milvus.close()
