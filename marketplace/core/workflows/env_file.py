"""`.sandcastle/.env`, read as Sandcastle reads it: with no `export`, and no trailing comments."""

import re
from collections.abc import Mapping

from marketplace.core.workflows.layout import FOLDER

ENV_FILE = f"{FOLDER}/.env"
EXAMPLE_NAME = ".env.example"

_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\"}
_EXPORT = re.compile(r"^export\s+")
_COMMENT = re.compile(r"(?<!\S)#")
_PLACEHOLDER = re.compile(
    r"(?<![a-z])(?:your[-_ ]|(?:change|replace|fill)[-_ ]?(?:me|this|with|in)\b|placeholder|x{3})"
    r"|[-_ ]here$|^(?:todo|tbd)$|<[^<>]*>$|^\$\{?\w+\}?$|\.{3}|…|\*{3}",
    re.I,
)


def parse(text: str) -> dict[str, str]:
    return dict(filter(None, map(_entry, text.split("\n"))))


def intended(text: str) -> dict[str, str]:
    """What the writer meant, if they took the file for a shell script or a dotenv file."""
    lines = (_EXPORT.sub("", line.strip()) for line in text.split("\n"))
    pairs = (line.partition("=") for line in lines)
    return parse("\n".join(name + sign + split_comment(value)[0] for name, sign, value in pairs))


def split_comment(written: str) -> tuple[str, str]:
    """What follows `=`, as a value and a trailing comment."""
    written = written.strip()
    closing_quote = written.rfind(written[0]) if written.startswith(("'", '"')) else 0
    if match := _COMMENT.search(written, closing_quote):
        return written[: match.start()].rstrip(), written[match.end() :].strip()
    return written, ""


def is_misread(text: str) -> bool:
    return parse(text) != intended(text)


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value))


def with_values(text: str, values: Mapping[str, str]) -> str:
    """The file with these variables set, each on the lines that had it or else on a new one."""
    ending = "\r\n" if "\r\n" in text else "\n"
    lines = re.split(r"(?<=\n)", text)
    names = [next(iter(intended(line)), "") for line in lines]
    kept = "".join(
        _line(name, values[name]) + ending if name in values else line
        for name, line in zip(names, lines, strict=True)
    )
    added = "".join(_line(name, values[name]) + ending for name in values if name not in names)
    return kept + (ending if added and kept and not kept.endswith("\n") else "") + added


def _entry(line: str) -> tuple[str, str] | None:
    name, sign, value = (part.strip() for part in line.partition("="))
    if not sign or name.startswith("#"):
        return None
    if len(value) < 2 or value[0] != value[-1] or value[0] not in "\"'":
        return name, value
    if value[0] == "'":
        return name, value[1:-1]
    return name, re.sub(r"\\([nrt\\])", lambda match: _ESCAPES[match[1]], value[1:-1])


def _line(name: str, value: str) -> str:
    if not re.search(r"""[\s"'#]""", value):
        return f"{name}={value}"
    escapes = {ord(character): f"\\{letter}" for letter, character in _ESCAPES.items()}
    return f'{name}="{value.translate(escapes)}"'
