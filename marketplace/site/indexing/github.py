"""GitHub's REST API, within its rate limits."""

from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import urlencode

import urllib3
from django.conf import settings
from django.utils import timezone

from marketplace.core.base.git.values import GitError
from marketplace.core.base.json_document import as_object
from marketplace.core.base.text import shortened
from marketplace.site.accounts.github import api_url
from marketplace.site.indexing.models import Pause

CORE, SEARCH = "core", "code_search"

_ABSENT = (404, 410, 451)
_UNSTATED_WAIT = timedelta(minutes=1)  # as GitHub advises for a secondary limit
_LONGEST_WAIT = timedelta(hours=1)
_RETRIES = urllib3.Retry(total=5, connect=1, read=1, respect_retry_after_header=False)

_pool = urllib3.PoolManager(timeout=20, retries=_RETRIES)


class RateLimited(Exception):
    def __init__(self, until: datetime) -> None:
        super().__init__(f"GitHub's rate limit is used up until {until:%H:%M:%S} UTC.")
        self.until = until


class Reply(NamedTuple):
    data: Any  # None if the ETag still holds
    etag: str
    has_next_page: bool


def get(path: str, etag: str = "", **query: object) -> Reply | None:
    """None where there is no such thing. Raises `RateLimited` or `GitError`."""
    resource = SEARCH if path.startswith("/search/") else CORE
    if pause := Pause.objects.filter(pk=resource, until__gt=timezone.now()).first():
        raise RateLimited(pause.until)
    headers = {"Accept": "application/vnd.github+json", "User-Agent": "sandmarket"}
    if settings.GITHUB_TOKEN:
        headers["Authorization"] = f"Bearer {settings.GITHUB_TOKEN}"
    if etag:
        headers["If-None-Match"] = etag
    url = api_url() + path + (f"?{urlencode(query)}" if query else "")
    try:
        response = _pool.request("GET", url, headers=headers)
        if until := _limit_ends(response):
            Pause.objects.update_or_create(pk=resource, defaults={"until": until})
            if response.status in (403, 429):
                raise RateLimited(until)
        if response.status in _ABSENT:
            return None
        if response.status == 304:
            return Reply(None, etag, False)
        if response.status != 200:
            raise _refusal(response)
        has_next_page = 'rel="next"' in response.headers.get("Link", "")
        return Reply(response.json(), response.headers.get("ETag", ""), has_next_page)
    except (urllib3.exceptions.HTTPError, ValueError) as problem:
        reason = shortened(str(problem), 200)
        raise GitError(f"GitHub gave no whole answer: {reason}", "forge-unreachable") from None


def _limit_ends(response: urllib3.BaseHTTPResponse) -> datetime | None:
    now, headers = timezone.now(), response.headers
    is_refused = response.status in (403, 429)
    reset = headers.get("X-RateLimit-Reset", "")
    if is_refused and (seconds := headers.get("Retry-After", "")).isdecimal():
        wait = timedelta(seconds=int(seconds[:9]))
    elif headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        wait = datetime.fromtimestamp(int(reset[:10]), UTC) - now
    elif response.status == 429 or (is_refused and b"rate limit" in response.data):
        wait = _UNSTATED_WAIT
    else:
        return None
    return now + min(max(wait, timedelta(seconds=1)), _LONGEST_WAIT)


def _refusal(response: urllib3.BaseHTTPResponse) -> GitError:
    is_json = "json" in response.headers.get("Content-Type", "")
    said = shortened(str(as_object(response.json()).get("message", "")), 200) if is_json else ""
    advice = " Set GITHUB_TOKEN to a valid token." if response.status == 401 else ""
    return GitError(f"GitHub answered {response.status}: {said}.{advice}", "forge-refused")
