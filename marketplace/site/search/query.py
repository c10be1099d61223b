"""What a visitor asks for, read from a URL and written back to one."""

import re
from dataclasses import dataclass
from typing import Self, get_args
from urllib.parse import urlencode

from django.http import QueryDict

from marketplace.core.base import limits
from marketplace.core.base.tags import fold_tag
from marketplace.core.workflows.analysis.domain.facts import AccessKind
from marketplace.core.workflows.traits.names import EFFECTS
from marketplace.site.common.refusals import BadInput

SORTS = ("relevance", "installs", "newest", "updated")
# The filters of which a visitor picks one value, each with the name of its counts.
CHOICES = {
    "kind": "kinds",
    "provider": "providers",
    "sandbox": "sandboxes",
    "host": "host",
    "stack": "stack",
    "tasks": "tasks",
    "origin": "origins",
}
# What `without` takes: kinds of effect and of host access.
BEHAVIOURS = (*EFFECTS, *get_args(AccessKind), "host-hook", "unresolved")
LAST_PAGE = 999_999

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class BadQuery(BadInput):
    """The message names the limit or the parameter at fault."""


@dataclass(frozen=True)
class Query:
    text: str = ""
    tags: tuple[str, ...] = ()  # all must match
    kind: str = ""
    provider: str = ""
    sandbox: str = ""
    host: str = ""  # "yes" or "no": whether it acts outside the sandbox
    stack: str = ""
    tasks: str = ""  # where its tasks come from
    origin: str = ""  # "published" or "indexed"
    approved: bool = False  # each package is then filtered and shown as its last approved version
    without: tuple[str, ...] = ()  # of `BEHAVIOURS`; none may match
    author: str = ""
    like: str = ""  # a handle: only that package and those near-identical to it
    fold: bool = True  # whether near-identical workflows give one result
    sort: str = "relevance"
    page: int = 1

    @classmethod
    def from_params(cls, params: QueryDict) -> Self:
        text = _tidy(params.get("q", ""))
        if len(text) > limits.QUERY_CHARACTERS:
            raise BadQuery(f"A search has at most {limits.QUERY_CHARACTERS} characters.")
        tags = {fold_tag(_tidy(tag)) for tag in params.getlist("tag")} - {""}
        if len(tags) > limits.QUERY_TAGS:
            raise BadQuery(f"A search has at most {limits.QUERY_TAGS} tags.")
        without = {_tidy(kind).lower() for kind in params.getlist("without")} - {""}
        if not without.issubset(BEHAVIOURS):  # ignored, a misspelling would pass for a promise
            raise BadQuery(f"The filter “without” takes: {', '.join(BEHAVIOURS)}.")

        def choice(name: str) -> str:
            value = params.get(name)
            return _tidy(value).lower()[: limits.NAME_CHARACTERS] if value else ""

        approved, host, sort = map(choice, ("approved", "host", "sort"))
        if approved not in ("", "yes"):
            raise BadQuery("The filter “approved” takes only: yes.")

        return cls(
            text=text,
            tags=tuple(sorted(tags)),
            kind=choice("kind"),
            provider=choice("provider"),
            sandbox=choice("sandbox"),
            host=host if host in ("yes", "no") else "",
            stack=choice("stack"),
            tasks=choice("tasks"),
            origin=choice("origin"),
            approved=bool(approved),
            without=tuple(sorted(without)),
            author=choice("author"),
            like=choice("like"),
            fold=choice("fold") != "no",
            sort=sort if sort in SORTS else "relevance",
            page=page_number(choice("page")),
        )

    def params(self) -> str:
        """The one query string for this search, without defaults."""
        values = [
            ("q", self.text),
            *(("tag", tag) for tag in sorted(self.tags)),
            *((name, getattr(self, name)) for name in CHOICES),
            ("approved", "yes" if self.approved else ""),
            *(("without", kind) for kind in sorted(self.without)),
            ("author", self.author),
            ("like", self.like),
            ("fold", "" if self.fold else "no"),
            ("sort", "" if self.sort == "relevance" else self.sort),
            ("page", "" if self.page == 1 else str(self.page)),
        ]
        return urlencode([(name, value) for name, value in values if value])


def page_number(text: str) -> int:
    """Junk reads as the first page, and a huge number as one past any catalogue's end."""
    number = re.fullmatch(r"0*([1-9][0-9]{0,6})[0-9]*", text)
    return min(int(number[1]), LAST_PAGE) if number else 1


def _tidy(text: str) -> str:
    return " ".join(_CONTROLS.sub(" ", text).split())
