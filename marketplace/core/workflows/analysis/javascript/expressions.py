"""Names, operators and assignments."""

from marketplace.core.workflows.analysis.domain import heap
from marketplace.core.workflows.analysis.domain.state import Evaluator, State
from marketplace.core.workflows.analysis.domain.values import (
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
from marketplace.core.workflows.analysis.javascript import folding, literals, variables
from marketplace.core.workflows.analysis.javascript.functions import new_function
from marketplace.core.workflows.analysis.parsing.syntax import (
    ACCESSES,
    Node,
    has_child,
    part,
    token,
    written,
)

_LOGICAL = ("??", "||", "&&")
EQUALITY = {"===": True, "==": True, "!==": False, "!=": False}


def _first(state: State, node: Node, scope: Scope) -> Value:
    """The value of the first child, for syntax such as `as T` that does not change it."""
    inner = node.named_children
    return state.evaluate(inner[0], scope) if inner else UNDEFINED


def _await(state: State, node: Node, scope: Scope) -> Value:
    value = _first(state, node, scope)
    state.flow.wait_for(scope.frame.running)
    scope.frame.running = ()
    return value


def _last(state: State, node: Node, scope: Scope) -> Value:
    value = UNDEFINED
    for child in node.named_children:
        if child.type not in ("type_arguments", "type_annotation"):
            value = state.evaluate(child, scope)
    return value


def _member(state: State, node: Node, scope: Scope) -> Value:
    target, keys = variables.accessed(state, node, scope)
    found: Value = ()
    for key in keys:
        found += state.member(target, key, node)
    return state.normalised(found, node)


def _binary(state: State, node: Node, scope: Scope) -> Value:
    # A long `a + b + c` leans left. Going down it in a loop keeps it from counting as deep.
    chain = [node]
    while (left := part(chain[-1], "left")) and left.type == "binary_expression":
        chain.append(left)
    value = state.evaluate(left, scope)
    for step in reversed(chain):
        right = state.evaluate(step.parts.get("right"), scope)
        value = _operate(state, token(step, "operator"), value, right, step)
    return value


def _operate(state: State, operator: str, left: Value, right: Value, at: Node) -> Value:
    if result := folding.calculate(operator, left, right):
        return result
    if operator == "+":
        return folding.add(state, left, right)
    if operator in EQUALITY:
        equal = folding.equality(left, right)
        return folding.as_value(None if equal is None else equal == EQUALITY[operator])
    if operator not in _LOGICAL:
        return ANYTHING
    if operator == "&&":
        falsy = tuple(atom for atom in left if isinstance(atom, Const) and atom.falsy)
        unsure = any(isinstance(atom, Unknown | Ref | Method) for atom in left)
        # Whatever an unknown left side gives here is falsy, and so no option or hook.
        return state.union((right, falsy, (Const(HOLE, "nullish"),) if unsure else ()), at)
    kept = present(left) if operator == "||" else tuple(a for a in left if not is_absent(a))
    may_be_empty = any(
        isinstance(atom, Unknown | Ref | Method) or (isinstance(atom, Const) and atom.falsy)
        for atom in (kept if operator == "||" else (a for a in kept if not _is_set(a)))
    )
    return state.union((kept, right), at) if may_be_empty or len(kept) < len(left) else left


def _is_set(atom: Atom) -> bool:
    return isinstance(atom, Const) and atom.kind != "nullish" and atom.exact


def _ternary(state: State, node: Node, scope: Scope) -> Value:
    verdict = folding.truth(state.evaluate(node.parts.get("condition"), scope))
    sides = (node.parts.get("consequence"), node.parts.get("alternative"))
    yes, no = state.flow.branches(sides, lambda side: state.evaluate(side, scope))
    ranked = {
        None: (yes, no),
        True: (yes, folding.as_unreachable(no)),
        False: (no, folding.as_unreachable(yes)),
    }
    return state.union(ranked[verdict], node)


def _unary(state: State, node: Node, scope: Scope) -> Value:
    operator, operand = token(node, "operator"), node.parts.get("argument")
    if operator == "delete":
        variables.bind(state, operand, UNDEFINED, scope)
        return ANYTHING
    verdict = folding.truth(state.evaluate(operand, scope))
    if operator == "!" and verdict is not None:
        return folding.as_value(not verdict)
    return UNDEFINED if operator == "void" else ANYTHING


def _update(state: State, node: Node, scope: Scope) -> Value:
    variables.bind(state, node.parts.get("argument"), ANYTHING, scope)
    return ANYTHING


def _assignment(state: State, node: Node, scope: Scope) -> Value:
    target = node.parts.get("left")
    if has_child(node, "using"):
        variables.declare(scope, [written(target)])
    value = state.evaluate(node.parts.get("right"), scope)
    variables.bind(state, target, value, scope)
    return value


def _augmented_assignment(state: State, node: Node, scope: Scope) -> Value:
    target, operator = node.parts.get("left"), token(node, "operator")[:-1]
    value = state.evaluate(node.parts.get("right"), scope)
    if operator in _LOGICAL:
        # Updates are weak, so a plain write is enough. A read before it would force widening.
        variables.bind(state, target, value, scope)
        return state.evaluate(target, scope)
    value = _operate(state, operator, state.evaluate(target, scope), value, node)
    variables.bind(state, target, value, scope)
    return value


def _yield(state: State, node: Node, scope: Scope) -> Value:
    value = _first(state, node, scope)
    if has_child(node, "*"):
        scope.frame.yielded += heap.iterate(state, value, node)[0]
    else:
        scope.frame.yielded.append(value)
    return ANYTHING


def _super(state: State, node: Node, scope: Scope) -> Value:
    parents = scope.frame.parent_class
    return state.member(parents, "prototype", node) + parents or ANYTHING


def _meta(state: State, node: Node, scope: Scope) -> Value:
    return (Ref("", ("import.meta",)),) if written(node).startswith("import") else ANYTHING


EVALUATORS: dict[str, Evaluator] = {
    **dict.fromkeys(("identifier", "shorthand_property_identifier"), variables.look_up),
    **dict.fromkeys(ACCESSES, _member),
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
        lambda state, node, scope: (new_function(state, node, scope),),
    ),
    "await_expression": _await,
    "class": literals.new_class,
    "binary_expression": _binary,
    "ternary_expression": _ternary,
    "unary_expression": _unary,
    "update_expression": _update,
    "assignment_expression": _assignment,
    "augmented_assignment_expression": _augmented_assignment,
    "yield_expression": _yield,
    "this": lambda state, node, scope: scope.frame.this or ANYTHING,
    "super": _super,
    "meta_property": _meta,
}
