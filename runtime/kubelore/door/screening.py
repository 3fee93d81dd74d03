"""Screening: passing what an operation is about to store, return or delete through its namespace's hooks."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from kubelore.caching import cached_property
from kubelore.door.context import OperationContext
from kubelore.door.host import DoorHost, Patch
from kubelore.door.models import ModelAccess
from kubelore.entities import TRAJECTORY, Entity, NewEntity, refuse_future
from kubelore.errors import InvalidInput, MemoryPolicyViolation
from kubelore.hooks.chain import Chain
from kubelore.hooks.entries import Entry
from kubelore.hooks.payloads import ATTACHED, PostRead, PreDelete, PreMetadataPatch, PreNamespaceDelete, PreWrite
from kubelore.hooks.relay import P
from kubelore.hooks.write_rules import write_rules
from kubelore.jsontext import as_text
from kubelore.metadata import SOURCE_TASK, checked_patch

AnyEntity = TypeVar("AnyEntity", bound=NewEntity | Entity, covariant=True)
Shown = TypeVar("Shown", bound=Entity)

_DIGEST_BYTES = 8
_WORD = re.compile(r"\w+")
_VALUE = re.compile(r"""[^\s"'(),;<>\[\]{}]+""")


class WithTexts(NamedTuple, Generic[AnyEntity]):
    """An entity with its attached texts: those that are stored beside it, such as the task that it was learned from.

    This is the one way to screen a text that is no entity. Hooks see the texts by name under `metadata[ATTACHED]`.
    A text that a hook removes comes back missing.
    """

    entity: AnyEntity
    texts: Mapping[str, str]


@dataclass(frozen=True)
class Screened:
    """An entity and its attached texts, as the write hooks left them. A commit accepts nothing else."""

    entity: NewEntity
    texts: Mapping[str, str]
    by: "Screening" = field(repr=False, compare=False)
    original: Any = field(default=None, repr=False)
    """The content before the hooks, if they changed it. It is never stored."""

    @cached_property
    def redaction(self) -> bytes:
        """Keyed digests of what the hooks removed from the content, so that texts with equal masks stay different.

        Empty if no word was removed. One half identifies the whole original, and the other only the removed words.
        """
        if self.original is None or not _words(self.original) - _words(self.entity.content):
            return b""
        kept = set(_values(self.entity.content))
        removed = [value for value in _values(self.original) if value not in kept]
        digests = (self.by.keyed_hash("original", self.original), self.by.keyed_hash("removed", removed))
        return b"".join(bytes.fromhex(each)[:_DIGEST_BYTES] for each in digests)


def hide_different_values(one: bytes, other: bytes) -> bool:
    """Whether two `redaction`s show that different values lie behind the masks of their texts."""
    return bool(one and other) and one[_DIGEST_BYTES:] != other[_DIGEST_BYTES:]


def joined_redaction(first: bytes, later: bytes) -> bytes:
    """The `redaction` of a text that was redacted twice."""
    if not (first and later):
        return first or later
    removed = hashlib.sha256(first[_DIGEST_BYTES:] + later[_DIGEST_BYTES:]).digest()
    return first[:_DIGEST_BYTES] + removed[:_DIGEST_BYTES]


