"""What the text view stores. A row is one section; a long document is several, each a run of its passages."""

from msgspec import Struct

from wakeline.text.passages import Place


class Passage(Struct, array_like=True, gc=False):
    """A chunk: the most that one vector stands for."""

    words: str
    place: Place
    terms: str
    text_hash: int
    """Of `text`. 0 when there is none, or it must have no vector."""
    names: list[str] = []
    """What it is cited as, such as an article's number."""

    @property
    def text(self) -> str:
        """What is embedded."""
        return embedded_text(self.words, self.place)


def embedded_text(words: str, place: Place) -> str:
    return f"{place.context}\n{words}" if place.context else words


class Section(Struct, array_like=True, gc=False):
    id: str
    collection: str
    source: str
    key: str
    title: str
    label: str
    """The table's name and the key, or a file's path."""
    number: int
    """That of its first passage within the record."""
    passages: list[Passage]
    title_terms: str
    label_terms: str
    is_document: bool
    is_prose: bool
    """A document, or a row of a title and a text that is too short to be cut as one."""
    outdated: str | None
    dated: int
    """The row's own date, else when its text last changed, in microseconds. 0 if a snapshot found it so."""
    names: list[str]
    """What other records' text calls it: its title and its identifiers."""
    keys: list[str]
    """What other records' foreign keys hold to refer to it."""
    references: list[tuple[str, str]]
    """Its foreign keys, each as its columns' names and one of the parent's `keys`."""
    only_joins: bool = False
    """It is a row of a link table."""
    onward: tuple[str, str] = ("", "")
    """The words and terms of the passage after its last, as a literal may run on into that."""
    serial: int = 0
    """Rises with every section written. 0 when there is no text to embed."""

    @property
    def address(self) -> tuple[str, int]:
        return self.id, self.number

    @property
    def is_partial(self) -> bool:
        """It has words and goes without vectors, as the index's are of a text that its reader may not see all of."""
        return bool(self.passages[0].words and not self.passages[0].text_hash)


class Tally(Struct, array_like=True, gc=False):
    """Sums over live records. Tantivy's own include deleted ones, which would make scores depend on history."""

    sections: int = 0
    of_documents: int = 0
    passages: int = 0
    terms: int = 0
    title_terms: int = 0

    def count(self, size: int, sign: int = 1) -> None:
        self.sections += sign
        self.of_documents += sign * (size & 1)
        self.title_terms += sign * (size >> 1 & 0xFFFF)
        self.passages += sign * (size >> 17 & 0xFFFF)
        self.terms += sign * (size >> 33)


def size_of(section: Section) -> int:
    """What it adds to a `Tally`, in one number, so that removing it need not read it. No part comes near its room."""
    terms = sum([length(passage.terms) for passage in section.passages])
    return terms << 33 | len(section.passages) << 17 | length(section.title_terms) << 1 | section.is_document


def length(terms: str) -> int:
    return terms.count(" ") + 1 if terms else 0


def shelf(source: str, is_document: bool) -> str:
    """Records that compete fairly for a place among the candidates."""
    return f"{source}/{'documents' if is_document else 'rows'}"
