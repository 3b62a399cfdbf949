"""The memories that a text repeats or contradicts, among those stored and those being drafted."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import pairwise

from wakeline.domain.memory import HAPPENINGS, Memory
from wakeline.domain.recent import Recent
from wakeline.index.text.finder import Scope
from wakeline.ranking.arranging import overlap
from wakeline.serving.memory.desk import Draft
from wakeline.serving.memory.meaning.likeness import likeness
from wakeline.serving.memory.meaning.statements import Statement, statement
from wakeline.shapes.where import Condition
from wakeline.text.terms import folded

_COMPARED = 8
_QUERY_CHARS = 1000
_MODEL_SECONDS = 10.0


@dataclass
class Alike:
    same: list[Memory] = field(default_factory=list)
    conflicting: list[Memory] = field(default_factory=list)


class Lookalikes:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._view = draft, draft.readers.text.snapshot()
        self._statements: Recent[str, Statement] = Recent(5000)

    def of(self, memory: Memory) -> Alike:
        """Nearest first. Things that are true at different times are neither."""
        alike = Alike()
        if memory.kind in HAPPENINGS:
            return alike
        others = {other.name: other for other in (*self._stored(memory.text), *self._drafted(memory.text))}
        rivals = [other for other in others.values() if self._is_rival(memory, other)]
        for other, cosine in zip(rivals, self._cosines(memory, rivals), strict=True):
            if found := likeness(self._statement(other.text), self._statement(memory.text), cosine):
                (alike.same if found == "same" else alike.conflicting).append(other)
        return alike

    def forgotten(self, memory: Memory) -> Memory | None:
        """A retracted memory that says the same. Those are not searchable, so they are sifted by their letters."""
        if memory.kind in HAPPENINGS:
            return None
        pairs = set(pairwise(folded(memory.text)))
        gone = self._draft.bank.where(Condition(column="status", value="retracted"))
        nearest = nlargest(_COMPARED, gone, key=lambda other: overlap(pairs, set(pairwise(folded(other.text)))))
        return next((other for other in nearest if other.kind != "block" and self.agree(other, memory)), None)

    def agree(self, old: Memory, new: Memory) -> bool:
        (cosine,) = self._cosines(new, [old])
        return likeness(self._statement(old.text), self._statement(new.text), cosine) == "same"

    def _is_rival(self, memory: Memory, other: Memory) -> bool:
        if other.name == memory.name or other.kind in HAPPENINGS or other.speaker != memory.speaker:
            return False
        later = max(memory.true_since, other.true_since)
        overlaps = memory.is_true_at(later) and other.is_true_at(later)
        return other.is_recallable and overlaps and not other.has_expired(self._draft.now)

    def _stored(self, text: str) -> Iterator[Memory]:
        bank = self._draft.bank
        if bank.exists:
            query, scope = text[:_QUERY_CHARS].replace('"', " "), Scope([bank.collection])
            hits = self._draft.readers.ranker.rank(self._view, query, scope, _COMPARED).hits[:_COMPARED]
            for memory in bank.with_ids([hit.best.section.id for hit in hits]).values():
                yield self._draft.newest.get(memory.name, memory)

    def _drafted(self, text: str) -> list[Memory]:
        words = set(self._statement(text).words)
        drafted = [memory for memory in self._draft.newest.values() if memory.kind not in HAPPENINGS]
        return sorted(drafted, key=lambda m: -len(words.intersection(self._statement(m.text).words)))[:_COMPARED]

    def _cosines(self, memory: Memory, others: list[Memory]) -> list[float | None]:
        """Not the index's, as the vector of what was said a moment ago may be pending."""
        ranker = self._draft.readers.ranker
        ranker.warm_up(_MODEL_SECONDS if others else 0)
        return ranker.cosines(memory.text, [other.text for other in others])

    def _statement(self, text: str) -> Statement:
        analyser, dictionary = self._draft.readers.models.analyser, self._view.mark.dictionary
        return self._statements.make(text, lambda: statement(text, analyser.analyse([text], dictionary)[0]))
