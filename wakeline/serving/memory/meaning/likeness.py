"""Whether two statements say the same, or say otherwise about one thing. In doubt they are just two statements."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Literal

from wakeline.serving.memory.meaning.statements import Statement, wording
from wakeline.text.terms import folded

Likeness = Literal["same", "conflict"] | None

_NEAR = 0.9
_HALF = 0.5
_LABEL = re.compile(r"(?:[Tt]he )?[A-Za-z]+ #?\d+ |(?:\w+ )?\d+(?:번|호|층|차)")
_OF_MANY = re.compile(
    r"\b(?:like|love|enjoy|know|speak|support|include)s?\b|allergic|좋아[하한합해]|즐[기겨긴]|알레르기"
)
"""Whoever likes one thing may like another too."""


def likeness(old: Statement, new: Statement, cosine: float | None = None) -> Likeness:
    if old.tokens == new.tokens or _is_respaced(old, new):
        return "same"
    before, now = set(old.words), set(new.words)
    if not (before and now):
        return None
    differs = _differs(old, new)
    if not differs and (_is_reordered(_claim(old), _claim(new)) or _is_reworded(old, new, cosine)):
        return "same"
    shared = len(before & now) / max(len(before), len(now))
    if shared < _HALF or old.words[0] != new.words[0] or are_numbered_apart(old, new):
        return None
    if before == now:
        return "conflict" if differs or _edits(old.words, new.words).count("replace") == 2 else None
    if bool(old.negations) != bool(new.negations):
        return "conflict" if before < now or now < before else None
    is_exchange = _edits(old.words, new.words) == ["replace"] and (shared > _HALF or len(before - now) == 1)
    may_both_hold = old.numbers == new.numbers and all(_OF_MANY.search(folded(each.text)) for each in (old, new))
    return "conflict" if is_exchange and not may_both_hold else None


def are_numbered_apart(old: Statement, new: Statement) -> bool:
    """ "Depot 1 has 12 docks" and "Depot 2 has 30", but not "Python 3.11 is required" and "Python 3.12 is"."""
    if len(old.numbers) < 2 or len(new.numbers) < 2 or old.numbers[0] == new.numbers[0]:
        return False
    return all(_LABEL.match(each.text) for each in (old, new)) and old.numbers[1:] != new.numbers[1:]


def _claim(said: Statement) -> Sequence[str]:
    """ "We use pnpm as the package manager" says that it is pnpm."""
    return said.words[1:] if said.words[0] == "use" and "as" in said.tokens else said.words


def _is_respaced(old: Statement, new: Statement) -> bool:
    """Korean compounds are written with a space or without: 다크 모드, 다크모드."""
    joined = "".join(old.words)
    if joined.isascii() or len(old.tokens) == len(new.tokens) or joined != "".join(new.words):
        return False
    before, now = ((each.negations, each.qualifiers, each.numbers, list(each.roles)) for each in (old, new))
    return before == now


def _differs(old: Statement, new: Statement) -> bool:
    """In something that neither stems nor vectors show well."""
    if (old.negations, old.qualifiers, old.numbers) != (new.negations, new.qualifiers, new.numbers):
        return True
    if _lacks_a_name(old, new) or _lacks_a_name(new, old) or _is_retouched(old.tokens, new.tokens):
        return True
    if any(old.roles[role] != new.roles[role] for role in old.roles.keys() & new.roles.keys()):
        return True
    lost, gained = (
        {filler for role in one.roles.keys() - other.roles.keys() for filler in one.roles[role]}
        for one, other in ((old, new), (new, old))
    )
    return bool(lost & gained)


def _is_retouched(old: Sequence[str], new: Sequence[str]) -> bool:
    """Nothing changed but an English ending, or the order of two words. That is a correction: user, users."""
    changes = [pair for pair in zip(old, new, strict=True) if pair[0] != pair[1]] if len(old) == len(new) else []
    if len(changes) == 1:
        short, long = sorted(changes[0], key=len)
        return (
            long.isascii()
            and len(short) > 1
            and (long.startswith(short) or short.endswith("ed") != long.endswith("ed"))
        )
    return len(changes) == 2 and changes[0] == changes[1][::-1] and "".join(changes[0]).isascii()


def _lacks_a_name(one: Statement, other: Statement) -> bool:
    return any(not set(wording(name)) <= set(one.tokens) for name in other.names - one.names)


def _is_reordered(old: Sequence[str], new: Sequence[str]) -> bool:
    """At most one phrase has moved. Two that change places across a third say something else."""
    if len(old) != len(new):
        return False
    unequal = [at for at in range(len(old)) if old[at] != new[at]]
    if not unequal:
        return True
    before, now = (" ".join(words[unequal[0] : unequal[-1] + 1]) for words in (old, new))
    return len(before) == len(now) and f" {now} " in f" {before} {before} "


def _is_reworded(old: Statement, new: Statement, cosine: float | None) -> bool:
    """A vector hardly moves when one word is added, dropped or exchanged, so it speaks only for a wider rewording."""
    before, now = set(old.words), set(new.words)
    return (
        (cosine or 0) >= _NEAR
        and min(len(before - now), len(now - before)) > 1
        and len(_edits(old.words, new.words)) > 2
    )


def _edits(old: Sequence[str], new: Sequence[str]) -> list[str]:
    return [tag for tag, *_ in SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if tag != "equal"]
