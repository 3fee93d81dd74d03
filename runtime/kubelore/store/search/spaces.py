"""Vector spaces: one for each embedder, and each version of its weights, that a namespace has been indexed with."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, literal, select, text, update

from kubelore.store.db.batching import among
from kubelore.store.db.database import Connection, fetch, insert
from kubelore.store.db.gathering import Lookup
from kubelore.store.entities.entities import STILL_LIVE
from kubelore.store.entities.stubs import IS_STUB
from kubelore.store.tables.core import IS_LESSON, entities
from kubelore.store.tables.search import spaces, vectors


class Model(NamedTuple):
    """An embedding model. Vectors are comparable only if all three fields are equal."""

    name: str
    weights: str
    dimension: int


class Space(NamedTuple):
    id: int
    namespace: str
    embedder: str
    """The model's name. A namespace's later spaces of the same model add `@WEIGHTS`, since this must be unique."""
    weights: str | None
    dimension: int
    complete: bool
    unrelated: float = 0
    """The embedder's cosine for unrelated texts. It is not stored: a search fills it in."""

    @property
    def model(self) -> str:
        return self.embedder.removesuffix(f"@{self.weights}")


_SPACES = select(*(spaces.c.get(name, literal(0)) for name in Space._fields)).order_by(spaces.c.id)
_OF_NAMESPACE = _SPACES.where(spaces.c.namespace == bindparam("namespace"))


def of_namespace(conn: Connection, namespace: str) -> list[Space]:
    return lookup(namespace).on(conn)


def lookup(namespace: str) -> Lookup[list[Space]]:
    return Lookup(_OF_NAMESPACE, {"namespace": namespace}, lambda rows: sorted(Space(*row) for row in rows))


def every(conn: Connection) -> list[Space]:
    return fetch(conn, Space, _SPACES)


def pick(known: Collection[Space], model: Model) -> Space | None:
    alike = (one for one in known if (one.model, one.dimension) == (model.name, model.dimension))
    return next((one for one in alike if one.weights in (None, model.weights)), None)


def adopt(conn: Connection, name: str, weights: str) -> None:
    """Set the current weights version on this embedder's spaces that have none, so that a later change is detected."""
    conn.execute(update(spaces).where(spaces.c.embedder == name, spaces.c.weights.is_(None)).values(weights=weights))


def create(conn: Connection, namespace: str, model: Model, *, filling: Collection[int]) -> Space:
    """Find or create the namespace's space for this model.

    `filling` lists the entities about to get all their vectors. If there are others, a new space starts incomplete.
    """
    complete = not _has_texts(conn, namespace, ~among(entities.c.seq, filling))
    values = {"namespace": namespace, "weights": model.weights, "dimension": model.dimension, "complete": complete}
    names = iter((model.name, f"{model.name}@{model.weights}"))
    while (space := pick(of_namespace(conn, namespace), model)) is None:
        conn.execute(insert(conn, spaces).on_conflict_do_nothing(), values | {"embedder": next(names)})
    return space


def needs_vectors(conn: Connection, namespace: str, *, trajectories: bool) -> bool:
    """Whether any live entity is of a kind that has vectors. Without `trajectories`, those are not looked through."""
    return _has_texts(conn, namespace, STILL_LIVE, *([] if trajectories else [text(IS_LESSON)]))


def _has_texts(conn: Connection, namespace: str, *such: Any) -> bool:
    query = select(entities.c.seq).where(entities.c.namespace == namespace, *such, ~IS_STUB)
    return conn.scalar(query.limit(1)) is not None


def mark(conn: Connection, ids: Collection[int], *, complete: bool) -> None:
    if ids:
        conn.execute(update(spaces).where(spaces.c.id.in_(ids)).values(complete=complete))


def remove_some(conn: Connection, space: Space, most: int) -> bool:
    """Delete up to `most` of the space's vectors, and the space once it is empty. Returns False when it is deleted."""
    some = select(vectors.c.id).where(vectors.c.space == space.id).limit(most)
    if conn.execute(delete(vectors).where(vectors.c.id.in_(some))).rowcount == most:
        return True
    conn.execute(delete(spaces).where(spaces.c.id == space.id))
    return False
