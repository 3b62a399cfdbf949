"""Statements in the binlog: just enough SQL to tell whose rows they may have changed."""

import re
import struct
from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct
from pymysqlreplication.constants import BINLOG

from wakeline.connectors.mysql.binlog.dump import Record, inflated
from wakeline.connectors.mysql.charsets import Charsets

Name = tuple[str, str]
"""A database and a table."""

_COMPRESSED_QUERY = 165
STATEMENT_EVENTS = (BINLOG.QUERY_EVENT, BINLOG.EXECUTE_LOAD_QUERY_EVENT, _COMPRESSED_QUERY)

_SQL_MODE, _CHARSETS, _CATALOG = 1, 4, 6
_STATUS_SIZES = {0: 4, _SQL_MODE: 8, 3: 4}
_NO_BACKSLASH_ESCAPES = 1 << 20
# What stands in /*! ... */ is run, so only its brackets are passed over.
_TOKEN = r"/\*M?!\d*|\*/|/\*.*?\*/|(?:--\s|\#)[^\n]*|(`(?:[^`]|``)*+`|{}|[\w$\x80-\uffff]+|\S)"
_ESCAPING = re.compile(_TOKEN.format(r""""(?:[^"\\]|\\.|"")*+"|'(?:[^'\\]|\\.|'')*+'"""), re.S)
_VERBATIM = re.compile(_TOKEN.format(r""""(?:[^"]|"")*+"|'(?:[^']|'')*+'"""), re.S)

_WRITES = ("INSERT", "REPLACE", "UPDATE", "DELETE", "LOAD", "WITH", "SELECT", "DO", "CALL")
_MODIFIERS = ("OR", "REPLACE", "ONLINE", "IGNORE", "NO_WRITE_TO_BINLOG", "LOCAL")
_KEEPS_ROWS = re.compile(
    r"""( (ADD|DROP|RENAME|ALTER)\ (INDEX|KEY|CHECK) | ADD\ (CONSTRAINT\ \S+\ )?(UNIQUE|FULLTEXT|SPATIAL|CHECK)
        | ALTER\ (COLUMN\ )?\S+\ (SET|DROP)\ DEFAULT | (ENABLE|DISABLE)\ KEYS
        | (ADD|ANALYZE|OPTIMIZE|REBUILD|COALESCE)\ PARTITION
        | ALGORITHM | LOCK | COMMENT | AUTO_INCREMENT | FORCE | ROW_FORMAT | STATS_\w+ )(\ |$)""",
    re.X,
)
_REARRANGES = re.compile(r"DROP (?!(INDEX|KEY|CHECK|PRIMARY|PARTITION) )|(MODIFY|CHANGE) .* (FIRST$|AFTER )")


class Effect(Struct):
    tables: list[Name] = []
    truncated: bool = False
    relinked: bool = False
    """Their foreign keys may have changed, so earlier cascades may have been applied by the wrong rules."""
    rearranged: bool = False
    """A column may have taken another's place."""
    databases: list[str] = []
    """Any table in these may have changed."""