class Screening:
    """Every method raises MemoryPolicyViolation if a plugin refuses. Call them outside a transaction."""

    def __init__(self, context: OperationContext) -> None:
        self._context, self._namespace = context, context.namespace_id
        self.keyed_hash = partial(context.runtime.database.keyed_hash, "redaction")
        self.proposed: list[Patch] = []
        """Patches that plugins have proposed. They commit with the operation's next transaction."""
        self.instead: Chain | None = None
        """A chain that replaces the namespace's for this operation. A baseline sweep overrules the tenant's hooks."""
        self.is_rescan = False
        """If set, the write hooks are strict, and patches are dropped, or a second rescan would change something."""
        self.is_dry_run = False
        """If set, refusals are not audited."""
        self._has_screened = False
        self._missed: set[Entry] = set()

    @cached_property
    def write_rules(self) -> Collection[str]:
        """The digests of the entries that can change or refuse a write."""
        return write_rules(self.chain.entries("memory_pre_write")).keys()

    @property
    def passed_rules(self) -> Collection[str] | None:
        """The `write_rules` that all which the operation screened to store has passed. None if there is nothing."""
        return set(self.write_rules).difference(write_rules(self._missed)) if self._has_screened else None

    @property
    def chain(self) -> Chain:
        """Raises Unavailable while the namespace is closed."""
        return self.instead or self._context.snapshot.chain(self._namespace)

    def run(self, payload: P, *, keep_proposals: bool = True) -> P:
        """Run the hook chain and return the resulting payload, which is the same object if no plugin changed it."""
        host = DoorHost(self._context, ModelAccess(self._context, self.run))
        strict = self.is_rescan and isinstance(payload, PreWrite)
        missed = self._missed if isinstance(payload, (PreWrite, PreMetadataPatch)) else None
        try:
            screened = self.chain.run(payload.hook, payload, host, missed=missed, strict=strict)
        except MemoryPolicyViolation as refusal:
            if not getattr(payload, "dry_run", self.is_dry_run):
                ids = [entity_id] if (entity_id := getattr(payload, "entity_id", None)) else []
                self._context.audit_later("refuse", ids, hook=payload.hook, plugin=refusal.plugin)
            raise
        if keep_proposals and not self.is_rescan:
            self.proposed += host.proposed
        return screened

    def write(self, drafts: Sequence[NewEntity | WithTexts[NewEntity]]) -> list[Screened]:
        given = [each if isinstance(each, WithTexts) else WithTexts(each, {}) for each in drafts]
        for each in given:
            _refuse_attached(each.entity.metadata)
        self._has_screened |= bool(given)
        if given and self.chain.has("memory_pre_write"):
            payload = PreWrite(self._namespace, [_as_payload(each) for each in given])
            if (screened := self.run(payload)) is not payload:
                return [self._written(*pair) for pair in zip(given, screened.entities, strict=True)]
        return [Screened(each.entity, each.texts, self) for each in given]

    def require_own(self, screened: Screened) -> None:
        """Guard a commit against a programming error: these values must have passed this operation's hooks."""
        if not isinstance(screened, Screened) or screened.by is not self:
            raise TypeError("only what this operation has screened can be committed")

    def patch(self, entity_id: str, patch: Mapping[str, Any], *, keep_proposals: bool = True) -> dict[str, Any]:
        _refuse_attached(patch)
        self._has_screened = True
        payload = PreMetadataPatch(self._namespace, entity_id, dict(patch))
        return checked_patch(self.run(payload, keep_proposals=keep_proposals).metadata_patch)

    def delete(self, entity_id: str, metadata: Mapping[str, Any], *, reason: str, dry_run: bool = False) -> None:
        if self.chain.has("memory_pre_delete"):
            self.run(PreDelete(self._namespace, entity_id, dict(metadata), reason, dry_run), keep_proposals=not dry_run)

    def namespace_delete(self) -> None:
        self.run(PreNamespaceDelete(self._namespace))

    def read(
        self,
        found: Sequence[WithTexts[Shown]],
        *,
        operation: str,
        query: str | None = None,
        filters: Mapping[str, Any] | None = None,
    ) -> list[WithTexts[Shown]]:
        """What the caller may see of these entities."""
        found = [each._replace(entity=_without_task(each.entity)) for each in found]
        if not found or not self.chain.has("memory_post_read"):
            return list(found)
        payload = PostRead(self._namespace, list(map(_as_payload, found)), query, dict(filters or {}), operation)
        if (screened := self.run(payload)) is payload:
            return list(found)
        kind = type(found[0].entity)
        try:
            return [
                WithTexts(kind.parse(each, within="entity"), texts) for each, texts in map(_detach, screened.entities)
            ]
        except InvalidInput as error:
            raise MemoryPolicyViolation(f"a memory_post_read hook returned a malformed result: {error}") from None

    def _written(self, given: WithTexts[NewEntity], returned: dict[str, Any]) -> Screened:
        fields, texts = _detach(returned)
        entity = NewEntity.parse(fields, within="after the hooks: entity")
        if entity.created_at != given.entity.created_at:
            refuse_future(entity.created_at, self._context.runtime.clock(), "after the hooks: entity.created_at")
        if given.entity.type == TRAJECTORY and "trace_id" in given.entity.metadata:
            # Retention and erasure find a run's lessons by its trace id, so no hook may change that id.
            metadata = entity.metadata | {"trace_id": given.entity.metadata["trace_id"]}
            entity = entity.model_copy(update={"type": TRAJECTORY, "metadata": metadata})
        original = None if entity.content == given.entity.content else given.entity.content
        return Screened(entity, {name: texts[name] for name in given.texts if name in texts}, self, original)


def _without_task(entity: Shown) -> Shown:
    is_learned = entity.sources or (entity.provenance and entity.provenance.plugin)
    if SOURCE_TASK not in entity.metadata or not is_learned:
        return entity
    return entity.model_copy(update={"metadata": {k: v for k, v in entity.metadata.items() if k != SOURCE_TASK}})


def _values(content: Any) -> list[str]:
    """The text's pieces, with the case and inner punctuation by which addresses and passwords differ."""
    return [piece.rstrip(".:") for piece in _VALUE.findall(as_text(content))]


def _words(content: Any) -> Counter[str]:
    return Counter(word[0] for word in _WORD.finditer(as_text(content).casefold()))


def _refuse_attached(metadata: Mapping[str, Any]) -> None:
    if ATTACHED in metadata:
        raise InvalidInput("this key is reserved; choose another", field=f"metadata.{ATTACHED}")


def _as_payload(given: WithTexts[NewEntity | Entity]) -> dict[str, Any]:
    fields = given.entity.model_dump(mode="json")
    if given.texts:
        fields["metadata"][ATTACHED] = dict(given.texts)
    return fields


def _detach(returned: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    metadata = returned.get("metadata")
    if not isinstance(metadata, dict) or ATTACHED not in metadata:
        return returned, {}
    attached = metadata[ATTACHED] if isinstance(metadata[ATTACHED], dict) else {}
    rest = {key: value for key, value in metadata.items() if key != ATTACHED}
    return returned | {"metadata": rest}, {name: as_text(text) for name, text in attached.items() if text}
