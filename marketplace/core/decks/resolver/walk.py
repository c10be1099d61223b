"""One pass down the graph, level by level, that never takes a choice back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from marketplace.core.decks.resolver.problem import Candidate, Problem, Requirement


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
