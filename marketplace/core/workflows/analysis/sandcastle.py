"""Sandcastle's own calls, and the hooks that they take."""

from marketplace.core.workflows.analysis import agents, heap, misuse, reaches, sandboxes
from marketplace.core.workflows.analysis.facts import ON_HOST, RunsIn, Side
from marketplace.core.workflows.analysis.machine import Machine
from marketplace.core.workflows.analysis.options import (
    HARMLESS_EXPORTS,
    METHODS,
    SESSION_ACCESS,
    SESSION_PATHS,
    STARTERS,
)
from marketplace.core.workflows.analysis.program import SANDCASTLE
from marketplace.core.workflows.analysis.syntax import Site
from marketplace.core.workflows.analysis.values import (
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
    likely,
    origin_of,
    present,
    shown,
    strings,
    text,
)

HOOK_SLOTS = ("onWorktreeReady", "onSandboxReady")
HOOK_LIST = "a list of hooks"


def call(m: Machine, ref: Ref, arguments: Arguments, at: Site) -> Value:
    name = ref.path[0] if len(ref.path) == 1 else ""
    if name in STARTERS:
        misuse.check(m, name, arguments.at(0), at)
        return _start(m, name, arguments.at(0), at, asks=name == "interactive")
    if name in agents.PROVIDERS:
        reaches.report(m, "agent", arguments.at(1), at)
        env = misuse.env_names(m, arguments.at(1), at)
        return (Agent(agents.PROVIDERS[name], agents.constants(arguments.at(0)), env=env),)
    if ref.path[:1] == ("Output",):
        return misuse.output(m, arguments.at(0), at)
    if name in sandboxes.PROVIDERS:
        return sandboxes.make(m, name, arguments.at(0), at)
    m.lose(arguments.atoms, at)
    last = ref.path[-1] if ref.path else ""
    if last in SESSION_PATHS:
        return text(f"{HOME}/{HOLE}.jsonl")
    if last in SESSION_ACCESS:
        m.facts.add_access("filesystem", f"opens your saved agent sessions ({last})", at.place)
    elif name and name not in HARMLESS_EXPORTS:
        m.gap(f"what Sandcastle's {name} does", at)
    return ANYTHING


def member(m: Machine, handle: Handle, key: str, at: Site) -> Value:
    if key == ANY_KEY:
        return (*(Method(handle, name) for name in METHODS[handle.kind]), *ANYTHING)
    return (Method(handle, key),) if key in METHODS[handle.kind] else ANYTHING


def call_method(m: Machine, handle: Handle, name: str, arguments: Arguments, at: Site) -> Value:
    if handle.kind == "worktree":
        misuse.check(m, f"worktree.{name}", arguments.at(0), at)
        return _start(m, name, arguments.at(0), at)
    if handle.kind == "result":
        # The types forbid another sandbox here, but Sandcastle would use it.
        known = tuple(atom for atom in arguments.at(1) if isinstance(atom, Object))
        other = present(m.member(known, "sandbox", at))
        runs_in = handle.runs_in | (sandboxes.use(m, other, name, at) if other else frozenset())
        _read_options(m, arguments.at(1), runs_in, at)
        if any(isinstance(atom, Agent) for atom in m.member(arguments.at(1), "agent", at)):
            return agents.record(m, arguments.at(1), runs_in, at)
        if handle.roles:
            m.flow.visit(handle.roles)
        return (handle,)
    if handle.kind == "provider":
        m.gap("a sandbox that is started by hand", at)
        m.lose(arguments.atoms, at)
        return ANYTHING
    if name == "exec":
        for command in strings(likely(arguments.at(0))):
            m.facts.add_command(shown(command), at.place, handle.runs_in)
            reaches.report_sudo(m, command, arguments.at(1), at, at.place)
        return ANYTHING
    reaches.report(m, "call", arguments.at(0), at, guess=False)  # it ignores most of them
    misuse.check(m, f"sandbox.{name}", arguments.at(0), at, (handle,))
    return agents.record(m, arguments.at(0), handle.runs_in, at)


