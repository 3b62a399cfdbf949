"""Lengths of time, such as "30d"."""

import re

from pydantic import AfterValidator

_DURATION = re.compile(r"([0-9]{1,6}) ?([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def duration_or(word: str) -> AfterValidator:
    def validate(text: str) -> str:
        if text != word and not _DURATION.fullmatch(text):
            raise ValueError(f'write a number and one of s, m, h, d or w, such as "30d", or "{word}"')
        return text

    return AfterValidator(validate)


def seconds_in(text: str) -> float | None:
    return int(found[1]) * _SECONDS[found[2]] if (found := _DURATION.fullmatch(text)) else None
