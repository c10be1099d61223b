"""A script's syntax tree, reduced to what decides its behaviour.

Comments, layout, quotes and types are dropped. What can be deleted without widening anything,
such as a command or a mount, is kept apart from the rest, as is text meant for a reader.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from marketplace.core.workflows.analysis.parsing.syntax import (
    Node,
    children,
    part,
    spelling,
    written,
)

WILDCARD = "…"  # in a path, what is only known at run time

_LARGEST_OPTIONS, _LONGEST_PATH = 64, 1000
_TYPES = ("type_annotation", "type_arguments", "interface_declaration", "type_alias_declaration")
_BLOCKS = ("program", "statement_block")
_STRINGS = ("string", "template_string")
_CALLS = ("call_expression", "new_expression")
_EFFECTS = {*_CALLS, "assignment_expression", "augmented_assignment_expression"}
_EFFECTS |= {"update_expression", "unary_expression", "yield_expression", "spread_element"}
# A pragma steers the compiler, and these characters end a comment for some parsers only.
_LIVE_COMMENT = re.compile("@jsx|[\r\u2028\u2029]")

# A file that the user names on the command line is theirs, and none of the package's.
_ARGUMENT = re.compile(r"process\.argv\[[2-9]\]!?")
_USERS_OWN = "\0"
_PROCESSES = {"exec", "execSync", "execFile", "execFileSync", "spawn", "spawnSync", "execa", "$"}
_PURE = {"join", "stringify", "trim", "toString", "String", "readFileSync", "cwd"}
_PATHS = {"join", "resolve", "URL", "fileURLToPath"}
_LISTS = {"onSandboxReady", "onWorktreeReady", "mounts", "copyToWorktree"}
_OPTIONAL = {*_LISTS, "hooks", "sudo"}
_AGENT_CALLS = {"run", "interactive"}
_FACTORIES = {"claudeCode", "codex", "pi", "opencode", "cursor", "copilot"}
_READERS = re.compile(
    r"(read(File|Json|JSON|TextFile)|open|copy(File)?|cp|rename|move|(sym)?link)(Sync)?"
    r"|createReadStream|openAsBlob|loadEnvFile"
)
# Through these, code alters what a process does without altering its command line. Sandcastle
# starts git and the container engine itself, so they matter in every workflow.
_STATE = {"process", "node:process", "global", "globalThis", "Bun", "Deno", "env", "cwd", "stdin"}
_STATE |= {"prototype", "__proto__", "getPrototypeOf", "Reflect", "dotenv", "dotenv/config"}
_PROCESS_READS = {"argv", "cwd", "exit", "exitCode", "platform", "stderr", "stdout"}
# Options that decide what an agent can reach, and whose values the analysis may not report.
_REACH = {"branchStrategy", "copyToWorktree", "imageName", "network", "networkPolicy", "capDrop"}
_REACH |= {"permissionMode", "approvalsReviewer", "sessionStorage", "sudo", "logging"}
_REACH |= {"apiUrl", "apiKey", "token", "teamId", "projectId", "source", "template", "ports"}


@dataclass
class Part:
    """A file's fixed tokens, or a piece of code that may be deleted from another part."""

    parent: int = 0  # its index among the parts
    offset: int = 0  # how many of the parent's tokens come before it
    tokens: list[str] = field(default_factory=list)


@dataclass
class Outline:
    parts: list[Part] = field(default_factory=lambda: [Part()])  # the fixed tokens first
    prose: list[str] = field(default_factory=list)  # prompts, model names and log messages
    strings: list[str] = field(default_factory=list)  # every other one
    paths: list[str] = field(default_factory=list)  # that it reads, or gives to a process
    prompt_paths: list[str] = field(default_factory=list)  # read straight into a prompt
    traits: set[str] = field(default_factory=set)  # see `fingerprints.Fingerprint`

    def add_optional(self, parent: int, *tokens: str) -> int:
        self.parts.append(Part(parent, len(self.parts[parent].tokens), list(tokens)))
        return len(self.parts) - 1


@dataclass(slots=True)
class _Visit:
    node: Node
    parent: "_Visit | None"
    part: int

    @property
    def above(self) -> Node | None:
        return self.parent.node if self.parent else None

    def up(self, steps: int) -> Node | None:
        if steps == 0:
            return self.node
        return self.parent.up(steps - 1) if self.parent else None


