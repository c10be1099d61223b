"""Prompt files: their shell blocks and placeholders, by Sandcastle's own grammar."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from marketplace.core.workflows.analysis.domain.values import HOLE, ROOT
from marketplace.core.workflows.analysis.parsing.program import CODE

BUILT_IN_ARGUMENTS = frozenset(("SOURCE_BRANCH", "TARGET_BRANCH"))

_HINT_CHARACTERS = 200_000
_BLOCK = re.compile(r"!`([^`]+)`")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_PLACEHOLDER = re.compile(r"\{\{\s*+([A-Za-z_][A-Za-z0-9_]*+)\s*+\}\}")


class Block(NamedTuple):
    command: str
    file: str
    line: int
    end_line: int


@dataclass
class Prompt:
    file: str
    text: str

    def __post_init__(self) -> None:
        self.text = self.text.replace("\1", "").replace("\r\n", "\n")
        self._line_ends = [match.end() for match in re.finditer("\n", self.text)]

    def blocks(self, *, in_comments: bool) -> Iterator[Block]:
        edges = [] if in_comments else [e for c in _COMMENT.finditer(self.text) for e in c.span()]
        for match in _BLOCK.finditer(self.text):
            if bisect_right(edges, match.start()) % 2 == 0:
                yield Block(
                    match[1], self.file, self._line(match.start()), self._line(match.end() - 1)
                )

    def placeholders(self) -> dict[str, int]:
        """Each name, with the line where it first stands."""
        found: dict[str, int] = {}
        for match in _PLACEHOLDER.finditer(self.text):
            found.setdefault(match[1], self._line(match.start()))
        return found

    def _line(self, offset: int) -> int:
        return bisect_right(self._line_ends, offset) + 1


def beginnings(prompts: Iterable[Prompt]) -> Iterator[Prompt]:
    """As much of the prompts as is read for hints, such as a diagram's steps."""
    room = _HINT_CHARACTERS
    for prompt in prompts:
        yield prompt if len(prompt.text) <= room else Prompt(prompt.file, prompt.text[:room])
        room -= min(len(prompt.text), room)


def prompt_path(written: str) -> str:
    """A `promptFile` as a path in the package. It may have holes."""
    return (
        posixpath.normpath(written.replace(HOLE, "\3").replace("\\", "/"))
        .replace("\3", HOLE)
        .removeprefix(ROOT + "/")
    )


def candidates(path: str, files: Iterable[str]) -> list[str]:
    """The files that a path with holes could name."""
    # What a hole stands for may climb out of the folders before it, so only the end is sure.
    ending = path.rpartition(HOLE)[2].lstrip("\1\2")
    return [
        name
        for name in files
        if name.endswith(ending) and not name.endswith(CODE)
        if not fnmatchcase(name.lower(), "*/readme*") or "readme" in ending.lower()
    ]
