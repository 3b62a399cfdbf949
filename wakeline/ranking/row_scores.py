"""The text score of a row of one passage. Such rows are so short that a loop is done before arrays are set up."""

from collections.abc import Collection

from wakeline.index.text.sections import Section
from wakeline.index.text.view import TextSnapshot
from wakeline.ranking import bm25
from wakeline.ranking.bm25 import K1, LABEL_WEIGHT, PAIR_REACH, PASSAGE_SHARE, TITLE_WEIGHT, B
from wakeline.ranking.candidates import Candidate
from wakeline.ranking.query import Query
from wakeline.text.terms import plain


class RowScores:
    """For a query that no profile changes."""

    def __init__(self, query: Query, view: TextSnapshot) -> None:
        self._tallies = view.mark.tallies
        self._weights = weights = {term: weight * view.rarity(term) for term, weight in query.weights.items()}
        self._terms, self._worth = frozenset(weights), max(1e-9, sum(weights.values()))
        self._pairs = {
            (first, second): bm25.PAIR_WEIGHT * min(max(weights[first], weights[second]), bm25.PAIR_RARITY)
            for first, second in query.pairs
        }
        self._whole, self._hints = bm25.whole_words(weights), bm25.table_words(query)
        self._fragments = [fragments for word in query.words if (fragments := word.fragments)]
        self._means: dict[str, tuple[float, float, float]] = {}

    def candidate(self, row: Section) -> Candidate:
        text, title, label = row.passages[0].terms.split(), row.title_terms.split(), row.label_terms.split()
        in_text, in_title = self._terms.intersection(text), self._terms.intersection(title)
        in_label = self._terms.intersection(label)
        if not (in_text or in_title or in_label):
            return Candidate(row, passage_scores=[0.0])
        if (means := self._means.get(row.collection)) is None:
            means = self._means[row.collection] = bm25.mean_lengths(self._tallies[row.collection][1])
        norm, passage_norm = K1 * (1 - B + B * len(text) / means[0]), K1 * (1 - B + B * len(text) / means[1])
        held = sorted(in_text | in_label)  # A set's order would change the rounding from one process to the next.
        whole = passage = of_title = of_pairs = covered = 0.0
        for term in held:
            count = text.count(term) + LABEL_WEIGHT * label.count(term) if in_label else text.count(term)
            covered += (weight := self._weights[term])
            whole += weight * count / (count + norm)
            passage += weight * count / (count + passage_norm)
        for term in sorted(in_title):
            count = title.count(term)
            of_title += self._weights[term] * count / (count + K1 * (1 - B + B * len(title) / means[2]))
        for (first, second), weight in self._pairs.items():
            count = 0
            for terms, found in ((text, in_text), (title, in_title), (label, in_label)):
                if first in found and second in found:
                    count += _together(plain(terms), first, second)
            of_pairs += weight * count / (count + norm)
        score = (1 - PASSAGE_SHARE) * whole + PASSAGE_SHARE * passage + TITLE_WEIGHT * of_title + of_pairs
        matches = self._has_a_word(held)
        by_table = matches and bool(in_label) and not self._has_a_word(in_text | (in_label - self._hints))
        coverage = min(1.0, covered / self._worth)
        return Candidate(row, (K1 + 1) * score, matches, by_table, coverage, passage_scores=[(K1 + 1) * passage])

    def _has_a_word(self, held: Collection[str]) -> bool:
        return not self._whole.isdisjoint(held) or any(
            sum(1 / len(word) for term in word if term in held) > bm25.MOST_OF_A_WORD for word in self._fragments
        )


def _together(words: list[str], first: str, second: str) -> int:
    count, after = 0, 0
    for _ in range(words.count(first)):
        after = words.index(first, after) + 1
        count += words[after : after + PAIR_REACH].count(second)
    return count
