"""What a package's Dockerfiles and Containerfiles download and run, by BuildKit's grammar."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from posixpath import basename
from typing import Any, NamedTuple

from marketplace.core.base import limits
from marketplace.core.base.files import FileSet
from marketplace.core.workflows.analysis.host.downloads import Downloads

_NAME = re.compile(r"(.*[._-])?(docker|container)file([._-].*)?", re.I)
_OTHER_FORMAT = re.compile(r"\.(dockerignore|containerignore|md|json|[mc]?[jt]sx?)$", re.I)
_DIRECTIVE = re.compile(r"\s*+#\s*+(syntax|escape|check)\s*+=\s*+(\S.*)", re.I)
_WORD = re.compile(r"""(?:"(?:[^"\\]|\\.)*+"?|'[^']*+'?|\\.?|[^\s"'\\])++""")
_HEREDOC = re.compile(r"\d*+<<(-?)([^<]+)")
_FLAGS = re.compile(r"(?:--\S*+\s*+)*+")
_VARIABLE = re.compile(r"(?<!\\)\$(?:(\w++)|\{(\w++)(?:(:?[-+])([^${}]*+))?\})")
_SET_BY_SHELL = re.compile(r"(?<![\w-])(?:(\w++)=|(?:for|read)\s++(\w++))")
_SOURCE_IMAGE = re.compile(r"\bfrom=[\"']?([^\s,\"']+)", re.I)
_REMOTE = re.compile(r"(https?|git|ssh)://|git@", re.I)
_RUNNING = ("RUN", "CMD", "ENTRYPOINT", "SHELL", "HEALTHCHECK")


class Instruction(NamedTuple):
    keyword: str
    arguments: str
    heredocs: str  # each line after a line break
    line: int
    end_line: int


def is_dockerfile(path: str) -> bool:
    return bool(_NAME.fullmatch(basename(path))) and not _OTHER_FORMAT.search(path)


def image_steps(files: FileSet) -> list[dict[str, Any]]:
    """Each instruction that downloads or runs something, with ARG and ENV defaults filled in."""
    steps = []
    for path in sorted(filter(is_dockerfile, files)):
        build = _Build()
        for instruction in instructions(files[path].text):
            if step := build.follow(instruction):
                place = {"file": path, "line": instruction.line, "endLine": instruction.end_line}
                steps.append(step | place)
    return steps


def instructions(text: str) -> Iterator[Instruction]:
    lines = re.split(r"\r?\n", text)
    escape = "\\"
    for number, match in enumerate(takewhile(bool, map(_DIRECTIVE.fullmatch, lines)), start=1):
        if match and match[1].lower() == "escape":
            escape = match[2][0]
        elif match and match[1].lower() == "syntax":
            yield Instruction("# syntax", match[2].strip(), "", number, number)
    numbered = enumerate(lines, start=1)
    parts: list[tuple[int, str]] = []
    for number, line in numbered:
        if line.strip() and not _is_comment(line):
            line = line.rstrip()
            continues = line.endswith(escape) and not line.endswith(escape * 2)
            parts.append((number, line[:-1] if continues else line))
            if not continues:
                yield _joined(parts, numbered)
                parts = []
    if parts:
        yield _joined(parts, numbered)


def _joined(parts: list[tuple[int, str]], following: Iterator[tuple[int, str]]) -> Instruction:
    """The instruction on these lines. Its heredocs are taken from the lines that follow."""
    keyword, arguments = _split("".join(text for _, text in parts))
    end, body = parts[-1][0], []
    words = _WORD.findall(arguments) if keyword in ("RUN", "COPY", "ADD", "ONBUILD") else []
    for heredoc in filter(None, map(_HEREDOC.fullmatch, words)):
        name = _unquoted(heredoc[2])
        for number, line in following:
            end = number
            if line.strip() and (not _is_comment(line) or line.startswith("#!")):
                body.append(f"\n{line}")
            if (line.lstrip("\t") if heredoc[1] else line) == name:
                break
    return Instruction(keyword, arguments, "".join(body), parts[0][0], end)


