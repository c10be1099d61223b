"""Values that are only known at run time, told apart, and the tests that code makes of them."""

from collections.abc import Hashable
from dataclasses import dataclass

from marketplace.workflows.analysis.conditions import ALWAYS, NEVER, When, both, either, only_if
from marketplace.workflows.analysis.values import (
    UNKNOWN,
    Agent,
    Atom,
    Const,
    Object,
    Unknown,
    Value,
    likely,
)


@dataclass(frozen=True, eq=False, slots=True)
class Setting(Unknown):
    """One unknown value, wherever it goes. In a set of atoms it is the same as any other."""

    identity: int
    cases: tuple[When, When] | None = None  # for a test's result: when it is true, and when false

    def __eq__(self, other: object) -> bool:
        return other is UNKNOWN or isinstance(other, Setting)

    def __hash__(self) -> int:
        return hash(UNKNOWN)


def when_of(atom: Atom) -> When:
    return atom.when if isinstance(atom, Const | Agent) else ALWAYS


def truth(value: Value) -> tuple[When, When]:
    """When a value is truthy, and when it is falsy."""
    cases = [_truth(atom) for atom in likely(value)]
    return either(yes for yes, _ in cases), either(no for _, no in cases)


def _truth(atom: Atom) -> tuple[When, When]:
    if isinstance(atom, Setting):
        subject = (atom.identity, "truthy")
        return atom.cases or (only_if(subject, True), only_if(subject, False))
    if isinstance(atom, Const) and (atom.exact or atom.kind == "nullish"):
        return (NEVER, atom.when) if atom.falsy else (atom.when, NEVER)
    return (when_of(atom), NEVER) if isinstance(atom, Object | Agent) else (ALWAYS, ALWAYS)


def equality(value: Value, label: Value) -> tuple[When, When]:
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
