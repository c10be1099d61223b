"""Choosing versions, while moving as few of the locked ones as possible."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from marketplace.core.base.failure import Failure
from marketplace.core.decks import names
from marketplace.core.decks.constraints import satisfies
from marketplace.core.decks.engines import Engine
from marketplace.core.decks.resolver import Candidate, Unresolvable, resolve
from marketplace.install.decks.index import Index
from marketplace.install.decks.lockfile import Lock
from marketplace.install.decks.records import Record


@dataclass(frozen=True)
class Chooser:
    index: Index
    subject: str
    needs: list[tuple[str, str]]  # a deck is here twice if it is a dev deck too
    conflicts: dict[str, str]
    engine: Engine | None
    locked: Lock

    def choose(self, released: Collection[str] = ()) -> Lock:
        """`released` names the locked decks that are to move forward."""
        kept = {name: record for name, record in self.locked.items() if name not in released}
        roots = dict(self.needs)
        # An update may need to move what its decks depend on, but not the project's other decks.
        held = [name for name in kept if name in roots or not released]
        if held:
            with suppress(Unresolvable):
                return self._resolve(kept, set(held))
        try:
            return self._resolve(kept, set())
        except Unresolvable as failure:
            if failure.kind == "missing" and not names.name_problem(failure.deck):
                raise Failure(
                    f"{failure}\n{where_it_was_sought(self.index, failure.deck)}"
                ) from None
            raise

    def _resolve(self, kept: Lock, held: set[str]) -> Lock:
        def provide(decks: Sequence[str]) -> dict[str, list[Candidate]]:
            return {
                name: self._candidates(name, records, kept.get(name), name in held)
                for name, records in self.index.versions(decks).items()
            }

        chosen = resolve(
            dict(self.needs),
            provide,
            conflicts=self.conflicts,
            engine=self.engine,
            root_label=self.subject,
            preferred={name: record.version for name, record in kept.items()},
        )
        return {name: self._trusted(candidate.record) for name, candidate in chosen.items()}

    def _candidates(
        self, name: str, published: list[Record], kept: Record | None, held: bool
    ) -> list[Candidate]:
        records = {record.version: record for record in published}
        if kept:
            # The lockfile's pin stands, whatever is published under that version now.
            conflicts = records.get(kept.version, kept).conflicts
            records = ({} if held else records) | {kept.version: replace(kept, conflicts=conflicts)}
        return [record.candidate() for record in self._meeting_both(name, records.values())]

    def _meeting_both(self, name: str, records: Iterable[Record]) -> list[Record]:
        """The resolver takes one constraint on a root, so a second one is applied here."""
        *others, _ = [text for needed, text in self.needs if needed == name] or ["*"]
        return [r for r in records if all(satisfies(r.version, text) for text in others)]

    def _trusted(self, record: Record) -> Record:
        require_sound(record)
        old = self.locked.get(record.name)
        same = old and (old.version, old.kind) == (record.version, record.kind)
        if old and same and record.registry and old.pin != record.pin:
            raise Failure(
                f"{record.registry} now serves other content for {record}, and a version never "
                "changes. If you trust the change, take its entry out of the lockfile."
            )
        return record


def require_sound(record: Record) -> None:
    if problem := record.problem():
        raise Failure(f"{record} cannot be installed: it {problem}.")


def where_it_was_sought(index: Index, name: str) -> str:
    if index.offline:
        return "Only the cache was searched. Run the command without --offline."
    if name in index.sources:
        return f"No version tag of {index.origin(name)} has a manifest with that name."
    scope = names.split(name)[0]
    return (
        f"@{scope} resolves at {index.origin(name)} alone. "
        f"To use another registry: sandmarket deck registry {scope} URL"
    )
