"""Evidence recall@10 on long conversations, through `remember_many` and `recall`, beside BM25.

    python -m bench.memory.locomo [DATA] [--work FOLDER] [--text-only]

DATA is LoCoMo's folder, or one of LongMemEval's JSON files. Each history is a bank, and each turn an event. A question
scores the share of its evidence turns that are among the ten recalled, and so nothing if `recall` abstains. The goal
is LoCoMo's, with vectors. Settings were chosen on every other conversation, from the first; the rest are held out.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import wakeline
from bench.memory.histories import History, Question, read
from bench.memory.home import LANES, await_vectors, home
from bench.ranking.bm25 import Bm25
from bench.ranking.lab import print_table
from wakeline.ranking.evaluation.beir import Query

GOAL = 0.70
DEPTH = 10
_LOCOMO = Path("../shared/data/retrieval/locomo")
_AT_ONCE = 1000

Found = dict[str, list[list[str]]]
"""By history, for each of its questions, the ids of the turns that were given."""


def store(client: wakeline.Client, history: History) -> None:
    for start in range(0, len(history.turns), _AT_ONCE):
        memories = [
            wakeline.NewMemory(
                text=turn.text,
                kind="event",
                said_by=turn.said_by,
                speaker=turn.speaker,
                said_at=turn.said_at,
                conversation=turn.session,
                message=turn.id,
            )
            for turn in history.turns[start : start + _AT_ONCE]
        ]
        client.remember_many(memories=memories, bank=history.name, timeout=120)


def by_recall(histories: Sequence[History], model: str, folder: Path | None) -> Found:
    def recalled(bank: str, question: Question) -> list[str]:
        return [str(found.message) for found in client.recall(query=question.text, bank=bank, limit=DEPTH).results]

    with home(model, folder) as client:
        for history in histories:
            store(client, history)
        await_vectors(client, histories[0].name)
        return {each.name: [recalled(each.name, question) for question in each.questions] for each in histories}


def by_bm25(histories: Sequence[History]) -> Found:
    found = {}
    for history in histories:
        search = Bm25([{"_id": turn.id, "title": turn.speaker or "", "text": turn.text} for turn in history.turns])
        found[history.name] = [
            search(Query("", question.text, {}, history.name))[:DEPTH] for question in history.questions
        ]
    return found


def scores(histories: Sequence[History], found: Found, category: str | None = None) -> list[float]:
    return [
        len(question.evidence.intersection(turns)) / len(question.evidence)
        for history in histories
        for question, turns in zip(history.questions, found[history.name], strict=True)
        if category in (None, question.category)
    ]


def report(histories: Sequence[History], sides: dict[str, Found], *, halves: bool) -> None:
    def row(name: str, measure: Callable[[Found], Sequence[float]]) -> list[object]:
        measured = list(map(measure, sides.values()))
        return [name, len(measured[0]), *(f"{fmean(values):.3f}" for values in measured)]

    rows = [row("all", partial(scores, histories))]
    if halves and len(histories) > 1:
        rows += [row("chosen on", partial(scores, histories[::2])), row("held out", partial(scores, histories[1::2]))]
    categories = sorted({question.category for history in histories for question in history.questions})
    rows += [row(category, partial(scores, histories, category=category)) for category in categories]
    rows.append(row("share with no result", lambda found: [not turns for each in found.values() for turns in each]))
    print_table([f"evidence recall@{DEPTH}", "questions", *sides], rows)


def main(data: Path, work: Path | None, *, text_only: bool) -> bool:
    histories, left_out = read(data)
    turns = sum(len(history.turns) for history in histories)
    print(f"{len(histories)} histories of {turns:,} turns; {left_out} questions with no evidence are left out\n")
    sides = {"BM25": by_bm25(histories)}
    for lane in ["text only"] if text_only else LANES:
        sides[lane] = by_recall(histories, LANES[lane], work and work / lane.replace(" ", "-"))
    report(histories, sides, halves=data.is_dir())
    if not data.is_dir():
        return True
    figure = fmean(scores(histories, sides[lane]))
    print(f"\n{lane}: {figure:.3f}, {'meets' if figure >= GOAL else 'MISSES'} the goal of {GOAL:.2f}")
    return figure >= GOAL


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, default=_LOCOMO)
    parser.add_argument("--work", type=Path, help="keep the indexes here, so that a later run embeds nothing")
    parser.add_argument("--text-only", action="store_true", help="hold the goal against the run without vectors")
    given = parser.parse_args()
    sys.exit(0 if main(given.data, given.work, text_only=given.text_only) else 1)
