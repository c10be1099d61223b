"""What a deck pulls in from this catalogue, on every engine that it runs on.

Blocked and yanked decks count wherever a deck cannot do without them: projects that locked them
still run them, so withdrawing a deck must not make its dependants look safer.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from django.db.models import QuerySet

from marketplace.core.base import limits
from marketplace.core.base.graph import Graph
from marketplace.core.base.status import Notice
from marketplace.core.decks.engines import Engine, boundaries
from marketplace.core.decks.graph import dependency_graph
from marketplace.core.decks.resolver import Candidate, Unresolvable, resolve
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.status import status_of
from marketplace.site.catalog.visibility import PUBLIC, visible
from marketplace.site.common.caching import depends_on

# Past either limit, resolving stops and every version that was considered counts.
ENGINES_RESOLVED = 32
_STEPS_FOR_AN_ENGINE = limits.SERVER_RESOLUTION_STEPS // ENGINES_RESOLVED

resolve_bounded = partial(
    resolve, max_decks=limits.SERVER_RESOLVED_DECKS, max_steps=limits.SERVER_RESOLUTION_STEPS
)

Chosen = dict[str, Candidate]  # without the root


@dataclass(frozen=True)
class Closure:
    root: Candidate
    chosen: Chosen  # by an install that is held to no engine
    alternatives: Collection[Candidate]  # the other versions that some engine gets
    problem: str  # why the chosen cannot be installed together
    withdrawn: dict[str, Notice]  # those of the chosen that are blocked or yanked
    consulted: Collection[str]  # the decks whose releases could change any of this

    @property
    def unknown(self) -> dict[str, str]:
        """Decks that are needed but were not found, each with a constraint on it."""
        decks = (self.root, *self.chosen.values(), *self.alternatives)
        found = {deck.name for deck in decks}
        return {n: text for deck in decks for n, text in deck.requires.items() if n not in found}

    def graph(self) -> Graph:
        note = "· unresolved" if self.problem else "· not on this site"
        states = {name: notice.state for name, notice in self.withdrawn.items()}
        return dependency_graph(self.root, self.chosen, note, states)

    @cached_property
    def package_tables(self) -> dict[Candidate, dict[str, Any]]:
        """The `package` table of each chosen or alternative version, in order of name."""
        decks = {deck.record: deck for deck in (*self.chosen.values(), *self.alternatives)}
        stored = Version.objects.filter(pk__in=decks).order_by("package__handle", "-precedence")
        # Whole, since SQLite would hand back a text such as "1" inside it as a number.
        return {decks[pk]: table for pk, table in stored.values_list("pk", "manifest__package")}


def candidates_among(versions: QuerySet[Version]) -> dict[str, list[Candidate]]:
    tables = ("manifest__decks", "manifest__conflicts", "manifest__engines")
    found = defaultdict(list)
    for row in versions.values_list("package__handle", "number", *tables, "yanked", "pk"):
        found[row[0]].append(Candidate(*row))
    return found


def closure_of(version: Version) -> Closure:
    tables = (version.manifest[key] for key in ("decks", "conflicts", "engines"))
    view = _LocalDecks(Candidate(version.package.handle, version.number, *tables))
    chosen, failure = view.resolve(None, limits.SERVER_RESOLUTION_STEPS)
    alternatives = set(_on_other_engines(view, chosen, failure)) - {*chosen.values()}
    ids = [deck.record for deck in chosen.values() if deck.yanked or deck.record in view.blocked]
    withdrawn = Version.objects.filter(pk__in=ids).brief().select_related("package")
    notices = {each.package.handle: status_of(each).notices[0] for each in withdrawn}
    depends_on(*view.consulted)
    return Closure(view.root, chosen, alternatives, str(failure or ""), notices, view.consulted)


class _LocalDecks:
    """The decks that a root leads to, each read once however often it is resolved."""

    def __init__(self, root: Candidate) -> None:
        self.root = root
        self.published = {root.name: [root]}
        self.blocked: set[int] = set()  # ids of versions
        self._skipped: set[int] = set()  # blocked versions of decks that are still served
        self._is_here = {root.name: True}

    @property
    def consulted(self) -> list[str]:
        return list(self._is_here)

    def considered(self) -> list[Candidate]:
        return [deck for decks in self.published.values() for deck in decks]

    def resolve(self, engine: Engine | None, steps: int) -> tuple[Chosen, Unresolvable | None]:
        """As an install would, or else as one did before anything was withdrawn."""
        chosen, failure = self._attempt(engine, steps, None)
        if failure and failure.kind != "too-complex":
            before, still_failing = self._attempt(engine, steps, chosen)
            if not still_failing:
                return before, None
            chosen = before | chosen
        return chosen, failure

    def _attempt(
        self, engine: Engine | None, steps: int, fallback_for: Chosen | None
    ) -> tuple[Chosen, Unresolvable | None]:
        """A fallback may take withdrawn versions, but keeps what it can of the failed attempt."""

        def provide(names: Sequence[str]) -> dict[str, list[Candidate]]:
            self._load(names)
            return {name: list(self._offered(name, fallback_for is not None)) for name in names}

        failure = None
        try:
            chosen = resolve_bounded(
                {self.root.name: f"={self.root.version}"},
                provide,
                engine=engine,
                preferred={name: deck.version for name, deck in (fallback_for or {}).items()},
                root_label="an install",
                max_steps=steps,
            )
        except Unresolvable as unresolvable:
            chosen, failure = unresolvable.partial, unresolvable
        return {n: local.record for n, local in chosen.items() if n != self.root.name}, failure

    def _offered(self, name: str, with_withdrawn: bool) -> Iterator[Candidate]:
        """A deck's versions, without their requirements on decks of other registries."""
        for deck in self.published[name]:
            if with_withdrawn or deck.record not in self._skipped:
                requires = {n: text for n, text in deck.requires.items() if self._is_here[n]}
                yanked = deck.yanked and not with_withdrawn
                yield replace(deck, requires=requires, yanked=yanked, record=deck)

    def _load(self, names: Sequence[str]) -> None:
        if new := [name for name in names if name not in self.published]:
            stored = Version.objects.filter(package__handle__in=new)
            self.published |= {name: [] for name in new} | candidates_among(stored)
            blocked = stored.exclude(visible(PUBLIC) & visible(PUBLIC, "package__"))
            rows = list(blocked.values_list("pk", "package__blocked", "package__latest"))
            self.blocked |= {pk for pk, *_ in rows}
            # An install passes over a blocked version, but stops at a deck that is blocked whole.
            self._skipped |= {pk for pk, is_whole, latest in rows if latest and not is_whole}
        needed = {n for name in names for deck in self.published[name] for n in deck.requires}
        if needed := needed - self._is_here.keys():
            here = Package.objects.only("handle").in_bulk(needed, field_name="handle")
            self._is_here |= {name: name in here for name in sorted(needed)}


