"""TypeScript source, as a tree."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from sys import intern
from time import thread_time
from typing import NamedTuple

import tree_sitter
import tree_sitter_typescript
from tree_sitter import Language, Parser

from marketplace.core.workflows.analysis.parsing.angles import excess_angle
from marketplace.core.workflows.analysis.parsing.workarounds import call_in_type, patched

NAMES = ("identifier", "type_identifier", "shorthand_property_identifier_pattern")
ACCESSES = ("member_expression", "subscript_expression")
FUNCTIONS = (
    *("arrow_function", "function_expression", "generator_function", "method_definition"),
    *("function_declaration", "generator_function_declaration"),
)

_IDENTIFIERS = {*NAMES, "shorthand_property_identifier"}
_IDENTIFIERS |= {"property_identifier", "private_property_identifier"}
_TYPESCRIPT = Language(tree_sitter_typescript.language_typescript())
_TSX = Language(tree_sitter_typescript.language_tsx())
_ESCAPE = re.compile(
    r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([0-3]?[0-7]{1,2})|(.))", re.S
)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v"}
_UNREADABLE = b")"  # one syntax error, which stands for a file that takes too long to parse
_ERROR = 0xFFFF  # tree-sitter's number for an ERROR node, in every language
_NO_PARTS: Mapping[str, "Node"] = {}
_CONTINUATIONS = "\n\r\u2028\u2029"


class SourceLine(NamedTuple):
    file: str
    line: int


class Script:
    def __init__(self, path: str, text: str, deadline: float) -> None:
        """`deadline` is for parsing, on the clock of `thread_time`."""
        self.path = path
        language = _TSX if path.endswith((".tsx", ".jsx")) else _TYPESCRIPT
        parse = partial(_parse, Parser(language), deadline)
        self.source = text.replace("\r\n", "\n").replace("\r", "\n").encode()
        self.too_many_angles: SourceLine | None = None
        if (offset := excess_angle(self.source)) is not None:
            self.too_many_angles = SourceLine(path, self.source.count(b"\n", 0, offset) + 1)
            self.source = _UNREADABLE
        root = parse(self.source)
        is_typescript = path.lower().endswith((".ts", ".mts", ".cts", ".tsx"))
        if root.has_error and (found := patched(self.source, is_typescript, parse, deadline)):
            self.source, root = found
        # A pattern that starts with its word, and not with `\b`, is searched many times faster.
        self.uses_var = re.search(rb"var\b(?<!\wvar)", self.source) is not None
        self.uses_arguments = b"arguments" in self.source or b"\\u" in self.source  # or escaped
        self._line_ends = [match.end() for match in re.finditer(b"\n", self.source)]
        self.has_error = root.has_error
        error = _first_error(root) if root.has_error else call_in_type(self.source, root, deadline)
        self.syntax_error = self.place(error.start_byte) if error else None
        self.root = _copied(self, root, language)

    def place(self, offset: int) -> SourceLine:
        return SourceLine(self.path, bisect_right(self._line_ends, offset) + 1)


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """A node of tree-sitter's, as a plain object. Its own take many times longer to read.

    All of a script's tokens of one type, such as `(` or `const`, are one node, with no parent.
    """

    type: str
    script: Script
    start_byte: int
    end_byte: int
    parent: "Node | None"
    parts: "Mapping[str, Node]"  # the first child of each field
    is_named: bool  # false for a token
    name: str = ""  # an identifier's `spelling`
    children: "tuple[Node, ...]" = ()  # with tokens and comments
    named_children: "tuple[Node, ...]" = ()  # with neither
    descendant_count: int = 1

    @property
    def text(self) -> bytes:
        return self.script.source[self.start_byte : self.end_byte]

    @property
    def place(self) -> SourceLine:
        return self.script.place(self.start_byte)


def _parse(parser: Parser, deadline: float, source: bytes) -> tree_sitter.Node:
    """Recovering from error upon error takes quadratic time, so a first try is cut off."""
    first = parser.parse(lambda at, _: source[at : at + 256] if thread_time() < deadline else b"")
    if thread_time() >= deadline:
        return parser.parse(_UNREADABLE).root_node
    if first.root_node.has_error:
        return parser.parse(source).root_node
    # Nodes must read their text from the bytes. The first tree is reused, at almost no cost.
    return parser.parse(source, first).root_node


def _first_error(node: tree_sitter.Node) -> tree_sitter.Node:
    while not node.is_error and (inner := [c for c in node.children if c.has_error]):
        node = inner[0]
    return node


@cache
def _names_in(language: Language) -> tuple[dict[int, tuple[str, bool]], list[str]]:
    """By number: each type of node with whether it is named, and each field."""
    kinds = {
        number: (
            intern(language.node_kind_for_id(number) or ""),
            language.node_kind_is_named(number),
        )
        for number in (*range(language.node_kind_count), _ERROR)
    }
    fields = (language.field_name_for_id(number) for number in range(language.field_count + 1))
    return kinds, [intern(field or "") for field in fields]


def _copied(script: Script, root: tree_sitter.Node, language: Language) -> Node:
    """Walks in a loop, since a tree may be deeper than Python's stack."""
    cursor, source = root.walk(), script.source
    kinds, fields = _names_in(language)
    tokens: dict[int, Node] = {}
    # The node whose children are being read, what it has so far, and the same for those around it.
    parent: Node | None = None
    parts: dict[str, Node] = {}
    every: list[Node] = []
    named: list[Node] = []
    around = []
    while original := cursor.node:
        if not (node := tokens.get(number := original.kind_id)):
            kind, is_named = kinds[number]
            start, end = original.byte_range
            node = Node(kind, script, start, end, parent, _NO_PARTS, is_named)
            if kind in _IDENTIFIERS:
                node.name = intern(unescape(source[start:end].decode("utf-8", "replace")))
            if not is_named:
                tokens[number], node.parent = node, None
            elif kind != "comment":
                named.append(node)
        every.append(node)
        if field := cursor.field_id:
            parts.setdefault(fields[field], node)
        if node.is_named and cursor.goto_first_child():
            node.descendant_count = original.descendant_count
            around.append((parent, parts, every, named))
            parent, parts, every, named = node, {}, [], []
            continue
        while parent and not cursor.goto_next_sibling():
            cursor.goto_parent()
            parent.parts = parts or _NO_PARTS
            parent.children, parent.named_children = tuple(every), tuple(named)
            parent, parts, every, named = around.pop()
        if not parent:
            break
    return every[0]


