"""Log to searchable text."""

from collections.abc import Callable

from wakeline.flows.runtime import Flow
from wakeline.index.text.feed import TextFeed, Update


def derive_flow(feed: TextFeed, until: Callable[[], bool], written: Callable[[], None] = lambda: None) -> Flow:
    def write(update: Update) -> None:
        feed.write(update)
        written()

    return (
        Flow("derive")
        .input("log", feed.poll, until)
        .map("render", feed.render)
        .map("keep_changed", feed.keep_changed)
        .map("analyse", feed.analyse)
        .output("text", write)
    )
