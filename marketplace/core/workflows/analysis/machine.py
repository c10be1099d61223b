"""The state of one pass over the code, and the bounds on its work."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from tree_sitter import Node

from marketplace.core.workflows.analysis.conditions import ALWAYS, When
from marketplace.core.workflows.analysis.facts import Facts, RunsIn
from marketplace.core.workflows.analysis.flow import Flow
from marketplace.core.workflows.analysis.program import Program
from marketplace.core.workflows.analysis.syntax import Place, Site, children
from marketplace.core.workflows.analysis.values import (
    ANYTHING,
    UNDEFINED,
    Agent,
    Arguments,
    Array,
    Atom,
    Frame,
    Function,
    Object,
    Scope,
    Value,
)

# Each level takes some of Python's own stack, which holds a thousand frames.
MAX_DEPTH = 220
MAX_ALTERNATIVES = 48

Rule: TypeAlias = Callable[["Machine", Node, Scope], Value]
# An object's origin and one of its keys.
Slot: TypeAlias = tuple[int, str]


class TooComplex(Exception):
    """The pass has run out of fuel, or of depth."""


class Machine(ABC):
    rules: Mapping[str, Rule]

    def __init__(self, program: Program, unsteady: frozenset[Slot], shares_objects: bool) -> None:
        self.program = program
        self.facts = Facts()
        self.flow = Flow()
        self.fuel = program.fuel
        # Below this, a function is read once more, for any arguments, and then never again.
        self.reserve = self.fuel // 2
        self.depth = 0
        self.copies = 1  # how many times the loops now being unrolled repeat their bodies
        self.reached = True  # false once the entrypoint is done and the sweep begins
        # A slot that changes after it was read may, in a loop or a callback, be read again.
        # So the next pass takes it to hold anything, and passes go on until none is new.
        self.unsteady = unsteady
        self.changed_late: set[Slot] = set()
        self.shares_objects = shares_objects  # between the results of calls that are alike
        self.modules: dict[str, Scope] = {}
        self.imported: set[str] = set()  # the modules that the entrypoint reaches
        self.functions: list[Function] = []
        self.lost_functions: list[Function] = []
        self.lost_result = False
        self.lost_environment = False
        self.constants: set[Slot] = set()  # the variables declared with `const`
        self.unrolled: dict[int, int] = {}  # loops being read item by item, with the round of each
        self.asked: list[Agent] = []  # those whose command the code has asked for, in order
        self.hand_made: dict[Object, Value] = {}  # the agents that each such object stands for
        self.agent_commands: dict[Object, list[tuple[str, Place]]] = {}  # and how each starts
        self.computed_roles: dict[Place, list[str]] = {}
        self.stack: list[tuple[Function, Arguments, Frame]] = []
        self.results: dict[tuple[Function, Arguments, Value], Value] = {}

    @abstractmethod
    def call(self, callee: Value, arguments: Arguments, at: Site, this: Value = ()) -> Value: ...

    @abstractmethod
    def member(self, value: Value, key: str, at: Site) -> Value: ...

    @abstractmethod
    def lose(self, value: Iterable[Atom], at: Site) -> None:
        """The value goes where the analysis cannot follow it."""

    @property
    def any_sandbox(self) -> RunsIn:
        """Where a call runs things if its sandbox was not followed."""
        return frozenset({"any-in-entrypoint" if self.reached else "any-in-package"})

    def assumption(self) -> When:
        """What must hold for the code now being read to run, so far as this pass keeps track."""
        return ALWAYS

    def chosen(self, atom: Atom) -> When:
        """What must hold for an object to be the one meant, likewise."""
        return ALWAYS

    def selected(self, item: Value, verdict: Value) -> Value:
        """An item that a search gives if the verdict is true. Here, every one counts."""
        return item

    def distinct(self, atoms: Iterable[Atom]) -> Value:
        return tuple(dict.fromkeys(atoms))

    def evaluate(self, node: Node | None, scope: Scope) -> Value:
        if node is None:
            return UNDEFINED
        self.descend()
        value = self.rules.get(node.type, _each_child)(self, node, scope)
        self.depth -= 1
        return value

    def descend(self, levels: int = 1) -> None:
        self.depth += levels
        self.fuel -= 1
        if self.fuel < 0 or self.depth > MAX_DEPTH:
            raise TooComplex

    def burn(self, amount: int) -> None:
        self.fuel -= amount
        if self.fuel < 0:
            raise TooComplex

    def union(self, values: Iterable[Value], at: Site) -> Value:
        atoms = [atom for value in values for atom in value]
        if len(atoms) < 2:
            return tuple(atoms)
        self.burn(len(atoms) // 4)
        distinct = self.distinct(atoms)
        if len(distinct) <= MAX_ALTERNATIVES:
            return distinct
        self.lose(distinct[MAX_ALTERNATIVES - 1 :], at)
        return tuple(dict.fromkeys(distinct[: MAX_ALTERNATIVES - 1] + ANYTHING))

    def gap(self, what: str, at: Site | Place, *, hides_hooks: bool = False) -> None:
        place = at.place if isinstance(at, Site) else at
        self.facts.add_gap(what, place, "hook" if hides_hooks else "other")


def _each_child(m: Machine, node: Node, scope: Scope) -> Value:
    """Syntax that has no rule still has its parts read."""
    for child in children(node):
        m.lose(m.evaluate(child, scope), Site(scope.script, child))
    return ANYTHING


def new_object(at: Site, props: dict[str, Value] | None = None) -> Object:
    return Object(at, at.node.id, props or {})


def new_array(at: Site, items: Iterable[Value], *, ordered: bool = True) -> Array:
    return Array(at, at.node.id, items=list(items), ordered=ordered)


def new_scope(node: Node, outer: Scope, frame: Frame | None = None) -> Scope:
    names = Object(Site(outer.script, node), -node.id)
    return Scope(outer.script, names, outer, frame or outer.frame)
