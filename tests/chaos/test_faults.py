"""Clients work while the last release is upgraded, and then while things break.

KUBELORE_TEST_FAULTS and KUBELORE_TEST_SEED set the faults' number and order.
"""

import json
import os
import re
import string
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import pytest
from tests.chaos.faults import Faults
from tests.chaos.governing import SWEEPING, Platform, expired
from tests.support.cluster import checker
from tests.support.cluster.load import under_load, wait_for_jobs, widen_load
from tests.support.cluster.release import NAMESPACE, VALUES
from tests.support.cluster.tenants import GUIDELINES, RECOVERIES, Tenant, hook_set, policy, profile
from tests.support.cluster.traffic import CANARY, CODENAME, RISKY
from tests.support.driving import eventually
from tests.support.helm import CommandFailed

FAULTS = int(os.environ.get("KUBELORE_TEST_FAULTS", 12))
SEED = int(os.environ.get("KUBELORE_TEST_SEED", 1))
MODELS = {"default": {**VALUES["models"]["default"], "timeoutSeconds": 10}}

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1800 + 30 * FAULTS)]
# With fewer faults, an activity may not get its turn.
full_round = pytest.mark.skipif(FAULTS < 12, reason="it needs a fault of every kind")


@pytest.fixture(scope="module")
def aftermath(installation):
    release, began = installation, time.monotonic()

    def announce(step):
        print(f"{time.monotonic() - began:4.0f} s  {step}", flush=True)

    release.install_last_release(models=MODELS)
    tenant = Tenant(release.cluster)
    retention = policy(expired("scratch"), **SWEEPING)
    tenant.publish(profile(RECOVERIES, GUIDELINES, keepTranscripts=True), hook_set(), retention)
    platform, queued = Platform(release, tenant), []
    with release.model() as model:
        faults = Faults(release, tenant, model, platform, SEED)
        schedule = faults.schedule(FAULTS)
        with under_load(tenant, SEED) as record:
            announce("upgrade")
            upgrade(release, model)
            platform.begin()
            widen_load(tenant)
            for number, fault in enumerate(schedule, 1):
                announce(f"fault {number} of {FAULTS}: {fault.__name__.replace('_', ' ')}")
                platform.act(number)
                faults.strike(fault)
                # A finished job keeps no transcript, so the queue has to be looked at on the way.
                with suppress(CommandFailed):
                    queued.append(release.sql("SELECT work FROM jobs WHERE work IS NOT NULL"))
    announce("recovery")
    platform.settle()
    release.cluster.kubectl("rollout", "status", "-n", NAMESPACE, "statefulset/kubelore-postgresql")
    release.cluster.kubectl("rollout", "status", "-n", NAMESPACE, "deployment")
    wait_for_jobs(release, tenant)
    announce("the rest of the rescan")
    finish_rescan(release, tenant)
    announce("checks")
    evidence = checker.gather(release, tenant)
    evidence.texts["the queue"] = "".join(queued)
    yield SimpleNamespace(
        release=release, tenant=tenant, platform=platform, record=record, evidence=evidence, schedule=schedule
    )
    tenant.remove()


def upgrade(release, model):
    old = release.pod_names()
    # Slower than the reports come, so that the new workers inherit a queue from the old.
    model.post("/delay", json={"seconds": 2})
    eventually(lambda: int(release.sql("SELECT count(*) FROM entities")) > 50, 120, every=1)
    release.upgrade(models=MODELS)
    model.post("/delay", json={"seconds": 0})
    release.cluster.wait(NAMESPACE, "delete", *old)


def finish_rescan(release, tenant):
    """It resumes the clients' rescan, or does nothing if that is on record as complete."""
    request = {"dry_run": False, "outdated_only": True}
    with release.runtimes() as (pod, *_):
        eventually(lambda: tenant.call(pod, "POST", "rescans", request)["complete"], 300)


def deleted_by_sweeps(aftermath, *, baseline):
    applied = f"namespace = '{aftermath.tenant.name}' AND NOT dry_run AND baseline = {baseline}"
    runs = aftermath.release.rows(f"SELECT counts FROM retention_runs WHERE {applied}")
    return sum(run["counts"].get("deleted", 0) for run in runs)


def served(record):
    return [entity for _, entity in checker.servings(record)]


