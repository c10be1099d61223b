"""One file of a version: shown, and as its bytes."""

from pathlib import PurePosixPath

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.html import escape
from django.utils.safestring import mark_safe

from marketplace.core.base.diff import is_binary
from marketplace.core.base.limits import MIB
from marketplace.core.base.text import escape_controls
from marketplace.site.catalog.lookup import find_file, find_version
from marketplace.site.catalog.runs import marked_lines
from marketplace.site.common.caching import public
from marketplace.site.common.downloads import download
from marketplace.site.common.highlight import highlighted_lines, language_of
from marketplace.site.common.policy import sandboxed
from marketplace.site.pages.package.file_tree import file_tree, listed_files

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


@public
def first_file(
    request: HttpRequest, kind: str, author: str, slug: str, number: str
) -> HttpResponse:
    version = find_version(kind, author, slug, number)
    _folder, entries = file_tree(version, listed_files(version))[0]
    return redirect(entries[0].url)


@public
def file_page(
    request: HttpRequest, kind: str, author: str, slug: str, number: str, path: str
) -> HttpResponse:
    version = find_version(kind, author, slug, number)
    stored = find_file(version, path)
    file = stored.load() if stored.size <= SHOWN_BYTES else None
    context = {
        "package": version.package,
        "version": version,
        "file": stored,
        "raw_url": version.raw_url(path),
        "tree": file_tree(version, listed_files(version), path),
        "is_image": _image_type(path) is not None,
        "is_binary": file and is_binary(file),
    }
    if file and stored.size and not is_binary(file) and file.content.count(b"\n") <= SHOWN_LINES:
        lines = highlighted_lines(escape_controls(file.text), language_of(path))
        marks = marked_lines(version, path)
        context["first_mark"] = min(marks, default=None)
        numbered = (_numbered(n, line, marks.get(n)) for n, line in enumerate(lines, 1))
        context["code"] = mark_safe("".join(numbered))
    return render(request, "pages/package/file.html", context)


@public
@sandboxed
def raw_file(
    request: HttpRequest, kind: str, author: str, slug: str, number: str, path: str
) -> HttpResponseBase:
    stored = find_file(find_version(kind, author, slug, number), path)

    def respond() -> HttpResponse:
        file = stored.load()
        other_type = "application/octet-stream" if is_binary(file) else "text/plain; charset=utf-8"
        return HttpResponse(file.content, content_type=_image_type(path) or other_type)

    return download(path, stored.blob_id, stored.size, respond)


def _numbered(number: int, line: str, mark: str | None) -> str:
    anchor = f'<a href="#L{number}" tabindex="-1" aria-hidden="true">{number}</a>'
    attributes = f'class="line marked" title="{escape(mark)}"' if mark else 'class="line"'
    return f'<span {attributes} id="L{number}">{anchor}<span>{line}\n</span></span>'


def _image_type(path: str) -> str | None:
    return IMAGE_TYPES.get(PurePosixPath(path).suffix.lower())
