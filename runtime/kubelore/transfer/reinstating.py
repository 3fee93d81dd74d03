"""Storing exported entities with their ids, versions and lineage."""

from collections.abc import Sequence
from typing import Any

from kubelore.api.outcomes import SetAside
from kubelore.api.transfer import ImportResult, PastVersion, Record, SourceWording
from kubelore.door.door import Door
from kubelore.door.screening import WithTexts
from kubelore.entities import NewEntity
from kubelore.memory.changes import TASK, attach_tasks, with_task
from kubelore.memory.erased import Origin, refuse_erased
from kubelore.recall import indexing
from kubelore.recall.indexing import Indexed, searchable_text
from kubelore.store import transfer
from kubelore.store.db.database import Connection
from kubelore.store.entities import entities, lineage, wordings
from kubelore.store.outcomes import set_aside
from kubelore.store.tables.search import MOST_TASKS


def store_whole(door: Door, records: Sequence[Record]) -> list[ImportResult]:
    """Store records, skipping those whose id exists. A duplicate of a live entity adds its sources to that entity."""
    if not records:
        return []
    records = _screened(door, records)
    prepared = indexing.prepare(door, records, [task for record in records for task in _present_tasks(record)])
    with door.transaction(exclusive=True) as conn:
        refuse_erased(door, conn, [Origin.of(record) for record in records])
        indexed: list[Indexed] = []
        results = [_store(door, conn, record, indexed) for record in records]
        indexing.put(door, conn, prepared, indexed)
        door.audit(conn, "import", [result.id for result in results if result.id])
    return results


def links_of(record: Record, seq: int, namespace: str) -> list[lineage.Link]:
    return [lineage.Link(entity_seq=seq, namespace=namespace, **dict(link)) for link in record.links]


def wordings_of(record: Record, seq: int) -> list[wordings.Wording]:
    return [
        wordings.Wording(
            seq,
            w.id,
            w.content,
            w.metadata,
            w.provenance.model_dump(exclude_defaults=True),
            w.written_at,
            w.review_reason,
        )
        for w in record.wordings
    ]


def _screened(door: Door, records: Sequence[Record]) -> list[Record]:
    """Each record passes the write hooks with its tasks attached, and so do its earlier versions and wordings."""
    drafts: list[NewEntity | WithTexts[NewEntity]] = []
    for record in records:
        drafts.append(WithTexts(record.entity, attach_tasks(link.task for link in record.links)))
        others = [*map(_own_values, record.versions), *map(_own_values, record.wordings)]
        drafts += [NewEntity.parse(dict(record.entity) | values) for values in others if values]
    screened = iter(door.screen.write(drafts))

    def with_screened(each: PastVersion | SourceWording) -> PastVersion | SourceWording:
        own = _own_values(each)
        return each.model_copy(update=next(screened).entity.model_dump(include=set(own))) if own else each

    def rebuilt(record: Record) -> Record:
        present = next(screened)
        others = {name: list(map(with_screened, getattr(record, name))) for name in ("versions", "wordings")}
        tasks = {task: present.texts.get(name) for name, task in attach_tasks(k.task for k in record.links).items()}
        links = [link.model_copy(update={"task": tasks.get(link.task or "")}) for link in record.links]
        kept = [_screened_proposals(door, each) for each in record.set_aside]
        key = record.key or (present.redaction and (entities.fingerprint(present.entity) + present.redaction).hex())
        return record.model_copy(
            update=dict(present.entity) | others | {"links": links, "key": key or None, "set_aside": kept}
        )

    return [rebuilt(record) for record in records]


def _screened_proposals(door: Door, kept: SetAside) -> SetAside:
    drafts = [with_task(each.entity, each.task) for each in kept.proposals]
    proposals = [
        each.model_copy(update={**dict(screened.entity), "task": screened.texts.get(TASK)})
        for each, screened in zip(kept.proposals, door.screen.write(drafts), strict=True)
    ]
    return kept.model_copy(update={"proposals": proposals})


def _own_values(version: PastVersion | SourceWording) -> dict[str, Any]:
    return version.model_dump(include={"content", "metadata"}, exclude_none=True)


def _store(door: Door, conn: Connection, record: Record, indexed: list[Indexed]) -> ImportResult:
    namespace, present = door.namespace_id, record.versions[-1].text_version
    if entities.rows_by_id(conn, namespace, [record.id or ""], deleted_too=True):
        return ImportResult(id=record.id, event="NONE")
    fingerprint = bytes.fromhex(record.key) if record.key else entities.fingerprint(record)
    twin = None if record.deletion else entities.rows_by_fingerprint(conn, namespace, [fingerprint]).get(fingerprint)
    seq = twin.seq if twin else transfer.add_whole(conn, namespace, record, fingerprint)
    links = links_of(record, seq, namespace)
    if twin:
        same = twin.content == record.content
        links = [
            link._replace(text_version=twin.text_version, since=None, role=link.role if same else "supports")
            for link in links
            if link.text_version == present
        ]
        transfer.raise_access(conn, namespace, [(twin.id, record.last_accessed)] if record.last_accessed else [])
    else:
        indexed.append(Indexed(seq, record.type, record.subject_id, searchable_text(record), None))
    lineage.add(conn, links)
    if record.wordings:
        wordings.add(conn, wordings_of(record, seq))
        wordings.drop_unused(conn, [seq])
        wordings.trim(conn, seq)
    lineage.recount(conn, [seq])
    indexed += [Indexed(seq, record.type, record.subject_id, None, task) for task in _present_tasks(record)]
    if source := entities.source_of(record):
        set_aside.put(conn, namespace, source, seq, record.set_aside)
    if record.subject_id and (source := entities.source_of(record)):
        lineage.note_subjects(conn, namespace, [(source, door.keyed_hash("subject", record.subject_id))])
    return ImportResult(id=twin.id if twin else record.id, event="NONE" if twin else "ADD")


def _present_tasks(record: Record) -> list[str]:
    """The source tasks to index."""
    present = record.versions[-1].text_version
    tasks = dict.fromkeys(link.task for link in record.links if link.task and link.text_version == present)
    return list(tasks)[:MOST_TASKS]
