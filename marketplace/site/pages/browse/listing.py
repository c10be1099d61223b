"""A page of results as templates need it: the cards, and a link for every choice."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

from django.http import QueryDict
from django.utils.safestring import SafeString, mark_safe

from marketplace.core.base import limits
from marketplace.core.base.wire import Passage
from marketplace.core.workflows.traits.names import STACKS, TASK_SOURCES
from marketplace.site.artwork.store import thumbnails_for
from marketplace.site.catalog.models import Package, Version
from marketplace.site.pages.choices import Choice, pager
from marketplace.site.search.engine import search
from marketplace.site.search.passages import passages
from marketplace.site.search.query import Query
from marketplace.site.search.rows import rows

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
    ("stack", "stack", "Stack"),
    ("tasks", "tasks", "Tasks from"),
    ("provider", "providers", "Agent provider"),
    ("sandbox", "sandboxes", "Sandbox"),
)
LABELS = {
    ("kind", "workflow"): "Workflows",
    ("kind", "deck"): "Decks",
    ("host", "yes"): "Runs on the host",
    ("host", "no"): "None found",
    **{("stack", value): label for value, label in STACKS.items()},
    **{("tasks", value): label for value, label in TASK_SOURCES.items()},
}


@dataclass
class Card:
    version: Version  # the package's latest
    thumbnail: SafeString
    passage: Passage | None = None
    folded: int = 0  # how many near copies it stands for
    folded_url: str = ""

    @property
    def passage_parts(self) -> list[tuple[str, bool]]:
        """The passage in pieces, each with whether it matched."""
        assert self.passage
        text = self.passage.text
        cuts = [0, *chain.from_iterable(self.passage.marks), len(text)]
        return [(text[start:end], n % 2 == 1) for n, (start, end) in enumerate(pairwise(cuts))]


def cards(ids: list[int]) -> list[Card]:
    versions = [package.current for package in Package.objects.in_order(ids)]
    return list(map(Card, versions, map(mark_safe, thumbnails_for(versions))))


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
    def cards(self) -> list[Card]:
        results, shown = self.results, cards(self.results.ids)
        matching = passages(results, rows(results.ids)) if results.stems else {}
        for card in shown:
            package = card.version.package
            card.passage = matching.get(package.pk)
            if package.pk in results.folded:
                card.folded = results.folded[package.pk]
                card.folded_url = self.url(like=package.handle)
        return shown

    @property
    def kept_fields(self) -> list[tuple[str, str]]:
        """What the search box must send along with its text."""
        params = QueryDict(replace(self.query, text="", like="", page=1).params())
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
        groups = [("Tags", self._tag_choices()), *groups, ("What it does", self._without_choices())]
        return [group for group in groups if group[1]]

    @property
    def chips(self) -> list[Choice]:
        """The filters in force, each with the link that drops it."""
        chips = [choice for _, choices in self.filters for choice in choices if choice.chosen]
        if self.query.author:
            chips.append(Choice(f"by {self.query.author}", self.url(author="")))
        if self.query.like:
            chips.append(Choice(f"like {self.query.like}", self.url(like="")))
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

    def _without_choices(self) -> list[Choice]:
        chosen, counts = self.query.without, self.results.facets["without"]
        return [
            Choice(
                label=f"without {kind}",
                url=self.url(without=_toggled(chosen, kind)),
                chosen=kind in chosen,
                count=counts.get(kind, self.results.total),
                key=f"without-{kind}",
            )
            for kind in dict.fromkeys([*counts, *chosen])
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


def _toggled(values: tuple[str, ...], value: str) -> tuple[str, ...]:
    return tuple(it for it in values if it != value) if value in values else (*values, value)
