"""Telling a stub: a run's record without a transcript. Its text is its trace id, which needs no vector.

Both tests read the content as it is stored, so that they cannot disagree.
"""

from typing import Any

from sqlalchemy import Text, func, type_coerce

from kubelore.entities import TRAJECTORY
from kubelore.jsontext import compact
from kubelore.store.tables.core import entities

_OPENING, _TRANSCRIPT = '{"trace_id":"', '"messages":'
_WITHOUT_ID = f'{_OPENING}"'
_STORED = type_coerce(entities.c.content, Text)

# Not LIKE, which ignores case on SQLite.
IS_STUB = (
    (entities.c.type == TRAJECTORY)
    & (func.substr(_STORED, 1, len(_OPENING)) == _OPENING)
    & (func.substr(_STORED, 1, len(_WITHOUT_ID)) != _WITHOUT_ID)
    & (func.replace(_STORED, _TRANSCRIPT, "") == _STORED)
)


def is_stub(type: str, content: Any) -> bool:
    # A transcript is large, and has its messages at the top.
    stored = compact(content) if type == TRAJECTORY and isinstance(content, dict) and "messages" not in content else ""
    return stored.startswith(_OPENING) and not stored.startswith(_WITHOUT_ID) and _TRANSCRIPT not in stored
