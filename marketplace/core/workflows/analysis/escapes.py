"""What follows when a value goes out of sight: unseen code may call it, or change it."""

from collections.abc import Iterable

from marketplace.core.workflows.analysis import host, sandcastle
from marketplace.core.workflows.analysis.machine import Machine
from marketplace.core.workflows.analysis.syntax import Site
from marketplace.core.workflows.analysis.values import (
    ANY_KEY,
    Array,
    Atom,
    Bound,
    Function,
    Getter,
    Handle,
    Link,
    Method,
    Object,
    Ref,
    is_environment,
)


def lose(m: Machine, value: Iterable[Atom], at: Site) -> None:
    pending = list(value)
    links: set[Link] = set()
    while pending:
        m.burn(1)
        match atom := pending.pop():
            case Object(lost=False):
                pending += _lose_object(m, atom)
            case Ref():
                m.lost_environment |= is_environment(atom)
                host.lose(m, atom, at)
                sandcastle.lose(m, atom, at)
            case Handle():
                sandcastle.lose(m, atom, at)
            case Method():
                pending.append(atom.receiver)
            case Bound():
                pending += (atom.target, *atom.this, *atom.arguments.atoms)
            case Getter():
                pending.append(atom.function)
            case Link() if atom not in links:
                links.add(atom)
                pending += m.member(atom.source, atom.key, at)


def _lose_object(m: Machine, target: Object) -> list[Atom]:
    target.lost = True
    if target.seen:
        m.changed_late.add((target.origin, ANY_KEY))
    if isinstance(target, Function):
        m.lost_functions.append(target)
    if any(slot in target.props for slot in sandcastle.HOOK_SLOTS):
        m.gap("hooks that are handed to code that cannot be read", target.site, hides_hooks=True)
    # Extending `Error` hands nobody its prototype.
    parents = tuple(atom for atom in target.inherits if not _is_built_in_prototype(atom))
    held = [*target.props.values(), parents]
    held += target.items if isinstance(target, Array) else ()
    return [atom for value in held for atom in value]


def _is_built_in_prototype(atom: Atom) -> bool:
    return isinstance(atom, Ref) and atom.path[-1:] == ("prototype",) and not host.kind_of(atom)
