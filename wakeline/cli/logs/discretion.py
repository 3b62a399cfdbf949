"""What may be said of a log record or an exception without giving away data.

Our own messages never hold a value. A library's may hold anything, so its text is kept only where it stands word for
word in the code that gave it.
"""

import logging
import os
import sys
import traceback
from types import FrameType
from typing import Any

from wakeline.cli.terminal.output import without_passwords
from wakeline.domain.errors import WakelineError

_WITHHELD = "(withheld)"
_MOST_FRAMES = 30
_MOST_CAUSES = 5


def message_of(record: logging.LogRecord) -> str:
    """Call it while the record is being logged, as it looks at the callers."""
    if record.name.partition(".")[0] == "wakeline":
        if isinstance(record.args, tuple):
            record.args = tuple(summary(part) if isinstance(part, BaseException) else part for part in record.args)
        return record.getMessage()
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    if any(frame.f_code.co_filename == record.pathname and _is_literal(record.msg, frame) for frame in frames):
        return str(record.msg).strip()
    return f"A message from {record.filename}:{record.lineno} {_WITHHELD}"


def summary(error: BaseException) -> str:
    return str(error) if isinstance(error, WakelineError) else f"{type(error).__name__}: {_text(error)}"


def described(error: BaseException) -> list[dict[str, Any]]:
    """The exception and then its causes, each with where it was raised."""
    chain: list[dict[str, Any]] = []
    link: BaseException | None = error
    while link is not None and len(chain) < _MOST_CAUSES:
        places = traceback.walk_tb(link.__traceback__)
        frames = [f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}" for frame, line in places]
        chain.append({"type": type(link).__name__, "message": _text(link), "frames": frames[-_MOST_FRAMES:]})
        if isinstance(link, BaseExceptionGroup):
            link = link.exceptions[0]
        else:
            link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    return chain


def _text(error: BaseException) -> str:
    if isinstance(error, WakelineError):
        return without_passwords(str(error))
    if isinstance(error, OSError) and isinstance(error.errno, int):
        return os.strerror(error.errno)
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if len(error.args) == 1 and frames and _is_literal(error.args[0], frames[-1]):
        return str(error.args[0])
    return _WITHHELD if error.args else ""


def _is_literal(text: object, frame: FrameType) -> bool:
    return type(text) is str and any(text is constant for constant in frame.f_code.co_consts)
