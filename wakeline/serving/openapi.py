"""The OpenAPI spec: FastAPI's for its own routes, and the tools' from their table."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core.core_schema import TaggedUnionSchema

from wakeline.serving.bodies import TOOL_MEGABYTES
from wakeline.serving.guard import OPEN_PATHS
from wakeline.shapes.common import ErrorReply
from wakeline.shapes.tools import EVERY_TOOL

_ABOUT = "A search index for AI agents that stays in step with live data. The same tools are served over MCP at /mcp."
_ERRORS = {
    400: ("invalid_request", "The request is mistaken. The hints say how to mend it."),
    401: ("unauthorized", "This service needs a token."),
    403: ("forbidden", "The token may not do this, or the Host or Origin is not allowed."),
    404: ("not_found", "There is no such route."),
    409: ("conflict", "The collection holds another kind of record."),
    410: ("expired_cursor", "The cursor has expired. Start again without it."),
    413: ("too_large", f"The body is too large. A tool takes {TOOL_MEGABYTES} MB."),
    415: ("unsupported", "The body is of a type that this route does not take."),
    503: ("unavailable", "It cannot be answered now, as when `after` has timed out."),
}
_ERRORS_BY_METHOD = {
    "get": (401, 403, 503),
    "post": (400, 401, 403, 409, 410, 413, 415, 503),
    "put": (400, 401, 403, 404, 409, 413, 415, 503),
    "delete": (400, 401, 403, 404, 503),
}


class _Schemas(GenerateJsonSchema):
    def tagged_union_schema(self, schema: TaggedUnionSchema) -> JsonSchemaValue:
        """The forms of a clause exclude each other anyway, and a recursive `oneOf` defeats Schemathesis."""
        forms = super().tagged_union_schema(schema)
        return {"anyOf": forms.pop("oneOf"), **forms}


def openapi(app: FastAPI, *, needs_token: bool) -> dict[str, Any]:
    spec = get_openapi(title=app.title, version=app.version, description=_ABOUT, routes=app.routes)
    refs, definitions = models_json_schema(
        [
            *((tool.request, "validation") for tool in EVERY_TOOL.values()),
            *((tool.reply, "serialization") for tool in EVERY_TOOL.values()),
            (ErrorReply, "serialization"),
        ],
        ref_template="#/components/schemas/{model}",
        schema_generator=_Schemas,
    )
    tools = {
        f"/v1/{name}": {
            "post": {
                "operationId": name,
                "summary": name.capitalize(),
                "description": tool.description,
                "requestBody": {"required": True, "content": _json(refs[tool.request, "validation"], tool.example)},
                "responses": {
                    "200": {"description": "The reply.", "content": _json(refs[tool.reply, "serialization"])}
                },
            }
        }
        for name, tool in EVERY_TOOL.items()
    }
    spec["paths"] = tools | spec["paths"]
    for path, operations in spec["paths"].items():
        for method, operation in operations.items():
            statuses = [status for status in _ERRORS_BY_METHOD[method] if status != 401 or path not in OPEN_PATHS]
            statuses = sorted({*statuses, 400}) if "parameters" in operation else statuses
            errors = {str(status): {"$ref": f"#/components/responses/{_ERRORS[status][0]}"} for status in statuses}
            operation["responses"] = {"200": operation["responses"]["200"]} | errors
            if path not in OPEN_PATHS:
                operation["security"] = [{"token": []}] if needs_token else [{"token": []}, {}]
    own = {name: schema for name, schema in spec["components"]["schemas"].items() if "ValidationError" not in name}
    spec["components"] = {
        "schemas": own | definitions["$defs"],
        "responses": {
            code: {
                "description": text,
                "content": _json(refs[ErrorReply, "serialization"], {"error": _example(code, text)}),
            }
            for code, text in _ERRORS.values()
        },
        "securitySchemes": {
            "token": {"type": "http", "scheme": "bearer", "description": "A `secret` from the config's [tokens]."}
        },
    }
    return spec


def _example(code: str, message: str) -> dict[str, Any]:
    return {"code": code, "message": message, "hints": []}


def _json(schema: dict[str, Any], example: object = None) -> dict[str, Any]:
    return {"application/json": {"schema": schema} | ({} if example is None else {"example": example})}
