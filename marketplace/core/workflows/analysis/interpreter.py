"""One pass over a whole program: the entrypoint first, then a sweep of what it never reached."""

from collections.abc import Callable, Iterable
from functools import partial

from marketplace.core.workflows.analysis import (
    call_sites,
    calls,
    escapes,
    expressions,
    literals,
    loops,
    members,
    modules,
    statements,
)
from marketplace.core.workflows.analysis.flow import Flow
from marketplace.core.workflows.analysis.machine import Machine, TooComplex
from marketplace.core.workflows.analysis.syntax import Place, Site
from marketplace.core.workflows.analysis.values import (
    ANY_ARGUMENTS,
    Arguments,
    Atom,
    Function,
    Value,
)

TOO_COMPLEX = "code that is nested too deeply, or repeats too much, to be followed"


class Interpreter(Machine):
    rules = {
        **literals.RULES,
        **expressions.RULES,
        **statements.RULES,
        **loops.RULES,
        **call_sites.RULES,
        **modules.RULES,
    }

    def call(self, callee: Value, arguments: Arguments, at: Site, this: Value = ()) -> Value:
        self.descend()
        self.burn(len(callee) * (1 + len(arguments.given)))
        results = [calls.call(self, atom, arguments, at, this) for atom in callee]
        self.depth -= 1
        return self.union(results, at)

    def member(self, value: Value, key: str, at: Site) -> Value:
        self.burn(len(value))
        return self.union([members.member(self, atom, key, at) for atom in value], at)

    def lose(self, value: Iterable[Atom], at: Site) -> None:
        self.descend()
        escapes.lose(self, value, at)
        self.depth -= 1

    def run(self) -> None:
        self._load(self.program.entrypoint)
        flow, self.flow, self.reached = self.flow, Flow(), False
        self.imported = set(self.modules)
        self.results.clear()
        for path in self.program.code:
            self.flow.last = ()
            self._load(path)
        # The list grows as functions make more of them.
        read: set[int] = set()
        for function in self.functions:
            if not function.called and function.origin not in read:
                read.add(function.origin)
                self.flow.last = ()
                self._call_blindly(function)
                self._call_lost_functions()
        self.flow = flow if flow.steps else self.flow

    def _load(self, path: str) -> None:
        self._attempt(partial(modules.load, self, path), Place(path, 1))
        self._call_lost_functions()

    def _call_lost_functions(self) -> None:
        for function in self.lost_functions:  # it grows on the way
            self._call_blindly(function, loses_result=True)
        self.lost_functions.clear()

    def _call_blindly(self, function: Function, *, loses_result: bool = False) -> None:
        def work() -> None:
            result = self.call((function,), ANY_ARGUMENTS, function.site)
            self.lose(result if loses_result else (), function.site)

        self._attempt(work, function.site.place)

    def _attempt(self, work: Callable[[], object], place: Place) -> None:
        if self.fuel < 0:
            return
        try:
            work()
        except (TooComplex, RecursionError):
            self.facts.add_gap(TOO_COMPLEX, place, "complexity")
            self.depth, self.copies = 0, 1
            self.stack.clear()
            self.unrolled.clear()
