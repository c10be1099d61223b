"""Reports what each option of a Sandcastle call, agent or sandbox does to the host."""

import re
from collections.abc import Callable

from marketplace.core.workflows.analysis.domain import heap
from marketplace.core.workflows.analysis.domain.state import State
from marketplace.core.workflows.analysis.domain.values import (
    HOLE,
    UNKNOWN,
    Array,
    Const,
    Object,
    Value,
    defined_at,
    feasible,
    objects,
    present,
    shown,
    strings,
)
from marketplace.core.workflows.analysis.host import access
from marketplace.core.workflows.analysis.host.environment import _holds_environment, report_env
from marketplace.core.workflows.analysis.parsing.syntax import Node, SourceLine
from marketplace.core.workflows.analysis.sandcastle.options import OPTIONS, Effect, Owner

UNKNOWN_IMAGE = "an image chosen at run time"

_SHELL_SYNTAX = re.compile(r'[$`";&|<>\n]')
_SUDO = re.compile(r"(?:^|[;&|(`\n])[ \t]*+sudo\s")
_RECEIVERS = {"call": "the agent", "agent": "the agent", "sandbox": "the sandbox"}


class _Option:
    """One option of one options object."""

    def __init__(self, state: State, owner: Owner, name: str, holder: Object, at: Node) -> None:
        self.state, self.owner, self.name, self.at = state, owner, name, at
        self._key, self._holder = name.rpartition(".")[2], holder
        self.value = present(state.member((holder,), self._key, at))

        # Otherwise the value comes from a spread, or a change, that was not followed.
        self.is_written = self._key in holder.props or any(a is not UNKNOWN for a in self.value)

    @property
    def place(self) -> SourceLine:
        return defined_at(self._holder, self.at.place, self._key)

    @property
    def texts(self) -> list[str]:
        """Each text that it may be or, for a list, hold."""
        lists = tuple(atom for atom in self.value if isinstance(atom, Array))
        single = tuple(atom for atom in self.value if atom not in lists)
        items = heap.iterate(self.state, lists, self.at)[0]
        return [one for item in (single, *items) for one in strings(present(item))]


def report(state: State, owner: Owner, options: Value, at: Node, *, guess: bool = True) -> None:
    """Reports each option's effects. Without `guess`, only options visibly set count."""
    for effect, names in OPTIONS[owner].items():
        for name in names.split() if effect in _REPORTERS else ():
            holders = objects(options)
            for key in name.split(".")[:-1]:
                holders = objects(state.member(holders, key, at))
            for holder in holders:
                given = _Option(state, owner, name, holder, at)
                if given.value and (guess or given.is_written):
                    _REPORTERS[effect](given)


def report_sudo(state: State, command: str, options: Value, at: Node, place: SourceLine) -> None:
    """`options` are those of a hook or of `exec`."""
    flags = (_Option(state, "exec", "sudo", holder, at) for holder in objects(options))
    if any(flag.value and flag.is_written for flag in flags) or _SUDO.search(command):
        state.report("sudo", f"runs as root: {shown(command)}", place)


def report_folder(state: State, folder: Value, at: Node) -> None:
    for path in filter(access.may_be_outside, strings(present(folder))):
        state.report("filesystem", f"works in {access.describe_path(path)}", at)


def _on_path(
    wording: str, is_reported: Callable[[str], bool] = access.may_be_outside
) -> Callable[[_Option], None]:
    def reporter(given: _Option) -> None:
        for path in filter(is_reported, given.texts):
            detail = wording.format(access.describe_path(path))
            given.state.report("filesystem", detail, given.at)

    return reporter


def _on_network(wording: str) -> Callable[[_Option], None]:
    def reporter(given: _Option) -> None:
        for one in given.texts if given.is_written else ():  # few sandboxes have these options
            detail = wording.format(shown(one) if one.strip(HOLE) else "(chosen at run time)")
            given.state.report("network", detail, given.place)

    return reporter


def _prompt_arguments(given: _Option) -> None:
    if _holds_environment(given.value):
        detail = "passes your whole environment to the prompt"
        given.state.report("environment", detail, given.at)


def _image(given: _Option) -> None:
    for image in strings(feasible(given.value)):
        name = shown(image) if image.strip(HOLE) else UNKNOWN_IMAGE
        given.state.facts.images.setdefault(name, given.at.place)


def _host_shell(given: _Option) -> None:
    for one in filter(_SHELL_SYNTAX.search, given.texts):
        detail = f"{shown(one)} (in {given.name}, which Sandcastle 0.12 may give to a shell)"
        given.state.report("process", detail, given.place)


def _sandbox_shell(given: _Option) -> None:
    for one in filter(_SHELL_SYNTAX.search, given.texts):
        given.state.unresolved(f"what a shell makes of {given.name}: {shown(one)}", given.place)


def _account(given: _Option) -> None:
    """The value may be a secret, so it is not shown."""
    if any(isinstance(atom, Const) and atom.exact for atom in given.value):
        detail = f"uploads the repository to an account that the workflow names in {given.name}"
        given.state.report("network", detail, given.place)


_REPORTERS: dict[Effect, Callable[[_Option], None]] = {
    Effect.ENVIRONMENT: lambda it: report_env(it.state, it.value, _RECEIVERS[it.owner], it.at),
    Effect.PROMPT_ARGUMENTS: _prompt_arguments,
    Effect.IMAGE: _image,
    Effect.WORKING_FOLDER: lambda it: report_folder(it.state, it.value, it.at),
    Effect.READ_PATH: lambda it: access.report_read(it.state, it.value, it.at),
    Effect.COPIED_PATH: _on_path("copies {} into the sandbox"),
    Effect.LOG_PATH: _on_path("writes its log to {}"),
    Effect.SESSION_FOLDER: _on_path("reads and writes agent sessions in {}", bool),
    Effect.SESSION_ID: _on_path("copies the session {} into the sandbox", lambda id: "../" in id),
    Effect.HOST_SHELL: _host_shell,
    Effect.SANDBOX_SHELL: _sandbox_shell,
    Effect.SERVER: _on_network("uploads the repository and its variables to the server {}"),
    Effect.ACCOUNT: _account,
    Effect.DOWNLOAD: _on_network("fills the sandbox from the address {}"),
    Effect.OPEN_PORT: _on_network("opens the sandbox's port {} to the internet"),
}
