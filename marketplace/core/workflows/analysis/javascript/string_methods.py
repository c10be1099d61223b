"""The methods of strings and regular expressions, on constants.

A regular expression is evaluated only if it means the same in Python and its work has a small
bound that is known beforehand. So no group may repeat.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from marketplace.core.workflows.analysis.domain.state import State, new_array
from marketplace.core.workflows.analysis.domain.values import (
    ANY_ARGUMENTS,
    ANYTHING,
    HOLE,
    HOME,
    Arguments,
    Const,
    Function,
    Pattern,
    Ref,
    Value,
    text,
)
from marketplace.core.workflows.analysis.javascript import folding
from marketplace.core.workflows.analysis.javascript.folding import MAX_CHARACTERS
from marketplace.core.workflows.analysis.parsing.syntax import Node

PREDICATES: dict[str, Callable[[str, str], bool]] = {
    "startsWith": str.startswith,
    "endsWith": str.endswith,
    "includes": str.__contains__,
}
_ON_TEXT: dict[str, Callable[..., str]] = {
    "trim": lambda subject: subject.strip(" \t\r\n"),
    "trimStart": lambda subject: subject.lstrip(" \t\r\n"),
    "trimEnd": lambda subject: subject.rstrip(" \t\r\n"),
    "toLowerCase": lambda subject: subject.lower(),
    "toUpperCase": lambda subject: subject.upper(),
    "toString": lambda subject: subject,
    "concat": lambda subject, other: subject + other,
    "replace": lambda subject, old, new: subject.replace(old, new, 1),
    "replaceAll": lambda subject, old, new: subject.replace(old, new),
}
_LONGEST_ARGUMENT = 256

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


def _with_pattern(state: State, subject: Const, name: str, arguments: Arguments, at: Node) -> Value:
    if subject.kind != "string" or not subject.exact or arguments.rest:
        return ()
    match name, arguments.given:
        case "replace" | "replaceAll", ((Pattern() as pattern,), (Const(new, "string"),)):
            is_plain = HOLE not in new.replace(HOME, "") and len(new) < _LONGEST_ARGUMENT
            result = _regex_replace(state, subject.text, pattern, new) if is_plain else None
            return () if result is None else (replace(subject, text=folding.bounded(result)),)
        case "split", ((Pattern() as pattern,),):
            pieces = _regex_split(state, subject.text, pattern)
            return (new_array(at, map(text, pieces)),) if pieces else ()
    return ()


def _cut(subject: Const, name: str, arguments: Arguments) -> Value:
    """Places in a text, and the parts between them. Past ASCII, the languages count differently."""
    if subject.kind != "string" or not (subject.exact and subject.text.isascii()) or arguments.rest:
        return ()
    match name, arguments.given:
        case "indexOf", ((Const(part, "string"),),) if HOLE not in part and part in subject.text:
            return (Const(str(subject.text.index(part)), "number"),)
        case "slice", ((Const(start, "number"),),) if start.isdigit():
            return (replace(subject, text=subject.text[int(start) :]),)
        case "slice", ((Const(start, "number"),), (Const(end, "number"),)) if (
            start + end
        ).isdigit():
            return (replace(subject, text=subject.text[int(start) : int(end)]),)
    return ()


def answer(state: State, receiver: Value, name: str, argument: Value) -> bool | None:
    """For `text.startsWith(…)`, `pattern.test(text)` and the like. None where it is not known."""
    match receiver, argument:
        case (Pattern() as pattern,), (Const(subject, "string"),) if name == "test":
            return None if HOLE in subject else _regex_test(state, subject, pattern)
        case (Const(subject, "string"),), (Const(part, "string"),) if name in PREDICATES:
            return None if HOLE in subject + part else PREDICATES[name](subject, part)
    return None


def guess(state: State, receiver: Value, name: str, argument: Value) -> Value:
    return folding.as_value(answer(state, receiver, name, argument))


def on_constant(state: State, subject: Const, name: str, arguments: Arguments, at: Node) -> Value:
    state.spend(len(subject.text) // 64)
    if name in PREDICATES and len(arguments.given) == 1:
        state.escape(arguments.atoms, at)
        return guess(state, (subject,), name, arguments.at(0))
    if result := _with_pattern(state, subject, name, arguments, at) or _cut(
        subject, name, arguments
    ):
        return result
    given = [
        atom.text
        for value in arguments.given
        if len(value) == 1 and isinstance(atom := value[0], Const) and atom.kind == "string"
        if atom.exact or (name.startswith("replace") and atom.text == HOME)
        if "$" not in atom.text and len(atom.text) < _LONGEST_ARGUMENT
    ]
    if subject.kind == "string" and len(given) == len(arguments.given) and not arguments.rest:
        function = _ON_TEXT.get(name)
        if function and function.__code__.co_argcount == len(given) + 1:
            return (replace(subject, text=folding.bounded(function(subject.text, *given))),)
        if name == "split" and subject.exact and len(given) == 1 and given[0]:
            state.spend(subject.text.count(given[0]))
            return (new_array(at, map(text, subject.text.split(given[0]))),)
    state.call(tuple(a for a in arguments.atoms if isinstance(a, Function)), ANY_ARGUMENTS, at)
    state.escape((atom for atom in arguments.atoms if isinstance(atom, Ref)), at)
    return ANYTHING


def _regex_replace(state: State, subject: str, pattern: Pattern, replacement: str) -> str | None:
    if not (compiled := _compiled(state, subject, pattern)):
        return None
    groups = {"&": 0} | {str(n): n for n in range(1, min(compiled.groups, 9) + 1)}
    parts = _REFERENCE.split(replacement)  # text and references by turns
    if not set(parts[1::2]) <= {"$", *groups}:
        return None
    result, end = "", 0
    for match in _matches(compiled, subject):
        state.spend(len(parts))
        filled = parts.copy()
        filled[1::2] = [match[groups[n]] or "" if n in groups else n for n in parts[1::2]]
        result += subject[end : match.start()] + "".join(filled)
        end = match.end()
        if "g" not in pattern.flags or len(result) > MAX_CHARACTERS:
            break
    return result + subject[end:]


def _regex_split(state: State, subject: str, pattern: Pattern) -> list[str] | None:
    compiled = _compiled(state, subject, pattern)
    if not compiled or compiled.groups or not all(hit[0] for hit in _matches(compiled, subject)):
        return None
    pieces: list[str] = compiled.split(subject)
    state.spend(len(pieces))
    return pieces


def _regex_test(state: State, subject: str, pattern: Pattern) -> bool | None:
    """A global pattern starts where its last match ended, which is not known."""
    compiled = None if "g" in pattern.flags else _compiled(state, subject, pattern)
    return compiled.search(subject) is not None if compiled else None


def _matches(compiled: re.Pattern[str], subject: str) -> Iterator[re.Match[str]]:
    start = 0
    while start <= len(subject) and (match := compiled.search(subject, start)):
        yield match
        start = match.end() + (not match[0])


def _compiled(state: State, subject: str, pattern: Pattern) -> re.Pattern[str] | None:
    source = pattern.source
    if len(source) > _MAX_LENGTH or not source.isascii() or not set(pattern.flags) <= _FLAGS.keys():
        return None
    state.spend(len(source) * (4 + len(subject) // 256))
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
    state.spend(steps // _STEPS_PER_FUEL)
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
