"""What one pass over the code has found. Each collection is a set that keeps its order."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from marketplace.packages import limits
from marketplace.workflows.analysis.syntax import Place

Side = Literal["host", "sandbox"]
AccessKind = Literal["process", "mount", "no-sandbox", "filesystem", "network", "dynamic-code"]
# Why something was not followed. Only "other" lets a package be published.
Cause = Literal["hook", "syntax", "size", "complexity", "import", "other"]

_DETAILS_PER_LINE = 24


class Hook(NamedTuple):
    side: Side
    command: str
    place: Place


class Access(NamedTuple):
    kind: AccessKind
    detail: str
    place: Place


class Gap(NamedTuple):
    what: str
    place: Place
    cause: Cause


class Choice(NamedTuple):
    """One agent that a call may run."""

    role: str
    named: bool  # the role is the call's `name`, whole
    provider: str | None  # "custom" for a hand-made agent
    models: tuple[str, ...]  # the default first
    any_model: bool  # it can be another at run time


class AgentCall(NamedTuple):
    choices: tuple[Choice, ...]
    place: Place
    prompt_files: tuple[str, ...]  # these and `prompts` may have holes
    prompts: tuple[str, ...]
    arguments: frozenset[str] | None  # the keys of `promptArgs`, where all are known
    repeats: bool
    reached: bool  # from the entrypoint


@dataclass
class Facts:
    calls: dict[AgentCall, None] = field(default_factory=dict)
    hooks: dict[Hook, None] = field(default_factory=dict)
    access: dict[Place, dict[Access, None]] = field(default_factory=dict)
    told_in_part: set[Place] = field(default_factory=set)  # where `access` leaves something out
    gaps: dict[Gap, None] = field(default_factory=dict)
    sandbox_commands: dict[tuple[str, Place], None] = field(default_factory=dict)
    sandboxes: dict[str, Place] = field(default_factory=dict)
    images: dict[str, Place] = field(default_factory=dict)
    env: dict[str, Place] = field(default_factory=dict)
    packages: dict[str, None] = field(default_factory=dict)
    _hook_characters: int = 0

    def add_hook(self, side: Side, command: str, place: Place) -> None:
        hook = Hook(side, command, place)
        if hook in self.hooks:
            return
        self._hook_characters += len(command)
        if len(self.hooks) < limits.ANALYSIS_ENTRIES and (
            self._hook_characters <= limits.MANIFEST_BYTES
        ):
            self.hooks[hook] = None
        else:
            self.add_gap("more hooks than can be listed", place, "hook")

    def add_access(self, kind: AccessKind, detail: str, place: Place, whole: bool = False) -> None:
        if not whole:
            self.told_in_part.add(place)
        here = self.access.setdefault(place, {})
        if len(here) >= _DETAILS_PER_LINE and Access(kind, detail, place) not in here:
            detail = "more of the same kind"
            self.told_in_part.add(place)
        here[Access(kind, detail, place)] = None

    def add_gap(self, what: str, place: Place, cause: Cause = "other") -> None:
        self.gaps[Gap(what, place, cause)] = None
