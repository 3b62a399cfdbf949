"""Finding a record by its name, in steps: exactly, by an ending, by a part."""

from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from wakeline.domain.values import from_json
from wakeline.index.text import naming
from wakeline.index.text.finder import Finder, Scope
from wakeline.index.text.sections import Section
from wakeline.serving.call import Call
from wakeline.shapes.get import Candidate
from wakeline.text.terms import folded

_READ = 200
_CANDIDATES = 10
_QUALIFIES = "/.:>"


def named(call: Call, name: str, collection: str | None) -> tuple[list[str], list[Candidate]]:
    """The one id that it names, or else the candidates."""
    scope, sought = Scope([collection] if collection else call.searched_beside()), _plain(name)
    if not sought:
        call.hints.append("The name is blank.")
        return [], []
    holding = call.ranker.rank(call.view, name, scope, _READ + 1, substring=True)
    sections = _distinct([*(hit.best.section for hit in holding.hits), *_titled(call, name, scope)])
    is_all = holding.is_all
    steps: list[Callable[[str], bool]] = [
        lambda known: known == sought,
        lambda known: known.endswith(sought) and known.removesuffix(sought).rstrip()[-1:] in _QUALIFIES,
        lambda known: sought in known,
    ]
    for step, fits in enumerate(steps):
        if matches := [section for section in sections if any(map(fits, _names(section)))]:
            # Among more than were read, another may fit as well.
            if len(matches) == 1 and (step == 0 or is_all):
                call.hints += [f"{name!r} was taken as {matches[0].title!r}."] if step else []
                return [matches[0].id], []
            return [], _offered(call, _ambiguity(name, len(matches), is_all), matches)
    if sections := sections or [hit.best.section for hit in call.ranker.rank(call.view, name, scope, _CANDIDATES).hits]:
        return [], _offered(call, f"No record is named {name!r}. The candidates are what search finds.", sections)
    call.hints.append(f"No record is named {name!r}. To see what there is: {call.next_call('describe')}")
    return [], []


def _titled(call: Call, name: str, scope: Scope) -> list[Section]:
    """However many other records mention the name."""
    (terms,) = call.readers.models.analyser.analyse([name], call.view.mark.dictionary)
    return [section for term in naming.name_of(terms) for section in Finder(call.view, scope).named(term, _READ)]


def _names(section: Section) -> list[str]:
    names = [section.title, naming.without_qualifier(section.title)]
    for part in from_json(section.key).values():
        if isinstance(part, str):
            names += [part, part.removesuffix(PurePosixPath(part).suffix)] if section.is_document else [part]
    return list(map(_plain, names))


def _plain(name: str) -> str:
    return " ".join(folded(name).split())


def _distinct(sections: Iterable[Section]) -> list[Section]:
    return list({section.id: section for section in sections}.values())


def _ambiguity(name: str, count: int, is_all: bool) -> str:
    shown = f", of which {_CANDIDATES} are given" if count > _CANDIDATES else ""
    return f"{name!r} fits {'' if is_all else 'at least '}{count} record{'s' * (count > 1)}{shown}."


def _offered(call: Call, cause: str, sections: list[Section]) -> list[Candidate]:
    call.hints.append(f"{cause} For the first: {call.next_call(name=None, collection=None, id=sections[0].id)}")
    return [Candidate(id=section.id, title=section.title) for section in sections[:_CANDIDATES]]
