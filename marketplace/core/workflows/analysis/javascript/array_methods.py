"""The methods of arrays, sets and maps."""

import re
from functools import lru_cache

from marketplace.core.workflows.analysis.domain import heap
from marketplace.core.workflows.analysis.domain.conditions import ALWAYS, Condition, both, only_if
from marketplace.core.workflows.analysis.domain.state import State, new_array
from marketplace.core.workflows.analysis.domain.values import (
    ANYTHING,
    HOLE,
    ITEMS,
    UNDEFINED,
    Arguments,
    Array,
    Const,
    Ref,
    Value,
    is_absent,
    present,
    text,
)
from marketplace.core.workflows.analysis.javascript import folding, statements
from marketplace.core.workflows.analysis.parsing.syntax import Node, part, written

MAPPING = ("map", "flatMap", "forEach")
_SEARCHING = ("filter", "find", "findLast", "findIndex", "findLastIndex", "some", "every")
_ADDING = {"add": 0, "fill": 0, "set": 1, "splice": 2}  # the first item
_REMOVING = ("pop", "shift", "splice", "delete", "clear")
_REORDERING = ("sort", "reverse", "copyWithin")
_PICKING = ("at", "get", "pop", "shift")
_COPYING = ("slice", "toSorted", "toReversed", "values", "splice")
_QUERIES = ("includes", "indexOf", "lastIndexOf", "has", "keys", "toString")

_REACH = 4096  # bytes from a list's declaration
_MAX_ITEMS = 32
_JUMP = re.compile(r"\b(return|break|continue|throw|await|yield)\b")
_PROSE = re.compile(r""""(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'|^[ \t]*+//.*""", re.M)
_PLAIN = ("expression_statement", "statement_block", "else_clause")
# A branch that encloses some code: its test, and whether it is the true side.
Branch = tuple[object, bool]


def on_array(state: State, array: Array, name: str, arguments: Arguments, at: Node) -> Value:
    if name in MAPPING or name in _SEARCHING:
        return _each(state, array, name, arguments, at)
    if name in _QUERIES:
        return ANYTHING
    if name in ("push", "unshift"):
        _append(state, array, name, arguments, at)
        return ANYTHING
    if name in _ADDING:
        state.escape(arguments.at(0) if name == "set" else (), at)
        heap.add_items(state, array, (*arguments.given[_ADDING[name] :], arguments.rest), at)
        if name != "splice":
            return (array,)
    if name in (*_REMOVING, *_REORDERING):
        heap.reorder(state, array)
    items, ordered = heap.items(state, array)
    if name in ("sort", "toSorted") and items:
        state.call(arguments.at(0), Arguments((), state.union(items, at)), at)
    if name == "get":
        verdicts = [folding.as_value(folding.equality(key, arguments.at(0))) for key in array.keys]
        items[: len(verdicts)] = map(state.selected, items, verdicts)
    if name in _PICKING:
        return state.union((*items, UNDEFINED), at)
    if name in _COPYING:
        return (new_array(at, items, ordered=ordered and name == "slice" and not arguments.given),)
    if name in (*_REMOVING, *_REORDERING):
        return (array,) if name in _REORDERING else ANYTHING
    if name == "join":
        joined = [_join(state, variant, arguments) for variant in heap.variants(state, (array,))]
        return state.union(joined, at) or text(HOLE)
    if name == "entries":
        pairs = [(new_array(at, (ANYTHING, item)),) for item in items]
        return (new_array(at, pairs, ordered=ordered),)
    if name == "concat":
        return (
            _flattened(state, [(array,), *arguments.given], not arguments.rest, at, arguments.rest),
        )
    if name == "flat" and not arguments.given:
        return (_flattened(state, items, ordered, at),)
    state.escape((array,), at)
    return state.call(ANYTHING, arguments, at)


def _each(state: State, array: Array, name: str, arguments: Arguments, at: Node) -> Value:
    items, ordered = heap.items(state, array)
    callback, steps = arguments.at(0), len(state.flow.steps)
    if name == "filter" and callback == (Ref("", ("Boolean",)),):
        sure = all(folding.truth(item) is not None and len(item) == 1 for item in items)
        kept = new_array(at, filter(None, map(present, items)), ordered=ordered and sure)
        options = [
            heap.combined(state, [*map(_if_truthy, variant)])
            for variant in heap.variants(state, (array,))
        ]
        kept.variants = [variant for one in options for variant in one] if all(options) else []
        return (kept,)

    def visit(item: Value) -> Value:
        return state.call(callback, Arguments((item, ANYTHING, (array,))), at, arguments.at(1))

    with statements.rounds(state, items or [ANYTHING], at) as values:
        results = state.flow.branches(values, visit)
    if name in MAPPING:
        state.flow.fan_out(steps)  # no callback waits for the one before it
        ordered = ordered and len(results) == len(items)
        if name == "flatMap":
            return (_flattened(state, results, ordered, at),)
        return (new_array(at, results if items else [], ordered=ordered or not items),)
    if len(results) == len(items):
        items = list(filter(None, map(state.selected, items, results)))
    if name == "filter":
        return (new_array(at, items, ordered=False),)
    return state.union((*items, UNDEFINED), at) if name in ("find", "findLast") else ANYTHING


