"""Which of a memory's versions holds at a time."""

from collections.abc import Iterator, Sequence

from wakeline.domain.memory import Memory


def holding(versions: Sequence[Memory], when: str, now: str) -> Memory | None:
    """Of those that speak of that time, the one said last. `versions` are in the order of writing.

    A passing value gives way again to what it covered. A lasting value that was ended later leaves nothing.
    """
    later: list[Memory] = []
    for version in sorted(_unforgotten(versions), key=lambda each: each.said_at, reverse=True):
        if version.is_true_at(when):
            if not any(_ends(each, version, when) for each in later):
                return None if version.has_expired(now) and not versions[-1].has_expired(now) else version
            if version.valid_until is None:
                return None
        later.append(version)
    return None


def _unforgotten(versions: Sequence[Memory]) -> Iterator[Memory]:
    """Newest first, back to a retraction that the memory has not been brought back from."""
    after: Memory | None = None
    for version in reversed(versions):
        if version.status == "active":
            yield (after := version)
        elif version.status == "retracted" and after and after.text != version.text:
            return


def _ends(later: Memory, version: Memory, when: str) -> bool:
    """It is the same thing, by its words or its start, and says that it was over by then."""
    is_same = later.text == version.text or later.valid_from == version.true_since
    return is_same and later.valid_until is not None and version.true_since < later.valid_until <= when
