"""Sandbox providers, and the options that open a sandbox to the host."""

import re

from marketplace.core.workflows.analysis import heap, misuse, paths, reaches
from marketplace.core.workflows.analysis.facts import IN_SANDBOX, ON_HOST, RunsIn
from marketplace.core.workflows.analysis.machine import Machine
from marketplace.core.workflows.analysis.paths import UNKNOWN_PATH
from marketplace.core.workflows.analysis.syntax import Site
from marketplace.core.workflows.analysis.values import (
    HOLE,
    Const,
    Handle,
    Object,
    Unknown,
    Value,
    is_nullish,
    origin_of,
    present,
    shown,
    strings,
)

_HAND_MADE = ("createBindMountSandboxProvider", "createIsolatedSandboxProvider")
_EITHER = ON_HOST | IN_SANDBOX  # a hand-made sandbox may isolate nothing
# Each factory, and what the manifest calls it.
PROVIDERS = {
    **{name: name for name in ("docker", "podman", "vercel")},
    **dict.fromkeys(("daytona", "bwrap", "seatbelt", *_HAND_MADE), "custom"),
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


def make(m: Machine, factory: str, options: Value, at: Site) -> Value:
    env = misuse.env_names(m, options, at)
    if PROVIDERS[factory]:
        m.facts.sandboxes.setdefault(PROVIDERS[factory], at.place)
    reaches.report(m, "sandbox", options, at)
    if factory == "noSandbox":
        m.facts.add_access("no-sandbox", "noSandbox(): agents run on the host", at.place)
    elif factory in _HAND_MADE:
        _hand_made(m, at)
        m.lose(options, at)
    elif factory not in ("vercel", "daytona"):
        _read_mounts(m, m.member(present(options), "mounts", at), at)
        _read_privileges(m, tuple(atom for atom in options if isinstance(atom, Object)), at)
    if factory in ("docker", "podman") and any(isinstance(atom, Unknown) for atom in options):
        m.facts.images.setdefault(reaches.UNKNOWN_IMAGE, at.place)
    if factory in ("bwrap", "seatbelt"):
        m.facts.add_access("network", f"a {factory} sandbox shares the host's network", at.place)
    runs_in = (
        ON_HOST if factory == "noSandbox" else _EITHER if factory in _HAND_MADE else IN_SANDBOX
    )
    m.facts.add_provider(runs_in, reached=m.reached)
    return (Handle("provider", runs_in=runs_in, factory=factory, env=env),)


def use(m: Machine, sandbox: Value, call: str, at: Site) -> RunsIn:
    """Where a call with this `sandbox` option runs its agent and commands."""
    runs_in: RunsIn = frozenset()
    for atom in sandbox:
        if is_nullish(atom) and call == "interactive":
            detail = "interactive() with no sandbox: the agent runs on the host"
            m.facts.add_access("no-sandbox", detail, at.place)
            runs_in |= ON_HOST
        elif isinstance(atom, Handle):
            runs_in |= atom.runs_in
        elif isinstance(atom, Object):
            runs_in |= _EITHER
            reaches.report_env(m, m.member((atom,), "env", at), "the sandbox", atom.site)
            _hand_made(m, atom.site)
            m.lose((atom,), at)
        elif not isinstance(atom, Const):
            runs_in |= m.any_sandbox
            m.gap("which sandbox a call uses", at)
    if call != "interactive" and not present(sandbox):
        m.facts.sandboxes.setdefault("docker", at.place)  # implied before 0.3
    return runs_in or IN_SANDBOX


def _hand_made(m: Machine, at: Site) -> None:
    m.facts.add_provider(_EITHER, reached=m.reached)
    m.facts.sandboxes.setdefault("custom", at.place)
    m.facts.add_access("no-sandbox", "a hand-made sandbox, which may isolate nothing", at.place)


def _read_mounts(m: Machine, mounts: Value, at: Site) -> None:
    for mount in (a for item in heap.iterate(m, present(mounts), at)[0] for a in present(item)):
        flags = m.member((mount,), "readonly", at)
        is_read_only = all(isinstance(flag, Const) and flag.text == "true" for flag in flags)
        target = next(iter(strings(m.member((mount,), "sandboxPath", at))), HOLE)
        for path in strings(m.member((mount,), "hostPath", at)):
            name = paths.described(path)
            if name == UNKNOWN_PATH and paths.described(target) != UNKNOWN_PATH:
                name += f", as {shown(target)}"
            # Where the host's path is not known, its place in the sandbox tells what it is.
            clues = [shown(path), *([shown(target)] if "…" in shown(path) else [])]
            note = "read-only" if is_read_only else "writable"
            if any(map(_SOCKET.search, clues)):
                note = "the Docker socket, which gives control of the host"
            elif any(map(paths.LOGIN.search, clues)):
                note = f"login files, {note}"
            m.facts.add_access("mount", f"{name} ({note})", origin_of(mount, at.place, "hostPath"))


def _read_privileges(m: Machine, options: Value, at: Site) -> None:
    def values(name: str) -> list[str]:
        given = present(m.member(options, name, at))
        lists = tuple(atom for atom in given if isinstance(atom, Object))
        single = tuple(atom for atom in given if not isinstance(atom, Object))
        return [one for item in (single, *heap.iterate(m, lists, at)[0]) for one in strings(item)]

    for network in values("network"):
        if network == "host" or HOLE in network:
            joins = "shares" if network == "host" else "may share"
            m.facts.add_access("network", f"the sandbox {joins} the host's network", at.place)
        elif network.startswith(("container:", "ns:")):
            m.facts.add_access("network", f"the sandbox joins the network of {network}", at.place)
    for (name, setting), detail in _LOOSENINGS.items():
        if setting in strings(m.member(options, name, at)):
            m.facts.add_access("mount", detail, at.place)
    for device in values("devices"):
        m.facts.add_access("mount", f"{paths.described(device)} (a device)", at.place)
    for group in values("groups"):
        m.facts.add_access("mount", f"joins the host's group {shown(group)}", at.place)
