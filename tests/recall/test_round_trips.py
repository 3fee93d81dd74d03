"""What a recall sends to PostgreSQL, and that what a process remembers to send less is never served wrongly."""

import random
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from sqlalchemy import text
from tests.experiments.trials import Trial
from tests.recall.test_procedures import TASK, report, select
from tests.rescan.scenes import hooks, masking
from tests.support import postgres
from tests.support.driving import call, listed, write
from tests.support.plugins import guideline_set, with_test_plugins
from tests.support.searching import embed_with, found, learn, recall, scalar, write_all

from kubelore.api.namespaces import DELETE_NAMESPACE
from kubelore.api.reviews import REVIEW
from kubelore.callers import LOCAL
from kubelore.door import deferred
from kubelore.door.opening import on_trust
from kubelore.errors import NotFound, Unavailable
from kubelore.llm.embeddings import unit_rows
from kubelore.store.db import connections
from kubelore.store.search import hnsw, spaces, vectors
from kubelore.store.search.vector_index import VectorIndex
from kubelore.store.tables.search import MOST_PASSAGES

pytestmark = [pytest.mark.postgres, pytest.mark.parametrize("database_url", ["postgres"], indirect=True)]
TEXTS = [f"text{number}" for number in range(40)]
PREPARED = "SELECT sum(generic_plans + custom_plans) FROM pg_prepared_statements WHERE statement ~ 'premises_hold'"


@pytest.fixture
def make_pod(make_engine, monkeypatch):
    """With one connection, on which nothing is written in the background."""
    monkeypatch.setattr(deferred.Deferred, "_schedule", lambda *_: None)

    def make(**options):
        embed_with(engine := make_engine(database_pool_size=1, **options), dimension=8)
        return engine

    return make


@pytest.fixture
def engine(make_pod):
    return make_pod()


@pytest.fixture
def trips(tmp_path):
    """`trips(engine, **request)` counts a warm recall's round trips in libpq's trace, so BEGIN and COMMIT count too."""
    if sys.platform != "linux":
        pytest.skip("psycopg traces only on Linux")

    @contextmanager
    def traced(engine, path):
        with engine.database.autocommit() as conn:
            wire = conn.connection.driver_connection.pgconn
        with path.open("w") as file:
            wire.trace(file.fileno())
            yield
            wire.untrace()

    def count(engine, query="text1", **fields):
        for _ in range(2):
            assert recall(engine, query, **fields).entities
        with traced(engine, path := tmp_path / "trace"):
            recall(engine, query, **fields)
        return path.read_text(errors="replace").count("\tReadyForQuery\t")

    return count


@pytest.mark.parametrize("plans", ["stored", "watched"])
@pytest.mark.parametrize("large_shelf", [2, 10**6])
def test_a_plain_recall_takes_one_statement(engine, make_pod, trips, monkeypatch, apply_yaml, plans, large_shelf):
    monkeypatch.setattr(hnsw, "LARGE_SHELF", large_shelf)
    apply_yaml(engine, guideline_set(limit="Refunds need a manager."))
    ids = write_all(engine, TEXTS, metadata={"team": "a"})
    call(engine, REVIEW, entity_id=ids[0], pinned=True)
    write(engine, "text1 " * 1000, subject_id="s-1")
    engine.runtime.index.build()
    if plans == "watched":
        snapshot = engine.plans.current()
        engine = make_pod(plans=SimpleNamespace(current=lambda: snapshot, close=lambda: None))
    assert trips(engine) == 1
    assert trips(engine, subject_id="s-1", filters={"metadata.team": "a"}) == 1
    assert trips(engine, "text2 " * 300 + "\ntext3") == 1
    engine.runtime.embedder = None
    assert trips(engine) == 1


