"""Which sources stand behind which texts."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from sqlalchemy import Integer, RowMapping, bindparam, case, delete, func, literal, select, update

from kubelore.store.batching import among
from kubelore.store.database import Connection, insert
from kubelore.store.tables.core import entities, links, sources

Role = Literal["wrote", "merged", "supports"]
OUTSIDE = ""
CURRENT = (links.c.entity_seq == entities.c.seq) & (links.c.text_version == entities.c.text_version)
_CURRENT_SOURCES = (
    select(links.c.entity_seq, links.c.source)
    .join(entities, CURRENT)
    .where(among(entities.c.seq, bindparam("seqs")), links.c.source != OUTSIDE)
    .distinct()
    .order_by(links.c.entity_seq, links.c.source)
    .limit(bindparam("most"))
)


class Link(NamedTuple):
    entity_seq: int
    text_version: int
    source: str
    role: Role
    namespace: str
    operation_id: str
    task: str | None = None


def survives(writers: Sequence[tuple[str, bool]]) -> bool:
    """Whether a text outlives the loss of some sources, given the (role, is lost) of each of its writers."""
    joint = [lost for role, lost in writers if role == "merged"]
    return ("wrote", False) in writers or (bool(joint) and not any(joint))


def add(conn: Connection, new: Sequence[Link]) -> None:
    if new:
        conn.execute(insert(conn, links).on_conflict_do_nothing(), [link._asdict() for link in new])


def carry(conn: Connection, origin: tuple[int, int], target: tuple[int, int], *, role: Role | None = None) -> None:
    """Copy the links of one (entity, text version) to another. Its writers take `role`, or keep their own."""
    new_role = links.c.role if role is None else case((links.c.role == "supports", "supports"), else_=role)
    copies = select(
        literal(target[0], links.c.entity_seq.type),
        literal(target[1], Integer),
        links.c.source,
        new_role,
        links.c.namespace,
        links.c.operation_id,
        links.c.task,
    ).where(links.c.entity_seq == origin[0], links.c.text_version == origin[1])
    conn.execute(insert(conn, links).from_select(Link._fields, copies).on_conflict_do_nothing())


def drop(conn: Connection, entity_seq: int, text_version: int, source: str) -> None:
    conn.execute(
        delete(links).where(
            links.c.entity_seq == entity_seq, links.c.text_version == text_version, links.c.source == source
        )
    )


def recount(conn: Connection, seqs: Collection[int]) -> None:
    """Set `support` from the links."""
    if seqs:
        count = func.count(links.c.source.distinct())
        support = select(case((count > 1, count), else_=1)).where(CURRENT, links.c.source != OUTSIDE).scalar_subquery()
        conn.execute(update(entities).where(entities.c.seq.in_(seqs)).values(support=support))


def of_entities(conn: Connection, seqs: Collection[int]) -> list[Link]:
    query = select(*(links.c[name] for name in Link._fields)).where(links.c.entity_seq.in_(seqs))
    return [Link(*row) for row in conn.execute(query.order_by(*links.primary_key))]


def current_sources(conn: Connection, rows: Sequence[RowMapping], *, most: int) -> dict[int, list[str]]:
    found: dict[int, list[str]] = defaultdict(list)
    few = [row["seq"] for row in rows if row["support"] <= most]
    batches = [(few, len(few) * (most + 1))] if few else []
    batches += [([row["seq"]], most) for row in rows if row["support"] > most]
    for seqs, limit in batches:
        for seq, source in conn.execute(_CURRENT_SOURCES, {"seqs": seqs, "most": limit}):
            found[seq].append(source)
    return found


def note_subjects(conn: Connection, namespace: str, stubs: Collection[tuple[str, str]]) -> None:
    """Keep the (source, subject hash) of trajectories."""
    if stubs:
        rows = [{"namespace": namespace, "source": source, "subject_hash": hashed} for source, hashed in sorted(stubs)]
        conn.execute(insert(conn, sources).on_conflict_do_nothing(), rows)
