"""A scenario's `memory_events` as writes. They are part of the answer key, but nothing here reads `ground_truth`."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from bench.memory.writ.conversation import Turn
from bench.memory.writ.scenarios import Scenario, moment, session_times, turns
from wakeline.domain.memory import Author

_AUTHORS: dict[str, Author] = {"ai_summarized": "summary", "agent_extracted": "agent", "assistant_inference": "agent"}


@dataclass(frozen=True)
class Write:
    name: str
    text: str | None
    """None retracts."""
    since: datetime
    turn: Turn
    said_by: Author


def text_of(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def writes(scenario: Scenario) -> list[Write]:
    """In the order of time."""
    every, found = turns(scenario), []
    for event in scenario["memory_events"]:
        for step in _steps(event, session_times(scenario)):
            author = _AUTHORS.get(step.get("source") or event.get("source_authority", ""), "user")
            text = None if step["value"] is None else text_of(step["value"])
            turn = _source([turn for turn in every if turn.session == step["source_session"]], text or "", author)
            found.append(Write(event["id"], text, moment(step["as_of"]), turn, author))
    return sorted(found, key=lambda write: write.since)


def _steps(event: dict[str, Any], times: dict[int, str]) -> Iterator[dict[str, Any]]:
    """`previous_values` mostly ends with the present value. Where it does not, that is one more step."""
    steps = list(event["previous_values"])

    def add(value: object, session: int) -> None:
        is_later = not steps or moment(times[session]) > moment(steps[-1]["as_of"])
        when = {"as_of": times[session], "source_session": session} if is_later else steps[-1]
        steps.append(when | {"value": value})

    if event["value"] is not None and (not steps or steps[-1]["value"] != event["value"]):
        add(event["value"], event.get("updated_in") or event["introduced_in"])
    if event.get("retracted_in") and steps[-1]["value"] is not None:
        add(None, event["retracted_in"])
    yield from steps


def _source(session: Sequence[Turn], text: str, author: Author) -> Turn:
    """An event names its session but no message: take its author's first turn with the most of the value's words."""
    own = [turn for turn in session if (turn.said_by == "user") == (author == "user")]
    return max(own or session, key=lambda turn: len(_words(text) & _words(turn.text)))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower().replace(",", "")))
