"""The resolver's inputs and lookups, and its greedy pass down the dependency graph."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from marketplace.core.base import limits, versions
from marketplace.core.base.findings import Failure
from marketplace.core.base.text import escape_controls
from marketplace.core.decks import names
from marketplace.core.decks.constraints import parse_constraint
from marketplace.core.decks.engines import Engine


@dataclass(frozen=True, eq=False)
class Candidate:
    """One version of one deck."""

    name: str  # folded
    version: str
    requires: Mapping[str, str] = field(default_factory=dict)
    conflicts: Mapping[str, str] = field(default_factory=dict)
    engines: Mapping[str, str] = field(default_factory=dict)
    yanked: bool = False
    record: Any = None  # the caller's own, handed back untouched

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


# Takes folded deck names, and returns every version of each; an unknown deck may be left out.
# It gets a whole level of the graph at a time, so that it can fetch them together, and it is
# never asked for a name twice.
Provider = Callable[[Sequence[str]], Mapping[str, Iterable[Candidate]]]


class Unresolvable(Failure):
    def __init__(
        self,
        message: str,
        kind: Literal["missing", "unsatisfiable", "conflict", "too-complex"],
        deck: str = "",
        partial: Mapping[str, Candidate] | None = None,
    ) -> None:
        super().__init__(escape_controls(message))
        self.kind, self.deck = kind, deck
        self.partial = dict(partial or {})  # the last attempt: fit to show, not to install


class OutOfSteps(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Requirement:
    """A rule on a deck: the versions that are needed, or with `forbids`, those that conflict."""

    name: str
    constraint: str
    parent: Candidate | None  # None for the root
    forbids: bool = False

    def allows(self, candidate: Candidate) -> bool:
        constraint = parse_constraint(self.constraint or "*")
        return (constraint is not None and constraint.selects(candidate.version)) != self.forbids


class Problem:
    max_decks = limits.RESOLVED_DECKS
    steps_left = limits.RESOLUTION_STEPS

    def __init__(
        self,
        roots: Mapping[str, str],
        provider: Provider,
        conflicts: Mapping[str, str],
        engine: Engine | None,
        preferred: Mapping[str, str],
        root_label: str,
    ) -> None:
        self.provider, self.engine, self.root_label = provider, engine, root_label
        self.preferred = {names.fold(name): version for name, version in preferred.items()}
        self.published: dict[str, list[Candidate]] = {}  # highest first
        self.usable: dict[str, list[Candidate]] = {}  # best first
        self._rules: dict[Candidate | None, list[Requirement]] = {
            None: _rules(None, roots, conflicts)
        }

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise OutOfSteps

    def load(self, decks: Iterable[str]) -> None:
        wanted = [name for name in decks if name not in self.published]
        if len(self.published) + len(wanted) > self.max_decks:
            message = f"These requirements lead to more than the limit of {self.max_decks:,} decks."
            raise Unresolvable(message, "too-complex")
        valid = [name for name in wanted if not names.name_problem(name)]
        found = self.provider(valid) if valid else {}
        for name in wanted:
            sound = [c for c in found.get(name, ()) if versions.is_version(c.version)]
            self.spend(len(sound))
            sound.sort(key=lambda candidate: versions.precedence(candidate.version), reverse=True)
            self.published[name] = sound
            usable = filter(self._is_usable, sound)
            self.usable[name] = sorted(usable, key=self._is_preferred, reverse=True)

    def rules_of(self, parent: Candidate | None) -> list[Requirement]:
        if parent is not None and parent not in self._rules:
            self._rules[parent] = _rules(parent, parent.requires, parent.conflicts)
        self.spend(1 + len(self._rules[parent]))
        return self._rules[parent]

    def fits(self, candidate: Candidate, rules: Sequence[Requirement]) -> bool:
        self.spend(1 + len(rules))
        return all(rule.allows(candidate) for rule in rules)

    def _is_preferred(self, candidate: Candidate) -> bool:
        return self.preferred.get(candidate.name) == candidate.version

    def _is_usable(self, candidate: Candidate) -> bool:
        if candidate.yanked and not self._is_preferred(candidate):
            return False
        return self.engine is None or self.engine.runs(candidate.engines)


def _rules(
    parent: Candidate | None, requires: Mapping[str, str], conflicts: Mapping[str, str]
) -> list[Requirement]:
    return [
        Requirement(names.fold(name), constraint, parent, forbids)
        for table, forbids in ((requires, False), (conflicts, True))
        for name, constraint in table.items()
    ]


class Walk:
    """Gives each deck its `decided` version, or else the best that fits the rules met so far."""

    def __init__(self, problem: Problem, decided: Mapping[str, Candidate]) -> None:
        self.problem, self.decided = problem, decided
        self.chosen: dict[str, Candidate] = {}
        self.rules: defaultdict[str, list[Requirement]] = defaultdict(list)  # on each deck
        self.reached_by: dict[str, Requirement] = {}
        # For each deck that breaks a rule or has no fit, the decks that a search must cover.
        self.clashes: dict[str, set[str]] = {}
        level = self._apply(None)
        while level:
            problem.load(level)
            level = [found for name in sorted(level) for found in self._choose(name)]

    def chain(self, rule: Requirement) -> Iterator[Requirement]:
        """The rule, the one that brought in its deck, and so on up to the root."""
        yield rule
        while rule.parent:
            rule = self.reached_by[rule.parent.name]
            yield rule

    def best_fit(self, name: str) -> Candidate | None:
        fitting = (c for c in self.problem.usable[name] if self.problem.fits(c, self.rules[name]))
        return next(fitting, None)

    def _choose(self, name: str) -> list[str]:
        candidate = self.decided.get(name) or self.best_fit(name)
        if candidate is None:
            self._clash(name, self.rules[name])
            return []
        self.chosen[name] = candidate
        if broken := [rule for rule in self.rules[name] if not rule.allows(candidate)]:
            self._clash(name, broken)
        return self._apply(candidate)

    def _apply(self, parent: Candidate | None) -> list[str]:
        """Take on a version's rules. Returns the decks that it is the first to need."""
        found = []
        for rule in self.problem.rules_of(parent):
            self.rules[rule.name].append(rule)
            if rule.name in self.chosen and not rule.allows(self.chosen[rule.name]):
                self._clash(rule.name, [rule])
            elif not rule.forbids and rule.name not in self.reached_by:
                self.reached_by[rule.name] = rule
                found.append(rule.name)
        return found

    def _clash(self, name: str, rules: Iterable[Requirement]) -> None:
        behind = self.clashes.setdefault(name, {name})
        for rule in (self.reached_by[name], *rules):
            parents = [link.parent.name for link in self.chain(rule) if link.parent]
            self.problem.spend(len(parents))
            behind.update(parents)
