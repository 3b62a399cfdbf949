import datetime as dt
from concurrent.futures import ThreadPoolExecutor

import pytest

import wakeline

pytestmark = pytest.mark.slow


def test_it_is_recalled_at_once_with_all_that_was_given(bank, client):
    client.put(collection="incidents", rows=[{"id": 7, "title": "Migration hangs"}])
    given = {
        "name": "alembic/lock",
        "text": "Alembic hangs while a transaction is open.",
        "kind": "gotcha",
        "tags": ["db"],
        "tools": ["alembic"],
        "said_by": "user",
        "speaker": "Mina",
        "conversation": "c1",
        "message": "12",
        "valid_from": "2024-03-01T00:00:00+00:00",
        "expires_at": "2999-01-01T00:00:00+00:00",
    }
    assert bank.remember(**given, links=["incidents/7"]).outcome == "added"
    (found,) = bank.recall(query="why does alembic hang").results
    assert found.model_dump(include=given.keys()) == given
    assert found.links == ["pushed.incidents/7"]
    assert client.get(id=found.id).results[0].values["text"] == given["text"]
    assert bank.texts(name=found.id) == [given["text"]]


def test_corrections_in_a_row_all_survive_as_versions(bank, client):
    first = bank.remember(name="birthday", text="Emma's birthday is March 12.", tags=["family"], said_by="user")
    between = dt.datetime.now(dt.UTC)
    assert bank.remember(name="birthday", text="Emma's birthday is March 14.").replaced == first.memory.text
    bank.remember_many(memories=[{"name": "birthday", "text": f"Emma's birthday is March {day}."} for day in (15, 13)])
    (found,) = bank.recall(query="Emma birthday", versions=True).results
    assert [version.text[-3:-1] for version in found.versions] == ["12", "14", "15", "13"]
    assert (found.version, found.tags, found.said_by) == (4, ["family"], "agent")
    assert client.history(id=found.id).total == 4
    assert bank.texts("Emma birthday", as_of=between) == [first.memory.text]


def test_corrections_at_once_from_two_processes_all_survive(bank, home):
    with wakeline.open(home.index) as embedded, ThreadPoolExecutor(6) as pool:
        clients = [bank.client, embedded] * 6
        list(pool.map(lambda n: clients[n].remember(bank=bank.name, name="count", text=f"It is {n}."), range(12)))
    versions = bank.recall(name="count", versions=True).results[0].versions
    assert [version.version for version in versions] == list(range(1, 13))
    assert {version.text for version in versions} == {f"It is {n}." for n in range(12)}


def test_a_retry_adds_nothing(bank):
    for arguments in ({"name": "editor"}, {"conversation": "c", "message": 3, "kind": "event"}):
        first, again = (bank.remember(text="Opened the file in Helix.", **arguments) for _ in range(2))
        assert (again.memory.version, again.position, again.memory.name) == (1, None, first.memory.name)


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("The staging database is backed up nightly.", "Nightly, the staging database gets backed up"),
        ("배포는 매주 화요일에 한다.", "매주 화요일에 배포를 합니다"),
    ],
)
def test_a_paraphrase_is_no_duplicate_and_its_tags_are_kept(bank, client, first, again):
    original = bank.remember(text=first, tags=["ops"]).memory
    reply = bank.remember(text=again, tags=["routine"], said_by="user")
    assert (reply.outcome, reply.memory.name, reply.memory.text) == ("duplicate", original.name, first)
    assert (reply.memory.tags, reply.memory.said_by) == (["ops", "routine"], "user")
    (row,) = client.filter(collection=bank.collection).results
    assert row.values["restated"] == again


@pytest.mark.parametrize(
    ("first", "other"),
    [
        ("The team prefers tabs over spaces.", "The team prefers spaces over tabs."),
        ("The API timeout is 30 seconds.", "The API timeout is 60 seconds."),
        ("Deploys are allowed on Friday.", "Deploys are not allowed on Friday."),
        ("배포는 매주 화요일에 한다.", "배포는 매주 목요일에 한다."),
    ],
)
def test_a_contradiction_is_no_paraphrase_and_the_newer_wins(bank, first, other):
    bank.remember(text=first)
    reply = bank.remember(text=other)
    assert (reply.outcome, [conflict.text for conflict in reply.conflicts]) == ("added", [first])
    newer, older = bank.recall(query=first).results
    assert (newer.text, newer.stale, newer.contradicts) == (other, None, [older.id])
    assert newer.name in older.stale


