"""Runs the interpreter to a fixpoint, widening each slot that was written after a read."""

from marketplace.core.workflows.analysis.domain.facts import Facts, Unresolved
from marketplace.core.workflows.analysis.domain.flow import Flow
from marketplace.core.workflows.analysis.domain.state import Slot
from marketplace.core.workflows.analysis.interpreter import TOO_COMPLEX, Interpreter
from marketplace.core.workflows.analysis.parsing.program import Program
from marketplace.core.workflows.analysis.parsing.syntax import SourceLine
from marketplace.core.workflows.analysis.path_sensitive import PathSensitive
from marketplace.core.workflows.analysis.sandcastle.api import HOOK_LIST

_MAX_PASSES = 5


def interpret(program: Program) -> tuple[Facts, Flow, set[str]]:
    """What was found, the order of the agents, and the files that the entrypoint imports."""
    result = _fixpoint(program, memoises_objects=True)
    has_open_list = any(item.what == HOOK_LIST for item in result.facts.unresolved)
    if has_open_list and result.widened and result.fuel > result.reserve:
        # Memoising makes a function's fresh objects look like one that is written after a read.
        precise = _fixpoint(program, memoises_objects=False)
        result = precise if _blocking(precise.facts) < _blocking(result.facts) else result
    if result.fuel >= 0 and _is_ambiguous(result.facts):
        _pair_agents(result)
    return result.facts, result.flow, result.imported


# CPython keeps frames in 16 KiB chunks, and maps and unmaps one each time that a recursion crosses
# an edge: a fifth of a large analysis. A frame this large gets a chunk with room for all the rest.
interpret.__code__ = interpret.__code__.replace(co_stacksize=2**16)


def _fixpoint(program: Program, *, memoises_objects: bool) -> Interpreter:
    widened: frozenset[Slot] = frozenset()
    for _ in range(_MAX_PASSES):
        result = Interpreter(program, widened, memoises_objects)
        result.run()
        if result.stale_reads <= widened or result.fuel < 0:
            break
        widened |= result.stale_reads
    else:
        result.facts.add_unresolved(TOO_COMPLEX, SourceLine(program.entrypoint, 1), "complexity")
    return result


def _blocking(facts: Facts) -> set[Unresolved]:
    return {item for item in facts.unresolved if item.cause in ("hook", "complexity")}


def _is_ambiguous(facts: Facts) -> bool:
    """Whether a call has a role, provider or model that may not go with the others."""
    choices = (call.choices for call in facts.calls)
    return any(len(own) > 1 or len(own[0].models) > 1 for own in choices)


def _pair_agents(fixpoint: Interpreter) -> None:
    """Refines the agent calls, unless the path-sensitive pass resolves less than the others."""
    facts = fixpoint.facts
    result = PathSensitive(fixpoint.program, fixpoint.widened, fixpoint.memoises_objects)
    if all(call.reached for call in facts.calls):
        result.run_entrypoint()  # the rest of the code has no call to refine
    else:
        result.run()
    resolves_as_much = result.facts.unresolved.keys() <= facts.unresolved.keys()
    if resolves_as_much and _roles(result.facts) >= _roles(facts):
        facts.calls = result.facts.calls


def _roles(facts: Facts) -> set[str]:
    return {choice.role for call in facts.calls for choice in call.choices}
