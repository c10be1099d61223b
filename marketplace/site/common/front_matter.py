"""The YAML at the top of a Markdown file, which GitHub shows as a table."""

import re
from html import escape

from marketplace.core.base.findings import InvalidPackage
from marketplace.core.decks.formats.yaml import read_yaml

# Bounded, since the parser is slow.
_BLOCK = re.compile(r"---[ \t]*\r?\n(.{0,16000}?)^(?:---|\.\.\.)[ \t]*\r?$", re.S | re.M)


def split_front_matter(markdown: str) -> tuple[str, str]:
    """The table's HTML and the Markdown below it. Only a mapping is front matter."""
    if not (block := _BLOCK.match(markdown)):
        return "", markdown
    try:
        fields = read_yaml("", block[1]).value
    except InvalidPackage:
        return "", markdown
    if not fields or not isinstance(fields, dict):
        return "", markdown
    return _shown(fields) + "\n", markdown[block.end() :]


def _shown(value: object) -> str:
    if isinstance(value, dict):
        rows = (f"<tr><th>{escape(k)}</th> <td>{_shown(v)}</td></tr>\n" for k, v in value.items())
        return f"<table>{''.join(rows)}</table>"
    if isinstance(value, list):
        return ", ".join(map(_shown, value)).replace("</table>, ", "</table>")
    return "" if value is None else escape(str(value))
