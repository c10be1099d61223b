"""Agents that a workflow makes itself: any object with a `buildPrintCommand`."""

import re

from marketplace.core.workflows.analysis import reaches
from marketplace.core.workflows.analysis.facts import RunsIn
from marketplace.core.workflows.analysis.machine import Machine
from marketplace.core.workflows.analysis.syntax import Site
from marketplace.core.workflows.analysis.values import (
    ANY_ARGUMENTS,
    ANYTHING,
    COPIED,
    HOLE,
    Agent,
    Const,
    Function,
    Object,
    Value,
    likely,
    present,
    shown,
    strings,
)

CUSTOM = "custom"
_MODEL_OPTION = re.compile(rf"""\s(?:--model|-m)[ =]["']?([\w.:/@\[\]{HOLE}-]+)""")


def agents_in(m: Machine, made: Object, runs_in: RunsIn, at: Site) -> Value:
    if made not in m.hand_made:
        m.hand_made[made] = ANYTHING  # its own code may run it
        m.hand_made[made] = _read(m, made, at)
    for command, place in m.agent_commands.get(made, ()):
        m.facts.add_command(command, place, runs_in)
    return m.hand_made[made]


def _read(m: Machine, made: Object, at: Site) -> Value:
    """One that copies or wraps an agent of Sandcastle's is still that agent."""
    reaches.report_env(m, m.member((made,), "env", at), "the agent", made.site)
    members = m.member((made,), "buildPrintCommand", at)
    builders, start = tuple(a for a in members if isinstance(a, Function)), len(m.asked)
    built = m.call(builders, ANY_ARGUMENTS, at, (made,))
    if wrapped := made.props.get(COPIED) or tuple(m.asked[start:]):
        return wrapped
    commands = strings(likely(m.member(built, "command", at)))
    known = [command for command in commands if command.strip(HOLE + " ")]
    m.agent_commands[made] = [(shown(command), builders[0].site.place) for command in known]
    named = tuple(Const(match[1]) for one in commands if (match := _MODEL_OPTION.search(one)))
    return (Agent(CUSTOM, named or present(m.member((made,), "model", at))),)
