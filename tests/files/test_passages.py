import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.corpus import product_rows
from wakeline.domain.document import Landmark
from wakeline.index.text.view import TextReader
from wakeline.text.chunking import chunk, estimate_tokens
from wakeline.text.passages import passages


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Kim paid 3.5 dollars, e.g. for tea.", '"Was it hot?"', "It was made in the U.S. Navy yard."],
        ["이 규정은 2024. 3. 1. 시행한다.", "1. 연차는 십오 일입니다.", "정말 그렇습니까?"],
    ],
)
@pytest.mark.parametrize("gap", [" ", "\n"])
def test_chunks_end_where_sentences_do(sentences, gap):
    budget = max(map(estimate_tokens, sentences)) + 0.6
    assert chunk(gap.join(sentences), budget) == sentences


def test_a_wrapped_line_is_no_boundary_while_its_sentence_fits():
    sentences = [f"Sentence number {word} goes on\nto a second line." for word in ("one", "two", "three", "four")]
    assert chunk(" ".join(sentences), 20) == sentences


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("ab 가다.\n?,7", max_size=600), st.lists(st.tuples(st.integers(0, 600), st.integers(0, 3)), max_size=6))
def test_passages_hold_all_of_the_text_and_fit_with_their_context(text, marks):
    outline = [
        Landmark(at, text[at : at + 30].strip(), level) if level else Landmark(at, page=number)
        for number, (at, level) in enumerate(sorted(mark for mark in marks if mark[0] <= len(text)), 1)
    ]
    found = list(passages(text, outline, 28))
    assert "".join("".join(passage for passage, _ in found).split()) == "".join(text.split())
    assert all(estimate_tokens(place.context + passage) <= 28.01 for passage, place in found)


def test_passages_follow_headings_and_know_their_page():
    text = "Rules\n\nLeave\n\nAsk first. This runs over the page. Then rest.\n\nPay\n\nMonthly."
    outline = [
        Landmark(0, page=1),
        Landmark(0, "Rules", 1),
        Landmark(7, "Leave", 2),
        Landmark(text.index("over"), page=2),
        Landmark(text.index("Pay"), "Pay", 2),
    ]
    assert [
        (passage, place.context, place.headings, place.page) for passage, place in passages(text, outline, 124)
    ] == [
        ("Rules\n\nLeave\n\nAsk first. This runs over the page.", "", ("Rules", "Leave"), 1),
        ("Then rest.", "Leave", ("Rules", "Leave"), 2),
        ("Pay\n\nMonthly.", "", ("Rules", "Pay"), 2),
    ]


@pytest.mark.parametrize("gap", [" ", "\n\n"])
def test_an_edit_changes_only_the_chunks_around_it(gap):
    parts = [row["description"].rstrip(".") + "." for row in product_rows(400, seed=2)]
    before = set(chunk(gap.join(parts), 124))
    for at in random.Random(1).sample(range(400), 20):
        edited = [*parts[:at], f"A new remark comes here. {parts[at]}", *parts[at + 1 :]]
        assert len(set(chunk(gap.join(edited), 124)) - before) <= 3 < len(before) / 20


def test_a_rename_leaves_nothing_to_embed(drop):
    def embedded():
        drop.settle()
        drop.derive()
        sections = TextReader(drop.folder.text).snapshot().newest([(1, 10**6)], 1000)
        return {passage.text for section in sections for passage in section.passages}

    drop.put("old name.txt", " ".join(row["description"] for row in product_rows(50, seed=3)))
    before = embedded()
    (drop.root / "moved").mkdir()
    (drop.root / "old name.txt").rename(drop.root / "moved" / "zeppelin.txt")
    assert len(before) > 10
    assert embedded() == before
    assert drop.search("zeppelin").results[0].key == {"path": "moved/zeppelin.txt"}
