"""Schemathesis against the served OpenAPI document: no 5xx or traceback, and every reply is as the document says."""

import json
import logging
import subprocess
import sys

import pytest
from tests.support.agent_runs import recovered_run
from tests.support.driving import call, write

from kubelore.api.holds import PLACE_HOLD
from kubelore.api.retention import RUN_RETENTION
from kubelore.api.trajectories import ENQUEUE_TRAJECTORY

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
POLICY = {"rules": [{"name": "stale", "entityType": "guideline", "maxAgeDays": 90, "action": "flag"}]}
# The coverage phase varies one field of a body at a time, so the others must be ones that the handler takes.
EXAMPLES = {"namespace_id": "team-a", "query": "refund", "trajectory": recovered_run(), "spec": POLICY}
# A hold or a deletion in team-a would turn the later requests away.
ELSEWHERE = {
    "place_hold": "team-a.held",
    "lift_hold": "team-a.held",
    "import_entities": "team-a.imported",
    "delete_namespace": "team-a.deleted",
}


@pytest.fixture
def database_url(request, database):
    return request.getfixturevalue(f"{database}_url")


def with_examples(document):
    for operation in (each for methods in document["paths"].values() for each in methods.values()):
        if body := operation.get("requestBody"):
            fields = body["content"]["application/json"]["schema"]["properties"]
            for name in fields.keys() & EXAMPLES.keys():
                fields[name]["examples"] = [EXAMPLES[name]]
    return document


def real_ids(engine):
    """Schemathesis's settings. Real ids take requests past the 404, into the handlers and the database."""
    for namespace in set(ELSEWHERE.values()):
        engine.create_namespace(namespace)
    known = {
        "namespace_id": "team-a",
        "entity_id": write(engine, "Give a reason for a refund."),
        "job_id": call(engine, ENQUEUE_TRAJECTORY, trajectory=recovered_run()).job_id,
        "run_id": call(engine, RUN_RETENTION, spec=POLICY, dry_run=False).run_id,
        "hold_id": call(engine, PLACE_HOLD, namespace_id=ELSEWHERE["lift_hold"], reason="Case 7").id,
    }
    lines = ["[parameters]", *(f'"path.{name}" = "{value}"' for name, value in known.items())]
    for name, namespace in ELSEWHERE.items():
        parameters = f'"path.namespace_id" = "{namespace}", "path.hold_id" = "{known["hold_id"]}"'
        lines += ["[[operations]]", f'include-operation-id = "{name}"', f"parameters = {{ {parameters} }}"]
    return "\n".join(lines)


@pytest.mark.optional
@pytest.mark.parametrize("phase", ["coverage", "fuzzing"])
@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def test_generated_requests_get_documented_replies(database, phase, engine, url, http, tmp_path, caplog):
    caplog.set_level(logging.INFO, "kubelore")
    # The first model call imports litellm, which on a busy machine would be taken for a hang.
    engine.open("team-a").complete([{"role": "user", "content": "Hello"}], model="default", purpose="test")
    (tmp_path / "schemathesis.toml").write_text(real_ids(engine))
    (tmp_path / "openapi.json").write_text(json.dumps(with_examples(http.get("/openapi.json").json())))
    options = f"--url {url} --checks {CHECKS} --phases {phase} --max-examples 15 --seed 1 --request-timeout 30"
    command = [sys.executable, "-m", "schemathesis.cli", "run", "openapi.json", *options.split()]
    done = subprocess.run([*command, "--suppress-health-check", "all"], cwd=tmp_path, capture_output=True, text=True)
    print(done.stdout[-1500:])
    assert done.returncode == 0, done.stdout + done.stderr
    assert not [record.getMessage() for record in caplog.records if record.exc_info or record.exc_text]
    answered = {record.route.rpartition("/")[2] for record in caplog.records if vars(record).get("status") == 200}
    assert phase != "coverage" or {"recall", "trajectories", "entities", "previews", "import"} <= answered
