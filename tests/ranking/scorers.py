"""Scripted scorers in place of the reranking models."""

from wakeline.domain.errors import Unavailable
from wakeline.ranking.assistants import judge


def install_scorers(monkeypatch, **scorers):
    """Each is loaded by its name, and any other name fails as a missing model does."""

    def load(name, device):
        if name not in scorers:
            raise Unavailable("No such model.", "Check its name.")
        return scorers[name]

    monkeypatch.setattr(judge, "load_scorer", load)
    return scorers
