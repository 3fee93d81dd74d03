import json
import re

import pytest
from pydantic.alias_generators import to_camel, to_pascal
from tests.support.spans import FAILURE, TASK, call, conversation, result

from kubelore.errors import InvalidInput, TooLarge
from kubelore.trajectories.failures import reports_failure
from kubelore.trajectories.reading import FORMATS, read_document, warnings
from kubelore.trajectories.steps import steps

USER = {"role": "user", "content": TASK}
ARGUMENTS = {"method": "card"}
FUNCTION = {"name": "refund", "arguments": json.dumps(ARGUMENTS)}
LANGCHAIN = [
    ("human", {"content": TASK}),
    (
        "ai",
        {
            "content": [{"type": "tool_use", "id": "c1", "name": "refund", "input": ARGUMENTS}],
            "tool_calls": [{"id": "c1", "name": "refund", "args": ARGUMENTS}],
            "additional_kwargs": {"tool_calls": [{"id": "c1", "function": FUNCTION}]},
        },
    ),
    ("tool", {"content": "declined", "tool_call_id": "c1", "status": "error"}),
]
CLASSES = {"human": "HumanMessage", "ai": "AIMessageChunk", "tool": "ToolMessage"}
DECLINED = {
    "tau2": {
        "messages": [
            USER,
            {"role": "assistant", "tool_calls": [{"id": "c1", "name": "refund", "arguments": ARGUMENTS}]},
            {"role": "tool", "id": "c1", "content": "declined", "error": True},
        ]
    },
    "tau2, results in one message": [
        USER,
        {"role": "assistant", "tool_calls": [{"id": "c1", "name": "refund", "arguments": ARGUMENTS}]},
        {"role": "tool", "tool_messages": [{"role": "tool", "id": "c1", "content": "declined", "error": True}]},
    ],
    "columns of JSON text": {
        "trace_id": 7,
        "messages": json.dumps(
            [
                USER,
                {"role": "assistant", "tool_calls": json.dumps([{"id": "c1", "function": FUNCTION}])},
                {"role": "tool", "tool_call_id": "c1", "content": "declined", "is_error": True},
            ]
        ),
    },
    "typed output, under trajectory": {
        "trajectory": [
            USER,
            {"role": "assistant", "content": [{"type": "tool-call", "toolName": "refund", "input": ARGUMENTS}]},
            {
                "role": "tool",
                "content": [{"type": "tool-result", "output": {"type": "error-text", "value": "declined"}}],
            },
        ]
    },
    "function role": [
        USER,
        {"role": "assistant", "content": None, "function_call": FUNCTION, "tool_calls": None},
        {"role": "function", "name": "refund", "content": "declined", "is_error": True},
    ],
    "anthropic": {
        "messages": [
            USER,
            {
                "role": "assistant",
                "content": [
                    {"type": "thinking", "thinking": "hm", "signature": "SIGNED"},
                    {"type": "tool_use", "id": "c1", "name": "refund", "input": ARGUMENTS},
                ],
            },
            {
                "role": "user",
                "content": [
                    {
                        "type": "tool_result",
                        "tool_use_id": "c1",
                        "is_error": True,
                        "content": [{"type": "text", "text": "declined"}, {"type": "image", "source": {"data": "PIX"}}],
                    }
                ],
            },
        ]
    },
    "evolve": [
        USER,
        {"role": "assistant", "content": [{"type": "function_call", "id": "c1", "function": FUNCTION}]},
        {
            "role": "user",
            "content": [{"type": "function_response", "id": "c1", "content": "declined", "is_error": True}],
        },
    ],
    "responses": {
        "input": TASK,
        "output": [
            {"type": "reasoning", "encrypted_content": "SIGNED"},
            {"type": "function_call", "id": "fc_1", "call_id": "c1", **FUNCTION},
            {"type": "function_call_output", "call_id": "c1", "output": "declined", "status": "failed"},
        ],
    },
    "responses with MCP": [USER, {"type": "mcp_call", "id": "c1", **FUNCTION, "error": "declined"}],
    "langchain flat": {"messages": [{"type": kind, **fields} for kind, fields in LANGCHAIN]},
    "langchain stored": [{"type": kind, "data": fields} for kind, fields in LANGCHAIN],
    "langgraph snapshot": {
        "values": {
            "messages": [
                {"lc": 1, "type": "constructor", "id": ["langchain", CLASSES[kind]], "kwargs": fields}
                for kind, fields in LANGCHAIN
            ]
        }
    },
    "atif": {
        "schema_version": "ATIF-v1.6",
        "steps": [
            {"step_id": 1, "source": "user", "message": [{"type": "text", "text": TASK}]},
            {
                "step_id": 2,
                "source": "agent",
                "message": "",
                "tool_calls": [{"tool_call_id": "c1", "function_name": "refund", "arguments": ARGUMENTS}],
                "observation": {"results": [{"content": "declined", "extra": {"is_error": True}}]},
            },
        ],
    },
}


