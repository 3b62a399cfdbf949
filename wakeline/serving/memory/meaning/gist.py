"""A summary without an LLM: the sentences that cover most of what a conversation is about, in their own words."""

import heapq
import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from wakeline.ranking import stop_words
from wakeline.serving.memory.transcript import Said
from wakeline.serving.readers import Readers
from wakeline.text.chunking import sentences
from wakeline.text.terms import FRAGMENT, IDENTIFIER, SPELLING

_ROLES = {"user": 1.0, "assistant": 0.6}
_OTHER_ROLES, _QUESTION, _SETTLED, _VALUE = 0.2, 0.5, 2.0, 1.5
_SETTLES = re.compile(
    r"\b(?:decided?|decision|agreed?|chose|prefers?|must|never|always|instead|actually|because|caused?|fixed|deadline"
    r"|remember|let's|we'll|turn(?:s|ed) out|from now)\b"
    r"|기로|결정|확정|선호|반드시|절대|항상|대신|때문|원인|해결|마감|기억|앞으로|정정",
    re.IGNORECASE,
)
_SMALL_TALK = """hello hi hey thanks thank sure okay ok yes yeah great good nice fine glad happy welcome sorry help
    sounds let know anything else today morning bye problem just really very much lot course I'm I'll you're don't it's
    안녕하세요 감사합니다 고맙습니다 고마워요 네 예 응 알겠습니다 좋습니다 도와드릴까요 죄송합니다 수고하셨습니다
    말씀해 더 궁금한 점이 필요하시면 언제든지 잘 부탁드립니다 정말 오늘 제가 저는"""
_LONGEST_PIECE = 400
_AT_ONCE = 200
"""Queries share the analyser, and get their turn between batches."""


class _Piece(NamedTuple):
    message: int
    speaker: str
    text: str
    weight: float


def verbatim(said: Sequence[Said]) -> str:
    return "\n".join(f"{each.speaker}: {each.text}" for each in said if each.text)


def gist(said: Sequence[Said], size: int, readers: Readers) -> str:
    """At most `size` characters, a line for each message that it draws on. It is empty only if they all are."""
    if len(whole := verbatim(said)) <= size:
        return whole
    pieces = list(_pieces(said, size))
    chosen = _chosen(pieces, _words([piece.text for piece in pieces], readers), size) or [0]
    lines = groupby((pieces[at] for at in sorted(chosen)), key=lambda piece: (piece.message, piece.speaker))
    return "\n".join(f"{speaker}: {' '.join(piece.text for piece in own)}" for (_, speaker), own in lines)


def _pieces(said: Sequence[Said], size: int) -> Iterator[_Piece]:
    for number, each in enumerate(said):
        width = min(_LONGEST_PIECE, size - len(f"{each.speaker}: ……\n"))
        for sentence in sentences(each.text):
            weight = _ROLES.get(each.role, _OTHER_ROLES) * (_QUESTION if sentence.endswith("?") else 1)
            parts = [sentence] if len(sentence) <= width else textwrap.wrap(sentence, width, break_on_hyphens=False)
            for at, part in enumerate(parts):
                text = f"{'…' * (at > 0)}{part}{'…' * (at < len(parts) - 1)}"
                yield _Piece(number, each.speaker, text, weight * (_SETTLED if _SETTLES.search(part) else 1))


def _words(texts: list[str], readers: Readers) -> list[set[str]]:
    analyser, dictionary = readers.models.analyser, readers.text.snapshot().mark.dictionary
    # English alone must not start the Korean analyser.
    small_talk = _SMALL_TALK.encode("ascii", "ignore").decode() if all(map(str.isascii, texts)) else _SMALL_TALK
    batches = [
        [small_talk, " ".join(stop_words.ENGLISH)],
        *(texts[at : at + _AT_ONCE] for at in range(0, len(texts), _AT_ONCE)),
    ]
    polite, idle, *words = (
        {term for term in terms.split() if term[0] not in (FRAGMENT, SPELLING)}
        for batch in batches
        for terms in analyser.analyse(batch, dictionary)
    )
    idle |= stop_words.KOREAN | stop_words.AUXILIARY
    return [_telling(text, own - idle, polite) for text, own in zip(texts, words, strict=True)]


def _telling(text: str, words: set[str], polite: set[str]) -> set[str]:
    """None of a courtesy, such as "Let me know if you need anything else"."""
    rest = words - polite
    is_courtesy = len(words & polite) > len(rest) and not (any(map(_is_value, rest)) or _SETTLES.search(text))
    return set() if is_courtesy else rest


def _is_value(word: str) -> bool:
    return word[0] == IDENTIFIER or word[0].isdigit()


def _chosen(pieces: list[_Piece], words: list[set[str]], size: int) -> list[int]:
    """Greedy coverage under a budget. A word counts once, so a repeat adds nothing and a changed value does."""
    counts = Counter(word for each in words for word in each)
    # A word that recurs is a topic, and one that is everywhere is a habit of speech.
    worth = {
        word: (1 + math.log(count)) ** 0.5 * math.log(1 + len(pieces) / count) * (_VALUE if _is_value(word) else 1)
        for word, count in counts.items()
    }
    costs = [len(f"{piece.speaker}: {piece.text}\n") for piece in pieces]
    covered: set[str] = set()

    def entry(at: int) -> tuple[float, int]:
        """Of equals, the later is first."""
        gain = pieces[at].weight * math.fsum(worth[word] for word in words[at] - covered)
        return -gain / math.sqrt(costs[at]), -at

    queue, chosen = sorted(map(entry, range(len(pieces)))), []
    while queue and queue[0][0] < 0:
        at = -(noted := heapq.heappop(queue))[1]
        if costs[at] > size:
            continue
        if (now := entry(at)) != noted:  # Gains only fall, so just the best needs working out again.
            heapq.heappush(queue, now)
            continue
        chosen.append(at)
        covered |= words[at]
        size -= costs[at]
    return chosen
