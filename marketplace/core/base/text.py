"""Text for messages: users' text made safe to show, and suggestions for typos."""

import re
from collections.abc import Iterable

# Control characters (tab and newline aside), text-direction overrides, lone surrogates,
# and the two code points that XML forbids.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def escape_controls(text: str) -> str:
    """Spell out what a terminal would obey, or a database or XML parser would refuse."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """Escape line breaks and tabs too, so that the text cannot forge a line of output."""
    return escape_controls(text).replace("\n", "\\n").replace("\t", "\\t")


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def quoted(text: str) -> str:
    """A user's value, fit to stand in a message."""
    return f'"{one_line(shortened(text, 120))}"'


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that someone probably meant to type."""
    # Imported late: only a package with a mistake in it pays for the load.
    from rapidfuzz import fuzz, process, utils

    match = process.extractOne(
        word[:200], list(choices), scorer=fuzz.ratio, processor=utils.default_process
    )
    return match[0] if match else None
