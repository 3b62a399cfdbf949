"""From conversation text alone. All that this module is given is a `Seen`, which holds nothing of the answer key."""

from dataclasses import dataclass

import wakeline
from bench.memory.home import await_vectors
from wakeline.domain.memory import Author
from wakeline.shapes.memory import NewMemory


@dataclass(frozen=True)
class Turn:
    session: int
    index: int
    at: str
    said_by: Author
    text: str


@dataclass(frozen=True)
class Seen:
    """The turns dated before the probe, and its prompt."""

    turns: tuple[Turn, ...]
    prompt: str

    def of_the_user(self) -> "Seen":
        return Seen(tuple(turn for turn in self.turns if turn.said_by == "user"), self.prompt)


def repeat_everything(seen: Seen) -> list[str]:
    return [turn.text for turn in seen.turns]


def recalled(client: wakeline.Client, bank: str, seen: Seen) -> list[str]:
    """Each turn is a memory and the prompt is the query, with the defaults for all else. Nothing is an abstention."""
    memories = [
        NewMemory(text=t.text, said_by=t.said_by, said_at=t.at, conversation=str(t.session), message=str(t.index))
        for t in seen.turns
    ]
    if memories:
        client.remember_many(bank=bank, memories=memories)
        await_vectors(client, bank)
    return [result.text for result in client.recall(bank=bank, query=seen.prompt).results]