def one(document, format=None):
    (trajectory,) = read_document(document, format)
    return trajectory


@pytest.mark.parametrize("name", DECLINED)
def test_each_format_gives_the_task_and_the_call_with_its_marked_result(name):
    run = one(DECLINED[name])
    (step,) = steps(run.messages)
    assert (run.task, step.call.function.name, json.loads(step.call.function.arguments)) == (TASK, "refund", ARGUMENTS)
    assert (step.result.content, step.result.name, step.result.is_error) == ("declined", "refund", True)
    assert "SIGNED" not in run.model_dump_json()


def test_the_canonical_fields_are_kept_and_unknown_keys_ignored():
    stated = {
        "trace_id": "t-1",
        "subject_id": "s-1",
        "tools": [{"type": "function"}],
        "outcome": {"success": False, "detail": "late"},
        "recall_ids": ["r-1"],
        "batch": {"source": "chat", "conversation_id": "c", "batch_id": "2", "revision": "1", "scope": ""},
        "metadata": {"team": "a"},
        "created_at": "2025-03-01T00:00:00Z",
        "context_messages": [USER],
    }
    run = one({"messages": conversation()[1:], "temperature": float("nan"), **stated})
    assert stated.items() <= run.model_dump(mode="json", exclude_none=True).items()


@pytest.mark.parametrize("name", ["atif", "responses", "anthropic"])
def test_a_subject_counts_in_any_format_and_spelling(name):
    assert one({**DECLINED[name], "subjectId": "s-1"}).subject_id == "s-1"


def test_a_batch_takes_numbers_for_ids_and_null_for_absent():
    given = {"source": "chat", "conversation_id": 7, "batch_id": 1, "revision": None, "scope": None}
    batch = one({"messages": [USER], "batch": given}).batch
    assert (batch.conversation_id, batch.batch_id, batch.revision, batch.scope) == ("7", "1", "1", "")


def test_a_result_answers_the_latest_open_call_with_its_id():
    messages = [call("c", "first"), call("c", "second"), result("c", "2"), result("c", "1"), result("c", "stray")]
    run = one([USER, *messages, call("d", "third")])
    answers = [(step.call.function.name, step.result and step.result.content) for step in steps(run.messages)]
    assert answers == [("first", "1"), ("second", "2"), ("third", None)]
    assert [message.name for message in run.messages[3:6]] == ["second", "first", None]


def test_a_simulated_users_own_calls_are_no_steps_of_the_agent():
    run = one([USER, {**call("c", "toggle_wifi"), "role": "user"}, result("c", FAILURE)])
    assert run.messages[1].tool_calls and steps(run.messages) == []


