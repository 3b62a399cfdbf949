"""The passages by which a record is shown."""

from dataclasses import dataclass

from wakeline.config.ranking import SearchConfig
from wakeline.index.text import naming
from wakeline.index.text.sections import Passage
from wakeline.index.text.view import TextSnapshot
from wakeline.ranking.arranging import overlap
from wakeline.ranking.candidates import Hit
from wakeline.ranking.query import Query
from wakeline.ranking.text_lane import TextLane

_NEIGHBOUR_SHARE = 0.25
_CITED_SHARE = 0.8
_WORTH_SHOWING = 0.5


@dataclass
class _Choice:
    passage: Passage
    score: float


def excerpts(hit: Hit, query: Query, config: SearchConfig, most: int) -> list[Passage]:
    """Best first. A row has one. A document's further ones are good, and unlike those before them."""
    choices = {
        candidate.section.number + at: _Choice(passage, score)
        for candidate in hit.sections
        for at, (passage, score) in enumerate(zip(candidate.section.passages, candidate.passage_scores, strict=True))
    }
    if len(choices) == 1:
        return [hit.best.section.passages[0]]
    _favour_what_was_asked(choices, hit, query)
    if "neighbours" in config.links and config.link_weight and hit.best.section.is_document:
        _draw_from_neighbours(choices)
    first = choices.pop(max(choices, key=lambda number: (choices[number].score, -number)))
    if not hit.best.section.is_document:
        return [first.passage]
    if "mentions" in config.links and config.link_weight:
        _favour_what_is_cited(choices, first)
    shown, rest = [first.passage], [c for c in choices.values() if c.score > max(0, _WORTH_SHOWING * first.score)]
    while rest and len(shown) < most:
        if config.diversity:
            said = set(shown[-1].terms.split())
            rest = [_Choice(c.passage, c.score * (1 - overlap(said, set(c.passage.terms.split())))) for c in rest]
        rest.sort(key=lambda choice: -choice.score)
        if (choice := rest.pop(0)).score > _WORTH_SHOWING**2 * first.score:
            shown.append(choice.passage)
    return shown


def _favour_what_was_asked(choices: dict[int, _Choice], hit: Hit, query: Query) -> None:
    """The passage that holds a literal, or is the article asked for, or has the name by which a link brought it."""
    lead = max(1.0, *(abs(choice.score) for choice in choices.values()))
    link = hit.best.link if hit.best.linked > hit.best.score else None
    for choice in choices.values():
        if any(literal.is_in(choice.passage.words) for literal in query.literals):
            choice.score += 2 * lead
        if any(naming.is_mentioned(name, query.terms) for name in choice.passage.names):
            choice.score += 2 * lead
        elif link and link.name and _bears_or_says(choice.passage, link.name):
            choice.score += lead * (2 if link.name in choice.passage.names else 1)


def _bears_or_says(passage: Passage, name: str) -> bool:
    return name in passage.names or naming.is_mentioned(name, passage.terms)


def _draw_from_neighbours(choices: dict[int, _Choice]) -> None:
    """An answer often follows the passage that has the question's words."""
    scores = {number: choice.score for number, choice in choices.items()}
    for number, choice in choices.items():
        beside = max(scores.get(number - 1, 0), scores.get(number + 1, 0))
        choice.score += _NEIGHBOUR_SHARE * max(0, beside - choice.score)


def _favour_what_is_cited(choices: dict[int, _Choice], first: _Choice) -> None:
    for choice in choices.values():
        names = (name for name in choice.passage.names if name not in first.passage.names)
        if any(naming.is_mentioned(name, first.passage.terms) for name in names):
            choice.score = max(choice.score, _CITED_SHARE * first.score)


def holding_words(view: TextSnapshot, record: str, query: Query) -> list[Passage]:
    """All of a record's passages that have a word of the query, or its literals, best first."""
    sections = sorted(view.sections([record]), key=lambda section: section.number)
    words = {term for word in query.words for term in word.morphemes}
    scored = [
        _Choice(passage, score)
        for candidate in TextLane(query, view).candidates(sections)
        for passage, score in zip(candidate.section.passages, candidate.passage_scores, strict=True)
        if not words.isdisjoint(passage.terms.split())
        and (not query.is_literal or any(literal.is_in(passage.words) for literal in query.literals))
    ]
    return [choice.passage for choice in sorted(scored, key=lambda choice: -choice.score)]
