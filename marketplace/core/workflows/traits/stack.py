"""The stack and package manager that a workflow assumes of the project that it works on."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from marketplace.core.workflows.analysis.parsing.syntax import SourceLine
from marketplace.core.workflows.traits.names import PACKAGE_MANAGERS
from marketplace.core.workflows.traits.passages import Passage, Patterns
from marketplace.core.workflows.traits.prose import is_asked_for

_UNLISTED = "unlisted"  # a stack that has no name in `STACKS`
_LOCAL = r"(?![^\n;&|`]{0,60} (?:-g|--global)\b)"  # a global install is a tool for the agent
_SCRIPT = r"(?:install|i|ci|add|run|exec|test|build|lint|typecheck|check|-{1,2}[a-z]+)\b"
# By package manager, or by stack where the command names none. Any of Node's managers could stand
# in for `npm run`, so that is a key of its own.
_COMMANDS = Patterns(
    {
        "npm": rf"npm (?:install|i|ci)\b{_LOCAL}",
        "npm run": r"npm (?:run|test)\b(?! sandcastle)",
        **{name: rf"{name} {_SCRIPT}{_LOCAL}" for name in ("pnpm", "yarn", "bun")},
        "node": r"(?:npx|bunx) (?:tsc|vitest|jest|eslint|biome|turbo|nx)\b|deno (?:task|test)\b",
        "uv": r"uv (?:sync|run|pip|add|venv)\b",
        "poetry": r"poetry (?:install|run|add)\b",
        "pip": r"pip3? install (?:[^\n;&|]{0,60} )?(?:-[re] |\.)",
        "python": r"pytest\b|ruff (?:check|format)|mypy\b|python3? (?:-m unittest|manage\.py)",
        "cargo": r"cargo (?:build|test|check|clippy|fmt|fetch|run|nextest)\b",
        "go": r"go (?:(?:test|build|vet|fmt|generate) [.-]|(?:test|build|vet)(?=`|$)|mod \w)"
        r"|golangci-lint\b",
        "nuget": r"dotnet (?:restore|build|test|format|run)\b",
        "maven": r"mvnw? (?:-\w|clean|test|verify|install|package|compile|dependency)",
        "gradle": r"gradlew\b|gradle (?:-|build|test|check|assemble)",
        "jvm": r"sbt (?:test|compile)\b",
        "composer": r"composer (?:install|test|run|require)\b",
        "php": r"php artisan\b|phpunit\b|phpstan\b|vendor/bin/pest\b",
        "bundler": r"bundle (?:install|exec)\b",
        "ruby": r"rspec\b|rubocop\b|rails test\b",
        "swiftpm": r"swift (?:build|test|package)\b",
        "swift": r"xcodebuild\b|swiftlint\b",
        _UNLISTED: r"invoke-pester\b|(?:flutter|dart) (?:test|analyze)\b|mix (?:test|compile)\b"
        r"|(?:lake|zig|cabal|dune) build\b|cmake --build|ctest\b|godot\S* --headless",
    }
)
# A bare `python3` is left out: images add it for node-gyp and for the agent's own scripts.
_TOOLCHAINS = Patterns(
    {
        "pnpm": r"pnpm@|install (?:\S+ ){0,6}pnpm\b|get\.pnpm\.io",
        "yarn": r"yarn@|install (?:\S+ ){0,6}yarn\b",
        "bun": r"bun\.(?:sh|com)/install|oven/bun\b|install (?:\S+ ){0,6}bun\b",
        "uv": r"astral\.sh/uv|astral-sh/uv\b|install (?:\S+ ){0,6}uv\b",
        "poetry": r"python-poetry|install (?:\S+ ){0,6}poetry\b",
        "python": r"from (?:\S+/)?python:|python3-(?:pip|venv)\b|pyenv\b"
        r"|miniconda|miniforge|pytest\b",
        "cargo": r"rustup\b|from (?:\S+/)?rust:",
        "go": r"golang\b|go\.dev/dl|dl\.google\.com/go/",
        "nuget": r"dotnet-(?:sdk|install)|dotnet/sdk",
        "maven": r"maven\b",
        "gradle": r"gradle\b",
        "jvm": r"(?:openjdk-\d+|default)-jdk|temurin|sdkman|from (?:\S+/)?openjdk:",
        "composer": r"getcomposer\.org|composer:",
        "php": r"php[\d.]*-cli\b|from (?:\S+/)?php:",
        "ruby": r"ruby-(?:full|dev)\b|rbenv\b|from (?:\S+/)?ruby:",
        "swift": r"swift\.org|from (?:\S+/)?swift:",
    }
)
_STACK_OF = PACKAGE_MANAGERS | {"npm run": "node"}
_TESTS_FOR_PROJECT = re.compile(
    r"(?:\[|test) -[fe] \S{0,40}(?:package\.json|cargo\.toml|pyproject\.toml|requirements\.txt"
    r"|go\.mod|gemfile|composer\.json|pom\.xml)",
    re.I,
)
_ALTERNATIVES = re.compile(r"\b(?:or|e\.g|etc|such as|for example|whichever|depending)\b", re.I)
_DETECTS = re.compile(
    r"\b(?:detect|determine|identify|whichever|depending on|appropriate|equivalent)\b", re.I
)
_MANY_STACKS = 3


class _Use(NamedTuple):
    tool: str
    stack: str
    passage: Passage
    place: SourceLine


def find_stack(passages: Sequence[Passage]) -> tuple[dict[str, SourceLine], dict[str, SourceLine]]:
    """The stacks and the package managers, each with the first line that shows it."""
    uses = _assumed(list(_uses(passages)), passages)
    stacks: dict[str, SourceLine] = {}
    tools: dict[str, SourceLine] = {}
    run = {PACKAGE_MANAGERS.get(use.tool) for use in uses if use.passage.kind != "image"}
    for use in uses:
        stacks.setdefault(use.stack, use.place)
        if use.passage.kind != "image" or use.stack not in run:  # an image may have spare ones
            tools.setdefault(use.tool, use.place)
    managers = {tool: place for tool, place in tools.items() if tool in PACKAGE_MANAGERS}
    if "npm run" in tools and "node" not in map(PACKAGE_MANAGERS.get, managers):
        managers["npm"] = tools["npm run"]
    return stacks, managers


def _uses(passages: Sequence[Passage]) -> Iterator[_Use]:
    for passage in passages:
        if passage.kind not in ("comment", "string"):
            patterns = _TOOLCHAINS if passage.kind == "image" else _COMMANDS
            for tool, start, end in patterns.find(passage.text):
                found = passage.text[start:end]  # a name is "RSpec", but not "Invoke-Pester"
                is_name = passage.is_prose and found[0].isupper() and "-" not in found
                if not is_name and is_asked_for(passage, start, end):
                    yield _Use(tool, _STACK_OF.get(tool, tool), passage, passage.place_of(start))


def _assumed(uses: list[_Use], passages: Sequence[Passage]) -> list[_Use]:
    """Leaves out each use that is one choice among several, or that a test for a file guards."""
    groups: dict[object, list[_Use]] = {}
    for use in uses:
        if use.passage.kind != "image":
            groups.setdefault(_group(use.passage), []).append(use)
    detecting = {_group(it) for it in passages if it.is_prose and _DETECTS.search(it.text)}
    offered: list[_Use] = []
    for key, group in groups.items():
        stacks = {use.stack for use in group}
        if len(stacks) >= _MANY_STACKS or (len(stacks) > 1 and key in detecting):
            offered += group
    by_passage: dict[int, list[_Use]] = {}
    for use in uses:
        by_passage.setdefault(id(use.passage), []).append(use)
    for group in by_passage.values():
        passage, is_several = group[0].passage, len({use.stack for use in group}) > 1
        if _TESTS_FOR_PROJECT.search(passage.text) or (
            is_several and passage.is_prose and _ALTERNATIVES.search(passage.text)
        ):
            offered += group
    left_out = set(map(id, offered))
    kept = [use for use in uses if id(use) not in left_out]
    if len({use.stack for use in offered}) > 1:
        # Its image has the toolchains on offer, and its prompts give examples. Hooks still run.
        return [use for use in kept if use.passage.kind == "hook"]
    return _without_spare_toolchains(kept)


def _without_spare_toolchains(uses: list[_Use]) -> list[_Use]:
    """Toolchains that no command uses are on offer if there are several.

    Images also add Bun and uv to run MCP servers, so those yield to the stack of the commands.
    Any toolchain yields to a stack that is not listed.
    """
    run = {use.stack for use in uses if use.passage.kind != "image"}
    if _UNLISTED in run:
        return [use for use in uses if use.stack in run]
    unused = {use.stack for use in uses} - run
    return [
        use
        for use in uses
        if use.stack in run or (len(unused) == 1 and not (run and use.tool in ("bun", "uv")))
    ]


def _group(passage: Passage) -> object:
    """A section of a prompt, or a file of code."""
    return passage.place.file, passage.section
