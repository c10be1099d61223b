"""The methods of arrays, sets and maps."""

from marketplace.core.workflows.analysis import appending, folding, heap, loops
from marketplace.core.workflows.analysis.machine import Machine, new_array
from marketplace.core.workflows.analysis.syntax import Site
from marketplace.core.workflows.analysis.values import (
    ANYTHING,
    HOLE,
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

MAPPING = ("map", "flatMap", "forEach")
_SEARCHING = ("filter", "find", "findLast", "findIndex", "findLastIndex", "some", "every")
_ADDING = {"add": 0, "fill": 0, "set": 1, "splice": 2}  # the first item
_REMOVING = ("pop", "shift", "splice", "delete", "clear")
_REORDERING = ("sort", "reverse", "copyWithin")
_PICKING = ("at", "get", "pop", "shift")
_COPYING = ("slice", "toSorted", "toReversed", "values", "splice")
_ASKING = ("includes", "indexOf", "lastIndexOf", "has", "keys", "toString")


def on_array(m: Machine, array: Array, name: str, arguments: Arguments, at: Site) -> Value:
    if name in (*MAPPING, *_SEARCHING):
        return _each(m, array, name, arguments, at)
    if name in _ASKING:
        return ANYTHING
    if name in ("push", "unshift"):
        appending.append(m, array, name, arguments, at)
        return ANYTHING
    if name in _ADDING:
        m.lose(arguments.at(0) if name == "set" else (), at)
        heap.add_items(m, array, (*arguments.given[_ADDING[name] :], arguments.rest), at)
        if name != "splice":
            return (array,)
    if name in (*_REMOVING, *_REORDERING):
        heap.reorder(m, array)
    items, ordered = heap.items(m, array)
    if name in ("sort", "toSorted") and items:
        m.call(arguments.at(0), Arguments((), m.union(items, at)), at)
    if name == "get":
        verdicts = [folding.as_value(folding.equality(key, arguments.at(0))) for key in array.keys]
        items[: len(verdicts)] = map(m.selected, items, verdicts)
    if name in _PICKING:
        return m.union((*items, UNDEFINED), at)
    if name in _COPYING:
        return (new_array(at, items, ordered=ordered and name == "slice" and not arguments.given),)
    if name in (*_REMOVING, *_REORDERING):
        return (array,) if name in _REORDERING else ANYTHING
    if name == "join":
        joined = [_join(m, form, arguments) for form in heap.forms(m, (array,))]
        return m.union(joined, at) or text(HOLE)
    if name == "entries":
        pairs = [(new_array(at, (ANYTHING, item)),) for item in items]
        return (new_array(at, pairs, ordered=ordered),)
    if name == "concat":
        return (
            _flattened(m, [(array,), *arguments.given], not arguments.rest, at, arguments.rest),
        )
    if name == "flat" and not arguments.given:
        return (_flattened(m, items, ordered, at),)
    m.lose((array,), at)
    return m.call(ANYTHING, arguments, at)


def _each(m: Machine, array: Array, name: str, arguments: Arguments, at: Site) -> Value:
    items, ordered = heap.items(m, array)
    callback, steps = arguments.at(0), len(m.flow.steps)
    if name == "filter" and callback == (Ref("", ("Boolean",)),):
        sure = all(folding.truth(item) is not None and len(item) == 1 for item in items)
        kept = new_array(at, filter(None, map(present, items)), ordered=ordered and sure)
        options = [heap.combined(m, [*map(_if_truthy, form)]) for form in heap.forms(m, (array,))]
        kept.forms = [form for one in options for form in one] if all(options) else []
        return (kept,)

    def visit(item: Value) -> Value:
        return m.call(callback, Arguments((item, ANYTHING, (array,))), at, arguments.at(1))

    with loops.rounds(m, items or [ANYTHING], at) as values:
        results = m.flow.branches(values, visit)
    if name in MAPPING:
        m.flow.fan_out(steps)  # no callback waits for the one before it
        ordered = ordered and len(results) == len(items)
        if name == "flatMap":
            return (_flattened(m, results, ordered, at),)
        return (new_array(at, results if items else [], ordered=ordered or not items),)
    if len(results) == len(items):
        items = list(filter(None, map(m.selected, items, results)))
    if name == "filter":
        return (new_array(at, items, ordered=False),)
    return m.union((*items, UNDEFINED), at) if name in ("find", "findLast") else ANYTHING


def _if_truthy(item: Value) -> list[list[Value]]:
    """The item, or nothing, or either."""
    kept = present(item)
    return ([[kept]] if kept else []) + ([[]] if kept != item else [])


def _flattened(m: Machine, values: list[Value], ordered: bool, at: Site, rest: Value = ()) -> Array:
    items: list[Value] = []
    for value in filter(None, (*values, rest)):
        ordered &= len(value) == 1
        for atom in value:
            own, in_order = heap.items(m, atom) if isinstance(atom, Array) else ([(atom,)], True)
            items += own
            ordered &= in_order and atom not in ANYTHING
    m.burn(len(items))
    return new_array(at, items, ordered=ordered)


def _join(m: Machine, items: list[Value], arguments: Arguments) -> Value:
    separator = text(",") if arguments.at(0) == UNDEFINED else arguments.at(0)
    blanked = [tuple(Const("") if is_absent(atom) else atom for atom in item) for item in items]
    return folding.concatenate(m, [piece for item in blanked for piece in (separator, item)][1:])
