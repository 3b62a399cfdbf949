"""Embedding through an OpenAI-compatible API.

Errors never quote a reply or a library's message: servers echo keys and texts in them.
"""

import logging
import re
from collections.abc import Sequence

import httpx
import msgspec
import numpy as np

from wakeline.domain.errors import Unavailable
from wakeline.domain.model import ModelSpec
from wakeline.text.embedding.batching import assemble, estimate_tokens, plan_batches, well_formed
from wakeline.text.embedding.embedder import Urgency, Vectors
from wakeline.text.embedding.prefixes import choose_prefixes
from wakeline.text.openai_api import CHECK_URL, Api

log = logging.getLogger(__name__)

BATCH_TOKENS = 8192
MAX_TEXTS = 256
PASSAGE_TIMEOUT = httpx.Timeout(120, connect=5)
QUERY_TIMEOUT = httpx.Timeout(5, connect=2)  # someone is waiting, and text search can answer instead

# Any working endpoint accepts this, so it tells a bad text from a bad request. It also stands in for a blank text.
_HARMLESS = "empty"
# Some servers report an overlong text as their own failure.
_TOO_LONG = re.compile(rb"too (large|long)|context (length|size)", re.IGNORECASE)


class _Item(msgspec.Struct):
    embedding: list[float]
    index: int | None = None


class _Reply(msgspec.Struct):
    data: list[_Item]


class _Refused(Exception):
    """The endpoint works, but will not take this request."""


class EndpointEmbedder:
    backend = "endpoint"

    def __init__(self, spec: ModelSpec) -> None:
        self.batch_tokens = spec.batch_tokens or BATCH_TOKENS
        self._model = spec.name
        self._prefixes = choose_prefixes(spec, {})
        self._api = Api("embedding", spec.endpoint or "", "/embeddings", spec.api_key)

    def embed_passages(self, texts: Sequence[str], urgency: Urgency = "awaited") -> Vectors:
        return self._embed(texts, self._prefixes.passage, PASSAGE_TIMEOUT)

    def embed_query(self, text: str) -> Vectors:
        return self._embed([text], self._prefixes.query, QUERY_TIMEOUT).ravel()

    def _embed(self, texts: Sequence[str], prefix: str, timeout: httpx.Timeout) -> Vectors:
        inputs = [well_formed(prefix + (text if text.strip() else _HARMLESS)) for text in texts]
        batches = plan_batches([estimate_tokens(text) for text in inputs], self.batch_tokens, max_texts=MAX_TEXTS)
        rows = [row for batch in batches for row in self._send([inputs[i] for i in batch], timeout)]
        if len({len(row) for row in rows}) > 1:
            raise self._malformed("vectors of different sizes")
        return assemble(batches, [np.stack(rows)] if rows else [])

    def _send(self, texts: list[str], timeout: httpx.Timeout) -> list[Vectors]:
        try:
            return self._request(texts, timeout)
        except _Refused:
            try:
                [stand_in] = self._request([_HARMLESS], timeout)
            except _Refused as refusal:
                raise Unavailable(
                    f"{self._api.shown} refuses every text ({refusal}).",
                    f"Check that it serves an embedding model named {self._model!r}.",
                ) from None
        return self._salvage(texts, stand_in, timeout)

    def _salvage(self, texts: list[str], stand_in: Vectors, timeout: httpx.Timeout) -> list[Vectors]:
        """Halve a refused batch, and then a refused text, until the endpoint takes it."""
        if len(texts) > 1:
            parts = [texts[: len(texts) // 2], texts[len(texts) // 2 :]]
        elif len(texts[0]) > 1:
            parts = [[texts[0][: len(texts[0]) // 2]]]
        else:
            log.warning("%s refuses one text at any length, so only text search will find it.", self._api.shown)
            return [stand_in]
        rows = []
        for part in parts:
            try:
                rows += self._request(part, timeout)
            except _Refused:
                rows += self._salvage(part, stand_in, timeout)
        return rows

    def _request(self, texts: list[str], timeout: httpx.Timeout) -> list[Vectors]:
        body = msgspec.json.encode({"model": self._model, "input": texts, "encoding_format": "float"})
        with self._api.failures("Check its load, or lower batch_tokens."):
            response = self._api.client.post(self._api.url, content=body, timeout=timeout)
        status = response.status_code
        if status in (400, 413, 422) or (status == 500 and _TOO_LONG.search(response.content)):
            raise _Refused(f"HTTP {status}")
        if status != 200:
            raise self._api.refusal(status, self._model, "lower batch_tokens")
        return self._read(response.content, len(texts))

    def _read(self, content: bytes, count: int) -> list[Vectors]:
        try:
            items = msgspec.json.decode(content, type=_Reply).data
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise self._malformed("something other than lists of numbers") from None
        if len(items) != count:
            raise self._malformed(f"{len(items)} vectors for {count} texts")
        by_index = {place if item.index is None else item.index: item for place, item in enumerate(items)}
        if by_index.keys() != set(range(count)):
            raise self._malformed("indexes that do not match the texts")
        with np.errstate(over="ignore"):
            rows = [np.array(by_index[index].embedding, np.float32) for index in range(count)]
        if not all(row.size and np.isfinite(row).all() for row in rows):
            raise self._malformed("a vector that is empty or not finite")
        if not all(row.any() for row in rows):
            raise _Refused("a vector of zeros")  # how some servers decline a text
        return rows

    def _malformed(self, what: str) -> Unavailable:
        return Unavailable(f"{self._api.shown} answered with {what}.", CHECK_URL)
