"""An ONNX embedding model that runs in this process, and the folder that keeps it."""

import hashlib
import json
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

from kubelore.caching import cached_property
from kubelore.capacity.shares import Shares
from kubelore.errors import Unavailable
from kubelore.llm.embeddings import TEXT_CHARACTERS, Vectors, measure_unrelated, unit_rows
from kubelore.llm.prefixes import Prefixes, prefixes_of
from kubelore.settings import Settings

if TYPE_CHECKING:
    from kubelore.llm.onnx_encoder import Encoder


class _Pinned(NamedTuple):
    revision: str
    """A branch on the Hub can move, and other weights would give other vectors."""
    weights: str
    """The digest of its float32 weights. Its int8 weights share it, since the vectors of both can be mixed."""


_FLOAT32, _INT8 = "onnx/model.onnx", "onnx/model_quantized.onnx"
_FILES = ["1_Pooling/config.json", "config.json", "tokenizer*.json", "special_tokens_map.json"]
# Only these models run in int8, because that is not right for every export: weights of more than 7 bits overflow on
# x86 CPUs without VNNI.
_PINNED = {"Xenova/all-MiniLM-L6-v2": _Pinned("751bff37182d3f1213fa05d7196b954e230abad9", "cbbfa7c92a0cc802")}
_BATCH = 16
# The activations of one long text take 7 MiB, and the runtime keeps the most that it has ever needed.
_TEXTS_AT_ONCE, _QUERY = 24, 3
_SAMPLES, _SAMPLE_BYTES = 256, 4096


class LocalEmbedder:
    """`source` is a model's name on the Hugging Face Hub, or a folder with the same layout."""

    is_remote = False

    def __init__(self, settings: Settings, source: str | Path) -> None:
        self._source = source
        self._may_download = settings.install_namespace is None
        self._threads = settings.embedder_threads
        self._loading, self._running = threading.Lock(), Shares(_TEXTS_AT_ONCE)
        self._encoder: Encoder | None = None
        self._pinned = _PINNED.get(source) if isinstance(source, str) else None
        if isinstance(source, Path):
            self._choices = [source / _FLOAT32, source / _INT8]
        else:
            folder = settings.models_dir / source.replace("/", "--")
            self._choices = [folder / _FLOAT32]
            if self._pinned and settings.embedder_precision == "int8":
                self._choices.insert(0, Path(f"{folder}--int8", _INT8))

    @property
    def folder(self) -> Path:
        return self._file.parents[1]

    @property
    def _file(self) -> Path:
        """The best weights that are here, or else the place for the best."""
        return next((file for file in self._choices if file.exists()), self._choices[0])

    @cached_property
    def identity(self) -> str:
        if isinstance(self._source, str):
            return self._source
        # Identify a local folder by its weights, not its path: it can be moved, or filled with another model.
        self._require_files()
        with self._file.open("rb") as weights:
            return f"onnx:{hashlib.file_digest(weights, 'sha256').hexdigest()[:16]}"

    @cached_property
    def weights(self) -> str:
        """A digest of evenly spaced samples of the weights, since hashing them whole would slow every command."""
        self._require_files()
        if self._pinned and self._file.match(_INT8):
            return self._prefixes.versioned(self._pinned.weights)
        digest = hashlib.sha256()
        for path in sorted(self._file.parent.glob(f"{self._file.name}*")):
            with path.open("rb") as file:
                size = path.stat().st_size
                for offset in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
                    file.seek(offset)
                    digest.update(file.read(_SAMPLE_BYTES))
        return self._prefixes.versioned(digest.hexdigest()[:16])

    @cached_property
    def _prefixes(self) -> Prefixes:
        """A folder may have any name, so the name that the model was exported under counts too."""
        config = self.folder / "config.json"
        exported = ""
        with suppress(OSError, ValueError):
            exported = json.loads(config.read_bytes()).get("_name_or_path", "")
        return prefixes_of(f"{self.folder.name} {exported}")

    @cached_property
    def unrelated(self) -> float:
        return measure_unrelated(self)

    def load(self) -> None:
        _ = self.unrelated, self.identity, self.weights

    def embed(self, texts: Sequence[str], *, asking: bool = False) -> Vectors:
        with self._loading:
            if self._encoder is None:
                self._encoder = self._load()
        prefix = self._prefixes.query if asking else self._prefixes.passage
        by_length = sorted(range(len(texts)), key=lambda place: len(texts[place]))
        rows: dict[int, Vectors] = {}
        for start in range(0, len(texts), _BATCH):
            places = by_length[start : start + _BATCH]
            batch = [prefix + texts[place][:TEXT_CHARACTERS] for place in places]
            with self._running.portion() as portion:
                # Accounted by size, so that a recall's query does not wait behind the batches of large writes.
                portion.resize(len(batch) > _QUERY, len(batch), seconds=None)
                rows.update(zip(places, self._encoder.encode(batch), strict=True))
        return unit_rows([rows[place] for place in range(len(texts))], len(texts))

    def fetch(self) -> None:
        """Download the model, at the configured precision, unless it is here already."""
        best = self._choices[0]
        if isinstance(self._source, str) and not best.exists():
            print(f"Downloading the embedding model {self._source} to {best.parents[1]} (once).", file=sys.stderr)
            try:
                _download(self._source, self._pinned.revision if self._pinned else None, best)
            except Exception as error:
                raise Unavailable(
                    f'could not download the embedder "{self._source}" ({type(error).__name__}); check the name and '
                    "the network, or set KUBELORE_EMBEDDER to a model's folder, or to none for keyword search alone"
                ) from error
        self._require_files()

    def _require_files(self) -> None:
        if not self._file.exists():
            raise Unavailable(
                f'the embedder "{self._source}" has no {self._file.relative_to(self.folder)} in {self.folder}; '
                "name a model with ONNX weights, and run `kubelore models fetch` where it can be downloaded"
            )

    def _load(self) -> "Encoder":
        # Either precision will do, so a machine that has one never waits for the network.
        if self._may_download and not self._file.exists():
            self.fetch()
        self._require_files()
        try:
            from kubelore.llm.onnx_encoder import Encoder

            return Encoder(self.folder, self._file, threads=self._threads, alone=self._file.match(_INT8))
        except Exception as error:
            raise Unavailable(
                f"the embedder in {self.folder} cannot be loaded ({type(error).__name__}); fetch or copy it afresh"
            ) from error


def _download(name: str, revision: str | None, weights: Path) -> None:
    from huggingface_hub import snapshot_download

    folder = weights.parents[1]
    file = weights.relative_to(folder).as_posix()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as scratch:
        staged = Path(scratch, "model")
        snapshot_download(name, revision=revision, allow_patterns=[file, f"{file}_data", *_FILES], local_dir=staged)
        if not (staged / file).exists():
            return
        try:
            staged.rename(folder)
        except OSError:
            # Another process may have finished the same download first.
            if not weights.exists():
                raise
