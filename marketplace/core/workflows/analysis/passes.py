"""Reading a program over again until what is known of it stands still."""

from marketplace.core.workflows.analysis.facts import Facts, Gap
from marketplace.core.workflows.analysis.flow import Flow
from marketplace.core.workflows.analysis.interpreter import TOO_COMPLEX, Interpreter
from marketplace.core.workflows.analysis.machine import Slot
from marketplace.core.workflows.analysis.program import Program
from marketplace.core.workflows.analysis.sandcastle import HOOK_LIST
from marketplace.core.workflows.analysis.syntax import Place

_MAX_PASSES = 5


def interpret(program: Program) -> tuple[Facts, Flow, set[str]]:
    """What was found, the order of the agents, and the files that the entrypoint imports."""
    machine = _settled(program, shares_objects=True)
    has_open_list = any(gap.what == HOOK_LIST for gap in machine.facts.gaps)
    if has_open_list and machine.unsteady and machine.fuel > machine.reserve:
        # What seemed a late change may be one to a fresh object, from a function called again.
        closer = _settled(program, shares_objects=False)
        machine = closer if _blocking(closer.facts) < _blocking(machine.facts) else machine
    if machine.fuel >= 0 and _is_ambiguous(machine.facts):
        _pair_agents(machine)
    return machine.facts, machine.flow, machine.imported


def _settled(program: Program, *, shares_objects: bool) -> Interpreter:
    unsteady: frozenset[Slot] = frozenset()
    for _ in range(_MAX_PASSES):
        machine = Interpreter(program, unsteady, shares_objects)
        machine.run()
        if machine.changed_late <= unsteady or machine.fuel < 0:
            break
        unsteady |= machine.changed_late
    else:
        machine.facts.add_gap(TOO_COMPLEX, Place(program.entrypoint, 1), "complexity")
    return machine


def _blocking(facts: Facts) -> set[Gap]:
    return {gap for gap in facts.gaps if gap.cause in ("hook", "complexity")}


def _is_ambiguous(facts: Facts) -> bool:
    """Whether a call has a role, provider or model that may not go with the others."""
    choices = (call.choices for call in facts.calls)
    return any(len(own) > 1 or len(own[0].models) > 1 for own in choices)


def _pair_agents(settled: Interpreter) -> None:
    """If this pass loses sight of anything, every combination stays listed."""
    from marketplace.core.workflows.analysis.pairing import Pairing  # few workflows need it

    facts = settled.facts
    machine = Pairing(settled.program, settled.unsteady, settled.shares_objects)
    machine.run()
    if machine.facts.gaps.keys() <= facts.gaps.keys() and _roles(machine.facts) >= _roles(facts):
        facts.calls = machine.facts.calls


def _roles(facts: Facts) -> set[str]:
    return {choice.role for call in facts.calls for choice in call.choices}
