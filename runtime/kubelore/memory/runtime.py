"""What all the doors of one engine share."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from kubelore.ids import utc_now
from kubelore.llm.completions import Completions
from kubelore.llm.embeddings import Embedder, open_embedder
from kubelore.memory.deferred import Deferred
from kubelore.registry import Plugins
from kubelore.settings import Settings
from kubelore.store.database import Database
from kubelore.store.queue import Queue, open_queue
from kubelore.store.vector_index import VectorIndex


@dataclass
class Runtime:
    settings: Settings
    plugins: Plugins
    database: Database
    clock: Callable[[], datetime] = utc_now

    def __post_init__(self) -> None:
        self.deferred = Deferred(self.database)
        self.index = VectorIndex(self.database)
        self.completions = Completions(self.settings)

    @cached_property
    def embedder(self) -> Embedder | None:
        return open_embedder(self.settings)

    @cached_property
    def queue(self) -> Queue:
        return open_queue(self.database, self.clock)
