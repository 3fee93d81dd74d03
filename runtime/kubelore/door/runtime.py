"""The services that all operations of one process share: the database, the plans, the indexes and the models."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from kubelore import limits
from kubelore.caching import cached_property
from kubelore.capacity.budget import Budget
from kubelore.door.deferred import Deferred
from kubelore.door.familiar import Familiar
from kubelore.llm.completions import Completions
from kubelore.llm.embedders import open_embedder
from kubelore.llm.embeddings import Embedder
from kubelore.plans.snapshot import PlanSource, Snapshot
from kubelore.registry import Plugins
from kubelore.settings import Settings
from kubelore.store import migrations
from kubelore.store.db.database import Database
from kubelore.store.jobs.queue import Queue, TableQueue
from kubelore.store.premises import Premises
from kubelore.store.search.vector_index import VectorIndex

if TYPE_CHECKING:
    from kubelore.plans.owners import Owners

_UNREACHED = "Milvus could not be reached, and keeps the old vectors until it is"
_IN_LOG = "another process is reading the SQLite file, so its write-ahead log still has the old pages; do this again"


@dataclass
class Runtime:
    settings: Settings
    plugins: Plugins
    database: Database
    plans: PlanSource
    clock: Callable[[], datetime]
    owners: "Owners | None" = None
    """Set in a cluster."""

    def __post_init__(self) -> None:
        self.budget = Budget(self.settings.memory_budget_mib * limits.MIB)
        self.deferred = Deferred(self.database)
        self.index = VectorIndex(self.database, self.settings)
        self.premises: dict[str, Premises] = {}
        """By namespace, as they were last read. See `door.opening.on_trust`."""
        self.familiar = Familiar()
        self.completions = Completions(self.settings)
        self._database_ready = False
        self.stopping = threading.Event()
        """Set when the process begins to shut down. Long background work checks it between steps."""

    @cached_property
    def embedder(self) -> Embedder | None:
        return open_embedder(self.settings)

    @cached_property
    def queue(self) -> Queue:
        if not self.database.is_postgres:
            return TableQueue(self.database, self.clock)
        from kubelore.store.jobs.postgres_queue import ProcrastinateQueue

        return ProcrastinateQueue(self.database)

    def prepare_database(self) -> None:
        """Check the schema, or migrate an embedded database. Raises Unavailable until that has succeeded once.

        It is not checked again. Otherwise a database outage would make pods unready, and none would be left to answer
        503.
        """
        if not self._database_ready:
            (migrations.check if self.settings.install_namespace else migrations.upgrade)(self.database)
            self._database_ready = bool(self.database.key)

    def snapshot(self) -> Snapshot:
        """The plans in force now. Raises Unavailable until the database and the plans have been read."""
        self.prepare_database()
        return self.owners.apply(self.plans.current()) if self.owners else self.plans.current()

    def remove_copies(self, *, rewrite: bool = True) -> list[str]:
        """Remove what Milvus and SQLite's files keep of deleted data. Returns why some of it remains.

        `rewrite` takes time in proportion to the size of a SQLite file, so do it once for a whole request.
        """
        if rewrite:
            self.database.vacuum()
            self.index.matrices.clear()
        return [_UNREACHED] * (not self.index.flush()) + [_IN_LOG] * (not self.database.truncate_log())

    def close(self) -> None:
        self.plans.close()
        if self.owners:
            self.owners.close()
        self.deferred.close()
        self.index.close()
        self.database.close()
