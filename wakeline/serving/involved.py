"""Which sources a request's answer may depend on, among those that its caller may know of."""

from collections.abc import Collection, Iterable, Iterator

from wakeline.domain import entry
from wakeline.domain.links import Graph
from wakeline.domain.memory import bank_collection
from wakeline.domain.names import is_named, split_id
from wakeline.domain.pushes import PUSHED
from wakeline.index.records.catalog import Catalog
from wakeline.serving.access import Grant
from wakeline.serving.readers import Readers
from wakeline.shapes.common import Request
from wakeline.shapes.related import RelatedRequest


class Involved:
    def __init__(self, request: Request, grant: Grant, readers: Readers, followed: Iterable[str]) -> None:
        self._grant, self._frames, self._names = grant, readers.frames, list(_names(request))
        present = readers.frames.snapshot()
        seen = grant.narrow(present, present)
        source_of = {collection.name: collection.source for collection in seen.catalog.live_collections()}
        # The write that is waited for may be the one that makes a source's first collection.
        promised = (source for source in {*followed, PUSHED} if self._may_come_to_see(source, present.catalog))
        self.visible = sorted({*source_of.values(), *promised})
        named = [[known for known in source_of if is_named(known, name)] for name in self._names]
        collections = [collection for each in named for collection in each]
        if named and all(named) and not _follows_mentions(request, collections, seen.graph):
            sources = {source_of[collection] for collection in collections}
        else:
            sources = {*self.visible} & {vars(request).get("source")} or {*self.visible}
        joined = {frozenset((source_of[key.child], source_of[key.parent])) for key in seen.graph.keys}
        while further := {source for pair in joined if pair & sources for source in pair - sources}:
            sources |= further
        self.sources = sorted(sources)
        """Those of the collections that it names, and of what they link to. All, if a name is not known yet."""

    def held(self, sources: Collection[str]) -> list[entry.Collection]:
        """The collections that it names and that are no longer followed, though their source is."""
        present = self._frames.snapshot()
        live = self._grant.narrow(present, present).catalog.live_collections()
        return [c for c in live if c.held and c.source in sources and any(is_named(c.name, n) for n in self._names)]

    def _may_come_to_see(self, source: str, whole: Catalog) -> bool:
        token = self._grant.token
        if token is None or not token.is_limited or (source == PUSHED and self._grant.has("write")):
            return True
        if token.collections is None:
            return all(collection.source != source for collection in whole.live_collections())
        return any(pattern.startswith(f"{source}.") for pattern in token.collections)


def _follows_mentions(request: Request, collections: list[str], graph: Graph) -> bool:
    """They may lead to any source."""
    if not isinstance(request, RelatedRequest) or request.collections or request.mentions is False:
        return False
    return request.mentions or not all(graph.parents(name) or graph.children(name) for name in collections)


def _names(request: Request) -> Iterator[str]:
    arguments = vars(request)
    if bank := arguments.get("bank"):
        yield bank_collection(bank)
    for field in ("collection", "collections", "from_collection", "id", "ids"):
        given = arguments.get(field) or []
        for text in [given] if isinstance(given, str) else given:
            yield split_id(text)[0] if field in ("id", "ids") else text
