from datetime import UTC, datetime

import pytest

from wakeline.domain.errors import UsageError

pytestmark = pytest.mark.slow


def test_it_abstains_when_only_a_common_word_is_shared(bank):
    texts = ["The project uses Postgres 16.", "The project is licensed under MIT.", "Lunch is at noon."]
    bank.remember_many(memories=[{"text": text} for text in texts])
    assert bank.texts("which Postgres version does the project use")[0] == texts[0]
    reply = bank.recall(query="who designed the project logo and mascot")
    assert (reply.abstained, reply.results) == (True, [])
    assert "Do not claim" in reply.hints[-1]


def test_age_breaks_a_tie_but_never_buries_what_is_relevant(bank):
    old = {"said_at": "2001-01-01", "kind": "event"}
    bank.remember_many(
        memories=[
            {"text": "Rotated the signing certificate for the updater.", **old},
            {"text": "Renewed a certificate.", "kind": "event"},
            {"text": "Cleaned the cache.", "name": "faded", **old},
            {"text": "Cleaned the cache.", "name": "fresh", "kind": "event"},
            {"text": "Cleaned the cache.", "name": "pinned", "pinned": True, **old},
        ]
    )
    assert bank.texts("signing certificate")[0].startswith("Rotated")
    scores = {found.name: found.score for found in bank.recall(query="cleaned cache").results}
    assert scores["pinned"] == pytest.approx(scores["fresh"], abs=1e-4)
    assert scores["faded"] == pytest.approx(0.9 * scores["fresh"], abs=1e-3)


def test_the_tools_in_use_drop_their_notes_and_lift_their_gotchas(bank):
    note, gotcha, fact = "Rebase with git rebase -i.", "A rebase of a shared branch loses work of others.", "We rebase."
    bank.remember(text=note, kind="usage_note", tools=["git"])
    bank.remember(text=gotcha, kind="gotcha", tools=["git"])
    bank.remember(text=fact)
    usual = bank.texts("rebase")
    assert (usual[-1], len(usual)) == (gotcha, 3)
    assert bank.texts("rebase", tools=["Git"]) == [gotcha, fact]
    assert bank.texts("rebase", tools=["npm"]) == usual
    assert bank.texts(tools=["git"]) == [gotcha]


def test_what_has_expired_is_not_recalled_however_much_of_it_there_is(bank):
    gone = [{"text": f"Parking code {n}.", "kind": "event", "expires_at": "2020-01-01"} for n in range(80)]
    bank.remember_many(memories=[*gone, {"text": "The code for parking behind the annex is posted at the gate."}])
    assert [text[:8] for text in bank.texts("parking code")] == ["The code"]


def test_what_was_true_at_a_time(bank):
    bank.remember(name="diet", text="Diet: anything.", valid_from="2024-01-12")
    bank.remember(name="diet", text="Diet: no dairy.", valid_from="2024-02-01", valid_until="2024-04-01")
    answers = [bank.texts("diet", true_at=day) for day in ("2023-06-01", "2024-01-20", "2024-03-10", None)]
    assert answers == [[], ["Diet: anything."], ["Diet: no dairy."], ["Diet: anything."]]

    bank.remember(name="lease", text="The lease is in force.", valid_from="2023-01-01")
    bank.remember(name="lease", text="The lease is in force.", valid_from="2023-01-01", valid_until="2024-01-01")
    assert bank.recall(query="lease").results[0].stale.startswith("It held until 2024-01-01")
    assert bank.texts("lease", true_at="2024-06-01") == []


def test_kinds_tags_and_conditions_narrow_it_and_pages_join_up(bank):
    memories = [
        {"text": f"Deploy number {n} went well.", "kind": ("event", "outcome")[n % 2], "tags": [f"team{n % 3}"]}
        for n in range(12)
    ]
    bank.remember_many(memories=memories)
    assert {text.split()[2] for text in bank.texts("deploy", kinds=["outcome"], tags=["team0"])} == {"3", "9"}
    assert bank.texts("deploy", where=[{"column": "said_at", "op": "<", "value": "2020-01-01"}]) == []
    first = bank.recall(query="deploy", limit=7)
    rest = bank.texts("deploy", limit=7, cursor=first.next_cursor)
    assert sorted([found.text for found in first.results] + rest) == sorted(memory["text"] for memory in memories)


def test_an_answer_is_found_through_the_question_before_it(bank, client):
    turns = ["Which airline should we book for Lisbon?", "Take TAP, it flies direct.", "Also water my plants."]
    for text in turns:
        last = bank.remember(text=text, kind="event", conversation="trip").memory
    assert bank.texts("airline for Lisbon")[:2] == turns[:2]
    assert [found.values["text"] for found in client.related(id=last.id).results] == [turns[1]]


def test_a_bank_that_is_read_often_still_shows_each_write_and_its_past(bank):
    bank.remember_many(memories=[{"text": f"Crate {n} left the depot.", "kind": "event"} for n in range(40)])
    first = bank.remember(name="gate", text="The depot gate is red.", tags=["site"]).memory
    before = bank.recall(name="gate").results
    for _ in range(10):  # By now the bodies are held in memory.
        assert len(bank.texts("crate depot", limit=30)) == 30
    assert bank.recall(name="gate").results == before
    then = datetime.now(UTC).isoformat()
    bank.remember(name="gate", text="The depot gate is blue.")
    assert bank.texts("gate") == ["The depot gate is blue."]
    assert bank.texts("gate", as_of=then) == [first.text]
    bank.forget(name="gate")
    assert bank.texts("gate") == []


def test_an_abstention_shows_the_nearest_memories_apart_from_its_results(bank):
    bank.remember(name="owner", text="Dana owns the billing module. " + "It is large. " * 30)
    bank.remember(name="gone", text="Sam owned the ledger module.")
    bank.forget(name="gone")
    reply = bank.recall(query="Who owns the search module?")
    assert (reply.abstained, reply.results, [each.name for each in reply.nearest]) == (True, [], ["owner"])
    assert len(reply.nearest[0].text) == 201
    assert bank.recall(query="Who owns the search module?", max_chars=500).abstained
    assert bank.recall(query="Who owns the billing module?").nearest is None


def test_hints_offer_only_tools_that_the_memory_toolset_has(bank, client):
    text = "The release checklist has these steps. " + "Check the changelog. " * 100
    bank.remember(name="checklist", text=text.strip())
    short = bank.recall(query="release checklist", max_chars=1200)
    assert short.cut == ["text"]
    assert short.hints[-1].endswith("or recall one `name`.")
    assert bank.recall(name="checklist").results[0].text == text.strip()
    with pytest.raises(UsageError, match="is no record's id") as raised:
        client.feedback(helpful=["checklist"])
    assert "`recall`" in raised.value.remedy
    assert "get" not in raised.value.remedy
