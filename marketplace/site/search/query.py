"""What a visitor asks for, read from a URL and written back to one."""

import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode

from django.http import QueryDict

from marketplace.core.base import limits
from marketplace.core.base.tags import fold_tag

SORTS = ("relevance", "installs", "newest", "updated")
LAST_PAGE = 999_999

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class BadQuery(ValueError):
    """The query is past a limit, which the message names."""


@dataclass(frozen=True)
class Query:
    text: str = ""
    tags: tuple[str, ...] = ()  # all must match
    kind: str = ""
    provider: str = ""
    sandbox: str = ""
    host: str = ""  # "yes" or "no": whether it acts outside the sandbox
    author: str = ""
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

        def choice(name: str) -> str:
            return _tidy(params.get(name, "")).lower()[: limits.NAME_CHARACTERS]

        return cls(
            text=text,
            tags=tuple(sorted(tags)),
            kind=choice("kind"),
            provider=choice("provider"),
            sandbox=choice("sandbox"),
            host=choice("host") if choice("host") in ("yes", "no") else "",
            author=choice("author"),
            sort=choice("sort") if choice("sort") in SORTS else "relevance",
            page=page_number(choice("page")),
        )

    def params(self) -> str:
        """The one query string for this search, without defaults."""
        values = [
            ("q", self.text),
            *(("tag", tag) for tag in sorted(self.tags)),
            ("kind", self.kind),
            ("provider", self.provider),
            ("sandbox", self.sandbox),
            ("host", self.host),
            ("author", self.author),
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
