"""The text lane's candidates: the best overall, and the best of each source that those would crowd out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from wakeline.domain.names import short_name
from wakeline.index.text.finder import SECTIONS_PER_RECORD, Finder
from wakeline.index.text.sections import Section, shelf
from wakeline.ranking.query import Query
from wakeline.text.literals import Literal, rejoined

_SHARE_OF_OTHERS = 4
_MOST_ROUNDS = 5
_MOST_LITERALS = 8
MOST_READ = 30_000
"""Sections that are read in search of a literal."""


@dataclass
class Gathered:
    sections: list[Section]
    is_all: bool
    """Nothing else matches."""
    gave_up: bool = False


def gather(finder: Finder, query: Query, depth: int) -> Gathered:
    if query.is_literal:
        return _holding(finder, query, query.literals, depth)
    weights = {
        term: weight for each in (*query.weights_by_source.values(), query.weights) for term, weight in each.items()
    }
    sections = finder.matching(weights, depth)
    if len(sections) < depth:
        return Gathered(sections, True)
    sections += _crowded_out(finder, weights, sections, depth)
    few = depth // _SHARE_OF_OTHERS
    for source, own in query.weights_by_source.items():
        sections += finder.matching_among("source", [source], own, few)
    if query.hinted:
        sections += finder.matching_among("collection", query.hinted, weights, few)
        sections += finder.records([f"{collection}/{query.words[-1].text}" for collection in query.hinted])
    for literal in query.literals[:_MOST_LITERALS]:
        sections += _holding(finder, query, [literal], few, most_read=10 * depth).sections
    return Gathered(sections, False)


def is_written_in(literal: Literal, section: Section) -> bool:
    """In its text, title, headings or key. One that lies wholly in the next section is that one's."""
    key = section.label.removeprefix(f"{short_name(section.collection)} ")
    headings = {heading: None for passage in section.passages for heading in passage.place.headings}
    words, onward = [passage.words for passage in section.passages], section.onward[0]
    if literal.is_in("\0".join([section.title if section.title_terms else "", key, *headings, rejoined(words)])):
        return True
    return bool(onward) and literal.is_in(rejoined([words[-1], onward])) and not literal.is_in(onward)


def newest_like(finder: Finder, query: Query, best: Section, depth: int) -> list[Section]:
    """The recency lane's candidates: those that have as much of the query as the best match has."""
    held = {term for passage in best.passages for term in passage.terms.split()}
    terms = [term for word in query.words for term in word.morphemes if term in held]
    return finder.newest(terms, depth // 2) if terms else []


def _crowded_out(finder: Finder, weights: dict[str, float], found: list[Section], depth: int) -> Iterator[Section]:
    """Each round leaves out the shelves that have had their share."""
    scope = finder.scope.collections
    tallies = [held for name, held in finder.view.mark.tallies.items() if scope is None or name in scope]
    rows = {shelf(source, False) for source, tally in tallies if tally.sections > tally.of_documents}
    documents = {shelf(source, True) for source, tally in tallies if tally.of_documents}
    waiting, limit = rows | documents, depth // 2
    for _ in range(_MOST_ROUNDS):
        held = Counter(shelf(section.source, section.is_document) for section in found)
        waiting -= {name for name, count in held.items() if count >= min(limit // 2, max(held.values()))}
        if not waiting:
            return
        found = finder.matching_among("shelf", waiting, weights, limit)
        yield from found
        if len(found) < limit:
            return


def _holding(finder: Finder, query: Query, literals: list[Literal], depth: int, most_read: int = MOST_READ) -> Gathered:
    clues = [clue for literal in literals for clue in literal.clues()]
    sections: list[Section] = []
    held: Counter[str] = Counter()
    read = 0
    for section in islice(finder.holding(clues, query.weights), most_read):
        read += 1
        if held[section.id] < SECTIONS_PER_RECORD and all(is_written_in(literal, section) for literal in literals):
            held[section.id] += 1
            sections.append(section)
            if len(sections) == depth:
                return Gathered(sections, False)
    return Gathered(sections, True, gave_up=read == most_read)
