"""A coding agent's memory, on two invented projects in English and Korean. The labels are a model's.

python -m bench.memory.coding [--split tuning|held_out] [--lane "text only"|hybrid] [--misses]
"""

import argparse
import datetime as dt
import random
import sys
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import wakeline
from bench.memory.home import LANES, await_vectors, home

SPLITS = ("tuning", "held_out")
GOALS = {
    "recall@5": 0.95,
    "newest first": 0.95,
    "abstains, no answer": 0.90,
    "answers, has answer": 0.90,
    "distinct kept": 1.0,
}
OTHERS = (
    "in the first 5 or in `nearest`",
    "newest first, unnamed",
    "first, past a neighbour",
    "outdated flagged",
    "current unflagged",
    "paraphrase merged",
)
_DAYS = 365

Labels = dict[str, list[Any]]


class Check(NamedTuple):
    measure: str
    is_right: bool
    shown: object


def projects(split: str) -> dict[str, Labels]:
    """By language."""
    return tomllib.loads(Path(__file__).with_name(f"coding_{split}.toml").read_text(encoding="utf-8"))


def memories(labels: Labels) -> list[dict[str, Any]]:
    """As they were said, on random days of the past year, so that the newest of a chain is not the bank's newest."""
    chains = [[{"text": text, "kind": kind}] for kind, text, _ in labels["facts"]]
    chains += [[{"text": text} for text in texts] for _, *texts in labels["updates"] + labels["neighbours"]]
    chains += [[{"text": text, "name": f"n{n}"} for text in texts] for n, (_, *texts) in enumerate(labels["named"])]
    chance, start = random.Random(0), dt.datetime.now(dt.UTC) - dt.timedelta(_DAYS)
    said = [
        memory | {"said_at": (start + dt.timedelta(day)).isoformat()}
        for chain in chains
        for memory, day in zip(chain, sorted(chance.sample(range(_DAYS), len(chain))), strict=True)
    ]
    return sorted(said, key=lambda memory: memory["said_at"])


def recalled(client: wakeline.Client, bank: str, labels: Labels) -> Iterator[Check]:
    answerable = [(question, text, "facts") for _, text, question in labels["facts"]]
    answerable += [(question, texts[-1], part) for part in ("updates", "named") for question, *texts in labels[part]]
    answerable += [(question, text, "neighbours") for question, text, _ in labels["neighbours"]]
    outdated = {text for _, *texts in labels["updates"] for text in texts[:-1]}
    for question, answer, part in answerable:
        reply = client.recall(query=question, bank=bank)
        texts = [found.text for found in reply.results]
        yield Check("recall@5", answer in texts[:5], (question, texts))
        nearest = [each.text for each in reply.nearest or ()]
        yield Check("in the first 5 or in `nearest`", answer in texts[:5] + nearest, question)
        yield Check("answers, has answer", not reply.abstained, question)
        if part == "neighbours":
            yield Check("first, past a neighbour", texts[:1] == [answer], (question, texts))
        if part in ("updates", "named"):
            yield Check("newest first", texts[:1] == [answer], (question, texts))
        if part == "updates":
            yield Check("newest first, unnamed", texts[:1] == [answer], question)
        for found in reply.results:
            if found.text not in outdated:
                yield Check("current unflagged", not found.stale, (question, found.text))
            elif part == "updates" and any(asked == question and found.text in own for asked, *own in labels[part]):
                yield Check("outdated flagged", bool(found.stale), (question, found.text))
    for question in labels["unanswerable"]:
        reply = client.recall(query=question, bank=bank)
        yield Check("abstains, no answer", reply.abstained, (question, [found.text for found in reply.results[:1]]))


def paired(client: wakeline.Client, prefix: str, labels: Labels) -> Iterator[Check]:
    """Each pair has a bank to itself."""
    for part, measure, outcome in (
        ("paraphrases", "paraphrase merged", "duplicate"),
        ("distinct", "distinct kept", "added"),
    ):
        for n, pair in enumerate(labels[part]):
            reply = client.remember_many(memories=[{"text": text} for text in pair], bank=f"{prefix}-{part}-{n}")
            yield Check(measure, reply.results[1].outcome == outcome, pair)


def checked(split: str, model: str) -> dict[str, list[Check]]:
    """By language. The pairs come last, as their words would count in the questions' rarities."""
    languages = projects(split)
    with home(model) as client:
        for language, labels in languages.items():
            client.remember_many(memories=memories(labels), bank=language)
            await_vectors(client, language)
        checks = {language: list(recalled(client, language, labels)) for language, labels in languages.items()}
        return {language: [*checks[language], *paired(client, language, languages[language])] for language in checks}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=SPLITS)
    parser.add_argument("--lane", choices=LANES)
    parser.add_argument("--misses", action="store_true", help="list those of the tuning project")
    arguments = parser.parse_args()
    measures, missed = [*GOALS, *OTHERS], 0
    print("| split | lane | language | " + " | ".join(measures) + " |\n" + "|---" * (3 + len(measures)) + "|")
    for split in [arguments.split] if arguments.split else SPLITS:
        for lane in [arguments.lane] if arguments.lane else LANES:
            for language, checks in checked(split, LANES[lane]).items():
                outcomes = defaultdict(list)
                for check in checks:
                    outcomes[check.measure].append(check.is_right)
                    if arguments.misses and split == "tuning" and not check.is_right:
                        print(f"{check.measure}: {check.shown}", file=sys.stderr)
                short = [name for name, goal in GOALS.items() if sum(outcomes[name]) / len(outcomes[name]) < goal]
                cells = [
                    f"{sum(outcomes[name])}/{len(outcomes[name])}{' MISSED' * (name in short)}" for name in measures
                ]
                print("| " + " | ".join([split, lane, language, *cells]) + " |", flush=True)
                missed += len(short)
    print(f"\nGoals: {GOALS}. Missed: {missed}.")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
