"""Paths that are spelt out in text: prompts, commands, messages, settings and Dockerfiles."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from marketplace.core.workflows.analysis.host.dockerfile import Instruction, instructions
from marketplace.core.workflows.analysis.parsing.program import CODE
from marketplace.core.workflows.analysis.parsing.syntax import SourceLine
from marketplace.core.workflows.layout import FOLDER, WRITTEN_BY_RUNS
from marketplace.core.workflows.relocation.move import ANY, Move, Position, Segment

SEPARATOR = rb"/|\\\\"
_VARIABLE = rb"\$\{[^{}\n]{0,200}+\}|\{\{[^{}\n]{0,200}+\}\}|\$\w++|%s|\*++"
_NAME = rb"(?:[\w.@+\x80-\xff-]|%s)++" % _VARIABLE
_MENTION = re.compile(
    rb"(?:(?<![\w.-])|(?<=\\[nt])|(?<=:-))\.sandcastle(?:/|\\{1,2})((?:%s|%s)++)"
    % (_NAME, SEPARATOR)
)
_ESCAPE = re.compile(rb"\.sandcastle\\[^\\]")
_CONTINUED = re.compile(rb"""["'`]\s*+\+""")
# What comes before the name of some other .sandcastle: an address, a home or a named folder.
_ELSEWHERE = re.compile(
    rb"""(?:://\S*|~|\bHOME\}?"?|homedir\(\)\}|(?:^|[\s"'`=(:])[\w./-]*\w(?<!/workspace))/\Z"""
)
# The folder as a word of a command or a variable's value, or a build that takes it by default.
_WHOLE_FOLDER = re.compile(
    rb"""[ =]["']?(?:[\w$.{}]*+/)?\.sandcastle/?\**+["']?(?![^\s)])"""
    rb"|\bsandcastle (?:docker|podman) build-image(?![^\n]{0,300}--(?:docker|container)file)"
)
# Commands that only speak of the folder, make it, or leave it out.
_INDIFFERENT = re.compile(rb"\b(?:git|mkdir|echo|printf|exclude|ignore|prune|grep -v)\b")
_OWN_LOCATION = re.compile(
    rb"dirname[^\n]{0,9}\$\{?0|\$\{0%|BASH_SOURCE|__file__|__dir__|PSScriptRoot|%~dp0"
)
_FROM_SHELL_SCRIPT = re.compile(
    rb"""\$\(dirname (?:-- )?"?\$\{?(?:0|BASH_SOURCE(?:\[0\])?)\}?"?\)"?/([\w./-]++)"""
)
_LEAVING = re.compile(
    rb"""\s\.\.[/\s]|(?:source|cat|\s\.) (?:\./)?\.env\b|"""
    rb"""(?:\$\{?\w*(?:DIR|dir|HERE|here)\w*\}?"?|\)"?|Root|dp0)[/\\]?"""
    rb"""(?:\.\.|(?<=[/\\])(?:\.env|%s)\b)|__file__[^\n]{0,80}?"""
    rb"""(?:parent\.parent|parents\[[1-9]|["']\.\.|\.env)|dirname\([\w.]*dirname\("""
    % "|".join(WRITTEN_BY_RUNS).encode()
)
_RELATIVE_SETTING = re.compile(rb'"(?:file:|link:)?((?:\./)?\.\.(?:/[^"\n]*+)?)"')


class Text:
    """One file's bytes, or a string that the analysis found."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path, self.content = path, content

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(b"\n", self.content))]

    def place(self, offset: int) -> SourceLine:
        return SourceLine(self.path, bisect_right(self.line_starts, offset))

    def mentions(self) -> Iterator[list[Segment]]:
        """Each path into the project's `.sandcastle/`, from the name after that."""
        for match in _MENTION.finditer(self.content):
            before = self.content[max(0, match.start() - 200) : match.start()]
            is_whole_folder = not match[1].strip(b"*/.")
            is_escape = self.path.endswith((*CODE, ".json")) and _ESCAPE.match(match[0])
            if (
                is_whole_folder
                or is_escape
                or (before.endswith(b"/") and _ELSEWHERE.search(before))
            ):
                continue
            if _CONTINUED.match(self.content, match.end()) and match[1][-1:] in b"-_.":
                yield _segments(match[1] + ANY.encode(), match.start(1))
            else:
                yield _segments(re.sub(rb"(?<=\w)\.+\Z", b"", match[1]), match.start(1))


