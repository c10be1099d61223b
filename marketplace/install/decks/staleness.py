"""Whether a lockfile still answers to its manifest. It takes no network to tell."""

from collections.abc import Iterable, Iterator, Mapping

from marketplace.core.base.text import one_line
from marketplace.core.decks.constraints import satisfies
from marketplace.core.decks.manifest import Manifest
from marketplace.install.decks.lockfile import Lock
from marketplace.install.decks.records import Record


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


def unmet(manifest: Manifest, lock: Lock, dev: bool) -> Iterator[str]:
    """Each reason why versions must be chosen again."""
    needs = needs_of(manifest, lock, dev)
    yield from _unsatisfied("your project", needs, lock)
    for name, record in reachable(lock, dict(needs)).items():
        yield from _unsatisfied(str(record), record.requires.items(), lock)
        if name in manifest.conflicts and satisfies(record.version, manifest.conflicts[name]):
            yield f"your project conflicts with {record}"
        if not has_source(record, manifest.sources):
            yield f"the source of {name} has changed"


def has_source(record: Record, sources: Mapping[str, str]) -> bool:
    """Whether it comes from the repository that [sources] names, or both name none."""
    return sources.get(record.name) == (record.url if record.is_from_sources else None)


def _unsatisfied(who: str, needs: Iterable[tuple[str, str]], lock: Lock) -> Iterator[str]:
    for name, constraint in needs:
        if name not in lock:
            yield one_line(f"{who} needs {name}, which is not locked")
        elif not satisfies(lock[name].version, constraint or "*"):
            yield one_line(f"{who} needs {name} {constraint}, and {lock[name].version} is locked")
