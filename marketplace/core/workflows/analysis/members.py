"""`value.key`, read and assigned, for every sort of value."""

import re

from tree_sitter import Node

from marketplace.core.workflows.analysis import heap, library, sandcastle
from marketplace.core.workflows.analysis.machine import Machine
from marketplace.core.workflows.analysis.program import SANDCASTLE
from marketplace.core.workflows.analysis.syntax import Site, children, spelling
from marketplace.core.workflows.analysis.values import (
    ANY_KEY,
    ANYTHING,
    FUNCTION,
    PROTOTYPE,
    UNDEFINED,
    Agent,
    Array,
    Atom,
    Const,
    Function,
    Getter,
    Handle,
    Method,
    Object,
    Ref,
    Scope,
    Unknown,
    Value,
    is_nullish,
)

_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")


def key_names(m: Machine, node: Node | None, scope: Scope) -> list[str]:
    """Each name that the key in an object, pattern or class may be."""
    if node and node.type == "computed_property_name":
        return as_keys(m.evaluate(children(node)[0] if children(node) else None, scope))
    return as_keys((Const(spelling(node)),))


def as_keys(value: Value) -> list[str]:
    return list(dict.fromkeys(map(_as_key, value)))


def _as_key(atom: Atom) -> str:
    if isinstance(atom, Ref) and atom.name.startswith("Symbol."):
        return f"@@{atom.name}"
    return atom.text if isinstance(atom, Const) and atom.exact else ANY_KEY


def member(m: Machine, atom: Atom, key: str, at: Site) -> Value:
    if is_nullish(atom):
        return (atom,)
    if isinstance(atom, Ref):
        return library.member(m, atom, key, at)
    # Two ways from any value to code in a string, and to what every object inherits.
    if key == "constructor" and not (isinstance(atom, Object) and key in atom.props):
        return (FUNCTION,)
    if key == "__proto__":
        m.lose((atom,), at)
        return (PROTOTYPE,)
    if isinstance(atom, Array) and key not in atom.props:
        return _array_member(m, atom, key, at)
    if isinstance(atom, Function) and key == ANY_KEY:
        return (*heap.read(m, atom, key, at), FUNCTION)
    if isinstance(atom, Object):
        return heap.read(m, atom, key, at)
    if isinstance(atom, Agent) and key == "buildPrintCommand":
        m.asked.append(atom)
    if isinstance(atom, Agent) and key == "sessionStorage":
        return (Ref(SANDCASTLE, (key,)),)
    if isinstance(atom, Handle):
        return sandcastle.member(m, atom, key, at)
    if isinstance(atom, Const) and atom.text.startswith("file://") and key in ("href", "pathname"):
        return (atom if key == "href" else Const(atom.text.removeprefix("file://")),)
    if isinstance(atom, Const) and key not in ("length", ANY_KEY) and not _INDEX.fullmatch(key):
        return (Method(atom, key),)
    return (FUNCTION,) if isinstance(atom, Method) and key == ANY_KEY else ANYTHING


def _array_member(m: Machine, array: Array, key: str, at: Site) -> Value:
    if key in ("length", "size"):
        return ANYTHING
    if key != ANY_KEY and not _INDEX.fullmatch(key):
        return (Method(array, key),)
    items, ordered = heap.items(m, array)
    if ordered and key != ANY_KEY and int(key) < len(items):
        return items[int(key)]
    # An unknown key may name a method, such as `push`.
    method = (Method(array, key),) if key == ANY_KEY and not items else ()
    return m.union((*items, method), at) or ANYTHING


def assign(m: Machine, target: Value, key: str, value: Value, at: Site) -> None:
    for atom in target:
        if key == "__proto__" or (key == "then" and isinstance(atom, Object)):
            m.lose((atom, *value), at)
        elif isinstance(atom, Array) and (key in ("length", ANY_KEY) or _INDEX.fullmatch(key)):
            heap.add_items(m, atom, [] if key == "length" else [value], at)
        elif isinstance(atom, Object):
            if isinstance(atom, Array) or _has_accessor(atom, key):
                m.lose((atom, *value), at)
            # The assignment may not happen, and then the key is still absent.
            absent = UNDEFINED if key not in atom.props else ()
            inherited = heap.read_inherited(m, atom, key, at) if absent else ()
            heap.write(m, atom, key, value + absent + inherited, at)
        elif isinstance(atom, Ref):
            library.assign(m, atom, key, value, at)
        else:
            m.lose(value, at)
            if key in ("hooks", *sandcastle.HOOK_SLOTS):
                m.gap("hooks that are set on something unknown", at, hides_hooks=True)
            elif not isinstance(atom, Unknown | Const):
                m.gap("a change to something that Sandcastle made", at)


def _has_accessor(target: Object, key: str) -> bool:
    holders = (target, *(atom for atom in target.inherits if isinstance(atom, Object)))
    return any(isinstance(atom, Getter) for one in holders for atom in one.props.get(key, ()))
