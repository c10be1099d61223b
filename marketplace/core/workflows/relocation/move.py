"""Which paths follow a workflow into its new folder, and the text to insert so that they do."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from marketplace.core.base.files import FileSet, Insertions
from marketplace.core.workflows.analysis.parsing.syntax import SourceLine
from marketplace.core.workflows.layout import FOLDER
from marketplace.core.workflows.private_files import GITIGNORE, is_private

ANY = "*"  # stands for a part of a name that is known only at run time


class Segment(NamedTuple):
    """One name in a path, and how to put another name in front of it."""

    name: str
    offset: int | None
    form: str = "{}/"


class Position(NamedTuple):
    """Where a path points in the published layout."""

    path: str
    is_moved: bool  # whether the same text points into the new folder after the move


@dataclass
class Move:
    files: FileSet
    name: str
    insertions: dict[str, Insertions] = field(default_factory=dict)
    problems: dict[SourceLine, str] = field(default_factory=dict)
    # Where a path into the new folder goes on in a way that was not followed.
    unfollowed: list[SourceLine] = field(default_factory=list)
    _owned: dict[str, bool] = field(default_factory=dict)

    @property
    def folder(self) -> str:
        return f"{FOLDER}/{self.name}"

    def insert(self, path: str, offset: int, text: str) -> None:
        self.insertions.setdefault(path, {})[offset] = text

    def refuse(self, place: SourceLine, reason: str) -> None:
        self.problems.setdefault(place, reason)

    def owns(self, name: str) -> bool:
        """Whether this entry of `.sandcastle/` moves: the workflow ships it, or ignores it.

        What it ignores is its own state, often logins, which only the moved .gitignore hides.
        """
        if name not in self._owned:
            self._owned[name] = name in self._shipped or (
                not is_private(name)
                and (
                    (ANY in name and any(fnmatchcase(own, name) for own in self._shipped))
                    or any(fnmatchcase(name, pattern) for pattern in self._ignored)
                )
            )
        return self._owned[name]

    def walk(
        self, start: Position, segments: Iterable[Segment], place: SourceLine
    ) -> Position | None:
        """Keeps a path pointing at the same thing. None once it has left the workflow's files."""
        path, is_moved = start
        for name, offset, form in segments:
            if name in ("", "."):
                continue
            if path == FOLDER:
                is_own = name != ".." and self.owns(name)
                if is_own != is_moved and offset is None:
                    self.refuse(place, "a path here is put together from a constant")
                elif is_own != is_moved and offset is not None:
                    self.insert(place.file, offset, form.format(self.name if is_own else ".."))
                if not is_own:
                    return None
                if name == ANY:
                    self.unfollowed.append(place)
                is_moved = True
            path = posixpath.dirname(path) if name == ".." else f"{path}/{name}"
        return Position(path, is_moved)

    @cached_property
    def _shipped(self) -> set[str]:
        """The top-level names, and the other spellings that an import may use for them."""
        names = {path.split("/")[1] for path in self.files}
        scripts = filter(None, (re.fullmatch(r"(.+)\.([mc]?)[jt]sx?", name) for name in names))
        return names | {one for it in scripts for one in (it[1], f"{it[1]}.{it[2]}js")}

    @cached_property
    def _ignored(self) -> list[str]:
        lines = self.files[GITIGNORE].text.splitlines() if GITIGNORE in self.files else []
        rules = (line.strip().removeprefix("**/").lstrip("/") for line in lines)
        return [rule.split("/")[0] for rule in rules if rule and rule[0] not in "#!"]
