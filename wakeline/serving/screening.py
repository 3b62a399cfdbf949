"""One write's passage through the secret scanner: what is refused, what is redacted, and what its writer is told."""

from typing import Any

from wakeline.config.secrets import SecretsConfig
from wakeline.domain.errors import UsageError
from wakeline.domain.secrets.scanner import AN_ID, Finding, Place, Scanner
from wakeline.domain.values import Values

_PLACES_NAMED, _LONGEST_NAME = 5, 60
_REMEDY = "Nothing was stored. Take it out, or if it is no secret, add a pattern for it to `allow` under [secrets]."


class Screening:
    """Each method gives what may be stored, or raises. `within` and `what` are for people, and must hold no secret."""

    def __init__(self, config: SecretsConfig, scanner: Scanner) -> None:
        self._scanner, self._action = scanner, config.action
        self.found: dict[str, str] = {}
        """The kind of each secret that was redacted."""
        self._places: dict[str, None] = {}

    @property
    def is_on(self) -> bool:
        return self._action != "off"

    @property
    def hints(self) -> list[str]:
        if not self._places:
            return []
        more = f"; and {count:,} more" if (count := len(self._places) - _PLACES_NAMED) > 0 else ""
        return [f"Secrets were redacted: {'; '.join(list(self._places)[:_PLACES_NAMED])}{more}."]

    def value(self, value: Any, within: str = "") -> Any:
        return self._scanner.redacted(value, "", lambda found: self._note(found, within)) if self.is_on else value

    def masked(self, value: Any) -> Any:
        """For what is sent to an LLM and is no write, such as stored records. It is never refused."""
        return self._scanner.redacted(value) if self.is_on else value

    def document(self, values: Values) -> Values:
        return self._scanner.redacted_document(values, self._note) if self.is_on else values

    def row(self, row: Values, key: tuple[str, ...], within: str) -> Values:
        screened: Values = self.value(row, within)
        for name in key:
            if screened[name] != row[name]:
                self.name(row[name], f"the key of {within}", name)
        return screened

    def name(self, value: Any, what: str, label: str = AN_ID) -> None:
        """For what tells records apart. Redacted, two of them could become one."""

        def refuse(found: Finding) -> None:
            raise self.refusal(found.kind, what)

        if self.is_on:
            self._scanner.redacted(value, label, refuse)

    def refusal(self, kind: str, place: str) -> UsageError:
        reason = ", where it cannot be redacted" if self._action == "redact" else ""
        return UsageError(f"A secret ({kind}) is in {place}{reason}.", _REMEDY, code="secret")

    def _note(self, found: Finding, within: str = "") -> None:
        parts = [found.is_name and "a name", found.line and f"line {found.line:,}", _spelled(found.place), within]
        place = " of ".join(part for part in parts if isinstance(part, str) and part) or "the text"
        if self._action == "block" or found.is_name:
            raise self.refusal(found.kind, place)
        self.found[found.secret] = found.kind
        self._places[f"{found.kind} in {place}"] = None


def _spelled(place: Place) -> str:
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:_LONGEST_NAME]}" for step in place)
    return path and f"`{path.removeprefix('.')}`"
