"""Valid TypeScript that tree-sitter's grammar lacks, and a form of it that the grammar reads.

A pattern only proposes an edit. The edit holds if the tree of the edited source puts it where
that form belongs, so text in strings and comments is never changed. No edit adds or removes a
line, and what is blanked can hold no call.
"""

import re
from collections.abc import Callable
from itertools import islice
from time import thread_time
from typing import NamedTuple

from tree_sitter import Node

Parse = Callable[[bytes], Node]

_ROUNDS = 4
_EDITS = 5_000  # for each workaround
_TYPE_DEPTH = 64
_STRING = r"""(?:"[^"\\\n]*+"|'[^'\\\n]*+')"""
_ATTRIBUTES = rf"\{{(?:\s*+(?:\w++|{_STRING})\s*+:\s*+{_STRING}\s*+,?)*+\s*+\}}"
_IMPORT_OPTIONS = rf"\{{\s*+(?:with|assert)\s*+:\s*+{_ATTRIBUTES}\s*+,?\s*+\}}"
_IMPORT = rf"import\s*+\(\s*+{_STRING}\s*+(?:,\s*+{_IMPORT_OPTIONS}\s*+)?\)"
_CHAIN = (
    "call_expression",
    "member_expression",
    "subscript_expression",
    "instantiation_expression",
)
_TYPE_ARGUMENTS = r"<(?:[^<>`(]|<(?:[^<>`(]|<[^<>`(]{0,200}+>){0,200}+>){1,500}+>"
_OPERATOR = r"(?:extends|in|instanceof|as|satisfies|of)\b"
_MEMBERS = (
    *("class_body", "public_field_definition", "method_definition"),
    *("index_signature", "abstract_method_signature", "method_signature"),
)


class _EditedNode(NamedTuple):
    """An edit, in the tree of the edited source."""

    node: Node  # the smallest that spans it
    is_whole_node: bool
    old: bytes
    parse: Parse

    @property
    def parent(self) -> str:
        return self.node.parent.type if self.node.parent else ""


class _Workaround(NamedTuple):
    pattern: str  # its first group is replaced
    replacement: Callable[[bytes], bytes]
    holds: Callable[[_EditedNode], bool]


class _Edit(NamedTuple):
    start: int
    end: int
    workaround: _Workaround


def _blank(old: bytes) -> bytes:
    return re.sub(rb"[^\n]", b" ", old)


def _escaped(name: bytes) -> bytes:
    """The same name, in a spelling that is no keyword."""
    return b"\\u%04x%s" % (name[0], name[1:])


def _inside(*types: str) -> Callable[[_EditedNode], bool]:
    return lambda spot: spot.node.type in types


def _under(*types: str) -> Callable[[_EditedNode], bool]:
    return lambda spot: spot.is_whole_node and spot.parent in types


def _is_name(spot: _EditedNode) -> bool:
    return spot.is_whole_node and "identifier" in spot.node.type


def _is_type(spot: _EditedNode) -> bool:
    """Whether an edit lies in a type, and not in code that the grammar misreads as one."""
    node, is_type = spot.node, False
    if node.type not in ("identifier", "type_identifier"):
        return False
    for _ in range(_TYPE_DEPTH):
        if not (outer := node.parent) or outer.type.endswith(("statement", "body")):
            return is_type
        if outer.type in ("lookup_type", "generic_type") and _breaks_line(outer):
            return False
        if node.type == "type_arguments" and outer.type.endswith("expression"):
            return outer.child_by_field_name("arguments") is not None
        is_type |= node.type in ("type_identifier", "nested_type_identifier", "type_query")
        node = outer
    return False


def _breaks_line(node: Node) -> bool:
    first, second = [child for child in node.children if child.type != "comment"][:2]
    offset = node.start_byte
    return b"\n" in (node.text or b"")[first.end_byte - offset : second.start_byte - offset]


