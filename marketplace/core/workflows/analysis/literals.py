"""Strings, numbers, arrays and objects, as they are written."""

import re
from itertools import pairwise

from tree_sitter import Node

from marketplace.core.workflows.analysis import folding, heap, members
from marketplace.core.workflows.analysis.functions import new_function
from marketplace.core.workflows.analysis.machine import Machine, Rule, new_array, new_object
from marketplace.core.workflows.analysis.syntax import (
    Site,
    children,
    has_keyword,
    part,
    spelling,
    unescape,
    written,
)
from marketplace.core.workflows.analysis.values import (
    ANY_KEY,
    ANYTHING,
    COPIED,
    UNDEFINED,
    Const,
    Function,
    Getter,
    Object,
    Pattern,
    Scope,
    Value,
    text,
)


def _string(m: Machine, node: Node, scope: Scope) -> Value:
    m.burn((node.end_byte - node.start_byte) // 256)
    return text(folding.bounded(spelling(node)))


def _number(m: Machine, node: Node, scope: Scope) -> Value:
    digits = written(node).replace("_", "")
    plain = re.fullmatch(r"(0|[1-9][0-9]{0,8})(\.[0-9]{0,4}[1-9])?", digits)
    return (Const(digits, "number"),) if plain else ANYTHING


def _regex(m: Machine, node: Node, scope: Scope) -> Value:
    m.burn((node.end_byte - node.start_byte) // 256)
    return (Pattern(written(part(node, "pattern")), written(part(node, "flags"))),)


def template_parts(m: Machine, node: Node, scope: Scope, *, raw: bool = False) -> list[Value]:
    """Text and substitutions by turns, with text first and last."""
    m.burn((node.end_byte - node.start_byte) // 256)
    parts: list[Value] = []
    start = node.start_byte + 1

    def text_up_to(end: int) -> Value:
        content = scope.script.source[start:end].decode(errors="replace")
        return text(folding.bounded(content if raw else unescape(content)))

    for child in node.named_children:
        if child.type == "template_substitution":
            parts += text_up_to(child.start_byte), m.evaluate(child, scope)
            start = child.end_byte
    return [*parts, text_up_to(node.end_byte - 1)]


def listed(m: Machine, node: Node, scope: Scope) -> tuple[list[Value], int, list[list[Value]]]:
    """An array's or argument list's items, how many have a sure position, and else its forms."""
    parts: list[list[list[Value]]] = []
    items: list[Value] = []
    unsure: list[int] = []

    def take(child: Node) -> None:
        value = m.evaluate(child, scope)
        if child.type != "spread_element":
            items.append(value)
            parts.append([[value]])
            return
        parts.append(heap.forms(m, value))
        spread, ordered = heap.iterate(m, value, Site(scope.script, child))
        unsure.extend(() if ordered else (len(items),))
        items.extend(spread or ([] if ordered else [()]))

    nodes = children(node)
    if node.type == "array" and all(child.type != "await_expression" for child in nodes):
        m.flow.branches(nodes, take, together=True)
    else:
        for child in nodes:
            take(child)
    return items, min(unsure, default=len(items)), heap.combined(m, parts) if unsure else []


def _array(m: Machine, node: Node, scope: Scope) -> Value:
    items, sure, forms = listed(m, node, scope)
    tokens = [child.type for child in node.children if child.type != "comment"]
    has_gaps = any(one in ("[", ",") and other == "," for one, other in pairwise(tokens))
    ordered = sure == len(items) and not has_gaps
    made = new_array(Site(scope.script, node), filter(None, items), ordered=ordered)
    made.forms = [] if has_gaps else forms
    return (made,)


def _object(m: Machine, node: Node, scope: Scope) -> Value:
    made = new_object(Site(scope.script, node))
    for entry in children(node):
        at = Site(scope.script, entry)
        if entry.type == "spread_element":
            props, sure = heap.copied(m, m.evaluate(entry, scope), at)
            for key, value in props.items():
                _define(m, made, key, value, sure=key in sure)
        elif entry.type == "method_definition":
            define_method(m, made, entry, scope)
        else:
            keys = members.key_names(m, part(entry, "key") or entry, scope)
            value = m.evaluate(part(entry, "value") or entry, scope)
            for key in keys:
                _define(m, made, key, value, sure=len(keys) == 1)
    if "buildPrintCommand" in made.props:
        m.gap("a hand-made agent, which can run any command", made.site)
    if "then" in made.props or "__proto__" in made.props:
        m.lose((made,), made.site)  # awaiting it, or reading from it, can give anything
    return (made,)


def define_method(m: Machine, holder: Object, node: Node, scope: Scope) -> Function:
    function = new_function(m, node, scope)
    function.owner = (holder,)
    is_accessor = has_keyword(node, "get") or has_keyword(node, "set")
    if has_keyword(node, "set"):
        m.lost_functions.append(function)
    keys = members.key_names(m, part(node, "name"), scope)
    for key in keys:
        value = (Getter(function),) if is_accessor else (function,)
        sure = len(keys) == 1 and not (is_accessor and key in holder.props)
        _define(m, holder, key, value, sure=sure)
    return function


def _define(m: Machine, made: Object, key: str, value: Value, *, sure: bool) -> None:
    """A later entry replaces an earlier one, unless it may be absent."""
    if key in (ANY_KEY, COPIED):
        earlier = made.props.get(key, ())
    elif sure:
        earlier = ()
    else:
        earlier = made.props.get(key, UNDEFINED + made.props.get(ANY_KEY, ()))
    if key == ANY_KEY:
        m.burn(len(made.props))
        for name in [name for name in made.props if name not in (ANY_KEY, COPIED)]:
            made.props[name] = m.union((made.props[name], value), made.site)
    made.props[key] = m.union((value, earlier), made.site)


def _constant(value: Value) -> Rule:
    return lambda m, node, scope: value


RULES: dict[str, Rule] = {
    "string": _string,
    "template_string": lambda m, node, scope: folding.concatenate(
        m, template_parts(m, node, scope)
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
