"""The command-line arguments that a workflow takes, where its code reveals them.

A usage message is the author's own word, so it comes first. `process.argv`, `parseArgs` and
comparisons with options give the rest.
"""

import re
from collections.abc import Iterable, Iterator
from posixpath import basename
from typing import NamedTuple

from marketplace.core.workflows.analysis.parsing.program import Program
from marketplace.core.workflows.analysis.parsing.syntax import (
    Node,
    Script,
    SourceLine,
    part,
    spanning,
    spelling,
    unescape,
    written,
)
from marketplace.core.workflows.usage import ARGUMENT

_MOST = 24
_CLIMB = 6  # how far an expression may lie inside the declaration that names it
_ARGV = re.compile(rb"\b(?:(?:process|Bun)\.)?argv\b(?:\[(\d)\]|\.at\((\d)\)|\.slice\((\d)\))?")
_OPTION = re.compile(rb"""["'`](--[a-zA-Z][\w-]{0,40})(=?)["'`]""")
_RUN_COMMAND = r"sandmarket run [\w/-]+|(?:npm run|pnpm(?: run)?|yarn|bun run) [\w:-]+"
_WORD = re.compile(r"""\[[^\[\]]*+\]|<[^<>]*+>|"[^"]*+"|'[^']*+'|\S+""")
_SEARCHES = ("includes", "indexOf", "startsWith", "has")
_VAGUE_NAMES = ("ARGS", "ARGV", "ARG", "RAW", "REST")


class Argument(NamedTuple):
    name: str  # `TASK`, `FILE...`, `--dry-run` or `--branch NAME`
    required: bool
    place: SourceLine


def find_arguments(program: Program, reached: Iterable[str]) -> list[Argument]:
    paths = dict.fromkeys([program.entrypoint, *sorted(reached)])
    scripts = [
        script for path in paths if path in program.files if (script := program.script(path))
    ]
    if not any(b"argv" in script.source or b"parseArgs" in script.source for script in scripts):
        return []
    stated = next(filter(None, (_from_usage(it, program.entrypoint) for it in scripts)), [])
    # A helper's own `argv[2]` is usually for when it is run by itself.
    found = stated or list(_positionals(scripts[0]))
    for script in scripts:
        found += [*_parse_args_options(script), *_compared_options(script)]
    by_name: dict[str, Argument] = {}
    for argument in found:
        if ARGUMENT.fullmatch(argument.name) and argument.name != "--help":
            by_name.setdefault(argument.name.partition(" ")[0], argument)
    return list(by_name.values())[:_MOST]


def _nodes_at(script: Script, pattern: re.Pattern[bytes]) -> Iterator[tuple[re.Match[bytes], Node]]:
    for match, _ in zip(pattern.finditer(script.source), range(_MOST * 8), strict=False):
        yield match, spanning(script.root, *match.span())


def _from_usage(script: Script, entrypoint: str) -> list[Argument]:
    """The words after the command, in a string such as `Usage: npx tsx main.ts FILE [--fast]`."""
    name = re.escape(basename(entrypoint))
    command = rf"(?:{name}|{_RUN_COMMAND})(?: --(?= ))?(?= )"
    labelled = r"(?i:usage):(?= +(?:[<\[]|[A-Z_]{2}))"
    for match, node in _nodes_at(script, re.compile(f"{command}|{labelled}".encode())):
        if node.type != "string_fragment" or not node.parent:
            continue
        before = script.source[node.parent.start_byte : match.end()][-200:].lower()
        if b"usage" not in before and not re.search(rb"tsx |sandmarket run", before):
            continue
        rest = script.source[match.end() : node.parent.end_byte - 1][:400]
        line = unescape(rest.decode(errors="ignore")).partition("\n")[0]
        if found := list(_usage_words(line, node.place)):
            return found
    return []


def _usage_words(line: str, place: SourceLine) -> Iterator[Argument]:
    """Stops at the first word of prose."""
    words = _WORD.findall(line)
    while words:
        word = words.pop(0)
        if words[:1] == ["..."]:
            word += words.pop(0)
        is_optional = word.startswith("[")
        inner = word.replace("[", "").replace("]", "").strip()
        if inner.startswith("-"):
            option, _, value = inner.replace("=", " ").partition(" ")
            if not is_optional and not value and words and _is_placeholder(words[0]):
                value = words.pop(0)
            name = f"{option.partition('|')[0]} {_upper_case(value)}".strip()
        elif is_optional or _is_placeholder(word):
            name = _upper_case(inner) + "..." * ("..." in inner)
        else:
            return
        yield Argument(name, not is_optional, place)


