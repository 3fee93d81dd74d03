"""Workers that process queued trajectories. Each attempt leases its job, and can commit only while it has the lease.

An attempt is one worker's try at a job. Retries back off from 1 s to 5 minutes, and never come before a provider's
`Retry-After`.
"""

import json
import logging
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from kubelore import limits, metrics
from kubelore.callers import Caller
from kubelore.capacity import weights
from kubelore.capacity.budget import Allowance, NoRoom
from kubelore.door.opening import open_door
from kubelore.door.runtime import Runtime
from kubelore.entities import Update
from kubelore.errors import Conflict, Erased, KubeloreError, RateLimited, Unavailable
from kubelore.processing.intake import Work, screened
from kubelore.processing.profiles.choosing import Chosen, loadable
from kubelore.processing.runner import learn
from kubelore.resources.plans import CannotLoad
from kubelore.store import revisions
from kubelore.store.db.database import Connection
from kubelore.store.jobs import jobs
from kubelore.store.jobs.jobs import JobRow

_log = logging.getLogger(__name__)
_LONGEST_BACK_OFF_SECONDS = 300
_LEFT_BACK_OFF_STEPS = 5
_SLOTS_TO_A_SPARE = 4
_STUCK_SECONDS, _SPARE_POLL_SECONDS = 2.0, 1.0


class _AttemptOver(KubeloreError):
    """The job was cancelled, erased or taken over while this attempt ran."""


@dataclass
class _Attempt:
    job: JobRow
    began_at: float = field(default_factory=time.monotonic)
    is_counted: bool = False
    """Whether it has been counted as a death, as it is until it records its end."""


class _Floor:
    """Lets attempts run side by side, except that one may ask to run alone."""

    def __init__(self) -> None:
        self._changed, self._entrance, self._running = threading.Condition(), threading.Lock(), 0

    @contextmanager
    def entered(self, *, alone: bool) -> Iterator[None]:
        if alone:
            with self._entrance:
                with self._changed:
                    self._changed.wait_for(lambda: not self._running)
                yield
            return
        with self._entrance, self._changed:
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()


