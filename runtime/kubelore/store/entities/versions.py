"""Changing entities. Each change adds a version. Callers check holds, and lock the rows that they pass in."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, bindparam, select, update

from kubelore.caching import cached_property
from kubelore.entities import NewEntity, Provenance, Standing, VersionEvent
from kubelore.ids import new_id
from kubelore.store.db.batching import among
from kubelore.store.db.database import Connection
from kubelore.store.db.gathering import Insert
from kubelore.store.entities.entities import LIVE, STILL_LIVE, EntityRow, source_of
from kubelore.store.tables.core import entities, versions

Deleted = dict[str, str | None]
"""The ids of entities, each with its source if it is a trajectory."""

NEXT = entities.c.version + 1
_MADE = ["event", "operation_id", "provenance", "at"]
_RECORD = versions.insert().from_select(
    ["entity_seq", "version", "text_version", *_MADE],
    select(
        entities.c.seq,
        entities.c.version,
        entities.c.text_version,
        *(bindparam(f"its_{name}", type_=versions.c[name].type) for name in _MADE),
    ).where(among(entities.c.seq, bindparam("seqs"))),
)


@dataclass(frozen=True)
class Stamp:
    """Who made a change, and when."""

    provenance: Provenance
    at: datetime

    @cached_property
    def stored_provenance(self) -> dict[str, Any]:
        return self.provenance.model_dump(exclude_defaults=True)

    def making(self, event: str) -> dict[str, Any]:
        provenance = self.stored_provenance
        return {
            "event": event,
            "operation_id": self.provenance.operation_id,
            "provenance": provenance if len(provenance) > 1 else None,
            "at": self.at,
        }

    def version(self, event: str, seq: int, version: int, text_version: int) -> dict[str, Any]:
        return {"entity_seq": seq, "version": version, "text_version": text_version, **self.making(event)}


class New(NamedTuple):
    entity: NewEntity
    keyed_by: str | None = None
    key_version: int | None = None
    standing: Standing = Standing()
    declared_by: str | None = None


_NEW_COLUMNS = (
    *("namespace", "id", "type", "subject_id", "source", "fingerprint", "keyed_by", "key_version"),
    *("content", "metadata", "provenance", "created_at", "declared_by", *Standing.model_fields),
)
_ADD_ENTITY = Insert(
    entities,
    _NEW_COLUMNS,
    lambda plain: plain.on_conflict_do_nothing(index_elements=["namespace", "fingerprint"], index_where=LIVE),
).returning("fingerprint", "seq", "id")
_ADD_WITH_SEQ = Insert(entities, ["seq", *_NEW_COLUMNS])
_ADD_VERSION = Insert(versions, ["entity_seq", "version", "text_version", *_MADE])


def add(
    conn: Connection,
    namespace: str,
    new: Mapping[bytes, tuple[New, Stamp]],
    vacancies: Mapping[bytes, int] | None = None,
) -> dict[bytes, tuple[int, str]]:
    """Insert entities by fingerprint, and return the (seq, id) of those that were not live already.

    With `Locks.vacancies` that needs no answer from the database. If a writer without those locks, such as a large
    batch, takes a fingerprint meanwhile, the unique index fails the transaction with Contention.
    """
    rows: dict[bytes, dict[str, Any]] = {
        fingerprint: {
            "namespace": namespace,
            "id": new_id(),
            "type": entity.type,
            "subject_id": entity.subject_id,
            "source": source_of(entity),
            "fingerprint": fingerprint,
            "keyed_by": keyed_by,
            "key_version": key_version,
            "content": entity.content,
            "metadata": entity.metadata,
            "provenance": stamp.stored_provenance,
            "created_at": entity.created_at or stamp.at,
            "declared_by": declared_by,
            **dict(standing),
        }
        for fingerprint, ((entity, keyed_by, key_version, standing, declared_by), stamp) in new.items()
    }
    if vacancies is None:
        added = _ADD_ENTITY.lookup(list(rows.values()), lambda got: {key: (seq, id) for key, seq, id in got}).on(conn)
    else:
        _ADD_WITH_SEQ.add(conn, [rows[key] | {"seq": seq} for key, seq in vacancies.items()])
        added = {key: (seq, rows[key]["id"]) for key, seq in vacancies.items()}
    _ADD_VERSION.add(conn, [new[key][1].version("ADD", seq, 1, 1) for key, (seq, _) in added.items()])
    return added


def set_text(
    conn: Connection,
    row: EntityRow,
    content: Any,
    metadata: dict[str, Any],
    fingerprint: bytes,
    stamp: Stamp,
    *,
    author: Mapping[str, Any] | None = None,
    standing: Standing | None = None,
) -> int:
    """Replace the text, and return the new text version. The caller must add that version's lineage links.

    `author` is the provenance of a text that an earlier operation wrote.
    """
    version: int = row.version + 1
    _advance(
        conn,
        row,
        stamp.version("UPDATE", row.seq, version, version),
        replaced={"content": row.content, "metadata": row.metadata} | (_replaced(row) if standing else {}),
        content=content,
        metadata=metadata,
        fingerprint=fingerprint,
        text_version=version,
        provenance=author or stamp.stored_provenance,
        **dict(standing or {}),
    )
    return version


def set_metadata(conn: Connection, row: EntityRow, metadata: dict[str, Any], stamp: Stamp) -> None:
    version = stamp.version("PATCH", row.seq, row.version + 1, row.text_version)
    _advance(conn, row, version, replaced={"metadata": row.metadata}, metadata=metadata)


def set_standing(conn: Connection, row: EntityRow, standing: Standing, stamp: Stamp) -> None:
    version = stamp.version("PATCH", row.seq, row.version + 1, row.text_version)
    _advance(conn, row, version, replaced=_replaced(row), **dict(standing))


def _replaced(row: EntityRow) -> dict[str, Any]:
    return {"standing": row.standing.model_dump(exclude_defaults=True)}


def restore(conn: Connection, row: EntityRow, stamp: Stamp) -> None:
    version = stamp.version("RESTORE", row.seq, row.version + 1, row.text_version)
    _advance(conn, row, version, replaced={}, deleted_at=None, deleted_by=None, purge_after=None)


def repeat_deletion(conn: Connection, seq: int, stamp: Stamp) -> None:
    """End the history of a soft-deleted entity with a `DELETE` again, after its text was replaced."""
    conn.execute(update(entities).where(entities.c.seq == seq).values(version=NEXT))
    record(conn, [seq], "DELETE", stamp)


def delete(
    conn: Connection, seqs: Collection[int], stamp: Stamp, purge_after: datetime, *only: ColumnElement[bool]
) -> Deleted:
    """Soft-delete the live entities among `seqs`. The conditions in `only` are tested under each row's lock."""
    hidden = {"deleted_at": stamp.at, "deleted_by": stamp.provenance.operation_id, "purge_after": purge_after}
    hiding = update(entities).where(among(entities.c.seq, seqs), STILL_LIVE, *only).values(version=NEXT, **hidden)
    if deleted := conn.execute(hiding.returning(entities.c.seq, entities.c.id, entities.c.source)).all():
        record(conn, [seq for seq, _, _ in deleted], "DELETE", stamp)
    return {entity_id: source for _, entity_id, source in deleted}


