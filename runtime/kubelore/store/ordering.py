"""Taking a transaction's locks at its start, in one order.

Runs learn the same lessons and recall the same guidelines in any order. Locking each as it came would deadlock them.
"""

from collections.abc import Collection

from sqlalchemy import or_, select

from kubelore.store.database import Connection, lock
from kubelore.store.entities import LIVE
from kubelore.store.tables.core import entities

# PostgreSQL's table of locks is small and shared. A bulk write leaves a deadlock to its retries.
_MOST_NAMED = 50


def lock_entities(
    conn: Connection, namespace: str, *, fingerprints: Collection[bytes], ids: Collection[str], seqs: Collection[int]
) -> None:
    """An entity that is yet to be added has no row to lock, so fingerprints are locked by name."""
    if conn.dialect.name != "postgresql" or len(fingerprints) + len(ids) + len(seqs) < 2:
        return
    if len(fingerprints) > _MOST_NAMED:
        return
    lock(conn, *(f"entity:{namespace}:{fingerprint.hex()}" for fingerprint in sorted(fingerprints)))
    own = entities.c.namespace == namespace
    named = or_(
        own & LIVE & entities.c.fingerprint.in_(fingerprints), own & entities.c.id.in_(ids), entities.c.seq.in_(seqs)
    )
    conn.execute(select(entities.c.seq).where(named).order_by(entities.c.seq).with_for_update(key_share=True))
