"""Files that are read as text must be UTF-8, as Node, Jennifer and browsers take them to be."""

from collections.abc import Iterable

from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import Finding, error


def check_encoding(files: FileSet, paths: Iterable[str]) -> list[Finding]:
    found = (encoding_error(path, files[path].content) for path in paths if path in files)
    return [finding for finding in found if finding]


def check_line_endings(files: FileSet, paths: Iterable[str]) -> list[Finding]:
    """For files whose own tools end a line at LF alone. A stray CR is just a character to them."""
    message = (
        "This file's lines end in CR alone, as on the classic Mac OS, so it would be read as one "
        "line. Save it again with LF or CRLF line endings."
    )
    misread = (path for path in paths if _has_cr_endings(files[path].content))
    return [error("invalid-line-endings", message, path, 1) for path in misread]


def _has_cr_endings(content: bytes) -> bool:
    lines = content.strip()
    return lines.count(b"\r") - lines.count(b"\r\n") > lines.count(b"\n")


def encoding_error(path: str, content: bytes) -> Finding | None:
    try:
        content.decode()
    except UnicodeDecodeError as problem:
        return _not_utf8(path, content.count(b"\n", 0, problem.start) + 1)
    # With no byte order mark, UTF-16 decodes as UTF-8, but has a NUL in its first character.
    return _not_utf8(path, 1) if b"\0" in content[:2] else None


def _not_utf8(path: str, line: int) -> Finding:
    message = (
        "This file is not UTF-8 text: it may have been saved as UTF-16 or Windows-1252. "
        "Save it again with the UTF-8 encoding."
    )
    return error("invalid-encoding", message, path, line)
