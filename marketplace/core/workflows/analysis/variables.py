"""Declaring names, looking them up, and binding values to patterns."""

from collections.abc import Iterable

from tree_sitter import Node

from marketplace.core.workflows.analysis import heap, library, members
from marketplace.core.workflows.analysis.machine import Machine, new_array, new_object
from marketplace.core.workflows.analysis.syntax import (
    FUNCTIONS,
    NAMES,
    Site,
    bound_names,
    children,
    part,
    spelling,
)
from marketplace.core.workflows.analysis.values import (
    ANY_KEY,
    ANYTHING,
    UNDEFINED,
    Array,
    Object,
    Ref,
    Scope,
    Value,
)

_GLOBAL = Ref("")
_WRAPPERS = ("parenthesized_expression", "non_null_expression", "as_expression")


def declare(scope: Scope, names: Iterable[str]) -> None:
    for name in names:
        scope.names.props.setdefault(name, ())


def hoist_vars(m: Machine, body: Node | None, scope: Scope) -> None:
    """A `var` belongs to its whole function, whichever block it stands in."""
    pending = children(body) if scope.script.uses_var else []
    while pending:
        m.burn(1)
        node = pending.pop()
        if node.type == "variable_declaration":
            declare(scope, (n for one in children(node) for n in bound_names(part(one, "name"))))
        elif node.type == "for_in_statement" and spelling(part(node, "kind")) == "var":
            declare(scope, bound_names(part(node, "left")))
        skipped = ("expression_statement", "ambient_declaration", "internal_module", *FUNCTIONS)
        if node.type not in skipped and not node.type.endswith("_declaration"):
            pending += children(node)


def holder_of(name: str, scope: Scope | None) -> Object | None:
    while scope and name not in scope.names.props:
        scope = scope.outer
    return scope.names if scope else None


def look_up(m: Machine, node: Node, scope: Scope) -> Value:
    return named(m, spelling(node), Site(scope.script, node), scope)


def named(m: Machine, name: str, at: Site, scope: Scope) -> Value:
    if holder := holder_of(name, scope):
        return heap.read(m, holder, name, at)
    return library.member(m, _GLOBAL, name, at)


def accessed(m: Machine, node: Node, scope: Scope) -> tuple[Value, list[str]]:
    """The object of `a.b` or `a[b]`, and each key that may be meant."""
    target = m.evaluate(part(node, "object"), scope)
    if node.type == "member_expression":
        return target, [spelling(part(node, "property"))]
    return target, members.as_keys(m.evaluate(part(node, "index"), scope))


def bind(m: Machine, pattern: Node | None, value: Value, scope: Scope) -> None:
    """For declarations, parameters and assignments alike."""
    if pattern is None:
        return
    m.descend()
    at, kind = Site(scope.script, pattern), pattern.type
    if kind in NAMES:
        if holder := holder_of(spelling(pattern), scope):
            heap.write(m, holder, spelling(pattern), value, at)
        else:
            library.assign(m, _GLOBAL, spelling(pattern), value, at)
    elif kind in ("member_expression", "subscript_expression"):
        target, keys = accessed(m, pattern, scope)
        for key in keys:
            members.assign(m, target, key, value, at)
    elif kind in ("assignment_pattern", "object_assignment_pattern"):
        bind(m, part(pattern, "left"), or_default(m, value, part(pattern, "right"), scope), scope)
    elif kind == "object_pattern":
        _bind_object(m, pattern, value, scope)
    elif kind == "array_pattern":
        _bind_array(m, pattern, value, scope)
    elif kind in (*_WRAPPERS, "satisfies_expression", "rest_pattern") and children(pattern):
        bind(m, children(pattern)[0], value, scope)
    else:
        m.lose(value + m.evaluate(pattern, scope), at)
    m.depth -= 1


def or_default(m: Machine, value: Value, default: Node | None, scope: Scope) -> Value:
    if default is None:
        return value
    fallback = m.evaluate(default, scope)
    given = tuple(atom for atom in value if atom not in UNDEFINED)
    if len(given) == len(value) and ANYTHING[0] not in value:
        return value
    return m.union((given, fallback), Site(scope.script, default))


def _bind_object(m: Machine, pattern: Node, value: Value, scope: Scope) -> None:
    taken: set[str] = set()
    for entry in children(pattern):
        at = Site(scope.script, entry)
        if entry.type == "rest_pattern":
            props, sure = heap.copied(m, value, at)
            rest = {
                k: v if k in sure else v + UNDEFINED for k, v in props.items() if k not in taken
            }
            bind(m, entry, (new_object(at, rest),), scope)
            continue
        keys = members.key_names(m, part(entry, "key") or part(entry, "left") or entry, scope)
        taken.update(key for key in keys if len(keys) == 1 and key != ANY_KEY)
        found = m.union([m.member(value, key, at) for key in keys], at)
        bind(m, part(entry, "value") or entry, found, scope)


def _bind_array(m: Machine, pattern: Node, value: Value, scope: Scope) -> None:
    at, index = Site(scope.script, pattern), 0
    sources = [heap.iterate(m, (atom,), at) for atom in value]
    for entry in pattern.children:
        index += entry.type == ","
        if not entry.is_named or entry.type == "comment":
            continue
        if entry.type == "rest_pattern":
            rests: list[Array] = [
                new_array(Site(scope.script, entry), own[index:] if exact else own, ordered=exact)
                for own, exact in sources
            ]
            bind(m, entry, tuple(rests), scope)
            continue
        found = [
            item
            for own, exact in sources
            for item in (own[index : index + 1] or [UNDEFINED] if exact else [*own, UNDEFINED])
        ]
        bind(m, entry, m.union(found, at), scope)
