"""What is kept of each installed file, so that two versions compare without being read again."""

import hashlib
import json
import re
import shlex
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from posixpath import basename
from typing import Any

from marketplace.core.base import limits
from marketplace.core.base.diff import is_binary, plain
from marketplace.core.base.files import File, FileSet
from marketplace.core.workflows.analysis.host.dockerfile import instructions, is_dockerfile
from marketplace.core.workflows.analysis.parsing.program import CODE, Program
from marketplace.core.workflows.comparison.outline import WILDCARD, Outline, outline
from marketplace.core.workflows.layout import FOLDER

# Written for people, agents or git. Any other file may be code, or feed it.
_DOCUMENT = re.compile(
    r"\.(md|markdown|rst|adoc|png|jpe?g|gif|webp|svg)$"
    r"|/(readme|licen[cs]e|copying|notice|changelog)(-\w+)?(\.txt)?$"
    r"|prompt[^.]*\.txt$"
    r"|/(\.(git|docker)ignore|\.env\.example)$",
    re.I,
)
_MOST_NODES = 200_000  # a larger script is compared by its text
_SHELL = re.compile(r"#![^\n]{0,100}\b(ba|da|z)?sh\b")
_WORD = re.compile(r"""[^\s"'`;|&<>(),=:]++""")
_VARIABLE = re.compile(r"\$\{[^{}\s]*+\}|\$\w++|\{\{\w++\}\}|\[[^\[\]\s/]++\]|[*?]")


@dataclass(frozen=True)
class Fingerprint:
    """`traits` holds any of:

    - "state": the script may alter the environment, folder or input that processes get;
    - "reach": it reads files, or sets options that decide what an agent can reach;
    - "lookalike": it defines a name by which prose is recognised, such as `run`;
    - "named": a string in the package may name this file;
    - "read": code may read this file, or hand it to a process;
    - "prompt": code reads this file straight into a prompt;
    - "built": a Dockerfile names this file;
    - "executable".
    """

    text: str  # the file's SHA-256, without CRLF or a byte-order mark
    parts: list[str] = field(default_factory=list)  # a digest of each part of its outline
    prose: str = ""
    # Where only the hash is known, the cautious guess.
    traits: list[str] = field(default_factory=lambda: ["named", "reach", "read"])

    def is_within(self, old: "Fingerprint") -> bool:
        """Whether this is the old file but for comments, layout, prose and deleted parts."""
        remaining = iter(old.parts)
        is_subsequence = bool(self.parts) and all(digest in remaining for digest in self.parts)
        return self.text == old.text or is_subsequence


Fingerprints = dict[str, Fingerprint]  # by path


def fingerprints(installed: FileSet) -> Fingerprints:
    program = Program(installed, "")
    programs = set(program.other_code)
    outlines = {path: _outline(program, path, path in programs) for path in sorted(installed)}
    named = Mentions(text for it in outlines.values() for text in it.strings)
    paths = [path for it in outlines.values() for path in it.paths]
    read = Mentions(paths)
    prompts = Mentions(text for it in outlines.values() for text in it.prompt_paths)
    built = Mentions(text for p, it in outlines.items() if is_dockerfile(p) for text in it.paths)
    reads_anything = any(path.endswith(WILDCARD) and _is_anywhere(path) for path in paths)
    found = {}
    for path, it in outlines.items():
        file = installed[path]
        facts = {
            "named": path in named,
            "read": path in read or (reads_anything and not is_script(path)),
            "prompt": path in prompts,
            "built": path in built,
            "executable": file.executable,
        }
        traits = sorted(it.traits | {trait for trait, holds in facts.items() if holds})
        prose = _digest(it.prose) if it.prose else ""
        found[path] = Fingerprint(plain(file).sha256, _digests(it), prose, traits)
    return found


def to_json(found: Fingerprints) -> dict[str, Any]:
    return {path: asdict(fingerprint) for path, fingerprint in found.items()}


def from_json(stored: dict[str, Any]) -> Fingerprints:
    return {path: Fingerprint(**fields) for path, fields in stored.items()}


def is_script(path: str) -> bool:
    return path.lower().endswith(CODE)


def is_document(path: str) -> bool:
    return _DOCUMENT.search(path) is not None


def words(text: str) -> list[str]:
    """The words of a command or path, with `WILDCARD` for each variable and glob."""
    return _WORD.findall(_VARIABLE.sub(WILDCARD, text.replace("\\", "/")).lower())


