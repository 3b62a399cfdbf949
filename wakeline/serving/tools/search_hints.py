"""What a search's caller should know about its results."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from wakeline.domain.names import listed
from wakeline.index.frames import Passing
from wakeline.index.text.finder import Scope
from wakeline.ranking.gathering import MOST_READ
from wakeline.ranking.ranker import Ranking
from wakeline.ranking.spelling import respelled
from wakeline.serving.call import Call
from wakeline.serving.tools.empty_hints import why_none_pass
from wakeline.shapes.common import Freshness
from wakeline.shapes.search import SearchRequest
from wakeline.text.literals import Literal

_WEAK_COVERAGE = 0.5
_MOST_NAMED = 5
_MOST_SCANNED = 1000
_QUOTES = str.maketrans(dict.fromkeys('"\u201c\u201d', " "))


def of_the_conditions(call: Call, request: SearchRequest, passing: Passing) -> Iterator[str]:
    if passing.skipped:
        yield f"Not searched, as they lack a column that `where` names: {listed(passing.skipped, _MOST_NAMED)}."
    for (collection, column), count in passing.unreadable.items():
        yield f"In {count} records of {collection}, {column} is not of its type, and passes no comparison."
    if not len(passing.records):
        largest = max(passing.collections, key=call.snapshot.count)
        first, *more = why_none_pass(call, largest, request.where) or ["Loosen a condition."]
        yield from (f"No record passes `where`. {f'In {largest}: ' if passing.collections[1:] else ''}{first}", *more)


def of_the_ranking(call: Call, fresh: Freshness, scope: Scope, rankings: Sequence[Ranking]) -> Iterator[str]:
    if unknown := sorted(set(scope.excluded) - call.view.digests(scope.excluded).keys()) if scope.excluded else None:
        yield f"Of `exclude`, these are no record's id: {listed(unknown, _MOST_NAMED)}."
    if fault := next((ranking.vector_fault for ranking in rankings if ranking.vector_fault), None):
        yield f"Ranked by text alone. {fault}"
    elif call.view is not call.live_text:
        yield from _of_a_side_view(call, scope, rankings)
    elif pending := sum(source.pending_vectors for source in fresh.sources):
        reason = f" Embedding is failing: {call.activity.embedding}" if call.activity.embedding else ""
        yield f"{pending} chunks have no vector yet and are found by their words alone.{reason}"
    for fault in dict.fromkeys(fault for ranking in rankings for fault in ranking.faults):
        yield f"Ranked without an optional model. {fault}"
    if not call.view.mark.recipe:
        yield "The text view is incomplete. A running `wakeline sync` or `replay` builds it from the log."


def of_the_matches(call: Call, request: SearchRequest, scope: Scope, rankings: Sequence[Ranking]) -> Iterator[str]:
    if not call.view.size and call.as_of is not None:
        yield f"Nothing matched, as the index had no records then. Search the present: {_again(call, as_of=None)}"
    elif not call.view.size:
        yield "Nothing matched, as the index has no records yet."
    elif scope.records is None or len(scope.records):
        for at, ranking in enumerate(rankings):
            hints = _of_one_query(call, request, scope, ranking)
            yield from (f"queries[{at}]: {hint}" if request.queries else hint for hint in hints)


def _of_a_side_view(call: Call, scope: Scope, rankings: Sequence[Ranking]) -> Iterator[str]:
    """The index's own count of pending vectors is of other records too."""
    partial = [name for name in call.view.partial if scope.collections is None or name in scope.collections]
    if partial and any(ranking.has_vectors for ranking in rankings):
        yield f"Found by words alone, where this token may not see all of the text: {listed(partial, _MOST_NAMED)}."
    if lacking := {hit.best.section.id for ranking in rankings for hit in ranking.hits if hit.best.vector_pending}:
        yet = " yet" if call.as_of is None else ""
        yield f"{len(lacking)} of the ranked records have no vector{yet} and are found by their words alone."


