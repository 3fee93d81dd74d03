"""What one namespace knows about a subject. It counts as theirs exactly what an erasure would."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from kubelore.api.audit import READS, AuditEntry
from kubelore.api.subjects import Holdings, Relation, SubjectEntity, SubjectHold, SubjectRead
from kubelore.caching import cached_property
from kubelore.door.door import Door
from kubelore.erasure.footprint import Footprint, Subject, count_older
from kubelore.store import audit, erasure, subjects
from kubelore.store.db.batching import chunks
from kubelore.store.subjects import HoldRow, Listed, Tie

_BATCH = 1_000


class _Present(NamedTuple):
    traces: set[str]
    entities: list[tuple[Listed, Relation]]
    ties: list[Tie]


class Findings:
    def __init__(self, door: Door, subject_id: str, since: datetime | None) -> None:
        """What happened before `since` concerns an earlier owner of the tenant, and is left out."""
        self._since = since
        self._door, self._subject_id, self.namespace_id = door, subject_id, door.namespace_id
        self._subject = Subject(door.keyed_hash("subject", subject_id), subject_id)

    def holdings(self, *, exists: bool) -> Holdings:
        door, namespace, subject, present = self._door, self.namespace_id, self._subject, self._present
        relations = Counter(relation for _, relation in present.entities)
        with door.read() as conn:
            pending = Footprint(door, conn, subject).erase_pending(dry_run=True)
            ids = [row.id for row, _ in present.entities]
            holds = subjects.holds_on(conn, namespace, self._subject_id, present.traces, ids)
            erased_at = erasure.erasure_times(conn, namespace, [subject.hash]).get(subject.hash)
            erased_at = erased_at if erased_at and self._is_shown(erased_at) else None
            older = count_older(door, conn, subject._replace(erased_at=erased_at)) if erased_at else 0
            reads_since = max(filter(None, (audit.expired_before(conn, namespace), self._since)), default=None)
        return Holdings(
            namespace_id=namespace,
            exists=exists,
            own=Counter(sorted(row.type for row, relation in present.entities if relation == "own")),
            derived=relations["derived"],
            supported=relations["supported"],
            **{kind: sum(counted) for kind, counted in pending.items()},
            holds=list(map(_hold, holds)),
            erased_at=erased_at,
            older_than_erasure=older,
            reads_since=reads_since,
        )

    def entities(self, *, after: int | None) -> Iterator[tuple[int, SubjectEntity]]:
        for some in chunks((each for each in self._present.entities if each[0].seq > (after or 0)), _BATCH):
            with self._door.read() as conn:
                held = self._door.held_among(conn, [row.seq for row, _ in some])
            for row, relation in some:
                fields = {name: getattr(row, name) for name in ("id", "type", "created_at", "deleted_at")}
                fields |= {"relation": relation, "held": row.seq in held}
                yield row.seq, SubjectEntity(namespace_id=self.namespace_id, **fields)

    def reads(self, *, before: int | None) -> Iterator[tuple[int, SubjectRead]]:
        ties: dict[str, list[Tie]] = defaultdict(list)
        # The present ones first, so that an entity which is deleted meanwhile is among the one or the other.
        present = self._present.ties
        with self._door.read() as conn:
            for tie in (*present, *subjects.former_ties(conn, self.namespace_id, self._subject.hash)):
                ties[tie.entity_id].append(tie)
        while ties and before != 0:
            with self._door.read() as conn:
                found, before = audit.naming(conn, self.namespace_id, ties.keys(), READS, before=before, most=_BATCH)
            yield from ((entry.seq, read) for entry in found if (read := self._read(entry, ties)))

    def _read(self, entry: AuditEntry, ties: dict[str, list[Tie]]) -> SubjectRead | None:
        read = {each: relation for each in entry.entity_ids if (relation := _relation(ties.get(each, ()), entry.at))}
        if not (read and self._is_shown(entry.at)):
            return None
        return SubjectRead(
            namespace_id=self.namespace_id,
            **entry.model_dump(include={"at", "actor", "action", "operation_id"}),
            own=[each for each, relation in read.items() if relation == "own"],
            derived=[each for each, relation in read.items() if relation == "derived"],
        )

    def _is_shown(self, at: datetime) -> bool:
        return self._since is None or at >= self._since

    @cached_property
    def _present(self) -> _Present:
        with self._door.read() as conn:
            footprint = Footprint(self._door, conn, self._subject)
            shared = footprint.shared()
            rows = subjects.listed(conn, footprint.own | shared)
            derived = subjects.derived(conn, shared, footprint.traces)
        ties = [*(Tie(row.id, "own") for row in rows if row.seq in footprint.own), *derived]
        relations: dict[str, Relation] = {tie.entity_id: tie.relation for tie in ties}
        return _Present(footprint.traces, [(row, relations.get(row.id, "supported")) for row in rows], ties)


def _relation(ties: Sequence[Tie], at: datetime) -> str | None:
    """How an entity was related to the subject at this time."""
    return next((tie.relation for tie in ties if (tie.since or at) <= at <= (tie.until or at)), None)


def _hold(row: HoldRow) -> SubjectHold:
    scope = next((kind for kind in ("entity", "trace", "subject") if getattr(row, f"{kind}_id")), "namespace")
    return SubjectHold.parse({"id": row.id, "scope": scope, "placed_by": row.created_by, "placed_at": row.created_at})
