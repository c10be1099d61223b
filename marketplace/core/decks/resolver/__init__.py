"""Choosing one version of each deck, so that every requirement and conflict holds.

One walk down the graph, taking the best fit for each deck, settles most graphs in linear time.
Where the walk ends in clashes, a backtracking search covers the decks behind them, and only
those, since it is much slower. The walk then repeats with its answer.
A problem that has no solution among some decks has none among all, so nothing is missed.
"""

from collections.abc import Mapping

from marketplace.core.base import limits
from marketplace.core.decks.engines import Engine
from marketplace.core.decks.resolver.explain import explain, give_up
from marketplace.core.decks.resolver.problem import (
    Candidate,
    OutOfSteps,
    Problem,
    Provider,
    Unresolvable,
    Walk,
)
from marketplace.core.decks.resolver.search import search

__all__ = ["Candidate", "Provider", "Unresolvable", "resolve"]


def resolve(
    roots: Mapping[str, str],
    provider: Provider,
    *,
    conflicts: Mapping[str, str] | None = None,
    engine: Engine | None = None,
    preferred: Mapping[str, str] | None = None,
    root_label: str = "your project",
    max_decks: int = limits.RESOLVED_DECKS,
    max_steps: int = limits.RESOLUTION_STEPS,
) -> dict[str, Candidate]:
    """The chosen version of every deck that the roots lead to, nearest first.

    A `preferred` version, such as a locked one, is kept wherever it still fits, even if it has
    been yanked since. Raises `Unresolvable`.
    """
    problem = Problem(roots, provider, conflicts or {}, engine, preferred or {}, root_label)
    problem.max_decks, problem.steps_left = max_decks, max_steps
    walk = None
    try:
        walk = Walk(problem, {})
        contested: set[str] = set()
        while walk.clashes:
            widened = contested.union(*walk.clashes.values())
            decided = search(problem, widened)
            if decided is None:
                raise explain(walk, _fatal_clash(walk, contested))
            walk, contested = Walk(problem, decided), widened
    except OutOfSteps:
        raise give_up(walk, max_steps) from None
    return walk.chosen


def _fatal_clash(walk: Walk, contested: set[str]) -> str:
    """Of a walk's clashes, one that no choice of versions mends."""
    *others, last = walk.clashes
    fatal = (n for n in others if search(walk.problem, contested | walk.clashes[n]) is None)
    return next(fatal, last)
