"""What `git archive` makes of a commit's files, as their `.gitattributes` tell it to."""

import io
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache

from dulwich.attrs import AttributeValue, parse_git_attributes
from dulwich.ignore import Pattern
from dulwich.wildmatch import MalformedPattern

from marketplace.core.base.files import File
from marketplace.core.base.paths import parents

_Attributes = Mapping[bytes, AttributeValue]


class Export:
    """Paths start at the repository's root, and `read` gives the file at one, if there is any."""

    def __init__(self, read: Callable[[str], File | None]) -> None:
        self._rules = cache(lambda folder: [*_rules(read(f"{folder}.gitattributes"))])

    def omits(self, path: str) -> bool:
        places = (*((folder, True) for folder in parents(path)), (path, False))
        return any(self._of(*place).get(b"export-ignore") is True for place in places)

    def converted(self, path: str, file: File) -> File:
        said = self._of(path, is_folder=False)
        text = False if said.get(b"binary") else said.get(b"text")
        is_left_alone = text is False or (text == b"auto" and re.search(rb"[\r\0]", file.content))
        if said.get(b"eol") != b"crlf" or is_left_alone:
            return file
        return replace(file, content=re.sub(rb"(?<!\r)\n", b"\r\n", file.content))

    def _of(self, path: str, is_folder: bool) -> _Attributes:
        """A later rule overrides an earlier one, and a deeper file those above it."""
        said: dict[bytes, AttributeValue] = {}
        for folder in ("", *(f"{parent}/" for parent in parents(path))):
            for pattern, attributes in self._rules(folder):
                if pattern.matches(os.fsencode(path.removeprefix(folder)), is_folder):
                    said |= attributes
        return said


def _rules(file: File | None) -> Iterable[tuple[Pattern, _Attributes]]:
    """An archive matches patterns as .gitignore does, but that none may start with "!"."""
    for written, attributes in parse_git_attributes(
        io.BytesIO(file.text.encode() if file else b"")
    ):
        with suppress(MalformedPattern):
            if (pattern := Pattern(written)).is_exclude:
                yield pattern, attributes
