"""A last, path-sensitive pass, for calls with several possible roles, providers or models.

Constants and agents carry the path condition under which they are chosen, so impossible
combinations are dropped. Only the agent calls are taken from this pass.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import count
from typing import TypeAlias

from marketplace.core.workflows.analysis.domain import heap
from marketplace.core.workflows.analysis.domain.conditions import (
    ALWAYS,
    NEVER,
    Condition,
    both,
    either,
    only_if,
)
from marketplace.core.workflows.analysis.domain.state import Slot, State, TooComplex
from marketplace.core.workflows.analysis.domain.values import (
    ITEMS,
    UNDEFINED,
    UNKNOWN,
    Agent,
    Arguments,
    Array,
    Atom,
    Const,
    Object,
    Pattern,
    Ref,
    Scope,
    Unknown,
    Value,
    feasible,
    text,
)
from marketplace.core.workflows.analysis.interpreter import Interpreter
from marketplace.core.workflows.analysis.javascript import narrowing, statements, string_methods
from marketplace.core.workflows.analysis.javascript.expressions import EQUALITY
from marketplace.core.workflows.analysis.javascript.folding import FALSE, TRUE
from marketplace.core.workflows.analysis.parsing.program import Program
from marketplace.core.workflows.analysis.parsing.syntax import (
    ACCESSES,
    Node,
    children,
    part,
    spelling,
    token,
    written,
)

_SIDES = ("consequence", "alternative")
_NEAREST = 8  # only this many of the innermost conditions count

# When something is true, and when it is false.
Cases: TypeAlias = tuple[Condition, Condition]

_MAX_LABELS = 16


class PathSensitive(Interpreter):
    def __init__(self, program: Program, widened: frozenset[Slot], memoises_objects: bool) -> None:
        super().__init__(program, widened, memoises_objects)
        self._allowance = program.fuel
        self._identities = count()
        self._values: dict[Node, Value] = {}  # the latest of each node
        self._branches: dict[Node, Callable[[], Condition]] = {}  # when a node is reached
        self._outputs: set[Node] = set()  # nodes whose value leaves the branch that they are in
        self._assumed: list[tuple[object, Condition]] = []  # each with its frame
        self._picked: dict[Atom, Condition] = {}  # for atoms that cannot carry their own

    def assumption(self, frame: object = None) -> Condition:
        nearest = self._assumed[-_NEAREST:]
        return reduce(self._both, (when for own, when in nearest if frame in (None, own)), ALWAYS)

    def chosen(self, atom: Atom) -> Condition:
        return self._picked.get(atom, ALWAYS)

    def selected(self, item: Value, verdict: Value) -> Value:
        return item if _truth_cases(verdict)[0] else ()

    def evaluate(self, node: Node | None, scope: Scope) -> Value:
        if node is None:
            return super().evaluate(node, scope)
        kind, depth = node.type, len(self._assumed)
        self._look_ahead(node, kind)
        if branch := self._branches.get(node):
            self._assumed.append((scope.frame, branch()))
        value = self._refined(node, kind, super().evaluate(node, scope))
        if node in self._outputs:
            value = self._tagged(value, self.assumption(scope.frame))
        del self._assumed[depth:]
        if kind == "if_statement" and not branch:
            # What follows a branch that leaves is only reached when that was not taken.
            for side, name in enumerate(_SIDES):
                if (body := node.parts.get(name)) and narrowing.exit_of([body]):
                    self._assumed.append((scope.frame, self._side(node, 1 - side)))
        self._values[node] = value
        return value

    def member(self, value: Value, key: str, at: Node) -> Value:
        found = []
        for atom in value:
            own = self._tagged(super().member((atom,), key, at), self._which(value, atom))
            if isinstance(atom, Symbolic | Ref):
                source = atom.identity if isinstance(atom, Symbolic) else atom
                own = tuple(Symbolic(hash((source, key))) if a is UNKNOWN else a for a in own)
            found.append(own)
        return self.union(found, at)

    def call(self, callee: Value, arguments: Arguments, at: Node, this: Value = ()) -> Value:
        held = self._held(at.parts.get("function"))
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
            self._charge(1)
            if isinstance(first, Const | Agent):
                merged[atom] = replace(first, when=either((first.when, condition_of(atom))))
            elif isinstance(first, Symbolic):
                is_same = isinstance(atom, Symbolic) and atom.identity == first.identity
                merged[atom] = first if is_same else UNKNOWN
        return tuple(merged.values())

    def _charge(self, amount: int) -> None:
        """Pays for path conditions apart from the fuel, which must run out as in other passes."""
        self._allowance -= amount
        if self._allowance < 0:
            raise TooComplex

    def _both(self, one: Condition, other: Condition) -> Condition:
        self._charge(len(one) * len(other))
        return both(one, other)

    def _look_ahead(self, node: Node, kind: str) -> None:
        if kind in ("if_statement", "ternary_expression"):
            for side, name in enumerate(_SIDES):
                if body := node.parts.get(name):
                    self._branches[body] = partial(self._side, node, side)
                    self._outputs.update([body] if kind == "ternary_expression" else [])
        elif kind == "switch_statement":
            for lines, labels, is_default in statements.switch_bodies(node):
                reached = partial(self._case, node, labels, is_default)
                self._charge(len(labels))
                self._branches.update((line, reached) for line in lines)
        elif kind in ("return_statement", "assignment_expression"):
            self._outputs.update(children(node)[-1:])

    def _value(self, node: Node | None) -> Value:
        return self._values.get(node, (UNKNOWN,)) if node else (UNKNOWN,)

    def _side(self, node: Node, side: int) -> Condition:
        return _truth_cases(self._value(node.parts.get("condition")))[side]

    def _case(self, switch: Node, labels: list[Node], is_default: bool) -> Condition:
        """The condition of a `switch` case. For the default, `labels` are those that miss it."""
        self._charge(8 * len(labels))
        subject = self._value(switch.parts.get("value"))
        tests = [_equality_cases(subject, self._value(label)) for label in labels]
        if is_default:
            return reduce(self._both, (no for _, no in tests), ALWAYS)
        return either(yes for yes, _ in tests)

    def _refined(self, node: Node, kind: str, value: Value) -> Value:
        if value is UNDEFINED and kind != "subscript_expression":
            return value
        if kind == "subscript_expression":
            value = self._each_tagged(value, self._held(node))
        elif kind == "identifier" and len(value) > 1:
            ones = with_conditions(value)
            value = self._each_tagged(value, {a: w for a, w in ones if isinstance(a, Const)})
        if UNKNOWN not in value and value[:1] not in ((TRUE,), (FALSE,)):
            return value
        cases = cases_of(self, node, self._value) if kind.endswith("_expression") else None
        if cases and (kind == "call_expression" or value == (UNKNOWN,)):
            return (Symbolic(next(self._identities), cases),)
        return tuple(Symbolic(next(self._identities)) if a is UNKNOWN else a for a in value)

    def _each_tagged(self, value: Value, cases: dict[Atom, Condition]) -> Value:
        return tuple(a for atom in value for a in self._tagged((atom,), cases.get(atom, ALWAYS)))

    def _held(self, access: Node | None) -> dict[Atom, Condition]:
        """When `table[key]` or `entry.key` gives each thing that it may."""
        if not access or access.type not in ACCESSES:
            return {}
        held: dict[Atom, Condition] = {}
        holders, index = self._value(access.parts.get("object")), access.parts.get("index")
        for holder in (atom for atom in holders if isinstance(atom, Object)):
            keys = list(holder.props) if index else [spelling(access.parts.get("property"))]
            self._charge(4 * len(keys))
            for key in keys:
                when = _equality_cases(self._value(index), text(key))[0] if index else ALWAYS
                when = self._both(when, self._which(holders, holder))
                for atom in holder.props.get(key, ()):
                    held[atom] = either((held.get(atom, NEVER), when))
        return {atom: when for atom, when in held.items() if when}

    def _which(self, value: Value, atom: Atom) -> Condition:
        """When one of several objects or functions is the one meant."""
        if len(value) < 2 or not isinstance(atom, Object | Ref):
            return condition_of(atom)
        rivals = frozenset(one for one in value if isinstance(one, Object | Ref))
        if len(rivals) < 2 or atom not in rivals:
            return condition_of(atom)
        return both(only_if(rivals, atom), self.chosen(atom))

    def _tagged(self, value: Value, when: Condition) -> Value:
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


@dataclass(frozen=True, eq=False, slots=True)
class Symbolic(Unknown):
    """A symbolic value: an unknown with an identity. In a set of atoms it equals any unknown."""

    identity: int
    cases: Cases | None = None  # for a test's result

    def __eq__(self, other: object) -> bool:
        return other is UNKNOWN or isinstance(other, Symbolic)

    def __hash__(self) -> int:
        return hash(UNKNOWN)


def condition_of(atom: Atom) -> Condition:
    return atom.when if isinstance(atom, Const | Agent) else ALWAYS


def cases_of(state: State, test: Node, value_of: Callable[[Node | None], Value]) -> Cases | None:
    """When a test that has just been read is true, and when it is false."""
    if test.type == "call_expression":
        callee, given = test.parts.get("function"), children(test.parts.get("arguments"))
        name = written(part(callee, "property"))
        if len(given) != 1 or name not in (*string_methods.PREDICATES, "test"):
            return None
        return _predicate(state, value_of(part(callee, "object")), name, value_of(given[0]))
    operator = token(test, "operator")
    left, right = value_of(test.parts.get("left")), value_of(test.parts.get("right"))
    if operator == "!":
        return _truth_cases(value_of(test.parts.get("argument")))[::-1]
    if operator in EQUALITY:
        yes, no = _equality_cases(*sorted((left, right), key=_is_constant))
        return (yes, no) if EQUALITY[operator] else (no, yes)
    if operator == "||":
        (one, not_one), (other, not_other) = _truth_cases(left), _truth_cases(right)
        return either((one, other)), both(not_one, not_other)
    return None


def _predicate(state: State, receiver: Value, name: str, argument: Value) -> Cases | None:
    match receiver:
        case (Array() as labels,) if len(labels.items) <= _MAX_LABELS and not labels.escaped:
            tests = [_equality_cases(argument, label) for label in labels.items]
            if not tests or not labels.ordered or heap.is_open(state, labels, ITEMS):
                return None
            return either(yes for yes, _ in tests), reduce(both, (no for _, no in tests))
        case (Pattern(),):
            answers = [
                (string_methods.answer(state, receiver, name, (a,)), w)
                for a, w in with_conditions(argument)
            ]
        case _ if any(isinstance(atom, Const) for atom in receiver):
            answers = [
                (string_methods.answer(state, (a,), name, argument), w)
                for a, w in with_conditions(receiver)
            ]
        case _:
            return None
    yes = either(when for answer, when in answers if answer is not False)
    return yes, either(when for answer, when in answers if answer is not True)


def _is_constant(value: Value) -> bool:
    return len(value) == 1 and isinstance(value[0], Const)


def _truth_cases(value: Value) -> Cases:
    """When a value is truthy, and when it is falsy."""
    cases = [_truth(atom) for atom in feasible(value)]
    return either(yes for yes, _ in cases), either(no for _, no in cases)


def _truth(atom: Atom) -> Cases:
    if isinstance(atom, Symbolic):
        subject = (atom.identity, "truthy")
        return atom.cases or (only_if(subject, True), only_if(subject, False))
    if isinstance(atom, Const) and (atom.exact or atom.kind == "nullish"):
        return (NEVER, atom.when) if atom.falsy else (atom.when, NEVER)
    return (condition_of(atom), NEVER) if isinstance(atom, Object | Agent) else (ALWAYS, ALWAYS)


def _equality_cases(value: Value, label: Value) -> Cases:
    """When a value equals a constant, and when it does not."""
    if len(label) != 1 or not isinstance(label[0], Const) or not label[0].exact:
        return ALWAYS, ALWAYS
    atoms, text = feasible(value), label[0].text
    spelled = [atom.text if isinstance(atom, Const) and atom.exact else None for atom in atoms]
    pairs = list(zip(spelled, map(condition_of, atoms), strict=True))
    yes = either(when for known, when in pairs if known in (text, None))
    no = either(when for known, when in pairs if known != text)
    if (subject := _subject(atoms)) is None:
        return yes, no
    return both(yes, only_if(subject, text)), both(no, only_if(subject, text, False))


def _subject(value: Value) -> Hashable:
    identities = frozenset(atom.identity for atom in value if isinstance(atom, Symbolic))
    if identities or any(atom is UNKNOWN for atom in value):
        return identities or None
    return frozenset(value)


def with_conditions(value: Value) -> Iterator[tuple[Atom, Condition]]:
    """Each atom of a value, and when it is the one."""
    atoms = feasible(value)
    subject = _subject(atoms) if len(atoms) > 1 else None
    for atom in atoms:
        answer = atom.text if isinstance(atom, Const) else UNKNOWN
        yield atom, ALWAYS if subject is None else only_if(subject, answer)
