"""Deck versions, and camcorder.lock, which pins them and which jvc reads and writes too."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from marketplace.core.base import limits, versions
from marketplace.core.base.git.addresses import source_problem
from marketplace.core.base.lockfiles import Format
from marketplace.core.base.text import one_line, quoted
from marketplace.core.base.urls import url_problem
from marketplace.core.base.wire import SchemaError, convert
from marketplace.core.decks import names
from marketplace.core.decks.constraints import satisfies
from marketplace.core.decks.manifest import Manifest
from marketplace.core.decks.protocol import ARCHIVE, GIT
from marketplace.core.decks.resolver import Candidate

_CHECKSUM = re.compile(r"sha256:[0-9a-f]{64}")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_REMOTE = re.compile(r"(https?|git|ssh)://(\w[\w.-]*@)?[\w\[][\w.:\]-]*/[!-~]*", re.ASCII)
NAME = "camcorder.lock"

_FORMAT = Format(
    NAME,
    version=1,
    when_damaged="Restore it from version control, or delete it to choose versions afresh.",
    when_conflicted="Take either side's file whole, then run `sandmarket deck install`.",
)


@dataclass(frozen=True)
class DeckVersion:
    """One version of a deck, from a registry, a git tag or the lockfile. Check `problem` first."""

    name: str = ""
    version: str = ""
    url: str = ""
    kind: str = ARCHIVE
    checksum: str = ""
    ref: str = ""
    commit: str = ""
    engines: dict[str, str] = field(default_factory=dict)
    requires: dict[str, str] = field(default_factory=dict)
    capabilities: tuple[str, ...] = ()
    registry: str = ""  # empty for a deck from [sources]
    # The lockfile has no place for these.
    conflicts: dict[str, str] = field(default_factory=dict, compare=False)
    yanked: bool = field(default=False, compare=False)
    approved: bool = field(default=False, compare=False)
    git_pin: str = field(default="", compare=False)  # URL#COMMIT, of a snapshot's original
    description: str = field(default="", compare=False)
    license: str = field(default="", compare=False)

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    @property
    def pin(self) -> str:
        """The commit or checksum that fixes its content."""
        return self.commit if self.kind == GIT else self.checksum

    @property
    def is_from_sources(self) -> bool:
        return self.kind == GIT and not self.registry

    def candidate(self) -> Candidate:
        return Candidate(
            self.name, self.version, self.requires, self.conflicts, self.engines, self.yanked, self
        )

    def problem(self) -> str | None:
        """Why it cannot be fetched safely, worded to follow "it"."""
        if not versions.is_version(self.version):
            return f"has the version {quoted(self.version)}, which is not SemVer"
        if self.kind not in (ARCHIVE, GIT):
            return f"is of the unknown kind {quoted(self.kind)}"
        if self.kind == ARCHIVE and not _CHECKSUM.fullmatch(self.checksum):
            return "has no valid sha256 checksum"
        if self.kind == GIT and not _COMMIT.fullmatch(self.commit):
            return "has no valid commit id"
        if problem := self._address_problem():
            return f"has the address {quoted(self.url)}, which {problem}"
        return None

    def _address_problem(self) -> str | None:
        if len(self.url) > limits.URL_CHARACTERS:
            return f"is over the limit of {limits.URL_CHARACTERS:,} characters"
        if self.kind == ARCHIVE:
            return url_problem(self.url)
        if self.is_from_sources:
            return source_problem(self.url)  # and is used only if the manifest agrees
        return None if _REMOTE.fullmatch(self.url) else "is not an http, https, ssh or git URL"


Lock = dict[str, DeckVersion]


def read_record(name: str, data: object) -> DeckVersion:
    """From parsed JSON. Raises `SchemaError`."""
    record = convert(without_nulls(data), DeckVersion)
    return replace(
        record,
        name=name,
        kind=record.kind or ARCHIVE,
        requires=_by_folded_name(record.requires),
        conflicts=_by_folded_name(record.conflicts),
    )


def without_nulls(data: object) -> object:
    """A null field counts as absent, since programs in Go write an empty map or list that way."""
    return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


def _by_folded_name(table: dict[str, str]) -> dict[str, str]:
    folded = {names.fold(name): constraint for name, constraint in table.items()}
    if len(folded) < len(table):
        raise SchemaError("it names one deck twice, in different letter case")
    return folded


def parse(content: bytes) -> Lock:
    if not isinstance(decks := _FORMAT.read(content).get("decks"), dict):
        raise _FORMAT.damaged('it has no "decks" object')
    lock: Lock = {}
    for name, data in decks.items():
        if problem := names.name_problem(name):
            raise _FORMAT.damaged(f"{quoted(name)} {problem}")
        if (name := names.fold(name)) in lock:
            raise _FORMAT.damaged(f"it lists {name} twice")
        lock[name] = _locked_version(name, data)
    return lock


def serialise(lock: Lock) -> bytes:
    """Sorted, so that a change to one deck is a change to a few lines."""
    return _FORMAT.write({"decks": lock_as_json(lock)})


def lock_as_json(lock: Lock) -> dict[str, Any]:
    return {name: as_json(lock[name]) for name in sorted(lock)}


def as_json(record: DeckVersion) -> dict[str, Any]:
    is_git = record.kind == GIT
    return {
        "version": record.version,
        "url": record.url,
        "kind": record.kind,
        **({"ref": record.ref, "commit": record.commit} if is_git else {"checksum": record.pin}),
        "engines": record.engines,
        "requires": record.requires,
        "capabilities": list(record.capabilities),
        **({"registry": record.registry} if record.registry else {}),
    }


def _locked_version(name: str, data: object) -> DeckVersion:
    try:
        record = read_record(name, data)
    except SchemaError as problem:
        raise _FORMAT.damaged(f"for {name}, {problem}") from None
    if fault := record.problem():
        raise _FORMAT.damaged(f"{name} {fault}")
    return record


def needs_of(manifest: Manifest, lock: Lock, dev: bool) -> list[tuple[str, str]]:
    """The project's own requirements. A dev deck that is locked stays so, with or without `dev`."""
    kept = [(name, text) for name, text in manifest.dev_decks.items() if dev or name in lock]
    return [*manifest.decks.items(), *kept]


