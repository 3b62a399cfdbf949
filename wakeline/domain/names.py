"""How collections and records are named. These spellings are part of the index's format."""

import difflib
import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from wakeline.domain.errors import UsageError
from wakeline.domain.formats import SHEETS
from wakeline.domain.usage import is_set_apart, is_usage
from wakeline.domain.values import Values, to_sorted_json

CONTENT_KEY = ("_row", "_copy")
"""The columns of a `content_key`."""
_CHOICES_NAMED = 40
_NEEDS_ESCAPE = re.compile(r"[%,/\x00-\x1f\x7f]")
_NEEDS_QUOTES = re.compile(r'[."]')
_TABLE_FILE = re.compile(rf"(.+?)(?:\.chunks)?\.({'|'.join(SHEETS)})", re.IGNORECASE)
_PART = re.compile(r'"(?:[^"]|"")*"|[^.]+')
_ID = re.compile(r'((?:"[^"]*"|[^/"])+)/(.*)', re.DOTALL)


def collection_name(source: str, *parts: str) -> str:
    """`shop.public.products`. A part with a dot in it is quoted as in SQL, so two tables never share a name."""
    quoted = ('"' + part.replace('"', '""') + '"' if _NEEDS_QUOTES.search(part) else part for part in parts)
    return ".".join([source, *quoted])


def parent_name(collection: str) -> str:
    """`shop.public` for `shop.public.products`."""
    return ".".join(_PART.findall(collection)[:-1])


def short_name(collection: str) -> str:
    """`products` for `shop.public.products`."""
    last: str = _PART.findall(collection)[-1]
    return last[1:-1].replace('""', '"') if last.startswith('"') else last


def record_id(collection: str, key: Values) -> str:
    """`shop.public.order_items/100,2`: the key's values in the key's order, and nothing else."""
    if len(key) == 1:
        (value,) = key.values()
        return f"{collection}/{value if type(value) is int else _key_part(value)}"
    return f"{collection}/{','.join(map(_key_part, key.values()))}"


def split_id(text: str) -> tuple[str, str]:
    """What comes before an id's first slash outside quotes, and what comes after it."""
    found = _ID.fullmatch(text)
    return (found[1], found[2]) if found else (text, "")


def content_key(values: Values, copy: int = 1) -> Values:
    """The key of a row that has none. NULLs are left out, so that it outlives the adding of a nullable column."""
    present = {column: value for column, value in values.items() if value is not None}
    return {"_row": xxh3_128_hexdigest(to_sorted_json(present).encode()), "_copy": copy}


def _key_part(value: object) -> str:
    if type(value) is int:
        return str(value)
    if value is None:
        return "%null"
    text = value if isinstance(value, str) else to_sorted_json(value)
    return _NEEDS_ESCAPE.sub(lambda found: f"%{ord(found[0]):02X}", text)


def short_hash(text: str) -> int:
    """63 bits, which fit a signed integer anywhere."""
    return xxh3_64_intdigest(text.encode()) >> 1


def hashes(texts: Iterable[str]) -> NDArray[np.int64]:
    """Eight bytes for each row of a table is all that is ever held of it in memory."""
    return np.fromiter(map(short_hash, texts), np.int64)


def positions_in(ordered: NDArray[np.int64], wanted: NDArray[np.int64]) -> NDArray[np.intp]:
    """Where each wanted hash is among sorted ones, or -1."""
    if not len(ordered):
        return np.full(len(wanted), -1)
    at = np.searchsorted(ordered, wanted).clip(max=len(ordered) - 1)
    return np.where(ordered[at] == wanted, at, -1)


def is_named(collection: str, name: str) -> bool:
    """A bank needs `memory.NAME`, so that an agent's choice of a name takes none from a table."""
    return collection == name or (collection.endswith("." + name) and ("." in name or not is_set_apart(collection)))


def resolve(name: str, collections: Iterable[str]) -> str:
    """The one collection that `name` is the full name or an ending of, or whose file it names."""
    known = sorted(collections, key=lambda collection: (len(collection), collection))
    if name in known:
        return name
    matches = [collection for collection in known if is_named(collection, name)]
    for ending in () if matches else _spellings_of_file(name):
        named = [collection for collection in known if is_named(collection, ending[1:])]
        sheets = [collection for collection in known if parent_name(collection).endswith(ending)]
        if matches := named or (sheets if len(sheets) > 1 else []):
            break
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise UsageError(
            f"{name!r} names {len(matches)} collections.",
            f"Use one of: {', '.join(matches)}.",
            code="ambiguous_collection",
        )
    known.sort(key=lambda collection: -difflib.SequenceMatcher(None, name[-200:], short_name(collection)).ratio())
    remedy = f"The nearest are: {', '.join(known[:5])}." if known else "The index has none yet."
    raise UsageError(f"No collection is named {name!r}.", remedy, code="unknown_collection")


def resolve_loosely(name: str, collections: Iterable[str]) -> str:
    """As `resolve`, and failing that by an ending in any case, then by a part of the last name."""
    known = sorted(collections, key=lambda collection: (len(short_name(collection)), collection))
    try:
        return resolve(name, known)
    except UsageError as error:
        sought = name.casefold()
        endings = [collection for collection in known if is_named(collection.casefold(), sought)]
        parts = [each for each in known if sought in short_name(each).casefold() and not is_usage(each)]
        matches = endings or [each for each in parts if not is_set_apart(each)] or parts
        if error.code != "unknown_collection" or not matches:
            raise
    if len(matches) > 1:
        remedy = f"Use one of: {', '.join(matches[:20])}."
        raise UsageError(f"{name!r} fits {len(matches)} collections.", remedy, code="ambiguous_collection")
    return matches[0]


def _spellings_of_file(name: str) -> list[str]:
    """The endings that the collection of `hr/staff.csv` may have."""
    file = _TABLE_FILE.fullmatch(name)
    stems = [f"{file[1]}_{file[2].lower()}", file[1]] if file else [name]
    return [collection_name("", *stem.split("/")) for stem in stems]


def nearest(name: str, choices: Iterable[str]) -> str | None:
    """The choice that `name` is probably a misspelling of."""
    folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=0.8)
    return folded[close[0]] if close else None


def choose_from(name: str, choices: Iterable[str]) -> str:
    """The remedy for a name that is not among `choices`."""
    choices = list(choices)
    guess = nearest(name, choices)
    return (f"Did you mean {guess!r}? " if guess else "") + f"Valid choices: {listed(choices, _CHOICES_NAMED)}."


def listed(names: Sequence[str], most: int) -> str:
    """`a, b and 3 more`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