def record(conn: Connection, seqs: Collection[int], event: str, stamp: Stamp) -> None:
    """Insert a `versions` row for each entity. The caller has already set the entity's new version number."""
    conn.execute(_RECORD, {"seqs": seqs, **{f"its_{name}": value for name, value in stamp.making(event).items()}})


class VersionRow(NamedTuple):
    """One version of an entity, with its content, metadata and standing filled in."""

    version: int
    text_version: int
    event: VersionEvent
    at: datetime
    provenance: Provenance
    content: Any
    metadata: dict[str, Any]
    standing: Standing

    @property
    def operation_id(self) -> str:
        return self.provenance.operation_id


def history(conn: Connection, rows: Sequence[EntityRow]) -> dict[int, list[VersionRow]]:
    """The versions of each entity, oldest first."""
    later = {row.seq: _present(row) for row in rows}
    return _filled_in(conn, select(versions).where(among(versions.c.entity_seq, later)), later)


def history_page(conn: Connection, row: EntityRow, *, before: int | None, limit: int) -> list[VersionRow]:
    """The last `limit` versions of an entity whose numbers are below `before`, oldest first."""
    its, later = versions.c.entity_seq == row.seq, _present(row)
    if before is not None:
        for name in later:
            stored = select(versions.c[name]).where(its, versions.c.version >= before, versions.c[name].is_not(None))
            if (value := conn.scalar(stored.order_by(versions.c.version).limit(1))) is not None:
                later[name] = value
        its &= versions.c.version < before
    return _filled_in(conn, select(versions).where(its).limit(limit), {row.seq: later})[row.seq]


def _present(row: EntityRow) -> dict[str, Any]:
    return {"content": row.content, "metadata": row.metadata, **_replaced(row)}


def _filled_in(conn: Connection, query: Select[Any], later: dict[int, dict[str, Any]]) -> dict[int, list[VersionRow]]:
    """Read versions from the newest. `later` has the content and metadata that follow each entity's newest."""
    found: dict[int, list[VersionRow]] = {seq: [] for seq in later}
    for each in conn.execute(query.order_by(versions.c.version.desc())) if later else ():
        values = later[each.entity_seq]
        values.update({name: getattr(each, name) for name in values if getattr(each, name) is not None})
        provenance = Provenance.stored(each.provenance or {"operation_id": each.operation_id})
        filled: dict[str, Any] = values | {"standing": Standing.stored(values["standing"])}
        found[each.entity_seq].append(
            VersionRow(each.version, each.text_version, each.event, each.at, provenance, **filled)
        )
    return {seq: newest_first[::-1] for seq, newest_first in found.items()}


def _advance(conn: Connection, row: EntityRow, new: dict[str, Any], replaced: dict[str, Any], **values: Any) -> None:
    if replaced:
        last = (versions.c.entity_seq == row.seq) & (versions.c.version == row.version)
        conn.execute(update(versions).where(last).values(replaced))
    conn.execute(update(entities).where(entities.c.seq == row.seq).values(version=new["version"], **values))
    _ADD_VERSION.add(conn, [new])
