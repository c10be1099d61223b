"""Imports and exports, in both of JavaScript's styles."""

import posixpath

from tree_sitter import Node

from marketplace.core.base.text import quoted
from marketplace.core.workflows.analysis.domain import heap
from marketplace.core.workflows.analysis.domain.state import Evaluator, State, new_object, new_scope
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
from marketplace.core.workflows.analysis.parsing.syntax import (
    Site,
    SourceLine,
    children,
    has_keyword,
    part,
    spelling,
    written,
)

# Names in a scope that no program can spell.
_EXPORTS, _MODULE = HOLE + "exports", HOLE + "module"


def load(state: State, path: str) -> Value:
    """Runs a file, once, and gives what it exports."""
    if path not in state.modules:
        script = state.program.script(path)
        if script is None:
            state.unresolved("a file too large to analyse", SourceLine(path, 1), "size")
            return ANYTHING
        if place := script.syntax_error():
            state.unresolved("a syntax error", place, "syntax")
        state.reserve_for(script.root)
        at = Site(script, script.root)
        exports = Object(at, -script.root.id - 1)
        module = new_object(at, {"exports": (exports,), "require": (REQUIRE,)})
        given = {
            **dict.fromkeys(("exports", _EXPORTS), (exports,)),
            **dict.fromkeys(("module", _MODULE), (module,)),
            "__filename": text(f"{ROOT}/{path}"),
            "__dirname": text(f"{ROOT}/{posixpath.dirname(path)}"),
        }
        outer = Scope(script, Object(at, -script.root.id - 2, given), None, Frame((exports,)))
        state.modules[path] = outer
        _run_body(state, script.root, new_scope(script.root, outer))
    names = state.modules[path].names
    return state.member(names.props[_MODULE], "exports", names.site)


def _run_body(state: State, body: Node | None, scope: Scope) -> None:
    state.descend(3)
    lines = children(body)
    variables.hoist_vars(state, body, scope)
    statements.hoist(state, lines, scope)
    for line in lines:
        if line.type == "export_statement" and not part(line, "source"):
            _link_exports(state, line, scope)
    for line in lines:
        if line.type == "import_statement":
            _import(state, line, scope)
        elif line.type == "export_statement" and part(line, "source"):
            _link_exports(state, line, scope)
    statements.run_all(state, [line for line in lines if line.type != "import_statement"], scope)
    state.depth -= 3


def require(state: State, specifier: Value, at: Site) -> Value:
    """What `import()` or `require()` gives."""
    return state.union([_module(state, name, at) for name in strings(specifier)], at) or ANYTHING


def _module(state: State, specifier: str, at: Site) -> Value:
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
    return state.union([load(state, path) for path in paths], at) or ANYTHING


def _is_type_only(statement: Node, specifiers: list[Node]) -> bool:
    all_types = bool(specifiers) and all(has_keyword(one, "type") for one in specifiers)
    return all_types or has_keyword(statement, "type")


def _import(state: State, node: Node, scope: Scope) -> None:
    at = scope.site(node)
    clauses = [c for c in children(node) if c.type in ("import_clause", "import_require_clause")]
    entries = [entry for clause in clauses for entry in children(clause) if entry.type != "string"]
    specifiers = [s for e in entries for s in (children(e) if e.type == "named_imports" else [e])]
    if _is_type_only(node, specifiers):
        return
    source = part(node, "source") or part(clauses[0] if clauses else None, "source")
    attributes = "".join(written(c) for c in children(node) if c.type == "import_attribute")
    is_text = "text" in attributes and not spelling(source).endswith("s")
    module = ANYTHING if is_text else require(state, text(spelling(source)), at)
    for one in specifiers:
        if one.type == "import_specifier":
            local = part(one, "alias") or part(one, "name")
            value: Value = (Link(module, spelling(part(one, "name"))),)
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


def _link_exports(state: State, node: Node, scope: Scope) -> None:
    at, exports, clauses = scope.site(node), _exports(scope), children(node)
    specifiers = [s for c in clauses if c.type == "export_clause" for s in children(c)]
    if _is_type_only(node, specifiers):
        return
    source: Value = (scope.names,)
    if specifier := part(node, "source"):
        source = require(state, text(spelling(specifier)), at)
        if has_keyword(node, "*"):
            exports.inherits += source
            state.stale_reads.update(
                (exports.site_id, key) for key in exports.keys_read - {*exports.props}
            )
    links: dict[str, Value] = {
        spelling(part(one, "alias") or part(one, "name")): (
            Link(source, spelling(part(one, "name"))),
        )
        for one in specifiers
    }
    for alias in (c for c in clauses if c.type == "namespace_export"):
        links[spelling(alias.children[-1])] = source
    if declaration := part(node, "declaration"):
        for name in statements.declared_names(declaration):
            links["default" if has_keyword(node, "default") else name] = (Link(source, name),)
    for name, value in links.items():
        heap.write(state, exports, name, value, at)


def _export(state: State, node: Node, scope: Scope) -> Value:
    at = scope.site(node)
    for decorator in (child for child in children(node) if child.type == "decorator"):
        state.evaluate(decorator, scope)
    if declaration := part(node, "declaration"):
        state.evaluate(declaration, scope)
    elif value := part(node, "value"):
        heap.write(state, _exports(scope), "default", state.evaluate(value, scope), at)
    elif has_keyword(node, "=") and children(node):
        _exports(scope).inherits += state.evaluate(children(node)[0], scope)
        heap.write(state, _exports(scope), "default", _exports(scope).inherits, at)
    return UNDEFINED


def _namespace(state: State, node: Node, scope: Scope) -> Value:
    exports, inner = new_object(scope.site(node)), new_scope(node, scope)
    inner.names.props[_EXPORTS] = (exports,)
    variables.bind(state, part(node, "name"), (exports,), scope)
    _run_body(state, part(node, "body"), inner)
    return UNDEFINED


def _alias(state: State, node: Node, scope: Scope) -> Value:
    """`import go = sandcastle.run`"""
    at, (name, *_, target) = scope.site(node), children(node)
    first, *keys = written(target).split(".")
    value = variables.named(state, first.strip(), at, scope)
    for key in keys:
        value = state.member(value, key.strip(), at)
    scope.names.props[spelling(name)] = value
    return UNDEFINED


EVALUATORS: dict[str, Evaluator] = {
    "export_statement": _export,
    "internal_module": _namespace,
    "module": _namespace,
    "import_alias": _alias,
    "import": lambda state, node, scope: (REQUIRE,),
}
