"""One query's candidates, from every lane, scored and linked."""

from collections.abc import Sequence

from wakeline.config.ranking import SearchConfig
from wakeline.domain.memory import is_bank
from wakeline.index.text.finder import Finder
from wakeline.index.text.sections import Section
from wakeline.index.usage import Usage
from wakeline.ranking import arranging
from wakeline.ranking.candidates import Candidate, Hit
from wakeline.ranking.edges import Edge, Edges
from wakeline.ranking.feedback import feed_back
from wakeline.ranking.fusion import Fusion
from wakeline.ranking.gathering import Gathered, gather, is_written_in, newest_like
from wakeline.ranking.link_lane import follow_links, seeds
from wakeline.ranking.profiles import Profiles
from wakeline.ranking.query import Query
from wakeline.ranking.text_lane import TextLane
from wakeline.ranking.turns import follow_turns
from wakeline.ranking.vector_lane import VectorLane
from wakeline.ranking.votes import tied

_SHARE_OF_NEIGHBOURS = 2
_NOT_FROM_MEMORIES = {"keys", "phrases"}
"""Without vectors, where they take a quarter of a recall's time. `follow_turns` still reaches the next turns."""


class Pool:
    def __init__(
        self,
        query: Query,
        vectors: VectorLane | None,
        finder: Finder,
        config: SearchConfig,
        profiles: Profiles,
        depth: int,
        usage: Usage | None,
    ) -> None:
        self._query, self._vectors, self._config = query, vectors, config
        self._text = TextLane(query, finder.view)
        self._candidates: dict[tuple[str, int], Candidate] = {}

        gathered = gather(finder, query, depth) if config.text_weight or query.is_literal else Gathered([], True)
        nearest = vectors.nearest(depth // _SHARE_OF_NEIGHBOURS) if vectors else []
        is_cut = config.recency_weight and not gathered.is_all
        newest = newest_like(finder, query, gathered.sections[0], depth) if is_cut else []
        pool = self._admit(gathered.sections + nearest + newest)
        self._fusion = Fusion(config, query, profiles.authority, pool)

        starts = seeds(candidate for candidate in pool if not candidate.by_table_only)
        if config.link_weight and config.links and starts:
            edges = Edges(finder, query, config.links, starts[0].section)
            fewer = set(config.links) - _NOT_FROM_MEMORIES
            of_memories = edges if vectors else Edges(finder, query, fewer, starts[0].section)

            def edges_of(start: Candidate) -> list[Edge]:
                own = (of_memories if is_bank(start.section.collection) else edges).of(start)
                return tied(own, start.section, finder, usage) if usage else own

            follow_links(starts, edges_of, self.candidates_for, config.link_weight)
        if config.feedback and not query.is_literal and any(seed.section.is_prose for seed in starts):
            feed_back(starts, pool)
        if config.link_weight and "keys" in config.links and not query.is_literal:
            follow_turns(pool, finder, self.candidates_for, config.link_weight)

        farthest = self._candidates[nearest[-1].address] if len(nearest) == depth // _SHARE_OF_NEIGHBOURS else None
        self.is_all = gathered.is_all and not (farthest and farthest.is_near and farthest.score >= config.tail)
        """A deeper pool would hold nothing more that matches."""
        self.gave_up = gathered.gave_up
        self._weakest = gathered.sections[:depth][-1].address if gathered.sections else None

    def hits(self) -> list[Hit]:
        candidates = list(self._candidates.values())
        if self._query.is_literal and not self._query.literals[0].is_identifier:
            candidates = [candidate for candidate in candidates if candidate.is_literal]
        elif self._query.hinted:
            candidates = arranging.without_bystanders(candidates)
        return arranging.without_tail(arranging.records(candidates), self._config.tail, self._fusion.best_text)

    def has_faded(self, hits: list[Hit]) -> bool:
        """Its weakest text match is not among the hits, as no further one would be."""
        shown = {candidate.section.address for hit in hits for candidate in hit.sections}
        return self._weakest is not None and self._weakest not in shown

    def candidates_for(self, sections: list[Section]) -> list[Candidate]:
        self._fusion.score(self._admit(sections))
        return [self._candidates[section.address] for section in sections]

    def _admit(self, sections: Sequence[Section]) -> list[Candidate]:
        """The candidates for those that are new."""
        new = {section.address: section for section in sections if section.address not in self._candidates}
        candidates = self._text.candidates(list(new.values()))
        if self._vectors:
            self._vectors.score(candidates)
        held = all if self._query.is_literal else any
        for candidate in candidates if self._query.literals else ():
            candidate.is_literal = held(is_written_in(literal, candidate.section) for literal in self._query.literals)
        self._candidates.update(zip(new, candidates, strict=True))
        return candidates
