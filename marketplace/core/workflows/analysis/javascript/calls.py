"""Call and `new` expressions: their callees and arguments."""

import re
from itertools import product

from marketplace.core.workflows.analysis.domain.state import Evaluator, State, new_array
from marketplace.core.workflows.analysis.domain.values import (
    ANYTHING,
    Arguments,
    Function,
    Ref,
    Scope,
    Value,
)
from marketplace.core.workflows.analysis.javascript import folding, literals, variables
from marketplace.core.workflows.analysis.parsing.syntax import (
    ACCESSES,
    FUNCTIONS,
    Node,
    children,
    has_child,
    token,
    written,
)

_AWAITED = re.compile(r"\bawait (Promise\.\w+\(\s*\[[^\]]*|[\w$]+)")
_LOOK_AHEAD = 4096  # bytes


def _arguments(state: State, node: Node | None, scope: Scope, callee: Value = ()) -> Arguments:
    if node is None:
        return Arguments()
    if node.type != "template_string" and not has_child(node, "spread_element"):
        return Arguments(tuple([state.evaluate(one, scope) for one in node.named_children]))
    if node.type != "template_string":
        items, sure, _ = literals.listed(state, node, scope)
        rest = state.union(items[sure:], node) if sure < len(items) else ()
        return Arguments(tuple(items[:sure]), rest)
    parts = literals.template_parts(state, node, scope, raw=callee == (Ref("", ("String", "raw")),))
    if callee and all(isinstance(a, Ref) and state.is_text_tag(a) for a in callee):
        return Arguments((folding.concatenate(state, parts),))
    pieces = new_array(node, parts[::2])
    pieces.props["raw"] = ANYTHING
    return Arguments(((pieces,), *parts[1::2]))


def _call_expression(state: State, node: Node, scope: Scope) -> Value:
    callee, given = node.parts.get("function"), node.parts.get("arguments")
    steps, before = len(state.flow.steps), state.flow.last
    # The grammar reads `await a.b<T>()` as a call of `await a.b`.
    while (
        callee and callee.type in ("await_expression", "non_null_expression") and children(callee)
    ):
        callee = children(callee)[0]
    if callee and callee.type in ACCESSES and given and given.type != "template_string":
        receivers, keys = variables.accessed(state, callee, scope)
        arguments = _arguments(state, given, scope)
        is_super = token(callee, "object") == "super"
        result: Value = ()
        for one, key in product(receivers, keys):
            if is_super:
                method = state.member((one,), key, node)
                result += state.call(method, arguments, node, scope.frame.this)
            else:
                result += state.call_member(one, key, arguments, node)
        result = state.normalised(result, node)
    elif callee and callee.type == "super":
        result = state.call(
            scope.frame.parent_class, _arguments(state, given, scope), node, scope.frame.this
        )
    else:
        value = state.evaluate(callee, scope)
        result = state.call(value, _arguments(state, given, scope, value), node)
    if len(state.flow.steps) > steps and not _is_awaited(node):
        if _is_awaited_later(node):
            scope.frame.running = state.flow.leave_running(before, scope.frame.running)
        elif scope.frame.loops:
            state.flow.fan_out(steps)
    return result or ANYTHING


def _is_awaited(call: Node) -> bool:
    """Whether a call is awaited. In a loop, one that is not runs beside the next iteration's."""
    if any(has_child(one, "await_expression") for one in (call, call.parts.get("arguments", call))):
        return True
    node: Node | None = call
    while node and not node.type.endswith(("_statement", "_declaration")):
        if node.type in ("await_expression", *FUNCTIONS):
            return True
        node = node.parent
    return node is None or node.type == "return_statement"


def _is_awaited_later(call: Node) -> bool:
    """`const job = run()`, where a later statement of the same block waits for `job`."""
    declarator = call.parent
    if not declarator or declarator.type != "variable_declarator" or not declarator.parent:
        return False
    block, start = declarator.parent.parent or declarator, declarator.end_byte
    after = call.script.source[start : min(block.end_byte, start + _LOOK_AHEAD)]
    name = written(declarator.parts.get("name"))
    awaited = _AWAITED.findall(after.decode(errors="replace"))
    return any(name in re.findall(r"[\w$]+", names) for names in awaited)


def _new_expression(state: State, node: Node, scope: Scope) -> Value:
    makers = state.evaluate(node.parts.get("constructor"), scope)
    arguments = _arguments(state, node.parts.get("arguments"), scope)
    results = [
        literals.construct(state, maker, arguments, node)
        if isinstance(maker, Function)
        else state.call((maker,), arguments, node)
        for maker in makers
    ]
    return state.union(results, node) or ANYTHING


EVALUATORS: dict[str, Evaluator] = {
    "call_expression": _call_expression,
    "new_expression": _new_expression,
}