def outline(root: Node) -> Outline:
    found = Outline()
    constants = _constants(root)
    pending: list[_Visit | int] = [_Visit(root, None, 0)]
    while pending:
        visit = pending.pop()
        if isinstance(visit, int):
            found.parts[visit].tokens.append(">")
            continue
        node, index = visit.node, visit.part
        if _is_ignored(visit):
            continue
        if _is_message(visit):
            found.prose.append(written(node))
            continue
        _note_traits(visit, found)
        _note_paths(visit, constants, found)
        if _is_optional(visit):
            index = found.add_optional(index)
        if _is_writable_mount(node):
            found.add_optional(index, "writable")
        inner = _emit(visit, index, found)
        if inner and node.type != "parenthesized_expression":
            pending.append(index)
        here = _Visit(node, visit.parent, index)
        pending += (_Visit(child, here, index) for child in reversed(inner))
    return found


def _emit(visit: _Visit, index: int, found: Outline) -> list[Node]:
    """Adds the node's own token, and returns the nodes inside it."""
    node, tokens = visit.node, found.parts[index].tokens
    if node.type in _STRINGS:
        texts = [spelling(node)] if node.type == "string" else _fragments(node)
        if _is_prose(visit):
            found.prose += texts
            tokens.append("prose")
        else:
            tokens.append(f"{node.type}{texts!r}")
            if not _names_prompt(visit) and not _is_whole_command(visit):
                found.strings.append(WILDCARD.join(texts))
        return [child for child in children(node) if child.type == "template_substitution"]
    if node.type == "parenthesized_expression":
        return list(children(node))
    if not node.children:
        tokens.append(repr(written(node)))
        return []
    tokens.append(f"<{node.type}")
    inner = [child for child in node.children if not _is_plain_comment(child)]
    # A comma says nothing, except where it leaves a hole in an array.
    return [
        child
        for before, child in zip([node, *inner], inner, strict=False)
        if child.type != "," or before.type in ("[", ",")
    ]


def _is_plain_comment(node: Node) -> bool:
    return node.type == "comment" and not _LIVE_COMMENT.search(written(node))


def _is_ignored(visit: _Visit) -> bool:
    node, above = visit.node, visit.above
    if above is None:
        return False
    if node.type == ";":
        return above.type != "for_statement"
    if _key(node) == "readonly" and _is_small(above) and _values(above, "hostPath"):
        return _is_flag(above)
    return node.type in _TYPES


def _is_message(visit: _Visit) -> bool:
    """A statement that only prints fixed text."""
    if visit.node.type != "expression_statement" or _type(visit.above) not in _BLOCKS:
        return False
    call = visit.node.children[0]
    return _is_log(call) and all(it.type == "string" for it in children(part(call, "arguments")))


def _is_optional(visit: _Visit) -> bool:
    node, above = visit.node, visit.above
    if above is None:
        return False
    if node.type == "expression_statement":
        return above.type in _BLOCKS and _is_lone_call(node)
    if node.type == "import_statement":
        return spelling(part(node, "source")).endswith("child_process")
    if node.type == "import_specifier":
        return spelling(part(node, "name")) in _PROCESSES
    if _is_optional_setting(node):
        # Without it, a value spread into the same object would take its place.
        return _is_small(above) and all(it.type != "spread_element" for it in children(above))
    if node.type == "object" and _callee(visit.up(2)) in ("docker", "podman"):
        return len(above.named_children) == 1 and all(map(_is_optional_setting, children(node)))
    return node.is_named and above.type == "array" and _key(visit.up(2)) in _LISTS


def _is_optional_setting(node: Node) -> bool:
    key = written(node) if node.type == "shorthand_property_identifier" else _key(node)
    if key in ("host", "sandbox"):
        return any(_key(slot) in _LISTS for slot in children(part(node, "value")))
    return key in _OPTIONAL


def _is_small(options: Node) -> bool:
    """Looking at every sibling of every key would take quadratic time in a huge object."""
    return len(options.named_children) <= _LARGEST_OPTIONS


