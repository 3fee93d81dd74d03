"""Plans: validated specs with their defaults filled in, as canonical JSON with a digest."""

import json
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any, Literal, Self

from pydantic import Field

from kubelore.caching import cached_property
from kubelore.errors import Unavailable
from kubelore.jsontext import canonical, parse_json, text_digest
from kubelore.schema import CamelModel, added

Kind = Literal["ProcessingProfile", "HookPluginSet", "RetentionPolicy", "GuidelineSet", "MemoryExperiment"]
HookName = Literal[
    "memory_pre_write",
    "memory_pre_metadata_patch",
    "memory_pre_delete",
    "memory_pre_namespace_delete",
    "memory_post_read",
    "llm_pre_call",
]
HookMode = Literal["sequential", "transform", "concurrent", "audit", "fire_and_forget", "disabled"]
ReviewPolicy = Literal["risky", "always", "never"]
OnError = Literal["fail", "ignore", "disable"]


def covers(globs: Iterable[str], namespace_id: str) -> bool:
    return any(fnmatchcase(namespace_id, glob) for glob in globs)


def whole_tenant(tenant: str) -> tuple[str, ...]:
    return tenant, f"{tenant}.*"


class CannotLoad(Unavailable):
    """This process cannot load a plan that the operation needs. Another process, or a later revision, may work."""


class PlanBase(CamelModel):
    """The base of all plans. A new field needs a default that keeps the old behaviour, given with `added`.

    Earlier releases reject unknown fields. Omitting the default lets them read every plan that does not use the field.
    """

    schema_version: Literal[1] = 1

    @cached_property
    def text(self) -> str:
        """The plan's stored JSON. A plan from `read_plan` keeps its original text, even if the model has new fields."""
        return canonical(self.model_dump(mode="json"))

    @property
    def document(self) -> Any:
        return json.loads(self.text)

    @cached_property
    def digest(self) -> str:
        return text_digest(self.text)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        return (
            type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | dict(update))
            if update
            else self
        )


class ProcessorPlan(CamelModel):
    id: str
    plugin: str
    version: str
    config: dict[str, Any]


class ResolverPlan(CamelModel):
    model: str | None = None
    """If None, the resolver uses the model that the processor called."""


class ProfilePlan(PlanBase):
    kind: Literal["ProcessingProfile"] = "ProcessingProfile"
    keep_transcripts: bool = False
    processors: tuple[ProcessorPlan, ...]
    resolver: ResolverPlan = Field(default_factory=ResolverPlan)
    review: ReviewPolicy = added("risky")


class HookPlan(CamelModel):
    name: str
    plugin: str
    version: str
    hooks: tuple[HookName, ...]
    mode: HookMode
    priority: int
    on_error: OnError
    timeout_seconds: float
    config: dict[str, Any]


class HookSetPlan(PlanBase):
    kind: Literal["HookPluginSet"] = "HookPluginSet"
    namespaces: tuple[str, ...]
    """Namespace globs, which match only within the set's tenant."""
    plugins: tuple[HookPlan, ...]


class RulePlan(CamelModel):
    name: str
    entity_type: str
    """`*` for every type."""
    max_age_days: int | None = None
    max_unused_days: int | None = None
    action: Literal["flag", "delete"] = "flag"
    on_missing_access_signal: Literal["skip", "flag", "delete"] = "skip"
    cascade_derived: bool = False


class RetentionPlan(PlanBase):
    """A compiled policy. It omits `suspend`, which must apply even when the rest of the spec is invalid."""

    kind: Literal["RetentionPolicy"] = "RetentionPolicy"
    schedule: str
    time_zone: str = "UTC"
    namespaces: tuple[str, ...]
    dry_run: bool = True
    restore_window_days: int = 7
    max_delete_percent: int = 25
    rules: tuple[RulePlan, ...]


class GuidelinePlan(CamelModel):
    name: str
    content: str
    trigger: str | None = None
    pinned: bool = False


class GuidelineSetPlan(PlanBase):
    kind: Literal["GuidelineSet"] = "GuidelineSet"
    namespaces: tuple[str, ...]
    guidelines: tuple[GuidelinePlan, ...]


class WithholdPlan(CamelModel):
    processing_profile: str
    """The profile as a request would name it: the tenant's own, or else a shared one."""
    revision: int


class ExperimentPlan(PlanBase):
    kind: Literal["MemoryExperiment"] = "MemoryExperiment"
    memory_namespace: str
    holdout_percent: int
    withhold: WithholdPlan | None = None
    """The profile revision on trial. If None, everything that was learned is withheld."""


Plan = ProfilePlan | HookSetPlan | RetentionPlan | GuidelineSetPlan | ExperimentPlan


class Revision(CamelModel):
    """A plan, with the name and number that it was published under."""

    tenant: str
    """Empty for a shared profile that was stored under a bare id."""
    name: str
    revision: int
    plan: Plan = Field(discriminator="kind")
    spec_digest: str = ""
    """The digest of the spec that the plan was compiled from, or empty if that was not recorded."""

    @property
    def id(self) -> str:
        return f"{self.tenant}.{self.name}" if self.tenant else self.name


class _Document(CamelModel):
    plan: Plan = Field(discriminator="kind")


def read_plan(text: str) -> Plan:
    """Parse a stored plan. Raises InvalidInput if it has a field or a value that this release does not know."""
    plan = _Document.parse({"plan": parse_json(text)}).plan
    vars(plan)["text"] = text
    return plan
