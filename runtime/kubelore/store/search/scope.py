"""Which entities a search may return."""

from dataclasses import dataclass
from typing import Any

from kubelore.api.filters import Condition, Value
from kubelore.caching import cached_property
from kubelore.entities import GUIDELINE, TRAJECTORY
from kubelore.store.entities.entities import EntityRow
from kubelore.store.search.sieve import Sieve, Test
from kubelore.store.search.terms import number
from kubelore.store.search.withholding import Lessons

SHARED_SHELVES = (0, 1)


def shelf_of(type: str, subject_id: str | None) -> int:
    """An entity's shelf, which is its partition of the search indexes.

    Trajectories are kept apart from other types, and each subject from all others. Entities with no subject are on the
    two shared shelves.
    """
    kind = int(type == TRAJECTORY)
    return kind if subject_id is None else number(kind, subject_id)


@dataclass(frozen=True)
class Scope:
    namespace: str
    subjects: tuple[str | None, ...]
    """None stands for the entities that have no subject."""
    conditions: tuple[Condition, ...] = ()
    min_support: int = 1
    texts_only: bool = False
    """Match only entities' own texts, not their source tasks: two lessons from one task need not be alike."""
    any_state: bool = False
    """Also match the entities that are pending or rejected."""
    withheld: tuple[Lessons, ...] = ()
    """What experiments keep from this search."""
    place: int = 0
    """Tells its parameters from those of the other scopes in one statement."""

    @cached_property
    def sieve(self) -> Sieve:
        tests = tuple(Test.of(each, f"filter_{self.place}_{at}") for at, each in enumerate(self.conditions))
        return Sieve(tests, self.min_support, self.texts_only, self.any_state, self.withheld, self.place)

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """The values that `sieve` leaves out."""
        tests = zip(self.sieve.tests, self.conditions, strict=True)
        return {"namespace": self.namespace, **dict(each for test, given in tests for each in test.parameters(given))}

    @cached_property
    def _types(self) -> set[Value]:
        """The types that were asked for. With none, one type stands for all that share its shelf."""
        named = [set(one.values) for one in self.conditions if one.field == "type" and one.operator == "in"]
        return set.intersection(*named) if named else {GUIDELINE}

    @property
    def includes_trajectories(self) -> bool:
        return TRAJECTORY in self._types

    @cached_property
    def shelves(self) -> list[int]:
        return sorted({shelf_of(str(type), subject) for type in self._types for subject in self.subjects})

    def contains(self, row: EntityRow) -> bool:
        """Whether the entity is live and has this scope's namespace and one of its subjects.

        Index rows are found by hashes, which can collide, so every search result must pass this check.
        """
        is_served = row.deleted_at is None and (self.any_state or row.state == "live")
        return is_served and row.namespace == self.namespace and row.subject_id in self.subjects
