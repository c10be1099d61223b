"""Values that are only known at run time, told apart, and the tests that code makes of them."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias

from tree_sitter import Node

from marketplace.core.workflows.analysis import heap, texts
from marketplace.core.workflows.analysis.conditions import (
    ALWAYS,
    NEVER,
    When,
    both,
    either,
    only_if,
)
from marketplace.core.workflows.analysis.expressions import EQUALITY
from marketplace.core.workflows.analysis.machine import Machine
from marketplace.core.workflows.analysis.syntax import children, part, written
from marketplace.core.workflows.analysis.values import (
    ITEMS,
    UNKNOWN,
    Agent,
    Array,
    Atom,
    Const,
    Object,
    Pattern,
    Unknown,
    Value,
    likely,
)

# When something is true, and when it is false.
Cases: TypeAlias = tuple[When, When]

_MAX_LABELS = 16


@dataclass(frozen=True, eq=False, slots=True)
class Setting(Unknown):
    """One unknown value, wherever it goes. In a set of atoms it is the same as any other."""

    identity: int
    cases: Cases | None = None  # for a test's result

    def __eq__(self, other: object) -> bool:
        return other is UNKNOWN or isinstance(other, Setting)

    def __hash__(self) -> int:
        return hash(UNKNOWN)


def when_of(atom: Atom) -> When:
    return atom.when if isinstance(atom, Const | Agent) else ALWAYS


def cases_of(m: Machine, test: Node, value_of: Callable[[Node | None], Value]) -> Cases | None:
    """When a test that has just been read is true, and when it is false."""
    if test.type == "call_expression":
        callee, given = part(test, "function"), children(part(test, "arguments"))
        name = written(part(callee, "property"))
        if len(given) != 1 or name not in (*texts.QUESTIONS, "test"):
            return None
        return _question(m, value_of(part(callee, "object")), name, value_of(given[0]))
    operator = written(part(test, "operator"))
    left, right = value_of(part(test, "left")), value_of(part(test, "right"))
    if operator == "!":
        return truth(value_of(part(test, "argument")))[::-1]
    if operator in EQUALITY:
        yes, no = equality(*sorted((left, right), key=_is_constant))
        return (yes, no) if EQUALITY[operator] else (no, yes)
    if operator == "||":
        (one, not_one), (other, not_other) = truth(left), truth(right)
        return either((one, other)), both(not_one, not_other)
    return None


def _question(m: Machine, receiver: Value, name: str, argument: Value) -> Cases | None:
    match receiver:
        case (Array() as labels,) if len(labels.items) <= _MAX_LABELS and not labels.lost:
            tests = [equality(argument, label) for label in labels.items]
            if not tests or not labels.ordered or heap.is_open(m, labels, ITEMS):
                return None
            return either(yes for yes, _ in tests), reduce(both, (no for _, no in tests))
        case (Pattern(),):
            answers = [(texts.answer(m, receiver, name, (a,)), w) for a, w in one_by_one(argument)]
        case _ if any(isinstance(atom, Const) for atom in receiver):
            answers = [(texts.answer(m, (a,), name, argument), w) for a, w in one_by_one(receiver)]
        case _:
            return None
    yes = either(when for answer, when in answers if answer is not False)
    return yes, either(when for answer, when in answers if answer is not True)


def _is_constant(value: Value) -> bool:
    return len(value) == 1 and isinstance(value[0], Const)


def truth(value: Value) -> Cases:
    """When a value is truthy, and when it is falsy."""
    cases = [_truth(atom) for atom in likely(value)]
    return either(yes for yes, _ in cases), either(no for _, no in cases)


def _truth(atom: Atom) -> Cases:
    if isinstance(atom, Setting):
        subject = (atom.identity, "truthy")
        return atom.cases or (only_if(subject, True), only_if(subject, False))
    if isinstance(atom, Const) and (atom.exact or atom.kind == "nullish"):
        return (NEVER, atom.when) if atom.falsy else (atom.when, NEVER)
    return (when_of(atom), NEVER) if isinstance(atom, Object | Agent) else (ALWAYS, ALWAYS)


def equality(value: Value, label: Value) -> Cases:
    """When a value equals a constant, and when it does not."""
    if len(label) != 1 or not isinstance(label[0], Const) or not label[0].exact:
        return ALWAYS, ALWAYS
    atoms, text = likely(value), label[0].text
    texts = [atom.text if isinstance(atom, Const) and atom.exact else None for atom in atoms]
    pairs = list(zip(texts, map(when_of, atoms), strict=True))
    yes = either(when for known, when in pairs if known in (text, None))
    no = either(when for known, when in pairs if known != text)
    if (subject := _subject(atoms)) is None:
        return yes, no
    return both(yes, only_if(subject, text)), both(no, only_if(subject, text, False))


def _subject(value: Value) -> Hashable:
    identities = frozenset(atom.identity for atom in value if isinstance(atom, Setting))
    if identities or any(atom is UNKNOWN for atom in value):
        return identities or None
    return frozenset(value)


def one_by_one(value: Value) -> Iterator[tuple[Atom, When]]:
    """Each atom of a value, and when it is the one."""
    atoms = likely(value)
    subject = _subject(atoms) if len(atoms) > 1 else None
    for atom in atoms:
        answer = atom.text if isinstance(atom, Const) else UNKNOWN
        yield atom, ALWAYS if subject is None else only_if(subject, answer)
