"""Exact vector search on SQLite, over copies of the vectors in this process's memory.

A vector's row is never updated, its id is never reused, and SQLite commits ids in order. So a copy is brought up to
date, whoever wrote to the file, by reading the rows after its last id.

A copy has one byte for each dimension, since a search is as slow as the memory that it reads. It only gives an upper
bound for its vector's cosine. The vectors with the highest bounds are then read from the file, until no other could be
nearer. So the result is exact, and the copy of a deleted vector is never served.
"""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import simsimd
from numpy.typing import NDArray
from sqlalchemy import Executable, bindparam, select

from kubelore.store.db.batching import among
from kubelore.store.db.database import Connection
from kubelore.store.search import vectors as exact
from kubelore.store.search.scope import Scope
from kubelore.store.search.sieve import STATEMENTS_KEPT, Sieve
from kubelore.store.search.spaces import Space
from kubelore.store.search.vectors import Vector
from kubelore.store.tables.search import MOST_PASSAGES, TEXT_PART, vectors

BLOCK = 64
"""Only full blocks of this many vectors are kept. The rest of a shelf, or all of a small one, is read each time."""
# Kept blocks of equal length are joined up to this length, since each block costs a search a few calls.
_LONGEST_BLOCK = 16_384
# Once this many of the best have been checked one by one, the filters match so little that it is quicker to list that.
_MOST_CHECKED = 4_000
# A search that has checked more than this many vectors for each result looks whether the copies are outworn.
_MANY_CHECKED = 100
# More than float32 loses in a dot product of unit vectors.
_ROUNDING = 1e-4

_AFTER = "SELECT id, part, embedding FROM vectors WHERE space = ? AND shelf = ? AND id > ? ORDER BY id"
_COUNT = "SELECT count(*) FROM vectors WHERE space = ? AND shelf = ?"

_Key = tuple[int, int]
"""A space and a shelf."""


class _Block(NamedTuple):
    ids: NDArray[np.int64]
    is_task: NDArray[np.bool_]
    codes: NDArray[np.int8]
    steps: Vector
    """A vector is its codes times its step, to within half a step in each dimension."""

    @property
    def last_id(self) -> int:
        return int(self.ids[-1])

    @property
    def size(self) -> int:
        return sum(each.nbytes for each in self)


class Matrices:
    """Keeps up to `most_bytes` of the shelves that were searched last. What does not fit is read from the file."""

    def __init__(self, most_bytes: int) -> None:
        self.most_bytes = most_bytes
        self.size = 0
        self._shelves = OrderedDict[_Key, list[_Block]]()
        self._file_version: int | None = None
        self._lock = threading.RLock()

    def nearest(
        self, conn: Connection, space: Space, scope: Scope, shelf: int, query: exact.Vector, most: int
    ) -> dict[int, float]:
        """The same as `vectors.scan`."""
        key = (space.id, shelf)
        ids, bounds = _bounds(self._blocks(conn, key), query, space.unrelated)
        among_given, among_all = _checking(scope.sieve)
        best: dict[int, float] = {}
        count, checked, copies = 4 * most, 0, len(ids)
        while len(ids):
            places = np.argpartition(bounds, -count)[-count:] if count < len(ids) else slice(None)
            given = ids[places].tolist()
            found = exact.nearest_of(conn, among_given, query, most, space.unrelated, ids=given, **scope.parameters)
            best = exact.nearest_parts(((seq, TEXT_PART, each) for seq, each in found.items()), most, best, 0)
            bounds[places] = -np.inf
            if len(best) == most:
                may_be_nearer = bounds >= min(best.values())
            elif checked < _MOST_CHECKED <= checked + count:
                may_be_nearer = np.isin(ids, conn.scalars(among_all, scope.parameters).all())
                may_be_nearer[places] = False
            else:
                may_be_nearer = bounds > -np.inf
            ids, bounds, checked, count = ids[may_be_nearer], bounds[may_be_nearer], checked + count, count * 3
        if checked > _MANY_CHECKED * most:  # Few of the best were admitted, perhaps because they are deleted.
            self._drop_if_outworn(conn, key, copies)
        return best

    def clear(self) -> None:
        with self._lock:
            self._shelves.clear()
            self.size = 0

    def _blocks(self, conn: Connection, key: _Key) -> Iterator[_Block]:
        """All of a shelf. It is kept from its second search on, so a command that searches once needs no memory."""
        # VACUUM changes this number, and every erasure ends with one. So does restoring a backup into the file.
        version = conn.exec_driver_sql("PRAGMA schema_version").scalar_one()
        with self._lock:
            if version != self._file_version:
                self.clear()
                self._file_version = version
            if (kept := self._shelves.get(key)) is not None:
                self._shelves.move_to_end(key)
            blocks = list(kept or ())
        yield from blocks
        after = blocks[-1].last_id if blocks else 0
        for block in _read(conn, key, after):
            if len(block.ids) == BLOCK:
                self._keep(key, kept, block, after)
            after = block.last_id
            yield block
        if blocks and (copies := _length(kept or ())) > _length(blocks):
            self._drop_if_outworn(conn, key, copies)

    def _keep(self, key: _Key, kept: list[_Block] | None, block: _Block, after: int) -> None:
        with self._lock:
            # Another thread may have cleared the shelf, cut it short or added this block meanwhile.
            if self._shelves.setdefault(key, []) is not kept or (kept[-1].last_id if kept else 0) != after:
                return
            for other in self._shelves.values():
                while other and other is not kept and self.size + block.size > self.most_bytes:
                    self.size -= other.pop().size
            if self.size + block.size <= self.most_bytes:
                kept.append(block)
                self.size += block.size
            while len(kept) > 1 and len(kept[-2].ids) == len(kept[-1].ids) < _LONGEST_BLOCK:
                kept[-2:] = [_Block._make(map(np.concatenate, zip(*kept[-2:], strict=True)))]

    def _drop_if_outworn(self, conn: Connection, key: _Key, copies: int) -> None:
        """Copies of deleted vectors cost memory and time, so a shelf that has many is read anew."""
        if conn.exec_driver_sql(_COUNT, key).scalar_one() < copies * 3 / 4:
            with self._lock:
                if key in self._shelves:
                    self.size -= sum(block.size for block in self._shelves[key])
                    self._shelves[key] = []


