"""Taking sources out of an entity that is kept, and replacing its text. `survival` decides, and this stores."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from kubelore.door.door import Door
from kubelore.entities import NewEntity
from kubelore.errors import InvalidInput, KubeloreError, MemoryPolicyViolation
from kubelore.jsontext import digest
from kubelore.memory import rejecting, survival
from kubelore.memory.applying import RESTORE_WINDOW
from kubelore.memory.deleting import give_sources
from kubelore.memory.survival import IsLost, Past, Replacement
from kubelore.recall import indexing
from kubelore.recall.indexing import Indexed, Prepared, searchable_text
from kubelore.store.db.database import Connection
from kubelore.store.entities import entities, lineage, rewriting, versions, wordings
from kubelore.store.entities.entities import EntityRow
from kubelore.store.search import terms
from kubelore.store.tables.search import MOST_TASKS


class Unasked(Exception):
    """An entity was added or changed after the hooks were asked about it, so they must be asked again."""


def pasts(conn: Connection, rows: Sequence[EntityRow]) -> dict[int, Past]:
    seqs = [row.seq for row in rows]
    histories, links = versions.history(conn, rows), lineage.links_by_entity(conn, seqs)
    worded = wordings.of_entities(conn, seqs)
    return {seq: Past(histories[seq], links[seq], worded[seq]) for seq in seqs}


def reread(conn: Connection, row: EntityRow) -> EntityRow:
    return entities.rows_by_seq(conn, row.namespace, [row.seq])[0]


def unlink(conn: Connection, row: EntityRow, past: Past, is_lost: IsLost, *, earlier_too: bool = True) -> None:
    """Permanently delete the lost sources' links, wordings, tasks and metadata, and the earlier texts they wrote."""
    remains = survival.remains(past, is_lost, earlier_too=earlier_too)
    # The links first, since the record of who wrote here takes its times from the versions.
    rewriting.change_links(conn, past.links, remains.links)
    rewriting.remove_texts(conn, row.seq, past.versions, remains.dead_texts)
    rewriting.edit_metadata(conn, row, remains.edit)
    wordings.drop_unused(conn, [row.seq])
    drop_unused_tasks(conn, row.seq)
    lineage.recount(conn, [row.seq])


def relink(door: Door, conn: Connection, row: EntityRow, past: Past, new: Replacement) -> None:
    """Give the present text other sources, in a new version, so that the change can be reversed."""
    _set_text(door, conn, row, past, new._replace(author=row.provenance), row.fingerprint)


class _Ready(NamedTuple):
    entity: NewEntity
    tasks: list[str]
    prepared: Prepared


class Replacer:
    """Replaces entities' texts. The slow part, the write hooks and the embedder, comes first and outside a transaction.

    A text is screened again because the hooks may have changed since it was written.
    """

    def __init__(self, door: Door, *, dry_run: bool) -> None:
        self._door, self._dry_run = door, dry_run
        self._answers: dict[tuple[int, str], _Ready | str] = {}

    def prepare(self, row: EntityRow, new: Replacement) -> None:
        if (key := _key(row, new)) in self._answers:
            return
        draft = {"type": row.type, "subject_id": row.subject_id, "content": new.content, "metadata": new.metadata}
        try:
            entity = self._door.screen.write([NewEntity.parse(draft)])[0].entity
        except (InvalidInput, MemoryPolicyViolation) as refusal:
            self._answers[key] = refusal.message
            return
        tasks = list(islice(dict.fromkeys(link.task for link in new.links if link.task), MOST_TASKS))
        self._answers[key] = _Ready(entity, tasks, self._indexable(entity, tasks))

    def refusal(self, row: EntityRow, new: Replacement) -> str | None:
        """Why the hooks refuse the new text, if they do. Raises Unasked if it has not been prepared."""
        if (answer := self._answers.get(_key(row, new))) is None:
            raise Unasked
        return answer if isinstance(answer, str) else None

    def replace(self, conn: Connection, row: EntityRow, past: Past, new: Replacement) -> None:
        """Store a prepared text as a new version. The caller must lock the namespace exclusively.

        If another live entity has that text, it gains the sources, and this one is soft-deleted.
        """
        door, ready, stamp = self._door, self._answers[_key(row, new)], self._door.stamp()
        assert isinstance(ready, _Ready)
        entity, fingerprint = ready.entity, row.fingerprint
        if not entities.is_keyed(row):
            fingerprint = entities.fingerprint(entity) + entities.redaction_of(row)
        if fingerprint != row.fingerprint and rejecting.is_standing(row):
            rejecting.remember(door, conn, [row.fingerprint])
        twin = entities.rows_by_fingerprint(conn, row.namespace, [fingerprint]).get(fingerprint)
        if heir := twin if twin and twin.seq != row.seq and row.deleted_at is None else None:
            versions.delete(conn, [row.seq], stamp, stamp.at + RESTORE_WINDOW)
            row = reread(conn, row)
        metadata = survival.with_governing(entity.metadata, row.metadata)
        _set_text(door, conn, row, past, new._replace(content=entity.content, metadata=metadata), fingerprint)
        drop_unused_tasks(conn, row.seq)
        tasks = [task for task in ready.tasks if any(link.task == task for link in new.links)]
        parts = [(searchable_text(entity), None), *((None, task) for task in tasks)]
        indexing.put(door, conn, ready.prepared, [Indexed(row.seq, row.type, row.subject_id, *each) for each in parts])
        if heir:
            give_sources(conn, reread(conn, row), heir)

    def rebuild(self, conn: Connection, row: EntityRow, past: Past, new: Replacement, is_lost: IsLost) -> None:
        """Replace the text, and permanently delete all that the lost sources left in the entity."""
        self.replace(conn, row, past, new)
        row = reread(conn, row)
        unlink(conn, row, pasts(conn, [row])[row.seq], is_lost)

    def _indexable(self, entity: NewEntity, tasks: Sequence[str]) -> Prepared:
        # Deleting a source must not depend on the embedder. Without it, keywords find the text until it is embedded.
        if not self._dry_run:
            with suppress(KubeloreError):
                return indexing.prepare(self._door, [entity], tasks)
        return Prepared({text: terms.weighted(text) for text in (searchable_text(entity), *tasks)}, {})


def _key(row: EntityRow, new: Replacement) -> tuple[int, str]:
    return row.seq, digest([new.content, new.metadata])


def _set_text(door: Door, conn: Connection, row: EntityRow, past: Past, new: Replacement, fingerprint: bytes) -> None:
    stamp, old = door.stamp(), row.text_version
    standing = survival.standing_for(past, new)
    text = versions.set_text(
        conn, row, new.content, new.metadata, fingerprint, stamp, author=new.author, standing=standing
    )
    if row.deleted_at:
        versions.repeat_deletion(conn, row.seq, stamp)
    # Nearly all links move forward, so one statement moves them, and only the exceptions are written one by one.
    lineage.move(conn, row.seq, old, text)
    moved = [link.spanning(link.first, text) if link.text_version == old else link for link in past.links]
    rewriting.change_links(conn, moved, survival.links_after(past, new, text))
    lineage.recount(conn, [row.seq])


def drop_unused_tasks(conn: Connection, seq: int) -> None:
    """Unindex every source task that no remaining link has.

    The deleted links cannot say which to unindex: a link stores one task, but each batch of its trace may index
    another.
    """
    indexing.keep_tasks(conn, seq, rewriting.current_tasks(conn, seq))
