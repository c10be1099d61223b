"""Lists built by `push`: where the code shows when each one runs, the order is still known."""

import re

from tree_sitter import Node

from marketplace.core.workflows.analysis import heap
from marketplace.core.workflows.analysis.conditions import ALWAYS, When, both, only_if
from marketplace.core.workflows.analysis.machine import Machine
from marketplace.core.workflows.analysis.syntax import Site, part, written
from marketplace.core.workflows.analysis.values import ITEMS, Arguments, Array, Value

_REACH = 4096  # bytes from a list's declaration
_MAX_ITEMS = 32
_JUMP = re.compile(r"\b(return|break|continue|throw|await|yield)\b")
_PROSE = re.compile(r""""(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'|^[ \t]*+//.*""", re.M)
_PLAIN = ("expression_statement", "statement_block", "else_clause")
# A branch that code stands in: which choice it is, and whether its first side.
Turn = tuple[object, bool]


def append(m: Machine, array: Array, name: str, arguments: Arguments, at: Site) -> None:
    """For `push` and `unshift`."""
    forms = [list(array.items)] if array.ordered else array.forms
    is_exact = forms and not arguments.rest and ITEMS not in array.seen
    turns = _turns(m, array, at) if is_exact and len(array.items) < _MAX_ITEMS else None
    cases = array.cases if len(array.cases) == len(forms) else [ALWAYS] * len(forms)
    heap.add_items(m, array, (*arguments.given, arguments.rest), at)
    if turns is None:
        return
    added = list(arguments.given)
    grown: list[tuple[list[Value], When]] = []
    for form, when in zip(forms, cases, strict=True):
        m.burn(len(form) // 4 + len(turns))
        skipped = []
        for choice, side in turns:
            skipped.append((form, both(when, only_if(choice, not side))))
            when = both(when, only_if(choice, side))
        longer = form + added if name == "push" else added + form
        grown += [one for one in ((longer, when), *skipped) if one[1]]
    if len(grown) == 1:
        array.items, array.ordered = grown[0][0], True
    elif len(grown) <= heap.MAX_FORMS:
        array.forms, array.cases = [form for form, _ in grown], [when for _, when in grown]


def _turns(m: Machine, array: Array, at: Site) -> list[Turn] | None:
    """The branches between a list's declaration and a call. None if it may run more than once."""
    made = array.site.node
    if at.script is not array.site.script or not 0 < at.node.end_byte - made.end_byte < _REACH:
        return None
    declarator = made.parent
    if not declarator or declarator.type != "variable_declarator" or not declarator.parent:
        return None
    declaration, name = declarator.parent, written(part(declarator, "name"))
    holder = declaration.parent
    block = holder.parent if holder and holder.type == "export_statement" else holder
    if written(part(part(at.node, "function"), "object")) != name:
        return None
    turns: list[Turn] = []
    node = at.node
    while (parent := node.parent) and parent != block:
        if parent.type == "if_statement" and node != part(parent, "condition"):
            turns.insert(0, (parent.id, node == part(parent, "consequence")))
        elif parent.id in m.unrolled:
            turns = [((choice, m.unrolled[parent.id]), side) for choice, side in turns]
        elif _is_guard(parent, node):
            turns.insert(0, (parent.id, True))
        elif parent.type not in _PLAIN:
            return None
        node = parent
    if not parent or node.end_byte - made.end_byte > _REACH:
        return None
    m.burn((node.end_byte - made.end_byte) // 256)
    between = at.script.source[made.end_byte : node.end_byte].decode(errors="replace")
    if written(part(declaration, "kind")) != "const" or _may_be_seen_unfinished(name, between):
        turns.append((object(), True))
    return turns


def _is_guard(parent: Node, node: Node) -> bool:
    """`wanted && list.push(…)`"""
    return parent.type == "binary_expression" and node == part(parent, "right")


def _may_be_seen_unfinished(name: str, code: str) -> bool:
    code = _PROSE.sub("", code)
    uses = re.findall(
        rf"(?<![\w$]){re.escape(name)}(?![\w$])(\s*\.(?:push|unshift|length)\b)?", code
    )
    return not all(uses) or _JUMP.search(code) is not None
