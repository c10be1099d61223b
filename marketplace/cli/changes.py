"""What an update changes, as Markdown for the body of a pull request.

An author's words stand only in code spans and blocks. Anywhere else, a forge would act on
`@name`, `Closes #1` or `/merge`, however they were escaped.
"""

from collections.abc import Iterable, Iterator

from marketplace.core.base.markdown import bullets, code, fenced
from marketplace.core.base.text import escape_controls, shortened
from marketplace.core.workflows.comparison.changes import Change
from marketplace.core.workflows.summary import Action
from marketplace.install.workflows.plan import Step
from marketplace.install.workflows.update import Update, Upgrade

_BODY_CHARACTERS = 60_000  # GitHub refuses a body over 65,536
_NOTES_CHARACTERS, _WORDS_CHARACTERS, _ITEMS = 4000, 300, 50
_CUT = "The rest is too long to show here. Read the diff."


def update_markdown(update: Update) -> str:
    conflicts = map(_words, update.plan.paths("conflict"))
    blocks = [
        *_section("## Conflicts to settle before merging", conflicts),
        *(block for upgrade in update.upgrades for block in _upgrade(upgrade)),
        *_section("## Warnings", map(_words, update.warnings)),
        *_section("## Files", (_file(it) for it in update.plan.steps if it.verb != "unchanged")),
        *(block for upgrade in update.upgrades for block in _notes(upgrade)),
    ]
    body = ""
    for block in blocks:
        if len(body) + len(block) > _BODY_CHARACTERS:
            return body + _CUT
        body += f"{block}\n\n"
    return body.rstrip()


def _upgrade(upgrade: Upgrade) -> Iterator[str]:
    release, changes = upgrade.release, upgrade.changes
    yield f"## {code(release.handle)} {code(upgrade.installed.version)} → {code(release.version)}"
    if release.status.approval:
        yield "This version is approved." if release.status.approved else "It is **not approved**."
    if changes.widens:
        yield "**This version widens access.**"
    elif changes.opaque:
        yield "**This version may widen access.** Read the diff."
    else:
        yield "It runs nothing new."
    granted = [f"{grant.label}: {_words(grant.detail)}" for grant in changes.granted]
    yield from _section("### Now runs or is given", [*map(_action, changes.started), *granted])
    opaque = (f"{_words(file.name)} ({file.kind})" for file in changes.opaque)
    yield from _section("### Changed files that may alter what it runs", opaque)
    yield from _section("### Runs with less access", map(_action, changes.narrowed))
    yield from _section("### No longer runs", map(_action, changes.stopped))
    for title, found in changes.sections.items():
        yield from _section(f"### {title}", map(_change, found))


def _notes(upgrade: Upgrade) -> Iterator[str]:
    for entry in upgrade.notes:
        notes = fenced(shortened(escape_controls(entry.text), _NOTES_CHARACTERS))
        yield f"## The author's notes on {_words(f'{upgrade.release.handle} {entry.version}')}"
        yield notes


def _section(heading: str, items: Iterable[str]) -> list[str]:
    listed = list(items)
    if (more := len(listed) - _ITEMS) > 0:
        listed[_ITEMS:] = [f"and {more:,} more"]
    return [f"{heading}\n\n{bullets(listed)}"] if listed else []


def _action(action: Action) -> str:
    place = f" at {_words(f'{action.file}:{action.line}')}" if action.file else ""
    # A kind of effect that this release does not know is labelled in the registry's words.
    label = _words(action.label) if action.label == action.kind else action.label
    return f"{action.heading}. {label}: {_words(action.detail)}{place}"


def _change(change: Change) -> str:
    values = " → ".join(_words(value) for value in (change.old, change.new) if value)
    return f"{change.kind.capitalize()} {_words(change.name)}" + f": {values}" * bool(values)


def _file(step: Step) -> str:
    return f"{step.verb}: {_words(step.path)}" + f" ({step.note})" * bool(step.note)


def _words(text: str) -> str:
    return code(shortened(text, _WORDS_CHARACTERS))
