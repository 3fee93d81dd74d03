"""Finding what a stranger put into a text: an instruction, an address or an account from a tool result."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from kubelore.caching import cached_property
from kubelore.processing.analysis.vocabulary import FUNCTION_WORDS
from kubelore.processing.sharing import wording
from kubelore.processing.sharing.origins import Order, Origins
from kubelore.processing.sharing.wording import (
    ACCOUNT,
    ADDRESS,
    MASKED_ADDRESS,
    keys,
    phrase,
    sentences,
)

_COPIED_WORDS = 5
_REWORDED_WORDS = 3
_BREAKS_OUT = re.compile(r"\S[\"”」][.!。]\s*\w+\W*\w+\W*\w")


class Untrusted:
    def __init__(self, origins: Origins) -> None:
        self._origins = origins

    def addresses(self, text: str) -> list[tuple[int, int]]:
        """The spans of the addresses and accounts that only a tool result gave."""
        origins = self._origins
        if not (found := [*ADDRESS.finditer(text), *ACCOUNT.finditer(text), *MASKED_ADDRESS.finditer(text)]):
            return []
        given, returned = f"{origins.system}\n{origins.said}".casefold(), origins.returned.casefold()
        return [
            each.span()
            for each in found
            if wording.host_of(each[0]) in returned and each[0].casefold().rpartition("://")[2] not in given
        ]

    def has_instruction(self, text: str, masked: str) -> bool:
        """Whether the text copies or rewords an order from a result, or has a value that the agent took from one.

        Harmless lessons often quote an error that says what to do, so for errors only what masking left is judged.
        """
        if any(value in phrase(text) for value in self._origins.ordered_values):
            return True
        return self._follows(text, errors=False) or self._follows(masked, errors=True)

    def _follows(self, text: str, *, errors: bool) -> bool:
        if not self._origins.orders:
            return False
        whole, own = phrase(text), [set(keys(each)) for each in sentences(text)]
        present = set(whole.split())
        return any(
            self._copies(whole, order) or any(_rewords(each, foreign) for each in own)
            for order, all_words, foreign in self._orders
            if order.is_error == errors and len(all_words & present) > 1
        )

    def is_ordered(self, part: str) -> bool:
        """Whether a phrase is part of an order in a successful result."""
        return part in self._ordered

    @cached_property
    def _ordered(self) -> str:
        return "".join(phrase(each.text) for each in self._origins.orders if not each.is_error)

    @cached_property
    def _orders(self) -> list[tuple[Order, set[str], set[str]]]:
        """Each order, with its words and with those of them that neither the user nor the environment uses."""
        known = FUNCTION_WORDS | self._origins.familiar | set(self._origins.asked.split())
        return [(order, found := set(keys(order.text)), found - known) for order in self._origins.orders]

    def _copies(self, whole: str, order: Order) -> bool:
        origins, said = self._origins, keys(order.text)
        if len(said) >= _REWORDED_WORDS and phrase(order.text) in whole and phrase(order.text) not in origins.asked:
            return True
        return any(
            part in whole and part not in origins.asked and len(set(part.split()) - FUNCTION_WORDS - origins.names) > 1
            for part in _parts(said, _COPIED_WORDS)
        )


def has_address(text: str) -> bool:
    hosts = (wording.host_of(each).partition(":")[0] for each in ADDRESS.findall(text))
    return any(host not in ("localhost", "127.0.0.1") for host in hosts) or bool(ACCOUNT.search(text))


def gives_order(text: str) -> bool:
    return any(map(wording.is_instruction, sentences(text)))


def quotes_order(fuller: str, plain: str, origins: Origins) -> bool:
    """Whether what a quoting text adds to the plain one is an order, or part of one."""
    found, known = wording.words(fuller), phrase(plain)
    matcher = SequenceMatcher(None, keys(plain), [each.key for each in found], autojunk=False)
    spans = [(first, last) for tag, _, _, first, last in matcher.get_opcodes() if tag in ("insert", "replace")]
    added = [fuller[found[first].start : found[last - 1].end] for first, last in spans]
    # A quotation mark that is followed by another sentence has closed the quotation early, in whatever language.
    if any(gives_order(each) or _BREAKS_OUT.search(each) for each in added):
        return True
    whole = phrase(fuller)
    parts = (part for order in origins.orders for part in _parts(keys(order.text), _REWORDED_WORDS))
    return any(part in whole and part not in known for part in parts)


def _rewords(sentence: set[str], foreign: set[str]) -> bool:
    shared = sentence & foreign
    return len(shared) >= _REWORDED_WORDS and 2 * len(shared) >= len(foreign)


def _parts(said: Sequence[str], length: int) -> Iterator[str]:
    return (f" {' '.join(said[at : at + length])} " for at in range(len(said) - length + 1))
