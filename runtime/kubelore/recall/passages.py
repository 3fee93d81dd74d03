"""Vectors for the passages of a long text. One vector for it all gives its topic, and misses any single sentence."""

import re
import textwrap
from collections.abc import Iterable

from kubelore.door.door import Door
from kubelore.llm.embeddings import Embedder, Vectors
from kubelore.store.tables.search import MOST_PASSAGES

LONG = 600
"""A text of more characters is also embedded by passage."""
_SHORTEST, _LONGEST_SENTENCE = 40, 300
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")


def split(text: str) -> list[str]:
    """The text's sentences, joined where they are short or too many."""
    width = max(_SHORTEST, len(text) // MOST_PASSAGES + 1)
    passages = [""]
    for sentence in _SENTENCE_END.split(text):
        for piece in textwrap.wrap(sentence, _LONGEST_SENTENCE):
            if len(passages[-1]) + len(piece) > 2 * width and passages[-1] and len(passages) < MOST_PASSAGES:
                passages.append("")
            passages[-1] = f"{passages[-1]} {piece}".strip()
    return list(dict.fromkeys(filter(None, passages)))


def embed(door: Door, embedder: Embedder, texts: Iterable[str]) -> dict[str, Vectors]:
    """For each long text, the vectors of its passages."""
    found = {}
    for text in texts:
        if len(text) > LONG and (passages := split(door.models.before_slicing(text, embedder))):
            vectors = door.models.embed(passages, embedder)
            assert vectors is not None
            found[text] = vectors
    return found
