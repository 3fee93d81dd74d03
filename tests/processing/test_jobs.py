import sys
from datetime import timedelta

import pytest
from tests.support.driving import call, dump, eventually, listed, write
from tests.support.plugins import Echo, hook_set, profile, run, with_test_plugins

from kubelore.api import trajectories as api
from kubelore.api.recall import RECALL
from kubelore.callers import Caller
from kubelore.errors import Conflict, NotFound, RateLimited
from kubelore.ids import utc_now
from kubelore.llm.gateway import load_litellm
from kubelore.metrics import JOBS_FINISHED


@pytest.fixture
def pod(make_engine, apply_yaml):
    """`pod(workers)` is one more engine on the same database."""
    # On a busy machine this import alone can use up the wait for a job.
    load_litellm()

    def start(workers, **settings):
        engine = make_engine(plugins=with_test_plugins(), worker_concurrency=workers, **settings)
        apply_yaml(engine, profile("asking", echo={"ask_model": True}))
        engine.workers.start()
        return engine

    return start


def enqueue(engine, text, **fields):
    fields = {"processing_profile": {"id": "asking"}, **fields}
    return call(engine, api.ENQUEUE_TRAJECTORY, trajectory=run(text), **fields).job_id


def wait_for(engine, job_id, state):
    eventually(lambda: call(engine, api.GET_JOB, job_id=job_id).state == state)
    return call(engine, api.GET_JOB, job_id=job_id)


def test_a_job_pins_its_profile_and_runs_the_current_hooks(pod, apply_yaml, model_server):
    front = pod(0)
    apply_yaml(front, profile(echo={"ask_model": True, "prefix": "old: "}))
    job_id = enqueue(front, "Mail desk@example.com", processing_profile=None)
    apply_yaml(front, profile(echo={"prefix": "new: "}) + "\n---\n" + hook_set("kubelore.pii"))
    job = wait_for(pod(1), job_id, "succeeded")
    assert [(each.id, each.content) for each in listed(front, type="guideline")] == [
        (job.updates[0].id, "old: Mail [REDACTED:EMAIL]")
    ]
    assert "desk@" not in dump(front) + str(model_server.requests)


@pytest.mark.parametrize(("seconds", "state"), [("0", "running"), ("60", "succeeded")])
def test_a_stopping_worker_waits_for_its_jobs_as_long_as_it_is_told(pod, model_server, monkeypatch, seconds, state):
    monkeypatch.setenv("KUBELORE_JOB_DRAIN_SECONDS", seconds)
    worker = pod(1)
    model_server.delay(2)
    job_id = enqueue(worker, "Lesson.")
    eventually(lambda: model_server.requests)
    worker.workers.stop()
    assert call(worker, api.GET_JOB, job_id=job_id).state == state
    wait_for(worker, job_id, "succeeded")


def test_refused_jobs_fail_visibly_and_commit_once_after_a_retry(pod, model_server):
    failed = JOBS_FINISHED.labels("team-a", "failed")
    before, first = failed._value.get(), pod(2)
    model_server.fail(400, times=None)
    ids = [enqueue(first, f"Lesson {number}.") for number in range(3)]
    assert all("400" in wait_for(first, job_id, "failed").error for job_id in ids)
    first.close()
    assert failed._value.get() == before + 3
    second = pod(2)
    model_server.reset()
    assert [each.id for each in call(second, api.LIST_JOBS, state="failed").jobs] == ids[::-1]
    for job_id in ids:
        call(second, api.RETRY_JOB, job_id=job_id)
        wait_for(second, job_id, "succeeded")
    assert [each.support for each in listed(second, type="guideline")] == [1, 1, 1]
    with pytest.raises(Conflict, match="succeeded"):
        call(second, api.RETRY_JOB, job_id=ids[0])


def test_a_busy_model_is_not_asked_again_before_its_retry_after(pod, model_server):
    engine = pod(1)
    model_server.fail(429, retry_after=2)
    job = wait_for(engine, enqueue(engine, "Lesson."), "succeeded")
    assert job.attempts == 2
    assert (job.finished_at - job.created_at).total_seconds() >= 2


def test_a_cancelled_job_cannot_commit(pod, model_server):
    engine = pod(1)
    model_server.delay(0.5)
    job_id = enqueue(engine, "Cancelled words.")
    eventually(lambda: model_server.requests)
    assert call(engine, api.CANCEL_JOB, job_id=job_id).state == "cancelled"
    wait_for(engine, enqueue(engine, "Next."), "succeeded")
    assert "Cancelled words" not in dump(engine)


def test_an_old_backlog_does_not_starve_another_tenant(pod, apply_yaml, model_server):
    front, an_hour_ago = pod(0), pod(0, clock=lambda: utc_now() - timedelta(hours=1))
    apply_yaml(front, profile("asking", tenant="team-b", echo={"ask_model": True}))
    for number in range(10):
        enqueue(an_hour_ago, f"Backlog {number}.")
    late = [enqueue(front, f"Newcomer {number}.", namespace_id="team-b") for number in range(3)]
    wait_for(pod(1), late[-1], "succeeded")
    assert ["Newcomer" in str(each) for each in model_server.requests][:6] == [False, True] * 3


def test_a_job_that_outlasts_its_lease_is_not_taken_over_while_its_worker_lives(pod, model_server, monkeypatch):
    engine, faults = pod(2, job_lease_seconds=2), [RuntimeError("one bad round")]

    def resend_lost(now):
        if faults:
            raise faults.pop()

    monkeypatch.setattr(engine.runtime.queue, "resend_lost", resend_lost)
    model_server.delay(3)
    assert wait_for(engine, enqueue(engine, "Slow."), "succeeded").attempts == 1
    assert not faults


def test_jobs_waiting_on_the_model_hold_no_connection(pod, model_server):
    engine = pod(10, database_pool_size=2)
    write(engine, "Retry after a timeout.")
    model_server.delay(3)
    for number in range(10):
        enqueue(engine, f"Lesson {number}.")
    eventually(lambda: len(model_server.requests) == 10)
    assert len(call(engine, RECALL, query="timeout").entities) == 1
    assert len(call(engine, api.LIST_JOBS, state="running").jobs) == 10


def test_a_processor_that_exits_fails_its_job_and_the_worker_goes_on(pod, monkeypatch):
    engine = pod(1)
    with monkeypatch.context() as patched:
        patched.setattr(Echo, "process", lambda *_, **__: sys.exit(3))
        assert "SystemExit" in wait_for(engine, enqueue(engine, "One."), "failed").error
    wait_for(engine, enqueue(engine, "Two."), "succeeded")


def test_a_tenants_queue_is_bounded(pod):
    engine = pod(0, tenant_limits={"*": {"queuedJobs": 1}})
    enqueue(engine, "One.")
    with pytest.raises(RateLimited, match="1 queued"):
        enqueue(engine, "Two.")


def test_another_tenants_job_does_not_exist(pod):
    engine = pod(0)
    job_id, stranger = enqueue(engine, "One."), Caller("stranger", lambda right, scope: scope == "team-b")
    assert call(engine, api.LIST_JOBS, stranger).jobs == []
    for operation in (api.GET_JOB, api.RETRY_JOB, api.CANCEL_JOB):
        with pytest.raises(NotFound):
            call(engine, operation, stranger, job_id=job_id)
