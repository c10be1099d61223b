"""Which version of each deck a project gets: the locked one, wherever it still holds."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from marketplace.core.base.failure import Failure
from marketplace.core.base.locking import Notify
from marketplace.core.base.text import one_line
from marketplace.core.decks.engines import Engine
from marketplace.core.decks.manifest import Manifest
from marketplace.core.decks.names import split
from marketplace.install.decks import lockfile, staleness
from marketplace.install.decks.choosing import Chooser
from marketplace.install.decks.index import Index
from marketplace.install.decks.interpreter import misfits
from marketplace.install.decks.lockfile import Lock
from marketplace.install.decks.records import Record
from marketplace.install.decks.scopes import registry_for, same_registry


@dataclass(frozen=True)
class Options:
    registry: str | None = None
    engine: Engine | None = None
    dev: bool = False
    frozen: bool = False
    offline: bool = False
    notify: Notify = lambda message: None
    subject: str = "your project"  # what messages call the root


class Planner:
    def __init__(
        self,
        manifest: Manifest,
        lock: Lock,
        options: Options,
        registry_of: Callable[[str], str] | None = None,
    ) -> None:
        self.manifest, self.lock, self.options = manifest, lock, options
        self.needs = staleness.needs_of(manifest, lock, options.dev)
        self.registry_of = registry_of or (
            lambda name: registry_for(name, manifest.registries, options.registry)
        )

    def install(self, explain: bool = True) -> Lock:
        self._require_engine({})
        used = staleness.reachable(self.lock, dict(self.needs))
        self._require_same_registries(used)
        reason = next(staleness.unmet(self.manifest, self.lock, self.options.dev), None)
        unused = sorted(self.lock.keys() - used.keys())
        if self.options.frozen and (reason or unused):
            raise Failure(
                f"{lockfile.NAME} is out of date: {reason or f'nothing needs {unused[0]}'}. "
                "--frozen leaves it as it is, so run `sandmarket deck install` first."
            )
        if reason is None:
            self._require_engine(used)
            return used
        if self.lock and explain:
            self.options.notify(f"Choosing versions again: {reason}.")
        return self._choose(released=())

    def update(self, released: Collection[str]) -> Lock:
        self._require_engine({})
        used = staleness.reachable(self.lock, dict(self.needs))
        self._require_same_registries({n: r for n, r in used.items() if n not in released})
        return self._choose(released)

    def has_moved(self, record: Record) -> bool:
        """Whether its scope now resolves at another registry than the one it was locked from."""
        listed = bool(record.registry) and record.name not in self.manifest.sources
        return listed and not same_registry(record.registry, self.registry_of(record.name))

    def _choose(self, released: Collection[str]) -> Lock:
        manifest = self.manifest
        valid = {
            name: record
            for name, record in self.lock.items()
            if staleness.has_source(record, manifest.sources) and not self.has_moved(record)
        }
        with Index(manifest.sources, self.registry_of, self.options.offline) as index:
            engine, subject = self.options.engine, self.options.subject
            chooser = Chooser(index, subject, self.needs, manifest.conflicts, engine, valid)
            return chooser.choose(released)

    def _require_same_registries(self, lock: Lock) -> None:
        for name, record in sorted(lock.items()):
            if self.has_moved(record):
                scope, old = split(name)[0], one_line(record.registry)
                raise Failure(
                    f"{name} was locked from the registry {old}, "
                    f"but @{scope} now resolves at {self.registry_of(name)}.\n"
                    f"  To stay:  sandmarket deck registry {scope} {old}\n"
                    "  To move:  sandmarket deck update"
                )

    def _require_engine(self, lock: Lock) -> None:
        engine, subject = self.options.engine, self.options.subject
        lines = misfits(engine, subject, self.manifest.engines, lock.values()) if engine else []
        if lines:
            advice = ["`sandmarket deck update` chooses versions that it can run."] if lock else []
            listed = [f"  {line}" for line in lines]
            raise Failure("\n".join([f"The engine is {engine}, but:", *listed, *advice]))
