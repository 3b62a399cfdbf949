"""What in the config a text view was made with, so that a change to it can be named."""

from wakeline.config import Config
from wakeline.domain.names import short_hash
from wakeline.domain.values import to_sorted_json
from wakeline.index.text.view import Mark
from wakeline.text import analysis, rendering

OWN = "wakeline's own way of reading text"


def ingredients(config: Config) -> dict[str, int]:
    """A fingerprint of each setting that decides records' text and terms, by its name for people."""
    settings: dict[str, object] = {
        OWN: [analysis.VERSION, rendering.VERSION],
        "the profiles' `words`": config.dictionary(),
        "`chunk_tokens`": config.embedding.chunk_tokens,
        "whether `recency_weight` is set": config.search.recency_weight > 0,
    }
    for name, rule in config.rules().sections.items():
        if rule.wording != type(rule)().wording:
            settings[f"the text of [tables.{name}]"] = rule.wording
    return {name: short_hash(to_sorted_json(value)) for name, value in settings.items()}


def changes(mark: Mark, config: Config) -> list[str]:
    then, now = mark.ingredients, ingredients(config)
    return [name for name in {**now, **then} if then.get(name) != now.get(name)] if then else []


def due(changed: list[str]) -> str:
    return (
        f"{_changed(changed)} Run `wakeline reindex` to apply that with no pause. "
        "Otherwise the next `sync` or `run` applies it in place, and new changes wait meanwhile."
    )


def in_place(changed: list[str]) -> str:
    return (
        f"{_changed(changed)} Every record is now read again, and new changes wait meanwhile. "
        "Next time, `wakeline reindex` can do this beside the running process."
    )


def other_model(old: str, new: str) -> str:
    return (
        f"The model changes from {old} to {new}, so search is by text alone until a record is embedded again. "
        "Next time, `wakeline reindex --model NAME` can embed beside the old model and then switch."
    )


def _changed(changed: list[str]) -> str:
    return f"Since the index was made, this has changed: {', '.join(changed)}."