def _on_other_engines(
    view: _LocalDecks, usual: Chosen, problem: Unresolvable | None
) -> Iterator[Candidate]:
    """The versions that an install gets on each engine that cannot run the usual choice."""
    usual_tables = _engine_tables(usual.values())
    if problem or not usual_tables:
        return
    tried: set[Engine] = set()
    while True:
        # Resolving for one engine may lead to more decks, and so to more engines.
        untried = {
            engine
            for engine in boundaries(_engine_tables(view.considered())) - tried
            if engine.runs(view.root.engines) and not all(map(engine.runs, usual_tables))
        }
        if not untried:
            return
        tried |= untried
        if len(tried) > ENGINES_RESOLVED:
            break
        attempts = [view.resolve(engine, _STEPS_FOR_AN_ENGINE) for engine in untried]
        if any(failure and failure.kind == "too-complex" for _, failure in attempts):
            break
        yield from (deck for chosen, failure in attempts if not failure for deck in chosen.values())
    yield from (deck for deck in view.considered() if deck is not view.root)


def _engine_tables(decks: Collection[Candidate]) -> list[dict[str, str]]:
    """The distinct `[engines]` tables among these versions, leaving out the empty one."""
    return [dict(table) for table in {tuple(deck.engines.items()) for deck in decks} if table]
