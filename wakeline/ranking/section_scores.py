"""The text score of any sections, many at once."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wakeline.index.text.sections import Section
from wakeline.index.text.view import TextSnapshot
from wakeline.ranking.bm25 import (
    K1,
    LABEL_WEIGHT,
    MOST_OF_A_WORD,
    PAIR_RARITY,
    PAIR_REACH,
    PAIR_WEIGHT,
    PASSAGE_SHARE,
    TITLE_WEIGHT,
    B,
    mean_lengths,
    table_words,
    whole_words,
)
from wakeline.ranking.candidates import Candidate
from wakeline.ranking.query import SYNONYM_WEIGHT, Query
from wakeline.ranking.term_arrays import Tokens

Floats = NDArray[np.float64]

_AT_ONCE = 200


class SectionScores:
    def __init__(self, query: Query, view: TextSnapshot) -> None:
        self._tallies = view.mark.tallies
        every = chain(query.weights, *query.weights_by_source.values())
        column = {term: at for at, term in enumerate(dict.fromkeys(every))}
        self._terms = pa.array(list(column), pa.string())
        self._weigh_terms(query, view, column)
        self._weigh_pairs(query, column)
        self._group_into_words(query, column)

    def _weigh_terms(self, query: Query, view: TextSnapshot, column: dict[str, int]) -> None:
        """A row for sources at large, and one for each whose profile has a say."""
        self._rows = {source: row for row, source in enumerate(query.weights_by_source, 1)}
        rows = (query.weights, *query.weights_by_source.values())
        self._weights = np.array([[row.get(term, 0.0) * view.rarity(term) for term in column] for row in rows])
        self._worth = self._weights[:, : len(query.weights)].sum(1).clip(1e-9)
        self._synonyms = [(self._rows[each.source], [column[term] for term in each.terms]) for each in query.synonyms]
        for (row, columns), synonym in zip(self._synonyms, query.synonyms, strict=True):
            # However rare, it says no more than the words that it stands for.
            self._weights[row, columns] = SYNONYM_WEIGHT * sum(map(view.rarity, synonym.typed)) / len(columns)

    def _weigh_pairs(self, query: Query, column: dict[str, int]) -> None:
        self._pairs = np.array([[column[a], column[b]] for a, b in query.pairs], int).reshape(-1, 2)
        self._pair_at = np.full((len(column), len(column)), -1)
        self._pair_at[self._pairs[:, 0], self._pairs[:, 1]] = np.arange(len(self._pairs))
        of_pairs = self._weights[:, self._pairs]
        self._pair_weights = PAIR_WEIGHT * of_pairs.max(2).clip(max=PAIR_RARITY) * (of_pairs.min(2) > 0)

    def _group_into_words(self, query: Query, column: dict[str, int]) -> None:
        whole, hints = whole_words(column), table_words(query)
        self._whole, self._hints = (np.array([term in chosen for term in column], bool) for chosen in (whole, hints))
        self._fragments = np.zeros((len(column), len(query.words)))
        for at, word in enumerate(query.words):
            if fragments := word.fragments:
                self._fragments[[column[term] for term in fragments], at] = 1 / len(fragments)

    def candidates(self, sections: Sequence[Section]) -> list[Candidate]:
        parts = (sections[at : at + _AT_ONCE] for at in range(0, len(sections), _AT_ONCE))
        return [candidate for part in parts for candidate in self._scored(part)]

    def _scored(self, sections: Sequence[Section]) -> list[Candidate]:
        tokens, width = Tokens(sections), len(self._terms)
        found = pc.index_in(tokens.terms, self._terms).fill_null(-1).to_numpy()
        at = np.flatnonzero(found >= 0)
        counts = _counted(tokens.piece_of[at], found[at], len(tokens.lengths), width)
        rows = [self._rows.get(section.source, 0) for section in sections]
        weights, owner = self._weights[rows], tokens.section_of
        mean_section, mean_passage, mean_title = self._mean_lengths(sections)

        # A row's text opens with its title, while a document's title stands apart.
        is_document = np.array([section.is_document for section in sections])
        heads = counts[tokens.titles] * is_document[:, None] + LABEL_WEIGHT * counts[tokens.titles + 1]
        passages, lengths = counts * tokens.is_passage[:, None], tokens.lengths * tokens.is_passage
        whole = np.add.reduceat(passages, tokens.titles) + heads
        worth = self._worth[rows]
        self._drop_partial_synonyms(weights, whole, np.array(rows))
        norm = _norm(np.add.reduceat(lengths, tokens.titles), mean_section)
        by_passage = _bm25(passages + heads[owner], _norm(lengths, mean_passage[owner]), weights[owner])
        by_passage *= tokens.is_passage
        scores = (
            (1 - PASSAGE_SHARE) * _bm25(whole, norm, weights)
            + PASSAGE_SHARE * np.maximum.reduceat(by_passage, tokens.titles)
            + TITLE_WEIGHT * _bm25(counts[tokens.titles], _norm(tokens.lengths[tokens.titles], mean_title), weights)
            + _bm25(self._pair_counts(tokens, found), norm, self._pair_weights[rows])
        )
        held = (whole > 0) & (weights > 0)
        matches = self._has_a_word(held)
        of_its_own = self._has_a_word(held & ~(self._hints & (whole == LABEL_WEIGHT * counts[tokens.titles + 1])))
        coverage = ((held * weights).sum(1) / worth).clip(max=1)
        passage_scores, spans = by_passage.tolist(), pairwise([*tokens.titles.tolist(), len(by_passage)])
        columns = (column.tolist() for column in (scores, matches, matches & ~of_its_own, coverage))
        return [
            Candidate(section, score, match, by_table, share, passage_scores=passage_scores[at + 2 : end])
            for section, (at, end), score, match, by_table, share in zip(sections, spans, *columns, strict=True)
        ]

    def _has_a_word(self, held: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.asarray(held[:, self._whole].any(1) | (held @ self._fragments > MOST_OF_A_WORD).any(1))

    def _drop_partial_synonyms(self, weights: Floats, counts: Floats, rows: NDArray[Any]) -> None:
        allowed = np.zeros(weights.shape, bool)
        for row, columns in self._synonyms:
            allowed[np.ix_((rows == row) & counts[:, columns].all(1), columns)] = True
        for _, columns in self._synonyms:
            weights[:, columns] *= allowed[:, columns]

    def _pair_counts(self, tokens: Tokens, found: NDArray[Any]) -> Floats:
        is_plain = tokens.is_plain()
        at = np.flatnonzero((found >= 0) & is_plain)
        terms, pieces, places = found[at], tokens.piece_of[at], np.cumsum(is_plain)[at]
        counts = np.zeros((len(tokens.titles), len(self._pairs)))
        for step in range(1, PAIR_REACH + 1) if len(self._pairs) else ():
            pairs = self._pair_at[terms[:-step], terms[step:]]
            near = (pairs >= 0) & (pieces[:-step] == pieces[step:]) & (places[step:] - places[:-step] <= PAIR_REACH)
            counts += _counted(tokens.section_of[pieces[step:][near]], pairs[near], *counts.shape)
        return counts

    def _mean_lengths(self, sections: Sequence[Section]) -> Floats:
        by_kind: Floats = np.array([mean_lengths(self._tallies[section.collection][1]) for section in sections]).T
        return by_kind


def _counted(rows: NDArray[Any], columns: NDArray[Any], height: int, width: int) -> Floats:
    return np.bincount(rows * width + columns, minlength=height * width).reshape(height, width).astype(float)


def _norm(lengths: NDArray[Any], means: Floats) -> Floats:
    norm: Floats = K1 * (1 - B + B * lengths / means)
    return norm


def _bm25(counts: Floats, norm: Floats, weights: Floats) -> Floats:
    scores: Floats = (weights * counts * (K1 + 1) / (counts + norm[:, None])).sum(1)
    return scores
