"""Moments as the log keeps them: microseconds since 1970, in UTC."""

import datetime as dt
import time

from wakeline.domain.errors import UsageError

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
DAY = 86_400_000_000
LATEST = 253_402_300_799_000_000
"""The last second of the year 9999, after which `iso` has no spelling."""


def now() -> int:
    return time.time_ns() // 1000


def iso(micros: int | None) -> str | None:
    return None if micros is None else (_EPOCH + dt.timedelta(microseconds=micros)).isoformat()


def aware(text: str) -> dt.datetime:
    """From ISO 8601, in UTC unless it has an offset. Raises ValueError."""
    given = dt.datetime.fromisoformat(text)
    return given.replace(tzinfo=given.tzinfo or dt.UTC)


def parsed(value: object) -> int | None:
    """ISO 8601, in UTC unless it has an offset; or seconds or milliseconds since 1970, as SQLite often has them."""
    if type(value) is int and 10**8 < value < 10**14:
        return value * (1_000_000 if value < 10**11 else 1000)
    try:
        return round(aware(str(value)).timestamp() * 1e6)
    except (ValueError, OverflowError):
        return None


def moment(text: str, argument: str) -> int:
    """A time that a user gave. A date is its midnight, and what has no offset is in UTC."""
    try:
        return (aware(text) - _EPOCH) // dt.timedelta(microseconds=1)
    except (ValueError, OverflowError):
        remedy = 'Give ISO 8601, such as "2024-03-03" or "2024-03-03T09:30:00+09:00".'
        raise UsageError(f"`{argument}` is not a time.", remedy) from None


def spelled(text: str, argument: str) -> str:
    """A time that a user gave, in the one spelling that sorts as text."""
    try:
        return str(iso(moment(text, argument)))
    except OverflowError:
        raise UsageError(f"`{argument}` is out of range.", "Give a year from 2 to 9998.") from None


def last_moment(text: str, argument: str) -> int:
    """As `moment`, but a date is the end of its day."""
    try:
        dt.date.fromisoformat(text)
    except ValueError:
        return moment(text, argument)
    return moment(text, argument) + DAY - 1
