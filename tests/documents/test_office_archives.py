import io
import zipfile

import pytest
from hwpx.hwp5.cfb import build_compound_file

from wakeline.connectors.documents import archives
from wakeline.connectors.documents.parsing import parse
from wakeline.connectors.documents.prose import hangul, slides, word
from wakeline.domain.errors import Undecodable

REFUSED = {
    "password": (build_compound_file([("EncryptedPackage", b"x")]), "encrypted"),
    "renamed doc": (build_compound_file([("WordDocument", b"x")]), "unsupported"),
}


def zipped(part):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(part, bytes(2000))
    return file


@pytest.mark.parametrize("reader", [word, slides, hangul])
@pytest.mark.parametrize("case", REFUSED)
def test_wrapped_files_are_refused(reader, case):
    content, code = REFUSED[case]
    with pytest.raises(Undecodable) as refused:
        reader.read(io.BytesIO(content))
    assert refused.value.code == code


@pytest.mark.parametrize("format", ["docx", "pptx", "hwp", "pdf", "xlsx", "csv", "txt"])
@pytest.mark.parametrize(
    ("header", "product"),
    [
        (b"\x9b DRMONE  This Document is encrypted", "Fasoo"),
        (b"SCDSA004\0\0", "SoftCamp"),
        (b"<## NASCA DRM FILE - VER1.00 ##>", "NASCA"),
        (b"<DOCUMENT SAFER V2010 R2>", "MarkAny"),
    ],
)
def test_a_file_of_any_kind_under_drm_is_refused_by_the_products_name(header, product, format):
    refusal = parse(io.BytesIO(header), f"plan.{format}", format, io.BytesIO())
    assert refusal.reason == "encrypted"
    assert product in refusal.message


def test_the_unpacked_size_is_limited_but_pictures_do_not_count(monkeypatch):
    monkeypatch.setattr(archives, "MOST_UNPACKED_BYTES", 1000)
    archives.check_office(zipped("xl/media/image1.png"))
    with pytest.raises(Undecodable) as refused:
        archives.check_office(zipped("xl/sharedStrings.xml"))
    assert refused.value.code == "too_large"


def test_a_part_that_is_read_counts_wherever_it_lies(monkeypatch):
    monkeypatch.setattr(archives, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(Undecodable) as refused:
        archives.check_office(zipped("xl/media/sheet.xml"))
    assert refused.value.code == "too_large"


@pytest.mark.parametrize("content", [zipped("a").getvalue(), b"PK\3\4 cut", archives.OLE, REFUSED["renamed doc"][0]])
def test_other_files_are_left_at_their_start(content):
    archives.check_office(file := io.BytesIO(content))
    assert file.read() == content
