"""`GET /v1/rejects` and `POST /v1/rejects/retry`"""

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request

from wakeline.domain import times
from wakeline.domain.errors import Unavailable, UsageError
from wakeline.domain.names import choose_from
from wakeline.index import generations
from wakeline.index.activity import read_activity
from wakeline.index.bucket.joining import require_writable
from wakeline.index.folder import IndexFolder
from wakeline.index.log.table import Log
from wakeline.index.records.catalog import Catalog
from wakeline.index.records.latest import Latest
from wakeline.index.rejects import Rejects, reject_in
from wakeline.index.retrying import Retry
from wakeline.serving.bodies import call_body, decoded
from wakeline.serving.guard import grant_of
from wakeline.shapes.parsing import parsed
from wakeline.shapes.rejects import RejectsReply, RejectsRequest, RetryReply, RetryRequest, ShownReject

_RETRY_SECONDS = 120
_EXAMPLE = {"source": "shop"}


def reject_routes(folder: IndexFolder) -> APIRouter:
    """Arguments are parsed here and not by FastAPI, so that a mistake is explained as the tools explain it."""
    router, one_at_a_time = APIRouter(prefix="/v1/rejects"), CapacityLimiter(1)
    fields = RejectsRequest.model_json_schema()["properties"]
    query = {"parameters": [{"name": name, "in": "query", "schema": schema} for name, schema in fields.items()]}
    content = {"application/json": {"schema": RetryRequest.model_json_schema(), "example": _EXAMPLE}}

    @router.get("", operation_id="rejects", openapi_extra=query)
    def rejects(request: Request) -> RejectsReply:
        """What could not be taken in, with the reasons and without the payloads. It needs the admin scope."""
        grant_of(request, "admin")
        return _page(folder, parsed(RejectsRequest, {name: v or None for name, v in request.query_params.items()}))

    @router.post(
        "/retry", operation_id="retry_rejects", openapi_extra={"requestBody": {"required": True, "content": content}}
    )
    async def retry_rejects(request: Request) -> RetryReply:
        """Have the running writer try the rejects again, and wait up to two minutes. It needs the admin scope."""
        grant_of(request, "admin")
        asked = parsed(RetryRequest, decoded(await call_body(request), "Send {} to retry them all."), _EXAMPLE)
        return await to_thread.run_sync(_retry, folder, asked.source, limiter=one_at_a_time, abandon_on_cancel=True)

    return router


def _page(folder: IndexFolder, asked: RejectsRequest) -> RejectsReply:
    if not _count(folder, asked.source):
        return RejectsReply(rejects=[], total=0)
    with generations.held(folder) as live:
        rejects = Rejects(Latest(live.latest, Log(live.log)), asked.source)
        places, shown = rejects.places()[::-1], []
        for entry in rejects.at(places[asked.offset : asked.offset + asked.limit]):
            reject = reject_in(entry)
            shown.append(
                ShownReject(
                    source=entry.source,
                    item=reject.item,
                    reason=reject.reason,
                    message=reject.message,
                    rejected_at=times.iso(entry.logged_at),
                    retryable=rejects.cure(entry).is_retryable,
                )
            )
    return RejectsReply(rejects=shown, total=len(places))


def _retry(folder: IndexFolder, source: str | None) -> RetryReply:
    require_writable(folder)
    count = _count(folder, source)
    if not read_activity(folder).alive:
        remedy = "Start `wakeline run` or `wakeline sync`, or use `wakeline rejects --retry`, which needs neither."
        raise Unavailable("No process is writing the index.", remedy, code="not_following")
    if not count:
        return RetryReply(taken_in=0, left=0, hints=[])
    outcome = Retry(folder, source).run(_RETRY_SECONDS)
    return RetryReply(taken_in=outcome.taken_in, left=outcome.left, hints=[*map(str, outcome.failures), *outcome.hints])


def _count(folder: IndexFolder, source: str | None) -> int:
    """From the catalog, which costs far less than a look at the rejects. An unknown source is refused."""
    with generations.held(folder) as live:
        sources = Catalog.read(live).sources
    if source is not None and source not in (known := sorted({*sources, *read_activity(folder).sources})):
        remedy = choose_from(source, known) if known else "The index has none yet."
        raise UsageError(f"No source is named {source[:100]!r}.", remedy, code="unknown_source")
    return sum(progress.rejects for name, progress in sources.items() if source in (None, name))
