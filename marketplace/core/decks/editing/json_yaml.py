"""JSON and YAML are edited as text, since their writers would lay the whole file out anew."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from marketplace.core.decks.names import spelling_in

_FILLER = re.compile(r"[\s,:]*")
_NOTHING = ("", "~", "null", "Null", "NULL", "{}")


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
    from ruamel.yaml import events  # slow to load, and JSON does not need it

    from marketplace.core.decks.formats.yaml import yaml_events

    stream = yaml_events(text)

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


def edit(file: str, text: str, table: str, key: str, value: str | None) -> str:
    if file.endswith(".json") and not text.strip():
        text = "{}\n"
    root = outline(file, text)
    if table not in root.pairs:
        return edit(file, _add_table(text, root, table), table, key, value)
    heading = root.pairs[table]
    held = heading.value
    key = spelling_in(held.pairs, key)
    if value is None:
        return _remove(text, heading, key) if key in held.pairs else text
    if key in held.pairs:
        old = held.pairs[key].value
        single = text[old.start] == "'" and "'" not in value
        return _splice(text, old.start, old.end, f"'{value}'" if single else _quoted(value))
    entry = f"{_quoted(key)}: {_quoted(value)}"
    if held.pairs:
        return _append(text, held, entry)
    if text[held.start : held.end] in _NOTHING:
        return _fill(text, root, heading, entry)
    # Braces around spaces or a comment. An alias is left alone, for the caller to refuse.
    return (
        _splice(text, held.start + 1, held.start + 1, f" {entry} ")
        if held.kind == "braces"
        else text
    )


def _add_table(text: str, root: Node, table: str) -> str:
    if root.kind == "block":
        above = text[: root.end]
        ending = "\n" if above and not above.endswith("\n") else ""
        margin = next((_margin(text, pair.key.start) for pair in root.pairs.values()), "")
        return _splice(text, root.end, root.end, f"{ending}{margin}{table}: {{}}\n")
    entry = f"{_quoted(table)}: {{}}"
    if root.pairs:
        return _append(text, root, entry)
    return _splice(text, root.start + 1, root.start + 1, f"\n  {entry}\n")


def _fill(text: str, root: Node, heading: Pair, entry: str) -> str:
    """Give an empty table its first entry, indented as the file's other tables are."""
    margin = _margin(text, heading.key.start)
    nested = (pair for other in root.pairs.values() for pair in other.value.pairs.values())
    margins = (_margin(text, pair.key.start) for pair in nested)
    inner = next((m for m in margins if m != margin), margin * 2 or "  ")
    colon = text.index(":", heading.key.end) + 1
    end = heading.value.end if heading.value.end > heading.value.start else colon
    if root.kind == "block":
        text = _splice(text, colon, end, "")
        return _insert_line(text, colon, inner + entry)
    spread = _starts_line(text, heading.key.start)
    filled = f" {{\n{inner}{entry}\n{margin}}}" if spread else f" {{{entry}}}"
    return _splice(text, colon, end, filled)


def _append(text: str, table: Node, entry: str) -> str:
    last = list(table.pairs.values())[-1]
    end = last.value.end
    line = _margin(text, last.key.start) + entry
    if table.kind == "block":
        return _insert_line(text, end - 1, line)
    if not _starts_line(text, last.key.start) or "\n" not in text[end : table.end]:
        return _splice(text, end, end, f", {entry}")
    comma = "" if text[end:].lstrip().startswith(",") else ","
    return _splice(_insert_line(text, end, line), end, end, comma)


def _remove(text: str, heading: Pair, key: str) -> str:
    table = heading.value
    pairs = list(table.pairs.values())
    pair = table.pairs[key]
    start, end = pair.key.start, pair.value.end
    if table.kind == "block":
        text = _splice(text, _line_start(text, start), _line_end(text, end - 1) + 1, "")
        colon = text.index(":", heading.key.end) + 1
        # A heading with nothing under it is a null, which is no table to other readers.
        return text if len(pairs) > 1 else _splice(text, colon, colon, " {}")
    if len(pairs) == 1 and "#" not in text[table.start : table.end]:
        return _splice(text, table.start, table.end, "{}")
    comma = re.match(r"\s*, *", text[end:])
    end += comma.end() if comma else 0
    if _starts_line(text, start) and re.match(r"[ \t]*(#.*)?\n", text[end:]):
        start, end = _line_start(text, start), _line_end(text, end) + 1
    text = _splice(text, start, end, "")
    if comma or len(pairs) == 1:
        return text
    previous = pairs[-2].value.end
    return _splice(text, previous, start, re.sub(r",( +$)?", "", text[previous:start], count=1))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _splice(text: str, start: int, end: int, new: str) -> str:
    return text[:start] + new + text[end:]


def _insert_line(text: str, at: int, line: str) -> str:
    """Below the line that holds `at`."""
    end = _line_end(text, at)
    return _splice(text, end, end, f"\n{line}")


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def _line_end(text: str, at: int) -> int:
    return f"{text}\n".index("\n", at)


def _starts_line(text: str, at: int) -> bool:
    return not text[_line_start(text, at) : at].strip()


def _margin(text: str, at: int) -> str:
    before = text[_line_start(text, at) : at]
    return before.removesuffix(before.lstrip())
