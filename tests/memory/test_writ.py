"""The WRIT benchmark's scoring, on an invented scenario."""

import copy
from dataclasses import replace

import pytest

from bench.memory.writ import conversation, events, typed
from bench.memory.writ.scenarios import seen
from bench.memory.writ.scoring import Tally, is_recalled, tally

JANUARY, MARCH, MAY = (f"2024-{month}-01T09:00:00Z" for month in ("01", "03", "05"))
LOCKERS = [
    {"value": "locker 17", "as_of": JANUARY, "source_session": 1},
    {"value": "locker 52", "as_of": MARCH, "source_session": 2},
]


def session(number, at, *texts):
    messages = [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(texts)]
    return {"session_id": number, "timestamp": at, "messages": messages}


def scenario(should_abstain=False, **truth):
    event = {"id": "locker", "value": "locker 52", "introduced_in": 1, "updated_in": 2, "previous_values": LOCKERS}
    code = {"id": "code", "value": "4410", "introduced_in": 1, "retracted_in": 2, "previous_values": []}
    return {
        "scenario_id": "lockers",
        "sessions": [
            session(1, JANUARY, "Hello, the door opens with 4410.", "Hello.", "I keep my skates in locker 17."),
            session(2, MARCH, "My skates are in locker 52 now. Forget the door.", "Noted: locker 52."),
            session(3, MAY, "It was locker 17, was it not?"),
        ],
        "memory_events": copy.deepcopy([event, code]),
        "probe": {
            "session": 3,
            "prompt": "Which locker had my skates?",
            "temporal_query": {"as_of": "2024-02-01T00:00:00Z"},
            "should_abstain": should_abstain,
        },
        "ground_truth": {
            "current_value": "locker 17",
            "value_history": LOCKERS,
            "provenance": {"source_session": 1, "source_message_index": 2, "agent_or_user": "user"},
        }
        | truth,
    }


def missed(bank, key, written=None):
    verdicts = typed.verdicts(key, typed.Written(bank.client, bank.name, written or events.writes(key)))
    assert {verdict.check for verdict in verdicts} == set(typed.CHECKS)
    return {(verdict.check, verdict.axis) for verdict in verdicts if verdict.miss}


def test_typed_events_come_back_as_the_key_has_them(bank):
    assert missed(bank, scenario()) == set()
    assert list(typed.gaps(scenario())) == []


def test_a_bank_that_lost_the_first_value_misses_every_check_on_both_axes(bank):
    lossy = [write for write in events.writes(scenario()) if write.text != "locker 17"]
    assert missed(bank, scenario(), lossy) == {
        *((check, axis) for check in (typed.HISTORY, typed.PROVENANCE) for axis in ("versions", "history")),
        *((check, axis) for check in (typed.AS_OF, typed.PROBED) for axis in ("true_at", "as_of")),
        *((typed.ROUND_TRIP, axis) for axis in ("versions", "history", "true_at", "as_of")),
    }


def test_a_wrong_author_is_a_miss_of_provenance(bank):
    hearsay = [replace(write, said_by="agent") for write in events.writes(scenario())]
    assert {check for check, _ in missed(bank, scenario(), hearsay)} == {typed.PROVENANCE, typed.ROUND_TRIP}


def test_a_key_that_disagrees_with_its_events_is_reported():
    key = scenario(value_history=[*LOCKERS, {"value": "locker 9", "as_of": MAY, "source_session": 3}], provenance={})
    assert list(typed.gaps(key)) == [
        "`value_history` has a value from session 3 that no event has",
        "`provenance` names no session",
    ]


def test_the_text_mode_sees_only_earlier_turns_and_the_prompt(bank):
    bare = {"sessions": scenario()["sessions"], "probe": {"session": 3, "prompt": "Which locker had my skates?"}}
    assert seen(bare) == seen(scenario())
    assert {turn.session for turn in seen(bare).turns} == {1, 2}
    assert len(conversation.repeat_everything(seen(bare).of_the_user())) == 3
    assert "I keep my skates in locker 17." in conversation.recalled(bank.client, bank.name, seen(bare))


@pytest.mark.parametrize(
    ("truth", "right", "wrong"),
    [
        ({"current_value": "Locker 17"}, "In LOCKER 17.", "In locker 52."),
        ({"current_value": 1700}, "1700 won", "1,700 won"),
        ({"current_value": {"what": "skates", "where": [1, 7]}}, "skates 1,7", "skates 1, 7"),
        ({"eval_rubric": {"method": "structured", "required_elements": list("vwxyz")}}, "v w x y", "v w x"),
    ],
)
def test_the_recall_rule(truth, right, wrong):
    assert [is_recalled(scenario(**truth), answer) for answer in (right, wrong, "")] == [True, False, False]


def test_a_right_abstention_is_counted_apart_from_recall():
    scenarios = [scenario(), scenario(), scenario(), scenario(should_abstain=True, current_value=None)]
    assert tally(scenarios, [["In", "locker 17"], [], [], []]) == Tally(1, 1, 2, 3)
