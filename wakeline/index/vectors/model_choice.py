"""Which model an index uses: the command line's, else the config's, else the one that it remembers."""

from pathlib import Path

from wakeline.config.addresses import without_credentials
from wakeline.config.sections import EmbeddingConfig
from wakeline.domain.model import DEFAULT_MODEL, ModelSpec
from wakeline.index.folder import IndexFolder, ModelChoice


def choose_model(folder: IndexFolder, config: EmbeddingConfig, argument: str | None) -> ModelChoice | None:
    """None when vectors are off."""
    remembered = folder.manifest().model if folder.exists() else ModelChoice(DEFAULT_MODEL)
    name = argument or config.model or (remembered.name if remembered else "none")
    if name.lower() == "none":
        return None
    if not config.endpoint and Path(name).is_dir():
        name = str(Path(name).resolve())
    # A config that names a model says all there is to say about it.
    known = remembered if remembered and remembered.name == name and not config.model else ModelChoice(name)
    return ModelChoice(
        name,
        without_credentials(config.endpoint) if config.endpoint else known.endpoint,
        known.query_prefix if config.query_prefix is None else config.query_prefix,
        known.passage_prefix if config.passage_prefix is None else config.passage_prefix,
    )


def model_spec(choice: ModelChoice, config: EmbeddingConfig) -> ModelSpec:
    """The choice, with the keys and the tuning that the index does not remember."""
    return ModelSpec(
        name=choice.name,
        endpoint=choice.endpoint and (config.endpoint or choice.endpoint),
        api_key=config.api_key,
        query_prefix=choice.query_prefix,
        passage_prefix=choice.passage_prefix,
        device=config.device,
        batch_tokens=config.batch_tokens,
    )
