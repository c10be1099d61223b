"""A JSON manifest, read strictly, that remembers which line each value is on."""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from marketplace.core.base import limits
from marketplace.core.base.encoding import encoding_error
from marketplace.core.base.findings import Finding, InvalidPackage, error, warning
from marketplace.core.base.text import one_line, quoted, shortened

# The keys and indexes that lead from the top of a document to one value.
Location = tuple[str | int, ...]

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[\[\]{},\n]|[^\s\[\]{},:"]+')
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
_LARGEST_EXACT_NUMBER = 2**53


@dataclass
class Document:
    file: str
    value: Any
    lines: dict[Location, int] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)  # problems that did not stop the parsing
    unusable: set[Location] = field(default_factory=set)  # values already reported

    def line(self, location: Location) -> int:
        """For a key that is absent, the line of the object that lacks it."""
        while location not in self.lines:
            location = location[:-1]
        return self.lines[location]

    def error(self, code: str, message: str, location: Location) -> Finding:
        return error(code, message, self.file, self.line(location))

    def warning(self, code: str, message: str, location: Location) -> Finding:
        return warning(code, message, self.file, self.line(location))

    def get(self, *location: str | int) -> Any:
        """The value there, or None, whatever shape the document has."""
        value = self.value
        for step in location:
            if isinstance(value, dict):
                value = value.get(step)
            elif isinstance(value, list) and isinstance(step, int) and step < len(value):
                value = value[step]
            else:
                return None
        return value

    def strings(self, *array: str, key: str = "") -> Iterator[tuple[Location, str]]:
        """The strings in an array, or under `key` in its objects. Other types are passed over."""
        items = self.get(*array)
        for index in range(len(items) if isinstance(items, list) else 0):
            location: Location = (*array, index, key) if key else (*array, index)
            if isinstance(value := self.get(*location), str):
                yield location, value


def dotted(location: Location) -> str:
    """A location as people write it: `agents[0].role`."""
    steps = (f"[{s}]" if isinstance(s, int) else f".{shortened(s, 40)}" for s in location)
    return one_line("".join(steps).removeprefix(".")) or "The manifest"


def shown(value: object) -> str:
    """A value of any type, fit to stand in a message."""
    if isinstance(value, str):
        return quoted(value)
    if isinstance(value, list | dict):
        return "an array" if isinstance(value, list) else "an object"
    is_json = isinstance(value, int | float | None)
    return one_line(shortened(json.dumps(value) if is_json else str(value), 40))


def read_json(file: str, content: bytes) -> Document:
    """Raises `InvalidPackage` where nothing can be read at all."""
    if len(content) > limits.MANIFEST_BYTES:
        raise InvalidPackage([too_large(file, limits.MANIFEST_BYTES)])
    text = decode(file, content)
    try:
        document = Document(file, json.loads(text, parse_int=_integer))
    except json.JSONDecodeError as problem:
        raise InvalidPackage([_syntax_error(file, problem)]) from None
    except RecursionError:
        raise InvalidPackage([too_deep(file, 1)]) from None
    _index_lines(document, text)
    return document


def read_metadata(path: Path) -> dict[str, Any]:
    """A JSON or TOML file's object, or {} if the file is absent or broken. For defaults only."""
    try:
        if not path.is_file() or path.stat().st_size > limits.MANIFEST_BYTES:
            return {}
        if path.suffix == ".toml":
            return tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return as_object(json.loads(path.read_bytes()))
    except (OSError, ValueError, RecursionError):
        return {}


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def too_large(file: str, limit: int) -> Finding:
    size = f"{limit // limits.MIB} MiB" if limit >= limits.MIB else f"{limit // limits.KIB} KiB"
    return error("file-too-large", f"{quoted(file)} is over the limit of {size}. Shorten it.", file)


def decode(file: str, content: bytes) -> str:
    if finding := encoding_error(file, content):
        raise InvalidPackage([finding])
    return re.sub(r"\r\n?", "\n", content.decode("utf-8-sig"))


def _integer(digits: str) -> int | float:
    # int() raises on thousands of digits. `_index_lines` reports such a number with its line.
    return int(digits) if len(digits) < 20 else float(digits)


