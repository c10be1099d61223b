"""Links that choose among alternatives: a filter, an order, a page."""

from collections.abc import Callable
from dataclasses import dataclass

from django.core.paginator import Paginator


@dataclass(frozen=True)
class Choice:
    label: str
    url: str
    chosen: bool = False
    count: int = 0
    key: str = ""  # the same after a swap, so that the keyboard's focus stays put


def pager(
    current: int, pages: int, url_of: Callable[[int], str] = "?page={}".format
) -> list[Choice]:
    """A pager's links. A gap has no URL."""
    if pages < 2:
        return []
    numbers = Paginator(range(pages), 1).get_elided_page_range(
        min(current, pages), on_each_side=1, on_ends=1
    )
    return [Choice(str(n), url_of(n) if isinstance(n, int) else "", n == current) for n in numbers]
