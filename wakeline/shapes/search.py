"""The search tool's arguments and reply."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator

from wakeline.shapes.common import Id, Limit, Name, Reply, StateRequest
from wakeline.shapes.sparse import sparse
from wakeline.shapes.where import Where

LinkKind = Literal["foreign_key", "mention", "phrase", "feedback", "used_together"]
QueryText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]
Spans = list[tuple[int, int]]
_MOST_FOLLOWED = 50
_SPANS = "With `highlight`: where `{}` has the query's words, as sorted [start, end] offsets in code points."


class SearchRequest(StateRequest):
    query: QueryText | None = Field(
        default=None,
        description="Plain text in Korean or English. Words in double quotes, and identifiers, match as written.",
    )
    queries: list[QueryText] | None = Field(
        default=None, min_length=1, max_length=8, description="Several, in place of `query`. Their hits take turns."
    )
    match: Literal["words", "substring"] = Field(
        default="words", description="`substring` finds just the records whose text holds the query, whatever its case."
    )
    collections: list[Name] | None = Field(default=None, max_length=1000, description="By default, all.")
    where: Where = Field(default=[])
    exclude: list[Id] = Field(default=[], max_length=1000, description="Ids to leave out, such as those already seen.")
    follow: bool = Field(default=False, description="Also give each result's most relevant linked records.")
    passages: int | None = Field(default=None, ge=1, le=20, description="The most to give of each document.")
    highlight: bool = Field(default=False, description="Also say where titles and snippets have the query's words.")
    limit: Limit = 10

    @model_validator(mode="after")
    def _asks_one_way(self) -> Self:
        if (self.query is None) == (self.queries is None):
            raise ValueError("give one of `query` and `queries`")
        if self.follow and self.limit > _MOST_FOLLOWED:
            raise ValueError(f"with `follow`, `limit` is at most {_MOST_FOLLOWED}")
        return self

    @property
    def texts(self) -> list[str]:
        return self.queries or [str(self.query)]


class LinkFollowed(BaseModel):
    kind: LinkKind
    origin: str = Field(description="The id of the better hit that it leads from.")
    via: str = Field(description="The foreign key, link table, name or phrase.")


class Why(BaseModel):
    text: float | None = sparse("BM25.")
    vector: float | None = sparse("The cosine of the nearest passage.")
    vector_pending: bool
    links: float | None = sparse("The part of `score` that links added.")
    link: LinkFollowed | None = sparse("The one that added most.")
    recency: float | None = sparse("From 1 for now towards 0, if `recency_weight` is set.")
    votes: float | None = sparse("What votes multiplied `score` by: from 0.95 to 1.05.")
    reranker: float | None = sparse("From 0 to 1, if a cross-encoder read it.")
    literal: bool = Field(description="It holds a quoted phrase, the identifier or the substring as written.")


class Excerpt(BaseModel):
    snippet: str
    highlights: Spans | None = sparse(_SPANS.format("snippet"))
    headings: list[str] = Field(description="Those above the passage, outermost first.")
    page: int | None = sparse()
    slide: int | None = sparse()


class LinkedRecord(BaseModel):
    id: str
    title: str
    via: str = Field(description="The foreign key, link table or mention.")
    snippet: str = Field(description="Its best passage.")
    headings: list[str] | None = sparse()
    page: int | None = sparse()
    slide: int | None = sparse()


class SearchResult(BaseModel):
    id: str
    collection: str
    key: dict[str, Any]
    title: str
    title_highlights: Spans | None = sparse(_SPANS.format("title"))
    snippet: str = Field(description="Its best passage.")
    highlights: Spans | None = sparse(_SPANS.format("snippet"))
    headings: list[str] = Field(description="Those above the passage, outermost first.")
    page: int | None = sparse()
    slide: int | None = sparse()
    more: list[Excerpt] = Field(description="A document's next best passages.")
    outdated: str | None = sparse("Why this is not the newest version, if it is not.")
    score: float = Field(description="As a share of the best hit's.")
    why: Why
    found_by: list[int] | None = sparse(
        "Which of `queries` found it, from 0. The rest is by the one that ranks it best."
    )
    linked: list[LinkedRecord] | None = sparse("With `follow`.")
    more_linked: int | None = sparse("How many more are linked. `related` lists them.")


class SearchReply(Reply[SearchResult]):
    omitted_is_exact: bool = Field(description="If not, more records match than were ranked for this page.")
