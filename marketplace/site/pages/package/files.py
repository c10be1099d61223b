"""A version's files: their tree, and each one highlighted or as its bytes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.template.defaultfilters import filesizeformat
from django.utils.html import escape
from django.utils.safestring import mark_safe

from marketplace.core.base.diff import is_binary
from marketplace.core.base.files import File
from marketplace.core.base.limits import MIB
from marketplace.core.base.text import escape_controls
from marketplace.site.catalog.lookup import find_file, find_version
from marketplace.site.catalog.models import Version
from marketplace.site.catalog.runs import marked_lines
from marketplace.site.catalog.source_links import Workflow
from marketplace.site.common.caching import public
from marketplace.site.common.csp import sandboxed
from marketplace.site.common.downloads import download
from marketplace.site.common.highlight import highlighted_lines, language_of
from marketplace.site.common.offloading import offloaded
from marketplace.site.common.sql import select

# A file's path and size, and whether an install writes it.
ListedFile = tuple[str, int, bool]

_FILES = "SELECT path, size, installed FROM catalog_storedfile WHERE version_id = %s"
_size_in_words = lru_cache(maxsize=4096)(filesizeformat)  # most of the cost of a row

SHOWN_BYTES = MIB
SHOWN_LINES = 20_000

# Only these are served as what they claim to be. All else is plain text or a download.
IMAGE_TYPES = {
    ".avif": "image/avif",
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}


@dataclass(frozen=True)
class TreeRow:
    folder: str
    name: str
    url: str
    size: str
    installed: bool
    is_open: bool


def listed_files(version: Version) -> list[ListedFile]:
    return select(_FILES, [version.pk])


def url_prefix(url_of: Callable[[str], str]) -> str:
    """What precedes a file's path in its URL. It spares a `reverse` for each of many files."""
    return url_of("_").removesuffix("_")


def file_tree(
    version: Version, files: Iterable[ListedFile], open_path: str = ""
) -> list[tuple[str, list[TreeRow]]]:
    """Each folder with its files; the root comes last."""

    prefix = url_prefix(version.file_url)

    def row(path: str, size: int, installed: bool) -> TreeRow:
        folder, _, name = path.rpartition("/")
        url = prefix + quote(path)
        return TreeRow(folder, name, url, _size_in_words(size), installed, path == open_path)

    rows = [row(*file) for file in files]
    rows.sort(key=lambda it: (not it.folder, it.folder, it.name.casefold()))
    return [(folder, list(inside)) for folder, inside in groupby(rows, attrgetter("folder"))]


@public
def first_file(
    request: HttpRequest, kind: str, author: str, slug: str, number: str
) -> HttpResponse:
    version = find_version(kind, author, slug, number, request.user)
    _folder, rows = file_tree(version, listed_files(version))[0]
    return redirect(rows[0].url)


@public
def file_page(
    request: HttpRequest, kind: str, author: str, slug: str, number: str, path: str
) -> HttpResponse:
    version = find_version(kind, author, slug, number, request.user)
    stored = find_file(version, path)
    file = stored.load() if stored.size <= SHOWN_BYTES else None
    context = {
        "package": version.package,
        "version": version,
        "file": stored,
        "raw_url": version.raw_url(path),
        "tree": file_tree(version, listed_files(version), path),
        "is_image": image_type(path) is not None,
        "limits": f"{SHOWN_BYTES // MIB} MiB or {SHOWN_LINES:,} lines",
        "is_binary": file and is_binary(file),
    }
    if file:
        context |= code_context(version, path, file)
    return render(request, "pages/package/file.html", context)


def code_context(workflow: Workflow, path: str, file: File) -> dict[str, Any]:
    """The highlighted lines. Empty for a file that is empty, too large or not text."""
    fits = 0 < len(file.content) <= SHOWN_BYTES and file.content.count(b"\n") <= SHOWN_LINES
    if not fits or is_binary(file):
        return {}
    code = escape_controls(file.text)
    lines = offloaded(len(code), highlighted_lines, code, language_of(path))
    marks = marked_lines(workflow, path)
    numbered = (_numbered(n, line, marks.get(n)) for n, line in enumerate(lines, 1))
    return {"first_mark": min(marks, default=None), "code": mark_safe("".join(numbered))}


@public
@sandboxed
def raw_file(
    request: HttpRequest, kind: str, author: str, slug: str, number: str, path: str
) -> HttpResponseBase:
    stored = find_file(find_version(kind, author, slug, number, request.user), path)

    def respond() -> HttpResponse:
        file = stored.load()
        other_type = "application/octet-stream" if is_binary(file) else "text/plain; charset=utf-8"
        return HttpResponse(file.content, content_type=image_type(path) or other_type)

    return download(path, stored.blob_id, stored.size, respond)


def _numbered(number: int, line: str, mark: str | None) -> str:
    anchor = f'<a href="#L{number}" tabindex="-1" aria-hidden="true">{number}</a>'
    attributes = f'class="line marked" title="{escape(mark)}"' if mark else 'class="line"'
    return f'<span {attributes} id="L{number}">{anchor}<span>{line}\n</span></span>'


def image_type(path: str) -> str | None:
    return IMAGE_TYPES.get(PurePosixPath(path).suffix.lower())
