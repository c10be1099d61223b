"""The reading half of the Jennifer registry protocol. No request carries a token."""

import re
import threading
from dataclasses import replace
from urllib.parse import urlencode

from marketplace.core.base.failure import Failure
from marketplace.core.base.text import quoted
from marketplace.core.decks import names
from marketplace.install.client.registry import Refused, Registry
from marketplace.install.decks.cache import Cache
from marketplace.install.decks.records import ARCHIVE, Malformed, Record, read_record
from marketplace.install.decks.standing import note_blocked, note_listing

API_VERSION = 1
_BASE_PATH = re.compile(r"(/(?!\.\.?(/|$))[\w.~-]+)*/?", re.ASCII)


class DeckRegistry:
    """Safe to use from many threads."""

    def __init__(self, url: str, cache: Cache) -> None:
        self.url, self._cache = url, cache
        self._site = Registry(url)
        self._discovering = threading.Lock()
        self._discovered: str | Failure | None = None

    def versions(self, name: str) -> list[Record]:
        """Empty where the registry has no such deck."""
        path = f"{self._base_path()}/deck?{urlencode({'name': name})}"
        try:
            deck = self._site.get(path).json()
        except Refused as refusal:
            if refusal.status == 404:
                return []
            if refusal.status == 410:
                note_blocked(self._cache, self.url, name)
            raise Failure(f"{self.url} refused to list {name}: {refusal}") from None
        if names.fold(str(deck.get("name"))) != name:
            raise Failure(f"Asked for {name}, {self.url} answered with another deck.")
        if not isinstance(listed := deck.get("versions"), dict):
            raise Failure(f"{self.url} sent no map of versions for {name}.")
        note_listing(self._cache, self.url, name, deck)
        return [self._record(name, version, data) for version, data in listed.items()]

    def _record(self, name: str, version: str, data: object) -> Record:
        try:
            record = read_record(name, _preferring_snapshot(data))
            if record.version not in ("", version):
                raise Malformed(f"says that it is {quoted(record.version)}")
        except Malformed as problem:
            what = f"a bad record for {name} {quoted(version)}"
            raise Failure(f"{self.url} sent {what}: it {problem}.") from None
        return replace(record, version=version, registry=self.url)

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
            found = self._site.get("/.well-known/jennifer-registry").json()
        except Refused as refusal:
            if refusal.status == 404:
                return ""
            raise
        apis = found.get("apis")
        mounts = [api for api in apis if isinstance(api, dict)] if isinstance(apis, list) else []
        mount = next((api for api in mounts if api.get("version") == API_VERSION), None)
        if mount is None:
            raise Failure(f"{self.url} does not serve version {API_VERSION} of the deck protocol.")
        if isinstance(features := found.get("features"), list) and "deck" not in features:
            raise Failure(f"{self.url} does not list decks, so nothing can be installed from it.")
        path = mount.get("basePath") or ""
        if not isinstance(path, str) or not _BASE_PATH.fullmatch(path):
            raise Failure(f"{self.url} names the base path {quoted(str(path))}, which is unsafe.")
        return path.rstrip("/")


def _preferring_snapshot(data: object) -> object:
    """Beside a git pin, a Sandmarket site offers its own copy, which outlives the repository."""
    if not isinstance(data, dict) or not isinstance(copy := data.get("snapshot"), dict):
        return data
    pin = {"url": copy.get("url"), "checksum": copy.get("checksum"), "ref": "", "commit": ""}
    return data | pin | {"kind": ARCHIVE}
