"""What calling each sort of value does."""

from marketplace.core.workflows.analysis import (
    classes,
    data,
    functions,
    heap,
    host,
    methods,
    reaches,
    sandcastle,
    standard,
    texts,
)
from marketplace.core.workflows.analysis.machine import Machine, new_array
from marketplace.core.workflows.analysis.program import SANDCASTLE
from marketplace.core.workflows.analysis.syntax import Site
from marketplace.core.workflows.analysis.values import (
    ANY_ARGUMENTS,
    ANY_KEY,
    ANYTHING,
    Arguments,
    Array,
    Atom,
    Bound,
    Const,
    Function,
    Handle,
    Method,
    Object,
    Pattern,
    Ref,
    Unknown,
    Value,
    is_nullish,
)

_CALLABLE = Function | Ref | Method | Bound


def call(m: Machine, callee: Atom, arguments: Arguments, at: Site, this: Value) -> Value:
    match callee:
        case Function(prototype=None):
            return functions.invoke(m, callee, arguments, at, this)
        case Function():
            return classes.initialise(m, callee, arguments, at, this)
        case Ref():
            return _call_outside(m, callee, arguments, at)
        case Bound(target, bound_this, first):
            joined = Arguments(first.given + arguments.given, arguments.rest)
            rest = m.union((first.rest, arguments.atoms), at)
            return m.call(
                (target,), first._replace(rest=rest) if first.rest else joined, at, bound_this
            )
        case Method(Array() as array, name):
            return methods.on_array(m, array, name, arguments, at)
        case Method(Const() as subject, name):
            return texts.on_constant(m, subject, name, arguments, at)
        case Method(Handle() as handle, name):
            return sandcastle.call_method(m, handle, name, arguments, at)
        case Const():
            return ()
    return _call_unknown(m, "", arguments, at, this)


def _call_outside(m: Machine, ref: Ref, arguments: Arguments, at: Site) -> Value:
    if ref.module == SANDCASTLE:
        return sandcastle.call(m, ref, arguments, at)
    host.report_reads(m, ref, arguments, at)
    if standard.LISTS_PROPERTIES.fullmatch(ref.name):
        reaches.report_listing(m, arguments.atoms, at)
    elif standard.PRINTS.fullmatch(ref.name):
        reaches.report_printing(m, arguments.atoms, at)
    if builtin := standard.BUILTINS.get(ref.name):
        return builtin(m, arguments, at)
    if ref.name == "JSON.stringify" and (written := data.stringified(m, arguments, at)):
        return written
    if ref.name == "JSON.parse" and len(arguments.given) == 1 and not arguments.rest:
        return data.parsed(m, arguments.at(0))
    if host.call(m, ref, arguments, at) or standard.LOOKS_ONLY.fullmatch(ref.name):
        # A callback, such as JSON's replacer, may be handed the other arguments.
        if any(isinstance(atom, Function | Bound) for atom in arguments.atoms):
            m.lose(arguments.atoms, at)
        m.lose((atom for atom in arguments.atoms if isinstance(atom, _CALLABLE)), at)
        # `simpleGit()` and `$({ cwd })` give more of the same.
        is_factory = ref.module in ("simple-git", "execa", "zx") and len(ref.path) < 2
        takes_options = all(isinstance(atom, Object) for atom in arguments.atoms)
        return (Ref(ref.module),) if is_factory and takes_options else ANYTHING
    return _call_unknown(m, ref.name.rpartition(".")[2], arguments, at)


def _call_unknown(m: Machine, name: str, arguments: Arguments, at: Site, this: Value = ()) -> Value:
    if (result := sandcastle.call_lookalike(m, name, arguments, at)) is not None:
        return result
    m.lose(this, at)
    # A callback is read where it stands, so that its agents keep their place in the order.
    options = [atom for atom in arguments.atoms if isinstance(atom, Object)]
    callbacks = tuple(atom for atom in options if isinstance(atom, Function))
    if name not in ("on", "once", "addEventListener"):
        steps = len(m.flow.steps)
        m.lose(m.call(callbacks, ANY_ARGUMENTS, at), at)
        if name in (*methods.MAPPING, "p-map") or any(
            "concurrency" in one.props for one in options
        ):
            m.flow.fan_out(steps)
    else:
        callbacks = ()
    m.lose((atom for atom in arguments.atoms if atom not in callbacks), at)
    return ANYTHING


def call_member(m: Machine, receiver: Atom, key: str, arguments: Arguments, at: Site) -> Value:
    this = (receiver,)
    is_own = isinstance(receiver, Object) and key in receiver.props
    if key in ("then", "catch", "finally") and not is_own:
        settled = m.call(arguments.at(0), Arguments((this if key == "then" else ANYTHING,)), at)
        failed = m.call(arguments.at(1), ANY_ARGUMENTS, at)
        passes = key != "then" or any(map(is_nullish, arguments.at(0)))
        return m.union((this if passes else (), () if key == "finally" else settled, failed), at)
    if key in ("call", "apply", "bind") and _is_known_function(receiver) and not is_own:
        return _call_indirectly(m, receiver, key, arguments, at)
    if isinstance(receiver, Pattern) and key == "test":
        m.lose(arguments.atoms, at)
        return texts.guess(m, (receiver,), key, arguments.at(0))
    if isinstance(receiver, Unknown):
        if key in methods.MAPPING:
            return methods.on_array(m, new_array(at, [ANYTHING], ordered=False), key, arguments, at)
        if key == ANY_KEY:
            m.gap("a call of a method whose name is only known at run time", at)
        if key != "constructor":
            return _call_unknown(m, key, arguments, at)
    if isinstance(receiver, Array) and key == ANY_KEY:
        m.lose(this, at)
    results = [
        _call_unknown(m, key, arguments, at, this if isinstance(receiver, Object) else ())
        if isinstance(callee, Unknown)
        else m.call((callee,), arguments, at, this)
        for callee in m.member(this, key, at)
    ]
    return m.union(results, at)


def _is_known_function(atom: Atom) -> bool:
    """`Reflect.apply` is no `apply` of a function, and a library's may not be."""
    if not isinstance(atom, Ref):
        return isinstance(atom, _CALLABLE)
    is_standard = atom.name in standard.BUILTINS or standard.LOOKS_ONLY.fullmatch(atom.name)
    return bool(is_standard or atom.module == SANDCASTLE or host.kind_of(atom))


def _call_indirectly(m: Machine, target: Atom, how: str, arguments: Arguments, at: Site) -> Value:
    this = arguments.at(0)
    if isinstance(target, Method) and not isinstance(target.receiver, Handle):
        m.lose((target, *arguments.atoms), at)  # borrowed, to work on another value
        return ANYTHING
    if how == "bind":
        return (Bound(target, this, arguments.after(1)),)
    if how == "call":
        return m.call((target,), arguments.after(1), at, this)
    items, ordered = heap.iterate(m, arguments.at(1), at)
    spread = Arguments(tuple(items)) if ordered else Arguments((), m.union(items, at))
    return m.call((target,), spread, at, this)
