"""The one HTTP client of the command line. Whatever goes wrong becomes a one-line `Failure`."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3

from marketplace.core.base import token_proof, wire
from marketplace.core.base.findings import Failure
from marketplace.core.base.limits import KIB, MIB
from marketplace.core.base.text import one_line, shortened
from marketplace.core.base.urls import is_loopback
from marketplace.core.decks.protocol import BASE_PATH
from marketplace.install.client import credentials
from marketplace.install.client.addresses import base_url, is_named, require_private_channel

CONNECTIONS = 8
LARGEST_REPLY = 64 * MIB
ANSWER_SECONDS = 20
PUBLISH_SECONDS = 120  # a publish waits its turn, and is then analysed
SLOWEST_BYTES_A_SECOND = 2 * KIB
TRANSFER_SECONDS = 15 * 60  # for all of an install's downloads
_TIMEOUT = urllib3.Timeout(connect=10, read=TRANSFER_SECONDS)

T = TypeVar("T")
Item = TypeVar("Item")

_stalled_until: dict[str, float] = {}  # by host
_proven: set[tuple[str, str]] = set()  # each registry that has shown that it issued a token


@dataclass(frozen=True)
class Reply:
    url: str
    status: int
    headers: urllib3.HTTPHeaderDict
    body: bytes

    def json(self) -> dict[str, Any]:
        return self.decode(dict[str, Any])

    def decode(self, shape: type[T]) -> T:
        try:
            return wire.decode(self.body, shape)
        except wire.SchemaError as problem:
            message = f"{self.url} did not answer as a registry does: {problem}."
            raise Failure(one_line(message)) from None


class Unreachable(Failure):
    """No whole answer came. The registry may still have acted on the request."""


class Refused(Failure):
    """The registry answered, with an error."""

    def __init__(self, reply: Reply, message: str = "") -> None:
        self.reply, self.status = reply, reply.status
        try:
            self.data = reply.json()
        except Failure:
            self.data = {}
        super().__init__(one_line(message or _explanation(reply, self.data)))


class Registry:
    """One site. A request carries the user's token for it, if there is one, and no other."""

    def __init__(self, url: str) -> None:
        self.url = url

    def get(self, path: str, **options: Any) -> Reply:
        return self.request("GET", path, **options)

    def post(self, path: str, **options: Any) -> Reply:
        """Carries no token but one in `headers`: a write asks for `authorisation` by name."""
        return fetch("POST", self.url + path, **options)

    def request(
        self, method: str, path: str, *, headers: dict[str, str] | None = None, **options: Any
    ) -> Reply:
        """A request that a public site answers for anyone, and a private one for its members."""
        headers = headers or {}
        send = partial(fetch, method, self.url + path, **options)
        if "Authorization" in headers:
            return send(headers=headers)
        token, bearer, obstacle = None, {}, ""
        try:
            token = self._token_for_reads()
            bearer = self._bearer(token) if token else {}
        except (Failure, OSError) as problem:  # which matters only if the site is private
            obstacle = str(problem)
        try:
            return send(headers=headers | bearer)
        except Refused as refusal:
            if refusal.status != 401:
                raise
            if not obstacle and token != credentials.environment_token() and self._issued_token():
                return self.request(method, path, headers=headers, **options)
            raise Refused(refusal.reply, obstacle or self._how_to_log_in(token)) from None

    def authorisation(self) -> dict[str, str]:
        """The header that proves who we are to this registry."""
        require_private_channel(self.url)
        token = credentials.token_for(self.url)
        if not token:
            raise Failure(f"Log in first: sandmarket login --registry {self.url}")
        return self._bearer(token)

    def _bearer(self, token: str) -> dict[str, str]:
        require_private_channel(self.url)
        if not (token.isascii() and token.isprintable()):
            raise Failure("The token holds characters that no token has. Copy it again.")
        return {"Authorization": f"Bearer {token}"}

    def _token_for_reads(self) -> str | None:
        """A lockfile in a stranger's pull request can name any site, so that earns it no token."""
        given = credentials.environment_token()
        if given and (is_named(self.url) or (self.url, given) in _proven):
            return given
        return credentials.stored_token(self.url)

    def _issued_token(self) -> bool:
        """Whether the site can show that SANDMARKET_TOKEN is its own, without being sent it."""
        if not (token := credentials.environment_token()):
            return False
        digest = token_proof.digest_of(token)
        challenge = {token_proof.CHALLENGE_HEADER: token_proof.challenge(digest)}
        try:
            reply = fetch("GET", f"{self.url}/api/v1/auth/whoami", headers=challenge)
        except Refused as refusal:
            reply = refusal.reply
        if reply.headers.get(token_proof.PROOF_HEADER) != token_proof.proof(digest, self.url):
            return False
        _proven.add((self.url, token))
        return True

    def _how_to_log_in(self, sent: str | None) -> str:
        given, log_in = credentials.environment_token(), f"sandmarket login --registry {self.url}"
        if given and sent == given:
            return (
                f"{self.url} refused SANDMARKET_TOKEN: it is wrong, expired or revoked. "
                f"Make another at {self.url}/dashboard, or unset it and log in: {log_in}"
            )
        problem = f"Your login to {self.url} has ended." if sent else f"{self.url} is private."
        if given:
            problem += (
                " SANDMARKET_TOKEN was not sent, since SANDMARKET_REGISTRY does not name that site"
                " and it does not know the token."
            )
        return f"{problem} Log in: {log_in}"


