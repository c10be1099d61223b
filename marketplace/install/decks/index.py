"""Every version of a deck, from its git source or its scope's one registry, fetched together."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Self

from marketplace.core.base import limits, versions
from marketplace.core.base.git.addresses import without_credentials
from marketplace.core.decks import names
from marketplace.install.client.registry import CONNECTIONS
from marketplace.install.decks.cache import Cache
from marketplace.install.decks.downloads import is_cached
from marketplace.install.decks.protocol import DeckRegistry
from marketplace.install.decks.records import Record, read_record
from marketplace.install.decks.repositories import tagged_versions


class Index:
    """Use it in a `with` block. Offline, it knows only the versions that are in the cache."""

    def __init__(
        self, sources: Mapping[str, str], registry_of: Callable[[str], str], offline: bool
    ) -> None:
        self.sources, self.registry_of, self.offline = sources, registry_of, offline
        self._cache = Cache()
        self._registries: dict[str, DeckRegistry] = {}
        self._asked: dict[str, Future[list[Record]]] = {}
        self._asking = threading.Lock()
        self._pool = ThreadPoolExecutor(CONNECTIONS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def versions(self, decks: Sequence[str]) -> dict[str, list[Record]]:
        asked = {name: self._ask(name) for name in decks}
        return {name: answer.result() for name, answer in asked.items()}

    def origin(self, name: str) -> str:
        return without_credentials(self.sources.get(name) or self.registry_of(name))

    def _ask(self, name: str) -> Future[list[Record]]:
        with self._asking:
            if name not in self._asked:
                self._asked[name] = self._pool.submit(self._list, name)
            return self._asked[name]

    def _list(self, name: str) -> list[Record]:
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

    def _prefetch(self, records: list[Record], registry: str) -> None:
        """Ask early for what the latest version needs. A guess never reaches another host."""
        live = {r.version: r for r in records if versions.is_version(r.version) and not r.yanked}
        latest = versions.latest(live)
        for name in live[latest].requires if latest else ():
            if len(self._asked) >= limits.RESOLVED_DECKS:
                return
            is_listed = not names.name_problem(name) and name not in self.sources
            if is_listed and self.registry_of(name) == registry:
                with suppress(RuntimeError):  # the resolver has finished, and the pool is closed
                    self._ask(name)
