"""Putting a set's queries to an index. It only reads."""

from collections import Counter
from collections.abc import Mapping

from msgspec import Struct
from pydantic import ValidationError

from wakeline.cli.terminal.progress import progress
from wakeline.cli.workspace import Workspace
from wakeline.domain.entry import Entry, Kind
from wakeline.domain.errors import UsageError
from wakeline.domain.values import from_json, to_json
from wakeline.index.folder import IndexFolder
from wakeline.index.log.table import Log
from wakeline.index.records.latest import Latest
from wakeline.ranking.evaluation.beir import JudgedSet, Query
from wakeline.ranking.evaluation.measures import DEPTH
from wakeline.ranking.evaluation.report import Gaps, gaps
from wakeline.ranking.evaluation.run import Run, run_set
from wakeline.ranking.evaluation.slices import Known, language_of
from wakeline.shapes.search import SearchRequest

_LOOKUP = 2000


class Measured(Struct, frozen=True):
    run: Run
    gaps: Gaps
    model: str | None
    hints: Counter[str]
    """How many replies gave each. They say when search was not at its best."""


def search_request(query: Query) -> SearchRequest:
    filters = {"collections": query.metadata.collections, "where": query.metadata.where}
    arguments = {"query": query.text, "limit": DEPTH} | {name: value for name, value in filters.items() if value}
    try:
        return SearchRequest.model_validate_json(to_json(arguments))
    except ValidationError as error:
        fault = error.errors()[0]
        raise UsageError(
            f"{query.origin}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}.", "Correct that line."
        ) from None


def measure_index(workspace: Workspace, judged: JudgedSet, model: str | None) -> Measured:
    """With a corpus, the index holds just that, and documents go by their `_id`. Else they go by their record's id."""
    search = workspace.service(model)
    names, known = _documents(workspace.folder, judged)
    hints: Counter[str] = Counter()
    search.warm_up()
    search.load_analyser()
    done = 0
    with progress() as show:

        def retrieve(query: Query) -> list[str]:
            nonlocal done
            request = search_request(query)
            try:
                reply = search.search(request)
            except UsageError as error:
                raise UsageError(f"{query.origin}: {error.cause}", error.remedy, code=error.code) from None
            hints.update(reply.hints)
            done += 1
            show("Searching", done, len(judged.queries) - done)
            return [names.get(result.id, result.id) for result in reply.results]

        run = run_set(judged, known, retrieve)
    choice = workspace.folder.manifest().model
    used = choice and workspace.config.search.vector_weight and (model or "").lower() != "none"
    return Measured(run, gaps(judged, known), choice.name if choice and used else None, hints)


def _documents(folder: IndexFolder, judged: JudgedSet) -> tuple[dict[str, str], dict[str, Known]]:
    """What the set calls each record, where that is not its id; and the judged documents that the index has."""
    latest, wanted = Latest(folder.latest, Log(folder.log)), {document for _, document in judged.judgements}
    names: dict[str, str] = {}
    known: dict[str, Known] = {}
    if judged.corpus:
        for entry in (entry for batch in latest.scan(Kind.RECORD) for entry in batch):
            values = from_json(entry.body or "{}")
            name = names[entry.id] = str(values.get("_id"))
            if name in wanted:
                known[name] = _described(entry, {column: values.get(column) for column in ("text", "title")})
    else:
        ids = sorted(wanted)
        for start in range(0, len(ids), _LOOKUP):
            for entry in latest.get(ids[start : start + _LOOKUP], whole=True).values():
                if entry.kind == Kind.RECORD and not entry.deleted:
                    known[entry.id] = _described(entry, from_json(entry.body or "{}"))
    relevant = [document for grades in judged.relevant.values() for document in grades]
    if not any(document in known for document in relevant):
        raise UsageError(
            f"The index has none of the relevant documents, such as {relevant[0]!r}.",
            "Judgements name documents by their `_id` in corpus.jsonl; with no corpus, by the `id` that search gives.",
        )
    return names, known


def _described(entry: Entry, values: Mapping[str, object]) -> Known:
    return Known(entry.source, language_of(" ".join(value for value in values.values() if isinstance(value, str))))
