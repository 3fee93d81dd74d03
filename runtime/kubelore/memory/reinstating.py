"""Storing exported entities with their ids, versions and lineage."""

from collections.abc import Sequence

from kubelore.api.transfer import ImportResult, Record
from kubelore.memory import indexing
from kubelore.memory.door import Door
from kubelore.memory.erased import Origin, refuse_erased
from kubelore.memory.indexing import Indexed
from kubelore.memory.searchable import searchable_text
from kubelore.store import entities, lineage, transfer
from kubelore.store.database import Connection


def store_whole(door: Door, records: Sequence[Record]) -> list[ImportResult]:
    """The records have passed the hooks. One whose id is here is left alone; one whose text is live joins it."""
    if not records:
        return []
    texts = [text for record in records for text in (searchable_text(record), *_present_tasks(record))]
    prepared = indexing.prepare(door, list(dict.fromkeys(texts)))
    with door.transaction(exclusive=True) as conn:
        refuse_erased(door, conn, [Origin.of(record) for record in records])
        indexed: list[Indexed] = []
        results = [_store(door, conn, record, indexed) for record in records]
        indexing.put(door, conn, prepared, indexed)
        door.audit(conn, "import", [result.id for result in results if result.id])
    return results


def _store(door: Door, conn: Connection, record: Record, indexed: list[Indexed]) -> ImportResult:
    namespace, present = door.namespace_id, record.versions[-1].text_version
    if entities.rows_by_id(conn, namespace, [record.id or ""], deleted_too=True):
        return ImportResult(id=record.id, event="NONE")
    fingerprint = bytes.fromhex(record.key) if record.key else entities.fingerprint(record)
    twin = None if record.deletion else entities.rows_by_fingerprint(conn, namespace, [fingerprint]).get(fingerprint)
    seq = twin["seq"] if twin else transfer.add_whole(conn, namespace, record, fingerprint)
    links = [lineage.Link(entity_seq=seq, namespace=namespace, **link.model_dump()) for link in record.links]
    if twin:
        same = twin["content"] == record.content
        links = [
            link._replace(text_version=twin["text_version"], role=link.role if same else "supports")
            for link in links
            if link.text_version == present
        ]
        transfer.raise_access(conn, namespace, [(twin["id"], record.last_accessed)] if record.last_accessed else [])
    else:
        indexed.append(Indexed(seq, record.type, record.subject_id, searchable_text(record), None))
    lineage.add(conn, links)
    lineage.recount(conn, [seq])
    indexed += [Indexed(seq, record.type, record.subject_id, None, task) for task in _present_tasks(record)]
    if record.subject_id and (source := entities.source_of(record)):
        lineage.note_subjects(conn, namespace, [(source, door.database.keyed_hash("subject", record.subject_id))])
    return ImportResult(id=twin["id"] if twin else record.id, event="NONE" if twin else "ADD")


def _present_tasks(record: Record) -> list[str]:
    present = record.versions[-1].text_version
    return list(dict.fromkeys(link.task for link in record.links if link.task and link.text_version == present))
