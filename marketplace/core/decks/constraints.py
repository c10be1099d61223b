"""Version constraints: one expression, such as `^1.2`, `>=1.0.0` or `*`."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from marketplace.core.base import versions

_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
    "": operator.eq,
}
_EXPRESSION = re.compile(r"(>=|<=|[<>=^~]?)(.*)", re.S)
_PARTIAL = re.compile(r"(0|[1-9][0-9]{0,17})(\.(0|[1-9][0-9]{0,17})){0,2}")

_precedence = lru_cache(maxsize=65_536)(versions.precedence)


@dataclass(frozen=True, slots=True)
class Constraint:
    bounds: tuple[tuple[Callable[[bytes, bytes], bool], bytes], ...] = ()
    prereleases_of: str = ""  # the one X.Y.Z whose prereleases it may select

    def selects(self, version: str) -> bool:
        """Whether a dependency may be given this valid version."""
        if versions.is_prerelease(version) and core(version) != self.prereleases_of:
            return False
        key = _precedence(version)
        return all(compare(key, bound) for compare, bound in self.bounds)


def satisfies(version: str, constraint: str) -> bool:
    """An invalid version or constraint matches nothing."""
    parsed = parse_constraint(constraint)
    return parsed is not None and versions.is_version(version) and parsed.selects(version)


def constraint_problem(text: str) -> str | None:
    if parse_constraint(text):
        return None
    if not text.strip():
        return 'is empty. Write "*" for any version'
    if re.match(r"\s*[\^~][0-9.]+-", text):
        return 'names a prerelease after "^" or "~". Use "=" or ">=" to ask for a prerelease'
    if re.search(r"\|\||,|[0-9] +\S", text):
        return 'is a compound range. Write one constraint, such as "^1.2" or ">=1.2.0"'
    return 'is not a version constraint. Write one such as "^1.2", "~1.2.3", ">=1.2.0" or "*"'


def core(version: str) -> str:
    """`1.2.3`, for `1.2.3-rc.1+build`."""
    return version.partition("+")[0].partition("-")[0]


def parse_constraint(text: str) -> Constraint | None:
    text = text.strip(" \t")
    return _parse(text) if len(text) <= versions.MAX_CHARACTERS + len(">=") else None


@lru_cache(maxsize=16_384)
def _parse(text: str) -> Constraint | None:
    if text in ("*", "any"):
        return Constraint()
    sign, operand = _EXPRESSION.findall(text)[0]
    if sign in ("^", "~"):
        return _span(sign, operand) if _PARTIAL.fullmatch(operand) else None
    if not versions.is_version(operand):
        return None
    bound = (_COMPARISONS[sign], versions.precedence(operand))
    return Constraint((bound,), core(operand) if versions.is_prerelease(operand) else "")


def _span(sign: str, partial: str) -> Constraint:
    numbers = [int(number) for number in partial.split(".")]
    last = len(numbers) - 1
    first_non_zero = next((place for place, number in enumerate(numbers) if number), last)
    bumped = first_non_zero if sign == "^" else min(last, 1)
    ceiling = [*numbers[:bumped], numbers[bumped] + 1]
    return Constraint(((operator.ge, _padded(numbers)), (operator.lt, _padded(ceiling))))


def _padded(numbers: list[int]) -> bytes:
    return versions.precedence(".".join(map(str, [*numbers, 0, 0][:3])))
