"""What a Jennifer file says that it needs: the pragmas in its header, and its `use` lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from marketplace.core.base.findings import Finding, error
from marketplace.core.base.text import quoted
from marketplace.core.decks import engines
from marketplace.core.decks.manifest import CAPABILITIES

_VALUE_BYTES = 256
_HEADER_PART = re.compile(r"\s*+(#[^\n]*|/\*)")
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_PRAGMA_START = re.compile(r"#[ \t]*pragma-jennifer-")
# Looser than a manifest's range: Jennifer trims the version, and reads only its three numbers.
_FLOOR = re.compile(r">=\s*[0-9]+\.[0-9]+\.[0-9]+([-+].*)?")
_CODE_PART = re.compile(r"""#[^\n]*|/\*|"(?:[^"\\]|\\.)*+"?|'[^']*+'?|\buse\s++(\w+)""", re.S)


@dataclass(frozen=True, slots=True)
class Need:
    """A capability or library, and where it is asked for."""

    name: str
    file: str
    line: int


def read_pragmas(file: str, text: str) -> tuple[list[Need], list[Finding]]:
    """The capabilities that a header names, and what in it would stop the file from loading."""
    needs: dict[str, Need] = {}
    findings: list[Finding] = []
    has_version = False
    for line, header in _parts(text, _HEADER_PART, anchored=True):
        comment = header[1]
        if not (start := _PRAGMA_START.match(comment)):
            continue
        key, _, value = (part.strip() for part in comment[start.end() :].partition(":"))
        if problem := _problem(key, value, has_version):
            message = f"This pragma {problem}, or Jennifer will not load the file."
            findings.append(error("invalid-pragma", message, file, line))
            break
        has_version |= key == "version"
        for name in _names(value) if key == "capability" else ():
            needs.setdefault(name, Need(name, file, line))
    return list(needs.values()), findings


def libraries_used(file: str, text: str) -> Iterator[Need]:
    for line, part in _parts(text, _CODE_PART, anchored=False):
        if part[1]:
            yield Need(part[1], file, line)


def _problem(key: str, value: str, has_version: bool) -> str | None:
    if key not in ("version", "capability") or not value:
        return 'is malformed. Write "pragma-jennifer-capability: net" or "…-version: >=0.25.0"'
    if len(value.encode()) > _VALUE_BYTES:
        return f"has a value over {_VALUE_BYTES} bytes. Shorten it"
    if key == "capability":
        unknown = next((name for name in _names(value) if name not in CAPABILITIES), None)
        choices = ", ".join(CAPABILITIES)
        return unknown and f"names {quoted(unknown)}. Put only {choices} on its line"
    if has_version:
        return "is the file's second version pragma. Keep one"
    if not (_FLOOR.fullmatch(value) or engines.is_bounded(value)):
        return f'has the range {quoted(value)}. Write one such as ">=0.25.0"'
    return None


def _names(value: str) -> list[str]:
    return value.replace(",", " ").split()


def _parts(
    text: str, pattern: re.Pattern[str], anchored: bool
) -> Iterator[tuple[int, re.Match[str]]]:
    """Each match outside block comments, with the line that it ends on."""
    find = pattern.match if anchored else pattern.search
    position, counted, line = 0, 0, 1
    while part := find(text, position):
        position = part.end()
        if part[0].lstrip() == "/*":
            position = _comment_end(text, position)
            continue
        line += text.count("\n", counted, position)
        counted = position
        yield line, part


def _comment_end(text: str, start: int) -> int:
    depth = 1  # block comments nest
    for edge in _COMMENT_EDGE.finditer(text, start):
        depth += 1 if edge[0] == "/*" else -1
        if not depth:
            return edge.end()
    return len(text)
