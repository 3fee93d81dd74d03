"""What every way of finding vectors must do: a scan, a cached matrix, a pgvector index, and Milvus."""

import numpy as np
import pytest
from tests.support.driving import call, write
from tests.support.searching import embed_with, found, learn, recall, scalar, write_all

from kubelore.api.entities import DELETE_ENTITY, RESTORE_ENTITY
from kubelore.store.search import hnsw, matrices

postgres = pytest.mark.postgres
pytestmark = pytest.mark.parametrize(
    ("database_url", "way"),
    [
        ("sqlite", "scan"),
        ("sqlite", "matrix"),
        pytest.param("postgres", "scan", marks=postgres),
        pytest.param("postgres", "hnsw", marks=postgres),
        pytest.param("postgres", "milvus", marks=postgres),
        ("sqlite", "milvus"),
    ],
    indirect=["database_url"],
)


@pytest.fixture
def engine(way, request, make_engine, monkeypatch):
    if way == "milvus":
        request.getfixturevalue("milvus_uri")
    monkeypatch.setattr(hnsw, "LARGE_SHELF", 2 if way == "hnsw" else 10**6)
    monkeypatch.setattr(matrices, "BLOCK", 2 if way == "matrix" else 10**6)
    return make_engine()


@pytest.fixture
def settle(engine, way):
    def tend():
        engine.runtime.index.build()
        assert engine.runtime.index.flush()
        if way == "matrix":
            for _ in range(2):
                found(engine, "query")
            assert engine.runtime.index.matrices.size
        if way == "hnsw":
            assert scalar(engine, "SELECT count(*) FROM pg_indexes WHERE starts_with(indexname, 'vectors_hnsw')")

    return tend


def exact(embedder, texts, query, limit=10):
    cosines = embedder.embed(texts) @ embedder.embed([query])[0]
    return [texts[at] for at in np.argsort(-cosines)[:limit]]


def test_a_score_is_the_cosine_and_higher_is_better(engine, settle):
    embed_with(engine, {"east": (1, 0), "between": (0.6, 0.8), "north": (0, 1), "query": (1, 0)})
    write_all(engine, ["north", "east", "between"])
    settle()
    scored = [(entity.content, entity.score) for entity in recall(engine, "query", min_score=0.5).entities]
    assert scored == [("east", 1.0), ("between", 0.6)]
    assert found(engine, "query", min_score=0.6) == ["east", "between"]
    assert found(engine, "query") == ["east", "between", "north"]


@pytest.mark.parametrize("crowd", [200, pytest.param(5000, marks=pytest.mark.optional)])
def test_a_crowded_namespace_does_not_starve_a_small_one(engine, settle, crowd):
    near = {f"near{number}": (1, number / 1e5) for number in range(crowd)}
    far = {f"far{number}": (-1, number / 10) for number in range(12)}
    embedder = embed_with(engine, {**near, **far, "query": (1, 0)})
    engine.create_namespace("team-b")
    write_all(engine, near, namespace_id="team-b")
    write_all(engine, far)
    settle()
    assert found(engine, "query") == exact(embedder, list(far), "query")


def test_filters_give_the_rows_of_an_exact_scan(engine, settle, monkeypatch):
    embedder = embed_with(engine, dimension=8)
    common, rare = [f"common{number}" for number in range(300)], [f"rare{number}" for number in range(3)]
    write_all(engine, common[:150], metadata={"half": True})
    write_all(engine, common[150:])
    write_all(engine, rare, type="fact")
    settle()
    assert found(engine, "query") == exact(embedder, common + rare, "query")
    assert found(engine, "query", filters={"metadata.half": True}) == exact(embedder, common[:150], "query")
    assert found(engine, "query", type="fact") == exact(embedder, rare, "query")


def test_writes_deletes_and_restores_show_at_once(engine, settle):
    embed_with(engine, {"query": (1, 0), "best": (1, 0), "good": (1, 0.001)})
    write_all(engine, [f"other{number}" for number in range(30)])
    good = write(engine, "good")
    settle()
    write(engine, "best")
    assert found(engine, "query", limit=2) == ["best", "good"]
    call(engine, DELETE_ENTITY, entity_id=good)
    assert "good" not in found(engine, "query", limit=2)
    call(engine, RESTORE_ENTITY, entity_id=good)
    assert found(engine, "query", limit=2) == ["best", "good"]


def test_a_subject_sees_their_own_entities_and_the_shared_ones(engine, settle):
    embed_with(engine)
    write_all(engine, ["region a", "region b"])
    write(engine, "region eu", subject_id="s-1")
    write(engine, "region us", subject_id="s-10")
    settle()
    assert set(found(engine, "region")) == {"region a", "region b"}
    assert set(found(engine, "region", subject_id="s-1")) == {"region a", "region b", "region eu"}


def test_many_tasks_of_a_few_entities_do_not_crowd_out_the_rest(engine, settle):
    tasks = {f"task{number}": (1, number / 1000) for number in range(16)}
    others = {f"other{number}": (number / 20, 1) for number in range(10)}
    embed_with(engine, {**tasks, **others, "query": (1, 0)})
    for task in tasks:
        learn(engine, "popular", task=task, trace_id=task)
    write_all(engine, others)
    settle()
    assert found(engine, "query", limit=3) == ["popular", "other9", "other8"]


def test_a_text_outranks_slightly_nearer_tasks_that_would_fill_the_candidates(engine, settle):
    tasks = {f"task{number}": (1, number / 1000) for number in range(10)}
    lessons = {f"lesson{number}": (0, 1) for number in range(10)}
    embed_with(engine, {**tasks, **lessons, "near": (1, 0.2), "query": (1, 0)})
    for lesson, task in zip(lessons, tasks, strict=True):
        learn(engine, lesson, task=task, trace_id=task)
    write(engine, "near")
    settle()
    assert found(engine, "query", limit=1) == ["near"]
