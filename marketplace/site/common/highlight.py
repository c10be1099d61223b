"""Source code as highlighted HTML."""

import time
from collections.abc import Iterator
from contextlib import suppress
from html import escape
from pathlib import PurePosixPath
from typing import Any

import pygments
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name

# Lexers take quadratic time on unlucky input. Beyond any of these, code is shown plain.
MAX_CHARACTERS = 100_000
MAX_LINE_CHARACTERS = 2_000
_SECONDS_A_CHARACTER = 20e-6
_LEAST_SECONDS, _MOST_SECONDS = 0.02, 0.5

# Each lexer with its other names and endings. Pygments has hundreds more, and some of those take
# exponential time within one token, where nothing can stop them.
_LEXERS = {
    "bash": "sh shell zsh env example",
    "console": "shell-session",
    "css": "",
    "diff": "patch",
    "docker": "dockerfile containerfile",
    "go": "golang",
    "html": "",
    "ini": "cfg gitignore",
    "javascript": "js cjs mjs jsx",
    "json": "jsonc jsonl",
    "markdown": "md",
    "python": "py",
    "rust": "rs",
    "sql": "",
    "toml": "",
    "typescript": "ts cts mts tsx",
    "xml": "svg",
    "yaml": "yml",
}
_LANGUAGES = {alias: name for name, others in _LEXERS.items() for alias in (name, *others.split())}
_FORMATTER = HtmlFormatter(nowrap=True)


def language_of(path: str) -> str:
    return PurePosixPath(path).name.rpartition(".")[2]


def highlighted_lines(code: str, language: str) -> list[str]:
    """One string of HTML for each line of the code."""
    lines = code.removesuffix("\n").split("\n")
    too_large = len(code) > MAX_CHARACTERS or max(map(len, lines)) > MAX_LINE_CHARACTERS
    name = _LANGUAGES.get(language.lower())
    if name and not too_large:
        # Markdown would hand each fenced block to whichever lexer it names.
        lexer = get_lexer_by_name(name, stripnl=False, handlecodeblocks=False)
        with suppress(TimeoutError):
            return pygments.format(_tokens(lexer, code), _FORMATTER).split("\n")[: len(lines)]
    return [escape(line) for line in lines]


def _tokens(lexer: Lexer, code: str) -> Iterator[Any]:
    # This thread's own time, so that a busy machine gives the same page.
    seconds = min(_LEAST_SECONDS + len(code) * _SECONDS_A_CHARACTER, _MOST_SECONDS)
    deadline = time.thread_time() + seconds
    for token in lexer.get_tokens(code):
        if time.thread_time() > deadline:
            raise TimeoutError
        yield token
