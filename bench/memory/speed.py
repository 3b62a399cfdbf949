"""How long `recall` and `remember` take in one large bank, without vectors.

    python -m bench.memory.speed [MEMORIES]

The bank is filled by the pushes that `remember_many` ends in, without its search for paraphrases. All that is timed
goes through the Python API, with the writer in another process. A question is some words of one memory, so most are
common ones. No question is asked twice, and a row counts only if its answers hold the memory that was asked for.
"""

import argparse
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import to_builtins

import wakeline
from bench.corpus import KOREAN_SHARE, wording
from bench.figures import Figure, check, percentile, table
from bench.memory.home import home
from wakeline.config.secrets import SecretsConfig
from wakeline.domain import times
from wakeline.domain.memory import HAPPENINGS, Kind, Memory
from wakeline.index.folder import IndexFolder
from wakeline.serving.pushing import Pushing

GOAL_MS = 15
BANK = "large"
_KINDS: dict[Kind, int] = {
    "fact": 30,
    "decision": 10,
    "gotcha": 5,
    "usage_note": 5,
    "event": 30,
    "tool_call": 10,
    "outcome": 10,
}
_TOOLS = [f"tool_{letter}{other}" for letter in "abcde" for other in "vwxyz"]
_PER_CONVERSATION, _PER_PUSH = 40, 5000
_QUESTIONS, _WRITES, _BATCH, _WARM_UP = 300, 60, 200, 20
_YEAR = 365 * 86_400 * 10**6
_LEAST_FOUND = 0.8


def memories(count: int) -> Iterator[Memory]:
    """A year of conversations, half of them in Korean, and then as many more as are asked for."""
    draw, began, number, last = random.Random(0), times.now() - _YEAR, 0, None
    while True:
        language = wording("ko" if draw.random() < KOREAN_SHARE else "en")
        conversation, last = f"talk {number // _PER_CONVERSATION}", None
        for _ in range(_PER_CONVERSATION):
            (kind,) = draw.choices(list(_KINDS), list(_KINDS.values()))
            name = "".join(draw.choices("bcdfghjkmnpqrtvw", k=16))
            yield Memory(
                name=name,
                text=language.prose(draw.random, sentences=1 + int(3 * draw.random() ** 2)),
                kind=kind,
                version=1,
                tools=() if kind in ("fact", "decision", "event") else (draw.choice(_TOOLS),),
                said_by=draw.choice(("user", "agent")),
                said_at=str(times.iso(began + _YEAR * min(number, count) // count)),
                conversation=conversation,
                message=str(number),
                follows=last,
                is_named=False,
            )
            number, last = number + 1, name


def fill(client: wakeline.Client, index: Path, stored: Sequence[Memory]) -> None:
    pushing = Pushing(IndexFolder(index), SecretsConfig())
    for start in range(0, len(stored), _PER_PUSH):
        position = pushing.memories(BANK, to_builtins(stored[start : start + _PER_PUSH])).position
        client.recall(name="any", bank=BANK, after=position, timeout=120)


def question(memory: Memory, draw: random.Random) -> str:
    words = memory.text.split()
    start = draw.randrange(max(1, len(words) - 6))
    return " ".join(words[start : start + draw.randint(5, 8)])


def given(memory: Memory) -> dict[str, Any]:
    return {name: getattr(memory, name) for name in ("text", "kind", "said_by", "conversation", "message")}


class Timing:
    def __init__(self) -> None:
        self.wall: list[float] = []
        self.cpu: list[float] = []

    def of(self, call: Callable[..., Any], **arguments: Any) -> Any:
        began, used = time.perf_counter(), time.process_time()
        reply = call(bank=BANK, **arguments)
        self.wall.append(1000 * (time.perf_counter() - began))
        self.cpu.append(1000 * (time.process_time() - used))
        return reply

    def figure(self, measure: str, *, has_goal: bool = False) -> Figure:
        middle, slow = percentile(self.wall, 0.5), percentile(self.wall, 0.95)
        cpu = f"the caller's CPU: p50 {percentile(self.cpu, 0.5):.1f} ms"
        goal = f"p50 within {GOAL_MS} ms" if has_goal else ""
        return Figure(measure, f"p50 {middle:.1f} ms, p95 {slow:.1f} ms", cpu, goal, not goal or middle <= GOAL_MS)


def recalls(client: wakeline.Client, stored: Sequence[Memory]) -> Iterator[Figure]:
    draw = random.Random(1)
    filters: dict[str, Callable[[Memory], dict[str, Any]]] = {
        "recall": lambda _: {},
        "recall with `tools`": lambda memory: {"tools": [t for t in draw.sample(_TOOLS, 3) if t not in memory.tools]},
        "recall with `kinds`": lambda memory: {"kinds": sorted({memory.kind, "gotcha"})},
    }
    for measure, arguments in filters.items():
        timing, found = Timing(), 0
        for at, memory in enumerate(draw.sample(stored, min(len(stored), _WARM_UP + _QUESTIONS))):
            asked = question(memory, draw)
            reply = (Timing() if at < _WARM_UP else timing).of(client.recall, query=asked, **arguments(memory))
            found += at >= _WARM_UP and any(each.name == memory.name or asked in each.text for each in reply.results)
        check(found >= _LEAST_FOUND * len(timing.wall), f"{measure} finds what is asked ({found}/{len(timing.wall)})")
        yield timing.figure(measure, has_goal=True)
    timing = Timing()
    for tool in _TOOLS:
        reply = timing.of(client.recall, tools=[tool])
        check(all(tool in each.tools for each in reply.results), "a tool's gotchas are its own")
    yield timing.figure("a tool's gotchas, with no query")


def writes(client: wakeline.Client, more: Iterator[Memory]) -> Iterator[Figure]:
    writing, reading, misses = Timing(), Timing(), 0
    for memory in islice(more, _WRITES):
        written = writing.of(client.remember, **given(memory)).memory
        misses += all(each.name != written.name for each in reading.of(client.recall, query=written.text).results)
    yield reading.figure("recall of a whole memory, straight after it is written")
    yield Figure("not recalled straight after `remember`", f"{misses} of {_WRITES}", "", "none", not misses)
    yield writing.figure("remember, until it can be recalled")
    for what, is_happening in (("events, tool calls and outcomes", True), ("facts, decisions and notes", False)):
        chosen = (memory for memory in more if (memory.kind in HAPPENINGS) == is_happening)
        timing, batch = Timing(), [wakeline.NewMemory(**given(memory)) for memory in islice(chosen, _BATCH)]
        timing.of(client.remember_many, memories=batch)
        yield Figure(f"remember_many of {_BATCH} {what}", f"{_BATCH * 1000 / timing.wall[0]:,.0f} a second")


def main(count: int, folder: Path) -> bool:
    source = memories(count)
    stored = list(islice(source, count))
    with home(folder=folder) as client:
        began = time.perf_counter()
        fill(client, folder / ".wakeline", stored)
        print(f"{count:,} memories were searchable after {time.perf_counter() - began:.0f} s\n", flush=True)
        figures = [*recalls(client, stored), *writes(client, source)]
    print(table(figures))
    return all(figure.met for figure in figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("memories", nargs="?", type=int, default=100_000)
    if (size := parser.parse_args().memories) < 1000:
        parser.error("give at least 1000 memories, so that no question is asked twice.")
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(0 if main(size, Path(temporary)) else 1)
