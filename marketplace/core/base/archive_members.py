"""The members of a .tar.gz or a .zip, one at a time. Nothing is read before it is asked for."""

import gzip
import io
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, Protocol

from marketplace.core.base.limits import KIB

HEADER_BYTES = 64 * KIB  # in one extended header
_BLOCK = tarfile.BLOCKSIZE
_EXTENDED = (tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK)

Kind = Literal["file", "folder", "link", "special"]


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Damaged(Exception):
    """Says what is wrong with the archive, worded to follow "it"."""


@dataclass(frozen=True)
class Member:
    name: str
    kind: Kind
    size: int
    executable: bool
    read: Callable[[], bytes]  # a file must be read before the next member is asked for


def tar_members(packed: bytes, overhead: int) -> Iterator[Member]:
    """`overhead` bounds the bytes that are not files' contents.

    `TarFile` would read an extended header of any size, and take a damaged one for the end.
    """
    tar = _Tar(packed, overhead)
    extended: dict[str, str] = {}
    while any(block := tar.framing(_BLOCK)):
        header = tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
        if header.type in _EXTENDED:
            extended |= _extended_header(header, tar)
            continue
        size = int(extended.get("size", header.size))
        if size < 0:
            raise Damaged("has a file of negative size")
        name = extended.get("path", header.name)
        kind = _tar_kind(header, extended)
        yield Member(name, kind, size, bool(header.mode & 0o111), partial(tar.content, size))
        extended = {}
    tar.finish()


def zip_members(packed: bytes) -> Iterator[Member]:
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        for info in archive.infolist():
            if info.flag_bits & 1:
                raise Damaged("needs a password")
            # The other methods expand a whole block at once, however large it turns out.
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Damaged("is compressed with something other than Deflate")
            name = info.orig_filename.replace("\\", "/")  # as Windows PowerShell writes them
            mode = info.external_attr >> 16
            read = partial(_zip_content, archive, info)
            yield Member(name, _zip_kind(name, mode), info.file_size, bool(mode & 0o111), read)


class _Tar:
    def __init__(self, packed: bytes, overhead: int) -> None:
        self._stream = gzip.GzipFile(fileobj=io.BytesIO(packed))
        self._overhead = overhead

    def content(self, size: int) -> bytes:
        data = self._exactly(size)
        self.framing(-size % _BLOCK)
        return data

    def framing(self, size: int) -> bytes:
        self._spend(size)
        return self._exactly(size)

    def finish(self) -> None:
        """Reading to the end makes gzip verify its checksum."""
        while padding := self._stream.read(HEADER_BYTES):
            self._spend(len(padding))
            if padding.strip(b"\0"):
                raise Damaged("has more data after its end")

    def _spend(self, size: int) -> None:
        self._overhead -= size
        if self._overhead < 0:
            raise Damaged("holds more headers and padding than any package needs")

    def _exactly(self, size: int) -> bytes:
        data = self._stream.read(size)
        if len(data) < size:
            raise EOFError
        return data


def _extended_header(header: tarfile.TarInfo, tar: _Tar) -> dict[str, str]:
    if not 0 <= header.size <= HEADER_BYTES:
        raise Damaged(f"has a header over the limit of {HEADER_BYTES // KIB} KiB")
    data = tar.framing(header.size + -header.size % _BLOCK)[: header.size]
    if header.type == tarfile.GNUTYPE_LONGNAME:
        return {"path": _text(data.rstrip(b"\0"))}
    return dict(_pax_records(data)) if header.type == tarfile.XHDTYPE else {}


def _pax_records(data: bytes) -> Iterator[tuple[str, str]]:
    """Each is `LENGTH KEY=VALUE` and a newline, where the length counts all of that."""
    start = 0
    while start < len(data):
        space = data.index(b" ", start)
        end = start + int(data[start:space])
        if end <= space or data[end - 1 : end] != b"\n":
            raise Damaged("has a damaged header")
        key, _, value = _text(data[space + 1 : end - 1]).partition("=")
        yield key, value
        start = end


def _tar_kind(header: tarfile.TarInfo, extended: dict[str, str]) -> Kind:
    if header.type == tarfile.GNUTYPE_SPARSE or any("sparse" in key for key in extended):
        raise Damaged("holds a sparse file")
    if header.issym() or header.islnk():
        return "link"
    return "file" if header.isreg() else "folder" if header.isdir() else "special"


def _zip_kind(name: str, mode: int) -> Kind:
    if stat.S_ISLNK(mode):
        return "link"
    if name.endswith("/"):
        return "folder"
    return "file" if stat.S_IFMT(mode) in (0, stat.S_IFREG) else "special"


def _zip_content(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    with archive.open(info) as member:
        return member.read(info.file_size + 1)  # with no size, it expands up to 1 GiB at a time


def _text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")
