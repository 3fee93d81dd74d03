import pytest
from tests.support.driving import write
from tests.support.searching import embed_with, found

from kubelore.api.recall import Recall
from kubelore.errors import InvalidInput

ODD_KEY = "a\"b.c'$[0]"
VALUES = {"int": 1, "text": "1", "true": True, "float": 2.5, "list": ["x", 1], "word": "Zed", "object": {"x": 1}}


def test_filters_compare_by_type_and_agree_on_both_databases(engine):
    embed_with(engine)
    ids = {name: write(engine, name, metadata={"v": value}) for name, value in VALUES.items()}
    write(
        engine, "old", type="fact", metadata={ODD_KEY: "y", "source_task_id": "t1"}, created_at="2020-06-01T00:00:00Z"
    )
    expectations = [
        ({"metadata.v": 1}, {"int", "list"}),
        ({"metadata.v": 1.0}, {"int", "list"}),
        ({"metadata": {"v": "1"}}, {"text"}),
        ({"metadata.v": True}, {"true"}),
        ({"metadata.v": False}, set()),
        ({"metadata.v": ["x", 2.5]}, {"list", "float"}),
        ({"metadata.v": {"gt": 1, "lte": 2.5}}, {"float"}),
        ({"metadata.v": {"lt": "a"}}, {"text", "word"}),
        ({"metadata.v": {"not_in": [1, "1", True]}}, {"float", "word", "object", "old"}),
        ({"metadata.v": {"exists": False}}, {"old"}),
        ({"metadata.v": {"exists": True}}, set(VALUES)),
        ({f"metadata.{ODD_KEY}": "y"}, {"old"}),
        ({"created_at": {"lt": "2020-06-01T01:30:00+01:00"}}, {"old"}),
        ({"created_at": {"lt": "2020-06-01T00:30:00+01:00"}}, set()),
        ({"created_at": {"gte": "2021-01-01"}}, set(VALUES)),
        ({"id": [ids["int"], ids["word"]], "type": "guideline"}, {"int", "word"}),
        ({"trace_id": "t1"}, {"old"}),
        ({"trace_id": {"ne": "t1"}}, set(VALUES)),
    ]
    assert [(filters, set(found(engine, "query", filters=filters))) for filters, _ in expectations] == expectations
    assert found(engine, "query", type="fact", filters={"type": "guideline"}) == []


def test_filters_of_one_form_share_their_statements_which_keep_no_value(engine):
    embed_with(engine)
    for name in ("Lindqvist", "Okafor"):
        write(engine, f"About {name}.", metadata={"customer": name})
    assert found(engine, "query", filters={"metadata.customer": "Lindqvist"}) == ["About Lindqvist."]
    compiled = engine.database.pool.engine._compiled_cache
    before = len(compiled)
    assert found(engine, "query", filters={"metadata.customer": "Okafor"}) == ["About Okafor."]
    assert len(compiled) == before
    assert "Lindqvist" not in str([bound.value for each in compiled.values() for bound in each.binds.values()])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"filters": {"category": "x"}}, 'unknown filter "category"'),
        ({"filters": {"subject_id": "s-1"}}, 'unknown filter "subject_id"'),
        ({"filters": {"metadata": {}}}, 'unknown filter "metadata"'),
        ({"filters": {"metadata.k": None}}, "must not be null"),
        ({"filters": {"metadata.k": [None]}}, "compares only"),
        ({"filters": {"metadata.k": []}}, "one or more"),
        ({"filters": {"metadata.k": {}}}, "takes a value"),
        ({"filters": {"metadata.k": {"like": "x"}}}, "takes a value"),
        ({"filters": {"metadata.k": 10**30}}, "64-bit"),
        ({"filters": {"metadata.k": list(range(1001))}}, "limited to"),
        ({"filters": {"type": {"gt": "a"}}}, "does not take"),
        ({"filters": {"id": ""}}, "not blank"),
        ({"filters": {"created_at": {"gt": "03/04/2026"}}}, "ISO 8601"),
        ({"filters": None}, "filters"),
        ({"type": None}, "must not be null"),
        ({"subject_id": None}, "must not be null"),
        ({"subject_id": ""}, "subject_id"),
        ({"query": " "}, "must not be blank"),
        ({"min_score": 1.5}, "min_score"),
    ],
)
def test_what_is_not_understood_is_refused(fields, cause):
    with pytest.raises(InvalidInput, match=cause):
        Recall.parse({"namespace_id": "team-a", "query": "q", **fields})
