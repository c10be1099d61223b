"""YAML, built from the parser's events: no tag runs anything, and no alias grows unchecked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from marketplace.core.base import limits
from marketplace.core.base.findings import InvalidPackage, error
from marketplace.core.base.json_document import (
    Document,
    Location,
    check_key,
    check_scalar,
    too_deep,
)
from marketplace.core.base.text import one_line, quoted, shortened
from marketplace.core.decks.formats.pasted import pasting_fault

_NULLS = ("", "~", "null", "Null", "NULL")
_TAB = re.compile(r"(?P<indent>^ *+\t[ \t]*+(?=[^\s#]))|\t", re.M)
_NOT_TEXT = re.compile(
    r"true|True|TRUE|false|False|FALSE|0x[0-9a-fA-F]+|0o[0-7]+"
    r"|[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
)


@dataclass(frozen=True)
class _Unquoted:
    """A number or boolean. No field takes one, so it is kept as written: 1.10 is not 1.1."""

    text: str

    def __str__(self) -> str:
        return self.text


def read_yaml(file: str, text: str) -> Document:
    builder = _Builder(file, yaml_events(text))
    try:
        return builder.build()
    # The parser asserts on an unknown %YAML version, and raises ValueError on a huge \U escape.
    except (YAMLError, AssertionError, ValueError, OverflowError) as problem:
        mark = getattr(problem, "problem_mark", None)
        line = mark.line + 1 if mark else text.count("\n", 0, getattr(problem, "position", 0)) + 1
        raise builder.refusal(pasting_fault(text, line) or _cause(problem), line) from None


def yaml_events(text: str) -> Iterator[Any]:
    """YAML lets a tab stand wherever a space does, but to indent. The parser takes only spaces."""
    spaced = _TAB.sub(lambda tab: tab["indent"] or " ", text)
    for event in YAML(typ="safe", pure=True).parse(spaced):
        if isinstance(event, events.ScalarEvent):  # a tab inside a value is put back
            start = spaced.find(event.value, event.start_mark.index, event.end_mark.index)
            event.value = text[start : start + len(event.value)] if start >= 0 else event.value
        yield event


def _cause(problem: Exception) -> str:
    cause = getattr(problem, "problem", None) or str(problem).partition("\n")[0]
    if "'@'" in cause:
        return 'a deck name needs quotes. Write "@scope/deck"'
    if "'\\t'" in cause:
        return "it is indented with a tab. Use spaces"
    advice = 'Check the indentation, and put constraints such as ">=1.0.0" and "*" in quotes'
    return f"{one_line(shortened(cause, 120))}. {advice}"


class _Builder:
    def __init__(self, file: str, stream: Iterator[Any]) -> None:
        self.document = Document(file, {}, {(): 1})
        self.stream = stream
        self.anchors: dict[str, Any] = {}
        self.size = 0  # with every alias expanded

    def build(self) -> Document:
        roots = (event for event in self.stream if isinstance(event, events.NodeEvent))
        for count, event in enumerate(roots):
            value = self._value(event, ())
            if value is not None and count:
                raise self.refusal("it holds a second document. Keep one", _line(event))
            if value is not None:
                self.document.value = value
        return self.document

    def refusal(self, cause: str, line: int) -> InvalidPackage:
        message = f"This is not valid YAML for a manifest: {cause}."
        return InvalidPackage([error("invalid-yaml", message, self.document.file, line)])

    def _value(self, event: Any, location: Location) -> Any:
        line = _line(event)
        self.document.lines.setdefault(location, line)
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.refusal(f"the alias {quoted(event.anchor)} has no anchor above it", line)
            self._expand(self.anchors[event.anchor], len(location), line)
            return self.anchors[event.anchor]
        if isinstance(event, events.ScalarEvent):
            value = _scalar(event)
            check_scalar(self.document, location, value)
        elif len(location) == limits.MANIFEST_DEPTH:
            raise InvalidPackage([too_deep(self.document.file, line)])
        elif isinstance(event, events.SequenceStartEvent):
            value = [self._value(item, (*location, n)) for n, item in enumerate(self._children())]
        else:
            value = self._mapping(location)
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            yield event

    def _mapping(self, location: Location) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for event in self._children():
            if not isinstance(event, events.ScalarEvent):
                raise self.refusal("a key is not plain text. Put it in quotes", _line(event))
            here = (*location, event.value)
            earlier = self.document.lines[here] if event.value in own else None
            self.document.lines[here] = _line(event)
            check_key(self.document, here, earlier)
            value = self._value(next(self.stream), here)
            if event.value != "<<" or event.style:
                own[event.value] = value
                continue
            for table in value if isinstance(value, list) else [value]:
                if not isinstance(table, dict):
                    raise self.refusal('"<<" can only merge mappings', _line(event))
                merged |= {key: item for key, item in table.items() if key not in merged}
        return merged | own

    def _expand(self, value: Any, depth: int, line: int) -> None:
        self.size += 1 + (len(value) if isinstance(value, str) else 0)
        if self.size > limits.MANIFEST_BYTES:
            limit = f"{limits.MANIFEST_BYTES // limits.KIB} KiB"
            message = f"With its aliases expanded, this is over the limit of {limit}. Use fewer."
            raise InvalidPackage([error("file-too-large", message, self.document.file, line)])
        if isinstance(value, list | dict):
            if depth == limits.MANIFEST_DEPTH:
                raise InvalidPackage([too_deep(self.document.file, line)])
            for item in [*value, *value.values()] if isinstance(value, dict) else value:
                self._expand(item, depth + 1, line)


def _scalar(event: Any) -> Any:
    if event.style or str(event.tag).endswith(":str"):
        return event.value
    if event.value in _NULLS:
        return None
    return _Unquoted(event.value) if _NOT_TEXT.fullmatch(event.value) else event.value


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
