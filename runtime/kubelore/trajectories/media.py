"""Replaces images, audio and files by placeholders, so that their bytes reach neither a model nor the database.

Within text, that covers a data URL, a file of a common type, and any other base64 of 4,096 characters or more.
"""

import re
from typing import Any

from kubelore.trajectories.parts import MEDIA, OPAQUE, known_type, part_type, unwrapped
from kubelore.trajectories.shapes import Fields, fields_of, word

_PAYLOADS = {
    *("source", "data", "base64", "image", "image_url", "audio", "video", "document"),
    *("file_id", "file_data", "input_audio", "modality"),
}
_MIME_TYPES = ("mimeType", "mime_type", "mediaType", "media_type")
# How each kind of file begins, in base64.
_SIGNATURES = {
    **dict.fromkeys(("iVBORw0KGgo", "/9j/", "R0lGOD", "UklGR"), "[image]"),
    **dict.fromkeys(("SUQz", "T2dnUw"), "[audio]"),
    **dict.fromkeys(("JVBERi0", "UEsDB"), "[file]"),
}
_SHORTEST = 64
_SHORTEST_UNSIGNED = 4096
_RUN = re.compile(r"[A-Za-z0-9+/_-]+")
_LINES = rf"(?>(?:\r?\n|\\n)[A-Za-z0-9+/]{{{_SHORTEST},}}+)*+(?:(?:\r?\n|\\n)[A-Za-z0-9+/]++(?==))?={{0,2}}"
_ENCODED = re.compile(
    rf"data:(?P<mime>[\w.+-]{{1,40}}/[\w.+-]{{1,80}})(?:;[\w=.-]{{1,40}}){{0,3}};base64,(?>[A-Za-z0-9+/]|\\/)++{_LINES}"
    rf"|(?<![\w+/-])(?:(?P<signature>{'|'.join(_SIGNATURES)})[A-Za-z0-9+/_-]{{{_SHORTEST},}}+{_LINES}"
    rf"|[A-Za-z0-9+/_-]{{{_SHORTEST_UNSIGNED},}}+={{0,2}})"
)
_MIXED = (re.compile("[a-z]"), re.compile("[G-Z]"), re.compile("[0-9]"))


def placeholder(part: Fields) -> str:
    """The placeholder for a part that is known to be media."""
    return _by_mime_type(word(unwrapped(part), *_MIME_TYPES)) or MEDIA.get(part_type(part), "[file]")


def is_media(value: Fields) -> bool:
    """Whether an object in a tool's output is media. A tool's own data may well have a key `image` or a type `file`."""
    if known_type(word(value, "type")) in MEDIA:
        return not _PAYLOADS.isdisjoint(value) and fields_of(value.get("source")).get("type") != "text"
    if value.get("kind") == "binary":
        return "data" in value
    if len(value) != 1 or part_type(value) not in MEDIA:
        return False
    inner = fields_of(*value.values())
    return {"format", "source"} <= inner.keys() or ("data" in inner and bool(word(inner, *_MIME_TYPES)))


def without_media(value: Any) -> Any:
    if isinstance(value, list):
        return [without_media(item) for item in value]
    if not isinstance(value, dict):
        return value
    if is_media(value):
        return placeholder(value)
    return {key: without_media(item) for key, item in value.items() if key not in OPAQUE}


def without_base64(text: str) -> str:
    """Replace data URLs, files of a known kind in base64, and any other base64 too long to be a key or an id."""
    return _ENCODED.sub(_replacement, text) if len(text) > _SHORTEST and _may_hold_base64(text) else text


def _may_hold_base64(text: str) -> bool:
    """Far quicker than the search. A long run covers a whole one of these windows."""
    window = _SHORTEST_UNSIGNED // 2
    if any(_RUN.fullmatch(text, start, start + window) for start in range(0, len(text) - window + 1, window)):
        return True
    return ";base64," in text or any(signature in text for signature in _SIGNATURES)


def _replacement(found: re.Match[str]) -> str:
    if found["mime"]:
        return _by_mime_type(found["mime"]) or "[file]"
    if found["signature"]:
        return _SIGNATURES[found["signature"]]
    return "[file]" if all(kind.search(found[0], 0, 200) for kind in _MIXED) else found[0]


def _by_mime_type(mime_type: str) -> str:
    return {"image": "[image]", "audio": "[audio]"}.get(mime_type.partition("/")[0].lower(), "")