def _is_placeholder(word: str) -> bool:
    return word[0] in "<\"'" or word.isupper()


def _positionals(script: Script) -> Iterator[Argument]:
    by_index: dict[int, Argument] = {}
    for match, node in _nodes_at(script, _ARGV):
        index = int(match[1] or match[2] or match[3] or 0)
        if node.type not in ("subscript_expression", "call_expression", "member_expression"):
            continue
        declarator = _declarator(node)
        target, value = part(declarator, "name"), written(part(declarator, "value"))
        if target and target.type == "array_pattern" and not (match[1] or match[2]):
            for offset, item in _items(target):
                name = written(part(item, "left") or item)
                name = _upper_case(name) + "..." * name.startswith("...")
                by_index.setdefault(index + offset, _positional(script, name, item, item))
        elif target and target.type == "identifier" and index:
            name = _upper_case(written(target))
            if match[3] and ".join(" not in value:
                if name in _VAGUE_NAMES or re.search(r"(?i)parse|option|--", value + name):
                    continue
                name += "..."
            by_index.setdefault(index, _positional(script, name, target, declarator))
    return (by_index[index] for index in sorted(by_index) if index >= 2)


def _items(pattern: Node) -> Iterator[tuple[int, Node]]:
    """Each item of `[, , a, b]`, with its index."""
    index = 0
    for child in pattern.children:
        index += child.type == ","
        if child.is_named and child.type != "comment":
            yield index, child


def _positional(script: Script, name: str, target: Node, declaration: Node | None) -> Argument:
    """It is required unless the code has a default for it, or only tests whether it is there."""
    text = written(declaration)
    fallback = r"\?\?|\|\||\s\?\s|===" + ("|=" if target == declaration else "")
    has_default = re.search(rf"""(?:{fallback})\s*+(?!""|'')""", text)
    variable = re.escape(written(part(target, "left") or target).lstrip("."))
    is_tested = re.search(rf"if \({variable}\)|\b{variable} \?".encode(), script.source)
    return Argument(name, not has_default and not is_tested, target.place)


def _declarator(node: Node) -> Node | None:
    for _ in range(_CLIMB):
        if not node.parent or node.parent.type == "variable_declarator":
            return node.parent
        node = node.parent
    return None


def _parse_args_options(script: Script) -> Iterator[Argument]:
    """Node's `parseArgs({ options: { branch: { type: "string" } } })`."""
    if b"parseArgs" not in script.source:
        return
    for match, node in _nodes_at(script, re.compile(rb"""\btype:\s*["'](string|boolean)["']""")):
        option = node.parent.parent if node.type == "pair" and node.parent else None
        holder = option.parent.parent if option and option.parent else None
        holder_name = written(part(holder, "key") or part(holder, "name"))
        if option and (holder_name.lower().endswith("options") or _is_cast(holder)):
            key = spelling(part(option, "key"))
            value = f" {_upper_case(key)}" if match[1] == b"string" else ""
            yield Argument(f"--{key}{value}", False, option.place)


def _is_cast(node: Node | None) -> bool:
    return node is not None and node.type in ("as_expression", "satisfies_expression")


def _compared_options(script: Script) -> Iterator[Argument]:
    """`argv.includes("--fast")`, `arg === "--fast"` or `case "--fast"`, in a file with `argv`."""
    if b"argv" not in script.source:
        return
    for match, node in _nodes_at(script, _OPTION):
        if not (parent := node.parent):
            continue
        call = parent.parent if parent.type == "arguments" else None
        method = written(part(part(call, "function"), "property"))
        is_compared = written(part(parent, "operator")) in ("===", "==", "!==")
        if method in _SEARCHES or is_compared or parent.type == "switch_case":
            option = match[1].decode()
            following = script.source[match.end() : match.end() + 120].partition(b'"--')[0]
            takes_value = match[2] or method == "indexOf" or re.search(rb"\+\+|\+ 1\]", following)
            value = f" {_upper_case(option)}" if takes_value else ""
            yield Argument(option + value, False, node.place)


def _upper_case(name: str) -> str:
    """`specPath` and `<spec path>` are both `SPEC_PATH`."""
    return "_".join(re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+", name)).upper()
