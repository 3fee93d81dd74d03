"""The copies of SQLite's vectors that a process keeps in memory."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from tests.support.driving import call, statements, write
from tests.support.searching import embed_with, found, learn, write_all

from kubelore.api.erasure import ERASE
from kubelore.api.filters import conditions
from kubelore.api.namespaces import DELETE_NAMESPACE
from kubelore.llm.embeddings import unit_rows
from kubelore.store.search import matrices, spaces, vectors
from kubelore.store.search.scope import Scope

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
PLACES = {"query": (1, 0), "best": (1, 0)}
TEXTS = [f"text{number}" for number in range(40)]


@pytest.fixture
def make_process(make_engine, monkeypatch):
    monkeypatch.setattr(matrices, "BLOCK", 4)

    def make():
        embed_with(engine := make_engine(), PLACES)
        return engine

    return make


@pytest.fixture
def engine(make_process):
    return make_process()


def warm(engine, **fields):
    first, second, third = (found(engine, "query", **fields) for _ in range(3))
    assert first == second == third
    return third


def held(engine):
    return engine.runtime.index.matrices.size


def test_a_single_recall_keeps_nothing_and_later_ones_read_no_old_vector(engine):
    write_all(engine, TEXTS)
    found(engine, "query")
    assert held(engine) == 0
    found(engine, "query")
    with statements(engine) as seen:
        found(engine, "query")
    assert [values[-1] for sql, values in seen if "id > ?" in sql] == [len(TEXTS)]


def test_the_writes_and_purges_of_another_process_show_at_once(engine, make_process):
    other = make_process()
    write_all(other, TEXTS[:-1])
    before = warm(engine)
    write(other, "best")
    assert warm(engine) == ["best", *before[:-1]]
    with other.database.write() as conn:
        conn.exec_driver_sql("DELETE FROM vectors WHERE id = (SELECT max(id) FROM vectors)")
    assert found(engine, "query") == before
    call(other, DELETE_NAMESPACE)
    other.create_namespace("team-a")
    write(other, "anew")
    assert found(engine, "query") == ["anew"]


def test_deleting_a_namespace_frees_its_memory(engine):
    write_all(engine, TEXTS)
    assert warm(engine) and held(engine)
    call(engine, DELETE_NAMESPACE)
    assert held(engine) == 0


def test_an_erasure_empties_the_memory_of_its_own_process_at_once_and_of_another_at_its_next_search(
    engine, make_process
):
    other = make_process()
    write_all(engine, TEXTS, subject_id="s-1")
    assert warm(engine, subject_id="s-1") == warm(other, subject_id="s-1")
    assert held(engine) and held(other)
    call(engine, ERASE, subject_id="s-1", dry_run=False)
    assert held(engine) == 0
    assert found(other, "query") == [] and held(other) == 0


def test_a_backup_that_is_restored_under_a_process_is_read_anew(engine, make_process):
    write(engine, "first")
    with closing(sqlite3.connect(engine.database.url.database)) as file, closing(sqlite3.connect(":memory:")) as backup:
        file.backup(backup)
        write_all(engine, TEXTS)
        warm(engine)
        backup.backup(file)
    write_all(make_process(), ["best", *reversed(TEXTS)])
    assert found(engine, "query") == found(make_process(), "query")


def test_namespaces_share_a_bound_and_what_exceeds_it_is_still_searched(engine):
    engine.create_namespace("team-b")
    write_all(engine, TEXTS)
    write_all(engine, [*TEXTS, "best"], namespace_id="team-b")
    expected = warm(engine)
    engine.runtime.index.matrices.most_bytes = most = held(engine) // 2
    engine.runtime.index.matrices.clear()
    for _ in range(2):
        assert warm(engine) == expected
        assert warm(engine, namespace_id="team-b") == ["best", *expected[:-1]]
        assert held(engine) == most


def test_copies_of_deleted_vectors_do_not_pile_up(engine):
    sizes = []
    for round in range(6):
        with engine.database.write() as conn:
            conn.exec_driver_sql("DELETE FROM entities")
        write_all(engine, [f"{text}-{round}" for text in TEXTS])
        warm(engine)
        sizes.append(held(engine))
    assert len(set(sizes)) == 1


def test_threads_that_fill_a_shelf_together_keep_each_vector_once(engine):
    write_all(engine, TEXTS)
    expected, size = warm(engine), held(engine)
    engine.runtime.index.matrices.clear()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(warm, [engine] * 4)) == [expected] * 4
    assert held(engine) == size


@pytest.mark.parametrize("most_checked", [10, 10**6])
def test_a_matrix_gives_what_a_scan_gives(engine, monkeypatch, most_checked):
    monkeypatch.setattr(matrices, "_MOST_CHECKED", most_checked)
    embedder = embed_with(engine, dimension=8)
    for team, count in (("a", 150), ("b", 20), ("c", 2)):
        write_all(engine, [f"{team}{number}" for number in range(count)], metadata={"team": team})
    for number in range(20):
        learn(engine, f"lesson{number % 9}", task=f"task{number % 2}", trace_id=f"t{number}")
    with engine.database.read() as conn:
        space = spaces.of_namespace(conn, "team-a")[0]._replace(unrelated=0.1)
        for filters in ({}, *({"metadata.team": team} for team in "abcd")):
            for texts_only in (False, True):
                scope = Scope("team-a", (None,), tuple(conditions(filters)), texts_only=texts_only)
                for query in embedder.embed(["task0", "b3", "other"]):
                    asked = (conn, space, scope, 0, query, 3)
                    assert engine.runtime.index.matrices.nearest(*asked) == vectors.scan(*asked)


@pytest.mark.parametrize("dimension", [2, 384])
def test_vectors_that_their_copies_cannot_tell_apart_are_ranked_exactly(engine, dimension):
    random = np.random.default_rng(0)
    rows = unit_rows(random.normal(size=dimension) + random.normal(scale=0.003, size=(201, dimension)), 201)
    embed_with(engine, dimension=dimension)
    write_all(engine, [f"text{number}" for number in range(200)])
    with engine.database.write() as conn:
        placed = [(row.tobytes(), id) for id, row in enumerate(rows[1:], 1)]
        assert conn.exec_driver_sql("UPDATE vectors SET embedding = ? WHERE id = ?", placed).rowcount == 200
        for query in (rows[0], -rows[0], *unit_rows(random.normal(size=(20, dimension)), 20)):
            asked = (conn, spaces.of_namespace(conn, "team-a")[0], Scope("team-a", (None,)), 0, query, 3)
            assert engine.runtime.index.matrices.nearest(*asked) == vectors.scan(*asked)


def test_no_statement_of_a_recall_walks_the_namespace(engine):
    write_all(engine, TEXTS)
    warm(engine)
    with statements(engine) as seen:
        found(engine, "text1 text2", type="guideline", subject_id="s-1")
    with engine.database.read() as conn:
        reads = [(sql, values) for sql, values in seen if sql.startswith("SELECT")]
        steps = [row[3] for sql, values in reads for row in conn.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", values)]
    ways = {step.partition(" USING ")[2] for step in steps if step.split()[1:2] == ["entities"]}
    assert ways == {"INTEGER PRIMARY KEY (rowid=?)", "INDEX entities_standing_idx (namespace=?)"}
