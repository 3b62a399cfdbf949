"""What the stages know of a section, and what they make of a record."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec import Struct

from wakeline.index.text.sections import Section
from wakeline.shapes.search import LinkKind


class Link(Struct, frozen=True, gc=False):
    kind: LinkKind
    origin: str
    """The id of the record that it leads from."""
    via: str
    """The foreign key's columns, or the name or phrase that the two have in common."""
    name: str | None = None
    """That name or phrase as it is indexed."""


@dataclass(slots=True)
class Candidate:
    section: Section
    text: float = 0.0
    """BM25 with titles, phrases and its best passage."""
    matches: bool = False
    """It has a word of the query, not just a piece of one."""
    by_table_only: bool = False
    """The only such word is its table's name."""
    coverage: float = 0.0
    """The share of the query that it has, rare words counting more."""
    is_literal: bool = False
    vector: float | None = None
    """Standard deviations by which it is nearer to the query than the index's texts at large."""
    cosine: float | None = None
    is_near: bool = False
    """Its cosine would do for a further result, if something supports the query."""
    is_close: bool = False
    """Its cosine is more than chance would give, and so supports the query by itself."""
    vector_pending: bool = False
    vector_withheld: bool = False
    passage_scores: list[float] = field(default_factory=list)
    passage_vectors: list[float] = field(default_factory=list)
    recency: float | None = None
    linked: float = 0.0
    """What links have added to its score."""
    link: Link | None = None
    score: float = 0.0

    def best_passages(self) -> list[int]:
        return sorted(range(len(self.passage_scores)), key=lambda at: -self.passage_scores[at])


@dataclass(slots=True)
class Hit:
    """A record."""

    sections: list[Candidate]
    """Best first."""
    score: float
    judged: float | None = None
    """The reranker's score."""
    votes: float | None = None
    """What they have multiplied the score by."""

    @property
    def best(self) -> Candidate:
        return self.sections[0]


def best_first(hits: list[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (-round(hit.score, 6), hit.best.section.id))


def by_score(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda each: (-round(each.score, 6), each.section.address))
