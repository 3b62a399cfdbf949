"""Chat histories with questions whose evidence is known, from LoCoMo (in BEIR's layout) or LongMemEval."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from wakeline.domain.memory import Author
from wakeline.ranking.evaluation.beir import read_set

_CATEGORIES = {1: "1 multi-hop", 2: "2 temporal", 3: "3 open-domain", 4: "4 single-hop"}
_NEVER_SAID = 5
"""LoCoMo's category of questions whose evidence is the misleading turn."""
_AUTHORS: dict[str, Author] = {"user": "user", "assistant": "agent"}


@dataclass(frozen=True)
class Turn:
    id: str
    session: str
    text: str
    said_at: str
    said_by: Author
    speaker: str | None = None


@dataclass(frozen=True)
class Question:
    text: str
    category: str
    evidence: frozenset[str]
    """The ids of turns."""


@dataclass(frozen=True)
class History:
    name: str
    turns: list[Turn]
    questions: list[Question]


def read(path: Path) -> tuple[list[History], int]:
    """A folder is LoCoMo's, and a file LongMemEval's. Also how many questions have no evidence to find."""
    try:
        histories = list(_locomo(path) if path.is_dir() else _longmemeval(path))
    except (OSError, KeyError, TypeError, ValueError) as error:
        remedy = "Give LoCoMo's folder (corpus.jsonl, queries.jsonl, qrels.tsv) or one of LongMemEval's JSON files."
        raise SystemExit(f"{path} cannot be read ({type(error).__name__}: {error}). {remedy}") from None
    scored = [History(each.name, each.turns, [q for q in each.questions if q.evidence]) for each in histories]
    left_out = sum(not question.evidence for each in histories for question in each.questions)
    if not (scored := [each for each in scored if each.questions]):
        raise SystemExit(f"No question in {path} has evidence, so there is nothing to score.")
    return scored, left_out


def _locomo(folder: Path) -> Iterator[History]:
    """Without the images' captions, which the published baseline does not see."""
    turns, questions = defaultdict(list), defaultdict(list)
    for row in _rows(folder / "corpus.jsonl"):
        notes = row["metadata"]
        turn = Turn(row["_id"], f"session {notes['session']}", row["text"], notes["date"], "user", notes["speaker"])
        turns[notes["conversation_id"]].append(turn)
    evidence = read_set(folder).relevant
    for row in _rows(folder / "queries.jsonl"):
        notes = row["metadata"]
        if notes["category"] == _NEVER_SAID:
            question = Question(row["text"], "", frozenset())
        else:
            question = Question(row["text"], _CATEGORIES[notes["category"]], frozenset(evidence.get(row["_id"], ())))
        questions[notes["conversation_id"]].append(question)
    return (History(name, turns[name], questions[name]) for name in sorted(questions))


def _longmemeval(file: Path) -> Iterator[History]:
    """Each question has a history of its own. One whose id ends in `_abs` asks about what was never said."""
    for item in json.loads(file.read_bytes()):
        turns, evidence = [], set()
        sessions = zip(item["haystack_dates"], item["haystack_session_ids"], item["haystack_sessions"], strict=True)
        for place, (date, session_id, messages) in enumerate(sessions):
            session = f"{place}:{session_id}"  # An id may come twice.
            said_at = datetime.strptime(f"{date[:10]} {date[-5:]}Z", "%Y/%m/%d %H:%M%z").isoformat()
            for number, message in enumerate(messages):
                if message["content"].strip():
                    turn = Turn(f"{session}:{number}", session, message["content"], said_at, _AUTHORS[message["role"]])
                    turns.append(turn)
                    if message.get("has_answer") and not item["question_id"].endswith("_abs"):
                        evidence.add(turn.id)
        question = Question(item["question"], item["question_type"], frozenset(evidence))
        yield History(item["question_id"], sorted(turns, key=lambda turn: turn.said_at), [question])


def _rows(path: Path) -> list[dict[str, Any]]:
    with path.open("rb") as lines:
        return [json.loads(line) for line in lines if line.strip()]