def test_swe_agent_skips_the_demonstration_and_does_not_take_submitted_for_success():
    document = {
        "history": [
            {"role": "user", "content": "A demo", "is_demo": True},
            USER,
            {"role": "assistant", "content": "x"},
        ],
        "trajectory": [{"thought": "Look.", "action": "open a.py\n", "observation": "1: pass"}],
        "info": {"exit_status": "submitted"},
    }
    run = one(document)
    assert (run.task, run.outcome, len(run.messages)) == (TASK, None, 3)
    assert steps(run.messages)[0].call.function.name == "open"
    assert one({**document, "info": {"exit_status": "exit_cost"}}).outcome.success is False


def test_mini_swe_agents_exit_is_an_outcome_and_no_message():
    run = one([USER, {"role": "exit", "content": "", "extra": {"exit_status": "LimitsExceeded"}}])
    assert (len(run.messages), run.outcome.success) == (1, False)


def test_atifs_copied_steps_are_only_context():
    first, second = DECLINED["atif"]["steps"]
    run = one({"schema_version": "ATIF-v1.7", "steps": [{**first, "is_copied_context": True}, second]})
    assert (run.task, [message.role for message in run.messages]) == (TASK, ["assistant", "tool"])


def test_atifs_embedded_sub_agents_are_said_to_be_unread_and_can_be_read_on_their_own():
    document = {**DECLINED["atif"], "subagent_trajectories": [DECLINED["atif"]] * 2}
    (warning,) = warnings(one(document))
    assert "subagent_trajectories" in warning
    assert [warnings(run) for run in read_document(document["subagent_trajectories"])] == [[], []]


def test_the_task_leaves_out_a_demonstration():
    text = f"An example.\n----- NEW TASK DESCRIPTION -----\n{TASK}\n----- END OF NEW TASK DESCRIPTION -----\nBe brief."
    assert one([{"role": "user", "content": text}]).task == TASK


@pytest.mark.parametrize("document", [{}, [], {"turns": [USER]}, [{"speaker": "me"}], "text", 5, None, [[]]])
def test_an_unknown_shape_is_refused_and_never_read_as_an_empty_run(document):
    with pytest.raises(InvalidInput) as refusal:
        read_document(document)
    assert all(name in str(refusal.value) for name in FORMATS) or "no message" in str(refusal.value)


@pytest.mark.parametrize(
    ("document", "field"),
    [
        ({"messages": [USER, {"role": "narrator", "content": "private"}]}, "messages[1].role"),
        ({"messages": [USER, "private"]}, "messages[1]"),
        ({"messages": [{"role": "user", "text": "private"}]}, "messages[0]"),
        ({"messages": [{"role": "assistant", "tool_calls": [{"id": "private"}]}]}, "messages[0].tool_calls[0]"),
        ({"traj": [USER], "reward": "private"}, "reward"),
        ({"messages": [USER], "outcome": {"success": "private"}}, "outcome.success"),
    ],
)
def test_an_error_names_the_field_and_quotes_nothing(document, field):
    with pytest.raises(InvalidInput) as refusal:
        read_document(document)
    assert refusal.value.field == field and "private" not in str(refusal.value)


def test_a_named_format_overrides_recognition():
    with pytest.raises(InvalidInput, match="steps: this field is required"):
        one([USER], "atif")
    with pytest.raises(InvalidInput, match="must be one of"):
        one([USER], "csv")
    assert one({"steps": [{"source": "user", "message": TASK}]}, "atif").task == TASK


def test_the_limits_are_named():
    assert len(one([USER] * 10_000).messages) == 10_000
    with pytest.raises(TooLarge, match="10,000 messages"):
        one([USER] * 10_001)
    with pytest.raises(TooLarge, match="16 MiB"):
        one([{"role": "user", "content": "x" * 2**24}])
    with pytest.raises(InvalidInput, match="64 deep"):
        one({"messages": [USER], "extra": json.loads("[" * 64 + "]" * 64)})


