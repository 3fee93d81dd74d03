"""Replaces a customer's ids, names and amounts (the "particulars") with placeholders, so that a text can be shared."""

import re
from collections.abc import Iterable, Iterator, Mapping
from http import HTTPStatus
from itertools import pairwise
from typing import Any

from kubelore.caching import cached_property
from kubelore.processing.analysis import sql
from kubelore.processing.analysis.arguments import key_of, leaves, parse_arguments
from kubelore.processing.analysis.attempts import Attempts
from kubelore.processing.analysis.vocabulary import is_all_common, is_common, is_compound, parts_of
from kubelore.trajectories.model import Trajectory

PLACEHOLDERS = re.compile(r"<\w+>(?:[\s,]*<\w+>)*")

_TASK_CHARS = 400
_VALUE_CHARS = 200
# Tokens exclude scripts written without spaces. There, one digit would get a whole sentence replaced.
_LETTER = r"[^\W\u0e00-\u0eff\u2e80-\u9fff\uac00-\ud7af]"
_TOKEN = rf"[$€£¥#~@./\\]{{0,2}}{_LETTER}+(?:(?:[-.@/\\+:=%~&?'’]{{1,3}}|(?<=\d),(?=\d)){_LETTER}+)*[%/]?"
_VALUE_START, _VALUE_END = re.compile(rf"(?<!{_LETTER})(?<!\w[-./@])"), re.compile(rf"(?![-./@]?{_LETTER})")
_QUOTED = r"""(?<!\w)(?:'[^'\n]*'|"[^"\n]*"|`[^`\n]*`|‘[^’\n]*’|“[^”\n]*”|«[^»\n]*»)(?!\w)|「[^」\n]*」"""
_PIECE = re.compile(rf"(?P<done><\w+>)|(?P<redacted>\[[A-Z][A-Z_:\d]+\])|(?P<quoted>{_QUOTED})|(?P<token>{_TOKEN})")
_PEOPLE = "user|customer|owner|author|member|employee|patient|passenger|guest|recipient|sender|assignee|tenant|company"
PERSONAL_KEY = re.compile(rf"name|login|mail|address|street|city|holder|{_PEOPLE}|(?:_|^)(?:by|to|from)$", re.I)
_BEFORE_NAME = re.compile(rf"\b(?:{_PEOPLE}|account|(?<!group )by|belongs to|assigned to|name is|named)[:=]? $", re.I)
_TITLE = r"\b(?:Mr|Mrs|Ms|Dr|Prof)\.? "
INTRODUCED = re.compile(rf"(?:\b(?i:i['’]m|i am|name is|this is) |{_TITLE})([A-Z][a-z]+(?: [A-Z][a-z]+)*)")
_THING = "table|column|relation|constraint|index|database|schema|module|package|branch|bucket|pod|file|directory"
_BEFORE_QUOTED_VALUE = re.compile(rf"\b(?:{_THING}|named|near)s?:? $", re.I)
_BEFORE_VALUE = re.compile(rf"\b(?:(?:no such|unknown) (?:{_THING}):|current branch) $", re.I)
_SAID_NAME = re.compile(r"(?:(?i:name is) (\w+)|(?<=[\w,] )([A-Z]\w+))")
_BEFORE_CODE = re.compile(
    r"(?:http(?:/[\d.]+)?|(?:status|exit|error|return)[ _]?code|status|errno)[:= ]+$|error $", re.I
)
_AFTER_CODE = re.compile("|".join([":? (?:Client|Server) Error", *(f":? {s.phrase}" for s in HTTPStatus)]), re.I)
_AMOUNT = re.compile(r"[$€£¥]?\d[\d.,]*%?")
_EXCEPTION = re.compile(r"[A-Za-z_]+\d?\.?[A-Za-z_.]*(?:Error|Exception|Warning)")


def without_compounds(error: str) -> str:
    """Mask the hyphenated words of a generalised error, to compare it. Each may be the name of a host or a pod."""
    return re.sub(
        _TOKEN, lambda word: "<name>" if is_compound(word[0]) and not is_all_common(word[0]) else word[0], error
    )


