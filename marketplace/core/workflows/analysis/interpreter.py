"""One pass over a program: the entrypoint, escaped functions, then code that nothing calls."""

from collections.abc import Callable, Iterable
from functools import partial

from marketplace.core.workflows.analysis.domain.flow import Flow
from marketplace.core.workflows.analysis.domain.state import State, TooComplex
from marketplace.core.workflows.analysis.domain.values import (
    ANY_ARGUMENTS,
    Arguments,
    Atom,
    Function,
    Ref,
    Value,
)
from marketplace.core.workflows.analysis.host import access, environment
from marketplace.core.workflows.analysis.javascript import (
    calls,
    expressions,
    literals,
    modules,
    statements,
)
from marketplace.core.workflows.analysis.parsing.syntax import Node, SourceLine
from marketplace.core.workflows.analysis.runtime import dispatch, externals
from marketplace.core.workflows.analysis.sandcastle import agents

TOO_COMPLEX = "code that is nested too deeply, or repeats too much, to be followed"


class Interpreter(State):
    evaluators = {
        **literals.EVALUATORS,
        **expressions.EVALUATORS,
        **statements.EVALUATORS,
        **calls.EVALUATORS,
        **modules.EVALUATORS,
    }
    call_member = dispatch.call_member
    assign = dispatch.assign
    read_external = externals.read
    import_package = externals.import_package
    report_listing = environment.report_listing
    report_definition = agents.report_definition

    def is_text_tag(self, tag: Ref) -> bool:
        return tag.name == "String.raw" or access.kind_of(tag) == "process"

    def call(self, callee: Value, arguments: Arguments, at: Node, this: Value = ()) -> Value:
        self.descend()
        self.spend(len(callee) * (1 + len(arguments.given)))
        results: Value = ()
        for atom in callee:
            results += dispatch.call(self, atom, arguments, at, this)
        self.depth -= 1
        return self.normalised(results, at)

    def member(self, value: Value, key: str, at: Node) -> Value:
        self.spend(len(value))
        found: Value = ()
        for atom in value:
            found += dispatch.member(self, atom, key, at)
        return self.normalised(found, at)

    def escape(self, value: Iterable[Atom], at: Node) -> None:
        self.descend()
        dispatch.escape(self, value, at)
        self.depth -= 1

    def run_entrypoint(self) -> None:
        self._load(self.program.entrypoint)

    def run(self) -> None:
        self.run_entrypoint()
        flow, self.flow, self.reached = self.flow, Flow(), False
        self.imported = set(self.modules)
        self.results.clear()
        for path in self.program.code:
            self.flow.last = ()
            self._load(path)
        # The list grows as functions make more of them.
        read: set[int] = set()
        for function in self.functions:
            if not function.called and function.site_id not in read:
                read.add(function.site_id)
                self.flow.last = ()
                self._call_with_unknowns(function)
                self._call_escaped_functions()
        self.flow = flow if flow.steps else self.flow

    def _load(self, path: str) -> None:
        self._attempt(partial(modules.load, self, path), SourceLine(path, 1))
        self._call_escaped_functions()

    def _call_escaped_functions(self) -> None:
        while self.escaped_functions or self.postponed_modules:
            for function in self.escaped_functions:  # both lists grow on the way
                self._call_with_unknowns(function, result_escapes=True)
            self.escaped_functions.clear()
            for path in self.postponed_modules:
                self._attempt(partial(self._load_postponed, path), SourceLine(path, 1))
            self.postponed_modules.clear()

    def _load_postponed(self, path: str) -> None:
        """The code that required it went on with an unknown value, so its exports escape."""
        exports = modules.load(self, path)
        if scope := self.modules.get(path):
            self.escape(exports, scope.names.site)

    def _call_with_unknowns(self, function: Function, *, result_escapes: bool = False) -> None:
        def work() -> None:
            result = self.call((function,), ANY_ARGUMENTS, function.site)
            self.escape(result if result_escapes else (), function.site)

        self._attempt(work, function.site.place)

    def _attempt(self, work: Callable[[], object], place: SourceLine) -> None:
        if self.fuel < 0:
            return
        try:
            work()
        except (TooComplex, RecursionError):
            self.facts.add_unresolved(TOO_COMPLEX, place, "complexity")
            self.depth, self.copies = 0, 1
            self.stack.clear()
            self.unrolled.clear()
