"""TypeScript source, as a tree."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import partial
from time import thread_time
from typing import NamedTuple

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from marketplace.core.workflows.analysis.parsing.angles import excess_angle
from marketplace.core.workflows.analysis.parsing.workarounds import call_in_type, patched

NAMES = ("identifier", "type_identifier", "shorthand_property_identifier_pattern")
ACCESSES = ("member_expression", "subscript_expression")
FUNCTIONS = (
    *("arrow_function", "function_expression", "generator_function", "method_definition"),
    *("function_declaration", "generator_function_declaration"),
)

_TYPESCRIPT = Language(tree_sitter_typescript.language_typescript())
_TSX = Language(tree_sitter_typescript.language_tsx())
_ESCAPE = re.compile(
    r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([0-3]?[0-7]{1,2})|(.))", re.S
)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v"}
_UNREADABLE = b")"  # one syntax error, which stands for a file that takes too long to parse
_CONTINUATIONS = "\n\r\u2028\u2029"


class SourceLine(NamedTuple):
    file: str
    line: int


class Script:
    def __init__(self, path: str, text: str, deadline: float) -> None:
        """`deadline` is for parsing, on the clock of `thread_time`."""
        self.path = path
        parser = Parser(_TSX if path.endswith((".tsx", ".jsx")) else _TYPESCRIPT)
        parse = partial(_parse, parser, deadline)
        self.source = text.replace("\r\n", "\n").replace("\r", "\n").encode()
        self.too_many_angles: SourceLine | None = None
        if (offset := excess_angle(self.source)) is not None:
            self.too_many_angles = SourceLine(path, self.source.count(b"\n", 0, offset) + 1)
            self.source = _UNREADABLE
        self.root = parse(self.source)
        is_typescript = path.lower().endswith((".ts", ".mts", ".cts", ".tsx"))
        if self.root.has_error and (found := patched(self.source, is_typescript, parse, deadline)):
            self.source, self.root = found
        self._call_in_type = call_in_type(self.source, self.root, deadline)
        # A pattern that starts with its word, and not with `\b`, is searched many times faster.
        self.uses_var = re.search(rb"var\b(?<!\wvar)", self.source) is not None
        self.uses_arguments = b"arguments" in self.source or b"\\u" in self.source  # or escaped
        self._line_ends = [match.end() for match in re.finditer(b"\n", self.source)]

    def place(self, node: Node) -> SourceLine:
        return SourceLine(self.path, bisect_right(self._line_ends, node.start_byte) + 1)

    def name(self, node: Node) -> str:
        """The `spelling` of an identifier in this file, read more quickly."""
        text = self.source[node.start_byte : node.end_byte].decode("utf-8", "replace")
        return unescape(text) if "\\" in text else text

    def syntax_error(self) -> SourceLine | None:
        if not self.root.has_error:
            return self.place(self._call_in_type) if self._call_in_type else None
        node = self.root
        while not node.is_error and (inner := [c for c in node.children if c.has_error]):
            node = inner[0]
        return self.place(node)


def _parse(parser: Parser, deadline: float, source: bytes) -> Node:
    """Recovering from error upon error takes quadratic time, so a first try is cut off."""
    first = parser.parse(lambda at, _: source[at : at + 256] if thread_time() < deadline else b"")
    if thread_time() >= deadline:
        return parser.parse(_UNREADABLE).root_node
    if first.root_node.has_error:
        return parser.parse(source).root_node
    # Nodes must read their text from the bytes. The first tree is reused, at almost no cost.
    return parser.parse(source, first).root_node


@dataclass(slots=True)
class Site:
    """A node, and the file that it is in. One is made for nearly every node that is evaluated."""

    script: Script
    node: Node

    @property
    def place(self) -> SourceLine:
        return self.script.place(self.node)


def children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def part(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def token(node: Node | None, name: str) -> str:
    """A part that is an operator or a keyword. Its type is its text, and is quicker to read."""
    found = node.child_by_field_name(name) if node else None
    return found.type if found else ""


def keywords(node: Node) -> list[str]:
    return [child.type for child in node.children if not child.is_named]


def has_keyword(node: Node, keyword: str) -> bool:
    return keyword in keywords(node)


def written(node: Node | None) -> str:
    return (node.text or b"").decode("utf-8", "replace") if node else ""


def spelling(node: Node | None) -> str:
    """What a name or a string literal stands for. Either may hold escapes."""
    text = written(node)
    if node and node.type == "string":
        text = text[1:-1]
    return unescape(text) if "\\" in text else text


def unescape(text: str) -> str:
    if "\\" not in text:
        return text
    halves = _ESCAPE.sub(_character, text).encode("utf-16", "surrogatepass")
    return halves.decode("utf-16", "replace")


def _character(match: re.Match[str]) -> str:
    if digits := match[1] or match[2] or match[3]:
        return chr(min(int(digits[-8:], 16), 0x10FFFF))
    if match[4]:
        return chr(int(match[4], 8))
    return "" if match[5] in _CONTINUATIONS else _ESCAPED.get(match[5], match[5])


def bound_names(pattern: Node | None) -> list[str]:
    """The variables that a name or a destructuring pattern declares."""
    names, pending = [], [pattern]
    while pending:
        if (node := pending.pop()) is None:
            continue
        if node.type in NAMES:
            names.append(spelling(node))
        elif node.type in ("object_pattern", "array_pattern", "rest_pattern"):
            pending += children(node)
        elif node.type == "pair_pattern":
            pending.append(part(node, "value"))
        else:
            pending.append(part(node, "pattern") or part(node, "left"))
    return names
