"""A tool's arguments as a JSON Schema for a model to read: short, and with no `$ref`, which some clients cannot follow.

It leaves out bounds that an agent seldom meets. The error says so if it does.
"""

from typing import Any

from pydantic import BaseModel

from wakeline.shapes.common import StateRequest

Json = dict[str, Any]
_NOISE = {"title", "minLength", "maxLength", "minItems", "maxItems", "maxProperties", "additionalProperties", "minimum"}
_SAID_IN_THE_INSTRUCTIONS = {"cursor", "timeout", "max_chars", "as_of"}
_CONDITION = {
    "column": {"type": "string"},
    "value": {"description": "Never a pattern. A list for `in` and `not_in`."},
    "any": {"type": "array", "items": {"type": "object"}},
    "all": {"type": "array", "items": {"type": "object"}},
}


def input_schema(shape: type[BaseModel]) -> Json:
    schema = shape.model_json_schema()
    definitions = schema.pop("$defs", {})
    schema.pop("description", None)
    brief = _brief(schema, definitions)
    properties = brief["properties"]
    properties.pop("highlight", None)  # It is for screens.
    for name in [name for name in StateRequest.model_fields if name in properties]:  # After the tool's own.
        common = properties.pop(name)
        properties[name] = {"type": common["type"]} if name in _SAID_IN_THE_INSTRUCTIONS else common
    return brief


def _brief(schema: Json, definitions: Json) -> Json:
    if {"$ref": "#/$defs/AnyOf"} in schema.get("oneOf", ()):  # A clause of `where`, which holds others.
        ops = _brief(definitions["Condition"]["properties"]["op"], definitions)
        return {"type": "object", "properties": {"column": _CONDITION["column"], "op": ops} | _CONDITION}
    if "$ref" in schema:
        own = {key: value for key, value in schema.items() if key != "$ref"}
        return _brief(definitions[schema["$ref"].rpartition("/")[2]] | own, definitions)
    brief = {key: value for key, value in schema.items() if key not in _NOISE}
    if "default" in brief and (brief["default"] in (None, []) or brief["default"] is False):
        del brief["default"]
    if "items" in brief:
        brief["items"] = _brief(brief["items"], definitions)
    if "properties" in brief:
        brief["properties"] = {name: _brief(part, definitions) for name, part in brief["properties"].items()}
    for word in {"anyOf", "oneOf"} & brief.keys():
        forms = [_brief(form, definitions) for form in brief.pop(word) if form != {"type": "null"}]
        brief = (forms[0] if len(forms) == 1 else {"anyOf": forms}) | brief
    return brief