def test_nothing_is_lost_doubled_leaked_or_brought_back(aftermath):
    record, evidence = aftermath.record, aftermath.evidence
    answers = Counter((line["action"], line["status"]) for line in record)
    timed = sorted((round(line["ended"] - line["started"], 1), line["action"], line["status"]) for line in record)
    print(f"\nseed {SEED}, {FAULTS} faults: {dict(Counter(fault.__name__ for fault in aftermath.schedule))}")
    print(f"{len(record)} requests:", *(f"{action} {status}: {n};" for (action, status), n in sorted(answers.items())))
    print(f"jobs: {dict(Counter(job['state'] for job in evidence.jobs))}")
    print(f"slowest requests: {timed[-5:]}")
    print(f"slowest 503, in seconds: { {action: seconds for seconds, action, status in timed if status == 503} }")

    violations = checker.violations(record, evidence)
    assert not violations, json.dumps({check: found[:20] for check, found in violations.items()}, indent=1)


# A run in which nothing was acknowledged, or nothing went wrong, would pass those checks and show nothing.


def test_both_releases_served_the_clients(aftermath):
    recalls = checker.told(aftermath.record, "recall")
    assert 0 < len(checker.recalls(aftermath.record)) < len(recalls)
    for widened in (False, True):
        lines = [line for line in aftermath.record if line["widened"] == widened]
        for acknowledged in [("write", 200), ("report", 202), ("recall", 200), ("hold", 200), ("erase", 200)]:
            assert checker.told(lines, *acknowledged), (acknowledged, widened)


@full_round
def test_the_faults_reached_the_clients_and_jobs_waited_redacted(aftermath):
    assert any(line["status"] in (0, 503) for line in aftermath.record if line["widened"])
    assert "REDACTED" in aftermath.evidence.texts["the queue"]


@full_round
def test_lessons_were_reviewed_and_asked_for_in_each_state(aftermath):
    record, bars = aftermath.record, checker.barred(aftermath.record)
    assert {line["state"] for line in checker.told(record, "review")} == {"live", "pending", "rejected"}
    assert any(RISKY in entity["content"] for entity in served(record))
    unanswered = [line for line in checker.recalls(record) if "sought" in line and not is_answered(line)]
    assert any(line["sought"] in bars for line in unanswered)


def is_answered(recall):
    return recall["sought"] in {entity["id"] for entity in recall["reply"]["entities"]}


@full_round
def test_the_edited_rule_was_served_in_several_wordings_and_is_stored_in_the_last(aftermath):
    rules = {(entity["id"], entity["content"]) for entity in served(aftermath.record) if entity["declared_by"]}
    assert len(rules) > 1 and len(dict(rules)) == 1
    with aftermath.release.runtimes() as pods:
        for pod in pods:
            found = aftermath.tenant.call(pod, "POST", "recall", {"query": "Does a refund need a manager?"})
            assert [each["content"] for each in found["entities"] if each["declared_by"]] == [aftermath.platform.rule]


@full_round
def test_the_experiment_had_returning_subjects_in_both_arms_and_its_job_counted_them(aftermath):
    runs = [line for line in checker.recalls(aftermath.record) if "run" in line]
    visits = Counter((line["subject"], line["reply"]["withheld"]) for line in runs)
    assert {withheld for (_, withheld), times in visits.items() if times > 1} == {False, True}
    assert any(line["reply"]["previous"] is not None for line in checker.told(aftermath.record, "outcome"))
    assert any(entity["successes"] for entity in aftermath.evidence.entities)

    def arms_with_outcomes():
        arms = aftermath.tenant.get("memoryexperiment/trial")["status"].get("arms", {})
        return {name for name, arm in arms.items() if arm.get("runs")}

    eventually(lambda: arms_with_outcomes() == {"served", "withheld"}, 180, every=2)


@full_round
def test_traces_were_learned_from(aftermath):
    sources = {link["source"] for link in aftermath.evidence.links}
    assert sources & {line["mark"] for line in checker.told(aftermath.record, "trace")}


@full_round
def test_the_rescan_redacted_what_the_stricter_hooks_cover_and_no_more(aftermath):
    assert sum(line["reply"]["examined"] for line in checker.told(aftermath.record, "rescan"))
    assert aftermath.release.rows(
        f"SELECT seq FROM audit WHERE namespace = '{aftermath.tenant.name}' AND action = 'redact'"
    )
    stored = aftermath.evidence.texts["the database"]
    assert not re.findall(aftermath.platform.codenames, stored)
    assert re.search(f"{CODENAME}[{string.ascii_lowercase[aftermath.platform.letters :]}]", stored)


