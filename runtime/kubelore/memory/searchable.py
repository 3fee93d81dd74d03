"""The text by which an entity is found."""

from kubelore.entities import TRAJECTORY, Entity, NewEntity
from kubelore.jsontext import as_text

_TRANSCRIPT_OPENING = 2_000


def searchable_text(entity: NewEntity | Entity) -> str:
    """What recall matches. A transcript is found by its task, and the stub of a run by its trace id."""
    if entity.type != TRAJECTORY:
        return as_text(entity.content)
    fields = entity.content if isinstance(entity.content, dict) else {}
    messages = fields.get("messages")
    objects = [each for each in messages if isinstance(each, dict)] if isinstance(messages, list) else []
    asked = (each.get("content") for each in objects if each.get("role") == "user")
    return as_text(next(filter(None, asked), fields.get("trace_id") or entity.content))[:_TRANSCRIPT_OPENING]
