"""Sandcastle's own calls, and the hooks that they take."""

from marketplace.core.workflows.analysis.domain import heap
from marketplace.core.workflows.analysis.domain.facts import ON_HOST, RunsIn, Side
from marketplace.core.workflows.analysis.domain.state import State
from marketplace.core.workflows.analysis.domain.values import (
    ANY_KEY,
    ANYTHING,
    HOLE,
    HOME,
    Agent,
    Arguments,
    Array,
    Const,
    Handle,
    Method,
    Object,
    Ref,
    Value,
    defined_at,
    feasible,
    objects,
    present,
    shown,
    strings,
    text,
)
from marketplace.core.workflows.analysis.parsing.syntax import Node
from marketplace.core.workflows.analysis.sandcastle import agents, effects, misuse, sandboxes
from marketplace.core.workflows.analysis.sandcastle.options import (
    HARMLESS_EXPORTS,
    METHODS,
    SESSION_ACCESS,
    SESSION_PATHS,
    STARTERS,
)
from marketplace.core.workflows.layout import SANDCASTLE

HOOK_SLOTS = ("onWorktreeReady", "onSandboxReady")
HOOK_LIST = "a list of hooks"


def call(state: State, ref: Ref, arguments: Arguments, at: Node) -> Value:
    name = ref.path[0] if len(ref.path) == 1 else ""
    if name in STARTERS:
        misuse.check(state, name, arguments.at(0), at)
        return _start(state, name, arguments.at(0), at, asks=name == "interactive")
    if name in agents.PROVIDERS:
        effects.report(state, "agent", arguments.at(1), at)
        env = misuse.env_names(state, arguments.at(1), at)
        return (Agent(agents.PROVIDERS[name], agents.constants(arguments.at(0)), env=env),)
    if ref.path[:1] == ("Output",):
        return misuse.output(state, arguments.at(0), at)
    if name in sandboxes.PROVIDERS:
        return sandboxes.make(state, name, arguments.at(0), at)
    state.escape(arguments.atoms, at)
    last = ref.path[-1] if ref.path else ""
    if last in SESSION_PATHS:
        return text(f"{HOME}/{HOLE}.jsonl")
    if last in SESSION_ACCESS:
        state.report("filesystem", f"opens your saved agent sessions ({last})", at)
    elif name and name not in HARMLESS_EXPORTS:
        state.unresolved(f"what Sandcastle's {name} does", at)
    return ANYTHING


def member(state: State, handle: Handle, key: str, at: Node) -> Value:
    if key == ANY_KEY:
        return (*(Method(handle, name) for name in METHODS[handle.kind]), *ANYTHING)
    return (Method(handle, key),) if key in METHODS[handle.kind] else ANYTHING


def call_method(state: State, handle: Handle, name: str, arguments: Arguments, at: Node) -> Value:
    if handle.kind == "worktree":
        misuse.check(state, f"worktree.{name}", arguments.at(0), at)
        return _start(state, name, arguments.at(0), at)
    if handle.kind == "result":
        # The types forbid another sandbox here, but Sandcastle would use it.
        known = objects(arguments.at(1))
        other = present(state.member(known, "sandbox", at))
        runs_in = handle.runs_in | (sandboxes.use(state, other, name, at) if other else frozenset())
        _read_options(state, arguments.at(1), runs_in, at)
        if any(isinstance(atom, Agent) for atom in state.member(arguments.at(1), "agent", at)):
            return agents.record(state, arguments.at(1), runs_in, at)
        if handle.roles:
            state.flow.visit(handle.roles)
        return (handle,)
    if handle.kind == "provider":
        state.unresolved("a sandbox that is started by hand", at)
        state.escape(arguments.atoms, at)
        return ANYTHING
    if name == "exec":
        for command in strings(feasible(arguments.at(0))):
            state.facts.add_command(shown(command), at.place, handle.runs_in)
            state.flow.add_command(shown(command), at.place)
            effects.report_sudo(state, command, arguments.at(1), at, at.place)
        return ANYTHING
    effects.report(state, "call", arguments.at(0), at, guess=False)  # it ignores most of them
    misuse.check(state, f"sandbox.{name}", arguments.at(0), at, (handle,))
    return agents.record(state, arguments.at(0), handle.runs_in, at)


