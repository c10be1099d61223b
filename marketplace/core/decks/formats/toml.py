"""tomllib reads the values. It forgets their lines, so a walk over the tokens finds those."""

import re
import tomllib

from marketplace.core.base import limits
from marketplace.core.base.findings import Finding, InvalidPackage, error
from marketplace.core.base.json_document import Document, Location, check_scalar, too_deep
from marketplace.core.base.text import one_line, shortened
from marketplace.core.decks.formats.pasted import pasting_fault

# Closing quotes are optional, so that broken text takes no longer than sound text.
_TOKEN = re.compile(
    r'''"""(?:[^"\\]|\\.|"(?!""))*+"{0,5}|"(?:[^"\\\n]|\\.)*+"?'''
    r"""|'''(?:[^']|'(?!''))*+'{0,5}|'[^'\n]*+'?"""
    r"""|\#[^\n]*+|[\[\]{}=,\n]|[^\s\[\]{}=,."'\#]++""",
    re.S,
)


def read_toml(file: str, text: str) -> Document:
    # The lines are found first, which also limits depth:
    # the parser's time grows with the square of a key's depth.
    lines = _LineFinder(file).run(text)
    try:
        document = Document(file, tomllib.loads(text), lines)
    except ValueError as problem:
        raise InvalidPackage([_syntax_error(file, text, str(problem))]) from None
    for location in list(lines)[1:]:
        check_scalar(document, location, location[-1])
        check_scalar(document, location, document.get(*location))
    return document


def _syntax_error(file: str, text: str, problem: str) -> Finding:
    cause, _, place = problem.partition(" (at ")
    number = re.match(r"line (\d+)", place)
    line = int(number[1]) if number else text.rstrip().count("\n") + 1
    written = text.split("\n")[line - 1].strip()
    if re.match(r"Cannot (overwrite|declare)|Duplicate", cause):
        message = "Duplicate key: this is already set above. Keep one of the two."
        return error("duplicate-key", message, file, line)
    if pasted := pasting_fault(text, line):
        cause = pasted
    elif written.startswith(("@", "*")):
        cause = 'a deck name needs quotes. Write "@scope/deck" = "^1.0"'
    elif re.search(r"=\s*[\^~<>=*0-9]", written):
        cause = 'a version or constraint needs quotes, as in "1.0.0"'
    else:
        cause = f"{one_line(shortened(cause, 120)).lower()}. Check the quotes and brackets there"
    return error("invalid-toml", f"This is not valid TOML: {cause}.", file, line)


class _LineFinder:
    def __init__(self, file: str) -> None:
        self.file, self.line = file, 1
        self.lines: dict[Location, int] = {(): 1}
        self.table: Location = ()  # named by the last [header]
        self.brackets: list[Location] = []  # those open inside a value
        self.key: Location = ()
        self.value: Location | None = None  # None while a key is being read

    def run(self, text: str) -> dict[Location, int]:
        for token in _TOKEN.findall(text):
            if token == "\n" and not self.brackets:
                self.key, self.value = (), None
            elif token[0] not in "#\n":
                self._in_key(token) if self.value is None else self._in_value(token, self.value)
            self.line += token.count("\n")
        return self.lines

    def _in_key(self, token: str) -> None:
        base = self.brackets[-1] if self.brackets else self.table
        if token == "=":
            self.value = self._note((*base, *self.key))
        elif token == "]":
            self.table = self._note(self.key)
        elif token == "}":
            self._in_value(token, base)
        elif token != "[":
            self.key = self._within_limit((*self.key, _unquoted(token)))

    def _in_value(self, token: str, here: Location) -> None:
        if token in ("]", "}"):
            self.value = self.brackets.pop() if self.brackets else here
        elif token == "," and here and isinstance(here[-1], int):
            self.value = (*here[:-1], here[-1] + 1)
        elif token == ",":
            self.key, self.value = (), None
        else:
            self.lines.setdefault(here, self.line)
            if token in ("[", "{"):
                self.brackets.append(here)
                self.key = ()
                self.value = self._within_limit((*here, 0)) if token == "[" else None

    def _note(self, location: Location) -> Location:
        for end in range(len(self._within_limit(location))):
            self.lines.setdefault(location[: end + 1], self.line)
        return location

    def _within_limit(self, location: Location) -> Location:
        if len(location) > limits.MANIFEST_DEPTH:
            raise InvalidPackage([too_deep(self.file, self.line)])
        return location


def _unquoted(key: str) -> str:
    if key[0] not in "\"'":
        return key
    try:
        return str(tomllib.loads(f"key = {key}")["key"]) if "\\" in key else key[1:-1]
    except ValueError:
        return key  # the parser is about to report it
