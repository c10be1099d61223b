"""Abstract values. A value is an ordered set of atoms: the things that an expression may be."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal, NamedTuple, TypeAlias

from marketplace.core.workflows.analysis.domain.conditions import ALWAYS, Condition
from marketplace.core.workflows.analysis.domain.facts import RunsIn
from marketplace.core.workflows.analysis.parsing.syntax import (
    Node,
    SourceLine,
    part,
    written,
)

# Stands in a string for text that is only known at run time.
HOLE = "\0"
# Two such texts whose meaning is known: the repository's path, and the home folder's.
ROOT = HOLE + "\1"
HOME = HOLE + "\2"

# Property names that no program can spell, since a name with a hole counts as unknown.
ANY_KEY = HOLE + "any"
ITEMS = HOLE + "items"
ORDER = HOLE + "order"
COPIED = HOLE + "copied"  # what was spread into an object, if not a plain one


class Unknown:
    """The top of the lattice: any value, except an object that has not escaped."""


@dataclass(frozen=True, slots=True)
class Pattern(Unknown):
    """A regular expression. Only a string's methods look inside it."""

    source: str
    flags: str


@dataclass(frozen=True, slots=True)
class FileText(Unknown):
    """What is read from one of the package's files. Only `JSON.parse` looks inside it."""

    path: str


@dataclass(slots=True)
class Const:
    """Never changed once made. It is not `frozen`, since that makes each much slower to make."""

    text: str
    kind: Literal["string", "number", "boolean", "nullish"] = "string"
    unreachable: bool = False  # from a branch that constants rule out
    when: Condition = field(default=ALWAYS, compare=False)

    def __hash__(self) -> int:
        return hash(self.text)

    @property
    def exact(self) -> bool:
        return HOLE not in self.text

    @property
    def falsy(self) -> bool:
        """Whether the constant may be falsy."""
        if self.kind == "string":
            return not self.text.strip(HOLE)
        return self.kind == "nullish" or self.text in ("0", "false")


@dataclass(slots=True)
class Ref:
    """Something outside the package, by its name: `execSync` of `child_process`. Never changed."""

    module: str  # "" for a global
    path: tuple[str, ...] = ()
    name: str = field(init=False, compare=False)

    def __post_init__(self) -> None:
        self.name = ".".join((self.module, *self.path) if self.module else self.path)

    def __hash__(self) -> int:
        return hash(self.name)


@dataclass(frozen=True, slots=True)
class Agent:
    provider: str
    model: "Value"
    unreachable: bool = False
    when: Condition = field(default=ALWAYS, compare=False)
    env: frozenset[str] = frozenset()  # the names that its `env` option is sure to set


@dataclass(frozen=True, slots=True)
class Handle:
    """What a Sandcastle call gives back."""

    kind: Literal["provider", "sandbox", "worktree", "result"]
    roles: tuple[str, ...] = ()  # whose result it is
    runs_in: RunsIn = frozenset()
    factory: str = ""  # what made a provider
    env: frozenset[str] = frozenset()  # the names that its `env` option is sure to set


@dataclass(unsafe_hash=True, slots=True)
class Method:
    """A built-in method, with the value that it was read from. Never changed."""

    receiver: "Atom"
    name: str


@dataclass(frozen=True, slots=True)
class Bound:
    """What `bind` makes."""

    target: "Atom"
    this: "Value"
    arguments: "Arguments"


@dataclass(unsafe_hash=True, slots=True)
class Link:
    """An import or export: a property that is looked up each time it is read. Never changed."""

    source: "Value"
    key: str


@dataclass(frozen=True, slots=True)
class Getter:
    function: "Function"


@dataclass(eq=False, slots=True)
class Object:
    site: Node
    site_id: int  # its allocation site, which is the same in every pass
    props: dict[str, "Value"] = field(default_factory=dict)
    inherits: "Value" = ()
    keys_read: set[str] = field(default_factory=set)  # a later write to one of these widens it
    escaped: bool = False  # unanalysed code holds it, and may change it


