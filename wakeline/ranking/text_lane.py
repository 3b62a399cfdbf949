"""The text score. Tantivy only finds the candidates: scored here, they depend on the live records and on nothing else.

A section scores by BM25 as a whole, by its best passage, by its title, and by the query's neighbouring words that are
neighbours in it too. Lengths are measured against its own collection's, so that rows and documents can share an index.
"""

from collections.abc import Sequence
from functools import cached_property

from wakeline.index.text.sections import Section
from wakeline.index.text.view import TextSnapshot
from wakeline.ranking.candidates import Candidate
from wakeline.ranking.query import Query
from wakeline.ranking.row_scores import RowScores
from wakeline.ranking.section_scores import SectionScores


class TextLane:
    def __init__(self, query: Query, view: TextSnapshot) -> None:
        self._query, self._view = query, view

    def candidates(self, sections: Sequence[Section]) -> list[Candidate]:
        is_usual = not self._query.weights_by_source
        if is_usual and not any(section.is_document or len(section.passages) > 1 for section in sections):
            return [self._rows.candidate(section) for section in sections]
        return self._sections.candidates(sections)

    @cached_property
    def _rows(self) -> RowScores:
        return RowScores(self._query, self._view)

    @cached_property
    def _sections(self) -> SectionScores:
        return SectionScores(self._query, self._view)
