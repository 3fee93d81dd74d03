"""The entities and source tasks behind rows of the search indexes."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import bindparam, func, select

from kubelore.store import lineage
from kubelore.store.batching import among
from kubelore.store.database import Connection
from kubelore.store.entities import Stored
from kubelore.store.tables.core import entities, links

_BY_SEQ = select(entities).where(among(entities.c.seq, bindparam("seqs")))
_NUMBERED_TASKS = (
    select(
        links.c.entity_seq,
        links.c.task,
        func.row_number().over(partition_by=links.c.entity_seq, order_by=links.c.task).label("place"),
    )
    .join(entities, lineage.CURRENT)
    .where(among(entities.c.seq, bindparam("seqs")), links.c.task != "")
    .group_by(links.c.entity_seq, links.c.task)
    .subquery()
)
_TASKS = select(_NUMBERED_TASKS).where(_NUMBERED_TASKS.c.place <= bindparam("most")).order_by(_NUMBERED_TASKS.c.place)


def rows(conn: Connection, namespace: str, seqs: Collection[int], *, lock: bool = False) -> list[Stored]:
    """Deleted ones too."""
    query = _BY_SEQ.order_by(entities.c.seq).with_for_update(key_share=True) if lock else _BY_SEQ
    found = conn.execute(query, {"seqs": seqs}).mappings().all() if seqs else []
    return [row for row in found if row["namespace"] == namespace]


def tasks(conn: Connection, seqs: Collection[int], *, most: int = 2**31 - 1) -> dict[int, list[str]]:
    """The distinct tasks of the runs behind each entity's present text."""
    found: dict[int, list[str]] = defaultdict(list)
    for seq, task, _ in conn.execute(_TASKS, {"seqs": seqs, "most": most}) if seqs else ():
        found[seq].append(task)
    return found