class Mentions:
    """The files that some texts may name: by name, by how a name ends, or by a folder."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._names: set[str] = set()
        self._endings: set[str] = set()
        for word in (word for text in texts for word in words(text)):
            folder, _, name = word.rstrip("/").rpartition("/")
            if WILDCARD not in name:
                self._names.add(name)
            elif not name.endswith(WILDCARD):
                self._endings.add(name.rpartition(WILDCARD)[2])
            elif folder:
                self._names.add(basename(folder.rstrip(f"/{WILDCARD}")))

    def __contains__(self, path: str) -> bool:
        *folders, name = path.lower().split("/")
        if not self._names.isdisjoint([*folders, name, *words(name)[-1:]]):
            return True
        return any(name[start:] in self._endings for start in range(len(name)))


def _is_anywhere(path: str) -> bool:
    """Whether a path with an unknown end could name any file of the package."""
    return not path.startswith(("/", "~", *(f"{FOLDER}/{it}/" for it in ("logs", "worktrees"))))


def _outline(program: Program, path: str, is_program: bool) -> Outline:
    """Empty where a file can only be compared by its text."""
    file = plain(program.files[path])
    if is_script(path):
        script = program.script(path)
        if script is None or script.has_error or script.root.descendant_count > _MOST_NODES:
            return Outline([], paths=[WILDCARD], traits={"state"})
        found = outline(script.root)
        # The bare folder is only ever the start of a path, whose end names the file.
        found.strings = [text for text in found.strings if basename(text.rstrip("/")) != FOLDER]
        # A path among other words is likely to be part of a command.
        phrases = (text for text in found.strings if " " in text)
        found.paths += (word for text in phrases for word in words(text) if f"{FOLDER}/" in word)
        return found
    if is_binary(file) or (is_document(path) and not is_program):
        return Outline([])
    if len(file.content) > limits.ANALYSED_SOURCE_BYTES:
        return Outline([], paths=[WILDCARD])
    if is_dockerfile(path):
        return _dockerfile(file.text)
    if path.lower().endswith(".json"):
        return _json(file)
    if path.lower().endswith((".sh", ".bash", ".zsh")) or _SHELL.match(file.text):
        return _verbatim(_without_comments(file.text), is_program=True)
    return _verbatim([file.text], is_program)


def _verbatim(tokens: list[str], is_program: bool) -> Outline:
    found = Outline(paths=tokens) if is_program else Outline(strings=tokens)
    found.parts[0].tokens = tokens
    return found


def _json(file: File) -> Outline:
    try:
        text = json.dumps(json.loads(file.text), ensure_ascii=False)
    except (ValueError, RecursionError):
        text = file.text
    return _verbatim([text], is_program=False)


def _dockerfile(text: str) -> Outline:
    """Each `RUN` may be deleted. Deleting another instruction, such as `USER`, may widen."""
    lines = text.split("\n")
    found = Outline()
    for step in instructions(text):
        # In a here-document, `#` need not start a comment.
        body = lines[step.line - 1 : step.end_line] if step.heredocs else [_tidy(step.arguments)]
        found.paths += body
        if step.keyword == "RUN":
            found.add_optional(0, *body)
        else:
            found.parts[0].tokens += [step.keyword, *body]
    return found


def _tidy(command: str) -> str:
    """One space for each run of them, except within quotes or after a backslash."""
    pieces = r"""("[^"]*+"?|'[^']*+'?|\\.)|[ \t]++"""
    return re.sub(pieces, lambda match: match[1] or " ", command).strip()


def _without_comments(script: str) -> list[str]:
    """A shell script's lines. From a quote or here-document that spans lines, all are kept."""
    lines = script.split("\n")
    kept: list[str] = []
    for number, line in enumerate(lines):
        is_blank_or_comment = not line.strip(" \t") or line.lstrip(" \t").startswith("#")
        is_continued = bool(kept) and kept[-1].endswith("\\")
        if is_blank_or_comment and not is_continued and not line.startswith("#!"):
            continue
        if not _is_closed(line.removesuffix("\\")):
            return kept + lines[number:]
        kept.append(line if is_continued else line.lstrip(" \t"))
    return kept


def _is_closed(line: str) -> bool:
    if len(line) > 2000 or "<<" in line or "$'" in line or line.count("`") % 2:
        return False
    try:
        shlex.split(line, comments=True)
        shlex.split(line)
    except ValueError:
        return False
    return line.count("$(") <= line.count(")") and line.count("${") <= line.count("}")


def _digests(found: Outline) -> list[str]:
    """A digest of each part and its position, so that a moved part does not count as deleted."""
    digests: list[str] = []
    for part in found.parts:
        parent = digests[part.parent] if digests else ""
        digests.append(_digest([parent, part.offset, part.tokens]))
    # Past this, parts are compared as one.
    return digests if len(digests) <= limits.ANALYSIS_ENTRIES else [_digest(digests)]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]
