"""Searchable text to vectors. It is some hundred times slower than the rest, so it trails, newest first."""

import threading
from collections.abc import Callable
from contextlib import closing
from functools import partial

from wakeline.flows.runtime import Flow
from wakeline.index.vectors.feed import MicroBatch, VectorFeed


class _EmbedFlow(Flow):
    def __init__(self, feed: VectorFeed) -> None:
        super().__init__("embed")
        self._feed = feed

    def run(self) -> None:
        with closing(self._feed):
            super().run()
            self._feed.finish()


def embed_flow(feed: VectorFeed, wake: threading.Event, until: Callable[[], bool]) -> Flow:
    """`wake` is set when the text changes. A batch that ends sets it too."""

    def poll() -> list[MicroBatch] | None:
        wake.clear()
        if (batches := feed.poll()) is None:
            wake.wait(feed.patience)
        return batches

    embed = partial(feed.embed, ended=wake.set)
    return _EmbedFlow(feed).input("pending", poll, until).map("embed", embed).output("vectors", feed.write)
