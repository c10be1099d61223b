"""Imports and exports, in both of JavaScript's styles."""

import posixpath
from collections.abc import Generator
from typing import TypeAlias, TypeVar

from marketplace.core.base.text import quoted
from marketplace.core.workflows.analysis.domain import heap
from marketplace.core.workflows.analysis.domain.state import (
    MAX_DEPTH,
    Evaluator,
    State,
    new_object,
    new_scope,
)
from marketplace.core.workflows.analysis.domain.values import (
    ANYTHING,
    HOLE,
    REQUIRE,
    ROOT,
    UNDEFINED,
    Frame,
    Link,
    Object,
    Scope,
    Value,
    strings,
    text,
)
from marketplace.core.workflows.analysis.javascript import statements, variables
from marketplace.core.workflows.analysis.parsing.angles import MAX_OPEN_ANGLES
from marketplace.core.workflows.analysis.parsing.syntax import (
    Node,
    SourceLine,
    children,
    has_child,
    part,
    spelling,
    written,
)

# Names in a scope that no program can spell.
_EXPORTS, _MODULE = HOLE + "exports", HOLE + "module"
_MODULE_DEPTH = 60  # what a `require` leaves for the nesting inside its module

T = TypeVar("T")
# Work that yields each file that must run before it can go on, and then gives a result.
Loading: TypeAlias = Generator[str, None, T]


def load(state: State, path: str) -> Value:
    """Runs a file, once, and gives what it exports."""
    return _finish(state, _exported(state, path))


def _finish(state: State, work: Loading[T]) -> T:
    """Runs the files that work waits for. A chain of imports grows a list, and not the stack."""
    state.descend(3)
    running: list[Loading[None]] = []
    while True:
        try:
            running.append(_run_file(state, next(running[-1] if running else work)))
        except StopIteration as end:
            if not running:
                state.depth -= 3
                result: T = end.value
                return result
            running.pop()


def _exported(state: State, path: str) -> Loading[Value]:
    if path not in state.modules and state.depth > MAX_DEPTH - _MODULE_DEPTH:
        state.postponed_modules.append(path)  # the end of a long chain of `require` calls
        return ANYTHING
    if path not in state.modules:
        yield path
    if not (scope := state.modules.get(path)):
        return ANYTHING
    return state.member(scope.names.props[_MODULE], "exports", scope.names.site)


def _run_file(state: State, path: str) -> Loading[None]:
    script = state.program.script(path)
    if script is None:
        state.unresolved("a file too large to analyse", SourceLine(path, 1), "size")
        return
    if place := script.too_many_angles:
        state.unresolved(f"more than {MAX_OPEN_ANGLES} `<` that no `>` closes", place, "syntax")
    elif place := script.syntax_error:
        state.unresolved("a syntax error", place, "syntax")
    state.reserve_for(script.root)
    at = script.root
    exports = Object(at, -id(at) - 1)
    module = new_object(at, {"exports": (exports,), "require": (REQUIRE,)})
    given = {
        **dict.fromkeys(("exports", _EXPORTS), (exports,)),
        **dict.fromkeys(("module", _MODULE), (module,)),
        "__filename": text(f"{ROOT}/{path}"),
        "__dirname": text(f"{ROOT}/{posixpath.dirname(path)}"),
    }
    outer = Scope(Object(at, -id(at) - 2, given), None, Frame((exports,)))
    state.modules[path] = outer
    yield from _run_body(state, script.root, new_scope(script.root, outer))


def _run_body(state: State, body: Node | None, scope: Scope) -> Loading[None]:
    lines = children(body)
    variables.hoist_vars(state, body, scope)
    statements.hoist(state, lines, scope)
    for line in lines:
        if line.type == "export_statement" and not line.parts.get("source"):
            yield from _link_exports(state, line, scope)
    for line in lines:
        if line.type == "import_statement":
            yield from _import(state, line, scope)
        elif line.type == "export_statement" and line.parts.get("source"):
            yield from _link_exports(state, line, scope)
    statements.run_all(state, [line for line in lines if line.type != "import_statement"], scope)


def require(state: State, specifier: Value, at: Node) -> Value:
    """What `import()` or `require()` gives."""
    found = [_finish(state, _module(state, name, at)) for name in strings(specifier)]
    return state.union(found, at) or ANYTHING


def _module(state: State, specifier: str, at: Node) -> Loading[Value]:
    importer = at.script.path
    if (path := specifier.removeprefix("file://")).startswith(ROOT + "/"):
        specifier, importer = "./" + path.removeprefix(ROOT + "/"), ""
    if HOLE in specifier or specifier.startswith(("data:", "http:", "https:", "blob:")):
        state.report("dynamic-code", "imports code that is chosen at run time", at)
        state.unresolved("an import that is only known at run time", at)
        return ANYTHING
    if reference := state.import_package(specifier, at):
        return (reference,)
    paths = state.program.resolve(specifier, importer) if specifier.startswith(".") else []
    if not paths:
        what = f"the import {quoted(specifier)}"
        state.unresolved(what, at, "import" if state.reached else "other")
    found = []
    for path in paths:
        found.append((yield from _exported(state, path)))
    return state.union(found, at) or ANYTHING


