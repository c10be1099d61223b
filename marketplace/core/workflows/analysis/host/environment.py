"""Environment variables: those in `.env.example`, and code that passes them on or lists them."""

import re
from typing import NamedTuple

from marketplace.core.base.files import FileSet
from marketplace.core.workflows import env_file
from marketplace.core.workflows.analysis.domain import heap
from marketplace.core.workflows.analysis.domain.state import State
from marketplace.core.workflows.analysis.domain.values import (
    COPIED,
    Array,
    Const,
    Object,
    Value,
    defined_at,
    is_environment,
    objects,
    present,
)
from marketplace.core.workflows.analysis.parsing.syntax import Node
from marketplace.core.workflows.layout import FOLDER

EXAMPLE = f"{FOLDER}/{env_file.EXAMPLE_NAME}"
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,199}")
# Set by the system or the terminal, and never by an installer for a workflow's sake.
AMBIENT = frozenset(
    """APPDATA CI COLORTERM FORCE_COLOR HOME LANG LOCALAPPDATA LOGNAME NODE_ENV NO_COLOR PATH PWD
    SHELL TEMP TERM TMP TMPDIR TZ USER USERNAME USERPROFILE XDG_CACHE_HOME XDG_CONFIG_HOME
    XDG_DATA_HOME XDG_RUNTIME_DIR XDG_STATE_HOME""".split()  # noqa: SIM905
)

_ENTRY = re.compile(rf"(#[# \t]*+)?(export\s++)?({NAME.pattern})\s*+=(.*)")


class ExampleVariable(NamedTuple):
    line: int
    active: bool  # not commented out
    has_value: bool  # one that can be used, and no placeholder
    comment: str  # the lines just above it, or else what trails it
    misread: bool  # Sandcastle takes `export` or a trailing comment as part of the name or value


def example_entries(files: FileSet) -> dict[str, ExampleVariable]:
    entries: dict[str, ExampleVariable] = {}
    comment: list[str] = []
    lines = files[EXAMPLE].text.split("\n") if EXAMPLE in files else []
    for number, line in enumerate(map(str.strip, lines), start=1):
        if match := _ENTRY.fullmatch(line):
            commented_out, export, name, written = match.groups()
            value, note = env_file.split_comment(written)
            value = value.strip("\"' \t")
            entry = ExampleVariable(
                line=number,
                active=not commented_out,
                has_value=bool(value) and not env_file.is_placeholder(value),
                comment="\n".join(comment) or note,
                misread=bool(export) or value != written.strip("\"' \t"),
            )
            if entry.active or name not in entries:
                entries[name] = entry
            comment = []
        elif line.startswith("#"):
            comment.append(line.strip("#=-─ "))
        else:
            comment = []
    return entries


def report_env(state: State, value: Value, receiver: str, at: Node) -> None:
    """An `env` option: the names that it passes, and whether it passes all of the host's."""
    is_open = False
    for env in present(value):
        names, complete = heap.keys(state, env) if isinstance(env, Object) else ([], False)
        for name in names if state.reached else ():
            state.facts.passed_env.setdefault(name, defined_at(env, at.place, name))
            if not isinstance(env, Object) or not _is_constant(state, env, name):
                state.facts.computed_env.add(name)
        is_open |= not complete
    if _holds_environment(value):
        state.report("environment", f"passes your whole environment to {receiver}", at)
    elif is_open and state.environment_escaped:
        detail = f"may pass your whole environment to {receiver}"
        state.report("environment", detail, at)


def _is_constant(state: State, env: Object, name: str) -> bool:
    is_written = all(isinstance(atom, Const) and atom.exact for atom in env.props[name])
    return is_written and not heap.is_open(state, env, name)


def _holds_environment(value: Value) -> bool:
    """Whether a value may be `process.env`, or an object that it was spread into."""
    copied = (atom for one in objects(value) for atom in one.props.get(COPIED, ()))
    return any(map(is_environment, (*value, *copied)))


def report_listing(state: State, value: Value, at: Node) -> None:
    """Reports code that lists a value's properties, if the value is the environment."""
    if _holds_environment(value):
        state.report("environment", "goes through your whole environment", at)


def report_printing(state: State, value: Value, at: Node) -> None:
    """Reports code that prints a value with the environment anywhere inside it."""
    atoms = list(value)
    seen = set(atoms)
    for atom in atoms:  # it grows on the way
        if isinstance(atom, Object):
            held = [*atom.props.values(), *(atom.items if isinstance(atom, Array) else ())]
            state.spend(len(held) // 8)
            new = dict.fromkeys(one for inner in held for one in inner if one not in seen)
            seen.update(new)
            atoms += new
    report_listing(state, tuple(atoms), at)
