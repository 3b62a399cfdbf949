"""The one ranker: from a query to records, best first."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field

from wakeline.config import Config
from wakeline.domain.errors import Unavailable
from wakeline.index.folder import IndexFolder
from wakeline.index.text.finder import Finder, Scope
from wakeline.index.text.sections import Passage
from wakeline.index.text.view import TextSnapshot
from wakeline.index.usage import Usage
from wakeline.ranking import arranging, assistants
from wakeline.ranking.candidates import Hit, best_first
from wakeline.ranking.excerpts import excerpts
from wakeline.ranking.fusion import fuse_by_rank
from wakeline.ranking.highlights import Span, highlights
from wakeline.ranking.known_words import KnownWords
from wakeline.ranking.linked import Linked, linked_to
from wakeline.ranking.pool import Pool
from wakeline.ranking.profiles import Analyse, Profiles
from wakeline.ranking.query import Query, Word, parse
from wakeline.ranking.vector_lane import VectorLane
from wakeline.ranking.vector_model import VectorModel
from wakeline.ranking.vector_sampling import Sampler
from wakeline.ranking.votes import voted
from wakeline.text.models import Models

DEEPEST = 10_000
FIRST_PLACES = 30
_TIERS = ((48, FIRST_PLACES), (400, 300), (2_500, 2_000), (DEEPEST + 2_000, DEEPEST + 1))
"""How many sections are gathered, and how many places they then fill. A deeper tier never changes the places of the one
before it, so the order does not depend on the page."""
_PART_WEIGHT = 0.9


@dataclass
class Ranking:
    query: Query
    usage: Usage | None
    hits: list[Hit] = field(default_factory=list)
    unknown_words: list[Word] = field(default_factory=list)
    """Of the query, those that no record has."""
    vector_fault: str | None = None
    faults: list[str] = field(default_factory=list)
    """Of the optional models."""
    is_all: bool = True
    """No deeper ranking would find more."""
    gave_up: bool = False
    """There were too many places to look for a literal."""
    has_vectors: bool = False
    pool: Pool | None = None


class Ranker:
    """Safe to call from many threads."""

    def __init__(self, folder: IndexFolder, config: Config, models: Models) -> None:
        self._config, self._profiles_config, self._words = config.search, config.profiles, KnownWords(models.analyser)
        self._vectors = VectorModel(folder, config.embedding, models) if config.search.vector_weight else None
        self._reranker = assistants.Reranker(config.search.rerank, config.search.llm)
        self._imaginer = assistants.Imaginer(config.search.llm)
        self._sampler = Sampler()
        self._profiles: tuple[object, Profiles] | None = None

    def fork(self) -> "Ranker":
        """For another view. It shares the models, and nothing that was learnt of a view."""
        forked = copy.copy(self)
        forked._profiles, forked._sampler = None, Sampler()
        return forked

    def warm_up(self, timeout: float | None) -> bool:
        """Load the models. False if one is still loading after `timeout` seconds."""
        self._reranker.warm_up(0)
        return (not self._vectors or self._vectors.warm_up(timeout)) and self._reranker.warm_up(timeout)

    def rank(
        self,
        view: TextSnapshot,
        text: str,
        scope: Scope,
        wanted: int,
        *,
        substring: bool = False,
        now: int | None = None,
        usage: Usage | None = None,
    ) -> Ranking:
        """At least `wanted` records, if that many match. Recency counts back from `now`."""

        def analyse(texts: Sequence[str]) -> list[str]:
            return self._words.analyse(texts, view.mark.dictionary)

        profiles, finder = self._profiles_of(view, analyse), Finder(view, scope)
        ranking = Ranking(parse(text, analyse, profiles, substring=substring), usage)
        parts = assistants.split_query(text) if self._config.split_queries and not ranking.query.is_literal else []
        queries = [ranking.query, *(parse(part, analyse, profiles) for part in parts if part != text)]
        for query in queries:
            query.now = now
        lanes = [self._vector_lane(finder, query, ranking) for query in queries]
        ranking.has_vectors = lanes[0] is not None
        try:
            self._fill(ranking, list(zip(queries, lanes, strict=True)), finder, profiles, wanted)
        except Unavailable as error:  # The vectors were replaced under it.
            ranking.hits, ranking.vector_fault = [], str(error)
            self._fill(ranking, [(query, None) for query in queries], finder, profiles, wanted)
        ranking.unknown_words = ranking.query.unknown_words(view)
        return ranking

    def cosines(self, text: str, others: Sequence[str]) -> list[float | None]:
        return self._vectors.cosines(text, others) if self._vectors else [None] * len(others)

    def excerpts(self, hit: Hit, query: Query, most: int | None = None) -> list[Passage]:
        return excerpts(hit, query, self._config, most or self._config.passages)

    def highlights(self, view: TextSnapshot, query: Query, source: str, texts: Sequence[str]) -> list[list[Span]]:
        return highlights(query, source, texts, lambda words: self._words.analyse(words, view.mark.dictionary))

    def linked(self, view: TextSnapshot, hit: Hit, ranking: Ranking, scope: Scope, most: int) -> Linked:
        """Whatever the ranking's own scope was."""
        assert ranking.pool
        return linked_to(hit, ranking.query, Finder(view, scope), ranking.pool.candidates_for, most)

    def _fill(
        self,
        ranking: Ranking,
        queries: list[tuple[Query, VectorLane | None]],
        finder: Finder,
        profiles: Profiles,
        wanted: int,
    ) -> None:
        config, usage = self._config, ranking.usage
        if not config.text_weight and queries[0][1] is None:
            config = config.model_copy(update={"text_weight": 1})
        for depth, places in _TIERS:
            pools = [Pool(query, vectors, finder, config, profiles, depth, usage) for query, vectors in queries]
            ranking.pool = pools[0]
            hits = self._merged([pool.hits() for pool in pools])
            hits = voted(hits, usage) if usage else hits
            hits = _after(ranking.hits, hits) if ranking.hits else self._arranged(hits, ranking)
            is_all = all(pool.is_all for pool in pools) or (len(hits) < places and pools[0].has_faded(hits))
            ranking.hits, ranking.gave_up = hits if is_all else hits[:places], pools[0].gave_up
            ranking.is_all = is_all and not ranking.gave_up
            if is_all or len(ranking.hits) >= wanted:
                return

    def _profiles_of(self, view: TextSnapshot, analyse: Analyse) -> Profiles:
        source_of = {collection: source for collection, (source, _) in view.mark.tallies.items()}
        if (known := self._profiles) is None or known[0] != (source_of, view.mark.dictionary):
            known = self._profiles = (
                (source_of, view.mark.dictionary),
                Profiles(self._profiles_config, source_of, analyse),
            )
        return known[1]

    def _vector_lane(self, finder: Finder, query: Query, ranking: Ranking) -> VectorLane | None:
        if self._vectors is None or query.is_literal:
            return None
        answer = None
        try:
            if self._imaginer.enabled and query is ranking.query and self._vectors.is_ready:
                answer = self._imaginer.answer(query.text)
        except Unavailable as error:
            ranking.faults.append(str(error))
        try:
            return self._vectors.lane(finder, self._sampler, query.text, answer)
        except Unavailable as error:
            ranking.vector_fault = str(error)
            return None

    def _merged(self, rankings: list[list[Hit]]) -> list[Hit]:
        """The whole query's hits and its parts'. A record has the best score that any gives it."""
        for hits in rankings if self._config.fusion == "rank" else ():
            fuse_by_rank(hits, self._config)
        if len(rankings) == 1 and self._config.fusion != "rank":
            return rankings[0]
        best = {hit.best.section.id: hit for hit in rankings[0]}
        for hit in (hit for hits in rankings[1:] for hit in hits):
            hit.score *= _PART_WEIGHT
            if (known := best.get(hit.best.section.id)) is None or known.score < hit.score:
                best[hit.best.section.id] = hit
        return best_first(list(best.values()))

    def _arranged(self, hits: list[Hit], ranking: Ranking) -> list[Hit]:
        if self._config.diversity:
            hits = arranging.diversified(hits)
        if self._reranker.enabled and not ranking.query.is_literal:
            hits = self._reranked(hits, ranking)
        return arranging.balanced(hits) if self._config.balance_sources else hits

    def _reranked(self, hits: list[Hit], ranking: Ranking) -> list[Hit]:
        head = hits[: self._reranker.depth]
        candidates = [
            assistants.Candidate(
                title=hit.best.section.title,
                passages=[passage.words for passage in self.excerpts(hit, ranking.query, 4)],
                score=hit.score,
                is_row=not hit.best.section.is_prose,
                linked=hit.best.link is not None and hit.best.link.kind != "feedback",
            )
            for hit in head
        ]
        reranked = self._reranker.rerank(ranking.query.text, candidates)
        ranking.faults += reranked.faults
        for hit, score, judged in zip(head, reranked.scores, reranked.judged, strict=True):
            hit.score, hit.judged = score, judged
        return sorted(head, key=lambda hit: -hit.score) + hits[len(head) :]


def _after(settled: list[Hit], hits: list[Hit]) -> list[Hit]:
    placed = {hit.best.section.id for hit in settled}
    rest = [hit for hit in hits if hit.best.section.id not in placed]
    for hit in rest:
        hit.score = min(hit.score, settled[-1].score)
    return settled + rest
