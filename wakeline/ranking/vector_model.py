"""The model behind the vector lane. Whatever is wrong with it, it says so and leaves the query to the text lane."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from wakeline.config.sections import EmbeddingConfig
from wakeline.domain.errors import Unavailable
from wakeline.domain.model import ModelSpec
from wakeline.domain.recent import Recent
from wakeline.index.folder import IndexFolder
from wakeline.index.text.finder import Finder
from wakeline.index.vectors.array import Vectors
from wakeline.index.vectors.model_choice import model_spec
from wakeline.index.vectors.reader import VectorReader
from wakeline.index.vectors.view import PROBE, Coverage, model_folder, read_coverage
from wakeline.ranking.vector_background import unit
from wakeline.ranking.vector_chance import DECOYS, script_of
from wakeline.ranking.vector_lane import Store, VectorLane
from wakeline.ranking.vector_sampling import Sampler
from wakeline.text.embedding import Embedder
from wakeline.text.models import Models

_RETRY_SECONDS = 5.0
_RECHECK_SECONDS = 60.0
_RECENT_QUERIES = 256


@dataclass(frozen=True)
class _Loaded:
    embedder: Embedder
    decoys: dict[str, Vectors]
    recent: Recent[str, Vectors] = field(default_factory=lambda: Recent(_RECENT_QUERIES))

    def vector_of(self, query: str) -> Vectors:
        """Each later page asks again, as does an agent that narrows its filters or waits for a row."""
        return self.recent.make(query, lambda: self.embedder.embed_query(query))


class VectorModel:
    def __init__(self, folder: IndexFolder, config: EmbeddingConfig, models: Models) -> None:
        self._folder, self._config, self._models = folder, config, models
        self._lock = threading.Lock()
        self._reader: VectorReader | None = None
        self._wanted: tuple[ModelSpec, str] | None = None
        self._loader: threading.Thread | None = None
        self._loaded: _Loaded | None = None
        self._fault: str | None = None
        self._check_at = 0.0

    def warm_up(self, timeout: float | None) -> bool:
        """Start loading the model if there are vectors to search. False while that first attempt is under way."""
        self._prepare()
        if self._loader:
            self._loader.join(timeout)
        return not (self._loader and self._loader.is_alive()) or bool(self._loaded or self._fault)

    @property
    def is_ready(self) -> bool:
        return self._prepare() is not None and self._loaded is not None

    def lane(self, finder: Finder, sampler: Sampler, query: str, answer: str | None = None) -> VectorLane | None:
        """None without vectors. Raises `Unavailable`. A hypothetical `answer` counts as much as the query."""
        if (store := self._prepare()) is None:
            return None
        if (loaded := self._loaded) is None:
            raise Unavailable(self._fault or "The embedding model is still loading.")
        try:
            vectors = [
                loaded.vector_of(query),
                *(loaded.embedder.embed_passages([answer]) if answer else ()),
            ]
            if len(vectors[0]) != len(store.coverage.probe):
                raise _other_model()
        except Unavailable as error:
            self._fail(error)
            raise
        store = store.within(finder.view.texts)
        sampled = sampler.of(store, finder.view, loaded.decoys)
        return VectorLane(
            store, sampled.background, sampled.chances[script_of(query)], unit(np.sum(vectors, 0)), finder
        )

    def cosines(self, text: str, others: Sequence[str]) -> list[float | None]:
        """Between texts of one kind, whether or not the index has their vectors. None where the model cannot say."""
        if others and self._prepare() and (loaded := self._loaded):
            with suppress(Unavailable):
                return [float(loaded.vector_of(text) @ loaded.vector_of(other)) for other in others]
        return [None] * len(others)

    def _prepare(self) -> Store | None:
        """Follow the index's choice of model, which another process may change. None when there are no vectors."""
        if (choice := self._folder.manifest().model) is None:
            return None
        folder = model_folder(self._folder, choice)
        if not (coverage := read_coverage(folder)).table:
            return None
        wanted = model_spec(choice, self._config), coverage.table
        with self._lock:
            if wanted != self._wanted or self._reader is None:
                self._wanted, self._reader = wanted, VectorReader(folder)
                self._loaded, self._fault, self._loader, self._check_at = None, None, None, 0.0
            if time.monotonic() >= self._check_at and not (self._loader and self._loader.is_alive()):
                self._loader = threading.Thread(target=self._load, args=(wanted, coverage), daemon=True)
                self._loader.start()
            return Store(self._reader, coverage) if coverage.rows else None

    def _load(self, wanted: tuple[ModelSpec, str], coverage: Coverage) -> None:
        try:
            embedder = self._models.embedder(wanted[0])
            if not coverage.fits(embedder.embed_passages([PROBE])[0]):
                raise _other_model()
            loaded = self._loaded or _Loaded(
                embedder, {script: np.stack([*map(embedder.embed_query, texts)]) for script, texts in DECOYS.items()}
            )
        except Unavailable as error:
            self._fail(error)
            return
        except Exception:
            if threading.main_thread().is_alive():
                raise
            return  # The process is ending, so no query needs the model.
        with self._lock:
            if wanted == self._wanted:
                self._loaded, self._fault, self._check_at = loaded, None, time.monotonic() + _RECHECK_SECONDS

    def _fail(self, error: Unavailable) -> None:
        self._loaded, self._fault, self._check_at = None, str(error), time.monotonic() + _RETRY_SECONDS


def _other_model() -> Unavailable:
    return Unavailable(
        "The model of this name is no longer the one that made the index's vectors.",
        "Run `wakeline sync` to embed with the new one.",
    )
