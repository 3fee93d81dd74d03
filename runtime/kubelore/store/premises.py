"""What an operation takes for granted about its namespace and the plans, and the SQL that tests whether it is still so.

The database describes all of it in one text. A process that remembers the text can have any statement compare it.
"""

from functools import cache
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Boolean, ColumnElement, Executable, Text, bindparam, func, literal_column, null, select

from kubelore.store import revisions
from kubelore.store.db.connections import frequent
from kubelore.store.db.database import Connection
from kubelore.store.guideline_sets import Taken
from kubelore.store.search import hnsw
from kubelore.store.search.scope import SHARED_SHELVES
from kubelore.store.search.spaces import Space
from kubelore.store.tables.core import namespaces

_SPACE = "id, embedder, weights, dimension, complete"
_INDEXED = ", ".join(hnsw.is_built("spaces.id", shelf) for shelf in SHARED_SHELVES)
_OWN_SPACES = "FROM spaces WHERE namespace = namespaces.id"
_SPACES = {
    "postgresql": f"(SELECT json_agg(json_build_array({_SPACE}, {_INDEXED}) ORDER BY id) {_OWN_SPACES})",
    "sqlite": f"json((SELECT json_group_array(json_array({_SPACE})) {_OWN_SPACES}))",
}


class Outdated(Exception):
    """An operation began on premises that no longer hold. It has had no effect, and must begin again."""


class Premises(NamedTuple):
    namespace: str
    generation: int | None
    """Of the stored plans. None in a cluster, whose plans are watched."""
    sets_taken: dict[str, Taken]
    spaces: list[Space]
    indexed: frozenset[tuple[int, int]]
    """The (space, shelf) of each HNSW index."""
    description: str

    @property
    def values(self) -> dict[str, str]:
        """The parameters of `hold`."""
        return {"premises_of": self.namespace, "premises": self.description}


def read(conn: Connection, namespace: str, *, with_plans: bool) -> Premises | None:
    """None if the namespace does not exist."""
    description = conn.scalar(_reading(conn.dialect.name, with_plans), {"premises_of": namespace})
    if description is None:
        return None
    generation, taken, listed = orjson.loads(description)
    spaces, indexed = [], set[tuple[int, int]]()
    for id, embedder, weights, dimension, complete, *built in sorted(listed or ()):
        spaces.append(Space(id, namespace, embedder, weights, dimension, bool(complete)))
        indexed.update((id, shelf) for shelf, is_built in zip(SHARED_SHELVES, built, strict=False) if is_built)
    sets_taken = {name: Taken.stored(each) for name, each in (taken or {}).items()}
    return Premises(namespace, generation, sets_taken, spaces, frozenset(indexed), description)


def hold(dialect: str, *, with_plans: bool) -> ColumnElement[bool]:
    """Whether the premises hold, as a column for a statement that is sent anyway. Null if the namespace is gone."""
    return _description(dialect, with_plans).op("=", return_type=Boolean)(bindparam("premises", type_=Text))


@cache
def _reading(dialect: str, with_plans: bool) -> Executable:
    return frequent(select(_description(dialect, with_plans)))


def _description(dialect: str, with_plans: bool) -> ColumnElement[str]:
    generation = revisions.GENERATION.scalar_subquery() if with_plans else null()
    spaces: ColumnElement[Any] = literal_column(_SPACES[dialect])
    if dialect == "postgresql":
        parts = func.json_build_array(generation, namespaces.c.guideline_sets, spaces)
    else:
        parts = func.json_array(generation, func.json(namespaces.c.guideline_sets), spaces)
    return select(parts.cast(Text)).where(namespaces.c.id == bindparam("premises_of")).correlate(None).scalar_subquery()