def test_naming_what_was_unnamed_leaves_one_memory(bank):
    bank.remember(text="Invoices are sent monthly.", tags=["billing"])
    named = bank.remember(name="invoices", text="Invoices are sent monthly")
    assert [(found.name, found.tags) for found in bank.recall(query="invoices").results] == [("invoices", ["billing"])]
    assert named.outcome == "added"


def test_a_summary_does_not_override_the_user(bank):
    bank.remember(name="city", text="The user lives in Busan.", said_by="user")
    reply = bank.remember(name="city", text="The user lives in Seoul.", said_by="summary")
    assert (reply.outcome, reply.memory.text) == ("conflict", "The user lives in Busan.")
    (found,) = bank.recall(query="where does the user live").results
    assert (found.text, found.disputed) == ("The user lives in Busan.", "The user lives in Seoul.")
    assert found.stale

    bank.remember(text="The user lives in Daegu.", said_by="summary")
    users, summarys = bank.recall(query="where does the user live").results
    assert (users.name, users.contradicts) == ("city", [summarys.id])
    assert "The user said otherwise" in summarys.stale
    assert bank.remember(name="city", text="The user lives in Jeju.", said_by="user").memory.disputed is None


def test_forget_keeps_the_trail_and_can_be_undone(bank, client):
    memory = bank.remember(text="The office key is under the mat.").memory
    assert bank.forget(name=memory.id, reason="Not for keeping.").memory.status == "retracted"
    assert bank.recall(query="office key").abstained
    assert not client.search(query="office key", collections=[bank.collection]).results
    assert bank.remember(text=memory.text, said_by="summary").outcome == "conflict"
    assert bank.recall(query="office key").abstained
    assert bank.recall(name=memory.name).results[0].reason == "Not for keeping."
    bank.forget(name=memory.name, reinstate=True)
    (found,) = bank.recall(query="office key", versions=True).results
    assert [version.status for version in found.versions] == [None, "retracted", "retracted", None]


def test_banks_are_isolated_and_can_be_deleted(new_bank, client, home):
    ours, theirs = new_bank(), new_bank()
    ours.remember(name="drink", text="Jun drinks barley tea.")
    assert theirs.recall(query="barley tea").abstained
    assert theirs.remember(text="Jun drinks barley tea.").outcome == "added"
    assert [found.id for found in ours.recall(query="barley tea").results] == [f"{ours.collection}/drink"]
    assert not client.search(query="barley tea").results
    position = home.running.http.delete(f"/v1/records/memory.{ours.name}").raise_for_status().json()["position"]
    assert ours.recall(query="barley tea", after=position).abstained
    assert theirs.texts("barley tea")
    assert ours.remember(name="drink", text="Jun drinks water.").memory.version == 1


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        ({"links": ["nowhere"]}, "leads to no record"),
        ({"valid_from": "last week"}, "is not a time"),
        ({"valid_from": "2024-02-01", "valid_until": "2024-01-01"}, "is not after"),
        ({"name": "block:user"}, "those of blocks"),
    ],
)
def test_one_mistake_stores_none_of_a_batch(bank, mistake, said):
    with pytest.raises(wakeline.UsageError, match=said):
        bank.remember_many(memories=[{"text": "Sound advice."}, {"text": "Other advice.", **mistake}])
    assert bank.recall(query="advice").abstained


def test_a_bank_is_not_written_by_put(client):
    with pytest.raises(wakeline.UsageError, match="kept for memory banks"):
        client.put(collection="memory.default", rows=[{"name": "x"}], key=["name"])


def test_without_a_writer_nothing_is_stored(program):
    program("sync", "pushed", "--once", "--model", "none")
    with wakeline.open(program.index) as index, pytest.raises(wakeline.Unavailable, match="Nothing was stored"):
        index.remember(text="Nobody is listening.")
    assert b"Nobody is listening" not in program.stored_bytes()
