"""Results go to stdout, and everything else to stderr. Stored text is never markup or a terminal's command."""

import logging
import re
import sys

NOTES = logging.getLogger("wakeline.notes")
"""It has a handler only when the log is JSON."""
_LEVELS = {"Error": logging.ERROR, "Warning": logging.WARNING}
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object) -> str:
    return _CONTROLS.sub("\ufffd", str(text))


def without_passwords(text: str) -> str:
    from wakeline.config.addresses import without_url_passwords  # Its package would slow every start.

    return without_url_passwords(text)


def say(text: str = "") -> None:
    print(plain(text), flush=True)


def note(text: str) -> None:
    """A message may quote an argument, and any argument may be a misplaced URL."""
    if not NOTES.handlers:
        print(plain(without_passwords(text)), file=sys.stderr, flush=True)
    elif (heading := text.partition(": "))[0] in _LEVELS:
        NOTES.log(_LEVELS[heading[0]], "%s", heading[2])
    else:
        NOTES.info("%s", text)


def hint(text: str) -> None:
    """It may quote cells, so it stays out of a JSON log. A command's JSON result has its hints already."""
    (say if NOTES.handlers else note)(text)


def suggest(text: str) -> None:
    """What to do next. A script has no use for it."""
    if sys.stderr.isatty():
        note(text)


def say_json(value: object) -> None:
    from wakeline.domain.values import to_json

    sys.stdout.buffer.write(to_json(value).encode() + b"\n")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
