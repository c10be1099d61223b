"""Checking, by analysing both, that a moved workflow runs what the published one does."""

import re
from collections import Counter
from collections.abc import Iterator

from marketplace.core.workflows.analysis.analyse import Analysis
from marketplace.core.workflows.analysis.domain.values import shown
from marketplace.core.workflows.analysis.parsing.syntax import SourceLine
from marketplace.core.workflows.analysis.sandcastle.prompts import prompt_path
from marketplace.core.workflows.layout import FOLDER
from marketplace.core.workflows.private_files import is_private
from marketplace.core.workflows.relocation.images import image_name
from marketplace.core.workflows.relocation.move import Move
from marketplace.core.workflows.relocation.text import Text, check_commands

_Fact = tuple[SourceLine, str, str]  # where, of what kind, and its detail


def prove(move: Move, before: Analysis, after: Analysis) -> None:
    """Refuses each line where the two differ by more than the folder, or a path was missed."""
    inside = re.compile(rf"{re.escape(move.folder)}(?:/\.\.(?![\w.]))?(?![\w.-])")

    def unmoved(text: str) -> str:
        return inside.sub(FOLDER, text)

    old, new = Counter(_facts(before)), Counter[_Fact]()
    for (file, line), kind, detail in _facts(after):
        place = SourceLine(unmoved(file), line)
        if detail != image_name(move.name):
            new[place, kind, unmoved(detail)] += 1
        if kind in ("hook", "command", "process access"):
            check_commands(move, Text(file, detail.encode(errors="replace")), place)
        if path := _misplaced(move, detail):
            move.refuse(place, f"its {kind} would name {path}, which would not be there")
    for place, kind, _ in [*(old - new), *(new - old)]:
        move.refuse(place, f"its {kind} would not be the same")
    if before.topology != after.topology:
        move.refuse(SourceLine(before.entrypoint, 1), "its steps would not be the same")


def _misplaced(move: Move, detail: str) -> str | None:
    for segments in Text("", detail.encode(errors="replace")).mentions():
        first, second, *_ = [segment.name for segment in segments] + ["", ""]
        stays = is_private(second) and not move.owns(second)
        if stays if first == move.name else first and move.owns(first):
            return "/".join([FOLDER, *(segment.name for segment in segments)])
    return None


def _facts(analysis: Analysis) -> Iterator[_Fact]:
    facts, entrypoint = analysis.facts, SourceLine(analysis.entrypoint, 1)
    for call in facts.calls:
        yield call.place, "agent", repr((call.choices, call.repeats, sorted(call.runs_in)))
        for path in map(prompt_path, call.prompt_files):
            yield call.place, "prompt file" if path in analysis.prompts else "prompt", shown(path)
        yield from ((call.place, "prompt", shown(prompt)) for prompt in call.prompts)
    yield from ((hook.place, "hook", f"{hook.side}: {hook.command}") for hook in facts.hooks)
    yield from ((place, "command", command) for command, place in facts.sandbox_commands)
    for command, file, line, _ in analysis.blocks:
        yield SourceLine(file, line), "command", command
    for here in facts.access.values():
        yield from ((access.place, f"{access.kind} access", access.detail) for access in here)
    yield from ((item.place, "code", item.what) for item in facts.unresolved)
    yield from ((place, "image", name) for name, place in facts.images.items())
    yield from ((place, "variable", name) for name, place in facts.env.items())
    yield from ((entrypoint, "import", name) for name in (*facts.packages, *analysis.imported))
    for step in analysis.image_steps:
        yield SourceLine(step["file"], step["line"]), "build step", step["command"]
