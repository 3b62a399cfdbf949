"""Checks on the containers that office files come in: zip archives, OLE compound files and DRM wrappers."""

import re
from collections.abc import Iterable
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile, ZipInfo

from olefile import OleFileIO

from wakeline.connectors.documents.content import MOST_UNPACKED_BYTES
from wakeline.domain.errors import Undecodable

OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
ZIP = b"PK\x03\x04"

_DRM_HEADERS = {
    b"\x9b DRMONE": "Fasoo",
    b"SCDSA0": "SoftCamp",
    b"<## NASCA DRM": "NASCA",
    b"<DOCUMENT SAFER": "MarkAny",
}
_ZIP_PASSWORD_FLAG = 1
_MEDIA = re.compile(r"\.(png|jpe?g|gif|bmp|tiff?|[ew]mf|mp[34]|m4[av]|mov|avi|wmv|wav)$", re.IGNORECASE)
"""Never read, so they do not count."""


def check_office(file: BinaryIO) -> None:
    """Raises if the file is locked or unpacks to too much. Damage is left for its reader to report."""
    header = header_of(file)
    try:
        if header.startswith(OLE):
            with OleFileIO(file) as container:
                if container.exists("EncryptedPackage"):
                    raise locked()
        elif header.startswith(ZIP):
            with ZipFile(file) as archive:
                _check_members(archive.infolist())
    except (BadZipFile, OSError):
        return
    finally:
        file.seek(0)


def check_drm(file: BinaryIO) -> None:
    """These products wrap a file of any kind, and keep its name. So this comes before any reader."""
    header = header_of(file)
    for mark, product in _DRM_HEADERS.items():
        if header.startswith(mark):
            raise under_drm(f"{product} DRM")


def header_of(file: BinaryIO) -> bytes:
    file.seek(0)
    header = file.read(512)
    file.seek(0)
    return header


def locked() -> Undecodable:
    remedy = "Save a copy without them."
    return Undecodable("It is protected by a password or by access rights.", remedy, code="encrypted")


def under_drm(kind: str = "DRM") -> Undecodable:
    return Undecodable(f"It is under {kind}.", "Have the protection lifted, and use that copy.", code="encrypted")


def oversized() -> Undecodable:
    cause = f"It unpacks to more than {MOST_UNPACKED_BYTES >> 30} GiB."
    return Undecodable(cause, "Split it into smaller files.", code="too_large")


def _check_members(members: Iterable[ZipInfo]) -> None:
    unpacked = 0
    for member in members:
        if member.flag_bits & _ZIP_PASSWORD_FLAG:
            raise locked()
        if not _MEDIA.search(member.filename):
            unpacked += member.file_size
    if unpacked > MOST_UNPACKED_BYTES:
        raise oversized()
