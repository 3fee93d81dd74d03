"""A sentence encoder on ONNX Runtime: tokenizing, batching and pooling."""

import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import AddedToken, Tokenizer

from kubelore.caching import cached_property
from kubelore.llm.embeddings import Vectors

# ONNX Runtime reports its use to its maker unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
from onnxruntime import InferenceSession, SessionOptions

# Larger batches are no quicker on a CPU, and their activations fall out of its cache.
_BATCH_TOKENS = 512


class Encoder:
    """With `alone`, each text has a batch of its own.

    A quantized model needs that: it scales its activations by their range over the whole batch, so a vector would
    depend on the other texts.
    """

    def __init__(self, folder: Path, weights: Path, *, threads: int, alone: bool) -> None:
        self._weights, self._threads = weights, threads
        self._session = _session(weights, threads)
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._outputs = [self._session.get_outputs()[0].name]
        self._batch_tokens = 0 if alone or "attention_mask" not in self._inputs else _BATCH_TOKENS
        self._tokenizer = _tokenizer(folder)
        self._pools_first_token = _stated(folder / "1_Pooling/config.json").get("pooling_mode_cls_token")

    def encode(self, texts: Sequence[str]) -> list[Vectors]:
        """A vector for each text, not yet of unit length. Texts that are sorted by length need the least padding."""
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        batches = list(_batches(tokens, self._batch_tokens))
        if not 1 < self._threads <= len(batches) / 2:
            return [vector for batch in batches for vector in self._run(self._session, batch)]
        # Threads that each take whole batches do not wait for each other after every layer.
        with ThreadPoolExecutor(self._threads, thread_name_prefix="embedder") as pool:
            return list(chain.from_iterable(pool.map(partial(self._run, self._single_threaded), batches)))

    @cached_property
    def _single_threaded(self) -> InferenceSession:
        return _session(self._weights, 1)

    def _run(self, session: InferenceSession, batch: list[list[int]]) -> list[Vectors]:
        # The mask hides the padding, which follows the text, so its token does not matter.
        ids, mask, segments = np.zeros((3, len(batch), max(map(len, batch))), np.int64)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": segments}
        (outputs,) = session.run(self._outputs, {name: known[name] for name in self._inputs})
        if outputs.ndim == 2:  # The model has pooled them itself.
            return list(outputs)
        lengths = (1 if self._pools_first_token else len(tokens) for tokens in batch)
        return [states[:length].mean(axis=0, dtype=np.float32) for states, length in zip(outputs, lengths, strict=True)]


def _session(weights: Path, threads: int) -> InferenceSession:
    options = SessionOptions()
    options.intra_op_num_threads = threads
    return InferenceSession(weights, options, providers=["CPUExecutionProvider"])


def _batches(texts: list[list[int]], most_tokens: int) -> Iterator[list[list[int]]]:
    """Consecutive texts that have at most so many tokens once padded, or one text that has more."""
    batch: list[list[int]] = []
    for text in texts:
        if batch and (len(batch) + 1) * max(map(len, [text, *batch])) > most_tokens:
            yield batch
            batch = []
        batch.append(text)
    if batch:
        yield batch


def _tokenizer(folder: Path) -> Tokenizer:
    """As transformers would set it up: the lengths in tokenizer.json are only those of its last use."""
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    config = _stated(folder / "tokenizer_config.json")
    length = min(each for key in ("model_max_length", "max_length") if (each := config.get(key)))
    side = config.get("truncation_side") or (tokenizer.truncation or {}).get("direction", "right")
    tokenizer.enable_truncation(length, direction=side)
    tokenizer.no_padding()
    for named in _stated(folder / "special_tokens_map.json").values():
        for token in named if isinstance(named, list) else [named]:
            tokenizer.add_special_tokens([AddedToken(**token) if isinstance(token, dict) else token])
    return tokenizer


def _stated(file: Path) -> Any:
    return json.loads(file.read_bytes()) if file.exists() else {}