class Particulars:
    """Generalises texts, using one run's arguments, results and messages to tell which words are private."""

    def __init__(self, trajectory: Trajectory, attempts: Attempts) -> None:
        self._trajectory, self._calls = trajectory, attempts.calls
        self._values = [(key_of(path), value) for call in self._calls for path, value in leaves(call.arguments)]

    def general_error(self, text: str, arguments: Any) -> str:
        """Generalise an error. An argument's value is replaced by its name, as in `no seats on <flight_number>`."""
        passed = {str(value): key_of(path) for path, value in leaves(arguments) if isinstance(value, str)}
        words = {word for value in passed for word in re.findall(r"\w+", value.casefold())}
        # Programs quote an operand between colons, as in `ls: reports: No such file`.
        operands = {word for value in passed for word in value.split()[1:]}
        text = ": ".join("<value>" if part in operands else part for part in text.split(": "))
        return self._general(self._without_values(text, {**self._names, **passed}), words, is_prose=False)

    def general_task(self, text: str) -> str:
        text = " ".join(text[: _TASK_CHARS + 1].split(" ")[: -1 if len(text) > _TASK_CHARS else None]) or "…"
        for name in {each for each in (*self._names, *self._literals) if " " in each.strip() and each.istitle()}:
            # Ignore case: users type full names in lower case, and both parts may be common words.
            if name.casefold() in text.casefold():
                text = re.sub(rf"\b{re.escape(name)}\b", "<name>", text, flags=re.IGNORECASE)
        return " ".join(self._general(self._without_values(text, self._names), set(), is_prose=True).split())

    def is_parameter(self, key: str) -> bool:
        """Whether a top-level argument key is a parameter name. Lenient, since such keys are rarely data."""
        return bool(re.fullmatch(r"[a-z_][A-Za-z_]{0,40}", key)) and self._people.isdisjoint(parts_of(key.lower()))

    def is_schema_word(self, word: str) -> bool:
        """Whether a key is part of a tool's interface, rather than data such as a person's name used as a map key."""
        if word in self._declared:
            return True
        parts = parts_of(word)
        plain = re.fullmatch(r"[A-Za-z_][A-Za-z_-]{0,40}\d?", word) and any(map(is_common, parts))
        return bool(plain) and word not in self._names and not any(part.casefold() in self._people for part in parts)

    @cached_property
    def _declared(self) -> set[str]:
        paths = [path for path, _ in leaves(self._trajectory.tools or [])]
        names = {str(name) for path in paths for key, name in pairwise(path) if key == "properties"}
        return names | {call.name for call in self._calls}

    @cached_property
    def _names(self) -> dict[str, str]:
        """Values under keys such as `last_name` in arguments and results, and names that the user states."""
        results = ((key_of(p), value) for call in self._calls for p, value in leaves(parse_arguments(call.result)))
        introduced = (("name", name) for text in self._said for name in INTRODUCED.findall(text))
        pairs = (*self._values, *results, *introduced, ("user", self._trajectory.subject_id))
        return {value: "name" for key, value in pairs if isinstance(value, str) and PERSONAL_KEY.search(key)}

    @cached_property
    def _said(self) -> list[str]:
        run = (*self._trajectory.context_messages, *self._trajectory.messages)
        return [message.content or "" for message in run if message.role == "user"]

    @cached_property
    def _literals(self) -> list[str]:
        return [text for _, value in self._values if isinstance(value, str) for text in sql.literals(value)]

    @cached_property
    def _people(self) -> set[str]:
        said = (a or b for text in self._said for a, b in _SAID_NAME.findall(text))
        names = (
            name for name in (*self._names, *said, *self._literals) if len(name) <= _VALUE_CHARS and not name.isupper()
        )
        words = {word for name in names for word in re.findall(r"[^\W\d_]{2,}", name.casefold())}
        return {word for word in words if not is_common(word)}

    def _without_values(self, text: str, keys: Mapping[str, str]) -> str:
        present = [value for value in keys if 1 < len(value) <= _VALUE_CHARS and value.strip() and value in text]

        def replace(value: str, start: int) -> str:
            key, before = keys[value], text[:start].rstrip("'\"` ")
            # A common word such as "payment" may appear by chance. Replace it only if it is a name or is presented as a
            # value.
            is_presented = before.endswith((":", "=", *parts_of(key))) or text[:start].endswith(tuple("'\"`"))
            is_name = value in self._names and (key != "name" or not value.islower())
            if value.isalpha() and is_common(value) and not (is_presented or is_name):
                return value
            return f"<{key}>" if key.isidentifier() and self.is_schema_word(key) else "<value>"

        pieces, end = [], 0
        for start, value in _occurrences(present, text):
            pieces += [text[end:start], replace(value, start)]
            end = start + len(value)
        return "".join([*pieces, text[end:]])

    def _general(self, text: str, passed: set[str], *, is_prose: bool) -> str:
        def replace(match: re.Match[str]) -> str:
            before, after = text[max(match.start() - 40, 0) : match.start()], text[match.end() :][:40]
            if match["token"]:
                return self._token(match[0], before, after, passed, is_prose)
            if match["quoted"]:
                inner = match[0][1:-1]
                if PLACEHOLDERS.fullmatch(inner):
                    return inner
                if _BEFORE_QUOTED_VALUE.search(before) and inner not in self._declared:
                    return "<value>"
                is_term = inner.isidentifier() and is_all_common(inner) and inner.casefold() not in passed
                return match[0] if inner in self._declared or (is_term and not inner.istitle()) else "<value>"
            return "<value>" if match["redacted"] else match[0]

        return re.sub(r"(<\w+>)(?:,? \1)+", r"\1", _PIECE.sub(replace, text))

    def _token(self, token: str, before: str, after: str, passed: set[str], is_prose: bool) -> str:
        if re.fullmatch(r"\d{1,3}", token) and (_BEFORE_CODE.search(before) or _AFTER_CODE.match(after)):
            return token
        if token in self._declared or token.startswith("HTTP/") or _EXCEPTION.fullmatch(token):
            return token
        if _BEFORE_VALUE.search(before):
            return "<value>"
        if _AMOUNT.fullmatch(token):
            return "<number>"
        if re.search(r"[/\\]", token):
            return "<path>"
        if re.search(r"[\d@]", token):
            return "<value>"
        word = token.replace("’", "'")
        if is_common(word):
            return "<name>" if _is_beside_name(token, before, after) else token
        if is_all_common(word):
            return token
        stem = word.removesuffix("'s")
        return "<name>" if self._is_name(stem, before, word[len(stem) :] + after, passed, is_prose) else token

    def _is_name(self, word: str, before: str, after: str, passed: set[str], is_prose: bool) -> bool:
        """Whether a word that is not in the vocabulary should be treated as a name."""
        if word.casefold() in self._people or word.casefold() in passed or re.search(r"[_.:=]", word):
            return True
        if is_compound(word):
            return passed.issuperset(word.casefold().split("-")) or _stands_as_name(before, after)
        if word.isupper():
            beside_capitals = re.search(r"\b[A-Z]{2,} $", before) or re.match(r" [A-Z]{2,}\b", after)
            return len(word) > 4 or bool(beside_capitals) or bool(_BEFORE_NAME.search(before))
        if word.islower():
            return not is_prose and ("-" in word or _stands_as_name(before, after))
        opens_sentence = not before.strip() or before.rstrip(" *#").endswith((".", "!", "?", "\n"))
        return not (is_prose and opens_sentence and not re.match(r" [A-Z][a-z]|,| here", after))


