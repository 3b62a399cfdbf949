"""wakeline.toml as a whole, and the sections with no file of their own. docs/configuration.md describes each key."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from wakeline.config.addresses import SOURCE_NAME, KafkaAddress, kafka_address, listen_address
from wakeline.config.assistants import ChatConfig, with_llm_inherited
from wakeline.config.base import HttpUrl, Section
from wakeline.config.cluster import ClusterConfig
from wakeline.config.databases import DatabaseAddress, database_address, is_database
from wakeline.config.history import HistoryConfig
from wakeline.config.http import HttpConfig, McpConfig
from wakeline.config.memory import MemoryConfig
from wakeline.config.ranking import ProfileConfig, SearchConfig
from wakeline.config.secrets import SecretsConfig
from wakeline.config.storage import StorageConfig
from wakeline.config.tokens import TokenConfig
from wakeline.domain.characters import cleaned
from wakeline.domain.condition import Condition, Op
from wakeline.domain.errors import UsageError
from wakeline.domain.model import Device
from wakeline.domain.pushes import PUSHED
from wakeline.domain.rules import EVERY_TABLE, WORDING, DeclaredReference, Rules, TableRule, template_parts


def _source_name(name: str) -> str:
    if not SOURCE_NAME.fullmatch(name):
        raise ValueError("a source's name may hold only letters, digits, '_', '-' and '.'")
    if name == PUSHED:
        raise ValueError("that is the name of what is pushed")
    return name


def _parsed_by(parse: Callable[[str], object]) -> AfterValidator:
    def validate(text: str) -> str:
        try:
            parse(text)
        except UsageError as error:
            raise ValueError(str(error)) from None
        return text

    return AfterValidator(validate)


def _source_address(url: str) -> KafkaAddress | DatabaseAddress | Path:
    if is_database(url):
        return database_address(url)
    if url.startswith("kafka://"):
        return kafka_address(url)
    if "://" in url or not url or "\0" in url:
        raise UsageError("That is no kind of source.", SOURCE_FORMS)
    try:
        return Path(url).expanduser()
    except RuntimeError:
        raise UsageError(
            "The folder begins with a ~ that names no user's home.", "Write ~/PATH, or a whole path."
        ) from None


SOURCE_FORMS = "Write postgresql://…, mysql://…, sqlite:///FILE, kafka://HOST:PORT/TOPIC_PREFIX, or a folder."
_ANY_DATABASE = {"tables", "skip_tables", "views", "mode", "poll_seconds"}
_KEYS = {
    "kafka": {"group", "snapshots", "schema_registry", "schema_registry_ca", "kafka", "catalog", "connect_url"},
    "postgres": _ANY_DATABASE | {"slot", "publication", "guard"},
    "mysql": _ANY_DATABASE,
    "sqlite": _ANY_DATABASE - {"mode"},
    "folder": {"ignore", "mode", "poll_seconds"},
}
Columns = Annotated[list[str], Field(min_length=1)]


class SourceConfig(Section):
    url: Annotated[str, _parsed_by(_source_address)] = Field(repr=False)
    redact: bool = False

    tables: list[str] | None = None
    skip_tables: list[str] = []
    views: list[str] = []
    mode: Literal["auto", "replication", "polling"] = "auto"
    poll_seconds: float | None = Field(default=None, ge=0.01, le=604_800)
    slot: str | None = Field(default=None, pattern=r"^[a-z0-9_]{1,63}$")
    publication: str | None = Field(default=None, min_length=1)
    guard: bool = True
    ignore: list[str] = []

    group: str | None = None
    snapshots: Literal["complete", "partial"] = "complete"
    schema_registry: HttpUrl | None = Field(default=None, repr=False)
    schema_registry_ca: str | None = None
    kafka: dict[str, str | int | bool] = Field(default={}, repr=False)
    catalog: Annotated[str, _parsed_by(database_address)] | None = Field(default=None, repr=False)
    connect_url: HttpUrl | None = Field(default=None, repr=False)

    @model_validator(mode="after")
    def _keys_fit_the_url(self) -> Self:
        if foreign := sorted(self.model_fields_set - _KEYS[self.kind] - {"url", "redact"}):
            raise ValueError(f"`{foreign[0]}` does not apply to a {self.kind} source")
        return self

    @property
    def kind(self) -> str:
        return self.database.engine if self.is_database else "kafka" if "://" in self.url else "folder"

    @property
    def is_database(self) -> bool:
        return is_database(self.url)

    @property
    def folder(self) -> Path:
        return Path(self.url).expanduser()

    @property
    def address(self) -> KafkaAddress:
        return kafka_address(self.url)

    @property
    def database(self) -> DatabaseAddress:
        """For a Kafka source, the one that `catalog` names."""
        return database_address(self.catalog or self.url)

    @property
    def default_name(self) -> str:
        if self.kind == "folder":
            return re.sub(r"[^\w-]+", "_", cleaned(Path(os.path.abspath(self.folder)).name)) or "root"  # noqa: PTH100
        return self.address.prefix if self.kind == "kafka" else self.database.source_name


class ConditionConfig(Section):
    column: str
    op: Op = "="
    value: Any = None

    @model_validator(mode="after")
    def _value_fits_op(self) -> Self:
        if self.op in ("is_null", "not_null"):
            return self
        if self.value is None:
            raise ValueError(f"op {self.op!r} needs a value")
        if isinstance(self.value, list) != (self.op in ("in", "not_in")):
            raise ValueError("'in' and 'not_in' take a list, and the other ops one value")
        return self


class ReferenceConfig(Section):
    columns: Columns
    table: str
    to: Columns | None = None

    @model_validator(mode="after")
    def _columns_pair_up(self) -> Self:
        if self.to is not None and len(self.to) != len(self.columns):
            raise ValueError("`columns` and `to` must be of one length")
        return self


class TableConfig(Section):
    columns: list[str] | None = None
    exclude: list[str] = []
    where: list[ConditionConfig] = []
    title: str | None = None
    text: list[str] | None = None
    template: str | None = None
    borrow: list[str] = []
    references: list[ReferenceConfig] = []
    key: list[str] | None = None
    watermark: str | None = None
    overlap: int | None = Field(default=None, ge=0, le=10**9)
    on_schema_change: Literal["evolve", "freeze"] | None = None

    @model_validator(mode="after")
    def _text_uses_stored_columns(self) -> Self:
        if self.text is not None and self.template is not None:
            raise ValueError("give `text` or `template`, not both")
        if self.borrow and self.template is not None:
            raise ValueError("with `template`, name a parent's column in it, as in {customer_id.name}, not in `borrow`")
        if plain := [path for path in self.borrow if "." not in path]:
            raise ValueError(f"`borrow` takes FOREIGN_KEY.COLUMN, such as customer_id.name, not {plain[0]!r}")
        if self.key and len(set(self.key)) < len(self.key):
            raise ValueError("`key` names a column twice")
        try:
            template_parts(self.template or "")
        except ValueError as error:
            raise ValueError(f"`template` is malformed: {error}") from None
        for setting, column in self.rule().named_columns():
            if setting in (*WORDING, "key", "references") and column in self.exclude:
                raise ValueError(f"`{setting}` names {column!r}, which `exclude` keeps out of the index")
        return self

    def rule(self) -> TableRule:
        return TableRule(
            columns=None if self.columns is None else tuple(self.columns),
            exclude=tuple(self.exclude),
            where=tuple(Condition(test.column, test.op, test.value) for test in self.where),
            title=self.title,
            text=None if self.text is None else tuple(self.text),
            template=self.template,
            borrow=tuple(self.borrow),
            references=tuple(DeclaredReference(tuple(r.columns), r.table, tuple(r.to or ())) for r in self.references),
            key=None if self.key is None else tuple(self.key),
            watermark=self.watermark,
            overlap=self.overlap,
            on_schema_change=self.on_schema_change,
        )


class EmbeddingConfig(Section):
    model: str | None = Field(default=None, min_length=1)
    endpoint: HttpUrl | None = Field(default=None, repr=False)
    api_key: str | None = Field(default=None, repr=False)
    query_prefix: str | None = None
    passage_prefix: str | None = None
    device: Device = "auto"
    batch_tokens: int | None = Field(default=None, ge=64)
    max_wait_ms: int = Field(default=50, ge=0, le=60_000)
    chunk_tokens: int = Field(default=128, ge=32, le=8192)

    @model_validator(mode="after")
    def _endpoint_has_a_model(self) -> Self:
        if self.endpoint and not self.model:
            raise ValueError("`endpoint` needs `model`, the name that the endpoint knows it by")
        return self


class FilesConfig(Section):
    max_megabytes: int = Field(default=2048, ge=1)
    parse_seconds: float = Field(default=60, gt=0, le=86_400)
    parse_megabytes: int = Field(default=4096, ge=100)


class Config(Section):
    index: str = ".wakeline"
    listen: Annotated[str, _parsed_by(listen_address)] = "127.0.0.1:8750"
    sources: dict[Annotated[str, AfterValidator(_source_name)], SourceConfig] = {}
    tables: dict[str, TableConfig] = {}
    files: FilesConfig = FilesConfig()
    history: HistoryConfig = HistoryConfig()
    cluster: ClusterConfig = ClusterConfig()
    storage: StorageConfig | None = None
    embedding: EmbeddingConfig = EmbeddingConfig()
    search: SearchConfig = SearchConfig()
    profiles: dict[str, ProfileConfig] = {}
    memory: MemoryConfig = MemoryConfig()
    llm: ChatConfig = ChatConfig()
    secrets: SecretsConfig = SecretsConfig()
    http: HttpConfig = HttpConfig()
    mcp: McpConfig = McpConfig()
    tokens: dict[str, TokenConfig] = {}

    _search_inherits_llm = model_validator(mode="before")(with_llm_inherited)

    @model_validator(mode="after")
    def _callers_can_be_told_apart(self) -> Self:
        names: dict[str, str] = {}
        for name, token in self.tokens.items():
            if (first := names.setdefault(token.secret.get_secret_value(), name)) != name:
                raise ValueError(f"tokens.{name}: it has the same secret as tokens.{first}; give each its own")
        if "*" in self.http.allowed_hosts and not self.tokens:
            raise ValueError(
                'http.allowed_hosts: "*" would let any web page read the index; add a token, or list names'
            )
        return self

    @model_validator(mode="after")
    def _keys_name_their_table(self) -> Self:
        for setting in ("key", "references", "borrow"):
            if EVERY_TABLE in self.tables and setting in self.tables[EVERY_TABLE].model_fields_set:
                raise ValueError(f'tables."*": `{setting}` needs a section that names its table')
        return self

    def rules(self) -> Rules:
        scanners = {name: self.secrets.scanner() if source.redact else None for name, source in self.sources.items()}
        return Rules({name: table.rule() for name, table in self.tables.items()}, scanners)

    def dictionary(self) -> tuple[str, ...]:
        """One for all sources, since a query is analysed once."""
        return tuple(sorted({word for profile in self.profiles.values() for word in profile.words}))

    def source_name(self, prefix: str) -> str:
        """What the source with this topic prefix is called."""
        topics = {name: source for name, source in self.sources.items() if source.kind == "kafka"}
        return next((name for name, source in topics.items() if source.default_name == prefix), prefix)

    def chosen_sources(self, arguments: list[str]) -> dict[str, SourceConfig]:
        """The sources named on the command line, by URL or by name; else all of the config's."""
        chosen: dict[str, SourceConfig] = {}
        for argument in arguments:
            name, source = (argument, self.sources[argument]) if argument in self.sources else self._at(argument)
            if name == PUSHED:
                cause = f"{PUSHED!r} stands for what is pushed, which only `run` and `sync` can be given."
                raise UsageError(cause, "A folder or database of that name needs another in the config.")
            if name in chosen:
                raise UsageError(f"Two sources are named {name!r}.", "Give each its own name in the config.")
            chosen[name] = source
        if not chosen and not self.sources:
            raise UsageError(
                "No source is given.",
                "Give one, such as a folder or postgresql://USER@HOST/DB, or add [sources.NAME] to wakeline.toml.",
            )
        return chosen or dict(self.sources)

    def _at(self, url: str) -> tuple[str, SourceConfig]:
        """A URL stands in for that of the config's source for the same database or topics, whatever its host."""
        _source_address(url)
        given = SourceConfig(url=url)
        alike = [
            name for name, s in self.sources.items() if (s.kind, s.default_name) == (given.kind, given.default_name)
        ]
        alike = [name for name in alike if self.sources[name].url == url] or alike
        if len(alike) > 1:
            raise UsageError(f"The URL fits several sources: {', '.join(alike)}.", "Give the source's name instead.")
        name = alike[0] if alike else given.default_name
        known = self.sources.get(name)
        return name, known.model_copy(update={"url": url}) if known and known.kind == given.kind else given
