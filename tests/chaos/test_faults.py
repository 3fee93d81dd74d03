"""Clients work while things break. KUBELORE_TEST_FAULTS and KUBELORE_TEST_SEED set the faults' number and order."""

import json
import os
from collections import Counter
from contextlib import suppress
from types import SimpleNamespace

import pytest
from tests.chaos.faults import Faults
from tests.support.cluster import checker
from tests.support.cluster.load import under_load, wait_for_jobs
from tests.support.cluster.release import NAMESPACE, VALUES
from tests.support.cluster.tenants import GUIDELINES, RECOVERIES, Tenant, hook_set, policy, profile
from tests.support.cluster.traffic import CANARY
from tests.support.helm import CommandFailed

FAULTS = int(os.environ.get("KUBELORE_TEST_FAULTS", 12))
SEED = int(os.environ.get("KUBELORE_TEST_SEED", 1))
EXPIRED = {"name": "expired", "entityType": "scratch", "maxAgeDays": 365, "action": "delete"}

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1800 + 30 * FAULTS)]


@pytest.fixture(scope="module")
def aftermath(installation):
    release = installation
    release.install(models={"default": {**VALUES["models"]["default"], "timeoutSeconds": 10}})
    tenant = Tenant(release.cluster)
    retention = policy(EXPIRED, dryRun=False, restoreWindowDays=0, maxDeletePercent=100)
    tenant.publish(profile(RECOVERIES, GUIDELINES, keepTranscripts=True), hook_set(), retention)
    with release.model() as model:
        model.post("/reset")
        faults = Faults(release, tenant, model, SEED)
        schedule, queued = faults.schedule(FAULTS), []
        with under_load(tenant, SEED) as record:
            for number, fault in enumerate(schedule, 1):
                print(f"fault {number} of {FAULTS}: {fault.__name__.replace('_', ' ')}", flush=True)
                faults.strike(fault)
                # A finished job keeps no transcript, so the queue has to be looked at on the way.
                with suppress(CommandFailed):
                    queued.append(release.sql("SELECT work FROM jobs WHERE work IS NOT NULL"))
        tenant.publish(hook_set())
        release.cluster.kubectl("rollout", "status", "-n", NAMESPACE, "statefulset/kubelore-postgresql")
        release.cluster.kubectl("rollout", "status", "-n", NAMESPACE, "deployment")
        wait_for_jobs(release, tenant)
    yield SimpleNamespace(
        release=release, tenant=tenant, record=record, schedule=schedule, faults=faults, queued=queued
    )
    tenant.remove()


def test_nothing_is_lost_doubled_leaked_or_brought_back(aftermath):
    record, evidence = aftermath.record, checker.gather(aftermath.release, aftermath.tenant)
    evidence.texts["the queue"] = "".join(aftermath.queued)
    sweeps = aftermath.release.rows(
        f"SELECT state, counts FROM retention_runs WHERE namespace = '{aftermath.tenant.name}' AND NOT dry_run"
    )
    answers = Counter((line["action"], line["status"]) for line in record)
    print(f"\nseed {SEED}, {FAULTS} faults: {dict(Counter(fault.__name__ for fault in aftermath.schedule))}")
    print(f"{len(record)} requests:", *(f"{action} {status}: {n};" for (action, status), n in sorted(answers.items())))
    print(f"jobs: {dict(Counter(job['state'] for job in evidence.jobs))}")
    print(f"sweeps: {dict(Counter(run['state'] for run in sweeps))}")
    print(f"slowest requests: {sorted((line['seconds'], line['action'], line['status']) for line in record)[-5:]}")
    refusals = sorted((line["seconds"], line["action"]) for line in record if line["status"] == 503)
    print(f"slowest 503, in seconds: { {action: seconds for seconds, action in refusals} }")

    violations = checker.violations(record, evidence)
    assert not violations, json.dumps(violations, indent=1)
    # A run in which nothing was acknowledged, or nothing went wrong, would pass the checks and show nothing.
    for acknowledged in [("write", 200), ("report", 202), ("recall", 200), ("hold", 200), ("erase", 200)]:
        assert answers[acknowledged], acknowledged
    if len(aftermath.faults.kinds) <= FAULTS:
        assert "REDACTED" in evidence.texts["the queue"]
        assert any(status in (0, 503) for _, status in answers)
        assert sum(run["counts"].get("deleted", 0) for run in sweeps)


def plants(record):
    """For each check, damage that it must notice."""
    write = checker.lasting(record, checker.told(record, "write"))[0]["reply"]["updates"][0]["id"]
    job = checker.lasting(record, checker.told(record, "report", 202))[0]["reply"]["job_id"]
    held = checker.told(record, "hold")[-1]["entity"]
    subject = checker.told(record, "erase")[0]["subject"]
    return {
        "unredacted": f"""UPDATE entities SET metadata = '{{"to": "a{CANARY}"}}' WHERE id = '{write}'""",
        "not_erased": f"UPDATE entities SET subject_id = '{subject}' WHERE id = '{write}'",
        "not_once": "UPDATE entities SET support = support + 1 WHERE type = 'guideline'",
        "lost_jobs": f"DELETE FROM jobs WHERE id = '{job}'",
        "lost_holds": f"UPDATE entities SET deleted_at = now() WHERE id = '{held}'",
        "lost_writes": f"UPDATE entities SET deleted_at = now() WHERE id = '{write}'",
    }


def test_the_checker_catches_each_planted_fault(aftermath):
    release, tenant, record = aftermath.release, aftermath.tenant, aftermath.record
    planted = set()
    assert not checker.violations(record, checker.gather(release, tenant)), "planting would destroy the evidence"
    try:
        for check, damage in plants(record).items():
            release.sql(f"{damage} AND namespace = '{tenant.name}'")
            planted.add(check)
            assert set(checker.violations(record, checker.gather(release, tenant))) == planted
    finally:
        release.sql(f"DELETE FROM entities WHERE namespace = '{tenant.name}'")
