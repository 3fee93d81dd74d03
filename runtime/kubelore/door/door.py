"""The door: everything that one operation may do in one namespace."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any

from kubelore.caching import cached_property
from kubelore.callers import KUBELORE, PLACE_HOLD, Caller, Right
from kubelore.door.context import OperationContext
from kubelore.door.host import Patch
from kubelore.door.models import ModelAccess
from kubelore.door.runtime import Runtime
from kubelore.door.screening import Screening, Shown, WithTexts
from kubelore.entities import Provenance
from kubelore.errors import Held, NotFound
from kubelore.hooks.chain import Chain
from kubelore.ids import new_id
from kubelore.llm.embeddings import Embedder
from kubelore.metadata import merged, without_reserved
from kubelore.plans.snapshot import Snapshot
from kubelore.store.db.database import Condition, Connection, lock
from kubelore.store.db.gathering import Lookup, gathering, together
from kubelore.store.entities import entities, holds, versions
from kubelore.store.entities.versions import Stamp
from kubelore.store.jobs.queue import Queue
from kubelore.store.premises import Premises
from kubelore.store.rescan import records


class _RecordFirst(Exception):
    """The transaction must change the namespace's record of write rules, as it does after the hooks have changed.

    It begins again, and locks that record before anything else. A patch that has the record may be waiting for a row.
    """


class Door:
    """One operation on one namespace, under the plans that were current when it began.

    A feature gets no other handle on the database or the models. It calls `screen`, `show` and `models` outside a
    transaction, so that no connection is held while a hook or a model is working.
    """

    def __init__(
        self,
        runtime: Runtime,
        namespace_id: str,
        caller: Caller,
        operation_id: str | None = None,
        snapshot: Snapshot | None = None,
    ) -> None:
        snapshot = snapshot or runtime.snapshot()
        snapshot = snapshot.for_platform if caller.platform else snapshot
        context = OperationContext(runtime, snapshot, namespace_id, caller, operation_id or new_id())
        self._runtime = runtime
        self.namespace_id, self.tenant, self.caller = namespace_id, context.tenant, caller
        self.operation_id, self.snapshot, self.plan_digests = (
            context.operation_id,
            context.snapshot,
            context.plan_digests,
        )
        self.settings, self.plugins, self.index = runtime.settings, runtime.plugins, runtime.index
        self.now, self.keyed_hash = runtime.clock, runtime.database.keyed_hash
        self.remove_copies, self.familiar = runtime.remove_copies, runtime.familiar
        self.began_at: datetime = self.now()
        self.audit, self.audit_later = context.audit, context.audit_later
        self.irrelevant = context.irrelevant
        self.screen = Screening(context)
        self.models = ModelAccess(context, self.screen.run)
        self.premises: Premises
        """What was known of the namespace when it was opened. Only `door.opening` sets it."""
        self.is_on_trust = False
        """Whether the premises and the snapshot are remembered ones, which no statement has confirmed yet."""

    def for_upkeep(self) -> "Door":
        """A new operation on this namespace, for work that is Kubelore's own and not the caller's."""
        return Door(self._runtime, self.namespace_id, replace(KUBELORE, platform=self.caller.platform))

    def is_platform(self, right: Right) -> bool:
        """Whether the caller has this right in the install namespace too. Outside a cluster there is no platform."""
        home = self.settings.install_namespace
        return home is not None and self.caller.allows(right, home)

    @cached_property
    def holds_as_platform(self) -> bool:
        """Whether the holds that this caller places are the platform's."""
        return self.is_platform(PLACE_HOLD)

    @property
    def chain(self) -> Chain:
        """Raises Unavailable while the namespace is closed."""
        return self.screen.chain

    @property
    def embedder(self) -> Embedder | None:
        return self._runtime.embedder

    @property
    def queue(self) -> Queue:
        return self._runtime.queue

    @property
    def key_id(self) -> str:
        """Identifies the installation's hash key without revealing it."""
        return self.keyed_hash("key id")[:16]

    def show(
        self,
        found: Sequence[Shown],
        *,
        operation: str,
        query: str | None = None,
        filters: Mapping[str, Any] | None = None,
        dry_run: bool = False,
    ) -> list[Shown]:
        """Pass entities through the read hooks. Unless `dry_run`, the patches that the hooks propose are committed."""
        shown = self.screen.read(
            [WithTexts(each, {}) for each in found], operation=operation, query=query, filters=filters
        )
        if not dry_run:
            self.commit_proposed()
        return [each.entity for each in shown]

    def audit_shown(self, shown: Sequence[Shown], *, by: str) -> list[Shown]:
        """Log that an operation which is not itself a read, such as a patch, has returned these stored entities."""
        if shown:
            self.audit_later("show", [each.id for each in shown], by=by)
        return list(shown)

    def read(self, *, autocommit: bool = False) -> AbstractContextManager[Connection]:
        """A connection for queries. `autocommit` saves two round trips on a hot path."""
        database = self._runtime.database
        return database.autocommit() if autocommit else database.read()

    @contextmanager
    def transaction(
        self, *, exclusive: bool = False, locks: Sequence[str] = (), lookups: Sequence[Lookup[Any]] = ()
    ) -> Iterator[Connection]:
        """A write transaction under the namespace's lock, which also commits the patches that hooks have proposed.

        Ordinary writers share the lock. Placing a hold, an erasure and a sweep's batch take it exclusively.

        It begins with two statements. The first takes that lock and then the advisory `locks`. The second sends the
        `lookups`, which cannot be part of the first, since a statement reads what was there before it got its locks.
        """
        patches = [
            (entity_id, self.screen.patch(entity_id, patch, keep_proposals=False))
            for entity_id, patch in self.screen.proposed
        ]
        with ExitStack() as transaction:
            unsent = [each for each in lookups if each.rows is None]
            try:
                conn = transaction.enter_context(self._begun(exclusive, locks, lookups))
            except _RecordFirst:
                for each in unsent:
                    each.rows = None
                conn = transaction.enter_context(self._begun(exclusive))
                lock(conn, *locks)
                together(conn, *lookups)
            yield conn
            self._apply_proposed(conn, patches)
        del self.screen.proposed[: len(patches)]

    @contextmanager
    def _begun(
        self, exclusive: bool, locks: Sequence[str] = (), lookups: Sequence[Lookup[Any]] = ()
    ) -> Iterator[Connection]:
        database, namespace = self._runtime.database, self.namespace_id
        with database.write_under(namespace, exclusive=exclusive, then=locks) as conn, gathering(conn):
            together(conn, stored := records.of_namespace(namespace), *lookups)
            if (record := stored.on(conn)) is None:
                raise no_such_namespace(namespace)
            if (passed := self.screen.passed_rules) is not None and records.is_changed(conn, namespace, record, passed):
                if database.is_postgres and (locks or lookups):
                    raise _RecordFirst
                records.note_write(conn, namespace, passed)
            yield conn

    def lease_transaction(self) -> AbstractContextManager[Connection]:
        """A transaction without the namespace's lock, so that lease changes need not wait for the lease's owner."""
        return self._runtime.database.write()

    def unlocked_write(self) -> AbstractContextManager[Connection]:
        """A connection for one insert that a read makes, which must not wait for the namespace's lock."""
        database = self._runtime.database
        return database.autocommit() if database.is_postgres else database.write()

    def commit_proposed(self) -> None:
        """Commit the patches that hooks have proposed, in an operation that writes nothing else."""
        if self.screen.proposed:
            with self.transaction():
                pass

    def flush_access_stamps(self) -> None:
        self._runtime.deferred.flush()

    def stamp(self, provenance: Provenance | None = None) -> Stamp:
        return Stamp(provenance or Provenance(operation_id=self.operation_id), self.now())

    def is_held(self, conn: Connection) -> Condition:
        """The SQL condition that a legal hold covers an entity."""
        return holds.held(self.keyed_hash, conn, self.namespace_id)

    def is_trace_held(self, conn: Connection) -> holds.HeldTrace:
        return holds.held_trace(self.keyed_hash, conn, self.namespace_id)

    def held_among(self, conn: Connection, seqs: Collection[int]) -> set[int]:
        return holds.held_among(self.keyed_hash, conn, self.namespace_id, seqs)

    def hold_refusal(self, message: str, *entity_ids: str) -> Held:
        """The error to raise for what a legal hold forbids. The refusal is audited."""
        self.audit_later("refuse", entity_ids, by="hold")
        return Held(message)

    def _apply_proposed(self, conn: Connection, patches: Sequence[Patch]) -> None:
        """Apply the hooks' proposed patches, skipping entities that have been deleted, are held or are read-only."""
        changed = []
        for entity_id, patch in patches:
            row = entities.rows_by_id(conn, self.namespace_id, [entity_id], lock=True).get(entity_id)
            if row is None or row.declared_by or self.held_among(conn, [row.seq]):
                continue
            if (metadata := merged(row.metadata, without_reserved(patch))) != row.metadata:
                versions.set_metadata(conn, row, metadata, self.stamp())
                changed.append(entity_id)
        if changed:
            self.audit(conn, "patch", changed, by="hook")


def no_such_namespace(namespace_id: str) -> NotFound:
    return NotFound(f'the namespace "{namespace_id}" does not exist; create it first', field="namespace_id")
