"""Listing the versions of decks, from Jennifer registries and git sources."""

import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, Self
from urllib.parse import urlencode

from msgspec import UNSET, to_builtins

from marketplace.core.base import limits, versions
from marketplace.core.base.findings import Failure
from marketplace.core.base.git.addresses import without_credentials
from marketplace.core.base.text import quoted
from marketplace.core.base.wire import SchemaError, convert
from marketplace.core.decks import names
from marketplace.core.decks.protocol import (
    API_VERSION,
    ARCHIVE,
    DISCOVERY_PATH,
    Deck,
    Discovery,
    Notices,
    VersionRecord,
)
from marketplace.install.client.registry import CONNECTIONS, Refused, Registry
from marketplace.install.decks.cache import Cache
from marketplace.install.decks.fetch import is_cached, tagged_versions
from marketplace.install.decks.lockfile import DeckVersion, read_record, without_nulls
from marketplace.install.decks.status import note_blocked, note_listing

_BASE_PATH = re.compile(r"(/(?!\.\.?(/|$))[\w.~-]+)*/?", re.ASCII)


class Index:
    """The versions of each deck, fetched in parallel from its git source or its registry.

    Use it in a `with` block. Offline, it knows only the versions that are in the cache.
    """

    def __init__(
        self, sources: Mapping[str, str], registry_of: Callable[[str], str], offline: bool
    ) -> None:
        self.sources, self.registry_of, self.offline = sources, registry_of, offline
        self._cache = Cache()
        self._registries: dict[str, DeckRegistry] = {}
        self._asked: dict[str, Future[list[DeckVersion]]] = {}
        self._asking = threading.Lock()
        self._pool = ThreadPoolExecutor(CONNECTIONS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def versions(self, decks: Sequence[str]) -> dict[str, list[DeckVersion]]:
        asked = {name: self._ask(name) for name in decks}
        return {name: answer.result() for name, answer in asked.items()}

    def where_searched(self, name: str) -> str:
        """Advice for when a deck was not found."""
        if self.offline:
            return "Only the cache was searched. Run the command without --offline."
        origin = without_credentials(self.sources.get(name) or self.registry_of(name))
        if name in self.sources:
            return f"No version tag of {origin} has a manifest with that name."
        scope = names.split(name)[0]
        return (
            f"@{scope} resolves at {origin} alone. "
            f"To use another registry: sandmarket deck registry {scope} URL"
        )

    def _ask(self, name: str) -> Future[list[DeckVersion]]:
        with self._asking:
            if name not in self._asked:
                self._asked[name] = self._pool.submit(self._list, name)
            return self._asked[name]

    def _list(self, name: str) -> list[DeckVersion]:
        subject = f"versions {name} {self.sources.get(name) or self.registry_of(name)}"
        if self.offline:
            noted = (read_record(name, data) for data in self._cache.note(subject) or ())
            return [record for record in noted if is_cached(record, self._cache)]
        if name in self.sources:
            records = tagged_versions(name, self.sources[name])
        else:
            url = self.registry_of(name)
            registry = self._registries.setdefault(url, DeckRegistry(url, self._cache))
            records = registry.versions(name)
            self._prefetch(records, url)
        self._cache.keep_note(subject, [vars(record) for record in records])
        return records

    def _prefetch(self, records: list[DeckVersion], registry: str) -> None:
        """Start fetching the latest version's dependencies, if they are on the same registry."""
        live = {r.version: r for r in records if versions.is_version(r.version) and not r.yanked}
        latest = versions.latest(live)
        for name in live[latest].requires if latest else ():
            if len(self._asked) >= limits.RESOLVED_DECKS:
                return
            is_listed = not names.name_problem(name) and name not in self.sources
            if is_listed and self.registry_of(name) == registry:
                with suppress(RuntimeError):  # the resolver has finished, and the pool is closed
                    self._ask(name)


class DeckRegistry:
    """A client for the protocol's reads. Safe to use from many threads."""

    def __init__(self, url: str, cache: Cache) -> None:
        self.url, self._cache = url, cache
        self._site = Registry(url)
        self._discovering = threading.Lock()
        self._discovered: str | Failure | None = None

    def versions(self, name: str) -> list[DeckVersion]:
        """Empty where the registry has no such deck."""
        path = f"{self._base_path()}/deck?{urlencode({'name': name})}"
        try:
            listing = without_nulls(self._site.get(path).json())
        except Refused as refusal:
            if refusal.status == 404:
                return []
            if refusal.status == 410:
                note_blocked(self._cache, self.url, name)
            raise Failure(f"{self.url} refused to list {name}: {refusal}") from None
        with self._reading(f"a bad listing for {name}"):
            deck = convert(listing, Deck[Any])
        if names.fold(deck.name) != name:
            raise Failure(f"Asked for {name}, {self.url} answered with another deck.")
        sent, records = {}, []
        for version, data in deck.versions.items():
            with self._reading(f"a bad record for {name} {quoted(version)}"):
                sent[version] = convert(without_nulls(data), VersionRecord)
                records.append(self._record(name, version, sent[version]))
        with suppress(SchemaError):
            note_listing(self._cache, self.url, name, convert(listing, Notices), sent)
        return records

    def _record(self, name: str, version: str, sent: VersionRecord) -> DeckVersion:
        if sent.version not in ("", version):
            raise SchemaError(f"it says that it is {quoted(sent.version)}")
        fields = to_builtins(sent) | {"version": version, "registry": self.url}
        if sent.snapshot:  # preferred to a git pin, since it outlives the repository
            fields |= to_builtins(sent.snapshot) | {"kind": ARCHIVE, "ref": "", "commit": ""}
            fields["git_pin"] = f"{sent.url}#{sent.commit}"
        return read_record(name, fields)

    @contextmanager
    def _reading(self, what: str) -> Iterator[None]:
        try:
            yield
        except SchemaError as problem:
            raise Failure(f"{self.url} sent {what}: {problem}.") from None

    def _base_path(self) -> str:
        """Asked once. A failure is kept too, or each deck would wait out its own timeout."""
        with self._discovering:
            if self._discovered is None:
                try:
                    self._discovered = self._discover()
                except Failure as failure:
                    self._discovered = failure
        if isinstance(self._discovered, Failure):
            raise self._discovered
        return self._discovered

    def _discover(self) -> str:
        try:
            found = self._site.get(DISCOVERY_PATH).decode(Discovery)
        except Refused as refusal:
            if refusal.status == 404:
                return ""
            raise
        mount = next((api for api in found.apis if api.version == API_VERSION), None)
        if mount is None:
            raise Failure(f"{self.url} does not serve version {API_VERSION} of the deck protocol.")
        if found.features is not UNSET and "deck" not in found.features:
            raise Failure(f"{self.url} does not list decks, so nothing can be installed from it.")
        if not _BASE_PATH.fullmatch(path := mount.base_path):
            raise Failure(f"{self.url} names the base path {quoted(path)}, which is unsafe.")
        return path.rstrip("/")
