"""Purged traces: deleting their source tasks, and later the rows that only they needed."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Table, delete, exists, literal, or_, select, tuple_, union, update

from kubelore.metadata import SOURCE_TASK
from kubelore.store.db.batching import among
from kubelore.store.db.database import Condition, Connection, insert
from kubelore.store.entities.holds import HeldTrace
from kubelore.store.entities.lineage import NAMED
from kubelore.store.outcomes import runs, tallies
from kubelore.store.tables.core import checkpoints, entities, links, sources, versions
from kubelore.store.tables.jobs import jobs
from kubelore.store.tables.retention import lost_sources, retention_items, retention_runs
from kubelore.store.tables.retention import purged_traces as purged
from kubelore.store.tables.search import TEXT_PART, postings
from kubelore.store.tables.spans import traces as buffered

Trace = tuple[str, str]
"""A namespace and a trace id."""

RECORDS = {table.name: table for table in (checkpoints, sources, lost_sources)}
"""The tables whose rows belong to a trace, and outlive its trajectory."""

_RUN = entities.alias("run")


def _has_trajectory(table: Any, *such: Condition) -> Condition:
    return exists().where(_RUN.c.namespace == table.c.namespace, _RUN.c.source == table.c.source, *such)


def _is_recorded(table: Any) -> Condition:
    return exists().where(purged.c.namespace == table.c.namespace, purged.c.source == table.c.source)


def _of(table: Table, namespace: str, traces: Collection[str]) -> Condition:
    return (table.c.namespace == namespace) & among(table.c.source, traces)


def record(conn: Connection, namespace: str, keep_until: dict[str, datetime], now: datetime) -> None:
    """Record that trajectories of these traces were purged, which makes the traces due."""
    statement = insert(conn, purged)
    latest = {name: statement.excluded[name] for name in ("keep_until", "due_at")}
    rows = [
        {"namespace": namespace, "source": trace, "keep_until": until, "due_at": now}
        for trace, until in sorted(keep_until.items())
    ]
    if rows:
        conn.execute(statement.on_conflict_do_update(index_elements=["namespace", "source"], set_=latest), rows)


def due(conn: Connection, namespace: str, now: datetime, *, after: str, limit: int) -> Sequence[str]:
    query = select(purged.c.source).where(purged.c.namespace == namespace, purged.c.due_at <= now)
    return conn.scalars(query.where(purged.c.source > after).order_by(purged.c.source).limit(limit)).all()


def with_tasks(conn: Connection, namespace: str, traces: Collection[str]) -> list[int]:
    """The entities that may store or index a task of these traces."""
    # A link stores one task, but each batch of its trace may index another.
    indexed = exists().where(postings.c.entity_seq == links.c.entity_seq, postings.c.part != TEXT_PART)
    query = select(links.c.entity_seq).where(_of(links, namespace, traces), NAMED, links.c.task.is_not(None) | indexed)
    return sorted(set(conn.scalars(query)))


def clear_tasks(
    conn: Connection, namespace: str, traces: Collection[str], seqs: Collection[int], held: HeldTrace
) -> Sequence[str]:
    """Delete the traces' tasks from these entities' links, except those of a batch whose trajectory still exists.

    Returns the ids of the entities that changed.
    """
    remains = _has_trajectory(links, _RUN.c.provenance["operation_id"].as_string() == links.c.operation_id)
    theirs = _of(links, namespace, traces) & NAMED & links.c.task.is_not(None)
    statement = update(links).where(theirs, among(links.c.entity_seq, seqs), ~remains, ~held(links.c.source))
    changed = set(conn.scalars(statement.values(task=None).returning(links.c.entity_seq)))
    return conn.scalars(select(entities.c.id).where(among(entities.c.seq, changed))).all()


def not_held(
    conn: Connection, namespace: str, traces: Collection[str], held: HeldTrace, held_seqs: Collection[int]
) -> set[str]:
    """The traces that no hold covers, and that have no link to the held entities."""
    free = set(conn.scalars(select(purged.c.source).where(_of(purged, namespace, traces), ~held(purged.c.source))))
    linked = select(links.c.source).where(_of(links, namespace, traces), NAMED, among(links.c.entity_seq, held_seqs))
    return free.difference(conn.scalars(linked)) if held_seqs else free


def reschedule(conn: Connection, namespace: str, traces: Collection[str], now: datetime, later: datetime) -> list[str]:
    """Set when each trace is next due: when its time is up, or else `later`. Returns those that nothing needs any more.

    Erasure, undo and cascades need a trace's rows while a link, a job, a buffered span or a report names it.
    """
    these = _of(purged, namespace, traces)
    # A trace that has a trajectory is recorded again when that is purged.
    conn.execute(delete(purged).where(these, _has_trajectory(purged)))
    conn.execute(update(purged).where(these, purged.c.keep_until > now).values(due_at=purged.c.keep_until))
    expiring = update(purged).where(these, purged.c.keep_until <= now).values(due_at=later)
    if not (expired := set(conn.scalars(expiring.returning(purged.c.source)))):
        return []
    linked = exists().where(links.c.namespace == namespace, links.c.source == purged.c.source, NAMED)
    reports = retention_items.c.run_seq.in_(select(retention_runs.c.seq).filter_by(namespace=namespace))
    named = union(
        select(purged.c.source).where(_of(purged, namespace, expired), linked),
        select(retention_items.c.cause).where(reports, retention_items.c.cause.in_(expired)),
        *(select(t.c.trace_id).where(t.c.namespace == namespace, t.c.trace_id.in_(expired)) for t in (jobs, buffered)),
    )
    return sorted(expired.difference(conn.scalars(named)))


def remove(conn: Connection, namespace: str, traces: Collection[str], numbers: Collection[int]) -> None:
    """Delete every row of these traces. The lessons keep their totals of successes and failures."""
    for table in (*RECORDS.values(), purged):
        conn.execute(delete(table).where(table.c.namespace == namespace, table.c.source.in_(traces)))
    runs.remove(conn, namespace, numbers)
    tallies.forget(conn, namespace, numbers)


def unrecorded(conn: Connection, name: str, *, after: list[Any] | None, limit: int) -> tuple[set[Trace], list[Any]]:
    """The traces on the next page of one of `RECORDS` that have no trajectory, and are not recorded as purged.

    Also returns the page's last key, which is empty after the last page.
    """
    table = RECORDS[name]
    key = list(table.primary_key)
    query = select(*key, table.c.source.label("trace")).order_by(*key).limit(limit)
    page = (query.where(tuple_(*key) > tuple_(*map(literal, after))) if after else query).subquery()
    run = select(literal(1)).where(_RUN.c.namespace == page.c.namespace, _RUN.c.source == page.c.trace)
    known = select(literal(1)).where(purged.c.namespace == page.c.namespace, purged.c.source == page.c.trace)
    in_order = [page.c[column.name] for column in key]
    rows = conn.execute(select(*in_order, page.c.trace, run.exists() | known.exists()).order_by(*in_order)).all()
    found = {(row[0], row[-2]) for row in rows if row[-2] and not row[-1]}
    return found, list(rows[-1][:-2]) if rows else []


def orphaned_tasks(conn: Connection, window: range) -> set[Trace]:
    """The traces that had a trajectory and have none now, but whose task an entity in the window still stores.

    A processor learns only from a trajectory. An entity that no processor wrote may have been imported without one.
    """
    query = select(links.c.namespace, links.c.source).join(entities, entities.c.seq == links.c.entity_seq)
    query = query.where(links.c.entity_seq.between(window[0], window[-1]), NAMED, links.c.task.is_not(None))
    query = query.where(~_has_trajectory(links), _is_recorded(links) | _by_a_processor())
    return {(namespace, source) for namespace, source in conn.execute(query.distinct())}


def quoting_tasks(conn: Connection, seqs: range | Collection[int]) -> list[tuple[str, int]]:
    """The (namespace, seq) of the entities with `source_task` in some version, where a processor may have set it."""

    its = versions.c.entity_seq == entities.c.seq
    now, earlier = (_has_key(table.c.metadata, SOURCE_TASK) for table in (entities, versions))
    chosen = entities.c.seq.between(seqs[0], seqs[-1]) if isinstance(seqs, range) else among(entities.c.seq, seqs)
    query = select(entities.c.namespace, entities.c.seq).where(
        chosen,
        now | ((entities.c.version > 1) & exists().where(its, earlier)),
        _by_a_processor() | ~exists().where(its, versions.c.event == "ADD"),
    )
    return [(namespace, seq) for namespace, seq in conn.execute(query.order_by(entities.c.seq))]


def _by_a_processor() -> Condition:
    now, earlier = (_has_key(table.c.provenance, "processor") for table in (entities, versions))
    return or_(now, exists().where(versions.c.entity_seq == entities.c.seq, earlier))


def _has_key(document: ColumnElement[Any], key: str) -> Condition:
    found: Condition = document[key].as_string().is_not(None)
    return found
