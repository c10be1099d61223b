"""The stock template that a workflow began as, and what was changed, from hashes of lines."""

import json
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from posixpath import basename
from typing import Literal, NamedTuple

from marketplace.core.workflows.analysis.host.dockerfile import is_dockerfile
from marketplace.core.workflows.analysis.parsing.syntax import SourceLine
from marketplace.core.workflows.layout import FOLDER

# Template, then file, then "hash:releases" for each line, where releases is a mask of bits. A mask
# of 0 marks a line that `sandcastle init` writes only for some answers. See `hash_templates.py`.
DATA = Path(__file__).with_name("stock_lines.json")
MAIN, IMAGE = "main.ts", "Dockerfile"

# What `sandcastle init` fills in, and what formatters change.
_AGENT = re.compile(
    r"(?=[cpo])\b(?:claudeCode|codex|pi|opencode|cursor|copilot)\b(?:\([\"'][^\"'\n]*[\"'])?"
)
_SANDBOX = re.compile(r"(?=[pbs])\b(?:podman|bwrap|seatbelt)\b")
_LABEL = " --label Sandcastle"
_PUNCTUATION = re.compile(r"[\"';,]")
_NOT_ITS_OWN = re.compile(r"\.|(?:readme|licen[sc]e|copying|setup_issue_tracker)\b", re.I)
_SHORTEST_LINE = 12  # shorter ones, such as `});`, are in every workflow
# The lines that must be kept: this share of the template's, within these bounds.
_ENOUGH_SHARE, _FEWEST_LINES, _ENOUGH_LINES = 0.15, 6, 18
# In choosing between templates, against 1 for each line that is kept.
_COST_OF_MISSING_LINE, _WORTH_OF_PROMPT_NAME = 0.12, 12


class Change(NamedTuple):
    file: str
    change: Literal["added", "removed", "edited"]
    lines_added: int
    lines_removed: int
    line: int = 1  # the first that is new


class Origin(NamedTuple):
    name: str
    place: SourceLine
    changes: list[Change]


def line_hashes(text: str) -> dict[str, int]:
    """The first line with each hash. That of a short line starts with `-`."""
    text = _SANDBOX.sub("docker", _AGENT.sub("agent", text.replace("main.mts", MAIN)))
    found: dict[str, int] = {}
    lines = _PUNCTUATION.sub("", text.replace(_LABEL, "")).split("\n")
    for number, spaced in enumerate(lines, start=1):
        if line := "".join(spaced.split()):
            mark = "-" if len(line) < _SHORTEST_LINE else ""
            found.setdefault(f"{mark}{zlib.crc32(line.encode()):08x}", number)
    return found


def own_lines(text: str) -> list[str]:
    """Those that no template has, each once."""
    lines, stock = text.split("\n"), _every_stock_line()
    return [lines[number - 1] for it, number in line_hashes(text).items() if it not in stock]


def find_origin(texts: dict[str, str], entrypoint: str, prompts: Iterable[str]) -> Origin | None:
    """`texts` has every file of the folder, by path. `prompts` are those that the code uses."""
    own = {
        path: line_hashes(text)
        for path, text in texts.items()
        if not _NOT_ITS_OWN.match(basename(path))
    }
    present = set().union(*own.values())
    used = {basename(path): own[path] for path in prompts if path in own}
    best: tuple[float, str, int, set[str]] | None = None
    for name, files in _stock().items():
        names = {file for file in files if file.endswith("-prompt.md")}
        shared = sum(
            any(line in used[file] and _is_telling(line) for line in files[file])
            for file in names & used.keys()
        )
        for_names = _WORTH_OF_PROMPT_NAME * (shared - len(names - used.keys()))
        for release, stock in enumerate(_releases(name)):
            kept = stock & present
            score = len(kept) - _COST_OF_MISSING_LINE * (len(stock) - len(kept)) + for_names
            is_enough = len(kept) >= max(
                _FEWEST_LINES, min(_ENOUGH_LINES, _ENOUGH_SHARE * len(stock))
            )
            if is_enough and (best is None or score >= best[0]):
                best = score, name, release, kept
    if best is None:
        return None
    _, name, release, kept = best
    path = max(own, key=lambda path: len(kept & own[path].keys()))
    place = SourceLine(path, min(own[path][line] for line in kept & own[path].keys()))
    return Origin(name, place, sorted(_changes(own, _stock()[name], release, entrypoint)))


def _is_telling(line: str) -> bool:
    return not line.startswith("-")


@cache
def _releases(template: str) -> list[set[str]]:
    """The telling lines of each release."""
    files = _stock()[template].values()
    telling = [(line, mask) for it in files for line, mask in it.items() if _is_telling(line)]
    count = max(mask for _, mask in telling).bit_length()
    return [{line for line, mask in telling if mask >> release & 1} for release in range(count)]


def _changes(
    own: dict[str, dict[str, int]], stock: dict[str, dict[str, int]], release: int, entrypoint: str
) -> Iterator[Change]:
    required = {
        name: {line for line, mask in lines.items() if mask >> release & 1}
        for name, lines in stock.items()
    }
    seen = set()
    for path, lines in own.items():
        name = MAIN if path == entrypoint else IMAGE if is_dockerfile(path) else basename(path)
        if name not in stock or (name == MAIN and path != entrypoint):
            yield Change(path, "added", len(lines), 0)
            continue
        seen.add(name)
        added, removed = lines.keys() - stock[name].keys(), required[name] - lines.keys()
        if added or removed:
            first = min((lines[line] for line in added), default=1)
            yield Change(path, "edited", len(added), len(removed), first)
    for name in required.keys() - seen:
        if required[name]:
            yield Change(f"{FOLDER}/{name}", "removed", 0, len(required[name]))


@cache
def _every_stock_line() -> set[str]:
    return {line for files in _stock().values() for lines in files.values() for line in lines}


@cache
def _stock() -> dict[str, dict[str, dict[str, int]]]:
    def parsed(entries: str) -> dict[str, int]:
        pairs = (entry.split(":") for entry in entries.split())
        return {line: int(mask, 16) for line, mask in pairs}

    data = json.loads(DATA.read_text(encoding="utf-8"))
    image = parsed(data["image"])
    return {
        template: {IMAGE: image} | {name: parsed(entries) for name, entries in files.items()}
        for template, files in data["templates"].items()
    }
