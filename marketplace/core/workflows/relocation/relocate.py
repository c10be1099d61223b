"""A workflow as it must be to run from `.sandcastle/NAME/`: a pure function of its files and NAME.

Every rewrite is an insertion within a line, so line numbers hold, and the rewrites are small
enough to record.
"""

import json
import posixpath
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from marketplace.core.base.diff import is_binary
from marketplace.core.base.files import File, FileSet, Insertions, with_insertions
from marketplace.core.base.findings import Failure
from marketplace.core.workflows.analysis.analyse import Analysis, Settings, analyse
from marketplace.core.workflows.analysis.host.environment import EXAMPLE
from marketplace.core.workflows.analysis.parsing.program import Program
from marketplace.core.workflows.analysis.parsing.syntax import SourceLine
from marketplace.core.workflows.layout import (
    DEFAULT_ENTRYPOINT,
    FOLDER,
    MANIFEST,
    SANDCASTLE,
    moved_path,
)
from marketplace.core.workflows.relocation import text as texts
from marketplace.core.workflows.relocation.code import Paths, Source
from marketplace.core.workflows.relocation.images import image_name, name_images
from marketplace.core.workflows.relocation.move import Move
from marketplace.core.workflows.relocation.proof import prove
from marketplace.core.workflows.relocation.text import Text

_RECIPES = (f"{FOLDER}/Dockerfile", f"{FOLDER}/Containerfile")
_SETTINGS = re.compile(r"package\.json|[jt]sconfig[\w.]*\.json")
_TEST = re.compile(r"\.(test|spec)\.\w+$|/(tests?|__tests__)/")
_PROBLEMS_SHOWN = 10


class Unmovable(Failure):
    def __init__(self, problems: dict[SourceLine, str]) -> None:
        self.problems = dict(sorted(problems.items()))
        lines = [f"  {file}:{line}: {reason}" for (file, line), reason in self.problems.items()]
        if len(lines) > _PROBLEMS_SHOWN:
            lines[_PROBLEMS_SHOWN:] = [f"  and {len(lines) - _PROBLEMS_SHOWN} more"]
        super().__init__("\n".join(lines))


@dataclass(frozen=True)
class Relocation:
    files: FileSet  # by their new paths
    insertions: dict[str, Insertions]  # likewise
    image: str | None  # the name that its containers were given, if they had none
    analysis: Analysis | None  # of the moved files, where the entrypoint is among them


def relocate(files: FileSet, settings: Settings, name: str) -> Relocation:
    """Raises `Unmovable` unless the moved copy is shown to run the same things."""
    move = Move(files, name)
    before = analyse(files, settings) if settings.entrypoint in files else None
    moved, is_named = _rewrite(move, settings, before)
    after = None
    if before:
        entrypoint = moved_path(settings.entrypoint, move.folder)
        after = analyse_in(move.folder, moved, settings._replace(entrypoint=entrypoint))
        prove(move, before, after)
    problems = {
        place: reason
        for place, reason in move.problems.items()
        # A test that the workflow never imports plays no part in a run.
        if not _TEST.search(place.file) or not before or place.file in before.imported
    }
    if problems:
        raise Unmovable(problems)
    insertions = {moved_path(path, move.folder): it for path, it in move.insertions.items()}
    return Relocation(moved, insertions, image_name(name) if is_named else None, after)


def rewritten(files: FileSet, settings: Settings, name: str) -> FileSet:
    """The files that `relocate` gives, without its proof, which takes most of its time."""
    return _rewrite(Move(files, name), settings, None)[0]


def analyse_in(folder: str, files: FileSet, settings: Settings) -> Analysis:
    """The analysis of a workflow whose files, `.env.example` among them, lie in this folder."""
    example = files.get(moved_path(EXAMPLE, folder))
    files = files | {EXAMPLE: example} if example else files
    return _analyse_once(tuple(sorted(files.items())), settings)


@lru_cache(maxsize=1)  # a command that has analysed a copy then judges it against the policy
def _analyse_once(files: tuple[tuple[str, File], ...], settings: Settings) -> Analysis:
    return analyse(dict(files), settings)


def settings_in(manifest: dict[str, Any]) -> Settings:
    written = manifest.get("sandcastle", {})
    return Settings(
        written.get("entrypoint", DEFAULT_ENTRYPOINT),
        written.get("versionRange", "*"),
        written.get("packageName", SANDCASTLE),
    )


def moved_manifest(manifest: dict[str, Any], files: FileSet, name: str) -> dict[str, Any]:
    """The manifest with the paths of the moved copy, in its hooks and its author's notes too."""
    move = Move(files, name)
    written = manifest.get("sandcastle", {}) | {"entrypoint": settings_in(manifest).entrypoint}
    content = json.dumps(manifest | {"sandcastle": written}).encode()
    texts.move_mentions(move, Text(MANIFEST, content))
    moved = with_insertions(File(content), move.insertions.get(MANIFEST, {}))
    return dict(json.loads(moved.content))


def _rewrite(move: Move, settings: Settings, before: Analysis | None) -> tuple[FileSet, bool]:
    """The moved files, and whether their images were given a name."""
    sources = _rewrite_paths(move, Program(move.files, settings.entrypoint))
    is_named = _name_images(move, sources, before)
    moved = {
        moved_path(path, move.folder): with_insertions(file, move.insertions.get(path, {}))
        for path, file in move.files.items()
    }
    return moved, is_named


def _rewrite_paths(move: Move, program: Program) -> list[Source]:
    sources, code, other_code = [], set(program.code), set(program.other_code)
    for path, file in move.files.items():
        text = Text(path, file.content)
        if is_binary(file) and path not in code:
            continue
        texts.move_mentions(move, text)
        if path in _RECIPES:
            texts.move_build_context(move, text)
        elif _SETTINGS.fullmatch(posixpath.basename(path)):
            texts.move_settings(move, text)
        elif path in other_code:
            texts.move_other_script(move, text)
        elif path in code and (script := program.script(path)):
            sources.append(Source(script, text))
        elif path in code:
            move.refuse(SourceLine(path, 1), "it is too large to analyse")
    Paths(move, sources).rewrite()
    return sources


def _name_images(move: Move, sources: list[Source], before: Analysis | None) -> bool:
    """A workflow with no recipe of its own goes on using the project's image."""
    if not any(recipe in move.files for recipe in _RECIPES):
        return False
    is_named = sum(name_images(move, source) for source in sources) > 0
    if before:
        images = before.facts.images
        for image, place in images.items():
            if image == "sandcastle:…":
                move.refuse(place, "it works out the project's default image name for itself")
        if (implied := before.facts.sandboxes.get("docker")) and not (is_named or images):
            move.refuse(implied, "it names no sandbox, so its image cannot be named")
    return is_named
