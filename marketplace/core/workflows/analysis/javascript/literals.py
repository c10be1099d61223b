"""Literals of every type, and classes with their instances."""

import re
from itertools import pairwise

from marketplace.core.workflows.analysis.domain import heap
from marketplace.core.workflows.analysis.domain.state import (
    Evaluator,
    State,
    new_array,
    new_object,
    new_scope,
)
from marketplace.core.workflows.analysis.domain.values import (
    ANY_KEY,
    ANYTHING,
    COPIED,
    UNDEFINED,
    Arguments,
    Const,
    Frame,
    Function,
    Getter,
    Object,
    Pattern,
    Scope,
    Value,
    text,
)
from marketplace.core.workflows.analysis.javascript import folding, variables
from marketplace.core.workflows.analysis.javascript.functions import new_function
from marketplace.core.workflows.analysis.parsing.syntax import (
    Node,
    children,
    has_child,
    part,
    spelling,
    unescape,
    written,
)

CLASSES = ("class", "class_declaration", "abstract_class_declaration")

_PLAIN_NUMBER = re.compile(r"(0|[1-9][0-9]{0,8})(\.[0-9]{0,4}[1-9])?")


def _string(state: State, node: Node, scope: Scope) -> Value:
    state.spend((node.end_byte - node.start_byte) // 256)
    return text(folding.bounded(spelling(node)))


def _number(state: State, node: Node, scope: Scope) -> Value:
    digits = written(node).replace("_", "")
    return (Const(digits, "number"),) if _PLAIN_NUMBER.fullmatch(digits) else ANYTHING


def _regex(state: State, node: Node, scope: Scope) -> Value:
    state.spend((node.end_byte - node.start_byte) // 256)
    return (Pattern(written(node.parts.get("pattern")), written(node.parts.get("flags"))),)


def template_parts(state: State, node: Node, scope: Scope, *, raw: bool = False) -> list[Value]:
    """Text and substitutions by turns, with text first and last."""
    state.spend((node.end_byte - node.start_byte) // 256)
    parts: list[Value] = []
    start = node.start_byte + 1

    def text_up_to(end: int) -> Value:
        content = node.script.source[start:end].decode(errors="replace")
        return text(folding.bounded(content if raw else unescape(content)))

    for child in node.named_children:
        if child.type == "template_substitution":
            parts += text_up_to(child.start_byte), state.evaluate(child, scope)
            start = child.end_byte
    return [*parts, text_up_to(node.end_byte - 1)]


def listed(state: State, node: Node, scope: Scope) -> tuple[list[Value], int, list[list[Value]]]:
    """A list's items, how many have a known position, and its variants if not all do."""
    parts: list[list[list[Value]]] = []
    items: list[Value] = []
    unsure: list[int] = []

    def take(child: Node) -> None:
        value = state.evaluate(child, scope)
        if child.type != "spread_element":
            items.append(value)
            parts.append([[value]])
            return
        parts.append(heap.variants(state, value))
        spread, ordered = heap.iterate(state, value, child)
        unsure.extend(() if ordered else (len(items),))
        items.extend(spread or ([] if ordered else [()]))

    nodes = children(node)
    if node.type == "array" and not has_child(node, "await_expression"):
        state.flow.branches(nodes, take, together=True)
    else:
        for child in nodes:
            take(child)
    return (items, min(unsure), heap.combined(state, parts)) if unsure else (items, len(items), [])


def _array(state: State, node: Node, scope: Scope) -> Value:
    items, sure, variants = listed(state, node, scope)
    tokens = [child.type for child in node.children if child.type != "comment"]
    has_holes = any(one in ("[", ",") and other == "," for one, other in pairwise(tokens))
    ordered = sure == len(items) and not has_holes
    made = new_array(node, filter(None, items), ordered=ordered)
    made.variants = [] if has_holes else variants
    return (made,)


def _object(state: State, node: Node, scope: Scope) -> Value:
    made = new_object(node)
    for entry in children(node):
        if entry.type == "spread_element":
            props, sure = heap.copied(state, state.evaluate(entry, scope), entry)
            for key, value in props.items():
                _define(state, made, key, value, sure=key in sure)
        elif entry.type == "method_definition":
            define_method(state, made, entry, scope)
        else:
            keys = variables.key_names(state, entry.parts.get("key") or entry, scope)
            value = state.evaluate(entry.parts.get("value") or entry, scope)
            for key in keys:
                _define(state, made, key, value, sure=len(keys) == 1)
    state.report_definition(made, made.site)
    if "then" in made.props or "__proto__" in made.props:
        state.escape((made,), made.site)  # awaiting it, or reading from it, can give anything
    return (made,)


def define_method(state: State, holder: Object, node: Node, scope: Scope) -> Function:
    function = new_function(state, node, scope)
    function.owner = (holder,)
    is_accessor = has_child(node, "get") or has_child(node, "set")
    if has_child(node, "set"):
        state.escaped_functions.append(function)
    keys = variables.key_names(state, node.parts.get("name"), scope)
    for key in keys:
        value = (Getter(function),) if is_accessor else (function,)
        sure = len(keys) == 1 and not (is_accessor and key in holder.props)
        _define(state, holder, key, value, sure=sure)
    return function


def _define(state: State, made: Object, key: str, value: Value, *, sure: bool) -> None:
    """A later entry replaces an earlier one, unless it may be absent."""
    if key in (ANY_KEY, COPIED):
        earlier = made.props.get(key, ())
    elif sure:
        earlier = ()
    else:
        earlier = made.props.get(key, UNDEFINED + made.props.get(ANY_KEY, ()))
    if key == ANY_KEY:
        state.spend(len(made.props))
        for name in [name for name in made.props if name not in (ANY_KEY, COPIED)]:
            made.props[name] = state.union((made.props[name], value), made.site)
    made.props[key] = state.union((value, earlier), made.site)


def _constant(value: Value) -> Evaluator:
    return lambda state, node, scope: value


EVALUATORS: dict[str, Evaluator] = {
    "string": _string,
    "template_string": lambda state, node, scope: folding.concatenate(
        state, template_parts(state, node, scope)
    ),
    "number": _number,
    "true": _constant((folding.TRUE,)),
    "false": _constant((folding.FALSE,)),
    "null": _constant((Const("null", "nullish"),)),
    "undefined": _constant(UNDEFINED),
    "regex": _regex,
    "array": _array,
    "object": _object,
}


def new_class(state: State, node: Node, scope: Scope) -> Value:
    body = node.parts.get("body") or node
    heading, members = children(node), children(body)
    clauses = [c for one in heading if one.type == "class_heritage" for c in children(one)]
    extended = [
        state.evaluate(c.parts.get("value"), scope) for c in clauses if c.type == "extends_clause"
    ]
    parents = state.union(extended, node)
    made = new_function(state, node, scope)
    inner = made.scope = new_scope(body, scope, Frame((made,), parents))
    inner.names.props[spelling(node.parts.get("name"))] = (made,)
    made.inherits = parents
    made.prototype = Object(node, id(body))
    made.prototype.inherits = state.member(parents, "prototype", node)
    made.props["prototype"] = (made.prototype,)
    for entry in members:
        if entry.type == "method_definition":
            holder = made if has_child(entry, "static") else made.prototype
            define_method(state, holder, entry, inner)
    for entry in members:
        if entry.type == "class_static_block":
            state.evaluate(entry.parts.get("body"), inner)
        elif entry.type == "public_field_definition" and has_child(entry, "static"):
            _set_field(state, made, entry, inner)
    entries = [*heading, *members, *(c for entry in members for c in entry.named_children)]
    for decorator in (entry for entry in entries if entry.type == "decorator"):
        state.evaluate(decorator, inner)
        state.escape((made,), node)
    if "then" in made.prototype.props:
        state.escape((made,), node)
    state.report_definition(made.prototype, node)
    return (made,)


def construct(state: State, maker: Function, arguments: Arguments, at: Node) -> Value:
    instance = Object(at, id(at))
    instance.inherits = state.member((maker,), "prototype", at)
    returned = state.call((maker,), arguments, at, (instance,))
    if maker.escaped:
        state.escape((instance,), at)
    return (instance, *(atom for atom in returned if isinstance(atom, Object)))


def initialise(state: State, made: Function, arguments: Arguments, at: Node, this: Value) -> Value:
    """What `new` and `super()` do to an instance."""
    assert made.prototype
    made.called = True
    if sum(call[0] is made for call in state.stack) > 1:
        state.escape((made, *arguments.atoms, *this), at)
        return ()
    this = this or (Object(made.site, made.site_id, inherits=(made.prototype,)),)
    frame = Frame(this, made.inherits, first_step=len(state.flow.steps))
    state.stack.append((made, arguments, frame))
    scope = new_scope(made.site, made.scope, frame)
    for entry in children(part(made.site, "body")):
        if entry.type == "public_field_definition" and not has_child(entry, "static"):
            for instance in (atom for atom in this if isinstance(atom, Object)):
                _set_field(state, instance, entry, scope)
    result = state.call(made.prototype.props.get("constructor", made.inherits), arguments, at, this)
    state.stack.pop()
    return result


def _set_field(state: State, holder: Object, node: Node, scope: Scope) -> None:
    value = state.evaluate(node.parts.get("value"), scope)
    for key in variables.key_names(state, node.parts.get("name"), scope):
        heap.write(state, holder, key, value, node)
