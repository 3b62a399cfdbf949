"""Avro records, with their schemas from a Confluent-style registry."""

import io
import ssl
from typing import Any

import fastavro
import httpx
import xxhash
from fastavro.schema import SchemaParseException

from wakeline.config.addresses import without_credentials
from wakeline.config.sections import SourceConfig
from wakeline.connectors.cells import MISREAD
from wakeline.connectors.debezium.types import Field
from wakeline.domain.errors import Unavailable, Undecodable, UsageError
from wakeline.domain.values import from_json, to_json

_PRIMITIVES = {"int": "int32", "long": "int64", "enum": "string", "fixed": "bytes"}
_STANDARD_LOGICAL_TYPES = {
    "decimal": "org.apache.kafka.connect.data.Decimal",
    "date": "io.debezium.time.Date",
    "time-millis": "io.debezium.time.Time",
    "time-micros": "io.debezium.time.MicroTime",
    "timestamp-millis": "io.debezium.time.Timestamp",
    "timestamp-micros": "io.debezium.time.MicroTimestamp",
    "uuid": "io.debezium.data.Uuid",
}
_NO_SUCH_SCHEMA = 40403


class AvroSchema:
    def __init__(self, definition: Any) -> None:
        self.connect = _to_connect(definition, {})
        self.digest = xxhash.xxh3_64_intdigest(to_json(definition).encode())
        # The converters in `types` read the raw numbers and bytes, as they do from JSON.
        self._parsed = fastavro.parse_schema(_for_reading(definition))

    def read(self, data: bytes) -> Any:
        stream = io.BytesIO(data)
        try:
            payload = fastavro.schemaless_reader(stream, self._parsed, None)
        except (*MISREAD, EOFError, MemoryError, StopIteration):
            raise Undecodable("The Avro record does not fit the schema that it names.") from None
        if stream.read(1):
            raise Undecodable("The Avro record is longer than the schema that it names.")
        return payload


class Registry:
    def __init__(self, url: str, ca_file: str | None = None) -> None:
        self._where = without_credentials(url)
        try:
            self._client = httpx.Client(base_url=url, verify=ssl.create_default_context(cafile=ca_file), timeout=10)
        except (OSError, httpx.InvalidURL):
            raise UsageError("`schema_registry` or `schema_registry_ca` is not usable.", "Check both.") from None
        self._schemas: dict[int, AvroSchema] = {}

    def schema(self, schema_id: int) -> AvroSchema:
        if schema_id not in self._schemas:
            reply = self._fetch(schema_id)
            try:
                if reply.get("schemaType", "AVRO") != "AVRO":
                    raise UsageError(f"The records are {reply['schemaType']}.", "Use Connect's JSON or Avro converter.")
                self._schemas[schema_id] = AvroSchema(from_json(reply["schema"]))
            except (*MISREAD, SchemaParseException):
                message = f"Schema {schema_id} in the registry is not a whole, valid Avro schema."
                raise Undecodable(message, code="unknown_schema") from None
        return self._schemas[schema_id]

    def close(self) -> None:
        self._client.close()

    def _fetch(self, schema_id: int) -> dict[str, Any]:
        remedy = "Check that it is running, and the address and credentials in `schema_registry`."
        try:
            response = self._client.get(f"/schemas/ids/{schema_id}")
            reply = response.json() if response.status_code in (200, 404) else None
        except (httpx.HTTPError, ValueError) as error:
            raise Unavailable(f"The schema registry at {self._where} failed: {type(error).__name__}.", remedy) from None
        if isinstance(reply, dict) and "schema" in reply:
            return reply
        if isinstance(reply, dict) and reply.get("error_code") == _NO_SUCH_SCHEMA:
            raise Undecodable(
                f"The registry at {self._where} has no schema {schema_id}.",
                "Restore it, then run `wakeline rejects --retry`.",
                code="unknown_schema",
            )
        raise Unavailable(f"The schema registry at {self._where} answered {response.status_code}.", remedy)


def open_registry(source: SourceConfig | None) -> Registry | None:
    """The one that its config names, if it does."""
    return Registry(source.schema_registry, source.schema_registry_ca) if source and source.schema_registry else None


def _to_connect(avro: Any, named: dict[str, Field], namespace: str = "") -> Field:
    """The Connect schema that the converter made this Avro schema from."""
    if isinstance(avro, list):
        (branch,) = (branch for branch in avro if branch != "null")
        return _to_connect(branch, named, namespace) | {"optional": "null" in avro}
    if isinstance(avro, str):
        known = named.get(f"{namespace}.{avro}") or named.get(avro)
        return known or {"type": _PRIMITIVES.get(avro, avro), "optional": False}
    kind, namespace = avro["type"], avro.get("namespace", namespace)
    if not isinstance(kind, str):
        return _to_connect(kind, named, namespace)
    parameters = dict(avro.get("connect.parameters", {}))
    if avro.get("logicalType") == "decimal":
        parameters = {"scale": avro.get("scale", 0)} | parameters
    name = avro.get("connect.name") or _STANDARD_LOGICAL_TYPES.get(avro.get("logicalType", ""))
    field: Field = {"type": _PRIMITIVES.get(kind, kind), "optional": False, "name": name, "parameters": parameters}
    if kind == "record":
        members = [_to_connect(item["type"], named, namespace) | {"field": item["name"]} for item in avro["fields"]]
        field |= {"type": "struct", "fields": members}
    elif kind in ("array", "map"):
        inner = "items" if kind == "array" else "values"
        field[inner] = _to_connect(avro[inner], named, namespace)
    if "name" in avro:
        named[avro["name"] if "." in avro["name"] or not namespace else f"{namespace}.{avro['name']}"] = field
    return field


def _for_reading(avro: Any) -> Any:
    """Without logical types, and without defaults, which converters write in forms that fastavro refuses."""
    if isinstance(avro, list):
        return [_for_reading(item) for item in avro]
    if isinstance(avro, dict):
        return {key: _for_reading(value) for key, value in avro.items() if key not in ("logicalType", "default")}
    return avro
