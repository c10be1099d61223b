"""Writing Markdown in which other people's words stay words."""

import re
from collections.abc import Iterable

from marketplace.core.base.text import one_line


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}".rstrip() for item in items)


def text(words: str) -> str:
    """Someone's words on one line, with nothing in them read as markup."""
    return re.sub(r"([\\`*\[\]<>#])", r"\\\1", one_line(" ".join(words.split())))


def code(words: str) -> str:
    ticks = _more_backticks_than(words, at_least=1)
    padding = " " if "`" in words or not words else ""
    return f"{ticks}{padding}{one_line(words)}{padding}{ticks}"


def fenced(content: str) -> str:
    fence = _more_backticks_than(content, at_least=3)
    return f"{fence}\n{content.rstrip()}\n{fence}"


def _more_backticks_than(content: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", content))])