@full_round
def test_the_tenants_policy_and_the_baseline_both_deleted(aftermath):
    assert deleted_by_sweeps(aftermath, baseline=False)
    eventually(lambda: deleted_by_sweeps(aftermath, baseline=True), 180, every=2)


def forgeries(record):
    """Recalls that a faulty server might have answered, and the check that must notice each."""
    last = max(line["ended"] for line in record) + 1
    reviews = {line["entity_id"]: line for line in record if line["action"] == "review"}
    lessons = {entity["id"]: entity for entity in served(record) if (entity["provenance"] or {}).get("plugin")}
    rejected = next(
        lessons[name]
        for name, line in reviews.items()
        if name in lessons and line["status"] == 200 and line["state"] != "live"
    )
    visit = next(line for line in checker.recalls(record) if "run" in line and line["reply"]["withheld"])

    def recall(subject, **reply):
        line = {"action": "recall", "status": 200, "started": last, "ended": last, "widened": True, "subject": subject}
        return line | {"reply": {"entities": [], "withheld": False} | reply}

    lesson = {**rejected, "id": "forged", "content": "Check the result."}
    return [
        ("unapproved", recall(None, entities=[rejected])),
        ("unapproved", recall(None, entities=[lesson | {"content": f"Call {RISKY}checks."}])),
        ("unapproved", recall(None, entities=[lesson | {"state": "pending"}])),
        ("changed_arms", recall(visit["subject"])),
        ("changed_arms", recall(visit["subject"], withheld=True, entities=[lesson])),
        ("wrong_answers", recall(None) | {"status": 500}),
    ]


@full_round
def test_the_checker_catches_each_forged_reply(aftermath):
    for check, line in forgeries(aftermath.record):
        assert set(checker.violations([*aftermath.record, line], aftermath.evidence)) == {check}


def plants(record, evidence):
    """For each check, damage that it must notice. Each statement ends in a condition."""
    write = checker.lasting(record, checker.told(record, "write"))[0]["reply"]["updates"][0]["id"]
    job = checker.lasting(record, checker.told(record, "report", 202))[0]["reply"]["job_id"]
    held = checker.told(record, "hold")[-1]["entity"]
    subject = checker.told(record, "erase")[0]["subject"]
    unreviewed = {each["id"] for each in evidence.entities} - {row["id"] for row in evidence.states} - {write, held}
    given = next(each["id"] for each in served(record) if each["id"] in unreviewed)
    trace = next(line["mark"] for line in checker.told(record, "trace"))
    return {
        "unredacted": f"""UPDATE entities SET metadata = '{{"to": "a{CANARY}"}}' WHERE id = '{write}'""",
        "not_erased": f"UPDATE entities SET subject_id = '{subject}' WHERE id = '{write}'",
        "not_once": "UPDATE entities SET support = support + 1 WHERE type = 'guideline'",
        "unapproved": f"UPDATE entities SET state = 'rejected' WHERE id = '{given}'",
        "miscounted_outcomes": "UPDATE entities SET successes = successes + 1 WHERE successes > 0",
        "miscounted_units": "UPDATE assignments SET cell = NULL WHERE success",
        "changed_arms": "UPDATE assignments SET withheld = NOT withheld WHERE subject_hash IS NOT NULL",
        "lost_traces": f"DELETE FROM checkpoints WHERE source = '{trace}'",
        "lost_jobs": f"DELETE FROM jobs WHERE id = '{job}'",
        "lost_holds": f"UPDATE entities SET deleted_at = now() WHERE id = '{held}'",
        "lost_writes": f"UPDATE entities SET deleted_at = now() WHERE id = '{write}'",
    }


@full_round
def test_the_checker_catches_each_planted_fault(aftermath):
    release, tenant, record = aftermath.release, aftermath.tenant, aftermath.record
    planted = set()
    assert not checker.violations(record, aftermath.evidence), "planting would destroy the evidence"
    try:
        for check, damage in plants(record, aftermath.evidence).items():
            release.sql(f"{damage} AND namespace = '{tenant.name}'")
            planted.add(check)
            damaged = replace(
                aftermath.evidence, **checker.tables(release, tenant), texts={"the database": release.dump()}
            )
            assert set(checker.violations(record, damaged)) == planted
    finally:
        release.sql(f"DELETE FROM entities WHERE namespace = '{tenant.name}'")
    assert planted | {"wrong_answers"} == {check.__name__ for check in checker.CHECKS}
