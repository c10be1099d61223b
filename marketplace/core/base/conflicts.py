"""Finding the conflict markers that an update or git left in a file."""

import re

from marketplace.core.base.files import File

_LABEL = rb"[\w-]++/[\w-]++ (?:\d++\.\S++|[0-9a-f]{7})"  # with a version or a commit
_OWN_MARKER = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?(?:<{7} yours|>{7} %s)\r?$" % _LABEL)
_ANY_MARKER = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?(<{7}|>{7}) \S")


def has_markers(file: File) -> bool:
    """Only those that an update writes, since a prompt about merging may show git's."""
    return _OWN_MARKER.search(file.content) is not None


def conflict_line(file: File) -> int | None:
    """Where the first conflict starts. Of git's markers, it takes a pair."""
    found = list(_ANY_MARKER.finditer(file.content))
    if len({marker[1] for marker in found}) < 2 and not has_markers(file):
        return None
    return file.content.count(b"\n", 0, found[0].start()) + 1