def test_lessons_with_many_tasks_take_no_further_statement(engine, trips, monkeypatch):
    monkeypatch.setattr(hnsw, "LARGE_SHELF", 2)
    tasks = {f"task{number}": (1, number / 100) for number in range(100)}
    embed_with(engine, {**tasks, "text1": (1, 0)})
    for number, task in enumerate(tasks):
        learn(engine, TEXTS[number // 5], task=task, trace_id=task)
    engine.runtime.index.build()
    assert trips(engine) == 1


def test_long_texts_take_no_further_statement(engine, trips, monkeypatch):
    monkeypatch.setattr(hnsw, "LARGE_SHELF", 2)
    embed_with(engine, {"text1": (1, 0)})
    write_all(engine, TEXTS[:20])
    with engine.database.write() as conn:
        (space,) = spaces.of_namespace(conn, "team-a")
        conn.exec_driver_sql("DELETE FROM vectors")
        for at, seq in enumerate(conn.exec_driver_sql("SELECT seq FROM entities").scalars().all()):
            parts = unit_rows([(1, at + part / 100) for part in range(1 + MOST_PASSAGES)], 1 + MOST_PASSAGES)
            vectors.add(conn, space, [vectors.Placed(seq, part, 0, row) for part, row in enumerate(parts)])
    engine.runtime.index.build()
    assert trips(engine) == 1


def test_procedures_a_trace_id_a_remote_embedder_and_a_rare_filter_each_add_one(engine, trips, monkeypatch):
    monkeypatch.setattr(hnsw, "LARGE_SHELF", 2)
    write_all(engine, TEXTS)
    write(engine, "rare", type="fact")
    report(engine, select("total"), trace_id="t-2")
    assert trips(engine, TASK) == 2
    engine.runtime.index.build()
    assert trips(engine, type="guideline", trace_id="t-1") == 2
    assert trips(engine, type="fact") == 2
    engine.runtime.embedder.is_remote = True
    assert trips(engine, type="guideline") == 2


def test_an_experiment_adds_two_and_an_error_is_searched_step_by_step(make_pod, apply_yaml, trips):
    engine = make_pod(plugins=with_test_plugins(), worker_concurrency=0)
    write(engine, "text1", metadata={"tool": "pay", "error": "card was declined"})
    assert trips(engine, error={"tool": "pay", "message": "card was declined"}) <= 10
    Trial(engine, apply_yaml).start("one")
    assert trips(engine) == 3


def test_a_namespace_that_another_process_deleted_or_made_anew_is_noticed(engine, make_pod):
    other = make_pod()
    for is_seen_missing in (True, False):
        write(other, "old")
        assert "old" in found(engine, "query")
        call(other, DELETE_NAMESPACE)
        if is_seen_missing:
            with pytest.raises(NotFound):
                found(engine, "query")
        other.create_namespace("team-a")
        write(other, "new")
        assert found(engine, "query") == ["new"]


def test_a_plan_that_another_process_applied_governs_the_next_recall(engine, make_pod, apply_yaml):
    write(engine, "text")
    assert found(engine, "query") == ["text"]
    apply_yaml(make_pod(), guideline_set(limit="Refunds need a manager."))
    assert set(found(engine, "query")) == {"text", "Refunds need a manager."}


def test_a_remote_embedder_is_never_sent_a_query_under_outdated_hooks(engine, make_pod):
    write(engine, "text")
    embedder = engine.runtime.embedder
    embedder.is_remote = True
    found(engine, "query")
    hooks(make_pod(), masking("osprey"))
    found(engine, "about osprey")
    assert embedder.seen[-1].startswith("about") and "osprey" not in str(embedder.seen)


def test_a_space_that_another_process_changed_is_noticed(engine, make_pod):
    write(engine, "text")
    assert not recall(engine, "query").warnings
    embed_with(other := make_pod(), identity="another")
    write(other, "more")
    assert "only keywords find them" in recall(engine, "query").warnings[0]


def test_neither_a_result_nor_a_refusal_rests_on_outdated_plans(engine, make_pod):
    def work(door):
        if door.snapshot.revisions.keys() == old:
            raise Unavailable("the namespace is closed")
        return door.snapshot

    old = engine.open("team-a").snapshot.revisions.keys()
    hooks(other := make_pod(), masking("one"))
    first = on_trust(engine.runtime, "team-a", LOCAL, work)
    hooks(other, masking("two"))
    assert on_trust(engine.runtime, "team-a", LOCAL, work) is engine.plans.current() is not first


def test_the_search_is_prepared_and_stays_so_unless_a_pooler_is_in_the_way(engine, make_pod, database_url):
    write_all(engine, TEXTS)
    for _ in range(8):
        expected = found(engine, "query")
        listed(engine)
    assert scalar(engine, PREPARED) >= 8
    with postgres.pooler(database_url) as pooled:
        pods = [make_pod(database_url=pooled) for _ in range(2)]
        assert [found(pod, "query") for pod in pods * 4] == [expected] * 8
        assert scalar(pods[0], PREPARED) is None
        for pod in pods:
            pod.close()


@pytest.mark.parametrize("way", ["keywords", "scan", "hnsw"])
def test_the_one_statement_finds_what_the_legs_find_one_by_one(engine, monkeypatch, way):
    monkeypatch.setattr(hnsw, "LARGE_SHELF", 2 if way == "hnsw" else 10**6)
    engine.runtime.embedder.unrelated = 0.3
    if way == "keywords":
        engine.runtime.embedder = None
    draw = random.Random(0)

    def text(length):
        return " ".join(f"w{int(draw.paretovariate(0.4)) % 120}" for _ in range(length))

    ids = write_all(engine, {text(draw.randint(2, 30)) for _ in range(300)}, metadata={"team": "a"})
    call(engine, REVIEW, entity_id=ids[0], pinned=True)
    write_all(engine, {text(6) for _ in range(20)}, subject_id="s-1", type="fact")
    write(engine, text(9_000), type="fact")
    for number in range(12):
        learn(engine, f"lesson w{number % 3}", task=text(5), trace_id=f"t{number}")
    engine.runtime.index.build()
    options = [{}, {"subject_id": "s-1"}, {"type": "fact"}, {"limit": 2}, {"filters": {"trace_id": "t1"}}]
    queries = ["the", "unknown", text(3), text(8), f"{text(400)}\n{text(3)}"]

    def answers():
        asked = ((query, fields) for query in queries for fields in options)
        return [recall(engine, query, explain=True, **fields).entities for query, fields in asked]

    def split(replies):
        return [[(each.id, each.sources, each.content) for each in reply] for reply in replies], [
            each.score for reply in replies for each in reply
        ]

    entities, scores = split(answers())
    monkeypatch.setattr(VectorIndex, "is_in_postgres", False)
    assert split(answers()) == (entities, pytest.approx(scores, abs=2e-6)) and len(scores) > 50


def test_a_prepared_statement_keeps_its_percent_signs_and_repeated_parameters(engine):
    statement = connections.frequent(text("SELECT '%s' || :b || '%' || :a || :b"))
    with engine.database.read() as conn:
        assert conn.scalar(statement, {"a": "$1", "b": "%s"}) == "%s%s%$1%s"
