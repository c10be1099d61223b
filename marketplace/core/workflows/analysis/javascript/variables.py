"""Declaring names, looking them up, and binding values to patterns."""

from collections.abc import Iterable

from marketplace.core.workflows.analysis.domain import heap
from marketplace.core.workflows.analysis.domain.state import State, new_array, new_object
from marketplace.core.workflows.analysis.domain.values import (
    ANY_KEY,
    ANYTHING,
    UNDEFINED,
    Array,
    Atom,
    Const,
    Object,
    Ref,
    Scope,
    Value,
)
from marketplace.core.workflows.analysis.parsing.syntax import (
    ACCESSES,
    FUNCTIONS,
    NAMES,
    Node,
    bound_names,
    children,
    spelling,
)

_GLOBAL = Ref("")
_WRAPPERS = ("parenthesized_expression", "non_null_expression", "as_expression")


def declare(scope: Scope, names: Iterable[str]) -> None:
    for name in names:
        scope.names.props.setdefault(name, ())


def hoist_vars(state: State, body: Node | None, scope: Scope) -> None:
    """A `var` belongs to its whole function, whichever block it stands in."""
    pending = list(body.named_children) if body and body.script.uses_var else []
    while pending:
        state.spend(1)
        node = pending.pop()
        if node.type == "variable_declaration":
            declare(
                scope, (n for one in children(node) for n in bound_names(one.parts.get("name")))
            )
        elif node.type == "for_in_statement" and spelling(node.parts.get("kind")) == "var":
            declare(scope, bound_names(node.parts.get("left")))
        skipped = ("expression_statement", "ambient_declaration", "internal_module", *FUNCTIONS)
        if node.type not in skipped and not node.type.endswith("_declaration"):
            pending += children(node)


def holder_of(name: str, scope: Scope | None) -> Object | None:
    while scope and name not in scope.names.props:
        scope = scope.outer
    return scope.names if scope else None


def look_up(state: State, node: Node, scope: Scope) -> Value:
    return named(state, node.name, node, scope)


def named(state: State, name: str, at: Node, scope: Scope) -> Value:
    if holder := holder_of(name, scope):
        return heap.read(state, holder, name, at)
    return state.read_external(_GLOBAL, name, at)


def accessed(state: State, node: Node, scope: Scope) -> tuple[Value, list[str]]:
    """The object of `a.b` or `a[b]`, and each key that may be meant."""
    target = state.evaluate(node.parts.get("object"), scope)
    if name := node.parts.get("property"):
        return target, [name.name]
    return target, as_keys(state.evaluate(node.parts.get("index"), scope))


def bind(state: State, pattern: Node | None, value: Value, scope: Scope) -> None:
    """For declarations, parameters and assignments alike."""
    if pattern is None:
        return
    state.descend()
    kind = pattern.type
    if kind in NAMES:
        name = pattern.name
        if holder := holder_of(name, scope):
            heap.write(state, holder, name, value, pattern)
        else:
            state.assign((_GLOBAL,), name, value, pattern)
    elif kind in ACCESSES:
        target, keys = accessed(state, pattern, scope)
        for key in keys:
            state.assign(target, key, value, pattern)
    elif kind in ("assignment_pattern", "object_assignment_pattern"):
        bind(
            state,
            pattern.parts.get("left"),
            or_default(state, value, pattern.parts.get("right"), scope),
            scope,
        )
    elif kind == "object_pattern":
        _bind_object(state, pattern, value, scope)
    elif kind == "array_pattern":
        _bind_array(state, pattern, value, scope)
    elif kind in (*_WRAPPERS, "satisfies_expression", "rest_pattern") and children(pattern):
        bind(state, children(pattern)[0], value, scope)
    else:
        state.escape(value + state.evaluate(pattern, scope), pattern)
    state.depth -= 1


def or_default(state: State, value: Value, default: Node | None, scope: Scope) -> Value:
    if default is None:
        return value
    fallback = state.evaluate(default, scope)
    given = tuple(atom for atom in value if atom not in UNDEFINED)
    if len(given) == len(value) and ANYTHING[0] not in value:
        return value
    return state.union((given, fallback), default)


def _bind_object(state: State, pattern: Node, value: Value, scope: Scope) -> None:
    taken: set[str] = set()
    for entry in children(pattern):
        if entry.type == "rest_pattern":
            props, sure = heap.copied(state, value, entry)
            rest = {
                k: v if k in sure else v + UNDEFINED for k, v in props.items() if k not in taken
            }
            bind(state, entry, (new_object(entry, rest),), scope)
            continue
        keys = key_names(state, entry.parts.get("key") or entry.parts.get("left") or entry, scope)
        taken.update(key for key in keys if len(keys) == 1 and key != ANY_KEY)
        found = state.union([state.member(value, key, entry) for key in keys], entry)
        bind(state, entry.parts.get("value") or entry, found, scope)


def _bind_array(state: State, pattern: Node, value: Value, scope: Scope) -> None:
    index = 0
    sources = [heap.iterate(state, (atom,), pattern) for atom in value]
    for entry in pattern.children:
        index += entry.type == ","
        if not entry.is_named or entry.type == "comment":
            continue
        if entry.type == "rest_pattern":
            rests: list[Array] = [
                new_array(entry, own[index:] if exact else own, ordered=exact)
                for own, exact in sources
            ]
            bind(state, entry, tuple(rests), scope)
            continue
        found = [
            item
            for own, exact in sources
            for item in (own[index : index + 1] or [UNDEFINED] if exact else [*own, UNDEFINED])
        ]
        bind(state, entry, state.union(found, pattern), scope)


def key_names(state: State, node: Node | None, scope: Scope) -> list[str]:
    """Each name that the key in an object, pattern or class may be."""
    if node and node.type == "computed_property_name":
        return as_keys(state.evaluate(children(node)[0] if children(node) else None, scope))
    return [_as_key(Const(spelling(node)))]


def as_keys(value: Value) -> list[str]:
    return list(dict.fromkeys(map(_as_key, value)))


def _as_key(atom: Atom) -> str:
    if isinstance(atom, Ref) and atom.name.startswith("Symbol."):
        return f"@@{atom.name}"
    return atom.text if isinstance(atom, Const) and atom.exact else ANY_KEY
