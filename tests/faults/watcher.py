"""Asks a service about every source, over and over, and notes whatever breaks the guarantee."""

import json
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle, product
from queue import SimpleQueue
from typing import Self

import httpx

from tests.faults.loads import Load
from tests.faults.timeline import KEYS, Witness, versions_in

CURRENT_SECONDS = 5
"""docs/tools.md: what a source held this long ago is searchable whenever it is `current`."""
_TOOLS = ("filter", "search")


class Watcher:
    def __init__(self, service: httpx.Client, loads: Sequence[Load]) -> None:
        self._service, self._loads = service, loads
        self._witnesses = {(load.name, tool): Witness(load.timeline) for load, tool in product(loads, _TOOLS)}
        self._ending, self._thread = threading.Event(), threading.Thread(target=self._watch, daemon=True)
        self.freshness: dict[str, dict] = {}
        """By source, from the last reply, with the time that it was `asked`."""
        self.states: Counter[str] = Counter()
        self._objections: SimpleQueue[str] = SimpleQueue()

    def take_objections(self) -> list[str]:
        return [self._objections.get() for _ in range(self._objections.qsize())]

    def has_seen(self, source: str, upto: int) -> bool:
        return all(self._witnesses[source, tool].has_seen(upto) for tool in _TOOLS)

    def admits_trouble(self, source: str, since: float) -> bool:
        """Under load, a source is often `behind` for a moment. That does not count."""
        fresh = self.freshness[source]
        lagging = (fresh["lag_seconds"] or 0) > CURRENT_SECONDS
        return fresh["asked"] > since and (fresh["state"] in ("stalled", "unknown") or lagging)

    def histories(self) -> Iterator[str]:
        """Objections to the log itself, which also has what came and went between two queries."""
        for load in self._loads:
            arguments, newest = {"collection": load.collection, "oldest_first": True, "values": True, "limit": 1000}, {}
            while True:
                page = self.ask("history", arguments)
                for change in page["results"]:
                    for key, version in versions_in(json.dumps(change.get("values")))[:1]:
                        if version < newest.get(key, 0):
                            yield f"history of {load.name}: record {key} went back from {newest[key]} to {version}"
                        newest[key] = version
                if not page["next_cursor"]:
                    break
                arguments["cursor"] = page["next_cursor"]
            if len(newest) != KEYS:
                yield f"history of {load.name}: it has {len(newest)} of {KEYS} records"

    def ask(self, tool: str, arguments: dict) -> dict:
        reply = self._service.post(f"/v1/{tool}", json=arguments)
        assert reply.is_success, f"{tool} failed with {reply.status_code}: {reply.text}"
        return reply.json()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ending.set()
        self._thread.join()

    def _watch(self) -> None:
        for load, tool in cycle(product(self._loads, _TOOLS)):
            try:
                for objection in self._look(load, tool):
                    self._objections.put(f"{tool} of {load.name}: {objection}")
                if (load, tool) == (self._loads[0], _TOOLS[0]):
                    self._service.get("/v1/status").raise_for_status()
            except Exception as error:  # noqa: BLE001 - a query must never fail
                self._objections.put(f"asking about {load.name}: {error!r}")
            if self._ending.wait(0.04):
                return

    def _look(self, load: Load, tool: str) -> Iterator[str]:
        asked = time.time()
        scope = {"query": "widget", "collections": [load.collection]}
        reply = self.ask(tool, (scope if tool == "search" else {"collection": load.collection}) | {"limit": 2 * KEYS})
        seen = dict(versions_in(json.dumps(reply["results"])))
        (fresh,) = (source for source in reply["freshness"]["sources"] if source["source"] == load.name)
        is_current = fresh["state"] == "current"
        if len(seen) != len(reply["results"]):
            yield f"{len(reply['results'])} results are of {len(seen)} records"
        # A text view that is being made again lacks records, and is not current meanwhile.
        promised = load.timeline.held(asked - CURRENT_SECONDS) if is_current else 0
        yield from self._witnesses[load.name, tool].objections(seen, promised, whole=is_current or tool == "filter")
        self.freshness[load.name] = fresh | {"asked": asked}
        self.states[fresh["state"]] += 1
