"""WRIT's recall rule, which looks for substrings, and the tally of a system's answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

from bench.memory.writ.scenarios import Scenario

_ENOUGH_ELEMENTS = 0.8


@dataclass(frozen=True)
class Tally:
    recalled: int
    abstained_rightly: int
    abstained_wrongly: int
    mean_length: float
    """In characters, over every probe."""


def tally(scenarios: Sequence[Scenario], answers: Sequence[Sequence[str]]) -> Tally:
    """An answer is some texts, and none is an abstention."""
    pairs = [(scenario, " ".join(texts)) for scenario, texts in zip(scenarios, answers, strict=True)]
    unanswered = [scenario["probe"]["should_abstain"] for scenario, answer in pairs if not answer]
    return Tally(
        recalled=sum(is_recalled(scenario, answer) for scenario, answer in pairs),
        abstained_rightly=unanswered.count(True),
        abstained_wrongly=unanswered.count(False),
        mean_length=mean(len(answer) for _, answer in pairs),
    )


def is_recalled(scenario: Scenario, answer: str) -> bool:
    """As in WRIT, an abstention is a miss even where it is right."""
    truth = scenario["ground_truth"]
    rubric = truth.get("eval_rubric") or {}
    if rubric.get("method") == "llm_judge":
        raise SystemExit(f"{scenario['scenario_id']} needs an LLM as its judge. Use WRIT 0.2.0, where none does.")
    if rubric.get("method") == "structured" and (elements := rubric.get("required_elements")):
        return _share_in(answer, elements) >= _ENOUGH_ELEMENTS
    return bool(answer) and _share_in(answer, parts_of(truth["current_value"])) == 1


def parts_of(value: object) -> list[str]:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    return [_as_in_javascript(part) for part in parts]


def _share_in(answer: str, parts: Sequence[str]) -> float:
    return mean(part.lower() in answer.lower() for part in parts)


def _as_in_javascript(value: object) -> str:
    """WRIT compares with `String(value)`, so no answer can match a nested object."""
    if isinstance(value, list):
        return ",".join(map(_as_in_javascript, value))
    return "[object Object]" if isinstance(value, dict) else "null" if value is None else str(value)
