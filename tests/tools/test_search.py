"""Several queries, `exclude`, `follow` and `passages`, and the calls that an empty search suggests."""

import json
import re

import pytest

from tests.ranking.library import Library, filler, name_of, paragraph
from wakeline.domain import times
from wakeline.domain.errors import UsageError
from wakeline.index.text.finder import Finder
from wakeline.serving.tools import search_hints


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Library(tmp_path_factory.mktemp("index"))
    names = {key: f"kettle {filler(key, 1 + key % 5)}" for key in range(10, 90)}
    names |= {1: "Aurora steel kettle", 2: "brass lamp", 3: "steel lamp", 4: "무선 키보드"}
    shop.add("products", [{"id": key, "name": name, "maker": 1, "colour": "red"} for key, name in names.items()])
    shop.add("makers", {1: "Vantongeren"})
    bodies = {key: filler(key) for key in range(40)} | {17: "The handle leaks"}
    shop.add("reviews", [{"id": key, "product": 1, "body": body} for key, body in bodies.items()])
    shop.add("tags", {key: filler(key, 1) for key in range(30)} | {23: "handle"})
    shop.add("product_tags", [{"product": 1, "tag": key} for key in range(30)], key=("product", "tag"))
    shop.relate("products", maker="makers")
    shop.relate("reviews", product="products")
    shop.relate("product_tags", product="products", tag="tags")
    care = [paragraph(1), ("Recall", paragraph(2, "The Aurora steel kettle is recalled.")), paragraph(3)]
    shop.write({"care.md": care, "descaling.md": [paragraph(key, "Use vinegar.") for key in range(6)]})
    return shop


def names(results):
    return [name_of(result.id) for result in results]


def pages(shop, **arguments):
    replies = [shop.ask("search", **arguments)]
    while replies[-1].next_cursor:
        replies.append(shop.ask("search", cursor=replies[-1].next_cursor, **arguments))
    return [result for reply in replies for result in reply.results]


def test_queries_take_turns_and_each_record_comes_once(shop):
    results = shop.ask("search", queries=["kettle", "steel", "lamp"], collections=["products"], limit=100).results
    found_by = {name_of(result.id): result.found_by for result in results}
    assert len(found_by) == len(results) == 83
    assert {at for result in results[:3] for at in result.found_by} == {0, 1, 2}
    assert (found_by["products/3"], found_by["products/2"]) == ([1, 2], [2])
    assert "found_by" not in shop.ask("search", query="lamp").model_dump()["results"][0]


@pytest.mark.parametrize(
    "arguments",
    [
        {"queries": ["kettle", "steel kettle", "lamp"]},
        {"query": "kettle", "exclude": [f"products/{key}" for key in range(10, 40)]},
        {"query": "kettle", "max_chars": 3000, "follow": True},
    ],
)
def test_pages_neither_skip_nor_repeat(shop, arguments):
    whole = shop.ask("search", **arguments | {"limit": 200, "max_chars": None, "follow": False})
    assert len(whole.results) > 50
    assert [(r.id, r.found_by) for r in pages(shop, limit=20, **arguments)] == [
        (r.id, r.found_by) for r in whole.results
    ]


def test_excluded_ids_are_left_out_before_any_cut(shop):
    seen = names(shop.ask("search", query="kettle", collections=["products"], limit=75).results)
    rest = shop.ask("search", query="kettle", collections=["products"], exclude=seen)
    assert (len({*seen, *names(rest.results)}), len(rest.results), rest.omitted) == (81, 6, 0)
    assert "care.md" not in names(shop.ask("search", query="recalled", exclude=["documents/care.md"]).results)
    assert "no record's id: shop.products/999." in shop.ask("search", query="lamp", exclude=["products/999"]).hints[0]


def test_follow_gives_the_best_of_each_kind_of_link_and_counts_the_rest(shop):
    arguments = {"query": "Aurora handle", "collections": ["products"], "follow": True}
    (result,) = shop.ask("search", **arguments).results
    linked = {name_of(each.id): each for each in result.linked}
    assert {name: each.via for name, each in list(linked.items())[:4]} == {
        "reviews/17": "product",
        "tags/23": "shop.product_tags",
        "care.md": "mention of Aurora steel kettle",
        "makers/1": "maker",
    }
    assert ("is recalled" in linked["care.md"].snippet, linked["care.md"].headings) == (True, ["Recall"])
    assert len(linked) + result.more_linked == 40 + 30 + 1 + 1

    (result,) = shop.ask("search", exclude=["reviews/17", "makers/1"], **arguments).results
    assert {"reviews/17", "makers/1"}.isdisjoint(names(result.linked))
    assert len(result.linked) + result.more_linked == 70


