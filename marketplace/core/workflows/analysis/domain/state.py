"""The state of one pass, its limits on work, and the operations that `Interpreter` supplies."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from marketplace.core.workflows.analysis.domain.conditions import ALWAYS, Condition
from marketplace.core.workflows.analysis.domain.facts import AccessKind, Cause, Facts, RunsIn
from marketplace.core.workflows.analysis.domain.flow import Flow
from marketplace.core.workflows.analysis.domain.values import (
    ANYTHING,
    UNDEFINED,
    Agent,
    Arguments,
    Array,
    Atom,
    Frame,
    Function,
    Object,
    Ref,
    Scope,
    Value,
)
from marketplace.core.workflows.analysis.parsing.program import Program
from marketplace.core.workflows.analysis.parsing.syntax import Node, SourceLine, children

# Each level takes some of Python's own stack, which holds a thousand frames.
MAX_DEPTH = 220
MAX_ALTERNATIVES = 48
_RESERVE_PER_NODE = 4

Evaluator: TypeAlias = Callable[["State", Node, Scope], Value]
# An object's allocation site and one of its keys.
Slot: TypeAlias = tuple[int, str]


class TooComplex(Exception):
    """The pass has run out of fuel, or of depth."""


class State(ABC):
    evaluators: Mapping[str, Evaluator]

    def __init__(self, program: Program, widened: frozenset[Slot], memoises_objects: bool) -> None:
        self.program = program
        self.facts = Facts()
        self.flow = Flow()
        self.fuel = program.fuel
        # With less fuel than this, each function is evaluated once more, on unknown arguments.
        self.reserve = self.fuel // 2
        self.depth = 0
        self.copies = 1  # how many times the loops now being unrolled repeat their bodies
        self.reached = True  # false once the pass moves on to code that nothing imports or calls
        # A slot that changes after it was read may, in a loop or a callback, be read again.
        # The next pass widens it to unknown, and passes repeat until no slot is new.
        self.widened = widened
        self.stale_reads: set[Slot] = set()  # the slots that this pass wrote after a read
        self.memoises_objects = memoises_objects  # equal calls may return one object
        self.modules: dict[str, Scope] = {}
        self.imported: set[str] = set()  # the modules that the entrypoint reaches
        self.postponed_modules: list[str] = []  # required from too deep in the stack
        self.functions: list[Function] = []
        self.escaped_functions: list[Function] = []
        self.result_escaped = False
        self.environment_escaped = False
        self.constants: set[Slot] = set()  # the variables declared with `const`
        self.unrolled: dict[Node, int] = {}  # loops being read item by item, with the round of each
        self.wrapped_agents: list[Agent] = []  # those whose `buildPrintCommand` the code read
        self.custom_agents: dict[Object, Value] = {}  # the agents that each such object stands for
        self.agent_commands: dict[Object, list[tuple[str, SourceLine]]] = {}  # and how each starts
        self.computed_roles: dict[SourceLine, list[str]] = {}
        self.stack: list[tuple[Function, Arguments, Frame]] = []
        self.results: dict[tuple[Function, Arguments, Value], Value] = {}  # memoised calls

    @abstractmethod
    def call(self, callee: Value, arguments: Arguments, at: Node, this: Value = ()) -> Value: ...

    @abstractmethod
    def member(self, value: Value, key: str, at: Node) -> Value: ...

    @abstractmethod
    def escape(self, value: Iterable[Atom], at: Node) -> None:
        """The value passes to code that is not analysed, which may call or change it."""

    @abstractmethod
    def call_member(self, receiver: Atom, key: str, arguments: Arguments, at: Node) -> Value: ...

    @abstractmethod
    def assign(self, target: Value, key: str, value: Value, at: Node) -> None: ...

    @abstractmethod
    def read_external(self, ref: Ref, key: str, at: Node) -> Value: ...

    @abstractmethod
    def import_package(self, specifier: str, at: Node) -> Ref | None: ...

    @abstractmethod
    def is_text_tag(self, tag: Ref) -> bool:
        """Whether a template literal with this tag is plain text, such as a command line."""

    @abstractmethod
    def report_listing(self, value: Value, at: Node) -> None: ...

    @abstractmethod
    def report_definition(self, made: Object, at: Node) -> None:
        """Told of each object literal and class prototype."""

    @property
    def any_sandbox(self) -> RunsIn:
        """Where a call runs things if its sandbox was not followed."""
        return frozenset({"any-in-entrypoint" if self.reached else "any-in-package"})

    def assumption(self) -> Condition:
        """The path condition of the current code. Only the path-sensitive pass tracks one."""
        return ALWAYS

    def chosen(self, atom: Atom) -> Condition:
        """The path condition under which a value is this object."""
        return ALWAYS

    def selected(self, item: Value, verdict: Value) -> Value:
        """What `find` or `filter` keeps of an item. Without path conditions, all of it."""
        return item

    def distinct(self, atoms: Iterable[Atom]) -> Value:
        return tuple(dict.fromkeys(atoms))

    def evaluate(self, node: Node | None, scope: Scope) -> Value:
        if node is None:
            return UNDEFINED
        self.descend()
        value = self.evaluators.get(node.type, _each_child)(self, node, scope)
        self.depth -= 1
        return value

    def descend(self, levels: int = 1) -> None:
        self.depth += levels
        self.fuel -= 1
        if self.fuel < 0 or self.depth > MAX_DEPTH:
            raise TooComplex

    def spend(self, amount: int) -> None:
        self.fuel -= amount
        if self.fuel < 0:
            raise TooComplex

    def reserve_for(self, code: Node) -> None:
        """Adds the fuel to read new code, so that size alone never makes a program too complex."""
        self.fuel += _RESERVE_PER_NODE * code.descendant_count
        self.reserve += _RESERVE_PER_NODE * code.descendant_count

    def union(self, values: Iterable[Value], at: Node) -> Value:
        atoms: list[Atom] = []
        for value in values:
            atoms += value
        return self.normalised(tuple(atoms), at)

    def normalised(self, atoms: Value, at: Node) -> Value:
        """The atoms without repeats. Those past the limit escape."""
        if len(atoms) < 2:
            return atoms
        self.spend(len(atoms) // 4)
        distinct = self.distinct(atoms)
        if len(distinct) <= MAX_ALTERNATIVES:
            return distinct
        self.escape(distinct[MAX_ALTERNATIVES - 1 :], at)
        return tuple(dict.fromkeys(distinct[: MAX_ALTERNATIVES - 1] + ANYTHING))

    def report(self, kind: AccessKind, detail: str, at: Node | SourceLine) -> None:
        """Reports access to the host."""
        self.facts.add_access(kind, detail, at.place if isinstance(at, Node) else at)

    def unresolved(self, what: str, at: Node | SourceLine, cause: Cause = "other") -> None:
        """Reports code that cannot be followed."""
        self.facts.add_unresolved(what, at.place if isinstance(at, Node) else at, cause)


def _each_child(state: State, node: Node, scope: Scope) -> Value:
    """For syntax with no evaluator: its children are evaluated, and their values escape."""
    for child in children(node):
        state.escape(state.evaluate(child, scope), child)
    return ANYTHING


def new_object(at: Node, props: dict[str, Value] | None = None) -> Object:
    return Object(at, id(at), props or {})


def new_array(at: Node, items: Iterable[Value], *, ordered: bool = True) -> Array:
    return Array(at, id(at), items=list(items), ordered=ordered)


def new_scope(node: Node, outer: Scope, frame: Frame | None = None) -> Scope:
    return Scope(Object(node, -id(node)), outer, frame or outer.frame)
