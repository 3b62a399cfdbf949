"""Rows are scored in a loop and documents in arrays, and the two must agree."""

import random

import pytest

from tests.mirror import MODELS
from wakeline.index.text.schema import every_section
from wakeline.ranking.profiles import Profiles
from wakeline.ranking.query import parse
from wakeline.ranking.row_scores import RowScores
from wakeline.ranking.section_scores import SectionScores

WORDS = "steel kettle kettles lamp the can products order 7 12 SKU-1042"
WORDS += " 무선 키보드를 무선키보드 스테인리스주전자 주전자 茶壶"


def test_a_row_scores_the_same_either_way(library):
    chance = random.Random(1)

    def some(most):
        return " ".join(chance.choices(WORDS.split(), k=chance.randint(1, most)))

    library.add("products", [{"id": key, "name": some(4), "note": some(14)} for key in range(40)])
    library.add("orders", [{"id": key, "note": some(3) if key % 2 else None} for key in range(15)])
    view = library.service().readers.text.snapshot()
    rows, analyse = list(view.matching(every_section())), MODELS.analyser.analyse
    profiles = Profiles({}, {row.collection: row.source for row in rows}, analyse)
    kinds = set()
    for text in [*(some(5) for _ in range(150)), "스테인리스주전", "the", "..."]:
        query = parse(text, analyse, profiles)
        in_a_loop = map(RowScores(query, view).candidate, rows)
        for one, other in zip(in_a_loop, SectionScores(query, view).candidates(rows), strict=True):
            assert (one.matches, one.by_table_only) == (other.matches, other.by_table_only), text
            assert [one.text, one.coverage, *one.passage_scores] == pytest.approx(
                [other.text, other.coverage, *other.passage_scores]
            )
            kinds.add((one.matches, one.by_table_only, one.text > 0))
    assert len(kinds) == 4
