"""Secrets of no known form: long and random, or random and called a secret. Hashes and ids are random too, and pass."""

import math
import re
from collections import Counter
from collections.abc import Iterator

SHORTEST = 16
_SHORTEST_UNNAMED, _LONGEST = 32, 256
"""Most ids are shorter than the first. What is longer than the second is encoded data."""
_LEAST_BITS, _LEAST_NAMED_BITS, _MOST_WORDY = 4.0, 3.0, 0.6
_CONTEXT, _LONGEST_URL = 48, 2000

_RUN_STARTS = r"(?<![A-Za-z0-9+/_-])(?!(?<=\\)[nrt])|(?<=\\[nrt])"
"""The letter of an escape is no part of what follows it."""
_RUN = re.compile(rf"(?:{_RUN_STARTS})[A-Za-z0-9+/_-]{{{SHORTEST},}}={{0,2}}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_HEX = re.compile(r"(?:0x)?[0-9a-fA-F]+")
_WORD = re.compile(r"[A-Z]?(?=[a-z]{0,3}[aeiouy])[a-z]{3,}|[A-Z]{5,}|[0-9]{4,}|[0-9a-f]{7,}|[0-9A-F]{7,}")
_PREFIX = re.compile(r"(?:[a-z]{2,}[_-])+")
_LINK = r"""[\\"'`*\]]{0,3} {0,3}(?:[:=]|=>|:=| is)?\s{0,3}[\\"'`]{0,2}\Z"""
_CALLED_SECRET = re.compile(
    r"(?:(?P<password>passw(?:or)?d|비밀번호)|secret|bearer|authorization: basic|credentials?"
    rf"|(?:api|access|secret|private|auth|refresh|bot|signing|encryption)[ _-]?(?:key|token)"
    rf"|(?P<token>\btoken)){_LINK}",
    re.IGNORECASE,
)
_CALLED_HARMLESS = re.compile(
    r"(?:(?i:hash|digest|checksum|integrity|etag|fingerprint|cursor|page_?token|public[ _-]?key|md5|sha-?[0-9]{1,3}"
    rf"|(?<![a-z])(?:uu|gu)?ids?|\bh1|ssh-[a-z0-9]{{3,7}})|[a-z]I[dD]s?){_LINK}"
    r"|(?:base64,|\$[\w+/=,.$-]{1,40}[$.])\Z"  # A data: address, or a password's hash.
)
_HARMLESS = re.compile(r"(?:sha[0-9]{1,3}|md5|blake[23][bs]?)-.*|Qm[1-9A-HJ-NP-Za-km-z]{44}")
_IN_ADDRESS = re.compile(r"""(?:://|www\.)[^\s"'<>]*+""")
_WRAPPED = re.compile(r"(?:[A-Za-z0-9+/]{60,76}+(?:\r?\n|\\n| )){3,}+[A-Za-z0-9+/]*+")
_EXTENSION = re.compile(r"\.[a-z][a-z0-9]{1,4}\b", re.ASCII)
_FOLDER = re.compile(r"(?:^|/)[a-z][a-z_-]{2,}(?=/)")


def random_tokens(text: str, label: str) -> Iterator[tuple[int, int, str]]:
    """`label` is what the text as a whole is called, such as its column."""
    encoded_until = 0
    for run in _RUN.finditer(text):
        (start, end), token = run.span(), run[0]
        if start < encoded_until or _UUID.fullmatch(token) or token.isdigit():
            continue
        before = text[max(0, start - _CONTEXT) : start] if start else f"{label[-_CONTEXT:]}="
        if (called := _CALLED_SECRET.search(before)) and _could_be_secret(token, called):
            yield start, end, "high-entropy token"
        elif wrapped := _WRAPPED.match(text, start):  # A certificate, or an attachment.
            encoded_until = wrapped.end()
        elif _is_random(token) and not (_CALLED_HARMLESS.search(before) or _is_in_a_place(text, start, end)):
            yield start, end, "high-entropy token"


def _could_be_secret(token: str, called: re.Match[str]) -> bool:
    if _HEX.fullmatch(token):  # Under these two names it is more often a hash or an id.
        return not (called["password"] or called["token"]) and _bits(token) >= _LEAST_NAMED_BITS
    is_mixed = re.search("[0-9]", token) or not (token.islower() or token.isupper())
    return bool(is_mixed) and _bits(token) >= _LEAST_NAMED_BITS and _wordiness(token) < _MOST_WORDY


def _is_random(token: str) -> bool:
    if not _SHORTEST_UNNAMED <= len(token) <= _LONGEST or token.islower() or token.isupper():
        return False
    if _HARMLESS.fullmatch(token):
        return False
    if prefix := _PREFIX.match(token):  # As in `call_…`, which is an id if the rest is short.
        token = token[prefix.end() :]
    token = _UUID.sub("", token)
    if len(token) < _SHORTEST_UNNAMED or _HEX.fullmatch(token) or not re.search("[0-9]", token):
        return False
    is_cased = min(sum(map(str.islower, token)), sum(map(str.isupper, token))) >= len(token) / 8
    plain = [part.islower() or part.upper() == part or part.istitle() for part in re.split("[/_-]+", token)]
    is_joined = all(plain) or sum(plain) >= 4 + len(token) // 40
    return is_cased and not is_joined and _bits(token) >= _LEAST_BITS and _wordiness(token) < _MOST_WORDY


def _is_in_a_place(text: str, start: int, end: int) -> bool:
    """Addresses and paths are full of random ids."""
    if _EXTENSION.match(text, end) or _FOLDER.search(text[start:end]):
        return True
    return any(
        found.end() == start + 1 for found in _IN_ADDRESS.finditer(text, max(0, start - _LONGEST_URL), start + 1)
    )


def _bits(token: str) -> float:
    """Shannon's entropy, for each character."""
    return -sum(count * math.log2(count / len(token)) for count in Counter(token).values()) / len(token)


def _wordiness(token: str) -> float:
    """The share that reads as words, numbers or hashes. It is about a quarter by chance, and most of an identifier."""
    return sum(map(len, _WORD.findall(token))) / max(1, sum(map(str.isalnum, token)))
