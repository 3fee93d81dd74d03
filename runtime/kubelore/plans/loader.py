"""Loading published revisions into a snapshot: checking profiles, and constructing the plugins of hook sets."""

import logging
import threading
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from queue import SimpleQueue

from kubelore import metrics
from kubelore.caching import cached_property
from kubelore.errors import InvalidInput
from kubelore.hooks.entries import Entry
from kubelore.hooks.loading import LoadedSet, close_plugins, load_built_in, load_set
from kubelore.ids import utc_now
from kubelore.plans.snapshot import ActiveSet, Closure, Coverage, GuidelineSet, Snapshot
from kubelore.registry import Plugins
from kubelore.resources.evolution import load_config
from kubelore.resources.plans import GuidelineSetPlan, HookSetPlan, Kind, ProfilePlan, Revision
from kubelore.settings import Settings

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Published:
    """What a source of plans has for one resource. With no revision and no problem, its spec was never valid."""

    kind: Kind
    tenant: str
    name: str
    revisions: Sequence[Revision] = ()
    """The latest revision, then its fallbacks, newest first. A process serves the first that it can load."""
    problem: str | None = None
    """Why the latest revision is missing from `revisions`."""
    namespaces: tuple[str, ...] = ("*",)
    """For a hook set: the namespaces to close if none of its plans can be read."""

    @property
    def id(self) -> str:
        return f"{self.tenant}.{self.name}"


