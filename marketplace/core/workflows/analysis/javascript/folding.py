"""Constant folding, for strings, small sums and tests."""

import operator
from collections.abc import Iterable
from dataclasses import replace

from marketplace.core.workflows.analysis.domain.conditions import both
from marketplace.core.workflows.analysis.domain.state import MAX_ALTERNATIVES, State
from marketplace.core.workflows.analysis.domain.values import (
    ANYTHING,
    HOLE,
    UNKNOWN,
    Agent,
    Const,
    Object,
    Value,
    feasible,
)

MAX_CHARACTERS = 16_384
TRUE, FALSE = Const("true", "boolean"), Const("false", "boolean")
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def concatenate(state: State, parts: Iterable[Value]) -> Value:
    results = [Const("")]
    for value in parts:
        pieces = _pieces(value)
        if len(results) * len(pieces) > MAX_ALTERNATIVES:
            pieces = [Const(HOLE)]
        state.spend(len(results) * len(pieces) * (1 + len(results[0].text) // 2048))
        results = [
            Const(
                bounded(left.text + right.text),
                "string",
                left.unreachable or right.unreachable,
                both(left.when, right.when),
            )
            for left in results
            for right in pieces
        ]
    return state.distinct(results)


def _pieces(value: Value) -> list[Const]:
    known = [atom for atom in value if isinstance(atom, Const)]
    if known and len(known) == len(value):
        return known
    # Beside an unknown, a string is kept as the default. A number is only a counter's start.
    pieces = [*(atom for atom in known if atom.kind == "string"), Const(HOLE)]
    return sorted(pieces, key=lambda piece: not piece.text)  # the least informative last


def bounded(content: str) -> str:
    return content if len(content) <= MAX_CHARACTERS else content[:MAX_CHARACTERS] + HOLE


def add(state: State, left: Value, right: Value) -> Value:
    if _all_strings(left) or _all_strings(right):
        return concatenate(state, (left, right))
    if any(isinstance(atom, Const) and atom.kind == "string" for atom in left + right):
        return (*concatenate(state, (left, right)), UNKNOWN)
    return ANYTHING


def calculate(sign: str, left: Value, right: Value) -> Value:
    """A sum, difference or product of small whole numbers, or else nothing."""
    match left, right:
        case (Const(one, "number"),), (Const(other, "number"),) if sign in _ARITHMETIC:
            result = _ARITHMETIC[sign](int(one), int(other)) if (one + other).isdigit() else -1
            return (Const(str(result), "number"),) if 0 <= result < 10**9 else ()
    return ()


def _all_strings(value: Value) -> bool:
    return all(isinstance(atom, Const) and atom.kind == "string" for atom in value)


def equality(left: Value, right: Value) -> bool | None:
    """Whether two values are equal, or None if that depends on the run."""
    match feasible(left), feasible(right):
        case (Const() as one,), (Const() as other,) if one.exact and other.exact:
            return one.text == other.text if one.kind == other.kind != "nullish" else None
    return None


def truth(value: Value) -> bool | None:
    verdicts = {
        not atom.falsy if isinstance(atom, Const) and atom.exact else None
        for atom in feasible(value)
        if not isinstance(atom, Object | Agent)
    } | {True for atom in value if isinstance(atom, Object | Agent)}
    return verdicts.pop() if len(verdicts) == 1 else None


def as_value(verdict: bool | None) -> Value:
    """Both booleans, with the ruled-out one marked unreachable. No code is skipped for it."""
    if verdict is None:
        return ANYTHING
    likelier, other = (TRUE, FALSE) if verdict else (FALSE, TRUE)
    return likelier, Const(other.text, "boolean", unreachable=True)


def as_unreachable(value: Value) -> Value:
    return tuple(replace(a, unreachable=True) if isinstance(a, Const | Agent) else a for a in value)
