"""Backtracking with resolvelib, over some of the decks. Rules on any other deck are set aside."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from resolvelib import AbstractProvider, BaseReporter, ResolutionImpossible, ResolutionTooDeep
from resolvelib.resolvers import Resolution

from marketplace.core.decks.resolver.problem import Candidate, OutOfSteps, Problem, Rule

_ABSENT = ""  # the "version" of a deck that is only conflicted with, and so left out
_QUICK_ROUNDS_PER_DECK = 20
_STEPS_PER_LOOKUP = 5  # resolvelib's own work around each of its questions


def search(problem: Problem, decks: set[str]) -> dict[str, Candidate] | None:
    """Versions of these decks that keep every rule among them, or None if there are none."""
    provider = _Provider(problem, decks)
    # resolvelib leaps back to the likely cause of a dead end. That is quick, but can leap past
    # the only solution, so a "no" is confirmed one step at a time.
    with suppress(ResolutionImpossible, ResolutionTooDeep):
        return _run(provider, Resolution, _QUICK_ROUNDS_PER_DECK * len(decks))
    try:
        return _run(provider, _Stepwise, problem.steps_left)
    except ResolutionImpossible:
        return None
    except ResolutionTooDeep:
        raise OutOfSteps from None


class _Stepwise(Resolution[Rule, Candidate, str]):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._optimistic_backjumping_ratio = 0.0


def _run(
    provider: "_Provider", method: type[Resolution[Rule, Candidate, str]], rounds: int
) -> dict[str, Candidate]:
    state = method(provider, BaseReporter()).resolve(provider.rules[None], rounds)
    return {name: pin for name, pin in state.mapping.items() if pin.version != _ABSENT}


class _Provider(AbstractProvider[Rule, Candidate, str]):
    def __init__(self, problem: Problem, decks: set[str]) -> None:
        self.problem = problem
        parents = [None, *(candidate for name in decks for candidate in problem.usable[name])]
        self.rules = {p: [r for r in problem.rules_of(p) if r.name in decks] for p in parents}
        self.options = self._distinct_options(decks)

    def _distinct_options(self, decks: set[str]) -> dict[str, list[Candidate]]:
        """Of versions that no rule here tells apart, only the best is worth trying."""
        tests: defaultdict[str, dict[str, Rule]] = defaultdict(dict)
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

    def identify(self, requirement_or_candidate: Rule | Candidate) -> str:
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
        requirements: Mapping[str, Iterator[Rule]],
        incompatibilities: Mapping[str, Iterator[Candidate]],
    ) -> list[Candidate]:
        rules, failed = list(requirements[identifier]), list(incompatibilities[identifier])
        self.problem.spend(_STEPS_PER_LOOKUP + len(failed) + len(self.options) // 10)
        if all(rule.forbids for rule in rules):
            return [Candidate(identifier, _ABSENT)]
        untried = (option for option in self.options[identifier] if option not in failed)
        return [option for option in untried if self.problem.fits(option, rules)]

    def is_satisfied_by(self, requirement: Rule, candidate: Candidate) -> bool:
        self.problem.spend(1)
        if candidate.version == _ABSENT:
            return requirement.forbids
        return requirement.allows(candidate)

    def get_dependencies(self, candidate: Candidate) -> Iterable[Rule]:
        if candidate.version == _ABSENT:
            return []
        # A version requires itself. Otherwise resolvelib swaps it for another in place, and
        # what the first one ruled out stays ruled out.
        return [Rule(candidate.name, f"={candidate.version}", candidate), *self.rules[candidate]]
