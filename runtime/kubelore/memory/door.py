"""The one door: every read, write, delete and model call of a namespace passes its hooks here."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, TypeVar

from kubelore.callers import Caller
from kubelore.entities import Entity, NewEntity, Provenance
from kubelore.errors import Held, InvalidInput, MemoryPolicyViolation, NotFound
from kubelore.hooks.chain import Chain
from kubelore.hooks.payloads import PostRead, PreDelete, PreMetadataPatch, PreNamespaceDelete, PreWrite
from kubelore.ids import new_id
from kubelore.llm.embeddings import Embedder
from kubelore.memory.host import DoorHost
from kubelore.memory.metadata import apply_proposed, checked_patch
from kubelore.memory.models import ModelAccess
from kubelore.memory.runtime import Runtime
from kubelore.plans.snapshot import Snapshot
from kubelore.resources.plans import HookName
from kubelore.schema import tenant_of
from kubelore.store import audit, namespaces
from kubelore.store.audit import Entry
from kubelore.store.database import Connection, lock
from kubelore.store.versions import Stamp

Shown = TypeVar("Shown", bound=Entity)
Payload = TypeVar("Payload")


class Door:
    """One operation on one namespace, under the plans that were current when it began.

    Call `screen_*`, `complete` and `embed` outside a transaction: no connection is held across a hook or a model.
    """

    def __init__(self, runtime: Runtime, snapshot: Snapshot, namespace_id: str, caller: Caller) -> None:
        self.runtime, self.snapshot, self.namespace_id, self.caller = runtime, snapshot, namespace_id, caller
        self.settings, self.database, self.now = runtime.settings, runtime.database, runtime.clock
        self.index = runtime.index
        self.tenant = tenant_of(namespace_id)
        self.operation_id = new_id()
        self.began_at: datetime = self.now()
        self.plan_digests: list[str] = []
        """Digests for the audit log, beyond those of the hook sets: a profile's, or a policy's."""
        self.models = ModelAccess(self)
        self.complete, self.embed = self.models.complete, self.models.embed
        self._host = DoorHost(self)

    @property
    def embedder(self) -> Embedder | None:
        return self.runtime.embedder

    @property
    def chain(self) -> Chain:
        """Raises Unavailable while the namespace is closed."""
        return self.snapshot.chain(self.namespace_id)

    def run_hook(self, hook: HookName, payload: Payload) -> Payload:
        try:
            return self.chain.run(hook, payload, self._host)  # type: ignore[type-var]
        except MemoryPolicyViolation as refusal:
            if not getattr(payload, "dry_run", False):
                entity_id = getattr(payload, "entity_id", None)
                self.audit_later("refuse", [entity_id] if entity_id else [], hook=hook, plugin=refusal.plugin)
            raise

    def screen_write(self, entities: Sequence[NewEntity]) -> list[NewEntity]:
        if not self.chain.has("memory_pre_write") or not entities:
            return list(entities)
        payload = PreWrite(namespace_id=self.namespace_id, entities=[e.model_dump(mode="json") for e in entities])
        screened = self.run_hook("memory_pre_write", payload)
        if screened is payload:
            return list(entities)
        return [NewEntity.parse(each, within="after the hooks: entity") for each in screened.entities]

    def screen_patch(self, entity_id: str, patch: Mapping[str, Any]) -> dict[str, Any]:
        payload = PreMetadataPatch(namespace_id=self.namespace_id, entity_id=entity_id, metadata_patch=dict(patch))
        return checked_patch(self.run_hook("memory_pre_metadata_patch", payload).metadata_patch)

    def screen_delete(self, entity_id: str, metadata: Mapping[str, Any], *, reason: str, dry_run: bool = False) -> None:
        """Raises MemoryPolicyViolation if a plugin refuses."""
        if self.chain.has("memory_pre_delete"):
            fields = {"entity_id": entity_id, "metadata": dict(metadata), "reason": reason, "dry_run": dry_run}
            with self._host.proposals_kept(not dry_run):
                self.run_hook("memory_pre_delete", PreDelete(namespace_id=self.namespace_id, **fields))  # type: ignore[arg-type]

    def screen_namespace_delete(self) -> None:
        self.run_hook("memory_pre_namespace_delete", PreNamespaceDelete(namespace_id=self.namespace_id))

    def screen_read(
        self,
        entities: Sequence[Shown],
        *,
        operation: Any,
        query: str | None = None,
        filters: Mapping[str, Any] | None = None,
        dry_run: bool = False,
    ) -> list[Shown]:
        """What the caller may see of these. But for a dry run, patches that the hooks proposed are committed."""
        if not self.chain.has("memory_post_read") or not entities:
            return list(entities)
        payload = PostRead(
            namespace_id=self.namespace_id,
            entities=[entity.model_dump(mode="json") for entity in entities],
            query=query,
            filters=dict(filters or {}),
            operation=operation,
        )
        screened = self.run_hook("memory_post_read", payload)
        if self._host.proposed and not dry_run:
            with self.transaction():
                pass
        if screened is payload:
            return list(entities)
        try:
            return [type(entities[0]).parse(each, within="entity") for each in screened.entities]
        except InvalidInput as error:
            raise MemoryPolicyViolation(f"a memory_post_read hook returned a malformed result: {error}") from None

    @contextmanager
    def transaction(self, *, exclusive: bool = False) -> Iterator[Connection]:
        """Writers share the namespace's lock. Placing a hold, erasing and the like take it alone."""
        proposed = list(self._host.proposed)
        with self._host.proposals_kept(False):
            patches = [(entity_id, self.screen_patch(entity_id, patch)) for entity_id, patch in proposed]
        with self.database.write() as conn:
            lock(conn, f"namespace:{self.namespace_id}", exclusive=exclusive)
            if namespaces.find(conn, self.namespace_id) is None:
                raise no_such_namespace(self.namespace_id)
            yield conn
            if patched := apply_proposed(self.database, conn, self.namespace_id, patches, self.stamp()):
                self.audit(conn, "patch", patched, by="hook")
        del self._host.proposed[: len(proposed)]

    def stamp(self, provenance: Provenance | None = None) -> Stamp:
        return Stamp(provenance or Provenance(operation_id=self.operation_id), self.now())

    def audit(self, conn: Connection, action: str, entity_ids: Sequence[str] = (), **detail: Any) -> None:
        """Log a change inside its own transaction. `detail` holds no content and no subject id."""
        audit.append(conn, [self._entry(action, entity_ids, detail)])

    def audit_later(self, action: str, entity_ids: Sequence[str] = (), **detail: Any) -> None:
        """Log a read, a refusal or a model call in the next batch."""
        self.runtime.deferred.log(self._entry(action, entity_ids, detail))

    def held(self, message: str, *entity_ids: str) -> Held:
        """The error for what a legal hold forbids. The refusal is logged."""
        self.audit_later("refuse", entity_ids, by="hold")
        return Held(message)

    def _entry(self, action: str, entity_ids: Sequence[str], detail: dict[str, Any]) -> Entry:
        digests = [*self.plan_digests, *self.snapshot.hook_digests(self.namespace_id)]
        return Entry(
            self.namespace_id,
            self.now(),
            self.caller.name,
            action,
            self.operation_id,
            list(entity_ids),
            digests,
            detail,
        )


def no_such_namespace(namespace_id: str) -> NotFound:
    return NotFound(f'the namespace "{namespace_id}" does not exist; create it first', field="namespace_id")