class Loader:
    """Builds snapshots. A hook set's plugins stay loaded while any snapshot refers to them, and are then closed."""

    def __init__(self, settings: Settings, plugins: Plugins) -> None:
        self._settings, self._plugins = settings, plugins
        self._baseline = {f"{settings.install_namespace}.{name}" for name in settings.baseline_hooks}
        self._baseline_guidelines = {f"{settings.install_namespace}.{name}" for name in settings.baseline_guidelines}
        self._made_at = utc_now()
        self._missing_guidelines: set[str] = set()
        self._served: Mapping[tuple[Kind, str], Revision] = {}
        self._loaded = weakref.WeakValueDictionary[tuple[str, int, str], LoadedSet]()
        self._retired = SimpleQueue[list[Entry] | None]()
        self._closer: threading.Thread | None = None

    def snapshot(
        self,
        published: Sequence[Published],
        *,
        history: Sequence[Revision] = (),
        local: Sequence[Revision] = (),
        withdrawn: Mapping[tuple[Kind, str], int] | None = None,
    ) -> Snapshot:
        """`local` lists hook sets from code or a file. They run last, and one with no tenant covers every namespace.

        `withdrawn` has the last revision number of each name that no longer has a revision in force.
        """
        served: dict[tuple[Kind, str], Revision] = {}
        failures: dict[tuple[Kind, str], str] = {}
        active, closures, broken_baselines = [], [], []
        for each in sorted(published, key=lambda each: each.id):
            revision, loaded, cause = self._first_loadable(each)
            if revision:
                served[each.kind, each.id] = revision
            if cause:
                _log.warning("cannot load the latest revision of %s %s: %s", each.kind, each.id, cause)
                failures[each.kind, each.id] = cause
            if loaded:
                active.append(
                    ActiveSet(loaded.revision, loaded, self._coverage(each, revision), each.id in self._baseline)
                )
            elif each.kind == "HookPluginSet":
                problem = f"cannot be loaded: {cause}" if cause else "has never had a valid revision"
                closures.append(Closure(self._coverage(each, revision), f'the hook set "{each.id}" {problem}'))
                broken_baselines += [closures[-1].reason] if each.id in self._baseline else []
        missing = sorted(self._baseline - {each.id for each in published if each.kind == "HookPluginSet"})
        closures += [Closure(Coverage(None), f'the baseline hook set "{each}" is missing') for each in missing]
        for own in local:
            coverage = Coverage(own.tenant, getattr(own.plan, "namespaces", ())) if own.tenant else Coverage(None)
            active.append(ActiveSet(own, self._load_set(own), coverage, baseline=True))
        _publish_metrics(self._served, served, failures)
        self._served = served
        return Snapshot(
            revisions=served,
            hook_sets=active,
            built_in=self._built_in,
            guideline_sets=self._guideline_sets(served, withdrawn or {}),
            listed_at=self._made_at,
            closures=closures,
            unserved={(each.kind, each.id) for each in published} - served.keys(),
            failures=failures,
            broken_baselines=broken_baselines,
            missing_baselines=missing,
            history=history,
        )

    def _guideline_sets(
        self, served: Mapping[tuple[Kind, str], Revision], withdrawn: Mapping[tuple[Kind, str], int]
    ) -> dict[str, GuidelineSet]:
        sets = {name: GuidelineSet(last) for (kind, name), last in withdrawn.items() if kind == "GuidelineSet"}
        for each in served.values():
            if isinstance(each.plan, GuidelineSetPlan):
                is_baseline = each.id in self._baseline_guidelines
                coverage = Coverage(None) if is_baseline else Coverage(each.tenant, each.plan.namespaces)
                sets[each.id] = GuidelineSet(each.revision, each.plan, coverage)
        missing = {name for name in self._baseline_guidelines if ("GuidelineSet", name) not in served}
        for name in sorted(missing - self._missing_guidelines):
            _log.warning('the baseline GuidelineSet "%s" is missing; apply it, or correct its name', name)
        self._missing_guidelines = missing
        return sets

    @cached_property
    def _built_in(self) -> LoadedSet:
        return load_built_in(self._settings)

    def close(self) -> None:
        """Close every plugin, after letting those in fire_and_forget mode finish."""
        for loaded in list(self._loaded.values()):
            loaded.close()
        if self._closer:
            self._retired.put(None)
            self._closer.join(10)

    def _first_loadable(self, published: Published) -> tuple[Revision | None, LoadedSet | None, str | None]:
        """The revision to serve, its plugins if it is a hook set, and why it is not the latest, if it is not."""
        cause = published.problem
        for revision in published.revisions:
            try:
                if isinstance(revision.plan, HookSetPlan):
                    return revision, self._load_set(revision), cause
                if isinstance(revision.plan, ProfilePlan) and revision is not self._served.get(
                    (published.kind, published.id)
                ):
                    for entry in revision.plan.processors:
                        load_config(self._plugins.processors, entry)
                return revision, None, cause
            except InvalidInput as error:
                cause = cause or str(error)
        return None, None, cause

    def _coverage(self, published: Published, served: Revision | None) -> Coverage:
        if published.id in self._baseline:
            return Coverage(None)
        revision = served or next(iter(published.revisions), None)
        return Coverage(published.tenant, getattr(revision and revision.plan, "namespaces", published.namespaces))

    def _load_set(self, revision: Revision) -> LoadedSet:
        key = (revision.id, revision.revision, revision.plan.digest)
        if (loaded := self._loaded.get(key)) is None:
            loaded = self._loaded[key] = load_set(revision, self._plugins.hooks, self._settings)
            # The last reference may be dropped anywhere, even in the garbage collector, so one thread does the closing.
            weakref.finalize(loaded, self._retired.put, loaded.entries)
            if self._closer is None:
                self._closer = threading.Thread(
                    target=_close_retired, args=[self._retired], name="close-plugins", daemon=True
                )
                self._closer.start()
        return loaded


def _close_retired(retired: "SimpleQueue[list[Entry] | None]") -> None:
    while (entries := retired.get()) is not None:
        close_plugins(entries)
        del entries  # A plugin may hold a model, which must not stay in memory while this thread waits.


def _publish_metrics(
    before: Mapping[tuple[Kind, str], Revision],
    served: Mapping[tuple[Kind, str], Revision],
    failures: Mapping[tuple[Kind, str], str],
) -> None:
    for key in before.keys() - served.keys():
        metrics.PLAN_REVISION.remove(*key)
    for key, revision in served.items():
        if before.get(key) is not revision:
            metrics.PLAN_REVISION.labels(*key).set(revision.revision)
    metrics.PLAN_LOAD_FAILED.clear()
    for key in failures:
        metrics.PLAN_LOAD_FAILED.labels(*key).set(1)
