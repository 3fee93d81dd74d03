"""Which arguments differ between two calls of a tool."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kubelore.caching import cached_property
from kubelore.jsontext import canonical
from kubelore.processing.analysis.arguments import Path, leaves
from kubelore.processing.analysis.particulars import Particulars
from kubelore.processing.processors.recoveries.recovery import mentions, stems

WHOLE = "the input"
_LABELS = {"description", "explanation", "justification", "thought", "reasoning", "label", "comment", "note", "summary"}


@dataclass(frozen=True)
class Difference:
    """The values under one path, such as `flights[].date`, before and after."""

    path: str
    before: list[Any]
    after: list[Any]

    @cached_property
    def gone(self) -> list[Any]:
        return missing(self.before, self.after)

    @cached_property
    def come(self) -> list[Any]:
        return missing(self.after, self.before)


def differences(before: Any, after: Any, particulars: Particulars) -> list[Difference]:
    values: dict[str, tuple[list[Any], list[Any]]] = {}
    for side, arguments in enumerate((before, after)):
        for path, value in leaves(arguments):
            values.setdefault(_spell(path, particulars), ([], []))[side].append(value)
    return [
        Difference(path, old, new)
        for path, (old, new) in values.items()
        if Counter(map(_spelling, old)) != Counter(map(_spelling, new))
    ]


def argument_of(path: str) -> str:
    """The path up to its first list, within which a fix can take many shapes."""
    return path.partition("[]")[0]


def is_label(path: str, error: str) -> bool:
    """Whether an argument only describes or numbers the call, and the error does not speak of it."""
    is_tag = re.fullmatch(r"(?:request|call|trace|correlation)_?id", path, re.IGNORECASE)
    return (path.lower() in _LABELS or bool(is_tag)) and not mentions(error, path)


def named(paths: Sequence[str], error: str) -> list[str]:
    """The paths that the error names outright, or else those that share a word with it."""
    exact = [path for path in paths if any(mentions(error, key) for key in re.findall(r"\w{3,}", path))]
    return exact or [path for path in paths if stems(path) & stems(error)]


def _spell(path: Path, particulars: Particulars) -> str:
    def part(depth: int, key: str | int) -> str:
        if isinstance(key, int):
            return "[]"
        is_parameter = depth == 0 and particulars.is_parameter(key)
        return f".{key}" if is_parameter or particulars.is_schema_word(key) else ".*"

    return "".join(part(depth, key) for depth, key in enumerate(path)).removeprefix(".") or WHOLE


def _spelling(value: Any) -> str:
    return canonical(int(value) if isinstance(value, float) and value.is_integer() else value)


def missing(values: Sequence[Any], among: Sequence[Any]) -> list[Any]:
    present = set(map(_spelling, among))
    return [value for value in values if _spelling(value) not in present]
