"""A package as a .tar.gz or a .zip. Reading one goes member by member, and never uses the disk."""

import gzip
import io
import re
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Protocol, Self

from marketplace.core.base import limits
from marketplace.core.base.checked import refusal
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.findings import InvalidPackage, error
from marketplace.core.base.litter import is_litter
from marketplace.core.base.paths import path_problem
from marketplace.core.base.source import not_a_regular_file
from marketplace.core.base.text import one_line, quoted

_MEMBERS_PER_FILE = 8  # room for folders, and for what macOS adds
_OVERHEAD_PER_FILE = 16 * limits.KIB
_COMMIT_ID = re.compile(r"[0-9a-f]{40}([0-9a-f]{24})?")
# Only these are dropped on installing: a stored version may hold other litter.
_MACOS_METADATA = re.compile(r"(^|/)(__MACOSX/|(\._[^/]*|\.DS_Store)$)")
_LEAVES_THE_PACKAGE = re.compile(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)")
_UNREADABLE = (
    *(tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, struct.error),
    *(ValueError, OverflowError, NotImplementedError),
)
_HEADER_BYTES = 64 * limits.KIB  # in one extended header
_BLOCK = tarfile.BLOCKSIZE
_EXTENDED = (tarfile.XHDTYPE, tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK)

_MemberKind = Literal["file", "folder", "link", "special", "comment"]


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class _Damaged(Exception):
    """Says what is wrong with the archive, as in "needs a password"."""


@dataclass(frozen=True)
class _Member:
    name: str
    kind: _MemberKind
    size: int
    executable: bool
    read: Callable[[], bytes]  # a file must be read before the next member is asked for


@dataclass(frozen=True)
class ArchiveLimits:
    """What an archive may hold. The defaults are a published package's."""

    packed_bytes: int = limits.PACKED_BYTES
    unpacked_bytes: int = limits.UNPACKED_BYTES
    files: int = limits.FILES
    skip_links: bool = False  # pass over links, rather than refuse the archive


PACKAGE = ArchiveLimits()
# An upload may be a whole checkout, of which the package is a small part.
_UPLOAD = ArchiveLimits(files=limits.UPLOADED_FILES)


@dataclass(frozen=True)
class Archive:
    files: FileSet
    links: frozenset[str]  # and pipes and devices
    is_exported: bool  # by `git archive`, which notes the commit

    @property
    def paths(self) -> set[str]:
        return {*self.files, *self.links}

    def renamed(self, rename: Callable[[str], str | None]) -> Self:
        """Without the paths for which `rename` gives nothing."""
        files = {new: file for path, file in self.files.items() if (new := rename(path))}
        return replace(self, files=files, links=frozenset(filter(None, map(rename, self.links))))


def pack(files: FileSet) -> bytes:
    """The same files always give the same bytes: no times, owners or folder entries."""
    packed = io.BytesIO()
    with (
        gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=6, mtime=0) as stream,
        tarfile.open(fileobj=stream, mode="w", encoding="utf-8") as tar,
    ):
        for path, file in sorted(files.items()):
            header = tarfile.TarInfo(path)
            header.size = len(file.content)
            header.mode = 0o755 if file.executable else 0o644
            tar.addfile(header, io.BytesIO(file.content))
    return packed.getvalue()


def unpack(stream: Readable, allowance: ArchiveLimits = PACKAGE, *, unwrap: bool = True) -> FileSet:
    """The files of a .tar.gz, or `InvalidPackage` at the first member that is not allowed.

    No path leads out of the package. `check_paths` tells whether they suit every file system.
    """
    members = _tar_members(_read(stream, allowance), allowance.files)
    with _as_findings(".tar.gz"):
        archive = _collect(members, allowance, allowance.files * _MEMBERS_PER_FILE)
    if archive.links:
        raise refusal([not_a_regular_file(min(archive.links))])
    files = {p: file for p, file in archive.files.items() if not _MACOS_METADATA.search(p)}
    for path in files:
        check_name(path)
    return without_wrapper(files) if unwrap else files


