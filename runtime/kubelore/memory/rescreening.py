"""Passing stored entities through today's write hooks: in a rescan, and before a restore or an undo brings them back.

What the hooks change is replaced in place, in every version, wording and task, since a new version would leave the raw
text in the history. `plan` asks the hooks and `prepare` the embedder, outside a transaction. `store` then writes.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from kubelore.door.door import Door
from kubelore.door.screening import WithTexts, joined_redaction
from kubelore.entities import TRAJECTORY, NewEntity, Standing
from kubelore.errors import Conflict, InvalidInput, KubeloreError, MemoryPolicyViolation, Unavailable
from kubelore.hooks.write_rules import write_rules
from kubelore.memory import rejecting
from kubelore.memory.applying import HELD
from kubelore.memory.changes import attach_tasks
from kubelore.memory.sealing import sealed
from kubelore.memory.survival import with_governing
from kubelore.metadata import ERROR, ERROR_PATTERN, PROBLEM
from kubelore.recall import indexing
from kubelore.recall.indexing import Indexed, Prepared, searchable_text
from kubelore.store.db.database import Connection
from kubelore.store.entities import entities, rewriting, versions, wordings
from kubelore.store.entities.entities import EntityRow
from kubelore.store.entities.versions import VersionRow
from kubelore.store.entities.wordings import Wording
from kubelore.store.rescan import records
from kubelore.store.search import keywords
from kubelore.store.tables.search import TEXT_PART

REMOVED = "(removed by the hooks)"
"""Stands for a reason that a hook has dropped."""


class Stored(NamedTuple):
    """Every text of one entity."""

    row: EntityRow
    history: list[VersionRow]
    wordings: dict[str, Wording]
    tasks: list[str]
    """Those of earlier texts too."""
    parts: set[int]
    """The parts in which it is indexed."""


@dataclass(frozen=True)
class Rewriting:
    """What the hooks make of an entity's texts."""

    stored: Stored
    history: list[VersionRow]
    wordings: dict[str, Wording]
    """Those that change, by their stored ids."""
    tasks: dict[str, str | None]
    """Likewise."""
    redaction: bytes

    @property
    def row(self) -> EntityRow:
        """With the new texts."""
        return _with_texts(self.stored.row, self.history[-1])

    @property
    def indexed(self) -> list[Indexed]:
        """The parts to index again."""
        row, text = self.row, searchable_text(self.row)
        parts: list[tuple[str | None, str | None]] = [(text, None)] * (text != searchable_text(self.stored.row))
        parts += [(None, new) for old, new in self.tasks.items() if new and indexing.part_of(old) in self.stored.parts]
        return [Indexed(row.seq, row.type, row.subject_id, *part) for part in parts]

    @property
    def counts(self) -> Counter[str]:
        """The changes by the names of `RescanCounts`. Empty if there are none."""
        *earlier, present = (old != new for old, new in zip(self.stored.history, self.history, strict=True))
        counts = Counter(versions=sum(earlier), wordings=len(self.wordings), tasks=len(self.tasks))
        counts["transcripts" if self.stored.row.type == TRAJECTORY else "entities"] += present
        counts["indexes"] += bool(self.indexed or self.stored.parts & set(map(indexing.part_of, self.tasks)))
        return +counts


def rescreen(door: Door, seqs: Collection[int]) -> dict[int, KubeloreError]:
    """Returns, by seq, why an entity must not come back: a hook refuses it, or would change it while it is held."""
    refusals: dict[int, KubeloreError] = {}
    for seq in seqs if door.chain.has("memory_pre_write") else ():
        # One at a time, since each may be a large transcript.
        with door.read() as conn:
            found = read(door, conn, [seq])
        try:
            for stored in found.values():
                _rescreen(door, stored)
        except (MemoryPolicyViolation, InvalidInput, Conflict) as refusal:
            refusals[seq] = refusal
    return refusals


