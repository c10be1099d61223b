"""Reading and changing objects, arrays and variables. A write adds to what a slot may hold."""

from collections.abc import Iterable
from itertools import chain, islice, product

from marketplace.core.workflows.analysis.machine import Machine
from marketplace.core.workflows.analysis.syntax import Site
from marketplace.core.workflows.analysis.values import (
    ANY_KEY,
    ANYTHING,
    COPIED,
    HOLE,
    ITEMS,
    ORDER,
    UNDEFINED,
    Agent,
    Arguments,
    Array,
    Const,
    Getter,
    Handle,
    Link,
    Object,
    Ref,
    Value,
    is_nullish,
)

MAX_FORMS = 16


def is_open(m: Machine, target: Object, key: str = ANY_KEY) -> bool:
    """Whether a slot may hold something that the analysis has not seen put there."""
    origin = target.origin
    return target.lost or (origin, key) in m.unsteady or (origin, ANY_KEY) in m.unsteady


def read(m: Machine, target: Object, key: str, at: Site, this: Value = ()) -> Value:
    target.seen.add(key)
    if key == ANY_KEY:
        m.burn(len(target.props))
        stored = [value for name, value in target.props.items() if name != COPIED]
        stored += [ANYTHING for name in target.props if (target.origin, name) in m.unsteady][:1]
    else:
        stored = [target.props.get(key, target.props.get(ANY_KEY, ()))]
    if target.inherits and (key == ANY_KEY or key not in target.props):
        stored += _inherited(m, target, key, at, this or (target,))
    elif key not in target.props:
        stored.append(UNDEFINED)
    if key != COPIED and key not in target.props and COPIED in target.props:
        stored.append(m.member(target.props[COPIED], key, at))
    if is_open(m, target, key):
        stored.append(ANYTHING)
    value = m.union(stored, at)
    if any(isinstance(atom, Link | Getter) for atom in value):
        value = _resolved(m, value, at, this or (target,))
    return value or ANYTHING


def read_inherited(m: Machine, target: Object, key: str, at: Site) -> Value:
    return m.union(_inherited(m, target, key, at, (target,)), at)


def _inherited(m: Machine, target: Object, key: str, at: Site, this: Value) -> list[Value]:
    m.descend()
    found = [
        read(m, parent, key, at, this)
        if isinstance(parent, Object)
        else m.member((parent,), key, at)
        for parent in target.inherits
    ]
    m.depth -= 1
    return found


def _resolved(m: Machine, value: Value, at: Site, this: Value) -> Value:
    m.descend(2)
    found: list[Value] = []
    for atom in value:
        if isinstance(atom, Link):
            found.append(m.member(atom.source, atom.key, at))
        elif isinstance(atom, Getter):
            found.append(m.call((atom.function,), Arguments(), at, this))
        else:
            found.append((atom,))
    m.depth -= 2
    return m.union(found, at)


def write(m: Machine, target: Object, key: str, value: Value, at: Site) -> None:
    seen = target.seen
    was_read = key in seen or ANY_KEY in seen or (key == ANY_KEY and bool(seen))
    if was_read:
        # Whoever listed the keys earlier has missed this one.
        m.changed_late.add((target.origin, key if key in target.props else _new_key(seen, key)))
    if was_read or target.lost:
        m.lose(value, at)
    props = target.props
    names = [name for name in props if name != COPIED] if key == ANY_KEY else []
    m.burn(len(names))
    for name in dict.fromkeys((*names, key)):
        earlier = props.get(name, () if name == COPIED else props.get(ANY_KEY, ()))
        props[name] = m.union((earlier, value), at)


def _new_key(seen: set[str], key: str) -> str:
    return ANY_KEY if ANY_KEY in seen else key


