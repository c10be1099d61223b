"""Calling a value, reading or assigning its members, and letting it escape, by kind of atom."""

import re
from collections.abc import Iterable

from marketplace.core.workflows.analysis.domain import heap
from marketplace.core.workflows.analysis.domain.state import State, new_array
from marketplace.core.workflows.analysis.domain.values import (
    ANY_ARGUMENTS,
    ANY_KEY,
    ANYTHING,
    FUNCTION,
    PROTOTYPE,
    UNDEFINED,
    Agent,
    Arguments,
    Array,
    Atom,
    Bound,
    Const,
    Function,
    Getter,
    Handle,
    Link,
    Method,
    Object,
    Pattern,
    Ref,
    Unknown,
    Value,
    is_environment,
    is_nullish,
    objects,
)
from marketplace.core.workflows.analysis.host import access, environment
from marketplace.core.workflows.analysis.javascript import (
    array_methods,
    functions,
    literals,
    string_methods,
)
from marketplace.core.workflows.analysis.parsing.syntax import Node
from marketplace.core.workflows.analysis.runtime import externals, standard
from marketplace.core.workflows.analysis.sandcastle import api as sandcastle
from marketplace.core.workflows.layout import SANDCASTLE

_CALLABLE = Function | Ref | Method | Bound

_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")


def call(state: State, callee: Atom, arguments: Arguments, at: Node, this: Value) -> Value:
    match callee:
        case Function(prototype=None):
            return functions.invoke(state, callee, arguments, at, this)
        case Function():
            return literals.initialise(state, callee, arguments, at, this)
        case Ref():
            return _call_outside(state, callee, arguments, at)
        case Bound(target, bound_this, first):
            joined = Arguments(first.given + arguments.given, arguments.rest)
            rest = state.union((first.rest, arguments.atoms), at)
            return state.call(
                (target,), first._replace(rest=rest) if first.rest else joined, at, bound_this
            )
        case Method(Array() as array, name):
            return array_methods.on_array(state, array, name, arguments, at)
        case Method(Const() as subject, name):
            return string_methods.on_constant(state, subject, name, arguments, at)
        case Method(Handle() as handle, name):
            return sandcastle.call_method(state, handle, name, arguments, at)
        case Const():
            return ()
    return _call_unknown(state, "", arguments, at, this)


def _call_outside(state: State, ref: Ref, arguments: Arguments, at: Node) -> Value:
    if ref.module == SANDCASTLE:
        return sandcastle.call(state, ref, arguments, at)
    access.report_reads(state, ref, arguments, at)
    if standard.LISTS_PROPERTIES.fullmatch(ref.name):
        environment.report_listing(state, arguments.atoms, at)
    elif standard.PRINTS.fullmatch(ref.name):
        environment.report_printing(state, arguments.atoms, at)
    if builtin := standard.BUILTINS.get(ref.name):
        return builtin(state, arguments, at)
    if ref.name == "JSON.stringify" and (written := standard.json_stringify(state, arguments, at)):
        return written
    if ref.name == "JSON.parse" and len(arguments.given) == 1 and not arguments.rest:
        return standard.json_parse(state, arguments.at(0))
    if access.call(state, ref, arguments, at) or standard.NON_ESCAPING.fullmatch(ref.name):
        # A callback, such as JSON's replacer, may be handed the other arguments.
        if any(isinstance(atom, Function | Bound) for atom in arguments.atoms):
            state.escape(arguments.atoms, at)
        state.escape((atom for atom in arguments.atoms if isinstance(atom, _CALLABLE)), at)
        # `simpleGit()` and `$({ cwd })` give more of the same.
        is_factory = ref.module in ("simple-git", "execa", "zx") and len(ref.path) < 2
        takes_options = all(isinstance(atom, Object) for atom in arguments.atoms)
        return (Ref(ref.module),) if is_factory and takes_options else ANYTHING
    return _call_unknown(state, ref.name.rpartition(".")[2], arguments, at)


