"""Imports and exports, in both of JavaScript's styles."""

import posixpath

from tree_sitter import Node

from marketplace.core.base.text import quoted
from marketplace.core.workflows.analysis import heap, packages, statements, variables
from marketplace.core.workflows.analysis.machine import Machine, Rule, new_object, new_scope
from marketplace.core.workflows.analysis.syntax import (
    Place,
    Site,
    children,
    has_keyword,
    part,
    spelling,
    written,
)
from marketplace.core.workflows.analysis.values import (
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

# Names in a scope that no program can spell.
_EXPORTS, _MODULE = HOLE + "exports", HOLE + "module"


def load(m: Machine, path: str) -> Value:
    """Runs a file, once, and gives what it exports."""
    if path not in m.modules:
        script = m.program.script(path)
        if script is None:
            m.facts.add_gap("a file too large to analyse", Place(path, 1), "size")
            return ANYTHING
        if place := script.syntax_error():
            m.facts.add_gap("a syntax error", place, "syntax")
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
        m.modules[path] = outer
        _run_body(m, script.root, new_scope(script.root, outer))
    names = m.modules[path].names
    return m.member(names.props[_MODULE], "exports", names.site)


def _run_body(m: Machine, body: Node | None, scope: Scope) -> None:
    m.descend(3)
    lines = children(body)
    variables.hoist_vars(m, body, scope)
    statements.hoist(m, lines, scope)
    for line in lines:
        if line.type == "export_statement" and not part(line, "source"):
            _link_exports(m, line, scope)
    for line in lines:
        if line.type == "import_statement":
            _import(m, line, scope)
        elif line.type == "export_statement" and part(line, "source"):
            _link_exports(m, line, scope)
    statements.run_all(m, [line for line in lines if line.type != "import_statement"], scope)
    m.depth -= 3


def require(m: Machine, specifier: Value, at: Site) -> Value:
    """What `import()` or `require()` gives."""
    return m.union([_module(m, name, at) for name in strings(specifier)], at) or ANYTHING


def _module(m: Machine, specifier: str, at: Site) -> Value:
    importer = at.script.path
    if (path := specifier.removeprefix("file://")).startswith(ROOT + "/"):
        specifier, importer = "./" + path.removeprefix(ROOT + "/"), ""
    if HOLE in specifier or specifier.startswith(("data:", "http:", "https:", "blob:")):
        m.facts.add_access("dynamic-code", "imports code that is chosen at run time", at.place)
        m.gap("an import that is only known at run time", at)
        return ANYTHING
    if reference := packages.reference(m, specifier, at):
        return (reference,)
    paths = m.program.resolve(specifier, importer) if specifier.startswith(".") else []
    if not paths:
        what = f"the import {quoted(specifier)}"
        m.facts.add_gap(what, at.place, "import" if m.reached else "other")
    return m.union([load(m, path) for path in paths], at) or ANYTHING


def _is_type_only(statement: Node, specifiers: list[Node]) -> bool:
    all_types = bool(specifiers) and all(has_keyword(one, "type") for one in specifiers)
    return all_types or has_keyword(statement, "type")


def _import(m: Machine, node: Node, scope: Scope) -> None:
    at = Site(scope.script, node)
    clauses = [c for c in children(node) if c.type in ("import_clause", "import_require_clause")]
    entries = [entry for clause in clauses for entry in children(clause) if entry.type != "string"]
    specifiers = [s for e in entries for s in (children(e) if e.type == "named_imports" else [e])]
    if _is_type_only(node, specifiers):
        return
    source = part(node, "source") or part(clauses[0] if clauses else None, "source")
    attributes = "".join(written(c) for c in children(node) if c.type == "import_attribute")
    is_text = "text" in attributes and not spelling(source).endswith("s")
    module = ANYTHING if is_text else require(m, text(spelling(source)), at)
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


def _link_exports(m: Machine, node: Node, scope: Scope) -> None:
    at, exports = Site(scope.script, node), _exports(scope)
    specifiers = [s for c in children(node) if c.type == "export_clause" for s in children(c)]
    if _is_type_only(node, specifiers):
        return
    source: Value = (scope.names,)
    if specifier := part(node, "source"):
        source = require(m, text(spelling(specifier)), at)
        if has_keyword(node, "*"):
            exports.inherits += source
            m.changed_late.update((exports.origin, key) for key in exports.seen - {*exports.props})
    links: dict[str, Value] = {
        spelling(part(one, "alias") or part(one, "name")): (
            Link(source, spelling(part(one, "name"))),
        )
        for one in specifiers
    }
    for alias in (c for c in children(node) if c.type == "namespace_export"):
        links[spelling(alias.children[-1])] = source
    if declaration := part(node, "declaration"):
        for name in statements.declared_names(declaration):
            links["default" if has_keyword(node, "default") else name] = (Link(source, name),)
    for name, value in links.items():
        heap.write(m, exports, name, value, at)


def _export(m: Machine, node: Node, scope: Scope) -> Value:
    at = Site(scope.script, node)
    for decorator in (child for child in children(node) if child.type == "decorator"):
        m.evaluate(decorator, scope)
    if declaration := part(node, "declaration"):
        m.evaluate(declaration, scope)
    elif value := part(node, "value"):
        heap.write(m, _exports(scope), "default", m.evaluate(value, scope), at)
    elif has_keyword(node, "=") and children(node):
        _exports(scope).inherits += m.evaluate(children(node)[0], scope)
        heap.write(m, _exports(scope), "default", _exports(scope).inherits, at)
    return UNDEFINED


def _namespace(m: Machine, node: Node, scope: Scope) -> Value:
    exports, inner = new_object(Site(scope.script, node)), new_scope(node, scope)
    inner.names.props[_EXPORTS] = (exports,)
    variables.bind(m, part(node, "name"), (exports,), scope)
    _run_body(m, part(node, "body"), inner)
    return UNDEFINED


def _alias(m: Machine, node: Node, scope: Scope) -> Value:
    """`import go = sandcastle.run`"""
    at, (name, *_, target) = Site(scope.script, node), children(node)
    first, *keys = written(target).split(".")
    value = variables.named(m, first.strip(), at, scope)
    for key in keys:
        value = m.member(value, key.strip(), at)
    scope.names.props[spelling(name)] = value
    return UNDEFINED


RULES: dict[str, Rule] = {
    "export_statement": _export,
    "internal_module": _namespace,
    "module": _namespace,
    "import_alias": _alias,
    "import": lambda m, node, scope: (REQUIRE,),
}
