"""The reader and the scoring of the long-conversation benchmark."""

import json

import pytest

from bench.memory import locomo
from bench.memory.histories import read


def _item(question_id):
    return {
        "question_id": question_id,
        "question_type": "single-session-user",
        "question": "What breed is my dog?",
        "answer": "A beagle",
        "haystack_dates": ["2023/05/21 (Sun) 09:05", "2023/05/20 (Sat) 02:21"],
        "haystack_session_ids": ["twice", "twice"],
        "haystack_sessions": [
            [
                {"role": "user", "content": "My dog is a beagle, a noisy breed.", "has_answer": True},
                {"role": "assistant", "content": "They do howl.", "has_answer": False},
            ],
            [{"role": "user", "content": " "}, {"role": "assistant", "content": "Boil the rice first."}],
        ],
    }


@pytest.fixture
def longmemeval(tmp_path):
    (file := tmp_path / "longmemeval_s.json").write_text(json.dumps([_item("e47becba"), _item("0862e8bf_abs")]))
    return file


def test_longmemeval_is_read_in_order_of_time_without_what_has_no_answer(longmemeval):
    (history,), left_out = read(longmemeval)
    assert (history.name, left_out) == ("e47becba", 1)
    assert [(turn.id, turn.said_by, turn.said_at[:16]) for turn in history.turns] == [
        ("1:twice:1", "agent", "2023-05-20T02:21"),
        ("0:twice:0", "user", "2023-05-21T09:05"),
        ("0:twice:1", "agent", "2023-05-21T09:05"),
    ]
    assert [question.evidence for question in history.questions] == [{"0:twice:0"}]


@pytest.mark.slow
def test_longmemeval_is_scored_through_recall(longmemeval):
    histories, _ = read(longmemeval)
    assert locomo.scores(histories, locomo.by_recall(histories, "none", None)) == [1]
    assert locomo.scores(histories, {"e47becba": [["0:twice:1"]]}) == [0]


@pytest.mark.parametrize("content", ["not JSON", '[{"question": "Why?"}]', "[]"])
def test_another_file_is_refused_by_name(tmp_path, content):
    (file := tmp_path / "other.json").write_text(content)
    with pytest.raises(SystemExit, match=r"other\.json"):
        read(file)
