"""Path conditions, in disjunctive normal form: any one of several sets of test outcomes."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple, TypeAlias


class Outcome(NamedTuple):
    """The outcome of one test: `subject` equals `answer` or, if not `holds`, differs from it."""

    subject: Hashable
    answer: Hashable
    holds: bool = True


Condition: TypeAlias = frozenset[frozenset[Outcome]]

ALWAYS: Condition = frozenset({frozenset()})
NEVER: Condition = frozenset()
# Past these limits a condition is weakened, which can only make it hold more often.
_MAX_CASES, _MAX_OUTCOMES = 8, 16


def only_if(subject: Hashable, answer: Hashable, holds: bool = True) -> Condition:
    return frozenset({frozenset({Outcome(subject, answer, holds)})})


def either(options: Iterable[Condition]) -> Condition:
    cases = frozenset(case for option in options for case in option)
    if len(cases) > _MAX_CASES or frozenset() in cases:
        return frozenset({frozenset.intersection(*cases)})
    return cases


def both(one: Condition, other: Condition) -> Condition:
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
