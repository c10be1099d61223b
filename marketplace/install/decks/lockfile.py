"""camcorder.lock, which jvc reads and writes too."""

from typing import Any

from marketplace.core.base.lockfiles import Format
from marketplace.core.base.text import quoted
from marketplace.core.decks import names
from marketplace.install.decks.records import GIT, Malformed, Record, read_record

NAME = "camcorder.lock"

_FORMAT = Format(
    NAME,
    version=1,
    when_damaged="Restore it from version control, or delete it to choose versions afresh.",
    when_conflicted="Take either side's file whole, then run `sandmarket deck install`.",
)

Lock = dict[str, Record]


def parse(content: bytes) -> Lock:
    if not isinstance(decks := _FORMAT.read(content).get("decks"), dict):
        raise _FORMAT.damaged('it has no "decks" object')
    lock: Lock = {}
    for name, data in decks.items():
        if problem := names.name_problem(name):
            raise _FORMAT.damaged(f"{quoted(name)} {problem}")
        if (name := names.fold(name)) in lock:
            raise _FORMAT.damaged(f"it lists {name} twice")
        lock[name] = _entry(name, data)
    return lock


def serialise(lock: Lock) -> bytes:
    """Sorted, so that a change to one deck is a change to a few lines."""
    return _FORMAT.write({"decks": {name: as_json(lock[name]) for name in sorted(lock)}})


def as_json(record: Record) -> dict[str, Any]:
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


def _entry(name: str, data: object) -> Record:
    try:
        record = read_record(name, data)
    except Malformed as problem:
        raise _FORMAT.damaged(f"{name} {problem}") from None
    if fault := record.problem():
        raise _FORMAT.damaged(f"{name} {fault}")
    return record