def _rescreen(door: Door, stored: Stored) -> None:
    row, new = stored.row, plan(door, stored)
    if not new.counts:
        return
    prepared = prepare(door, new)
    with door.transaction(exclusive=True) as conn:
        if door.held_among(conn, [row.seq]):
            raise door.hold_refusal(f'the hooks would now change the entity "{row.id}", and {HELD}', row.id)
        if not store(door, conn, new, prepared):
            raise Conflict(f'the entity "{row.id}" changed while the hooks were asked; try again')
        door.audit(conn, "redact", [row.id])


def predated_hooks(door: Door, conn: Connection) -> list[str]:
    """The write hooks that some of the namespace's data may not have passed. None are known while it is closed."""
    with suppress(Unavailable):
        rules = write_rules(door.chain.entries("memory_pre_write"))
        missed = records.missed(conn, door.namespace_id, rules)
        return [f"{each.set_id.lstrip('.')}/{each.plan.name}" for rule, each in rules.items() if rule in missed]
    return []


def read(door: Door, conn: Connection, seqs: Collection[int]) -> dict[int, Stored]:
    rows = entities.rows_by_seq(conn, door.namespace_id, seqs)
    histories, worded = versions.history(conn, rows), wordings.of_entities(conn, seqs)
    tasks, parts = rewriting.all_tasks(conn, seqs), keywords.parts_of(conn, seqs)
    # An entity that was purged between these queries has no history.
    return {
        row.seq: Stored(row, histories[row.seq], worded[row.seq], tasks[row.seq], parts[row.seq])
        for row in rows
        if histories[row.seq]
    }


def plan(door: Door, stored: Stored) -> Rewriting:
    """Raises MemoryPolicyViolation if a hook refuses any of the texts, and InvalidInput if it makes one unstorable."""
    row, last = stored.row, stored.history[-1]
    fields = {"type": row.type, "subject_id": row.subject_id, "created_at": min(row.created_at, door.now())}

    def draft(each: VersionRow | Wording) -> NewEntity:
        return NewEntity.parse({"content": each.content, "metadata": each.metadata, **fields})

    stated = [each.standing.state_reason for each in stored.history]
    tasks = attach_tasks(stored.tasks)
    reasons = attach_reasons([*stated, *(each.review_reason for each in stored.wordings.values())])
    (present,) = door.screen.write([WithTexts(draft(last), tasks | reasons)])
    new_tasks = {task: present.texts.get(name) for name, task in tasks.items()}
    new_reasons = {reason: present.texts.get(name, REMOVED) for name, reason in reasons.items()}
    latest: tuple[VersionRow | Wording, NewEntity] = (last, present.entity)

    def passed(each: VersionRow | Wording) -> dict[str, Any]:
        # One at a time, and once for neighbours with equal texts, since each version of a transcript is large.
        nonlocal latest
        if (each.content, each.metadata) != (latest[0].content, latest[0].metadata):
            latest = (each, door.screen.write([draft(each)])[0].entity)
        content = each.content if latest[1].content == each.content else latest[1].content
        return {"content": content, "metadata": passed_metadata(each.metadata, latest[1].metadata)}

    def standing(old: Standing) -> Standing:
        return old.model_copy(update={"state_reason": new_reasons.get(old.state_reason or "", old.state_reason)})

    history = [each._replace(**passed(each), standing=standing(each.standing)) for each in reversed(stored.history)]
    worded = {
        name: old._replace(**passed(old), review_reason=new_reasons.get(old.review_reason or "", old.review_reason))
        for name, old in stored.wordings.items()
    }
    return Rewriting(
        stored,
        history[::-1],
        {name: new for name, new in worded.items() if new != stored.wordings[name]},
        {old: new for old, new in new_tasks.items() if new != old},
        present.redaction,
    )


def attach_reasons(reasons: Iterable[str | None]) -> dict[str, str]:
    return {f"reason_{number}": reason for number, reason in enumerate(dict.fromkeys(filter(None, reasons)), 1)}


