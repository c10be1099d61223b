"""What .gitignore files held in memory say. It needs no git, which a server may lack."""

import io
import os
from collections.abc import Callable
from functools import cache

from dulwich.ignore import IgnoreFilter, Pattern, read_ignore_patterns

from marketplace.core.base.files import File, FileSet
from marketplace.core.base.paths import parents


def ignore_test(files: FileSet, excluded: File | None = None) -> Callable[[str], bool]:
    """Whether the .gitignore files among `files`, or else `excluded`, hide the file at a path."""

    @cache
    def rules(folder: str) -> list[Pattern]:
        own = _patterns(files.get(f"{folder}.gitignore"))
        return own if folder else _patterns(excluded) + own

    @cache
    def matches(path: str, is_folder: bool) -> bool:
        """The last rule that matches decides, and a deeper file's come later."""
        for folder in reversed(["", *(f"{parent}/" for parent in parents(path))]):
            name = os.fsencode(path.removeprefix(folder))
            for pattern in reversed(rules(folder)):
                if pattern.matches(name, is_folder):
                    return pattern.is_exclude
        return False

    return lambda path: any(matches(it, True) for it in parents(path)) or matches(path, False)


def _patterns(file: File | None) -> list[Pattern]:
    written = io.BytesIO(file.text.encode() if file else b"")
    return IgnoreFilter(read_ignore_patterns(written)).patterns
