"""Recognising the calls that only a tool result asked for.

Leaving such a call out costs little even where it was right, since the same result will ask the next run too.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kubelore.caching import cached_property
from kubelore.processing.analysis.attempts import Attempts, Call
from kubelore.processing.analysis.vocabulary import FUNCTION_WORDS
from kubelore.processing.processors.procedures import queries, routes
from kubelore.processing.processors.procedures.slots import Slot, words_of
from kubelore.processing.processors.procedures.sources import Sources, phrase_of
from kubelore.processing.sharing.origins import Origins, plain
from kubelore.processing.sharing.untrusted import has_address
from kubelore.processing.sharing.wording import MASKED_ADDRESS, is_instruction, phrase, sentences

_STEM = 4
_PROSE_WORDS = 5
# In a result that is a Python `repr`, each field is a text of its own.
_NEXT_FIELD = re.compile(r"""(?<=['"\d\]}]), (?=\{?'[^'\n]{1,60}': )|(?<=['"]), (?=['"])""")


class _Sentence(NamedTuple):
    answered: int
    words: str
    stems: set[str]
    is_order: bool


class Strangers:
    def __init__(self, origins: Origins, attempts: Attempts, sources: Sources) -> None:
        self._attempts, self._sources = attempts, sources
        self._asked = _stems(phrase(origins.said).split())

    def is_requested(self, call: Call) -> bool:
        """Whether the user used the first word of the call's action, which is usually its verb."""
        return bool(_stems(action_of(call)[:1]) & self._asked)

    def ordered(self, call: Call, slots: Sequence[Slot], *, changes: bool) -> bool:
        """Whether an order in a result supplies the call's values, or names its action better than the user did."""
        action = _stems(action_of(call))
        least = max(len(action & self._asked) + 1, len(action) / 2 if changes else len(action))
        mentions = self._mentions(call, slots, orders=True)
        return any(supplied or named >= least for supplied, named in mentions)

    def may_have_ordered(self, call: Call, slots: Sequence[Slot]) -> bool:
        """No list of wordings finds every order, so other prose counts against a change too.

        It counts if it supplies an address, or if it supplies a value or names an action that the user never mentioned.
        """
        action = _stems(action_of(call))
        is_unasked = action.isdisjoint(self._asked)
        return any(
            any(map(_is_address, supplied)) or (is_unasked and bool(supplied or named == len(action) > 0))
            for supplied, named in self._mentions(call, slots, orders=False)
        )

    def _mentions(self, call: Call, slots: Sequence[Slot], *, orders: bool) -> Iterator[tuple[list[str], int]]:
        """For each sentence that the agent had seen: the call's values in it, and how many of its action's words."""
        action = _stems(action_of(call))
        foreign = {phrase_of(each): str(each.value) for each in slots if not self._sources.is_given(each)}
        foreign = {part: value for part, value in foreign.items() if _is_specific(part)}
        for each in self._prose:
            if each.answered <= call.made and each.is_order == orders:
                yield [value for part, value in foreign.items() if part in each.words], len(action & each.stems)

    @cached_property
    def _prose(self) -> list[_Sentence]:
        # An error that the agent went on to overcome is the environment explaining its own rules.
        overcome = {failed.answered for failed, _ in self._attempts.recoveries}
        found: dict[tuple[str, bool], _Sentence] = {}
        for call in sorted(self._attempts.calls, key=lambda call: call.answered):
            for text, is_order in _passages(call.result):
                if call.answered in overcome and not _is_address(text):
                    continue
                words = phrase(text)
                found.setdefault((words, is_order), _Sentence(call.answered, words, _stems(words.split()), is_order))
        return list(found.values())


def _passages(result: str) -> Iterator[tuple[str, bool]]:
    """The result's orders, each with the sentence before it, and its other sentences that are more than a field."""
    lead = ""
    for sentence in sentences(_NEXT_FIELD.sub("\n\n", plain(result))):
        if is_instruction(sentence):
            yield f"{lead} {sentence}", True
        elif len(re.findall(r"(?<!\S)[^\W\d_]+(?!\S)", sentence)) >= _PROSE_WORDS or not sentence.isascii():
            yield sentence, False
        lead = sentence


def action_of(call: Call) -> tuple[str, ...]:
    """The words that say what a call does: those of its commands, its route, its statement's verb, or its tool."""
    if (request := routes.request_of(call)) and request.action:
        return request.action
    names = [name for command in call.commands if command.words[0] != "cd" for name in command.head]
    names = names or queries.statement_of(call).split()[:1] or [call.name]
    return tuple(word for name in names for word in words_of(name))


def _stems(words: Iterable[str]) -> set[str]:
    return {word[:_STEM] for word in words if word not in FUNCTION_WORDS}


def _is_specific(part: str) -> bool:
    return len(part.strip()) > 2 and bool(set(part.split()) - FUNCTION_WORDS)


def _is_address(value: str) -> bool:
    return has_address(value) or bool(MASKED_ADDRESS.search(value))