def _segments(path: bytes, offset: int) -> list[Segment]:
    return [
        Segment(
            re.sub(_VARIABLE, ANY.encode(), it[0]).decode(errors="replace"), offset + it.start()
        )
        for it in re.finditer(_NAME, path)
    ]


def move_mentions(move: Move, text: Text) -> None:
    for segments in text.mentions():
        if segments:
            move.walk(Position(FOLDER, False), segments, text.place(segments[0].offset or 0))


def check_commands(move: Move, text: Text, place: SourceLine | None = None) -> None:
    """Refuses a command that takes `.sandcastle/` whole, since what it finds there will differ."""
    for number, line in enumerate(text.content.split(b"\n"), start=1):
        commands = re.split(rb"[&;|]", re.split(rb"(?:^|\s)#", line)[0])
        if any(_WHOLE_FOLDER.search(it) and not _INDIFFERENT.search(it) for it in commands):
            reason = f"a command uses {FOLDER}/ itself, not a file in it"
            move.refuse(place or SourceLine(text.path, number), reason)


def move_other_script(move: Move, text: Text) -> None:
    """Other languages are not parsed, so only a shell's usual way to its own folder is followed."""
    check_commands(move, text)
    start = Position(posixpath.dirname(text.path), True)
    for path in _FROM_SHELL_SCRIPT.finditer(text.content):
        move.walk(start, _segments(path[1], path.start(1)), text.place(path.start()))
    rest = _FROM_SHELL_SCRIPT.sub(lambda path: b"x" * len(path[0]), text.content)
    if _OWN_LOCATION.search(rest) and (match := _LEAVING.search(rest)):
        move.refuse(text.place(match.start()), "a path may lead out of the script's own folder")
    if match := re.search(rb"""["']\.sandcastle/?["']\s*+[,/]""", text.content):
        move.refuse(text.place(match.start()), f"a path into {FOLDER}/ is put together in parts")


def move_settings(move: Move, text: Text) -> None:
    """In tsconfig.json and package.json, a path is relative to the file."""
    start = Position(posixpath.dirname(text.path), True)
    for match in _RELATIVE_SETTING.finditer(text.content):
        move.walk(start, _segments(match[1], match.start(1)), text.place(match.start()))


def move_build_context(move: Move, text: Text) -> None:
    """Sandcastle builds `.sandcastle/Dockerfile` in that folder, and any other in the project."""
    found = list(instructions(move.files[text.path].text))
    sources = [source for instruction in found for source in _copied(text, instruction)]
    if not all(_is_shipped(move, name) for name, _ in sources):
        return  # it was written for the project's root already
    for _, offset in sources:
        move.insert(text.path, offset, f"{move.folder}/")
    for keyword, arguments, _, line, _ in found:
        mounts = re.findall(r"--mount=(\S+)", arguments) if keyword == "RUN" else []
        if any(not re.search("from=|type=(?!bind)", mount) for mount in mounts):
            move.refuse(SourceLine(text.path, line), "a build step mounts the build's folder")


def _copied(text: Text, instruction: Instruction) -> list[tuple[str, int]]:
    """What a COPY or ADD takes from the build's context, and where each name is written."""
    if instruction.keyword not in ("COPY", "ADD") or "--from=" in instruction.arguments:
        return []
    starts = [*text.line_starts, len(text.content)]
    lines = re.compile(rb'(?m)^\s*+#.*|"([^"\n]*+)"|(--\S++|[^\s"\[\],\\]++)')
    matches = lines.finditer(
        text.content, starts[instruction.line - 1], starts[instruction.end_line]
    )
    words = [(it[n].decode(errors="replace"), it.start(n)) for it in matches if (n := it.lastindex)]
    if instruction.heredocs:
        return []
    return [word for word in words[1:-1] if not re.match(r"--|\w+://|git@", word[0])]


def _is_shipped(move: Move, source: str) -> bool:
    pattern = posixpath.normpath(f"{FOLDER}/{source}")
    return any(fnmatchcase(p, pattern) or fnmatchcase(p, f"{pattern}/*") for p in move.files)
