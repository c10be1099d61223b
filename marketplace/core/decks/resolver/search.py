"""Backtracking with resolvelib, over some of the decks. Rules on any other deck are set aside."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from resolvelib import AbstractProvider, BaseReporter, ResolutionImpossible, ResolutionTooDeep
from resolvelib.resolvers import Resolution

from marketplace.core.decks.resolver.problem import Candidate, Problem, Requirement

_ABSENT = ""  # the "version" of a deck that is only conflicted with, and so left out
_ROUNDS_PER_DECK = 20
_STEPS_PER_LOOKUP = 5  # resolvelib's own work around each of its questions

# The version to try next, those chosen so far, each deck's remaining options, and the needed decks.
_Branch = tuple[Candidate | None, dict[str, Candidate], dict[str, list[Candidate]], set[str]]


def search(problem: Problem, decks: set[str]) -> dict[str, Candidate] | None:
    """Versions of these decks that keep every rule among them, or None if there are none."""
    provider = _Provider(problem, decks)
    # resolvelib backjumps to the likely cause of a dead end. That is quick, but can jump past
    # the only solution, so a "no" is confirmed by plain backtracking.
    try:
        rounds = _ROUNDS_PER_DECK * len(decks)
        state = Resolution(provider, BaseReporter()).resolve(provider.rules[None], rounds)
    except (ResolutionImpossible, ResolutionTooDeep):
        return _backtrack(provider)
    return {name: pin for name, pin in state.mapping.items() if pin.version != _ABSENT}


def _backtrack(provider: "_Provider") -> dict[str, Candidate] | None:
    """A complete depth-first search, in which each choice narrows the other decks' options."""
    problem = provider.problem
    dead_ends: Counter[str] = Counter()
    stack: list[_Branch] = [(None, {}, provider.options, set())]
    while stack:
        candidate, chosen, options, needed = stack.pop()
        problem.spend(1 + len(needed) + len(options) // 10)
        rules, options = provider.rules[candidate], dict(options)
        if candidate:
            chosen, options[candidate.name] = chosen | {candidate.name: candidate}, [candidate]
        for rule in rules:
            options[rule.name] = [c for c in options[rule.name] if problem.fits(c, [rule])]
        needed = needed | {rule.name for rule in rules if not rule.forbids}
        if exhausted := [name for name in needed if not options[name]]:
            dead_ends.update([*exhausted, candidate.name] if candidate else [])
        elif undecided := needed - chosen.keys():
            # Forced choices go first, then the decks that have been in the most dead ends.
            *_, name = min((len(options[n]) > 1, -dead_ends[n], n) for n in undecided)
            stack += [(option, chosen, options, needed) for option in reversed(options[name])]
        else:
            return chosen
    return None


class _Provider(AbstractProvider[Requirement, Candidate, str]):
    def __init__(self, problem: Problem, decks: set[str]) -> None:
        self.problem = problem
        parents = [None, *(candidate for name in decks for candidate in problem.usable[name])]
        self.rules = {p: [r for r in problem.rules_of(p) if r.name in decks] for p in parents}
        self.options = self._distinct_options(decks)

    def _distinct_options(self, decks: set[str]) -> dict[str, list[Candidate]]:
        """Of versions that no rule here tells apart, only the best is worth trying."""
        tests: defaultdict[str, dict[str, Requirement]] = defaultdict(dict)
        for rules in self.rules.values():
            for rule in rules:
                tests[rule.name][rule.constraint] = rule
        options = {}
        for name in decks:
            alike: dict[object, Candidate] = {}
            for candidate in self.problem.usable[name]:
                self.problem.spend(len(tests[name]))
                passes = tuple(rule.allows(candidate) for rule in tests[name].values())
                asks = frozenset((r.name, r.constraint, r.forbids) for r in self.rules[candidate])
                alike.setdefault((passes, asks), candidate)
            options[name] = list(alike.values())
        return options

    def identify(self, requirement_or_candidate: Requirement | Candidate) -> str:
        return requirement_or_candidate.name

    def get_preference(
        self,
        identifier: str,
        resolutions: Mapping[str, Candidate],
        candidates: Mapping[str, Iterator[Candidate]],
        information: Mapping[str, Iterator[Any]],
        backtrack_causes: Sequence[Any],
    ) -> tuple[bool, bool, bool, str]:
        """Forced choices go first, then the last dead end's. A deck is left out last of all."""
        self.problem.spend(_STEPS_PER_LOOKUP + len(backtrack_causes))
        options = candidates[identifier]
        absent = next(options).version == _ABSENT
        blamed = any(
            identifier in (rule.name, parent and parent.name) for rule, parent in backtrack_causes
        )
        return absent, next(options, None) is not None, not blamed, identifier

    def find_matches(
        self,
        identifier: str,
        requirements: Mapping[str, Iterator[Requirement]],
        incompatibilities: Mapping[str, Iterator[Candidate]],
    ) -> list[Candidate]:
        rules, failed = list(requirements[identifier]), list(incompatibilities[identifier])
        self.problem.spend(_STEPS_PER_LOOKUP + len(failed) + len(self.options) // 10)
        if all(rule.forbids for rule in rules):
            return [Candidate(identifier, _ABSENT)]
        untried = (option for option in self.options[identifier] if option not in failed)
        return [option for option in untried if self.problem.fits(option, rules)]

    def is_satisfied_by(self, requirement: Requirement, candidate: Candidate) -> bool:
        self.problem.spend(1)
        if candidate.version == _ABSENT:
            return requirement.forbids
        return requirement.allows(candidate)

    def get_dependencies(self, candidate: Candidate) -> Iterable[Requirement]:
        if candidate.version == _ABSENT:
            return []
        # A version requires itself. Otherwise resolvelib swaps it for another in place, and
        # what the first one ruled out stays ruled out.
        return [
            Requirement(candidate.name, f"={candidate.version}", candidate),
            *self.rules[candidate],
        ]