def _length(blocks: Iterable[_Block]) -> int:
    return sum(len(block.ids) for block in blocks)


def _read(conn: Connection, key: _Key, after: int) -> Iterator[_Block]:
    with conn.exec_driver_sql(_AFTER, (*key, after)) as rows:
        for some in rows.partitions(BLOCK):
            ids, parts, packed = zip(*some, strict=True)
            part = np.array(parts)
            is_task = (part < TEXT_PART) | (part > MOST_PASSAGES)
            yield _Block(np.array(ids, np.int64), is_task, *_quantized(exact.unpacked(packed)))


def _quantized(rows: Vector) -> tuple[NDArray[np.int8], Vector]:
    steps = np.maximum(np.abs(rows).max(axis=1), np.float32(_ROUNDING)) / np.float32(127)
    return np.rint(rows / steps[:, None]).astype(np.int8), steps


def _bounds(blocks: Iterable[_Block], query: Vector, unrelated: float) -> tuple[NDArray[np.int64], Vector]:
    """The vectors' ids, and for each a value that its likeness to the query cannot exceed."""
    (codes,), (step,) = _quantized(query[None])
    scored = [(each.ids, each.is_task, each.steps, np.asarray(simsimd.dot(each.codes, codes))) for each in blocks]
    if not scored:
        return np.empty(0, np.int64), np.empty(0, np.float32)
    ids, is_task, steps, products = map(np.concatenate, zip(*scored, strict=True))
    # Rounding a vector changes the product by at most half of its step for each unit of the query. Rounding the query
    # changes it by at most the length of that change, since no stored vector is longer than 1.
    of_vectors, of_query = np.abs(codes * step).sum() / 2, np.linalg.norm(query - codes * step)
    bounds = (products.astype(np.float32) * step + of_vectors) * steps + np.float32(of_query + _ROUNDING)
    bounds[is_task] = exact.task_likeness(bounds[is_task].astype(float), unrelated)
    return ids, bounds


@lru_cache(STATEMENTS_KEPT)
def _checking(sieve: Sieve) -> tuple[Executable, Executable]:
    return (
        exact.comparing(among(vectors.c.id, bindparam("ids")) & sieve.admits_row(vectors, "sqlite"), "sqlite"),
        select(vectors.c.id).where(exact.of_admitted(sieve, "sqlite")),
    )
