"""Results depend on the live records, not on how they came, and `wakeline reindex` leaves them as they are."""

import random

import pytest

from tests.mirror import MODELS
from tests.ranking.library import FILLER, Library
from wakeline.flows.reindexing import reindex
from wakeline.index.vectors.view import PROBE
from wakeline.ranking.vector_chance import DECOYS

CONFIG = """
[search]
links = ["keys", "mentions", "phrases", "neighbours"]
[tables.orders]
references = [{ columns = ["buyer"], table = "people" }]
"""
RECORDS = [(kind, key) for kind, count in [("people", 30), ("orders", 220), ("documents", 12)] for key in range(count)]


def words(rng, count):
    """Some are far commoner than others, as in real text."""
    return " ".join(rng.choices(FILLER, [1 / rank for rank in range(1, len(FILLER) + 1)], k=count))


def content(rng, kind, key):
    if kind == "documents":
        return [f"{words(rng, 30)} PN-{rng.randrange(30)}." for _ in range(rng.choice([1, 3, 40]))]
    own = {"code": f"PN-{key}"} if kind == "people" else {"buyer": rng.randrange(30)}
    return {"id": key, "name": words(rng, rng.randint(2, 6)), **own}


def apply(library, changes):
    for (kind, key), value in changes:
        if value is None and kind == "documents":
            library.delete(kind, source="docs", path=f"d{key}.txt")
        elif value is None:
            library.delete(kind, id=key)
    live = [(kind, key, value) for (kind, key), value in changes if value]
    library.write({f"d{key}.txt": value for kind, key, value in live if kind == "documents"})
    for table in ("orders", "people"):
        library.add(table, [value for kind, _, value in live if kind == table])
    library.derive()


def histories(path, seed):
    """The same records, loaded at once and streamed after other versions of them."""
    rng = random.Random(seed)
    final = {record: content(rng, *record) if rng.random() < 0.9 else None for record in RECORDS}
    bulk, streamed = Library(path / "bulk", CONFIG), Library(path / "streamed", CONFIG)
    apply(bulk, [change for change in final.items() if change[1]])
    drafts = [(record, content(rng, *record)) for record in rng.sample(RECORDS, 200)]
    for changes in (drafts, rng.sample(list(final.items()), len(final))):
        for at in range(0, len(changes), 70):
            apply(streamed, changes[at : at + 70])
    return bulk, streamed, [words(rng, rng.randint(1, 4)) for _ in range(25)]


def answers(library, queries):
    return {query: [(hit.id, round(hit.score, 4)) for hit in library.search(query).results] for query in queries}


def differing(ours, theirs):
    return [query for query in ours if ours[query] != theirs[query]]


@pytest.mark.parametrize("seed", range(2))
def test_a_stream_with_updates_and_deletes_ranks_as_a_bulk_load_does(tmp_path, seed):
    bulk, streamed, queries = histories(tmp_path, seed)
    expected = answers(bulk, queries)
    assert all(expected.values())
    assert differing(expected, answers(streamed, queries)) == []


def rebuilt(library, watcher=lambda *_: False):
    folder = library.folder
    is_whole = reindex(folder, library.config, MODELS, folder.manifest().model, watcher, afresh=False)
    library.restart()
    return is_whole


def test_a_stream_has_the_same_top_hits_and_after_reindexing_the_same_results(tmp_path, endpoint):
    bulk, streamed, queries = histories(tmp_path, 2)
    bulk.embed(endpoint)
    streamed.embed(endpoint)
    expected = answers(bulk, queries)
    assert [streamed.search(query).results[0].id for query in queries] == [expected[query][0][0] for query in queries]
    assert rebuilt(streamed)
    streamed.embed(endpoint)
    assert differing(expected, answers(streamed, queries)) == []


@pytest.fixture
def shop(program):
    program.configure(CONFIG)
    library = Library(program.index, CONFIG)
    library.add("people", {1: "Ada", 2: "Grace"})
    library.add("orders", [{"id": 10, "name": "steel kettle", "buyer": 1}, {"id": 11, "name": "lamp", "buyer": 2}])
    library.write({"care.txt": "Descale the kettle."})
    library.pad()
    library.derive()
    return library


def test_reindex_embeds_nothing_again_and_an_open_reader_gives_the_same_results(program, shop, endpoint):
    shop.embed(endpoint)
    queries = ["kettle", "boiler", "grace"]
    before = answers(shop, queries)
    endpoint.texts.clear()
    program("reindex")
    assert set(endpoint.texts) <= {PROBE, *DECOYS["other"], *DECOYS["korean"]}
    assert answers(shop, queries) == before
    assert not any(hit.why.vector_pending for hit in shop.search("kettle").results)


def test_a_reader_answers_throughout_and_follows_the_new_view(shop):
    before, meanwhile = shop.found("kettle"), []
    assert rebuilt(shop, lambda *_: meanwhile.append(shop.found("kettle")))
    assert meanwhile
    assert all(found == before for found in [*meanwhile, shop.found("kettle")])
    shop.add("people", {3: "Edsger"})
    assert shop.found("edsger") == ["people/3"]


def test_a_reader_that_slept_through_two_rebuilds_follows_the_last(shop):
    assert shop.found("edsger") == []
    shop.add("people", {3: "Edsger"})
    for _ in range(2):
        assert rebuilt(shop)
    assert shop.found("edsger") == ["people/3"]


def test_a_rebuild_that_is_stopped_leaves_the_index_as_it_was(shop):
    before = answers(shop, ["kettle"])
    assert not rebuilt(shop, lambda *_: True)
    assert answers(shop, ["kettle"]) == before
    assert "did not end" in shop.status().warnings[0]
    assert rebuilt(shop)
    assert shop.status().warnings == []
    assert [path.name for path in shop.folder.path.glob("views*")] == ["views-1"]


def test_reindex_mends_a_damaged_view(program, shop):
    before = shop.found("kettle")
    (shop.folder.text / "meta.json").write_text("{")
    program("reindex")
    assert shop.found("kettle") == before


def test_reindex_names_a_writer_that_does_not_step_aside(program, shop):
    with shop.folder.locked():
        assert "is being written" in program("reindex", exits=1).stderr
