"""Paths that code puts together, from its own location or from the name of `.sandcastle/`.

Each is followed up the syntax tree, and through variables, to the name that decides whether
it moves.
"""

import posixpath
import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from marketplace.core.workflows.analysis.parsing.syntax import (
    Node,
    Script,
    SourceLine,
    children,
    part,
    spelling,
    written,
)
from marketplace.core.workflows.layout import FOLDER, WRITTEN_BY_RUNS
from marketplace.core.workflows.relocation.move import ANY, Move, Position, Segment
from marketplace.core.workflows.relocation.text import SEPARATOR, Text

_STRINGS = ("string", "template_string")
_REFERENCES = ("identifier", "shorthand_property_identifier", "property_identifier")
_OWN_FILE = ("import.meta.url", "import.meta.filename", "import.meta.path", "__filename")
_OWN_FOLDER = ("import.meta.dirname", "import.meta.dir", "__dirname")
_SAME_VALUE = (
    *("parenthesized_expression", "as_expression", "satisfies_expression"),
    *("non_null_expression", "await_expression", "ternary_expression"),
)
_SAME_PATH = (
    *("fileURLToPath", "pathToFileURL", "normalize", "realpathSync", "realpath", "String"),
    *("decodeURIComponent", "pathname", "href", "toString"),
)
# Uses of `.sandcastle/` that still hold once the workflow lies in a folder inside it.
_HARMLESS = (
    *("mkdir", "mkdirSync", "existsSync", "log", "warn", "error", "Error", "copyToWorktree"),
    *("startsWith", "endsWith", "includes", "has", "Set", "createRequire"),
)
_NAMES_FOLDER = re.compile(r"(?:\./|/|(?:\.\./)+|\$\{[^{}]*\}/|/\S*/workspace/)?\.sandcastle/?")
# A path that would stay in `.sandcastle/` or leave it, or a command that holds the latter.
_STAYS = re.compile(
    rf"(\./)?(\.\.|\.env(?!\.example)[\w.]*|{'|'.join(WRITTEN_BY_RUNS)})(/\S*)?|.* \.\.([/ ].*)?"
)


class Source:
    """A script's tree, with offsets into the file as it was published."""

    def __init__(self, script: Script, text: Text) -> None:
        self.script, self.text = script, text
        self.nodes: dict[str, list[Node]] = defaultdict(list)
        pending = [script.root]
        while pending:
            self.nodes[(node := pending.pop()).type].append(node)
            pending += reversed(node.named_children)
        self.names: dict[str, list[Node]] = defaultdict(list)
        for node in self.of_type(*_REFERENCES):
            self.names[written(node)].append(node)
        self._parsed = Text(text.path, script.source)

    def of_type(self, *types: str) -> Iterator[Node]:
        return (node for kind in types for node in self.nodes.get(kind, ()))

    def offset(self, byte: int) -> int:
        """The parser saw no byte-order mark or CR, so only lines and columns carry over."""
        row = self._parsed.place(byte).line - 1
        mark = len(BOM_UTF8) * (row == 0 and self.text.content.startswith(BOM_UTF8))
        return self.text.line_starts[row] + mark + byte - self._parsed.line_starts[row]

    def constant(self, node: Node | None) -> str | None:
        """The string that a name is declared as, if it is declared once."""
        uses = self.names.get(written(node), ())
        values = [part(it.parent, "value") for it in uses if _is_declared(it)]
        is_string = len(values) == 1 and values[0] and values[0].type == "string"
        return spelling(values[0]) if is_string else None


class _Piece(NamedTuple):
    """Part of a path: text as it is written, or the value of an expression."""

    text: bytes
    start: int
    form: str = "{}/"
    is_written: bool = True


class _Path(NamedTuple):
    source: Source
    node: Node
    position: Position
    has_slash: bool = False  # at its end