def _if_truthy(item: Value) -> list[list[Value]]:
    """The variants of one item after `filter(Boolean)`: kept, dropped, or both."""
    kept = present(item)
    return ([[kept]] if kept else []) + ([[]] if kept != item else [])


def _flattened(
    state: State, values: list[Value], ordered: bool, at: Node, rest: Value = ()
) -> Array:
    items: list[Value] = []
    for value in filter(None, (*values, rest)):
        ordered &= len(value) == 1
        for atom in value:
            own, in_order = (
                heap.items(state, atom) if isinstance(atom, Array) else ([(atom,)], True)
            )
            items += own
            ordered &= in_order and atom not in ANYTHING
    state.spend(len(items))
    return new_array(at, items, ordered=ordered)


def _join(state: State, items: list[Value], arguments: Arguments) -> Value:
    separator = text(",") if arguments.at(0) == UNDEFINED else arguments.at(0)
    blanked = [tuple(Const("") if is_absent(atom) else atom for atom in item) for item in items]
    return folding.concatenate(
        state, [piece for item in blanked for piece in (separator, item)][1:]
    )


def _append(state: State, array: Array, name: str, arguments: Arguments, at: Node) -> None:
    """`push` and `unshift`. Where the enclosing branches are known, the order stays known."""
    variants = [list(array.items)] if array.ordered else array.variants
    is_exact = variants and not arguments.rest and ITEMS not in array.keys_read
    branches = (
        _branches_to(state, array, at) if is_exact and len(array.items) < _MAX_ITEMS else None
    )
    cases = array.cases if len(array.cases) == len(variants) else [ALWAYS] * len(variants)
    heap.add_items(state, array, (*arguments.given, arguments.rest), at)
    if branches is None:
        return
    added = list(arguments.given)
    grown: list[tuple[list[Value], Condition]] = []
    for variant, when in zip(variants, cases, strict=True):
        state.spend(len(variant) // 4 + len(branches))
        skipped = []
        for choice, side in branches:
            skipped.append((variant, both(when, only_if(choice, not side))))
            when = both(when, only_if(choice, side))
        longer = variant + added if name == "push" else added + variant
        grown += [one for one in ((longer, when), *skipped) if one[1]]
    if len(grown) == 1:
        array.items, array.ordered = grown[0][0], True
    elif len(grown) <= heap.MAX_VARIANTS:
        array.variants, array.cases = [variant for variant, _ in grown], [when for _, when in grown]


def _branches_to(state: State, array: Array, at: Node) -> list[Branch] | None:
    """The branches between a list's declaration and a call. None if it may run more than once."""
    made = array.site
    if at.script is not array.site.script or not 0 < at.end_byte - made.end_byte < _REACH:
        return None
    declarator = made.parent
    if not declarator or declarator.type != "variable_declarator" or not declarator.parent:
        return None
    declaration, name = declarator.parent, written(declarator.parts.get("name"))
    holder = declaration.parent
    block = holder.parent if holder and holder.type == "export_statement" else holder
    if written(part(at.parts.get("function"), "object")) != name:
        return None
    branches: list[Branch] = []
    node = at
    while (parent := node.parent) and parent != block:
        if parent.type == "if_statement" and node != parent.parts.get("condition"):
            branches.insert(0, (parent, node == parent.parts.get("consequence")))
        elif parent in state.unrolled:
            branches = [((choice, state.unrolled[parent]), side) for choice, side in branches]
        elif _is_guard(parent, node):
            branches.insert(0, (parent, True))
        elif parent.type not in _PLAIN:
            return None
        node = parent
    if not parent or node.end_byte - made.end_byte > _REACH:
        return None
    state.spend((node.end_byte - made.end_byte) // 256)
    between = at.script.source[made.end_byte : node.end_byte].decode(errors="replace")
    if written(declaration.parts.get("kind")) != "const" or _may_be_read_early(name, between):
        branches.append((object(), True))
    return branches


def _is_guard(parent: Node, node: Node) -> bool:
    """Whether the node is the right side of an operator, as in `wanted && list.push(…)`."""
    return parent.type == "binary_expression" and node == parent.parts.get("right")


@lru_cache(maxsize=256)
def _may_be_read_early(name: str, code: str) -> bool:
    code = _PROSE.sub("", code)
    uses = re.findall(
        rf"(?<![\w$]){re.escape(name)}(?![\w$])(\s*\.(?:push|unshift|length)\b)?", code
    )
    return not all(uses) or _JUMP.search(code) is not None
