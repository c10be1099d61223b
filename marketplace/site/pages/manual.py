"""The manual, served from `docs/`, whose README.md is its first page and table of contents."""

import re
from dataclasses import dataclass
from functools import cache

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse

from marketplace import resources
from marketplace.core.decks import reference as decks
from marketplace.core.workflows.manifest import reference as workflows
from marketplace.site.common import markdown
from marketplace.site.common.caching import public

# Reference pages that are generated from the code, and have no file in `docs/`.
GENERATED = {
    "manifest": workflows.reference_markdown,
    "deck-manifest": decks.reference_markdown,
}

_CONTENTS_ROW = re.compile(r"^\| \[(.+?)\]\((?:/docs/)?([a-z-]+)(?:\.md)?\) \| (.+?) \|$", re.M)
SCHEMAS = {"workflow": workflows.json_schema, "deck": decks.json_schema}


@dataclass(frozen=True)
class Page:
    title: str
    name: str
    summary: str

    @property
    def url(self) -> str:
        return _url(self.name)


OVERVIEW = Page("Documentation", "README", "How to use, publish to and host Sandmarket.")


@cache
def contents() -> list[Page]:
    return [Page(*row) for row in _CONTENTS_ROW.findall(source("README"))]


def source(name: str) -> str:
    if name in GENERATED:
        return GENERATED[name]()
    return (resources.DOCS / f"{name}.md").read_text(encoding="utf-8")


@cache
def html(name: str) -> str:
    return markdown.render(source(name), _resolve)


def _resolve(link: str, is_image: bool) -> str | None:
    return link if link.startswith("/") else _url(link.removesuffix(".md"))


def _url(name: str) -> str:
    return reverse("docs", args=[] if name == OVERVIEW.name else [name])


@public
def manual_page(request: HttpRequest, name: str | None = None) -> HttpResponse:
    page = next((p for p in contents() if p.name == name), None) if name else OVERVIEW
    if page is None:
        raise Http404
    context = {"page": page, "contents": contents(), "html": html(page.name)}
    return render(request, "pages/manual/page.html", context)


@public
def schema(request: HttpRequest, kind: str) -> HttpResponse:
    # Editors that run in a browser fetch it from their own origin.
    headers = {"Access-Control-Allow-Origin": "*"}
    return JsonResponse(SCHEMAS[kind](), json_dumps_params={"indent": 2}, headers=headers)
