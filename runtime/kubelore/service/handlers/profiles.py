"""Processing profiles, previews, and the lists of plugins."""

from kubelore.api import profiles as api
from kubelore.api.operation import Empty
from kubelore.api.trajectories import Processed
from kubelore.callers import Caller, Right
from kubelore.jsontext import canonical
from kubelore.processing import admission, profiles, runner
from kubelore.processing.stored_profiles import StoredProfile, compile_definition
from kubelore.service.engine import Engine
from kubelore.service.handlers.trajectories import one_trajectory
from kubelore.service.handling import every, handles
from kubelore.store import revisions
from kubelore.store.database import lock


def _profile(engine: Engine, caller: Caller, profile_id: str, right: Right) -> StoredProfile:
    profile = StoredProfile(engine.runtime, engine.ready(), profile_id)
    caller.require(right, profile.scope)
    return profile


@handles(api.GET_PROFILE)
def get_profile(engine: Engine, caller: Caller, request: api.GetProfile) -> api.Profile:
    return _profile(engine, caller, request.profile_id, api.READ_PROFILE).get(request.revision)


@handles(api.PUT_PROFILE)
def put_profile(engine: Engine, caller: Caller, request: api.PutProfile) -> api.Profile:
    return _profile(engine, caller, request.profile_id, api.WRITE_PROFILE).put(request, request.expected_revision)


@handles(api.ENSURE_PROFILE)
def ensure_profile(engine: Engine, caller: Caller, request: api.EnsureProfile) -> api.Profile:
    return _profile(engine, caller, request.profile_id, api.WRITE_PROFILE).ensure(request)


@handles(api.PREVIEW_PROFILE)
def preview_profile(engine: Engine, caller: Caller, request: api.PreviewProfile) -> api.Preview:
    door = engine.open(request.namespace_id, caller)
    candidate, _ = compile_definition(engine.runtime, door.tenant, request.candidate.model_dump())
    live = profiles.choose(door, request.processing_profile)
    work = admission.admit(door, one_trajectory(request.trajectory, request.format))
    # What both plans have runs once: a model asked twice would cost double, and show its own variance as a change.
    kept = {each.id for each in candidate.processors if each in live.plan.processors}
    changed = candidate.model_copy(update={"processors": tuple(p for p in candidate.processors if p.id not in kept)})
    of_live, of_changed = (_proposed(runner.rehearse(door, work, each)) for each in (live, profiles.Chosen(changed)))
    before = _by_content(of_live)
    after = _by_content([*(each for each in of_live if each.processor in kept), *of_changed])
    return api.Preview(
        live=live.used,
        added=[each for key, each in after.items() if key not in before],
        removed=[each for key, each in before.items() if key not in after],
        unchanged=[each for key, each in after.items() if key in before],
    )


def _proposed(result: Processed) -> list[api.Proposed]:
    return [
        api.Proposed(
            **each.model_dump(include={"type", "content", "metadata"}),
            processor=(each.provenance and each.provenance.processor) or "",
        )
        for each in result.entities
    ]


def _by_content(proposed: list[api.Proposed]) -> dict[str, api.Proposed]:
    return {canonical([each.type, each.content]): each for each in proposed}


@handles(api.LIST_PROCESSORS)
def list_processors(engine: Engine, caller: Caller, request: Empty) -> api.Processors:
    return api.Processors(processors=engine.plugins.processors.list())


@handles(api.LIST_HOOK_PLUGINS)
def list_hook_plugins(engine: Engine, caller: Caller, request: Empty) -> api.HookPlugins:
    return api.HookPlugins(hook_plugins=engine.plugins.hooks.list())


@every(1)
def archive_plans(engine: Engine) -> None:
    """Copy the plans into SQL, so that a pinned revision outlives its ConfigMap."""
    if engine.settings.install_namespace is None:
        return  # Embedded, they came from there.
    snapshot = engine.ready()
    present = {(r.plan.kind, r.id, r.revision): r for r in (*snapshot.history, *snapshot.revisions.values())}
    if new := sorted(present.keys() - engine.archived):
        with engine.database.write() as conn:
            lock(conn, "revisions")
            for key in new:
                revisions.keep(conn, present[key], "resource")
    engine.archived = set(present)
