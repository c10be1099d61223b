"""Calling the package's own functions: each call is followed with its own arguments."""

from tree_sitter import Node

from marketplace.core.workflows.analysis import members, variables
from marketplace.core.workflows.analysis.machine import Machine, new_array, new_scope
from marketplace.core.workflows.analysis.syntax import (
    Site,
    bound_names,
    children,
    has_keyword,
    part,
    spelling,
)
from marketplace.core.workflows.analysis.values import (
    ANY_ARGUMENTS,
    ANYTHING,
    UNDEFINED,
    Arguments,
    Const,
    Frame,
    Function,
    Object,
    Scope,
    Value,
)

_RECURSION = 3
_CALL_DEPTH = 3


def new_function(m: Machine, node: Node, scope: Scope) -> Function:
    function = Function(Site(scope.script, node), node.id, scope=scope)
    m.functions.append(function)
    return function


def invoke(m: Machine, function: Function, arguments: Arguments, at: Site, this: Value) -> Value:
    was_called, function.called = function.called, True
    # What tells one agent from the next is the last thing to be given up.
    is_frugal = was_called and m.fuel < m.reserve // (2 if function.runs_agents else 1)
    if is_frugal:
        m.lose(arguments.atoms + this, at)
        arguments, this = ANY_ARGUMENTS, ()
    own = [call for call in m.stack if call[0] is function]
    if own:
        arguments = _widened(arguments, own[-1][1])
        if len(own) >= _RECURSION and all(arguments != call[1] for call in own):
            m.lose(arguments.atoms + this, at)
            arguments = ANY_ARGUMENTS
    for _, earlier, frame in own:
        if earlier == arguments:
            frame.recursive = True
            m.flow.return_to(frame.first_step)
            m.lose(() if this == frame.this else this, at)
            return ANYTHING
    key = (function, arguments, this)
    if key in m.results:
        return m.results[key]
    steps = len(m.flow.steps)
    result = _run(m, function, arguments, this)
    is_reusable = m.shares_objects or not any(isinstance(atom, Object) for atom in result)
    if is_frugal or (is_reusable and len(m.flow.steps) == steps):
        m.results[key] = result
    return result


def _widened(arguments: Arguments, earlier: Arguments) -> Arguments:
    """A constant that changes from one level of a recursion to the next could be anything."""
    given = (
        value
        if value == earlier.at(index)
        else tuple(dict.fromkeys(ANYTHING[0] if isinstance(a, Const) else a for a in value))
        for index, value in enumerate(arguments.given)
    )
    return Arguments(tuple(given), arguments.rest)


def _run(m: Machine, function: Function, arguments: Arguments, this: Value) -> Value:
    node, at = function.site.node, function.site
    outer = function.scope.frame
    is_arrow = node.type == "arrow_function"
    frame = Frame(outer.this if is_arrow else this or function.owner, outer.parent_class)
    frame.first_step = len(m.flow.steps)
    scope = new_scope(node, function.scope, frame)
    m.descend(_CALL_DEPTH)
    m.burn(node.descendant_count // 16)  # reading past comments and types is work too
    m.stack.append((function, arguments, frame))
    if not is_arrow:
        everything = filter(None, (*arguments.given, arguments.rest))
        scope.names.props["arguments"] = (new_array(at, everything, ordered=not arguments.rest),)
    if node.type in ("function_expression", "generator_function") and part(node, "name"):
        scope = new_scope(node, scope)
        assert scope.outer
        scope.outer.names.props[spelling(part(node, "name"))] = (function,)
    _bind_parameters(m, node, arguments, scope)
    body = part(node, "body")
    variables.hoist_vars(m, body, scope)
    with m.flow.rejoining():
        value = m.evaluate(body, scope)
        m.flow.wait_for(frame.running)
    m.stack.pop()
    m.depth -= _CALL_DEPTH
    if body and body.type == "statement_block":
        ends = [statement.type for statement in children(body)[-1:]] == ["return_statement"]
        value = m.union((*frame.returned, () if ends else UNDEFINED), at)
    if has_keyword(node, "*"):
        m.lose(value, at)
        value = (new_array(at, frame.yielded, ordered=False),)
    if frame.recursive:
        m.lose(value, at)
    return value


def _bind_parameters(m: Machine, node: Node, arguments: Arguments, scope: Scope) -> None:
    only = part(node, "parameter")
    parameters = [only] if only else children(part(node, "parameters"))
    patterns = [(one, part(one, "pattern") or one) for one in parameters]
    patterns = [(one, pattern) for one, pattern in patterns if pattern.type != "this"]
    variables.declare(scope, (name for _, pattern in patterns for name in bound_names(pattern)))
    for index, (parameter, pattern) in enumerate(patterns):
        at = Site(scope.script, parameter)
        if pattern.type == "rest_pattern":
            rest = filter(None, (*arguments.given[index:], arguments.rest))
            value: Value = (new_array(at, rest, ordered=not arguments.rest),)
        else:
            value = variables.or_default(m, arguments.at(index), part(parameter, "value"), scope)
        variables.bind(m, pattern, value, scope)
        if any(c.type in ("accessibility_modifier", "readonly") for c in parameter.children):
            members.assign(m, scope.frame.this, spelling(pattern), value, at)
