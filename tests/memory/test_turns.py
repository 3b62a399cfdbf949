"""What `recall` draws from a conversation: the turns beside a hit, who spoke, and when."""

import pytest

from wakeline.serving.memory.meaning.cues import periods_in

ASKED, ANSWER = "Where did you spend the holiday?", "Lisbon, with my sister."


def _talk(bank, *texts, kind="event", conversation="chat"):
    memories = [{"text": text, "kind": kind, "conversation": conversation} for text in texts]
    bank.remember_many(memories=memories)


@pytest.mark.slow
def test_an_answer_is_recalled_by_the_words_of_its_question(bank):
    _talk(bank, "Good morning.", ASKED, ANSWER)
    _talk(bank, "Porto, alone.", conversation="another")
    found = bank.texts("spend the holiday")
    assert found[:2] == [ASKED, ANSWER]
    assert "Porto, alone." not in found


@pytest.mark.slow
def test_the_answers_to_many_hits_are_recalled(bank):
    for number in range(6):
        _talk(bank, f"Where was holiday {number}?", f"In town {number}x.", conversation=f"chat {number}")
    assert sum(text.startswith("In town") for text in bank.texts("holiday", limit=20)) == 6


@pytest.mark.slow
def test_a_fact_brings_no_neighbour(bank):
    _talk(bank, "The holiday is in August.", "Tabs are banned.", kind="fact")
    assert bank.texts("holiday") == ["The holiday is in August."]


@pytest.mark.slow
def test_no_neighbour_brings_back_a_forgotten_or_filtered_turn(bank, client):
    bank.remember(text=ASKED, kind="event", conversation="chat", tags=["kept"])
    answer = bank.remember(text=ANSWER, kind="event", conversation="chat").memory
    assert bank.texts("holiday") == [ASKED, ANSWER]
    assert bank.texts("holiday", tags=["kept"]) == [ASKED]
    bank.forget(name=answer.name)
    assert bank.texts("holiday") == [ASKED]
    assert answer.id not in [hit.id for hit in client.search(query="holiday", collections=[bank.collection]).results]


@pytest.mark.slow
@pytest.mark.parametrize(("speaker", "question"), [("Ann", "Ann's marathon with Bo"), ("민수", "민수가 뛴 marathon")])
def test_the_speaker_who_is_named_comes_first(bank, speaker, question):
    own = "I finished a marathon in rain."
    bank.remember(text=own, kind="event", speaker=speaker)
    bank.remember(text=f"A marathon, {speaker}? Wow.", kind="event", speaker="Carl")
    found = bank.texts(question)
    assert (found[0], len(found)) == (own, 2)


@pytest.mark.slow
def test_the_time_that_is_named_comes_first(bank):
    days = ["2023-03-10", "2023-06-20", "2024-03-10"]
    bank.remember_many(memories=[{"text": "Deployed the gateway.", "kind": "event", "said_at": day} for day in days])

    def recalled(when):
        return [found.said_at[:10] for found in bank.recall(query=f"deployed the gateway {when}").results]

    assert recalled("in March 2023") == [days[0], days[2], days[1]]
    assert recalled("2023년 6월 20일에")[0] == days[1]
    assert recalled("in August") == recalled("") == days[::-1]
    assert bank.recall(query="painted the fence in March 2023").abstained
    assert bank.recall(query="gateway 2023년 2월 30일에").abstained


@pytest.mark.parametrize(
    ("text", "periods"),
    [
        ("on 2023-05-08", [(2023, 5, 8)]),
        ("the 8th of May, 2023", [(2023, 5, 8)]),
        ("October 13, 2023 or in june", [(2023, 10, 13), (None, 6, None)]),
        ("in March 2024", [(2024, 3, None)]),
        ("2023년 5월 8일에", [(2023, 5, 8)]),
        ("May I march on?", []),
        ("since March 2024", []),
        ("5월 이후", []),
        ("build 12023-05-08", []),
    ],
)
def test_the_days_and_months_of_a_question(text, periods):
    assert list(periods_in(text)) == periods