def _is_lone_call(statement: Node) -> bool:
    """One command, whose result nothing uses and whose arguments change nothing."""
    call = statement.children[0]
    if call.type == "await_expression":
        call = children(call)[-1]
    if call.type != "call_expression" or _callee(call) not in {*_PROCESSES, "fetch"}:
        return False
    return all(node.type not in _EFFECTS or _callee(node) in _PURE for node in _below(call))


def _is_flag(mount: Node) -> bool:
    """Whether the object's `readonly` is plain to see."""
    flags = [flag.type for flag in _values(mount, "readonly")]
    is_plain = all(_key(it) or it.type.startswith("shorthand") for it in children(mount))
    return is_plain and flags in (["true"], ["false"])


def _is_writable_mount(node: Node) -> bool:
    if node.type != "object" or not _values(node, "hostPath"):
        return False
    return not (_is_flag(node) and _values(node, "readonly")[0].type == "true")


def _is_prose(visit: _Visit) -> bool:
    above = visit.above
    if above and above.type == "arguments":
        call = visit.up(2)
        return _is_log(call) or _callee(call) in _FACTORIES
    return _is_prompt(visit)


def _is_prompt(visit: _Visit) -> bool:
    """Whether this is the `prompt` of an agent's call."""
    if visit.parent and _type(visit.above) == "await_expression":
        visit = visit.parent
    return _key(visit.above) == "prompt" and _callee(visit.up(4)) in _AGENT_CALLS


def _names_prompt(visit: _Visit) -> bool:
    """Whether a string is the path of a prompt, or a piece of it."""
    while visit.parent and (
        visit.parent.node.type == "arguments" or _callee(visit.above) in _PATHS
    ):
        visit = visit.parent
    call = visit.parent
    is_read = call is not None and bool(_READERS.fullmatch(_callee(call.node))) and _is_prompt(call)
    return is_read or _key(visit.above) == "promptFile"


def _is_log(call: Node | None) -> bool:
    return _is_member_of(part(call, "function"), "console")


def _is_member_of(member: Node | None, name: str) -> bool:
    owner = part(member, "object") if _type(member) == "member_expression" else None
    return _type(owner) == "identifier" and written(owner) == name


def _is_whole_command(visit: _Visit) -> bool:
    """Whether a string is a process call's only argument, which the analysis reports whole."""
    arguments = visit.above
    is_alone = arguments is not None and len(arguments.named_children) == 1
    return is_alone and visit.node.type == "string" and _callee(visit.up(2)) in _PROCESSES


def _note_traits(visit: _Visit, found: Outline) -> None:
    node, above = visit.node, visit.above
    if node.type == "computed_property_name":
        found.traits.add("state")
    if not (node.type == "string" or "identifier" in node.type):
        return
    name = spelling(node)
    if name in _STATE and not _only_reads_process(visit):
        found.traits.add("state")
    if name in _REACH or _READERS.fullmatch(name) or name.removeprefix("node:") == "fs":
        found.traits.add("reach")
    if name in _AGENT_CALLS or name in _FACTORIES or name == "console":
        is_defined = node in (part(above, "name"), part(above, "key"), part(above, "alias"))
        is_import = above and above.type == "import_specifier" and not part(above, "alias")
        if (is_defined and not is_import) or above == part(visit.up(2), "left"):
            found.traits.add("lookalike")


def _only_reads_process(visit: _Visit) -> bool:
    """As in `process.argv`, or `process.env.NAME` where it is not assigned to."""
    member = visit.above
    if not _is_member_of(member, "process"):
        return False
    name = written(part(member, "property"))
    variable, user = visit.up(2), visit.up(3)
    if name != "env" or not variable or not user or variable.type != "member_expression":
        return name in _PROCESS_READS
    if user.type in ("variable_declarator", "pair", "binary_expression", "arguments"):
        return True
    is_test = user.type == "parenthesized_expression" and _type(visit.up(4)) == "if_statement"
    is_negated = written(part(user, "operator")) == "!"
    return is_test or is_negated or user.type in ("template_substitution", "ternary_expression")