class _Build:
    """One file's stages and variables, as its instructions are followed in order."""

    def __init__(self) -> None:
        self._globals: dict[str, str] = {}  # the ARGs before the first FROM
        self._variables = self._globals
        self._stages: dict[str, dict[str, str]] = {}
        self._downloads = Downloads()
        self._room = limits.ANALYSED_SOURCE_BYTES  # values that name values grow exponentially

    def follow(self, instruction: Instruction) -> dict[str, Any] | None:
        keyword, arguments, heredocs = instruction[:3]
        if keyword == "# syntax":  # names the image that runs the build
            return _step(f"# syntax={arguments}", [arguments])
        prefix = ""
        if keyword == "ONBUILD":
            prefix, (keyword, arguments) = "ONBUILD ", _split(arguments)
        if keyword in ("ARG", "ENV"):
            self._define(keyword, arguments)
            return None
        if keyword == "FROM":
            self._variables = self._globals
        arguments = " ".join(_WORD.findall(arguments))
        flags_end = match.end() if (match := _FLAGS.match(arguments)) else 0
        flags = self._expanded(arguments[:flags_end])
        rest = self._expanded(arguments[flags_end:] + heredocs, in_shell=keyword in _RUNNING)
        command = f"{prefix}{keyword} {flags}{rest}"
        images = self._outside(_SOURCE_IMAGE.findall(flags))
        if keyword == "FROM":
            images = self._start_stage(_words(rest))
            return _step(command, images) if images else None
        if keyword in _RUNNING:
            script = _split(rest)[1] if keyword == "HEALTHCHECK" else rest
            addresses, runs = self._downloads.read(" ".join(_exec_form(script) or [script]))
            return _step(command, images + addresses, runs)
        if keyword in ("ADD", "COPY"):
            paths = _words(rest.partition("\n")[0])
            remote = list(filter(_REMOTE.match, paths[:-1]))
            # A heredoc is a file written on the spot, and often a script for a later RUN.
            addresses, runs = self._downloads.read(rest) if heredocs else (remote, False)
            if remote:
                self._downloads.save(*paths)
            return _step(command, images + addresses, runs) if images + addresses else None
        return None

    def _start_stage(self, words: list[str]) -> list[str]:
        """Takes `IMAGE [AS NAME]`, and returns the image if it has to be pulled."""
        image = words[0] if words else "scratch"
        pulled = self._outside([image])
        inherited = self._stages.get(image.lower(), {})
        self._room -= len(inherited)
        self._variables = dict(inherited) if self._room > 0 else {}
        if len(words) > 2:
            self._stages[words[2].lower()] = self._variables
        return pulled

    def _outside(self, names: list[str]) -> list[str]:
        pulled = (name for name in names if name != "scratch" and not name.isdigit())
        return [name for name in pulled if name.lower() not in self._stages]

    def _define(self, keyword: str, arguments: str) -> None:
        words = _WORD.findall(arguments)
        if keyword == "ENV" and words and "=" not in words[0]:
            words = [f"{words[0]}={' '.join(words[1:])}"]
        defined = {}
        for name, has_value, value in (word.partition("=") for word in words):
            if has_value:
                defined[name] = self._expanded(_unquoted(value))
            elif name in self._globals:
                defined[name] = self._globals[name]
        self._variables.update(defined)

    def _expanded(self, text: str, in_shell: bool = False) -> str:
        """A variable stays as written if it has no default, or if the command itself sets it."""
        own = {a or b for a, b in _SET_BY_SHELL.findall(text)} if in_shell else set()

        def filled(match: re.Match[str]) -> str:
            name, operator = match[1] or match[2], match[3] or ""
            value = self._variables.get(name)
            if name in own or self._room <= 0:
                return match[0]
            is_set = bool(value) if ":" in operator else value is not None
            if operator.endswith("+" if is_set else "-"):
                value = match[4]
            self._room -= len(value or "")
            return match[0] if value is None else value

        return _VARIABLE.sub(filled, text)


def _step(command: str, downloads: list[str], runs_download: bool = False) -> dict[str, Any]:
    return {"command": command.strip(), "downloads": downloads, "runsDownload": runs_download}


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _split(instruction: str) -> tuple[str, str]:
    keyword, arguments = [*instruction.split(None, 1), "", ""][:2]
    return keyword.upper(), arguments


def _exec_form(arguments: str) -> list[str]:
    with suppress(ValueError, RecursionError):
        words = json.loads(arguments)
        if isinstance(words, list) and all(isinstance(word, str) for word in words):
            return words
    return []


def _words(arguments: str) -> list[str]:
    return _exec_form(arguments) or [_unquoted(word) for word in _WORD.findall(arguments)]


def _unquoted(word: str) -> str:
    return re.sub(r""""([^"]*)"|'([^']*)'|\\(.)""", lambda m: m[m.lastindex or 0], word)
