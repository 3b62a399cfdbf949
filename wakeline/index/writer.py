"""The index's one writer. Whoever makes one has the folder's pen."""

from collections.abc import Callable, Iterator
from typing import Any

from wakeline.domain.change import Batch
from wakeline.domain.entry import Entry
from wakeline.domain.errors import WakelineError
from wakeline.domain.rules import Rules
from wakeline.index.applying.draft import Draft
from wakeline.index.applying.ledger import Ledger
from wakeline.index.applying.rows import Rows
from wakeline.index.folder import IndexFolder
from wakeline.index.log.keeper import LogKeeper


class Writer(LogKeeper):
    def __init__(
        self,
        folder: IndexFolder,
        rules: Rules,
        keep_seconds: float | None = None,
        share: Callable[[list[Entry]], None] | None = None,
    ) -> None:
        """`share` commits entries to the bucket."""
        super().__init__(folder, rules, keep_seconds)
        self._share = share
        self.in_doubt = False
        """A write has failed. It may have succeeded all the same, and only opening the index anew can tell."""
        self._follow_config()

    def state(self, source: str) -> dict[str, Any]:
        with self._committing:
            return self.latest.state(source)

    def commit(self, batch: Batch) -> None:
        """Make a batch durable. Acknowledge it to its source only after this returns."""
        with self._committing:
            draft = self.draft(batch.source)
            Ledger(draft, self._rules, self._links).enter(batch)
            draft.flush()

    def _append(self, entries: list[Entry]) -> None:
        """The commit order. A crash between any two steps loses nothing, because all else is rebuilt from the log."""
        if self.in_doubt:
            raise WakelineError("An earlier write to the log failed.", "Start wakeline again.")
        # 1. Number the entries.
        for seq, entry in enumerate(entries, self.head + 1):
            entry.seq = seq
        try:
            # 2. Append records and progress together. The bucket is first, so no copy is ever ahead of it.
            if self._share:
                self._share(entries)
            self._log.append(entries)
            self._care.appends += 1
            # 3. Let the next batch, and then the views, see them.
            self._absorb(entries)
        except BaseException:
            self.in_doubt = True
            raise
        if self.latest.fullness > 4:
            self.tidy()

    def draft(self, source: str) -> Draft:
        return Draft(source, self.latest, self.catalog, self._append)

    def _follow_config(self) -> None:
        for collection in self._outdated_collections():
            draft = self.draft(self.catalog.collections[collection].source)
            Rows(draft, self._rules).follow_config(collection)
            draft.notice(
                f"The config's choice of rows, columns or redaction for {collection} has changed. Stored rows now "
                "follow it as far as their stored values allow, and the rest comes with the next snapshot. What it now "
                "leaves out stays in the log's history and in old rejects, unless `wakeline purge` erases it."
            )
            draft.flush()

    def _outdated_collections(self) -> Iterator[str]:
        for collection in self.catalog.live_collections():
            if collection.rule != self._rules.of(collection.name).fingerprint:
                yield collection.name