def _syntax_error(file: str, problem: json.JSONDecodeError) -> Finding:
    text, position = problem.doc, problem.pos
    before, rest = text[:position].rstrip(), text[position:]
    # Python 3.13 points at a trailing comma, earlier versions at the bracket after it.
    if "trailing comma" in problem.msg or (before.endswith(",") and rest.startswith(("}", "]"))):
        line = text.count("\n", 0, text.rindex(",", 0, position + 1)) + 1
        return error("trailing-comma", "JSON allows no trailing comma. Remove it.", file, line)
    if not text.strip():
        cause = "the file is empty. Write the manifest as one object"
    elif "\0" in text[:2]:
        cause = "it looks like UTF-16. Save it again with the UTF-8 encoding"
    elif rest.startswith(("//", "/*", "#")):
        cause = "comments are not allowed. Remove the comment"
    elif rest.startswith("```"):
        cause = "it has a Markdown code fence. Remove the lines that start with ```"
    elif rest.startswith(("'", "“", "”", "‘")):
        cause = 'keys and strings take straight double quotes. Use "'
    elif "control character" in problem.msg:
        cause = 'a string holds a line break or control character. Close it with ", or escape that'
    elif "escape" in problem.msg:
        cause = "a backslash starts an unknown escape. Write \\\\ for a backslash, or / in a path"
    elif "',' delimiter" in problem.msg:
        cause = f"a comma or closing bracket is missing before column {problem.colno}. Add it"
    else:
        what = problem.msg.lower().removesuffix(" at")
        cause = f"{what} at column {problem.colno}. Check the quotes, commas and brackets there"
    return error("invalid-json", f"This is not valid JSON: {cause}.", file, problem.lineno)


def too_deep(file: str, line: int) -> Finding:
    message = f"Values are nested past the limit of {limits.MANIFEST_DEPTH} levels. Flatten them."
    return error("nesting-too-deep", message, file, line)


def _index_lines(document: Document, text: str) -> None:
    """Record each value's line in valid JSON, and report duplicate keys and unusable values."""
    path: list[str | int] = []
    keys: list[dict[str, int]] = []  # for each open bracket, its keys so far and their lines
    line, expects_key = 1, False
    for token in _TOKEN.findall(text):
        if token == "\n":
            line += 1
        elif token in ("]", "}"):
            del path[-1], keys[-1]
            expects_key = False
        elif token == ",":
            if isinstance(path[-1], int):
                path[-1] += 1
            else:
                expects_key = True
        elif expects_key:
            path[-1] = key = _scalar(token)
            document.lines[tuple(path)] = line
            check_key(document, tuple(path), keys[-1].get(key))
            keys[-1].setdefault(key, line)
            expects_key = False
        else:
            if not path or isinstance(path[-1], int):
                document.lines[tuple(path)] = line
            if token not in ("[", "{"):
                check_scalar(document, tuple(path), _scalar(token))
                continue
            if len(path) == limits.MANIFEST_DEPTH:
                raise InvalidPackage([too_deep(document.file, line)])
            expects_key = token == "{"
            path.append("" if expects_key else 0)
            keys.append({})


def _scalar(token: str) -> Any:
    is_plain_string = token[0] == '"' and "\\" not in token  # most are, and need no parser
    return token[1:-1] if is_plain_string else json.loads(token, parse_int=_integer)


def check_key(document: Document, location: Location, earlier_line: int | None) -> None:
    check_scalar(document, location, location[-1])
    if earlier_line:
        message = (
            f"Duplicate key: {dotted(location)} is already set on line {earlier_line}. "
            "Keep one of the two."
        )
        document.findings.append(document.error("duplicate-key", message, location))


def check_scalar(document: Document, location: Location, value: object) -> None:
    if isinstance(value, str) and (match := _UNSTORABLE.search(value)):
        what = "a NUL character" if match[0] == "\0" else "a lone surrogate"
        code, problem = "invalid-character", f"holds {what} (\\u{ord(match[0]):04x}). Remove it"
    elif isinstance(value, int | float) and not abs(value) <= _LARGEST_EXACT_NUMBER:
        code, problem = "invalid-number", "is NaN, infinite or too large. Use an ordinary number"
    else:
        return
    document.unusable.add(location)
    document.findings.append(document.error(code, f"{dotted(location)} {problem}.", location))
