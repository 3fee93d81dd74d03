"""Keeping entities' texts and source tasks in the keyword and vector indexes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from kubelore.door.door import Door
from kubelore.entities import TRAJECTORY, Entity, NewEntity
from kubelore.jsontext import as_text
from kubelore.llm.embeddings import TEXT_CHARACTERS, Embedder, Vectors
from kubelore.recall import passages
from kubelore.store.db.database import Connection
from kubelore.store.db.gathering import Lookup
from kubelore.store.entities import entities, lineage
from kubelore.store.entities.entities import EntityRow
from kubelore.store.entities.stubs import is_stub
from kubelore.store.search import keywords, spaces, terms, vectors
from kubelore.store.search.scope import shelf_of
from kubelore.store.tables.search import MOST_TASKS, TEXT_PART

_TRANSCRIPT_OPENING = 2_000
_PREPARED_CHARACTERS = 250_000

Searchable = NewEntity | Entity | EntityRow


def searchable_text(entity: Searchable) -> str:
    """The text to index. For a trajectory it is the first user message or, without a transcript, the trace id."""
    if entity.type != TRAJECTORY:
        return as_text(entity.content)
    fields = entity.content if isinstance(entity.content, dict) else {}
    messages = fields.get("messages")
    objects = [each for each in messages if isinstance(each, dict)] if isinstance(messages, list) else []
    asked = (each.get("content") for each in objects if each.get("role") == "user")
    return as_text(next(filter(None, asked), fields.get("trace_id") or entity.content))[:_TRANSCRIPT_OPENING]


class Indexed(NamedTuple):
    """An index update. `text` replaces the entity's indexed text, and `task` is added to its indexed source tasks."""

    seq: int
    type: str
    subject_id: str | None
    text: str | None
    task: str | None
    new: bool = False
    """Whether this transaction created the entity, in which case it has no index rows to look up."""
    parts: Collection[int] | None = None
    """The parts in which the entity is indexed, if this transaction has read them under the entity's lock."""


@dataclass(frozen=True)
class Prepared:
    words: Mapping[str, Mapping[str, float]]
    vectors: Mapping[str, Vectors]
    model: spaces.Model | None = None
    passages: Mapping[str, Vectors] = field(default_factory=dict)
    words_only: Collection[str] = ()
    """The texts that need no vector."""
    left_out: Collection[str] = ()
    """The texts that were not embedded, on a guess that they would not be indexed."""


class Unprepared(Exception):
    """Some texts that were left out are to be indexed after all. No transaction may wait for an embedder."""


class _Part(NamedTuple):
    seq: int
    part: int
    shelf: int
    text: str


def prepare(door: Door, given: Sequence[Searchable], tasks: Sequence[str] = ()) -> Prepared:
    """Tokenize and embed entities and source tasks. Tasks and trajectories are matched as a whole, without passages."""
    texts = [(searchable_text(each), each.type, is_stub(each.type, each.content)) for each in given]
    embedded = [(text, type) for text, type, is_id in texts if not is_id]
    distinct = list(dict.fromkeys([*(text for text, _ in embedded), *tasks]))
    unembedded = {text for text, _, is_id in texts if is_id}.difference(distinct)
    # A text's words take up to a hundred times its size, so the rest of a large write is tokenized as it is stored.
    filled = accumulate(map(len, distinct))
    words = {text: terms.weighted(text) for text in distinct if next(filled) <= _PREPARED_CHARACTERS}
    rows = door.models.embed(distinct) if distinct else None
    if rows is None or door.embedder is None:
        return Prepared(words, {}, words_only=unembedded)
    model = model_of(door.embedder, rows.shape[1])
    by_passage = passages.embed(door, door.embedder, {text for text, type in embedded if type != TRAJECTORY})
    return Prepared(words, dict(zip(distinct, rows, strict=True)), model, by_passage, unembedded)


def with_passages(whole: vectors.Placed, by_passage: Vectors | None) -> list[vectors.Placed]:
    """The rows to store for one part. Only an entity's own text has passages."""
    if by_passage is None or whole.part != TEXT_PART:
        return [whole]
    return [whole, *(whole._replace(part=part, embedding=row) for part, row in enumerate(by_passage, 1))]