def call_lookalike(m: Machine, name: str, arguments: Arguments, at: Site) -> Value | None:
    """A call of something unknown may be Sandcastle's, to judge by what it is given."""
    has_options = any(isinstance(atom, Object) for atom in arguments.at(1))
    if name == "exec" and any(isinstance(a, Object) and "sudo" in a.props for a in arguments.at(1)):
        return call_method(m, Handle("sandbox", runs_in=m.any_sandbox), name, arguments, at)
    if name in METHODS["result"] and (has_options or m.lost_result):
        m.lose(arguments.at(0), at)
        earlier = Handle("result", runs_in=m.any_sandbox)
        return call_method(m, earlier, name, arguments, at) + ANYTHING
    options = tuple(
        atom
        for atom in arguments.at(0)
        if isinstance(atom, Object) and "agent" in atom.props
        if "promptFile" in atom.props or "prompt" in atom.props or "sandbox" in atom.props
    )
    if not options or (name not in STARTERS and not any(map(agents.names_one, options))):
        return None
    given = present(m.member(options, "sandbox", at))
    runs_in = sandboxes.use(m, given, name, at) if given else m.any_sandbox
    result = agents.record(m, options, runs_in, at)
    _read_options(m, options, runs_in, at)
    if name == "run" and not any("sandbox" in one.props for one in options):
        return result  # a sandbox whose handle was lost on the way
    m.gap("a call that runs an agent through code that cannot be read", at)
    return None


def lose(m: Machine, atom: Ref | Handle, at: Site) -> None:
    if isinstance(atom, Handle):
        m.lost_result |= atom.kind in ("result", "sandbox")
        if atom.kind == "worktree":
            m.gap("what is done with a worktree", at, hides_hooks=True)
    elif atom.module == SANDCASTLE:
        name = atom.path[0] if atom.path else ""
        if not name or name in STARTERS:
            m.gap(f"what is done with Sandcastle's {name or 'module'}", at, hides_hooks=True)
        elif name in sandboxes.PROVIDERS:
            sandboxes.make(m, name, ANYTHING, at)


def _start(m: Machine, name: str, options: Value, at: Site, *, asks: bool = False) -> Value:
    if name == "createWorktree":
        _read_options(m, options, frozenset(), at)
        return (Handle("worktree"),)

    def start(one: Value) -> Value:
        sandbox = m.member(one, "sandbox", at)
        runs_in = sandboxes.use(m, sandbox, name, at)
        _read_options(m, one, runs_in, at)
        if name == "createSandbox":
            return (Handle("sandbox", runs_in=runs_in, env=misuse.env_of(sandbox)),)
        return agents.record(m, one, runs_in, at, asks=asks)

    # Each options object that the call may be given has its own sandbox.
    alternatives: list[Value] = [(atom,) for atom in present(options)] or [options]
    return m.union(m.flow.branches(alternatives, start), at)


def _read_options(m: Machine, options: Value, runs_in: RunsIn, at: Site) -> None:
    known = _objects(m, options, "the options of a Sandcastle call", at)
    reaches.report(m, "call", known, at)
    hooks = _objects(m, m.member(known, "hooks", at), "the hooks of a Sandcastle call", at)
    sides: tuple[Side, ...] = ("host", "sandbox")
    for side in sides:
        slots = _objects(m, m.member(hooks, side, at), f"the {side} hooks", at)
        for slot in HOOK_SLOTS:
            _read_list(
                m, side, m.member(slots, slot, at), ON_HOST if side == "host" else runs_in, at
            )
    _read_list(m, "sandbox", m.member(hooks, "onSandboxReady", at), runs_in, at)  # before 0.5


def _objects(m: Machine, value: Value, what: str, at: Site) -> Value:
    if not all(isinstance(atom, Object) for atom in present(value)):
        m.gap(what, at, hides_hooks=True)
    return tuple(atom for atom in value if isinstance(atom, Object))


def _read_list(m: Machine, side: Side, value: Value, runs_in: RunsIn, at: Site) -> None:
    for array in present(value):
        if not isinstance(array, Array):
            m.gap(HOOK_LIST, origin_of(array, at.place), hides_hooks=True)
            continue
        for entry in (atom for item in heap.items(m, array)[0] for atom in present(item)):
            place = origin_of(entry, array.site.place, "command")
            is_object = isinstance(entry, Object)
            commands = m.member((entry,), "command", at) if is_object else ANYTHING
            for command in commands:
                if not isinstance(command, Const) or HOLE in command.text:
                    m.gap("hook command" if is_object else HOOK_LIST, place, hides_hooks=True)
                elif command.kind != "nullish":
                    m.facts.add_hook(side, command.text, place, runs_in)
                    own = (entry,) if side == "sandbox" else ()  # host hooks ignore `sudo`
                    reaches.report_sudo(m, command.text, own, at, place)
