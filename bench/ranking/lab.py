"""The work folder: dropped corpora under drop/, and their indexes under idx/."""

import os
import shutil
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path

from bench.ranking.sets import Part, Row, as_lines
from wakeline.cli.evaluation.corpus_index import sync_once
from wakeline.cli.evaluation.measuring import search_request
from wakeline.cli.sources import live_sources
from wakeline.cli.terminal.output import note
from wakeline.cli.workspace import Workspace
from wakeline.config import Config
from wakeline.ranking.evaluation.beir import Query
from wakeline.serving.service import Service
from wakeline.shapes.search import SearchResult
from wakeline.text.models import Models


class Lab:
    """One set of models serves all of its indexes."""

    def __init__(self, work: Path, model: str, tables: str = "") -> None:
        """`tables` is a config that has only `[tables]`."""
        self.work, self.model, self._tables, self._models = work.resolve(), model, tomllib.loads(tables), Models()

    def workspace(self, index: str, settings: str = "") -> Workspace:
        """`settings` is TOML for `[search]`. No wakeline.toml is read."""
        workspace = Workspace(Path(os.devnull), self.work / "idx" / index)
        workspace.config = Config.model_validate({"search": tomllib.loads(settings), **self._tables})
        workspace.models = self._models
        return workspace

    def drop(self, folder: str, documents: Iterable[Row]) -> Path:
        """The folder's last part is the source's name."""
        file, lines = self.work / "drop" / folder / "corpus.jsonl", as_lines(documents)
        if not file.exists() or file.read_bytes() != lines:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(lines)
        return file.parent

    def sync(self, index: str, *sources: Path | str) -> None:
        workspace = self.workspace(index)
        sync_once(workspace, live_sources(workspace, [str(source) for source in sources]), self.model)

    def load(self, part: Part) -> None:
        note(f"{part.name}: {len(part.documents):,} documents, {len(part.judged.queries):,} queries")
        self.sync(part.name, self.drop(part.name, part.documents))

    def remove(self, index: str) -> None:
        if (path := self.workspace(index).folder.path).exists():
            shutil.rmtree(path)

    def lend_vectors(self, lender: str, index: str) -> None:
        """Vectors are keyed by their text, so a new index can begin with another's."""
        source, target = self.workspace(lender).folder, self.workspace(index).folder
        if source.vectors.exists() and not target.vectors.exists():
            with target.locked():
                shutil.copytree(source.vectors, target.vectors)

    def search(self, index: str, settings: str = "") -> Service:
        search = self.workspace(index, settings).service()
        search.warm_up()
        search.load_analyser()
        return search


def results(search: Service, query: Query) -> list[SearchResult]:
    return search.search(search_request(query)).results


def found(search: Service, query: Query) -> list[str]:
    """By their ids in the corpus."""
    return [str(result.key["_id"]) for result in results(search, query)]


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def share(passed: Sequence[bool]) -> str:
    return f"{sum(passed) / len(passed):.1%}"
