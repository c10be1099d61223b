"""What a command is about to do. Making a plan changes nothing."""

from dataclasses import dataclass, field
from typing import Literal

from marketplace.core.base.diff import FileDiff, plain
from marketplace.core.base.files import File
from marketplace.install.workflows.lockfile import Lock

Verb = Literal[
    "create",
    "update",  # an unedited file, to its new version
    "overwrite",  # a file that differs, keeping a backup
    "merge",
    "conflict",
    "delete",
    "keep",  # as the project has it, which is not as published
    "unchanged",
]


@dataclass(frozen=True)
class Step:
    verb: Verb
    path: str
    before: File | None
    after: File | None
    note: str = ""
    moved_from: str | None = None

    @property
    def writes(self) -> bool:
        return self.before != self.after or self.moved_from is not None

    @property
    def diff(self) -> FileDiff:
        before, after = (file and plain(file) for file in (self.before, self.after))
        return FileDiff(self.path, self.moved_from or self.path, before, after)


@dataclass
class Plan:
    lock: Lock  # as it will be
    steps: list[Step] = field(default_factory=list)
    displaced: list[str] = field(default_factory=list)  # other workflows that it removes

    def paths(self, *verbs: Verb) -> list[str]:
        return [step.path for step in self.steps if step.verb in verbs]

    def is_claimed(self, path: str) -> bool:
        return any(path in installed.files for installed in self.lock.values())

    def add(self, steps: list[Step]) -> None:
        """Workflows may share a file, which then has one step."""
        by_path = {step.path: step for step in (*steps, *self.steps)}
        self.steps = [by_path[path] for path in sorted(by_path)]
