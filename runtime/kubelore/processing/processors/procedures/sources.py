"""Where each value of a call came from, and so whether it is shown or becomes a placeholder.

A value is shown if the tool's definition or one of its errors lists it, or if it is a plain word or code that the user
did not say and its argument holds no name, id or free text.
"""

import re
from collections.abc import Iterator, Sequence

from kubelore.caching import cached_property
from kubelore.processing.analysis.arguments import key_of, leaves
from kubelore.processing.analysis.attempts import Call
from kubelore.processing.analysis.particulars import PERSONAL_KEY
from kubelore.processing.analysis.vocabulary import is_everyday, parts_of
from kubelore.processing.processors.procedures.slots import Slot, words_of
from kubelore.processing.sharing.origins import Origins, plain
from kubelore.processing.sharing.wording import phrase
from kubelore.trajectories.model import Trajectory

_CHOICES = {
    *("type", "kind", "status", "mode", "format", "level", "priority", "severity", "method"),
    *("action", "category", "currency", "unit", "units", "sort", "direction", "version", "tier"),
}
_NOT_CHOICES = {"id", "ids", "key", "password", "secret", "token", "code", "query", "text", "title", "subject"}
_TOKEN = re.compile(r"[A-Za-z][A-Za-z_./+-]{0,40}\d{0,2}")
_RELATIVE_PATH = re.compile(r"(?:\.{1,2}/)?\.?[A-Za-z*][A-Za-z_./*:-]{0,60}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?Z?)?")
_SHORTEST_TRACED = 3
_TRACED_CHARS = 200


def phrase_of(slot: Slot) -> str:
    is_whole = isinstance(slot.value, float) and slot.value.is_integer()
    return phrase(str(int(slot.value) if is_whole else slot.value)[:_TRACED_CHARS].rpartition("://")[2])


def _unusual(text: str) -> set[str]:
    return {word for word in words_of(text) if len(word) > 2 and not is_everyday(word)}


class Sources:
    def __init__(self, trajectory: Trajectory, origins: Origins, calls: Sequence[Call]) -> None:
        self._tools, self._origins, self._calls = trajectory.tools or [], origins, calls
        self._said, self._system = phrase(origins.said), phrase(origins.system)
        self._subject = trajectory.subject_id or ""
        self._results: dict[int, str] = {}

    def is_given(self, slot: Slot) -> bool:
        """Whether the user or the system prompt gave the value."""
        return (part := phrase_of(slot)) in self._said or part in self._system

    def is_link(self, slot: Slot, taker: Call) -> bool:
        """Whether the agent was handed the whole URL, and so did not build it from the API's routes."""
        url = str(slot.value)
        return url in self._origins.said or (url in self._origins.returned and self.giver(slot, taker) is not None)

    def names_given(self, text: str) -> set[str]:
        """The words of `text` that may be names, and that the user, the system prompt or the subject's id has."""
        return _unusual(text) & self._given_words

    def has_proper_name(self, text: str) -> bool:
        """Stricter, for a text that may as well be a column which the user or the system prompt mentions."""
        said, people = self._origins.said, self._origins.people
        return any(name.title() in said or phrase(name) in people for name in self.names_given(text))

    def giver(self, slot: Slot, taker: Call) -> Call | None:
        """The first successful call whose result had the value, unless the agent knew the value without it."""
        part = phrase_of(slot)
        # A short number is in almost any result by chance.
        is_telling = len(part.strip()) >= _SHORTEST_TRACED or "id" in words_of(slot.name)
        if not is_telling or self.is_given(slot) or self.is_environments(slot):
            return None
        for call in self._calls:
            if call.answered > taker.made or (call is not taker and part in phrase(str(call.arguments))):
                break
            if not call.failed and not call.inspection and part in self.result_of(call):
                return call
        return None

    def result_of(self, call: Call) -> str:
        if call.answered not in self._results:
            self._results[call.answered] = phrase(plain(call.result))
        return self._results[call.answered]

    def is_environments(self, slot: Slot) -> bool:
        """Whether the value is one of the environment's names, such as an allowed value or a project's file."""
        value, key = str(slot.value), set(words_of(slot.name))
        if (slot.name, value) in self._enums:
            return True
        if slot.is_subcommand:
            return _unusual(value).isdisjoint(self._given_words | self._returned_words)
        if not key & _CHOICES and (PERSONAL_KEY.search(slot.name) or key & _NOT_CHOICES):
            return False
        is_word = all(part.islower() or part.isupper() for part in parts_of(value) if not part.isdigit())
        # A single word of the request may be about the person, whichever argument takes it.
        if phrase_of(slot).rstrip() in self._said and "_" not in value and (len(value) > 2 or self.is_given(slot)):
            return False
        if slot.is_operand:
            stem = re.sub(r"\.[a-z]{1,4}$", "", value)
            return bool(_RELATIVE_PATH.fullmatch(value)) and is_word and is_everyday(stem)
        if not _TOKEN.fullmatch(value) or not is_word:
            return False
        return bool(key & _CHOICES) or phrase_of(slot) in self._offered or (len(value) > 3 and is_everyday(value))

    def shown(self, slot: Slot, taker: Call) -> str:
        if self.is_environments(slot):
            return f"{slot.quote}{slot.value}{slot.quote}"
        part = phrase_of(slot)
        if part.strip() and part in self._said:
            return "<from user>"
        if giver := self.giver(slot, taker):
            return f"<from {re.sub(r'[^A-Za-z0-9_]', '_', giver.name[:100])} result>"
        if isinstance(slot.value, str) and _DATE.fullmatch(slot.value):
            shape = "YYYY-MM-DD" + slot.value[10:11] + "hh:mm:ss"[: len(slot.value.rstrip("Z")[11:])]
            return f"<date as {shape}{'Z' * slot.value.endswith('Z')}>"
        return "<value>" if isinstance(slot.value, str) else "<number>"

    @cached_property
    def _given_words(self) -> set[str]:
        return set(words_of(f"{self._origins.said} {self._origins.system} {self._subject}"))

    @cached_property
    def _returned_words(self) -> set[str]:
        return set(words_of(self._origins.returned))

    @cached_property
    def _enums(self) -> set[tuple[str, str]]:
        """Each argument's allowed values, where the tools' definitions list them."""

        def listed() -> Iterator[tuple[str, str]]:
            for path, value in leaves(self._tools):
                if key_of(path) in ("enum", "const"):
                    yield key_of(tuple(p for p in path if p not in ("enum", "const", "items", "anyOf"))), str(value)

        return set(listed())

    @cached_property
    def _offered(self) -> str:
        """The errors that list what is allowed. An error that only repeats the call's value offers nothing."""
        listing = re.compile(
            r"(?:one of|allowed|valid \w+|expected|must be|should be|choose from)\b(.*)", re.IGNORECASE
        )
        found = (listing.search(call.result[:2_000]) for call in self._calls if call.failed)
        return "".join(phrase(each[1]) for each in found if each)