class Paths:
    def __init__(self, move: Move, sources: list[Source]) -> None:
        self.move, self.sources = move, sources
        self._followed: set[Node] = set()  # the strings that were read as part of a path

    def rewrite(self) -> None:
        pending = [path for source in self.sources for path in self._origins(source)]
        seen = set()
        while pending:
            path = pending.pop()
            # A variable that is joined to itself would go on for ever.
            if (key := (path.node, path.position.path == FOLDER)) not in seen:
                seen.add(key)
                pending += self._next(path)
        if self.move.unfollowed:
            self._refuse_loose_names(self.move.unfollowed[0])

    def _origins(self, source: Source) -> Iterator[_Path]:
        file = source.text.path
        folder = Position(posixpath.dirname(file), True)
        meta = (node.parent for node in source.of_type("meta_property"))
        for node in filter(None, (*meta, *source.names["__dirname"], *source.names["__filename"])):
            if written(node) in _OWN_FILE + _OWN_FOLDER and not _is_declared(node):
                is_file = written(node) in _OWN_FILE
                yield _Path(source, node, Position(file, True) if is_file else folder)
            elif node.type == "variable_declarator":
                self.move.unfollowed.append(node.place)
        for node in source.of_type(*_STRINGS):
            text = written(node)[1:-1]
            if text.startswith(".") and _is_import(node):
                self._walk(_Path(source, node, folder), node, self._pieces(source, node))
            elif _NAMES_FOLDER.fullmatch(text) and "homedir" not in written(node.parent):
                yield _Path(source, node, Position(FOLDER, False), text.endswith("/"))
        for node in source.of_type("regex_pattern"):
            name = re.search(r"\.sandcastle\\/((?:[\w-]|\\\.)+)", written(node))
            if name and self.move.owns(name[1].replace("\\", "")):
                self.move.refuse(node.place, "a regular expression names one of its files")

    def _next(self, path: _Path) -> list[_Path]:
        """The expressions that this path's value goes into."""
        node, parent = path.node, path.node.parent
        if parent is None:
            return []
        operator = written(part(parent, "operator"))
        if parent.type in _SAME_VALUE or operator in ("??", "||"):
            return [path._replace(node=parent)]
        if parent.type == "template_substitution" or operator == "+":
            return self._joined_text(path)
        if operator or parent.type in ("expression_statement", "literal_type"):
            return []  # a comparison or a test
        if parent.type == "variable_declarator" and node == part(parent, "value"):
            return self._uses(path, parent)
        if parent.type == "arguments" and parent.parent:
            return self._call(path, parent.parent, children(parent))
        if parent.type == "member_expression" and _last_name(parent) in _SAME_PATH:
            is_called = parent.parent and part(parent.parent, "function") == parent
            return [path._replace(node=parent.parent if is_called and parent.parent else parent)]
        return self._escape(path)

    def _call(self, path: _Path, call: Node, arguments: tuple[Node, ...]) -> list[_Path]:
        source, position = path.source, path.position
        callee = part(call, "function") or part(call, "constructor")
        name, index = _last_name(callee), arguments.index(path.node)
        if name in _SAME_PATH or (name == "URL" and len(arguments) == 1):
            return [path._replace(node=call)]
        if name in ("join", "resolve"):
            pieces = []
            for argument in arguments[index + 1 :]:
                pieces += [_Piece(b"/", 0), *self._pieces(source, argument, '"{}", ')]
            return self._walk(path, call, pieces)
        parent = Position(posixpath.dirname(position.path), position.is_moved)
        if name == "URL" and index == 1 and (path.has_slash or position.path != FOLDER):
            base = path if path.has_slash else path._replace(position=parent)
            return self._walk(base, call, self._pieces(source, arguments[0]))
        if name == "dirname" and position.path != FOLDER:
            return [_Path(source, call, parent)]
        if name == "dirname":
            if position.is_moved:
                file = source.text.path
                self.move.insert(file, source.offset(call.start_byte), f"{written(callee)}(")
                self.move.insert(file, source.offset(call.end_byte), ")")
            return []
        return self._escape(path)

    def _joined_text(self, path: _Path) -> list[_Path]:
        """A template, or a chain of `+`, that holds the path."""
        whole = path.node
        while (up := whole.parent) and (_is_sum(up) or up.type.startswith("template_")):
            whole = up
        pieces = [it for it in self._pieces(path.source, whole) if it.start >= path.node.end_byte]
        if pieces and not path.has_slash and not re.match(SEPARATOR, pieces[0].text):
            return self._escape(path)
        for index, piece in enumerate(pieces):
            if end := piece.is_written and re.search(rb"""[\s"'`;|&)]""", piece.text):
                cut = [*pieces[:index], piece._replace(text=piece.text[: end.start()])]
                return [it for end in self._walk(path, whole, cut) for it in self._escape(end)]
        return self._walk(path, whole, pieces)

    def _uses(self, path: _Path, declarator: Node) -> list[_Path]:
        declared, statement = part(declarator, "name"), declarator.parent
        scope = statement.parent if statement else None
        if not declared or declared.type != "identifier" or not scope:
            return self._escape(path)
        name, found = written(declared), []
        is_exported = scope.type == "export_statement"
        for node in path.source.names[name]:
            is_exported |= node.parent is not None and node.parent.type == "export_specifier"
            is_inside = scope.start_byte <= node.start_byte < scope.end_byte
            is_use = node.type != "property_identifier" and node != declared
            if is_use and (is_inside or scope.type == "export_statement"):
                found.append((path.source, node))
        for source in self.sources if is_exported else ():
            if source is not path.source:
                found += [(source, node) for node in _imported_uses(source, name)]
        for _, node in found:
            if _is_declared(node):
                self.move.refuse(node.place, f"{name} names a folder, and is declared again")
        uses = (it for it in found if it[1].parent and not it[1].parent.type.endswith("_specifier"))
        return [path._replace(source=source, node=node) for source, node in uses]

    def _escape(self, path: _Path) -> list[_Path]:
        """The path goes where it is not followed. That is safe for one of the workflow's files."""
        user = _user(path.node)
        if user in _HARMLESS:
            return []
        place = path.node.place
        if not path.position.is_moved:
            self.move.refuse(place, f"{FOLDER}/ itself is used, not a file in it")
        elif path.position.path == FOLDER or path.position.path == path.source.text.path:
            self.move.unfollowed.append(place)
        return []

    def _walk(self, path: _Path, result: Node, pieces: list[_Piece]) -> list[_Path]:
        source, segments, is_new = path.source, list[Segment](), True
        for text, start, form, is_written in pieces:
            for match in re.finditer(rb"(%s)|[^/\\]+" % SEPARATOR, text):
                name = match[0].decode(errors="replace")
                if not match[1] and is_new:
                    is_placed = is_written or not match.start()
                    offset = source.offset(start + match.start()) if is_placed else None
                    segments.append(Segment(name, offset, form))
                elif not match[1]:
                    segments[-1] = segments[-1]._replace(name=segments[-1].name + name)
                is_new = bool(match[1])
        end = self.move.walk(path.position, segments, result.place)
        if end is None or result == path.node:
            return []
        is_folder = is_new or (result.type == "new_expression" and segments[-1].name in (".", ".."))
        return [_Path(source, result, end, is_folder if pieces else path.has_slash)]

    def _pieces(self, source: Source, node: Node, form: str = '"{}/" + ') -> list[_Piece]:
        """An expression as text. `form` puts a name before one that is not a string."""
        pieces, pending = [], [(node, form)]
        while pending:
            node, form = pending.pop()
            self._followed.add(node)
            if _is_sum(node):
                pending += [(side, '"{}/" + ') for side in reversed(children(node))]
            elif node.type in _STRINGS:
                pending += [(inner, "{}/") for inner in reversed(children(node))]
            elif node.type in ("string_fragment", "escape_sequence"):
                pieces.append(_Piece(node.text, node.start_byte))
            else:
                inner = children(node)[0] if node.type == "template_substitution" else node
                value = source.constant(inner) or ANY
                pieces.append(_Piece(value.encode(errors="replace"), node.start_byte, form, False))
        return pieces

    def _refuse_loose_names(self, unfollowed: SourceLine) -> None:
        """A name such as `.env` may be joined to the path that was not followed."""
        for source in self.sources:
            for node in source.of_type(*_STRINGS):
                if node in self._followed or not _STAYS.fullmatch(written(node)[1:-1]):
                    continue
                around = written(node.parent) if node.parent else ""
                if "cwd()" not in around and FOLDER not in around and _user(node) not in _HARMLESS:
                    reason = f"{written(node)} may be joined to the path at {unfollowed.file}"
                    self.move.refuse(node.place, f"{reason}:{unfollowed.line}")


