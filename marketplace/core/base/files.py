"""A package's files, held in memory."""

import hashlib
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class File:
    content: bytes
    executable: bool = False

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def text(self) -> str:
        return self.content.decode("utf-8-sig", errors="replace")


# Keyed by POSIX path, relative to the package's root.
FileSet = dict[str, File]
Insertions = dict[int, str]  # text to add to a file, by byte offset


def with_insertions(file: File, insertions: Insertions) -> File:
    parts, done = [], 0
    for offset, text in sorted(insertions.items()):
        parts += [file.content[done:offset], text.encode(errors="replace")]
        done = offset
    return File(b"".join([*parts, file.content[done:]]), file.executable)
