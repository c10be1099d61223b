"""Narrowing: code after a guard such as `if (!name) throw …` never sees the rejected values."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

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


def exit_of(statements: Sequence[Node]) -> str:
    """The statement by which a branch leaves, if it ends in one."""
    last = _last(statements)
    return last.type if last and last.type in _EXITS else ""


def _last(statements: Sequence[Node]) -> Node | None:
    while statements and statements[-1].type in ("statement_block", "else_clause"):
        statements = children(statements[-1])
    return statements[-1] if statements else None


def narrow_after(state: State, statement: Node, scope: Scope, rest_of_block: ExitStack) -> None:
    if statement.type == "if_statement" and _leaves(part(statement, "consequence"), scope):
        narrow(state, part(statement, "condition"), False, scope, rest_of_block)


def narrow(state: State, test: Node | None, outcome: bool, scope: Scope, stack: ExitStack) -> None:
    """Until the stack closes, each `const` in a test only has values that allow its outcome."""
    if test is None or test.descendant_count > _MAX_NODES:
        return
    for name in dict.fromkeys(_names(test)):
        holder = variables.holder_of(name, scope)
        value = holder.props[name] if holder and (holder.site_id, name) in state.constants else ()
        if holder is None or len(value) < 2:
            continue
        kept = tuple(a for a in value if _verdict(state, test, name, a, scope) in (outcome, None))
        # With none left, the code is dead. It is still read, like all dead code.
        if kept and len(kept) < len(value):
            stack.enter_context(_narrowed(state, holder, name, kept))


def _leaves(branch: Node | None, scope: Scope) -> bool:
    if branch is None or exit_of([branch]):
        return branch is not None
    calls = children(_last([branch]))[:1]
    is_exit = any(written(part(call, "function")) == "process.exit" for call in calls)
    return is_exit and not variables.holder_of("process", scope)


def _names(test: Node) -> Iterator[str]:
    pending = [test]
    while pending:
        if (node := pending.pop()).type == "identifier":
            yield node.name
        else:
            pending += reversed(node.named_children)


@contextmanager
def _narrowed(state: State, holder: Object, name: str, kept: Value) -> Iterator[None]:
    """Narrows a variable, then drops results memoised meanwhile: callers may skip the guard."""
    value = holder.props[name]
    sizes = [(memo, len(memo)) for memo in (state.results, state.custom_agents)]
    holder.props[name] = kept
    try:
        yield
    finally:
        holder.props[name] = value
        for memo, size in sizes:
            while len(memo) > size:
                memo.popitem()  # the newest


def _verdict(state: State, test: Node, name: str, atom: Atom, scope: Scope) -> bool | None:
    """Whether the test holds when `name` is this atom, or None if in doubt. Nothing is called."""
    if not isinstance(atom, Const | Object):
        return None
    state.spend(test.descendant_count // 4)

    def value(node: Node | None) -> Value:
        if node and node.type == "identifier" and written(node) == name:
            return (atom,)
        if node and node.type == "member_expression":
            return _property(state, value(part(node, "object")), node, scope)
        if node and node.type == "call_expression" and written(node) == f"{name}.trim()":
            return (atom,) if atom == Const("") else ()
        if node and node.type == "identifier":
            holder = variables.holder_of(written(node), scope)
            is_constant = holder and (holder.site_id, written(node)) in state.constants
            return holder.props[written(node)] if holder and is_constant else ()
        return state.evaluate(node, scope) if node and node.type in _LITERALS else ()

    def holds(node: Node | None) -> bool | None:
        if node is None:
            return None
        left, right = part(node, "left"), part(node, "right")
        match node.type, token(node, "operator"):
            case "parenthesized_expression", _:
                return holds(next(reversed(children(node)), None))
            case "unary_expression", "!":
                return _negated(holds(part(node, "argument")))
            case "binary_expression", ("||" | "&&") as sign:
                sides, decisive = {holds(left), holds(right)}, sign == "||"
                return decisive if decisive in sides else None if None in sides else not decisive
            case "binary_expression", sign if sign in EQUALITY:
                same = _equal(value(left), value(right), strictly=len(sign) == 3)
                return same if EQUALITY[sign] else _negated(same)
            case "call_expression", _ if len(given := children(part(node, "arguments"))) == 1:
                callee = part(node, "function")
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
    key = written(part(access, "property"))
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
