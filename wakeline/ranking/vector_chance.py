"""How near a text comes to a query by chance, with this model and this index, so that no cosine is a fixed threshold.

Decoys are queries that an index is unlikely to answer. A text's *lead* is its cosine with the query, less its second
best with a decoy. The best would not do, as one decoy may happen to be on its topic.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from wakeline.index.vectors.array import Vectors

DECOYS = {
    "other": (
        "Why do glaciers look blue?",
        "rules of medieval falconry",
        "Who first measured the distance to Saturn's moons?",
        "tuning a cello",
        "How do octopuses change colour when they sleep?",
        "volcanic ash soil",
        "zorblat quindle",
        "tell me about comets",
        "parliament",
        "sonnet",
        "What did the Hittites trade?",
        "tidal estuary",
    ),
    "korean": (
        "고려 시대의 봉수대는 몇 개였나요?",
        "철새의 이동 경로",
        "판소리에서 고수는 어떤 역할을 하나요?",
        "소수의 무한성 증명",
        "남극 기지에서는 식물을 어떻게 기르나요?",
        "씨름 기술",
        "꽹과리 채",
        "쀍똟 퓽",
        "마당놀이 알려줘",
        "시조 한 수 추천해 주세요",
        "갯벌",
        "훈민정음 해례본",
    ),
}
"""By script, since texts are nearer to any query in their own."""

_KOREAN = re.compile("[가-힣\u3131-\u3163]")
_NEAR, _CLOSE = 50, 85


def script_of(query: str) -> str:
    return "korean" if _KOREAN.search(query) else "other"


@dataclass(frozen=True)
class Chance:
    decoys: Vectors
    near: float
    """The lead that half of the decoys reach with some text."""
    close: float
    """One that few of them reach."""

    @classmethod
    def of(cls, decoys: Vectors, neighbours: Iterable[Vectors]) -> "Chance":
        """`neighbours` has those of each decoy."""
        leads = [
            _leads(vectors, decoys[at], np.delete(decoys, at, 0)).max(initial=0)
            for at, vectors in enumerate(neighbours)
        ]
        near, close = np.percentile(leads, [_NEAR, _CLOSE])
        return cls(decoys, float(near), float(close))

    def leads(self, vectors: Vectors, query: Vectors) -> Vectors:
        return _leads(vectors, query, self.decoys)


def _leads(vectors: Vectors, query: Vectors, decoys: Vectors) -> Vectors:
    leads: Vectors = vectors @ query - np.sort(vectors @ decoys.T)[:, -2]
    return leads