def test_follow_shows_the_passage_of_a_long_parent_that_fits_the_query(tmp_path):
    library = Library(tmp_path)
    text = "\n\n".join(paragraph(key, "Descale it with vinegar." * (key == 150)) for key in range(160))
    library.add("manuals", [{"id": 1, "title": "Manual", "text": text}])
    library.add("products", [{"id": 1, "name": "kettle", "manual": 1}])
    library.relate("products", manual="manuals")
    (result,) = library.ask("search", query="kettle vinegar", collections=["products"], follow=True).results
    assert (["vinegar" in each.snippet for each in result.linked], result.more_linked) == ([True], 0)


def test_passages_bounds_those_of_a_document(shop):
    assert [len(shop.ask("search", query="vinegar", passages=most).results[0].more) for most in (1, 4)] == [0, 3]


@pytest.mark.parametrize(
    ("arguments", "first"),
    [
        ({"query": "vinegra"}, "descaling.md"),
        ({"query": "brass lmap zzzz", "match": "substring"}, "products/2"),
        ({"query": "키버드"}, "products/4"),
        ({"query": "antonger"}, "makers/1"),
        ({"query": '"lamp brass"'}, "products/2"),
        ({"query": "vinegar", "collections": ["products"]}, "descaling.md"),
        ({"query": "brass", "where": [{"column": "id", "value": 4}]}, "products/2"),
        ({"query": "brass", "where": [{"column": "colour", "value": "Red"}]}, "products/"),
        ({"query": "vinegar", "exclude": ["documents/descaling.md"]}, "descaling.md"),
        ({"queries": ["zzzz", "vinegra"]}, "descaling.md"),
    ],
)
def test_an_empty_search_ends_in_a_call_that_finds_something(shop, arguments, first):
    reply = shop.ask("search", **arguments)
    assert not reply.results
    tool, suggested = re.search(r"(search|filter) (\{.*)$", reply.hints[-1]).groups()
    assert names(shop.ask(tool, **json.loads(suggested)).results)[0].startswith(first)


def test_in_a_large_index_a_substring_is_offered_without_being_tried(shop, monkeypatch):
    assert "describe {}" in shop.ask("search", query="zzzz").hints[-1]
    monkeypatch.setattr(search_hints, "_MOST_SCANNED", 10)
    monkeypatch.delattr(Finder, "holding")
    assert shop.ask("search", query="zzzz").hints[-1].endswith('search {"query":"zzzz","match":"substring"}')
    assert shop.ask("search", query="vinegra").hints[-1].endswith('search {"query":"vinegar"}')


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "one of `query` and `queries`"),
        ({"query": "a", "queries": ["b"]}, "one of `query` and `queries`"),
        ({"queries": list("abcdefghi")}, "at most 8"),
        ({"query": "a", "follow": True, "limit": 51}, "at most 50"),
        ({"query": "a", "exclude": ["7"]}, "COLLECTION/KEY"),
        ({"query": "a", "exclude": ["nowhere/7"]}, "No collection is named"),
    ],
)
def test_a_mistake_is_named(shop, arguments, message):
    with pytest.raises(UsageError, match=message):
        shop.ask("search", **arguments)


def test_a_plain_search_reads_no_snapshot(shop, monkeypatch):
    monkeypatch.delattr(shop.service().readers, "frames")
    assert shop.ask("search", queries=["brass", "zzzz"], exclude=["products/3"], follow=True, limit=50).results


@pytest.mark.slow
def test_the_command_takes_a_time_conditions_and_substrings(program, tmp_path, monkeypatch):
    library = Library(program.index)
    library.add("products", {1: "Steel kettle", 2: "Tin kettle"}, at=times.moment("2024-03-01", "at"))
    library.add("products", {3: "Iron kettle"}, at=times.moment("2024-03-03", "at"))
    library.derive()
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))

    def titles(*arguments):
        return [result["title"] for result in program.json("search", *arguments)["results"]]

    assert titles("ettl", "--substring", "--where", '[{"column": "id", "op": ">", "value": 2}]') == ["Iron kettle"]
    assert titles("kettle", "--as-of", "2024-03-02") == ["Steel kettle", "Tin kettle"]
    assert not list(temporary.iterdir())
    assert "as_of" in program("search", "kettle", "--as-of", "then", exits=2).stderr
    assert "Did you mean 'column'" in program("search", "a", "--where", '[{"colum": "id"}]', exits=2).stderr
