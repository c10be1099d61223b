"""Reporting what the options of a Sandcastle call, agent or sandbox reach."""

import re
from collections.abc import Callable

from marketplace.core.workflows.analysis import heap, paths
from marketplace.core.workflows.analysis.machine import Machine
from marketplace.core.workflows.analysis.options import OPTIONS, Owner, Reach
from marketplace.core.workflows.analysis.syntax import Place, Site
from marketplace.core.workflows.analysis.values import (
    COPIED,
    HOLE,
    UNKNOWN,
    Array,
    Const,
    Object,
    Value,
    is_environment,
    likely,
    origin_of,
    present,
    shown,
    strings,
)

UNKNOWN_IMAGE = "an image chosen at run time"

_SHELL_SYNTAX = re.compile(r'[$`";&|<>\n]')
_SUDO = re.compile(r"(?:^|[;&|(`\n])[ \t]*+sudo\s")
_RECEIVERS = {"call": "the agent", "agent": "the agent", "sandbox": "the sandbox"}


class _Given:
    """One option of one options object."""

    def __init__(self, m: Machine, owner: Owner, name: str, holder: Object, at: Site) -> None:
        self.m, self.owner, self.name, self.at = m, owner, name, at
        self._key, self._holder = name.rpartition(".")[2], holder
        self.value = present(m.member((holder,), self._key, at))

        # Otherwise the value comes from a spread, or a change, that was not followed.
        self.is_written = self._key in holder.props or any(a is not UNKNOWN for a in self.value)

    @property
    def place(self) -> Place:
        return origin_of(self._holder, self.at.place, self._key)

    @property
    def texts(self) -> list[str]:
        """Each text that it may be or, for a list, hold."""
        lists = tuple(atom for atom in self.value if isinstance(atom, Array))
        single = tuple(atom for atom in self.value if atom not in lists)
        items = heap.iterate(self.m, lists, self.at)[0]
        return [one for item in (single, *items) for one in strings(present(item))]


def report(m: Machine, owner: Owner, options: Value, at: Site, *, guess: bool = True) -> None:
    """Without `guess`, an option only counts where the code is seen to set it."""
    for reach, names in OPTIONS[owner].items():
        for name in names.split() if reach in _REPORTERS else ():
            holders = _objects(options)
            for key in name.split(".")[:-1]:
                holders = _objects(m.member(holders, key, at))
            for holder in holders:
                given = _Given(m, owner, name, holder, at)
                if given.value and (guess or given.is_written):
                    _REPORTERS[reach](given)


def _objects(value: Value) -> tuple[Object, ...]:
    return tuple(atom for atom in value if isinstance(atom, Object))


def report_sudo(m: Machine, command: str, options: Value, at: Site, place: Place) -> None:
    """`options` are those of a hook or of `exec`."""
    flags = (_Given(m, "exec", "sudo", holder, at) for holder in _objects(options))
    if any(flag.value and flag.is_written for flag in flags) or _SUDO.search(command):
        m.facts.add_access("sudo", f"runs as root: {shown(command)}", place)


def report_folder(m: Machine, folder: Value, at: Site) -> None:
    for path in filter(paths.may_be_outside, strings(present(folder))):
        m.facts.add_access("filesystem", f"works in {paths.described(path)}", at.place)


def report_env(m: Machine, value: Value, receiver: str, at: Site) -> None:
    """An `env` option: the names that it passes, and whether it passes all of the host's."""
    is_open = False
    for env in present(value):
        names, complete = heap.keys(m, env) if isinstance(env, Object) else ([], False)
        for name in names if m.reached else ():
            m.facts.passed_env.setdefault(name, origin_of(env, at.place, name))
        is_open |= not complete
    if _holds_environment(value):
        m.facts.add_access("environment", f"passes your whole environment to {receiver}", at.place)
    elif is_open and m.lost_environment:
        detail = f"may pass your whole environment to {receiver}"
        m.facts.add_access("environment", detail, at.place)


