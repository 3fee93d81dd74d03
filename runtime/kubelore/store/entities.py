"""Reading entities."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import RowMapping, select, true, update

from kubelore.entities import TRAJECTORY, Entity, NewEntity
from kubelore.jsontext import canonical
from kubelore.store import lineage
from kubelore.store.database import Connection
from kubelore.store.tables.core import entities

Stored = RowMapping
LIVE = entities.c.deleted_at.is_(None)
# For rows that are chosen by their seq. Spelt so that the index of all live rows cannot serve it.
STILL_LIVE = LIVE.is_(true())
_SHOWN = [name for name in Entity.model_fields if name != "sources"]
_SOURCES_SHOWN = 100


def source_of(entity: NewEntity | Entity) -> str | None:
    """The name by which other entities derive from a trajectory."""
    return trace_of(entity.metadata) if entity.type == TRAJECTORY else None


def trace_of(metadata: Mapping[str, Any]) -> str | None:
    return named_source(metadata, "trace_id") or named_source(metadata, "task_id") or None


def named_source(metadata: Mapping[str, Any], key: str = "source_task_id") -> str:
    value = metadata.get(key)
    return str(value) if type(value) in (str, int) else ""


def fingerprint(entity: NewEntity | Entity, key: str | None = None) -> bytes:
    """What makes two entities one. A unique index holds it among the live entities of a namespace."""
    identity = [entity.type, entity.subject_id, source_of(entity), key, entity.content if key is None else None]
    return hashlib.sha256(canonical(identity).encode()).digest()[:16]


def to_entities(conn: Connection, rows: Sequence[Stored]) -> list[Entity]:
    """Turn whole rows of `entities` into what callers see."""
    return [Entity(**fields) for fields in to_fields(conn, rows)]


def to_fields(conn: Connection, rows: Sequence[Stored]) -> list[dict[str, Any]]:
    sources = lineage.current_sources(conn, rows, most=_SOURCES_SHOWN)
    return [{name: row[name] for name in _SHOWN} | {"sources": sources[row["seq"]]} for row in rows]


def rows_by_id(
    conn: Connection, namespace: str, ids: Collection[str], *, deleted_too: bool = False, lock: bool = False
) -> dict[str, Stored]:
    query = select(entities).where(entities.c.namespace == namespace, entities.c.id.in_(ids)).order_by(entities.c.seq)
    query = query if deleted_too else query.where(LIVE)
    query = query.with_for_update(key_share=True) if lock else query
    return {row["id"]: row for row in conn.execute(query).mappings()} if ids else {}


def by_id(conn: Connection, namespace: str, ids: Collection[str]) -> list[Entity]:
    """The live ones, in the order asked for."""
    rows = rows_by_id(conn, namespace, ids)
    return to_entities(conn, [rows[each] for each in dict.fromkeys(ids) if each in rows])


def rows_by_fingerprint(
    conn: Connection, namespace: str, fingerprints: Collection[bytes], *, lock: bool = False
) -> dict[bytes, Stored]:
    query = select(entities).where(entities.c.namespace == namespace, entities.c.fingerprint.in_(fingerprints), LIVE)
    query = query.order_by(entities.c.seq).with_for_update(key_share=True) if lock else query
    return {row["fingerprint"]: row for row in conn.execute(query).mappings()} if fingerprints else {}


def page(
    conn: Connection,
    namespace: str,
    *,
    after: int = 0,
    limit: int,
    type: str | None = None,
    subject_id: str | None = None,
    deleted_too: bool = False,
) -> Sequence[Stored]:
    query = select(entities).where(entities.c.namespace == namespace, entities.c.seq > after)
    query = query if deleted_too else query.where(LIVE)
    query = query if type is None else query.where(entities.c.type == type)
    query = query if subject_id is None else query.where(entities.c.subject_id == subject_id)
    return conn.execute(query.order_by(entities.c.seq).limit(limit)).mappings().all()


def stamp_access(conn: Connection, namespace: str, ids: Collection[str], at: datetime) -> int:
    # Locked in the order that writers lock them, so that the two cannot deadlock.
    chosen = (
        select(entities.c.seq)
        .where(entities.c.namespace == namespace, entities.c.id.in_(ids), LIVE)
        .order_by(entities.c.seq)
        .with_for_update(key_share=True)
    )
    return conn.execute(update(entities).where(entities.c.seq.in_(chosen)).values(last_accessed=at)).rowcount


def inherit_use(conn: Connection, heir: Stored, donors: Sequence[Stored]) -> None:
    """A merged entity has the outcomes of all its parts, and was last used when any of them was."""
    rows = [heir, *donors]
    values = {name: sum(row[name] for row in rows) for name in ("successes", "failures")}
    last = max((row["last_accessed"] for row in rows if row["last_accessed"]), default=None)
    conn.execute(update(entities).where(entities.c.seq == heir["seq"]).values(last_accessed=last, **values))
