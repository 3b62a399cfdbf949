import time

import pytest

import wakeline
from tests.program import Program
from tests.servers.process import wait_until

SAID, AGAIN = "The staging database runs on port 5433.", "the staging database runs on port 5433"


def named(bank, name):
    return bank.recall(name=name, versions=True).results[0]


def test_two_named_duplicates_are_only_reported_unless_asked(bank):
    bank.remember(text=SAID, name="first", said_by="user")
    bank.remember(text=AGAIN, name="second")

    reply = bank.consolidate()

    assert (reply.merged, reply.position) == ([], None)
    assert [(each.name, each.into) for each in reply.alike] == [("second", "first")]
    assert len(bank.texts("staging database port")) == 2


def test_a_merge_keeps_tags_links_votes_and_the_trail(bank):
    client = bank.client
    source = bank.remember(text="Compose file lives in ops", name="source").memory.id
    first = bank.remember(text=SAID, name="first", tags=["db"]).memory.id
    second = bank.remember(text=AGAIN, name="second", tags=["staging"], links=["source", "first"]).memory.id
    bank.remember(text="Tunnel before connecting", name="citing", links=["second"])
    client.feedback(helpful=[second, source])

    planned = bank.consolidate(merge_named=True, dry_run=True)
    assert len(bank.texts("staging database port")) > 1
    reply = bank.consolidate(merge_named=True)

    assert [(each.name, each.into) for each in reply.merged] == [("second", "first")]
    assert planned.merged == reply.merged
    kept, merged = named(bank, "first"), named(bank, "second")
    assert (kept.tags, kept.links) == (["db", "staging"], [source])
    assert [version.status for version in merged.versions] == [None, "merged"]
    assert named(bank, "citing").links == [first]
    assert client.feedback(helpful=[first]).results[0].helpful == 2
    assert bank.consolidate(merge_named=True).position is None


def test_a_reinstated_duplicate_goes_into_the_named_one(bank):
    unnamed = bank.remember(text=AGAIN).memory.name
    bank.forget(name=unnamed)
    bank.remember(text=SAID, name="port")
    bank.forget(name=unnamed, reinstate=True)

    assert [(each.name, each.into) for each in bank.consolidate().merged] == [(unnamed, "port")]
    assert bank.texts("staging database port") == [SAID]


def test_what_has_expired_is_retired_and_can_be_reinstated(bank):
    bank.remember(text="The freeze lasts all week", name="freeze", expires_at="2020-01-08", said_at="2020-01-01")
    bank.remember(text="Releases are signed", name="old", said_at="2001-01-01")

    (retired,) = bank.consolidate().retired

    assert (retired.name, named(bank, "freeze").status) == ("freeze", "retired")
    assert "expired" in retired.reason
    bank.forget(name="freeze", reinstate=True)
    assert bank.texts("freeze") == ["The freeze lasts all week"]


def test_only_what_is_unused_is_retired(bank):
    texts = {"idle": "Alpha wolves", "recalled": "Bravo whales", "voted": "Charlie geese", "pinned": "Delta moths"}
    ids = {name: bank.remember(text=text, name=name, pinned=name == "pinned").memory.id for name, text in texts.items()}
    bank.block(op="set", name="persona", text="Be brief.")
    written = time.time()
    time.sleep(3)  # The line between used and unused falls as much after `written` as the last call takes.
    bank.texts("whales")
    bank.client.feedback(helpful=[ids["voted"]])

    reply = bank.consolidate(unused_days=(time.time() - written) / 86_400)

    assert [each.name for each in reply.retired] == ["idle"]


def test_related_follows_links_both_ways_and_only_into_a_named_bank(bank):
    client = bank.client
    pushed = client.put(collection="hosts", rows=[{"id": 1, "name": "bastion"}])
    client.describe(after=pushed.position)
    memory = bank.remember(text="Reboot it on Sundays", links=["hosts/1"]).memory.id

    (outward,) = client.related(id=memory).results
    (inward,) = client.related(id="hosts/1", collections=[bank.collection]).results

    assert (outward.id, outward.links[0].via, outward.links[0].direction) == ("pushed.hosts/1", "links", "out")
    assert (inward.id, inward.links[0].direction) == (memory, "in")
    assert client.related(id="hosts/1").results == []


@pytest.mark.slow
def test_it_runs_on_a_schedule(tmp_path):
    (tmp_path / "wakeline.toml").write_text('[memory]\nconsolidate_every = "1s"\n')
    with Program(tmp_path) as program:
        running = program.start("run", "pushed", "--model", "none")
        with wakeline.connect(str(running.http.base_url)) as client:
            client.remember(text="The freeze lasts all week", name="freeze", expires_at="2020-01-08")

            wait_until(lambda: client.recall(name="freeze").results[0].status == "retired", "it is retired")