def _call_unknown(
    state: State, name: str, arguments: Arguments, at: Node, this: Value = ()
) -> Value:
    if (result := sandcastle.call_lookalike(state, name, arguments, at)) is not None:
        return result
    state.escape(this, at)
    # Callbacks are evaluated at once, so that their agents keep their place in the order.
    given = arguments.atoms
    options = [atom for atom in given if isinstance(atom, Object)]
    callbacks = tuple([atom for atom in options if isinstance(atom, Function)])
    if name not in ("on", "once", "addEventListener"):
        steps = len(state.flow.steps)
        state.escape(state.call(callbacks, ANY_ARGUMENTS, at), at)
        if name in (*array_methods.MAPPING, "p-map") or any(
            "concurrency" in one.props for one in options
        ):
            state.flow.fan_out(steps)
    else:
        callbacks = ()
    state.escape([atom for atom in given if atom not in callbacks], at)
    return ANYTHING


def call_member(state: State, receiver: Atom, key: str, arguments: Arguments, at: Node) -> Value:
    this = (receiver,)
    is_own = isinstance(receiver, Object) and key in receiver.props
    if key in ("then", "catch", "finally") and not is_own:
        settled = state.call(arguments.at(0), Arguments((this if key == "then" else ANYTHING,)), at)
        failed = state.call(arguments.at(1), ANY_ARGUMENTS, at)
        passes = key != "then" or any(map(is_nullish, arguments.at(0)))
        return state.union(
            (this if passes else (), () if key == "finally" else settled, failed), at
        )
    if key in ("call", "apply", "bind") and _is_known_function(receiver) and not is_own:
        return _call_indirectly(state, receiver, key, arguments, at)
    if isinstance(receiver, Pattern) and key == "test":
        state.escape(arguments.atoms, at)
        return string_methods.guess(state, (receiver,), key, arguments.at(0))
    if isinstance(receiver, Unknown):
        if key in array_methods.MAPPING:
            return array_methods.on_array(
                state, new_array(at, [ANYTHING], ordered=False), key, arguments, at
            )
        if key == ANY_KEY:
            state.unresolved("a call of a method whose name is only known at run time", at)
        if key != "constructor":
            return _call_unknown(state, key, arguments, at)
    if isinstance(receiver, Array) and key == ANY_KEY:
        state.escape(this, at)
    results: Value = ()
    for callee in state.member(this, key, at):
        if isinstance(callee, Unknown):
            results += _call_unknown(state, key, arguments, at, objects(this))
        else:
            results += state.call((callee,), arguments, at, this)
    return state.normalised(results, at)


def _is_known_function(atom: Atom) -> bool:
    """Whether `.call`, `.apply` and `.bind` are Function's own here, unlike `Reflect.apply`."""
    if not isinstance(atom, Ref):
        return isinstance(atom, _CALLABLE)
    is_standard = atom.name in standard.BUILTINS or standard.NON_ESCAPING.fullmatch(atom.name)
    return bool(is_standard or atom.module == SANDCASTLE or access.kind_of(atom))


def _call_indirectly(state: State, target: Atom, how: str, arguments: Arguments, at: Node) -> Value:
    this = arguments.at(0)
    if isinstance(target, Method) and not isinstance(target.receiver, Handle):
        state.escape((target, *arguments.atoms), at)  # borrowed, to work on another value
        return ANYTHING
    if how == "bind":
        return (Bound(target, this, arguments.after(1)),)
    if how == "call":
        return state.call((target,), arguments.after(1), at, this)
    items, ordered = heap.iterate(state, arguments.at(1), at)
    spread = Arguments(tuple(items)) if ordered else Arguments((), state.union(items, at))
    return state.call((target,), spread, at, this)


def member(state: State, atom: Atom, key: str, at: Node) -> Value:
    if is_nullish(atom):
        return (atom,)
    if isinstance(atom, Ref):
        return externals.read(state, atom, key, at)
    # From any value, `constructor` leads to `Function`, and `__proto__` to the shared prototype.
    if key == "constructor" and not (isinstance(atom, Object) and key in atom.props):
        return (FUNCTION,)
    if key == "__proto__":
        state.escape((atom,), at)
        return (PROTOTYPE,)
    if isinstance(atom, Array) and key not in atom.props:
        return _array_member(state, atom, key, at)
    if isinstance(atom, Function) and key == ANY_KEY:
        return (*heap.read(state, atom, key, at), FUNCTION)
    if isinstance(atom, Object):
        return heap.read(state, atom, key, at)
    if isinstance(atom, Agent) and key == "buildPrintCommand":
        state.wrapped_agents.append(atom)
    if isinstance(atom, Agent) and key == "sessionStorage":
        return (Ref(SANDCASTLE, (key,)),)
    if isinstance(atom, Handle):
        return sandcastle.member(state, atom, key, at)
    if isinstance(atom, Const) and atom.text.startswith("file://") and key in ("href", "pathname"):
        return (atom if key == "href" else Const(atom.text.removeprefix("file://")),)
    if isinstance(atom, Const) and key not in ("length", ANY_KEY) and not _INDEX.fullmatch(key):
        return (Method(atom, key),)
    return (FUNCTION,) if isinstance(atom, Method) and key == ANY_KEY else ANYTHING


