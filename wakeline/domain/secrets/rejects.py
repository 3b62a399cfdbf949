"""Keeping secrets out of a mirrored source's rejects."""

from contextlib import suppress

from wakeline.domain.change import Reject
from wakeline.domain.secrets.scanner import Scanner
from wakeline.domain.values import from_json

_WITHHELD = " Its payload is not kept, as it may hold a secret."


def redacted_reject(scanner: Scanner, reject: Reject) -> Reject:
    """A payload is kept whole or not at all, since a second try would take a changed one for the source's."""
    message = scanner.redacted(reject.message)
    if any(name.endswith("_base64") or _holds_secret(scanner, part) for name, part in (reject.payload or {}).items()):
        return Reject(reject.item, reject.reason, message + _WITHHELD)
    return Reject(reject.item, reject.reason, message, reject.payload)


def _holds_secret(scanner: Scanner, part: object) -> bool:
    with suppress(ValueError, TypeError, ArithmeticError, RecursionError):
        if scanner.redacted(parsed := from_json(str(part))) != parsed:
            return True
    return isinstance(part, str) and bool(scanner.spans(part))
