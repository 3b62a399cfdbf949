"""The search tool."""

from collections.abc import Iterator

from wakeline.domain.errors import UsageError
from wakeline.domain.values import from_json
from wakeline.index.text.finder import Scope
from wakeline.index.text.sections import Passage
from wakeline.ranking.candidates import Hit
from wakeline.ranking.interleaving import Placed, interleaved
from wakeline.ranking.ranker import DEEPEST, Ranking
from wakeline.serving.call import Call
from wakeline.serving.tools import search_hints
from wakeline.shapes.search import Excerpt, LinkedRecord, LinkFollowed, SearchReply, SearchRequest, SearchResult, Why

_LINKED_SHOWN = 5


def search(call: Call, request: SearchRequest) -> SearchReply:
    collections = [call.collection(name) for name in request.collections] if request.collections else None
    seen = list(dict.fromkeys(_full_ids(call, request.exclude)))
    if (searched := collections or call.searched_beside()) == []:
        call.hints.append("The index holds only memory banks. Use `recall`, or name one in `collections`.")
    scope = Scope(searched, excluded=seen)
    if request.where:
        passing = call.snapshot.passing(searched, request.where)
        scope = Scope(passing.collections, passing.records, seen)
        call.hints += search_hints.of_the_conditions(call, request, passing)
    start, end = call.offset, call.offset + request.limit
    substring = request.match == "substring"
    rankings = [call.rank(text, scope, end + 1, substring=substring) for text in request.texts]
    placed = interleaved(rankings)

    fresh = call.freshness(collections)
    call.hints += search_hints.of_the_ranking(call, fresh, scope, rankings)
    call.hints += search_hints.of_the_matches(call, request, scope, rankings)
    if len(placed) > end >= DEEPEST:
        call.hints.append(f"Paging ends at {DEEPEST} results. Narrow the query, or use `wakeline export`.")
    results = [_result(call, request, each, seen) for each in placed[start:end]]
    rest = {"omitted": max(0, len(placed) - end), "omitted_is_exact": all(ranking.is_all for ranking in rankings)}
    return call.reply(SearchReply, results, **rest, fresh=fresh, is_last=end >= DEEPEST)


def excerpt(passage: Passage) -> Excerpt:
    place = passage.place
    return Excerpt(
        snippet=passage.words, headings=[*place.headings], page=place.page or None, slide=place.slide or None
    )


def _full_ids(call: Call, given: list[str]) -> Iterator[str]:
    for each in given:
        try:
            yield call.record_id(each, call.view.mark.tallies)[1]  # Without a snapshot, which costs after each write.
        except UsageError:  # Its collection may have been emptied or dropped since it was seen.
            yield call.record_id(each, call.snapshot.catalog.collections)[1]


def _result(call: Call, request: SearchRequest, placed: Placed, seen: list[str]) -> SearchResult:
    hit, ranking, section = placed.hit, placed.ranking, placed.hit.best.section
    best, *more = map(excerpt, call.ranker.excerpts(hit, ranking.query, request.passages))
    result = SearchResult(
        id=section.id,
        collection=section.collection,
        key=from_json(section.key),
        title=section.title,
        **vars(best),
        more=more,
        outdated=section.outdated or call.view.mark.outdated.get(section.collection),
        score=round(hit.score, 6),
        why=why_of(hit, is_past=call.as_of is not None),
        found_by=sorted(placed.found_by) if request.queries else None,
    )
    if request.highlight:
        texts = [result.title, result.snippet, *(each.snippet for each in result.more)]
        found = call.ranker.highlights(call.view, ranking.query, section.source, texts)
        result.title_highlights, result.highlights, *further = (spans or None for spans in found)
        for each, spans in zip(result.more, further, strict=True):
            each.highlights = spans
    if request.follow:
        around = Scope(call.searched_beside([section.collection]), excluded=[*seen, section.id])
        linked = call.ranker.linked(call.view, hit, ranking, around, _LINKED_SHOWN)
        result.linked, result.more_linked = [_linked(call, each, ranking) for each in linked.hits], linked.more
    return result


def _linked(call: Call, hit: Hit, ranking: Ranking) -> LinkedRecord:
    section, link = hit.best.section, hit.best.link
    assert link
    best = excerpt(call.ranker.excerpts(hit, ranking.query, 1)[0])
    via = f"mention of {link.via}" if link.kind == "mention" else link.via
    passage = {name: value for name, value in best if value or name == "snippet"}
    return LinkedRecord(id=section.id, title=section.title, via=via, **passage)


def why_of(hit: Hit, *, is_past: bool) -> Why:
    def rounded(score: float | None) -> float | None:
        return None if score is None else round(score, 4)

    best, link = hit.best, hit.best.link
    return Why(
        text=rounded(best.text) if best.matches else None,
        vector=rounded(best.cosine),
        vector_pending=best.vector_pending and not is_past,  # No text is embedded once it is gone.
        links=rounded(best.linked or None),
        link=LinkFollowed(kind=link.kind, origin=link.origin, via=link.via) if link else None,
        recency=rounded(best.recency),
        votes=rounded(hit.votes),
        reranker=rounded(hit.judged),
        literal=best.is_literal,
    )