class Workers:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._lease = timedelta(seconds=runtime.settings.job_lease_seconds)
        self._drain_seconds = runtime.settings.job_drain_seconds
        # By (job id, attempt number). The number is needed because this process may itself take over a job whose lease
        # it failed to renew.
        self._attempts: dict[tuple[str, int], _Attempt] = {}
        self._unrecorded: list[str] = []
        """Jobs whose attempts ended while the database was away."""
        self._floor = _Floor()
        self._stop, self._stopped, self._starting = threading.Event(), threading.Event(), threading.Lock()
        self._servers: list[threading.Thread] = []

    def start(self) -> None:
        concurrency = self._runtime.settings.worker_concurrency
        with self._starting:
            if not self._servers and concurrency:
                serve = partial(self._runtime.queue.serve, self.attempt, concurrency, self._stop)
                spares = max(concurrency // _SLOTS_TO_A_SPARE, 1)
                targets: list[Callable[[], None]] = [serve, *[self._serve_other_tenants] * spares]
                self._servers = [threading.Thread(target=each, name="jobs", daemon=True) for each in targets]
                for server in self._servers:
                    server.start()
                threading.Thread(target=self._keep_leases, name="job-leases", daemon=True).start()

    def stop(self) -> None:
        """Stop claiming jobs, and wait for running ones. Another worker takes over any that do not finish in time."""
        self._stop.set()
        deadline = time.monotonic() + self._drain_seconds
        for server in self._servers:
            server.join(max(deadline - time.monotonic(), 0))
        self._stopped.set()
        self._unrecorded += [each.job.id for each in self._attempts.copy().values() if each.is_counted]
        with suppress(Unavailable):
            self._pardon()

    def _serve_other_tenants(self) -> None:
        """A spare slot. While every regular one is stuck, it runs the jobs of the tenants that have none."""
        pause = _SPARE_POLL_SECONDS
        while not self._stop.wait(pause):
            pause, running = _SPARE_POLL_SECONDS, self._attempts.copy().values()
            stuck = sum(time.monotonic() - each.began_at > _STUCK_SECONDS for each in running)
            if stuck < self._runtime.settings.worker_concurrency:
                continue
            with suppress(Unavailable):
                now = self._runtime.clock()
                with self._runtime.database.read() as conn:
                    job = jobs.first_due_of_others(conn, now, {each.job.tenant for each in running})
                if job:
                    self.attempt(job.id)
                    pause = _SPARE_POLL_SECONDS / 20

    def attempt(self, job_id: str) -> None:
        now = self._runtime.clock()
        # If the database is unreachable, nothing can be recorded. The lease expires and the job is redelivered.
        with suppress(Unavailable):
            with self._runtime.database.write() as conn:
                job = jobs.begin(conn, job_id, now, now + self._lease)
            if job is None:
                return
            attempt = self._attempts[job_id, job.attempts] = _Attempt(job)
            try:
                self._run(attempt)
            except Unavailable:
                self._unrecorded += [job_id] * attempt.is_counted
            finally:
                del self._attempts[job_id, job.attempts]

    def _run(self, attempt: _Attempt) -> None:
        job = attempt.job
        try:
            if job.deaths >= limits.DEATHS:
                metrics.SET_ASIDE.labels(job.tenant, "job").inc()
                raise KubeloreError(f"set aside: its worker died {job.deaths} times while working on it")
            # The last attempt runs alone, so that a job is never set aside for the deaths that its neighbours caused.
            alone = job.deaths == limits.DEATHS - 1
            allowance = Allowance(self._runtime.budget.work, job.tenant)
            with self._floor.entered(alone=alone), allowance, allowance.in_force():
                self._learn(job, self._load(attempt, allowance))
        except KubeloreError as error:
            self._record_failure(job, error)
        except Exception as error:  # noqa: BLE001 - Record a bug on the job, or it would be retried silently.
            _log.exception("job %s met an internal error", job.id)
            self._record_failure(job, KubeloreError(f"internal error: {type(error).__name__}"))

    def _load(self, attempt: _Attempt, allowance: Allowance) -> Work:
        job, database = attempt.job, self._runtime.database
        with database.read() as conn:
            extent = jobs.work_extent(conn, job.id)
        allowance.resize(weights.of_stored(*extent))
        with database.write() as conn:
            if not jobs.change_attempt(conn, job.id, job.attempts, deaths=job.deaths + 1):
                raise _AttemptOver("the attempt is over")
        attempt.is_counted = True
        with database.read() as conn:
            if (text := jobs.work_of(conn, job.id)) is None:
                raise _AttemptOver("the attempt is over")
        allowance.resize(min(weights.of_body(text), allowance.amount))
        return Work.stored(json.loads(text))

    def _learn(self, job: JobRow, work: Work) -> None:
        door = open_door(self._runtime, job.namespace, Caller.earlier(job.actor, job.namespace))
        door.began_at = job.created_at
        with door.read() as conn:
            chosen = Chosen(revisions.profile_plan(conn, job.digest), job.profile, job.revision)

        def succeed(conn: Connection, updates: list[Update]) -> None:
            result = {"operation_id": door.operation_id, "updates": [each.model_dump() for each in updates]}
            if not self._end(conn, job, state="succeeded", work=None, error=None, finished_at=door.now(), **result):
                raise _AttemptOver("the attempt is over")

        learn(door, screened(door, work), loadable(door, chosen), also=succeed)
        metrics.JOBS_FINISHED.labels(job.tenant, "succeeded").inc()

    def _record_failure(self, job: JobRow, error: KubeloreError) -> None:
        now = self._runtime.clock()
        passing = isinstance(error, Unavailable | RateLimited) or type(error) is Conflict
        values: dict[str, Any] = {"state": "failed", "finished_at": now}
        if isinstance(error, Erased):
            values |= {"state": "cancelled", "work": None}
        elif isinstance(error, CannotLoad | NoRoom):
            # Do not count this attempt: another worker may have the plan's plugins or the memory, or this one later.
            due_at = _next_attempt(now, min(job.attempts, _LEFT_BACK_OFF_STEPS), None)
            values = {"state": "queued", "due_at": due_at, "attempts_left": job.attempts_left + 1}
        elif passing and job.attempts_left > 0:
            values = {"state": "queued", "due_at": _next_attempt(now, job.attempts, error.retry_after)}
        with self._runtime.database.write() as conn:
            if not self._end(conn, job, error=str(error)[:2_000], **values):
                return
            if values["state"] == "queued":
                self._runtime.queue.send(conn, job.id, job.turn, values["due_at"])
        _log.warning("job %s, attempt %d: %s; now %s", job.id, job.attempts, error, values["state"])
        if values["state"] != "queued":
            metrics.JOBS_FINISHED.labels(job.tenant, values["state"]).inc()

    def _end(self, conn: Connection, job: JobRow, **values: Any) -> bool:
        return jobs.change_attempt(conn, job.id, job.attempts, deaths=0, **values)

    def _pardon(self) -> None:
        for job_id in self._unrecorded.copy():
            with self._runtime.database.write() as conn:
                jobs.pardon(conn, job_id)
            with suppress(ValueError):  # `stop` may run this beside the thread that keeps the leases.
                self._unrecorded.remove(job_id)

    def _keep_leases(self) -> None:
        while not self._stopped.wait(min(self._lease.total_seconds() / 5, 5)):
            try:
                for job_id, attempt in self._attempts.copy():
                    with self._runtime.database.write() as conn:
                        jobs.change_attempt(conn, job_id, attempt, due_at=self._runtime.clock() + self._lease)
                self._pardon()
                self._runtime.queue.resend_lost(self._runtime.clock())
            except Unavailable:
                continue
            except Exception:  # noqa: BLE001 - If this thread died, every long job's lease would expire.
                _log.exception("the leases of running jobs were not renewed")


def _next_attempt(now: datetime, attempts: int, retry_after: float | None) -> datetime:
    back_off = min(2 ** min(attempts - 1, 16), _LONGEST_BACK_OFF_SECONDS) * random.uniform(0.75, 1.25)
    return now + timedelta(seconds=max(back_off, retry_after or 0))
