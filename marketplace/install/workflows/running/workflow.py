"""A workflow as the checks see it, and what a check finds."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from marketplace.core.base.files import FileSet
from marketplace.core.workflows import env_file
from marketplace.core.workflows.layout import DEFAULT_ENTRYPOINT, FOLDER
from marketplace.core.workflows.summary import Json, Summary, summarise
from marketplace.core.workflows.usage import usage
from marketplace.install.workflows import npm


def short_name(handle: str, folder: str) -> str:
    """What to call an installed workflow: its folder's name if it was moved, or else its slug."""
    return (handle if folder == FOLDER else folder).rpartition("/")[2]


@dataclass(frozen=True)
class Workflow:
    """Its paths are those in the project, whether or not it is installed yet."""

    name: str  # as `sandmarket run` takes it
    folder: str
    manifest: Json  # may be partial, or empty
    analysis: Json
    files: FileSet

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.manifest, self.analysis)

    @property
    def entrypoint(self) -> str:
        found = self.analysis.get("entrypoint", DEFAULT_ENTRYPOINT)
        return str(self.manifest.get("sandcastle", {}).get("entrypoint", found))

    @property
    def example_path(self) -> str:
        return f"{self.folder}/{env_file.EXAMPLE_NAME}"

    @property
    def example(self) -> str:
        file = self.files.get(self.example_path)
        return file.text if file else ""

    def command(self, root: Path) -> list[str]:
        return [npm.package_manager(root).runner, "tsx", self.entrypoint]

    def usage(self, *, required: bool) -> str:
        """Its required arguments, or its optional ones."""
        arguments = self.analysis.get("arguments", ())
        return usage(it for it in arguments if bool(it.get("required")) == required)


@dataclass(frozen=True)
class Step:
    """A command that a person could type. `run` does the same, by `action` if it has one."""

    words: tuple[str, ...]
    action: Callable[[], None] | None = None
    redirect: str = ""

    def __str__(self) -> str:
        return shlex.join(self.words) + (f" >> {self.redirect}" if self.redirect else "")


@dataclass(frozen=True)
class Check:
    code: str
    ok: bool
    message: str
    advice: str = ""  # the fix in words, where no steps make it
    steps: tuple[Step, ...] = ()

    @property
    def fix(self) -> str | None:
        return self.advice or " && ".join(map(str, self.steps)) or None

    def to_json(self) -> Json:
        return {"code": self.code, "ok": self.ok, "message": self.message, "fix": self.fix}
