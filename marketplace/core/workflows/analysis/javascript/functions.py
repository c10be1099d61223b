"""Calls of the package's own functions. They are context-sensitive, and results are memoised."""

from marketplace.core.workflows.analysis.domain.state import MAX_DEPTH, State, new_array, new_scope
from marketplace.core.workflows.analysis.domain.values import (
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
from marketplace.core.workflows.analysis.javascript import variables
from marketplace.core.workflows.analysis.parsing.syntax import (
    Node,
    bound_names,
    children,
    has_child,
    spelling,
)

_RECURSION = 3
# A recursion that branches takes exponential time. Once a call on unknown arguments has covered
# all the others, they are followed for their details only until this much finds nothing new.
_MAX_WASTED_FUEL = 4_000
_CALL_DEPTH = 3
_BODY_DEPTH = 30  # what a call leaves for the nesting inside its function
_FIELD_MODIFIERS = ("accessibility_modifier", "readonly")


def new_function(state: State, node: Node, scope: Scope) -> Function:
    function = Function(node, id(node), scope=scope)
    state.functions.append(function)
    return function


def invoke(state: State, function: Function, arguments: Arguments, at: Node, this: Value) -> Value:
    was_called, function.called = function.called, True
    # Functions that run agents stay context-sensitive longest, to keep the agents distinct.
    is_low_on_fuel = was_called and state.fuel < state.reserve // (2 if function.runs_agents else 1)
    if is_low_on_fuel:
        state.escape(arguments.atoms + this, at)
        arguments, this = ANY_ARGUMENTS, ()
    own = [call for call in state.stack if call[0] is function] if was_called else []
    if own:
        arguments = _widened(arguments, own[-1][1])
    if own and all(arguments != call[1] for call in own):
        if function.is_unbounded and function.wasted_fuel > _MAX_WASTED_FUEL:
            state.escape(arguments.atoms, at)
            return _repeat(state, own[-1][2], at, this)
        if len(own) >= _RECURSION:
            state.escape(arguments.atoms + this, at)
            arguments, function.is_unbounded = ANY_ARGUMENTS, True
    for _, earlier, frame in own:
        if earlier == arguments:
            return _repeat(state, frame, at, this)
    key = (function, arguments, this)
    if key in state.results:
        return state.results[key]
    if state.depth > MAX_DEPTH - _BODY_DEPTH:
        # A long chain of calls goes on later, from an empty stack and on unknown arguments.
        state.escape(arguments.atoms + this, at)
        state.escaped_functions.append(function)
        return ANYTHING
    steps = len(state.flow.steps)
    result = (_recurse if own else _run)(state, function, arguments, this)
    is_reusable = state.memoises_objects or not any(isinstance(atom, Object) for atom in result)
    if is_low_on_fuel or (is_reusable and len(state.flow.steps) == steps):
        state.results[key] = result
    return result


def _repeat(state: State, running: Frame, at: Node, this: Value) -> Value:
    """A recursive call that is not followed, since it only repeats one that is running."""
    running.recursive = True
    state.flow.return_to(running.first_step)
    state.escape(() if this == running.this else this, at)
    return ANYTHING


def _recurse(state: State, function: Function, arguments: Arguments, this: Value) -> Value:
    fuel, known = state.fuel, state.facts.count
    result = _run(state, function, arguments, this)
    found_nothing = state.facts.count == known
    function.wasted_fuel = function.wasted_fuel + fuel - state.fuel if found_nothing else 0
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


def _run(state: State, function: Function, arguments: Arguments, this: Value) -> Value:
    node = function.site
    outer = function.scope.frame
    is_arrow = node.type == "arrow_function"
    frame = Frame(outer.this if is_arrow else this or function.owner, outer.parent_class)
    frame.first_step = len(state.flow.steps)
    scope = new_scope(node, function.scope, frame)
    state.descend(_CALL_DEPTH)
    state.spend(node.descendant_count // 16)  # reading past comments and types is work too
    state.stack.append((function, arguments, frame))
    if not is_arrow and node.script.uses_arguments:
        everything = filter(None, (*arguments.given, arguments.rest))
        scope.names.props["arguments"] = (new_array(node, everything, ordered=not arguments.rest),)
    if node.type in ("function_expression", "generator_function") and node.parts.get("name"):
        scope = new_scope(node, scope)
        assert scope.outer
        scope.outer.names.props[spelling(node.parts.get("name"))] = (function,)
    _bind_parameters(state, node, arguments, scope)
    body = node.parts.get("body")
    variables.hoist_vars(state, body, scope)
    outside = state.flow.set_aside()
    value = state.evaluate(body, scope)
    state.flow.wait_for(frame.running)
    state.flow.rejoin(outside)
    state.stack.pop()
    state.depth -= _CALL_DEPTH
    if body and body.type == "statement_block":
        ends = body.named_children and body.named_children[-1].type == "return_statement"
        value = state.union((*frame.returned, () if ends else UNDEFINED), node)
    if has_child(node, "*"):
        state.escape(value, node)
        value = (new_array(node, frame.yielded, ordered=False),)
    if frame.recursive:
        state.escape(value, node)
    return value


def _bind_parameters(state: State, node: Node, arguments: Arguments, scope: Scope) -> None:
    only = node.parts.get("parameter")
    parameters = [only] if only else children(node.parts.get("parameters"))
    patterns = []
    for one in parameters:
        if (pattern := one.parts.get("pattern") or one).type != "this":
            patterns.append((one, pattern))
            variables.declare(scope, bound_names(pattern))
    for index, (parameter, pattern) in enumerate(patterns):
        if pattern.type == "rest_pattern":
            rest = filter(None, (*arguments.given[index:], arguments.rest))
            value: Value = (new_array(parameter, rest, ordered=not arguments.rest),)
        else:
            value = variables.or_default(
                state, arguments.at(index), parameter.parts.get("value"), scope
            )
        variables.bind(state, pattern, value, scope)
        has_prefix = parameter.start_byte < pattern.start_byte
        if has_prefix and any(child.type in _FIELD_MODIFIERS for child in parameter.children):
            state.assign(scope.frame.this, spelling(pattern), value, parameter)
