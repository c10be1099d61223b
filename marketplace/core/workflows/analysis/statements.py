"""Blocks, declarations and branches. Every branch is taken."""

from collections.abc import Iterator
from contextlib import ExitStack

from tree_sitter import Node

from marketplace.core.workflows.analysis import classes, folding, guards, variables
from marketplace.core.workflows.analysis.functions import new_function
from marketplace.core.workflows.analysis.guards import exit_of
from marketplace.core.workflows.analysis.machine import Machine, Rule, new_object, new_scope
from marketplace.core.workflows.analysis.syntax import (
    Site,
    bound_names,
    children,
    part,
    spelling,
    written,
)
from marketplace.core.workflows.analysis.values import ANYTHING, UNDEFINED, Scope, Value

_HOISTED = ("function_declaration", "generator_function_declaration")
_NAMED = (*_HOISTED, *classes.CLASSES[1:], "enum_declaration", "internal_module", "module")
_VARIABLES = ("lexical_declaration", "variable_declaration")
# What a statement evaluates to when constants show that it returns.
_RETURNS: Value = (*UNDEFINED, *ANYTHING)


def declared_names(node: Node) -> list[str]:
    if node.type in _VARIABLES:
        return [name for one in children(node) for name in bound_names(part(one, "name"))]
    if node.type == "expression_statement" and children(node):
        node = children(node)[0]
    return [spelling(part(node, "name"))] if node.type in _NAMED else []


def hoist(m: Machine, statements: list[Node], scope: Scope) -> None:
    for statement in statements:
        node = part(statement, "declaration") or statement
        if node.type != "variable_declaration":
            variables.declare(scope, declared_names(node))
        if node.type in _HOISTED:
            variables.bind(m, part(node, "name"), (new_function(m, node, scope),), scope)


def run_all(m: Machine, statements: list[Node], scope: Scope) -> None:
    """Once a statement is sure to return, what later ones return is ranked as idle."""
    frame, settled = scope.frame, None
    with ExitStack() as rest_of_block:
        for statement in statements:
            if m.evaluate(statement, scope) is _RETURNS and settled is None:
                settled = len(frame.returned)
            guards.narrow_after(m, statement, scope, rest_of_block)
    if settled is not None:
        frame.returned[settled:] = map(folding.idle, frame.returned[settled:])


def _block(m: Machine, node: Node, scope: Scope) -> Value:
    inner, statements = new_scope(node, scope), children(node)
    hoist(m, statements, inner)
    run_all(m, statements, inner)
    return UNDEFINED


def _variables(m: Machine, node: Node, scope: Scope) -> Value:
    for declarator in children(node):
        value = m.evaluate(part(declarator, "value"), scope)
        variables.bind(m, part(declarator, "name"), value, scope)
    if written(part(node, "kind")) == "const":
        m.constants.update((scope.names.origin, name) for name in declared_names(node))
    return UNDEFINED


def _class(m: Machine, node: Node, scope: Scope) -> Value:
    variables.bind(m, part(node, "name"), classes.new_class(m, node, scope), scope)
    return UNDEFINED


def _enum(m: Machine, node: Node, scope: Scope) -> Value:
    props = {
        spelling(part(entry, "name") or entry): (
            m.evaluate(part(entry, "value"), scope) if part(entry, "value") else ANYTHING
        )
        for entry in children(part(node, "body"))
    }
    variables.bind(m, part(node, "name"), (new_object(Site(scope.script, node), props),), scope)
    return UNDEFINED


def _take(m: Machine, branch: list[Node], verdict: bool | None, scope: Scope) -> bool:
    """Whether the branch is sure to be taken, and to return."""
    returned, before = scope.frame.returned, m.flow.last
    start = len(returned)
    outcomes = [m.evaluate(statement, scope) for statement in branch]
    if verdict is False:
        returned[start:] = map(folding.idle, returned[start:])
    leaves = exit_of(branch)
    if leaves == "break_statement":
        m.flow.break_out(before)
    elif leaves:
        m.flow.park(before)
    nested = any(outcome is _RETURNS for outcome in outcomes)
    return verdict is True and (nested or leaves == "return_statement")


