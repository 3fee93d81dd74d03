"""Handlers for trajectories and jobs: learning now, queueing, reading records, managing jobs and previewing."""

from kubelore import metrics
from kubelore.api import trajectories as api
from kubelore.api.profiles import PREVIEW_PROFILE, Preview, PreviewProfile, Proposed
from kubelore.api.trajectories import Processed, ProfileRef
from kubelore.callers import Caller, Right
from kubelore.door.door import Door
from kubelore.door.opening import all_namespaces, open_door
from kubelore.door.runtime import Runtime
from kubelore.errors import Forbidden, InvalidInput, field_path
from kubelore.features import every, handles
from kubelore.jsontext import canonical
from kubelore.memory.reading import position
from kubelore.processing import intake, jobs, records, runner
from kubelore.processing.profiles import choosing
from kubelore.processing.profiles.stored import compile_definition
from kubelore.resources.plans import ProfilePlan
from kubelore.store.jobs import jobs as job_store
from kubelore.trajectories import reading
from kubelore.trajectories.model import Trajectory
from kubelore.trajectories.reading import read_document


def one_trajectory(document: object, format: str | None) -> Trajectory:
    if isinstance(document, Trajectory):
        return document
    try:
        found = read_document(document, format)
    except InvalidInput as error:
        raise type(error)(error.message, field=field_path("trajectory", error.field or "")) from None
    if len(found) != 1:
        raise InvalidInput(f"holds {len(found)} runs; send one in each request", field="trajectory")
    return found[0]


def process(
    door: Door,
    trajectory: Trajectory,
    *,
    profile: ProfileRef | None = None,
    plan: ProfilePlan | None = None,
    store: bool = True,
    keep_transcript: bool = False,
) -> api.Processed:
    """Learn from a trajectory now, under a profile or an unsaved plan."""
    chosen = choosing.Chosen(plan) if plan else choosing.choose(door, profile)
    admitted = _admit(door, trajectory, chosen, keep_transcript, store=store)
    result = runner.learn(door, admitted, chosen) if store else runner.rehearse(door, admitted, chosen)
    if warnings := reading.warnings(trajectory):
        result.diagnostics["kubelore.reader"] = {"warnings": warnings}
    return result


def _admit(
    door: Door, trajectory: Trajectory, chosen: choosing.Chosen, keep_transcript: bool, *, store: bool = True
) -> intake.Admitted:
    is_allowed = chosen.plan.keep_transcripts or door.settings.limits_of(door.tenant).transcripts_on_request
    if keep_transcript and not is_allowed:
        message = (
            "the profile keeps no transcripts, and this installation lets no caller override that; report without it"
        )
        raise Forbidden(message, field="keep_transcript")
    return intake.admit(door, trajectory, keep_transcript=keep_transcript, store=store)


def enqueue(door: Door, trajectory: Trajectory, *, profile: ProfileRef | None, keep_transcript: bool = False) -> str:
    """Queue a trajectory for a worker, and return the job's id."""
    chosen = choosing.choose(door, profile)
    return jobs.enqueue(door, _admit(door, trajectory, chosen, keep_transcript), chosen)


@handles(api.PROCESS_TRAJECTORY)
def process_trajectory(runtime: Runtime, caller: Caller, request: api.ReportTrajectory) -> api.Processed:
    trajectory = one_trajectory(request.trajectory, request.format)
    door = open_door(runtime, request.namespace_id, caller)
    return process(door, trajectory, profile=request.processing_profile, keep_transcript=request.keep_transcript)


@handles(api.ENQUEUE_TRAJECTORY)
def enqueue_trajectory(runtime: Runtime, caller: Caller, request: api.ReportTrajectory) -> api.Accepted:
    trajectory = one_trajectory(request.trajectory, request.format)
    door = open_door(runtime, request.namespace_id, caller)
    job_id = enqueue(door, trajectory, profile=request.processing_profile, keep_transcript=request.keep_transcript)
    return api.Accepted(job_id=job_id)


@handles(api.LIST_TRAJECTORIES)
def list_trajectories(runtime: Runtime, caller: Caller, request: api.ListTrajectories) -> api.TrajectoryPage:
    return records.page(open_door(runtime, request.namespace_id, caller), request)


@handles(api.GET_TRAJECTORY)
def get_trajectory(runtime: Runtime, caller: Caller, request: api.OneTrajectory) -> api.TrajectoryDetails:
    return records.details(open_door(runtime, request.namespace_id, caller), request.entity_id)


