"""A package as a .tar.gz or a .zip. Reading one never touches the disk."""

import gzip
import io
import re
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

from marketplace.core.base import limits
from marketplace.core.base.archive_members import (
    Damaged,
    Member,
    Readable,
    tar_members,
    zip_members,
)
from marketplace.core.base.contents import not_a_regular_file
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.findings import InvalidPackage, error
from marketplace.core.base.paths import path_problem
from marketplace.core.base.text import one_line, quoted
from marketplace.core.base.verdict import refusal

_MEMBERS_PER_FILE = 8  # room for folders, and for what macOS adds
_OVERHEAD_PER_FILE = 16 * limits.KIB
_LITTER = re.compile(r"(^|/)(__MACOSX/|(\._[^/]*|\.DS_Store)$)")
_LEAVES_THE_PACKAGE = re.compile(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)")
_UNREADABLE = (
    *(tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, struct.error),
    *(ValueError, OverflowError, NotImplementedError),
)


@dataclass(frozen=True)
class Allowance:
    """What an archive may hold. The defaults are a published package's."""

    packed_bytes: int = limits.PACKED_BYTES
    unpacked_bytes: int = limits.UNPACKED_BYTES
    files: int = limits.FILES
    skip_links: bool = False  # pass over links, rather than refuse the archive


PACKAGE = Allowance()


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


def unpack(stream: Readable, allowance: Allowance = PACKAGE, *, unwrap: bool = True) -> FileSet:
    """The files of a .tar.gz, or `InvalidPackage` at the first member that is not allowed.

    No path leads out of the package. `check_paths` tells whether they suit every file system.
    """
    overhead = allowance.files * _OVERHEAD_PER_FILE + limits.MIB
    files = _collect(tar_members(_read(stream, allowance), overhead), allowance, ".tar.gz")
    return without_wrapper(files) if unwrap else files


def unpack_zip(stream: Readable, allowance: Allowance = PACKAGE) -> FileSet:
    packed = _read(stream, allowance)
    # Opening a zip loads its whole table of contents, so the entries are counted first.
    if packed.count(b"PK\x01\x02") > allowance.files * _MEMBERS_PER_FILE:
        raise _too_many(allowance)
    return without_wrapper(_collect(zip_members(packed), allowance, ".zip"))


def without_wrapper(files: FileSet) -> FileSet:
    """Take off the one folder that holds every file, if there is one."""
    tops = {path.partition("/")[0] for path in files}
    if len(tops) != 1 or tops & files.keys():
        return files
    return {path.partition("/")[2]: file for path, file in files.items()}


def check_packed_size(size: int, allowance: Allowance = PACKAGE) -> None:
    if size > allowance.packed_bytes:
        raise _too_large(allowance.packed_bytes, "packed")


def _read(stream: Readable, allowance: Allowance) -> bytes:
    packed = io.BytesIO()
    while chunk := stream.read(64 * limits.KIB):
        packed.write(chunk)
        check_packed_size(packed.tell(), allowance)
    return packed.getvalue()


def _collect(members: Iterable[Member], allowance: Allowance, suffix: str) -> FileSet:
    try:
        return _files(members, allowance)
    except Damaged as problem:
        reason = str(problem)
    except EOFError:
        reason = "is cut short"
    except _UNREADABLE:
        reason = f"is damaged, or is not a {suffix}"
    message = f"The archive cannot be read: it {reason}. Pack it again."
    raise refusal([error("bad-archive", message)])


def _files(members: Iterable[Member], allowance: Allowance) -> FileSet:
    files: FileSet = {}
    size = 0
    for count, member in enumerate(members, 1):
        path = _path(member.name)
        if count > allowance.files * _MEMBERS_PER_FILE:
            raise _too_many(allowance)
        if member.kind == "folder" or (member.kind == "link" and allowance.skip_links):
            continue
        if member.kind != "file" or not path:
            raise refusal([not_a_regular_file(path or member.name)])
        if (size := size + member.size) > allowance.unpacked_bytes:
            raise _too_large(allowance.unpacked_bytes, "unpacked")
        if path in files:
            message = f"{quoted(path)} is in the archive twice. Pack it again, with each file once."
            raise refusal([error("duplicate-path", message, path)])
        content = member.read()
        if not _LITTER.search(path):
            files[path] = File(content, member.executable)
        if len(files) > allowance.files:
            raise _too_many(allowance)
    return files


def _path(name: str) -> str:
    too_long = len(name) > 2 * limits.PATH_CHARACTERS  # a wrapper folder may come off yet
    if too_long or _LEAVES_THE_PACKAGE.search(name) or one_line(name) != name:
        problem = path_problem(name.removeprefix("./"))
        raise refusal([error("unsafe-path", f"{quoted(name)} {problem}.", name)])
    return "/".join(part for part in name.split("/") if part not in ("", "."))


def _too_large(limit: int, state: str) -> InvalidPackage:
    message = f"The package is over the limit of {limit // limits.MIB} MiB {state}."
    return refusal([error("package-too-large", f"{message} Leave large files out.")])


def _too_many(allowance: Allowance) -> InvalidPackage:
    message = f"The archive is over the limit of {allowance.files:,} files. Leave some out."
    return refusal([error("too-many-files", message)])
