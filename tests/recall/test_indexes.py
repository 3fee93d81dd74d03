"""The upkeep of the pgvector indexes and of Milvus."""

import secrets
import time

import pytest
from sqlalchemy import event
from tests.rescan.scenes import hooks, masking, rescan
from tests.support.driving import call, statements, write
from tests.support.searching import embed_with, found, scalar, write_all
from typer.testing import CliRunner

from kubelore.api.namespaces import DELETE_NAMESPACE
from kubelore.cli import app
from kubelore.entities import NewEntity
from kubelore.errors import Unavailable
from kubelore.recall.neighbours import neighbours
from kubelore.store.search import hnsw, vectors
from kubelore.store.search.outbox import Copy

postgres_only = pytest.mark.parametrize(
    "database_url", [pytest.param("postgres", marks=pytest.mark.postgres)], indirect=True
)
INDEXES = "SELECT count(*) FROM pg_index WHERE indisvalid AND starts_with(indexrelid::regclass::text, 'vectors_hnsw')"
TEXTS = [f"text{number}" for number in range(40)]


@postgres_only
def test_a_filtered_recall_of_a_large_namespace_is_served_by_its_own_index(engine):
    embed_with(engine, dimension=8)
    write_all(engine, [f"text{number}" for number in range(hnsw.LARGE_SHELF - 1)], metadata={"team": "a"})
    engine.runtime.index.build()
    assert scalar(engine, INDEXES) == 0
    write(engine, "one more")
    engine.runtime.index.build()
    found(engine, "query")
    sent = []
    event.listen(engine.database.pool.engine, "before_cursor_execute", lambda *seen: sent.append(seen[2:4]))
    assert len(found(engine, "query", filters={"metadata.team": "a"})) == 10
    [(statement, parameters)] = [each for each in sent if "FROM vectors" in each[0]]
    with engine.database.read() as conn:
        assert "vectors_hnsw_1_0" in str(conn.exec_driver_sql(f"EXPLAIN {statement}", parameters).all())
    sent.clear()
    # Left to its defaults, the index gives up after 40 rows, and a scan would have to follow.
    assert len(found(engine, "query", limit=100)) == 100
    assert len([each for each in sent if "FROM vectors" in each[0]]) == 1


@postgres_only
def test_a_search_for_neighbours_in_a_large_namespace_is_served_by_its_index(engine):
    embed_with(engine, dimension=8)
    write_all(engine, [f"text{number}" for number in range(hnsw.LARGE_SHELF)])
    engine.runtime.index.build()
    with statements(engine) as seen:
        (near,) = neighbours(engine.open("team-a"), [NewEntity(type="guideline", content="text7")], 10)
    assert near[0].entity.content == "text7"
    [(statement, parameters)] = [each for each in seen if "FROM vectors" in each[0]]
    with engine.database.read() as conn:
        assert "vectors_hnsw_1_0" in str(conn.exec_driver_sql(f"EXPLAIN {statement}", parameters).all())


def plan_of(engine, part, **request):
    """How the database runs the last statement of a recall that has this text."""
    with engine.database.write() as conn:
        conn.exec_driver_sql("ANALYZE")
    with statements(engine) as seen:
        assert found(engine, "query", **request) == []
    statement, parameters = [each for each in seen if part in each[0]][-1]
    explain = "EXPLAIN" if engine.database.is_postgres else "EXPLAIN QUERY PLAN"
    with engine.database.read() as conn:
        return str(conn.exec_driver_sql(f"{explain} {statement}", parameters).all())


@postgres_only
def test_a_filter_that_matches_nothing_does_not_read_every_vector(engine):
    embed_with(engine, dimension=8)
    write_all(engine, [f"text{number}" for number in range(hnsw.LARGE_SHELF)], metadata={"team": "a"})
    engine.runtime.index.build()
    assert "Index Cond: (entity_seq = ANY" in plan_of(engine, "FROM vectors", filters={"metadata.team": "b"})


def test_a_recall_after_an_error_reads_only_the_guidelines_that_name_a_tool(engine):
    write_all(engine, [f"text{number}" for number in range(500)])
    write(engine, "Retry once.", metadata={"tool": secrets.token_hex(4_000)})
    assert "entities_tools_idx" in plan_of(engine, "support DESC", error={"tool": "refund", "message": "closed"})


@postgres_only
def test_a_command_builds_the_index_as_it_ends_and_a_broken_or_orphaned_one_is_dropped(make_engine, monkeypatch):
    monkeypatch.setattr(hnsw, "LARGE_SHELF", 10)
    command, engine = make_engine(), make_engine()
    embed_with(command)
    write_all(command, TEXTS)
    command.close()
    assert scalar(engine, INDEXES) == 1
    with engine.database.write() as conn:
        conn.exec_driver_sql("UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'vectors_hnsw_1_0'::regclass")
    engine.runtime.index.build()
    assert scalar(engine, INDEXES) == 1
    call(engine, DELETE_NAMESPACE)
    engine.runtime.index.build()
    assert scalar(engine, INDEXES) == scalar(engine, "SELECT count(*) FROM postings") == 0