class Statement:
    def __init__(self, text: str, database: str, backslash_escapes: bool = True) -> None:
        self._database = database
        self._tokens = [token for token in (_ESCAPING if backslash_escapes else _VERBATIM).findall(text) if token]
        self.words = [token.upper() for token in self._tokens]
        if self.words[:2] == ["SET", "STATEMENT"] and "FOR" in self.words:
            start = self.words.index("FOR") + 1
            self._tokens, self.words = self._tokens[start:], self.words[start:]

    @classmethod
    def of(cls, record: Record, charsets: Charsets) -> "Statement":
        name_size, status_size = struct.unpack_from("<8xB2xH", record.body)
        status_at = 26 if record.kind == BINLOG.EXECUTE_LOAD_QUERY_EVENT else 13
        name_at = status_at + status_size
        sql_mode, collation = _session_settings(record.body[status_at:name_at])
        text = record.body[name_at + name_size + 1 :]
        text = inflated(text) if record.kind == _COMPRESSED_QUERY else text
        database = record.body[name_at : name_at + name_size].decode()
        return cls(charsets.statement(text, collation), database, not sql_mode & _NO_BACKSLASH_ESCAPES)

    def effect(self) -> Effect:
        words, verb = self.words, self.words[0] if self.words else ""
        at = self._past(1, *_MODIFIERS)
        noun = words[at] if at < len(words) else ""
        if verb in _WRITES or (verb == "CREATE" and noun == "TABLE" and "SELECT" in words):
            # Through triggers, views and functions it can reach tables that it does not name.
            qualifiers = [_unquoted(token) for token, after in pairwise(self._tokens) if after == "."]
            return Effect(databases=[self._database, *qualifiers])
        if verb == "TRUNCATE":
            return Effect([self._name(self._past(1, "TABLE"))[0]], truncated=True)
        first = self._past(at + 1, "IF", "NOT", "EXISTS")
        if noun in ("DATABASE", "SCHEMA") and (verb == "DROP" or "REPLACE" in words[:at]):
            return Effect(databases=[_unquoted(self._tokens[first])])
        if noun not in ("TABLE", "TABLES") or (verb == "CREATE" and first > at + 1):
            return Effect()
        if verb == "ALTER":
            return self._alteration(first, ignoring="IGNORE" in words[:at])
        if verb == "CREATE":
            return Effect([self._name(first)[0]])
        if verb in ("DROP", "RENAME", "REPAIR"):
            return Effect([self._name(first)[0], *self._names_after(first, ",", "TO")])
        return Effect()

    def _alteration(self, first: int, ignoring: bool) -> Effect:
        table, start = self._name(first)
        clauses = self._clauses(start)
        if not ignoring and all(map(_KEEPS_ROWS.match, clauses)) and "BY" not in self.words:
            return Effect()
        others = list(self._names_after(start, "TABLE"))  # a partition is exchanged with it
        for at in range(start, len(self.words) - 1):
            if self.words[at] == "RENAME" and self.words[at + 1] not in ("COLUMN", "INDEX", "KEY"):
                others.append(self._name(self._past(at + 1, "TO", "AS", "="))[0])
        relinked = not {"FOREIGN", "CONSTRAINT", "REFERENCES"}.isdisjoint(self.words)
        return Effect([table, *others], relinked=relinked, rearranged=any(map(_REARRANGES.match, clauses)))

    def _clauses(self, start: int) -> list[str]:
        """Without what is in brackets."""
        clauses: list[list[str]] = [[]]
        depth = 0
        for word in self.words[start:]:
            depth += (word == "(") - (word == ")")
            if not depth and word == ",":
                clauses.append([])
            elif not depth and word not in (")", ";"):
                clauses[-1].append(word)
        return [" ".join(clause) for clause in clauses]

    def _past(self, at: int, *optional: str) -> int:
        while at < len(self.words) and self.words[at] in optional:
            at += 1
        return at

    def _name(self, at: int) -> tuple[Name, int]:
        if self.words[at + 1 : at + 2] == ["."]:
            return (_unquoted(self._tokens[at]), _unquoted(self._tokens[at + 2])), at + 3
        return (self._database, _unquoted(self._tokens[at])), at + 1

    def _names_after(self, start: int, *markers: str) -> Iterator[Name]:
        return (self._name(at + 1)[0] for at in range(start, len(self.words) - 1) if self.words[at] in markers)


def _unquoted(token: str) -> str:
    return token[1:-1].replace(token[0] * 2, token[0]) if token[0] in '`"' else token


def _session_settings(status: bytes) -> tuple[int, int]:
    """The sql_mode, and the collation in which the client wrote. They come first among the status variables."""
    sql_mode = at = 0
    while at < len(status) and (status[at] in _STATUS_SIZES or status[at] == _CATALOG):
        if status[at] == _SQL_MODE:
            sql_mode = int.from_bytes(status[at + 1 : at + 9], "little")
        at += 1 + _STATUS_SIZES.get(status[at], 1 + status[at + 1])
    has_charsets = at < len(status) and status[at] == _CHARSETS
    return sql_mode, int.from_bytes(status[at + 1 : at + 3], "little") if has_charsets else 0
