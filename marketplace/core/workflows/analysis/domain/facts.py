"""What one pass over the code has found. Each collection is a set that keeps its order."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from marketplace.core.base import limits
from marketplace.core.workflows.analysis.parsing.syntax import SourceLine

Side = Literal["host", "sandbox"]
# Where a call runs things. A sandbox that was not followed may be any that the entrypoint's
# code makes or, in code that the entrypoint never reaches, any in the package.
Where = Literal["host", "sandbox", "any-in-entrypoint", "any-in-package"]
RunsIn = frozenset[Where]
AccessKind = Literal[
    "process", "mount", "no-sandbox", "filesystem", "network", "dynamic-code", "environment", "sudo"
]
# Why code is unresolved. Only "other" lets a package be published.
Cause = Literal["hook", "syntax", "size", "complexity", "import", "other"]

ON_HOST: RunsIn = frozenset({"host"})
IN_SANDBOX: RunsIn = frozenset({"sandbox"})

_SIDES: tuple[Side, ...] = ("sandbox", "host")
_DETAILS_PER_LINE = 24


class Hook(NamedTuple):
    side: Side
    command: str
    place: SourceLine


class Access(NamedTuple):
    kind: AccessKind
    detail: str
    place: SourceLine


class Unresolved(NamedTuple):
    what: str
    place: SourceLine
    cause: Cause


class Rejection(NamedTuple):
    """A call that Sandcastle refuses."""

    reason: str
    since: tuple[int, int, int]  # the first release that rejects it
    place: SourceLine


class Choice(NamedTuple):
    """One agent that a call may run."""

    role: str
    named: bool  # the role is the call's `name`, whole
    provider: str | None  # "custom" for an agent that the workflow defines
    models: tuple[str, ...]  # the default first
    any_model: bool  # it can be another at run time


class AgentCall(NamedTuple):
    choices: tuple[Choice, ...]
    place: SourceLine
    prompt_files: tuple[str, ...]  # these and `prompts` may have holes
    prompts: tuple[str, ...]
    arguments: frozenset[str] | None  # the keys of `promptArgs`, where all are known
    repeats: bool
    reached: bool  # from the entrypoint
    runs_in: RunsIn


@dataclass
class Facts:
    calls: dict[AgentCall, None] = field(default_factory=dict)
    hooks: dict[Hook, set[Where]] = field(default_factory=dict)
    access: dict[SourceLine, dict[Access, None]] = field(default_factory=dict)
    # Lines whose `access` is incomplete.
    partly_described: set[SourceLine] = field(default_factory=set)
    unresolved: dict[Unresolved, None] = field(default_factory=dict)
    sandbox_commands: dict[tuple[str, SourceLine], set[Where]] = field(default_factory=dict)
    sandboxes: dict[str, SourceLine] = field(default_factory=dict)
    images: dict[str, SourceLine] = field(default_factory=dict)
    env: dict[str, SourceLine] = field(default_factory=dict)
    passed_env: dict[str, SourceLine] = field(default_factory=dict)  # the keys of `env` options
    computed_env: set[str] = field(default_factory=set)  # those of them that are not constants
    packages: dict[str, None] = field(default_factory=dict)
    rejections: dict[Rejection, bool] = field(default_factory=dict)  # true if reached
    starts_sandcastle: bool = False  # the entrypoint reaches one of its calls
    _hook_characters: int = 0
    _accesses: int = 0
    _offered: dict[Where, set[Where]] = field(default_factory=dict)

    def add_provider(self, runs_in: RunsIn, *, reached: bool) -> None:
        self._offered.setdefault("any-in-package", set()).update(runs_in)
        if reached:
            self._offered.setdefault("any-in-entrypoint", set()).update(runs_in)

    def sides(self, runs_in: Iterable[Where]) -> list[Side]:
        """Host, sandbox or both. An unknown sandbox may be any that is made, or else either."""
        found: set[Where] = set()
        for where in runs_in:
            found.update((where,) if where in _SIDES else self._offered.get(where, _SIDES))
        return [side for side in _SIDES if side in found]

    def add_command(self, command: str, place: SourceLine, runs_in: RunsIn) -> None:
        self.sandbox_commands.setdefault((command, place), set()).update(runs_in)

    def add_hook(self, side: Side, command: str, place: SourceLine, runs_in: RunsIn) -> None:
        hook = Hook(side, command, place)
        if hook in self.hooks:
            self.hooks[hook] |= runs_in
            return
        self._hook_characters += len(command)
        if len(self.hooks) < limits.ANALYSIS_ENTRIES and (
            self._hook_characters <= limits.MANIFEST_BYTES
        ):
            self.hooks[hook] = set(runs_in)
        else:
            self.add_unresolved("more hooks than can be listed", place, "hook")

    @property
    def count(self) -> int:
        """Rises with each new call, command, variable, access or gap."""
        kinds = (self.calls, self.hooks, self.sandbox_commands, self.env, self.unresolved)
        return self._accesses + sum(len(kind) for kind in kinds)

    def add_access(
        self, kind: AccessKind, detail: str, place: SourceLine, whole: bool = False
    ) -> None:
        if not whole:
            self.partly_described.add(place)
        here = self.access.setdefault(place, {})
        if len(here) >= _DETAILS_PER_LINE and Access(kind, detail, place) not in here:
            detail = "more of the same kind"
            self.partly_described.add(place)
        access = Access(kind, detail, place)
        self._accesses += access not in here
        here[access] = None

    def add_unresolved(self, what: str, place: SourceLine, cause: Cause = "other") -> None:
        self.unresolved[Unresolved(what, place, cause)] = None