def spanning(node: Node, start: int, end: int) -> Node:
    """The smallest named node inside this one that holds these bytes, comments aside."""
    while index := bisect_right(node.named_children, start, key=lambda child: child.start_byte):
        if node.named_children[index - 1].end_byte < end:
            break
        node = node.named_children[index - 1]
    return node


def children(node: Node | None) -> tuple[Node, ...]:
    return node.named_children if node else ()


def part(node: Node | None, name: str) -> Node | None:
    return node.parts.get(name) if node else None


def token(node: Node | None, name: str) -> str:
    """A part that is an operator or a keyword. Its type is its text."""
    found = node.parts.get(name) if node else None
    return found.type if found else ""


def has_child(node: Node, kind: str) -> bool:
    """A keyword's type is its text."""
    for child in node.children:  # noqa: SIM110 (`any` takes twice as long)
        if child.type == kind:
            return True
    return False


def written(node: Node | None) -> str:
    return (
        node.script.source[node.start_byte : node.end_byte].decode(errors="replace") if node else ""
    )


def spelling(node: Node | None) -> str:
    """What a name or a string literal stands for. Either may hold escapes."""
    if node is None or node.name:
        return node.name if node else ""
    return unescape(written(node)[1:-1] if node.type == "string" else written(node))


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
    if pattern and pattern.type in NAMES:
        return [pattern.name]
    names, pending = [], [pattern]
    while pending:
        if (node := pending.pop()) is None:
            continue
        if node.type in NAMES:
            names.append(node.name)
        elif node.type in ("object_pattern", "array_pattern", "rest_pattern"):
            pending += children(node)
        elif node.type == "pair_pattern":
            pending.append(part(node, "value"))
        else:
            pending.append(part(node, "pattern") or part(node, "left"))
    return names
