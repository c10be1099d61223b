"""What a registry or a lockfile says about a workflow's files. Neither is trusted."""

import re
from dataclasses import dataclass, replace

from marketplace.core.base import limits
from marketplace.core.base.diff import plain
from marketplace.core.base.files import File
from marketplace.core.base.paths import collisions, path_problem
from marketplace.core.base.text import quoted
from marketplace.core.workflows.layout import listed_path_problem


@dataclass(frozen=True)
class Record:
    sha256: str
    size: int
    executable: bool = False
    plain_sha256: str | None = None  # where the published file itself has CRLF or a BOM

    def matches(self, file: File) -> bool:
        """Whether this is the published file, however git or an editor has re-saved it."""
        return file.sha256 == self.sha256 or plain(file).sha256 == self.text_hash

    @property
    def text_hash(self) -> str:
        return self.plain_sha256 or self.sha256

    def having_seen(self, file: File) -> "Record":
        digest = plain(file).sha256
        return replace(self, plain_sha256=digest if digest != self.sha256 else None)


Records = dict[str, Record]


def records_problem(records: Records) -> str | None:
    """Why these files must not be written, worded to follow a colon."""
    if len(records) > limits.FILES:
        return f"it lists more than the limit of {limits.FILES:,} files"
    for path, record in records.items():
        if problem := path_problem(path) or listed_path_problem(path):
            return f"{quoted(path)} {first_sentence(problem)}"
        if not re.fullmatch("[0-9a-f]{64}", record.sha256) or record.size < 0:
            return f"{quoted(path)} has no valid SHA-256 and size"
    if sum(record.size for record in records.values()) > limits.UNPACKED_BYTES:
        return f"its files are over the limit of {limits.UNPACKED_BYTES // limits.MIB} MiB"
    return next((first_sentence(message) for _, message in collisions(records)), None)


def first_sentence(message: str) -> str:
    """Drop the advice from a message that was written for a package's author."""
    return message.rpartition(". ")[0] or message
