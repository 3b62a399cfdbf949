"""What a question says about the memory that it seeks, besides its words: who said it, and when."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta

from wakeline.domain.memory import Memory
from wakeline.serving.memory.weighing import Weighed
from wakeline.text.terms import folded

_OTHER_SPEAKER, _OTHER_TIME = 0.7, 0.6
_TOLD_AHEAD, _TOLD_AFTER = timedelta(days=1), timedelta(days=7)
"""People tell of a day afterwards, and their day may begin before UTC's."""

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_MONTH_NUMBERS = {name.casefold(): number for number, name in enumerate(_MONTHS, 1)}
_MONTH = rf"(?P<month>(?a:{'|'.join(name for name in _MONTHS if name != 'May')}|May(?! (?:I|we)\b)))\b"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b", r"(?:,? ?(?P<year>\d{4})\b)?"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?<![\w-])(?P<year>\d{4})-(?P<month>\d\d)(?:-(?P<day>\d\d))?(?![\d-])",
        r"(?:(?P<year>\d{4})년 ?)?(?<!\d)(?P<month>\d\d?)월(?: ?(?P<day>\d\d?)일)?(?:에는?(?!\w))?",
        rf"\b{_DAY} (?:of )?{_MONTH}{_YEAR}",
        rf"\b{_MONTH} {_DAY}{_YEAR}",
        rf"\b{_MONTH},? (?P<year>\d{{4}})\b",
        rf"\b(?:in|during|of|last|this|early|late|mid)[ -]{_MONTH}",
    )
]
_BOUND = re.compile(r"\b(?:before|after|since|until|as of|by) (?:the )?$", re.IGNORECASE)
_KOREAN_BOUND = re.compile(r" ?(?:이전|이후|전|후|부터|까지)")

Period = tuple[int | None, int, int | None]
"""A year, a month and a day."""


def heeded(found: Sequence[Weighed], question: str) -> Sequence[Weighed]:
    """Those of another speaker or time give way, if any is of the one that is named. None is dropped."""
    speakers = {each.memory.speaker for each in found}
    if named := {speaker for speaker in speakers if speaker and _is_named(speaker, question)}:
        for each in found:
            each.score *= _OTHER_SPEAKER if each.memory.speaker and each.memory.speaker not in named else 1
    if periods := list(periods_in(question)):
        fitting = [_is_of(each.memory, periods) for each in found]
        for each, fits in zip(found, fitting, strict=True) if any(fitting) else ():
            each.score *= 1 if fits else _OTHER_TIME
    return found


def of_that_time(found: Sequence[Weighed], question: str) -> list[Weighed]:
    periods = list(periods_in(question))
    return [each for each in found if _is_of(each.memory, periods)]


def without_periods(text: str) -> str:
    for match in _dates_in(text):
        text = text[: match.start()] + " " * len(match[0]) + text[match.end() :]
    return text


def periods_in(text: str) -> Iterator[Period]:
    for match in _dates_in(text):
        year, month, day = (match.groupdict().get(part) for part in ("year", "month", "day"))
        number = int(match["month"]) if str(month).isdigit() else _MONTH_NUMBERS[str(month).casefold()]
        yield int(year) if year else None, number, int(day) if day else None


def _dates_in(text: str) -> Iterator[re.Match[str]]:
    """The days and months that it names, unless as the start or the end of a longer time."""
    taken: list[range] = []
    for match in (match for pattern in _DATES for match in pattern.finditer(text)):
        if any(match.start("month") in span for span in taken):
            continue
        taken.append(range(*match.span()))
        if not (_BOUND.search(text[: match.start()]) or _KOREAN_BOUND.match(text, match.end())):
            yield match


def _is_named(speaker: str, question: str) -> bool:
    """A Korean name runs on into its particle."""
    return re.search(rf"(?<!\w){re.escape(folded(speaker))}(?![a-z\d])", folded(question)) is not None


def _is_of(memory: Memory, periods: list[Period]) -> bool:
    """It was said then, or became true then, or names that time itself."""
    days = {date.fromisoformat(moment[:10]) for moment in (memory.said_at, memory.true_since)}
    if any(_holds(period, day) for period in periods for day in days):
        return True
    return any(own[1] == asked[1] for own in periods_in(memory.text) for asked in periods)


def _holds(period: Period, said: date) -> bool:
    year, month, day = period
    for each in [year] if year else [said.year, said.year - 1]:
        with suppress(ValueError, OverflowError):  # No such day, as 30 February.
            first = date(each, month, day or 1)
            last = first if day else (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)
            if first - _TOLD_AHEAD <= said <= last + _TOLD_AFTER:
                return True
    return False
