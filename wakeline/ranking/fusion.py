"""Lanes into one score.

BM25 adds up evidence in the units of a log-likelihood, and a vector's score is in standard deviations, so neither is
stretched to fill a range: a lane that barely tells the candidates apart barely moves them, query by query.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from wakeline.config.ranking import SearchConfig
from wakeline.domain import times
from wakeline.index.text import naming
from wakeline.index.text.sections import Section
from wakeline.ranking.candidates import Candidate, Hit
from wakeline.ranking.link_lane import SEEDS
from wakeline.ranking.query import Query
from wakeline.text.terms import plain

_PER_DEVIATION = 2.0
_USUAL_EVIDENCE = 20.0
_TELLING_COVERAGE = 0.4
_HINT_BOOST = 1.25
_LITERAL_BOOST = 2.0
_BEARER_BOOST = 1.5
_KEY_BOOST = 4.0
_LEAST_KEPT = 0.4
"""Of a text score however far off the vector is, and of a near vector however near the rest of the index is."""
_RANK_OFFSET = 60


class Fusion:
    """Fixed by the first candidates, which it scores, so that those which links bring later are scored alike."""

    def __init__(
        self, config: SearchConfig, query: Query, authority: Mapping[str, float], pool: Sequence[Candidate]
    ) -> None:
        self._config, self._query, self._authority, self._now = config, query, authority, query.now or times.now()
        self._codes = set(naming.codes_in(query.terms))
        best = max((candidate for candidate in pool if candidate.matches), key=lambda each: each.text, default=None)
        self.best_text = best.text if best else 0.0
        self._best_vector = max([1.0, *(c.vector for c in pool if c.vector is not None)])
        self._is_supported = any(c.is_close or (c.matches and c.coverage >= _TELLING_COVERAGE) for c in pool)
        self.trust = config.vector_weight * _PER_DEVIATION
        if best and config.text_weight:
            # The more the words have settled, the less is left to the vector; least if one record has them all.
            self.trust *= min(1.0, _USUAL_EVIDENCE / best.text)
            most = config.vector_weight * best.text / (2 * best.coverage**2 * self._best_vector + 1e-9)
            self.trust = min(self.trust, most)
        evidence = list(map(self._evidence, pool))
        self._scale = max(evidence, default=0.0) or 1.0
        self._settle(pool, evidence)

    def score(self, candidates: Sequence[Candidate]) -> None:
        self._settle(candidates, map(self._evidence, candidates))

    def _settle(self, candidates: Sequence[Candidate], evidence: Iterable[float]) -> None:
        for candidate, own in zip(candidates, evidence, strict=True):
            candidate.score = own / self._scale
            if candidate.passage_vectors:
                both = zip(candidate.passage_scores, candidate.passage_vectors, strict=True)
                candidate.passage_scores = [self._config.text_weight * text + self.trust * near for text, near in both]

    def _evidence(self, candidate: Candidate) -> float:
        section, config = candidate.section, self._config
        text = config.text_weight * candidate.text
        if self._query.is_literal:
            text = (text + 1) * candidate.is_literal
            if not text:
                return 0.0
        elif not (candidate.is_literal or (candidate.is_near and self._is_supported) or (candidate.matches and text)):
            return 0.0
        vector = candidate.vector
        if vector is None:  # Pending, or with no text to embed. It is taken to be as near as its words are good.
            vector = self._best_vector * candidate.text / (self.best_text or 1)
        least = _LEAST_KEPT * (text + self.trust * (candidate.cosine or 0) * candidate.is_near)
        evidence = max(text + self.trust * vector, least) * self._authority.get(section.source, 1)
        if config.recency_weight:
            candidate.recency = 0.5 ** (max(0, self._now - section.dated) / times.DAY / config.half_life_days)
            evidence *= 1 + config.recency_weight * candidate.recency
        if self._codes and self._bears_a_code(section):
            evidence *= _BEARER_BOOST
        if section.collection in self._query.hinted:
            evidence *= _KEY_BOOST if self._is_its_label(section) else _HINT_BOOST
        return evidence * _LITERAL_BOOST if candidate.is_literal else evidence

    def _is_its_label(self, section: Section) -> bool:
        """As in "order 14"."""
        label, words = plain(section.label_terms.split()), self._query.words
        spellings = ([term for word in words for term in word.morphemes[:most]] for most in (1, None))
        return len(label) > 1 and label in spellings

    def _bears_a_code(self, section: Section) -> bool:
        """Whoever asks for SKU-1042 or 제3조 wants the thing itself before what cites it."""
        names = chain(section.names, *(passage.names for passage in section.passages))
        return not self._codes.isdisjoint(names)


def fuse_by_rank(hits: Sequence[Hit], config: SearchConfig) -> None:
    """Weighted reciprocal rank fusion, in place of the scores of hits that come best first."""
    lanes: list[tuple[float, list[float | None]]] = [
        (config.text_weight, [max(section.text for section in hit.sections) for hit in hits]),
        (config.vector_weight, [hit.best.vector for hit in hits]),
        (config.link_weight, [hit.score if hit.best.linked or at < SEEDS else 0 for at, hit in enumerate(hits)]),
        (config.recency_weight, [hit.best.recency for hit in hits]),
    ]
    shares = []
    for weight, scores in lanes:
        ranks = {
            score: rank for rank, score in reversed(list(enumerate(sorted(filter(None, scores), reverse=True), 1)))
        }
        shares.append([weight / (_RANK_OFFSET + ranks[score]) if score else 0.0 for score in scores])
    for hit, (text, vector, *others) in zip(hits, zip(*shares, strict=True), strict=True):
        if (hit.best.vector_pending or hit.best.vector_withheld) and config.text_weight:
            vector = text * config.vector_weight / config.text_weight
        hit.score = text + vector + sum(others)
    best = max((hit.score for hit in hits), default=0) or 1
    for hit in hits:
        hit.score /= best
