"""The files that one entrypoint reaches, in a folder that several workflows share.

A file is reached if one that is reached names it. Comments and messages in code do not count.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Set
from fnmatch import fnmatchcase
from typing import NamedTuple

from marketplace.core.base import documents, limits
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.paths import parents
from marketplace.core.workflows.analysis.analyse import Settings, analyse
from marketplace.core.workflows.analysis.domain.facts import AgentCall
from marketplace.core.workflows.analysis.domain.values import HOLE
from marketplace.core.workflows.analysis.host.dockerfile import is_dockerfile
from marketplace.core.workflows.analysis.parsing.program import CODE, Program
from marketplace.core.workflows.analysis.parsing.syntax import (
    Node,
    Script,
    SourceLine,
    children,
    part,
    unescape,
    written,
)
from marketplace.core.workflows.analysis.sandcastle.prompts import prompt_path
from marketplace.core.workflows.layout import FOLDER

# What Sandcastle, Node or the site reads without being told to, in lower case.
_SHARED = re.compile(
    r"\.(env\.example|gitignore|dockerignore)|(package(-lock)?|tsconfig)\.json"
    r"|(readme|changelog)(\.\w+)?"
)
_PATH = re.compile(r"[\w.*/@+-]+")
_MESSAGE = re.compile(r"console\.\w+|\w*Error")
_BUILDS_PATH = re.compile(r"(\w+\.)?(join|resolve|URL)")
_MAX_PATTERNS = 2000  # each is tried on every path


class _Mention(NamedTuple):
    text: str  # `*` stands for a computed part
    place: SourceLine
    is_path: bool  # the whole of it, so that a bare word may be a folder


def files_reached(files: FileSet, settings: Settings) -> FileSet:
    at_most = {path: files[path] for path in reached(files, settings.entrypoint, ())}
    calls = analyse(at_most, settings).calls
    return {path: files[path] for path in sorted(reached(files, settings.entrypoint, calls))}


def reached(
    files: FileSet, entrypoint: str, calls: Iterable[AgentCall], others: Iterable[str] = ()
) -> dict[str, SourceLine | None]:
    """Each path, with a line that names it. `others` are further paths, which are not read."""
    paths = {path for path in (*files, *others) if path.startswith(f"{FOLDER}/")}
    named = {prompt_path(path): call.place for call in calls for path in call.prompt_files}
    prompts = {path: place for path, place in named.items() if path in paths}
    found: dict[str, SourceLine | None] = {entrypoint: None, **prompts}
    found |= dict.fromkeys(path for path in sorted(paths) if _is_shared(path, entrypoint))
    # Where the analysis knows every prompt, a computed name need not stand for all that fit it.
    finder = _Finder(paths, set() if any(HOLE in path for path in named) else set(prompts))
    program = Program(files, entrypoint)
    pending = [path for path in found if is_dockerfile(path) or not _is_shared(path, entrypoint)]
    room = limits.ANALYSED_TOTAL_BYTES  # of text that is not code, which has its own limit
    for path in pending:
        if path not in files or (room < 0 and not path.endswith(CODE)):
            continue
        room -= (
            0 if path.endswith(CODE) else len(files[path].content[: limits.ANALYSED_SOURCE_BYTES])
        )
        for mention in _mentions(program, path):
            for target in finder.find(mention):
                if target not in found:
                    found[target] = mention.place
                    pending.append(target)
    return found


def _is_shared(path: str, entrypoint: str) -> bool:
    folder, name = posixpath.split(path)
    is_known = _SHARED.fullmatch(name.lower()) or documents.is_licence(name) or is_dockerfile(path)
    return bool(is_known) and folder in parents(entrypoint)


class _Finder:
    """Turns what is written into paths."""

    def __init__(self, paths: Set[str], prompts: Set[str]) -> None:
        self._paths, self._prompts = sorted(paths), prompts
        self._resolver = Program(dict.fromkeys(paths, File(b"")), "")
        self._by_name: dict[str, list[str]] = {}
        self._folders: dict[str, list[str]] = {}
        for path in self._paths:
            self._by_name.setdefault(posixpath.basename(path), []).append(path)
            for folder in parents(path):
                if folder != FOLDER:
                    self._folders.setdefault(folder, []).append(path)
        self._tried: set[str] = set()
        self._seen: set[tuple[str, str, bool]] = set()

    def find(self, mention: _Mention) -> Iterator[str]:
        text, importer = mention.text.replace("\\", "/"), mention.place.file
        if text.startswith(("./", "../")):
            yield from self._resolver.resolve(text, importer)
        if mention.is_path:
            yield from self._meant(text, importer, is_path=True)
        for word in _PATH.findall(text):
            yield from self._meant(word.lstrip("@").rstrip("."), importer, "/" in word)

    def _meant(self, word: str, importer: str, is_path: bool) -> list[str]:
        """The paths for a word, the first time that a file has it."""
        if len(word) > limits.PATH_CHARACTERS or not (is_path or "." in word):
            return []
        if (word, importer, is_path) in self._seen:
            return []
        self._seen.add((word, importer, is_path))
        _, folder, rest = word.rpartition(f"{FOLDER}/")
        starts = (FOLDER,) if folder else (posixpath.dirname(importer), FOLDER)
        exact = [posixpath.normpath(f"{start}/{rest.removeprefix('*/')}") for start in starts]
        for path in exact:
            if path in self._by_name.get(posixpath.basename(path), ()):
                return [path]
        guesses = next((self._folders[path] for path in exact if path in self._folders), [])
        if "*" in rest.removeprefix("*/"):
            guesses = self._matching(exact[0] if folder else f"*/{rest.lstrip('./')}", importer)
        elif not guesses and not folder and importer.endswith(CODE):
            same_name = self._by_name.get(posixpath.basename(rest), [])
            guesses = [path for path in same_name if path.endswith(rest.lstrip("*."))]
        return guesses if self._prompts.isdisjoint(guesses) else []

    def _matching(self, pattern: str, importer: str) -> list[str]:
        """A pattern must say more than a file's type: `*.ts` is about the user's project."""
        fixed = re.sub(r"\.\w+$", "", pattern.removeprefix(FOLDER)).strip("*/.")
        is_own = pattern.startswith(FOLDER) and pattern.endswith(".md") and importer.endswith(CODE)
        if not (fixed or is_own) or pattern in self._tried or len(self._tried) > _MAX_PATTERNS:
            return []
        self._tried.add(pattern)
        return [path for path in self._paths if fnmatchcase(path, pattern)]


def _mentions(program: Program, path: str) -> Iterator[_Mention]:
    if path.endswith(CODE):
        if script := program.script(path):
            yield from _strings(script)
        return
    has_comments = is_dockerfile(path) or path.endswith((".sh", ".bash", ".py"))
    text = program.files[path].text[: limits.ANALYSED_SOURCE_BYTES]
    for number, line in enumerate(text.split("\n"), start=1):
        if not (has_comments and line.lstrip().startswith("#")):
            yield _Mention(re.sub(r"\$\{?\w+\}?", "*", line), SourceLine(path, number), False)


def _strings(script: Script) -> Iterator[_Mention]:
    pending = [(script.root, "")]  # each with the function that it is an argument of
    while pending:
        node, callee = pending.pop()
        if node.type in ("string", "template_string") and not _MESSAGE.fullmatch(callee):
            parts = (
                "*" if it.type == "template_substitution" else written(it) for it in children(node)
            )
            is_path = bool(_BUILDS_PATH.fullmatch(callee))
            yield _Mention(unescape("".join(parts)), node.place, is_path)
        if node.type in ("call_expression", "new_expression"):
            callee = _callee(node)
        elif node.type not in ("arguments", "binary_expression"):
            callee = ""
        pending += ((child, callee) for child in reversed(node.named_children))


def _callee(call: Node) -> str:
    called = part(call, "function") or part(call, "constructor")
    return written(called) if called and called.end_byte - called.start_byte < 40 else ""
