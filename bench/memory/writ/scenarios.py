"""WRIT's files, and the part of one that a system under test may see."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

from bench.memory.writ.conversation import Seen, Turn

Scenario = dict[str, Any]


def load(folder: Path) -> list[Scenario]:
    scenarios = [json.loads(path.read_text(encoding="utf-8")) for path in sorted(folder.glob("*.json"))]
    if not scenarios:
        raise SystemExit(f"No scenario is in {folder}. Give --data the folder `scenarios` of markmhendrickson/writ.")
    return scenarios


def moment(text: str) -> datetime:
    return datetime.fromisoformat(text)


def session_times(scenario: Scenario) -> dict[int, str]:
    return {session["session_id"]: session["timestamp"] for session in scenario["sessions"]}


def turns(scenario: Scenario) -> list[Turn]:
    return [
        Turn(s["session_id"], index, s["timestamp"], "user" if said["role"] == "user" else "agent", said["content"])
        for s in scenario["sessions"]
        for index, said in enumerate(s["messages"])
    ]


def seen(scenario: Scenario) -> Seen:
    asked_at = moment(session_times(scenario)[scenario["probe"]["session"]])
    return Seen(tuple(turn for turn in turns(scenario) if moment(turn.at) < asked_at), scenario["probe"]["prompt"])
