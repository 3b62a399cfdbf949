"""From typed events: write them, and hold what the bank then says against them and against `ground_truth`.

WRIT's times are in the past and the log's cannot be set, so there are two axes. `true_at` is asked with the scenario's
time. `as_of` is asked with the clock's time just after the last write up to the scenario's time.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import wakeline
from bench.memory.writ.events import Write, text_of, writes
from bench.memory.writ.scenarios import Scenario, moment
from bench.memory.writ.scoring import parts_of

HISTORY = "history, against `value_history`"
AS_OF = "as-of, at each date of `value_history`"
PROBED = "as-of, at the probe's date, against `current_value`"
PROVENANCE = "provenance: session, message and author"
ROUND_TRIP = "every event read back whole"
CHECKS = (HISTORY, AS_OF, PROBED, PROVENANCE, ROUND_TRIP)
_INSTANT = timedelta(microseconds=1)


class Version(NamedTuple):
    text: str | None
    since: datetime | None = None
    said_at: datetime | None = None
    session: int | None = None
    message: int | None = None
    said_by: str | None = None


@dataclass(frozen=True)
class Claim:
    """An entry of `value_history`, and the writes that may be it."""

    text: str
    since: datetime
    session: int
    writes: Sequence[Write]

    @property
    def is_verbatim(self) -> bool:
        return any(write.text == self.text for write in self.writes)


@dataclass(frozen=True)
class Verdict:
    check: str
    axis: str
    miss: str | None


def claims(scenario: Scenario) -> list[Claim]:
    """The key often words a value one way in an event and another in `ground_truth`. Then the event's words count."""
    written, found = writes(scenario), []
    for entry in scenario["ground_truth"]["value_history"]:
        text, since, session = text_of(entry["value"]), moment(entry["as_of"]), entry["source_session"]
        then = [write for write in written if (write.since, write.turn.session) == (since, session)]
        found.append(Claim(text, since, session, [write for write in then if write.text == text] or then))
    return found


def gaps(scenario: Scenario) -> Iterator[str]:
    """Where the key disagrees with itself. They are found without wakeline, so none can excuse a miss."""
    if lacking := [str(claim.session) for claim in claims(scenario) if not claim.writes]:
        yield f"`value_history` has a value from session {', '.join(lacking)} that no event has"
    if (session := _provenance(scenario).get("source_session")) is None:
        yield "`provenance` names no session"
    elif all(write.turn.session != session for write in writes(scenario)):
        yield f"`provenance` names session {session}, from which no event comes"
    elif session >= scenario["probe"]["session"]:
        yield "`provenance` names the probe's own session, which the text mode may not see"


class Written:
    """A bank that has been given some writes."""

    def __init__(self, client: wakeline.Client, bank: str, given: Sequence[Write]) -> None:
        self._client, self._bank, self._ids = client, bank, dict[str, str]()
        self._clock = [(datetime.min.replace(tzinfo=UTC), datetime.now(UTC))]
        for write in given:
            self._write(write)
            self._clock.append((write.since, datetime.now(UTC)))

    def histories(self, name: str) -> dict[str, list[Version]]:
        named = self._client.recall(bank=self._bank, name=name, versions=True).results
        log = self._client.history(id=self._ids[name], values=True, oldest_first=True, limit=100) if named else None
        return {
            "versions": [_read(dict(version)) for each in named for version in each.versions or ()],
            "history": [_read(version.values or {}) for version in log.results] if log else [],
        }

    def states(self, name: str, when: datetime) -> dict[str, str | None]:
        """With `as_of`, `true_at` is the end of the scenario, so that only the log can hide what came later."""
        logged = [clock for since, clock in self._clock if since <= when][-1]
        return {
            "true_at": self._text(name, true_at=when.isoformat()),
            "as_of": self._text(name, as_of=logged.isoformat(), true_at=self._clock[-1][0].isoformat()),
        }

    def _text(self, name: str, **when: Any) -> str | None:
        results = self._client.recall(bank=self._bank, name=name, **when).results
        return next((result.text for result in results if result.status is None), None)

    def _write(self, write: Write) -> None:
        if write.text is None:
            self._client.forget(bank=self._bank, name=write.name)
            return
        self._ids[write.name] = self._client.remember(
            bank=self._bank,
            name=write.name,
            text=write.text,
            valid_from=write.since.isoformat(),
            said_by=write.said_by,
            said_at=write.turn.at,
            conversation=str(write.turn.session),
            message=str(write.turn.index),
        ).memory.id