def _of_one_query(call: Call, request: SearchRequest, scope: Scope, ranking: Ranking) -> Iterator[str]:
    query, hits, unknown = ranking.query, ranking.hits, ranking.unknown_words
    if ranking.gave_up:
        yield f"Only the first {MOST_READ:,} candidates were read. Add letters, `collections` or `where`."
    if not hits:
        cause = "no record has its words or is close in meaning"
        if query.is_literal:
            cause = f"no record holds {'all of the phrases' if query.literals[1:] else 'it'} as written"
        limits = [f"`{name}`" for name in ("collections", "where", "exclude", "as_of") if getattr(request, name)]
        within = f", given {' and '.join(limits)}" if limits else ""
        yield f"Nothing matched: {cause}{within}. {_remedy(call, request, scope, ranking)}"
    elif query.literals and not any(hit.best.is_literal for hit in hits):
        yield "No record holds the quoted words as written. These match them loosely."
    elif codes := [word.text for word in unknown if word.is_identifier]:
        yield f"No record has: {listed(codes, _MOST_NAMED)}. These match the rest of the query."
    elif unknown and hits[0].best.coverage < _WEAK_COVERAGE and not hits[0].best.is_close:
        mended = respelled(query.text, unknown, call.view)
        remedy = f" The nearest spelling: {_again(call, query=mended, queries=None)}" if mended != query.text else ""
        yield f"These are weak matches. No record has: {listed([word.text for word in unknown], _MOST_NAMED)}.{remedy}"


def _remedy(call: Call, request: SearchRequest, scope: Scope, ranking: Ranking) -> str:
    """The first of some nearby searches that finds something."""
    text = ranking.query.text
    for lead, changes, wider in _nearby(call, request, scope, ranking):
        arguments = {"query": text, "queries": None} | changes
        substring = changes.get("match", request.match) == "substring"
        if changes.get("match") == "substring" and _reads_many_words(call, str(arguments["query"])):
            return f"Try other words, or as a part of longer ones: {_again(call, **arguments)}"
        if call.ranker.rank(call.view, str(arguments["query"]), wider, 1, substring=substring).hits:
            return f"{lead}: {_again(call, **arguments)}"
    if call.as_of is not None:
        return f"Try other words, or the present: {_again(call, query=text, queries=None, as_of=None)}"
    return f"Try other words, or see what there is: {call.next_call('describe')}"


def _reads_many_words(call: Call, substring: str) -> bool:
    """A part of a word is looked for in every word that the index has. That is too much to spend on a hint."""
    return call.view.size > _MOST_SCANNED and any(clue.is_part for clue in Literal(substring, False).clues())


def _nearby(
    call: Call, request: SearchRequest, scope: Scope, ranking: Ranking
) -> Iterator[tuple[str, dict[str, Any], Scope]]:
    query, bare = ranking.query, " ".join(ranking.query.text.translate(_QUOTES).split())
    if request.exclude:
        yield "Some in `exclude` do", {"exclude": None}, replace(scope, excluded=())
    if request.where:
        named = (
            [call.collection(name) for name in request.collections] if request.collections else call.searched_beside()
        )
        yield "Some do without `where`", {"where": None}, Scope(named, excluded=scope.excluded)
    if request.collections:
        yield (
            "Some do elsewhere",
            {"collections": None, "where": None},
            Scope(call.searched_beside(), excluded=scope.excluded),
        )
    if (mended := respelled(query.text, ranking.unknown_words, call.view)) != query.text:
        yield "The nearest spelling", {"query": mended}, scope
    if query.is_literal and bare and (bare != query.text or request.match == "substring"):
        yield "A looser search finds some", {"query": bare, "match": None}, scope
    if request.match == "words" and bare and (query.is_literal or " " not in bare):
        yield "It is part of longer words", {"query": bare, "match": "substring"}, scope


def _again(call: Call, **changes: Any) -> str:
    """Without a long `exclude`, which would cost more than the results that it spares."""
    is_long = len(getattr(call.request, "exclude", ())) > _MOST_NAMED
    return call.next_call(**({"exclude": None} if is_long else {}) | changes)
