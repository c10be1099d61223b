"""The abstract heap: objects, arrays and variables. Updates are weak: a write adds to a slot."""

from collections.abc import Iterable
from itertools import chain, islice, product

from marketplace.core.workflows.analysis.domain.state import State
from marketplace.core.workflows.analysis.domain.values import (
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
from marketplace.core.workflows.analysis.parsing.syntax import Node

MAX_VARIANTS = 16
_LARGE = 64  # items or properties
_INDIRECT = frozenset({Link, Getter})


def is_open(state: State, target: Object, key: str = ANY_KEY) -> bool:
    """Whether a slot may hold an unknown value, because it was widened or its object escaped."""
    site_id = target.site_id
    return target.escaped or (site_id, key) in state.widened or (site_id, ANY_KEY) in state.widened


def _gives_up(state: State, target: Object, size: int) -> bool:
    """Short of fuel, a large collection escapes, so that no later use has to go through it."""
    if size <= _LARGE or state.fuel >= state.reserve * 3 // 4:
        return False
    state.escape((target,), target.site)
    return True


def read(state: State, target: Object, key: str, at: Node, this: Value = ()) -> Value:
    target.keys_read.add(key)
    value = target.props.get(key, ())
    if len(value) != 1 or key == ANY_KEY or is_open(state, target, key):
        value = state.union(_stored(state, target, key, at, this), at)
    elif type(value[0]) not in _INDIRECT:
        return value  # by far the commonest case
    if not _INDIRECT.isdisjoint(map(type, value)):
        value = _resolved(state, value, at, this or (target,))
    return value or ANYTHING


def _stored(state: State, target: Object, key: str, at: Node, this: Value) -> list[Value]:
    if key == ANY_KEY and _gives_up(state, target, len(target.props)):
        stored = []
    elif key == ANY_KEY:
        state.spend(len(target.props))
        stored = [value for name, value in target.props.items() if name != COPIED]
        stored += [ANYTHING for name in target.props if (target.site_id, name) in state.widened][:1]
    else:
        stored = [target.props.get(key, target.props.get(ANY_KEY, ()))]
    if target.inherits and (key == ANY_KEY or key not in target.props):
        stored += inherited(state, target, key, at, this or (target,))
    elif key not in target.props:
        stored.append(UNDEFINED)
    if key != COPIED and key not in target.props and COPIED in target.props:
        stored.append(state.member(target.props[COPIED], key, at))
    if is_open(state, target, key):
        stored.append(ANYTHING)
    return stored


def inherited(state: State, target: Object, key: str, at: Node, this: Value) -> list[Value]:
    state.descend()
    found = [
        read(state, parent, key, at, this)
        if isinstance(parent, Object)
        else state.member((parent,), key, at)
        for parent in target.inherits
    ]
    state.depth -= 1
    return found


def _resolved(state: State, value: Value, at: Node, this: Value) -> Value:
    state.descend(2)
    found: list[Value] = []
    for atom in value:
        if isinstance(atom, Link):
            found.append(state.member(atom.source, atom.key, at))
        elif isinstance(atom, Getter):
            found.append(state.call((atom.function,), Arguments(), at, this))
        else:
            found.append((atom,))
    state.depth -= 2
    return state.union(found, at)


def write(state: State, target: Object, key: str, value: Value, at: Node) -> None:
    if key == ANY_KEY and _gives_up(state, target, len(target.props)):
        state.escape(value, at)
        return
    seen = target.keys_read
    was_read = key in seen or ANY_KEY in seen or (key == ANY_KEY and bool(seen))
    if was_read:
        is_new_key = key not in target.props and ANY_KEY in seen
        # An earlier read, or listing of the keys, missed this value.
        state.stale_reads.add((target.site_id, ANY_KEY if is_new_key else key))
    if was_read or target.escaped:
        state.escape(value, at)
    props = target.props
    names = [key]
    if key == ANY_KEY:
        state.spend(len(props) - (COPIED in props))
        names = [name for name in props | {key: ()} if name != COPIED]
    for name in names:
        earlier = props.get(name, () if name == COPIED else props.get(ANY_KEY, ()))
        props[name] = state.normalised(earlier + value, at)


def items(state: State, array: Array) -> tuple[list[Value], bool]:
    """What an array holds, and whether that is exactly its items, in order."""
    array.keys_read.add(ITEMS)
    if _gives_up(state, array, len(array.items)):
        return [ANYTHING], False
    state.spend(len(array.items) // 4)
    if is_open(state, array, ITEMS):
        return [*array.items, ANYTHING], False
    return list(array.items), array.ordered and (array.site_id, ORDER) not in state.widened


def variants(state: State, value: Value) -> list[list[Value]]:
    """Each exact list that a value may be. With none, that is not known."""
    found: list[list[Value]] = []
    for array in value:
        if not isinstance(array, Array):
            return []
        own, ordered = items(state, array)
        is_stable = not is_open(state, array, ITEMS) and (array.site_id, ORDER) not in state.widened
        if not ordered and not (array.variants and is_stable):
            return []
        found += [own] if ordered else array.variants
    return found


def combined(state: State, parts: list[list[list[Value]]]) -> list[list[Value]]:
    """The variants of a list, given those of each of its parts."""
    found = [list(chain(*one)) for one in islice(product(*parts), MAX_VARIANTS + 1)]
    state.spend(sum(map(len, found)) // 4)
    return found if len(found) <= MAX_VARIANTS else []


def reorder(state: State, array: Array) -> None:
    """Items were moved or removed."""
    if ITEMS in array.keys_read and (array.ordered or array.variants):
        state.stale_reads.add((array.site_id, ORDER))
    array.ordered, array.variants, array.cases = False, [], []


def add_items(state: State, array: Array, added: Iterable[Value], at: Node) -> None:
    added = [value for value in added if value]
    if ITEMS in array.keys_read:
        state.stale_reads.add((array.site_id, ITEMS))
    if ITEMS in array.keys_read or array.escaped:
        state.escape((atom for value in added for atom in value), at)
    state.spend(len(added))
    array.items += added
    array.ordered, array.variants, array.cases = False, [], []


def iterate(state: State, value: Value, at: Node) -> tuple[list[Value], bool]:
    """What a `for…of` or a spread draws from a value, as `items` gives it."""
    sources = [atom for atom in value if not is_nullish(atom)]
    found: list[Value] = []
    ordered = len(sources) == 1
    for source in sources:
        if isinstance(source, Array) and not source.is_map:
            own, in_order = items(state, source)
        else:
            state.escape((source,), at)
            own, in_order = [ANYTHING], False
        found += own
        ordered &= in_order
    return found, ordered


def keys(state: State, target: Object) -> tuple[list[str], bool]:
    """An object's own keys, and whether it has no others."""
    target.keys_read.add(ANY_KEY)
    state.spend(len(target.props))
    complete = not (is_open(state, target) or ANY_KEY in target.props or isinstance(target, Array))
    return [key for key in target.props if HOLE not in key], complete


def copied(state: State, source: Value, at: Node) -> tuple[dict[str, Value], set[str]]:
    """The properties that spreading a value copies, and the keys that it is sure to."""
    found: dict[str, list[Value]] = {}
    certain: set[str] | None = None
    for atom in source:
        own: dict[str, Value] = {}
        if isinstance(atom, Object):
            names, complete = keys(state, atom)
            own = {name: read(state, atom, name, at) for name in names}
            if COPIED in atom.props:
                own[COPIED] = atom.props[COPIED]
            if isinstance(atom, Array) or (atom.inherits and atom.site_id < 0):
                state.escape((atom,), at)  # an array, or a module with `export *`
            if not complete or atom.escaped:
                own[ANY_KEY] = atom.props.get(ANY_KEY, ()) + ANYTHING * is_open(state, atom)
        elif isinstance(atom, Agent | Handle | Ref):
            own = {COPIED: (atom,)}
        elif not isinstance(atom, Const):
            own = {ANY_KEY: ANYTHING}
        certain = set(own) if certain is None else certain & set(own)
        for key, value in own.items():
            found.setdefault(key, []).append(value)
    sure = (certain or set()) - {ANY_KEY, COPIED}
    return {key: state.union(values, at) for key, values in found.items()}, sure
