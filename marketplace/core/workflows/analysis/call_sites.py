"""Call and `new` expressions: their callees and arguments."""

import re

from tree_sitter import Node

from marketplace.core.workflows.analysis import (
    calls,
    classes,
    folding,
    host,
    literals,
    variables,
)
from marketplace.core.workflows.analysis.machine import Machine, Rule, new_array
from marketplace.core.workflows.analysis.syntax import (
    ACCESSES,
    FUNCTIONS,
    Site,
    children,
    part,
    written,
)
from marketplace.core.workflows.analysis.values import (
    ANYTHING,
    Arguments,
    Function,
    Ref,
    Scope,
    Value,
)

_AWAITED = re.compile(r"\bawait (Promise\.\w+\(\s*\[[^\]]*|[\w$]+)")
_LOOK_AHEAD = 4096  # bytes


def _arguments(m: Machine, node: Node | None, scope: Scope, callee: Value = ()) -> Arguments:
    if node is None:
        return Arguments()
    at = Site(scope.script, node)
    if node.type != "template_string":
        items, sure, _ = literals.listed(m, node, scope)
        return Arguments(tuple(items[:sure]), m.union(items[sure:], at))
    parts = literals.template_parts(m, node, scope, raw=callee == (Ref("", ("String", "raw")),))
    if callee and all(isinstance(a, Ref) and _takes_text(a) for a in callee):
        return Arguments((folding.concatenate(m, parts),))
    pieces = new_array(at, parts[::2])
    pieces.props["raw"] = ANYTHING
    return Arguments(((pieces,), *parts[1::2]))


def _takes_text(tag: Ref) -> bool:
    return tag.name == "String.raw" or host.kind_of(tag) == "process"


def _call_expression(m: Machine, node: Node, scope: Scope) -> Value:
    at, callee, given = Site(scope.script, node), part(node, "function"), part(node, "arguments")
    steps, before = len(m.flow.steps), m.flow.last
    # The grammar reads `await a.b<T>()` as a call of `await a.b`.
    while (
        callee and callee.type in ("await_expression", "non_null_expression") and children(callee)
    ):
        callee = children(callee)[0]
    if callee and callee.type in ACCESSES and given and given.type != "template_string":
        receivers, keys = variables.accessed(m, callee, scope)
        arguments = _arguments(m, given, scope)
        is_super = (target := part(callee, "object")) is not None and target.type == "super"
        results = [
            m.call(m.member((one,), key, at), arguments, at, scope.frame.this)
            if is_super
            else calls.call_member(m, one, key, arguments, at)
            for one in receivers
            for key in keys
        ]
        result = m.union(results, at)
    elif callee and callee.type == "super":
        result = m.call(scope.frame.parent_class, _arguments(m, given, scope), at, scope.frame.this)
    else:
        value = m.evaluate(callee, scope)
        result = m.call(value, _arguments(m, given, scope, value), at)
    if len(m.flow.steps) > steps and not _is_awaited(node):
        if _is_awaited_later(at):
            scope.frame.running = m.flow.leave_running(before, scope.frame.running)
        elif scope.frame.loops:
            m.flow.fan_out(steps)
    return result or ANYTHING


def _is_awaited(call: Node) -> bool:
    """In a loop, a call that nothing waits for runs beside the next round's."""
    if any(
        child.type == "await_expression"
        for child in (*children(call), *children(part(call, "arguments")))
    ):
        return True
    node: Node | None = call
    while node and not node.type.endswith(("_statement", "_declaration")):
        if node.type in ("await_expression", *FUNCTIONS):
            return True
        node = node.parent
    return node is None or node.type == "return_statement"


def _is_awaited_later(call: Site) -> bool:
    """`const job = run()`, where a later statement of the same block waits for `job`."""
    declarator = call.node.parent
    if not declarator or declarator.type != "variable_declarator" or not declarator.parent:
        return False
    block, start = declarator.parent.parent or declarator, declarator.end_byte
    after = call.script.source[start : min(block.end_byte, start + _LOOK_AHEAD)]
    name = written(part(declarator, "name"))
    awaited = _AWAITED.findall(after.decode(errors="replace"))
    return any(name in re.findall(r"[\w$]+", names) for names in awaited)


def _new_expression(m: Machine, node: Node, scope: Scope) -> Value:
    at, makers = Site(scope.script, node), m.evaluate(part(node, "constructor"), scope)
    arguments = _arguments(m, part(node, "arguments"), scope)
    results = [
        classes.construct(m, maker, arguments, at)
        if isinstance(maker, Function)
        else m.call((maker,), arguments, at)
        for maker in makers
    ]
    return m.union(results, at) or ANYTHING


RULES: dict[str, Rule] = {"call_expression": _call_expression, "new_expression": _new_expression}
