"""A page of results as templates need it: the cards, and a link for every choice."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from django.http import QueryDict

from marketplace.core.base import limits
from marketplace.core.workflows.behaviours import HOST_MARKS
from marketplace.core.workflows.traits.names import EFFECTS, STACKS, TASK_SOURCES
from marketplace.site.pages.browse.cards import Card, cards
from marketplace.site.pages.choices import Choice, pager
from marketplace.site.search.engine import search
from marketplace.site.search.passages import passages
from marketplace.site.search.query import CHOICES, Query
from marketplace.site.search.rows import rows

TAGS_OFFERED = 10

SORTS = {
    "relevance": "Best match",
    "installs": "Most installed",
    "newest": "Newest",
    "updated": "Updated",
}
LABELS = {
    ("kind", "workflow"): "Workflows",
    ("kind", "deck"): "Decks",
    ("origin", "published"): "Published",
    ("origin", "indexed"): "Indexed from git",
    ("host", "yes"): "Runs on the host",
    ("host", "no"): "No host access found",
    **{("stack", value): label for value, label in STACKS.items()},
    **{("tasks", value): label for value, label in TASK_SOURCES.items()},
}
# Each follows the word "Never".
NEVER = EFFECTS | HOST_MARKS | {"no-sandbox": "Skips the sandbox", "unresolved": "Eludes analysis"}


@dataclass(frozen=True)
class Filter:
    title: str
    choices: list[Choice]
    chip: str = "{}"  # how a choice reads away from the title
    note: str = ""


class Listing:
    def __init__(self, query: Query, path: str, *, tag: str = "", author: str = "") -> None:
        """A tag's or an author's page has that filter in its path, where it cannot be removed."""
        self.query, self.path, self._tag = query, path, tag
        self._first_page = replace(query, page=1)
        tags = tuple(dict.fromkeys((tag, *query.tags))) if tag else query.tags
        self.results = search(replace(query, tags=tags, author=author or query.author))

    def url(self, **changes: Any) -> str:
        params = _params(self._first_page, **changes)
        return f"{self.path}?{params}" if params else self.path

    @property
    def cards(self) -> list[Card]:
        results = self.results
        found = rows(results.ids, self.query.approved)
        matching = passages(results, found) if results.stems else {}
        shown = cards(found, results.traits)
        for card in shown:
            if passage := matching.get(card.row.id):
                card.show_passage(passage)
            if card.row.id in results.folded:
                card.folded = results.folded[card.row.id]
                card.folded_url = self.url(like=card.row.handle)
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
    def filters(self) -> list[Filter]:
        filters = [
            Filter("Review", self._approved_choices()),
            Filter("Kind", self._choices("kind")),
            Filter("Origin", self._choices("origin") if self._has_indexed else []),
            Filter("Stack", self._choices("stack")),
            Filter("Tasks from", self._choices("tasks"), "Tasks from {}"),
            Filter("Never", self._without_choices(), "Never: {}", "As far as analysis can tell"),
            Filter("Tags", self._tag_choices()),
            Filter("On your machine", self._choices("host")),
            Filter("Agent provider", self._choices("provider")),
            Filter("Sandbox", self._choices("sandbox")),
        ]
        return [it for it in filters if it.choices]

    @property
    def _has_indexed(self) -> bool:
        return bool(self.query.origin) or "indexed" in self.results.facets["origins"]

    @property
    def chips(self) -> list[Choice]:
        """The filters in force, each with the link that drops it."""
        chips = [
            replace(choice, label=group.chip.format(choice.label))
            for group in self.filters
            for choice in group.choices
            if choice.chosen
        ]
        if self.query.author:
            chips.append(Choice(f"by {self.query.author}", self.url(author="")))
        if self.query.like:
            chips.append(Choice(f"like {self.query.like}", self.url(like="")))
        return chips

    def _choices(self, field: str) -> list[Choice]:
        chosen = getattr(self.query, field)
        counts = self.results.facets[CHOICES[field]]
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

    def _approved_choices(self) -> list[Choice]:
        chosen, count = self.query.approved, self.results.facets["approved"].get("yes", 0)
        if not chosen and not count:
            return []
        url = self.url(approved=not chosen)
        return [Choice("Approved", url, chosen, count=count, key="approved-yes")]

    def _without_choices(self) -> list[Choice]:
        """Those that would narrow the results, beside those in force."""
        chosen, counts = self.query.without, self.results.facets["without"]
        total = self.results.total
        return [
            Choice(
                label=label,
                url=self.url(without=_toggled(chosen, kind)),
                chosen=kind in chosen,
                count=counts.get(kind, total),
                key=f"without-{kind}",
            )
            for kind, label in NEVER.items()
            if kind in chosen or counts.get(kind, total) < total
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


@lru_cache(maxsize=1024)  # a search's pages all offer the same forty links
def _params(query: Query, **changes: Any) -> str:
    return replace(query, **changes).params()


def _toggled(values: tuple[str, ...], value: str) -> tuple[str, ...]:
    return tuple(it for it in values if it != value) if value in values else (*values, value)
