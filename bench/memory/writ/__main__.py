"""python -m bench.memory.writ: both modes. It fails if the typed events are not read back as the key has them."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from bench.memory.home import LANES, TEXT_ONLY, home
from bench.memory.writ import conversation, events, typed
from bench.memory.writ.scenarios import Scenario, load, seen
from bench.memory.writ.scoring import tally

_DATA = Path(__file__).parents[4] / "shared" / "data" / "writ"


def from_typed_events(scenarios: Sequence[Scenario]) -> bool:
    with home() as client:
        judged = {
            each["scenario_id"]: typed.verdicts(each, typed.Written(client, f"typed{number}", events.writes(each)))
            for number, each in enumerate(scenarios)
        }
    print("## From typed events, which are part of the answer key\n")
    _table("check", "scenarios right", "of", "comparisons")
    unused = []
    for check in typed.CHECKS:
        own = [mine for verdicts in judged.values() if (mine := [v for v in verdicts if v.check == check])]
        _row(check, sum(not any(v.miss for v in mine) for mine in own), len(own), sum(map(len, own)))
        unused += [] if own else [f"- MISS: no scenario had anything for the check: {check}"]
    claims = [claim for each in scenarios for claim in typed.claims(each)]
    verbatim, lacking = sum(claim.is_verbatim for claim in claims), sum(not claim.writes for claim in claims)
    print(f"\nOf {len(claims)} values in `value_history`, the events have {verbatim} in the same words.")
    print(f"{len(claims) - verbatim - lacking} are matched by date and session, and held to the event's words.")
    print(f"{lacking} are in no event, so they were neither written nor checked.\n")
    for each in scenarios:
        for gap in typed.gaps(each):
            print(f"- In the key of {each['scenario_id']}, {gap}.")
    misses = [f"- MISS in {name}, {v.check}, by {v.axis}: {v.miss}" for name in judged for v in judged[name] if v.miss]
    print(*misses, *unused, "", sep="\n")
    return not (misses or unused)


def from_text(scenarios: Sequence[Scenario], lanes: Sequence[str]) -> None:
    whole = list(map(seen, scenarios))
    views = {"the user's turns": [each.of_the_user() for each in whole], "all turns": whole}
    answers = {("repeat everything", view): list(map(conversation.repeat_everything, views[view])) for view in views}
    for lane in lanes:
        with home(LANES[lane]) as client:
            for side, (view, given) in enumerate(views.items()):
                found = [conversation.recalled(client, f"text{side}-{n}", each) for n, each in enumerate(given)]
                answers[f"recall, {lane}", view] = found
                answers[f"recall, {lane}, first result", view] = [texts[:1] for texts in found]
    unanswerable = sum(each["probe"]["should_abstain"] for each in scenarios)
    print("## From conversation text alone\n")
    abstentions = f"abstained rightly, of {unanswerable}", f"abstained wrongly, of {len(scenarios) - unanswerable}"
    _table("answer", "from", f"recalled, of {len(scenarios)}", *abstentions, "mean characters")
    for (system, view), texts in answers.items():
        score = tally(scenarios, texts)
        _row(system, view, score.recalled, score.abstained_rightly, score.abstained_wrongly, round(score.mean_length))


def _table(*headings: str) -> None:
    _row(*headings)
    print("|" + "---|" * len(headings))


def _row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.memory.writ", description=__doc__)
    parser.add_argument("--data", type=Path, default=_DATA, help="the folder of WRIT's scenarios")
    parser.add_argument("--mode", choices=["typed", "text"], help="just one of the two")
    parser.add_argument("--text-only", action="store_true", help="load no embedding model")
    arguments = parser.parse_args()
    scenarios = load(arguments.data)
    is_right = arguments.mode == "text" or from_typed_events(scenarios)
    if arguments.mode != "typed":
        from_text(scenarios, [lane for lane in LANES if LANES[lane] == TEXT_ONLY or not arguments.text_only])
    if not is_right:
        raise SystemExit("Missed: history, as-of and provenance right in every scenario that has them.")


if __name__ == "__main__":
    main()
