"""A package's README, the images that it shows, its changelog and its licence files."""

import html
import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from marketplace.core.base import changelog, limits
from marketplace.core.base.paths import path_problem
from marketplace.core.base.source import Source

_README_NAMES = ("readme.md", "readme.markdown", "readme.txt", "readme")  # best first
# Narrow on purpose: "license-review.md" is somebody's prompt.
_LICENCE_NAME = re.compile(
    r"(mit-|un)?(licen[cs]e|copying)"
    r"([-_.](mit|apache|0?bsd|isc|[al]?gpl|mpl|cc0|lesser|lib))?([-_.v0-9]|clause)*?"
    r"(\.(md|markdown|txt|text|rst|adoc|org|html?|rtf))?"
)
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg")
_IMAGE_TAG = re.compile(r"""<(?:img|source)\b(?:[^<>"]|"[^<"]*")*+""", re.I)
_HTML_SOURCE = re.compile(r"""\b(src|srcset)\s*=\s*("[^"]*"|'[^']*'|[^\s"'>]+)""", re.I)


def readmes(source: Source, folder: str) -> list[str]:
    """The READMEs in a folder, in any letter case, best first."""
    found = [path for path in _files(source, folder) if is_readme(_name(path))]
    return sorted(found, key=lambda path: _README_NAMES.index(_name(path)))


def changelogs(source: Source, folder: str) -> list[str]:
    return [path for path in _files(source, folder) if is_changelog(_name(path))]


def licences(source: Source, folder: str) -> list[str]:
    return [path for path in _files(source, folder) if is_licence(_name(path))]


def is_readme(name: str) -> bool:
    return name.lower() in _README_NAMES


def is_changelog(name: str) -> bool:
    return name.lower() == changelog.NAME


def is_licence(name: str) -> bool:
    return _LICENCE_NAME.fullmatch(name.lower()) is not None


def image_paths(source: Source, readme: str) -> set[str]:
    """The paths in the package that a README shows as images, whether or not they exist."""
    entry = source.find(readme)
    if not entry or entry.size > limits.README_BYTES:
        return set()
    paths = {_resolve(url, readme) for url in _image_urls(source.read(readme).text)}
    return {p for p in paths if p.lower().endswith(_IMAGE_SUFFIXES) and not path_problem(p)}


def _files(source: Source, folder: str) -> list[str]:
    return [path for path, entry in source.entries(folder).items() if entry.kind == "file"]


def _name(path: str) -> str:
    return posixpath.basename(path).lower()


def _resolve(url: str, readme: str) -> str:
    """A URL of another site keeps its ":" or "//", which no safe path has."""
    path = unquote(re.split(r"[?#]", url.strip(), maxsplit=1)[0])
    if path.startswith("/"):
        return path[1:]
    return posixpath.normpath(posixpath.join(posixpath.dirname(readme), path))


def _image_urls(markdown: str) -> Iterator[str]:
    if not re.search(r"!\[|src", markdown, re.I):
        return
    from markdown_it import MarkdownIt  # slow to load, and most READMEs show no image

    markup = MarkdownIt("commonmark").enable("table").render(markdown)
    visible = re.sub(r"<!--.*?(-->|\Z)", "", markup, flags=re.S)
    for tag in _IMAGE_TAG.findall(visible):
        yield from _sources(tag)


def _sources(tag: str) -> Iterator[str]:
    for attribute, written in _HTML_SOURCE.findall(tag):
        value = html.unescape(written.strip("\"'"))
        if attribute.lower() == "src":
            yield value
        else:
            yield from (candidate.strip().partition(" ")[0] for candidate in value.split(","))
