"""The manual's pages. `docs/README.md` is its first page and its table of contents."""

import re
from dataclasses import dataclass
from functools import cache

from marketplace import resources
from marketplace.core.decks import reference as decks
from marketplace.core.workflows import reference as workflows
from marketplace.site.common import markdown

# Written from the code each time, so that they cannot drift from it.
GENERATED = {
    "manifest": workflows.reference_markdown,
    "deck-manifest": decks.reference_markdown,
}

_CONTENTS_ROW = re.compile(r"^\| \[(.+?)\]\((?:/docs/)?([a-z-]+)(?:\.md)?\) \| (.+?) \|$", re.M)


@dataclass(frozen=True)
class Page:
    title: str
    name: str
    summary: str

    @property
    def url(self) -> str:
        return f"/docs/{self.name}"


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
    if link.startswith("/"):
        return link
    return "/docs" if link == "README.md" else f"/docs/{link.removesuffix('.md')}"
