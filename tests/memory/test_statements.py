"""What a write and a report send to PostgreSQL and to the embedder, and the races of the way that they do it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
from psycopg import pq
from sqlalchemy import event
from tests.learning.runs import agent, error, ok, run, user
from tests.rescan.scenes import hooks, masking, rescan
from tests.retention.test_rebuilding import exported, import_into
from tests.support.driving import call, eventually, listed, write
from tests.support.plugins import without_pii
from tests.support.searching import embed_with, found, recall, scalar, write_all

from kubelore.api.entities import DELETE_ENTITY, PATCH_ENTITY
from kubelore.api.trajectories import PROCESS_TRAJECTORY
from kubelore.memory.applying import Writer
from kubelore.recall import indexing
from kubelore.store.rescan import records
from kubelore.store.search import spaces

_WAITING = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
on_postgres = pytest.mark.parametrize(
    "database_url", [pytest.param("postgres", marks=pytest.mark.postgres)], indirect=True
)


@contextmanager
def sent(engine):
    """Yields the statements of this thread, and a BEGIN for each transaction, which one COMMIT or ROLLBACK ends."""
    statements, begun, thread = [], [], threading.get_ident()

    def note(_conn, cursor, statement, *_):
        if threading.get_ident() == thread:
            statements.append(statement)
            if (
                not cursor.connection.autocommit
                and cursor.connection.info.transaction_status == pq.TransactionStatus.IDLE
            ):
                begun.append("BEGIN")

    event.listen(engine.database.pool.engine, "before_cursor_execute", note)
    yield statements, begun
    event.remove(engine.database.pool.engine, "before_cursor_execute", note)


def report(engine, tool, trace_id, thing="order", **fields):
    trajectory = run(
        user(f"Please {tool} my last {thing}."),
        ok("list_orders", {}, '[{"order_id": "W7731"}]'),
        error(tool, {"order_id": "W7731"}, "Error: method must be one of: card_back, voucher"),
        ok(tool, {"order_id": "W7731", "method": "card_back"}),
        agent("It is done."),
        **{"trace_id": trace_id, "outcome": {"success": True}, **fields},
    )
    return call(engine, PROCESS_TRAJECTORY, trajectory=trajectory.model_dump(mode="json", exclude_defaults=True))


@on_postgres
@pytest.mark.parametrize("fields", [{}, {"subject_id": "ann", "metadata": {"source_task_id": "t"}}])
def test_a_single_write_takes_four_statements_in_one_transaction(engine, fields):
    embed_with(engine)
    write(engine, "The first write creates the vector space.")
    with sent(engine) as (statements, begun):
        write(engine, "Send cents.", **fields)
    assert (len(statements), len(begun)) == (4, 1)


@on_postgres
@pytest.mark.parametrize("fields", [{}, {"subject_id": "ann"}])
def test_a_report_that_teaches_a_lesson_and_a_procedure_takes_eleven_statements(engine, fields):
    embed_with(engine)
    report(engine, "cancel", "first")
    with sent(engine) as (statements, begun):
        learned = report(engine, "refund", "second", **fields)
    assert [(each.type, each.sources) for each in learned.entities] == [
        ("guideline", ["second"]),
        ("procedure", ["second"]),
    ]
    assert (len(statements), len(begun)) == (11, 3)


@on_postgres
@pytest.mark.parametrize("fields", [{}, {"subject_id": "ann"}])
def test_a_report_that_repeats_known_lessons_takes_eleven_statements(engine, fields):
    embed_with(engine)
    for trace_id in ("first", "second"):
        report(engine, "refund", trace_id, **fields)
    with sent(engine) as (statements, begun):
        learned = report(engine, "refund", "third", **fields)
    assert [(each.support, each.sources) for each in learned.entities] == [(3, ["first", "second", "third"])] * 2
    assert (len(statements), len(begun)) == (11, 2)


def test_a_stub_is_found_by_its_trace_id_which_is_never_embedded(engine):
    embedder = embed_with(engine)
    call(engine, PROCESS_TRAJECTORY, trajectory={"trace_id": "idle", "messages": user("Hello.") + agent("Hello.")})
    report(engine, "refund", "busy")
    assert not {"idle", "busy"} & set(embedder.seen)
    assert scalar(engine, "SELECT count(*) FROM spaces WHERE complete") == 1
    assert [each["trace_id"] for each in found(engine, "idle", type="trajectory")] == ["idle"]


def test_neither_an_import_nor_a_rescan_embeds_a_stub(engine):
    embedder = embed_with(engine)
    call(engine, PROCESS_TRAJECTORY, trajectory={"trace_id": "idle-7", "messages": user("Hello.") + agent("Hello.")})
    engine.create_namespace("team-a.copy")
    import_into(engine, "team-a.copy", exported(engine))
    assert len(found(engine, "idle", type="trajectory", namespace_id="team-a.copy")) == 1
    hooks(engine, masking("idle"))
    assert len(rescan(engine).changed) == 2
    assert len(found(engine, "codename", type="trajectory")) == 1
    assert not [text for text in embedder.seen if "-7" in text]
    assert scalar(engine, "SELECT count(*) FROM vectors") == 0


def test_a_known_lesson_is_embedded_again_only_once_it_has_been_deleted(engine):
    embedder = embed_with(engine)
    for trace_id in ("first", "second"):
        report(engine, "refund", trace_id)
    embedder.seen.clear()
    lesson, procedure = report(engine, "refund", "third").entities
    assert lesson.support == 3 and embedder.seen == []
    call(engine, DELETE_ENTITY, entity_id=procedure.id)
    _, again = report(engine, "refund", "fourth").entities
    own_vectors = (
        f"SELECT count(*) FROM vectors JOIN entities ON seq = entity_seq WHERE entities.id = '{again.id}' AND part = 0"
    )
    assert again.id != procedure.id and scalar(engine, own_vectors) == 1


@on_postgres
def test_a_further_task_of_a_known_lesson_is_embedded_only_while_there_is_room_for_it(engine, monkeypatch):
    monkeypatch.setattr(indexing, "MOST_TASKS", 3)
    embedder = embed_with(engine)
    for thing in ("order", "ticket", "payment", "item", "request"):
        lesson, _ = report(engine, "refund", thing, thing).entities
    assert {"Please refund my last payment.", "Please refund my last request."} & set(embedder.seen) == {
        "Please refund my last payment."
    }
    parts = f"SELECT count(*) FROM vectors JOIN entities ON seq = entity_seq WHERE entities.id = '{lesson.id}'"
    assert scalar(engine, f"{parts} AND part NOT BETWEEN 0 AND 100") == 3


def test_a_quotation_is_embedded_only_once_it_is_confirmed(engine):
    embedder = embed_with(engine)
    report(engine, "refund", "first")
    before = list(embedder.seen)
    lesson, _ = report(engine, "refund", "second").entities
    assert lesson.version == 2 and lesson.content not in before and lesson.content in embedder.seen


@on_postgres
def test_a_text_that_a_large_batch_stores_during_its_write_is_stored_once(engine, monkeypatch):
    apply, batches = Writer.apply, [["Send cents.", *map(str, range(60))]]
    ids = [write(engine, "The first write locks the record of write hooks.")]

    def after_the_batch(*arguments):
        if batches:
            with ThreadPoolExecutor(1) as pool:
                ids.extend(pool.submit(write_all, engine, batches.pop()).result())
        return apply(*arguments)

    monkeypatch.setattr(Writer, "apply", after_the_batch)
    assert write(engine, "Send cents.") == ids[1]
    assert sorted(each.id for each in listed(engine)) == sorted(ids)


@on_postgres
def test_a_write_and_a_patch_of_one_entity_do_not_deadlock_after_the_hooks_have_changed(
    engine, apply_yaml, monkeypatch
):
    entity_id, save, errors, writes = write(engine, "Send cents."), records.save, [], []
    apply_yaml(engine, without_pii())
    event.listen(engine.database.pool.engine, "handle_error", lambda context: errors.append(context.original_exception))

    def while_a_write_waits(*arguments):
        if not writes:
            writes.append(pool.submit(write, engine, "Send cents."))
            eventually(lambda: scalar(engine, _WAITING))
        save(*arguments)

    monkeypatch.setattr(records, "save", while_a_write_waits)
    with ThreadPoolExecutor(1) as pool:
        assert call(engine, PATCH_ENTITY, entity_id=entity_id, metadata={"team": "a"}).metadata["team"] == "a"
    assert (writes[0].result(), errors) == (entity_id, [])


def test_any_json_is_stored_as_it_was_given(engine):
    value = {"z": 2**70, "a": [None, 'quote " and \\u0000 and %(rows)s', 0.5, "𝄞"], "empty": {}}
    write(engine, value, metadata={"nested": value})
    (stored,) = listed(engine)
    assert (stored.content, list(stored.content), stored.metadata["nested"]) == (value, list(value), value)


def test_a_namespace_that_holds_only_stubs_needs_no_embedding(engine):
    embed_with(engine)
    call(engine, PROCESS_TRAJECTORY, trajectory={"trace_id": "idle", "messages": user("Hello.") + agent("Hello.")})
    assert recall(engine, "Hello.").warnings == recall(engine, "idle", type="trajectory").warnings == []
    engine.runtime.embedder = None
    write(engine, "Send cents.")
    embed_with(engine)
    assert "only keywords find them" in recall(engine, "Hello.").warnings[0]


@pytest.mark.parametrize(
    ("content", "vectors"),
    [
        ({"trace_id": "refund", "note": "refund"}, 0),
        ({"trace_id": "refund", "Messages": 3}, 0),
        ({"note": "refund", "trace_id": "refund"}, 1),
        ({"trace_id": "refund", "usage": {"messages": 3}}, 1),
        ({"trace_id": None, "note": "refund"}, 1),
        ({"trace_id": "", "note": "refund"}, 1),
        ({"Trace-Id": "refund"}, 1),
    ],
)
def test_a_written_trajectory_has_a_vector_exactly_if_it_is_thought_to_need_one(engine, content, vectors):
    embed_with(engine)
    write(engine, content, type="trajectory")
    reply = recall(engine, "refund", type="trajectory")
    assert (len(reply.entities), reply.warnings) == (1, [])
    with engine.database.read() as conn:
        is_needed = spaces.needs_vectors(conn, "team-a", trajectories=True)
    assert scalar(engine, "SELECT count(*) FROM vectors") == vectors == is_needed


def test_a_date_of_a_subclass_of_datetime_is_stored(engine):
    """As pandas and pendulum give them."""
    date = type("Timestamp", (datetime,), {})(2020, 1, 2, tzinfo=UTC)
    write(engine, "Send cents.", created_at=date)
    assert listed(engine)[0].created_at == date