def put(
    door: Door,
    conn: Connection,
    prepared: Prepared,
    items: Sequence[Indexed],
    known_spaces: Lookup[list[spaces.Space]] | None = None,
) -> spaces.Space | None:
    """Write the index rows, and return the space of their vectors. All texts and tasks must have been prepared."""
    if not items:
        return None
    unknown = {item.seq for item in items if not item.new and item.parts is None}
    indexed = keywords.parts_of(conn, unknown)
    indexed.update({item.seq: set(item.parts) for item in items if item.parts and item.seq not in unknown})
    if rewritten := {item.seq for item in items if item.text and TEXT_PART in indexed[item.seq]}:
        _remove(conn, rewritten, [TEXT_PART])
    if not (parts := _new_parts(items, indexed)):
        return None
    if any(one.text in prepared.left_out for one in parts):
        raise Unprepared
    worded = (keywords.Part(one.seq, one.part, one.shelf, _words(prepared, one)) for one in parts)
    keywords.add(conn, door.namespace_id, worded)
    if not (parts := [one for one in parts if one.text not in prepared.words_only]):
        return None
    known, space = (known_spaces or spaces.lookup(door.namespace_id)).on(conn), None
    if prepared.model is not None:
        space = spaces.pick(known, prepared.model) or spaces.create(
            conn,
            door.namespace_id,
            prepared.model,
            filling={one.seq for one in parts if not indexed[one.seq]},
        )
        placed = [
            row
            for seq, part, shelf, text in parts
            for row in with_passages(
                vectors.Placed(seq, part, shelf, prepared.vectors[text]), prepared.passages.get(text)
            )
        ]
        vectors.add(conn, space, placed)
        door.index.written += len(placed)
    spaces.mark(conn, [other.id for other in known if other.complete and other != space], complete=False)
    return space


def rebuild_postings(door: Door, seqs: Sequence[int]) -> None:
    """Tokenize the texts and indexed tasks of these entities again, with the current `terms.VERSION`."""
    with door.transaction() as conn:
        rows = entities.rows_by_seq(conn, door.namespace_id, seqs, lock=True)
        indexed, tasks = keywords.parts_of(conn, seqs), lineage.tasks(conn, seqs)
        parts = []
        for row, entity in zip(rows, entities.to_entities(conn, rows), strict=True):
            texts = {
                TEXT_PART: searchable_text(entity),
                **{part_of(task): task[:TEXT_CHARACTERS] for task in tasks[row.seq]},
            }
            shelf = shelf_of(row.type, row.subject_id)
            parts += [
                keywords.Part(row.seq, part, shelf, terms.weighted(texts.get(part, ""))) for part in indexed[row.seq]
            ]
        keywords.remove(conn, seqs, {part.part for part in parts})
        keywords.add(conn, door.namespace_id, parts)


def keep_tasks(conn: Connection, seq: int, tasks: Collection[str]) -> None:
    """Delete the entity's index rows for every source task that is not in `tasks`."""
    if others := keywords.parts_of(conn, [seq])[seq] - {TEXT_PART, *map(part_of, tasks)}:
        _remove(conn, [seq], others)


def drop_tasks(conn: Connection, seq: int, tasks: Collection[str]) -> None:
    if parts := keywords.parts_of(conn, [seq])[seq].intersection(map(part_of, tasks)):
        _remove(conn, [seq], parts)


def adopt_tasks(conn: Connection, donors: Collection[int], heir: int) -> None:
    """Let an entity be found by the source tasks of those that were merged into it."""
    indexed = keywords.parts_of(conn, [*donors, heir])
    offered = {part: donor for donor in donors for part in sorted(indexed[donor] - indexed[heir] - {TEXT_PART})}
    for part, donor in list(offered.items())[: max(MOST_TASKS - len(indexed[heir] - {TEXT_PART}), 0)]:
        keywords.copy(conn, donor, part, heir)
        vectors.copy(conn, donor, part, heir)


def model_of(embedder: Embedder, dimension: int) -> spaces.Model:
    return spaces.Model(embedder.identity, embedder.weights, dimension)


def has_room(parts: Collection[int]) -> bool:
    """Whether an entity that is indexed in these parts can be indexed with a further task."""
    return sum(part != TEXT_PART for part in parts) < MOST_TASKS


def part_of(task: str) -> int:
    return terms.number("task", task)


def _new_parts(items: Sequence[Indexed], indexed: Mapping[int, set[int]]) -> list[_Part]:
    parts: dict[tuple[int, int], _Part] = {}
    tasks = {item.seq: indexed[item.seq] - {TEXT_PART} for item in items}
    for item in items:
        shelf = shelf_of(item.type, item.subject_id)
        if item.text:
            parts[item.seq, TEXT_PART] = _Part(item.seq, TEXT_PART, shelf, item.text)
        if item.task and has_room(tasks[item.seq]) and (part := part_of(item.task)) not in tasks[item.seq]:
            tasks[item.seq].add(part)
            parts[item.seq, part] = _Part(item.seq, part, shelf, item.task)
    return list(parts.values())


def _words(prepared: Prepared, part: _Part) -> Mapping[str, float]:
    # A task is indexed once for each entity learned from it, so only its beginning is indexed, to save space.
    whole = part.part == TEXT_PART or len(part.text) <= TEXT_CHARACTERS
    text = part.text if whole else part.text[:TEXT_CHARACTERS]
    return prepared.words.get(text) or terms.weighted(text)


def _remove(conn: Connection, seqs: Collection[int], parts: Collection[int]) -> None:
    keywords.remove(conn, seqs, parts)
    vectors.remove(conn, seqs, parts)