def reachable(lock: Lock, roots: Iterable[str]) -> Lock:
    found: Lock = {}
    waiting = list(roots)
    while waiting:
        name = waiting.pop()
        if name in lock and name not in found:
            found[name] = lock[name]
            waiting += lock[name].requires
    return found


def stale_reasons(manifest: Manifest, lock: Lock, dev: bool) -> Iterator[str]:
    """Each reason why the lockfile no longer satisfies the manifest. It takes no network."""
    needs = needs_of(manifest, lock, dev)
    yield from _unsatisfied("your project", needs, lock)
    for name, record in reachable(lock, dict(needs)).items():
        yield from _unsatisfied(str(record), record.requires.items(), lock)
        if name in manifest.conflicts and satisfies(record.version, manifest.conflicts[name]):
            yield f"your project conflicts with {record}"
        if not has_source(record, manifest.sources):
            yield f"the source of {name} has changed"


def has_source(record: DeckVersion, sources: Mapping[str, str]) -> bool:
    """Whether it comes from the repository that [sources] names, or both name none."""
    return sources.get(record.name) == (record.url if record.is_from_sources else None)


def _unsatisfied(who: str, needs: Iterable[tuple[str, str]], lock: Lock) -> Iterator[str]:
    for name, constraint in needs:
        if name not in lock:
            yield one_line(f"{who} needs {name}, which is not locked")
        elif not satisfies(lock[name].version, constraint or "*"):
            yield one_line(f"{who} needs {name} {constraint}, and {lock[name].version} is locked")