def verdicts(scenario: Scenario, bank: Written) -> list[Verdict]:
    given = writes(scenario)
    histories = {name: bank.histories(name) for name in dict.fromkeys(write.name for write in given)}
    carried = [claim for claim in claims(scenario) if claim.writes]
    return [
        *_history(carried, histories),
        *_as_of(carried, given, bank),
        *_probed(scenario, given, bank),
        *_provenance_kept(scenario, given, histories),
        *_round_trip(given, histories, bank),
    ]


_Histories = Mapping[str, Mapping[str, Sequence[Version]]]


def _history(carried: Sequence[Claim], histories: _Histories) -> Iterator[Verdict]:
    for claim in carried:
        for write in claim.writes:
            wanted = (None, None, None) if write.text is None else (write.text, claim.since, claim.session)
            for axis, versions in histories[write.name].items():
                held = [(version.text, version.since, version.session) for version in versions]
                yield Verdict(HISTORY, axis, None if wanted in held else f"{write.name} has no {wanted}")


def _as_of(carried: Sequence[Claim], given: Sequence[Write], bank: Written) -> Iterator[Verdict]:
    """Of two values with one date, the state at that date is the second."""
    for claim in carried:
        for write in claim.writes:
            if write == _last(given, write.name, claim.since):
                yield from _state(AS_OF, bank, given, write.name, claim.since)


def _probed(scenario: Scenario, given: Sequence[Write], bank: Written) -> Iterator[Verdict]:
    if asked := (scenario["probe"].get("temporal_query") or {}).get("as_of"):
        states = [bank.states(name, moment(asked)) for name in dict.fromkeys(write.name for write in given)]
        for axis in states[0]:
            answer = " ".join(state[axis] or "" for state in states)
            lacking = [part for part in parts_of(scenario["ground_truth"]["current_value"]) if part not in answer]
            yield Verdict(PROBED, axis, f"{answer!r} lacks {lacking}" if lacking else None)


def _provenance_kept(scenario: Scenario, given: Sequence[Write], histories: _Histories) -> Iterator[Verdict]:
    source = _provenance(scenario)
    if names := {write.name for write in given if write.turn.session == source.get("source_session")}:
        wanted = (source["source_session"], source["source_message_index"], source["agent_or_user"])
        for axis in ("versions", "history"):
            held = {(v.session, v.message, v.said_by) for name in names for v in histories[name][axis]}
            yield Verdict(PROVENANCE, axis, None if wanted in held else f"{wanted} is not among {held}")


def _round_trip(given: Sequence[Write], histories: _Histories, bank: Written) -> Iterator[Verdict]:
    for name, axes in histories.items():
        own = [write for write in given if write.name == name]
        wanted = list(map(_version, own))
        for axis, versions in axes.items():
            yield Verdict(ROUND_TRIP, axis, None if versions == wanted else f"{name} has {versions}, not {wanted}")
        for when in sorted({write.since - before for write in own for before in (_INSTANT, timedelta())}):
            yield from _state(ROUND_TRIP, bank, given, name, when)


def _state(check: str, bank: Written, given: Sequence[Write], name: str, when: datetime) -> Iterator[Verdict]:
    """What is forgotten has no end date, so only the log can say when that happened."""
    last = _last(given, name, when)
    wanted, is_forgotten = last and last.text, any(write.name == name and write.text is None for write in given)
    for axis, text in bank.states(name, when).items():
        if not (is_forgotten and axis == "true_at"):
            yield Verdict(check, axis, None if text == wanted else f"{name} at {when} is {text!r}, not {wanted!r}")


def _last(given: Sequence[Write], name: str, when: datetime) -> Write | None:
    return next((write for write in reversed(given) if write.name == name and write.since <= when), None)


def _provenance(scenario: Scenario) -> dict[str, Any]:
    return scenario["ground_truth"].get("provenance") or {}


def _version(write: Write) -> Version:
    if write.text is None:
        return Version(None)
    return Version(write.text, write.since, moment(write.turn.at), write.turn.session, write.turn.index, write.said_by)


def _read(row: Mapping[str, Any]) -> Version:
    if row["status"] == "retracted":
        return Version(None)
    times = moment(row["valid_from"]), moment(row["said_at"])
    return Version(row["text"], *times, int(row["conversation"]), int(row["message"]), row["said_by"])
