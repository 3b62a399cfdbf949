"""What a push may hold, and putting it in the inbox. None gets there but through the secret scanner."""

import mimetypes
import re
import shutil
from collections.abc import Sequence
from typing import Annotated, Any, BinaryIO, TypeVar

import msgspec
from msgspec import Meta, Struct

from wakeline.config.secrets import SecretsConfig
from wakeline.domain.characters import cleaned
from wakeline.domain.document import GivenChunk, document, joined
from wakeline.domain.errors import Undecodable, UsageError
from wakeline.domain.formats import SHEETS, format_of
from wakeline.domain.memory import BANKS, MEMORY
from wakeline.domain.names import collection_name, record_id
from wakeline.domain.pushes import PUSHED, FileReader, Push
from wakeline.domain.usage import USAGE
from wakeline.domain.values import DEEPEST, Values, exact_number, shallow, to_json
from wakeline.index.activity import is_followed
from wakeline.index.bucket.joining import require_writable
from wakeline.index.folder import IndexFolder
from wakeline.index.inbox import Inbox
from wakeline.serving.access import Grant
from wakeline.serving.screening import Screening
from wakeline.serving.table_screening import rewrite, screen_tables
from wakeline.shapes.pushes import PushReply

T = TypeVar("T")
_NAME = re.compile(r"[\w-]{1,100}")
_NOT_IN_A_PATH = re.compile("[\x00-\x1f\x7f-\x9f\ufffd]")
_NAMING = "Only what is pushed can be written. Use up to 100 letters, digits, '_' and '-'."
_LONGEST_PATH = 1000
_MEDIA_TYPES = {
    "text/markdown": "md",
    "application/x-ndjson": "jsonl",
    "application/x-hwp": "hwp",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": "pptx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
}
_DOCUMENT_FORM = (
    'Send {"text": "…"} or {"chunks": [{"text": "…", "headings": ["…"], "page": 1}]}, with any title and category.'
)
_ROWS_FORM = (
    'Send {"rows": [{"id": 1, "name": "…"}]}, with "key": ["…"] if the key is not `id` or `_id`. '
    "A file needs a path after the collection's name."
)


class _Document(Struct, forbid_unknown_fields=True):
    text: str | None = None
    chunks: list[GivenChunk] | None = None
    title: str = ""
    category: str = ""


class _Rows(Struct, forbid_unknown_fields=True):
    rows: Annotated[list[dict[str, Any]], Meta(min_length=1)]
    key: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None


class Pushing:
    def __init__(self, folder: IndexFolder, secrets: SecretsConfig, reader: FileReader | None = None) -> None:
        self._folder, self._inbox = folder, Inbox(folder)
        self._secrets, self._scanner, self._reader = secrets, secrets.scanner(), reader

    @property
    def inbox(self) -> Inbox:
        require_writable(self._folder)
        return self._inbox

    def screening(self, collection: str = "", path: str = "") -> Screening:
        """For one write."""
        screening = Screening(self._secrets, self._scanner)
        screening.name(collection, "the collection's name")
        screening.name(path, "the path")
        return screening

    def file(self, collection: str, path: str, format: str, body: BinaryIO) -> PushReply:
        """Of a document, only the text that was scanned is kept, and not the file."""
        if not body.tell():
            raise UsageError("The body is empty.", "Send the file's bytes, as with curl -T FILE.")
        screening, push = self.screening(collection, path), Push("file", collection, path, format)
        try:
            if screening.is_on and (values := self._screen_file(screening, push, body)):
                return self._add_json(Push("document", collection, path), values, screening.hints)
        except Undecodable as error:
            refusal = {"reason": error.code, "message": screening.value(error.cause, "the file")}
            hint = f"It cannot be read, and will be listed in the rejects. {refusal['message']}"
            return self._add_json(Push("unreadable", collection, path, format), refusal, [hint])
        if screening.found:
            self._redact_tables(screening, push, body)
        with self.inbox.new_body() as kept:
            body.seek(0)
            shutil.copyfileobj(body, kept)
            return self._add(push, kept, screening.hints)

    def document(self, collection: str, path: str, body: bytes) -> PushReply:
        given = _decoded(body, _Document, _DOCUMENT_FORM)
        if (given.text is None) == (given.chunks is None):
            raise UsageError("A document has `text` or `chunks`, and not both.", _DOCUMENT_FORM)
        if not all(
            cleaned(text).strip() for text in [chunk.text for chunk in given.chunks or ()] or [given.text or ""]
        ):
            raise UsageError("The text, or a chunk's, is empty.", "To take a document out, use DELETE or `remove`.")
        chunks = [GivenChunk(cleaned(c.text), list(map(cleaned, c.headings)), c.page) for c in given.chunks or ()]
        text, outline = joined(chunks) if chunks else (cleaned(given.text or ""), [])
        known = {"title": cleaned(given.title), "category": cleaned(given.category)}
        screening = self.screening(collection, path)
        values = screening.document(document(path, "chunks" if chunks else "text", text, outline, **known))
        return self._add_json(Push("document", collection, path), values, screening.hints)

    def rows(self, collection: str, body: bytes) -> PushReply:
        given = _decoded(body, _Rows, _ROWS_FORM)
        key = given.key or self.inbox.key_of(collection) or (("_id",) if "_id" in given.rows[0] else ("id",))
        screening = self.screening(collection)
        screening.name(key, "`key`")
        numbers: dict[str, int] = {}
        for number, row in enumerate(given.rows, 1):
            if lacking := [name for name in key if type(row.get(name)) not in (str, int) or row[name] == ""]:
                raise UsageError(f"Row {number} has no text or whole number in {lacking[0]!r}.", _ROWS_FORM)
            if (first := numbers.setdefault(record_id("", {name: row[name] for name in key}), number)) != number:
                raise UsageError(f"Rows {first} and {number} have the same key.", "Send each row once.")
        rows = [screening.row(row, key, f"row {number}") for number, row in enumerate(given.rows, 1)]
        return self._add_json(Push("rows", collection, key=tuple(dict.fromkeys(key))), rows, screening.hints)

    def memories(self, bank: str, rows: list[Values]) -> PushReply:
        """Versions of one name are applied in their order. Their `Draft` has screened them."""
        return self._add_json(Push("rows", f"{BANKS}.{bank}", key=MEMORY.key), rows)

    def delete(self, collection: str, path: str | None) -> PushReply:
        if path and len(key := self.inbox.key_of(collection) or ()) > 1 and path.count(",") != len(key) - 1:
            raise UsageError(f"The key of {collection!r} is ({', '.join(key)}).", "Join its values with commas.")
        return self._add(Push("delete", collection, path) if path else Push("drop", collection))

    def _screen_file(self, screening: Screening, push: Push, body: BinaryIO) -> Values | None:
        """Gives a document's values. Of tables, `screening` only notes what is to be redacted."""
        if self._reader is None:
            remedy = "Push it to `wakeline run` or `wakeline serve`."
            raise UsageError("This server cannot scan a file for secrets.", remedy, code="unsupported")
        with self._reader.read(body, push.path, push.format) as content:
            if isinstance(content, dict):
                return screening.document(content)
            screen_tables(screening, content, body, push.format)
            return None

    def _redact_tables(self, screening: Screening, push: Push, body: BinaryIO) -> None:
        rewrite(screening, body, push.format)
        try:
            self._screen_file(again := self.screening(), push, body)
        except Undecodable:
            again = screening
        if again.found:
            raise again.refusal(next(iter(again.found.values())), "this file")

    def _add_json(self, push: Push, value: Values | list[Values], hints: Sequence[str] = ()) -> PushReply:
        with self.inbox.new_body() as body:
            body.write(to_json(value).encode())
            return self._add(push, body, hints)

    def _add(self, push: Push, body: BinaryIO | None = None, hints: Sequence[str] = ()) -> PushReply:
        first = not self.inbox.newest()
        push = self.inbox.add(push, body)
        is_read = is_followed(self._folder, PUSHED) or (first and self._folder.has_writer())
        waits = [] if is_read else ["It is stored, and becomes searchable once `wakeline run` or `sync` is running."]
        is_document = push.action == "document" or (push.format and push.format.split(".")[-1] not in SHEETS)
        found = record_id(collection_name(PUSHED, push.collection), {"path": push.path}) if is_document else None
        return PushReply(position=push.position, id=found, hints=[*hints, *waits])