def _is_sum(node: Node) -> bool:
    return node.type == "binary_expression" and written(part(node, "operator")) == "+"


def _is_declared(name: Node) -> bool:
    parent = name.parent
    if parent and parent.type in ("required_parameter", "optional_parameter"):
        return part(parent, "pattern") == name
    return bool(parent and parent.type == "variable_declarator" and part(parent, "name") == name)


def _is_import(string: Node) -> bool:
    parent = string.parent
    if parent and parent.type == "arguments":
        callee = written(part(parent.parent, "function"))
        return callee in ("import", "require", "require.resolve", "import.meta.resolve")
    return part(parent, "source") == string


def _imported_uses(source: Source, name: str) -> Iterator[Node]:
    for node in source.names.get(name, ()):
        parent = node.parent
        if parent and parent.type == "import_specifier":
            local = source.names[written(part(parent, "alias") or node)]
            yield from (use for use in local if use.type != "property_identifier")
        elif parent and part(parent, "property") == node:
            spaces = (written(children(it)[0]) for it in source.of_type("namespace_import"))
            if written(part(parent, "object")) in spaces:
                yield parent


def _last_name(node: Node | None) -> str:
    return written(part(node, "property") or node)


def _user(node: Node) -> str:
    """The function, method or option that a value is given to."""
    parent = node.parent
    while parent and (parent.type == "array" or parent.type[:9] == "template_" or _is_sum(parent)):
        parent = parent.parent
    if parent and parent.type == "arguments":
        return _last_name(part(parent.parent, "function") or part(parent.parent, "constructor"))
    return spelling(part(parent, "key") or part(parent, "property") or part(parent, "name"))