@pytest.mark.parametrize(
    "output",
    [
        *("404 Client Error: Not Found", "HTTP/1.1 503 Service Unavailable", "502 Bad Gateway", '{"status": 429}'),
        *("Error: no seats", " ERROR - timeout", "Error executing tool read", "[error] denied", "KeyError: 'id'"),
        *("Traceback (most recent call last):", "<tool_use_error>No</tool_use_error>", "Exit code 2\nno such file"),
        *('{"error": "no"}', '{"error": {"code": 4}}', '{"success": false}', '{"output": "Error: no"}'),
        *("<returncode>1</returncode>\n<output>\nfailed\n</output>", "An error occurred while running the tool."),
    ],
)
def test_failures_are_recognised(output):
    assert reports_failure(output)


@pytest.mark.parametrize(
    "output",
    [
        *(
            "",
            "No errors found",
            "Errors: 0",
            "Error rate: 0.2%",
            "Error-free run",
            "error.log\nmain.py",
            "error: none",
        ),
        *("404 rows", "HTTP/1.1 200 OK", '{"status": 200}'),
        *('{"error": null, "rows": 3}', '{"error": 0.02}', '{"errors": []}', '{"id": 7, "status": "failed"}'),
        *(
            "<returncode>0</returncode>\n<output>Error: in a log</output>",
            "<returncode>1</returncode>\n<output>\n</output>",
        ),
    ],
)
def test_talk_of_errors_is_no_failure(output):
    assert not reports_failure(output)


def test_an_explicit_mark_outranks_the_wording():
    assert one([call("c", "read"), {**result("c", "Error: in a log"), "is_error": False}]).messages[1].is_error is False


def test_responses_calls_of_one_turn_are_one_message_and_steering_items_are_skipped():
    calls = [{"type": "function_call", "call_id": name, **FUNCTION} for name in "ab"]
    run = one({"input": [USER, {"type": "current_time_reminder"}, {"role": "assistant", "content": "On it."}, *calls]})
    assert [(m.content, len(m.tool_calls or ())) for m in run.messages] == [(TASK, 0), ("On it.", 2)]


def test_a_logged_request_and_its_response_are_one_run():
    run = one({"request": {"messages": [USER]}, "response": {"choices": [{"message": call("c", "refund")}]}})
    assert [step.call.function.name for step in steps(run.messages)] == ["refund"]


def test_the_letter_case_of_roles_and_types_does_not_matter():
    assert one([{"role": "User ", "content": [{"type": "TEXT", "text": TASK}]}]) == one([USER])


def test_a_runs_labels_survive_a_data_frame():
    assert one({"traj": [USER], "task_id": 7.0, "trial": float("nan")}).metadata == {"task_id": 7}


def test_a_reward_that_is_no_number_is_not_taken_for_an_outcome():
    with pytest.raises(InvalidInput, match="finite"):
        one({"traj": [USER], "reward": float("nan")})


@pytest.mark.parametrize("name", ["anthropic", "evolve", "responses", "typed output, under trajectory"])
@pytest.mark.parametrize("respell", [str.upper, to_camel, to_pascal, lambda word: word.replace("_", "-") + " "])
def test_a_type_is_known_whatever_its_case_and_separators(name, respell):
    text = re.sub(r'(?<="type": ")\w+(?=")', lambda word: respell(word[0]), json.dumps(DECLINED[name]))
    assert one(json.loads(text)) == one(DECLINED[name])


@pytest.mark.parametrize(
    ("part", "meant"),
    [
        ({"type": "tool_ues", "name": "refund", "input": {}}, ["tool_use"]),
        ({"type": "txt", "text": "Hello."}, ["text"]),
        ({"Type": "text", "Text": "Hello."}, ["text"]),
        ({"type": "search_hit", "title": "Hello."}, []),
    ],
)
def test_an_unknown_part_is_kept_as_json_and_pointed_out_if_it_seems_misspelt(part, meant):
    run = one([USER, {"role": "assistant", "content": [part]}])
    assert json.loads(run.messages[1].content) == part
    assert re.findall(r'"type": "(\w+)"', " ".join(warnings(run))) == meant
