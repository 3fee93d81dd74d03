"""Re-embedding a namespace with another embedder, while it keeps serving."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kubelore.door.door import Door
from kubelore.entities import TRAJECTORY
from kubelore.jsontext import as_text
from kubelore.llm.embeddings import Embedder
from kubelore.recall import passages
from kubelore.recall.indexing import model_of, part_of, searchable_text, with_passages
from kubelore.store.db.database import Connection
from kubelore.store.entities import entities, lineage
from kubelore.store.entities.entities import EntityRow
from kubelore.store.entities.stubs import is_stub
from kubelore.store.search import keywords, spaces, vectors
from kubelore.store.search.scope import shelf_of
from kubelore.store.search.spaces import Space
from kubelore.store.tables.search import TEXT_PART

_PAGE = 100
_REMOVED_AT_ONCE = 5_000


@dataclass(frozen=True)
class Reembedded:
    namespace_id: str
    embedder: str
    embedded: int
    """The number of texts and source tasks that were embedded."""
    kept: list[str]
    """Other embedders whose vectors are still there."""
    dropped: list[str]


class Progress(NamedTuple):
    entities: int
    """The number of live entities that this step has visited for the first time."""
    embedded: int
    space: Space


def reembed(door: Door, embedder: Embedder, *, drop_others: bool, advance: Callable[[int], None]) -> Reembedded:
    """Embed the namespace. Adds only missing vectors, so it can be interrupted and run again."""
    embedded = 0
    for step in fill_space(door, embedder):
        advance(step.entities)
        embedded += step.embedded
    with door.transaction() as conn:
        others = [other for other in spaces.of_namespace(conn, door.namespace_id) if other.id != step.space.id]
        door.audit(conn, "reembed", embedder=step.space.embedder, embedded=embedded, drop_others=drop_others)
    for other in others if drop_others else ():
        _drop(door, other)
    names = [other.embedder for other in others]
    kept, dropped = ([], names) if drop_others else (names, [])
    return Reembedded(door.namespace_id, step.space.embedder, embedded, kept, dropped)


def fill_space(door: Door, embedder: Embedder) -> Iterator[Progress]:
    """Give every entity its vectors from this embedder, a page at a time."""
    probe = door.models.embed(["dimension"], embedder)
    assert probe is not None
    with door.transaction() as conn:
        space = spaces.create(conn, door.namespace_id, model_of(embedder, probe.shape[1]), filling=())
    yield Progress(0, 0, space)
    yield from _fill(door, embedder, space)
    # With the namespace locked, a writer with another embedder has either committed, and is caught by the second
    # pass, or comes later, and marks the space incomplete again.
    with door.transaction(exclusive=True) as conn:
        spaces.mark(conn, [space.id], complete=True)
    try:
        yield from (step._replace(entities=0) for step in _fill(door, embedder, space))
    except BaseException:
        with door.transaction() as conn:
            spaces.mark(conn, [space.id], complete=False)
        raise


def _fill(door: Door, embedder: Embedder, space: Space) -> Iterator[Progress]:
    after = 0
    while True:
        with door.read() as conn:
            # Deleted entities too, since they can be restored.
            rows = entities.page(conn, door.namespace_id, after=after, limit=_PAGE, deleted_too=True)
            texts = list(dict.fromkeys(_missing(conn, space, rows).values()))
        if not rows:
            return
        embedded = _store(door, embedder, space, rows, texts) if texts else 0
        after = rows[-1].seq
        yield Progress(sum(row.deleted_at is None for row in rows), embedded, space)


def _store(door: Door, embedder: Embedder, space: Space, rows: Sequence[EntityRow], texts: list[str]) -> int:
    seqs = [row.seq for row in rows]
    by_passage = passages.embed(door, embedder, {as_text(row.content) for row in rows if _is_long(row)} & set(texts))
    made = door.models.embed(texts, embedder)
    assert made is not None
    by_text = dict(zip(texts, made, strict=True))
    with door.transaction() as conn:
        # Check again under lock: a text that was rewritten or erased meanwhile must not get its vector back.
        missing = _missing(conn, space, entities.rows_by_seq(conn, door.namespace_id, seqs, lock=True))
        placed = [
            row
            for place, text in missing.items()
            if text in by_text
            for row in with_passages(vectors.Placed(*place, by_text[text]), by_passage.get(text))
        ]
        vectors.add(conn, space, placed)
    door.index.written += len(placed)
    return sum(text in by_text for text in missing.values())


def _is_long(row: EntityRow) -> bool:
    return row.type != TRAJECTORY and len(as_text(row.content)) > passages.LONG


def _missing(conn: Connection, space: Space, rows: Sequence[EntityRow]) -> dict[tuple[int, int, int], str]:
    """By (entity, part, shelf), the texts that have no vector in the space."""
    seqs = [row.seq for row in rows]
    present, parts = vectors.present(conn, space, seqs), keywords.parts_of(conn, seqs)
    lacking = {seq: {part for part in {TEXT_PART, *parts[seq]} if (seq, part) not in present} for seq in seqs}
    for row in rows:
        if is_stub(row.type, row.content):
            lacking[row.seq].discard(TEXT_PART)
        elif _is_long(row) and (row.seq, TEXT_PART + 1) not in present:
            lacking[row.seq].add(TEXT_PART)
    rows = [row for row in rows if lacking[row.seq]]
    tasks = lineage.tasks(conn, [seq for seq in seqs if lacking[seq] - {TEXT_PART}])
    missing: dict[tuple[int, int, int], str] = {}
    for row, entity in zip(rows, entities.to_entities(conn, rows), strict=True):
        seq, shelf = row.seq, shelf_of(entity.type, entity.subject_id)
        texts = {TEXT_PART: searchable_text(entity), **{part_of(task): task for task in tasks[seq]}}
        missing |= {(seq, part, shelf): text for part, text in texts.items() if part in lacking[seq]}
    return missing


def _drop(door: Door, space: Space) -> None:
    with door.transaction() as conn:
        spaces.mark(conn, [space.id], complete=False)
    remains = True
    while remains:
        with door.transaction(exclusive=True) as conn:
            remains = spaces.remove_some(conn, space, _REMOVED_AT_ONCE)