def _is_tags_type(spot: _EditedNode) -> bool:
    if spot.node.type != "call_expression":
        return False
    alone = spot.parse(b"type A = B" + spot.old)
    return not alone.has_error and alone.child_count == 1


def _is_in_tagged_template(spot: _EditedNode) -> bool:
    template = spot.node.parent if spot.node.type == "template_substitution" else None
    call = template.parent if template else None
    return call is not None and call.child_by_field_name("arguments") == template


_JAVASCRIPT = (
    # export * from "a" with { type: "json" }
    _Workaround(
        rf"\bfrom\s*+{_STRING}[ \t]*+((?:with|assert)\s*+{_ATTRIBUTES})",
        _blank,
        _inside("program", "export_statement", "import_statement", "statement_block"),
    ),
    # import defer * as a from "a", and import.defer("a")
    _Workaround(r"\bimport\s++(defer)\s*+\*", _blank, _inside("import_statement")),
    _Workaround(r"\bimport(\.defer)\s*+\(", _blank, _inside("call_expression")),
    # for (using a of b), and using a: A = b
    _Workaround(
        r"\b((?:await[ \t]++)?using)[ \t]++[\w$]++\s*+(?::|of\b)",
        lambda _: b"const",
        _under("for_in_statement", "lexical_declaration"),
    ),
    # Names that are keywords only in some places
    _Workaround(r"(?<![\w$.#])(using|accessor|abstract)[ \t]*+[-=.,;:?!()}\]]", _escaped, _is_name),
    _Workaround(
        r"[{,]\s*+(type)\s*+[,}]", _escaped, _under("export_specifier", "import_specifier")
    ),
    # static accessor a = 1, abstract override a(): void, static declare a: A
    _Workaround(
        r"\b(accessor|override|declare)(?=[ \t]++(?!(?:global|module|namespace)\b)[\w$#\[\"'])",
        _blank,
        _inside(*_MEMBERS),
    ),
    # A generator method, on the line after a field with no value and no semicolon
    _Workaround(
        r"\w()\n[ \t]*+\*[ \t]*+[\w$#\[][\w$.\]]*+\(", lambda _: b";", _under("class_body")
    ),
    # a?.5:1
    _Workaround(r"(\?)\.\d", lambda _: b"? ", _inside("ternary_expression")),
    # String.raw`C:\users`
    _Workaround(
        r"(?<!\\)(\\)(?:u(?![\da-fA-F]{4}|\{[\da-fA-F]++\})|x(?![\da-fA-F]{2}))",
        lambda _: rb'${"\\"}',
        _is_in_tagged_template,
    ),
)
_TYPESCRIPT = (
    # interface A<in out T>
    _Workaround(
        rf"(?:[<,]|\*/|\n)[ \t]*+(?:const\s++)?(in\s++out|in|out)\s++(?!{_OPERATOR})"
        r"[\w$\x80-\xff]++\s*+(?=[,>=/]|extends\b)",
        _blank,
        _inside("type_parameters", "type_parameter"),
    ),
    # import("a").T[], and f<typeof import("a")>()
    _Workaround(
        rf"(?:\btypeof\s++|(?=import\s*+\([^()]{{1,500}}+\)\s*+\.))"
        rf"\b({_IMPORT})",
        lambda old: b"_" + b"\n" * old.count(b"\n"),
        _is_type,
    ),
    # export type * from "a"
    _Workaround(r"\bexport\s++(type)\s*+\*", _blank, _inside("export_statement")),
    # export import a = require("a")
    _Workaround(
        r"\bexport\s++(import)\s++[\w$]++\s*+=\s*+require\b",
        lambda _: b"const",
        _under("lexical_declaration"),
    ),
    # sql<Row[]>`…`
    _Workaround(rf"[\w$)\]]({_TYPE_ARGUMENTS})`", _blank, _is_tags_type),
    # [symbol: string, new?: A], and a member named in… on the line after a type
    _Workaround(
        r"(?:[\[,]|\.\.\.|\n)[ \t]*+(any|boolean|function|never|new|number|object|readonly|string"
        r"|symbol|unknown|in|(?:in|instanceof)[\d_$][\w$]*+|instanceof)\??:",
        _escaped,
        _under("required_parameter", "optional_parameter", "rest_pattern", "property_signature"),
    ),
    # A generic call signature, on the line after a member with no semicolon
    _Workaround(
        r"[\w\])>}\"']\n\s*+()<[^<>()\n]{1,200}+>\(",
        lambda _: b";",
        _under("object_type", "interface_body"),
    ),
    # export default function (a: A): B;
    _Workaround(
        r"\bexport\s++default\s++(?:async\s++)?function[ \t]*+()[(<]",
        lambda _: b" _",
        _inside("function_signature"),
    ),
    # declare module "a" { global { … } }
    _Workaround(
        r"[{};\n][ \t]*+()global\s*+\{", lambda _: b"namespace ", _inside("internal_module")
    ),
    # keyof readonly A[], and a static index signature
    _Workaround(r"\bkeyof\s++(readonly)\s", _blank, _inside("index_type_query")),
    _Workaround(r"\b(static)\s++(?:readonly\s++)?\[\w++:", _blank, _inside(*_MEMBERS)),
)


