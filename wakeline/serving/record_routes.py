"""`PUT` and `DELETE /v1/records/…`"""

from typing import Any

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool

from wakeline.config import Config
from wakeline.domain.errors import UsageError
from wakeline.serving.answering import Answering
from wakeline.serving.bodies import bounded, media_type, whole
from wakeline.serving.guard import grant_of
from wakeline.serving.pushing import checked_path, file_format, writable
from wakeline.shapes.pushes import PushReply

_MOST_JSON_MEGABYTES = 100
_ROWS = {"schema": {"type": "object"}, "example": {"rows": [{"id": 1, "name": "bolt"}], "key": ["id"]}}
_DOCUMENT = {"schema": {"type": "object"}, "example": {"title": "Leave", "text": "Fifteen days a year."}}
_FILE = {"schema": {"type": "string", "format": "binary"}}


def record_routes(answering: Answering, config: Config) -> APIRouter:
    pushing, counted, router = answering.pushing, answering.metrics.counted, APIRouter(prefix="/v1/records")

    @router.put("/{collection}", operation_id="put_rows", openapi_extra=_body({"application/json": _ROWS}))
    async def put_rows(collection: str, request: Request) -> PushReply:
        """Insert or replace rows: `{"rows": [{"id": 1, …}], "key": ["id"]}`. The reply comes once they are on disk."""
        with counted("put"):
            collection = writable(collection, grant_of(request, "write"))
            return await run_in_threadpool(pushing.rows, collection, await whole(request, _MOST_JSON_MEGABYTES))

    any_body = _body({"application/json": _DOCUMENT, "application/octet-stream": _FILE})

    @router.put("/{collection}/{path:path}", operation_id="put_document", openapi_extra=any_body)
    async def put_document(collection: str, path: str, request: Request) -> PushReply:
        """A file's bytes; or, as application/json, `{"text": "…"}` or `{"chunks": [{"text": "…"}]}`."""
        with counted("put"):
            grant = grant_of(request, "write")
            collection, path = writable(collection, grant, path), checked_path(path)
            if media_type(request).startswith("multipart/"):
                raise UsageError("The body is a form.", "Send the file's own bytes, as with curl -T FILE.")
            if (format := file_format(path, media_type(request))) is None:
                given = await whole(request, _MOST_JSON_MEGABYTES)
                return await run_in_threadpool(pushing.document, collection, path, given)
            writable(collection, grant, format)
            with pushing.inbox.scratch() as body:
                async for part in bounded(request, config.files.max_megabytes):
                    await run_in_threadpool(body.write, part)
                return await run_in_threadpool(pushing.file, collection, path, format, body)

    @router.delete("/{collection}", operation_id="delete_collection")
    def delete_collection(collection: str, request: Request) -> PushReply:
        """Take out all that was pushed to a collection."""
        with counted("remove"):
            return pushing.delete(writable(collection, grant_of(request, "write"), whole=True), None)

    @router.delete("/{collection}/{path:path}", operation_id="delete_record")
    def delete_record(collection: str, path: str, request: Request) -> PushReply:
        """Take out a document or a file by its path, or a row by its key."""
        with counted("remove"):
            name = writable(collection, grant := grant_of(request, "write"))
            if path and pushing.inbox.key_of(name):  # Its key stays escaped, as a value may hold commas.
                return pushing.delete(name, request.scope["raw_path"].decode(errors="replace").split("/", 4)[-1])
            return pushing.delete(writable(name, grant, path), checked_path(path))

    return router


def _body(content: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": content}}
