"""What a caller may do and see. Wherever a limit does not fit the data, it hides rather than shows."""

import hashlib
import hmac
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from wakeline.config import Config
from wakeline.config.tokens import Scope, TokenConfig, TokenTableConfig
from wakeline.domain.errors import UsageError
from wakeline.domain.names import choose_from, is_named
from wakeline.domain.usage import is_usage
from wakeline.index.frames import Limit, Limited, Snapshot
from wakeline.index.frames.clauses import Clause
from wakeline.index.frames.hindsight import Hindsight
from wakeline.index.frames.limit import once_named, shapes_of
from wakeline.index.records.catalog import Catalog


@dataclass(frozen=True)
class Grant:
    name: str = ""
    token: TokenConfig | None = None
    """None for whoever can read the index's folder, or reach a service that has no tokens."""

    @property
    def is_limited(self) -> bool:
        return self.token is not None and self.token.is_limited

    def has(self, scope: Scope) -> bool:
        return self.token is None or scope in self.token.scopes or "admin" in self.token.scopes

    def require(self, scope: Scope) -> None:
        if not self.has(scope):
            remedy = f"Use a token that has it, or add it to `scopes` under [tokens.{self.name}]."
            raise UsageError(f"This token lacks the {scope} scope.", remedy, code="forbidden")

    def require_write(self, collection: str) -> None:
        """A write replaces a whole record, which only one who may see all of the collection can be trusted with."""
        self.require("write")
        if (token := self.token) is None:
            return
        sections = _sections(token, collection)
        hides = any(section.columns is not None or section.exclude for section in sections)
        is_listed = _is_listed(token, collection) and not (token.tables and token.collections is None)
        if not is_listed or hides or _conditions(token, sections):
            remedy = "A token with limits writes only to those of its `collections` that it may see whole."
            raise UsageError(f"This token may not write to {collection}.", remedy, code="forbidden")

    def narrow(
        self, snapshot: Snapshot, present: Snapshot, as_of: int | None = None, begun: Snapshot | None = None
    ) -> Snapshot:
        """Limits are worked out on the `present` schemas, so that no column shows under a name that it had before.

        The past of a row is hidden if the row is hidden now; or for a later page, if it was when paging had `begun`.
        """
        if (token := self.token) is None or not token.is_limited:
            return snapshot
        if token.collections is None and next(_unmatched(token, present), None):
            cause = "This token's limits name a collection that the index lacks."
            raise UsageError(cause, "Its owner can see which with `wakeline status`.", code="forbidden")

        def limited() -> Limited:
            limits = {name: limit for name, limit in _limits(token, present) if isinstance(limit, Limit)}
            if as_of is None:
                return Limited(snapshot, limits)
            sight = Hindsight(Limited(present, limits))
            limits = {name: limit for name, limit in limits.items() if not sight.is_below_floor(name, as_of)}
            return Limited(snapshot, limits, begun or present)

        return snapshot.remembered(("limited", self.name, present.seq, as_of, (begun or present).seq), limited)


OWNER = Grant()


def grant_for(config: Config, secret: str | None) -> Grant:
    """Once there are tokens, every caller needs one."""
    if not config.tokens:
        return OWNER
    given = _digest(secret or "")
    for name, token in config.tokens.items():
        if hmac.compare_digest(given, _digest(token.secret.get_secret_value())):
            return Grant(name, token)
    cause = "The token is not one of this service's." if secret else "This service needs a token."
    raise UsageError(cause, "Send the header Authorization: Bearer TOKEN.", code="unauthorized")


def grant_named(config: Config, name: str | None) -> Grant:
    if name is not None and name not in config.tokens:
        remedy = choose_from(name, config.tokens) if config.tokens else "Add a [tokens.NAME] section."
        raise UsageError("The config has no token of that name.", remedy)
    return OWNER if name is None else Grant(name, config.tokens[name])


def token_warnings(config: Config, present: Snapshot) -> Iterator[str]:
    for name, token in config.tokens.items() if present.catalog.collections else ():
        effect = ", so it is refused" if token.collections is None else ""
        for table in _unmatched(token, present):
            yield f"The token {name!r} has limits for {table!r}, which names no collection{effect}."
        for pattern in token.collections or ():
            if not any(_fits(collection, pattern) for collection in present.catalog.collections):
                yield f"The token {name!r} lists {pattern!r}, which names no collection."
        for collection, limit in _limits(token, present) if token.is_limited else ():
            if isinstance(limit, str) and collection in present.graph.schemas:
                yield f"The token {name!r} cannot see {collection}: {limit}"


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="backslashreplace")).digest()


def _fits(collection: str, pattern: str) -> bool:
    return is_named(collection, pattern) or ("*" in pattern and fnmatchcase(collection, pattern))


def _is_listed(token: TokenConfig, collection: str) -> bool:
    return token.collections is None or any(_fits(collection, pattern) for pattern in token.collections)


def _sections(token: TokenConfig, collection: str) -> list[TokenTableConfig]:
    return [section for name, section in token.tables.items() if _fits(collection, name)]


def _conditions(token: TokenConfig, sections: list[TokenTableConfig]) -> list[Clause]:
    own = [section.where for section in sections if section.where is not None]
    return [clause for where in own or [token.where] for clause in where]


def _unmatched(token: TokenConfig, present: Snapshot) -> Iterator[str]:
    """After a typo or a rename, the table that was meant would be seen without its limits."""
    return (name for name in token.tables if not any(_fits(collection, name) for collection in present.graph.schemas))


def _limits(token: TokenConfig, present: Snapshot) -> Iterator[tuple[str, Limit | str]]:
    """For each collection that the token lists, what it may see, or why it may see nothing."""
    for name, collection in sorted(present.catalog.collections.items()):
        if collection.fingerprint and _is_listed(token, name) and not is_usage(name):
            sections = _sections(token, name)
            where = _conditions(token, sections)
            try:
                if where:
                    present.check(name, where)
                columns = _columns(present.catalog, name, sections)
                yield name, Limit(columns, where, {} if columns is None else shapes_of(present.catalog, name, columns))
            except UsageError as error:
                yield name, str(error)


def _columns(catalog: Catalog, collection: str, sections: list[TokenTableConfig]) -> frozenset[str] | None:
    schema = catalog.schemas[str(catalog.collections[collection].fingerprint)]
    shown = set(schema.by_name)
    for section in sections:
        if unknown := [column for column in section.exclude if column not in schema.by_name]:
            raise UsageError(
                f"`exclude` names {unknown[0]!r}, which it lacks.", choose_from(unknown[0], schema.by_name)
            )
        shown -= {*section.exclude, *once_named(catalog, collection, section.exclude)}
        shown &= shown if section.columns is None else {*section.columns, *schema.key}
    if not any(section.exclude or section.columns is not None for section in sections):
        return None
    # The id of a row that has no key is a hash of all its values.
    if hidden := [column for column in schema.key or schema.by_name if column not in shown]:
        raise UsageError(f"its ids are made of {hidden[0]!r}, which the token may not see.")
    return frozenset(shown)
