"""Blocks, declarations, branches and loops. Every branch is taken; known lists are unrolled."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from marketplace.core.workflows.analysis.domain import heap
from marketplace.core.workflows.analysis.domain.state import Evaluator, State, new_object, new_scope
from marketplace.core.workflows.analysis.domain.values import ANYTHING, UNDEFINED, Scope, Value
from marketplace.core.workflows.analysis.javascript import folding, literals, narrowing, variables
from marketplace.core.workflows.analysis.javascript.functions import new_function
from marketplace.core.workflows.analysis.javascript.narrowing import exit_of
from marketplace.core.workflows.analysis.parsing.syntax import (
    Node,
    bound_names,
    children,
    spelling,
    token,
    written,
)

_MAX_COPIES = 64

_HOISTED = ("function_declaration", "generator_function_declaration")
_NAMED = (*_HOISTED, *literals.CLASSES[1:], "enum_declaration", "internal_module", "module")
_VARIABLES = ("lexical_declaration", "variable_declaration")
# What a statement evaluates to when constants show that it returns.
_RETURNS: Value = (*UNDEFINED, *ANYTHING)


@contextmanager
def rounds(state: State, items: list[Value], at: Node) -> Iterator[list[Value]]:
    """A value for each time that a body is read: the items one by one, or else all at once."""
    outer = state.copies
    if outer * len(items) > _MAX_COPIES:
        items = [state.union(items, at)]
    state.copies *= max(len(items), 1)
    yield items
    state.copies = outer


def _loop(state: State, node: Node, scope: Scope) -> Value:
    inner = new_scope(node, scope)
    if start := node.parts.get("initializer"):
        hoist(state, [start], inner)
        state.evaluate(start, inner)
    order = ("body", "condition") if node.type == "do_statement" else ("condition", "body")
    scope.frame.loops += 1
    endless = written(node.parts.get("condition")).strip("(); ") in ("", "true")
    with state.flow.breakable(endless=endless), state.flow.loop():
        for name in (*order, "increment"):
            state.evaluate(node.parts.get(name), inner)
    scope.frame.loops -= 1
    return UNDEFINED


def _for_each(state: State, node: Node, scope: Scope) -> Value:
    source = state.evaluate(node.parts.get("right"), scope)
    is_of = token(node, "operator") == "of"
    state.report_listing(() if is_of else source, node)
    items, ordered = heap.iterate(state, source, node) if is_of else ([ANYTHING], False)
    scope.frame.loops += 1
    with (
        rounds(state, items or [ANYTHING], node) as values,
        state.flow.breakable(),
        state.flow.rejoining() if ordered and items else state.flow.loop(),
    ):
        for number, value in enumerate(values):
            if ordered and len(values) == len(items):
                state.unrolled[node] = number
            inner = new_scope(node, scope)
            if token(node, "kind") in ("const", "let"):
                variables.declare(inner, bound_names(node.parts.get("left")))
            variables.bind(state, node.parts.get("left"), value, inner)
            state.evaluate(node.parts.get("body"), inner)
            state.unrolled.pop(node, None)
    scope.frame.loops -= 1
    return UNDEFINED


def declared_names(node: Node) -> list[str]:
    if node.type in _VARIABLES:
        return [name for one in children(node) for name in bound_names(one.parts.get("name"))]
    if node.type == "expression_statement" and node.named_children:
        node = node.named_children[0]
    return [spelling(node.parts.get("name"))] if node.type in _NAMED else []


def hoist(state: State, statements: Sequence[Node], scope: Scope) -> None:
    for statement in statements:
        node = statement.parts.get("declaration") or statement
        if node.type != "variable_declaration" and (names := declared_names(node)):
            variables.declare(scope, names)
        if node.type in _HOISTED:
            variables.bind(
                state, node.parts.get("name"), (new_function(state, node, scope),), scope
            )


def run_all(state: State, statements: Sequence[Node], scope: Scope) -> None:
    """Evaluates a block. After a sure `return`, later returned values are marked unreachable."""
    frame, settled = scope.frame, None
    narrowed: list[narrowing.Narrowed] = []
    try:
        for statement in statements:
            if state.evaluate(statement, scope) is _RETURNS and settled is None:
                settled = len(frame.returned)
            narrowing.narrow_after(state, statement, scope, narrowed)
    finally:
        narrowing.restore(state, narrowed)
    if settled is not None:
        frame.returned[settled:] = map(folding.as_unreachable, frame.returned[settled:])


def _block(state: State, node: Node, scope: Scope) -> Value:
    inner, statements = new_scope(node, scope), children(node)
    hoist(state, statements, inner)
    run_all(state, statements, inner)
    return UNDEFINED


def _variables(state: State, node: Node, scope: Scope) -> Value:
    names: list[str] = []
    for declarator in children(node):
        pattern, value = (
            declarator.parts.get("name"),
            state.evaluate(declarator.parts.get("value"), scope),
        )
        variables.bind(state, pattern, value, scope)
        names += bound_names(pattern)
    if token(node, "kind") == "const":
        for name in names:
            state.constants.add((scope.names.site_id, name))
    return UNDEFINED


def _class(state: State, node: Node, scope: Scope) -> Value:
    variables.bind(state, node.parts.get("name"), literals.new_class(state, node, scope), scope)
    return UNDEFINED


def _enum(state: State, node: Node, scope: Scope) -> Value:
    props = {
        spelling(entry.parts.get("name") or entry): (
            state.evaluate(entry.parts.get("value"), scope)
            if entry.parts.get("value")
            else ANYTHING
        )
        for entry in children(node.parts.get("body"))
    }
    variables.bind(state, node.parts.get("name"), (new_object(node, props),), scope)
    return UNDEFINED


def _take(state: State, branch: Sequence[Node], verdict: bool | None, scope: Scope) -> bool:
    """Whether the branch is sure to be taken, and to return."""
    returned, before = scope.frame.returned, state.flow.last
    start = len(returned)
    outcomes = [state.evaluate(statement, scope) for statement in branch]
    if verdict is False:
        returned[start:] = map(folding.as_unreachable, returned[start:])
    leaves = exit_of(branch)
    if leaves == "break_statement":
        state.flow.break_out(before)
    elif leaves:
        state.flow.park(before)
    nested = any(outcome is _RETURNS for outcome in outcomes)
    return verdict is True and (nested or leaves == "return_statement")


def _if(state: State, node: Node, scope: Scope) -> Value:
    verdict = folding.truth(state.evaluate(node.parts.get("condition"), scope))
    sides = {"consequence": verdict, "alternative": None if verdict is None else not verdict}

    def take(name: str) -> bool:
        side = node.parts.get(name)
        narrowed: list[narrowing.Narrowed] = []
        try:
            narrowing.narrow(
                state, node.parts.get("condition"), name == "consequence", scope, narrowed
            )
            return side is not None and _take(state, [side], sides[name], scope)
        finally:
            narrowing.restore(state, narrowed)

    returns = state.flow.branches([name for name in sides if node.parts.get(name)], take)
    return _RETURNS if any(returns) else UNDEFINED


def _switch(state: State, node: Node, scope: Scope) -> Value:
    subject, inner = state.evaluate(node.parts.get("value"), scope), new_scope(node, scope)
    cases = children(node.parts.get("body"))
    bodies = [_case_body(case) for case in cases]
    hoist(state, [statement for body in bodies for statement in body], inner)
    verdicts = [
        folding.equality(subject, state.evaluate(label, inner))
        if (label := c.parts.get("value"))
        else None
        for c in cases
    ]
    if True in verdicts:
        verdicts = [verdict is True for verdict in verdicts]
    for index in range(1, len(cases)):
        if not exit_of(bodies[index - 1]) and verdicts[index - 1] is not False:
            verdicts[index] = verdicts[index - 1]  # it falls through
    taken = zip(bodies, verdicts, strict=True)
    with state.flow.breakable():
        returns = state.flow.branches(taken, lambda branch: _take(state, *branch, inner))
    return _RETURNS if any(returns) else UNDEFINED


def _case_body(case: Node) -> tuple[Node, ...]:
    return case.named_children[1:] if "value" in case.parts else case.named_children


def switch_bodies(node: Node) -> Iterator[tuple[Sequence[Node], list[Node], bool]]:
    """Each case's statements, and the labels that lead to them: for a default, those that don't."""
    cases = children(node.parts.get("body"))
    labels = [label for case in cases if (label := case.parts.get("value"))]
    leading: list[Node | None] = []
    for case in cases:
        leading.append(case.parts.get("value"))
        body = _case_body(case)
        if body and None in leading:
            own = set(leading)
            yield body, [label for label in labels if label not in own], True
        elif body:
            yield body, [label for label in leading if label], False
        if exit_of(body):
            leading = []


def _catch(state: State, node: Node, scope: Scope) -> Value:
    inner = new_scope(node, scope)
    variables.declare(inner, bound_names(node.parts.get("parameter")))
    variables.bind(state, node.parts.get("parameter"), ANYTHING, inner)
    return state.evaluate(node.parts.get("body"), inner)


def _return(state: State, node: Node, scope: Scope) -> Value:
    inner = children(node)
    scope.frame.returned.append(state.evaluate(inner[0] if inner else None, scope))
    return UNDEFINED


def _with(state: State, node: Node, scope: Scope) -> Value:
    state.unresolved("a `with` statement, which can change what any name means", node, "hook")
    state.escape(state.evaluate(node.parts.get("object"), scope), node)
    return state.evaluate(node.parts.get("body"), scope)


EVALUATORS: dict[str, Evaluator] = {
    **dict.fromkeys(_VARIABLES, _variables),
    **dict.fromkeys(literals.CLASSES[1:], _class),
    **dict.fromkeys(
        (
            *_HOISTED,
            *("interface_declaration", "type_alias_declaration", "ambient_declaration"),
            *("function_signature", "break_statement", "continue_statement", "empty_statement"),
        ),
        lambda state, node, scope: UNDEFINED,
    ),
    **dict.fromkeys(("for_statement", "while_statement", "do_statement"), _loop),
    "for_in_statement": _for_each,
    "statement_block": _block,
    "enum_declaration": _enum,
    "if_statement": _if,
    "switch_statement": _switch,
    "catch_clause": _catch,
    "return_statement": _return,
    "with_statement": _with,
    "labeled_statement": lambda state, node, scope: state.evaluate(node.parts.get("body"), scope),
}
