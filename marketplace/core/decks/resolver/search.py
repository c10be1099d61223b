"""Backtracking over some of the decks. Rules on any other deck are set aside."""

from collections import Counter, defaultdict

from marketplace.core.decks.resolver.problem import Candidate, Problem, Requirement

_Rules = dict[
    Candidate | None, list[Requirement]
]  # by the version that sets them; None is the root
_Options = dict[str, list[Candidate]]  # the versions that each deck may still take, best first
# The version to try next, those chosen so far, the remaining options, and the needed decks.
_Branch = tuple[Candidate | None, dict[str, Candidate], _Options, set[str]]


def search(problem: Problem, decks: set[str]) -> dict[str, Candidate] | None:
    """Versions of these decks that keep every rule among them, or None if there are none.

    It is a complete depth-first search, in which each choice narrows the other decks' options.
    """
    parents = [None, *(candidate for name in decks for candidate in problem.usable[name])]
    rules_of = {p: [r for r in problem.rules_of(p) if r.name in decks] for p in parents}
    dead_ends: Counter[str] = Counter()
    stack: list[_Branch] = [(None, {}, _distinct_options(problem, decks, rules_of), set())]
    while stack:
        candidate, chosen, options, needed = stack.pop()
        problem.spend(1 + len(needed) + len(options) // 10)
        rules, options = rules_of[candidate], dict(options)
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


def _distinct_options(problem: Problem, decks: set[str], rules_of: _Rules) -> _Options:
    """Of versions that no rule here tells apart, only the best is worth trying."""
    tests: defaultdict[str, dict[str, Requirement]] = defaultdict(dict)
    for rules in rules_of.values():
        for rule in rules:
            tests[rule.name][rule.constraint] = rule
    options = {}
    for name in decks:
        alike: dict[object, Candidate] = {}
        for candidate in problem.usable[name]:
            problem.spend(len(tests[name]))
            passes = tuple(rule.allows(candidate) for rule in tests[name].values())
            asks = frozenset((r.name, r.constraint, r.forbids) for r in rules_of[candidate])
            alike.setdefault((passes, asks), candidate)
        options[name] = list(alike.values())
    return options