@pytest.fixture
def with_milvus(milvus_uri, engine):
    embed_with(engine, {"query": (1, 0), "best": (1, 0)})
    write_all(engine, ["best", *TEXTS])
    assert engine.runtime.index.flush()
    return engine


def copies(engine):
    milvus = engine.runtime.index.milvus._milvus
    with milvus._connected() as client:
        return [row for name in milvus._collections(client) for row in client.query(name, "id > 0", ["*"])]


@pytest.mark.optional
def test_milvus_lite_keeps_an_idle_connection(with_milvus, capfd):
    time.sleep(150)
    assert len(copies(with_milvus)) == 41
    assert "too_many_pings" not in capfd.readouterr().err


def test_milvus_answers_the_search_and_holds_only_numbers_of_shared_entities(with_milvus, monkeypatch):
    write(with_milvus, "private", subject_id="s-1")
    with_milvus.runtime.index.flush()
    monkeypatch.delattr(vectors, "scan")
    assert found(with_milvus, "query", limit=1) == ["best"]
    assert [set(row) for row in copies(with_milvus)] == [{"id", "space", "shelf", "embedding"}] * 41


def test_a_purge_by_a_process_that_knows_no_milvus_reaches_it(with_milvus, make_engine, monkeypatch):
    monkeypatch.delenv("KUBELORE_MILVUS_URI")
    with make_engine().database.write() as conn:
        conn.exec_driver_sql("DELETE FROM entities WHERE seq = (SELECT min(seq) FROM entities)")
    assert "best" not in found(with_milvus, "query")
    with_milvus.runtime.index.flush()
    assert len(copies(with_milvus)) == 40 and scalar(with_milvus, "SELECT count(*) FROM vector_outbox") == 0


def test_a_rescan_replaces_the_copy_of_a_redacted_text_in_milvus(with_milvus):
    before = {row["id"] for row in copies(with_milvus)}
    hooks(with_milvus, masking("best"))
    assert rescan(with_milvus).complete
    after = {row["id"] for row in copies(with_milvus)}
    assert before - after == {min(before)} and len(after) == 41


def test_a_rescan_is_incomplete_until_milvus_has_dropped_the_old_vectors(with_milvus, monkeypatch):
    def away(*_):
        raise Unavailable("Milvus is unavailable")

    old = min(row["id"] for row in copies(with_milvus))
    hooks(with_milvus, masking("best"))
    with monkeypatch.context() as outage:
        outage.setattr(with_milvus.runtime.index.milvus._milvus, "apply", away)
        for outdated_only in (False, True):
            done = rescan(with_milvus, outdated_only=outdated_only)
            assert not done.complete and "Milvus could not be reached" in done.reasons[0]
    assert rescan(with_milvus, outdated_only=True).complete
    assert old not in {row["id"] for row in copies(with_milvus)}


def test_a_foreign_hit_from_milvus_never_comes_back(with_milvus):
    with_milvus.create_namespace("team-b")
    write(with_milvus, "foreign", namespace_id="team-b")
    with_milvus.runtime.index.flush()
    with_milvus.runtime.index.milvus._milvus.apply(
        [Copy(scalar(with_milvus, "SELECT max(id) FROM vectors"), 1, 0, [1, 0])], []
    )
    assert len(set(found(with_milvus, "query")) & {"best", *TEXTS}) == 10


def test_while_milvus_is_away_sql_answers_and_the_outbox_waits(with_milvus, monkeypatch):
    def away(*_):
        raise Unavailable("Milvus is unavailable")

    with monkeypatch.context() as outage:
        for method in ("search", "apply"):
            outage.setattr(with_milvus.runtime.index.milvus._milvus, method, away)
        write(with_milvus, "meanwhile")
        assert not with_milvus.runtime.index.flush()
        assert found(with_milvus, "query", limit=1) == ["best"]
    assert with_milvus.runtime.index.flush() and len(copies(with_milvus)) == 42


def test_milvus_can_be_rebuilt_and_detached(with_milvus, database_url):
    def command(name):
        assert CliRunner().invoke(app, ["milvus", name], env={"KUBELORE_DATABASE_URL": database_url}).exit_code == 0

    with_milvus.runtime.index.milvus._milvus.clear()
    assert found(with_milvus, "query", limit=1) == ["best"]
    command("rebuild")
    assert len(copies(with_milvus)) == 41
    command("detach")
    write(with_milvus, "later")
    assert (copies(with_milvus), scalar(with_milvus, "SELECT count(*) FROM vector_outbox")) == ([], 0)
