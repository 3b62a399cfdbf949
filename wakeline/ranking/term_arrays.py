"""The stored terms of many sections as arrays, so that they are counted without a loop over them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wakeline.index.text.sections import Section, length
from wakeline.text.terms import MARKS

_IS_PLAIN = np.array([chr(byte) not in MARKS for byte in range(256)])


class Tokens:
    """Every term of some sections, in pieces: for each its title, its label, and then its passages."""

    def __init__(self, sections: Sequence[Section]) -> None:
        texts = [t for s in sections for t in (s.title_terms, s.label_terms, *(p.terms for p in s.passages))]
        sizes = np.array([2 + len(section.passages) for section in sections])
        self.titles = np.cumsum(sizes) - sizes
        self.section_of = np.repeat(np.arange(len(sections)), sizes)
        self.is_passage = np.arange(len(texts)) - self.titles[self.section_of] >= 2
        self.lengths = np.array(list(map(length, texts)))
        self.piece_of = np.repeat(np.arange(len(texts)), self.lengths)
        self.terms = pc.split_pattern(pa.array([text for text in texts if text], pa.string()), " ").flatten()

    def is_plain(self) -> NDArray[np.bool_]:
        if not len(self.terms):
            return np.zeros(0, bool)
        _, offsets, letters = self.terms.buffers()
        return _IS_PLAIN[np.frombuffer(letters, np.uint8)[np.frombuffer(offsets, np.int32)[: len(self.terms)]]]