def _if(m: Machine, node: Node, scope: Scope) -> Value:
    verdict = folding.truth(m.evaluate(part(node, "condition"), scope))
    sides = {"consequence": verdict, "alternative": None if verdict is None else not verdict}

    def take(name: str) -> bool:
        side = part(node, name)
        with ExitStack() as branch:
            guards.narrow(m, part(node, "condition"), name == "consequence", scope, branch)
            return side is not None and _take(m, [side], sides[name], scope)

    returns = m.flow.branches([name for name in sides if part(node, name)], take)
    return _RETURNS if any(returns) else UNDEFINED


def _switch(m: Machine, node: Node, scope: Scope) -> Value:
    subject, inner = m.evaluate(part(node, "value"), scope), new_scope(node, scope)
    cases = children(part(node, "body"))
    bodies = [case.children_by_field_name("body") for case in cases]
    hoist(m, [statement for body in bodies for statement in body], inner)
    verdicts = [
        folding.equality(subject, m.evaluate(label, inner)) if (label := part(c, "value")) else None
        for c in cases
    ]
    if True in verdicts:
        verdicts = [verdict is True for verdict in verdicts]
    for index in range(1, len(cases)):
        if not exit_of(bodies[index - 1]) and verdicts[index - 1] is not False:
            verdicts[index] = verdicts[index - 1]  # it falls through
    taken = zip(bodies, verdicts, strict=True)
    with m.flow.breakable():
        returns = m.flow.branches(taken, lambda branch: _take(m, *branch, inner))
    return _RETURNS if any(returns) else UNDEFINED


def switch_bodies(node: Node) -> Iterator[tuple[list[Node], list[Node], bool]]:
    """Each case's statements, and the labels that lead to them: for a default, those that don't."""
    cases = children(part(node, "body"))
    labels = [label for case in cases if (label := part(case, "value"))]
    leading: list[Node | None] = []
    for case in cases:
        leading.append(part(case, "value"))
        body = case.children_by_field_name("body")
        if body and None in leading:
            own = set(leading)
            yield body, [label for label in labels if label not in own], True
        elif body:
            yield body, [label for label in leading if label], False
        if exit_of(body):
            leading = []


def _catch(m: Machine, node: Node, scope: Scope) -> Value:
    inner = new_scope(node, scope)
    variables.declare(inner, bound_names(part(node, "parameter")))
    variables.bind(m, part(node, "parameter"), ANYTHING, inner)
    return m.evaluate(part(node, "body"), inner)


def _return(m: Machine, node: Node, scope: Scope) -> Value:
    inner = children(node)
    scope.frame.returned.append(m.evaluate(inner[0] if inner else None, scope))
    return UNDEFINED


def _with(m: Machine, node: Node, scope: Scope) -> Value:
    at = Site(scope.script, node)
    m.gap("a `with` statement, which can change what any name means", at, hides_hooks=True)
    m.lose(m.evaluate(part(node, "object"), scope), at)
    return m.evaluate(part(node, "body"), scope)


RULES: dict[str, Rule] = {
    **dict.fromkeys(_VARIABLES, _variables),
    **dict.fromkeys(classes.CLASSES[1:], _class),
    **dict.fromkeys(
        (
            *_HOISTED,
            *("interface_declaration", "type_alias_declaration", "ambient_declaration"),
            *("function_signature", "break_statement", "continue_statement", "empty_statement"),
        ),
        lambda m, node, scope: UNDEFINED,
    ),
    "statement_block": _block,
    "enum_declaration": _enum,
    "if_statement": _if,
    "switch_statement": _switch,
    "catch_clause": _catch,
    "return_statement": _return,
    "with_statement": _with,
    "labeled_statement": lambda m, node, scope: m.evaluate(part(node, "body"), scope),
}
