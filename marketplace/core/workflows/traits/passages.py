"""The pieces of text that traits are found in."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Literal, NamedTuple

from marketplace.core.workflows.analysis.parsing.syntax import SourceLine

# hook, command: run by the workflow's code. block: a prompt's shell block. sentence: said to an
# agent. comment: the same, in an HTML comment. string: any other text in code. image: a build step.
Kind = Literal["hook", "command", "block", "sentence", "comment", "string", "image"]


class Passage(NamedTuple):
    kind: Kind
    text: str
    place: SourceLine
    forbidden: bool = False  # listed under "Don't"
    section: int = 0  # the line of the heading above it
    line_starts: tuple[int, ...] = ()  # where in `text` each further line of the file begins

    @property
    def is_prose(self) -> bool:
        return self.kind in ("sentence", "comment")

    @property
    def is_heading(self) -> bool:
        return self.section == self.place.line

    def place_of(self, offset: int) -> SourceLine:
        return SourceLine(self.place.file, self.place.line + bisect_right(self.line_starts, offset))


class Patterns:
    """A regular expression for each value. They are written in lower case, and ignore case."""

    def __init__(self, patterns: dict[str, str], before: str = r"(?<![\w-])") -> None:
        self._values = list(patterns)
        groups = "|".join(f"(?P<_{i}>{pattern})" for i, pattern in enumerate(patterns.values()))
        self._pattern = re.compile(f"{before}(?:{groups})")

    def find(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Each match's value, start and end."""
        lowered = text.replace("İ", "i").lower()  # the one letter that would shift the offsets
        for match in self._pattern.finditer(lowered):
            group = match.lastgroup or ""
            yield self._values[int(group[1:])], *match.span(group)
