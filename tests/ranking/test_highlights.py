"""Where titles and passages are said to hold the query."""

import unicodedata

import pytest

from tests.ranking.library import filler, paragraph


def marked(text, spans):
    return [text[start:end] for start, end in spans or ()]


@pytest.mark.parametrize(
    ("text", "query", "words"),
    [
        ("The runner was running, and runs the shop", "how to run the shops", ["running", "runs", "shop"]),
        ("Anna's kettle", "anna", ["Anna"]),
        ("사무실에서 조용하게 쓰는 무선키보드를 팝니다", "조용한 키보드는", ["조용", "키보드"]),
        ("차를 마시며 자동차를 본다", "차", ["차"]),
        ("오늘은 날씨가 더워요", "덥다", ["더워요"]),
        ("USB를 꽂을 수 있다", "usb 쓸 수 있나요", ["USB"]),
        (unicodedata.normalize("NFD", "새 키보드를"), "키보드", [unicodedata.normalize("NFD", "키보드")]),
        ("東京都の天気", "東京", ["東京"]),
        ("A NullPointerException was thrown", "pointers", ["Pointer"]),
        ("Not SKU-10420 or sku 1042, but SKU-1042.", "sku-1042", ["SKU-1042"]),
        ("A lid for SKU-1042", "lid sku-1042", ["lid", "SKU-1042"]),
        ("Steel, and out of Stock, or stock", '"out of stock"', ["out of Stock"]),
        (
            "😀👍🏽 Straße ﬁnal \uff4b\uff45\uff54\uff54\uff4c\uff45 Café",
            "strasse final kettle cafe",
            ["Straße", "ﬁnal", "\uff4b\uff45\uff54\uff54\uff4c\uff45", "Café"],
        ),
        ("İİ ㈜ Cafe\u0301 kettle", "café kettle", ["Cafe\u0301", "kettle"]),
    ],
)
def test_the_querys_words_are_marked_as_the_ranker_reads_them(library, text, query, words):
    library.add("notes", {1: text})
    (result,) = library.search(query, highlight=True).results
    assert [unicodedata.normalize("NFC", word) for word in marked(result.title, result.title_highlights)] == [
        unicodedata.normalize("NFC", word) for word in words
    ]
    assert marked(result.snippet, result.highlights) == marked(result.title, result.title_highlights)


def test_a_substring_is_marked_within_words(library):
    library.add("notes", {1: "Große Kettles (a.*b)"})
    for query, words in (("SSE kett", ["ße Kett"]), ("a.*b", ["a.*b"])):
        (result,) = library.search(query, match="substring", highlight=True).results
        assert marked(result.title, result.title_highlights) == words


def test_each_result_is_marked_by_the_query_that_found_it(library):
    library.add("notes", {1: "A kettle", 2: "A lamp"})
    results = library.ask("search", queries=["kettle", "lamp"], highlight=True).results
    assert [marked(each.title, each.title_highlights) for each in results] == [["kettle"], ["lamp"]]


def test_further_passages_are_marked_and_nothing_is_said_unasked(library):
    library.write({"guide.txt": [paragraph(1, "Descale kettles."), paragraph(2), paragraph(3, "Fill the kettle.")]})
    (result,) = library.search("kettle", highlight=True).results
    assert {word for each in (result, *result.more) for word in marked(each.snippet, each.highlights)} == {
        "kettles",
        "kettle",
    }
    assert "title_highlights" not in result.model_dump()
    assert "highlights" not in library.search("kettle").model_dump_json()


def test_highlights_stay_within_a_shortened_snippet(library):
    library.write({"guide.txt": [" ".join(f"kettle {filler(n, 1)}" for n in range(50))]})
    (whole,) = library.search("kettle", highlight=True).results
    lengths = set()
    for max_chars in range(900, 1500, 37):
        (result,) = library.search("kettle", highlight=True, max_chars=max_chars).results
        words = marked(result.snippet, result.highlights)
        assert all(word and "kettle".startswith(word) for word in words)
        assert words.count("kettle") == result.snippet.count("kettle")
        lengths.add(len(result.snippet))
    assert min(lengths) < len(whole.snippet)


def test_a_phrase_is_marked_across_a_line_break(library):
    library.write({"guide.txt": ["It is out of\nstock."]})
    (result,) = library.search('"out of stock"', highlight=True).results
    assert [word.split() for word in marked(result.snippet, result.highlights)] == [["out", "of", "stock"]]


def test_a_synonym_is_marked_only_where_it_is_whole(library):
    library.configure('[profiles.shop]\nsynonyms = [["PTO", "paid leave"]]')
    library.add("notes", {1: "Paid leave", 2: "PTO is paid"})
    hits = library.hits("pto", highlight=True)
    assert {name: marked(hit.title, hit.title_highlights) for name, hit in hits.items()} == {
        "notes/1": ["Paid", "leave"],
        "notes/2": ["PTO"],
    }