def items(m: Machine, array: Array) -> tuple[list[Value], bool]:
    """What an array holds, and whether that is exactly its items, in order."""
    array.seen.add(ITEMS)
    m.burn(len(array.items) // 4)
    if is_open(m, array, ITEMS):
        return [*array.items, ANYTHING], False
    return list(array.items), array.ordered and (array.origin, ORDER) not in m.unsteady


def forms(m: Machine, value: Value) -> list[list[Value]]:
    """Each exact list that a value may be. With none, that is not known."""
    found: list[list[Value]] = []
    for array in value:
        if not isinstance(array, Array):
            return []
        own, ordered = items(m, array)
        is_steady = not is_open(m, array, ITEMS) and (array.origin, ORDER) not in m.unsteady
        if not ordered and not (array.forms and is_steady):
            return []
        found += [own] if ordered else array.forms
    return found


def combined(m: Machine, parts: list[list[list[Value]]]) -> list[list[Value]]:
    """The forms of a list, given those of each of its parts."""
    found = [list(chain(*one)) for one in islice(product(*parts), MAX_FORMS + 1)]
    m.burn(sum(map(len, found)) // 4)
    return found if len(found) <= MAX_FORMS else []


def reorder(m: Machine, array: Array) -> None:
    """Items were moved or removed."""
    if ITEMS in array.seen and (array.ordered or array.forms):
        m.changed_late.add((array.origin, ORDER))
    array.ordered, array.forms, array.cases = False, [], []


def add_items(m: Machine, array: Array, added: Iterable[Value], at: Site) -> None:
    added = [value for value in added if value]
    if ITEMS in array.seen:
        m.changed_late.add((array.origin, ITEMS))
    if ITEMS in array.seen or array.lost:
        m.lose((atom for value in added for atom in value), at)
    m.burn(len(added))
    array.items += added
    array.ordered, array.forms, array.cases = False, [], []


def iterate(m: Machine, value: Value, at: Site) -> tuple[list[Value], bool]:
    """What a `for…of` or a spread draws from a value, as `items` gives it."""
    sources = [atom for atom in value if not is_nullish(atom)]
    found: list[Value] = []
    ordered = len(sources) == 1
    for source in sources:
        if isinstance(source, Array) and not source.is_map:
            own, in_order = items(m, source)
        else:
            m.lose((source,), at)
            own, in_order = [ANYTHING], False
        found += own
        ordered &= in_order
    return found, ordered


def keys(m: Machine, target: Object) -> tuple[list[str], bool]:
    """An object's own keys, and whether it has no others."""
    target.seen.add(ANY_KEY)
    m.burn(len(target.props))
    complete = not (is_open(m, target) or ANY_KEY in target.props or isinstance(target, Array))
    return [key for key in target.props if HOLE not in key], complete


def copied(m: Machine, source: Value, at: Site) -> tuple[dict[str, Value], set[str]]:
    """The properties that spreading a value copies, and the keys that it is sure to."""
    found: dict[str, list[Value]] = {}
    certain: set[str] | None = None
    for atom in source:
        own: dict[str, Value] = {}
        if isinstance(atom, Object):
            names, complete = keys(m, atom)
            own = {name: read(m, atom, name, at) for name in names}
            if COPIED in atom.props:
                own[COPIED] = atom.props[COPIED]
            if isinstance(atom, Array) or (atom.inherits and atom.origin < 0):
                m.lose((atom,), at)  # an array, or a module with `export *`
            if not complete or atom.lost:
                own[ANY_KEY] = atom.props.get(ANY_KEY, ()) + ANYTHING * is_open(m, atom)
        elif isinstance(atom, Agent | Handle | Ref):
            own = {COPIED: (atom,)}
        elif not isinstance(atom, Const):
            own = {ANY_KEY: ANYTHING}
        certain = set(own) if certain is None else certain & set(own)
        for key, value in own.items():
            found.setdefault(key, []).append(value)
    sure = (certain or set()) - {ANY_KEY, COPIED}
    return {key: m.union(values, at) for key, values in found.items()}, sure