@handles(api.LOCATE_TRAJECTORIES)
def locate_trajectories(runtime: Runtime, caller: Caller, request: api.LocateTrajectories) -> api.LocatedTrajectories:
    return records.locate(open_door(runtime, request.namespace_id, caller), request.trace_ids)


@handles(api.LIST_JOBS)
def list_jobs(runtime: Runtime, caller: Caller, request: api.ListJobs) -> api.JobPage:
    if request.namespace_id:
        caller.require(api.READ_JOB, request.namespace_id)
        visible = [open_door(runtime, request.namespace_id, caller).namespace_id]
    else:
        visible = [each.id for each in all_namespaces(runtime) if caller.allows(api.READ_JOB, each.id)]
    with runtime.database.read() as conn:
        before = position(request.cursor)
        rows = job_store.page(conn, visible, state=request.state, before=before, limit=request.limit)
    next_cursor = str(rows[-1].seq) if rows.has_more else None
    return api.JobPage(jobs=[jobs.describe(row) for row in rows], next_cursor=next_cursor)


@handles(api.GET_JOB)
def get_job(runtime: Runtime, caller: Caller, request: api.OneJob) -> api.Job:
    return _job(runtime, caller, request.job_id, api.READ_JOB)


@handles(api.RETRY_JOB)
def retry_job(runtime: Runtime, caller: Caller, request: api.OneJob) -> api.Job:
    job = _job(runtime, caller, request.job_id, api.CHANGE_JOB)
    return jobs.retry(open_door(runtime, job.namespace_id, caller), job.id)


@handles(api.CANCEL_JOB)
def cancel_job(runtime: Runtime, caller: Caller, request: api.OneJob) -> api.Job:
    job = _job(runtime, caller, request.job_id, api.CHANGE_JOB)
    return jobs.cancel(open_door(runtime, job.namespace_id, caller), job.id)


def _job(runtime: Runtime, caller: Caller, job_id: str, right: Right) -> api.Job:
    """Fetch a job and check `right`. A job that the caller may not see is reported as not found."""
    with runtime.database.read() as conn:
        row = job_store.find(conn, job_id)
    if row is None or not (caller.allows(right, row.namespace) or caller.allows(api.READ_JOB, row.namespace)):
        raise jobs.no_such_job(job_id)
    caller.require(right, row.namespace)
    return jobs.describe(row)


@every(5)
def measure_queue(runtime: Runtime) -> None:
    with runtime.database.read() as conn:
        backlog = job_store.backlog(conn)
    metrics.QUEUE_DEPTH.clear()
    metrics.QUEUE_AGE.clear()
    for tenant, count, oldest in backlog:
        metrics.QUEUE_DEPTH.labels(tenant).set(count)
        metrics.QUEUE_AGE.labels(tenant).set((runtime.clock() - oldest).total_seconds())


@handles(PREVIEW_PROFILE)
def preview_profile(runtime: Runtime, caller: Caller, request: PreviewProfile) -> Preview:
    door = open_door(runtime, request.namespace_id, caller)
    candidate = compile_definition(runtime, door.tenant, request.candidate.model_dump()).plan
    assert isinstance(candidate, ProfilePlan)
    live = choosing.choose(door, request.processing_profile)
    admitted = intake.admit(door, one_trajectory(request.trajectory, request.format))
    # Run the processors that both plans share only once. A second model call would double the cost, and its random
    # variation would look like a difference between the plans.
    kept = {each.id for each in candidate.processors if each in live.plan.processors}
    changed = candidate.model_copy(update={"processors": tuple(p for p in candidate.processors if p.id not in kept)})
    of_live, of_changed = (
        _proposed(runner.rehearse(door, admitted, each)) for each in (live, choosing.Chosen(changed))
    )
    before = _by_content(of_live)
    after = _by_content([*(each for each in of_live if each.processor in kept), *of_changed])
    return Preview(
        live=live.used,
        added=[each for key, each in after.items() if key not in before],
        removed=[each for key, each in before.items() if key not in after],
        unchanged=[each for key, each in after.items() if key in before],
    )


def _proposed(result: Processed) -> list[Proposed]:
    return [
        Proposed(
            **each.model_dump(include={"type", "content", "metadata"}),
            processor=(each.provenance and each.provenance.processor) or "",
        )
        for each in result.entities
    ]


def _by_content(proposed: list[Proposed]) -> dict[str, Proposed]:
    return {canonical([each.type, each.content]): each for each in proposed}
