"""Sandbox providers, and the options that open a sandbox to the host."""

import re

from marketplace.core.workflows.analysis.domain import heap
from marketplace.core.workflows.analysis.domain.facts import IN_SANDBOX, ON_HOST, RunsIn
from marketplace.core.workflows.analysis.domain.state import State
from marketplace.core.workflows.analysis.domain.values import (
    HOLE,
    Const,
    Handle,
    Object,
    Unknown,
    Value,
    defined_at,
    is_nullish,
    objects,
    present,
    shown,
    strings,
)
from marketplace.core.workflows.analysis.host import access, environment
from marketplace.core.workflows.analysis.host.access import UNKNOWN_PATH
from marketplace.core.workflows.analysis.parsing.syntax import Node
from marketplace.core.workflows.analysis.sandcastle import effects, misuse

_CUSTOM_FACTORIES = ("createBindMountSandboxProvider", "createIsolatedSandboxProvider")
_EITHER = ON_HOST | IN_SANDBOX  # a custom sandbox may isolate nothing
# Each factory, and what the manifest calls it.
PROVIDERS = {
    **{name: name for name in ("docker", "podman", "vercel")},
    **dict.fromkeys(("daytona", "bwrap", "seatbelt", *_CUSTOM_FACTORIES), "custom"),
    "noSandbox": "",
}

_SOCKET = re.compile(r"(docker|podman|containerd)\.sock|docker_engine|^(/var)?/run/?$")
# Settings that loosen a container's hold on what is mounted in it.
_LOOSENINGS = {
    ("containerUid", "0"): "the container runs as root",
    ("containerGid", "0"): "the container runs in root's group",
    ("selinuxLabel", "false"): "mounts get no SELinux label",
    ("userns", "false"): "the container does not keep your user's id",
}


def make(state: State, factory: str, options: Value, at: Node) -> Value:
    env = misuse.env_names(state, options, at)
    if PROVIDERS[factory]:
        state.facts.sandboxes.setdefault(PROVIDERS[factory], at.place)
    effects.report(state, "sandbox", options, at)
    if factory == "noSandbox":
        state.report("no-sandbox", "noSandbox(): agents run on the host", at)
    elif factory in _CUSTOM_FACTORIES:
        _report_custom(state, at)
        state.escape(options, at)
    elif factory not in ("vercel", "daytona"):
        _read_mounts(state, state.member(present(options), "mounts", at), at)
        _read_privileges(state, objects(options), at)
    if factory in ("docker", "podman") and any(isinstance(atom, Unknown) for atom in options):
        state.facts.images.setdefault(effects.UNKNOWN_IMAGE, at.place)
    if factory in ("bwrap", "seatbelt"):
        state.report("network", f"a {factory} sandbox shares the host's network", at)
    runs_in = (
        ON_HOST
        if factory == "noSandbox"
        else _EITHER
        if factory in _CUSTOM_FACTORIES
        else IN_SANDBOX
    )
    state.facts.add_provider(runs_in, reached=state.reached)
    return (Handle("provider", runs_in=runs_in, factory=factory, env=env),)


def use(state: State, sandbox: Value, call: str, at: Node) -> RunsIn:
    """Where a call with this `sandbox` option runs its agent and commands."""
    runs_in: RunsIn = frozenset()
    for atom in sandbox:
        if is_nullish(atom) and call == "interactive":
            detail = "interactive() with no sandbox: the agent runs on the host"
            state.report("no-sandbox", detail, at)
            runs_in |= ON_HOST
        elif isinstance(atom, Handle):
            runs_in |= atom.runs_in
        elif isinstance(atom, Object):
            runs_in |= _EITHER
            environment.report_env(
                state, state.member((atom,), "env", at), "the sandbox", atom.site
            )
            _report_custom(state, atom.site)
            state.escape((atom,), at)
        elif not isinstance(atom, Const):
            runs_in |= state.any_sandbox
            state.unresolved("which sandbox a call uses", at)
    if call != "interactive" and not present(sandbox):
        state.facts.sandboxes.setdefault("docker", at.place)  # implied before 0.3
    return runs_in or IN_SANDBOX


def _report_custom(state: State, at: Node) -> None:
    state.facts.add_provider(_EITHER, reached=state.reached)
    state.facts.sandboxes.setdefault("custom", at.place)
    state.report("no-sandbox", "a hand-made sandbox, which may isolate nothing", at)


def _read_mounts(state: State, mounts: Value, at: Node) -> None:
    for mount in (a for item in heap.iterate(state, present(mounts), at)[0] for a in present(item)):
        flags = state.member((mount,), "readonly", at)
        is_read_only = all(isinstance(flag, Const) and flag.text == "true" for flag in flags)
        target = next(iter(strings(state.member((mount,), "sandboxPath", at))), HOLE)
        for path in strings(state.member((mount,), "hostPath", at)):
            name = access.describe_path(path)
            if name == UNKNOWN_PATH and access.describe_path(target) != UNKNOWN_PATH:
                name += f", as {shown(target)}"
            # Where the host's path is not known, its place in the sandbox tells what it is.
            clues = [shown(path), *([shown(target)] if "…" in shown(path) else [])]
            note = "read-only" if is_read_only else "writable"
            if any(map(_SOCKET.search, clues)):
                note = "the Docker socket, which gives control of the host"
            elif any(map(access.LOGIN.search, clues)):
                note = f"login files, {note}"
            state.report("mount", f"{name} ({note})", defined_at(mount, at.place, "hostPath"))


def _read_privileges(state: State, options: Value, at: Node) -> None:
    def values(name: str) -> list[str]:
        given = present(state.member(options, name, at))
        lists = objects(given)
        single = tuple(atom for atom in given if not isinstance(atom, Object))
        return [
            one for item in (single, *heap.iterate(state, lists, at)[0]) for one in strings(item)
        ]

    for network in values("network"):
        if network == "host" or HOLE in network:
            joins = "shares" if network == "host" else "may share"
            state.report("network", f"the sandbox {joins} the host's network", at)
        elif network.startswith(("container:", "ns:")):
            state.report("network", f"the sandbox joins the network of {network}", at)
    for (name, setting), detail in _LOOSENINGS.items():
        if setting in strings(state.member(options, name, at)):
            state.report("mount", detail, at)
    for device in values("devices"):
        state.report("mount", f"{access.describe_path(device)} (a device)", at)
    for group in values("groups"):
        state.report("mount", f"joins the host's group {shown(group)}", at)
