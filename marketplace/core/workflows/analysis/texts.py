"""The methods of strings."""

from collections.abc import Callable
from dataclasses import replace

from marketplace.core.workflows.analysis import folding, patterns
from marketplace.core.workflows.analysis.machine import Machine, new_array
from marketplace.core.workflows.analysis.syntax import Site
from marketplace.core.workflows.analysis.values import (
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

QUESTIONS: dict[str, Callable[[str, str], bool]] = {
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


def _with_pattern(m: Machine, subject: Const, name: str, arguments: Arguments, at: Site) -> Value:
    if subject.kind != "string" or not subject.exact or arguments.rest:
        return ()
    match name, arguments.given:
        case "replace" | "replaceAll", ((Pattern() as pattern,), (Const(new, "string"),)):
            is_plain = HOLE not in new.replace(HOME, "") and len(new) < _LONGEST_ARGUMENT
            result = patterns.replace(m, subject.text, pattern, new) if is_plain else None
            return () if result is None else (replace(subject, text=folding.bounded(result)),)
        case "split", ((Pattern() as pattern,),):
            pieces = patterns.split(m, subject.text, pattern)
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


def answer(m: Machine, receiver: Value, name: str, argument: Value) -> bool | None:
    """For `text.startsWith(…)`, `pattern.test(text)` and the like. None where it is not known."""
    match receiver, argument:
        case (Pattern() as pattern,), (Const(subject, "string"),) if name == "test":
            return None if HOLE in subject else patterns.test(m, subject, pattern)
        case (Const(subject, "string"),), (Const(part, "string"),) if name in QUESTIONS:
            return None if HOLE in subject + part else QUESTIONS[name](subject, part)
    return None


def guess(m: Machine, receiver: Value, name: str, argument: Value) -> Value:
    return folding.as_value(answer(m, receiver, name, argument))


def on_constant(m: Machine, subject: Const, name: str, arguments: Arguments, at: Site) -> Value:
    m.burn(len(subject.text) // 64)
    if name in QUESTIONS and len(arguments.given) == 1:
        m.lose(arguments.atoms, at)
        return guess(m, (subject,), name, arguments.at(0))
    if result := _with_pattern(m, subject, name, arguments, at) or _cut(subject, name, arguments):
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
            m.burn(subject.text.count(given[0]))
            return (new_array(at, map(text, subject.text.split(given[0]))),)
    m.call(tuple(a for a in arguments.atoms if isinstance(a, Function)), ANY_ARGUMENTS, at)
    m.lose((atom for atom in arguments.atoms if isinstance(atom, Ref)), at)
    return ANYTHING
