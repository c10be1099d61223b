"""A workflow's traits, from the code, prompts and build steps that the analysis has found."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from posixpath import basename
from typing import Any

from marketplace.core.base import limits
from marketplace.core.base.files import FileSet
from marketplace.core.workflows.analysis.domain.facts import Facts
from marketplace.core.workflows.analysis.domain.values import shown
from marketplace.core.workflows.analysis.host.dockerfile import is_dockerfile
from marketplace.core.workflows.analysis.parsing.program import Program, is_test
from marketplace.core.workflows.analysis.parsing.syntax import SourceLine
from marketplace.core.workflows.analysis.sandcastle.prompts import Block
from marketplace.core.workflows.traits import code, names
from marketplace.core.workflows.traits.effects import Effect, find_effects
from marketplace.core.workflows.traits.passages import Passage
from marketplace.core.workflows.traits.prose import sentences
from marketplace.core.workflows.traits.stack import find_stack
from marketplace.core.workflows.traits.tasks import find_task_sources
from marketplace.core.workflows.traits.template import Origin, find_origin

_SCRIPTS = (".sh", ".bash", ".py")
_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]+\.(?:md|txt|sh|bash|py)\b")
_NOT_A_PROMPT = re.compile(r"readme|changelog|setup_issue_tracker", re.I)
_LINES_PER_EFFECT = 10


@dataclass(frozen=True)
class Traits:
    # These three have each value with the line that shows it.
    stack: dict[str, SourceLine]
    package_managers: dict[str, SourceLine]
    task_sources: dict[str, SourceLine]
    effects: list[Effect]
    origin: Origin | None


def derive_traits(
    program: Program,
    facts: Facts,
    prompts: Collection[str],
    blocks: list[Block],
    image_steps: list[dict[str, Any]],
) -> Traits:
    """Adds to `facts.unresolved` if there is more text than is read."""
    texts = _texts(program.files)
    # The order is that of the best evidence.
    passages = [
        *(Passage("hook", hook.command, hook.place) for hook in facts.hooks),
        *(Passage("block", it.command, SourceLine(it.file, it.line)) for it in blocks),
        *_written_in_code(program),
    ]
    inline = list(_inline_prompts(facts))
    room = limits.ANALYSED_SOURCE_BYTES
    for path in _files_used(texts, prompts, [*passages, *inline]):
        room -= len(program.files[path].content)
        if room < 0 or (program.files[path].content and not texts[path]):
            facts.add_unresolved("more prompt text than can be read", SourceLine(path, 1))
            break
        read = _script_lines if path.endswith(_SCRIPTS) else sentences
        passages += read(path, texts[path])
    passages += inline
    for step in image_steps:
        passages.append(Passage("image", step["command"], SourceLine(step["file"], step["line"])))
    computed = list(_computed_commands(facts))
    # Older releases run a block in a comment, but it is there as an example.
    commented = {it.place for it in passages if it.kind == "comment"}
    meant = [it for it in passages + computed if it.place not in commented]
    stack, managers = find_stack(meant)
    sources = find_task_sources(meant)
    has_tracker = set(sources) != {"files"}
    effects = list(find_effects(passages, has_tracker=has_tracker))
    written = {effect[:2] for effect in effects}
    effects += (it for it in find_effects(computed, has_tracker=True) if it[:2] not in written)
    return Traits(
        stack=_ordered(stack, names.STACKS),
        package_managers=_ordered(managers, names.PACKAGE_MANAGERS),
        task_sources=_ordered(sources, names.TASK_SOURCES),
        effects=list(_listed(effects)),
        origin=find_origin(texts, program.entrypoint, prompts),
    )


def _texts(files: FileSet) -> dict[str, str]:
    """Each file's text. Past the limit on what is analysed, the largest are left empty."""
    texts, room = dict.fromkeys(files, ""), limits.ANALYSED_TOTAL_BYTES
    for path in sorted(files, key=lambda path: len(files[path].content)):
        room -= len(files[path].content)
        if room >= 0:
            texts[path] = files[path].text.replace("\r\n", "\n")
    return texts


def _written_in_code(program: Program) -> Iterator[Passage]:
    for path in sorted(program.code, key=lambda path: path != program.entrypoint):
        if not is_test(path) and (script := program.script(path)):
            yield from code.passages(script)


def _computed_commands(facts: Facts) -> Iterator[Passage]:
    """Commands as the interpreter worked them out, which finds those built from parts."""
    commands = [*facts.sandbox_commands]
    for here in facts.access.values():
        commands += ((it.detail, it.place) for it in here if it.kind in ("process", "network"))
    return (Passage("command", text, place) for text, place in commands if not is_test(place.file))


def _inline_prompts(facts: Facts) -> Iterator[Passage]:
    calls = (call for call in facts.calls if not is_test(call.place.file))
    room = limits.ANALYSED_SOURCE_BYTES
    for text, place in {text: call.place for call in calls for text in call.prompts}.items():
        for sentence in sentences(place.file, shown(text[: max(room, 0)])):
            yield sentence._replace(place=place, section=0, line_starts=())
        room -= len(text)


def _files_used(texts: dict[str, str], prompts: Iterable[str], others: list[Passage]) -> list[str]:
    """The prompts, and each document or script that they, a command or the code name."""
    by_name: dict[str, list[str]] = {}
    for path in texts:
        if not _NOT_A_PROMPT.match(basename(path)):
            by_name.setdefault(basename(path), []).append(path)

    def named_in(text: str) -> list[str]:
        return [path for name in _FILE_NAME.findall(text) for path in by_name.pop(name, ())]

    # A prompt path that is only known at run time stands for any file, Dockerfiles included.
    used = {path for path in prompts if not is_dockerfile(path)}
    for path in used:  # so that no other file is taken for a prompt of the same name
        by_name.pop(basename(path), None)
    pending = [*sorted(used), *(path for other in others for path in named_in(other.text))]
    for path in pending:
        pending += named_in(texts[path])
    return pending


def _script_lines(path: str, text: str) -> Iterator[Passage]:
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.lstrip().startswith(("#", "echo ", "printf ", "print(")):
            words = re.sub(r"""["'], *["']""", " ", line)  # Python gives a command as a list
            yield Passage("command", words, SourceLine(path, number))


def _listed(effects: list[Effect]) -> Iterator[Effect]:
    for kind in names.EFFECTS:
        for by in ("code", "prompt"):
            distinct = dict.fromkeys(effect for effect in effects if effect[:2] == (kind, by))
            yield from islice(distinct, _LINES_PER_EFFECT)


def _ordered(found: dict[str, SourceLine], order: Iterable[str]) -> dict[str, SourceLine]:
    return {value: found[value] for value in order if value in found}