def passed_metadata(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """Holds and retention flags stay as they are. A redacted error loses its digests, which would confirm a guess."""
    metadata = with_governing(new, old)
    if ERROR_PATTERN in old and old.get(ERROR) != new.get(ERROR):
        return {key: value for key, value in metadata.items() if key not in (ERROR_PATTERN, PROBLEM)}
    return metadata


def prepare(door: Door, new: Rewriting) -> Prepared:
    parts = new.indexed
    return indexing.prepare(door, [new.row for each in parts if each.text], [each.task for each in parts if each.task])


def store(door: Door, conn: Connection, new: Rewriting, prepared: Prepared) -> bool:
    """False if the entity has changed or is gone. The caller locks the namespace exclusively, and checks for holds.

    Sources that it has gained meanwhile are no obstacle, or a lesson that many runs teach would never be rewritten.
    """
    seq = new.stored.row.seq
    now = read(door, conn, [seq]).get(seq)
    if now is None or now.history != new.stored.history:
        return False
    for name in new.wordings.keys() & now.wordings.keys():
        wordings.replace(conn, now.wordings[name], new.wordings[name])
    row = _with_texts(now.row, new.history[-1])
    fingerprint = _fingerprint(door, conn, now.row, new)
    rewriting.replace_texts(conn, seq, now.history, new.history, fingerprint, new.tasks)
    if rejecting.is_standing(row) and (fingerprint, row.content) != (now.row.fingerprint, now.row.content):
        rejecting.remember(door, conn, [fingerprint, entities.fingerprint(row)])
    if new.tasks:
        indexing.drop_tasks(conn, seq, new.tasks)
    current = rewriting.current_tasks(conn, seq)
    indexing.put(door, conn, prepared, [each for each in new.indexed if each.text or each.task in current])
    return True


def drop_unlinked_tasks(conn: Connection, seq: int) -> None:
    indexing.keep_tasks(conn, seq, rewriting.all_tasks(conn, [seq])[seq])


def has_unlinked_tasks(stored: Stored) -> bool:
    """Whether it is indexed by a task that no link stores, as that of a run's later batch, which no hook can see."""
    return bool(stored.parts - {TEXT_PART, *map(indexing.part_of, stored.tasks)})


def _with_texts(row: EntityRow, version: VersionRow) -> EntityRow:
    return row._replace(content=version.content, metadata=version.metadata)


def _fingerprint(door: Door, conn: Connection, old: EntityRow, new: Rewriting) -> bytes:
    """The fingerprint that the original would get today, and never a plain hash of a text that has been redacted.

    If a live entity has that fingerprint, both are kept, since a merge would cost one its id, history and review.
    """
    pairs = list(zip(new.stored.history, new.history, strict=True))
    is_same = all((was.content, was.metadata) == (now.content, now.metadata) for was, now in pairs)
    if old.declared_by or (is_same and not new.wordings):
        return old.fingerprint
    own = bytes.fromhex(door.keyed_hash("apart", old.id))[: entities.HASH_BYTES]
    if entities.is_keyed(old):
        # A lesson that a person has edited is still known by the text that was learned.
        prints = {entities.fingerprint(_with_texts(old, was)): _with_texts(old, now) for was, now in pairs}
        learned = prints.get(old.fingerprint)
        choices = [entities.fingerprint(learned) if learned else sealed(door, old.fingerprint), sealed(door, own)]
    elif (plain := entities.fingerprint(new.row)) != entities.fingerprint(old):
        redaction = joined_redaction(entities.redaction_of(old), new.redaction)
        # A processor sees only the redacted run, and so proposes the redacted text.
        choices = [plain] * bool((old.provenance or {}).get("plugin") and not entities.redaction_of(old))
        choices += [plain + redaction, plain + own[: len(own) // 2] + (redaction or own)[len(own) // 2 :]]
    else:
        return old.fingerprint
    taken = entities.live_fingerprints(conn, door.namespace_id, choices) if old.deleted_at is None else set()
    return next(each for each in choices if each == old.fingerprint or each not in taken)
