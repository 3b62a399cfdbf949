"""What the text score is made of, however it is computed."""

from collections.abc import Iterable

from wakeline.index.text.sections import Tally
from wakeline.ranking.query import Query
from wakeline.ranking.stop_words import AUXILIARY
from wakeline.text.terms import FRAGMENT, SPELLING

K1, B = 1.1, 0.9
PASSAGE_SHARE = 0.2
TITLE_WEIGHT = 0.35
LABEL_WEIGHT = 0.5
PAIR_WEIGHT, PAIR_RARITY, PAIR_REACH = 0.3, 3.0, 2
MOST_OF_A_WORD = 0.6


def mean_lengths(tally: Tally) -> tuple[float, float, float]:
    """Of a collection's sections, passages and titles."""
    means = tally.terms / tally.sections, tally.terms / tally.passages, tally.title_terms / tally.sections
    return max(1.0, means[0]), max(1.0, means[1]), max(1.0, means[2])


def whole_words(terms: Iterable[str]) -> set[str]:
    """Those of which one is enough for a match."""
    whole = {term for term in terms if term[0] not in FRAGMENT + SPELLING}
    return whole - AUXILIARY or whole


def table_words(query: Query) -> set[str]:
    """All the terms of the words that name a collection."""
    return {term for word in query.words if query.hint_terms.intersection(word.morphemes) for term in word.weights}
