"""When a value is the one chosen: any one of several cases, each a set of outcomes."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple, TypeAlias


class Outcome(NamedTuple):
    """That a subject is, or is not, one of the things that it may be."""

    subject: Hashable
    answer: Hashable
    holds: bool = True


When: TypeAlias = frozenset[frozenset[Outcome]]

ALWAYS: When = frozenset({frozenset()})
NEVER: When = frozenset()
# Past these, some of a condition is forgotten. That can only make it hold more often.
_MAX_CASES, _MAX_OUTCOMES = 8, 16


def only_if(subject: Hashable, answer: Hashable, holds: bool = True) -> When:
    return frozenset({frozenset({Outcome(subject, answer, holds)})})


def either(options: Iterable[When]) -> When:
    cases = frozenset(case for option in options for case in option)
    if len(cases) > _MAX_CASES or frozenset() in cases:
        return frozenset({frozenset.intersection(*cases)})
    return cases


def both(one: When, other: When) -> When:
    if one is ALWAYS or other is ALWAYS:
        return other if one is ALWAYS else one
    cases = (
        mine | theirs if len(mine | theirs) <= _MAX_OUTCOMES else mine
        for mine in one
        for theirs in other
        if _is_possible(mine | theirs)
    )
    return either([frozenset(cases)])


def _is_possible(case: frozenset[Outcome]) -> bool:
    answers = [(subject, answer) for subject, answer, holds in case if holds]
    is_denied = any(Outcome(subject, answer, False) in case for subject, answer in answers)
    return len(dict(answers)) == len(answers) and not is_denied
