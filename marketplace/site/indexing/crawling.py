"""Finding repositories on GitHub. A crawl stores its place after each page."""

from typing import Any

from django.db import transaction

from marketplace.core.base.git.values import GitError
from marketplace.site.indexing import github
from marketplace.site.indexing.actions import enqueue
from marketplace.site.indexing.addresses import Address, github_host
from marketplace.site.indexing.models import Crawl

DEFAULT_SEARCH = "sandcastle path:.sandcastle"

_PAGE_SIZE = 100
_MOST_RESULTS = 1_000  # of one search
_LARGEST_FILE = 384 * 1024  # that GitHub searches
_PARTIAL_TRIES = 3

Page = dict[str, Any]  # its number and, of a search, a range of file sizes and the tries so far
Found = tuple[list[dict[str, Any]], list[Page]]  # repositories, and the pages that follow


def read_page(crawl: Crawl) -> None:
    """Raises `GitError` or `RateLimited`. The pass is over when nothing is pending."""
    page, *rest = crawl.pending or [{"number": 1}]
    read = _search if crawl.kind == Crawl.Kind.SEARCH else _owned
    repositories, following = read(crawl.query, page)
    names = {it["full_name"] for it in repositories if not it["private"] and not it.get("fork")}
    crawl.found = len(names) + (crawl.found if crawl.pending else 0)
    crawl.pending = following + rest
    with transaction.atomic():
        for name in sorted(names):
            enqueue(Address(github_host(), *name.split("/")))
        crawl.save(update_fields=["found", "pending"])


def _owned(owner: str, page: Page) -> Found:
    for kind in ("orgs", "users"):
        if reply := github.get(f"/{kind}/{owner}/repos", per_page=_PAGE_SIZE, page=page["number"]):
            return reply.data, [{"number": page["number"] + 1}] if reply.has_next_page else []
    raise GitError(f"GitHub has no organisation or user called {owner}.", "owner-not-found")


def _search(query: str, page: Page) -> Found:
    low, high = page.get("sizes", (0, _LARGEST_FILE))
    words = f"{query} size:{low}..{high}" if "sizes" in page else query
    reply = github.get("/search/code", q=words, per_page=_PAGE_SIZE, page=page["number"])
    if reply is None:
        raise GitError("This GitHub has no code search.", "forge-refused")
    found = [item["repository"] for item in reply.data["items"]]
    if reply.data["total_count"] > _MOST_RESULTS and low < high:
        middle = (low + high) // 2
        return found, [{"number": 1, "sizes": it} for it in ([low, middle], [middle + 1, high])]
    tries = page.get("tries", 0)
    if reply.data["incomplete_results"] and tries < _PARTIAL_TRIES:  # then the next pass tries
        return found, [page | {"tries": tries + 1}]
    has_more = reply.has_next_page and page["number"] * _PAGE_SIZE < _MOST_RESULTS
    return found, [page | {"number": page["number"] + 1, "tries": 0}] if has_more else []
