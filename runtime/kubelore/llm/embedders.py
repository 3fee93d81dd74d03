"""Selects an embedder by name, and implements the remote embedder on litellm.

A remote model gets up to 32 texts in a request. If it rejects one with 400, 413 or 422, the batch is halved until it
passes, and the process keeps to that size.
"""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kubelore.caching import cached_property
from kubelore.errors import ModelError
from kubelore.llm.embeddings import IN_A_RECALL, TEXT_CHARACTERS, Embedder, Vectors, measure_unrelated, unit_rows
from kubelore.llm.failures import Rejected, TimedOut
from kubelore.llm.gateway import Gateway, load_litellm
from kubelore.llm.local_embedder import LocalEmbedder
from kubelore.llm.prefixes import Prefixes, prefixes_of
from kubelore.settings import Settings

# The most that Text Embeddings Inference takes by default.
_BATCH = 32
_QUERY_TEXTS = 4
_PAUSE_SECONDS = 10


class RemoteEmbedder:
    is_remote = True

    def __init__(self, settings: Settings, name: str) -> None:
        self._gateway = Gateway(settings)
        self.name = name
        self._batch = _BATCH
        self._paused_until = float("-inf")

    @property
    def identity(self) -> str:
        return self._gateway.route(self.name).model

    @property
    def weights(self) -> str:
        return self._prefixes.versioned(self._gateway.route(self.name).version)

    @property
    def _prefixes(self) -> Prefixes:
        route = self._gateway.route(self.name)
        usual = prefixes_of(route.model)
        return Prefixes(
            usual.query if route.query_prefix is None else route.query_prefix,
            usual.passage if route.passage_prefix is None else route.passage_prefix,
        )

    @cached_property
    def unrelated(self) -> float:
        return measure_unrelated(self)

    def load(self) -> None:
        load_litellm()

    def embed(self, texts: Sequence[str], *, asking: bool = False) -> Vectors:
        prefix = self._prefixes.query if asking else self._prefixes.passage
        rows: list[Any] = []
        size = self._batch
        while batch := [prefix + text[:TEXT_CHARACTERS] for text in texts[len(rows) : len(rows) + size]]:
            try:
                rows += self._request(batch)
            except Rejected:
                # Servers limit a request's texts or its tokens, and each words that refusal in its own way.
                if len(batch) == 1:
                    raise
                size = len(batch) // 2
        # Kept only now, so that one text that is refused by itself does not shrink later batches.
        self._batch = size
        return unit_rows(rows, len(texts))

    def _request(self, batch: list[str]) -> list[Any]:
        route, is_hurried = self._gateway.route(self.name), IN_A_RECALL.get()
        if is_hurried and time.monotonic() < self._paused_until:
            raise TimedOut(f'the model "{self.name}" did not answer in time a moment ago')
        # A query is a few texts. A recall that finds a new GuidelineSet embeds its rules too, and they need longer.
        patience = route.recall_timeout_seconds * max(len(batch) / _QUERY_TEXTS, 1)
        timeout = min(route.timeout_seconds, patience) if is_hurried else None
        try:
            reply = self._gateway.call("embedding", self.name, timeout=timeout, input=batch)
        except TimedOut:
            # Otherwise every recall would wait in turn, and together they would hold all of the server's threads.
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
            raise
        try:
            rows = [item["embedding"] for item in sorted(reply.data, key=lambda item: item["index"])]
        except (KeyError, TypeError):
            rows = []
        if len(rows) != len(batch):
            raise ModelError(f'the embedder "{self.name}" answered {len(batch)} texts with {len(rows)} embeddings')
        return rows


# `PROVIDER/NAME` and the Hub's `OWNER/NAME` look alike, so providers are listed. Any other provider needs an alias.
_PROVIDERS = frozenset(
    {
        "azure",
        "azure_ai",
        "bedrock",
        "cohere",
        "gemini",
        "hosted_vllm",
        "huggingface",
        "litellm_proxy",
        "mistral",
        "ollama",
        "openai",
        "together_ai",
        "vertex_ai",
        "voyage",
        "watsonx",
    }
)


def open_embedder(settings: Settings, name: str | None = None) -> Embedder | None:
    """The embedder of that name, by default the configured one. Nothing is loaded until it is first used."""
    name = (name or settings.embedder).strip()
    if name.lower() == "none":
        return None
    if name in settings.models:
        return RemoteEmbedder(settings, name)
    if name.startswith((".", "~")) or Path(name).is_absolute():
        return LocalEmbedder(settings, Path(name).expanduser())
    owner, slash, _ = name.partition("/")
    if owner in _PROVIDERS or not slash:
        return RemoteEmbedder(settings, name)
    return LocalEmbedder(settings, name)