def _occurrences(values: Iterable[str], text: str) -> Iterator[tuple[int, str]]:
    """Where the values stand as whole tokens, from the left. Of those that overlap, the first and longest counts.

    A pattern of each run's values would take far longer to compile than this takes to search.
    """
    longest: dict[int, str] = {}
    for value in sorted(values, key=len):
        start = -1
        while (start := text.find(value, start + 1)) >= 0:
            if _VALUE_START.match(text, start) and _VALUE_END.match(text, start + len(value)):
                longest[start] = value
    end = 0
    for start, value in sorted(longest.items()):
        if start >= end:
            yield start, value
            end = start + len(value)


def _stands_as_name(before: str, after: str) -> bool:
    """Whether a lower-case word is placed like a name: "locked by imke ravndal", "imke ravndal's card"."""
    if _BEFORE_NAME.search(before):
        return True
    if (earlier := re.search(r"(\w+) $", before)) and not is_common(earlier[1]):
        before = before[: earlier.start()]
    if (later := re.match(r" (\w+)", after)) and not is_common(later[1]):
        after = after[later.end() :]
    return bool(_BEFORE_NAME.search(before) or re.match(r"['’]s\b", after))


def _is_beside_name(word: str, before: str, after: str) -> bool:
    """Whether a common word is part of a name, as in "Mia Price" and "Grant Okafor"."""
    if word.istitle() and (re.search(f"{_TITLE}$", before) or (word == "May" and re.match(r" \d", after))):
        return True
    if not word.istitle() or _BEFORE_NAME.fullmatch(f"{word} "):
        return False
    neighbours = (re.search(r"(\w+) $", before), re.match(r" (\w+)", after))
    return any(each and each[1].istitle() and not is_common(each[1]) for each in neighbours)
