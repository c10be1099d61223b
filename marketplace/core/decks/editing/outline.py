"""Where the keys and values of a JSON or YAML file lie in its text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

_FILLER = re.compile(r"[\s,:]*")


@dataclass
class Node:
    start: int
    end: int
    kind: Literal["block", "braces", "other"] = "other"  # the first two are mappings
    pairs: dict[str, "Pair"] = field(default_factory=dict)


@dataclass
class Pair:
    key: Node
    value: Node


def outline(file: str, text: str) -> Node:
    """Takes text that is known to parse."""
    return _json(text, _skip(text, 0)) if file.endswith(".json") else _yaml_root(text)


def _json(text: str, start: int) -> Node:
    if text[start] != "{":
        return Node(start, json.JSONDecoder().raw_decode(text, start)[1])
    pairs, at = {}, _skip(text, start + 1)
    while text[at] != "}":
        key = _json(text, at)
        value = _json(text, _skip(text, key.end))
        pairs[json.loads(text[key.start : key.end])] = Pair(key, value)
        at = _skip(text, value.end)
    return Node(start, at + 1, "braces", pairs)


def _skip(text: str, at: int) -> int:
    filler = _FILLER.match(text, at)
    return filler.end() if filler else at


def _yaml_root(text: str) -> Node:
    from ruamel.yaml import YAML, events

    stream: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)

    def node(event: Any) -> Node:
        start = event.start_mark.index
        if not isinstance(event, events.CollectionStartEvent):
            return Node(start, event.end_mark.index)
        children = []
        while not isinstance(inner := next(stream), events.CollectionEndEvent):
            children.append((getattr(inner, "value", ""), node(inner)))
        if isinstance(event, events.SequenceStartEvent):
            return Node(start, inner.end_mark.index)
        pairs = {
            name: Pair(key, value)
            for (name, key), (_, value) in zip(children[::2], children[1::2], strict=True)
        }
        return Node(start, inner.end_mark.index, "braces" if event.flow_style else "block", pairs)

    roots = (node(event) for event in stream if isinstance(event, events.MappingStartEvent))
    return next(roots, Node(0, len(text), "block"))
