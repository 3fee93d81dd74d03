"""The changes that a write can commit. Conflict resolution turns a list of additions into a list of these."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from kubelore.caching import cached_property
from kubelore.door.screening import Screened, WithTexts
from kubelore.entities import Entity, NewEntity, Standing
from kubelore.store.entities import entities, versions

_Entity = TypeVar("_Entity", bound=NewEntity | Entity)
TASK = "task"
"""The name of the attached text that holds the task which an entity was learned from."""


def with_task(entity: _Entity, task: str | None) -> WithTexts[_Entity]:
    return WithTexts(entity, {TASK: task} if task else {})


@dataclass(frozen=True)
class Quotation:
    """A fuller text of an entity, which is stored only once two independent runs have proposed it."""

    screened: Screened
    mark: str
    """What the run's link keeps of it: see `links.quotation`."""


@dataclass(frozen=True)
class Add:
    """Store an entity. If its key (by default its content) is already live, that entity gains a source instead."""

    screened: Screened
    key: str | None = None
    keyed_by: tuple[str, int] | None = None
    """The processor that chose the key, and its `key_version`."""
    review_reason: str | None = None
    """Why a person must approve it before it is served. It is then stored as `pending`."""
    quotation: Quotation | None = None
    known_fingerprint: bytes | None = None
    """For a proposal that was set aside, whose key and text before redaction are no longer known."""

    @property
    def entity(self) -> NewEntity:
        return self.screened.entity

    @property
    def redaction(self) -> bytes:
        return self.screened.redaction if self.key is None else b""

    @cached_property
    def fingerprint(self) -> bytes:
        return self.known_fingerprint or entities.fingerprint(self.entity, self.key) + self.redaction

    @property
    def new(self) -> versions.New:
        plugin, key_version = self.keyed_by or (None, None)
        return versions.New(self.entity, plugin, key_version, Standing.waiting(self.review_reason))

    @property
    def task(self) -> str:
        return self.screened.texts.get(TASK, "")


@dataclass(frozen=True)
class Support:
    """The target already says what the incoming entity says."""

    incoming: Add
    target: Entity


@dataclass(frozen=True)
class Rewrite:
    """Replace the target's text by `entity`. Its earlier writers and the new source become joint writers.

    The commit screens `entity`, since a model may have written it.
    """

    target: Entity
    entity: NewEntity
    incoming: Add | None = None
    absorbed: tuple[Entity, ...] = ()
    """Other stored entities that the new text replaces. Their lineage and support move to the target."""


@dataclass(frozen=True)
class Supersede:
    """Soft-delete the target. It can be restored."""

    target: Entity


Change = Add | Support | Rewrite | Supersede


def attach_tasks(tasks: Iterable[str | None]) -> dict[str, str]:
    """The distinct tasks of an entity's sources, as attached texts."""
    return {f"{TASK}_{number}": task for number, task in enumerate(dict.fromkeys(filter(None, tasks)), 1)}
