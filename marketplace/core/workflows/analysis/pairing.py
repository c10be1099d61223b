"""A further pass, for a call with several possible roles, providers or models.

It notes on each constant and agent the conditions under which it is chosen, so that those
which one setting picks stay together. Nothing but the agents is taken from it.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial, reduce
from itertools import count

from tree_sitter import Node

from marketplace.core.workflows.analysis import guards, settings, statements
from marketplace.core.workflows.analysis.conditions import (
    ALWAYS,
    NEVER,
    When,
    both,
    either,
    only_if,
)
from marketplace.core.workflows.analysis.folding import FALSE, TRUE
from marketplace.core.workflows.analysis.interpreter import Interpreter
from marketplace.core.workflows.analysis.machine import Slot, TooComplex
from marketplace.core.workflows.analysis.program import Program
from marketplace.core.workflows.analysis.settings import Setting, when_of
from marketplace.core.workflows.analysis.syntax import ACCESSES, Site, children, part, spelling
from marketplace.core.workflows.analysis.values import (
    UNKNOWN,
    Agent,
    Arguments,
    Atom,
    Const,
    Object,
    Ref,
    Scope,
    Value,
    text,
)

_SIDES = ("consequence", "alternative")
_NEAREST = 8  # of the conditions that code stands under, those that count


class Pairing(Interpreter):
    def __init__(self, program: Program, unsteady: frozenset[Slot], shares_objects: bool) -> None:
        super().__init__(program, unsteady, shares_objects)
        self._allowance = program.fuel
        self._identities = count()
        self._values: dict[int, Value] = {}  # the latest of each node
        self._branches: dict[int, Callable[[], When]] = {}  # when a node is reached
        self._outputs: set[int] = set()  # nodes whose value leaves the branch that they are in
        self._assumed: list[tuple[object, When]] = []  # each with its frame
        self._picked: dict[Atom, When] = {}  # for atoms that cannot carry their own

    def assumption(self, frame: object = None) -> When:
        nearest = self._assumed[-_NEAREST:]
        return reduce(self._both, (when for own, when in nearest if frame in (None, own)), ALWAYS)

    def chosen(self, atom: Atom) -> When:
        return self._picked.get(atom, ALWAYS)

    def selected(self, item: Value, verdict: Value) -> Value:
        return item if settings.truth(verdict)[0] else ()

    def evaluate(self, node: Node | None, scope: Scope) -> Value:
        if node is None:
            return super().evaluate(node, scope)
        self._look_ahead(node)
        depth = len(self._assumed)
        if branch := self._branches.get(node.id):
            self._assumed.append((scope.frame, branch()))
        value = self._refined(node, super().evaluate(node, scope))
        if node.id in self._outputs:
            value = self._tagged(value, self.assumption(scope.frame))
        del self._assumed[depth:]
        if node.type == "if_statement" and not branch:
            # What follows a branch that leaves is only reached when that was not taken.
            for side, name in enumerate(_SIDES):
                if (body := part(node, name)) and guards.exit_of([body]):
                    self._assumed.append((scope.frame, self._side(node, 1 - side)))
        self._values[node.id] = value
        return value

    def member(self, value: Value, key: str, at: Site) -> Value:
        found = []
        for atom in value:
            own = self._tagged(super().member((atom,), key, at), self._which(value, atom))
            if isinstance(atom, Setting | Ref):
                source = atom.identity if isinstance(atom, Setting) else atom
                own = tuple(Setting(hash((source, key))) if a is UNKNOWN else a for a in own)
            found.append(own)
        return self.union(found, at)

    def call(self, callee: Value, arguments: Arguments, at: Site, this: Value = ()) -> Value:
        held = self._held(part(at.node, "function"))
        results = []
        for atom in callee:
            result = super().call((atom,), arguments, at, this)
            results.append(self._tagged(result, held.get(atom, self._which(callee, atom))))
        return self.union(results, at)

    def distinct(self, atoms: Iterable[Atom]) -> Value:
        merged: dict[Atom, Atom] = {}
        for atom in atoms:
            if (first := merged.setdefault(atom, atom)) is atom:
                continue
            self._spend(1)
            if isinstance(first, Const | Agent):
                merged[atom] = replace(first, when=either((first.when, when_of(atom))))
            elif isinstance(first, Setting):
                is_same = isinstance(atom, Setting) and atom.identity == first.identity
                merged[atom] = first if is_same else UNKNOWN
        return tuple(merged.values())

    def _spend(self, amount: int) -> None:
        """Apart from the fuel, which must run low where it did in the other passes."""
        self._allowance -= amount
        if self._allowance < 0:
            raise TooComplex

    def _both(self, one: When, other: When) -> When:
        self._spend(len(one) * len(other))
        return both(one, other)

    def _look_ahead(self, node: Node) -> None:
        if node.type in ("if_statement", "ternary_expression"):
            for side, name in enumerate(_SIDES):
                if body := part(node, name):
                    self._branches[body.id] = partial(self._side, node, side)
                    self._outputs.update([body.id] if node.type == "ternary_expression" else [])
        elif node.type == "switch_statement":
            for lines, labels, is_default in statements.switch_bodies(node):
                reached = partial(self._case, node, labels, is_default)
                self._spend(len(labels))
                self._branches.update((line.id, reached) for line in lines)
        elif node.type in ("return_statement", "assignment_expression"):
            self._outputs.update(child.id for child in children(node)[-1:])

    def _value(self, node: Node | None) -> Value:
        return self._values.get(node.id, (UNKNOWN,)) if node else (UNKNOWN,)

    def _side(self, node: Node, side: int) -> When:
        return settings.truth(self._value(part(node, "condition")))[side]

    def _case(self, switch: Node, labels: list[Node], is_default: bool) -> When:
        """A default's labels are all the others."""
        self._spend(8 * len(labels))
        subject = self._value(part(switch, "value"))
        tests = [settings.equality(subject, self._value(label)) for label in labels]
        if is_default:
            return reduce(self._both, (no for _, no in tests), ALWAYS)
        return either(yes for yes, _ in tests)

    def _refined(self, node: Node, value: Value) -> Value:
        if node.type == "subscript_expression":
            value = self._each_tagged(value, self._held(node))
        elif node.type == "identifier" and len(value) > 1:
            ones = settings.one_by_one(value)
            value = self._each_tagged(value, {a: w for a, w in ones if isinstance(a, Const)})
        if UNKNOWN in value or value[:1] in ((TRUE,), (FALSE,)):
            cases = settings.cases_of(self, node, self._value)
            if cases and (node.type == "call_expression" or value == (UNKNOWN,)):
                return (Setting(next(self._identities), cases),)
        return tuple(Setting(next(self._identities)) if a is UNKNOWN else a for a in value)

    def _each_tagged(self, value: Value, cases: dict[Atom, When]) -> Value:
        return tuple(a for atom in value for a in self._tagged((atom,), cases.get(atom, ALWAYS)))

    def _held(self, access: Node | None) -> dict[Atom, When]:
        """When `table[key]` or `entry.key` gives each thing that it may."""
        if not access or access.type not in ACCESSES:
            return {}
        held: dict[Atom, When] = {}
        holders, index = self._value(part(access, "object")), part(access, "index")
        for holder in (atom for atom in holders if isinstance(atom, Object)):
            keys = list(holder.props) if index else [spelling(part(access, "property"))]
            self._spend(4 * len(keys))
            for key in keys:
                when = settings.equality(self._value(index), text(key))[0] if index else ALWAYS
                when = self._both(when, self._which(holders, holder))
                for atom in holder.props.get(key, ()):
                    held[atom] = either((held.get(atom, NEVER), when))
        return {atom: when for atom, when in held.items() if when}

    def _which(self, value: Value, atom: Atom) -> When:
        """When one of several objects or functions is the one meant."""
        rivals = frozenset(one for one in value if isinstance(one, Object | Ref))
        if len(rivals) < 2 or atom not in rivals:
            return when_of(atom)
        return both(only_if(rivals, atom), self.chosen(atom))

    def _tagged(self, value: Value, when: When) -> Value:
        if when == ALWAYS:
            return value
        for atom in (atom for atom in value if isinstance(atom, Object | Ref)):
            earlier = self._picked.get(atom, when)
            self._picked[atom] = self._both(earlier, when) or either((earlier, when))
        return tuple(
            replace(atom, when=self._both(atom.when, when))
            if isinstance(atom, Const | Agent)
            else atom
            for atom in value
        )
