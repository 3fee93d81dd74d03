"""Replicating vectors from SQL to Milvus, and checking Milvus's search results against SQL."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from kubelore.errors import Conflict, Unavailable
from kubelore.settings import Settings
from kubelore.store.db import leases
from kubelore.store.db.database import Connection, Database
from kubelore.store.search import outbox, vectors
from kubelore.store.search.milvus import Milvus
from kubelore.store.search.scope import Scope
from kubelore.store.search.spaces import Space
from kubelore.store.tables.search import vectors as table

log = logging.getLogger(__name__)

_BATCH = 500
_LEASE = timedelta(minutes=2)
_MOST_WAITING = 2_000
_REST_SECONDS = 10


class MilvusSync:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._name = database.keyed_hash("milvus", settings.milvus_uri)
        self._milvus = Milvus(settings, f"kubelore_{database.keyed_hash('milvus')[:12]}_")
        self._resting_until = 0.0

    def nearest(
        self, conn: Connection, space: Space, scope: Scope, shelf: int, query: vectors.Vector, most: int
    ) -> dict[int, float] | None:
        """Get candidates from Milvus, then filter and score them in SQL. None means: search in SQL instead."""
        if time.monotonic() < self._resting_until or outbox.follower(conn) != self._name:
            return None
        # Read before the search: a vector that leaves the outbox meanwhile is then in Milvus.
        waiting = outbox.waiting(conn, _MOST_WAITING, space.id)
        if len(waiting) == _MOST_WAITING:
            return None
        checked = vectors.lies_in(space, [shelf]) & scope.sieve.admits_row(table, conn.dialect.name)

        def nearest_among(ids: list[int]) -> dict[int, float]:
            chosen = table.c.id.in_(ids) & checked
            return vectors.similarities(conn, chosen, query, most, space.unrelated, **scope.parameters)

        for asked in (4 * most, 64 * most):
            try:
                hits = self._milvus.search(space, shelf, query, asked)
            except Unavailable as error:
                log.warning("%s; searching in SQL for %d s", error, _REST_SECONDS)
                self._resting_until = time.monotonic() + _REST_SECONDS
                return None
            # Count only Milvus's hits to tell whether it searched far enough. Unsent vectors are added afterwards.
            if len(found := nearest_among(hits)) == most:
                return nearest_among([*hits, *waiting]) if waiting else found
            if len(hits) < asked:
                break
        return None

    def catch_up(self, *, rebuild: bool = False) -> int:
        """Send the outbox to Milvus, and return the entry count. Raises Conflict if another process is sending."""
        with self._database.read() as conn:
            rebuild = rebuild or outbox.follower(conn) != self._name
            if not rebuild and not outbox.waiting(conn, 1):
                return 0
        sent = 0
        with self._lease() as token:
            if rebuild:
                self._start_over()
            while count := self._send_batch(token):
                sent += count
        return sent

    def detach(self) -> None:
        with self._lease():
            with self._database.write() as conn:
                outbox.stop(conn)
            self._milvus.clear()

    def close(self) -> None:
        self._milvus.close()

    def _start_over(self) -> None:
        with self._database.write() as conn:
            outbox.start(conn)
            outbox.forget_follower(conn)
        self._milvus.clear()
        with self._database.write() as conn:
            outbox.enqueue_all(conn, self._name)

    def _send_batch(self, token: int) -> int:
        with self._database.write() as conn:
            if not leases.extend(conn, "milvus", token, self._database.clock() + _LEASE):
                raise Conflict("another process has taken over the updating of Milvus")
            batch = outbox.next_batch(conn, _BATCH)
        if batch.entries:
            self._milvus.apply(batch.added, batch.removed)
            with self._database.write() as conn:
                outbox.acknowledge(conn, batch.entries)
        return len(batch.entries)

    @contextmanager
    def _lease(self) -> Iterator[int]:
        """Allow one sender at a time. Otherwise a slow one could add a vector after another had deleted it."""
        now = self._database.clock()
        with self._database.write() as conn:
            token = leases.acquire(conn, "milvus", now, now + _LEASE)
        if token is None:
            raise Conflict("another process is updating Milvus; try again in a moment")
        try:
            yield token
        finally:
            with self._database.write() as conn:
                leases.extend(conn, "milvus", token, now)
