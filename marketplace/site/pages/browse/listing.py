"""A page of results as templates need it: the cards, and a link for every choice."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from django.http import QueryDict
from django.utils.safestring import SafeString, mark_safe

from marketplace.core.base import limits
from marketplace.site.artwork.store import thumbnails_for
from marketplace.site.catalog.models import Package, Version
from marketplace.site.pages.choices import Choice, pager
from marketplace.site.search.engine import search
from marketplace.site.search.query import Query

TAGS_OFFERED = 10

SORTS = {
    "relevance": "Best match",
    "installs": "Most installed",
    "newest": "Newest",
    "updated": "Recently updated",
}
# The single-choice filters: the query's field, its facet, and a heading.
FILTERS = (
    ("kind", "kinds", "Kind"),
    ("host", "host", "On your machine"),
    ("provider", "providers", "Agent provider"),
    ("sandbox", "sandboxes", "Sandbox"),
)
LABELS = {
    ("kind", "workflow"): "Workflows",
    ("kind", "deck"): "Decks",
    ("host", "yes"): "Runs on the host",
    ("host", "no"): "None found",
}


def cards(ids: list[int]) -> list[tuple[Version, SafeString]]:
    """The latest version of each package, with its thumbnail."""
    versions = [package.current for package in Package.objects.in_order(ids)]
    return list(zip(versions, map(mark_safe, thumbnails_for(versions)), strict=True))


class Listing:
    def __init__(self, query: Query, path: str, *, tag: str = "", author: str = "") -> None:
        """A tag's or an author's page has that filter in its path, where it cannot be removed."""
        self.query, self.path, self._tag = query, path, tag
        tags = tuple(dict.fromkeys((tag, *query.tags))) if tag else query.tags
        self.results = search(replace(query, tags=tags, author=author or query.author))

    def url(self, **changes: Any) -> str:
        params = replace(self.query, **{"page": 1, **changes}).params()
        return f"{self.path}?{params}" if params else self.path

    @property
    def cards(self) -> list[tuple[Version, SafeString]]:
        return cards(self.results.ids)

    @property
    def kept_fields(self) -> list[tuple[str, str]]:
        """What the search box must send along with its text."""
        params = QueryDict(replace(self.query, text="", page=1).params())
        return [(name, value) for name, values in params.lists() for value in values]

    @property
    def sorts(self) -> list[Choice]:
        return [
            Choice(label, self.url(sort=sort), sort == self.query.sort, key=f"sort-{sort}")
            for sort, label in SORTS.items()
        ]

    @property
    def pages(self) -> list[Choice]:
        return pager(self.query.page, self.results.pages, lambda n: self.url(page=n))

    @cached_property
    def filters(self) -> list[tuple[str, list[Choice]]]:
        groups = [(title, self._choices(field, facet)) for field, facet, title in FILTERS]
        return [group for group in (("Tags", self._tag_choices()), *groups) if group[1]]

    @property
    def chips(self) -> list[Choice]:
        """The filters in force, each with the link that drops it."""
        chips = [choice for _, choices in self.filters for choice in choices if choice.chosen]
        if self.query.author:
            chips.append(Choice(f"by {self.query.author}", self.url(author="")))
        return chips

    def _choices(self, field: str, facet: str) -> list[Choice]:
        chosen = getattr(self.query, field)
        counts = self.results.facets[facet]
        return [
            Choice(
                label=LABELS.get((field, value), value),
                url=self.url(**{field: "" if value == chosen else value}),
                chosen=value == chosen,
                count=counts.get(value, 0),
                key=f"{field}-{value}",
            )
            for value in dict.fromkeys([*counts, chosen])
            if value
        ]

    def _tag_choices(self) -> list[Choice]:
        chosen, counts = self.query.tags, self.results.facets["tags"]
        offered = list(counts)[:TAGS_OFFERED] if len(chosen) < limits.QUERY_TAGS else []
        return [
            Choice(
                label=tag,
                url=self.url(tags=_toggled(chosen, tag)),
                chosen=tag in chosen,
                count=counts.get(tag, self.results.total),
                key=f"tag-{tag.encode().hex()}",
            )
            for tag in dict.fromkeys([*chosen, *offered])
            if tag != self._tag
        ]


def _toggled(tags: tuple[str, ...], tag: str) -> tuple[str, ...]:
    return tuple(t for t in tags if t != tag) if tag in tags else (*tags, tag)
