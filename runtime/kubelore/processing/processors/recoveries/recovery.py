"""A failed call with the evidence around it, and the remedy that may be drawn from that evidence."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kubelore.caching import cached_property
from kubelore.processing.analysis.attempts import Call
from kubelore.processing.analysis.particulars import Particulars
from kubelore.processing.analysis.vocabulary import parts_of
from kubelore.processing.prompting import clip
from kubelore.trajectories.error_text import headline
from kubelore.trajectories.model import Message, Trajectory

_ERROR_CHARS = 240
_SAY_NOTHING = {"id", "ids", "name", "input", "value", "error", "the", "to", "of", "a", "is", "in", "for", "by"}


@dataclass(frozen=True)
class Remedy:
    """What got a run past an error. Its texts hold only fixed words and names from the environment."""

    advice: str
    identity: Sequence[str]
    """Equal for all runs that used this remedy, however their advice is worded."""
    prevents: bool = False
    """Whether the advice can be followed before the error, rather than only after it."""
    about: str = ""
    """The command, table or column. Remedies compete only if they are about the same one."""
    changed: Sequence[str] = ()
    consulted: Sequence[str] = ()
    contrast: str = ""
    """What the failed call used instead. It may be private, so it goes only where the error is quoted."""
    is_about_names: bool = False
    """Whether the advice is only which table or column to name, or how to find that out."""
    is_vague: bool = False
    """Whether the advice is of no use to an agent that is not told which error it is for."""


@dataclass(frozen=True)
class Recovery:
    failed: Call
    retry: Call
    calls: Sequence[Call]
    """The run's calls, except those of ignored tools."""
    trajectory: Trajectory
    particulars: Particulars

    @cached_property
    def line(self) -> str:
        """The line of the result that says what is wrong."""
        return headline(self.failed.result)

    @cached_property
    def error(self) -> str:
        return self.error_of(self.failed)

    def error_of(self, call: Call) -> str:
        """The line that says what is wrong, with placeholders for ids and values."""
        return clip(self.particulars.general_error(headline(call.result), call.arguments), _ERROR_CHARS)

    @cached_property
    def between(self) -> list[Call]:
        return [call for call in self.calls if self.failed.answered < call.made and call.answered < self.retry.made]

    @cached_property
    def messages(self) -> Sequence[Message]:
        return (*self.trajectory.context_messages, *self.trajectory.messages)

    def texts(self, role: str, start: int = 0, end: int | None = None) -> list[str]:
        """What `role` said from `start` on, by default up to the retry."""
        span = self.messages[start : self.retry.made if end is None else end]
        return [each.content for each in span if each.role == role and each.content and not each.failed]


def mentions(text: str, value: str) -> bool:
    """Whether the text has the value as a whole word, in any case."""
    if not value or value.casefold() not in text.casefold():
        return False
    return bool(re.search(rf"(?<![A-Za-z\d_]){re.escape(value)}(?![A-Za-z\d_])", text, re.IGNORECASE))


def stems(text: str) -> set[str]:
    """The words of a text or an identifier that could tie it to another."""
    words = {word.lower() for word in parts_of(text)} - _SAY_NOTHING
    return {re.sub(r"(?<=...)(?:ed|es|e|s|ing)$", "", word) for word in words}


def listing(names: Iterable[str]) -> str:
    *others, last = (f"`{name}`" for name in dict.fromkeys(names))
    return f"{', '.join(others)} and {last}" if others else last
