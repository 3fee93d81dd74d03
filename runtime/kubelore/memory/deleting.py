"""Deleting and restoring an entity, and deleting a namespace."""

from collections.abc import Collection

from kubelore.api.retention import RESTORE
from kubelore.door.door import Door
from kubelore.entities import LinkRole, Update
from kubelore.errors import Conflict, Forbidden
from kubelore.memory import rejecting
from kubelore.memory.applying import HELD, RESTORE_WINDOW
from kubelore.memory.reading import is_expired, no_such_entity
from kubelore.memory.rescreening import rescreen
from kubelore.recall import declared, indexing
from kubelore.store import namespaces, subjects
from kubelore.store.db.database import Connection
from kubelore.store.entities import entities, holds, lineage, versions
from kubelore.store.entities.entities import EntityRow
from kubelore.store.retention import runs

PLATFORM_ONLY = "only the platform, with the right to create restores in the install namespace, can bring it back"
BY_BASELINE = f"a baseline retention policy deleted it; {PLATFORM_ONLY}"
_BATCH = 500


def delete(door: Door, entity_id: str) -> Update:
    namespace = door.namespace_id
    with door.read() as conn:
        seen = entities.rows_by_id(conn, namespace, [entity_id]).get(entity_id)
    if seen is None:
        raise no_such_entity(entity_id)
    declared.refuse_change(seen)
    door.screen.delete(entity_id, seen.metadata, reason="api")
    with door.transaction() as conn:
        row = entities.rows_by_id(conn, namespace, [entity_id], lock=True).get(entity_id)
        if row is None:
            raise no_such_entity(entity_id)
        if door.held_among(conn, [row.seq]):
            raise door.hold_refusal(f'the entity "{entity_id}" cannot be deleted: {HELD}', entity_id)
        if row.metadata != seen.metadata and door.chain.has("memory_pre_delete"):
            raise Conflict(f'the entity "{entity_id}" changed after the hooks were asked; try again')
        stamp = door.stamp()
        versions.delete(conn, [row.seq], stamp, stamp.at + RESTORE_WINDOW)
        rejecting.forget(door, conn, row)
        door.audit(conn, "delete", [entity_id])
    return Update(id=entity_id, event="DELETE")


def restore(door: Door, entity_id: str) -> Update:
    is_platform = door.is_platform(RESTORE)
    with door.read() as conn:
        found = entities.rows_by_id(conn, door.namespace_id, [entity_id], deleted_too=True).values()
        _refuse_baselines(door, conn, [row for row in found if not is_expired(door, conn, row)], is_platform)
    declared.refuse_change(*found)
    for refusal in rescreen(door, [row.seq for row in found if row.deleted_at]).values():
        raise refusal
    with door.transaction(exclusive=True) as conn:
        row = entities.rows_by_id(conn, door.namespace_id, [entity_id], deleted_too=True).get(entity_id)
        if row is None:
            raise no_such_entity(entity_id)
        if row.deleted_at is None:
            return Update(id=entity_id, event="NONE")
        if is_expired(door, conn, row):
            raise no_such_entity(entity_id)
        _refuse_baselines(door, conn, [row], is_platform)
        update = restore_row(door, conn, row)
        door.audit(conn, "restore", [entity_id])
    return update


def _refuse_baselines(door: Door, conn: Connection, rows: Collection[EntityRow], is_platform: bool) -> None:
    for row in () if is_platform else rows:
        if runs.deleted_by_baseline(conn, [row.seq]):
            door.audit_later("refuse", [row.id], by="baseline")
            raise Forbidden(f'the entity "{row.id}" cannot be restored: {BY_BASELINE}')


def refuse_to_reverse_baseline(door: Door, operation_id: str) -> None:
    """Raise Forbidden if the operation is a baseline's sweep, unless the caller is the platform."""
    with door.read() as conn:
        run = runs.find(conn, door.namespace_id, operation_id)
    if run and run.baseline and not door.is_platform(RESTORE):
        door.audit_later("refuse", by="baseline", run_id=run.id)
        raise Forbidden(f'the baseline retention policy "{run.policy}" deleted this data; {PLATFORM_ONLY}')


def restore_row(door: Door, conn: Connection, row: EntityRow) -> Update:
    """Restore a soft-deleted row. If a live entity has the same fingerprint, add the row's sources to that instead.

    The caller must lock the namespace exclusively, and write the audit entry.
    """
    twin = entities.rows_by_fingerprint(conn, door.namespace_id, [row.fingerprint]).get(row.fingerprint)
    if twin is None:
        versions.restore(conn, row, door.stamp())
        return Update(id=row.id, event="ADD")
    give_sources(conn, row, twin)
    return Update(id=twin.id, event="NONE")


def give_sources(conn: Connection, donor: EntityRow, heir: EntityRow) -> None:
    """Copy the donor's sources and tasks to the heir. If the texts differ, the sources are linked as `supports`."""
    role: LinkRole | None = None if heir.content == donor.content else "supports"
    lineage.carry(conn, (donor.seq, donor.text_version), (heir.seq, heir.text_version), role=role)
    indexing.adopt_tasks(conn, [donor.seq], heir.seq)
    lineage.recount(conn, [heir.seq])


def delete_namespace(door: Door) -> int:
    """Delete the namespace and its data, atomically. Returns the number of live entities deleted."""
    with door.read() as conn:
        refuse_if_held(door, conn)
    door.screen.namespace_delete()
    return remove_namespace(door, _ask_about_each(door) if door.chain.has("memory_pre_delete") else None)


def remove_namespace(door: Door, asked_up_to: int | None = None) -> int:
    """Delete a namespace whose hooks have agreed. With `asked_up_to`, they have done so only up to that entity."""
    namespace = door.namespace_id
    with door.transaction(exclusive=True) as conn:
        refuse_if_held(door, conn)
        count = sum(namespaces.count_by_type(conn, namespace).values())
        if asked_up_to is not None and entities.page(conn, namespace, after=asked_up_to, limit=1):
            raise Conflict(f'the namespace "{namespace}" was written to while the hooks were asked; try again')
        subjects.remember_namespace(door.keyed_hash, conn, namespace)
        namespaces.remove(conn, namespace)
        door.audit(conn, "delete_namespace", entities=count)
    door.index.matrices.clear()
    return count


def refuse_if_held(door: Door, conn: Connection) -> None:
    if holds.any_hold(conn, door.namespace_id):
        raise door.hold_refusal(f'the namespace "{door.namespace_id}" has legal holds; lift them first')


def _ask_about_each(door: Door) -> int:
    after = 0
    while True:
        with door.read() as conn:
            rows = entities.page(conn, door.namespace_id, after=after, limit=_BATCH)
        if not rows:
            return after
        for row in rows:
            door.screen.delete(row.id, row.metadata, reason="namespace")
        after = rows[-1].seq
