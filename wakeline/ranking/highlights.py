"""Where a text holds what a query asks for, by the terms that ranked it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence

from wakeline.ranking import stop_words
from wakeline.ranking.profiles import Analyse
from wakeline.ranking.query import Query
from wakeline.text.literals import Literal
from wakeline.text.terms import FRAGMENT, HANGUL, IDENTIFIER, RUN, bigrams, folded, placed_parts, plain

Span = tuple[int, int]
"""From and to, in code points."""
_Found = tuple[str, Span]
"""A term of the query, and a place that has it."""

_WORD = re.compile(r"\S+")
_KOREAN = re.compile(f"[{HANGUL}]+")
_ATTACHED = re.compile("[\u1160-\u11ff\u200d\uff9e\uff9f\U0001f3fb-\U0001f3ff]")
"""Beside combining marks: a syllable's later letters, a joiner, half-width voicing marks and skin tones."""


class _Folded:
    """A text as it is compared, and the way back, as folding can change a text's length."""

    def __init__(self, original: str) -> None:
        self.original = original
        self._origins: list[Span] = []
        if original.isascii():
            self.text = folded(original)
            return
        starts = [at for at, letter in enumerate(original) if not (at and _is_attached(letter))]
        pieces = []
        for start, end in zip(starts, [*starts[1:], len(original)], strict=True):
            pieces.append(folded(original[start:end]))
            self._origins += [(start, end)] * len(pieces[-1])
        self.text = "".join(pieces)

    def unfolded(self, span: Span) -> Span:
        return (self._origins[span[0]][0], self._origins[span[1] - 1][1]) if self._origins else span


def _is_attached(letter: str) -> bool:
    return unicodedata.category(letter)[0] == "M" or _ATTACHED.match(letter) is not None


def highlights(query: Query, source: str, texts: Sequence[str], analyse: Analyse) -> list[list[Span]]:
    """For each of a record's texts: sorted, and neither overlapping nor touching."""
    weights = {} if query.is_literal else query.weights_by_source.get(source, query.weights)
    codes = [Literal(term[1:], whole_words=True) for term in weights if term[0] == IDENTIFIER]
    matcher, prepared = _Matcher(query, weights), [_Folded(text) for text in texts]
    matcher.learn(prepared, analyse)
    found = [list(matcher.find(text)) for text in prepared]
    present = {term for each in found for term, _ in each}
    synonyms = [synonym.terms for synonym in query.synonyms if synonym.source == source]
    whole = {term for terms in synonyms if present.issuperset(terms) for term in terms}
    partial = {term for terms in synonyms for term in terms} - whole
    spans = []
    for text, words in zip(prepared, found, strict=True):
        exact = [text.unfolded(span) for literal in [*query.literals, *codes] for span in literal.places(text.text)]
        spans.append(_merged([*exact, *(span for term, span in words if term not in partial)]))
    return spans


class _Matcher:
    def __init__(self, query: Query, weights: Mapping[str, float]) -> None:
        self._sought = set(plain(weights)) - stop_words.AUXILIARY
        bare = [word for word in query.words if not word.morphemes]  # A name, or one Chinese letter.
        self._sought |= {term[1:] for word in bare for term in word.fragments if term in weights}
        self._fragments = {term[1:] for word in query.words for term in word.fragments if term in weights}
        self._korean = [term for term in self._sought if _KOREAN.fullmatch(term)]
        self._terms: dict[str, list[str]] = {}

    def learn(self, texts: Sequence[_Folded], analyse: Analyse) -> None:
        """In one call, as each may wait for the analyser's process."""
        words: set[str] = set()
        for text in texts if self._sought else ():
            words.update(run[0] for run in RUN.finditer(text.text) if not run.lastgroup)
            words.update(part for part, _ in placed_parts(text.original))
            words.update(filter(_KOREAN.search, text.text.split()) if self._korean else ())
        ordered = sorted(words)
        self._terms = {word: plain(terms.split()) for word, terms in zip(ordered, analyse(ordered), strict=True)}

    def find(self, text: _Folded) -> Iterator[_Found]:
        if not self._sought:
            return
        for part, span in placed_parts(text.original):
            yield from ((term, span) for term in self._terms[part][:1] if term in self._sought)
        for word in _WORD.finditer(text.text):
            for run in RUN.finditer(text.text, *word.span()):
                for term, (start, end) in self._in_run(run, word[0]):
                    yield term, text.unfolded((run.start() + start, run.start() + end))

    def _in_run(self, run: re.Match[str], word: str) -> Iterator[_Found]:
        letters = run[0]
        if run.lastgroup == "korean":
            yield from self._in_korean(letters, word) if self._korean else ()
        elif run.lastgroup == "ideographic":
            for term in self._sought.intersection([*bigrams(letters), *letters]):
                yield from _places(term, letters)
        else:
            yield from ((term, (0, len(letters))) for term in self._terms[letters][:1] if term in self._sought)

    def _in_korean(self, letters: str, word: str) -> Iterator[_Found]:
        """Without the particle. A longer term counts within a compound too, and so does a part of a sought compound."""
        morphemes = self._terms[word]
        for term in self._korean:
            if term in morphemes and term not in word:  # Conjugation has changed its letters, as 덥 in 더워요.
                yield term, (0, len(letters))
            elif term in morphemes or len(term) > 1:
                yield from _places(term, letters)
        for term in morphemes:
            if len(term) > 1 and self._fragments.issuperset(bigrams(term)):
                yield from ((FRAGMENT + term, span) for _, span in _places(term, letters))


def _places(term: str, letters: str) -> Iterator[_Found]:
    return ((term, (at, at + len(term))) for at in range(len(letters)) if letters.startswith(term, at))


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