def _holds_environment(value: Value) -> bool:
    """Whether a value may be `process.env`, or an object that it was spread into."""
    copied = (atom for one in _objects(value) for atom in one.props.get(COPIED, ()))
    return any(map(is_environment, (*value, *copied)))


def report_listing(m: Machine, value: Value, at: Site) -> None:
    """The value's properties are listed."""
    if _holds_environment(value):
        m.facts.add_access("environment", "goes through your whole environment", at.place)


def report_printing(m: Machine, value: Value, at: Site) -> None:
    """The value is written out as text, with all that it holds."""
    atoms = list(value)
    seen = set(atoms)
    for atom in atoms:  # it grows on the way
        if isinstance(atom, Object):
            held = [*atom.props.values(), *(atom.items if isinstance(atom, Array) else ())]
            m.burn(len(held) // 8)
            new = dict.fromkeys(one for inner in held for one in inner if one not in seen)
            seen.update(new)
            atoms += new
    report_listing(m, tuple(atoms), at)


def _on_path(
    wording: str, is_reported: Callable[[str], bool] = paths.may_be_outside
) -> Callable[[_Given], None]:
    def reporter(given: _Given) -> None:
        for path in filter(is_reported, given.texts):
            detail = wording.format(paths.described(path))
            given.m.facts.add_access("filesystem", detail, given.at.place)

    return reporter


def _on_network(wording: str) -> Callable[[_Given], None]:
    def reporter(given: _Given) -> None:
        for one in given.texts if given.is_written else ():  # few sandboxes have these options
            detail = wording.format(shown(one) if one.strip(HOLE) else "(chosen at run time)")
            given.m.facts.add_access("network", detail, given.place)

    return reporter


def _prompt_arguments(given: _Given) -> None:
    if _holds_environment(given.value):
        detail = "passes your whole environment to the prompt"
        given.m.facts.add_access("environment", detail, given.at.place)


def _image(given: _Given) -> None:
    for image in strings(likely(given.value)):
        name = shown(image) if image.strip(HOLE) else UNKNOWN_IMAGE
        given.m.facts.images.setdefault(name, given.at.place)


def _host_shell(given: _Given) -> None:
    for one in filter(_SHELL_SYNTAX.search, given.texts):
        detail = f"{shown(one)} (in {given.name}, which Sandcastle 0.12 may give to a shell)"
        given.m.facts.add_access("process", detail, given.place)


def _sandbox_shell(given: _Given) -> None:
    for one in filter(_SHELL_SYNTAX.search, given.texts):
        given.m.gap(f"what a shell makes of {given.name}: {shown(one)}", given.place)


def _account(given: _Given) -> None:
    """The value may be a secret, so it is not shown."""
    if any(isinstance(atom, Const) and atom.exact for atom in given.value):
        detail = f"uploads the repository to an account that the workflow names in {given.name}"
        given.m.facts.add_access("network", detail, given.place)


_REPORTERS: dict[Reach, Callable[[_Given], None]] = {
    Reach.ENVIRONMENT: lambda it: report_env(it.m, it.value, _RECEIVERS[it.owner], it.at),
    Reach.PROMPT_ARGUMENTS: _prompt_arguments,
    Reach.IMAGE: _image,
    Reach.WORKING_FOLDER: lambda it: report_folder(it.m, it.value, it.at),
    Reach.READ_PATH: lambda it: paths.report_read(it.m, it.value, it.at),
    Reach.COPIED_PATH: _on_path("copies {} into the sandbox"),
    Reach.LOG_PATH: _on_path("writes its log to {}"),
    Reach.SESSION_FOLDER: _on_path("reads and writes agent sessions in {}", bool),
    Reach.SESSION_ID: _on_path("copies the session {} into the sandbox", lambda id: "../" in id),
    Reach.HOST_SHELL: _host_shell,
    Reach.SANDBOX_SHELL: _sandbox_shell,
    Reach.SERVER: _on_network("uploads the repository and its variables to the server {}"),
    Reach.ACCOUNT: _account,
    Reach.DOWNLOAD: _on_network("fills the sandbox from the address {}"),
    Reach.OPEN_PORT: _on_network("opens the sandbox's port {} to the internet"),
}