def writable(name: str, grant: Grant, *paths: str, whole: bool = False) -> str:
    """The collection's short name, if the caller may write rows to it, or at these paths, or drop it `whole`."""
    group, _, bank = (name := cleaned(name).removeprefix(f"{PUSHED}.")).partition(".")
    if group == BANKS:
        if not (whole and _NAME.fullmatch(bank)):
            raise UsageError(f"{BANKS!r} is kept for memory banks.", "Use `remember` and `forget`, or another name.")
        grant.require_write(collection_name(PUSHED, BANKS, bank))
        return name
    if group == USAGE:
        raise UsageError(f"{USAGE!r} is kept for votes and recalls.", "Use `feedback`, or another name.")
    if not _NAME.fullmatch(name):
        raise UsageError("That is no name for a pushed collection.", _NAMING)
    grant.require_write(full := collection_name(PUSHED, name))
    # A tabular file becomes collections of its own, whose names are not known until it is read.
    if grant.token and (whole or any(cleaned(path).lower().rpartition(".")[2] in SHEETS for path in paths)):
        if grant.token.tables:
            cause = "A token with limits on tables may not push or delete a tabular file, or delete a collection."
            raise UsageError(cause, "Push and delete rows and documents, or use another token.", code="forbidden")
        grant.require_write(f"{full}.*")
    return name


def checked_path(path: str) -> str:
    """It never reaches a file system, but it names a category and a collection."""
    if _NOT_IN_A_PATH.search(path):
        raise UsageError("The path has control characters, or is not UTF-8.", "Percent-encode it as UTF-8.")
    if len(path) > _LONGEST_PATH or {"", ".", ".."} & set(path.split("/")):
        raise UsageError("That is no path for a record.", "Write one such as hr/leave.pdf, of up to 1,000 characters.")
    return cleaned(path)


def file_format(path: str, media_type: str) -> str | None:
    """By the path's ending, else by the media type. None for a document that is given as JSON."""
    try:
        named = format_of(path)
    except Undecodable as error:
        if media_type == "application/json":
            return None
        try:
            return _MEDIA_TYPES.get(media_type) or format_of(mimetypes.guess_extension(media_type) or "")
        except Undecodable:
            remedy = f"{error.remedy} Or send its content-type."
            raise UsageError(error.cause, remedy, code="unsupported") from None
    return None if media_type == "application/json" and "json" not in named else named


def _decoded(body: bytes, shape: type[T], form: str) -> T:
    try:
        given = msgspec.json.Decoder(shape, float_hook=exact_number).decode(body)
        shallow(getattr(given, "rows", None))
    except (ValueError, ArithmeticError) as error:
        raise UsageError(f"The body does not fit: {error}.", form) from None
    except RecursionError:
        raise UsageError("The body is nested too deeply.", f"Keep it under {DEEPEST} levels.") from None
    return given