def _is_type_only(statement: Node, specifiers: list[Node]) -> bool:
    all_types = bool(specifiers) and all(has_child(one, "type") for one in specifiers)
    return all_types or has_child(statement, "type")


def _import(state: State, node: Node, scope: Scope) -> Loading[None]:
    clauses = [c for c in children(node) if c.type in ("import_clause", "import_require_clause")]
    entries = [entry for clause in clauses for entry in children(clause) if entry.type != "string"]
    specifiers = [s for e in entries for s in (children(e) if e.type == "named_imports" else [e])]
    if _is_type_only(node, specifiers):
        return
    source = node.parts.get("source") or part(clauses[0] if clauses else None, "source")
    attributes = "".join(written(c) for c in children(node) if c.type == "import_attribute")
    is_text = "text" in attributes and not spelling(source).endswith("s")
    module = ANYTHING if is_text else (yield from _module(state, spelling(source), node))
    for one in specifiers:
        if one.type == "import_specifier":
            local = one.parts.get("alias") or one.parts.get("name")
            value: Value = (Link(module, spelling(one.parts.get("name"))),)
        elif one.type == "namespace_import":
            local, value = next(iter(children(one)), None), module
        else:
            local, value = one, _default(module)
        scope.names.props[spelling(local)] = value


def _default(module: Value) -> Value:
    """A file with no default export stands for itself, as CommonJS and JSON do."""
    return tuple(
        Link((atom,), "default") if isinstance(atom, Object) and "default" in atom.props else atom
        for atom in module
    )


def _exports(scope: Scope) -> Object:
    while _EXPORTS not in scope.names.props and scope.outer:
        scope = scope.outer
    exports = scope.names.props[_EXPORTS][0]
    assert isinstance(exports, Object)
    return exports


def _link_exports(state: State, node: Node, scope: Scope) -> Loading[None]:
    exports, clauses = _exports(scope), children(node)
    specifiers = [s for c in clauses if c.type == "export_clause" for s in children(c)]
    if _is_type_only(node, specifiers):
        return
    source: Value = (scope.names,)
    if specifier := node.parts.get("source"):
        source = yield from _module(state, spelling(specifier), node)
        if has_child(node, "*"):
            exports.inherits += source
            state.stale_reads.update(
                (exports.site_id, key) for key in exports.keys_read - {*exports.props}
            )
    links: dict[str, Value] = {
        spelling(one.parts.get("alias") or one.parts.get("name")): (
            Link(source, spelling(one.parts.get("name"))),
        )
        for one in specifiers
    }
    for alias in (c for c in clauses if c.type == "namespace_export"):
        links[spelling(alias.children[-1])] = source
    if declaration := node.parts.get("declaration"):
        for name in statements.declared_names(declaration):
            links["default" if has_child(node, "default") else name] = (Link(source, name),)
    for name, value in links.items():
        heap.write(state, exports, name, value, node)


def _export(state: State, node: Node, scope: Scope) -> Value:
    for decorator in (child for child in children(node) if child.type == "decorator"):
        state.evaluate(decorator, scope)
    if declaration := node.parts.get("declaration"):
        state.evaluate(declaration, scope)
    elif value := node.parts.get("value"):
        heap.write(state, _exports(scope), "default", state.evaluate(value, scope), node)
    elif has_child(node, "=") and children(node):
        _exports(scope).inherits += state.evaluate(children(node)[0], scope)
        heap.write(state, _exports(scope), "default", _exports(scope).inherits, node)
    return UNDEFINED


def _namespace(state: State, node: Node, scope: Scope) -> Value:
    exports, inner = new_object(node), new_scope(node, scope)
    inner.names.props[_EXPORTS] = (exports,)
    variables.bind(state, node.parts.get("name"), (exports,), scope)
    _finish(state, _run_body(state, node.parts.get("body"), inner))
    return UNDEFINED


def _alias(state: State, node: Node, scope: Scope) -> Value:
    """`import go = sandcastle.run`"""
    (name, *_, target) = children(node)
    first, *keys = written(target).split(".")
    value = variables.named(state, first.strip(), node, scope)
    for key in keys:
        value = state.member(value, key.strip(), node)
    scope.names.props[spelling(name)] = value
    return UNDEFINED


EVALUATORS: dict[str, Evaluator] = {
    "export_statement": _export,
    "internal_module": _namespace,
    "module": _namespace,
    "import_alias": _alias,
    "import": lambda state, node, scope: (REQUIRE,),
}
