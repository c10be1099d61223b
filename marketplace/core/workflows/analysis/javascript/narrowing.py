"""Narrowing: code after a guard such as `if (!name) throw …` never sees the rejected values."""

from collections.abc import Sequence
from typing import NamedTuple

from marketplace.core.workflows.analysis.domain.state import State
from marketplace.core.workflows.analysis.domain.values import (
    ANYTHING,
    UNDEFINED,
    Atom,
    Const,
    Object,
    Scope,
    Value,
    is_absent,
)
from marketplace.core.workflows.analysis.javascript import string_methods, variables
from marketplace.core.workflows.analysis.javascript.expressions import EQUALITY
from marketplace.core.workflows.analysis.parsing.syntax import (
    Node,
    children,
    part,
    token,
    written,
)

_EXITS = ("return_statement", "continue_statement", "break_statement", "throw_statement")
_LITERALS = ("string", "number", "regex", "null", "undefined", "true", "false")
_MAX_NODES = 200


class Narrowed(NamedTuple):
    """What `restore` needs to undo the narrowing of one variable."""

    holder: Object
    name: str
    value: Value
    results: int  # how many calls and agents were memoised before
    custom_agents: int


def exit_of(statements: Sequence[Node]) -> str:
    """The statement by which a branch leaves, if it ends in one."""
    last = _last(statements)
    return last.type if last and last.type in _EXITS else ""


def _last(statements: Sequence[Node]) -> Node | None:
    while statements and statements[-1].type in ("statement_block", "else_clause"):
        statements = children(statements[-1])
    return statements[-1] if statements else None


def narrow_after(state: State, statement: Node, scope: Scope, undo: list[Narrowed]) -> None:
    if statement.type == "if_statement" and _leaves(statement.parts.get("consequence"), scope):
        narrow(state, statement.parts.get("condition"), False, scope, undo)


def narrow(
    state: State, test: Node | None, outcome: bool, scope: Scope, undo: list[Narrowed]
) -> None:
    """Until `restore`, each `const` in a test only has values that allow its outcome."""
    if test is None or test.descendant_count > _MAX_NODES:
        return
    for name in _names(test):
        holder = variables.holder_of(name, scope)
        value = holder.props[name] if holder else ()
        if holder is None or len(value) < 2 or (holder.site_id, name) not in state.constants:
            continue
        kept = tuple(a for a in value if _verdict(state, test, name, a, scope) in (outcome, None))
        # With none left, the code is dead. It is still read, like all dead code.
        if kept and len(kept) < len(value):
            undo.append(Narrowed(holder, name, value, len(state.results), len(state.custom_agents)))
            holder.props[name] = kept


def restore(state: State, undo: list[Narrowed]) -> None:
    """Also drops the results that were memoised meanwhile: other callers may skip the guard."""
    while undo:
        holder, name, value, results, custom_agents = undo.pop()
        holder.props[name] = value
        while len(state.results) > results:
            state.results.popitem()  # the newest
        while len(state.custom_agents) > custom_agents:
            state.custom_agents.popitem()


def _leaves(branch: Node | None, scope: Scope) -> bool:
    if branch is None or exit_of([branch]):
        return branch is not None
    calls = children(_last([branch]))[:1]
    is_exit = any(written(call.parts.get("function")) == "process.exit" for call in calls)
    return is_exit and not variables.holder_of("process", scope)


def _names(test: Node) -> dict[str, None]:
    names: dict[str, None] = {}
    pending = [test]
    while pending:
        if (node := pending.pop()).type == "identifier":
            names[node.name] = None
        else:
            pending += node.named_children[::-1]
    return names


def _verdict(state: State, test: Node, name: str, atom: Atom, scope: Scope) -> bool | None:
    """Whether the test holds when `name` is this atom, or None if in doubt. Nothing is called."""
    if not isinstance(atom, Const | Object):
        return None
    state.spend(test.descendant_count // 4)

    def value(node: Node | None) -> Value:
        if node and node.type == "identifier" and node.name == name:
            return (atom,)
        if node and node.type == "member_expression":
            return _property(state, value(node.parts.get("object")), node, scope)
        if node and node.type == "call_expression" and written(node) == f"{name}.trim()":
            return (atom,) if atom == Const("") else ()
        if node and node.type == "identifier":
            holder = variables.holder_of(node.name, scope)
            is_constant = holder and (holder.site_id, node.name) in state.constants
            return holder.props[node.name] if holder and is_constant else ()
        return state.evaluate(node, scope) if node and node.type in _LITERALS else ()

    def holds(node: Node | None) -> bool | None:
        if node is None:
            return None
        left, right = node.parts.get("left"), node.parts.get("right")
        match node.type, token(node, "operator"):
            case "parenthesized_expression", _:
                return holds(next(reversed(children(node)), None))
            case "unary_expression", "!":
                return _negated(holds(node.parts.get("argument")))
            case "binary_expression", ("||" | "&&") as sign:
                sides, decisive = {holds(left), holds(right)}, sign == "||"
                return decisive if decisive in sides else None if None in sides else not decisive
            case "binary_expression", sign if sign in EQUALITY:
                same = _equal(value(left), value(right), strictly=len(sign) == 3)
                return same if EQUALITY[sign] else _negated(same)
            case "call_expression", _ if len(given := children(node.parts.get("arguments"))) == 1:
                callee = node.parts.get("function")
                method = written(part(callee, "property"))
                return string_methods.answer(
                    state, value(part(callee, "object")), method, value(given[0])
                )
        match value(node):
            case (Const() as only,) if only.exact:
                return not only.falsy
        return None

    return holds(test)


def _property(state: State, target: Value, access: Node, scope: Scope) -> Value:
    """A plain property of one object. Reading it lets a later change to it be noticed."""
    key = written(access.parts.get("property"))
    match target:
        case (Const() as one,) if is_absent(one):
            return UNDEFINED  # or it throws, and then nothing follows
        case (Const("", "string"),) if key == "length":
            return (Const("0", "number"),)
        case (Object() as one,) if all(isinstance(a, Const) for a in one.props.get(key, ANYTHING)):
            return state.member(target, key, access)
    return ()


def _negated(verdict: bool | None) -> bool | None:
    return None if verdict is None else not verdict


def _equal(left: Value, right: Value, *, strictly: bool) -> bool | None:
    match left, right:
        case (Const() as one,), (Const() as other,) if one.exact and other.exact:
            if one.kind == other.kind:
                return one.text == other.text or (one.kind == "nullish" and not strictly)
            return False if strictly else None
    return None