def patched(
    source: bytes, is_typescript: bool, parse: Parse, deadline: float
) -> tuple[bytes, Node] | None:
    """The edited source and its tree, if any edit holds. A real syntax error stays one."""
    edits = _proposed(source, _JAVASCRIPT + _TYPESCRIPT * is_typescript)
    for _ in range(_ROUNDS):
        if not edits:
            break
        edited, spans = _applied(source, edits)
        root = parse(edited)
        holding = []
        for edit, span in zip(edits, spans, strict=True):
            if thread_time() >= deadline:  # finding a node takes a walk through the tree
                return None
            node = root.descendant_for_byte_range(*span) or root
            spot = _EditedNode(node, node.byte_range == span, source[edit.start : edit.end], parse)
            if edit.workaround.holds(spot):
                holding.append(edit)
        if holding == edits:
            return edited, root
        edits = holding
    return None


def call_in_type(source: bytes, root: Node, deadline: float) -> Node | None:
    """A call that the grammar misreads as part of a type, and that TypeScript may run."""
    for match in re.finditer(rb"typeof\b(?<!\wtypeof)|import(?<!\wimport)(?=\s*+[(/])", source):
        node = root.descendant_for_byte_range(*match.span()) or root
        while (outer := node.parent) and outer.type in (*_CHAIN, "import"):
            node = outer
            if thread_time() >= deadline:
                break
        if thread_time() >= deadline:
            return node
        if not outer or not re.search("^type_(?!assertion)|_type$", outer.type):
            continue
        link = outer.named_children[-1] if node.type == "typeof" else node
        while link.type in _CHAIN:
            if link.type == "call_expression" and not re.fullmatch(
                _IMPORT.encode(), link.text or b""
            ):
                return link
            link = link.children[0]
    return None


def _proposed(source: bytes, workarounds: tuple[_Workaround, ...]) -> list[_Edit]:
    found = [
        _Edit(*match.span(1), workaround)
        for workaround in workarounds
        for match in islice(re.finditer(workaround.pattern.encode(), source), _EDITS)
    ]
    edits: list[_Edit] = []
    for edit in sorted(found, key=lambda edit: edit.start):
        if not edits or edits[-1].end <= edit.start:
            edits.append(edit)
    return edits


def _applied(source: bytes, edits: list[_Edit]) -> tuple[bytes, list[tuple[int, int]]]:
    """The edited source, and where each replacement lies in it."""
    edited, spans, position = bytearray(), [], 0
    for start, end, workaround in edits:
        edited += source[position:start]
        replacement = workaround.replacement(source[start:end])
        spans.append((len(edited), len(edited) + len(replacement.rstrip(b"\n") or replacement)))
        edited += replacement
        position = end
    return bytes(edited + source[position:]), spans