def _note_paths(visit: _Visit, constants: dict[str, Node], found: Outline) -> None:
    node = visit.node
    if node.type == "call_expression":
        arguments = children(part(node, "arguments"))
        callee, function = _callee(node), part(node, "function")
        if _READERS.fullmatch(callee) or (callee == "file" and _is_member_of(function, "Bun")):
            paths = found.prompt_paths if _is_prompt(visit) else found.paths
            paths += (_path(argument, constants) for argument in arguments[:1])
        elif callee == "chdir":
            found.paths.append(WILDCARD)  # any word of a command may then name one of the files
        elif callee in _PROCESSES and len(arguments) > 1:
            words = (word for it in arguments for word in [it, *children(it)])
            found.paths += (spelling(word) for word in words if word.type == "string")
    elif node.type == "import_statement":
        found.paths.append(spelling(part(node, "source")).rpartition("/")[2])
    elif "identifier" in node.type and re.match("read(File|Json|Text)", name := spelling(node)):
        # A reader that is renamed or handed on could be given any path.
        is_called = name in (_callee(visit.above), _callee(visit.up(2)))
        is_imported = _type(visit.above) == "import_specifier" and not part(visit.above, "alias")
        if not (is_called or is_imported or node.type == "shorthand_property_identifier_pattern"):
            found.paths.append(WILDCARD)


def _path(node: Node, constants: dict[str, Node], depth: int = 5) -> str:
    """The text of a path, with `WILDCARD` for whatever is not written out."""

    def of(inner: Node) -> str:
        return _path(inner, constants, depth - 1) if depth else WILDCARD

    def piece_of(piece: Node) -> str:
        return WILDCARD if (text := of(piece)) == _USERS_OWN else text

    if node.end_byte - node.start_byte > _LONGEST_PATH:
        return WILDCARD
    if _ARGUMENT.fullmatch(written(node)):
        return _USERS_OWN
    if node.type == "string":
        return spelling(node)
    if node.type == "template_string":
        return WILDCARD.join(_fragments(node))
    if node.type == "identifier" and written(node) in constants:
        return of(constants[written(node)])
    if node.type == "binary_expression" and written(part(node, "operator")) == "+":
        return "".join(map(piece_of, children(node)))
    arguments = children(part(node, "arguments"))
    if _callee(node) in ("join", "resolve") and len(arguments) > 1:
        return "/".join([WILDCARD, *map(piece_of, arguments[-2:])])
    if _callee(node) in ("URL", "resolve", "fileURLToPath") and arguments:
        return of(arguments[0])
    return WILDCARD


def _constants(root: Node) -> dict[str, Node]:
    """The value of each `const` whose name is bound nowhere else in the script."""
    values: dict[str, Node] = {}
    bindings: Counter[str] = Counter()
    for node in _below(root):
        if node.type == "lexical_declaration" and node.children[0].type == "const":
            pairs = ((part(it, "name"), part(it, "value")) for it in children(node))
            values |= {written(name): value for name, value in pairs if value}
        if node.type.endswith("_pattern"):
            bindings.update(map(written, children(node)))
        elif node.type in ("variable_declarator", "required_parameter", "optional_parameter"):
            bindings[written(part(node, "name") or part(node, "pattern"))] += 1
        elif node.type in ("arrow_function", "for_in_statement", "catch_clause"):
            bindings[written(part(node, "parameter") or part(node, "left"))] += 1
    return {name: value for name, value in values.items() if bindings[name] == 1}


def _below(node: Node) -> Iterator[Node]:
    pending = list(children(node))
    while pending:
        yield (inner := pending.pop())
        pending += children(inner)


def _fragments(template: Node) -> list[str]:
    """The text before, between and after a template's substitutions."""
    source, start = template.text, template.start_byte
    holes = [it for it in children(template) if it.type == "template_substitution"]
    edges = [1, *(at - start for it in holes for at in (it.start_byte, it.end_byte)), -1]
    spans = zip(edges[::2], edges[1::2], strict=True)
    return [source[left:right].decode(errors="replace") for left, right in spans]


def _callee(call: Node | None) -> str:
    if not call or call.type not in _CALLS:
        return ""
    function = part(call, "function") or part(call, "constructor")
    name = part(function, "property") or function
    return spelling(name) if "identifier" in _type(name) else ""


def _key(pair: Node | None) -> str:
    key = part(pair, "key") if _type(pair) == "pair" else None
    return spelling(key) if _type(key) in ("property_identifier", "string") else ""


def _values(node: Node, key: str) -> list[Node]:
    return [value for it in children(node) if _key(it) == key if (value := part(it, "value"))]


def _type(node: Node | None) -> str:
    return node.type if node else ""
