"""Plans from the ConfigMaps that the operator publishes, swapped in without a restart."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace

from kubelore.errors import Unavailable
from kubelore.kube.client import ApiError, Kube
from kubelore.plans.archive import Archive, key_of
from kubelore.plans.catalog import Catalog
from kubelore.plans.configmaps import Head, Key
from kubelore.plans.loader import Loader, Published
from kubelore.plans.pod_reports import Report, lease, leases
from kubelore.plans.snapshot import Snapshot
from kubelore.resources.plans import Revision
from kubelore.settings import Settings

_log = logging.getLogger(__name__)

_RENEW_SECONDS = 60
_RETRY_SECONDS = 2
_GATHER_SECONDS_PER_RESOURCE = 0.1
_LONGEST_GATHER_SECONDS = 0.5
_RECORDED_BY_NUMBER = ("ProcessingProfile", "MemoryExperiment")
_LOST = "its ConfigMap is missing, does not match its digest, or was written by a later release"
_REUSED = "its revision number was used before, and the operator has yet to renumber it"


class WatchedPlans:
    """Watches the plan ConfigMaps. While the API server is unreachable, the last snapshot keeps serving."""

    def __init__(
        self,
        settings: Settings,
        loader: Loader,
        *,
        kube: Kube | None = None,
        archive: Archive | None = None,
        wanted: Callable[[Key], bool] | None = None,
    ) -> None:
        """With `wanted`, the plans and plugins of other resources are not loaded."""
        assert settings.install_namespace
        self._namespace, self._loader, self._wanted = settings.install_namespace, loader, wanted
        self._kube, self._archive = kube or Kube(), archive
        self._pod_name, self._pod_uid = settings.pod_name, settings.pod_uid
        self._stale, self._loaded, self._stop = threading.Event(), threading.Event(), threading.Event()
        self._snapshot = Snapshot()
        self._reported: Report | None = None
        self._changed: set[Key] = set()
        self._predated: dict[str, tuple[int, int]] = {}
        self._catalog = Catalog(self._kube, self._namespace, self._note_change)
        self._catalog.informer.start()
        threading.Thread(target=self._follow, name="load-plans", daemon=True).start()

    def current(self) -> Snapshot:
        if not self._loaded.is_set():
            raise Unavailable("the list of plans has not been read yet", retry_after=1)
        return self._snapshot

    def close(self) -> None:
        self._stop.set()
        self._stale.set()
        self._catalog.informer.stop()
        self._loader.close()

    def report_predated(self, predated: Mapping[str, tuple[int, int]]) -> None:
        if predated != self._predated:
            self._predated = dict(predated)
            self._stale.set()

    def _note_change(self, key: Key) -> None:
        self._changed.add(key)
        self._stale.set()

    def _follow(self) -> None:
        while not self._catalog.informer.listed.wait(1):
            if self._stop.is_set():
                return
        while not self._stop.is_set():
            with self._catalog.informer.lock:
                self._stale.clear()
                changed, self._changed = len(self._changed), set()
            began, pause = time.thread_time(), _RETRY_SECONDS
            try:
                self._report(self._reload())
                pause = _RETRY_SECONDS if self._snapshot.restoring else _RENEW_SECONDS
            except ApiError as error:
                _log.warning("cannot report the loaded plans: %s", error)
            except Unavailable as error:
                _log.warning("new plans wait until they can be archived: %s", error)
            except Exception:  # noqa: BLE001  Loading runs plugins' code; giving up would leave old rules in force.
                _log.exception("cannot load the plans")
            self._stop.wait(_rest(time.thread_time() - began, changed))
            if not self._stale.wait(pause):
                self._reported = None

    def _reload(self) -> Report:
        with self._catalog.informer.lock:
            known, listed = self._read(), {(key.kind, key.id) for key in self._catalog.names()}
        report = Report(pod_uid=self._pod_uid or "", predated=self._predated)
        found = [each for each in known if each[0].state != "deleted"]
        revisions = [each for _, latest, earlier in found for each in (latest, *earlier) if each]
        is_paused = self._archive is not None and self._archive.is_paused()
        deleted = {head.key: head.revision for head, _, _ in known if head.state == "deleted"}
        standings = self._archive.keep(revisions, deleted) if self._archive and not is_paused else {}

        def is_usable(revision: Revision) -> bool:
            """False for a reused number under which the database has lessons, or the runs of an experiment."""
            standing = standings.get(key_of(revision))
            return not (standing and standing.reused and revision.plan.kind in _RECORDED_BY_NUMBER)

        published: list[Published] = []
        history: list[Revision] = []
        for head, latest, earlier in found:
            standing = standings.get(key_of(latest)) if latest else None
            if standing and standing.instead:
                report.taken[head.key.hash] = (head.revision, standing.instead - 1)
            history += filter(is_usable, earlier)
            stand_ins = [each for each in earlier if 0 < head.fallback <= each.revision]
            usable = [each for each in (latest, *stand_ins) if each and is_usable(each)]
            problem = _LOST if head.serves and not latest else _REUSED if latest and not is_usable(latest) else None
            published.append(Published(*head.key, usable, problem, head.namespaces))
        withdrawn = {(head.kind, head.key.id): head.revision for head, _, _ in known if not head.serves}
        snapshot = self._loader.snapshot(published, history=history, withdrawn=withdrawn)
        stalled = {(head.kind, head.key.id) for head, _, _ in found if head.state == "stalled"}
        self._snapshot = replace(snapshot, stalled=stalled, listed=listed, restoring=is_paused)
        self._loaded.set()
        for head in (head for head, _, _ in found if head.serves and head.key.hash not in report.taken):
            if cause := snapshot.failures.get((head.kind, head.key.id)):
                report.failed[head.key.hash] = (head.revision, cause)
                if stand_in := snapshot.revisions.get((head.kind, head.key.id)):
                    report.instead[head.key.hash] = stand_in.revision
            else:
                report.loaded[head.key.hash] = head.revision
        return report

    def _read(self) -> list[tuple[Head, Revision | None, list[Revision]]]:
        """Each resource's head, the revision that it names if that can be read, and the earlier ones."""
        catalog = self._catalog
        with catalog.informer.lock:
            heads = filter(None, map(catalog.head, filter(self._wanted, catalog.names())))
            return [(head, catalog.in_force(head.key), catalog.earlier(head)) for head in heads]

    def _report(self, report: Report) -> None:
        if self._pod_name and report != self._reported:
            self._reported = None
            self._kube.apply(leases(self._namespace), lease(self._pod_name, report), "kubelore")
            self._reported = report


def _rest(cpu_seconds: float, changed: int) -> float:
    """Seconds to pause after a reload that used `cpu_seconds` for `changed` resources, leaving the CPU to requests.

    Each reload reads and reports every plan, so the pause is longer while many resources change, to batch the changes.
    """
    gather = min((changed - 1) * _GATHER_SECONDS_PER_RESOURCE, _LONGEST_GATHER_SECONDS)
    return max(min(4 * cpu_seconds, 1), gather)
