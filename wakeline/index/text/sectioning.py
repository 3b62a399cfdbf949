"""A record's text as the sections that the text view stores."""

from collections.abc import Callable, Sequence
from itertools import chain, pairwise

from msgspec import Struct

from wakeline.domain.entry import Entry
from wakeline.domain.names import short_hash
from wakeline.index.text import naming
from wakeline.index.text.sections import Passage, Section, embedded_text
from wakeline.text.chunking import estimate_tokens
from wakeline.text.passages import Place
from wakeline.text.rendering import RowText
from wakeline.text.terms import IDENTIFIER

_SECTION_TOKENS = 1600
"""About two pages: enough to hold all of a question's words, and little enough that they are about one thing."""


class Worded(Struct, gc=False):
    """A record as it reads, before analysis."""

    entry: Entry
    text: RowText
    keys: list[str]
    references: list[tuple[str, str]]
    only_joins: bool
    dated: int
    digest: int
    is_partial: bool = False
    """Its text may lack what a token cannot see, and so goes without vectors."""


def sectioned(records: Sequence[Worded], analyse: Callable[[list[str]], list[str]]) -> list[list[Section]]:
    """All of their texts are analysed in one call."""
    if not records:
        return []
    terms = dict.fromkeys(chain.from_iterable([_texts(record.text) for record in records]), "")
    terms.update(zip(texts := list(terms), analyse(texts), strict=True))
    return [_sections(record, terms) for record in records]


def _texts(text: RowText) -> list[str]:
    texts = [text.title, _label(text), text.codes, naming.without_qualifier(text.title)]
    for words, place in text.passages:
        texts.append(words)
        if text.is_document:
            texts += (*place.headings, *naming.articles(words))
    return texts


def _label(text: RowText) -> str:
    """In lower case, which keeps `InvoiceLine` one word: its rows are no invoices."""
    return text.label if text.is_document else text.label.lower()


def _sections(record: Worded, terms: dict[str, str]) -> list[Section]:
    entry, text = record.entry, record.text
    passages = [_passage(words, place, terms, text.is_document) for words, place in text.passages]
    for passage in passages if record.is_partial else ():
        passage.text_hash = 0
    title = "" if text.title == text.label and not text.is_document else terms[text.title]
    label, bare = terms[_label(text)], terms[naming.without_qualifier(text.title)]
    names = naming.name_of(title) + naming.codes_in(f"{title} {label} {terms[text.codes]}")
    if title and bare != title:
        names += naming.name_of(bare)
    whole = entry.id, entry.collection or "", entry.source, entry.key or "{}", text.title, text.label
    common = title, label, text.is_document, text.is_prose, text.outdated, record.dated
    sections = [
        Section(*whole, start, passages[start:end] or [Passage("", Place(), "", 0)], *common, [], [], [])
        for start, end in pairwise(_cuts(passages))
    ]
    first = sections[0]
    first.names, first.keys, first.references = list(dict.fromkeys(names)), record.keys, record.references
    first.only_joins = record.only_joins
    for section, following in pairwise(sections):
        section.onward = following.passages[0].words, following.passages[0].terms
    return sections


def _passage(words: str, place: Place, terms: dict[str, str], is_document: bool) -> Passage:
    passage = Passage(words, place, terms[words], short_hash(embedded_text(words, place)))
    if is_document:
        for article in map(terms.__getitem__, naming.articles(words)):
            passage.names += [term for term in article.split() if term[0] == IDENTIFIER] or naming.name_of(article)
        above = [terms[heading] for heading in place.headings if heading not in words]
        passage.terms = " ".join(filter(None, [*above, passage.terms]))
    return passage


def _cuts(passages: list[Passage]) -> list[int]:
    """Even lengths, but a section that is half full ends where the heading changes."""
    if len(passages) < 2:
        return [0, 1]
    sizes = [estimate_tokens(passage.words) for passage in passages]
    total = sum(sizes)
    if total <= _SECTION_TOKENS:
        return [0, len(passages)]
    aim, cuts, held = total / -(-total // _SECTION_TOKENS), [0], sizes[0]
    for at in range(1, len(passages)):
        if held >= (aim if passages[at].place.headings == passages[at - 1].place.headings else aim / 2):
            cuts.append(at)
            held = 0
        held += sizes[at]
    return [*cuts, len(passages)]
