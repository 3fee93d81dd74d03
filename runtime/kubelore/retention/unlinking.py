"""Taking some writers' part out of an entity that stays. Erasure and undo both do."""

from collections.abc import Sequence

from kubelore.memory import indexing
from kubelore.memory.writers import IsLost, partners, without_theirs
from kubelore.store import lineage, unlinking, versions
from kubelore.store.database import Connection
from kubelore.store.entities import Stored
from kubelore.store.lineage import Link

_SOURCE_TASK = "source_task"


def unlink(conn: Connection, seq: int, links: Sequence[Link], is_lost: IsLost) -> None:
    """Remove the lost ones among these links of one entity, with the source tasks that only they gave."""
    demoted = partners(links, is_lost)
    unlinking.remove_links(conn, [*filter(is_lost, links), *demoted])
    lineage.add(conn, [link._replace(role="supports") for link in demoted])
    drop_unused_tasks(conn, seq)
    lineage.recount(conn, [seq])


def drop_unused_tasks(conn: Connection, seq: int) -> None:
    """Go by the links that stay: a link keeps one task, but each batch of its trace may have indexed another."""
    indexing.keep_tasks(conn, seq, unlinking.current_tasks(conn, seq))


def drop_quoted_tasks(conn: Connection, row: Stored) -> None:
    """A processor may repeat the task in metadata. That copy goes, in every version, once no link has the task."""
    linked = list(unlinking.current_tasks(conn, row["seq"]))
    unlinking.edit_metadata(
        conn, row, lambda metadata: {k: v for k, v in metadata.items() if k != _SOURCE_TASK or v in linked}
    )


def drop_their_metadata(conn: Connection, row: Stored, lost: Sequence[Link]) -> None:
    unlinking.edit_metadata(conn, row, without_theirs(versions.history(conn, [row])[row["seq"]], lost))