def read_archive(packed: bytes, is_zip: bool) -> Archive:
    """An upload, without its litter and its wrapper. No path leads out of it."""
    check_packed_size(len(packed))
    # Opening a zip loads its whole table of contents, so the entries are counted first.
    if is_zip and packed.count(b"PK\x01\x02") > _UPLOAD.files:
        raise too_many_files(_UPLOAD.files)
    members = _zip_members(packed) if is_zip else _tar_members(packed, _UPLOAD.files // 4)
    with _as_findings(".zip" if is_zip else ".tar.gz"):
        archive = _collect(members, _UPLOAD, _UPLOAD.files)
    archive = archive.renamed(lambda path: None if is_litter(path) else path)
    wrapper = _wrapper(archive.paths)
    return archive.renamed(lambda path: path.removeprefix(wrapper))


def without_wrapper(files: FileSet) -> FileSet:
    wrapper = _wrapper(files.keys())
    return {path.removeprefix(wrapper): file for path, file in files.items()}


def _wrapper(paths: Set[str]) -> str:
    """The one folder that holds every file, if there is one, with its "/"."""
    tops = {path.partition("/")[0] for path in paths}
    return f"{tops.pop()}/" if len(tops) == 1 and tops.isdisjoint(paths) else ""


def check_packed_size(size: int, allowance: ArchiveLimits = PACKAGE) -> None:
    if size > allowance.packed_bytes:
        raise _too_large(allowance.packed_bytes, "packed")


def _read(stream: Readable, allowance: ArchiveLimits) -> bytes:
    packed = io.BytesIO()
    while chunk := stream.read(64 * limits.KIB):
        packed.write(chunk)
        check_packed_size(packed.tell(), allowance)
    return packed.getvalue()


@contextmanager
def _as_findings(suffix: str) -> Iterator[None]:
    try:
        yield
        return
    except _Damaged as problem:
        reason = str(problem)
    except EOFError:
        reason = "is cut short"
    except _UNREADABLE:
        reason = f"is damaged, or is not a {suffix}"
    message = f"The archive cannot be read: it {reason}. Pack it again."
    raise refusal([error("bad-archive", message)])


def _collect(members: Iterable[_Member], allowance: ArchiveLimits, most_members: int) -> Archive:
    files: FileSet = {}
    links: set[str] = set()
    size, is_exported = 0, False
    for count, member in enumerate(members, 1):
        if count > most_members:
            raise too_many_files(allowance.files)
        if member.kind == "comment":
            is_exported |= _COMMIT_ID.fullmatch(member.name) is not None
            continue
        path = _path(member.name)
        if member.kind == "folder" or (member.kind == "link" and allowance.skip_links):
            continue
        if not path:
            raise refusal([not_a_regular_file(member.name)])
        if (size := size + member.size) > allowance.unpacked_bytes:
            raise _too_large(allowance.unpacked_bytes, "unpacked")
        if path in files or path in links:
            message = f"{quoted(path)} is in the archive twice. Pack it again, with each file once."
            raise refusal([error("duplicate-path", message, path)])
        if member.kind == "file":
            files[path] = File(member.read(), member.executable)
        else:
            links.add(path)
        if len(files) > allowance.files:
            raise too_many_files(allowance.files)
    return Archive(files, frozenset(links), is_exported)


def _path(name: str) -> str:
    too_long = len(name) > 2 * limits.PATH_CHARACTERS  # a wrapper folder may come off yet
    if too_long or _LEAVES_THE_PACKAGE.search(name):
        raise _unsafe(name)
    return "/".join(part for part in name.split("/") if part not in ("", "."))


def check_name(path: str) -> None:
    if one_line(path) != path:
        raise _unsafe(path)


def _unsafe(name: str) -> InvalidPackage:
    problem = path_problem(name.removeprefix("./"))
    return refusal([error("unsafe-path", f"{quoted(name)} {problem}.", name)])


def _too_large(limit: int, state: str) -> InvalidPackage:
    message = f"The package is over the limit of {limit // limits.MIB} MiB {state}."
    return refusal([error("package-too-large", f"{message} Leave large files out.")])


def too_many_files(limit: int) -> InvalidPackage:
    message = f"The archive is over the limit of {limit:,} files. Leave some out."
    return refusal([error("too-many-files", message)])


def _comment(text: str) -> _Member:
    return _Member(text, "comment", 0, False, bytes)


def _tar_members(packed: bytes, files: int) -> Iterator[_Member]:
    """The bytes that are not contents are bounded by what that many files could need.

    `TarFile` would read an extended header of any size, and take a damaged one for the end.
    """
    tar = _Tar(packed, files * _OVERHEAD_PER_FILE + limits.MIB)
    extended: dict[str, str] = {}
    while any(block := tar.framing(_BLOCK)):
        header = tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
        if header.type == tarfile.XGLTYPE:
            yield _comment(_extended_header(header, tar).get("comment", ""))
            continue
        if header.type in _EXTENDED:
            extended |= _extended_header(header, tar)
            continue
        size = int(extended.get("size", header.size))
        if size < 0:
            raise _Damaged("has a file of negative size")
        name = extended.get("path", header.name)
        kind = _tar_kind(header, extended)
        yield _Member(name, kind, size, bool(header.mode & 0o111), partial(tar.content, size))
        extended = {}
    tar.finish()


def _zip_members(packed: bytes) -> Iterator[_Member]:
    with _open_zip(packed) as archive:
        yield _comment(_text(archive.comment))
        for info in archive.infolist():
            if info.flag_bits & 1:
                raise _Damaged("needs a password")
            # The other methods expand a whole block at once, however large it turns out.
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise _Damaged("is compressed with something other than Deflate")
            name = info.orig_filename.replace("\\", "/")  # as Windows PowerShell writes them
            mode = info.external_attr >> 16
            read = partial(_zip_content, archive, info)
            yield _Member(name, _zip_kind(name, mode), info.file_size, bool(mode & 0o111), read)


def _open_zip(packed: bytes) -> zipfile.ZipFile:
    """`zip` and macOS write names as UTF-8 without saying so. Windows keeps the format's CP437."""
    try:
        return zipfile.ZipFile(io.BytesIO(packed), metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(io.BytesIO(packed))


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
        while padding := self._stream.read(_HEADER_BYTES):
            self._spend(len(padding))
            if padding.strip(b"\0"):
                raise _Damaged("has more data after its end")

    def _spend(self, size: int) -> None:
        self._overhead -= size
        if self._overhead < 0:
            raise _Damaged("holds more headers and padding than any package needs")

    def _exactly(self, size: int) -> bytes:
        data = self._stream.read(size)
        if len(data) < size:
            raise EOFError
        return data


def _extended_header(header: tarfile.TarInfo, tar: _Tar) -> dict[str, str]:
    if not 0 <= header.size <= _HEADER_BYTES:
        raise _Damaged(f"has a header over the limit of {_HEADER_BYTES // limits.KIB} KiB")
    data = tar.framing(header.size + -header.size % _BLOCK)[: header.size]
    if header.type == tarfile.GNUTYPE_LONGNAME:
        return {"path": _text(data.rstrip(b"\0"))}
    return {} if header.type == tarfile.GNUTYPE_LONGLINK else dict(_pax_records(data))


def _pax_records(data: bytes) -> Iterator[tuple[str, str]]:
    """Each is `LENGTH KEY=VALUE` and a newline, where the length counts all of that."""
    start = 0
    while start < len(data):
        space = data.index(b" ", start)
        end = start + int(data[start:space])
        if end <= space or data[end - 1 : end] != b"\n":
            raise _Damaged("has a damaged header")
        key, _, value = _text(data[space + 1 : end - 1]).partition("=")
        yield key, value
        start = end


def _tar_kind(header: tarfile.TarInfo, extended: dict[str, str]) -> _MemberKind:
    if header.type == tarfile.GNUTYPE_SPARSE or any("sparse" in key for key in extended):
        raise _Damaged("holds a sparse file")
    if header.issym() or header.islnk():
        return "link"
    return "file" if header.isreg() else "folder" if header.isdir() else "special"


def _zip_kind(name: str, mode: int) -> _MemberKind:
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
