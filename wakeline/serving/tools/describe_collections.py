"""One collection as the describe tool shows it. Nothing is read for a detail that is left out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from wakeline.domain.columns import rank
from wakeline.domain.document import is_documents
from wakeline.domain.errors import Unavailable
from wakeline.domain.names import parent_name
from wakeline.domain.usage import is_set_apart
from wakeline.index.text.finder import Finder, Scope
from wakeline.index.text.view import TextSnapshot
from wakeline.ranking.phrases import frequent_phrases
from wakeline.serving.call import Call
from wakeline.shapes.describe import Described

if TYPE_CHECKING:
    from wakeline.index.frames.sampling import Sample

_SECTIONS_READ = 100
_MOST_PHRASES, _COMMONEST = 20, 5
_LONGEST_DESCRIPTION = 300


class Describer:
    def __init__(self, call: Call, *, in_detail: bool) -> None:
        self._call, self._snapshot, self._graph = call, call.snapshot, call.snapshot.graph
        self._few, self._many = (3, 25) if in_detail else (2, 5)
        self._endings = Counter(map(_ending, self._graph.schemas))
        self._known: dict[tuple[str, str], Any] = {}

    def short(self, collection: str) -> str:
        """A name that any tool takes."""
        is_own = self._endings[ending := _ending(collection)] == 1 and not is_set_apart(collection)
        return ending if is_own else collection

    def described(self, name: str, without: Collection[str], width: int | None) -> Described:
        parts = {detail: self._detail(name, detail) for detail in self.details(name) if detail not in without}
        if types := parts.pop("types", None):
            parts["columns"] = types
        if width and len(columns := parts.get("columns", ())) > width:
            first = dict(islice(columns.items(), width)) if isinstance(columns, dict) else columns[:width]
            parts |= {"columns": first, "more_columns": len(columns) - width}
        if "samples" in parts:
            sample = self.sample(name)
            parts |= {"ranges": sample.ranges, "sampled": sample.size < self._snapshot.count(name) and sample.size}
        held = self._snapshot.catalog.collections[name]
        if warning := held.held or held.outdated:  # The reason may name a column or a file.
            parts["warning"] = "It no longer follows its source." if self._call.grant.is_limited else warning
        shown = {detail: value for detail, value in parts.items() if value}
        return Described.model_construct(collection=name, count=self._snapshot.count(name), **shown)

    def details(self, name: str) -> list[str]:
        """Those that it has, as far as its schema tells."""
        from wakeline.index.frames.sampling import secrets

        schema, stored = self._graph.schemas[name], self._snapshot.stored(name)
        is_prose = any(column.type == "text" and rank(column)[0] == 1 for column in stored.values())
        has: dict[str, object] = {
            **dict.fromkeys(("source", "columns", "types"), True),
            "key": schema.key,
            "description": self._snapshot.catalog.collections[name].description,
            "samples": self._snapshot.count(name),
            "references": self._graph.parents(name),
            "referenced_by": self._graph.children(name),
            "links": self._graph.sides(name),
            "categories": is_documents(schema) and "category" in stored,
            # A row's text may hold any of its columns.
            "phrases": is_prose and self._snapshot.count(name) and not secrets(self._snapshot, name),
        }
        return [detail for detail, is_there in has.items() if is_there]

    def sample(self, name: str) -> "Sample":
        from wakeline.index.frames.sampling import sample, sample_version

        version = sample_version(self._snapshot, name)
        found: Sample = self._call.readers.summaries.make(version, lambda: sample(self._snapshot, name))
        return found

    def _detail(self, name: str, detail: str) -> Any:
        if (name, detail) not in self._known:
            self._known[name, detail] = self._found(name, detail)
        return self._known[name, detail]

    def _found(self, name: str, detail: str) -> Any:
        graph, collection = self._graph, self._snapshot.catalog.collections[name]
        finders: dict[str, Callable[[], Any]] = {
            "source": lambda: collection.source,
            "key": lambda: list(graph.schemas[name].key),
            "description": lambda: _shortened(collection.description or ""),
            "columns": lambda: list(self._snapshot.stored(name)),
            "types": lambda: {column.name: column.type for column in self._snapshot.stored(name).values()},
            "samples": lambda: self._samples(name),
            "references": lambda: self._references(name),
            "referenced_by": lambda: [f"{self.short(k.child)}.{k.label}" for k in graph.children(name)],
            "links": lambda: [self.short(key.parent) for key in graph.sides(name) or ()],
            "categories": lambda: self._categories(name),
            "phrases": lambda: self._phrases(name)[: self._many + self._few],
        }
        return finders[detail]()

    def _samples(self, name: str) -> dict[str, list[Any]]:
        sample = self.sample(name)
        # A small table is itself a list of categories.
        listed = sample.values if sample.size <= self._many else sample.categories
        most = {column: self._many if len(sample.values[column]) <= self._many else _COMMONEST for column in listed}
        return {column: own[: most.get(column, self._few)] for column, own in sample.values.items()}

    def _references(self, name: str) -> dict[str, str]:
        """With the columns that they refer to, where those are not the key."""
        parents = defaultdict(list)
        for key in self._graph.parents(name):
            is_to_key = key.parent_columns == self._graph.schemas[key.parent].key
            columns = "" if is_to_key else f"({', '.join(key.parent_columns)})"
            parents[key.label].append(self.short(key.parent) + columns)
        return {columns: ", ".join(own) for columns, own in parents.items()}

    def _categories(self, name: str) -> dict[str, int]:
        from wakeline.index.frames.sampling import categories

        found, most = categories(self._snapshot, name), 2 * self._many
        if found[most:]:
            every = self._call.next_call("aggregate", collection=self.short(name), group_by=["category"])
            self._call.hints.append(f"{name} has {len(found)} categories: {every}")
        return dict(found[:most])

    def _phrases(self, name: str) -> list[str]:
        sections = Finder(self._view, Scope([name])).sample(_SECTIONS_READ) if self._view else []
        version = "phrases", hash(tuple((s.id, p.text_hash, p.terms) for s in sections for p in s.passages))
        found: list[str] = self._call.readers.summaries.make(version, lambda: frequent_phrases(sections, _MOST_PHRASES))
        return found

    @cached_property
    def _view(self) -> TextSnapshot | None:
        try:
            return self._call.view
        except Unavailable as error:
            self._call.hints.append(f"There are no phrases yet. {error}")
            return None


def _ending(collection: str) -> str:
    return collection.removeprefix(f"{parent_name(collection)}.")


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_DESCRIPTION else text[: _LONGEST_DESCRIPTION - 1] + "…"
