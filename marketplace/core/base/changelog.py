"""A package's CHANGELOG.md, read as one entry for each version."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from marketplace.core.base import versions
from marketplace.core.base.text import escape_controls

NAME = "changelog.md"  # in any letter case
ENTRY_CHARACTERS = 10_000
ENTRIES_SHOWN = 100

_PLACES = (f".sandcastle/{NAME}", NAME)  # best first
_HEADING_CHARACTERS = 300  # read for a version
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_HASHES = re.compile(r" {0,3}(#{1,6})(?:\s|$)")
_UNDERLINE = re.compile(r" {0,3}(=+|-{2,})\s*")
_LIST_ITEM = re.compile(r"\s|[-*+>]\s|\d+[.)]\s|$")
_LINK_DEFINITION = re.compile(r" {0,3}(\[[^\[\]^]+\]):\s*\S")
_LINK_LABEL = re.compile(r"\[[^\[\]]+\]")
_NOT_TEXT = re.compile(r"\]\([^)]*\)|<[^>]*>")  # a link's address, or a tag
_LEADING_VERSION = re.compile(
    r"\W*(?:version |release )?\W*v?(\d+\.\d+)(\.\d[\w.+-]*)?(?![\w.])", re.I
)
_ANY_VERSION = re.compile(r"(?<![\w.])v?(\d+\.\d+)(\.\d[\w.+-]*)", re.I)
_DATE_SUFFIX = re.compile(r"-\d{4}-\d\d-\d\d$|[.-]+$")


@dataclass(frozen=True)
class Entry:
    version: str
    text: str  # Markdown, without its heading, and with control characters escaped


def path_among(paths: Iterable[str]) -> str | None:
    """Which of a package's files is its changelog."""
    found = {path.lower(): path for path in paths}
    return next((found[place] for place in _PLACES if place in found), None)


def entry_for(text: str, version: str) -> Entry | None:
    sections, links = _parse(text)
    section = sections.get(versions.precedence(version))
    return _entry(*section, links) if section else None


def entries_between(text: str, old: str, new: str) -> list[Entry]:
    """What an update from `old` to `new` brings, highest first. A downgrade brings nothing."""
    sections, links = _parse(text)
    low, high = versions.precedence(old), versions.precedence(new)
    wanted = sorted((key for key in sections if low < key <= high), reverse=True)
    return [_entry(*sections[key], links) for key in wanted[:ENTRIES_SHOWN]]


def _entry(version: str, lines: list[str], links: dict[str, str]) -> Entry:
    text = "\n".join(lines).strip("\n")
    # Link definitions stand at the end of the file, so each entry takes those that it uses.
    labels = dict.fromkeys(_LINK_LABEL.findall(text[:ENTRY_CHARACTERS].lower()))
    text += "\n\n" + "\n".join(links[label] for label in labels if label in links)
    if len(text := text.rstrip()) > ENTRY_CHARACTERS:
        text = text[:ENTRY_CHARACTERS] + "…"
    return Entry(version, escape_controls(text))


def _parse(text: str) -> tuple[dict[bytes, tuple[str, list[str]]], dict[str, str]]:
    """Each version that has something to say, by precedence, and the link definitions."""
    sections: dict[bytes, tuple[str, list[str]]] = {}
    links: dict[str, str] = {}
    lines: list[str] = []
    own_level = 0  # of the heading above `lines`, or 0 outside an entry
    for line, level in _lines(text):
        if level == 0 and (link := _LINK_DEFINITION.match(line)):
            links.setdefault(link[1].lower(), line)
        elif level and (version := _version_in(line, must_lead=0 < own_level < level)):
            own_level = level
            lines = sections.setdefault(versions.precedence(version), (version, []))[1]
        # Some tools put "Bug fixes" at its version's own level, so only a higher one ends it.
        elif level and (level < own_level or (level == own_level and "unreleased" in line.lower())):
            own_level, lines = 0, []
        else:
            lines.append(line)
    return {key: found for key, found in sections.items() if "".join(found[1]).strip()}, links


def _lines(text: str) -> Iterator[tuple[str, int | None]]:
    """Each line with its level as a heading: 0 for prose, and None inside a code fence."""
    lines = iter(text.splitlines())
    line, fence = next(lines, None), ""
    while line is not None:
        following = next(lines, None)
        marker = _FENCE.match(line[:_HEADING_CHARACTERS])
        if fence or marker:
            if not fence and marker:
                fence = marker[1]
            elif marker and marker[1] == line.strip() and marker[1].startswith(fence):
                fence = ""
            yield line, None
        elif hashes := _HASHES.match(line):
            yield line, len(hashes[1])
        elif following and _UNDERLINE.fullmatch(following) and not _LIST_ITEM.match(line):
            yield f"{line}\n{following}", 1 if "=" in following else 2
            following = next(lines, None)
        else:
            yield line, 0
        line = following


def _version_in(heading: str, must_lead: bool) -> str | None:
    """A subheading such as "Upgrading from 1.0.0" names a version and starts no entry."""
    words = _NOT_TEXT.sub(" ", heading[:_HEADING_CHARACTERS]).replace("_", " ")
    found = None if must_lead else _ANY_VERSION.search(words)
    found = _LEADING_VERSION.match(words) or found
    version = _DATE_SUFFIX.sub("", found[1] + (found[2] or ".0")) if found else ""
    return version if versions.is_version(version) else None
