"""The entities and source tasks behind rows of the search indexes."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import bindparam, select

from kubelore.store import lineage
from kubelore.store.batching import among
from kubelore.store.database import Connection
from kubelore.store.entities import Stored
from kubelore.store.tables.core import entities, links

_BY_SEQ = select(entities).where(among(entities.c.seq, bindparam("seqs")))
_TASKS = (
    select(links.c.task)
    .join(entities, lineage.CURRENT)
    .where(entities.c.seq == bindparam("seq"), links.c.task != "")
    .distinct()
    .order_by(links.c.task)
    .limit(bindparam("most"))
)


def rows(conn: Connection, namespace: str, seqs: Collection[int], *, lock: bool = False) -> list[Stored]:
    """Deleted ones too."""
    query = _BY_SEQ.order_by(entities.c.seq).with_for_update(key_share=True) if lock else _BY_SEQ
    found = conn.execute(query, {"seqs": seqs}).mappings().all() if seqs else []
    return [row for row in found if row["namespace"] == namespace]


def tasks(conn: Connection, seqs: Collection[int], *, most: int = 2**31 - 1) -> dict[int, list[str]]:
    """The distinct tasks of the runs behind each entity's present text."""
    found: dict[int, list[str]] = defaultdict(list)
    for seq in seqs:
        found[seq] = list(conn.scalars(_TASKS, {"seq": seq, "most": most}))
    return found
