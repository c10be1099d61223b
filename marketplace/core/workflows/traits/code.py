"""The strings and command lines written in a script, other than its messages.

The interpreter reports a command where the process starts, which is often one shared helper, and
only so many for each line. The syntax tree has every one, at the line that spells it out.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator

from marketplace.core.workflows.analysis.parsing.syntax import (
    FUNCTIONS,
    Node,
    Script,
    children,
    part,
    spelling,
    unescape,
    written,
)
from marketplace.core.workflows.traits.passages import Passage

# Only the parts of the tree that hold one of these are visited.
_OF_INTEREST = re.compile(
    rb"""["'`]push|push["'` ]|\b(?:pr|mr|bd|br|npm|pnpm|yarn|bun|uv|pip|go|php|mvnw?)\b"""
    rb"|pull|issue|merge_req|linear|jira|atlassian|task|ticket|backlog|todo|prd|poetry|pytest"
    rb"|cargo|dotnet|gradle|composer|bundle|swift|xcode|\.(?:md|txt|sh|py)\b"
)
_STRINGS = ("string", "template_string")
_MESSAGE = re.compile(
    r"(?:^|\.)(?:console\.\w+|std(?:out|err)\.write|\w*Error|log\w*|warn\w*|info|error|debug"
    r"|trace|print\w*|fail|die|note|say|includes|startsWith|endsWith)$"
)
_PROGRAM = re.compile(
    r"(?:\w+=\S* +)*(?:git|gh|glab|tea|jj|gt|az|hub|bd|br|curl|cd|set|sh|bash|npm|npx|pnpm|yarn"
    r"|bunx?|uv|pip3?|poetry|pytest|cargo|go|dotnet|mvn|gradle|\./\w+|composer|bundle|swift) "
    r"(?!.{0,20}\b(?:failed|rejected|succeeded|error|exited)\b)"
)
_HELPER = re.compile(r"(?:\b|(?<=[a-z])(?=[A-Z]))(?i:(git|gh|glab|tea|bd))(?![a-z])")
_SUBCOMMANDS = {
    "git": re.compile(r"(?:-C \S+ )?push (?:-|origin\b)"),
    "gh": re.compile(r"(?:pr (?:create|merge)|issue (?:close|list|view)|api)\b"),
}
_MAX_NODES, _MAX_WORD, _MAX_CALLEE = 80, 200, 80


def passages(script: Script) -> Iterator[Passage]:
    offsets = [match.start() for match in _OF_INTEREST.finditer(script.source.lower())]
    pending = [script.root]
    while pending:
        node = pending.pop()
        index = bisect_left(offsets, node.start_byte)
        if index == len(offsets) or offsets[index] >= node.end_byte or _is_message(script, node):
            continue
        if node.type in _STRINGS:
            text = _text(node)
            yield Passage("command" if _PROGRAM.match(text) else "string", text, node.place)
        elif node.type in ("call_expression", "array") and (line := _command_line(script, node)):
            yield Passage("command", line, node.place)
        pending += reversed(node.named_children)


def _is_message(script: Script, node: Node) -> bool:
    if node.type in ("call_expression", "new_expression"):
        return bool(_MESSAGE.search(_callee(script, node)))
    return node.type in ("comment", "throw_statement", "type_alias_declaration")


def _callee(script: Script, node: Node) -> str:
    """The end of the called expression, which in a chain of calls may be very long."""
    called = part(node, "function") or part(node, "constructor")
    if called is None:
        return ""
    start = max(called.start_byte, called.end_byte - _MAX_CALLEE)
    return script.source[start : called.end_byte].decode(errors="replace")


def _text(node: Node) -> str:
    if node.type == "string":
        return spelling(node)
    parts = ("…" if it.type == "template_substitution" else written(it) for it in children(node))
    return unescape("".join(parts))


def _command_line(script: Script, node: Node) -> str:
    """A call or array as one line: `git(["push", name])` is `git push …`."""
    callee = _callee(script, node)
    line = " ".join(_words(part(node, "arguments") or node))
    if _PROGRAM.match(line):
        return line
    if helper := _HELPER.search(callee):
        return f"{helper[1].lower()} {line}"
    for program, subcommand in _SUBCOMMANDS.items():
        if subcommand.match(line):
            return f"{program} {line}"
    is_request = re.search(
        r"(?i)\b(pulls|issues)\.\w+$|fetch|request|api|\.(post|put|patch)$", callee
    )
    return f"{callee} {line}" if is_request else ""


def _words(node: Node) -> Iterator[str]:
    pending = [node]
    for _ in range(_MAX_NODES):
        if not pending:
            return
        node = pending.pop()
        if node.type in _STRINGS:
            is_short = node.end_byte - node.start_byte <= _MAX_WORD
            yield _text(node) if is_short else "…"
        elif node.type == "property_identifier":
            yield written(node)
        elif node.type == "call_expression":
            yield "…"
            pending += filter(None, [part(node, "arguments")])
        elif node.type in (*FUNCTIONS, "identifier", "member_expression"):
            yield "…"
        else:
            pending += reversed(node.named_children[:_MAX_NODES])
