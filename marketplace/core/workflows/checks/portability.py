"""What ties a workflow to its author's machine: a home folder, or a file that is not shipped."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice

from marketplace.core.base import limits
from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import Finding, warning
from marketplace.core.base.text import quoted
from marketplace.core.workflows.analysis.analyse import Analysis
from marketplace.core.workflows.analysis.host.dockerfile import is_dockerfile
from marketplace.core.workflows.analysis.parsing.program import CODE
from marketplace.core.workflows.analysis.sandcastle.prompts import Prompt, beginnings
from marketplace.core.workflows.layout import FOLDER, is_inside_folder, private_part
from marketplace.core.workflows.traits.prose import is_asked_for, sentences

_HOME = re.compile(
    r"(?:(?<![\w.~}/-])|(?<=file://))(?:(?:/mnt)?/[a-z](?=/Users))?/(?:Users|home)/(\w[\w.-]*)"
    r"|\b[A-Za-z]:[\\/]{1,2}Users[\\/]{1,2}(\w[\w.-]*)"
)
# The users of sandboxes and CI, and names that stand for anyone.
_NOT_A_PERSON = re.compile(
    r"agent|node|runner|ubuntu|vscode|linuxbrew|daytona|vercel-sandbox|sandbox|shared|public"
    r"|user(name)?|me|you|your.*|name",
    re.I,
)
_MADE_USER = re.compile(r"\b(?:useradd|adduser|usermod|USER)\b.*")
_SANDBOX_PATH = re.compile(r"sandboxPath\W{1,4}$")
_COMMENT = ("//", "/*", "*", "#")

_FILE = re.compile(
    r"(?<![\w./~{}<>*$-])(@?)((?:~/)?[\w./-]{1,200}\.(?:md|txt|json|ya?ml|sh|py|m?[jt]s))(?![\w{*-])"
)
_READS = re.compile(
    r"\b(?:read|follow|see|consult|load|apply|use|per|against|cat|bash|sh|source|run|python3?|node"
    r"|tsx|(?:defined|described|documented|standards|conventions|rules|instructions) (?:in|at))\b",
    re.I,
)
_OPTIONAL_OR_WRITTEN = re.compile(
    r"\b(?:if|when|where|any|e\.g|such as|for example|applicable|optional|write|writes|create|save"
    r"|append|output)\b|\|\||>",
    re.I,
)
# Every project has its own, and an agent does without them.
_USUAL = re.compile(r"(readme|agents|claude|contributing|changelog|skill)\.md", re.I)
_MOST_FINDINGS = 20


def check_portability(analysis: Analysis, files: FileSet) -> Iterator[Finding]:
    yield from islice(_home_paths(analysis, files), _MOST_FINDINGS)
    yield from islice(_unshipped(analysis, files), _MOST_FINDINGS)


def _home_paths(analysis: Analysis, files: FileSet) -> Iterator[Finding]:
    used = {*analysis.imported, *analysis.prompts}
    texts = {
        path: file.text[: limits.ANALYSED_SOURCE_BYTES]
        for path, file in sorted(files.items())
        if is_inside_folder(path)
        if path in used or is_dockerfile(path) or path.endswith((".sh", ".py", ".env.example"))
    }
    made = (_MADE_USER.findall(text) for path, text in texts.items() if is_dockerfile(path))
    in_image = {word for lines in made for word in re.findall(r"[\w.-]+", " ".join(lines))}
    for path, text in texts.items():
        if is_dockerfile(path):
            continue  # its paths are the image's
        seen = set(in_image)
        for number, line in enumerate(text.split("\n"), start=1):
            if path not in analysis.prompts and line.lstrip().startswith(_COMMENT):
                continue
            for match in _HOME.finditer(line):
                user = (match[1] or match[2]).rstrip(".")
                before = line[max(match.start() - 20, 0) : match.start()]
                if user in seen or _NOT_A_PERSON.fullmatch(user) or _SANDBOX_PATH.search(before):
                    continue
                seen.add(user)
                advice = "homedir()" if path.endswith(CODE) else "~"
                message = (
                    f"{quoted(match[0])} is a folder on your machine, which installers lack. "
                    f"Start the path at the project's root or at {advice}, or use a variable."
                )
                yield warning("home-path", message, path, number)


def _unshipped(analysis: Analysis, files: FileSet) -> Iterator[Finding]:
    seen = set(files)
    needs = [need for it in beginnings(analysis.prompts.values()) for need in _files_named(it)]
    # A file that the code names, or that a prompt writes, may be made during a run.
    code = "\n".join(files[path].text for path in analysis.imported if path in files)
    made = {posixpath.basename(match[2]) for match in _FILE.finditer(code)}
    made |= {posixpath.basename(path) for path, _, _, is_needed in needs if not is_needed}
    for path, file, line, is_needed in needs:
        beside = posixpath.normpath(f"{posixpath.dirname(file)}/{path}")
        if not is_needed or seen & {path, beside} or private_part(path):
            continue
        if posixpath.basename(path) in made and not path.endswith("SKILL.md"):
            continue
        seen.add(path)
        advice = (
            'Add it, and list it in "files"'
            if is_inside_folder(path)
            else f"Move it under {FOLDER}/"
        )
        message = (
            f"This prompt needs {quoted(path)}, which is not in the package. "
            f'{advice}, or have the prompt say "if it exists".'
        )
        yield warning("unshipped-file", message, file, line)


def _files_named(prompt: Prompt) -> Iterator[tuple[str, str, int, bool]]:
    """Each path with its file and line, and whether it is needed, or else optional or written."""
    for sentence in sentences(prompt.file, prompt.text):
        for match in _FILE.finditer(sentence.text) if sentence.kind != "comment" else ():
            path, (start, end) = posixpath.normpath(match[2]), match.span()
            is_guide = path.endswith((".md", ".sh")) or is_inside_folder(path) or match[1]
            if not is_guide or path.startswith("/") or _USUAL.fullmatch(path):
                continue
            line = sentence.place_of(start).line
            before = sentence.text[max(start - 120, 0) : start]
            if _OPTIONAL_OR_WRITTEN.search(f"{before} {sentence.text[end : end + 40]}"):
                yield path, prompt.file, line, False
            elif (match[1] or _READS.search(before)) and is_asked_for(sentence, start, end):
                yield path, prompt.file, line, True
