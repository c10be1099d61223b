"""The marked block of rules that the installer adds to a .gitignore.

Comparing and merging see the file without it, so it is never an edit or a conflict.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from marketplace.core.base.files import File

_START = b"# Added by sandmarket, to keep private files out of git"
_END = b"# End of sandmarket's rules"
_BLOCK = re.compile(rb"%s\r?\n(.*?)%s(?:\r?\n|\Z)" % (_START, _END), re.S)
_BOM = b"\xef\xbb\xbf"


def split(file: File | None) -> tuple[File | None, list[str]]:
    """The file without the block, or None if it holds nothing else, and the block's rules."""
    match = _BLOCK.match(file.content, max(file.content.rfind(_START), 0)) if file else None
    if not file or not match:
        return file, []
    head, tail = file.content[: match.start()].removeprefix(_BOM), file.content[match.end() :]
    rules = [rule.decode(errors="surrogateescape") for rule in match[1].splitlines()]
    if not head and not tail:
        return None, rules
    before = re.sub(rb"\r?\n\Z", b"", file.content[: match.start()])
    if tail and head and not before.endswith(b"\n"):
        before = file.content[: match.start()]
    return replace(file, content=before + tail), rules


def joined(file: File | None, rules: Sequence[str]) -> File | None:
    """The block goes last, since the last rule that matches a path decides."""
    if not rules:
        return file
    lines = [_START, *(rule.encode(errors="surrogateescape") for rule in rules), _END, b""]
    if file is None:
        return File(b"\n".join(lines))
    ending = b"\r\n" if b"\r\n" in file.content else b"\n"
    return replace(file, content=ending.join([file.content, *lines]))
