"""JavaScript's regular expressions on constant text.

Only those are worked out that mean the same in Python, and whose work has a small bound that
is known beforehand. So no group may repeat.
"""

import re
from collections.abc import Iterator

from marketplace.core.workflows.analysis.folding import MAX_CHARACTERS
from marketplace.core.workflows.analysis.machine import Machine
from marketplace.core.workflows.analysis.values import Pattern

_MAX_LENGTH, _MAX_STEPS, _STEPS_PER_FUEL = 256, 2_000_000, 500
_FLAGS = {"g": re.NOFLAG, "i": re.I, "m": re.M, "s": re.S}
_ESCAPE = r"\\(?:[dDsSwWnrtfv]|x[0-9a-fA-F]{2}|[^\w])"
_TOKEN = re.compile(
    rf"(?P<one>{_ESCAPE}|\[(?!\^?\])(?:{_ESCAPE}|[^\\\]])+\]|[^\\\[(){{|^$*+?])"
    r"(?P<repeat>(?:[*+?]|\{\d{1,3}(?:,\d{0,3})?\})\??)?"
    r"|(?P<other>\((?:\?(?:[:=!]|<[=!]))?|\)\??|[|^$]|\\[bB])(?![*+?])"
)
# Characters that the two languages count or class differently.
_UNLIKE = re.compile(r"[\r\ufeff\U00010000-\U0010ffff]|[^\S\x00-\x7f]")
_REFERENCE = re.compile(r"\$(\d\d|.?)", re.S)


def replace(m: Machine, subject: str, pattern: Pattern, replacement: str) -> str | None:
    if not (compiled := _compiled(m, subject, pattern)):
        return None
    groups = {"&": 0} | {str(n): n for n in range(1, min(compiled.groups, 9) + 1)}
    parts = _REFERENCE.split(replacement)  # text and references by turns
    if not set(parts[1::2]) <= {"$", *groups}:
        return None
    result, end = "", 0
    for match in _matches(compiled, subject):
        m.burn(len(parts))
        filled = parts.copy()
        filled[1::2] = [match[groups[n]] or "" if n in groups else n for n in parts[1::2]]
        result += subject[end : match.start()] + "".join(filled)
        end = match.end()
        if "g" not in pattern.flags or len(result) > MAX_CHARACTERS:
            break
    return result + subject[end:]


def split(m: Machine, subject: str, pattern: Pattern) -> list[str] | None:
    compiled = _compiled(m, subject, pattern)
    if not compiled or compiled.groups or not all(hit[0] for hit in _matches(compiled, subject)):
        return None
    pieces: list[str] = compiled.split(subject)
    m.burn(len(pieces))
    return pieces


def test(m: Machine, subject: str, pattern: Pattern) -> bool | None:
    """A global pattern starts where its last match ended, which is not known."""
    compiled = None if "g" in pattern.flags else _compiled(m, subject, pattern)
    return compiled.search(subject) is not None if compiled else None


def _matches(compiled: re.Pattern[str], subject: str) -> Iterator[re.Match[str]]:
    start = 0
    while start <= len(subject) and (match := compiled.search(subject, start)):
        yield match
        start = match.end() + (not match[0])


def _compiled(m: Machine, subject: str, pattern: Pattern) -> re.Pattern[str] | None:
    source = pattern.source
    if len(source) > _MAX_LENGTH or not source.isascii() or not set(pattern.flags) <= _FLAGS.keys():
        return None
    m.burn(len(source) * (4 + len(subject) // 256))
    tokens = list(_TOKEN.finditer(source))
    if "".join(token[0] for token in tokens) != source or _UNLIKE.search(subject):
        return None
    if not subject and r"\B" in source:  # it matches an empty text in JavaScript only
        return None
    flags = re.ASCII | sum(_FLAGS[flag] for flag in set(pattern.flags))
    try:
        steps = (len(subject) + 1) * len(tokens) * _ways(tokens, subject, flags)
        compiled = re.compile("".join(_translated(token, flags) for token in tokens), flags)
    except re.error:
        return None
    if steps > _MAX_STEPS or _has_optional_nothing(tokens):
        return None
    m.burn(steps // _STEPS_PER_FUEL)
    return compiled


def _translated(token: re.Match[str], flags: int) -> str:
    if token[0] == "$" and not flags & re.M:
        return r"\Z"
    # Python keeps these for set operations, inside a class.
    plain = re.sub(
        r"\\.|(?<=.)([\[&~|])", lambda hit: "\\" + hit[1] if hit[1] else hit[0], token[0]
    )
    if "--" in plain:
        raise re.error("a range that starts or ends at a hyphen")
    return plain


def _ways(tokens: list[re.Match[str]], subject: str, flags: int) -> int:
    """At most how many paths a match from one place can try."""
    ways = 1
    for token in tokens:
        if token["repeat"]:
            one = _translated(token, flags).removesuffix(token["repeat"])
            ways *= 1 + max(map(len, re.findall(f"{one}+", subject, flags)), default=0)
        elif token[0] in ("|", ")?"):
            ways *= 2
    return ways


def _has_optional_nothing(tokens: list[re.Match[str]]) -> bool:
    """JavaScript backs out of an optional group that matches no text, and Python does not."""
    filled = [True]  # for each open group: whether every alternative so far takes a character
    taken = [False]
    for token in tokens:
        if token["one"]:
            taken[-1] |= not (token["repeat"] or "+").startswith(("*", "?", "{0"))
        elif token[0].startswith("("):
            filled.append(token[0] in ("(", "(?:"))
            taken.append(False)
        elif token[0] == "|":
            filled[-1], taken[-1] = filled[-1] and taken[-1], False
        elif token[0].startswith(")"):
            takes = filled.pop() & taken.pop()
            if token[0] == ")?" and not takes:
                return True
            taken[-1] |= takes and token[0] == ")"
    return False
