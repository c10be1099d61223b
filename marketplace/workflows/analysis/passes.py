"""Reading a program over again until what is known of it stands still."""

from marketplace.workflows.analysis.facts import Facts
from marketplace.workflows.analysis.flow import Flow
from marketplace.workflows.analysis.interpreter import TOO_COMPLEX, Interpreter
from marketplace.workflows.analysis.machine import Slot
from marketplace.workflows.analysis.program import Program
from marketplace.workflows.analysis.syntax import Place

_MAX_PASSES = 5


def interpret(program: Program) -> tuple[Facts, Flow, set[str]]:
    """What was found, the order of the agents, and the files that the entrypoint imports."""
    unsteady: frozenset[Slot] = frozenset()
    for _ in range(_MAX_PASSES):
        machine = Interpreter(program, unsteady)
        flow, reached = machine.run()
        if machine.changed_late <= unsteady or machine.fuel < 0:
            break
        unsteady |= machine.changed_late
    else:
        machine.facts.add_gap(TOO_COMPLEX, Place(program.entrypoint, 1), "complexity")
    if machine.fuel >= 0 and _is_ambiguous(machine.facts):
        _pair_agents(program, unsteady, machine.facts)
    return machine.facts, flow, reached


def _is_ambiguous(facts: Facts) -> bool:
    """Whether a model may belong to another provider, or an agent to another role."""
    has_rivals = len({choice.provider for call in facts.calls for choice in call.choices}) > 1
    has_models = any(len(choice.models) > 1 for call in facts.calls for choice in call.choices)
    return (has_rivals and has_models) or any(len(call.choices) > 1 for call in facts.calls)


def _pair_agents(program: Program, unsteady: frozenset[Slot], facts: Facts) -> None:
    """If this pass loses sight of anything, every combination stays listed."""
    from marketplace.workflows.analysis.pairing import Pairing  # few workflows need it

    machine = Pairing(program, unsteady)
    machine.run()
    if machine.facts.gaps.keys() <= facts.gaps.keys() and _roles(machine.facts) >= _roles(facts):
        facts.calls = machine.facts.calls


def _roles(facts: Facts) -> set[str]:
    return {choice.role for call in facts.calls for choice in call.choices}
