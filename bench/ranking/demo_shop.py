"""The model-labelled set over the demo, and queries that nothing in the demo supports."""

import shutil
import sqlite3
import statistics
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import wakeline
from bench.ranking.lab import Lab, print_table, results, share
from wakeline.cli.evaluation.corpus_index import sync_once
from wakeline.cli.evaluation.measuring import measure_index
from wakeline.cli.evaluation.output import warn
from wakeline.cli.sources import recorded_sources
from wakeline.ranking.evaluation.beir import read_queries, read_set
from wakeline.ranking.evaluation.measures import MAIN_MEASURE
from wakeline.ranking.evaluation.report import report

SET = Path(__file__).with_name("shop")
_DEMO = Path(wakeline.__file__).with_name("demo")
TABLES = (_DEMO / "shop.toml").read_text(encoding="utf-8")
_INDEX = "shop"


def shop(work: Path, model: str, variants: Mapping[str, str]) -> None:
    load_demo(lab := Lab(work, model, TABLES))
    judged, unsupported = read_set(SET), read_queries(SET / "unsupported.jsonl")
    rows: dict[tuple[str, int], list[str]] = {}
    for settings in variants.values():
        measured = measure_index(lab.workspace(_INDEX, settings), judged, None)
        warn(measured)
        figures, search = report(measured.run), lab.search(_INDEX, settings)
        column = {
            (f"{MAIN_MEASURE}, {name}", part.queries): f"{part.measures[MAIN_MEASURE].mean:.3f}"
            for name, part in figures.slices.items()
        }
        outcomes = measured.run.outcomes
        column["mrr@10, all", len(outcomes)] = f"{statistics.fmean(each.scores['mrr@10'] for each in outcomes):.3f}"
        column["weighted score", len(outcomes)] = f"{figures.weighted_score:.3f}"
        column["answerable, and no results", len(outcomes)] = share([not each.found for each in outcomes])
        silent = [not results(search, query) for query in unsupported]
        column["unsupported, and no results", len(unsupported)] = share(silent)
        for label, cell in column.items():
            rows.setdefault(label, []).append(cell)
    print_table(["", "queries", *variants], ([*label, *cells] for label, cells in rows.items()))


def load_demo(lab: Lab) -> None:
    """As `wakeline demo` does, and anew each time, as it is small."""
    lab.remove(_INDEX)
    workspace = lab.workspace(_INDEX)
    sync_once(workspace, recorded_sources(workspace.config, [_DEMO / "shop.jsonl"]), lab.model)
    cafe, drop = workspace.folder.path / "cafe.db", workspace.folder.path / "drop"
    with closing(sqlite3.connect(cafe)) as database:
        database.executescript((_DEMO / "cafe.sql").read_text(encoding="utf-8"))
    shutil.copytree(_DEMO / "drop", drop)
    lab.sync(_INDEX, f"sqlite:///{cafe}", drop)
