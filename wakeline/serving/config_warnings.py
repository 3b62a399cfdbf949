"""Where the config and the index do not fit."""

from collections.abc import Collection, Iterator

from wakeline.config import Config
from wakeline.domain.names import choose_from, is_named
from wakeline.domain.rules import EVERY_TABLE, Rules
from wakeline.index import generations
from wakeline.index.folder import IndexFolder
from wakeline.index.frames import Frames
from wakeline.index.records.catalog import Catalog
from wakeline.index.text import recipe
from wakeline.index.text.view import Mark
from wakeline.index.vectors.model_choice import choose_model
from wakeline.serving.access import token_warnings


def config_warnings(catalog: Catalog, config: Config, expected: Collection[str] = ()) -> list[str]:
    """`expected` are sources that count as known, though the index may lack them yet."""
    return [*_of_tables(catalog, config.rules()), *_of_profiles(catalog, config, {*catalog.sources, *expected})]


def access_warnings(folder: IndexFolder, config: Config) -> list[str]:
    """Where a token's limits do not fit the index."""
    if not any(token.is_limited for token in config.tokens.values()):
        return []
    return list(token_warnings(config, Frames(folder, config.rules()).snapshot()))


def reindex_warnings(folder: IndexFolder, config: Config, mark: Mark) -> list[str]:
    if folder.locks.is_held("reindex"):
        return []
    changes = recipe.changes(mark, config)
    if config.embedding.model and choose_model(folder, config.embedding, None) != folder.manifest().model:
        changes.append("the model")
    warnings = [recipe.due(changes)] if changes else []
    if (unfinished := generations.following(folder, None).views).exists():
        warnings.append(f"A `wakeline reindex` did not end. Run it again to go on, or delete {unfinished}.")
    return warnings


def _of_tables(catalog: Catalog, rules: Rules) -> list[str]:
    collections = catalog.live_collections()
    warnings = catalog.graph(rules).warnings
    for name, rule in rules.sections.items():
        named = [collection for collection in collections if is_named(collection.name, name)]
        if name == EVERY_TABLE and collections:
            columns = {column for schema in catalog.schemas.values() for column in schema.by_name}
            warnings += [
                f"The config's `{setting}` for every table names {column!r}, which none has."
                for setting, column in rule.named_columns()
                if column not in columns
            ]
        elif collections and not named:
            known = ", ".join(collection.name for collection in collections[:20])
            warnings.append(f"The config's [tables] section {name!r} names no collection. The index has: {known}.")
        for collection in named:
            schema = catalog.schemas[str(collection.fingerprint)]
            warnings += [message for _, message in rule.unknown_columns(collection.name, schema)]
    return warnings


def _of_profiles(catalog: Catalog, config: Config, sources: set[str]) -> Iterator[str]:
    for source, profile in config.profiles.items() if sources else ():
        if source not in sources:
            yield f"The config's profile {source!r} names no source. {choose_from(source, sorted(sources))}"
        own = [collection.name for collection in catalog.live_collections() if collection.source == source]
        for name in profile.hints if own else ():
            if not any(is_named(collection, name) for collection in own):
                yield f"The config's `hints` for {source} name {name!r}, which it lacks. It has: {', '.join(own[:20])}."