def _array_member(state: State, array: Array, key: str, at: Node) -> Value:
    if key in ("length", "size"):
        return ANYTHING
    if key != ANY_KEY and not _INDEX.fullmatch(key):
        return (Method(array, key),)
    items, ordered = heap.items(state, array)
    if ordered and key != ANY_KEY and int(key) < len(items):
        return items[int(key)]
    # An unknown key may name a method, such as `push`.
    method = (Method(array, key),) if key == ANY_KEY and not items else ()
    return state.union((*items, method), at) or ANYTHING


def assign(state: State, target: Value, key: str, value: Value, at: Node) -> None:
    for atom in target:
        if key == "__proto__" or (key == "then" and isinstance(atom, Object)):
            state.escape((atom, *value), at)
        elif isinstance(atom, Array) and (key in ("length", ANY_KEY) or _INDEX.fullmatch(key)):
            heap.add_items(state, atom, [] if key == "length" else [value], at)
        elif isinstance(atom, Object):
            if isinstance(atom, Array) or _has_accessor(atom, key):
                state.escape((atom, *value), at)
            # The assignment may not happen, and then the key is still absent.
            absent = UNDEFINED if key not in atom.props else ()
            inherited = heap.inherited(state, atom, key, at, (atom,)) if absent else []
            heap.write(state, atom, key, value + absent + state.union(inherited, at), at)
        elif isinstance(atom, Ref):
            externals.assign(state, atom, key, value, at)
        else:
            state.escape(value, at)
            if key in ("hooks", *sandcastle.HOOK_SLOTS):
                state.unresolved("hooks that are set on something unknown", at, "hook")
            elif not isinstance(atom, Unknown | Const):
                state.unresolved("a change to something that Sandcastle made", at)


def _has_accessor(target: Object, key: str) -> bool:
    holders = (target, *(atom for atom in target.inherits if isinstance(atom, Object)))
    return any(isinstance(atom, Getter) for one in holders for atom in one.props.get(key, ()))


def escape(state: State, value: Iterable[Atom], at: Node) -> None:
    pending = list(value)
    links: set[Link] = set()
    while pending:
        state.spend(1)
        match atom := pending.pop():
            case Object(escaped=False):
                pending += _escape_object(state, atom)
            case Ref():
                state.environment_escaped |= is_environment(atom)
                access.escape(state, atom, at)
                sandcastle.escape(state, atom, at)
            case Handle():
                sandcastle.escape(state, atom, at)
            case Method():
                pending.append(atom.receiver)
            case Bound():
                pending += (atom.target, *atom.this, *atom.arguments.atoms)
            case Getter():
                pending.append(atom.function)
            case Link() if atom not in links:
                links.add(atom)
                pending += state.member(atom.source, atom.key, at)


def _escape_object(state: State, target: Object) -> list[Atom]:
    target.escaped = True
    if target.keys_read:
        state.stale_reads.add((target.site_id, ANY_KEY))
    if isinstance(target, Function):
        state.escaped_functions.append(target)
    if any(slot in target.props for slot in sandcastle.HOOK_SLOTS):
        state.unresolved("hooks that are handed to code that cannot be read", target.site, "hook")
    # A class that extends a built-in such as `Error` does not let that prototype escape.
    parents = tuple(atom for atom in target.inherits if not _is_built_in_prototype(atom))
    held = [*target.props.values(), parents]
    held += target.items if isinstance(target, Array) else ()
    return [atom for value in held for atom in value]


def _is_built_in_prototype(atom: Atom) -> bool:
    return isinstance(atom, Ref) and atom.path[-1:] == ("prototype",) and not access.kind_of(atom)
