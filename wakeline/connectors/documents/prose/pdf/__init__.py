"""PDF, which keeps where letters are drawn and little of what they were."""

import os
import re
import unicodedata
from contextlib import closing
from itertools import groupby
from typing import BinaryIO

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from wakeline.connectors.documents.archives import under_drm
from wakeline.connectors.documents.content import Block, Prose
from wakeline.connectors.documents.prose.pdf import headings
from wakeline.connectors.documents.prose.pdf.joints import Joints
from wakeline.connectors.documents.prose.pdf.layout import lines_of
from wakeline.connectors.documents.prose.pdf.legibility import drop_garbage
from wakeline.connectors.documents.prose.pdf.margins import drop_running_text
from wakeline.connectors.documents.prose.pdf.paragraphs import Paragraph, paragraphs_of
from wakeline.connectors.documents.prose.pdf.pieces import Page, page_of, usual_size
from wakeline.domain.characters import cleaned
from wakeline.domain.errors import Undecodable

_STAMP = 100
"""So many characters on a picture of a page are no sign that it was read."""
_RESPELT = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)} | {0xFFFD: ""}
_SYMBOL_BULLET = re.compile("^[\uf000-\uf0ff]", re.MULTILINE)
_GET_AGAIN = "Copy or export it again."
_RECOGNISE = "Run OCR on it, or bring the document that it was made from."


def read(file: BinaryIO) -> Prose:
    with closing(_opened(file)) as document:
        pages = [_page(document, index) for index in range(len(document))]
        garbled = [page.number for page in pages if drop_garbage(page)]
        body_size = usual_size(piece for page in pages for piece in page.pieces)
        drop_running_text(pages, body_size)
        notes = _unread(pages, garbled)
        if document.count_attachments():
            notes.append("The files that are attached to it are not read.")
        joints = Joints([piece.text for page in pages for piece in page.pieces])
        lines = [line for page in pages for line in lines_of(page, joints)]
        bookmarked = headings.mark_bookmarked(document, lines)
        paragraphs = paragraphs_of(lines, joints)
        if not bookmarked:
            headings.mark_by_font(paragraphs, body_size)
        title = headings.title_of(document, paragraphs, body_size)
    blocks = [block for block in map(_block, paragraphs) if block.text]
    return Prose(blocks, title and title.translate(_RESPELT), len(pages), notes)


def _opened(file: BinaryIO) -> pdfium.PdfDocument:
    if b"%PDF-" not in (head := file.read(1024)):
        if re.search(rb"DRM|SCDSA|DOCUMENT ?SAFER", head[:128]):  # looser than `check_drm`, as it is no PDF anyway
            raise under_drm()
        raise Undecodable("It is not a PDF.", "Give it the ending of its real format.")
    # PDFium would open what is left of a file, and give the lost pages as blank ones.
    file.seek(max(file.seek(0, os.SEEK_END) - (1 << 20), 0))
    _, end, rest = file.read().rpartition(b"%%EOF")
    if not end or re.search(rb"\d \d+ obj", rest):
        raise Undecodable("The PDF is cut short.", _GET_AGAIN)
    file.seek(0)
    try:
        document = pdfium.PdfDocument(file)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            cause = "It needs a password, or is under DRM."
            raise Undecodable(cause, "Save a copy without that protection.", code="encrypted") from error
        raise Undecodable("The PDF is damaged, or has no pages.", _GET_AGAIN) from error
    if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
        document.close()
        raise Undecodable("It is a dynamic XFA form.", "Print it to PDF from Adobe Reader.", code="unsupported")
    return document


def _page(document: pdfium.PdfDocument, index: int) -> Page:
    try:
        if document.get_formtype() != raw.FORMTYPE_NONE:
            with closing(document[index]) as page:  # what was filled in becomes part of the page, in memory
                raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
        with closing(document[index]) as page:
            return page_of(page, index + 1)
    except pdfium.PdfiumError as error:
        raise Undecodable(f"Page {index + 1} of the PDF is damaged.", _GET_AGAIN) from error


def _unread(pages: list[Page], garbled: list[int]) -> list[str]:
    """Raises if that is all there is."""
    texts = {page.number: "".join(piece.text for piece in page.pieces + page.askew) for page in pages}
    scanned = [page.number for page in pages if page.pictured and len(texts[page.number]) < _STAMP]
    unread = {*scanned, *garbled}
    if not any(text for number, text in texts.items() if number not in unread):
        scraps = {re.sub(r"[\W\d]", "", text) for text in texts.values()}
        if garbled and sum(map(len, scraps)) < _STAMP + 20 * len(garbled):
            raise Undecodable("Its fonts do not say which characters they show.", _RECOGNISE, code="no_text_layer")
        if scanned and sum(map(len, scraps)) < _STAMP:
            raise Undecodable("Its pages are pictures, with no text in them.", _RECOGNISE, code="no_text_layer")
    causes = {"Pictures are not read, and there is little else": scanned, "Some text maps to no characters": garbled}
    return [f"{cause} on {_named(numbers)}. {_RECOGNISE}" for cause, numbers in causes.items() if numbers]


def _named(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda each: each[1] - each[0])]
    named = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:20])
    more = f" and {sum(map(len, runs[20:]))} more" if runs[20:] else ""
    return f"page{'s' * (len(numbers) > 1)} {named}{more}"


def _block(paragraph: Paragraph) -> Block:
    text = cleaned(_SYMBOL_BULLET.sub("•", paragraph.text).translate(_RESPELT)).strip()
    return Block(
        " ".join(text.split()) if paragraph.level else text, paragraph.level, paragraph.first.page, paragraph.joint
    )
