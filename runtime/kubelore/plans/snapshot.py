"""The plans in force at one moment. An operation uses the same snapshot from start to end."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Protocol

from kubelore.api.tenants import ClosedTenant
from kubelore.caching import cached_property
from kubelore.hooks.chain import Chain
from kubelore.hooks.loading import LoadedSet
from kubelore.resources.plans import CannotLoad, ExperimentPlan, GuidelineSetPlan, Kind, Revision, covers
from kubelore.schema import tenant_of

_NAMESPACES_KEPT = 10_000
_RESTORING = "the database was restored or moved, and the platform has yet to run `kubelore ledger replay`"


@dataclass(frozen=True)
class Coverage:
    """The namespaces that a set covers. With no tenant it covers every one."""

    tenant: str | None
    globs: tuple[str, ...] = ("*",)

    def includes(self, namespace_id: str) -> bool:
        if self.tenant not in (None, tenant_of(namespace_id)):
            return False
        return covers(self.globs, namespace_id)


@dataclass(frozen=True)
class ActiveSet:
    revision: Revision
    loaded: LoadedSet
    coverage: Coverage
    baseline: bool

    @cached_property
    def digest(self) -> str:
        return self.revision.plan.digest


@dataclass(frozen=True)
class GuidelineSet:
    revision: int
    plan: GuidelineSetPlan | None = None
    """None if the set was withdrawn after this revision."""
    coverage: Coverage = Coverage(None, ())


@dataclass(frozen=True)
class Experiment:
    """The revision in force of a MemoryExperiment. Each revision is a trial of its own."""

    tenant: str
    name: str
    revision: int
    plan: ExperimentPlan

    @property
    def id(self) -> str:
        return f"{self.tenant}.{self.name}"


@dataclass(frozen=True)
class Closure:
    """Namespaces that are closed because a hook set that covers them is missing or cannot be loaded."""

    coverage: Coverage
    reason: str


@dataclass(frozen=True)
class Snapshot:
    revisions: Mapping[tuple[Kind, str], Revision] = field(default_factory=dict)
    """The revision that this process serves of each resource, by kind and full id."""
    hook_sets: Sequence[ActiveSet] = ()
    built_in: LoadedSet | None = None
    guideline_sets: Mapping[str, GuidelineSet] = field(default_factory=dict)
    """By full id. Withdrawn sets are listed too, which tells them from those that this process has yet to hear of."""
    listed_at: datetime | None = None
    """A time before the source was listed in full. Whatever had been published by then is known here."""
    closures: Sequence[Closure] = ()
    unserved: Collection[tuple[Kind, str]] = ()
    """Resources that have no revision here: their spec was never valid, or they are among `failures`."""
    stalled: Collection[tuple[Kind, str]] = ()
    """Resources whose spec is invalid, so that their last good revision serves."""
    failures: Mapping[tuple[Kind, str], str] = field(default_factory=dict)
    """Why this process cannot load a latest revision."""
    broken_baselines: Sequence[str] = ()
    """For each baseline hook set that exists but is not served here, the reason."""
    missing_baselines: Sequence[str] = ()
    """The full ids of the baseline hook sets that are not published."""
    history: Sequence[Revision] = ()
    """Earlier revisions that the source still has."""
    listed: Collection[tuple[Kind, str]] = ()
    """In a cluster, every name that the operator has published, even if it is deleted or not loaded here."""
    closed_tenants: Mapping[str, ClosedTenant] = field(default_factory=dict)
    restoring: bool = False
    """Whether the database was restored and awaits its ledger. Until then nothing is served, learned or deleted."""
    _chains: dict[str, Chain] = field(default_factory=dict, init=False, compare=False, repr=False)
    _sets_of: dict[str, list[str]] = field(default_factory=dict, init=False, compare=False, repr=False)

    @cached_property
    def tenants(self) -> frozenset[str]:
        return frozenset(tenant_of(full_id) for _, full_id in (*self.revisions, *self.unserved))

    @cached_property
    def for_platform(self) -> "Snapshot":
        """The plans for the platform's own work, which only a missing baseline hook set can stop.

        A closed tenant's hook sets are left out, since they may be those of a new owner, who must not see the data.
        """
        return replace(
            self,
            closures=[each for each in self.closures if each.coverage.tenant is None],
            hook_sets=[each for each in self.hook_sets if each.coverage.tenant not in self.closed_tenants],
            closed_tenants={},
            restoring=False,
        )

    def closure(self, tenant: str) -> CannotLoad | None:
        """The error for a tenant that is closed as a whole."""
        closed = self.closed_tenants.get(tenant)
        reason = _RESTORING if self.restoring else closed and closed.message
        return CannotLoad(f'the tenant "{tenant}" is closed: {reason}', retry_after=30) if reason else None

    def chain(self, namespace_id: str) -> Chain:
        """The hook chain of a namespace. Raises Unavailable while the namespace is closed."""
        if namespace_id in self._chains:
            return self._chains[namespace_id]
        if closed := self.closure(tenant_of(namespace_id)):
            raise closed
        for closure in self.closures:
            if closure.coverage.includes(namespace_id):
                raise CannotLoad(f'the namespace "{namespace_id}" is closed: {closure.reason}', retry_after=5)
        active = [each for each in self.hook_sets if each.coverage.includes(namespace_id)]
        own, baseline = ([each.loaded for each in active if each.baseline == wanted] for wanted in (False, True))
        chain = Chain(own, baseline, self.built_in)
        if len(self._chains) < _NAMESPACES_KEPT:
            self._chains[namespace_id] = chain
        return chain

    def guideline_sets_of(self, namespace_id: str) -> Sequence[str]:
        """The full ids of the GuidelineSets that cover a namespace."""
        if (found := self._sets_of.get(namespace_id)) is None:
            found = [name for name, each in self.guideline_sets.items() if each.coverage.includes(namespace_id)]
            if len(self._sets_of) < _NAMESPACES_KEPT:
                self._sets_of[namespace_id] = found
        return found

    @cached_property
    def experiments(self) -> Mapping[str, Sequence[Experiment]]:
        """The experiments in force, by memory namespace and then in the order of their names."""
        found: dict[str, list[Experiment]] = {}
        for each in sorted(self.revisions.values(), key=lambda each: each.id):
            if isinstance(each.plan, ExperimentPlan) and tenant_of(each.plan.memory_namespace) == each.tenant:
                experiment = Experiment(each.tenant, each.name, each.revision, each.plan)
                found.setdefault(each.plan.memory_namespace, []).append(experiment)
        return found

    def experiments_of(self, namespace_id: str) -> Sequence[Experiment]:
        return self.experiments.get(namespace_id, ())

    def hook_digests(self, namespace_id: str) -> list[str]:
        return [each.digest for each in self.hook_sets if each.coverage.includes(namespace_id)]


class PlanSource(Protocol):
    def current(self) -> Snapshot:
        """Raises Unavailable until the list of plans has been read."""

    def close(self) -> None: ...


def profile_candidates(name: str, tenant: str, install_namespace: str | None) -> Iterator[tuple[str, str]]:
    """The (tenant, name) of each profile that a tenant may mean by a name, in the order of precedence."""
    owners = [tenant, install_namespace] if install_namespace else [tenant]
    prefix, dot, rest = name.partition(".")
    if dot and prefix in owners:
        yield prefix, rest
    for owner in (*owners, ""):
        yield owner, name