@dataclass(eq=False, slots=True)
class Array(Object):
    """An array, a Set, or the values of a Map."""

    items: list["Value"] = field(default_factory=list)
    ordered: bool = True  # it holds exactly these items, in this order
    is_map: bool = False
    keys: list["Value"] = field(default_factory=list)  # a Map's, for the items it began with
    # Where some items are optional, each list that it may be.
    variants: list[list["Value"]] = field(default_factory=list)
    # For variants made by `push`, when each holds.
    cases: list[Condition] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Frame:
    """One call of a function."""

    this: "Value" = ()
    parent_class: "Value" = ()
    returned: list["Value"] = field(default_factory=list)
    yielded: list["Value"] = field(default_factory=list)
    loops: int = 0
    first_step: int = 0  # how many steps the flow had when it began
    running: tuple[str, ...] = ()  # roles that it has started, and not yet waited for
    recursive: bool = False


@dataclass(eq=False, slots=True)
class Scope:
    names: Object
    outer: "Scope | None"
    frame: Frame


@dataclass(eq=False, slots=True, kw_only=True)
class Function(Object):
    scope: Scope
    owner: "Value" = ()  # a method's `this`, where its caller is unknown
    prototype: Object | None = None  # set for a class
    called: bool = False
    runs_agents: bool = False  # in its own body
    is_unbounded: bool = False  # its recursion went too deep, and was read on unknown arguments
    wasted_fuel: int = 0  # in its calls of itself, since the last one that found something new


Atom: TypeAlias = Unknown | Const | Ref | Agent | Handle | Method | Bound | Link | Getter | Object
Value: TypeAlias = tuple[Atom, ...]

UNKNOWN = Unknown()
ANYTHING: Value = (UNKNOWN,)
UNDEFINED: Value = (Const("undefined", "nullish"),)
FUNCTION = Ref("", ("Function",))
PROTOTYPE = Ref("", ("Object", "prototype"))
REQUIRE = Ref("", ("require",))


class Arguments(NamedTuple):
    given: tuple[Value, ...] = ()
    rest: Value = ()  # what any later argument may be, after a spread of unknown length

    def at(self, index: int) -> Value:
        return self.given[index] if index < len(self.given) else self.rest + UNDEFINED

    def after(self, count: int) -> "Arguments":
        return Arguments(self.given[count:], self.rest)

    @property
    def atoms(self) -> Value:
        return (*chain.from_iterable(self.given), *self.rest)


ANY_ARGUMENTS = Arguments((), ANYTHING)


def text(content: str) -> Value:
    return (Const(content),)


def is_environment(atom: Atom) -> bool:
    return isinstance(atom, Ref) and atom.name in ("process.env", "Bun.env", "import.meta.env")


def is_nullish(atom: Atom) -> bool:
    return isinstance(atom, Const) and atom.kind == "nullish"


def is_absent(atom: Atom) -> bool:
    """Surely null or undefined, where `is_nullish` also takes the falsy side of an `&&`."""
    return isinstance(atom, Const) and atom.kind == "nullish" and atom.exact


def present(value: Iterable[Atom]) -> Value:
    """The atoms that are not null or falsy, dropping the `false` of `wanted && hooks`."""
    return tuple(
        atom
        for atom in value
        if not (is_nullish(atom) or (isinstance(atom, Const) and atom.exact and atom.falsy))
    )


def objects(value: Iterable[Atom]) -> tuple[Object, ...]:
    return tuple(atom for atom in value if isinstance(atom, Object))


def feasible(value: Value) -> Value:
    """The atoms that are not marked unreachable, or all if every one is."""
    if len(value) == 1:
        return value
    return tuple(a for a in value if not (isinstance(a, Const | Agent) and a.unreachable)) or value


def strings(value: Value) -> list[str]:
    """Each text that a value may be, with a hole for whatever is not one."""
    texts = (a.text if isinstance(a, Const) else HOLE for a in value if not is_nullish(a))
    return list(dict.fromkeys(texts))


def shown(content: str) -> str:
    """A text for display, with `…` for each hole."""
    plain = content.replace(ROOT + "/", "").replace(ROOT, ".").replace(HOME, "~")
    return plain.replace(HOLE, "…")


def _spells(name: Node, key: str) -> bool:
    return name.end_byte - name.start_byte <= len(key) + 2 and written(name).strip("\"'") == key


def defined_at(atom: Atom, otherwise: SourceLine, key: str = "") -> SourceLine:
    """The line of `key` in an object literal, or else the line of the object itself."""
    if not isinstance(atom, Object):
        return otherwise
    names = (part(entry, "key") or entry for entry in atom.site.named_children[:64])
    return next((name for name in names if _spells(name, key)), atom.site).place
