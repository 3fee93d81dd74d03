"""Retention runs and their reports."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, RowMapping, bindparam, delete, exists, func, or_, select, update

from kubelore.resources.plans import RulePlan
from kubelore.store.batching import follow_indexes
from kubelore.store.database import Connection, lock
from kubelore.store.entities import LIVE
from kubelore.store.tables.core import entities
from kubelore.store.tables.retention import lost_sources
from kubelore.store.tables.retention import retention_items as items
from kubelore.store.tables.retention import retention_runs as runs
from kubelore.store.verdicts import FLAGGED

Row = RowMapping
Condition = ColumnElement[bool]
# Why an item was skipped although its rule asks for more.
BLOCKED, UNAPPROVED, CHANGED, UNFINISHED = "blocked", "unapproved", "changed", "unfinished"
# A run that goes on after a break has carried out some of its items already.
_PENDING = exists().where(entities.c.seq == items.c.entity_seq, LIVE)


@dataclass(frozen=True)
class Run:
    seq: int
    id: str
    namespace: str
    rules: Sequence[RulePlan]
    as_of: datetime

    @classmethod
    def of(cls, row: Row) -> "Run":
        rules = [RulePlan.model_validate(rule) for rule in row["rules"]]
        return cls(row["seq"], row["id"], row["namespace"], rules, row["as_of"])

    def take_turn(self, conn: Connection) -> None:
        """A dry run has no lease, so the pod of a retried Job may be adding the very same rows."""
        lock(conn, f"run:{self.seq}")

    def has(self, outcome: str) -> ColumnElement[bool]:
        return (items.c.run_seq == self.seq) & (items.c.outcome == outcome)


def find(conn: Connection, namespace: str, run_id: str) -> Row | None:
    return conn.execute(select(runs).where(runs.c.namespace == namespace, runs.c.id == run_id)).mappings().first()


def page(conn: Connection, namespace: str, *, before: int | None, limit: int) -> Sequence[Row]:
    query = select(runs).where(runs.c.namespace == namespace).order_by(runs.c.seq.desc()).limit(limit)
    return conn.execute(query if before is None else query.where(runs.c.seq < before)).mappings().all()


def unfinished(conn: Connection, namespace: str) -> Sequence[Row]:
    query = select(runs).where(runs.c.namespace == namespace, runs.c.state == "running", ~runs.c.dry_run)
    return conn.execute(query).mappings().all()


def add(conn: Connection, **values: Any) -> Row:
    return conn.execute(runs.insert().values(spent=False, **values).returning(runs)).mappings().one()


def change(conn: Connection, run_seq: int, **values: Any) -> Row:
    return conn.execute(update(runs).where(runs.c.seq == run_seq).values(values).returning(runs)).mappings().one()


def spend_approval(conn: Connection, namespace: str, blocked_id: str | None) -> None:
    if blocked_id:
        conn.execute(update(runs).where(runs.c.namespace == namespace, runs.c.id == blocked_id).values(spent=True))


def counts(conn: Connection, run: Run) -> dict[str, int]:
    query = select(items.c.outcome, func.count()).where(items.c.run_seq == run.seq).group_by(items.c.outcome)
    return {outcome: count for outcome, count in conn.execute(query)}  # noqa: C416 - a result is no mapping


def report(conn: Connection, run: Run, outcome: str | None, *, after: int, limit: int) -> Sequence[Row]:
    follow_indexes(conn)
    chosen = items.c.run_seq == run.seq if outcome is None else run.has(outcome)
    query = select(items).where(chosen, items.c.entity_seq > after).order_by(items.c.entity_seq).limit(limit)
    return conn.execute(query).mappings().all()


def mark_errors(conn: Connection, run: Run, errors: Mapping[int, str]) -> None:
    if errors:
        one = (items.c.run_seq == run.seq) & (items.c.entity_seq == bindparam("seq"))
        statement = update(items).where(one).values(outcome="errors", note=bindparam("cause_of_error"))
        conn.execute(statement, [{"seq": seq, "cause_of_error": cause} for seq, cause in errors.items()])


def block(conn: Connection, run: Run) -> int:
    return conn.execute(
        update(items).where(run.has("deleted"), _PENDING).values(outcome="skipped", note=BLOCKED)
    ).rowcount


def keep_approved(conn: Connection, run: Run, blocked_seq: int) -> int:
    """Set aside the deletions that the blocked run did not list."""
    listed = items.alias("listed")
    approved = exists().where(
        listed.c.run_seq == blocked_seq, listed.c.entity_seq == items.c.entity_seq, listed.c.note == BLOCKED
    )
    statement = update(items).where(run.has("deleted"), _PENDING, ~approved).values(outcome="skipped", note=UNAPPROVED)
    return conn.execute(statement).rowcount


def settle(conn: Connection, run: Run, held: ColumnElement[bool], note: str) -> None:
    """Correct the items that an applied run did not carry out."""
    same = entities.c.seq == items.c.entity_seq
    left = or_(
        (items.c.outcome == "deleted") & exists().where(same, entities.c.deleted_by.is_distinct_from(run.id)),
        (items.c.outcome == "flagged") & exists().where(same, ~FLAGGED),
    )
    if conn.execute(
        update(items).where(items.c.run_seq == run.seq, left).values(outcome="skipped", note=note)
    ).rowcount:
        now_held = run.has("skipped") & (items.c.note == note) & exists().where(same, held)
        conn.execute(update(items).where(now_held).values(outcome="held", note=None))


def reopen(conn: Connection, run: Run, keep: Collection[str]) -> None:
    """Forget all but the outcomes in `keep`, so that the run can decide again."""
    conn.execute(delete(items).where(items.c.run_seq == run.seq, items.c.outcome.not_in(keep)))


def prune(conn: Connection, namespace: str, now: datetime, *, dry_runs_kept: int) -> None:
    here = runs.c.namespace == namespace
    ended_dry = here & runs.c.dry_run & (runs.c.state != "running")
    surplus = select(runs.c.seq).where(ended_dry).order_by(runs.c.seq.desc()).offset(dry_runs_kept)
    for seq in {*conn.scalars(surplus), *conn.scalars(select(runs.c.seq).where(here, runs.c.keep_until <= now))}:
        conn.execute(delete(items).where(items.c.run_seq == seq))
        conn.execute(delete(lost_sources).where(lost_sources.c.namespace == namespace, lost_sources.c.run_seq == seq))
        conn.execute(delete(runs).where(runs.c.seq == seq))
