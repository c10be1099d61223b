"""Choosing the version of each deck: the locked one wherever it fits the manifest and engine."""

import os
import shutil
import subprocess
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from marketplace.core.base.findings import Failure
from marketplace.core.base.text import one_line, quoted
from marketplace.core.base.tree import Notify
from marketplace.core.base.versions import is_version, precedence
from marketplace.core.decks import engines, names
from marketplace.core.decks.constraints import satisfies
from marketplace.core.decks.editing import require_valid
from marketplace.core.decks.engines import Engine
from marketplace.core.decks.manifest import Manifest
from marketplace.core.decks.resolver import Candidate, Unresolvable, resolve
from marketplace.install.decks import lockfile
from marketplace.install.decks.listed import lock_breaches
from marketplace.install.decks.lockfile import DeckVersion, Lock
from marketplace.install.decks.registry import Index
from marketplace.install.decks.scopes import registry_for, same_registry
from marketplace.install.policy import NAME as POLICY
from marketplace.install.policy import Policy, passed_over, require

_SECONDS = 10


@dataclass(frozen=True)
class Options:
    registry: str | None = None
    engine: Engine | None = None
    dev: bool = False
    frozen: bool = False
    offline: bool = False
    notify: Notify = lambda message: None
    subject: str = "your project"  # what messages call the root
    policy: Policy = field(default_factory=Policy)


class Planner:
    """Decides whether the lockfile still holds, and resolves again where it does not."""

    def __init__(
        self,
        manifest: Manifest,
        lock: Lock,
        options: Options,
        registry_of: Callable[[str], str] | None = None,
    ) -> None:
        self.manifest, self.lock, self.options = manifest, lock, options
        # A deck is here twice if it is a dev deck too.
        self.needs = lockfile.needs_of(manifest, lock, options.dev)
        self._unapproved: dict[str, list[str]] = {}  # the versions that the policy left out
        self.registry_of = registry_of or (
            lambda name: registry_for(name, manifest.registries, options.registry)
        )

    def install(self, explain: bool = True) -> Lock:
        self._require_engine({})
        used = lockfile.reachable(self.lock, dict(self.needs))
        self._require_same_registries(used)
        reason = next(lockfile.stale_reasons(self.manifest, self.lock, self.options.dev), None)
        unused = sorted(self.lock.keys() - used.keys())
        if self.options.frozen and (reason or unused):
            raise Failure(
                f"{lockfile.NAME} is out of date: {reason or f'nothing needs {unused[0]}'}. "
                "--frozen leaves it as it is, so run `sandmarket deck install` first."
            )
        if reason is None:
            self._require_engine(used)
            return self._allowed(used)
        if self.lock and explain:
            self.options.notify(f"Choosing versions again: {reason}.")
        return self._allowed(self._choose(released=()))

    def update(self, released: Collection[str]) -> Lock:
        self._require_engine({})
        used = lockfile.reachable(self.lock, dict(self.needs))
        self._require_same_registries({n: r for n, r in used.items() if n not in released})
        return self._allowed(self._choose(released))

    def has_moved(self, record: DeckVersion) -> bool:
        """Whether its scope now resolves at another registry than the one it was locked from."""
        listed = bool(record.registry) and record.name not in self.manifest.sources
        return listed and not same_registry(record.registry, self.registry_of(record.name))

    @cached_property
    def _locked(self) -> Lock:
        """The locked versions whose source or registry is still the same."""
        return {
            name: record
            for name, record in self.lock.items()
            if lockfile.has_source(record, self.manifest.sources) and not self.has_moved(record)
        }

    def _allowed(self, lock: Lock) -> Lock:
        policy, offline = self.options.policy, self.options.offline
        if policy.restricts_sources:
            require(lock_breaches(lock, policy, self.registry_of, offline), "these decks")
        return lock

    def _choose(self, released: Collection[str]) -> Lock:
        """Moves as few locked versions as possible, apart from those that are `released`."""
        kept = {name: record for name, record in self._locked.items() if name not in released}
        roots = dict(self.needs)
        # An update may need to move what its decks depend on, but not the project's other decks.
        held = {name for name in kept if name in roots or not released}
        with Index(self.manifest.sources, self.registry_of, self.options.offline) as index:
            if held:
                with suppress(Unresolvable):
                    return self._resolve(index, kept, held)
            try:
                return self._resolve(index, kept, set())
            except Unresolvable as failure:
                if left_out := self._unapproved.get(failure.deck):
                    newest = ", ".join(sorted(left_out, key=precedence, reverse=True)[:5])
                    reason = f"{POLICY} has approved-only, and these are not approved: {newest}."
                    raise Failure(f"{failure}\n{reason}") from None
                if failure.kind == "missing" and not names.name_problem(failure.deck):
                    raise Failure(f"{failure}\n{index.where_searched(failure.deck)}") from None
                raise

    def _resolve(self, index: Index, kept: Lock, held: set[str]) -> Lock:
        def provide(decks: Sequence[str]) -> dict[str, list[Candidate]]:
            for name in decks:
                _require_source(name, self.manifest, self.registry_of, self.options.policy)
            return {
                name: self._candidates(name, records, kept.get(name), name in held)
                for name, records in index.versions(decks).items()
            }

        chosen = resolve(
            dict(self.needs),
            provide,
            conflicts=self.manifest.conflicts,
            engine=self.options.engine,
            root_label=self.options.subject,
            preferred={name: record.version for name, record in kept.items()},
        )
        lock = {name: self._trusted(candidate.record) for name, candidate in chosen.items()}
        for name in sorted(lock.keys() - held):
            self._tell_of_newer(name, lock)
        return lock

    def _tell_of_newer(self, name: str, lock: Lock) -> None:
        """Of the highest version that only the want of approval kept out."""
        if unapproved := self._unapproved.get(name):
            needs = [
                *self.needs,
                *(it for record in lock.values() for it in record.requires.items()),
            ]
            constraints = [text or "*" for needed, text in needs if needed == name]
            fitting = (it for it in unapproved if all(satisfies(it, text) for text in constraints))
            best = max([lock[name].version, *fitting], key=precedence)
            if best != lock[name].version:
                self.options.notify(passed_over(name, best))

    def _candidates(
        self, name: str, published: list[DeckVersion], kept: DeckVersion | None, held: bool
    ) -> list[Candidate]:
        records = {record.version: record for record in published}
        if self.options.policy.approved_only:
            offered = (it for it in published if is_version(it.version) and not it.yanked)
            self._unapproved[name] = [it.version for it in offered if not it.approved]
            records = {number: record for number, record in records.items() if record.approved}
            kept = kept if kept and kept.version in records else None
        if kept:
            # The lockfile's pin is kept, whatever is published under that version now.
            conflicts = records.get(kept.version, kept).conflicts
            records = ({} if held else records) | {kept.version: replace(kept, conflicts=conflicts)}
        return [record.candidate() for record in self._meeting_both(name, records.values())]

    def _meeting_both(self, name: str, records: Iterable[DeckVersion]) -> list[DeckVersion]:
        """The resolver takes one constraint on a root, so a second one is applied here."""
        *others, _ = [text for needed, text in self.needs if needed == name] or ["*"]
        return [r for r in records if all(satisfies(r.version, text) for text in others)]

    def _trusted(self, record: DeckVersion) -> DeckVersion:
        require_installable(record)
        old = self._locked.get(record.name)
        same = old and (old.version, old.kind) == (record.version, record.kind)
        if old and same and record.registry and old.pin != record.pin:
            raise Failure(
                f"{record.registry} now serves other content for {record}, and a version never "
                "changes. If you trust the change, take its entry out of the lockfile."
            )
        return record

    def _require_same_registries(self, lock: Lock) -> None:
        for name, record in sorted(lock.items()):
            if self.has_moved(record):
                scope, old = names.split(name)[0], one_line(record.registry)
                raise Failure(
                    f"{name} was locked from the registry {old}, "
                    f"but @{scope} now resolves at {self.registry_of(name)}.\n"
                    f"  To stay:  sandmarket deck registry {scope} {old}\n"
                    "  To move:  sandmarket deck update"
                )

    def _require_engine(self, lock: Lock) -> None:
        engine, subject = self.options.engine, self.options.subject
        lines = (
            engine_problems(engine, subject, self.manifest.engines, lock.values()) if engine else []
        )
        if lines:
            advice = ["`sandmarket deck update` chooses versions that it can run."] if lock else []
            listed = [f"  {line}" for line in lines]
            raise Failure("\n".join([f"The engine is {engine}, but:", *listed, *advice]))