def fetch_archive(method: str, url: str, registry: str, **options: Any) -> Reply:
    """A deck's archive may be on any host. It gets the token of the site that it is on, if any."""
    before, files, _ = url.partition(f"{BASE_PATH}/files/")
    site = before if files else registry.rstrip("/")
    if not _is_within(url, site):
        return fetch(method, url, **options)
    return Registry(site).request(method, url.removeprefix(site), **options)


def _is_within(url: str, site: str) -> bool:
    try:
        return base_url(site) == site and url.startswith(f"{site}/") and "/.." not in unquote(url)
    except Failure:
        return False


def fetch(
    method: str,
    url: str,
    *,
    seconds: float | None = None,
    on_progress: Callable[[int], object] = lambda size: None,
    **options: Any,
) -> Reply:
    """One request, safe to make from many threads. `options` are those of `_request`.

    It gets `seconds`, and more for each byte that it carries. A socket's timeout would not do,
    since each byte restarts it, so the request runs in a thread that can be left behind.
    """
    host = urlsplit(url).netloc
    stalled = Unreachable(one_line(f"Cannot reach {host}: it did not answer in time."))
    is_read = method != "POST"
    if is_read and time.monotonic() < _stalled_until.get(host, 0):
        raise stalled
    sent = len(options.get("body") or b"")
    deadline = time.monotonic() + (seconds or ANSWER_SECONDS) + sent / SLOWEST_BYTES_A_SECOND
    outcome: Future[Reply] = Future()

    def received(size: int) -> None:
        nonlocal deadline
        deadline += size / SLOWEST_BYTES_A_SECOND
        on_progress(size)

    def request() -> None:
        try:
            outcome.set_result(_request(method, url, received, **options))
        except Exception as problem:
            outcome.set_exception(problem)

    threading.Thread(target=request, daemon=True).start()
    # In short waits, because on Windows Ctrl+C does not interrupt one.
    while not wait([outcome], timeout=0.1).done:
        if time.monotonic() > deadline:
            if is_read:  # the command's other reads need not each wait as long
                _stalled_until[host] = time.monotonic() + ANSWER_SECONDS
            raise stalled
    return outcome.result()


def in_parallel(function: Callable[[Item], T], items: Iterable[Item]) -> list[T]:
    """`map`, on as many threads as there are connections. A failure or Ctrl+C waits for none."""
    pool = ThreadPoolExecutor(CONNECTIONS)
    try:
        return list(pool.map(function, items, timeout=TRANSFER_SECONDS))
    except TimeoutError:
        raise Unreachable(f"Gave up after {TRANSFER_SECONDS // 60} minutes of fetching.") from None
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _request(
    method: str,
    url: str,
    on_progress: Callable[[int], object],
    *,
    headers: dict[str, str] | None = None,
    limit: int = LARGEST_REPLY,
    **content: Any,
) -> Reply:
    """`content` is urllib3's `body` or `json`.

    Redirects are not followed: a token or a lockfile's pin must stay with the host it names.
    """
    headers = {"User-Agent": "sandmarket", "Accept-Encoding": "gzip", **(headers or {})}
    body = bytearray()
    try:
        response = _pool(_proxy_for(url)).request(
            method, url, headers=headers, redirect=False, preload_content=False, **content
        )
        for chunk in response.stream(16 * KIB):
            body += chunk
            on_progress(len(chunk))
            if len(body) > limit:
                response.close()
                raise Failure(one_line(f"{url} sent more than the {limit:,} bytes expected."))
    except urllib3.exceptions.HTTPError as problem:
        cause = getattr(problem, "reason", problem)
        reason = getattr(cause.__cause__, "strerror", None) or cause
        raise Unreachable(one_line(f"Cannot reach {urlsplit(url).netloc}: {reason}.")) from None
    reply = Reply(url, response.status, response.headers, bytes(body))
    if reply.status >= 300:
        raise Refused(reply)
    return reply


def _proxy_for(url: str) -> str | None:
    parts = urlsplit(url)
    direct = is_loopback(url) or proxy_bypass(parts.netloc)
    return None if direct else getproxies().get(parts.scheme)


@cache
def _pool(proxy: str | None) -> urllib3.PoolManager:
    # One retry, of reads alone, for a kept-alive connection that the server has just closed.
    retries = urllib3.Retry(total=1, connect=0, respect_retry_after_header=False)
    options: dict[str, Any] = {"maxsize": CONNECTIONS, "timeout": _TIMEOUT, "retries": retries}
    if not proxy:
        return urllib3.PoolManager(**options)
    address = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    login = urllib3.make_headers(proxy_basic_auth=address.auth and unquote(address.auth))
    return urllib3.ProxyManager(address._replace(auth=None).url, proxy_headers=login, **options)


def _explanation(reply: Reply, data: dict[str, Any]) -> str:
    if location := reply.headers.get("Location"):
        return f"{reply.url} has moved to {location}. Use the new address."
    said = data.get("detail") or data.get("error")
    message = shortened(str(said), 400) if said else f"{reply.url} answered {reply.status}."
    if isinstance(near := data.get("near"), list) and near:
        message += f" Did you mean {', '.join(map(str, near[:3]))}?"
    if delay := reply.headers.get("Retry-After"):
        message += f" Try again in {delay} seconds."
    return message
