"""Loops. One over a short, known list is unrolled; any other is read once."""

from collections.abc import Iterator
from contextlib import contextmanager

from tree_sitter import Node

from marketplace.core.workflows.analysis import heap, reaches, statements, variables
from marketplace.core.workflows.analysis.machine import Machine, Rule, new_scope
from marketplace.core.workflows.analysis.syntax import Site, bound_names, part, written
from marketplace.core.workflows.analysis.values import ANYTHING, UNDEFINED, Scope, Value

_MAX_COPIES = 64


@contextmanager
def rounds(m: Machine, items: list[Value], at: Site) -> Iterator[list[Value]]:
    """A value for each time that a body is read: the items one by one, or else all at once."""
    outer = m.copies
    if outer * len(items) > _MAX_COPIES:
        items = [m.union(items, at)]
    m.copies *= max(len(items), 1)
    yield items
    m.copies = outer


def _loop(m: Machine, node: Node, scope: Scope) -> Value:
    inner = new_scope(node, scope)
    if start := part(node, "initializer"):
        statements.hoist(m, [start], inner)
        m.evaluate(start, inner)
    order = ("body", "condition") if node.type == "do_statement" else ("condition", "body")
    scope.frame.loops += 1
    endless = written(part(node, "condition")).strip("(); ") in ("", "true")
    with m.flow.breakable(endless=endless), m.flow.loop():
        for name in (*order, "increment"):
            m.evaluate(part(node, name), inner)
    scope.frame.loops -= 1
    return UNDEFINED


def _for_each(m: Machine, node: Node, scope: Scope) -> Value:
    at, source = Site(scope.script, node), m.evaluate(part(node, "right"), scope)
    is_of = written(part(node, "operator")) == "of"
    reaches.report_listing(m, () if is_of else source, at)
    items, ordered = heap.iterate(m, source, at) if is_of else ([ANYTHING], False)
    scope.frame.loops += 1
    with (
        rounds(m, items or [ANYTHING], at) as values,
        m.flow.breakable(),
        m.flow.rejoining() if ordered and items else m.flow.loop(),
    ):
        for number, value in enumerate(values):
            if ordered and len(values) == len(items):
                m.unrolled[node.id] = number
            inner = new_scope(node, scope)
            if written(part(node, "kind")) in ("const", "let"):
                variables.declare(inner, bound_names(part(node, "left")))
            variables.bind(m, part(node, "left"), value, inner)
            m.evaluate(part(node, "body"), inner)
            m.unrolled.pop(node.id, None)
    scope.frame.loops -= 1
    return UNDEFINED


RULES: dict[str, Rule] = {
    **dict.fromkeys(("for_statement", "while_statement", "do_statement"), _loop),
    "for_in_statement": _for_each,
}
