"""Reading a source afresh, as the ids and digests that its records should have."""

import time
from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from typing import Protocol

from msgspec.structs import replace

from wakeline.config import Config, SourceConfig
from wakeline.connectors.direct.census import Census
from wakeline.connectors.direct.database import UNREADABLE_TABLE, Database
from wakeline.connectors.direct.engines import open_database
from wakeline.connectors.direct.plan import Plan, Planner, check_plan
from wakeline.connectors.direct.rows import RowReader
from wakeline.connectors.documents.shelf import unread
from wakeline.connectors.folder.connector import FolderConnector
from wakeline.domain.change import Reshape, Upsert
from wakeline.domain.errors import Unavailable, UsageError, WakelineError
from wakeline.domain.names import record_id
from wakeline.domain.rules import Rules
from wakeline.domain.values import UNCHANGED
from wakeline.flows.comparison import REJECTED, Comparison, digest
from wakeline.index.folder import IndexFolder
from wakeline.index.log.table import Log
from wakeline.index.records.latest import Latest

_PATIENCE_SECONDS = 30

Show = Callable[[str, int, int], None]
Keys = Mapping[str, tuple[str, ...]]


class Origin(Protocol):
    unreadable: dict[str, str]
    """Collections, each with the reason."""

    def read(self, comparison: Comparison, only: Collection[str] | None, indexed: Keys) -> set[str]:
        """Give the comparison the rows of these collections, or of all. Returns the names of those that exist."""


class DatabaseOrigin:
    def __init__(self, planner: Planner, show: Show) -> None:
        self._planner, self._show = planner, show
        self.unreadable: dict[str, str] = {}

    def read(self, comparison: Comparison, only: Collection[str] | None, indexed: Keys) -> set[str]:
        with closing(open_database(self._planner.source)) as database:
            plans = self._plans(database, indexed)
            for name in plans if only is None else [name for name in only if name in plans]:
                try:
                    self._read_rows(database, plans[name], comparison, indexed)
                except WakelineError as error:
                    if error.code != UNREADABLE_TABLE:
                        raise
                    self.unreadable[name] = error.cause.rstrip(".")
        return set(plans)

    def _plans(self, database: Database, indexed: Keys) -> dict[str, Plan]:
        plans = self._planner.plans(self._planner.chosen(database.tables()), None)
        if self._planner.source.kind == "kafka":  # Its connector has chosen the tables and their keys.
            plans = {name: replace(plans[name], key=key) for name, key in indexed.items() if name in plans}
        self.unreadable |= {name: plan.table.unreadable for name, plan in plans.items() if plan.table.unreadable}
        for name, plan in plans.items():
            try:
                check_plan(plan, self._planner.rules)
            except UsageError as error:
                self.unreadable.setdefault(name, error.cause.rstrip("."))
        return {name: plan for name, plan in plans.items() if name not in self.unreadable}

    def _read_rows(self, database: Database, plan: Plan | None, comparison: Comparison, indexed: Keys) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while plan:
            name, rule = plan.collection, self._planner.rules.of(plan.collection)
            reader = RowReader(plan, rule, database.converters(plan.table))
            if scan := database.scan(plan.table, reader.columns):
                census, count = Census(reader), 0
                with closing(scan):
                    while fetched := scan.fetch():
                        rows, rejects, _ = census.take(fetched)
                        comparison.add_rows(
                            name, ((row.id, digest(rule.logged(row.values, plan.schema))) for row in rows)
                        )
                        comparison.add_rows(name, ((reject.item, REJECTED) for reject in rejects))
                        count += len(fetched)
                        self._show(f"Reading {name}", count, max(1, scan.estimate - count))
                self._show(f"Reading {name}", count, 0)
                return
            if time.monotonic() > deadline:
                raise Unavailable(f"{name} has been locked for {_PATIENCE_SECONDS} seconds.", "Try again later.")
            time.sleep(0.3)
            plan = self._plans(database, indexed).get(name)


class FolderOrigin:
    """Every file is parsed again, by a connector that keeps the collections' names and has seen no file."""

    def __init__(self, name: str, source: SourceConfig, config: Config, folder: IndexFolder, show: Show) -> None:
        self._name, self._source, self._config, self._folder, self._show = name, source, config, folder, show
        self.unreadable: dict[str, str] = {}

    def read(self, comparison: Comparison, only: Collection[str] | None, indexed: Keys) -> set[str]:
        state = unread(Latest(self._folder.latest, Log(self._folder.log)).state(self._name))
        rules, names, count = self._config.rules(), set(), 0
        with closing(FolderConnector(self._name, self._source, self._config, self._folder.path, state)) as connector:
            while not connector.drained:
                for change in batch.changes if (batch := connector.poll()) else ():
                    if isinstance(change, Upsert | Reshape):
                        names.add(change.collection)
                    if isinstance(change, Upsert) and (only is None or change.collection in only):
                        comparison.add_rows(change.collection, self._digests(change, rules))
                        count += 1
                self._show(f"Reading {self._name}", count, connector.behind)
        return names

    @staticmethod
    def _digests(change: Upsert, rules: Rules) -> list[tuple[str, int]]:
        row, rule = record_id(change.collection, change.key), rules.of(change.collection)
        if UNCHANGED in change.values.values():
            return [(row, REJECTED)]
        wanted = all(test(change.values[column]) for column, test in rule.row_tests(change.collection, change.schema))
        return [(row, digest(rule.logged(change.values, change.schema)))] if wanted else []