def _require_source(
    name: str, manifest: Manifest, registry_of: Callable[[str], str], policy: Policy
) -> None:
    source = f"git+{manifest.sources[name]}" if name in manifest.sources else registry_of(name)
    require(policy.source_breaches(name, source), name)


def require_installable(record: DeckVersion) -> None:
    if problem := record.problem():
        raise Failure(f"{record} cannot be installed: it {problem}.")


def best_version(name: str, constraint: str, manifest: Manifest, options: Options) -> DeckVersion:
    """The best version of one deck, ignoring its dependencies. `manifest` maps the sources."""
    require_valid("decks", name, constraint)
    name = names.fold(name)
    registry_of = partial(registry_for, mapping=manifest.registries, option=options.registry)
    _require_source(name, manifest, registry_of, options.policy)
    with Index(manifest.sources, registry_of, options.offline) as index:
        records = index.versions([name])[name]
        if not records:
            raise Failure(f"There is no deck {name}. {index.where_searched(name)}")
    if options.policy.approved_only:
        approved = [it for it in records if it.approved and satisfies(it.version, constraint)]
        records = approved or records
    alone = [replace(record.candidate(), requires={}, conflicts={}) for record in records]
    chosen = resolve(
        {name: constraint}, lambda _: {name: alone}, engine=options.engine, root_label="the request"
    )
    best: DeckVersion = chosen[name].record
    require_installable(best)
    return best


def installed_engine() -> Engine | None:
    named = os.environ.get("JVC_JENNIFER")
    program = next(filter(None, map(shutil.which, [named] if named else engines.KNOWN)), None)
    if program is None:
        if named:
            raise Failure(f"JVC_JENNIFER is {quoted(named)}, which is not a program.")
        return None
    try:
        printed = subprocess.check_output(
            [program, "version"], stdin=subprocess.DEVNULL, timeout=_SECONDS, errors="replace"
        )
    except (OSError, subprocess.SubprocessError):
        raise Failure(f"`{program} version` failed. Pass --engine NAME@VERSION.") from None
    words = (word.removeprefix("v") for word in printed.split())
    name = engines.TINY if Path(program).name.startswith(engines.TINY) else engines.FULL
    return Engine(name, next(filter(is_version, words), ""))


def engine_problems(
    engine: Engine, root: str, own: Mapping[str, str], decks: Iterable[DeckVersion]
) -> list[str]:
    """A line for the root, whose table is `own`, and for each deck that the engine cannot run."""
    tables = {root: own} | {str(deck): deck.engines for deck in decks}
    return [
        one_line(f"{who} needs {engines.describe(table)}")
        for who, table in tables.items()
        if not engine.runs(table)
    ]
