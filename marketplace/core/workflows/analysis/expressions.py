"""Names, operators and assignments."""

from tree_sitter import Node

from marketplace.core.workflows.analysis import classes, folding, heap, variables
from marketplace.core.workflows.analysis.functions import new_function
from marketplace.core.workflows.analysis.machine import Machine, Rule
from marketplace.core.workflows.analysis.syntax import Site, children, has_keyword, part, written
from marketplace.core.workflows.analysis.values import (
    ANYTHING,
    HOLE,
    UNDEFINED,
    Atom,
    Const,
    Method,
    Ref,
    Scope,
    Unknown,
    Value,
    is_absent,
    present,
)

_LOGICAL = ("??", "||", "&&")
EQUALITY = {"===": True, "==": True, "!==": False, "!=": False}


def _first(m: Machine, node: Node, scope: Scope) -> Value:
    """Types leave a value as it is."""
    inner = children(node)
    return m.evaluate(inner[0], scope) if inner else UNDEFINED


def _await(m: Machine, node: Node, scope: Scope) -> Value:
    value = _first(m, node, scope)
    m.flow.wait_for(scope.frame.running)
    scope.frame.running = ()
    return value


def _last(m: Machine, node: Node, scope: Scope) -> Value:
    value = UNDEFINED
    for child in children(node):
        if child.type not in ("type_arguments", "type_annotation"):
            value = m.evaluate(child, scope)
    return value


def _member(m: Machine, node: Node, scope: Scope) -> Value:
    at = Site(scope.script, node)
    target, keys = variables.accessed(m, node, scope)
    return m.union([m.member(target, key, at) for key in keys], at)


def _binary(m: Machine, node: Node, scope: Scope) -> Value:
    # A long `a + b + c` leans left. Going down it in a loop keeps it from counting as deep.
    chain = [node]
    while (left := part(chain[-1], "left")) and left.type == "binary_expression":
        chain.append(left)
    value = m.evaluate(left, scope)
    for step in reversed(chain):
        right = m.evaluate(part(step, "right"), scope)
        value = _operate(m, written(part(step, "operator")), value, right, Site(scope.script, step))
    return value


def _operate(m: Machine, operator: str, left: Value, right: Value, at: Site) -> Value:
    if result := folding.calculate(operator, left, right):
        return result
    if operator == "+":
        return folding.add(m, left, right)
    if operator in EQUALITY:
        equal = folding.equality(left, right)
        return folding.as_value(None if equal is None else equal == EQUALITY[operator])
    if operator not in _LOGICAL:
        return ANYTHING
    if operator == "&&":
        falsy = tuple(atom for atom in left if isinstance(atom, Const) and atom.falsy)
        unsure = any(isinstance(atom, Unknown | Ref | Method) for atom in left)
        # Whatever an unknown left side gives here is falsy, and so no option or hook.
        return m.union((right, falsy, (Const(HOLE, "nullish"),) if unsure else ()), at)
    kept = present(left) if operator == "||" else tuple(a for a in left if not is_absent(a))
    may_be_empty = any(
        isinstance(atom, Unknown | Ref | Method) or (isinstance(atom, Const) and atom.falsy)
        for atom in (kept if operator == "||" else (a for a in kept if not _is_set(a)))
    )
    return m.union((kept, right), at) if may_be_empty or len(kept) < len(left) else left


def _is_set(atom: Atom) -> bool:
    return isinstance(atom, Const) and atom.kind != "nullish" and atom.exact


def _ternary(m: Machine, node: Node, scope: Scope) -> Value:
    verdict = folding.truth(m.evaluate(part(node, "condition"), scope))
    sides = (part(node, "consequence"), part(node, "alternative"))
    yes, no = m.flow.branches(sides, lambda side: m.evaluate(side, scope))
    ranked = {None: (yes, no), True: (yes, folding.idle(no)), False: (no, folding.idle(yes))}
    return m.union(ranked[verdict], Site(scope.script, node))


def _unary(m: Machine, node: Node, scope: Scope) -> Value:
    operator, operand = written(part(node, "operator")), part(node, "argument")
    if operator == "delete":
        variables.bind(m, operand, UNDEFINED, scope)
        return ANYTHING
    verdict = folding.truth(m.evaluate(operand, scope))
    if operator == "!" and verdict is not None:
        return folding.as_value(not verdict)
    return UNDEFINED if operator == "void" else ANYTHING


def _update(m: Machine, node: Node, scope: Scope) -> Value:
    variables.bind(m, part(node, "argument"), ANYTHING, scope)
    return ANYTHING


def _assignment(m: Machine, node: Node, scope: Scope) -> Value:
    target = part(node, "left")
    if has_keyword(node, "using"):
        variables.declare(scope, [written(target)])
    value = m.evaluate(part(node, "right"), scope)
    variables.bind(m, target, value, scope)
    return value


def _augmented_assignment(m: Machine, node: Node, scope: Scope) -> Value:
    target, operator = part(node, "left"), written(part(node, "operator"))[:-1]
    value = m.evaluate(part(node, "right"), scope)
    if operator in _LOGICAL:
        # A write only adds to a slot, so this is a plain one. Reading first would unsettle it.
        variables.bind(m, target, value, scope)
        return m.evaluate(target, scope)
    value = _operate(m, operator, m.evaluate(target, scope), value, Site(scope.script, node))
    variables.bind(m, target, value, scope)
    return value


def _yield(m: Machine, node: Node, scope: Scope) -> Value:
    value = _first(m, node, scope)
    if has_keyword(node, "*"):
        scope.frame.yielded += heap.iterate(m, value, Site(scope.script, node))[0]
    else:
        scope.frame.yielded.append(value)
    return ANYTHING


def _super(m: Machine, node: Node, scope: Scope) -> Value:
    parents = scope.frame.parent_class
    return m.member(parents, "prototype", Site(scope.script, node)) + parents or ANYTHING


def _meta(m: Machine, node: Node, scope: Scope) -> Value:
    return (Ref("", ("import.meta",)),) if written(node).startswith("import") else ANYTHING


RULES: dict[str, Rule] = {
    **dict.fromkeys(("identifier", "shorthand_property_identifier"), variables.look_up),
    **dict.fromkeys(("member_expression", "subscript_expression"), _member),
    **dict.fromkeys(
        (
            *("as_expression", "satisfies_expression", "non_null_expression", "spread_element"),
            "instantiation_expression",
        ),
        _first,
    ),
    **dict.fromkeys(
        (
            *("parenthesized_expression", "sequence_expression", "type_assertion"),
            *("template_substitution", "expression_statement", "else_clause"),
        ),
        _last,
    ),
    **dict.fromkeys(
        ("arrow_function", "function_expression", "generator_function"),
        lambda m, node, scope: (new_function(m, node, scope),),
    ),
    "await_expression": _await,
    "class": classes.new_class,
    "binary_expression": _binary,
    "ternary_expression": _ternary,
    "unary_expression": _unary,
    "update_expression": _update,
    "assignment_expression": _assignment,
    "augmented_assignment_expression": _augmented_assignment,
    "yield_expression": _yield,
    "this": lambda m, node, scope: scope.frame.this or ANYTHING,
    "super": _super,
    "meta_property": _meta,
}