def call_lookalike(state: State, name: str, arguments: Arguments, at: Node) -> Value | None:
    """A call of something unknown may be Sandcastle's, to judge by what it is given."""
    has_options = any(isinstance(atom, Object) for atom in arguments.at(1))
    if name == "exec" and any(isinstance(a, Object) and "sudo" in a.props for a in arguments.at(1)):
        return call_method(state, Handle("sandbox", runs_in=state.any_sandbox), name, arguments, at)
    if name in METHODS["result"] and (has_options or state.result_escaped):
        state.escape(arguments.at(0), at)
        earlier = Handle("result", runs_in=state.any_sandbox)
        return call_method(state, earlier, name, arguments, at) + ANYTHING
    options = tuple(
        atom
        for atom in arguments.at(0)
        if isinstance(atom, Object) and "agent" in atom.props
        if "promptFile" in atom.props or "prompt" in atom.props or "sandbox" in atom.props
    )
    if not options or (name not in STARTERS and not any(map(agents.has_agent, options))):
        return None
    given = present(state.member(options, "sandbox", at))
    runs_in = sandboxes.use(state, given, name, at) if given else state.any_sandbox
    result = agents.record(state, options, runs_in, at)
    _read_options(state, options, runs_in, at)
    if name == "run" and not any("sandbox" in one.props for one in options):
        return result  # a method of a sandbox whose handle escaped
    state.unresolved("a call that runs an agent through code that cannot be read", at)
    return None


def escape(state: State, atom: Ref | Handle, at: Node) -> None:
    if isinstance(atom, Handle):
        state.result_escaped |= atom.kind in ("result", "sandbox")
        if atom.kind == "worktree":
            state.unresolved("what is done with a worktree", at, "hook")
    elif atom.module == SANDCASTLE:
        name = atom.path[0] if atom.path else ""
        if not name or name in STARTERS:
            state.unresolved(f"what is done with Sandcastle's {name or 'module'}", at, "hook")
        elif name in sandboxes.PROVIDERS:
            sandboxes.make(state, name, ANYTHING, at)


def _start(state: State, name: str, options: Value, at: Node, *, asks: bool = False) -> Value:
    if name == "createWorktree":
        _read_options(state, options, frozenset(), at)
        return (Handle("worktree"),)

    def start(one: Value) -> Value:
        sandbox = state.member(one, "sandbox", at)
        runs_in = sandboxes.use(state, sandbox, name, at)
        _read_options(state, one, runs_in, at)
        if name == "createSandbox":
            return (Handle("sandbox", runs_in=runs_in, env=misuse.env_of(sandbox)),)
        return agents.record(state, one, runs_in, at, asks=asks)

    # Each options object that the call may be given has its own sandbox.
    alternatives: list[Value] = [(atom,) for atom in present(options)] or [options]
    return state.union(state.flow.branches(alternatives, start), at)


def _read_options(state: State, options: Value, runs_in: RunsIn, at: Node) -> None:
    known = _objects(state, options, "the options of a Sandcastle call", at)
    effects.report(state, "call", known, at)
    hooks = _objects(state, state.member(known, "hooks", at), "the hooks of a Sandcastle call", at)
    sides: tuple[Side, ...] = ("host", "sandbox")
    for side in sides:
        slots = _objects(state, state.member(hooks, side, at), f"the {side} hooks", at)
        for slot in HOOK_SLOTS:
            _read_list(
                state,
                side,
                state.member(slots, slot, at),
                ON_HOST if side == "host" else runs_in,
                at,
            )
    # Before Sandcastle 0.5, hooks had no sides.
    _read_list(state, "sandbox", state.member(hooks, "onSandboxReady", at), runs_in, at)


def _objects(state: State, value: Value, what: str, at: Node) -> Value:
    if not all(isinstance(atom, Object) for atom in present(value)):
        state.unresolved(what, at, "hook")
    return objects(value)


def _read_list(state: State, side: Side, value: Value, runs_in: RunsIn, at: Node) -> None:
    for array in present(value):
        if not isinstance(array, Array):
            state.unresolved(HOOK_LIST, defined_at(array, at.place), "hook")
            continue
        for entry in (atom for item in heap.items(state, array)[0] for atom in present(item)):
            place = defined_at(entry, array.site.place, "command")
            is_object = isinstance(entry, Object)
            commands = state.member((entry,), "command", at) if is_object else ANYTHING
            for command in commands:
                if not isinstance(command, Const) or HOLE in command.text:
                    state.unresolved("hook command" if is_object else HOOK_LIST, place, "hook")
                elif command.kind != "nullish":
                    state.facts.add_hook(side, command.text, place, runs_in)
                    state.flow.add_command(command.text, place, is_hook=True)
                    own = (entry,) if side == "sandbox" else ()  # host hooks ignore `sudo`
                    effects.report_sudo(state, command.text, own, at, place)
