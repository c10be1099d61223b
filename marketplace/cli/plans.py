"""What `add`, `install`, `update` and `remove` share: showing a plan, and getting consent."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from marketplace.cli.output import has_terminal, plural, print_json, require_consent
from marketplace.cli.terminal import Cell, columns, heading, line, paragraph
from marketplace.core.base.diff import FileDiff
from marketplace.core.base.findings import Failure
from marketplace.core.base.status import Status
from marketplace.install.workflows.copies import Copy
from marketplace.install.workflows.lockfile import Installed
from marketplace.install.workflows.plan import Plan, Step
from marketplace.install.workflows.releases import Release
from marketplace.install.workflows.update import Upgrade

DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show the plan and change nothing.")]
DiffOption = Annotated[bool, typer.Option("--diff", help="Show every file's diff in full.")]
ACCEPT_NEW = "--accept-new-commands"
AcceptNewOption = Annotated[
    bool, typer.Option(ACCEPT_NEW, help="Accept a version that may run something new.")
]

_DIFF_LINES = 24  # of each file, without --diff
_REWRITES = 60  # likewise, of all the files
_VERB_COLOURS = {"create": "green", "update": "cyan", "merge": "cyan", "overwrite": "yellow"}
_VERB_COLOURS |= {"conflict": "red", "delete": "red", "keep": "", "unchanged": "dim"}
_LINE_COLOURS = {"added": "green", "removed": "red", "context": "dim"}


@dataclass(frozen=True)
class Risk:
    """Something that `--yes` alone does not accept."""

    flag: str
    question: str
    refusal: str


def new_commands(upgrades: list[Upgrade], accepted: bool) -> list[Risk]:
    risky = [upgrade for upgrade in upgrades if upgrade.new_runs]
    if accepted or not risky:
        return []
    names = " and ".join(str(upgrade.release) for upgrade in risky)
    is_certain = any(upgrade.started for upgrade in risky)
    claim = "runs or is given" if is_certain else "may run"
    what = "run or be given what is new" if is_certain else "run the changed code"
    refusal = f"{names} {claim} something new. To accept that, pass {ACCEPT_NEW}."
    return [Risk(ACCEPT_NEW, f"Let {names} {what} above?", refusal)]


def get_consent(question: str, risks: list[Risk], *, yes: bool, as_json: bool) -> None:
    """In a terminal each risk is a question. Under `--yes` or `--json`, nothing is asked."""
    can_ask = not yes and not as_json and has_terminal()
    if risks and not can_ask:
        raise Failure(" ".join(["Nothing was changed.", *(risk.refusal for risk in risks)]))
    if as_json and not yes:
        raise Failure(
            "Nothing was changed. This output is for programs, so pass --yes or --dry-run."
        )
    for asked in [risk.question for risk in risks] or [question]:
        require_consent(asked, yes)


@contextmanager
def json_report(as_json: bool, plan: Plan, **facts: Any) -> Iterator[dict[str, Any]]:
    """With `--json`, print the report at the end, whether or not the plan was applied."""
    report = {"applied": False, **facts}
    try:
        yield report
    finally:
        if as_json:
            print_json(report | {"files": [_step_json(step) for step in plan.steps]})


def status_json(status: Status) -> dict[str, str | bool | None]:
    return {
        "approved": status.approved,
        "yankReason": status.yank_reason,
        "deprecation": status.deprecation,
        "successor": status.successor,
    }


def place_json(installed: Installed) -> dict[str, str | None]:
    return {
        "folder": installed.folder,
        "entrypoint": installed.entrypoint,
        "image": installed.image,
        "commit": installed.commit,
    }


def show_rewrites(copy: Copy, in_full: bool) -> None:
    if copy.rewrites:
        heading(f"Rewritten to run from {copy.release.folder}/")
    shown = copy.rewrites if in_full else copy.rewrites[:_REWRITES]
    for path, number, parts in shown:
        text = ((part.expandtabs(4), "green" * (n % 2)) for n, part in enumerate(parts))
        line((f"  {path.removeprefix(copy.release.folder)[1:]}:{number}  ", "dim"), *text)
    if hidden := len(copy.rewrites) - len(shown):
        line((f"  … {plural(hidden, 'more line')}, which --diff shows", "dim"))


def show_files(plan: Plan, full_diffs: bool = False) -> None:
    shown = [step for step in plan.steps if step.verb != "unchanged"]
    if plan.steps:
        heading("Files")
    columns([_row(step) for step in shown])
    if unchanged := len(plan.steps) - len(shown):
        line((f"  {plural(unchanged, 'file')} unchanged", "dim"))
    for step in shown:
        # Between two different workflows, a diff tells little.
        is_useful = step.before and step.after and not plan.displaced
        if step.writes and (full_diffs or is_useful):
            _show_diff(step.diff, full_diffs)


def show_warnings(warnings: list[str]) -> None:
    for warning in warnings:
        line()
        paragraph(f"warning: {warning}", "yellow")


def show_dry_run(risks: list[Risk]) -> None:
    needs = "".join(f" It needs {risk.flag}." for risk in risks)
    line(f"This was a dry run, so nothing was changed.{needs}")


def show_done(message: str) -> None:
    line(("✓ ", "green"), (message, "bold"))


def show_steps(steps: list[str]) -> None:
    if steps:
        heading("Next")
        for step in steps:
            line("  ", (step, "dim" if step.startswith("#") else "cyan"))


def show_notes(release: Release) -> None:
    if notes := release.manifest.get("postInstallNotes"):
        show_quoted("Notes from the author", notes)


def show_quoted(title: str, notes: str) -> None:
    """An author's words, set apart so that they cannot pass for ours."""
    heading(title)
    for text in notes.replace("\r\n", "\n").strip("\n").split("\n"):
        line(("  │ ", "dim"), text.expandtabs(4))


def _row(step: Step) -> list[Cell]:
    diff = step.diff
    counts = (f"{sign}{n}" for sign, n in (("+", diff.additions), ("-", diff.deletions)) if n)
    size = "binary" if diff.binary else "large" if diff.too_large else " ".join(counts)
    runnable = step.after is not None and step.after.executable
    notes = [
        step.moved_from and f"was {step.moved_from}",
        "executable" if runnable and not step.before else "",
        ("now executable" if runnable else "no longer executable") * diff.mode_changed,
        step.note,
    ]
    note = ", ".join(filter(None, notes))
    return [(step.verb, _VERB_COLOURS[step.verb]), step.path, (size, "dim"), note]


def _show_diff(diff: FileDiff, in_full: bool) -> None:
    lines = list(_diff_lines(diff))
    if not lines:
        return
    line()
    line("  ", (diff.path, "bold"))
    shown = lines if in_full or len(lines) < _DIFF_LINES * 1.5 else lines[:_DIFF_LINES]
    for text, colour in shown:
        line("  ", (text.expandtabs(4), colour))
    if hidden := len(lines) - len(shown):
        line((f"  … {plural(hidden, 'more line')}, which --diff shows", "dim"))


def _diff_lines(diff: FileDiff) -> Iterator[tuple[str, str]]:
    for hunk in diff.hunks:
        yield hunk.header, "cyan"
        for each in hunk.lines:
            yield each.sign + each.text, _LINE_COLOURS[each.kind]
            if not each.ending:
                yield "\\ No newline at end of file", "dim"


def _step_json(step: Step) -> dict[str, object]:
    return {
        "path": step.path,
        "action": step.verb,
        "movedFrom": step.moved_from,
        "note": step.note,
        "diff": "".join(f"{text}\n" for text, _ in _diff_lines(step.diff)),
    }
