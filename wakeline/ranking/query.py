"""What a query asks for: weighted terms, phrases, literals and the collections that it hints at."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from wakeline.index.text.view import TextSnapshot
from wakeline.ranking import stop_words
from wakeline.ranking.profiles import Analyse, Phrase, Profile, Profiles
from wakeline.text.literals import Literal
from wakeline.text.terms import FRAGMENT, IDENTIFIER, SPELLING, folded, holds, identifiers, plain

_QUOTED = re.compile(r'(?<![\w"])"([^"\s](?:[^"]*[^"\s])?)"|\u201c([^\u201c\u201d]+)\u201d')
PUNCTUATION = ".,?!;:()\"'\u201c\u201d"
_FRAGMENT_WEIGHT = 0.3
_BORDER_WEIGHT = 0.15
"""Of a bigram that runs from a word's stem into its particle or ending."""
SYNONYM_WEIGHT = 0.8
_MOST_TERMS = 600


@dataclass(frozen=True)
class Word:
    text: str
    weights: dict[str, float]

    @property
    def morphemes(self) -> list[str]:
        return plain(self.weights)

    @property
    def fragments(self) -> list[str]:
        return [term for term, weight in self.weights.items() if weight == _FRAGMENT_WEIGHT]

    @property
    def is_identifier(self) -> bool:
        return any(term[0] == IDENTIFIER for term in self.weights)

    def is_in(self, view: TextSnapshot) -> bool:
        if self.is_identifier:
            return all(view.frequency(term) for term in self.weights if term[0] == IDENTIFIER)
        return any(map(view.frequency, self.morphemes)) or all(map(view.frequency, self.fragments or self.weights))


@dataclass(frozen=True)
class Synonym:
    source: str
    typed: Phrase
    terms: Phrase
    """Those that the query lacks. They count only together."""


@dataclass
class Query:
    text: str
    terms: str
    """All of them, in order."""
    words: list[Word]
    """Those that say what is sought."""
    weights: dict[str, float]
    weights_by_source: dict[str, dict[str, float]] = field(default_factory=dict)
    """For the sources whose stop words or synonyms change them."""
    synonyms: list[Synonym] = field(default_factory=list)
    literals: list[Literal] = field(default_factory=list)
    is_literal: bool = False
    """It is nothing but its literals, so nothing else matches."""
    hinted: set[str] = field(default_factory=set)
    hint_terms: set[str] = field(default_factory=set)
    """Those that name the hinted collections."""
    now: int | None = None
    """When it is taken to be asked, if that is in the past."""

    def unknown_words(self, view: TextSnapshot) -> list[Word]:
        """Those that no record has, and that the config does not explain."""
        explained = self.hint_terms.union(*(synonym.typed for synonym in self.synonyms))
        return [word for word in self.words if explained.isdisjoint(word.morphemes) and not word.is_in(view)]

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(dict.fromkeys(pairwise(term for word in self.words for term in word.morphemes)))


def parse(text: str, analyse: Analyse, profiles: Profiles, *, substring: bool = False) -> Query:
    spellings = text.split()
    analysed = [(spelling, terms.split()) for spelling, terms in zip(spellings, analyse(spellings), strict=True)]
    words = _words(analysed, drop=True) or _words(analysed, drop=False)
    query = Query(
        text, " ".join(term for _, terms in analysed for term in terms), words, _merged(word.weights for word in words)
    )
    sequence = plain(term for _, terms in analysed for term in terms)
    for source, profile in profiles.by_source.items():
        kept = [word for word in words if tuple(word.morphemes) not in profile.stop_words] or words
        synonyms = list(_synonyms(source, sequence, profile))
        query.synonyms += synonyms
        others = (dict.fromkeys(synonym.terms, SYNONYM_WEIGHT) for synonym in synonyms)
        if (weights := _merged([*(word.weights for word in kept), *others])) != query.weights:
            query.weights_by_source[source] = weights
    hinted = profiles.hinted(sequence)
    query.hinted, query.hint_terms = (
        set(hinted),
        {term for said in hinted.values() for phrase in said for term in phrase},
    )
    query.literals, query.is_literal = ([Literal(text, whole_words=False)], True) if substring else _literals(text)
    return query


def _words(analysed: Sequence[tuple[str, list[str]]], *, drop: bool) -> list[Word]:
    words, room = [], _MOST_TERMS
    for spelling, terms in analysed:
        bare = folded(spelling).strip(PUNCTUATION)
        is_acronym = len(bare) > 1 and spelling.isupper() and not all(other.isupper() for other, _ in analysed)
        if drop and (bare in stop_words.KOREAN or (bare in stop_words.ENGLISH and not is_acronym)):
            continue
        morphemes = plain(terms)
        telling = [term for term in morphemes if not (drop and term in stop_words.KOREAN)]
        if (telling or not morphemes) and (weights := _weights(terms[:room], telling)):
            room -= len(weights)
            words.append(Word(spelling.strip(PUNCTUATION), weights))
    return words


def _weights(terms: list[str], telling: list[str]) -> dict[str, float]:
    """A bigram that lies wholly in a particle or an ending, as in 습니까, is left out."""
    stem, whole = "".join(telling), set(telling)
    weights = {}
    for term in terms:
        if term in whole or term[0] == IDENTIFIER:
            weights[term] = 1.0
        elif term[0] == FRAGMENT and (not stem or term[1:] in stem):
            weights[term] = _FRAGMENT_WEIGHT
        elif (term[0] == FRAGMENT and term[1] in stem and len(term) > 2) or term[0] == SPELLING:
            weights[term] = _BORDER_WEIGHT
    return weights


def _synonyms(source: str, sequence: list[str], profile: Profile) -> Iterator[Synonym]:
    for group in profile.synonyms:
        if typed := next((phrase for phrase in group if holds(sequence, phrase)), None):
            lacking = (tuple(term for term in phrase if term not in sequence) for phrase in group)
            yield from (Synonym(source, typed, terms) for terms in lacking if terms)


def _merged(weights: Iterable[Mapping[str, float]]) -> dict[str, float]:
    merged: dict[str, float] = {}
    for each in weights:
        for term, weight in each.items():
            merged[term] = max(weight, merged.get(term, 0))
    return merged


def _literals(text: str) -> tuple[list[Literal], bool]:
    quoted = [phrase for pair in _QUOTED.findall(text) if (phrase := "".join(pair).strip())]
    literals = [Literal(phrase, whole_words=True) for phrase in dict.fromkeys(quoted)]
    rest = folded(_QUOTED.sub(" ", text)).strip(PUNCTUATION + " ")
    if not literals and identifiers(rest) == [IDENTIFIER + rest]:
        return [Literal(rest, whole_words=True, is_identifier=True)], True
    return literals, bool(literals) and not rest
