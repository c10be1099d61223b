"""Path conditions, in disjunctive normal form: any one of several sets of test outcomes."""

from collections.abc import Hashable, Iterable
from itertools import product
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
    cases = NEVER.union(*options)
    if len(cases) > _MAX_CASES or frozenset() in cases:
        return frozenset({frozenset.intersection(*cases)})
    return cases


def both(one: Condition, other: Condition) -> Condition:
    if one is ALWAYS or other is ALWAYS:
        return other if one is ALWAYS else one
    cases = set()
    for mine, theirs in product(one, other):
        if _is_possible(case := mine | theirs):
            cases.add(case if len(case) <= _MAX_OUTCOMES else mine)
    return either([frozenset(cases)])


def _is_possible(case: frozenset[Outcome]) -> bool:
    answers: dict[Hashable, Hashable] = {}
    for subject, answer, holds in case:
        if holds and (
            answers.setdefault(subject, answer) != answer or (subject, answer, False) in case
        ):
            return False
    return True
